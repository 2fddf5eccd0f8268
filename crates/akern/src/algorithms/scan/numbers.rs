//! The scans of numbers that have names of their own.

use super::{Scan, cpu, single_pass};
use crate::algorithms::reduce::{addition, multiplication};
use crate::algorithms::{Input, Source, Work, algorithm, locate};
use crate::{Array, AsViewMut, Error, Number, Op, Result, ViewMut};

/// A new array of the running sums of `input`. Integers wrap.
///
/// It is faster than [`scan`](crate::scan) with `+`. The CPU adds whole vectors, and other devices read integers of up
/// to 64 bits only once. With [`Options::exclusive`](crate::Options::exclusive), it turns counts into offsets.
///
/// # Errors
///
/// As [`scan`](crate::scan).
///
/// # Examples
///
/// ```
/// let counts = [2u32, 0, 3];
/// assert_eq!(akern::cumulative_sum(&counts)?.download()?, [2, 2, 5]);
/// assert_eq!(akern::Options::new().exclusive().cumulative_sum(&counts)?.download()?, [0, 2, 2]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "cumsum", alias = "prefix_sum")]
pub fn cumulative_sum<I: Input<Item: Number>>(input: I) -> Result<Array<I::Item>> {
    let source = input.__source()?;
    let mut output = locate(None, &source, &())?.0.uninit(source.len())?;
    write_sums(work, output.as_view_mut(), source)?;
    Ok(output)
}

/// [`cumulative_sum`] into `output`, which has the length of `input`.
///
/// # Errors
///
/// As [`scan_into`](crate::scan_into).
#[algorithm(work: &Work)]
pub fn cumulative_sum_into<I: Input<Item: Number>>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
) -> Result<()> {
    write_sums(work, output.as_view_mut(), input.__source()?)
}

/// [`cumulative_sum`] of `data`, over itself.
///
/// # Errors
///
/// Too little memory.
#[algorithm(work: &Work)]
pub fn cumulative_sum_in_place<T: Number>(data: &mut (impl AsViewMut<Element = T> + ?Sized)) -> Result<()> {
    sums(work).in_place(work, data.as_view_mut())
}

/// A new array of the running products of `input`. Integers wrap.
///
/// # Errors
///
/// As [`scan`](crate::scan).
#[algorithm(work: &Work)]
#[doc(alias = "cumprod")]
pub fn cumulative_product<I: Input<Item: Number>>(input: I) -> Result<Array<I::Item>> {
    Scan::new(work, Number::ONE, multiplication()).allocating(work, input.__source()?)
}

/// [`cumulative_product`] into `output`, which has the length of `input`.
///
/// # Errors
///
/// As [`scan_into`](crate::scan_into).
#[algorithm(work: &Work)]
pub fn cumulative_product_into<I: Input<Item: Number>>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
) -> Result<()> {
    Scan::new(work, Number::ONE, multiplication()).writing(work, output.as_view_mut(), input.__source()?)
}

/// [`cumulative_product`] of `data`, over itself.
///
/// # Errors
///
/// Too little memory.
#[algorithm(work: &Work)]
pub fn cumulative_product_in_place<T: Number>(
    data: &mut (impl AsViewMut<Element = T> + ?Sized),
) -> Result<()> {
    Scan::new(work, T::ONE, multiplication()).in_place(work, data.as_view_mut())
}

fn sums<T: Number>(work: &Work) -> Scan<T, impl Op<(T, T), T> + use<T>> {
    // Only -0 leaves every float as it is. An exclusive scan shows its `init`, and there +0 is expected.
    let init = if work.options.exclusive { T::ZERO } else { T::ZERO.__neg() };
    Scan { vectors: cpu::vector_sums(), ..Scan::new(work, init, addition()) }
}

fn write_sums<T: Number>(work: &Work, output: ViewMut<'_, T>, source: impl Source<Item = T>) -> Result<()> {
    if output.device().is_host() || !single_pass::suits::<T>() {
        return sums(work).writing(work, output, source);
    }
    locate(Some(output.device()), &source, &())?;
    Error::check_length("the output", source.len(), output.len())?;
    single_pass::sums(work, output, source.reader())
}
