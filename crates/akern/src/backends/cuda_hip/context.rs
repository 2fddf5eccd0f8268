//! A device's context, and the objects that live in it.
//!
//! A driver's calls act on the thread's current context. Any thread may call akern, and may be using another context
//! itself, so each call makes ours current and then puts back what it found.

use super::driver::{self, Address, Calls, Driver, Own};
use super::library::{Failure, Object, output};
use crate::{Error, Result};
use std::ffi::{c_int, c_uint};
use std::sync::OnceLock;

/// The primary context of a device, which CUDA's runtime API and other libraries share. HIP has no other.
pub(super) struct Context {
    pub driver: &'static Driver,
    /// The name of the device.
    pub name: String,
    pub ordinal: c_int,
    pub device: c_int,
    /// Retained for good on first use, since it takes time and device memory that a mere listing should not.
    primary: OnceLock<Object>,
}

impl Context {
    /// Contexts last as long as the process, as devices do.
    pub fn new(driver: &'static Driver, name: String, ordinal: c_int, device: c_int) -> &'static Self {
        Box::leak(Box::new(Self { driver, name, ordinal, device, primary: OnceLock::new() }))
    }

    /// CUDA's handle of it; null on HIP.
    pub fn raw(&self) -> Result<Object, Failure> {
        let Own::Cuda(own) = &self.driver.own else { return Ok(Object::default()) };
        if let Some(&primary) = self.primary.get() {
            return Ok(primary);
        }
        // SAFETY: the device is the driver's own. Threads that race here retain the same context.
        let primary = output(|at| unsafe { own.retain_primary(at, self.device) })?;
        Ok(*self.primary.get_or_init(|| primary))
    }

    /// Runs `work` with this context current.
    pub fn enter<T>(&self, work: impl FnOnce(&Calls) -> Result<T, Failure>) -> Result<T, Failure> {
        let work = || work(&self.driver.calls);
        // SAFETY: each is given our own context, or the one that the driver says was current, which may be none.
        unsafe {
            match &self.driver.own {
                Own::Cuda(own) => {
                    switch(self.raw()?, output(|at| own.current(at))?, |to| own.set_current(to), work)
                }
                Own::Hip(own) => {
                    switch(self.ordinal, output(|at| own.current(at))?, |to| own.set_current(to), work)
                }
            }
        }
    }

    /// As [`Context::enter`], with akern's error.
    pub fn call<T>(&self, work: impl FnOnce(&Calls) -> Result<T, Failure>) -> Result<T> {
        self.enter(work).map_err(|failure| self.error(failure))
    }

    pub fn error(&self, failure: Failure) -> Error {
        let device = self.name.as_str().into();
        match failure.code {
            driver::OUT_OF_MEMORY => Error::OutOfMemory { device, requested: 0, limit: None },
            _ => Error::Driver { device, message: self.driver.explain(failure).into() },
        }
    }

    /// Frees something that queued work may still use. CUDA does not promise to wait for that itself.
    pub fn free_when_idle(&self, free: impl FnOnce(&Calls) -> Result<(), Failure>) {
        // Both fail only where the context is dead, or the process is ending, and then nothing is left to free.
        // SAFETY: the context is current.
        _ = self.enter(|calls| unsafe { calls.synchronize() }.and_then(|()| free(calls)));
    }

    /// Lets this device reach the memory of `peer` directly, if the hardware allows that.
    pub fn connect(&self, peer: &Self) -> Result<bool, Failure> {
        // SAFETY: both devices are the driver's own, ours is current, and the flags must be zero.
        self.enter(|calls| unsafe {
            if output(|at| calls.can_access_peer(at, self.device, peer.device))? == 0 {
                return Ok(false);
            }
            let enabled = match &self.driver.own {
                Own::Cuda(own) => own.enable_peer(peer.raw()?, 0),
                Own::Hip(own) => own.enable_peer(peer.ordinal, 0),
            };
            match enabled {
                Err(failure) if failure.code != driver::PEER_ACCESS_ALREADY_ENABLED => Err(failure),
                _ => Ok(true),
            }
        })
    }
}

fn switch<C: Copy + PartialEq, T>(
    ours: C,
    found: C,
    set: impl Fn(C) -> Result<(), Failure>,
    work: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    /// Restores on unwinding too, since `work` may be a user's.
    struct Restore<F: Fn()>(F);
    impl<F: Fn()> Drop for Restore<F> {
        fn drop(&mut self) {
            (self.0)();
        }
    }
    if found == ours {
        return work();
    }
    set(ours)?;
    // This fails only if its owner has destroyed the context that was found.
    let _restore = Restore(|| _ = set(found));
    work()
}

/// Memory on a device.
pub(super) struct Memory {
    pub context: &'static Context,
    pub address: Address,
    /// False where another library allocated it.
    is_ours: bool,
}

impl Memory {
    pub fn new(context: &'static Context, bytes: usize) -> Result<Self> {
        // SAFETY: it writes an address.
        match context.enter(|calls| output(|at| unsafe { calls.allocate(at, bytes) })) {
            Ok(address) => Ok(Self { context, address, is_ours: true }),
            Err(Failure { code: driver::OUT_OF_MEMORY, .. }) => Err(Error::OutOfMemory {
                device: context.name.as_str().into(),
                requested: bytes,
                limit: None,
            }),
            Err(failure) => Err(context.error(failure)),
        }
    }

    pub fn foreign(context: &'static Context, address: Address) -> Self {
        Self { context, address, is_ours: false }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.is_ours {
            // SAFETY: it was allocated in `new`, and nothing uses it now.
            self.context.free_when_idle(|calls| unsafe { calls.free(self.address) });
        }
    }
}

/// Page-locked host memory, which a device copies to and from at full speed while the host goes on.
pub(super) struct Pinned {
    context: &'static Context,
    pub start: *mut u8,
}

// SAFETY: it owns its allocation, and gives out only a raw pointer.
unsafe impl Send for Pinned {}
// SAFETY: as above.
unsafe impl Sync for Pinned {}

impl Pinned {
    pub fn new(context: &'static Context, bytes: usize) -> Result<Self, Failure> {
        // SAFETY: it writes a pointer.
        let start = context.enter(|calls| output(|at| unsafe { calls.allocate_pinned(at, bytes, 0) }))?;
        Ok(Self { context, start })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: it was allocated in `new`, and nothing uses it now.
        self.context.free_when_idle(|calls| unsafe { calls.free_pinned(self.start) });
    }
}

/// A point in a stream. It may be dropped before it is reached.
pub(super) struct Event {
    context: &'static Context,
    pub raw: Object,
}

impl Event {
    /// # Safety
    ///
    /// `stream` is a live stream of `context`.
    pub unsafe fn record(context: &'static Context, stream: Object, flags: c_uint) -> Result<Self, Failure> {
        // SAFETY: the event is new, and of the context of the caller's stream.
        context.enter(|calls| unsafe {
            let event = Self { context, raw: output(|at| calls.create_event(at, flags))? };
            calls.record_event(event.raw, stream).map(|()| event)
        })
    }

    pub fn wait(&self) -> Result<(), Failure> {
        // SAFETY: the event is live.
        self.context.enter(|calls| unsafe { calls.synchronize_event(self.raw) })
    }

    pub fn is_done(&self) -> Result<bool, Failure> {
        // SAFETY: the event is live.
        match self.context.enter(|calls| unsafe { calls.query_event(self.raw) }) {
            Err(Failure { code: driver::NOT_READY, .. }) => Ok(false),
            answer => answer.map(|()| true),
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it was made in `record`.
        _ = self.context.enter(|calls| unsafe { calls.destroy_event(self.raw) });
    }
}
