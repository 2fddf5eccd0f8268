//! Arrays of several dimensions, as strided views of flat storage.

use super::view::resolve;
use super::{AsView, AsViewMut, View, ViewMut, host};
use crate::{Device, Error, Result};
use std::ops::RangeBounds;

/// An array of `R` dimensions over flat storage `S`, which is owned or borrowed, on any device.
///
/// It starts row-major. Transposing, slicing and the like change only the shape and strides, and copy nothing.
/// No two indices ever name the same element, and none names one outside the storage.
///
/// ```
/// let values = [1, 2, 3, 4, 5, 6];
/// let matrix = akern::Nd::new(&values, [2, 3])?;
/// assert_eq!(matrix.transposed().slice(0, 1..)?.download()?, [2, 5, 3, 6]);
/// # Ok::<(), akern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Nd<S: ?Sized, const R: usize> {
    /// Where index zero is in the storage. It means nothing if there are no elements.
    first: usize,
    shape: [usize; R],
    /// In elements; they wrap when negative.
    strides: [usize; R],
    storage: S,
}

fn invalid(complaint: String) -> Error {
    Error::InvalidShape(complaint.into())
}

fn count(shape: &[usize]) -> Option<usize> {
    if shape.contains(&0) { Some(0) } else { shape.iter().try_fold(1usize, |len, &n| len.checked_mul(n)) }
}

/// Fails unless each stride steps over all that the smaller ones reach, and the largest stays within `len`.
fn check_strides(shape: &[usize], strides: &[usize], len: usize) -> Result<()> {
    if shape.contains(&0) {
        return Ok(());
    }
    let mut axes: Vec<_> = strides.iter().zip(shape).filter(|(_, extent)| **extent > 1).collect();
    axes.sort_unstable();
    let mut last = 0usize;
    for (&stride, &extent) in axes {
        if stride <= last {
            return Err(invalid(format!("the axes of shape {shape:?} overlap with strides {strides:?}")));
        }
        last = last.saturating_add(stride.saturating_mul(extent - 1));
    }
    if last >= len {
        return Err(invalid(format!("shape {shape:?} with strides {strides:?} reaches past {len} elements")));
    }
    Ok(())
}

impl<S: AsView, const R: usize> Nd<S, R> {
    /// All of `storage`, row-major: the last axis varies fastest.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`], unless `shape` has exactly as many elements as the storage.
    pub fn new(storage: S, shape: [usize; R]) -> Result<Self> {
        let len = storage.as_view().len();
        if count(&shape) != Some(len) {
            return Err(invalid(format!("{len} elements do not have shape {shape:?}")));
        }
        let mut strides = [1usize; R];
        for axis in (1..R).rev() {
            strides[axis - 1] = strides[axis].wrapping_mul(shape[axis]);
        }
        Ok(Self { first: 0, shape, strides, storage })
    }

    /// Part of `storage` from its start, with `strides` in elements: column-major, say, or with padded rows.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if it leaves the storage, or if a stride fails to step over all smaller ones.
    pub fn with_strides(storage: S, shape: [usize; R], strides: [usize; R]) -> Result<Self> {
        check_strides(&shape, &strides, storage.as_view().len())?;
        Ok(Self { first: 0, shape, strides, storage })
    }

    /// The whole storage, whatever part of it this covers.
    pub fn into_inner(self) -> S {
        self.storage
    }

    /// With the axes in the opposite order.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    /// With its axis `axes[k]` as axis `k`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`], unless `axes` names each axis once.
    pub fn permuted(self, axes: [usize; R]) -> Result<Self> {
        if !(0..R).all(|axis| axes.contains(&axis)) {
            return Err(invalid(format!("{axes:?} is not an order of {R} axes")));
        }
        let (shape, strides) = (axes.map(|axis| self.shape[axis]), axes.map(|axis| self.strides[axis]));
        Ok(Self { shape, strides, ..self })
    }

    /// Only `range` of `axis`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if there is no such axis, or [`Error::InvalidRange`].
    pub fn slice(mut self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = resolve(range, self.extent(axis)?)?;
        self.first = self.first.wrapping_add(range.start.wrapping_mul(self.strides[axis]));
        self.shape[axis] = range.len();
        Ok(self)
    }

    /// Only every `step`th index of `axis`, from the first.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if there is no such axis, or the step is zero.
    pub fn step_by(mut self, axis: usize, step: usize) -> Result<Self> {
        let extent = self.extent(axis)?;
        if step == 0 {
            return Err(invalid(format!("the step along axis {axis} is zero")));
        }
        self.shape[axis] = extent.div_ceil(step);
        self.strides[axis] = self.strides[axis].wrapping_mul(step.min(extent.max(1)));
        Ok(self)
    }

    /// With `axis` running backwards.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if there is no such axis.
    pub fn reversed(mut self, axis: usize) -> Result<Self> {
        let last = self.extent(axis)?.saturating_sub(1);
        self.first = self.first.wrapping_add(last.wrapping_mul(self.strides[axis]));
        self.strides[axis] = self.strides[axis].wrapping_neg();
        Ok(self)
    }

    /// Only `index` of `axis`, which goes: `matrix.index_axis::<1>(0, 2)` is row 2. `Q` must be `R - 1`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidShape`] if there is no such axis, or [`Error::InvalidRange`].
    pub fn index_axis<const Q: usize>(self, axis: usize, index: usize) -> Result<Nd<S, Q>> {
        const { assert!(Q + 1 == R, "`index_axis` removes exactly one axis") };
        let Self { first, shape, strides, storage } = self.slice(axis, index..=index)?;
        let without = |values: [usize; R]| std::array::from_fn(|at| values[at + usize::from(at >= axis)]);
        Ok(Nd { first, shape: without(shape), strides: without(strides), storage })
    }

    pub(crate) fn extent(&self, axis: usize) -> Result<usize> {
        self.shape.get(axis).copied().ok_or_else(|| invalid(format!("there is no axis {axis} among {R}")))
    }
}

impl<S: AsView + ?Sized, const R: usize> Nd<S, R> {
    /// The extent of each axis.
    #[inline]
    pub fn shape(&self) -> [usize; R] {
        self.shape
    }

    /// The elements of storage between one index of each axis and the next.
    #[inline]
    pub fn strides(&self) -> [isize; R] {
        self.strides.map(usize::cast_signed)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.shape.iter().fold(1, |len, &extent| len.wrapping_mul(extent))
    }

    /// Whether it has no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The device that holds the storage.
    #[inline]
    pub fn device(&self) -> &Device {
        self.storage.as_view().device()
    }

    /// The same elements, borrowed, so that they can be sliced or transposed without giving this up.
    #[inline]
    pub fn view(&self) -> Nd<View<'_, S::Element>, R> {
        Nd { first: self.first, shape: self.shape, strides: self.strides, storage: self.storage.as_view() }
    }

    /// As [`Nd::view`], to write.
    #[inline]
    pub fn view_mut(&mut self) -> Nd<ViewMut<'_, S::Element>, R>
    where
        S: AsViewMut,
    {
        Nd {
            first: self.first,
            shape: self.shape,
            strides: self.strides,
            storage: self.storage.as_view_mut(),
        }
    }

    /// Waits for the elements, and copies them to the host in row-major order.
    ///
    /// # Errors
    ///
    /// As for [`View::download`], of all the storage between the lowest element and the highest.
    pub fn download(&self) -> Result<Vec<S::Element>> {
        let storage = self.storage.as_view();
        if self.is_empty() || size_of::<S::Element>() == 0 {
            return storage.view(..self.len())?.download();
        }
        let (mut low, mut high, mut is_row_major, mut inner) = (self.first, self.first, true, 1);
        for (extent, stride) in
            self.shape.into_iter().zip(self.strides).rev().filter(|(extent, _)| *extent > 1)
        {
            let end = if stride.cast_signed() < 0 { &mut low } else { &mut high };
            *end = end.wrapping_add(stride.wrapping_mul(extent - 1));
            is_row_major &= stride == inner;
            inner *= extent;
        }
        let span = storage.view(low..=high)?;
        if is_row_major {
            return span.download();
        }
        let downloaded = if span.as_slice().is_none() { span.download()? } else { Vec::new() };
        let span = span.as_slice().unwrap_or(&downloaded);

        let mut values = host::reserve(self.len())?;
        let (mut index, mut at) = ([0; R], self.first - low);
        for _ in 0..self.len() {
            values.push(span[at]);
            for axis in (0..R).rev() {
                index[axis] += 1;
                at = at.wrapping_add(self.strides[axis]);
                if index[axis] < self.shape[axis] {
                    break;
                }
                index[axis] = 0;
                at = at.wrapping_sub(self.strides[axis].wrapping_mul(self.shape[axis]));
            }
        }
        Ok(values)
    }
}

impl<S: ?Sized, const R: usize> Nd<S, R> {
    pub(crate) fn storage(&self) -> &S {
        &self.storage
    }

    pub(crate) fn storage_mut(&mut self) -> &mut S {
        &mut self.storage
    }

    /// Where index zero is, counted from the start of the storage's view; zero if there are no elements.
    #[inline]
    pub(crate) fn first(&self) -> usize {
        if self.shape.contains(&0) { 0 } else { self.first }
    }

    /// [`Nd::strides`], wrapping when negative.
    #[inline]
    pub(crate) fn wrapping_strides(&self) -> [usize; R] {
        self.strides
    }
}
