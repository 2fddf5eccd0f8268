//! Building kernels from generated OpenCL C, and starting them as `akern_ir::emit` lays down.

use super::status::InFlight;
use super::{OpenCl, khronos, raw_memory, subgroups, unpack};
use crate::backends::generated::Generated;
use crate::backends::{Compiled, Launch};
use crate::device::{CacheKey, lock};
use crate::{Error, Result};
use akern_ir::Kernel;
use akern_ir::emit::{self, Dialect, OpenClSubgroups, Source, SubgroupExtensions};
use opencl3::command_queue::CommandQueue;
use opencl3::kernel::{Kernel as ClKernel, set_kernel_arg};
use opencl3::memory::ClMem;
use opencl3::program::Program as ClProgram;
use opencl3::types::cl_mem;
use std::ptr::null;
use std::sync::{Arc, Mutex};

/// A built kernel.
pub(super) struct Program {
    pub generated: Generated,
    /// A kernel object holds its arguments, so it is locked from the first that is set until it is enqueued.
    kernel: Mutex<ClKernel>,
    local_bytes: usize,
}

impl OpenCl {
    pub(super) fn build(&self, kernel: &Kernel) -> Result<Compiled> {
        let generated = Generated::new(kernel, Dialect::OpenCl, &self.features)?;
        let source = &generated.source;
        // Drivers refuse this with a log of their own, or not at all.
        self.check_local_memory(source.static_local_bytes)?;

        let id = self.device.id();
        let program = self.build_source(&kernel.name, source)?;
        let object = ClKernel::create(&program, &source.symbol).map_err(self.failed("clCreateKernel"))?;
        let query_failed = self.failed("clGetKernelWorkGroupInfo");
        let largest_group = object.get_work_group_size(id).map_err(&query_failed)?;
        let local_bytes = object.get_local_mem_size(id).map_err(&query_failed)? as usize;
        let local_bytes = local_bytes.max(source.static_local_bytes);
        let program = Program { generated, kernel: Mutex::new(object), local_bytes };
        Ok(Compiled {
            program: Box::new(Arc::new(program)),
            largest_group: largest_group.min(self.capabilities.largest_group),
            local_bytes,
        })
    }

    /// The built program, from the cache on disk if the driver accepts what is there.
    fn build_source(&self, name: &str, source: &Source) -> Result<ClProgram> {
        let (context, ids) = (&self.session()?.context, [self.device.id()]);
        let used = self.subgroups.filter(|_| source.uses_subgroups());
        let usual = emit::opencl_options(self.rounds_correctly, used);
        let emulating = format!("{usual} {}", subgroups::EMULATE);
        let key = |options| CacheKey {
            compiler: &self.compiler,
            device: &self.model,
            options,
            source: &source.text,
        };
        let load = |options| {
            let binary = key(options).load()?;
            // SAFETY: the device is the context's own.
            let mut program = unsafe { ClProgram::create_from_binary(context, &ids, &[&binary]) }.ok()?;
            program.build(&ids, options).is_ok().then_some(program)
        };
        if let Some(program) = load(&usual).or_else(|| used.and_then(|_| load(&emulating))) {
            return Ok(program);
        }
        let compile = |options| {
            let mut program = ClProgram::create_from_source(context, &source.text)
                .map_err(self.failed("clCreateProgramWithSource"))?;
            let (built, log) =
                (program.build(&ids, options), program.get_build_log(ids[0]).unwrap_or_default());
            match built {
                Ok(()) => Ok((program, log)),
                Err(error) => {
                    Err(Error::Compile { kernel: name.into(), log: format!("{log}\n{error}").trim().into() })
                }
            }
        };
        let (program, options) = match compile(&usual)? {
            (_, log) if used.is_some() && subgroups::were_dropped(&log) => {
                (compile(&emulating)?.0, &emulating)
            }
            (program, _) => (program, &usual),
        };
        if self.stores_binaries {
            key(options).store(|| program.get_binaries().ok()?.pop().filter(|binary| !binary.is_empty()));
        }
        Ok(program)
    }

    fn check_local_memory(&self, requested: usize) -> Result<()> {
        let limit = self.capabilities.local_memory;
        if requested <= limit {
            Ok(())
        } else {
            Err(Error::TooMuchLocalMemory { device: self.name.as_str().into(), requested, limit })
        }
    }

    /// With Khronos's extensions, the driver picks a width for each kernel and size of group.
    fn check_subgroups(&self, program: &Program, kernel: &ClKernel, group: [usize; 3]) -> Result<()> {
        let used = self.subgroups.filter(|_| program.generated.source.uses_subgroups());
        let Some(OpenClSubgroups { width, extensions: SubgroupExtensions::Khronos { .. } }) = used else {
            return Ok(());
        };
        let native = khronos::width_in(kernel, &self.device, group);
        let native = native.map_err(self.failed("clGetKernelSubGroupInfo"))?;
        if khronos::holds(native, width, group[0]) {
            return Ok(());
        }
        let (name, device, variable) = (&program.generated.name, &self.name, subgroups::VARIABLE);
        let complaint = format!(
            "{device} gives kernel `{name}` subgroups of {native}, but akern counts on a multiple of {width}; \
             set {variable} to a smaller width, or to 1"
        );
        Err(Error::Unsupported(complaint.into()))
    }

    pub(super) fn start(&self, queue: &CommandQueue, launch: &Launch<'_>) -> Result<Option<InFlight>> {
        let program = unpack::<Arc<Program>>(launch.program);
        let (memories, calls) = program.generated.calls(launch)?;
        let status =
            program.generated.status_bytes().map(|bytes| self.clear_status(queue, bytes)).transpose()?;
        let memories: Vec<_> = memories.iter().map(|memory| raw_memory(memory)).collect();
        let midway = |error| program.generated.midway(error);
        for (part, call) in calls.enumerate() {
            let status = status.as_ref().map_or(std::ptr::null_mut(), |status| status.memory.get());
            let enqueued = self.enqueue(queue, program, status, &memories, &call);
            enqueued.map_err(|error| if part == 0 { error } else { midway(error) })?;
        }
        let status = status.map(|status| self.fetch_status(queue, status, program)).transpose();
        status.and_then(|status| self.flush(queue).map(|()| status)).map_err(midway)
    }

    /// `status` is null for a kernel that can neither fault nor print.
    fn enqueue(
        &self,
        queue: &CommandQueue,
        program: &Program,
        status: cl_mem,
        memories: &[cl_mem],
        call: &emit::Launch,
    ) -> Result<()> {
        // The emitter rounds each size up, which can pass a limit that the sizes as given did not.
        self.check_local_memory(program.local_bytes + call.local_bytes.iter().sum::<usize>())?;
        let block = &call.arguments;
        let spilled =
            (!program.generated.source.arguments_by_value).then(|| self.memory(block.len(), Some(block)));
        let spilled = spilled.transpose()?;
        let spilled_raw = spilled.as_ref().map(ClMem::get);

        let by_handle = |memory: &cl_mem| (size_of::<cl_mem>(), std::ptr::from_ref(memory).cast::<u8>());
        let arguments =
            [by_handle(&status), spilled_raw.as_ref().map_or((block.len(), block.as_ptr()), by_handle)]
                .into_iter()
                .chain(memories.iter().map(by_handle))
                .chain(call.local_bytes.iter().map(|&bytes| (bytes, null())));
        let kernel = lock(&program.kernel);
        self.check_subgroups(program, &kernel, call.group)?;
        for (index, (size, value)) in (0..).zip(arguments) {
            // SAFETY: `value` is null, for local memory, or holds `size` bytes, which the driver copies now.
            unsafe { set_kernel_arg(kernel.get(), index, size, value.cast()) }
                .map_err(self.failed("clSetKernelArg"))?;
        }
        let items = call.items();
        // SAFETY: both sizes have three axes, and the arguments are those that the source declares.
        unsafe {
            queue.enqueue_nd_range_kernel(kernel.get(), 3, null(), items.as_ptr(), call.group.as_ptr(), &[])
        }
        .map(drop)
        .map_err(self.failed("clEnqueueNDRangeKernel"))
    }
}
