//! The least and the greatest element, in the order of [`Key`].

mod cpu;

use super::gpu;
use crate::algorithms::input::Mapped;
use crate::algorithms::parts::compaction::single;
use crate::algorithms::{Input, Source, Work, algorithm, locate};
use crate::{AsViewMut, Element, Key, Op, Result, ViewMut, op};
use std::cmp::Ordering::{Equal, Greater, Less};

/// The least element of `input`, or `None` if it is empty.
///
/// The order is that of [`Key`], by which a sort goes. So -0 is less than +0, and a NaN is greater than any number:
/// `min` gives one only if there is nothing else, and [`max`] whenever there is one. For another order, use
/// [`reduce`](crate::reduce), or [`arg_min`] of a lazy map.
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
#[algorithm(work: &Work)]
pub fn min<I: Input<Item: Key>>(input: I) -> Result<Option<I::Item>> {
    extreme(work, None, input.__source()?, false)
}

/// The greatest element of `input`, or `None` if it is empty. The order is as for [`min`].
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
#[algorithm(work: &Work)]
pub fn max<I: Input<Item: Key>>(input: I) -> Result<Option<I::Item>> {
    extreme(work, None, input.__source()?, true)
}

/// [`min`] and [`max`], in one pass.
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
///
/// # Examples
///
/// ```
/// let values = [2.5, -1.0, 7.0, -1.0];
/// assert_eq!(akern::min_max(&values)?, Some((-1.0, 7.0)));
/// assert_eq!(akern::arg_min(&values)?, Some((1, -1.0)));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn min_max<I: Input<Item: Key>>(input: I) -> Result<Option<(I::Item, I::Item)>> {
    both(work, None, input.__source()?)
}

/// The index and the value of the first element that is a [`min`], or `None` if `input` is empty.
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
///
/// # Examples
///
/// ```
/// assert_eq!(akern::arg_min(&[3, 1, 2, 1])?, Some((1, 1)));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn arg_min<I: Input<Item: Key>>(input: I) -> Result<Option<(usize, I::Item)>> {
    first_extreme(work, None, input.__source()?, false)
}

/// The index and the value of the first element that is a [`max`], or `None` if `input` is empty.
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
#[algorithm(work: &Work)]
pub fn arg_max<I: Input<Item: Key>>(input: I) -> Result<Option<(usize, I::Item)>> {
    first_extreme(work, None, input.__source()?, true)
}

/// [`min`] into the one element of `output`. The result stays on the device, and the call does not wait for it. If `input`
/// is empty, `output` stays as it was.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
///
/// # Examples
///
/// ```
/// let mut least = [u8::MAX];
/// akern::min_into(&mut least, 0..0)?;
/// assert_eq!(least, [u8::MAX]);
/// akern::min_into(&mut least, &[7, 2, 5])?;
/// assert_eq!(least, [2]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn min_into<K: Key>(
    output: &mut (impl AsViewMut<Element = K> + ?Sized),
    input: impl Input<Item = K>,
) -> Result<()> {
    extreme(work, Some(output.as_view_mut()), input.__source()?, false).map(drop)
}

/// [`max`] into the one element of `output`, as [`min_into`] does.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
#[algorithm(work: &Work)]
pub fn max_into<K: Key>(
    output: &mut (impl AsViewMut<Element = K> + ?Sized),
    input: impl Input<Item = K>,
) -> Result<()> {
    extreme(work, Some(output.as_view_mut()), input.__source()?, true).map(drop)
}

/// [`min_max`] into the one element of `output`, as [`min_into`] does.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
#[algorithm(work: &Work)]
pub fn min_max_into<K: Key>(
    output: &mut (impl AsViewMut<Element = (K, K)> + ?Sized),
    input: impl Input<Item = K>,
) -> Result<()> {
    both(work, Some(output.as_view_mut()), input.__source()?).map(drop)
}

/// [`arg_min`] into the one element of `output`, as [`min_into`] does.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
#[algorithm(work: &Work)]
pub fn arg_min_into<K: Key>(
    output: &mut (impl AsViewMut<Element = (usize, K)> + ?Sized),
    input: impl Input<Item = K>,
) -> Result<()> {
    first_extreme(work, Some(output.as_view_mut()), input.__source()?, false).map(drop)
}

/// [`arg_max`] into the one element of `output`, as [`min_into`] does.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
#[algorithm(work: &Work)]
pub fn arg_max_into<K: Key>(
    output: &mut (impl AsViewMut<Element = (usize, K)> + ?Sized),
    input: impl Input<Item = K>,
) -> Result<()> {
    first_extreme(work, Some(output.as_view_mut()), input.__source()?, true).map(drop)
}

/// Where a result goes, if the caller does not want it on the host.
type Target<'a, R> = Option<ViewMut<'a, R>>;

fn extreme<K: Key>(
    work: &Work,
    target: Target<'_, K>,
    source: impl Source<Item = K>,
    greatest: bool,
) -> Result<Option<K>> {
    let wins = if greatest { Greater } else { Less };
    let pick = op!(|left: K, right: K| if right.key_order(left) == wins { right } else { left });
    run(work, target, (source, |ends| ends[usize::from(greatest)].1), (source, pick))
}

fn both<K: Key>(
    work: &Work,
    target: Target<'_, (K, K)>,
    source: impl Source<Item = K>,
) -> Result<Option<(K, K)>> {
    let widen = op!(|left: (K, K), right: (K, K)| {
        let least = if right.0.key_order(left.0) == Less { right.0 } else { left.0 };
        (least, if right.1.key_order(left.1) == Greater { right.1 } else { left.1 })
    });
    let ranges = Mapped::new(source, op!(|key: K| (key, key)));
    run(work, target, (source, |[least, greatest]| (least.1, greatest.1)), (ranges, widen))
}

fn first_extreme<K: Key>(
    work: &Work,
    target: Target<'_, (usize, K)>,
    source: impl Source<Item = K>,
    greatest: bool,
) -> Result<Option<(usize, K)>> {
    let wins = if greatest { Greater } else { Less };
    let pick = op!(|left: (usize, K), right: (usize, K)| {
        let order = right.1.key_order(left.1);
        if order == wins || order == Equal && right.0 < left.0 { right } else { left }
    });
    let indexed = ((0..source.len()).__source()?, source);
    run(work, target, (source, |ends| ends[usize::from(greatest)]), (indexed, pick))
}

/// The CPU takes its result from the two ends of `source`, and other devices reduce `operands`. What it returns means
/// nothing if there is a target.
fn run<K: Key, R: Element>(
    work: &Work,
    target: Target<'_, R>,
    (source, of_ends): (impl Source<Item = K>, impl Fn(cpu::Ends<K>) -> R),
    (operands, op): (impl Source<Item = R>, impl Op<(R, R), R>),
) -> Result<Option<R>> {
    let placed = target.as_ref().map(|output| single("the output", output)).transpose()?;
    let (device, survey) = locate(placed, &source, &())?;
    if !device.is_host() {
        return match target {
            Some(output) => gpu::to_output(work, output, operands, None, op, true).map(|()| None),
            None => gpu::to_value(work, device, operands, None, op, true),
        };
    }
    // SAFETY: the source is on that device.
    let found = unsafe { cpu::extremes(work, source, survey)? }.map(of_ends);
    if let (Some(mut output), Some(found)) = (target, found) {
        output.upload(&[found])?;
    }
    Ok(found)
}
