//! The reductions of numbers that have names of their own.

use super::{to_output, to_value};
use crate::algorithms::input::Mapped;
use crate::algorithms::{Input, Source, Work, algorithm};
use crate::backends::cpu::Isa;
use crate::language::State;
use crate::number::Arithmetic;
use crate::{AsViewMut, Element, Number, Op, Options, Result, op};

/// A sum of up to this many bytes is done where it is called, since choosing an instruction set would take longer.
const INLINE_BYTES: usize = 1 << 10;
/// A sum of up to this many is one loop on one thread, with nothing to set up. Longer float sums need a deeper tree.
const DIRECT_INTEGER_BYTES: usize = 256 << 10;
const DIRECT_FLOAT_BYTES: usize = 8 << 10;

/// The sum of `input`, or 0 if it is empty. Integers wrap.
///
/// It adds in the type of the elements: for a wider one, read them through [`lazy`](crate::lazy)`(input).map(..)`.
/// A float sum is rounded in an order that is fixed for each device, as in [`reduce`](crate::reduce);
/// [`exact_sum`](crate::exact_sum) gives the same bits on all of them.
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
///
/// # Examples
///
/// ```
/// use akern::{lazy, op, sum};
///
/// let (x, y) = (vec![1.0, 2.0], vec![3.0, 4.0]);
/// assert_eq!(sum(&x)?, 3.0);
/// assert_eq!(sum(lazy((&x, &y)).map(op!(|(x, y)| x * y)))?, 11.0);
/// # Ok::<(), akern::Error>(())
/// ```
// It is not an `#[algorithm]`, since setting up a call takes longer than adding a few numbers.
#[inline(always)]
pub fn sum<I: Input<Item: Number>>(input: I) -> Result<I::Item> {
    let source = input.__source()?;
    match source.stored().and_then(|view| view.as_slice()) {
        Some(values) if size_of_val(values) <= INLINE_BYTES => sum_short(values),
        _ => sum_out_of_line(source),
    }
}

impl Options<'_> {
    /// [`sum`](fn@crate::sum), with these options.
    pub fn sum<I: Input<Item: Number>>(self, input: I) -> Result<I::Item> {
        self.sum_of(input.__source()?)
    }

    fn sum_of<T: Number>(self, source: impl Source<Item = T>) -> Result<T> {
        self.run("sum", |work| match short(&source) {
            Some(values) => work.begin().and_then(|()| sum_short(values)),
            None => to_value(work, source, T::ZERO, addition(), true),
        })
    }
}

#[inline(never)]
fn sum_out_of_line<T: Number>(source: impl Source<Item = T>) -> Result<T> {
    short(&source).map_or_else(|| Options::new().sum_of(source), sum_short)
}

/// [`sum`] into the one element of `output`. The result stays on the device, and the call does not wait for it.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
#[algorithm(work: &Work)]
pub fn sum_into<I: Input<Item: Number>>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
) -> Result<()> {
    let (mut output, source) = (output.as_view_mut(), input.__source()?);
    if let (Some([total]), Some(values)) = (output.as_mut_slice(), short(&source)) {
        work.begin()?;
        return sum_short(values).map(|sum| *total = sum);
    }
    to_output(work, output, source, Number::ZERO, addition(), true)
}

/// The product of `input`, or 1 if it is empty. Integers wrap.
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
#[algorithm(work: &Work)]
pub fn product<I: Input<Item: Number>>(input: I) -> Result<I::Item> {
    to_value(work, input.__source()?, Number::ONE, multiplication(), true)
}

/// [`product`] into the one element of `output`, as [`sum_into`] does.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
#[algorithm(work: &Work)]
pub fn product_into<I: Input<Item: Number>>(
    output: &mut (impl AsViewMut<Element = I::Item> + ?Sized),
    input: I,
) -> Result<()> {
    to_output(work, output.as_view_mut(), input.__source()?, Number::ONE, multiplication(), true)
}

/// How many elements of `input` satisfy `predicate`.
///
/// # Errors
///
/// As [`reduce`](crate::reduce).
///
/// # Examples
///
/// ```
/// assert_eq!(akern::count(&[3, 4, 5], akern::op!(|x| x > 3))?, 2);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn count<I: Input>(input: I, predicate: impl Op<(I::Item,), bool>) -> Result<usize> {
    to_value(work, Mapped::new(input.__source()?, one_if(predicate)), 0, addition(), true)
}

/// [`count`] into the one element of `output`, as [`sum_into`] does.
///
/// # Errors
///
/// As [`reduce_into`](crate::reduce_into).
#[algorithm(work: &Work)]
pub fn count_into<I: Input>(
    output: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: I,
    predicate: impl Op<(I::Item,), bool>,
) -> Result<()> {
    to_output(
        work,
        output.as_view_mut(),
        Mapped::new(input.__source()?, one_if(predicate)),
        0,
        addition(),
        true,
    )
}

fn one_if<T: Element>(predicate: impl Op<(T,), bool>) -> impl Op<(T,), usize> {
    op!(|value: T| predicate.call(value) as usize)
}

pub(in crate::algorithms) fn addition<T: Number>() -> impl Op<(T, T), T> {
    op!(|left: T, right: T| left + right)
}

pub(in crate::algorithms) fn multiplication<T: Number>() -> impl Op<(T, T), T> {
    op!(|left: T, right: T| left * right)
}

/// The elements, if they are few and on the host.
#[inline(always)]
fn short<S: Source<Item: Number>>(source: &S) -> Option<&[S::Item]> {
    let most = if S::Item::__IS_FLOAT { DIRECT_FLOAT_BYTES } else { DIRECT_INTEGER_BYTES };
    source.stored()?.as_slice().filter(|values| size_of_val(*values) <= most)
}

#[inline(always)]
fn sum_short<T: Number>(values: &[T]) -> Result<T> {
    if size_of_val(values) <= INLINE_BYTES {
        Ok(add_up::<T, 4>(values))
    } else {
        sum_with_wide_vectors(values)
    }
}

fn sum_with_wide_vectors<T: Number>(values: &[T]) -> Result<T> {
    Ok(Isa::chosen()?.run(
        #[inline(always)]
        move || add_up::<T, 32>(values),
    ))
}

/// Floats go into `LANES` sums, which the compiler cannot arrange for itself as it does for integers.
#[inline(always)]
fn add_up<T: Number, const LANES: usize>(values: &[T]) -> T {
    let state = State::hasty();
    let add = |left: T, right: T| left.__add(right, state.cx());
    let (rows, rest) = if T::__IS_FLOAT { values.as_chunks::<LANES>() } else { (&[][..], values) };
    let mut sums = [T::ZERO; LANES];
    for row in rows {
        for lane in 0..LANES {
            sums[lane] = add(sums[lane], row[lane]);
        }
    }
    let mut width = LANES / 2;
    while T::__IS_FLOAT && width > 0 {
        for lane in 0..width {
            sums[lane] = add(sums[lane], sums[lane + width]);
        }
        width /= 2;
    }
    let mut total = T::ZERO;
    for &value in rest {
        total = add(total, value);
    }
    add(sums[0], total)
}
