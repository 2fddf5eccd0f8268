//! Sorting each of many segments, which are given by their offsets.

use super::dispatch;
use super::fill::transfer;
use super::gpu::Columns;
use super::order::{Natural, Order};
use super::segments::{Rows, Segments};
use crate::algorithms::parts::segments::{HostOffsets, fits, misplaced, segment_count};
use crate::algorithms::work::Temporary;
use crate::algorithms::{Input, Source, Work, algorithm, locate};
use crate::{AsViewMut, Device, Element, Error, Item, Key, Op, Result, ViewMut, kernel, op};
use std::cmp::Ordering;
use std::ops::Range;

/// Sorts each segment of `data`, as [`sort`](fn@crate::sort) does. Segment `s` is `offsets[s]..offsets[s + 1]`, so the offsets
/// rise from 0 to the length of `data`. A segment may be empty. Lazy offsets are as for
/// [`segmented_reduce`](crate::segmented_reduce).
///
/// Off the CPU it waits until the offsets have been checked, and its launches do not depend on them.
///
/// # Errors
///
/// As [`sort`](fn@crate::sort); arrays on two devices; or offsets that break that rule, which leave `data` as it was.
///
/// # Examples
///
/// ```
/// let mut data = [3, 1, 2, 9, 5, 4];
/// akern::segmented_sort(&mut data, &[0, 3, 3, 4, 6])?;
/// assert_eq!(data, [1, 2, 3, 9, 4, 5]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn segmented_sort<T: Key>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    offsets: impl Input<Item = usize>,
) -> Result<()> {
    in_place(work, Natural::of(work), data.as_view_mut(), offsets.__source()?)
}

/// [`segmented_sort`], in the order of [`sort_by_key`](crate::sort_by_key).
///
/// # Errors
///
/// As those two.
#[algorithm(work: &Work)]
pub fn segmented_sort_by_key<T: Element, K: Key>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    offsets: impl Input<Item = usize>,
    key: impl Op<(T,), K>,
) -> Result<()> {
    in_place(work, Natural::of(work).by_key(key), data.as_view_mut(), offsets.__source()?)
}

/// [`segmented_sort`], in the order of [`sort_by`](crate::sort_by).
///
/// # Errors
///
/// As those two.
#[algorithm(work: &Work)]
pub fn segmented_sort_by<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    offsets: impl Input<Item = usize>,
    compare: impl Op<(T, T), Ordering>,
) -> Result<()> {
    in_place(work, Natural::of(work).by(compare), data.as_view_mut(), offsets.__source()?)
}

/// [`segmented_sort`] of `keys`, which moves `values` as [`sort_pairs`](crate::sort_pairs) does.
///
/// # Errors
///
/// As those two.
#[algorithm(work: &Work)]
pub fn segmented_sort_pairs<K: Key, V: Element>(
    keys: &mut (impl AsViewMut<Element = K> + ?Sized),
    values: &mut (impl AsViewMut<Element = V> + ?Sized),
    offsets: impl Input<Item = usize>,
) -> Result<()> {
    let (keys, values) = (keys.as_view_mut(), values.as_view_mut());
    Error::check_length("the values", keys.len(), values.len())?;
    let segments = &mut Offsets::new(work, keys.device(), keys.len(), offsets.__source()?)?;
    dispatch::sort_pairs(work, Natural::of(work), keys, values, segments, &mut |_, _| Ok(()))
}

fn in_place<T: Element>(
    work: &Work,
    order: impl Order<T>,
    data: ViewMut<'_, T>,
    offsets: impl Source<Item = usize>,
) -> Result<()> {
    let segments = &mut Offsets::new(work, data.device(), data.len(), offsets)?;
    dispatch::sort(work, order, data, segments, &mut |_| Ok(()))
}

/// The sorts rely on the offsets, so they are checked before any element moves.
struct Offsets<'s, S> {
    source: S,
    len: usize,
    side: Side<'s, S>,
}

#[allow(clippy::large_enum_variant, reason = "a box would allocate")]
enum Side<'s, S> {
    Host(HostOffsets<S>),
    Device(Verdict<'s>),
}

/// The first offset that is out of place.
struct Verdict<'s> {
    at: Temporary<'s, u32>,
    offset: Temporary<'s, usize>,
}

impl<'s, S: Source<Item = usize>> Offsets<'s, S> {
    fn new(work: &Work<'s>, device: &Device, len: usize, source: S) -> Result<Self> {
        locate(Some(device), &source, &())?;
        segment_count(&source)?;
        let side = if device.is_host() {
            // SAFETY: the source is on that device.
            Side::Host(unsafe { HostOffsets::new(source)? })
        } else {
            Side::Device(Verdict { at: work.temporary(device, 1)?, offset: work.temporary(device, 1)? })
        };
        Ok(Self { source, len, side })
    }
}

impl<S: Source<Item = usize>> Segments for Offsets<'_, S> {
    const ARE_ROWS: bool = false;

    fn rows(&self) -> Rows {
        Rows::one(self.len)
    }

    fn count(&self) -> usize {
        self.source.len() - 1
    }

    fn prepare(&mut self, work: &Work) -> Result<()> {
        let count = self.count();
        match &mut self.side {
            Side::Host(offsets) => offsets.segments(work, self.len).map(drop),
            Side::Device(verdict) => verdict.check(work, count, self.len, self.source.reader()),
        }
    }

    fn bounds(&self) -> impl Op<(usize,), (usize, usize)> {
        search(self.count(), self.source.reader())
    }

    fn range(&self, segment: usize) -> Range<usize> {
        let Side::Host(offsets) = &self.side else { unreachable!("only the host asks") };
        let segments = offsets.unchecked();
        segments.start(segment)..segments.start(segment + 1)
    }
}

const NONE: u32 = u32::MAX;

impl Verdict<'_> {
    /// It waits, and so also reports a fault in `offset`.
    fn check(
        &mut self,
        work: &Work,
        count: usize,
        len: usize,
        offset: impl Op<(usize,), usize>,
    ) -> Result<()> {
        let mut found = [NONE];
        self.at.upload(&found)?;
        work.launch(find_misplaced(&mut *self.at, len, offset), count + 1)?;
        self.at.download_into(&mut found)?;
        if found == [NONE] {
            return Ok(());
        }
        let at = found[0] as usize;
        transfer(work, 1, op!(|_: usize| offset.call(at)), self.offset.as_view_mut().writer())?;
        Err(misplaced(at, self.offset.download()?[0], count, len))
    }
}

#[kernel(gpu)]
fn find_misplaced(item: Item, first: &mut [u32], len: usize, offset: impl Fn(usize) -> usize) {
    let at = item.global_id();
    if !fits(at, item.range_size() - 1, len, &offset) {
        first[0].atomic_min(at.min(NONE as usize - 1) as u32);
    }
}

/// Which of `count` segments has an index below the last offset.
fn search(count: usize, offset: impl Op<(usize,), usize>) -> impl Op<(usize,), (usize, usize)> {
    op!(|at: usize| {
        let (mut low, mut high) = (0, count);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            if offset.call(middle) <= at {
                low = middle;
            } else {
                high = middle;
            }
        }
        (offset.call(low), offset.call(high))
    })
}
