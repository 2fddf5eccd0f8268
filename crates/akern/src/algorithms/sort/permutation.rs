//! The indices that would sort an input.

use super::dispatch;
use super::order::{Natural, Order};
use super::segments::Rows;
use crate::algorithms::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Error, Key, Op, Result, ViewMut};
use std::cmp::Ordering;

/// The indices of `input`, in the order into which [`sort`](fn@crate::sort) would put their elements. To order by a key,
/// give it a lazy [`map`](crate::Lazy::map).
///
/// It sorts a copy of the elements, unless it is given [`low_memory`](crate::Options::low_memory).
///
/// # Errors
///
/// As [`sorted`](crate::sorted).
///
/// # Examples
///
/// ```
/// let indices = akern::sort_permutation(&[0.5, f32::NAN, -1.0, 0.5])?;
/// assert_eq!(indices.download()?, [2, 0, 3, 1]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "argsort", alias = "sortperm")]
pub fn sort_permutation<I: Input<Item: Key>>(input: I) -> Result<Array<usize>> {
    into_new(work, Natural::of(work), input.__source()?)
}

/// [`sort_permutation`] into an array of the same length.
///
/// # Errors
///
/// As there; unequal lengths; or arrays on two devices.
#[algorithm(work: &Work)]
pub fn sort_permutation_into<I: Input<Item: Key>>(
    output: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
) -> Result<()> {
    overwrite(work, Natural::of(work), output.as_view_mut(), input.__source()?)
}

/// [`sort_permutation`], in the order of [`sort_by`](crate::sort_by).
///
/// # Errors
///
/// As [`sorted_by`](crate::sorted_by).
#[algorithm(work: &Work)]
pub fn sort_permutation_by<I: Input>(
    input: I,
    compare: impl Op<(I::Item, I::Item), Ordering>,
) -> Result<Array<usize>> {
    into_new(work, Natural::of(work).by(compare), input.__source()?)
}

/// [`sort_permutation_by`] into an array of the same length.
///
/// # Errors
///
/// As there, or unequal lengths.
#[algorithm(work: &Work)]
pub fn sort_permutation_by_into<I: Input>(
    output: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
    compare: impl Op<(I::Item, I::Item), Ordering>,
) -> Result<()> {
    overwrite(work, Natural::of(work).by(compare), output.as_view_mut(), input.__source()?)
}

fn into_new<S: Source>(work: &Work, order: impl Order<S::Item>, source: S) -> Result<Array<usize>> {
    let mut output = locate(None, &source, &order.ops())?.0.uninit(source.len())?;
    overwrite(work, order, output.as_view_mut(), source)?;
    Ok(output)
}

fn overwrite<S: Source>(
    work: &Work,
    order: impl Order<S::Item>,
    output: ViewMut<'_, usize>,
    source: S,
) -> Result<()> {
    Error::check_length("the output", source.len(), output.len())?;
    dispatch::permutation(work, order, source, output, Rows::one(source.len()))
}
