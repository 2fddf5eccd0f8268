//! Counting elements into bins. Each kind of bin becomes a lazy input of bin numbers, which are then counted.

mod cpu;
mod even;
mod gpu;

use super::bounds::partition_point;
use super::for_each::visit;
use super::input::Mapped;
use super::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Element, Error, Key, Number, Op, Result, ViewMut, op};
use std::ops::RangeBounds;

/// How many elements fall into each of `bins` equal parts of `range`. Those outside it, and NaNs, are not counted.
///
/// For integers it is exact: `x` goes to bin `(x - low) * bins / width`, where `width` is how many integers the range
/// holds. So `..` with 256 bins counts each byte. For floats the same is computed in `f32`, or for `f64` in that, and an
/// end that the range includes goes to the last bin. Off the CPU it does not wait.
///
/// # Errors
///
/// No bins; an empty range; a range so wide that `width * bins` is not finite, or for integers exceeds 2^128; arrays on
/// two devices; too little memory; or a fault in an op.
///
/// # Examples
///
/// ```
/// let counts = akern::histogram(&[0.5, 1.5, 1.7, 3.0, 9.0], 3, 0.0..=3.0)?;
/// assert_eq!(counts.download()?, [1, 2, 1]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn histogram<T: Number>(
    input: impl Input<Item = T>,
    bins: usize,
    range: impl RangeBounds<T>,
) -> Result<Array<usize>> {
    let source = input.__source()?;
    let mut counts = locate(None, &source, &())?.0.uninit(bins)?;
    even::count(work, counts.as_view_mut(), source, range)?;
    Ok(counts)
}

/// As [`histogram`], with a bin for each element of `counts`, which it overwrites.
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn histogram_into<T: Number>(
    counts: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: impl Input<Item = T>,
    range: impl RangeBounds<T>,
) -> Result<()> {
    even::count(work, counts.as_view_mut(), input.__source()?, range)
}

/// As [`histogram`], where bin `i` holds the elements from `edges[i]` up to, but without, `edges[i + 1]`. The edges
/// ascend in the order of [`Key`], in which -0 is below +0.
///
/// # Errors
///
/// No edges, arrays on two devices, too little memory, or a fault in an op. An edge below the one before it is a fault too.
///
/// # Examples
///
/// ```
/// assert_eq!(akern::histogram_edges(&[0, 1, 5, 10, 100], &[0, 10, 100])?.download()?, [3, 1]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn histogram_edges<K: Key>(
    input: impl Input<Item = K>,
    edges: impl Input<Item = K>,
) -> Result<Array<usize>> {
    let inputs = (input.__source()?, edges.__source()?);
    let mut counts = locate(None, &inputs, &())?.0.uninit(inputs.1.len().saturating_sub(1))?;
    count_between(work, counts.as_view_mut(), inputs)?;
    Ok(counts)
}

/// As [`histogram_edges`], into `counts`, which it overwrites.
///
/// # Errors
///
/// As there, or `edges` is not one longer than `counts`.
#[algorithm(work: &Work)]
pub fn histogram_edges_into<K: Key>(
    counts: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: impl Input<Item = K>,
    edges: impl Input<Item = K>,
) -> Result<()> {
    count_between(work, counts.as_view_mut(), (input.__source()?, edges.__source()?))
}

/// As [`histogram`], where an element goes to bin `bin(element)`. From `bins` on, it is not counted.
///
/// # Errors
///
/// Arrays on two devices, too little memory, or a fault in an op.
#[algorithm(work: &Work)]
#[doc(alias = "bincount")]
pub fn histogram_by<T: Element>(
    input: impl Input<Item = T>,
    bins: usize,
    bin: impl Op<(T,), usize>,
) -> Result<Array<usize>> {
    let numbers = Mapped::new(input.__source()?, bin);
    let mut counts = locate(None, &numbers, &())?.0.uninit(bins)?;
    count(work, counts.as_view_mut(), numbers)?;
    Ok(counts)
}

/// As [`histogram_by`], with a bin for each element of `counts`, which it overwrites.
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn histogram_by_into<T: Element>(
    counts: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: impl Input<Item = T>,
    bin: impl Op<(T,), usize>,
) -> Result<()> {
    count(work, counts.as_view_mut(), Mapped::new(input.__source()?, bin))
}

fn count_between<K: Key>(
    work: &Work,
    counts: ViewMut<'_, usize>,
    inputs: (impl Source<Item = K>, impl Source<Item = K>),
) -> Result<()> {
    locate(Some(counts.device()), &inputs, &())?;
    let (len, edge) = (inputs.1.len(), inputs.1.reader());
    Error::check_length("the edges", counts.len() + 1, len)?;
    // Below the first edge this wraps, and so is no bin.
    let bin = op!(|key: K| partition_point(len, |at: usize| edge.call(at).key_order(key).is_le()) - 1);
    count(work, counts, Mapped::new(inputs.0, bin))?;
    // Last, since nothing may be read before `count` has taken its temporaries.
    let check = op!(|at: usize| {
        assert!(edge.call(at - 1).key_order(edge.call(at)).is_le(), "the edges of a histogram must ascend");
    });
    visit(work, (1..len).__source()?, check)
}

/// Begins the call, and sets each of `counts` to how often its index is among `numbers`.
fn count(work: &Work, mut counts: ViewMut<'_, usize>, numbers: impl Source<Item = usize>) -> Result<()> {
    let survey = locate(Some(counts.device()), &numbers, &())?.1;
    match counts.as_mut_slice() {
        // SAFETY: the numbers are on the device of the counts.
        Some(counts) => unsafe { cpu::count(work, counts, numbers, survey) },
        None => gpu::count(work, counts, numbers.len(), numbers.reader()),
    }
}
