//! Reductions of consecutive segments.

mod gpu;

use super::cpu;
use crate::algorithms::parts::segments::{HostOffsets, segment_count};
use crate::algorithms::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Element, Error, Op, Result, ViewMut};

/// A new array with the [`reduce`](crate::reduce) of each segment of `input`.
///
/// Segment `s` is `offsets[s]..offsets[s + 1]`, as with the rows of a CSR matrix. So the offsets start at 0, never
/// fall, and end at the length of `input`. An empty segment gives `init`. The work is shared out by elements, so the
/// segments' lengths may differ in any way. Lazy offsets are never stored, but computed several times, so their op
/// must not write to an array.
///
/// # Errors
///
/// As [`reduce`](crate::reduce), or offsets that break those rules. Off the CPU that is a fault, which the next call
/// that waits reports.
///
/// # Examples
///
/// ```
/// let sums = akern::segmented_reduce(&[1, 2, 3, 4, 5], &[0, 2, 2, 5], 0, akern::op!(|a, b| a + b))?;
/// assert_eq!(sums.download()?, [3, 0, 12]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn segmented_reduce<I: Input>(
    input: I,
    offsets: impl Input<Item = usize>,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<Array<I::Item>> {
    let sources = (input.__source()?, offsets.__source()?);
    let mut output = locate(None, &sources, &op)?.0.uninit(segment_count(&sources.1)?)?;
    run(work, output.as_view_mut(), sources, init, op)?;
    Ok(output)
}

/// [`segmented_reduce`] into `output`, which has an element for each segment.
///
/// # Errors
///
/// As [`segmented_reduce`], or an output of the wrong length.
#[algorithm(work: &Work)]
pub fn segmented_reduce_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    offsets: impl Input<Item = usize>,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<()> {
    run(work, output.as_view_mut(), (input.__source()?, offsets.__source()?), init, op)
}

fn run<T: Element>(
    work: &Work,
    mut output: ViewMut<'_, T>,
    sources: (impl Source<Item = T>, impl Source<Item = usize>),
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<()> {
    let survey = locate(Some(output.device()), &sources, &op)?.1;
    let (source, offsets) = sources;
    Error::check_length("the output", segment_count(&offsets)?, output.len())?;
    if let Some(results) = output.as_mut_slice() {
        // SAFETY: the offsets are on the device of the output.
        let offsets = unsafe { HostOffsets::new(offsets)? };
        work.begin()?;
        let segments = offsets.segments(work, source.len())?;
        // SAFETY: so is the source.
        return unsafe { cpu::segments(work, results, (source, 0, survey), segments, init, op) };
    }
    gpu::reduce(work, &mut output, (source.len(), source.reader()), offsets.reader(), init, op)
}
