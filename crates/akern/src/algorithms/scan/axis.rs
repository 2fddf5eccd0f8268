//! Scans along an axis.

use super::{Scan, gpu};
use crate::algorithms::parts::cpu::{HostSweep, Output, Reader, Segments};
use crate::algorithms::parts::lines::{Layout, Lines, ShapedInput};
use crate::algorithms::{Disjoint, Source, Work, algorithm, locate};
use crate::{Array, AsView, AsViewMut, Element, Error, Nd, Op, Result, ViewMut};

/// A new row-major array with the [`scan`](crate::scan) of each line of `input` along `axis`. Each starts from `init`.
///
/// # Errors
///
/// As [`scan`](crate::scan), or an axis that is out of range.
///
/// # Examples
///
/// ```
/// let matrix = akern::Nd::new([1, 2, 3, 4, 5, 6], [2, 3])?;
/// let sums = akern::scan_axis(&matrix, 1, 0, akern::op!(|a, b| a + b))?;
/// assert_eq!(sums.download()?, [1, 3, 6, 4, 9, 15]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn scan_axis<I: ShapedInput<R>, const R: usize>(
    input: I,
    axis: usize,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<Nd<Array<I::Item>, R>> {
    let (source, layout) = input.__shaped()?;
    let lines = (Layout::row_major(layout.shape).lines(&[axis])?, layout.lines(&[axis])?);
    let mut output = locate(None, &source, &op)?.0.uninit(layout.len())?;
    Scan::new(work, init, op).writing_lines(work, output.as_view_mut(), source, lines)?;
    Nd::new(output, layout.shape)
}

/// [`scan_axis`] into `output`, which has the shape of `input`, and any strides.
///
/// # Errors
///
/// As [`scan_axis`], or unequal shapes.
#[algorithm(work: &Work)]
pub fn scan_axis_into<I: ShapedInput<R>, const R: usize>(
    output: &mut Nd<impl AsViewMut<Element = I::Item> + ?Sized, R>,
    input: I,
    axis: usize,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<()> {
    let (source, layout) = input.__shaped()?;
    if output.shape() != layout.shape {
        let complaint =
            format!("the output has shape {:?}, but the input {:?}", output.shape(), layout.shape);
        return Err(Error::InvalidShape(complaint.into()));
    }
    let lines = (Layout::of(output).lines(&[axis])?, layout.lines(&[axis])?);
    Scan::new(work, init, op).writing_lines(work, output.storage_mut().as_view_mut(), source, lines)
}

/// [`scan_axis`] of `data`, over itself.
///
/// # Errors
///
/// As [`scan_axis`]. After a fault the elements are unspecified.
#[algorithm(work: &Work)]
pub fn scan_axis_in_place<T: Element, const R: usize>(
    data: &mut Nd<impl AsViewMut<Element = T> + ?Sized, R>,
    axis: usize,
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<()> {
    let lines = Layout::of(data).lines(&[axis])?;
    Scan::new(work, init, op).lines_in_place(work, data.storage_mut().as_view_mut(), lines)
}

impl<T: Element, O: Op<(T, T), T>> Scan<T, O> {
    /// The offsets of `to` are indices of `output`, and those of `from` are indices of `source`.
    fn writing_lines<const R: usize>(
        self,
        work: &Work,
        mut output: ViewMut<'_, T>,
        source: impl Source<Item = T>,
        (to, from): (Lines<R>, Lines<R>),
    ) -> Result<()> {
        let (device, survey) = locate(Some(output.device()), &source, &self.op)?;
        let Lines { count, len, .. } = from;
        if count == 0 || len == 0 {
            return work.begin();
        }
        let Some(results) = output.as_mut_slice() else {
            return self.axis_on_device(work, device, (to, from), gpu::copying(&mut output, source.reader()));
        };
        if let (Some(start), Some(first)) = (to.long_and_contiguous(), from.long_and_contiguous()) {
            work.begin()?;
            // SAFETY: the source is on the device of the output.
            let reader = unsafe { Reader::new(work.name, source, first)? };
            let results = &mut results[start..][..count * len];
            return self.on_host(
                work,
                results,
                Some(reader.values()),
                Segments::Equal { count, len },
                survey,
            );
        }
        let mut sweep = HostSweep::new(work, from, survey)?;
        work.begin()?;
        let target = Disjoint(results.as_mut_ptr());
        let running = Output::Running { target, lines: &to, exclusive: self.exclusive };
        // SAFETY: as above, and each has all the offsets of its lines.
        unsafe { sweep.run(running, move |offset, cx| source.get(offset, cx), self.init, self.op) }
    }

    /// The offsets of `lines` are indices of `data`.
    fn lines_in_place<const R: usize>(
        self,
        work: &Work,
        mut data: ViewMut<'_, T>,
        lines: Lines<R>,
    ) -> Result<()> {
        let (device, survey) = (data.device(), locate(None, &data.as_view(), &self.op)?.1);
        let Lines { count, len, .. } = lines;
        if count == 0 || len == 0 {
            return work.begin();
        }
        let Some(elements) = data.as_mut_slice() else {
            return self.axis_on_device(work, device, (lines, lines), gpu::replacing(&mut data));
        };
        if let Some(start) = lines.long_and_contiguous() {
            work.begin()?;
            let elements = &mut elements[start..][..count * len];
            return self.on_host(work, elements, None, Segments::Equal { count, len }, survey);
        }
        let mut sweep = HostSweep::new(work, lines, survey)?;
        work.begin()?;
        let target = Disjoint(elements.as_mut_ptr());
        let running = Output::Running { target, lines: &lines, exclusive: self.exclusive };
        // SAFETY: it has all the offsets, and each element is read and written by one task in each pass.
        unsafe { sweep.run(running, move |offset, _| *target.at(offset), self.init, self.op) }
    }
}
