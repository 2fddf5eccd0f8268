//! Sorting on every device but the CPU.
//!
//! Two engines, [`radix`] and [`merge`], sort keys alone or keys with small values. Everything else is brought into that
//! form here. Each function takes its temporaries, begins the work, lets `fill` write the input, and sorts.

mod columns;
mod merge;
mod radix;

pub use columns::{Columns, identity};
pub use merge::{Merger, Shape as MergeShape};

use super::SortMethod;
use super::fill::{Fill, FillPairs, fill_from, prepare_transfer, transfer};
use super::order::{Natural, Order};
use super::segments::{Rows, Segments};
use crate::algorithms::map::overwrite;
use crate::algorithms::parts::spans::Spans;
use crate::algorithms::{Source, Work};
use crate::{AsView, AsViewMut, Device, Element, Error, Key, Op, Result, ViewMut, op};
use columns::Indices;
use radix::Radix;

/// A larger value stays where it is while its index is sorted, and then moves once.
const LARGEST_CARRIED_VALUE: usize = 8;

enum Engine<'s> {
    Radix(Radix<'s>),
    Merge(Merger<'s>),
}

impl<'s> Engine<'s> {
    fn new<K: Element, O: Order<K>, S: Segments>(
        work: &Work<'s>,
        device: &Device,
        entry_size: usize,
        segments: &S,
    ) -> Result<Self> {
        let places = if S::ARE_ROWS { O::PLACES } else { 0 };
        Self::choose(work, device, entry_size, segments.rows(), places, O::IS_THE_USERS)
    }

    fn choose(
        work: &Work<'s>,
        device: &Device,
        entry_size: usize,
        rows: Rows,
        places: u32,
        is_guarded: bool,
    ) -> Result<Self> {
        let merge = merge::Shape::new(work, device, entry_size, rows);
        let wants_radix = match work.options.sort_method {
            // In passes over the data: 3 for a digit, 2 for a merge, and about 6 for the time that sorting tiles takes.
            SortMethod::Automatic => {
                merge.merges() > 0 && 3 * u64::from(places) <= 2 * u64::from(merge.merges()) + 6
            }
            SortMethod::Radix => true,
            SortMethod::Merge => false,
        };
        match radix::Shape::new(work, device, entry_size, rows) {
            Some(shape) if wants_radix && places > 0 && rows.total() > 0 => {
                Radix::new(work, device, shape).map(Self::Radix)
            }
            _ => Merger::new(work, device, merge, is_guarded).map(Self::Merge),
        }
    }

    fn spare_len(&self) -> usize {
        match self {
            Self::Radix(radix) => radix.spare_len(),
            Self::Merge(merger) => merger.spare_len(),
        }
    }

    fn sort<C: Columns, O: Order<C::Key>, S: Segments>(
        self,
        work: &Work,
        order: O,
        (data, spare): (C, C),
        segments: &S,
    ) -> Result<()> {
        match self {
            Self::Merge(mut merger) => {
                merger.sort(work, data, spare, segments, by(C::key_of(), order.less()))
            }
            // SAFETY: the engine was made for these arrays, and only the library's own order has digits.
            Self::Radix(mut radix) if const { O::PLACES > 0 && S::ARE_ROWS } => unsafe {
                radix.sort(work, data, spare, O::PLACES, |place| order.digit(place))
            },
            Self::Radix(_) => unreachable!("it is chosen only for rows of keys with digits"),
        }
    }
}

pub fn sort<T: Element, O: Order<T>>(
    work: &Work,
    order: O,
    mut data: ViewMut<'_, T>,
    segments: &mut impl Segments,
    fill: Fill<'_, T>,
) -> Result<()> {
    let engine = Engine::new::<T, O, _>(work, data.device(), size_of::<T>(), segments)?;
    let mut spare = work.temporary(data.device(), engine.spare_len())?;
    work.begin()?;
    segments.prepare(work)?;
    fill(&mut data)?;
    if size_of::<T>() == 0 {
        return Ok(());
    }
    engine.sort(work, order, (data.reborrow(), spare.as_view_mut()), segments)
}

pub fn sort_pairs<K: Element, V: Element>(
    work: &Work,
    order: impl Order<K>,
    keys: ViewMut<'_, K>,
    mut values: ViewMut<'_, V>,
    segments: &mut impl Segments,
    fill: FillPairs<'_, K, V>,
) -> Result<()> {
    if const { size_of::<K>() == 0 || size_of::<V>() == 0 } {
        sort(work, order, keys, segments, &mut |keys| fill(keys, &mut values))
    } else if const { size_of::<V>() <= LARGEST_CARRIED_VALUE } {
        carry_values(work, order, keys, values, segments, fill)
    } else {
        gather_values(work, order, keys, values, segments, fill)
    }
}

fn carry_values<K: Element, V: Element, O: Order<K>>(
    work: &Work,
    order: O,
    mut keys: ViewMut<'_, K>,
    mut values: ViewMut<'_, V>,
    segments: &mut impl Segments,
    fill: FillPairs<'_, K, V>,
) -> Result<()> {
    let device = keys.device();
    let engine = Engine::new::<K, O, _>(work, device, size_of::<(K, V)>(), segments)?;
    let mut spare =
        (work.temporary(device, engine.spare_len())?, work.temporary(device, engine.spare_len())?);
    work.begin()?;
    segments.prepare(work)?;
    fill(&mut keys, &mut values)?;
    let columns = ((keys.reborrow(), values.reborrow()), (spare.0.as_view_mut(), spare.1.as_view_mut()));
    engine.sort(work, order, columns, segments)
}

fn gather_values<K: Element, V: Element>(
    work: &Work,
    order: impl Order<K>,
    keys: ViewMut<'_, K>,
    mut values: ViewMut<'_, V>,
    segments: &mut impl Segments,
    fill: FillPairs<'_, K, V>,
) -> Result<()> {
    let (device, len) = (keys.device(), segments.rows().total());
    if u32::try_from(len).is_err() {
        let complaint =
            format!("on {device}, `{}` moves fewer than 2^32 elements of over 8 bytes", work.name);
        return Err(Error::Unsupported(complaint.into()));
    }
    let (mut origins, mut moved) = (work.temporary::<u32>(device, len)?, work.temporary::<V>(device, len)?);
    if len > 0 {
        // Once the keys have moved, nothing may keep the values from following.
        let (origins, source) = (origins.as_view(), values.as_view());
        prepare_transfer(work, gathered(origins.reader(), source.reader()), moved.as_view_mut().writer())?;
    }
    let mut is_filled = false;
    let sorted =
        sort_pairs_with_origins(work, order, keys, origins.as_view_mut(), segments, len, &mut |keys| {
            fill(keys, &mut values)?;
            is_filled = true;
            Ok(())
        });
    // After a fault the keys have moved too, and the values must follow.
    if is_filled {
        let (origins, source) = (origins.as_view(), values.as_view());
        transfer(work, len, gathered(origins.reader(), source.reader()), moved.as_view_mut().writer())?;
        values.copy_from(&*moved)?;
    }
    sorted
}

/// Sorts `keys`, and sets `origins` to where each was, within its row of `row_len`.
fn sort_pairs_with_origins<K: Element>(
    work: &Work,
    order: impl Order<K>,
    keys: ViewMut<'_, K>,
    origins: ViewMut<'_, u32>,
    segments: &mut impl Segments,
    row_len: usize,
    fill: Fill<'_, K>,
) -> Result<()> {
    carry_values(work, order, keys, origins, segments, &mut |keys, origins| {
        transfer(work, origins.len(), place_in_row(row_len), origins.writer())?;
        fill(keys)
    })
}

/// Computes each key once, and sorts the elements as their values. It waits for the keys.
pub fn sort_by_key<T: Element, K: Key>(
    work: &Work,
    order: Natural,
    key: impl Op<(T,), K>,
    data: ViewMut<'_, T>,
    segments: &mut impl Segments,
    fill: Fill<'_, T>,
) -> Result<()> {
    let device = data.device();
    let mut keys = work.temporary::<K>(device, segments.rows().total())?;
    sort_pairs(work, order, keys.as_view_mut(), data, segments, &mut |keys, data| {
        fill(data)?;
        if size_of::<K>() > 0 {
            overwrite(work, keys.reborrow(), data.as_view(), key)?;
        }
        device.synchronize()
    })
}

/// Sets each row of `indices` to the permutation that sorts that row of `source`.
pub fn permutation<S: Source, O: Order<S::Item>>(
    work: &Work,
    order: O,
    source: S,
    mut indices: ViewMut<'_, usize>,
    rows: Rows,
) -> Result<()> {
    let (device, len) = (indices.device(), rows.total());
    if size_of::<S::Item>() == 0 {
        work.begin()?;
        return transfer(work, len, widened(place_in_row(rows.len)), indices.writer());
    }
    if work.options.low_memory || u32::try_from(rows.len).is_err() {
        return lean_permutation(work, order, source, indices, rows);
    }
    let (mut keys, mut origins) = (work.temporary(device, len)?, work.temporary::<u32>(device, len)?);
    let fill = &mut |keys: &mut ViewMut<'_, S::Item>| fill_from(work, keys, source);
    sort_pairs_with_origins(
        work,
        order,
        keys.as_view_mut(),
        origins.as_view_mut(),
        &mut { rows },
        rows.len,
        fill,
    )?;
    transfer(work, len, widened(origins.as_view_mut().reader()), indices.writer())
}

/// Sorts the indices themselves, and reads their elements for each comparison.
fn lean_permutation<S: Source, O: Order<S::Item>>(
    work: &Work,
    order: O,
    source: S,
    mut indices: ViewMut<'_, usize>,
    rows: Rows,
) -> Result<()> {
    let (device, len) = (indices.device(), rows.total());
    let shape = merge::Shape::new(work, device, size_of::<usize>(), rows);
    let mut merger = Merger::new(work, device, shape, O::IS_THE_USERS || S::HAS_OPS)?;
    let mut low = work.temporary(device, merger.spare_len())?;
    let mut high = work.temporary(device, if u32::try_from(len).is_ok() { 0 } else { merger.spare_len() })?;
    work.begin()?;
    transfer(work, len, identity(), indices.writer())?;
    let spare = Indices { low: low.as_view_mut(), high: high.as_view_mut() };
    merger.sort(work, indices.reborrow(), spare, &rows, by(source.reader(), order.less()))?;
    if rows.count > 1 { count_within_rows(work, indices, rows.len) } else { Ok(()) }
}

fn count_within_rows(work: &Work, mut indices: ViewMut<'_, usize>, row_len: usize) -> Result<()> {
    let (len, access) = (indices.len(), indices.accessor());
    let reduce = op!(|at: usize, _: usize| {
        access.call(at, Some(access.call(at, None) % row_len));
    });
    transfer(work, len, identity(), reduce)
}

/// `lines` lines of `len`, in spans of `span`.
fn spans(lines: usize, len: usize, span: usize) -> Spans {
    Spans { lines, len, span, per_line: len.div_ceil(span).max(1) }
}

/// The order of entries whose keys are ordered by `less`.
pub fn by<T: Element, K: Element>(
    key: impl Op<(T,), K>,
    less: impl Op<(K, K), bool>,
) -> impl Op<(T, T), bool> {
    op!(|a: T, b: T| less.call(key.call(a), key.call(b)))
}

fn place_in_row(row_len: usize) -> impl Op<(usize,), u32> {
    op!(|at: usize| (if at < row_len { at } else { at % row_len }) as u32)
}

fn widened(read: impl Op<(usize,), u32>) -> impl Op<(usize,), usize> {
    op!(|at: usize| read.call(at) as usize)
}

fn gathered<T: Element>(origin: impl Op<(usize,), u32>, read: impl Op<(usize,), T>) -> impl Op<(usize,), T> {
    op!(|at: usize| read.call(origin.call(at) as usize))
}
