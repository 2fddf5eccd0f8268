//! Borrowed runs of elements, on any device.

use super::transfer::{self, Kind, Start};
use super::{AsView, Buffer, host};
use crate::device::{HOST, Lane};
use crate::{Device, Element, Error, Result};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::ptr::NonNull;

/// What `&[T]` is to a `Vec`: a shared borrow of consecutive elements, on any device.
///
/// ```
/// let array = akern::Device::from_env()?.upload(&[1, 2, 3, 4])?;
/// assert_eq!(akern::sum(&array.view(2..)?)?, 7);
/// # Ok::<(), akern::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    /// The view's first element on the host; dangling elsewhere.
    pointer: NonNull<T>,
    buffer: Option<&'a Buffer>,
    /// The view's first element in `buffer`; zero on the host.
    offset: usize,
    len: usize,
    borrow: PhantomData<&'a [T]>,
}

// SAFETY: it stands for a `&[T]` or a `&Buffer`; within a `ViewMut`, `borrow` there adds what `&mut [T]` needs.
unsafe impl<T: Sync> Send for View<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for View<'_, T> {}

/// What `&mut [T]` is to a `Vec`: an exclusive borrow of consecutive elements, on any device.
///
/// ```
/// let mut array = akern::Device::from_env()?.upload(&[1, 2, 3, 4])?;
/// let (front, mut back) = array.view_mut(..)?.split_at_mut(2)?;
/// back.copy_from(&front)?;
/// assert_eq!(array.download()?, [1, 2, 1, 2]);
/// # Ok::<(), akern::Error>(())
/// ```
pub struct ViewMut<'a, T> {
    view: View<'a, T>,
    borrow: PhantomData<&'a mut [T]>,
}

/// The indices that `range` covers in a length of `len`.
#[inline]
pub(super) fn resolve(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => Some(start),
        Bound::Excluded(start) => start.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.checked_add(1),
        Bound::Excluded(&end) => Some(end),
        Bound::Unbounded => Some(len),
    };
    match (start, end) {
        (Some(start), Some(end)) if start <= end && end <= len => Ok(start..end),
        _ => Err(Error::InvalidRange {
            start: start.unwrap_or(usize::MAX),
            end: end.unwrap_or(usize::MAX),
            len,
        }),
    }
}

impl<'a, T: Element> View<'a, T> {
    /// # Safety
    ///
    /// For `'a`, `buffer` or else `pointer` holds `len` elements that may be read.
    #[inline]
    pub(super) unsafe fn new(pointer: NonNull<T>, buffer: Option<&'a Buffer>, len: usize) -> Self {
        Self { pointer, buffer, offset: 0, len, borrow: PhantomData }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds the elements.
    #[inline]
    pub fn device(&self) -> &'a Device {
        self.buffer.map_or(&HOST, Buffer::device)
    }

    /// The elements, if they are on the host.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        // SAFETY: without a buffer, the pointer holds `len` values that are borrowed for `'a`.
        self.buffer.is_none().then(|| unsafe { std::slice::from_raw_parts(self.pointer.as_ptr(), self.len) })
    }

    /// A part of this view.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRange`].
    #[inline]
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'a, T>> {
        resolve(range, self.len).map(|range| self.narrow(range))
    }

    /// `range` lies within the view.
    #[inline]
    fn narrow(mut self, range: Range<usize>) -> Self {
        match self.buffer {
            Some(_) => self.offset += range.start,
            // SAFETY: within the elements, or just past them.
            None => self.pointer = unsafe { self.pointer.add(range.start) },
        }
        Self { len: range.len(), ..self }
    }

    /// Waits for the elements, and copies them to the host.
    ///
    /// # Errors
    ///
    /// An earlier fault, not yet reported, of a launch that this thread made or that these elements depend on;
    /// [`Error::InvalidValue`] if the device holds a bad `bool` or enum.
    pub fn download(&self) -> Result<Vec<T>> {
        let mut values = host::reserve::<T>(self.len)?;
        let target = Start::Host(values.as_mut_ptr().cast());
        // SAFETY: the new `Vec` has room for them, and holds valid values if the copy succeeds.
        unsafe {
            transfer::copy(Kind::of::<T>(), self.len, self.start(), target, None, true)?;
            values.set_len(self.len);
        }
        Ok(values)
    }

    /// [`View::download`] into a slice of the same length. After an error, its values are unspecified.
    ///
    /// # Errors
    ///
    /// As there, or [`Error::LengthMismatch`].
    pub fn download_into(&self, target: &mut [T]) -> Result<()> {
        Error::check_length("the target of the download", self.len, target.len())?;
        ViewMut::from(target).copy_on(None, *self)
    }

    pub(super) fn start(&self) -> Start<'a> {
        match self.buffer {
            Some(buffer) => Start::Device(buffer, self.offset * size_of::<T>()),
            None => Start::Host(self.pointer.as_ptr().cast()),
        }
    }
}

impl<'a, T: Element> View<'a, T> {
    /// The view's first element on the host; dangling elsewhere.
    #[inline]
    pub(crate) fn pointer(&self) -> *const T {
        self.pointer.as_ptr()
    }

    /// `None` on the host.
    #[inline]
    pub(crate) fn buffer(&self) -> Option<&'a Buffer> {
        self.buffer
    }

    /// The view's first element in its buffer; zero on the host.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// As [`View::pointer`], and good for writing.
    #[inline]
    pub(crate) fn pointer(&self) -> *mut T {
        self.view.pointer.as_ptr()
    }

    /// As [`View::buffer`].
    #[inline]
    pub(crate) fn buffer(&self) -> Option<&'a Buffer> {
        self.view.buffer
    }

    /// As [`View::offset`].
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.view.offset
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// # Safety
    ///
    /// For `'a`, the elements may be written through `view`, and nothing else touches them.
    #[inline]
    pub(super) unsafe fn new(view: View<'a, T>) -> Self {
        Self { view, borrow: PhantomData }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.view.len
    }

    /// Whether it has no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.view.is_empty()
    }

    /// The device that holds the elements.
    #[inline]
    pub fn device(&self) -> &'a Device {
        self.view.device()
    }

    /// The elements, if they are on the host.
    #[inline]
    pub fn as_slice(&self) -> Option<&[T]> {
        self.view.as_slice()
    }

    /// The elements, if they are on the host.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        self.reborrow().into_slice()
    }

    /// The elements for the whole borrow, if they are on the host.
    #[inline]
    pub fn into_slice(self) -> Option<&'a mut [T]> {
        let View { pointer, buffer, len, .. } = self.view;
        // SAFETY: without a buffer, the pointer holds `len` values that this view alone has for `'a`.
        buffer.is_none().then(|| unsafe { std::slice::from_raw_parts_mut(pointer.as_ptr(), len) })
    }

    /// The same elements, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut { view: self.view, borrow: PhantomData }
    }

    #[inline]
    pub(super) fn shared(&self) -> View<'_, T> {
        self.view
    }

    /// A part of this view, to read.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRange`].
    #[inline]
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.view.view(range)
    }

    /// A part of this view, to write.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRange`].
    #[inline]
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.reborrow().into_view_mut(range)
    }

    /// A part of this view, for the whole borrow.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRange`].
    #[inline]
    pub fn into_view_mut(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self { view: self.view.view(range)?, borrow: PhantomData })
    }

    /// The elements before `middle`, and the rest. [`ViewMut::reborrow`] first, to have the whole back later.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRange`].
    #[inline]
    pub fn split_at_mut(self, middle: usize) -> Result<(Self, Self)> {
        let half = |view| Self { view, borrow: PhantomData };
        Ok((half(self.view.view(..middle)?), half(self.view.view(middle..)?)))
    }

    /// As [`View::download`].
    pub fn download(&self) -> Result<Vec<T>> {
        self.view.download()
    }

    /// As [`View::download_into`].
    pub fn download_into(&self, target: &mut [T]) -> Result<()> {
        self.view.download_into(target)
    }

    /// Overwrites the elements with a slice of the same length.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`].
    pub fn upload(&mut self, source: &[T]) -> Result<()> {
        self.copy_from(source)
    }

    /// Overwrites the elements with as many others, from any device.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`]. A copy out of one device into another can fail as [`View::download`] does.
    pub fn copy_from(&mut self, source: &(impl AsView<Element = T> + ?Sized)) -> Result<()> {
        self.copy_on(None, source.as_view())
    }

    /// Given a lane of this view's device, the copy goes there and does not wait.
    pub(crate) fn copy_on(&mut self, lane: Option<Lane>, source: View<'_, T>) -> Result<()> {
        Error::check_length("the source of the copy", self.len(), source.len)?;
        // SAFETY: the lengths are equal, and this view is exclusive, so the two do not overlap.
        unsafe { transfer::copy(Kind::of::<T>(), source.len, source.start(), self.view.start(), lane, false) }
    }
}

impl<'a, T: Element> From<&'a [T]> for View<'a, T> {
    #[inline]
    fn from(slice: &'a [T]) -> Self {
        // SAFETY: the slice's own elements and lifetime.
        unsafe { Self::new(NonNull::from(slice).cast(), None, slice.len()) }
    }
}

impl<'a, T: Element> From<&'a mut [T]> for ViewMut<'a, T> {
    #[inline]
    fn from(slice: &'a mut [T]) -> Self {
        let len = slice.len();
        // SAFETY: the slice's own elements and lifetime, by a pointer that may write.
        unsafe { Self::new(View::new(NonNull::from(slice).cast(), None, len)) }
    }
}

impl<T: Element> View<'_, T> {
    /// Shows where the elements are, not their values, which would mean a download.
    pub(super) fn describe(&self, name: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct(name).field("len", &self.len).field("device", self.device()).finish()
    }
}

impl<T: Element> fmt::Debug for View<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe("View", out)
    }
}

impl<T: Element> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view.describe("ViewMut", out)
    }
}
