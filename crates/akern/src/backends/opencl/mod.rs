//! The OpenCL back end. The driver is loaded at run time, and version 1.2 is enough.
//!
//! The driver counts references to its objects, and keeps each until the commands that use it have finished, so
//! any handle may be dropped at any time.

mod discovery;
mod interop;
mod khronos;
mod program;
mod status;
mod subgroups;

pub(crate) use discovery::discover;

use super::{At, Backend, Compiled, Handle, Launch, Report, unpack};
use crate::{Capabilities, Error, Result};
use akern_ir::emit::OpenClSubgroups;
use akern_ir::{Features, Kernel};
use opencl3::command_queue::{self as cl, CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
    ClError,
};
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_NON_BLOCKING, cl_event, cl_mem};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

type Memory = opencl3::memory::Buffer<u8>;

/// One OpenCL device.
pub(crate) struct OpenCl {
    name: String,
    device: opencl3::device::Device,
    features: Features,
    subgroups: Option<OpenClSubgroups>,
    /// The versions of the platform and the driver, and the device's model, which key the cache on disk.
    compiler: String,
    model: String,
    /// Whether it can round `f32` division and square roots correctly.
    rounds_correctly: bool,
    /// False for PoCL, which has a cache of its own, and compiles a kernel a second time to give its binary.
    stores_binaries: bool,
    capabilities: Capabilities,
    /// Made on first use, since a context takes time and device memory that a mere listing should not.
    session: OnceLock<Result<Session>>,
    idle_statuses: Mutex<status::Pool>,
}

struct Session {
    context: Context,
    /// For reading what finished kernels printed, without waiting behind later ones.
    service_queue: CommandQueue,
}

pub(crate) fn raw_queue(queue: &Handle) -> opencl3::types::cl_command_queue {
    unpack::<CommandQueue>(queue).get()
}

pub(crate) fn raw_memory(memory: &Handle) -> cl_mem {
    unpack::<Memory>(memory).get()
}

impl OpenCl {
    /// Makes an error of the code that `call` returned.
    fn failed<E: Into<ClError>>(&self, call: &'static str) -> impl Fn(E) -> Error {
        move |code| {
            let code = code.into();
            if code.0 == CL_MEM_OBJECT_ALLOCATION_FAILURE {
                return self.out_of_memory(0);
            }
            let message = format!("{call} returned {code} ({})", code.0);
            Error::Driver { device: self.name.as_str().into(), message: message.into() }
        }
    }

    fn out_of_memory(&self, requested: usize) -> Error {
        Error::OutOfMemory { device: self.name.as_str().into(), requested, limit: None }
    }

    /// Releases the event of a command on `bytes` of memory, which the driver may have only now tried to allocate.
    fn enqueued(&self, call: &'static str, bytes: usize, event: Result<cl_event, i32>) -> Result<()> {
        match event.map(Event::new) {
            Ok(_) => Ok(()),
            Err(CL_MEM_OBJECT_ALLOCATION_FAILURE) => Err(self.out_of_memory(bytes)),
            Err(code) => Err(self.failed(call)(code)),
        }
    }

    fn session(&self) -> Result<&Session> {
        let open = || {
            let context = Context::from_device(&self.device).map_err(self.failed("clCreateContext"))?;
            Ok(Session { service_queue: self.queue_in(&context)?, context })
        };
        self.session.get_or_init(open).as_ref().map_err(Error::clone)
    }

    // The call's replacement needs OpenCL 2.0, which Apple's driver and several others lack.
    #[allow(deprecated)]
    fn queue_in(&self, context: &Context) -> Result<CommandQueue> {
        let queue = CommandQueue::create_default(context, CL_QUEUE_PROFILING_ENABLE);
        queue.map_err(self.failed("clCreateCommandQueue"))
    }

    /// Memory of `bytes`, which starts as `contents` if that is given, and is as long.
    fn memory(&self, bytes: usize, contents: Option<&[u8]>) -> Result<Memory> {
        let (flags, source) = match contents {
            Some(contents) => (CL_MEM_COPY_HOST_PTR, contents[..bytes].as_ptr().cast_mut().cast()),
            None => (0, null_mut()),
        };
        // SAFETY: the driver only reads the `bytes` at `source`, and does so before it returns.
        let memory =
            unsafe { Memory::create(&self.session()?.context, CL_MEM_READ_WRITE | flags, bytes, source) };
        memory.map_err(|error| match error.0 {
            CL_INVALID_BUFFER_SIZE
            | CL_MEM_OBJECT_ALLOCATION_FAILURE
            | CL_OUT_OF_HOST_MEMORY
            | CL_OUT_OF_RESOURCES => self.out_of_memory(bytes),
            _ => self.failed("clCreateBuffer")(error),
        })
    }

    fn flush(&self, queue: &CommandQueue) -> Result<()> {
        queue.flush().map_err(self.failed("clFlush"))
    }

    fn zero_raw(&self, queue: &CommandQueue, memory: &Memory, bytes: usize) -> Result<()> {
        let pattern = (&0u32 as *const u32).cast();
        // SAFETY: the driver copies the pattern before it returns, and checks the range.
        let event =
            unsafe { cl::enqueue_fill_buffer(queue.get(), memory.get(), pattern, 4, 0, bytes, 0, null()) };
        self.enqueued("clEnqueueFillBuffer", bytes, event)
    }
}

impl Backend for OpenCl {
    fn allocate(&self, bytes: usize) -> Result<Handle> {
        Ok(Box::new(self.memory(bytes, None)?))
    }

    fn create_queue(&self) -> Result<Handle> {
        Ok(Box::new(self.queue_in(&self.session()?.context)?))
    }

    fn compile(&self, kernel: &Kernel) -> Result<Compiled> {
        self.build(kernel)
    }

    unsafe fn write(&self, queue: &Handle, source: *const u8, target: At<'_>, bytes: usize) -> Result<()> {
        let (queue, memory) = (raw_queue(queue), raw_memory(target.memory));
        // SAFETY: the caller keeps `source` until the command has finished.
        let event = unsafe {
            cl::enqueue_write_buffer(
                queue,
                memory,
                CL_NON_BLOCKING,
                target.offset,
                bytes,
                source.cast(),
                0,
                null(),
            )
        };
        self.enqueued("clEnqueueWriteBuffer", bytes, event)
    }

    unsafe fn read(&self, queue: &Handle, source: At<'_>, target: *mut u8, bytes: usize) -> Result<()> {
        let (queue, memory) = (raw_queue(queue), raw_memory(source.memory));
        // SAFETY: the caller keeps `target` until the command has finished.
        let event = unsafe {
            cl::enqueue_read_buffer(
                queue,
                memory,
                CL_NON_BLOCKING,
                source.offset,
                bytes,
                target.cast(),
                0,
                null(),
            )
        };
        self.enqueued("clEnqueueReadBuffer", bytes, event)
    }

    fn copy(&self, queue: &Handle, source: At<'_>, target: At<'_>, bytes: usize) -> Result<()> {
        let (from, to) = (raw_memory(source.memory), raw_memory(target.memory));
        // SAFETY: the handles are live, and the driver checks the ranges.
        let event = unsafe {
            cl::enqueue_copy_buffer(
                raw_queue(queue),
                from,
                to,
                source.offset,
                target.offset,
                bytes,
                0,
                null(),
            )
        };
        self.enqueued("clEnqueueCopyBuffer", bytes, event)
    }

    fn zero(&self, queue: &Handle, memory: &Handle, bytes: usize) -> Result<()> {
        self.zero_raw(unpack(queue), unpack(memory), bytes)
    }

    fn launch(&self, queue: &Handle, launch: &Launch<'_>) -> Result<Option<Handle>> {
        Ok(self.start(unpack(queue), launch)?.map(|status| Box::new(status) as Handle))
    }

    fn report(&self, status: Handle) -> Report {
        let status = status.downcast().expect("a handle goes back only to the back end that made it");
        self.read_status(*status).unwrap_or_else(|error| Report { error: Some(error), lines: Vec::new() })
    }

    fn record(&self, queue: &Handle) -> Result<Handle> {
        let queue = unpack::<CommandQueue>(queue);
        // SAFETY: it is given no events.
        let event = unsafe { queue.enqueue_marker_with_wait_list(&[]) };
        let event = event.map_err(self.failed("clEnqueueMarkerWithWaitList"))?;
        self.flush(queue)?;
        Ok(Box::new(event))
    }

    fn wait_for(&self, queue: &Handle, event: &Handle) -> Result<()> {
        let events = [unpack::<Event>(event).get()];
        // SAFETY: the event is live, and of the same context.
        let barrier = unsafe { unpack::<CommandQueue>(queue).enqueue_barrier_with_wait_list(&events) };
        barrier.map(drop).map_err(self.failed("clEnqueueBarrierWithWaitList"))
    }

    fn wait(&self, event: &Handle) -> Result<()> {
        unpack::<Event>(event).wait().map_err(self.failed("clWaitForEvents"))
    }

    fn finish(&self, queue: &Handle) {
        // The caller already has an error to return, and a queue that cannot finish runs nothing more.
        _ = unpack::<CommandQueue>(queue).finish();
    }

    fn is_done(&self, event: &Handle) -> Result<bool> {
        let status = unpack::<Event>(event).command_execution_status();
        match status.map_err(self.failed("clGetEventInfo"))?.0 {
            code @ ..0 => Err(self.failed("a queued command")(code)),
            status => Ok(status == CL_COMPLETE),
        }
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let time = |event| {
            unpack::<Event>(event).profiling_command_end().map_err(self.failed("clGetEventProfilingInfo"))
        };
        Ok(Duration::from_nanos(time(end)?.saturating_sub(time(start)?)))
    }
}
