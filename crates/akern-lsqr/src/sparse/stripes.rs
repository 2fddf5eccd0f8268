//! Both products in one sweep. Each work-item takes a stripe of rows, and adds into a whole vector of its own.
//!
//! That pays where there are many entries for each column, and a few threads can use all of the memory's bandwidth.
//! The stripes depend on the matrix alone, so the sums are the same for any number of threads.
//!
//! A stripe is a series of blocks of rows, whose entries go by column. So v and t are passed through in order, and only
//! the block's part of p, which fits in a core's own cache, is touched at random.

use super::lines::Compressed;
use super::lock;
use crate::{Result, host};
use akern::{Array, Device, Element, Item, device, kernel, op, prefetch};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Mutex;

/// A stripe has at least this many entries for each element of its vector, which must be cleared and added up.
const ENTRIES_PER_COLUMN: usize = 8;
const MOST_STRIPES: usize = 256;
/// With fewer rows, a block would use too little of each cache line of v and t.
const BLOCK_ROWS: usize = 1 << 13;
/// The second product finds a block of this many entries still in the cache.
const BLOCK_ENTRIES: usize = 1 << 17;
/// Within this many columns the entries go by row, so that additions to one element of t do not wait for each other.
const BAND: usize = 64;
const PACK: usize = 8;
/// The entries of a pack are in one window of this many columns, so that they need one range check between them.
const WINDOW: usize = 1 << 12;
const PREFETCH_ROWS: usize = 256;
const PREFETCH_PACKS: usize = 16;

/// Entries of one block. Where there are too few, zeros repeat the place of the last.
#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Pack {
    values: [f64; PACK],
    /// 16 bits for the row in the block, and 16 for the column in the window. In pairs, they fit in registers.
    places: [u64; PACK / 2],
    window: usize,
}

type Window = [f64; WINDOW];

pub struct Stripes {
    /// The first block of each, and then the number of blocks.
    first_blocks: Vec<usize>,
    /// The first row and the first pack of each block, and then the ends of the last.
    blocks: Vec<[usize; 2]>,
    /// This and the vectors are arrays, which get huge pages.
    packs: Array<Pack>,
    scratch: Mutex<Scratch>,
}

struct Scratch {
    v: Vec<Window>,
    /// The vector of each stripe, and its sum of squares.
    vectors: Array<Window>,
    squares: Vec<f64>,
}

impl Stripes {
    /// `None` where stripes would leave most of the device idle, or most of their packs empty.
    pub fn new(device: &Device, matrix: &Compressed, columns: usize) -> Result<Option<Self>> {
        let (rows, starts) = (matrix.starts.len() - 1, &matrix.starts);
        // A power of two shares out evenly among a few threads.
        let count = (starts[rows] / ENTRIES_PER_COLUMN / columns.max(1024)).min(MOST_STRIPES);
        let count = 1 << count.max(1).ilog2();
        if !device.is_host() || count < 4 {
            return Ok(None);
        }
        let row_at = |entry: usize| starts[..rows].partition_point(|&start| start < entry);
        let (mut first_blocks, mut ranges, mut row) = (vec![0], Vec::new(), 0);
        for end in (1..count).map(|stripe| row_at(starts[rows] / count * stripe)).chain([rows]) {
            while row < end {
                let next = row_at(starts[row] + BLOCK_ENTRIES).min(row + BLOCK_ROWS).min(end);
                ranges.push(std::mem::replace(&mut row, next)..next);
            }
            first_blocks.push(ranges.len());
        }
        let windows = columns.div_ceil(WINDOW);
        let blocks = block_starts(matrix, windows, &ranges);
        if blocks[ranges.len()][1] * PACK > 2 * starts[rows] {
            return Ok(None);
        }
        let (v, vectors) = (host::zeros(windows)?, device.zeros(count * windows)?);
        let scratch = Mutex::new(Scratch { v, vectors, squares: vec![0.0; count] });
        Ok(Some(Self { first_blocks, packs: pack(device, matrix, &blocks)?, blocks, scratch }))
    }

    pub fn add_product(&self, y: &mut Array<f64>, x: &Array<f64>) -> Result<()> {
        self.launch(&mut lock(&self.scratch), y, x, 1.0, false)
    }

    pub fn sweep(&self, p: &mut Array<f64>, t: &mut Array<f64>, v: &Array<f64>, keep: f64) -> Result<f64> {
        let scratch = &mut *lock(&self.scratch);
        self.launch(scratch, p, v, keep, true)?;
        let Scratch { v, vectors, squares } = &*scratch;
        let (vectors, count, stride) =
            (vectors.as_slice().unwrap_or_default().as_flattened(), squares.len(), v.len() * WINDOW);
        akern::for_each_index(
            t,
            op!(|column, t| {
                *t = 0.0;
                for stripe in 0..count {
                    *t += vectors[stripe * stride + column];
                }
            }),
        )?;
        Ok(akern::sum(squares)?)
    }

    fn launch(
        &self,
        scratch: &mut Scratch,
        p: &mut Array<f64>,
        v: &Array<f64>,
        keep: f64,
        finds_t: bool,
    ) -> Result<()> {
        let Scratch { v: windows, vectors, squares } = scratch;
        akern::map_into(&mut windows.as_flattened_mut()[..v.len()], v, op!(|v| v))?;
        let Self { first_blocks, blocks, packs, .. } = self;
        let t_len = if finds_t { v.len() } else { 0 };
        let mut sweep =
            sweep_stripes(p, vectors, squares, first_blocks, blocks, packs, &*windows, keep, t_len);
        Ok(sweep.launch_groups(first_blocks.len() - 1)?)
    }
}

/// [`Stripes::blocks`] for blocks of these rows.
fn block_starts(matrix: &Compressed, windows: usize, ranges: &[Range<usize>]) -> Vec<[usize; 2]> {
    let packs_of = |rows: &Range<usize>| {
        let mut counts = vec![0usize; windows];
        matrix.entries_of(rows.clone()).for_each(|(_, column, _)| counts[column / WINDOW] += 1);
        counts.iter().map(|count| count.div_ceil(PACK)).sum()
    };
    let mut starts = vec![[0; 2]];
    for (rows, packs) in ranges.iter().zip(ranges.par_iter().map(packs_of).collect::<Vec<usize>>()) {
        starts.push([rows.end, starts[starts.len() - 1][1] + packs]);
    }
    starts
}

fn pack(host: &Device, matrix: &Compressed, blocks: &[[usize; 2]]) -> Result<Array<Pack>> {
    let mut packs: Array<Pack> = host.zeros(blocks[blocks.len() - 1][1])?;
    let mut rest = packs.as_mut_slice().unwrap_or_default();
    let parts = blocks.windows(2).map(|ends| {
        (ends[0][0]..ends[1][0], rest.split_off_mut(..ends[1][1] - ends[0][1]).unwrap_or_default())
    });
    parts.collect::<Vec<_>>().into_par_iter().for_each(|(rows, packs)| {
        let mut entries: Vec<_> = matrix.entries_of(rows.clone()).collect();
        entries.sort_by_key(|&(_, column, _)| column / BAND);
        let windows = entries.chunk_by(|a, b| a.1 / WINDOW == b.1 / WINDOW);
        for (pack, chunk) in packs.iter_mut().zip(windows.flat_map(|window| window.chunks(PACK))) {
            pack.window = chunk[0].1 / WINDOW;
            for at in 0..PACK {
                let (row, column, value) = chunk[at.min(chunk.len() - 1)];
                pack.values[at] = if at < chunk.len() { value } else { 0.0 };
                pack.places[at / 2] |=
                    ((row - rows.start + ((column % WINDOW) << 16)) as u64) << (at % 2 * 32);
            }
        }
    });
    Ok(packs)
}

/// With a `t_len` of zero it finds only p.
#[kernel(group_size = 1)]
#[allow(clippy::too_many_arguments)]
fn sweep_stripes(
    item: Item,
    p: &mut [f64],
    vectors: &mut [Window],
    squares: &mut [f64],
    first_blocks: &[usize],
    blocks: &[[usize; 2]],
    packs: &[Pack],
    v: &[Window],
    keep: f64,
    t_len: usize,
) {
    let stripe = item.global_id();
    let own_blocks = [first_blocks[stripe], first_blocks[stripe + 1]];
    squares[stripe] = sweep_blocks(p, vectors, stripe * v.len(), own_blocks, blocks, packs, v, keep, t_len);
}

/// The stripe's t is in `vectors` from `own` on. It returns the sum of the squares of its p.
#[device]
#[inline(always)]
#[allow(clippy::too_many_arguments, clippy::needless_range_loop)]
fn sweep_blocks(
    p: &mut [f64],
    vectors: &mut [Window],
    own: usize,
    [first, end]: [usize; 2],
    blocks: &[[usize; 2]],
    packs: &[Pack],
    v: &[Window],
    keep: f64,
    t_len: usize,
) -> f64 {
    for window in 0..t_len.div_ceil(WINDOW) {
        for column in 0..WINDOW.min(t_len - window * WINDOW) {
            vectors[own + window][column] = 0.0;
        }
    }
    let (mut own_p, mut squares) = ([0.0; BLOCK_ROWS], 0.0);
    for block in first..end {
        let ([first_row, first_pack], [end_row, end_pack]) = (blocks[block], blocks[block + 1]);
        let rows = BLOCK_ROWS.min(end_row - first_row);
        for row in 0..rows {
            own_p[row] = 0.0;
        }
        add_products(&mut own_p, packs, [first_pack, end_pack], v);
        for row in 0..rows {
            prefetch(p, first_row + row + PREFETCH_ROWS);
            let next = own_p[row] + keep * p[first_row + row];
            (own_p[row], p[first_row + row]) = (next, next);
            squares += next * next;
        }
        if t_len > 0 {
            add_transposed_products(vectors, own, packs, [first_pack, end_pack], &own_p);
        }
    }
    squares
}

#[device]
#[inline(always)]
fn add_products(own_p: &mut [f64], packs: &[Pack], [first, end]: [usize; 2], v: &[Window]) {
    for at in first..end {
        prefetch(packs, at + PREFETCH_PACKS);
        // Read ahead of the stores, the places do not wait for them.
        let (places, window) = (packs[at].places, packs[at].window);
        if at >= packs.len() || window >= v.len() {
            panic!("a pack is out of range");
        }
        #[unroll]
        for entry in 0..PACK {
            let (row, column) = unpack(places[entry / 2] >> (entry % 2 * 32));
            own_p[row] += packs[at].values[entry] * v[window][column];
        }
    }
}

#[device]
#[inline(always)]
fn add_transposed_products(
    vectors: &mut [Window],
    own: usize,
    packs: &[Pack],
    [first, end]: [usize; 2],
    own_p: &[f64],
) {
    for at in first..end {
        prefetch(packs, at + PREFETCH_PACKS);
        let (places, window) = (packs[at].places, own + packs[at].window);
        if at >= packs.len() || window >= vectors.len() {
            panic!("a pack is out of range");
        }
        #[unroll]
        for entry in 0..PACK {
            let (row, column) = unpack(places[entry / 2] >> (entry % 2 * 32));
            vectors[window][column] += packs[at].values[entry] * own_p[row];
        }
    }
}

/// The row and the column. The remainders change nothing, and show the compiler that both are in range.
#[device]
#[inline(always)]
fn unpack(place: u64) -> (usize, usize) {
    (place as usize % BLOCK_ROWS, (place >> 16) as usize % WINDOW)
}
