//! Moving elements without changing them. All but `reverse` are maps or loops, and so have no code for a device here.

mod cpu;
mod gpu;

use super::for_each::visit;
use super::map::{collect, overwrite};
use super::{Input, Source, Work, algorithm};
use crate::{
    Array, AsView, AsViewMut, Element, Integer, Number, Op, Result, View, ViewMut, device, lazy, op,
};

/// Sets every element to `value`.
///
/// # Errors
///
/// The device refuses the launch.
#[algorithm(work: &Work)]
pub fn fill<T: Element>(output: &mut (impl AsViewMut<Element = T> + ?Sized), value: T) -> Result<()> {
    let output = output.as_view_mut();
    let indices = (0..output.len()).__source()?;
    overwrite(work, output, indices, constant(value))
}

/// A new array of the elements of `input`, on its device. It stores a range, a lazy input or a strided view.
///
/// # Errors
///
/// As [`map`](crate::map).
///
/// # Examples
///
/// ```
/// let matrix = akern::Nd::new(akern::copy(1..7)?, [2, 3])?;
/// assert_eq!(akern::copy(&matrix.transposed())?.download()?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn copy<I: Input>(input: I) -> Result<Array<I::Item>> {
    collect(work, input.__source()?, identity())
}

/// [`copy`] into an array of the same length and device. [`Array::copy_from`] copies between devices.
///
/// # Errors
///
/// As [`map_into`](crate::map_into).
#[algorithm(work: &Work)]
pub fn copy_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
) -> Result<()> {
    overwrite(work, output.as_view_mut(), input.__source()?, identity())
}

/// Reverses the order of the elements, in place.
///
/// # Errors
///
/// The device refuses the launch.
#[algorithm(work: &Work)]
pub fn reverse<T: Element>(data: &mut (impl AsViewMut<Element = T> + ?Sized)) -> Result<()> {
    let mut data = data.as_view_mut();
    let pairs = data.len() / 2;
    work.begin()?;
    match data.as_mut_slice() {
        Some(elements) => cpu::reverse(elements),
        None => work.launch(gpu::reverse(&mut data), pairs),
    }
}

/// A new array of the elements of `input`, from the last to the first.
///
/// # Errors
///
/// As [`map`](crate::map).
#[algorithm(work: &Work)]
pub fn reversed<I: Input>(input: I) -> Result<Array<I::Item>> {
    collect(work, lazy(input).rev().__source()?, identity())
}

/// [`reversed`] into an array of the same length.
///
/// # Errors
///
/// As [`map_into`](crate::map_into).
#[algorithm(work: &Work)]
pub fn reverse_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
) -> Result<()> {
    overwrite(work, output.as_view_mut(), lazy(input).rev().__source()?, identity())
}

/// A new array of `values[index]` for each of `indices`, which may be integers of any type.
///
/// # Errors
///
/// As [`map`](crate::map). An index that is negative or too large is a fault, whose item is its place in `indices`.
///
/// # Examples
///
/// ```
/// assert_eq!(akern::gather(&[10, 20, 30], &[2u32, 2, 0])?.download()?, [30, 30, 10]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn gather<T: Element>(
    values: &(impl AsView<Element = T> + ?Sized),
    indices: impl Input<Item: Integer>,
) -> Result<Array<T>> {
    collect(work, indices.__source()?, element_of(&values.as_view()))
}

/// [`gather`] into an array as long as `indices`.
///
/// # Errors
///
/// As [`map_into`](crate::map_into) and [`gather`].
#[algorithm(work: &Work)]
pub fn gather_into<T: Element>(
    output: &mut (impl AsViewMut<Element = T> + ?Sized),
    values: &(impl AsView<Element = T> + ?Sized),
    indices: impl Input<Item: Integer>,
) -> Result<()> {
    overwrite(work, output.as_view_mut(), indices.__source()?, element_of(&values.as_view()))
}

/// Sets `output[indices[i]]` to `values[i]` for each `i`, and leaves the rest of `output` alone.
///
/// An index that occurs twice is a race: that element ends up unspecified but valid, and [`check`](crate::check)
/// reports it.
///
/// # Errors
///
/// `values` and `indices` differ in length; or as [`gather`].
///
/// # Examples
///
/// ```
/// let mut output = [0; 4];
/// akern::scatter_into(&mut output, &[10, 20], &[3u32, 1])?;
/// assert_eq!(output, [0, 20, 0, 10]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn scatter_into<T: Element>(
    output: &mut (impl AsViewMut<Element = T> + ?Sized),
    values: impl Input<Item = T>,
    indices: impl Input<Item: Integer>,
) -> Result<()> {
    scatter(work, output.as_view_mut(), (values, indices).__source()?)
}

fn scatter<T: Element, I: Integer>(
    work: &Work,
    mut output: ViewMut<'_, T>,
    pairs: impl Source<Item = (T, I)>,
) -> Result<()> {
    visit(work, pairs, op!(|(value, index): (T, I)| output[position(index)] = value))
}

fn constant<T: Element>(value: T) -> impl Op<(usize,), T> {
    op!(|_: usize| value)
}

fn identity<T: Element>() -> impl Op<(T,), T> {
    op!(|element: T| element)
}

fn element_of<T: Element, I: Integer>(values: &View<'_, T>) -> impl Op<(I,), T> {
    op!(|index: I| values[position(index)])
}

/// An index that is negative, or that a cast would cut short, is beyond every array.
#[device]
fn position<I: Integer>(index: I) -> usize {
    let position = index.cast::<usize>();
    if position.cast::<I>() == index { position } else { usize::MAX }
}
