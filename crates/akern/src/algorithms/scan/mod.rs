//! Running totals: of a whole array, of each line, or of each segment.

mod axis;
mod cpu;
mod gpu;
mod numbers;
mod segmented;
mod single_pass;

pub(super) use gpu::{copying, replacing};

pub mod public {
    pub use super::axis::{scan_axis, scan_axis_in_place, scan_axis_into};
    pub use super::numbers::{
        cumulative_product, cumulative_product_in_place, cumulative_product_into, cumulative_sum,
        cumulative_sum_in_place, cumulative_sum_into,
    };
    pub use super::segmented::{segmented_scan, segmented_scan_in_place, segmented_scan_into};
    pub use super::{
        exclusive_scan, exclusive_scan_in_place, exclusive_scan_into, scan, scan_in_place, scan_into,
    };
}

use super::parts::cpu::{Reader, Segments};
use super::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsView, AsViewMut, Element, Error, Op, Result, ViewMut};

/// A new array of running totals: element `i` is `init`, then the elements of `input` up to and including `i`,
/// combined by `op`.
///
/// `op` and `init` are as for [`reduce`](crate::reduce): the operands keep their order, `init` is applied once, and
/// every run on a device gives the same bits. To scan a function of the elements, or into a wider type, read them
/// through [`lazy`](crate::lazy)`(input).map(..)`.
///
/// # Errors
///
/// Arrays on two devices, too little memory, or a fault in an op.
///
/// # Examples
///
/// ```
/// use akern::{exclusive_scan, op, scan};
///
/// assert_eq!(scan(&[3u32, 1, 4, 2], 0, op!(|a, b| a.max(b)))?.download()?, [3, 3, 4, 4]);
/// assert_eq!(exclusive_scan(&[3, 1, 4, 2], 10, op!(|a, b| a + b))?.download()?, [10, 13, 14, 18]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "inclusive_scan", alias = "accumulate")]
pub fn scan<I: Input>(
    input: I,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<Array<I::Item>> {
    Scan::new(work, init, op).allocating(work, input.__source()?)
}

/// [`scan`] into `output`, which has the length of `input`.
///
/// # Errors
///
/// As [`scan`], or unequal lengths.
#[algorithm(work: &Work)]
pub fn scan_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<()> {
    Scan::new(work, init, op).writing(work, output.as_view_mut(), input.__source()?)
}

/// [`scan`] of `data`, over itself.
///
/// # Errors
///
/// As [`scan`]. The elements are then unspecified.
#[algorithm(work: &Work)]
pub fn scan_in_place<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<()> {
    Scan::new(work, init, op).in_place(work, data.as_view_mut())
}

/// As [`scan`], except that element `i` leaves out `input[i]`, so the first is `init`.
/// [`Options::exclusive`](crate::Options::exclusive) does the same along an axis, in segments, and for sums.
///
/// # Errors
///
/// As [`scan`].
///
/// # Examples
///
/// ```
/// assert_eq!(akern::exclusive_scan(&[1, 2, 3], 10, akern::op!(|a, b| a + b))?.download()?, [10, 11, 13]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn exclusive_scan<I: Input>(
    input: I,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<Array<I::Item>> {
    Scan::exclusive(init, op).allocating(work, input.__source()?)
}

/// [`exclusive_scan`] into `output`, which has the length of `input`.
///
/// # Errors
///
/// As [`scan_into`].
#[algorithm(work: &Work)]
pub fn exclusive_scan_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<()> {
    Scan::exclusive(init, op).writing(work, output.as_view_mut(), input.__source()?)
}

/// [`exclusive_scan`] of `data`, over itself.
///
/// # Errors
///
/// As [`scan_in_place`].
#[algorithm(work: &Work)]
pub fn exclusive_scan_in_place<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<()> {
    Scan::exclusive(init, op).in_place(work, data.as_view_mut())
}

/// What a scan computes.
#[derive(Clone, Copy)]
struct Scan<T, O> {
    init: T,
    op: O,
    exclusive: bool,
    /// Loops for the CPU that are faster than `op`'s own. Only a commutative op has them.
    vectors: Option<cpu::Vectors<T>>,
}

impl<T: Element, O: Op<(T, T), T>> Scan<T, O> {
    fn new(work: &Work, init: T, op: O) -> Self {
        Self { init, op, exclusive: work.options.exclusive, vectors: None }
    }

    fn exclusive(init: T, op: O) -> Self {
        Self { init, op, exclusive: true, vectors: None }
    }

    fn allocating(self, work: &Work, source: impl Source<Item = T>) -> Result<Array<T>> {
        let mut output = locate(None, &source, &self.op)?.0.uninit(source.len())?;
        self.writing(work, output.as_view_mut(), source)?;
        Ok(output)
    }

    fn writing(self, work: &Work, mut output: ViewMut<'_, T>, source: impl Source<Item = T>) -> Result<()> {
        let ((device, survey), len) = (locate(Some(output.device()), &source, &self.op)?, source.len());
        Error::check_length("the output", len, output.len())?;
        let Some(results) = output.as_mut_slice() else {
            return self.lines_on_device(work, device, (1, len), gpu::copying(&mut output, source.reader()));
        };
        work.begin()?;
        // SAFETY: the source is on the device of the output.
        let reader = unsafe { Reader::new(work.name, source, 0)? };
        self.on_host(work, results, Some(reader.values()), Segments::whole(len), survey)
    }

    fn in_place(self, work: &Work, mut data: ViewMut<'_, T>) -> Result<()> {
        let (device, len) = (data.device(), data.len());
        let survey = locate(None, &data.as_view(), &self.op)?.1;
        let Some(elements) = data.as_mut_slice() else {
            return self.lines_on_device(work, device, (1, len), gpu::replacing(&mut data));
        };
        work.begin()?;
        self.on_host(work, elements, None, Segments::whole(len), survey)
    }
}
