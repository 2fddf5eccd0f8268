//! The `cuda` and `hip` back ends. The two APIs are near twins, so one implementation drives both, through tables of
//! functions that are loaded at run time.

mod compiler;
mod context;
mod discovery;
mod driver;
mod interop;
mod library;
mod program;
mod staging;
mod status;

pub(crate) use discovery::discover;
pub(crate) use interop::raw_stream;
pub(crate) use library::{Object, Vendor};

use super::{At, Backend, Compiled, Handle, Launch, Report, unpack};
use crate::device::lock;
use crate::{Capabilities, Result};
use akern_ir::Kernel;
use compiler::Compiler;
use context::{Context, Event, Memory};
use driver::{Address, Own};
use library::{Failure, output};
use staging::Ring;
use status::Sheets;
use std::any::Any;
use std::collections::HashMap;
use std::ffi::c_int;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// One GPU of NVIDIA's or AMD's.
pub(crate) struct Gpu {
    context: &'static Context,
    /// Its maker's name for it, with its architecture.
    model: String,
    compiler: Compiler,
    capabilities: Capabilities,
    /// The most local memory whose size a kernel's source can fix.
    static_local_memory: usize,
    /// Whether it reaches the memory of the device of each ordinal that has been tried.
    peers: Mutex<HashMap<c_int, bool>>,
}

struct Stream {
    context: &'static Context,
    raw: Object,
    ring: Mutex<Ring>,
    sheets: Mutex<Sheets>,
}

impl Stream {
    fn synchronize(&self) -> Result<(), Failure> {
        // SAFETY: the stream is live.
        self.context.enter(|calls| unsafe { calls.synchronize_stream(self.raw) })
    }

    /// Ends these `pieces` of its transfers, which the device has either `moved` or failed at. A failure leaves earlier ones
    /// alone, since their threads may have seen them moved, and be about to land them.
    fn settle(&self, pieces: Range<u64>, moved: bool) {
        let mut ring = lock(&self.ring);
        if moved { ring.land(pieces.end) } else { ring.abandon(pieces) }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: it was made in `create_queue`, and the driver lets its work finish.
        _ = self.context.enter(|calls| unsafe { calls.destroy_stream(self.raw) });
    }
}

/// An event, and the pieces of transfers since the event before, unless their stream's ring was empty.
struct Point {
    event: Event,
    transfers: Option<(Arc<Stream>, Range<u64>)>,
}

impl Point {
    fn settle(&self, moved: bool) {
        self.transfers.iter().for_each(|(stream, pieces)| stream.settle(pieces.clone(), moved));
    }
}

/// Where an allocation starts.
pub(crate) fn address(memory: &Handle) -> Address {
    unpack::<Memory>(memory).address
}

fn address_of(at: At<'_>) -> Address {
    address(at.memory) + at.offset
}

fn stream(queue: &Handle) -> &Arc<Stream> {
    unpack(queue)
}

impl Backend for Gpu {
    fn allocate(&self, bytes: usize) -> Result<Handle> {
        Ok(Box::new(Memory::new(self.context, bytes)?))
    }

    fn create_queue(&self) -> Result<Handle> {
        let context = self.context;
        // Without the flag, it would take turns with whatever other libraries put on the default stream.
        // SAFETY: it writes a handle.
        let raw = context
            .call(|calls| output(|at| unsafe { calls.create_stream(at, driver::STREAM_NON_BLOCKING) }))?;
        let (ring, sheets) = (Ring::new(context, raw).into(), Sheets::new(context, raw).into());
        Ok(Box::new(Arc::new(Stream { context, raw, ring, sheets })))
    }

    fn compile(&self, kernel: &Kernel) -> Result<Compiled> {
        self.build(kernel)
    }

    unsafe fn write(&self, queue: &Handle, source: *const u8, target: At<'_>, bytes: usize) -> Result<()> {
        // SAFETY: the caller's ranges.
        let started = unsafe { lock(&stream(queue).ring).upload(source, address_of(target), bytes) };
        started.map_err(|failure| self.context.error(failure))
    }

    unsafe fn read(&self, queue: &Handle, source: At<'_>, target: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's ranges. It learns that the command has finished only from a call that lands it.
        let started = unsafe { lock(&stream(queue).ring).download(address_of(source), target, bytes) };
        started.map_err(|failure| self.context.error(failure))
    }

    fn copy(&self, queue: &Handle, source: At<'_>, target: At<'_>, bytes: usize) -> Result<()> {
        let (ours, theirs) = (self.context, unpack::<Memory>(source.memory).context);
        let (from, to, stream) = (address_of(source), address_of(target), stream(queue).raw);
        // SAFETY: both ranges are live memory of the contexts that are named.
        ours.call(|calls| unsafe {
            match &ours.driver.own {
                _ if std::ptr::eq(ours, theirs) => calls.copy(to, from, bytes, stream),
                Own::Cuda(own) => own.copy_peer(to, ours.raw()?, from, theirs.raw()?, bytes, stream),
                Own::Hip(own) => own.copy_peer(to, ours.ordinal, from, theirs.ordinal, bytes, stream),
            }
        })
    }

    fn reaches(&self, other: &dyn Backend) -> bool {
        let peer = (other as &dyn Any).downcast_ref::<Self>().filter(|peer| peer.vendor() == self.vendor());
        peer.is_some_and(|Self { context: peer, .. }| {
            // A failure, such as too many peers, leaves the way through the host.
            *lock(&self.peers)
                .entry(peer.ordinal)
                .or_insert_with(|| self.context.connect(peer).unwrap_or(false))
        })
    }

    fn zero(&self, queue: &Handle, memory: &Handle, bytes: usize) -> Result<()> {
        // SAFETY: the allocation has that many words.
        self.context
            .call(|calls| unsafe { calls.fill_words(address(memory), 0, bytes / 4, stream(queue).raw) })
    }

    fn launch(&self, queue: &Handle, launch: &Launch<'_>) -> Result<Option<Handle>> {
        Ok(self.start(stream(queue), launch)?.map(|flight| Box::new(flight) as Handle))
    }

    fn report(&self, status: Handle) -> Report {
        // SAFETY: the caller has waited for an event after the launch.
        unsafe { self.read_status(unpack(&status)) }
    }

    fn record(&self, queue: &Handle) -> Result<Handle> {
        let stream = stream(queue);
        lock(&stream.sheets).fetch()?;
        // SAFETY: the stream is the context's.
        let event = self
            .context
            .call(|_| unsafe { Event::record(self.context, stream.raw, driver::EVENT_DEFAULT) })?;
        let transfers = lock(&stream.ring).take_latest().map(|pieces| (stream.clone(), pieces));
        Ok(Box::new(Point { event, transfers }))
    }

    fn wait_for(&self, queue: &Handle, event: &Handle) -> Result<()> {
        let event = unpack::<Point>(event).event.raw;
        // SAFETY: both are live.
        self.context.call(|calls| unsafe { calls.hold_stream(stream(queue).raw, event, 0) })
    }

    fn wait(&self, event: &Handle) -> Result<()> {
        let point = unpack::<Point>(event);
        let reached = point.event.wait();
        point.settle(reached.is_ok());
        reached.map_err(|failure| self.context.error(failure))
    }

    fn finish(&self, queue: &Handle) {
        let stream = stream(queue);
        let (pieces, moved) = (lock(&stream.ring).take_latest(), stream.synchronize().is_ok());
        pieces.into_iter().for_each(|pieces| stream.settle(pieces, moved));
    }

    fn is_done(&self, event: &Handle) -> Result<bool> {
        let point = unpack::<Point>(event);
        let is_done = point.event.is_done().map_err(|failure| self.context.error(failure))?;
        if is_done {
            point.settle(true);
        }
        Ok(is_done)
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        let [start, end] = [start, end].map(|point| unpack::<Point>(point).event.raw);
        // SAFETY: both events are live, and were recorded with their times.
        let milliseconds =
            self.context.call(|calls| output(|at| unsafe { calls.elapsed(at, start, end) }))?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
