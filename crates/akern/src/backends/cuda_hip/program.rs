//! Building kernels from generated source, and starting them as `akern_ir::emit` lays down.

use super::context::Context;
use super::driver::{self, Address, Own};
use super::library::{Failure, Object, output};
use super::status::{Sheets, Slot};
use super::{Gpu, Stream, address, unpack};
use crate::backends::generated::Generated;
use crate::backends::{Compiled, Launch, Report};
use crate::device::{CacheKey, lock};
use crate::{Error, Result};
use akern_ir::Kernel;
use akern_ir::emit::status::{HEADER_BYTES, Header};
use akern_ir::emit::{self, Dialect};
use std::ffi::{CString, c_int, c_uint, c_void};
use std::sync::Arc;

/// The arrays whose addresses fit in the 4 KiB of parameters that every GPU takes, beside the status and the block.
const MOST_BUFFERS: usize = 4096 / size_of::<Address>() - 2;

/// A loaded kernel.
struct Program {
    generated: Generated,
    _module: Module,
    function: Object,
    static_local_bytes: usize,
}

struct Module(&'static Context, Object);

impl Module {
    /// `image` is a compiler's whole output. The driver finds its end from its contents.
    fn load(context: &'static Context, image: &[u8]) -> Result<Self> {
        // SAFETY: the image is whole, since the cache on disk checks what it gives back.
        let module = context.call(|calls| output(|at| unsafe { calls.load_module(at, image.as_ptr()) }))?;
        Ok(Self(context, module))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: it was loaded in this context, and none of its kernels is running now.
        self.0.free_when_idle(|calls| unsafe { calls.unload_module(self.1) });
    }
}

/// What a launch holds until it has finished.
pub(super) struct InFlight {
    program: Arc<Program>,
    /// `None` for a kernel that can neither fault nor print.
    status: Option<Slot>,
    spilled: Vec<Slot>,
}

impl Gpu {
    pub(super) fn build(&self, kernel: &Kernel) -> Result<Compiled> {
        let context = self.context;
        let generated = Generated::new(
            kernel,
            context.driver.vendor.pick(Dialect::Cuda, Dialect::Hip),
            &emit::CUDA_HIP_FEATURES,
        )?;
        let source = &generated.source;
        self.check_local_memory(source.static_local_bytes, self.static_local_memory)?;
        if source.buffers > MOST_BUFFERS {
            let (kernel, arrays, device) = (&kernel.name, source.buffers, &context.name);
            let complaint =
                format!("kernel `{kernel}` takes {arrays} arrays: the limit on {device} is {MOST_BUFFERS}");
            return Err(Error::Unsupported(complaint.into()));
        }
        let refused = |log: String| Error::Compile { kernel: kernel.name.as_str().into(), log: log.into() };
        let symbol = CString::new(source.symbol.as_str()).map_err(|error| refused(error.to_string()))?;

        let (compiler, options) = (&self.compiler.name, &self.compiler.options.join(" "));
        let key = CacheKey { compiler, device: &self.model, options, source: &source.text };
        let module = match key.load().and_then(|image| Module::load(context, &image).ok()) {
            Some(module) => module,
            None => {
                let image = self.compiler.compile(&source.text).map_err(refused)?;
                let module = Module::load(context, &image)?;
                key.store(|| Some(image));
                module
            }
        };

        // SAFETY: the module is of this context, and so is its function.
        context.call(|calls| unsafe {
            let function = output(|at| calls.module_function(at, module.1, symbol.as_ptr()))?;
            let ask = |what| output(|at| calls.function_attribute(at, what, function)).map(|n| n as usize);
            // Registers can make this less than the device's limit.
            let largest_group =
                ask(driver::FUNCTION_MAX_THREADS_PER_BLOCK)?.min(self.capabilities.largest_group);
            // What is sized at launch starts at a multiple of 16.
            let local_bytes = ask(driver::FUNCTION_SHARED_SIZE_BYTES)?.next_multiple_of(16);
            if !generated.source.local_element_bytes.is_empty() {
                self.allow_local_memory(
                    function,
                    self.capabilities.local_memory.saturating_sub(local_bytes),
                )?;
            }
            let program = Program { generated, _module: module, function, static_local_bytes: local_bytes };
            Ok(Compiled { program: Box::new(Arc::new(program)), largest_group, local_bytes })
        })
    }

    /// CUDA gives a kernel more than 48 KiB only on request. What it asks for at each launch still sets its occupancy.
    ///
    /// # Safety
    ///
    /// `function` is of the current context.
    unsafe fn allow_local_memory(&self, function: Object, bytes: usize) -> Result<(), Failure> {
        let Own::Cuda(own) = &self.context.driver.own else { return Ok(()) };
        let attribute = driver::FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the caller's function.
        unsafe { own.set_function_attribute(function, attribute, bytes as c_int) }
    }

    fn check_local_memory(&self, requested: usize, limit: usize) -> Result<()> {
        if requested > limit {
            return Err(Error::TooMuchLocalMemory {
                device: self.context.name.as_str().into(),
                requested,
                limit,
            });
        }
        Ok(())
    }

    pub(super) fn start(&self, stream: &Stream, launch: &Launch<'_>) -> Result<Option<InFlight>> {
        let program = unpack::<Arc<Program>>(launch.program);
        let (memories, calls) = program.generated.calls(launch)?;
        let sheets = &mut *lock(&stream.sheets);
        let status = program.generated.status_bytes().map(|bytes| sheets.take(bytes)).transpose()?;
        // The status, the argument block where that is not passed by value, and the arrays.
        let mut addresses = vec![status.as_ref().map_or(0, Slot::address), 0];
        addresses.extend(memories.iter().map(|memory| address(memory)));

        let mut flight = InFlight { program: program.clone(), status, spilled: Vec::new() };
        for (part, call) in calls.enumerate() {
            if let Err(error) = self.enqueue(stream, sheets, &mut flight, &mut addresses, call) {
                // Earlier parts of the launch may be using the slots that are about to be dropped.
                _ = stream.synchronize();
                return Err(if part == 0 { error } else { program.generated.midway(error) });
            }
        }
        flight.status.iter().for_each(|status| sheets.want(status));
        Ok((flight.status.is_some() || !flight.spilled.is_empty()).then_some(flight))
    }

    fn enqueue(
        &self,
        stream: &Stream,
        sheets: &mut Sheets,
        flight: &mut InFlight,
        addresses: &mut [Address],
        mut call: emit::Launch,
    ) -> Result<()> {
        let Program { generated, function, static_local_bytes, .. } = &*flight.program;
        // The emitter rounds each size up, which can pass a limit that the sizes as given did not.
        let local_bytes = call.local_bytes.iter().sum::<usize>();
        self.check_local_memory(static_local_bytes + local_bytes, self.capabilities.local_memory)?;
        let by_value = generated.source.arguments_by_value;
        if !by_value {
            let block = sheets.send(&call.arguments)?;
            addresses[1] = block.address();
            flight.spilled.push(block);
        }
        let mut parameters: Vec<*mut c_void> =
            addresses.iter_mut().map(|address| std::ptr::from_mut(address).cast()).collect();
        if by_value {
            parameters[1] = call.arguments.as_mut_ptr().cast();
        }
        // The emitter keeps each of these within the drivers' limits.
        let ([gx, gy, gz], [x, y, z]) = (call.groups.map(|n| n as c_uint), call.group.map(|n| n as c_uint));
        let (local_bytes, parameters) = (local_bytes as c_uint, parameters.as_mut_ptr());
        // SAFETY: the parameters are those that the source declares, and the driver copies them now.
        self.context.call(|calls| unsafe {
            calls.launch(
                *function,
                gx,
                gy,
                gz,
                x,
                y,
                z,
                local_bytes,
                stream.raw,
                parameters,
                std::ptr::null_mut(),
            )
        })
    }

    /// # Safety
    ///
    /// An event that was recorded after the launch is done.
    pub(super) unsafe fn read_status(&self, flight: &InFlight) -> Report {
        // SAFETY: recording the event fetched the slot.
        let contents = flight.status.as_ref().map(|status| unsafe { status.contents() });
        let Some((header, rest)) = contents.and_then(<[u8]>::split_first_chunk::<HEADER_BYTES>) else {
            return Report::default();
        };
        let header = Header::read(header);
        flight.program.generated.report(
            &self.context.name,
            &header,
            &rest[..header.print_bytes.min(rest.len())],
        )
    }
}
