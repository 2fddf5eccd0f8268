//! Whether elements are in order. It is a search for the first two neighbours that are not.

use super::input::Mapped;
use super::sort::order::{Natural, Order};
use super::{Input, Source, Work, algorithm, find, locate};
use crate::language::Captured;
use crate::{AsViewMut, Device, Element, Key, Op, Result, ViewMut, lazy, op};
use std::cmp::Ordering;

/// Whether [`sort`](fn@crate::sort) would leave the elements as they are. It stops soon after it has found that it would not.
///
/// # Errors
///
/// As [`any`](crate::any).
///
/// # Examples
///
/// ```
/// assert!(akern::is_sorted(&[-0.0, 0.0, 1.0, f32::NAN])?);
/// assert!(akern::Options::new().descending().is_sorted(&[3, 3, 1])?);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn is_sorted<I: Input<Item: Key>>(input: I) -> Result<bool> {
    is_in_order(work, Natural::of(work), input.__source()?)
}

/// [`is_sorted`], in the order of [`sort_by_key`](crate::sort_by_key).
///
/// # Errors
///
/// As [`any`](crate::any).
#[algorithm(work: &Work)]
pub fn is_sorted_by_key<I: Input, K: Key>(input: I, key: impl Op<(I::Item,), K>) -> Result<bool> {
    is_in_order(work, Natural::of(work).by_key(key), input.__source()?)
}

/// [`is_sorted`], in the order of [`sort_by`](crate::sort_by), whose comparator it takes.
///
/// # Errors
///
/// As [`any`](crate::any).
#[algorithm(work: &Work)]
pub fn is_sorted_by<I: Input>(input: I, compare: impl Op<(I::Item, I::Item), Ordering>) -> Result<bool> {
    is_in_order(work, Natural::of(work).by(compare), input.__source()?)
}

/// [`is_sorted`](fn@is_sorted) into the one element of `output`. Off the CPU it does not wait.
///
/// # Errors
///
/// As [`any_into`](crate::any_into).
#[algorithm(work: &Work)]
pub fn is_sorted_into<I: Input<Item: Key>>(
    output: &mut (impl AsViewMut<Element = bool> + ?Sized),
    input: I,
) -> Result<()> {
    is_in_order_into(work, output.as_view_mut(), Natural::of(work), input.__source()?)
}

/// [`is_sorted_by_key`] into the one element of `output`. Off the CPU it does not wait.
///
/// # Errors
///
/// As [`any_into`](crate::any_into).
#[algorithm(work: &Work)]
pub fn is_sorted_by_key_into<I: Input, K: Key>(
    output: &mut (impl AsViewMut<Element = bool> + ?Sized),
    input: I,
    key: impl Op<(I::Item,), K>,
) -> Result<()> {
    is_in_order_into(work, output.as_view_mut(), Natural::of(work).by_key(key), input.__source()?)
}

/// [`is_sorted_by`] into the one element of `output`. Off the CPU it does not wait.
///
/// # Errors
///
/// As [`any_into`](crate::any_into).
#[algorithm(work: &Work)]
pub fn is_sorted_by_into<I: Input>(
    output: &mut (impl AsViewMut<Element = bool> + ?Sized),
    input: I,
    compare: impl Op<(I::Item, I::Item), Ordering>,
) -> Result<()> {
    is_in_order_into(work, output.as_view_mut(), Natural::of(work).by(compare), input.__source()?)
}

fn is_in_order<S: Source>(work: &Work, order: impl Order<S::Item>, source: S) -> Result<bool> {
    Ok(find::first(work, descents(None, &order.ops(), &source, order.less())?, true)?.is_none())
}

fn is_in_order_into<S: Source>(
    work: &Work,
    output: ViewMut<'_, bool>,
    order: impl Order<S::Item>,
    source: S,
) -> Result<()> {
    let ops = order.ops();
    let flags = descents(Some(output.device()), &ops, &source, order.less())?;
    find::answer_into(work, output, flags, true, find::whether(false))
}

/// For each element but the last, whether the next is `less`. `ops` are the user's in that.
fn descents<'a, S: Source>(
    output: Option<&'a Device>,
    ops: &'a impl Captured,
    source: &'a S,
    less: impl Op<(S::Item, S::Item), bool>,
) -> Result<impl Source<Item = bool>> {
    let pairs = lazy(0..source.len().saturating_sub(1)).on(locate(output, source, ops)?.0).__source()?;
    Ok(Mapped::new(pairs, is_descent(source.reader(), less)))
}

fn is_descent<T: Element>(
    read: impl Op<(usize,), T>,
    less: impl Op<(T, T), bool>,
) -> impl Op<(usize,), bool> {
    op!(|at: usize| less.call(read.call(at + 1), read.call(at)))
}
