//! Stable sorting. This file has the sorts of a whole array, and states the contract that the others share.
//!
//! | in | is |
//! |---|---|
//! | [`permutation`], [`axis`], [`segmented`] | the other public sorts |
//! | [`dispatch`] | the three forms that they come down to, and the choice of side |
//! | [`order`], [`segments`] | what is sorted by, and what is sorted apart |
//! | [`key`], [`digits`] | the natural order |

mod axis;
pub(super) mod cpu;
mod digits;
pub(super) mod dispatch;
pub(super) mod fill;
pub(super) mod gpu;
mod key;
pub(super) mod order;
mod permutation;
mod segmented;
pub(super) mod segments;
mod settings;

pub use key::Key;
pub use settings::SortMethod;

/// What the crate's root exports.
pub mod public {
    pub use super::axis::{
        sort_axis, sort_axis_by, sort_axis_by_key, sort_permutation_axis, sort_permutation_axis_into,
    };
    pub use super::permutation::{
        sort_permutation, sort_permutation_by, sort_permutation_by_into, sort_permutation_into,
    };
    pub use super::segmented::{
        segmented_sort, segmented_sort_by, segmented_sort_by_key, segmented_sort_pairs,
    };
    pub use super::{Key, SortMethod};
    pub use super::{
        sort, sort_by, sort_by_key, sort_pairs, sort_pairs_by, sorted, sorted_by, sorted_by_key,
    };
}

use super::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Element, Error, Op, Options, Result, ViewMut};
use fill::fill_from;
use order::{Natural, Order};
use segments::Rows;
use std::cmp::Ordering;

/// Sorts `data` into ascending order, as [`Key`] defines it, or with [`descending`](crate::Options::descending) into the
/// opposite.
///
/// The sort is stable in both directions: elements that tie keep their order. So the result is the same on every device,
/// for any number of threads, and with any [`SortMethod`]. It takes scratch memory about as large as `data`. Off the CPU
/// it returns before it has run.
///
/// # Errors
///
/// Too little memory; or on a GPU, elements so large that two do not fit in local memory. `data` then still holds
/// all its elements, in some order.
///
/// # Examples
///
/// ```
/// let mut data = vec![2.0, f32::NAN, 0.0, -0.0, f32::NEG_INFINITY];
/// akern::sort(&mut data)?;
/// assert_eq!(format!("{data:?}"), "[-inf, -0.0, 0.0, 2.0, NaN]");
/// # Ok::<(), akern::Error>(())
/// ```
#[inline]
pub fn sort<T: Key>(data: &mut (impl AsViewMut<Element = T> + ?Sized)) -> Result<()> {
    without_options("sort", Natural::ASCENDING, data.as_view_mut())
}

/// Sorts `data` by the [`Key`]s of its elements. Otherwise as [`sort`].
///
/// On the CPU, `key` is called several times for each element, in no set order; if its answers for one element differ,
/// `data` ends as some permutation of itself. Elsewhere the keys are stored, twice over, and the call waits until they
/// are known.
///
/// # Errors
///
/// As [`sort_pairs`], with the elements as values; or a fault in `key` or in earlier work. `data` then still holds all its
/// elements, in some order.
///
/// # Examples
///
/// ```
/// let mut people = [(30u8, 1u32), (25, 2), (30, 0)];
/// akern::sort_by_key(&mut people, akern::op!(|person| person.0))?;
/// assert_eq!(people, [(25, 2), (30, 1), (30, 0)]);
/// # Ok::<(), akern::Error>(())
/// ```
#[inline]
pub fn sort_by_key<T: Element, K: Key>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    key: impl Op<(T,), K>,
) -> Result<()> {
    without_options("sort_by_key", Natural::ASCENDING.by_key(key), data.as_view_mut())
}

/// Sorts `data` so that `compare` finds no element greater than a later one. Otherwise as [`sort`], but it is
/// always a merge sort, and it waits for the device. Where a key will do, [`sort_by_key`] is faster.
///
/// If `compare` is not a total order, ties apart, `data` ends as some permutation of itself.
///
/// # Errors
///
/// As [`sort`]; arrays on two devices; or a fault in `compare` or in earlier work. `data` then still holds all its
/// elements, in some order.
///
/// # Examples
///
/// ```
/// let mut data = [1, 3, 2];
/// akern::sort_by(&mut data, akern::op!(|a: i32, b| b.cmp(&a)))?;
/// assert_eq!(data, [3, 2, 1]);
/// # Ok::<(), akern::Error>(())
/// ```
#[inline]
pub fn sort_by<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    compare: impl Op<(T, T), Ordering>,
) -> Result<()> {
    without_options("sort_by", Natural::ASCENDING.by(compare), data.as_view_mut())
}

// By hand, since to apply options takes as long as to see that a few elements are in order.
impl Options<'_> {
    /// [`sort`](fn@crate::sort), with these options.
    pub fn sort<T: Key>(self, data: &mut (impl AsViewMut<Element = T> + ?Sized)) -> Result<()> {
        self.run("sort", |work| in_place(work, Natural::of(work), data.as_view_mut()))
    }

    /// [`sort_by_key`](fn@crate::sort_by_key), with these options.
    pub fn sort_by_key<T: Element, K: Key>(
        self,
        data: &mut (impl AsViewMut<Element = T> + ?Sized),
        key: impl Op<(T,), K>,
    ) -> Result<()> {
        self.run("sort_by_key", |work| in_place(work, Natural::of(work).by_key(key), data.as_view_mut()))
    }

    /// [`sort_by`](fn@crate::sort_by), with these options.
    pub fn sort_by<T: Element>(
        self,
        data: &mut (impl AsViewMut<Element = T> + ?Sized),
        compare: impl Op<(T, T), Ordering>,
    ) -> Result<()> {
        self.run("sort_by", |work| in_place(work, Natural::of(work).by(compare), data.as_view_mut()))
    }
}

/// A new array, on the device of `input`, of its elements as [`sort`] orders them.
///
/// # Errors
///
/// As [`sort`]; or a fault in a lazy input.
///
/// # Examples
///
/// ```
/// assert_eq!(akern::sorted(&[3, 1, 2])?.download()?, [1, 2, 3]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn sorted<I: Input<Item: Key>>(input: I) -> Result<Array<I::Item>> {
    into_new(work, Natural::of(work), input.__source()?)
}

/// A new array of the elements of `input`, as [`sort_by_key`] orders them.
///
/// # Errors
///
/// As [`sort_by_key`].
#[algorithm(work: &Work)]
pub fn sorted_by_key<I: Input, K: Key>(input: I, key: impl Op<(I::Item,), K>) -> Result<Array<I::Item>> {
    into_new(work, Natural::of(work).by_key(key), input.__source()?)
}

/// A new array of the elements of `input`, as [`sort_by`] orders them.
///
/// # Errors
///
/// As [`sort_by`].
#[algorithm(work: &Work)]
pub fn sorted_by<I: Input>(
    input: I,
    compare: impl Op<(I::Item, I::Item), Ordering>,
) -> Result<Array<I::Item>> {
    into_new(work, Natural::of(work).by(compare), input.__source()?)
}

/// Sorts `keys` as [`sort`] does, and moves each element of `values` with its key.
///
/// # Errors
///
/// As [`sort`]; unequal lengths; arrays on two devices; or off the CPU, 2^32 or more values that are larger than 8 bytes.
/// Each key then still has its value.
///
/// # Examples
///
/// ```
/// let (mut keys, mut values) = ([3, 1, 3, 2], [0.5, 1.5, 2.5, 3.5]);
/// akern::sort_pairs(&mut keys, &mut values)?;
/// assert_eq!((keys, values), ([1, 2, 3, 3], [1.5, 3.5, 0.5, 2.5]));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn sort_pairs<K: Key, V: Element>(
    keys: &mut (impl AsViewMut<Element = K> + ?Sized),
    values: &mut (impl AsViewMut<Element = V> + ?Sized),
) -> Result<()> {
    pairs_in_place(work, Natural::of(work), keys.as_view_mut(), values.as_view_mut())
}

/// [`sort_pairs`], with the keys ordered as by [`sort_by`].
///
/// # Errors
///
/// As those two.
#[algorithm(work: &Work)]
pub fn sort_pairs_by<K: Element, V: Element>(
    keys: &mut (impl AsViewMut<Element = K> + ?Sized),
    values: &mut (impl AsViewMut<Element = V> + ?Sized),
    compare: impl Op<(K, K), Ordering>,
) -> Result<()> {
    pairs_in_place(work, Natural::of(work).by(compare), keys.as_view_mut(), values.as_view_mut())
}

#[inline(always)]
fn without_options<T: Element>(
    name: &'static str,
    order: impl Order<T>,
    mut data: ViewMut<'_, T>,
) -> Result<()> {
    #[inline(never)]
    fn in_general<T: Element>(name: &'static str, order: impl Order<T>, data: ViewMut<'_, T>) -> Result<()> {
        Options::new().run(name, |work| whole(work, order, data))
    }
    if let Some(elements) = data.as_mut_slice()
        && dispatch::sort_at_once(name, order, elements)?
    {
        return Ok(());
    }
    in_general(name, order, data)
}

fn in_place<T: Element>(work: &Work, order: impl Order<T>, mut data: ViewMut<'_, T>) -> Result<()> {
    // What a call asks for, or leaves in a scratch, must not depend on its elements.
    if work.options.plan.is_none()
        && work.options.scratch.is_none()
        && let Some(elements) = data.as_mut_slice()
        && dispatch::sort_at_once(work.name, order, elements)?
    {
        return work.begin();
    }
    whole(work, order, data)
}

fn whole<T: Element>(work: &Work, order: impl Order<T>, data: ViewMut<'_, T>) -> Result<()> {
    let whole = &mut Rows::one(data.len());
    dispatch::sort(work, order, data, whole, &mut |_| Ok(()))
}

fn pairs_in_place<K: Element, V: Element>(
    work: &Work,
    order: impl Order<K>,
    keys: ViewMut<'_, K>,
    values: ViewMut<'_, V>,
) -> Result<()> {
    Error::check_length("the values", keys.len(), values.len())?;
    let whole = &mut Rows::one(keys.len());
    dispatch::sort_pairs(work, order, keys, values, whole, &mut |_, _| Ok(()))
}

fn into_new<S: Source>(work: &Work, order: impl Order<S::Item>, source: S) -> Result<Array<S::Item>> {
    let mut output = locate(None, &source, &order.ops())?.0.uninit(source.len())?;
    let whole = &mut Rows::one(source.len());
    dispatch::sort(work, order, output.as_view_mut(), whole, &mut |data| fill_from(work, data, source))?;
    Ok(output)
}
