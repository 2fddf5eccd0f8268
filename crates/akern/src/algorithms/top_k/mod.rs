//! The elements that a sort would put at some places, found without sorting the rest.
//!
//! A key of up to 8 bytes is one unsigned *word*. Counting the digits of the words, from the most significant, finds the
//! word at the last wanted place, and one more sweep picks the elements up to it. Any other order sorts a copy.

mod cpu;
mod gpu;
mod method;

use super::sort::order::{Natural, Order};
use super::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Error, Key, Op, Result, Value, ViewMut};
use method::{BySorting, Method, order_of_keys, own_order};
use std::cmp::Ordering;

const GREATEST_FIRST: Natural = Natural { descending: true };
const LEAST_FIRST: Natural = Natural { descending: false };

/// The element that [`sort`](fn@crate::sort) would put at index `n`. The input stays as it is.
///
/// For keys of up to 8 bytes it reads the input a few times, and needs next to no scratch. Otherwise it sorts a copy, as
/// [`select_nth_by`] does.
///
/// # Errors
///
/// [`Error::InvalidArgument`] if there is no such index; too little memory; or a fault in an op or in earlier work.
///
/// # Examples
///
/// ```
/// let values = [5.0, 1.0, 9.0, 3.0, 7.0];
/// assert_eq!(akern::select_nth(&values, values.len() / 2)?, 5.0);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "nth_element", alias = "median")]
pub fn select_nth<I: Input<Item: Key>>(input: I, n: usize) -> Result<I::Item> {
    nth(work, own_order(Natural::of(work)), input.__source()?, n)
}

/// As [`select_nth`], into the one element of `output`. Off the CPU it does not wait.
///
/// # Errors
///
/// As there; arrays on two devices; or an `output` whose length is not 1.
#[algorithm(work: &Work)]
pub fn select_nth_into<I: Input<Item: Key>>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    n: usize,
) -> Result<()> {
    nth_into(work, output.as_view_mut(), own_order(Natural::of(work)), input.__source()?, n)
}

/// [`select_nth`], in the order of [`sort_by_key`](crate::sort_by_key). If the answers of `key` for one element differ, the
/// result is unspecified.
///
/// # Errors
///
/// As [`select_nth`], or arrays on two devices.
#[algorithm(work: &Work)]
pub fn select_nth_by_key<I: Input, K: Key>(
    input: I,
    n: usize,
    key: impl Op<(I::Item,), K>,
) -> Result<I::Item> {
    nth(work, order_of_keys(Natural::of(work), key), input.__source()?, n)
}

/// [`select_nth_by_key`] into the one element of `output`. Off the CPU it waits for the keys, but sends the host nothing.
///
/// # Errors
///
/// As [`select_nth_into`].
#[algorithm(work: &Work)]
pub fn select_nth_by_key_into<I: Input, K: Key>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    n: usize,
    key: impl Op<(I::Item,), K>,
) -> Result<()> {
    nth_into(work, output.as_view_mut(), order_of_keys(Natural::of(work), key), input.__source()?, n)
}

/// [`select_nth`], in the order of [`sort_by`](crate::sort_by).
///
/// A comparator has no digits to count, so it sorts a working copy of the input. A lazy input is computed straight into
/// that copy, and needs no more scratch than a stored one.
///
/// # Errors
///
/// As [`select_nth_by_key`].
#[algorithm(work: &Work)]
pub fn select_nth_by<I: Input>(
    input: I,
    n: usize,
    compare: impl Op<(I::Item, I::Item), Ordering>,
) -> Result<I::Item> {
    nth(work, BySorting(Natural::of(work).by(compare)), input.__source()?, n)
}

/// [`select_nth_by`] into the one element of `output`. Off the CPU it waits for its sort, but sends the host nothing.
///
/// # Errors
///
/// As [`select_nth_into`].
#[algorithm(work: &Work)]
pub fn select_nth_by_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    n: usize,
    compare: impl Op<(I::Item, I::Item), Ordering>,
) -> Result<()> {
    nth_into(work, output.as_view_mut(), BySorting(Natural::of(work).by(compare)), input.__source()?, n)
}

/// The `k` greatest elements, the greatest first: what a descending [`sort`](fn@crate::sort) would start with. So ties keep
/// their order, and a NaN is greater than any number. It costs what [`select_nth`] does, and a sort of `k` elements.
///
/// # Errors
///
/// [`Error::InvalidArgument`] if there are fewer than `k`; too little memory; or a fault in an op.
///
/// # Examples
///
/// ```
/// assert_eq!(akern::top_k(&[5.0, 1.0, 9.0, 3.0, 7.0], 2)?.download()?, [9.0, 7.0]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn top_k<I: Input<Item: Key>>(input: I, k: usize) -> Result<Array<I::Item>> {
    first(work, own_order(GREATEST_FIRST), input.__source()?, k)
}

/// [`top_k`](fn@top_k), of as many elements as `output` holds.
///
/// # Errors
///
/// As [`top_k`](fn@top_k), or arrays on two devices.
#[algorithm(work: &Work)]
pub fn top_k_into<I: Input<Item: Key>>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
) -> Result<()> {
    let output = output.as_view_mut();
    let places = 0..output.len();
    own_order(GREATEST_FIRST).select(work, output, input.__source()?, places)
}

/// [`top_k`](fn@top_k), by keys as in [`select_nth_by_key`]. For the indices too, [`enumerate`](crate::Lazy::enumerate) the input.
///
/// # Errors
///
/// As [`top_k`](fn@top_k), or arrays on two devices.
#[algorithm(work: &Work)]
pub fn top_k_by_key<I: Input, K: Key>(
    input: I,
    k: usize,
    key: impl Op<(I::Item,), K>,
) -> Result<Array<I::Item>> {
    first(work, order_of_keys(GREATEST_FIRST, key), input.__source()?, k)
}

/// [`top_k`](fn@top_k), by a comparator. It sorts a working copy, as [`select_nth_by`] does.
///
/// # Errors
///
/// As [`top_k`](fn@top_k), or arrays on two devices.
#[algorithm(work: &Work)]
pub fn top_k_by<I: Input>(
    input: I,
    k: usize,
    compare: impl Op<(I::Item, I::Item), Ordering>,
) -> Result<Array<I::Item>> {
    first(work, BySorting(GREATEST_FIRST.by(compare)), input.__source()?, k)
}

/// The `k` least elements, the least first. Otherwise as [`top_k`](fn@top_k).
///
/// # Errors
///
/// As [`top_k`](fn@top_k).
#[algorithm(work: &Work)]
pub fn bottom_k<I: Input<Item: Key>>(input: I, k: usize) -> Result<Array<I::Item>> {
    first(work, own_order(LEAST_FIRST), input.__source()?, k)
}

/// [`bottom_k`], of as many elements as `output` holds.
///
/// # Errors
///
/// As [`top_k`](fn@top_k), or arrays on two devices.
#[algorithm(work: &Work)]
pub fn bottom_k_into<I: Input<Item: Key>>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
) -> Result<()> {
    let output = output.as_view_mut();
    let places = 0..output.len();
    own_order(LEAST_FIRST).select(work, output, input.__source()?, places)
}

/// [`bottom_k`], by keys as in [`select_nth_by_key`].
///
/// # Errors
///
/// As [`top_k`](fn@top_k), or arrays on two devices.
#[algorithm(work: &Work)]
pub fn bottom_k_by_key<I: Input, K: Key>(
    input: I,
    k: usize,
    key: impl Op<(I::Item,), K>,
) -> Result<Array<I::Item>> {
    first(work, order_of_keys(LEAST_FIRST, key), input.__source()?, k)
}

/// [`bottom_k`], by a comparator. It sorts a working copy, as [`select_nth_by`] does.
///
/// # Errors
///
/// As [`top_k`](fn@top_k), or arrays on two devices.
#[algorithm(work: &Work)]
pub fn bottom_k_by<I: Input>(
    input: I,
    k: usize,
    compare: impl Op<(I::Item, I::Item), Ordering>,
) -> Result<Array<I::Item>> {
    first(work, BySorting(LEAST_FIRST.by(compare)), input.__source()?, k)
}

fn nth<S: Source>(work: &Work, method: impl Method<S::Item>, source: S, n: usize) -> Result<S::Item> {
    let mut found = [S::Item::ZEROED];
    let mut staged = work.temporary(locate(None, &source, &method.order().ops())?.0, 1)?;
    method.select(work, staged.as_view_mut(), source, n..n.saturating_add(1))?;
    staged.download_into(&mut found)?;
    Ok(found[0])
}

fn nth_into<S: Source>(
    work: &Work,
    output: ViewMut<'_, S::Item>,
    method: impl Method<S::Item>,
    source: S,
    n: usize,
) -> Result<()> {
    Error::check_length("the output", 1, output.len())?;
    method.select(work, output, source, n..n.saturating_add(1))
}

fn first<S: Source>(
    work: &Work,
    method: impl Method<S::Item>,
    source: S,
    k: usize,
) -> Result<Array<S::Item>> {
    let mut output = locate(None, &source, &method.order().ops())?.0.uninit(k.min(source.len()))?;
    method.select(work, output.as_view_mut(), source, 0..k)?;
    Ok(output)
}
