//! The distributed sort. `protocol.rs` has its steps.

mod column;
mod exchange;
mod job;
mod merge;
mod order;
mod protocol;
mod statistics;

pub use statistics::{Phase, Statistics};

use crate::{Error, Options, Ranks, Result};
use akern::{Array, AsViewMut, Element, Key, Op, ViewMut};
use job::{Elements, Pairs};
use order::{By, ByKey, Natural, Order};
use protocol::Sort;
use std::cmp::Ordering;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a sorter of your own returns.
pub type SorterResult = Result<(), Box<dyn std::error::Error>>;

/// Sorts the elements of all ranks into ascending order, as [`Key`] defines it, and gives each rank its share.
///
/// The results, joined in the order of the ranks, equal a stable sort of the inputs joined in that order. Each is a new
/// array on the device of that rank's `data`, and its length is within 1% of an equal share: see [`Options`] for others.
/// `data` keeps its own elements, which end up sorted.
///
/// # Errors
///
/// On all ranks: those of [`akern::sort`] on any, or the ranks' types or settings differ. `data` then still holds all
/// its elements, in some order.
///
/// # Examples
///
/// ```
/// let ranks = akern_mpi::Ranks::single();
/// let (sorted, statistics) = akern_mpi::sort(&ranks, &mut vec![3, 1, 2])?;
/// assert_eq!(sorted.download()?, [1, 2, 3]);
/// assert_eq!(statistics.splitters, [Some(1)]);
/// # Ok::<(), akern_mpi::Error>(())
/// ```
pub fn sort<T: Key>(
    ranks: &Ranks,
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
) -> Result<(Array<T>, Statistics<T>)> {
    Options::new().sort(ranks, data)
}

/// As [`sort`], by the [`Key`] that `key` gives for each element.
///
/// # Errors
///
/// As [`sort`], or a fault in `key`.
pub fn sort_by_key<T: Element, K: Key>(
    ranks: &Ranks,
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    key: impl Op<(T,), K>,
) -> Result<(Array<T>, Statistics<K>)> {
    Options::new().sort_by_key(ranks, data, key)
}

/// As [`sort`], by a comparator. If that is no total order, or the ranks' differ, the results are some permutation of
/// the inputs, of any lengths.
///
/// # Errors
///
/// As [`sort`], or a fault in `compare`.
pub fn sort_by<T: Element>(
    ranks: &Ranks,
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    compare: impl Op<(T, T), Ordering>,
) -> Result<(Array<T>, Statistics<T>)> {
    Options::new().sort_by(ranks, data, compare)
}

/// As [`sort`] of `keys`, and each value goes with its key.
///
/// # Errors
///
/// As [`sort`], or a rank's keys and values differ in length or device.
pub fn sort_pairs<K: Key, V: Element>(
    ranks: &Ranks,
    keys: &mut (impl AsViewMut<Element = K> + ?Sized),
    values: &mut (impl AsViewMut<Element = V> + ?Sized),
) -> Result<(Array<K>, Array<V>, Statistics<K>)> {
    Options::new().sort_pairs(ranks, keys, values)
}

/// As [`sort`], but `sorter` sorts this rank's input, in place of [`akern::sort`]. Its result is checked. Other ranks may
/// call [`sort`], or bring other sorters. The whole is stable if each sorter is.
///
/// # Errors
///
/// As [`sort`], or [`Error::Sorter`].
///
/// # Examples
///
/// ```
/// let (sorted, _) = akern_mpi::sort_with(&akern_mpi::Ranks::single(), &mut vec![3, 1, 2], |data| {
///     data.into_slice().ok_or("this sorter is for the CPU")?.sort_unstable();
///     Ok(())
/// })?;
/// assert_eq!(sorted.download()?, [1, 2, 3]);
/// # Ok::<(), akern_mpi::Error>(())
/// ```
pub fn sort_with<T: Key>(
    ranks: &Ranks,
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    sorter: impl FnOnce(ViewMut<'_, T>) -> SorterResult,
) -> Result<(Array<T>, Statistics<T>)> {
    Options::new().sort_with(ranks, data, sorter)
}

/// As [`sort_by`], with a sorter as in [`sort_with`].
///
/// # Errors
///
/// As those two.
pub fn sort_by_with<T: Element>(
    ranks: &Ranks,
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    compare: impl Op<(T, T), Ordering>,
    sorter: impl FnOnce(ViewMut<'_, T>) -> SorterResult,
) -> Result<(Array<T>, Statistics<T>)> {
    Options::new().sort_by_with(ranks, data, compare, sorter)
}

impl Options {
    /// [`sort`], with these options.
    pub fn sort<T: Key>(
        self,
        ranks: &Ranks,
        data: &mut (impl AsViewMut<Element = T> + ?Sized),
    ) -> Result<(Array<T>, Statistics<T>)> {
        let local = self.local(ranks);
        self.sort_elements(ranks, data.as_view_mut(), Natural, |data| Ok(local.sort(data)?))
    }

    /// [`sort_by_key`], with these options.
    pub fn sort_by_key<T: Element, K: Key>(
        self,
        ranks: &Ranks,
        data: &mut (impl AsViewMut<Element = T> + ?Sized),
        key: impl Op<(T,), K>,
    ) -> Result<(Array<T>, Statistics<K>)> {
        let local = self.local(ranks);
        self.sort_elements(ranks, data.as_view_mut(), ByKey::new(key), |data| {
            Ok(local.sort_by_key(data, key)?)
        })
    }

    /// [`sort_by`], with these options.
    pub fn sort_by<T: Element>(
        self,
        ranks: &Ranks,
        data: &mut (impl AsViewMut<Element = T> + ?Sized),
        compare: impl Op<(T, T), Ordering>,
    ) -> Result<(Array<T>, Statistics<T>)> {
        let local = self.local(ranks);
        self.sort_elements(ranks, data.as_view_mut(), By(compare), |data| Ok(local.sort_by(data, compare)?))
    }

    /// [`sort_with`], with these options. If they are descending, the sorter must be too.
    pub fn sort_with<T: Key>(
        self,
        ranks: &Ranks,
        data: &mut (impl AsViewMut<Element = T> + ?Sized),
        sorter: impl FnOnce(ViewMut<'_, T>) -> SorterResult,
    ) -> Result<(Array<T>, Statistics<T>)> {
        let local = self.local(ranks);
        self.sort_elements(ranks, data.as_view_mut(), Natural, |data| {
            plugged_in(data, sorter, |data| local.is_sorted(data))
        })
    }

    /// [`sort_by_with`], with these options. If they are descending, the sorter must be too.
    pub fn sort_by_with<T: Element>(
        self,
        ranks: &Ranks,
        data: &mut (impl AsViewMut<Element = T> + ?Sized),
        compare: impl Op<(T, T), Ordering>,
        sorter: impl FnOnce(ViewMut<'_, T>) -> SorterResult,
    ) -> Result<(Array<T>, Statistics<T>)> {
        let local = self.local(ranks);
        self.sort_elements(ranks, data.as_view_mut(), By(compare), |data| {
            plugged_in(data, sorter, |data| local.is_sorted_by(data, compare))
        })
    }

    /// [`sort_pairs`], with these options.
    pub fn sort_pairs<K: Key, V: Element>(
        self,
        ranks: &Ranks,
        keys: &mut (impl AsViewMut<Element = K> + ?Sized),
        values: &mut (impl AsViewMut<Element = V> + ?Sized),
    ) -> Result<(Array<K>, Array<V>, Statistics<K>)> {
        let (local, mut sort) = (self.local(ranks), Sort::new(ranks, self));
        sort.locally(|| {
            local.sort_pairs(keys, values)?;
            Ok(keys.as_view().device().synchronize()?)
        });
        let mut job = Pairs::new(keys.as_view(), values.as_view(), local);
        let statistics = sort.across_ranks(&mut job)?;
        let (keys, values) = job.into_results();
        Ok((keys, values, statistics))
    }

    fn sort_elements<T: Element, O: Order<T>>(
        self,
        ranks: &Ranks,
        mut data: ViewMut<'_, T>,
        order: O,
        sort_locally: impl FnOnce(&mut ViewMut<'_, T>) -> Result<()>,
    ) -> Result<(Array<T>, Statistics<O::Key>)> {
        let mut sort = Sort::new(ranks, self);
        sort.locally(|| {
            sort_locally(&mut data)?;
            Ok(data.device().synchronize()?)
        });
        let mut job = Elements::new(akern::AsView::as_view(&data), order, self.local(ranks));
        let statistics = sort.across_ranks(&mut job)?;
        Ok((job.into_result(), statistics))
    }
}

/// A panic must not unwind past the collectives in which the other ranks wait.
fn plugged_in<T: Element>(
    data: &mut ViewMut<'_, T>,
    sorter: impl FnOnce(ViewMut<'_, T>) -> SorterResult,
    is_sorted: impl FnOnce(&ViewMut<'_, T>) -> akern::Result<bool>,
) -> Result<()> {
    match catch_unwind(AssertUnwindSafe(|| sorter(data.reborrow()))) {
        Ok(Ok(())) if is_sorted(data)? => Ok(()),
        Ok(Ok(())) => Err(Error::Sorter("it left the elements out of order".into())),
        Ok(Err(error)) => Err(Error::Sorter(error.to_string().into())),
        Err(_) => Err(Error::Sorter("it panicked".into())),
    }
}
