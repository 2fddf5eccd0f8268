//! Combines many elements into one: all of them, or each line or segment.

mod axis;
mod cpu;
mod exact;
mod extremes;
mod gpu;
mod numbers;
mod segmented;

pub mod public {
    pub use super::axis::{reduce_axis, reduce_axis_into};
    pub use super::exact::{ExactSum, exact_sum, exact_sum_into};
    pub use super::extremes::{
        arg_max, arg_max_into, arg_min, arg_min_into, max, max_into, min, min_into, min_max, min_max_into,
    };
    pub use super::numbers::{count, count_into, product, product_into, sum, sum_into};
    pub use super::segmented::{segmented_reduce, segmented_reduce_into};
    pub use super::{map_reduce, reduce, reduce_into};
}

pub(super) use numbers::{addition, multiplication};

use super::input::Mapped;
use super::{Input, Source, Work, algorithm, locate};
use crate::{AsViewMut, Element, Error, Op, Result, ViewMut};

/// `init`, then each element of `input` in order, combined by `op`.
///
/// `op` must be associative, but need not be commutative: the operands keep their order, and only the grouping is
/// ours. If it is commutative, saying so with [`Options::commutative`](crate::Options::commutative) is faster. `init`
/// is applied once, on the left, and need not be an identity; it is the result for empty input. The grouping is fixed
/// for each device, so every run gives the same bits, on the CPU with any number of threads.
///
/// # Errors
///
/// Arrays on two devices, too little memory, or a fault in the op or in earlier work on `input`.
///
/// # Examples
///
/// ```
/// let total = akern::reduce(&[1, 2, 3], 10, akern::op!(|a, b| a + b))?;
/// assert_eq!(total, 16);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn reduce<I: Input>(
    input: I,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<I::Item> {
    to_value(work, input.__source()?, init, op, work.options.commutative)
}

/// [`reduce`] into the one element of `output`. The result stays on the device, and the call does not wait for it.
///
/// # Errors
///
/// As [`reduce`], or an output whose length is not 1.
#[algorithm(work: &Work)]
pub fn reduce_into<I: Input>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
    init: I::Item,
    op: impl Op<(I::Item, I::Item), I::Item>,
) -> Result<()> {
    to_output(work, output.as_view_mut(), input.__source()?, init, op, work.options.commutative)
}

/// [`reduce`] over `map` of each element, with no array in between. Several inputs go in a tuple.
///
/// # Errors
///
/// As [`reduce`].
///
/// # Examples
///
/// ```
/// use akern::{map_reduce, op};
///
/// let bytes = vec![200u8; 1000];
/// assert_eq!(map_reduce(&bytes, op!(|x| x as u64), 0, op!(|a, b| a + b))?, 200_000);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn map_reduce<I: Input, U: Element>(
    input: I,
    map: impl Op<(I::Item,), U>,
    init: U,
    op: impl Op<(U, U), U>,
) -> Result<U> {
    to_value(work, Mapped::new(input.__source()?, map), init, op, work.options.commutative)
}

fn to_value<T: Element>(
    work: &Work,
    source: impl Source<Item = T>,
    init: T,
    op: impl Op<(T, T), T>,
    commutative: bool,
) -> Result<T> {
    let (device, survey) = locate(None, &source, &op)?;
    if device.is_host() {
        // SAFETY: the source is on that device.
        return unsafe { cpu::whole(work, source, survey, init, op, commutative) };
    }
    Ok(gpu::to_value(work, device, source, Some(init), op, commutative)?.unwrap_or(init))
}

fn to_output<T: Element>(
    work: &Work,
    mut output: ViewMut<'_, T>,
    source: impl Source<Item = T>,
    init: T,
    op: impl Op<(T, T), T>,
    commutative: bool,
) -> Result<()> {
    let survey = locate(Some(output.device()), &source, &op)?.1;
    Error::check_length("the output", 1, output.len())?;
    if let Some([total]) = output.as_mut_slice() {
        // SAFETY: the source is on the device of the output.
        *total = unsafe { cpu::whole(work, source, survey, init, op, commutative)? };
        return Ok(());
    }
    gpu::to_output(work, output, source, Some(init), op, commutative)
}
