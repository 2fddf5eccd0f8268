//! Merging two sorted inputs.

mod cpu;
mod gpu;

use super::sort::gpu::{Columns, by};
use super::sort::order::{Natural, Order};
use super::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Device, Element, Error, Key, Op, Result, ViewMut};
use std::cmp::Ordering;

/// A new array of the elements of two sorted inputs, in the order of [`sort`](fn@crate::sort). Of elements that tie, those
/// of `left` come first. With [`descending`](crate::Options::descending), both inputs descend, and so does the result.
///
/// If an input is not sorted, the result is some permutation of the two. Off the CPU it returns before it has run.
///
/// # Errors
///
/// Arrays on two devices, too little memory, or a fault in an op.
///
/// # Examples
///
/// ```
/// assert_eq!(akern::merge(&[1, 4, 9], 3..6)?.download()?, [1, 3, 4, 4, 5, 9]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn merge<T: Key>(left: impl Input<Item = T>, right: impl Input<Item = T>) -> Result<Array<T>> {
    into_new(work, Natural::of(work), left.__source()?, right.__source()?)
}

/// [`merge`](fn@merge) into an array as long as both inputs.
///
/// # Errors
///
/// As there, or an output of another length.
#[algorithm(work: &Work)]
pub fn merge_into<T: Key>(
    output: &mut (impl AsViewMut<Element = T> + ?Sized),
    left: impl Input<Item = T>,
    right: impl Input<Item = T>,
) -> Result<()> {
    overwrite(work, Natural::of(work), output.as_view_mut(), left.__source()?, right.__source()?)
}

/// [`merge`](fn@merge), in the order of [`sort_by_key`](crate::sort_by_key).
///
/// # Errors
///
/// As [`merge`](fn@merge).
#[algorithm(work: &Work)]
pub fn merge_by_key<T: Element, K: Key>(
    left: impl Input<Item = T>,
    right: impl Input<Item = T>,
    key: impl Op<(T,), K>,
) -> Result<Array<T>> {
    into_new(work, Natural::of(work).by_key(key), left.__source()?, right.__source()?)
}

/// [`merge_by_key`] into an array as long as both inputs.
///
/// # Errors
///
/// As [`merge_into`].
#[algorithm(work: &Work)]
pub fn merge_by_key_into<T: Element, K: Key>(
    output: &mut (impl AsViewMut<Element = T> + ?Sized),
    left: impl Input<Item = T>,
    right: impl Input<Item = T>,
    key: impl Op<(T,), K>,
) -> Result<()> {
    overwrite(work, Natural::of(work).by_key(key), output.as_view_mut(), left.__source()?, right.__source()?)
}

/// [`merge`](fn@merge), in the order of [`sort_by`](crate::sort_by).
///
/// # Errors
///
/// As [`merge`](fn@merge).
#[algorithm(work: &Work)]
pub fn merge_by<T: Element>(
    left: impl Input<Item = T>,
    right: impl Input<Item = T>,
    compare: impl Op<(T, T), Ordering>,
) -> Result<Array<T>> {
    into_new(work, Natural::of(work).by(compare), left.__source()?, right.__source()?)
}

/// [`merge_by`] into an array as long as both inputs.
///
/// # Errors
///
/// As [`merge_into`].
#[algorithm(work: &Work)]
pub fn merge_by_into<T: Element>(
    output: &mut (impl AsViewMut<Element = T> + ?Sized),
    left: impl Input<Item = T>,
    right: impl Input<Item = T>,
    compare: impl Op<(T, T), Ordering>,
) -> Result<()> {
    overwrite(work, Natural::of(work).by(compare), output.as_view_mut(), left.__source()?, right.__source()?)
}

/// [`merge`](fn@merge) of keys, each of which takes its value along. Give each side as `(&keys, &values)`.
///
/// # Errors
///
/// As [`merge`](fn@merge).
///
/// # Examples
///
/// ```
/// let (keys, values) = akern::merge_pairs((&[1, 3], &[10, 30]), (&[2, 3], &[20, 31]))?;
/// assert_eq!((keys.download()?, values.download()?), (vec![1, 2, 3, 3], vec![10, 20, 30, 31]));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn merge_pairs<K: Key, V: Element>(
    left: impl Input<Item = (K, V)>,
    right: impl Input<Item = (K, V)>,
) -> Result<(Array<K>, Array<V>)> {
    pairs_into_new(work, Natural::of(work), left.__source()?, right.__source()?)
}

/// [`merge_pairs`] into two arrays as long as both inputs.
///
/// # Errors
///
/// As [`merge_into`].
#[algorithm(work: &Work)]
pub fn merge_pairs_into<K: Key, V: Element>(
    keys: &mut (impl AsViewMut<Element = K> + ?Sized),
    values: &mut (impl AsViewMut<Element = V> + ?Sized),
    left: impl Input<Item = (K, V)>,
    right: impl Input<Item = (K, V)>,
) -> Result<()> {
    overwrite_pairs(
        work,
        Natural::of(work),
        (keys.as_view_mut(), values.as_view_mut()),
        left.__source()?,
        right.__source()?,
    )
}

/// [`merge_pairs`], with the keys in the order of [`sort_by`](crate::sort_by).
///
/// # Errors
///
/// As [`merge`](fn@merge).
#[algorithm(work: &Work)]
pub fn merge_pairs_by<K: Element, V: Element>(
    left: impl Input<Item = (K, V)>,
    right: impl Input<Item = (K, V)>,
    compare: impl Op<(K, K), Ordering>,
) -> Result<(Array<K>, Array<V>)> {
    pairs_into_new(work, Natural::of(work).by(compare), left.__source()?, right.__source()?)
}

/// [`merge_pairs_by`] into two arrays as long as both inputs.
///
/// # Errors
///
/// As [`merge_into`].
#[algorithm(work: &Work)]
pub fn merge_pairs_by_into<K: Element, V: Element>(
    keys: &mut (impl AsViewMut<Element = K> + ?Sized),
    values: &mut (impl AsViewMut<Element = V> + ?Sized),
    left: impl Input<Item = (K, V)>,
    right: impl Input<Item = (K, V)>,
    compare: impl Op<(K, K), Ordering>,
) -> Result<()> {
    overwrite_pairs(
        work,
        Natural::of(work).by(compare),
        (keys.as_view_mut(), values.as_view_mut()),
        left.__source()?,
        right.__source()?,
    )
}

/// A new array for the merge of `both` inputs.
fn new_output<T: Element, K: Element>(
    order: impl Order<K>,
    both: (impl Source, impl Source),
) -> Result<Array<T>> {
    locate(None, &both, &order.ops())?.0.uninit(both.0.len().saturating_add(both.1.len()))
}

fn into_new<T: Element>(
    work: &Work,
    order: impl Order<T>,
    left: impl Source<Item = T>,
    right: impl Source<Item = T>,
) -> Result<Array<T>> {
    let mut output = new_output(order, (left, right))?;
    overwrite(work, order, output.as_view_mut(), left, right)?;
    Ok(output)
}

fn pairs_into_new<K: Element, V: Element>(
    work: &Work,
    order: impl Order<K>,
    left: impl Source<Item = (K, V)>,
    right: impl Source<Item = (K, V)>,
) -> Result<(Array<K>, Array<V>)> {
    let (mut keys, mut values) = (new_output(order, (left, right))?, new_output(order, (left, right))?);
    overwrite_pairs(work, order, (keys.as_view_mut(), values.as_view_mut()), left, right)?;
    Ok((keys, values))
}

fn overwrite<T: Element>(
    work: &Work,
    order: impl Order<T>,
    output: ViewMut<'_, T>,
    left: impl Source<Item = T>,
    right: impl Source<Item = T>,
) -> Result<()> {
    run(work, order, (output.device(), output.len(), output), left, right)
}

fn overwrite_pairs<K: Element, V: Element>(
    work: &Work,
    order: impl Order<K>,
    (keys, values): (ViewMut<'_, K>, ViewMut<'_, V>),
    left: impl Source<Item = (K, V)>,
    right: impl Source<Item = (K, V)>,
) -> Result<()> {
    keys.device().check_same(values.device())?;
    Error::check_length("the output of values", keys.len(), values.len())?;
    run(work, order, (keys.device(), keys.len(), (keys, values)), left, right)
}

/// The output comes with its device and its length.
fn run<C: Columns>(
    work: &Work,
    order: impl Order<C::Key>,
    (device, len, mut output): (&Device, usize, C),
    left: impl Source<Item = C::Entry>,
    right: impl Source<Item = C::Entry>,
) -> Result<()> {
    locate(Some(device), &(left, right), &order.ops())?;
    Error::check_length("the output", left.len().saturating_add(right.len()), len)?;
    let (left, right) = ((left.len(), left.reader()), (right.len(), right.reader()));
    let less = by(C::key_of(), order.less());
    if !device.is_host() {
        return gpu::merge(work, device, left, right, output.writer(), less);
    }
    work.begin()?;
    // SAFETY: the devices and the lengths have been checked.
    unsafe { cpu::merge(work.name, left, right, output.writer(), less) }
}
