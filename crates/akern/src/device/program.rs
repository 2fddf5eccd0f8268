//! Compiling a kernel once, and launching it.

use super::{Accelerator, Capabilities, Command, Device, Queue, lock};
use crate::backends::{Compiled, Launch};
use crate::memory::Buffer;
use crate::{Error, Result};
use akern_ir::front::{Entry, lower};
use akern_ir::{Kernel, Space};
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// A kernel compiled for one device. Clones are cheap.
#[derive(Clone)]
pub(crate) struct Program(Arc<Ready>);

struct Ready {
    compiled: Compiled,
    kernel: Arc<Kernel>,
    /// The address of the device, whose cache holds this.
    device: usize,
}

impl Program {
    #[cfg(test)]
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The most items in a workgroup.
    pub fn largest_group(&self) -> usize {
        self.0.compiled.largest_group
    }

    /// The local memory that a workgroup takes, with these arguments.
    pub fn local_bytes(&self, arguments: &Arguments<'_>) -> usize {
        arguments.local_bytes.iter().fold(self.0.compiled.local_bytes, |sum, &n| sum.saturating_add(n))
    }
}

/// The values of one launch, at the offsets and bindings that its [`Entry`] gave.
#[derive(Default)]
pub(crate) struct Arguments<'a> {
    /// The block of uniform values.
    pub bytes: Vec<u8>,
    /// Each buffer, and whether the kernel may write it.
    pub buffers: Vec<(&'a Buffer, bool)>,
    /// The bytes of each piece of local memory that is sized at launch.
    pub local_bytes: Vec<usize>,
    /// What a fault names in place of the kernel.
    pub caller: Option<&'static str>,
}

/// Locked while its kernel compiles, so that only those who want the same kernel wait. A failure leaves it empty.
type Slot = Arc<Mutex<Option<Program>>>;

#[derive(Default)]
pub(super) struct Cache {
    by_entry: Mutex<HashMap<Entry, Program>>,
    /// Unequal entries can give equal kernels, since one function can have several addresses.
    by_kernel: Mutex<Vec<(Arc<Kernel>, Slot)>>,
    compiled: AtomicUsize,
}

impl Device {
    /// How many kernels it has compiled in this process, or loaded from the cache on disk. The CPU needs none.
    pub fn compiled_kernels(&self) -> usize {
        self.accelerator().map_or(0, |device| device.programs.compiled.load(Relaxed))
    }

    /// The program for `entry`, compiled on first use.
    pub(crate) fn compile(&self, entry: &Entry) -> Result<Program> {
        let cache = &self.compiler()?.programs.by_entry;
        if let Some(program) = lock(cache).get(entry) {
            return Ok(program.clone());
        }
        let program = self.compile_kernel(lower(entry)?)?;
        lock(cache).insert(entry.clone(), program.clone());
        Ok(program)
    }

    /// The program for `kernel`, compiled on first use.
    pub(crate) fn compile_kernel(&self, kernel: Kernel) -> Result<Program> {
        let device = self.compiler()?;
        let (kernel, slot) = {
            let mut slots = lock(&device.programs.by_kernel);
            slots.iter().find(|(known, _)| **known == kernel).cloned().unwrap_or_else(|| {
                let new = (Arc::new(kernel), Slot::default());
                slots.push(new.clone());
                new
            })
        };
        let mut slot = lock(&slot);
        if let Some(program) = &*slot {
            return Ok(program.clone());
        }
        let compiled = device.making_room(|| device.backend.compile(&kernel));
        // The source of a kernel that a compiler refuses is the most wanted.
        if matches!(compiled, Ok(_) | Err(Error::Compile { .. })) {
            super::dump::dump(self, &kernel)?;
        }
        let compiled = compiled?;
        device.programs.compiled.fetch_add(1, Relaxed);
        Ok(slot.insert(Program(Arc::new(Ready { compiled, kernel, device: self.address() }))).clone())
    }

    /// Fails unless `kernel` can run over `range` in workgroups of `group`, which may have `limit` items.
    pub(crate) fn check_geometry(
        &self,
        kernel: &str,
        range: &[usize],
        group: &[usize],
        limit: usize,
    ) -> Result<()> {
        let requested = group.iter().fold(1usize, |items, &extent| items.saturating_mul(extent));
        if requested == 0 {
            return Err(invalid(kernel, "was given a workgroup of no items"));
        }
        if requested > limit {
            return Err(Error::GroupTooLarge { device: self.name().into(), requested, limit });
        }
        let padded = |items: usize, (range, group): (&usize, &usize)| {
            items.checked_mul(range.checked_next_multiple_of(*group)?)
        };
        if !range.contains(&0) && range.iter().zip(group).try_fold(1, padded).is_none() {
            return Err(invalid(kernel, &format!("was given range {range:?}, whose items overflow 64 bits")));
        }
        Ok(())
    }

    pub(crate) fn check_local_memory(&self, requested: usize) -> Result<()> {
        // Asking the host for its capabilities would read files.
        let limit = self
            .accelerator()
            .map_or(Capabilities::HOST_LOCAL_MEMORY, |device| device.capabilities.local_memory);
        if requested > limit {
            return Err(Error::TooMuchLocalMemory { device: self.name().into(), requested, limit });
        }
        Ok(())
    }

    fn compiler(&self) -> Result<&Accelerator> {
        self.accelerator().ok_or_else(|| Error::Unsupported("the CPU runs only native code".into()))
    }
}

impl Queue {
    /// Starts `program` over `range`, in workgroups of `group`. An empty range does nothing.
    ///
    /// The kernel trusts the offsets and lengths in `arguments.bytes` to lie within their buffers.
    pub(crate) fn launch(
        &self,
        program: &Program,
        range: &[usize],
        group: &[usize],
        arguments: Arguments<'_>,
    ) -> Result<()> {
        let device = self.device().compiler()?;
        let Ready { compiled, kernel, device: owner } = &*program.0;
        arguments.buffers.iter().try_for_each(|(buffer, _)| self.device().check_same(buffer.device()))?;
        if *owner != self.device().address() {
            return Err(invalid(&kernel.name, "was compiled for another device"));
        }
        if range.len() != kernel.rank || group.len() != kernel.rank {
            let complaint = format!("has {} axes, unlike range {range:?} or group {group:?}", kernel.rank);
            return Err(invalid(&kernel.name, &complaint));
        }
        self.device().check_geometry(&kernel.name, range, group, compiled.largest_group)?;
        check_bindings(kernel, &arguments)?;
        self.device().check_local_memory(program.local_bytes(&arguments))?;
        if range.contains(&0) {
            return Ok(());
        }

        let memories: Vec<_> = arguments.buffers.iter().map(|(buffer, _)| buffer.memory()).collect();
        let Arguments { bytes, buffers, local_bytes, caller } = &arguments;
        let launch =
            Launch { program: &compiled.program, range, group, bytes, memories: &memories, local_bytes };
        device.making_room(|| {
            let mut has_started = false;
            let submitted = device.submit(self.lane(), buffers, &mut |queue| {
                let status = device.backend.launch(queue, &launch)?;
                has_started = true;
                Ok(Command { status, caller: *caller, ..Command::default() })
            });
            // An error from after its start must not have it run twice.
            if has_started { Ok(submitted) } else { submitted.map(Ok) }
        })?
    }
}

fn invalid(kernel: &str, complaint: &str) -> Error {
    Error::InvalidLaunch(format!("kernel `{kernel}` {complaint}").into())
}

fn check_bindings(kernel: &Kernel, arguments: &Arguments<'_>) -> Result<()> {
    let is_bound = |space: &Space| match *space {
        Space::Global { binding, writable } => {
            arguments.buffers.get(binding).is_some_and(|&(_, may_write)| may_write || !writable)
        }
        Space::LocalAtLaunch { binding } => binding < arguments.local_bytes.len(),
        _ => true,
    };
    if arguments.bytes.len() < kernel.uniform_bytes || !kernel.memories.iter().all(|m| is_bound(&m.space)) {
        return Err(invalid(&kernel.name, "was given arguments that do not match its parameters"));
    }
    Ok(())
}
