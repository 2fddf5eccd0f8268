//! Reductions along axes.

use super::cpu;
use super::gpu::DeviceFold;
use crate::algorithms::parts::cpu::{HostSweep, Output, Segments};
use crate::algorithms::parts::device_sweep::{DeviceSweep, LANES};
use crate::algorithms::parts::lines::{Lines, ShapedInput};
use crate::algorithms::{Disjoint, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Element, Error, Nd, Op, Result, ViewMut, op};

/// [`reduce`](crate::reduce) along `axes`, for each index of the other axes.
///
/// The result is a new array of the same rank, in which those axes have extent 1. Operands come in row-major order,
/// however `axes` are listed, and `init` is applied once to each result.
///
/// # Errors
///
/// As [`reduce`](crate::reduce), or an axis that is out of range or named twice.
///
/// # Examples
///
/// ```
/// use akern::{Nd, lazy, op, reduce_axis};
///
/// let (values, add) = ([1, 2, 3, 4, 5, 6], op!(|a: i32, b: i32| a + b));
/// assert_eq!(reduce_axis(&Nd::new(&values, [2, 3])?, &[0], 0, add)?.download()?, [5, 7, 9]);
///
/// let squares = lazy(&values).map(op!(|x| x * x)).shaped([2, 3]);
/// assert_eq!(reduce_axis(squares, &[1], 0, add)?.download()?, [14, 77]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn reduce_axis<I: ShapedInput<R>, const R: usize>(
    input: I,
    axes: &[usize],
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<Nd<Array<I::Item>, R>> {
    let (source, layout) = input.__shaped()?;
    let lines = layout.lines(axes)?;
    let mut output = locate(None, &source, &op)?.0.uninit(lines.count)?;
    run(work, output.as_view_mut(), source, lines, init, op)?;
    Nd::new(output, std::array::from_fn(|axis| if axes.contains(&axis) { 1 } else { layout.shape[axis] }))
}

/// [`reduce_axis`] into `output`, which takes the results in row-major order. It is flat, as the output of every
/// reduction is, so the sums of a matrix's rows go into a plain vector.
///
/// # Errors
///
/// As [`reduce_axis`], or an output of the wrong length.
#[algorithm(work: &Work)]
pub fn reduce_axis_into<I: ShapedInput<R>, const R: usize>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    axes: &[usize],
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<()> {
    let (source, layout) = input.__shaped()?;
    run(work, output.as_view_mut(), source, layout.lines(axes)?, init, op)
}

/// The offsets of `lines` are indices of `source`.
fn run<T: Element, const R: usize>(
    work: &Work,
    mut output: ViewMut<'_, T>,
    source: impl Source<Item = T>,
    lines: Lines<R>,
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<()> {
    let (device, survey) = locate(Some(output.device()), &source, &op)?;
    Error::check_length("the output", lines.count, output.len())?;
    let Lines { count, len, across, along, all } = lines;
    if let Some(results) = output.as_mut_slice() {
        if let Some(first) = lines.long_and_contiguous() {
            work.begin()?;
            let segments = Segments::Equal { count, len };
            // SAFETY: the source is on the device of the output.
            return unsafe { cpu::segments(work, results, (source, first, survey), segments, init, op) };
        }
        let mut sweep = HostSweep::new(work, lines, survey)?;
        work.begin()?;
        let totals = Output::Totals(Disjoint(results.as_mut_ptr()));
        // SAFETY: as above; the source has every offset, and the output has an element for each line.
        return unsafe { sweep.run(totals, move |offset, cx| source.get(offset, cx), init, op) };
    }
    let read = source.reader();
    if lines.suit_a_sweep(LANES) {
        let mut sweep = DeviceSweep::new(work, device, &lines)?;
        work.begin()?;
        let read =
            op!(|line: usize, position: usize| read.call(across.offset(line) + along.offset(position)));
        return sweep.reduce(work, &mut output, read, init, op);
    }
    let mut fold = DeviceFold::new(work, device, (count, len), work.options.commutative)?;
    work.begin()?;
    fold.run(work, &mut output, op!(|index: usize| read.call(all.offset(index))), Some(init), op)
}
