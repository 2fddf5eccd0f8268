//! The elements that pass a test, or their indices.

use crate::algorithms::input::Mapped;
use crate::algorithms::parts::compaction::{InPlace, Keep, compact, compact_into};
use crate::algorithms::{Input, Source, Work, algorithm};
use crate::{Array, AsView, AsViewMut, Element, Op, Result};

/// A new array of the elements for which `predicate` holds, in their order.
///
/// It waits for the device, to learn the length. [`filter_into`] does not.
///
/// # Errors
///
/// Arrays on two devices, too little memory, or a fault in an op or in earlier work on `input`.
///
/// # Examples
///
/// ```
/// let odd = akern::filter(&[3, 4, 1, 6, 5], akern::op!(|x: i32| x % 2 == 1))?;
/// assert_eq!(odd.download()?, [3, 1, 5]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "copy_if")]
pub fn filter<I: Input>(input: I, predicate: impl Op<(I::Item,), bool>) -> Result<Array<I::Item>> {
    let source = input.__source()?;
    Ok(compact(work, source, Mapped::new(source, predicate), Keep::Marked)?.0)
}

/// As [`filter`], into the front of `output`, whose other elements stay as they are. The one element of `count`, on the
/// same device, gets their number. Off the CPU it does not wait.
///
/// # Errors
///
/// As [`filter`]; a `count` whose length is not 1; or an `output` too short for the result. Off the CPU that is a fault,
/// which the next wait reports. Either way, `count` then holds the length that is needed.
///
/// # Examples
///
/// ```
/// let (mut odd, mut count) = ([0; 4], [0]);
/// akern::filter_into(&mut odd, &mut count, &[3, 4, 5, 6], akern::op!(|x| x % 2 == 1))?;
/// assert_eq!(odd[..count[0]], [3, 5]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn filter_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    count: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<()> {
    let (source, outputs) = (input.__source()?, (output.as_view_mut(), count.as_view_mut()));
    compact_into(work, outputs, source, Mapped::new(source, predicate), Keep::Marked)
}

/// As [`filter`], into the front of `data` itself, and says how many there are. The rest of `data` stays as it was.
///
/// # Errors
///
/// As [`filter`]. `data` is then unchanged.
#[algorithm(work: &Work)]
#[doc(alias = "retain", alias = "remove_if")]
pub fn filter_in_place<T: Element>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
    predicate: impl Op<(T,), bool>,
) -> Result<usize> {
    let data = data.as_view_mut();
    let marked = InPlace::mark(work, &data, Mapped::new(data.as_view(), predicate), Keep::Marked)?;
    // SAFETY: the same data.
    unsafe { marked.place(work, data) }
}

/// A new array of the indices at which `predicate` holds, in ascending order. Otherwise as [`filter`].
///
/// # Errors
///
/// As [`filter`].
#[algorithm(work: &Work)]
#[doc(alias = "nonzero", alias = "where", alias = "findall")]
pub fn positions<I: Input>(input: I, predicate: impl Op<(I::Item,), bool>) -> Result<Array<usize>> {
    let flags = Mapped::new(input.__source()?, predicate);
    Ok(compact(work, (0..flags.len()).__source()?, flags, Keep::Marked)?.0)
}

/// As [`positions`], into `output` and `count` as by [`filter_into`].
///
/// # Errors
///
/// As [`filter_into`].
#[algorithm(work: &Work)]
pub fn positions_into<I: Input>(
    output: &mut (impl AsViewMut<Element = usize> + ?Sized),
    count: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<()> {
    let flags = Mapped::new(input.__source()?, predicate);
    let outputs = (output.as_view_mut(), count.as_view_mut());
    compact_into(work, outputs, (0..flags.len()).__source()?, flags, Keep::Marked)
}
