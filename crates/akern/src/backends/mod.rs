//! The back ends. The CPU runs native code; every other implements [`Backend`] and has a row in [`FAMILIES`].
//!
//! A back end only talks to its driver. The kernel cache, the limits, the order between queues and the routing
//! of faults are the same for all, and live in [`crate::device`].

mod generated;

pub(crate) mod check;
#[allow(missing_docs)]
pub(crate) mod cpu;
pub(crate) mod cuda_hip;
pub(crate) mod opencl;
#[cfg(any(feature = "wgpu", target_os = "macos"))]
pub(crate) mod wgpu;

use crate::{Device, Error, Result};
use akern_ir::Kernel;
use std::any::Any;
use std::time::Duration;

/// Something that a back end made and gets back: memory, a queue, a program, an event or a launch's status.
/// Dropping one while queued work still uses it must be safe.
pub(crate) type Handle = Box<dyn Any + Send + Sync>;

/// What is in a handle, for the back end that made it.
fn unpack<T: Any>(handle: &Handle) -> &T {
    handle.downcast_ref().expect("a handle goes back only to the back end that made it")
}

/// A kind of driver.
pub(crate) struct Family {
    /// The part of a device's name before the colon.
    pub name: &'static str,
    /// Lists its devices, each made by [`Device::with_backend`] and named `name:index`, or says why it has
    /// none. It is called once at most.
    pub discover: fn() -> Result<Vec<Device>, String>,
}

/// Every back end but the CPU, in the order in which `best` prefers them.
pub(crate) const FAMILIES: [Family; 5] = [
    Family { name: "cuda", discover: || cuda_hip::discover(cuda_hip::Vendor::Cuda) },
    Family { name: "hip", discover: || cuda_hip::discover(cuda_hip::Vendor::Hip) },
    Family { name: "opencl", discover: opencl::discover },
    Family { name: "wgpu", discover: wgpu::discover },
    Family { name: "check", discover: check::discover },
];

#[cfg(not(any(feature = "wgpu", target_os = "macos")))]
mod wgpu {
    pub(super) fn discover() -> Result<Vec<crate::Device>, String> {
        Err("akern was built without its feature `wgpu`".into())
    }
}

/// One device behind a driver.
///
/// Commands on one queue run in order, and may still be running when the call returns. Commands are submitted
/// by one thread at a time, though not always the same; the other methods are called from many at once. Sizes
/// and offsets are in bytes, are in range, and no size is zero.
pub(crate) trait Backend: Any + Send + Sync {
    /// Memory with unspecified contents. `bytes` is a multiple of 4, within the device's limits.
    fn allocate(&self, bytes: usize) -> Result<Handle>;

    /// The pool gives `memory` to a new array, for which its contents are unspecified again. Commands on it may
    /// still be running.
    fn reuse(&self, _memory: &Handle) {}

    fn create_queue(&self) -> Result<Handle>;

    /// Runs the passes that the device needs, and compiles the result.
    fn compile(&self, kernel: &Kernel) -> Result<Compiled>;

    /// A command that copies from the host.
    ///
    /// # Safety
    ///
    /// `source` holds `bytes` initialised bytes, which stay as they are until the command has finished.
    unsafe fn write(&self, queue: &Handle, source: *const u8, target: At<'_>, bytes: usize) -> Result<()>;

    /// A command that copies to the host.
    ///
    /// # Safety
    ///
    /// `target` has room for `bytes`, which nothing else touches until the command has finished.
    unsafe fn read(&self, queue: &Handle, source: At<'_>, target: *mut u8, bytes: usize) -> Result<()>;

    /// A command that copies between ranges that do not overlap, perhaps of the same memory.
    fn copy(&self, queue: &Handle, source: At<'_>, target: At<'_>, bytes: usize) -> Result<()>;

    /// Whether the source of a [`Backend::copy`] may be memory of `other`, another device.
    fn reaches(&self, _other: &dyn Backend) -> bool {
        false
    }

    /// A command that zeroes the first `bytes` of an allocation, a multiple of 4.
    fn zero(&self, queue: &Handle, memory: &Handle, bytes: usize) -> Result<()>;

    /// A command that runs a kernel. Returns a status for [`Backend::report`], unless it has nothing to tell.
    /// [`Error::OutOfMemory`] means that no part of the kernel has started, so that it can be tried again.
    fn launch(&self, queue: &Handle, launch: &Launch<'_>) -> Result<Option<Handle>>;

    /// What a launch has to tell. It has finished, and an event after it has been waited for.
    fn report(&self, status: Handle) -> Report;

    /// A command that marks a point in the queue, and sees that the commands before it get started.
    fn record(&self, queue: &Handle) -> Result<Handle>;

    /// A command that holds the queue until an event of another queue is done.
    fn wait_for(&self, queue: &Handle, event: &Handle) -> Result<()>;

    /// Blocks until the event is done.
    fn wait(&self, event: &Handle) -> Result<()>;

    /// Blocks until the queue is empty or dead. The last resort, for when another call has failed.
    fn finish(&self, queue: &Handle);

    fn is_done(&self, event: &Handle) -> Result<bool>;

    /// The device's time between two events that are done; zero if `end` came first.
    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration>;
}

/// A byte offset into an allocation.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    pub memory: &'a Handle,
    pub offset: usize,
}

/// A kernel that is ready to launch.
pub(crate) struct Compiled {
    pub program: Handle,
    /// The most items in a workgroup of this kernel.
    pub largest_group: usize,
    /// The local memory that it takes before any that is sized at launch.
    pub local_bytes: usize,
}

/// A launch that has been checked against the kernel and the device's limits.
pub(crate) struct Launch<'a> {
    pub program: &'a Handle,
    /// Items on each axis, none zero. The last axis varies fastest.
    pub range: &'a [usize],
    /// Items of a workgroup on each axis, none zero.
    pub group: &'a [usize],
    /// The block of uniform values.
    pub bytes: &'a [u8],
    /// The memory for each global binding.
    pub memories: &'a [&'a Handle],
    /// The bytes for each binding of local memory. They may be zero.
    pub local_bytes: &'a [usize],
}

/// What a finished launch has to tell.
#[derive(Default)]
pub(crate) struct Report {
    /// Its fault, if it had one.
    pub error: Option<Error>,
    /// What it printed.
    pub lines: Vec<String>,
}
