//! Tiles: consecutive elements that a group holds in local memory.
//!
//! A tile is loaded and stored *striped*, with neighbouring items at neighbouring elements, which is what global memory
//! wants. In between, each item works through a *stretch* of consecutive elements, which keeps operands in order.

use crate::algorithms::Work;
use crate::{Device, Element, Item, Launch, Local, Result, device};

const GROUP: usize = 256;
/// One subgroup of the widest kind.
const SMALL_GROUP: usize = 64;
/// Odd, so that the items' stretches start in different banks of local memory.
const PER_ITEM: usize = 15;
/// The local memory to aim for. Every device has this much, and most have room for several such groups on one core.
const LOCAL_BYTES: usize = 16 << 10;
/// What global memory moves at once. So many elements of any size fill whole sectors.
const SECTOR_BYTES: u32 = 32;

/// The shape of the groups and tiles of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    pub group: usize,
    pub per_item: usize,
}

impl Tiling {
    /// For tiles of `T`, with one more `T` for each item beside them.
    pub fn of<T>(work: &Work, device: &Device) -> Self {
        Self::of_size(work, device, size_of::<T>())
    }

    fn of_size(work: &Work, device: &Device, element_size: usize) -> Self {
        let limits = device.capabilities();
        // The rest is left to the compiler, which may keep shuffles and flags there.
        let room = LOCAL_BYTES.min(limits.local_memory() / 4 * 3) / element_size.max(1);
        let usual = 1 << (room / 4).clamp(1, GROUP.min(limits.largest_group())).ilog2();
        let group = work.options.group_size.unwrap_or(usual);
        let per_item = (room / group).saturating_sub(1).clamp(1, PER_ITEM);
        Self { group, per_item: (per_item - 1) | 1 }
    }

    /// As [`of`](Self::of), for `lines` of `len` elements, no two of which share a group.
    pub fn of_lines<T>(work: &Work, device: &Device, lines: usize, len: usize) -> Self {
        let usual = Self::of::<T>(work, device);
        let are_short = lines > 1 && len <= SMALL_GROUP * usual.per_item && work.options.group_size.is_none();
        if are_short { Self { group: usual.group.min(SMALL_GROUP), ..usual } } else { usual }
    }

    /// The elements of a full tile.
    pub fn len(self) -> usize {
        self.group.saturating_mul(self.per_item)
    }

    /// The local memory of a tile.
    pub fn tile<T: Element>(self) -> Local<T> {
        Local::new(self.len())
    }

    /// One element for each item, which a [group scan](super::group_scan) needs.
    pub fn slots<T: Element>(self) -> Local<T> {
        Local::new(self.group)
    }

    /// Launches `groups` groups of `kernel`, whose faults name the call.
    pub fn launch(self, work: &Work, kernel: Launch<'_>, groups: usize) -> Result<()> {
        kernel.called_by(work.name).group_size(self.group).launch_groups(groups)
    }
}

/// How many of `count` striped elements are this item's. Compilers unroll a loop over these, and so overlap its loads.
#[device]
pub(crate) fn stripes(item: Item, count: u32) -> u32 {
    let (lane, lanes) = (item.local_id() as u32, item.group_size() as u32);
    (count + lanes - 1 - lane) / lanes
}

/// Fills `tile` from the indices `start..end`, as far as it has room, and ends with a barrier. Returns how many it took.
#[device]
pub(crate) fn load_tile<T: Element>(
    item: Item,
    tile: &mut [T],
    start: usize,
    end: usize,
    read: impl Fn(usize) -> T,
) -> u32 {
    load_stripes(item, tile, start, end, 0, read)
}

/// As [`load_tile`], for a `start` that may lie anywhere. The stripes begin before it, so that each reads whole sectors.
#[device]
pub(crate) fn load_tile_unaligned<T: Element>(
    item: Item,
    tile: &mut [T],
    start: usize,
    end: usize,
    read: impl Fn(usize) -> T,
) -> u32 {
    load_stripes(item, tile, start, end, start as u32 % SECTOR_BYTES, read)
}

/// The first stripe begins `skipped` elements before `start`.
#[device]
fn load_stripes<T: Element>(
    item: Item,
    tile: &mut [T],
    start: usize,
    end: usize,
    skipped: u32,
    read: impl Fn(usize) -> T,
) -> u32 {
    let (lane, lanes) = (item.local_id() as u32, item.group_size() as u32);
    let count = (end - start).min(tile.len()) as u32;
    for stripe in 0..stripes(item, skipped + count) {
        if stripe * lanes + lane >= skipped {
            let at = (stripe * lanes + lane - skipped) as usize;
            let value = read(start + at);
            // SAFETY: it is below `count`.
            unsafe { *tile.get_unchecked_mut(at) = value };
        }
    }
    item.barrier();
    count
}

/// Calls `write(at, tile[at])` for the first `count` elements, striped. It holds no barrier.
#[device]
pub(crate) fn store_tile<T: Element>(item: Item, tile: &[T], count: u32, write: impl Fn(u32, T)) {
    let (lane, lanes) = (item.local_id() as u32, item.group_size() as u32);
    for stripe in 0..stripes(item, count.min(tile.len() as u32)) {
        let at = stripe * lanes + lane;
        // SAFETY: it is below the length.
        write(at, unsafe { *tile.get_unchecked(at as usize) });
    }
}

/// This item's stretch `start..end` of the first `count` elements of `tile`, and how many items have any.
#[device]
pub(crate) fn stretch<T: Element>(item: Item, tile: &[T], count: u32) -> (u32, u32, u32) {
    let per_item = tile.len() as u32 / item.group_size() as u32;
    let count = count.min(tile.len() as u32);
    let start = count.min(item.local_id() as u32 * per_item);
    (start, count.min(start + per_item), count.div_ceil(per_item))
}
