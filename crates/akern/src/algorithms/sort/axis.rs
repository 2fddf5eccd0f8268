//! Sorting each line along one axis. Lines that are not already rows, one after another, are copied out and back.

use super::dispatch;
use super::fill::fill_from;
use super::order::{Natural, Order};
use super::segments::Rows;
use crate::algorithms::for_each::visit;
use crate::algorithms::input::Mapped;
use crate::algorithms::parts::lines::{Layout, Lines, Walk};
use crate::algorithms::{Input, Source, Work, algorithm, locate};
use crate::{
    Array, AsView, AsViewMut, Device, Element, Error, Key, Nd, Op, Result, ShapedInput, View, ViewMut, lazy,
    op,
};
use std::cmp::Ordering;

/// Sorts each line of `data` along `axis`, as [`sort`](fn@crate::sort) does. Off the CPU, the launches depend on the length of a
/// line, and not on how many there are.
///
/// Unless the lines lie one after another, as along the last axis of a row-major array, it takes scratch for a copy.
///
/// # Errors
///
/// As [`sort`](fn@crate::sort), or an axis that is out of range.
///
/// # Examples
///
/// ```
/// let mut matrix = akern::Nd::new([5, 1, 3, 2, 6, 0], [2, 3])?;
/// akern::sort_axis(&mut matrix, 0)?;
/// assert_eq!(matrix.download()?, [2, 1, 0, 5, 6, 3]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn sort_axis<T: Key, const R: usize>(
    data: &mut Nd<impl AsViewMut<Element = T> + ?Sized, R>,
    axis: usize,
) -> Result<()> {
    in_place(work, Natural::of(work), data.view_mut(), axis)
}

/// [`sort_axis`], in the order of [`sort_by_key`](crate::sort_by_key).
///
/// # Errors
///
/// As those two.
#[algorithm(work: &Work)]
pub fn sort_axis_by_key<T: Element, K: Key, const R: usize>(
    data: &mut Nd<impl AsViewMut<Element = T> + ?Sized, R>,
    axis: usize,
    key: impl Op<(T,), K>,
) -> Result<()> {
    in_place(work, Natural::of(work).by_key(key), data.view_mut(), axis)
}

/// [`sort_axis`], in the order of [`sort_by`](crate::sort_by).
///
/// # Errors
///
/// As those two.
#[algorithm(work: &Work)]
pub fn sort_axis_by<T: Element, const R: usize>(
    data: &mut Nd<impl AsViewMut<Element = T> + ?Sized, R>,
    axis: usize,
    compare: impl Op<(T, T), Ordering>,
) -> Result<()> {
    in_place(work, Natural::of(work).by(compare), data.view_mut(), axis)
}

/// A new row-major array of the shape of `input`. Each of its lines along `axis` is the
/// [`sort_permutation`](crate::sort_permutation) of that line of `input`.
///
/// # Errors
///
/// As there, or an axis that is out of range.
#[algorithm(work: &Work)]
pub fn sort_permutation_axis<I: ShapedInput<R, Item: Key>, const R: usize>(
    input: I,
    axis: usize,
) -> Result<Nd<Array<usize>, R>> {
    let (source, layout) = input.__shaped()?;
    let lines = (Layout::row_major(layout.shape).lines(&[axis])?, layout.lines(&[axis])?);
    let mut output = locate(None, &source, &())?.0.uninit(layout.len())?;
    permute(work, output.as_view_mut(), source, lines)?;
    Nd::new(output, layout.shape)
}

/// [`sort_permutation_axis`] into `output`, which has the shape of `input`, and any strides.
///
/// # Errors
///
/// As there; unequal shapes; or arrays on two devices.
#[algorithm(work: &Work)]
pub fn sort_permutation_axis_into<I: ShapedInput<R, Item: Key>, const R: usize>(
    output: &mut Nd<impl AsViewMut<Element = usize> + ?Sized, R>,
    input: I,
    axis: usize,
) -> Result<()> {
    let (source, layout) = input.__shaped()?;
    if output.shape() != layout.shape {
        let complaint =
            format!("the output has shape {:?}, but the input {:?}", output.shape(), layout.shape);
        return Err(Error::InvalidShape(complaint.into()));
    }
    let lines = (Layout::of(output).lines(&[axis])?, layout.lines(&[axis])?);
    permute(work, output.storage_mut().as_view_mut(), source, lines)
}

fn in_place<T: Element, const R: usize>(
    work: &Work,
    order: impl Order<T>,
    data: Nd<ViewMut<'_, T>, R>,
    axis: usize,
) -> Result<()> {
    let (lines, device) = (Layout::of(&data).lines(&[axis])?, data.storage().device());
    as_rows(work, data.into_inner(), lines, &mut |array, mut rows, original| {
        dispatch::sort(work, order, array, &mut rows, &mut |array| match original {
            Some(original) => fill_from(work, array, walking(device, &original, lines.all, array.len())?),
            None => Ok(()),
        })
    })
}

/// `lines` are those of the output and of the source.
fn permute<S: Source<Item: Key>, const R: usize>(
    work: &Work,
    output: ViewMut<'_, usize>,
    source: S,
    lines: (Lines<R>, Lines<R>),
) -> Result<()> {
    let device = output.device();
    as_rows(work, output, lines.0, &mut |indices, rows, _| {
        dispatch::permutation(
            work,
            Natural::of(work),
            walking(device, &source, lines.1.all, rows.total())?,
            indices,
            rows,
        )
    })
}

/// Is given rows to write; and if those are a temporary, the storage that they stand in for.
type WriteRows<'a, T> = &'a mut dyn FnMut(ViewMut<'_, T>, Rows, Option<View<'_, T>>) -> Result<()>;

/// Has `write` see the `lines` of `storage` as rows.
fn as_rows<T: Element, const R: usize>(
    work: &Work,
    mut storage: ViewMut<'_, T>,
    lines: Lines<R>,
    write: WriteRows<'_, T>,
) -> Result<()> {
    let rows = Rows { count: lines.count, len: lines.len };
    if rows.count == 0 || rows.len == 0 {
        return write(storage.view_mut(..0)?, Rows::one(0), None);
    }
    if let Some(first) = lines.all.contiguous() {
        return write(storage.view_mut(first..first + rows.total())?, rows, None);
    }
    let mut staged = work.temporary(storage.device(), rows.total())?;
    write(staged.as_view_mut(), rows, Some(storage.as_view()))?;
    if size_of::<T>() == 0 {
        return Ok(());
    }
    let walk = lines.all;
    let put = op!(|entry: (usize, T)| storage[walk.offset(entry.0)] = entry.1);
    visit(work, lazy(&*staged).enumerate().__source()?, put)
}

/// The first `len` elements of `source` that `walk` comes to.
fn walking<'a, S: Source, const R: usize>(
    device: &'a Device,
    source: &'a S,
    walk: Walk<R>,
    len: usize,
) -> Result<impl Source<Item = S::Item>> {
    Ok(Mapped::new(lazy(0..len).on(device).__source()?, at_offset(source.reader(), walk)))
}

fn at_offset<T: Element, const R: usize>(read: impl Op<(usize,), T>, walk: Walk<R>) -> impl Op<(usize,), T> {
    op!(|index: usize| read.call(walk.offset(index)))
}
