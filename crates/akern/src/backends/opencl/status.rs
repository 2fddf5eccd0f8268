//! Status buffers: one for each launch in flight, so that a fault is never another launch's.
//!
//! A read of the header is queued behind the kernel, and looked at only when the launch is known to have finished.

use super::program::Program;
use super::{Memory, OpenCl};
use crate::Result;
use crate::backends::Report;
use crate::device::lock;
use akern_ir::emit::status::{HEADER_BYTES, Header};
use opencl3::command_queue::{CommandQueue, enqueue_read_buffer};
use opencl3::event::Event;
use opencl3::memory::ClMem;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use std::ptr::null;
use std::sync::Arc;

/// The most idle buffers with room for printed lines that are kept, since each is large.
const IDLE_PRINTING: usize = 2;

/// Idle status buffers. There are never more than the launches that were once in flight together.
#[derive(Default)]
pub(super) struct Pool {
    headers: Vec<Status>,
    printing: Vec<Status>,
}

impl Pool {
    fn suiting(&mut self, bytes: usize) -> &mut Vec<Status> {
        if bytes == HEADER_BYTES { &mut self.headers } else { &mut self.printing }
    }
}

pub(super) struct Status {
    pub memory: Memory,
    bytes: usize,
    is_clear: bool,
}

/// The status of a launch that may not have finished.
pub(super) struct InFlight {
    status: Status,
    header: Landing,
    program: Arc<Program>,
}

/// Host memory that a queued read fills.
struct Landing {
    bytes: Vec<u8>,
    read: Event,
}

impl Drop for Landing {
    fn drop(&mut self) {
        // The read has finished, except after a driver's failure. Even the wait can fail then, and leave it queued.
        if self.read.wait().is_err() {
            std::mem::forget(std::mem::take(&mut self.bytes));
        }
    }
}

impl OpenCl {
    /// A status buffer of `bytes`, which is clear for the next command on `queue`.
    pub(super) fn clear_status(&self, queue: &CommandQueue, bytes: usize) -> Result<Status> {
        let idle = lock(&self.idle_statuses).suiting(bytes).pop();
        let status = match idle {
            Some(status) => status,
            None => Status { memory: self.memory(bytes, None)?, bytes, is_clear: false },
        };
        if !status.is_clear {
            self.zero_raw(queue, &status.memory, HEADER_BYTES)?;
        }
        Ok(status)
    }

    /// Queues the read of the header.
    pub(super) fn fetch_status(
        &self,
        queue: &CommandQueue,
        status: Status,
        program: &Arc<Program>,
    ) -> Result<InFlight> {
        let mut bytes = vec![0u8; HEADER_BYTES];
        let (memory, target) = (status.memory.get(), bytes.as_mut_ptr().cast());
        // SAFETY: the `Landing` keeps `bytes`, untouched, until the read has finished.
        let read = unsafe {
            enqueue_read_buffer(queue.get(), memory, CL_NON_BLOCKING, 0, HEADER_BYTES, target, 0, null())
        };
        let read = Event::new(read.map_err(self.failed("clEnqueueReadBuffer"))?);
        Ok(InFlight { status, header: Landing { bytes, read }, program: program.clone() })
    }

    pub(super) fn read_status(&self, InFlight { mut status, header, program }: InFlight) -> Result<Report> {
        header.read.wait().map_err(self.failed("clWaitForEvents"))?;
        let header = Header::read(&std::array::from_fn(|at| header.bytes[at]));
        let mut records = vec![0; header.print_bytes];
        if header.print_bytes > 0 {
            let queue = &self.session()?.service_queue;
            // SAFETY: the read blocks, so `records` outlives it.
            unsafe {
                queue.enqueue_read_buffer(&status.memory, CL_BLOCKING, HEADER_BYTES, &mut records, &[])
            }
            .map_err(self.failed("clEnqueueReadBuffer"))?;
        }

        status.is_clear = header.is_clear();
        let mut pool = lock(&self.idle_statuses);
        pool.suiting(status.bytes).push(status);
        pool.printing.truncate(IDLE_PRINTING);
        Ok(program.generated.report(&self.name, &header, &records))
    }
}
