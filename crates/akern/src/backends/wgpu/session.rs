//! An open device, and the calls that all commands share. wgpu's errors, which would panic, become akern's here.

use super::events::Clock;
use super::status::Statuses;
use crate::{Error, Result};
use akern_ir::emit::wgsl::Abilities;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use wgpu::{
    Buffer, BufferBinding, BufferUsages, CommandEncoder, ComputePipeline, ErrorFilter, Features,
    SubmissionIndex,
};

pub(crate) struct Session {
    pub name: String,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub(super) limits: wgpu::Limits,
    pub(super) clock: Option<Clock>,
    pub(super) statuses: Statuses,
    /// The kernel that copies bytes that are not whole words.
    pub(super) splice: OnceLock<ComputePipeline>,
    /// Why the device was lost, if it was.
    loss: Arc<OnceLock<String>>,
}

/// Off the web, wgpu's futures are ready at once.
pub(super) fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(value) => return value,
            Poll::Pending => std::thread::yield_now(),
        }
    }
}

/// `bytes` of `buffer`, from `offset`.
pub(super) fn window(buffer: &Buffer, offset: usize, bytes: usize) -> BufferBinding<'_> {
    BufferBinding { buffer, offset: offset as u64, size: wgpu::BufferSize::new(bytes as u64) }
}

fn driver_error(device: &str, why: impl ToString) -> Error {
    Error::Driver { device: device.into(), message: why.to_string().trim().into() }
}

impl Session {
    pub(super) fn open(name: &str, adapter: &wgpu::Adapter, abilities: Abilities) -> Result<Self> {
        let mut features = adapter.features() & Features::TIMESTAMP_QUERY;
        features.set(Features::SHADER_INT64, abilities.int64);
        features.set(Features::SHADER_F64, abilities.f64);
        features.set(Features::SHADER_INT64_ATOMIC_ALL_OPS, abilities.atomic64);
        features.set(Features::SUBGROUP, abilities.subgroup_size > 1);
        let wanted = wgpu::DeviceDescriptor {
            label: Some("akern"),
            required_features: features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            block_on(adapter.request_device(&wanted)).map_err(|why| driver_error(name, why))?;
        let loss = Arc::new(OnceLock::new());
        let noted = loss.clone();
        device.set_device_lost_callback(move |_, why| _ = noted.set(format!("the device was lost: {why}")));
        let (statuses, splice) = Default::default();
        let mut session = Self {
            name: name.into(),
            limits: device.limits(),
            device,
            queue,
            clock: None,
            statuses,
            splice,
            loss,
        };
        // Without a clock, everything but timing still works.
        session.clock = session.checked(0, || Clock::new(&session.device)).ok().flatten();
        Ok(session)
    }

    pub(super) fn failed(&self, why: impl ToString) -> Error {
        driver_error(&self.name, why)
    }

    fn check_alive(&self) -> Result<()> {
        self.loss.get().map_or(Ok(()), |why| Err(self.failed(why)))
    }

    /// Runs calls of wgpu, which may allocate `bytes`, and gives the first error that they raise.
    pub(super) fn checked<T>(&self, bytes: usize, calls: impl FnOnce() -> T) -> Result<T> {
        let [internal, validation, memory] =
            [ErrorFilter::Internal, ErrorFilter::Validation, ErrorFilter::OutOfMemory]
                .map(|filter| self.device.push_error_scope(filter));
        let scopes = [memory, validation, internal];
        let value = calls();
        match scopes.map(|scope| block_on(scope.pop())).into_iter().flatten().next() {
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(Error::OutOfMemory { device: self.name.as_str().into(), requested: bytes, limit: None })
            }
            // After a loss, wgpu's own errors only say that some object is invalid.
            Some(error) => self.check_alive().and(Err(self.failed(error))),
            None => self.check_alive().map(|()| value),
        }
    }

    /// At least `bytes`, and a whole number of the longest word that a shader reads.
    pub(super) fn buffer(&self, bytes: usize, usage: BufferUsages) -> Result<Buffer> {
        let size = bytes.next_multiple_of(8) as u64;
        let wanted = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.checked(bytes, || self.device.create_buffer(&wanted))
    }

    /// Submits the commands that `encode` records, after any `write_buffer` that it calls.
    pub(super) fn submit(&self, encode: impl FnOnce(&mut CommandEncoder)) -> Result<SubmissionIndex> {
        let submitted = self.checked(0, || {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encode(&mut encoder);
            self.queue.submit([encoder.finish()])
        })?;
        submitted.ok_or_else(|| self.failed("a submission was refused"))
    }

    /// Whether `submission` has finished within `timeout`.
    pub(super) fn wait(&self, submission: &SubmissionIndex, timeout: Option<Duration>) -> Result<bool> {
        self.poll(wgpu::PollType::Wait { submission_index: Some(submission.clone()), timeout })
    }

    /// Whether that point has come.
    pub(super) fn poll(&self, until: wgpu::PollType) -> Result<bool> {
        self.check_alive()?;
        // wgpu has no error for a device that is lost during a wait: it panics.
        let poll = AssertUnwindSafe(|| self.device.poll(until));
        let polled = self.checked(0, || catch_unwind(poll))?;
        match polled
            .map_err(|_| self.failed(self.loss.get_or_init(|| "the device was lost in a wait".into())))?
        {
            Ok(_) => Ok(true),
            Err(wgpu::PollError::Timeout) => Ok(false),
            Err(error) => Err(self.failed(error)),
        }
    }

    /// A pipeline of the one entry point in `code`. Without a `layout`, it takes what the code uses.
    pub(super) fn pipeline(
        &self,
        name: &str,
        code: &str,
        layout: Option<&wgpu::PipelineLayout>,
    ) -> Result<ComputePipeline> {
        let label = Some(&*name.replace('\0', ""));
        let mut log = String::new();
        let compile = || {
            let module =
                wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(code.into()) };
            // SAFETY: akern's shaders check their own indices and divisors, as on every back end.
            let module = unsafe {
                self.device.create_shader_module_trusted(module, wgpu::ShaderRuntimeChecks::unchecked())
            };
            log.extend(block_on(module.get_compilation_info()).messages.iter().map(|said| &*said.message));
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout,
                module: &module,
                entry_point: None,
                // A kernel zeroes its own.
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        };
        self.checked(0, compile).map_err(|error| match error {
            Error::Driver { message, .. } if self.loss.get().is_none() => {
                Error::Compile { kernel: name.into(), log: format!("{message}\n{log}").trim().into() }
            }
            other => other,
        })
    }

    /// Records a run of `pipeline`, with `buffers` as the bindings of its group 0.
    pub(super) fn dispatch(
        &self,
        encoder: &mut CommandEncoder,
        pipeline: &ComputePipeline,
        buffers: &[BufferBinding<'_>],
        groups: [usize; 3],
    ) {
        let entry = |(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(buffer),
        };
        let entries: Vec<_> = (0..).zip(buffers.iter().cloned()).map(entry).collect();
        let layout = &pipeline.get_bind_group_layout(0);
        let bound = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        });
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bound, &[]);
        pass.dispatch_workgroups(groups[0] as u32, groups[1] as u32, groups[2] as u32);
    }
}
