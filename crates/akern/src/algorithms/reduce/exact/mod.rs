//! A sum of floats with no rounding on the way.
//!
//! The sum is one long fixed-point integer, as in Kulisch's accumulator. Integer addition is associative, so no order,
//! device or thread count can change it. To keep most additions in registers, elements whose exponents lie in a
//! [window](digits::WINDOW) are first added up in two 64-bit integers.

mod cpu;
mod digits;
mod gpu;
mod total;

pub use total::ExactSum;

use crate::algorithms::{Input, Work, algorithm, locate};
use crate::{AsViewMut, Error, Float, Result};

/// The exact sum of `input`, which [`round`](ExactSum::round) turns into a float.
///
/// Its bits are the same on every device, for any order of the elements, and however they are split among threads,
/// calls or processes. It uses only integer arithmetic, so it also sums `f64` on a device that has none.
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
///
/// # Examples
///
/// ```
/// use akern::exact_sum;
///
/// let total = exact_sum(&[1e30f32, 1.0])? + exact_sum(&[-1e30f32, 0.5])?;
/// assert_eq!(total.round::<f32>(), 1.5);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn exact_sum<I: Input<Item: Float>>(input: I) -> Result<ExactSum> {
    let source = input.__source()?;
    let (device, survey) = locate(None, &source, &())?;
    if device.is_host() {
        // SAFETY: the source is on that device.
        return unsafe { cpu::sum(work, source, survey) };
    }
    let (mut result, mut total) = (work.temporary(device, 1)?, [ExactSum::ZERO]);
    gpu::sum(work, result.as_view_mut(), source)?;
    result.download_into(&mut total)?;
    Ok(total[0])
}

/// [`exact_sum`] into the one element of `output`. The result stays on the device, and the call does not wait for it.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
#[algorithm(work: &Work)]
pub fn exact_sum_into<I: Input<Item: Float>>(
    output: &mut (impl AsViewMut<Element = ExactSum> + ?Sized),
    input: I,
) -> Result<()> {
    let (mut output, source) = (output.as_view_mut(), input.__source()?);
    let survey = locate(Some(output.device()), &source, &())?.1;
    Error::check_length("the output", 1, output.len())?;
    if let Some([total]) = output.as_mut_slice() {
        // SAFETY: the source is on the device of the output.
        *total = unsafe { cpu::sum(work, source, survey)? };
        return Ok(());
    }
    gpu::sum(work, output, source)
}
