//! The least and greatest rank in a block are integer reductions, which vectorise. Only a block that improves on the
//! best so far is searched for its element, from cache.

use crate::algorithms::parts::cpu::{Cuts, Reader, STREAMS, Values, prefetch_after};
use crate::algorithms::{Source, Work};
use crate::backends::cpu::Isa;
use crate::device::lock;
use crate::{Integer, Key, Number, Result};
use akern_ir::front::Survey;
use std::sync::Mutex;

/// The keys of one stream that are looked at together.
const PART: usize = 1024;

/// The first least element and the first greatest, each after its index.
pub type Ends<K> = [(usize, K); 2];

/// # Safety
///
/// `source` is on the host.
pub unsafe fn extremes<K: Key>(
    work: &Work,
    source: impl Source<Item = K>,
    survey: Survey,
) -> Result<Option<Ends<K>>> {
    work.begin()?;
    // SAFETY: the caller's contract.
    in_tasks(unsafe { Reader::new(work.name, source, 0)? }.values(), Cuts::tasks::<K>(source.len(), survey))
}

fn in_tasks<K: Key>(values: Values<'_, K>, tasks: Cuts) -> Result<Option<Ends<K>>> {
    let (isa, of_all) = (Isa::chosen()?, Mutex::new(None));
    tasks.each(&|task| {
        // Starting from the best so far, few blocks need a search.
        let mut best = *lock(&of_all);
        let mut search = |best: &mut Option<Ends<K>>, start: usize, block: &[K]| {
            let ends = best.get_or_insert([(start, block[0]); 2]);
            isa.run(
                #[inline(always)]
                || match K::RANK_BITS {
                    0..=32 => by_rank::<K, u32>(ends, start, block),
                    33..=64 => by_rank::<K, u64>(ends, start, block),
                    _ => (start..).zip(block).for_each(|(index, &key)| merge(ends, [(index, key); 2])),
                },
            );
        };
        let range = tasks.range(task);
        let is_streamed = matches!(K::RANK_BITS, 32 | 64) && range.len().is_multiple_of(STREAMS * PART);
        match values.stored_in(range.clone()).filter(|_| is_streamed) {
            Some(keys) => in_streams(isa, &mut best, range.start, keys, &mut search),
            None => values.each_block(range, &mut |start, block| search(&mut best, start, block))?,
        }
        if let Some(best) = best {
            merge(lock(&of_all).get_or_insert(best), best);
        }
        Ok(())
    })?;
    Ok(*lock(&of_all))
}

/// Reads `keys`, from the index `first` on, in several streams at once. It calls `search` for the parts that may improve
/// on `best`. The ranks have 32 or 64 bits.
fn in_streams<K: Key>(
    isa: Isa,
    best: &mut Option<Ends<K>>,
    first: usize,
    keys: &[K],
    search: &mut impl FnMut(&mut Option<Ends<K>>, usize, &[K]),
) {
    let all = keys.as_chunks::<PART>().0;
    let gap = all.len() / STREAMS;
    for at in 0..gap {
        let parts: [_; STREAMS] = std::array::from_fn(|stream| &all[at + stream * gap]);
        let may_improve = best.is_none_or(|ends| {
            isa.run(
                #[inline(always)]
                || match K::RANK_BITS {
                    32 => may_improve::<K, u32>(ends, first + at * PART, parts),
                    _ => may_improve::<K, u64>(ends, first + at * PART, parts),
                },
            )
        });
        for (stream, part) in parts.into_iter().enumerate().filter(|_| may_improve) {
            search(best, first + (at + stream * gap) * PART, part);
        }
    }
}

/// No key of `parts` has an index below `start`.
#[inline(always)]
fn may_improve<K: Key, R: Integer>(
    [least, greatest]: Ends<K>,
    start: usize,
    [a, b, c, d]: [&[K; PART]; STREAMS],
) -> bool {
    let (mut low, mut high) = (R::MAX, R::MIN);
    for at in 0..PART {
        let [a, b, c, d]: [R; STREAMS] = [rank(a[at]), rank(b[at]), rank(c[at]), rank(d[at])];
        (low, high) = (low.min(a.min(b).min(c.min(d))), high.max(a.max(b).max(c.max(d))));
    }
    (low, start) < (rank(least.1), least.0) || (rank(greatest.1), start) < (high, greatest.0)
}

/// Ties go to the lower index, so the order of merges does not matter.
#[inline(always)]
fn merge<K: Key>([least, greatest]: &mut Ends<K>, [low, high]: Ends<K>) {
    if low.1.key_order(least.1).then(low.0.cmp(&least.0)).is_lt() {
        *least = low;
    }
    if greatest.1.key_order(high.1).then(high.0.cmp(&greatest.0)).is_lt() {
        *greatest = high;
    }
}

#[inline(always)]
fn by_rank<K: Key, R: Integer>([least, greatest]: &mut Ends<K>, start: usize, block: &[K]) {
    /// Both sets of lanes fit in the registers of AVX2.
    const LANES: usize = 32;
    let (rows, rest) = block.as_chunks::<LANES>();
    let (mut lows, mut highs) = ([R::MAX; LANES], [R::MIN; LANES]);
    for row in rows {
        prefetch_after(row);
        for lane in 0..LANES {
            let rank = rank(row[lane]);
            (lows[lane], highs[lane]) = (lows[lane].min(rank), highs[lane].max(rank));
        }
    }
    let (mut low, mut high) = (R::MAX, R::MIN);
    for lane in 0..LANES {
        (low, high) = (low.min(lows[lane]), high.max(highs[lane]));
    }
    for &key in rest {
        (low, high) = (low.min(rank(key)), high.max(rank(key)));
    }
    let lower = (low, start) < (rank(least.1), least.0);
    let higher = (rank(greatest.1), start) < (high, greatest.0);
    for (end, found, improves) in [(least, low, lower), (greatest, high, higher)] {
        if improves {
            let mut first = u32::MAX;
            for (at, &key) in block.iter().enumerate() {
                first = first.min(if rank::<K, R>(key) == found { at as u32 } else { u32::MAX });
            }
            *end = (start + first as usize, block[first as usize]);
        }
    }
}

#[inline(always)]
fn rank<K: Key, R: Integer>(key: K) -> R {
    key.rank().cast()
}
