//! Owned arrays, and how a device makes them.

use super::block::{Block, Storage};
use super::host;
use super::transfer::{self, Kind, Start};
use super::{AsView, View, ViewMut, layout};
use crate::{Device, Element, Result};
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::ptr::NonNull;

/// A fixed number of elements on one [`Device`], made by [`Device::upload`] or [`Device::zeros`].
///
/// The host cannot index it: [`download`](Array::download) it, or on the CPU use [`as_slice`](Array::as_slice).
/// It may be dropped while work on it is still in flight.
///
/// ```
/// let mut array = akern::Device::from_env()?.zeros::<i32>(4)?;
/// array.view_mut(1..3)?.upload(&[7, 8])?;
/// assert_eq!(array.download()?, [0, 7, 8, 0]);
/// # Ok::<(), akern::Error>(())
/// ```
pub struct Array<T> {
    block: Block,
    len: usize,
    element: PhantomData<T>,
}

impl Block {
    /// Room for `len` elements. On the host it is `zeroed`, or else uninitialised.
    fn of(device: &Device, kind: Kind, len: usize, zeroed: bool) -> Result<Self> {
        Self::allocate(device, len.saturating_mul(kind.size), kind.align, zeroed)
    }

    /// # Safety
    ///
    /// It has room for `len` elements, and is aligned for them. On the host, none is read until it is valid.
    pub(crate) unsafe fn into_array<T>(self, len: usize) -> Array<T> {
        Array { block: self, len, element: PhantomData }
    }

    fn zeros(device: &Device, kind: Kind, len: usize) -> Result<Self> {
        let block = Self::of(device, kind, len, true)?;
        let bytes = len * kind.size;
        match (&block.storage, layout::zero_pattern(&(kind.ty)()).filter(|_| bytes > 0)) {
            (Storage::Host(_), None) => {}
            (Storage::Host(memory), Some(pattern)) => {
                // SAFETY: the zeroed bytes that were just allocated.
                host::fill(
                    unsafe { std::slice::from_raw_parts_mut(memory.start().as_ptr(), bytes) },
                    &pattern,
                );
            }
            (Storage::Device(buffer), None) => buffer.zero()?,
            (Storage::Device(buffer), Some(pattern)) => buffer.fill(pattern, bytes)?,
        }
        Ok(block)
    }

    /// # Safety
    ///
    /// `source` holds `len` values of `kind`.
    unsafe fn copied(device: &Device, kind: Kind, len: usize, source: Start<'_>) -> Result<Self> {
        let block = Self::of(device, kind, len, false)?;
        let target = match &block.storage {
            Storage::Host(memory) => Start::Host(memory.start().as_ptr()),
            Storage::Device(buffer) => Start::Device(buffer, 0),
        };
        // SAFETY: the caller's source, and new room for as much, which is dropped after an error.
        unsafe { transfer::copy(kind, len, source, target, None, true)? };
        Ok(block)
    }
}

impl Device {
    /// A new array that holds a copy of `values`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Array<T>> {
        self.copy_of(values.as_view())
    }

    /// A new array of `len` elements that are zero in every field. An enum that has no variant numbered 0 takes
    /// its first.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Array<T>> {
        Ok(Array { block: Block::zeros(self, Kind::of::<T>(), len)?, len, element: PhantomData })
    }

    /// A new array for scratch or results, to be written before it is read. On the host, where it can become a
    /// slice, it holds zeros; large ones are fresh pages, and cost nothing until they are touched.
    pub(crate) fn uninit<T: Element>(&self, len: usize) -> Result<Array<T>> {
        if self.is_host() {
            return self.zeros(len);
        }
        Ok(Array { block: Block::of(self, Kind::of::<T>(), len, false)?, len, element: PhantomData })
    }

    /// A new array that holds a copy of `source`, which is on any device.
    pub(crate) fn copy_of<T: Element>(&self, source: View<'_, T>) -> Result<Array<T>> {
        // SAFETY: a view holds its length in values.
        let block = unsafe { Block::copied(self, Kind::of::<T>(), source.len(), source.start())? };
        Ok(Array { block, len: source.len(), element: PhantomData })
    }
}

impl<T: Element> Array<T> {
    pub(crate) fn into_block(self) -> Block {
        self.block
    }

    #[inline]
    pub(super) fn whole(&self) -> View<'_, T> {
        let (pointer, buffer) = match &self.block.storage {
            Storage::Host(memory) => (memory.start().cast(), None),
            Storage::Device(buffer) => (NonNull::dangling(), Some(buffer)),
        };
        // SAFETY: the storage holds `len` values, and is borrowed.
        unsafe { View::new(pointer, buffer, self.len) }
    }

    #[inline]
    pub(super) fn whole_mut(&mut self) -> ViewMut<'_, T> {
        // SAFETY: the array is borrowed exclusively, and its pointer is the allocator's own, which may write.
        unsafe { ViewMut::new(self.whole()) }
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

    /// The device that holds it.
    #[inline]
    pub fn device(&self) -> &Device {
        self.whole().device()
    }

    /// The elements, if they are on the host.
    #[inline]
    pub fn as_slice(&self) -> Option<&[T]> {
        self.whole().as_slice()
    }

    /// The elements, if they are on the host.
    #[inline]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        self.whole_mut().into_slice()
    }

    /// A part of the array, to read.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRange`](crate::Error::InvalidRange).
    #[inline]
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.whole().view(range)
    }

    /// A part of the array, to write.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRange`](crate::Error::InvalidRange).
    #[inline]
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.whole_mut().into_view_mut(range)
    }

    /// Waits for the elements, and copies them to the host.
    ///
    /// # Errors
    ///
    /// As for [`View::download`].
    pub fn download(&self) -> Result<Vec<T>> {
        self.whole().download()
    }

    /// As [`View::download_into`].
    pub fn download_into(&self, target: &mut [T]) -> Result<()> {
        self.whole().download_into(target)
    }

    /// Overwrites the elements with a slice of the same length.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`](crate::Error::LengthMismatch).
    pub fn upload(&mut self, source: &[T]) -> Result<()> {
        self.copy_from(source)
    }

    /// Overwrites the elements with as many others, from any device.
    ///
    /// # Errors
    ///
    /// As for [`ViewMut::copy_from`].
    pub fn copy_from(&mut self, source: &(impl AsView<Element = T> + ?Sized)) -> Result<()> {
        self.whole_mut().copy_from(source)
    }

    /// A copy, on the same device.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn try_clone(&self) -> Result<Self> {
        self.device().copy_of(self.whole())
    }
}

impl<T: Element> fmt::Debug for Array<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.whole().describe("Array", out)
    }
}
