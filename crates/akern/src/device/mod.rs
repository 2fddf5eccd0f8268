//! Devices, their queues and their compiled kernels: all that is the same for every back end.

mod capabilities;
mod discovery;
mod disk_cache;
mod dump;
#[cfg(test)]
mod failure_tests;
mod faults;
mod pool;
mod program;
mod queue;
mod schedule;
#[cfg(test)]
mod tests;

pub use capabilities::{Capabilities, DeviceKind};
pub use discovery::AbsentBackend;
pub(crate) use disk_cache::CacheKey;
pub(crate) use pool::Block;
pub(crate) use program::{Arguments, Program};
pub use queue::{Event, Queue};
pub(crate) use schedule::{Command, Lane, Usage};

use crate::backends::Backend;
use crate::{Error, Result};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Where arrays live and kernels run: the CPU, or a device behind a driver.
///
/// Clones are cheap, and they and every other `Device` of the same name share one context and one cache of
/// compiled kernels. Many threads may use a device at once.
///
/// ```
/// let device = akern::Device::from_env()?;
/// let array = device.upload(&[1, 2, 3])?;
/// assert_eq!(array.download()?, [1, 2, 3]);
/// # Ok::<(), akern::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Option<Arc<Accelerator>>);

/// The CPU, for what needs to lend a device.
pub(crate) static HOST: Device = Device::cpu();

/// A device other than the host.
pub(crate) struct Accelerator {
    name: String,
    description: String,
    capabilities: Capabilities,
    pub backend: Box<dyn Backend>,
    pool: Mutex<pool::Pool>,
    schedule: Mutex<schedule::Schedule>,
    programs: program::Cache,
}

impl Device {
    /// The host's processor, which runs native code on rayon's threads. It loads no driver.
    #[inline]
    pub const fn cpu() -> Self {
        Self(None)
    }

    /// A new device, unequal to any other.
    pub(crate) fn with_backend(
        name: String,
        description: String,
        capabilities: Capabilities,
        backend: Box<dyn Backend>,
    ) -> Self {
        let (pool, schedule, programs) = Default::default();
        let accelerator = Accelerator { name, description, capabilities, backend, pool, schedule, programs };
        Self(Some(Arc::new(accelerator)))
    }

    /// Its name, as [`Device::named`] takes it: `cpu`, `opencl:0`.
    pub fn name(&self) -> &str {
        self.accelerator().map_or("cpu", |device| &device.name)
    }

    /// What it is, in its maker's words.
    pub fn description(&self) -> &str {
        match self.accelerator() {
            Some(device) => &device.description,
            None => capabilities::host_description(),
        }
    }

    /// Whether this is [`Device::cpu`], whose arrays are ordinary memory.
    #[inline]
    pub fn is_host(&self) -> bool {
        self.0.is_none()
    }

    /// What it can do, and its limits.
    pub fn capabilities(&self) -> &Capabilities {
        match self.accelerator() {
            Some(device) => &device.capabilities,
            None => Capabilities::host(),
        }
    }

    /// Waits for all work on all its queues.
    ///
    /// # Errors
    ///
    /// The first fault, not yet reported, of the launches that this thread made.
    pub fn synchronize(&self) -> Result<()> {
        let Some(device) = self.accelerator() else { return Ok(()) };
        device.drain()?;
        device.take_fault(Lane::DEFAULT, None)
    }

    /// Fails unless `other` is this device.
    #[inline]
    pub(crate) fn check_same(&self, other: &Device) -> Result<()> {
        if self == other { Ok(()) } else { Err(self.mismatch(other)) }
    }

    #[cold]
    pub(crate) fn mismatch(&self, other: &Device) -> Error {
        Error::DeviceMismatch { expected: self.name().into(), found: other.name().into() }
    }

    #[cold]
    pub(crate) fn out_of_memory(&self, requested: usize, limit: Option<usize>) -> Error {
        Error::OutOfMemory { device: self.name().into(), requested, limit }
    }

    #[inline]
    pub(crate) fn accelerator(&self) -> Option<&Accelerator> {
        self.0.as_deref()
    }

    #[inline]
    fn address(&self) -> usize {
        self.0.as_ref().map_or(0, |device| Arc::as_ptr(device).addr())
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Device").field(&self.name()).finish()
    }
}

/// Locks through poison: one thread's panic must not take a shared device from the others.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
