//! Parallel loops: over the indices of outputs, over the elements of an input, and along an axis.

mod cpu;
mod gpu;

use super::input::offset_of;
use super::map::map_each;
use super::{Disjoint, Input, Source, Work, algorithm, locate, survey};
use crate::{AsViewMut, Element, Error, Nd, Op, Result, ViewMut, op};
use std::cmp::Reverse;

/// Calls `op(i, element)` for each index of `outputs`, in parallel and in no set order.
///
/// `outputs` is `&mut` one array, and `element` is then `&mut` its element `i`; or it is a tuple of up to six such,
/// of one length, and so is `element`. The op may capture other arrays on the same device.
///
/// # Errors
///
/// Outputs of unequal lengths, arrays on two devices, or a fault in the op, after which the outputs hold unspecified
/// but valid values. Off the CPU, the call returns before the work is done, and whatever next waits for the outputs
/// reports the fault.
///
/// # Examples
///
/// ```
/// use akern::{for_each_index, op};
///
/// let angles = [0.0f32, 0.5, 1.0];
/// let (mut x, mut y) = (vec![0.0; 3], vec![0.0; 3]);
/// for_each_index((&mut x, &mut y), op!(|i, (x, y)| {
///     *x = angles[i].cos();
///     *y = angles[i].sin();
/// }))?;
/// assert_eq!((x[0], y[0]), (1.0, 0.0));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[inline]
pub fn for_each_index<O: Outputs>(outputs: O, op: impl Op<(usize, O::Elements)>) -> Result<()> {
    outputs.__for_each(work, op)
}

/// Calls `op(x)` for each element of `input`, in parallel and in no set order. With a range it is a plain parallel loop.
///
/// The op does its work by writing the arrays that it captures. Where each call writes only the elements at its own
/// index, [`for_each_index`] is faster.
///
/// # Errors
///
/// As [`for_each_index`].
///
/// # Examples
///
/// ```
/// let mut counts = vec![0u32; 3];
/// akern::for_each(&[2, 0, 2], akern::op!(|bin| { counts[bin].atomic_add(1); }))?;
/// assert_eq!(counts, [1, 0, 2]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn for_each<I: Input>(input: I, op: impl Op<(I::Item,)>) -> Result<()> {
    visit(work, input.__source()?, op)
}

/// The whole of a call that gives each element of `source` to `op`.
pub(super) fn visit<S: Source>(work: &Work, source: S, op: impl Op<(S::Item,)>) -> Result<()> {
    let (device, survey) = locate(None, &source, &op)?;
    work.begin()?;
    if device.is_host() {
        // SAFETY: the source is on that device.
        return unsafe { map_each(work.name, source, survey, op, |_, ()| ()) };
    }
    work.launch(gpu::visit(source.reader(), op).device(device), source.len())
}

/// Calls `op(i, element)` for each element of `data`, in parallel and in no set order, where `i` is its index along
/// `axis`. The array may be sliced, strided, transposed or reversed.
///
/// For one call for each index of an axis, give [`for_each`] the range `0..data.shape()[axis]`.
///
/// # Errors
///
/// The array has no such axis; or as [`for_each_index`]. A fault counts items in the order of the storage.
///
/// # Examples
///
/// ```
/// let mut matrix = akern::Nd::new(vec![1; 6], [2, 3])?;
/// let weights = [10, 20];
/// akern::for_each_axis(&mut matrix, 0, akern::op!(|row, x| *x *= weights[row]))?;
/// assert_eq!(matrix.into_inner(), [10, 10, 10, 20, 20, 20]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn for_each_axis<T: Element, const R: usize>(
    data: &mut Nd<impl AsViewMut<Element = T> + ?Sized, R>,
    axis: usize,
    op: impl Op<(usize, &'static mut T)>,
) -> Result<()> {
    let array = data.view_mut();
    array.extent(axis)?;
    // Neighbouring items should have neighbouring elements.
    let (shape, strides) = (array.shape(), array.strides());
    let mut order: [usize; R] = std::array::from_fn(|axis| axis);
    order.sort_unstable_by_key(|&axis| (shape[axis] > 1, Reverse(strides[axis].unsigned_abs())));
    let axis = order.iter().take_while(|&&other| other != axis).count();
    along_axis(work, array.permuted(order)?, axis, op)
}

fn along_axis<T: Element, const R: usize>(
    work: &Work,
    mut array: Nd<ViewMut<'_, T>, R>,
    axis: usize,
    op: impl Op<(usize, &'static mut T)>,
) -> Result<()> {
    let survey = survey(array.device(), &op)?;
    work.begin()?;
    if array.is_empty() {
        return Ok(());
    }
    if array.device().is_host() {
        // SAFETY: as tested.
        return unsafe { cpu::along_axis(work.name, array, axis, survey, op) };
    }
    let (first, shape, strides, len) = (array.first(), array.shape(), array.wrapping_strides(), array.len());
    let (extent, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
    let place = op!(|at: usize| (at / inner % extent, first + offset_of(at, shape, strides)));
    work.launch(gpu::along_axis(array.storage_mut(), place, op), len)
}

pub trait Sealed {}

/// What [`for_each_index`] writes: `&mut` an array, a view, a slice or a `Vec`, or a tuple of up to six such. The trait
/// is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that `for_each_index` can write",
    note = "borrow an `Array`, a `ViewMut`, a slice or a `Vec` with `&mut`, or give a tuple of up to six such"
)]
pub trait Outputs: Sealed {
    /// What the op gets for one index: `&mut` an element, or a tuple of such.
    type Elements;

    #[doc(hidden)]
    fn __for_each(self, work: &Work, op: impl Op<(usize, Self::Elements)>) -> Result<()>;
}

macro_rules! outputs {
    ($($kernel:ident: $first:ident $First:ident $(, $name:ident $Name:ident)*;)*) => {$(
        #[allow(unused_parens)]
        impl<$First: AsViewMut + ?Sized $(, $Name: AsViewMut + ?Sized)*> Sealed for (&mut $First $(, &mut $Name)*) {}

        #[allow(unused_parens, clippy::double_parens)]
        impl<$First: AsViewMut + ?Sized $(, $Name: AsViewMut + ?Sized)*> Outputs for (&mut $First $(, &mut $Name)*) {
            type Elements = (&'static mut $First::Element $(, &'static mut $Name::Element)*);

            fn __for_each(self, work: &Work, op: impl Op<(usize, Self::Elements)>) -> Result<()> {
                let ($first $(, $name)*) = self;
                let (mut $first, $(mut $name),*) = ($first.as_view_mut(), $($name.as_view_mut()),*);
                let (device, len) = ($first.device(), $first.len());
                $(
                    device.check_same($name.device())?;
                    Error::check_length("an output", len, $name.len())?;
                )*
                work.begin()?;
                if !device.is_host() {
                    return work.launch(gpu::$kernel(&mut $first, $(&mut $name,)* op), len);
                }
                let ($first, $($name),*) = (Disjoint($first.pointer()), $(Disjoint($name.pointer())),*);
                // SAFETY: the outputs are borrowed mutably and have `len` elements, and `cpu::for_each` gives each
                // index to one item, which cannot keep the references.
                let elements = { #[inline(always)] move |index| unsafe { ($first.at(index) $(, $name.at(index))*) } };
                cpu::for_each(work.name, len, survey(device, &op)?, elements, op)
            }
        }
    )*};
}

outputs! {
    one: a A;
    two: a A, b B;
    three: a A, b B, c C;
    four: a A, b B, c C, d D;
    five: a A, b B, c C, d D, e E;
    six: a A, b B, c C, d D, e E, f F;
}
