//! The elements that pass a test, and then the others.

use crate::algorithms::input::Mapped;
use crate::algorithms::parts::compaction::{InPlace, Keep, compact, compact_into};
use crate::algorithms::{Input, Work, algorithm};
use crate::{Array, AsView, AsViewMut, Element, Op, Result};

/// A new array of the elements for which `predicate` holds and then the others, and the number of the first. It is
/// stable: both parts keep their order.
///
/// # Errors
///
/// As [`filter`](fn@crate::filter).
///
/// # Examples
///
/// ```
/// let (parts, odd) = akern::partition(&[4, 3, 6, 5], akern::op!(|x| x % 2 == 1))?;
/// assert_eq!((parts.download()?, odd), (vec![3, 5, 4, 6], 2));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "stable_partition")]
pub fn partition<I: Input>(
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<(Array<I::Item>, usize)> {
    let source = input.__source()?;
    compact(work, source, Mapped::new(source, predicate), Keep::All)
}

/// As [`partition`], into an `output` of the input's length and the one element of `count`. Off the CPU it does not
/// wait.
///
/// # Errors
///
/// As [`partition`], or a wrong length.
#[algorithm(work: &Work)]
pub fn partition_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    count: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<()> {
    let (source, outputs) = (input.__source()?, (output.as_view_mut(), count.as_view_mut()));
    compact_into(work, outputs, source, Mapped::new(source, predicate), Keep::All)
}

/// As [`partition`], within `data`. It takes scratch memory as large as `data`.
///
/// # Errors
///
/// As [`partition`]. `data` is then unchanged.
#[algorithm(work: &Work)]
pub fn partition_in_place<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    predicate: impl Op<(T,), bool>,
) -> Result<usize> {
    let data = data.as_view_mut();
    let marked = InPlace::mark(work, &data, Mapped::new(data.as_view(), predicate), Keep::All)?;
    // SAFETY: the same data.
    unsafe { marked.place(work, data) }
}
