//! A function of each element.

mod cpu;
mod gpu;

use super::input::Mapped;
use super::{Input, Source, Work, algorithm, locate, public::Outputs};
use crate::{Array, AsViewMut, Element, Error, Op, Result, ViewMut, lazy, op};

pub(super) use cpu::map_each;

/// A new array, on the device of `input`, of `op(x)` for each of its elements. Several inputs go in a tuple.
///
/// # Errors
///
/// As [`map_into`], or too little memory.
///
/// # Examples
///
/// ```
/// let (x, y) = ([1u8, 2, 200], [3u32, 4, 5]);
/// let products = akern::map((&x, &y), akern::op!(|(x, y)| x as u32 * y))?;
/// assert_eq!(products.download()?, [3, 8, 1000]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn map<I: Input, U: Element>(input: I, op: impl Op<(I::Item,), U>) -> Result<Array<U>> {
    collect(work, input.__source()?, op)
}

/// Sets each element of `output` to `op` of the same element of `input`.
///
/// # Errors
///
/// Unequal lengths, arrays on two devices, or a fault in the op, which is reported as by
/// [`for_each_index`](crate::for_each_index).
///
/// # Examples
///
/// ```
/// let mut sums = [0; 2];
/// akern::map_into(&mut sums, (&[1, 2], &[10, 20]), akern::op!(|(x, y)| x + y))?;
/// assert_eq!(sums, [11, 22]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn map_into<I: Input, U: Element>(
    output: &mut (impl AsViewMut<Element = U> + ?Sized),
    input: I,
    op: impl Op<(I::Item,), U>,
) -> Result<()> {
    overwrite(work, output.as_view_mut(), input.__source()?, op)
}

/// Replaces each element `x` with `op(x)`.
///
/// # Errors
///
/// As [`for_each_index`](crate::for_each_index).
#[algorithm(work: &Work)]
pub fn map_in_place<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    op: impl Op<(T,), T>,
) -> Result<()> {
    replace(work, data.as_view_mut(), op)
}

fn replace<T: Element>(work: &Work, mut data: ViewMut<'_, T>, map: impl Op<(T,), T>) -> Result<()> {
    (&mut data).__for_each(work, op!(|_, element| *element = map.call(*element)))
}

/// A new array of the first element, and then `op(x, previous)` for each later one. With `op!(|x, previous| x - previous)`
/// it undoes a running sum.
///
/// # Errors
///
/// As [`map`].
///
/// # Examples
///
/// ```
/// let steps = akern::adjacent_difference(&[2, 5, 4], akern::op!(|x, previous| x - previous))?;
/// assert_eq!(steps.download()?, [2, 3, -1]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn adjacent_difference<I: Input>(
    input: I,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<Array<I::Item>> {
    let source = input.__source()?;
    let indices = lazy(0..source.len()).on(locate(None, &source, &op)?.0);
    collect(work, indices.__source()?, difference_at(&source, op))
}

/// [`adjacent_difference`] into an array of the same length.
///
/// # Errors
///
/// As [`map_into`].
#[algorithm(work: &Work)]
pub fn adjacent_difference_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<()> {
    let source = input.__source()?;
    let output = output.as_view_mut();
    let indices = lazy(0..source.len()).on(locate(Some(output.device()), &source, &op)?.0);
    overwrite(work, output, indices.__source()?, difference_at(&source, op))
}

fn difference_at<S: Source>(
    source: &S,
    subtract: impl Op<(S::Item, S::Item), S::Item>,
) -> impl Op<(usize,), S::Item> {
    let read = source.reader();
    op!(|at: usize| if at == 0 { read.call(at) } else { subtract.call(read.call(at), read.call(at - 1)) })
}

/// The whole of a call that maps `source` into a new array.
pub(super) fn collect<S: Source, U: Element>(
    work: &Work,
    source: S,
    op: impl Op<(S::Item,), U>,
) -> Result<Array<U>> {
    let device = locate(None, &source, &op)?.0;
    work.begin()?;
    let mut output = device.uninit(source.len())?;
    overwrite(work, output.as_view_mut(), source, op)?;
    Ok(output)
}

/// The whole of a call that maps `source` into `output`.
pub(super) fn overwrite<S: Source, U: Element>(
    work: &Work,
    mut output: ViewMut<'_, U>,
    source: S,
    op: impl Op<(S::Item,), U>,
) -> Result<()> {
    let survey = locate(Some(output.device()), &source, &op)?.1;
    Error::check_length("the output", source.len(), output.len())?;
    work.begin()?;
    if let Some(results) = output.as_mut_slice() {
        // SAFETY: the source is on the device of the output, and has its length.
        return unsafe { cpu::map(work.name, source, results, survey, op) };
    }
    let mapped = Mapped::new(source, op);
    work.launch(gpu::store(&mut output, mapped.reader()), source.len())
}
