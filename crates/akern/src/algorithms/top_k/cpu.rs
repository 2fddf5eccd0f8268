//! Each sweep shares the input among the threads in a few parts. Counting stops as soon as the rest of a word cannot matter.

use super::method::Selection;
use crate::algorithms::Disjoint;
use crate::algorithms::sort::cpu::FirstFailure;
use crate::backends::cpu::tasks;
use crate::{Element, Op, Result};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// The counts of one digit stay in the first-level cache.
const DIGIT_BITS: u32 = 11;
const RADIX: usize = 1 << DIGIT_BITS;
const MOST_PARTS: usize = 128;
const LEAST_PART: usize = 1 << 16;
/// About the operations that an element takes in a sweep.
const COST: usize = 8;

/// The words whose bits from `shift` up are `prefix`: `lesser` words come before them, and `ties` of them before the last
/// that is picked.
#[derive(Clone, Copy)]
struct Threshold {
    prefix: u64,
    shift: u32,
    lesser: usize,
    ties: usize,
}

/// # Safety
///
/// The ops' arrays are on the host, and `read` takes indices below the selection's length.
pub unsafe fn pick<T: Element>(
    name: &str,
    selection: Selection,
    output: &mut [T],
    read: impl Op<(usize,), T>,
    word: impl Op<(T,), u64>,
) -> Result<()> {
    let (failure, parts) = (&FirstFailure::default(), Parts::new(selection.len));
    let read = move |at| failure.call(&read, (at,));
    let word = move |element| failure.call(&word, (element,));
    let Threshold { prefix, shift, lesser, ties } =
        find_threshold(selection, parts, &|range, known, shift, counts| {
            let mask = (1 << (known.shift - shift)) - 1;
            for word in
                range.map(|at| word(read(at))).filter(|word| word.unbounded_shr(known.shift) == known.prefix)
            {
                counts[(word >> shift & mask) as usize % RADIX] += 1;
            }
        });

    // For each part, its lesser words and its ties; and then those of the parts before it.
    let mut counts = [(0, 0); MOST_PARTS];
    let places = Disjoint(counts.as_mut_ptr());
    parts.each(&|part, range| {
        let heads = range.map(|at| word(read(at)) >> shift);
        let count = heads
            .fold((0, 0), |(a, b), head| (a + usize::from(head < prefix), b + usize::from(head == prefix)));
        // SAFETY: each part has its own.
        unsafe { *places.at(part) = count };
    });
    let mut starts = [(0, 0); MOST_PARTS + 1];
    for (part, count) in counts.into_iter().enumerate() {
        starts[part + 1] = (starts[part].0 + count.0, starts[part].1 + count.1);
    }

    if selection.is_alone {
        // Words that change between sweeps may pick nothing, and a temporary may hold no valid value.
        output.fill(read(0));
    }
    let (len, output) = (output.len(), Disjoint(output.as_mut_ptr()));
    let (lesser, skipped) = if selection.is_alone { (0, ties) } else { (lesser, 0) };
    parts.each(&|part, range| {
        let (start, end) = (starts[part], starts[part + 1]);
        let (mut lesser_places, mut tie_numbers) = (start.0..end.0.min(lesser), start.1..end.1.min(ties + 1));
        if lesser_places.is_empty() && (tie_numbers.is_empty() || tie_numbers.end <= skipped) {
            return;
        }
        for element in range.map(read) {
            let place = match word(element) >> shift {
                head if head > prefix => continue,
                head if head < prefix => lesser_places.next(),
                _ => tie_numbers.next().and_then(|tie| (lesser + tie).checked_sub(skipped)),
            };
            if let Some(place) = place.filter(|&place| place < len) {
                // SAFETY: no two parts have a place in common, whatever the ops say.
                unsafe { *output.at(place) = element };
            }
        }
    });
    failure.report(name)
}

/// Counts, of the words in a range that are within a threshold, each value of the bits from there down to a shift.
type Count<'a> = &'a (dyn Fn(Range<usize>, Threshold, u32, &mut [usize; RADIX]) + Sync);

fn find_threshold(selection: Selection, parts: Parts, count: Count<'_>) -> Threshold {
    let mut known = Threshold { prefix: 0, shift: 8 * selection.bytes, lesser: 0, ties: selection.last };
    loop {
        let shift = known.shift.saturating_sub(DIGIT_BITS);
        let totals = [const { AtomicUsize::new(0) }; RADIX];
        parts.each(&|_, range| {
            let mut counts = [0; RADIX];
            count(range, known, shift, &mut counts);
            for (total, count) in totals.iter().zip(counts).filter(|(_, count)| *count > 0) {
                total.fetch_add(count, Relaxed);
            }
        });
        let (totals, mut digit) = (totals.map(AtomicUsize::into_inner), 0);
        while digit + 1 < RADIX && totals[digit] <= known.ties {
            (known.lesser, known.ties) = (known.lesser + totals[digit], known.ties - totals[digit]);
            digit += 1;
        }
        (known.prefix, known.shift) = (known.prefix << (known.shift - shift) | digit as u64, shift);
        let picked = if selection.is_alone { 1 } else { known.ties + 1 };
        if shift == 0 || totals[digit] == picked {
            return known;
        }
    }
}

#[derive(Clone, Copy)]
struct Parts {
    len: usize,
    size: usize,
}

impl Parts {
    fn new(len: usize) -> Self {
        Self { len, size: len.div_ceil(MOST_PARTS).max(LEAST_PART) }
    }

    fn each(self, work: &(dyn Fn(usize, Range<usize>) + Sync)) {
        tasks(self.len.div_ceil(self.size), Some(self.size.saturating_mul(COST)), &|part, _| {
            let start = part * self.size;
            work(part, start..start + self.size.min(self.len - start));
        });
    }
}

#[test]
fn a_key_that_changes_between_calls_picks_no_stale_scratch() -> Result<()> {
    let (scratch, mut calls) = (crate::Scratch::new(), vec![0u32]);
    let options = crate::Options::new().scratch(&scratch);
    assert_eq!(options.select_nth(&[99u8; 3], 1)?, 99);
    // Were these bools, the 99 would be no value at all.
    let rising = crate::op!(|_element| calls[0].atomic_add(1 << 24));
    assert_eq!(options.select_nth_by_key(&[1u8; 3], 1, rising)?, 1);
    Ok(())
}
