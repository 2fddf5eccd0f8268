//! The first element that passes a test, found without reading much beyond it.

mod cpu;
mod gpu;

use super::input::Mapped;
use super::parts::compaction::single;
use super::parts::cpu::checked;
use super::{Input, Source, Work, algorithm, locate};
use crate::{AsViewMut, Element, Op, Options, Result, Value, ViewMut, op};

impl Options<'_> {
    /// Off the CPU, has [`any`], [`all`], [`position`], [`find`] and [`is_sorted`](fn@crate::is_sorted) use no atomics, and never let two items write one
    /// place. That is for devices whose drivers mishandle such writes. They then stop early only between launches, so
    /// they read up to four times as far as the first hit.
    pub fn conservative(self) -> Self {
        Self { conservative: true, ..self }
    }
}

/// Whether `predicate` holds for some element. It is false for empty input.
///
/// It stops soon after the first hit. `predicate` may still be called for some later elements; on the CPU a fault there
/// is ignored, and elsewhere it may be reported.
///
/// # Errors
///
/// Arrays on two devices, too little memory, or a fault in an op or in earlier work on `input`.
///
/// # Examples
///
/// ```
/// use akern::op;
///
/// let values = [1.0, f32::NAN, -3.0];
/// assert!(akern::any(&values, op!(|x: f32| x.is_nan()))?);
/// assert_eq!(akern::position(&values, op!(|x| x < 0.0))?, Some(2));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn any<I: Input>(input: I, predicate: impl Op<(I::Item,), bool>) -> Result<bool> {
    Ok(first(work, Mapped::new(input.__source()?, predicate), true)?.is_some())
}

/// Whether `predicate` holds for every element. It is true for empty input. Otherwise as [`any`].
///
/// # Errors
///
/// As [`any`].
#[algorithm(work: &Work)]
pub fn all<I: Input>(input: I, predicate: impl Op<(I::Item,), bool>) -> Result<bool> {
    Ok(first(work, Mapped::new(input.__source()?, predicate), false)?.is_none())
}

/// The first index at which `predicate` holds. Otherwise as [`any`].
///
/// # Errors
///
/// As [`any`].
///
/// # Examples
///
/// ```
/// assert_eq!(akern::position(&[3, 4, 5], akern::op!(|x| x > 3))?, Some(1));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "find_if", alias = "findfirst")]
pub fn position<I: Input>(input: I, predicate: impl Op<(I::Item,), bool>) -> Result<Option<usize>> {
    first(work, Mapped::new(input.__source()?, predicate), true)
}

/// The first element for which `predicate` holds. Otherwise as [`any`].
///
/// # Errors
///
/// As [`any`].
#[algorithm(work: &Work)]
pub fn find<I: Input>(input: I, predicate: impl Op<(I::Item,), bool>) -> Result<Option<I::Item>> {
    element(work, input.__source()?, predicate)
}

/// As [`any`], into the one element of `output`. Off the CPU it does not wait.
///
/// # Errors
///
/// As [`any`], or an `output` whose length is not 1.
#[algorithm(work: &Work)]
pub fn any_into<I: Input>(
    output: &mut (impl AsViewMut<Element = bool> + ?Sized),
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<()> {
    let flags = Mapped::new(input.__source()?, predicate);
    answer_into(work, output.as_view_mut(), flags, true, whether(true))
}

/// As [`all`], into the one element of `output`. Off the CPU it does not wait.
///
/// # Errors
///
/// As [`any_into`].
#[algorithm(work: &Work)]
pub fn all_into<I: Input>(
    output: &mut (impl AsViewMut<Element = bool> + ?Sized),
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<()> {
    let flags = Mapped::new(input.__source()?, predicate);
    answer_into(work, output.as_view_mut(), flags, false, whether(false))
}

/// As [`position`], into the one element of `output`, which gets the input's length if there is none. Off the CPU it
/// does not wait.
///
/// # Errors
///
/// As [`any_into`].
#[algorithm(work: &Work)]
pub fn position_into<I: Input>(
    output: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<()> {
    answer_into(work, output.as_view_mut(), Mapped::new(input.__source()?, predicate), true, index())
}

/// As [`find`], into the one element of `output`; and as [`position_into`], into that of `index`. So if there is none,
/// `index` gets the input's length, and `output` stays as it was. Off the CPU it does not wait.
///
/// # Errors
///
/// As [`any_into`], for both outputs.
///
/// # Examples
///
/// ```
/// let (mut found, mut index) = ([0], [0]);
/// akern::find_into(&mut found, &mut index, &[3, -4, -5], akern::op!(|x| x < 0))?;
/// assert_eq!((found, index), ([-4], [1]));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn find_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    index: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<()> {
    element_into(work, output.as_view_mut(), index.as_view_mut(), input.__source()?, predicate)
}

fn index() -> impl Op<(usize, bool), usize> {
    op!(|index: usize, _: bool| index)
}

/// The answer whether there is a hit; or if `wanted` is false, whether there is none.
pub(super) fn whether(wanted: bool) -> impl Op<(usize, bool), bool> {
    op!(|_: usize, found: bool| found == wanted)
}

/// The first index whose flag is `wanted`.
pub(super) fn first(work: &Work, flags: impl Source<Item = bool>, wanted: bool) -> Result<Option<usize>> {
    Ok(Some(answer(work, flags, wanted, index())?).filter(|&index| index < flags.len()))
}

fn element<T: Element>(
    work: &Work,
    source: impl Source<Item = T>,
    predicate: impl Op<(T,), bool>,
) -> Result<Option<T>> {
    let (read, nothing) = (source.reader(), T::ZEROED);
    let fetch = op!(|index: usize, found: bool| (found, if found { read.call(index) } else { nothing }));
    let (found, element) = answer(work, Mapped::new(source, predicate), true, fetch)?;
    Ok(found.then_some(element))
}

fn element_into<T: Element>(
    work: &Work,
    mut output: ViewMut<'_, T>,
    index: ViewMut<'_, usize>,
    source: impl Source<Item = T>,
    predicate: impl Op<(T,), bool>,
) -> Result<()> {
    single("the output", &output)?.check_same(single("the index", &index)?)?;
    let read = source.reader();
    let fetch = op!(|at: usize, found: bool| {
        if found {
            output[0] = read.call(at);
        }
        at
    });
    run(work, index, Mapped::new(source, predicate), true, fetch)
}

/// As [`answer_into`], to the host.
fn answer<R: Element>(
    work: &Work,
    flags: impl Source<Item = bool>,
    wanted: bool,
    make: impl Op<(usize, bool), R>,
) -> Result<R> {
    let device = locate(None, &flags, &())?.0;
    let mut answer = [<R as Value>::ZEROED];
    if device.is_host() {
        answer_into(work, answer[..].as_view_mut(), flags, wanted, make)?;
    } else {
        let mut staged = work.temporary(device, 1)?;
        run(work, staged.as_view_mut(), flags, wanted, make)?;
        staged.download_into(&mut answer)?;
    }
    Ok(answer[0])
}

/// Stores `make(index, true)` for the first index whose flag is `wanted`, or else `make(length, false)`.
pub(super) fn answer_into<R: Element>(
    work: &Work,
    output: ViewMut<'_, R>,
    flags: impl Source<Item = bool>,
    wanted: bool,
    make: impl Op<(usize, bool), R>,
) -> Result<()> {
    single("the output", &output)?;
    run(work, output, flags, wanted, make)
}

fn run<R: Element>(
    work: &Work,
    mut output: ViewMut<'_, R>,
    flags: impl Source<Item = bool>,
    wanted: bool,
    make: impl Op<(usize, bool), R>,
) -> Result<()> {
    let (device, survey) = locate(Some(output.device()), &flags, &())?;
    if !device.is_host() {
        let mut search = gpu::Search::new(work, device, flags.len())?;
        work.begin()?;
        search.run(work, flags.reader(), wanted)?;
        return search.answer(work, &mut output, make);
    }
    work.begin()?;
    // SAFETY: the flags are on the device of the output.
    let found = unsafe { cpu::first(work.name, flags, wanted, survey)? };
    let index = found.unwrap_or(flags.len());
    output.upload(&[checked(work.name, index, |cx| make.__call((index, found.is_some()), cx))?])
}
