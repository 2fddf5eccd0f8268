//! Scans of consecutive segments.

use super::{Scan, gpu};
use crate::algorithms::parts::cpu::Reader;
use crate::algorithms::parts::segments::{HostOffsets, segment_count};
use crate::algorithms::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Element, Error, Op, Result, ViewMut};

/// A new array with the [`scan`](crate::scan) of each segment of `input`. Each starts from `init`.
///
/// `offsets` are as for [`segmented_reduce`](crate::segmented_reduce).
///
/// # Errors
///
/// As [`scan`](crate::scan), or bad offsets. Off the CPU those are a fault, which the next call that waits reports.
///
/// # Examples
///
/// ```
/// let sums = akern::segmented_scan(&[1, 2, 3, 4], &[0, 1, 4], 0, akern::op!(|a, b| a + b))?;
/// assert_eq!(sums.download()?, [1, 2, 5, 9]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn segmented_scan<I: Input>(
    input: I,
    offsets: impl Input<Item = usize>,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<Array<I::Item>> {
    let sources = (input.__source()?, offsets.__source()?);
    let mut output = locate(None, &sources, &op)?.0.uninit(sources.0.len())?;
    Scan::new(work, init, op).writing_segments(work, output.as_view_mut(), sources)?;
    Ok(output)
}

/// [`segmented_scan`] into `output`, which has the length of `input`.
///
/// # Errors
///
/// As [`segmented_scan`], or unequal lengths.
#[algorithm(work: &Work)]
pub fn segmented_scan_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    offsets: impl Input<Item = usize>,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<()> {
    let sources = (input.__source()?, offsets.__source()?);
    Scan::new(work, init, op).writing_segments(work, output.as_view_mut(), sources)
}

/// [`segmented_scan`] of `data`, over itself.
///
/// # Errors
///
/// As [`segmented_scan`]. After a fault the elements are unspecified.
#[algorithm(work: &Work)]
pub fn segmented_scan_in_place<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    offsets: impl Input<Item = usize>,
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<()> {
    Scan::new(work, init, op).segments_in_place(work, data.as_view_mut(), offsets.__source()?)
}

impl<T: Element, O: Op<(T, T), T>> Scan<T, O> {
    fn writing_segments(
        self,
        work: &Work,
        mut output: ViewMut<'_, T>,
        sources: (impl Source<Item = T>, impl Source<Item = usize>),
    ) -> Result<()> {
        let (device, survey) = locate(Some(output.device()), &sources, &self.op)?;
        let ((source, offsets), len) = (sources, output.len());
        Error::check_length("the output", source.len(), len)?;
        segment_count(&offsets)?;
        let Some(results) = output.as_mut_slice() else {
            let read = source.reader();
            return self.segments_on_device(work, device, (len, offsets), gpu::copying(&mut output, read));
        };
        // SAFETY: both sources are on the device of the output.
        let (offsets, reader) = unsafe { (HostOffsets::new(offsets)?, Reader::new(work.name, source, 0)?) };
        work.begin()?;
        self.on_host(work, results, Some(reader.values()), offsets.segments(work, len)?, survey)
    }

    fn segments_in_place(
        self,
        work: &Work,
        mut data: ViewMut<'_, T>,
        offsets: impl Source<Item = usize>,
    ) -> Result<()> {
        let ((device, survey), len) = (locate(Some(data.device()), &offsets, &self.op)?, data.len());
        segment_count(&offsets)?;
        let Some(elements) = data.as_mut_slice() else {
            return self.segments_on_device(work, device, (len, offsets), gpu::replacing(&mut data));
        };
        // SAFETY: they are on the device of the data.
        let offsets = unsafe { HostOffsets::new(offsets)? };
        work.begin()?;
        self.on_host(work, elements, None, offsets.segments(work, len)?, survey)
    }
}
