//! wgpu's handles. akern opens one `wgpu::Device` for each adapter, which the other code must use too.
//!
//! This module needs the feature `wgpu`, except on macOS. Its types are those of [`api`].

/// The version of the `wgpu` crate that akern uses.
pub use ::wgpu as api;

use super::{Loan, backend, import, lend};
use crate::backends::wgpu::{ARRAY_USAGE, Session, Wgpu, raw_buffer};
use crate::{Array, Device, Element, Error, Queue, Result};

fn session(device: &Device) -> Result<&Session> {
    backend::<Wgpu>(device, "wgpu")?.session()
}

/// The `wgpu::Device` of `device`. It has all the adapter's limits, and the features that akern needs.
///
/// # Errors
///
/// [`Error::InvalidArgument`] for a device of another back end, as from every function here.
pub fn device(device: &Device) -> Result<api::Device> {
    Ok(session(device)?.device.clone())
}

/// Calls `work` with the device's one `wgpu::Queue`, and with each loan's buffer and its offset there in bytes.
///
/// What `work` submits counts as one command on `queue` that uses the loans. Nothing waits for the device. The buffers
/// can be bound as storage, and copied from and to. The offset of a view may not suit wgpu's alignments.
///
/// # Errors
///
/// [`Error::DeviceMismatch`] for a loan that is on another device than `queue`.
///
/// # Safety
///
/// `work` touches only the elements that are lent, writes only those of [`Loan::write`], and submits before it returns.
/// It does not destroy a buffer, or keep one for later work.
pub unsafe fn with_queue<const N: usize, R>(
    queue: &Queue,
    loans: [Loan<'_>; N],
    work: impl FnOnce(&api::Queue, [(api::Buffer, u64); N]) -> R,
) -> Result<R> {
    let session = session(queue.device())?;
    let place = |memory: &_, offset| (raw_buffer(memory).clone(), offset as u64);
    lend(queue, &loans, |_| (), place, |(), places| work(&session.queue, places))
}

/// An array of the first `len` elements of `buffer`, with no copy. Dropping it waits for the device.
///
/// # Errors
///
/// [`Error::InvalidArgument`] if the buffer lacks the usage `STORAGE`, `COPY_SRC` or `COPY_DST`, is smaller than the
/// elements rounded up to 8 bytes, or is larger than the device's largest allocation. A buffer of another [`device`]
/// gives [`Error::Driver`] when it is used.
///
/// # Safety
///
/// While the array lasts, others touch the buffer only through loans.
pub unsafe fn array_from_raw<T: Element>(
    device: &Device,
    buffer: api::Buffer,
    len: usize,
) -> Result<Array<T>> {
    session(device)?;
    let adopt = |bytes: usize| {
        let (size, largest) = (buffer.size() as usize, device.capabilities().largest_allocation());
        let needed = bytes.max(1).next_multiple_of(8);
        let complaint = if !buffer.usage().contains(ARRAY_USAGE) {
            format!("the buffer lacks the usage {:?}", ARRAY_USAGE - buffer.usage())
        } else if !(needed..=largest).contains(&size) {
            format!("the buffer has {size} bytes, and from {needed} to {largest} are needed")
        } else {
            return Ok(Box::new(buffer) as _);
        };
        Err(Error::InvalidArgument(complaint.into()))
    };
    // SAFETY: `adopt` checks the size, shaders need no alignment, and the handle keeps the buffer.
    unsafe { import(device, len, Box::new(()), adopt) }
}
