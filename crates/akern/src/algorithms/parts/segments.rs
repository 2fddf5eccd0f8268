//! Segments that are given by their offsets: where each starts, and then where the last ends.

use super::cpu::{Cuts, LazyOffsets, Segments, fault};
use super::device_scan::DeviceScan;
use super::fill::fill;
use crate::algorithms::work::Temporary;
use crate::algorithms::{Source, Work, locate};
use crate::language::{Facts, Failure, State};
use crate::{Array, Device, Element, Error, Item, Op, Result, device, kernel, op};

/// The number of segments that `offsets` describes.
///
/// Lazy offsets are checked once, and then computed again wherever they are needed. So it refuses an op that could
/// answer differently the second time.
pub(crate) fn segment_count(offsets: &impl Source) -> Result<usize> {
    let mut facts = Facts::new(None);
    offsets.inspect(&mut facts)?;
    if facts.writes {
        let complaint = "the op of lazy offsets writes to an array: store them first, with `copy`";
        return Err(Error::InvalidArgument(complaint.into()));
    }
    offsets.len().checked_sub(1).ok_or_else(|| {
        Error::InvalidArgument("there are no offsets, but they must be one more than the segments".into())
    })
}

/// The error for the first offset that is out of place, among those of `count` segments of `len` elements.
#[cold]
pub(crate) fn misplaced(at: usize, offset: usize, count: usize, len: usize) -> Error {
    let rule = format!("the offsets must rise from 0 to the input's length, {len}");
    let ending = if at == count { ", and is the last: it says where the last segment ends" } else { "" };
    Error::InvalidArgument(format!("{rule}, but offset {at} is {offset}{ending}").into())
}

/// Whether the offset at `at` is in place, among those of `count` segments of `len` elements. The first is its own `previous`.
#[device]
fn is_in_place(at: usize, (previous, offset): (usize, usize), count: usize, len: usize) -> bool {
    let is_in_order = if at == 0 { offset == 0 } else { previous <= offset };
    is_in_order && if at == count { offset == len } else { offset <= len }
}

/// As [`is_in_place`], for kernels.
#[device]
pub(crate) fn fits(at: usize, count: usize, len: usize, offset: impl Fn(usize) -> usize) -> bool {
    is_in_place(at, (offset(at.saturating_sub(1)), offset(at)), count, len)
}

/// Faults unless the offset at `at` [`fits`].
#[device]
pub(crate) fn assert_fits(at: usize, count: usize, len: usize, offset: impl Fn(usize) -> usize) {
    assert!(fits(at, count, len, &offset), "the offsets must rise from 0 to the length of the input");
}

/// Offsets on the host.
pub(crate) struct HostOffsets<S> {
    offsets: S,
    count: usize,
}

impl<S: Source<Item = usize>> HostOffsets<S> {
    /// # Safety
    ///
    /// `offsets` is on the host.
    pub unsafe fn new(offsets: S) -> Result<Self> {
        Ok(Self { offsets, count: segment_count(&offsets)? })
    }

    /// Their segments, if they cover `len` elements.
    pub fn segments(&self, work: &Work, len: usize) -> Result<Segments<'_>> {
        let pieces = Cuts::tasks::<usize>(self.offsets.len(), locate(None, &self.offsets, &())?.1);
        check(work.name, self.unchecked(), pieces, len)
    }

    /// The same, for a caller that has had them once from [`segments`](Self::segments).
    #[inline]
    pub fn unchecked(&self) -> Segments<'_> {
        match self.offsets.stored().and_then(|view| view.as_slice()) {
            Some(offsets) => Segments::At(offsets),
            None => Segments::Computed { count: self.count, offsets: self },
        }
    }
}

impl<S: Source<Item = usize>> LazyOffsets for HostOffsets<S> {
    // With one copy of the op's code, even the bits of a NaN in it are the same each time.
    #[inline(never)]
    fn get(&self, at: usize) -> Result<usize, Failure> {
        let state = State::new();
        // SAFETY: they are on the host by the contract of `new`, and are one more than the segments.
        let offset = unsafe { self.offsets.get(at.min(self.count), state.cx()) };
        if state.failed() { Err(state.failure()) } else { Ok(offset) }
    }
}

fn check<'a>(name: &str, segments: Segments<'a>, pieces: Cuts, len: usize) -> Result<Segments<'a>> {
    let count = segments.count();
    let get = |at| match segments {
        Segments::Computed { offsets, .. } => offsets.get(at).map_err(|failure| fault(name, at, failure)),
        _ => Ok(segments.start(at)),
    };
    pieces.each(&|piece| {
        let range = pieces.range(piece);
        let mut previous = get(range.start.saturating_sub(1))?;
        for at in range {
            let offset = get(at)?;
            if !is_in_place(at, (previous, offset), count, len) {
                return Err(misplaced(at, offset, count, len));
            }
            previous = offset;
        }
        Ok(())
    })?;
    Ok(segments)
}

/// A value, and 1 if a segment starts at it or in what it totals. Some devices have no cheap stores of a `bool`.
pub(crate) type Flagged<T> = (u32, T);

/// A scan off the CPU that starts afresh in each segment. Its work does not depend on their lengths.
pub(crate) struct SegmentedScan<'s, T: Element> {
    len: usize,
    /// One bit for each index up to `len` itself, set where a segment starts or ends.
    pub heads: Temporary<'s, u32>,
    pub scan: DeviceScan<'s, Flagged<T>>,
}

impl<'s, T: Element> SegmentedScan<'s, T> {
    pub fn new(work: &Work<'s>, device: &Device, len: usize) -> Result<Self> {
        Ok(Self {
            len,
            heads: work.temporary(device, len / 32 + 1)?,
            scan: DeviceScan::new(work, device, len)?,
        })
    }

    /// Sets the heads. Offsets that are out of order are a fault.
    pub fn mark(&mut self, work: &Work, offsets: &impl Source<Item = usize>) -> Result<()> {
        fill(work, &mut *self.heads, 0)?;
        work.launch(mark_heads(&mut *self.heads, self.len, offsets.reader()), offsets.len())
    }
}

/// Whether a segment starts or ends at an index.
pub(crate) fn is_head(heads: &Array<u32>) -> impl Op<(usize,), bool> {
    op!(|index: usize| heads[index / 32] >> (index % 32) & 1 == 1)
}

/// Flags the value at an index, and applies `init` to it if it is a segment's first.
pub(crate) fn flagging<T: Element>(
    heads: &Array<u32>,
    init: T,
    op: impl Op<(T, T), T>,
) -> impl Op<(usize, T), Flagged<T>> {
    let is_head = is_head(heads);
    op!(|index: usize, value: T| if is_head.call(index) { (1, op.call(init, value)) } else { (0, value) })
}

/// `op`, except that it forgets what comes before a flag.
pub(crate) fn restarting<T: Element>(
    op: impl Op<(T, T), T>,
) -> impl Op<(Flagged<T>, Flagged<T>), Flagged<T>> {
    op!(|left: (u32, T), right: (u32, T)| if right.0 == 1 {
        right
    } else {
        (left.0, op.call(left.1, right.1))
    })
}

#[kernel(gpu)]
fn mark_heads(item: Item, heads: &mut [u32], len: usize, offset: impl Fn(usize) -> usize) {
    let at = item.global_id();
    assert_fits(at, item.range_size() - 1, len, &offset);
    let start = offset(at);
    heads[start / 32].atomic_or(1 << (start % 32));
}
