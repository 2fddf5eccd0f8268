//! The first element of each run.

use crate::algorithms::parts::compaction::{Heads, InPlace, Keep, compact, compact_into};
use crate::algorithms::{Input, Source, Work, algorithm};
use crate::{Array, AsView, AsViewMut, Element, Key, Op, Result, ViewMut, op};

/// A new array of the first element of each run of equal ones. For the distinct values, [`sort`](fn@crate::sort) first.
///
/// Elements are equal if they tie as [`Key`]s: so all NaNs are equal, and the two zeros are not.
///
/// # Errors
///
/// As [`filter`](fn@crate::filter).
///
/// # Examples
///
/// ```
/// assert_eq!(akern::unique(&[1, 1, 2, 1])?.download()?, [1, 2, 1]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "dedup")]
pub fn unique<I: Input<Item: Key>>(input: I) -> Result<Array<I::Item>> {
    firsts(work, input.__source()?, same_key())
}

/// As [`unique`], into `output` and `count` as by [`filter_into`](fn@crate::filter_into).
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn unique_into<I: Input<Item: Key>>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    count: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
) -> Result<()> {
    let (keys, outputs) = (input.__source()?, (output.as_view_mut(), count.as_view_mut()));
    compact_into(work, outputs, keys, Heads { keys, same: same_key() }, Keep::Marked)
}

/// As [`unique`], within `data` as by [`filter_in_place`](fn@crate::filter_in_place).
///
/// # Errors
///
/// As there.
///
/// # Examples
///
/// ```
/// let mut values = vec![1, 1, 2, 2, 3];
/// let len = akern::unique_in_place(&mut values)?;
/// values.truncate(len);
/// assert_eq!(values, [1, 2, 3]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn unique_in_place<T: Key>(data: &mut (impl AsViewMut<Element = T> + ?Sized)) -> Result<usize> {
    firsts_in_place(work, data.as_view_mut(), same_key())
}

/// As [`unique`], where an element continues a run if `same(previous, element)`. `previous` is its neighbour in the
/// input, whether that was kept or not.
///
/// # Errors
///
/// As [`unique`].
#[algorithm(work: &Work)]
pub fn unique_by<I: Input>(input: I, same: impl Op<(I::Item, I::Item), bool>) -> Result<Array<I::Item>> {
    firsts(work, input.__source()?, same)
}

/// As [`unique_by`], into `output` and `count` as by [`filter_into`](fn@crate::filter_into).
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn unique_by_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    count: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
    same: impl Op<(I::Item, I::Item), bool>,
) -> Result<()> {
    let (keys, outputs) = (input.__source()?, (output.as_view_mut(), count.as_view_mut()));
    compact_into(work, outputs, keys, Heads { keys, same }, Keep::Marked)
}

/// As [`unique_by`], within `data` as by [`filter_in_place`](fn@crate::filter_in_place).
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn unique_by_in_place<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    same: impl Op<(T, T), bool>,
) -> Result<usize> {
    firsts_in_place(work, data.as_view_mut(), same)
}

fn firsts<T: Element>(
    work: &Work,
    keys: impl Source<Item = T>,
    same: impl Op<(T, T), bool>,
) -> Result<Array<T>> {
    Ok(compact(work, keys, Heads { keys, same }, Keep::Marked)?.0)
}

fn firsts_in_place<T: Element>(
    work: &Work,
    data: ViewMut<'_, T>,
    same: impl Op<(T, T), bool>,
) -> Result<usize> {
    let marked = InPlace::mark(work, &data, Heads { keys: data.as_view(), same }, Keep::Marked)?;
    // SAFETY: the same data.
    unsafe { marked.place(work, data) }
}

pub(in crate::algorithms) fn same_key<K: Key>() -> impl Op<(K, K), bool> {
    op!(|a: K, b: K| a.key_order(b).is_eq())
}
