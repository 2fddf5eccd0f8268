//! One pass over the input. The elements and the ends of the segments make one sequence of *steps*, which is cut into
//! tiles along the merge path, as in Merrill and Garland's sparse product. So long, short and empty segments all share
//! out evenly.
//!
//! A group reduces the segments that end in its tile. The first of them may have started earlier, and a small scan over
//! the tiles then brings it what it lacks.

use crate::algorithms::bounds::partition_point;
use crate::algorithms::parts::device_scan::DeviceScan;
use crate::algorithms::parts::group_scan::{scan_stretches, scan_tile};
use crate::algorithms::parts::segments::{Flagged, assert_fits, restarting};
use crate::algorithms::parts::tile::{Tiling, load_tile_unaligned};
use crate::algorithms::{Source, Work};
use crate::{Array, AsView, Element, Item, Local, Op, Result, ViewMut, device, kernel, op};

/// `len` elements in `count` segments, in tiles of `tile` steps.
#[derive(Clone, Copy, Element)]
struct Steps {
    len: usize,
    count: usize,
    tile: usize,
}

/// What a tile holds: the elements `start..stop`, and the ends of the segments `first..open`.
#[derive(Clone, Copy, Element)]
struct Share {
    start: usize,
    stop: usize,
    first: usize,
    open: usize,
}

#[device]
impl Steps {
    /// `cuts` says how many segments end before each tile. Whatever it says, the elements exist.
    fn share(self, cuts: &[usize], tile: usize) -> Share {
        let (first, open) = (cuts[tile], cuts[tile + 1]);
        let stop = ((tile + 1) * self.tile).saturating_sub(open).min(self.len);
        Share { start: (tile * self.tile).saturating_sub(first).min(stop), stop, first, open }
    }
}

#[device]
impl Share {
    /// Where the part of a segment from `first` to `open` lies among the tile's elements.
    fn part(self, segment: usize, offset: impl Fn(usize) -> usize) -> (usize, usize) {
        let from = offset(segment).max(self.start).min(self.stop);
        let to = if segment < self.open { offset(segment + 1).max(from).min(self.stop) } else { self.stop };
        (from - self.start, to - self.start)
    }
}

/// Begins the call, and sets each element of `output` to `init` and its segment combined.
pub fn reduce<T: Element>(
    work: &Work,
    output: &mut ViewMut<'_, T>,
    (len, read): (usize, impl Op<(usize,), T>),
    offset: impl Op<(usize,), usize>,
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<()> {
    let (device, count) = (output.device(), output.len());
    let tiling = Tiling::of::<Flagged<T>>(work, device);
    let steps = Steps { len, count, tile: tiling.len() };
    let tiles = if count == 0 { 0 } else { len.saturating_add(count).div_ceil(steps.tile) };
    let (mut cuts, mut tails) = (work.temporary(device, tiles + 1)?, work.temporary(device, tiles)?);
    let mut scan = DeviceScan::new(work, device, tiles)?;
    work.begin()?;
    work.launch(check_and_cut(steps, &mut *cuts, offset), count.max(tiles) + 1)?;
    if count == 0 {
        return Ok(());
    }
    let (tile, slots, joined) = (tiling.tile(), tiling.slots(), restarting(op));
    let kernel =
        reduce_tiles(steps, tile, slots, &*cuts, output, &mut *tails, init, read, offset, op, joined);
    tiling.launch(work, kernel, tiles)?;
    scan.run(work, tails.as_view().reader(), (1, init), joined, completing(output, steps, &cuts, offset, op))
}

/// Even for offsets that are out of order the cuts never fall, so no two tiles have a segment in common.
#[kernel(gpu)]
fn check_and_cut(item: Item, steps: Steps, cuts: &mut [usize], offset: impl Fn(usize) -> usize) {
    let at = item.global_id();
    if at < cuts.len() {
        cuts[at] =
            partition_point(steps.count, |segment: usize| offset(segment + 1) + segment < at * steps.tile);
    }
    if at <= steps.count {
        assert_fits(at, steps.count, steps.len, &offset);
    }
}

/// A tile's *tail* is the total of its part of the segment that it leaves open, flagged if that starts in it. The result
/// of its first segment lacks `init` and the earlier tails.
#[kernel(gpu)]
fn reduce_tiles<T: Element>(
    item: Item,
    steps: Steps,
    tile: Local<(u32, T)>,
    slots: Local<(u32, T)>,
    cuts: &[usize],
    output: &mut [T],
    tails: &mut [(u32, T)],
    init: T,
    read: impl Fn(usize) -> T,
    offset: impl Fn(usize) -> usize,
    op: impl Fn(T, T) -> T,
    joined: impl Fn((u32, T), (u32, T)) -> (u32, T),
) {
    let mut shared = item.local::<Share, 1>();
    let (lane, lanes) = (item.local_id(), item.group_size());
    if lane == 0 {
        shared[0] = steps.share(cuts, item.group_id());
    }
    item.barrier();

    let share = shared[0];
    let Share { start, stop, first, open } = share;
    // The first flag keeps the scan's carry from the op.
    let count =
        load_tile_unaligned(item, tile, start, stop, |index: usize| ((index == start) as u32, read(index)));
    for segment in (first + 1 + lane..open + 1).step_by(lanes) {
        let (from, to) = share.part(segment, &offset);
        // Offsets that are out of order may bring several items to one element, so each only sets the same flag.
        if from < to {
            tile[from].0 = 1;
        }
    }
    item.barrier();

    let before = scan_stretches(item, tile, slots, count, &joined).0;
    scan_tile(item, tile, count, ((1, init), before), &joined);
    for segment in (first + lane..open + 1).step_by(lanes) {
        let (from, to) = share.part(segment, &offset);
        let mut total = if from < to { tile[to - 1].1 } else { init };
        if from < to && segment > first {
            total = op(init, total);
        }
        if segment < open {
            output[segment] = total;
        } else {
            tails[item.group_id()] = ((first < open) as u32, total);
        }
    }
}

/// Puts the tails before a tile in front of the result of its first segment.
fn completing<T: Element>(
    output: &mut ViewMut<'_, T>,
    steps: Steps,
    cuts: &Array<usize>,
    offset: impl Op<(usize,), usize>,
    op: impl Op<(T, T), T>,
) -> impl Op<(usize, Flagged<T>, Flagged<T>)> {
    op!(|tile: usize, before: (u32, T), _: (u32, T)| {
        let first = cuts[tile];
        if first < cuts[tile + 1] {
            let has_elements_here = offset.call(first + 1) + first > tile * steps.tile;
            output[first] = if has_elements_here { op.call(before.1, output[first]) } else { before.1 };
        }
    })
}
