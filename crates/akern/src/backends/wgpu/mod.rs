//! The wgpu back end, for Metal, Vulkan and DX12.
//!
//! A wgpu device has one queue, which all of akern's share, so they are in order without waiting for each other. Every
//! command is submitted at once. wgpu keeps what a submission uses until it has finished, so any handle may be dropped
//! at any time.

mod discovery;
mod events;
mod probe;
mod program;
mod routines;
mod session;
mod status;
mod transfer;

pub(crate) use discovery::discover;
pub(crate) use program::text_for_metal;
pub(crate) use session::Session;

use super::{At, Backend, Compiled, Handle, Launch, Report, unpack};
use crate::{Error, Result};
use akern_ir::Kernel;
use akern_ir::emit::wgsl::Abilities;
use events::Event;
use probe::Findings;
use std::sync::OnceLock;
use std::time::Duration;
use wgpu::{Buffer, BufferUsages};

/// What akern does with the memory of an array.
pub(crate) const ARRAY_USAGE: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// One adapter.
pub(crate) struct Wgpu {
    name: String,
    adapter: wgpu::Adapter,
    abilities: Abilities,
    /// Made on first use, since a device takes time and memory that a mere listing should not.
    opened: OnceLock<Result<(Session, Findings)>>,
}

impl Wgpu {
    fn open(&self) -> Result<&(Session, Findings)> {
        let open = || {
            let session = Session::open(&self.name, &self.adapter, self.abilities)?;
            probe::examine(&session, self.abilities).map(|findings| (session, findings))
        };
        self.opened.get_or_init(open).as_ref().map_err(Error::clone)
    }

    pub fn session(&self) -> Result<&Session> {
        Ok(&self.open()?.0)
    }
}

pub(crate) fn raw_buffer(memory: &Handle) -> &Buffer {
    unpack(memory)
}

fn place(at: At<'_>) -> (&Buffer, usize) {
    (raw_buffer(at.memory), at.offset)
}

impl Backend for Wgpu {
    fn allocate(&self, bytes: usize) -> Result<Handle> {
        Ok(Box::new(self.session()?.buffer(bytes, ARRAY_USAGE)?))
    }

    fn create_queue(&self) -> Result<Handle> {
        self.session().map(|_| Box::new(()) as Handle)
    }

    fn compile(&self, kernel: &Kernel) -> Result<Compiled> {
        let (session, findings) = self.open()?;
        session.build(kernel, self.abilities, findings)
    }

    unsafe fn write(&self, _: &Handle, source: *const u8, target: At<'_>, bytes: usize) -> Result<()> {
        // SAFETY: the caller's bytes, which are copied before this returns.
        self.session()?.write(unsafe { std::slice::from_raw_parts(source, bytes) }, place(target))
    }

    unsafe fn read(&self, _: &Handle, source: At<'_>, target: *mut u8, bytes: usize) -> Result<()> {
        self.session()?.read(place(source), bytes, &mut |offset, part| {
            // SAFETY: the parts make up the `bytes` that `target` has room for.
            unsafe { target.add(offset).copy_from_nonoverlapping(part.as_ptr(), part.len()) }
        })
    }

    fn copy(&self, _: &Handle, source: At<'_>, target: At<'_>, bytes: usize) -> Result<()> {
        self.session()?.copy(place(source), place(target), bytes)
    }

    fn zero(&self, _: &Handle, memory: &Handle, bytes: usize) -> Result<()> {
        self.session()?
            .submit(|encoder| encoder.clear_buffer(raw_buffer(memory), 0, Some(bytes as u64)))
            .map(drop)
    }

    fn launch(&self, _: &Handle, launch: &Launch<'_>) -> Result<Option<Handle>> {
        Ok(self.session()?.start(launch)?.map(|status| Box::new(status) as Handle))
    }

    fn report(&self, status: Handle) -> Report {
        let status = status.downcast().expect("a handle goes back only to the back end that made it");
        let report = self.session().and_then(|session| session.read_status(*status));
        report.unwrap_or_else(|error| Report { error: Some(error), lines: Vec::new() })
    }

    fn record(&self, _: &Handle) -> Result<Handle> {
        Ok(Box::new(self.session()?.record()?))
    }

    fn wait_for(&self, _: &Handle, _: &Handle) -> Result<()> {
        Ok(())
    }

    fn wait(&self, event: &Handle) -> Result<()> {
        self.session()?.wait(&unpack::<Event>(event).submission, None).map(drop)
    }

    fn finish(&self, _: &Handle) {
        // The caller already has an error to return, and no queued command holds host memory.
        _ = self.session().map(|session| session.poll(wgpu::PollType::wait_indefinitely()));
    }

    fn is_done(&self, event: &Handle) -> Result<bool> {
        self.session()?.wait(&unpack::<Event>(event).submission, Some(Duration::ZERO))
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        self.session()?.elapsed(unpack(start), unpack(end))
    }
}
