//! Building kernels and starting them. A kernel is lowered once, and gets a pipeline for each shape of launch.

use super::probe::Findings;
use super::session::{Session, window};
use super::status::InFlight;
use super::transfer::copy_words;
use super::{ARRAY_USAGE, raw_buffer, routines};
use crate::backends::generated::Generated;
use crate::backends::{Compiled, Launch, unpack};
use crate::device::lock;
use crate::{Error, Result};
use akern_ir::emit::status::HEADER_BYTES;
use akern_ir::emit::wgsl::{Abilities, Binding, Shader, Shape, Text};
use akern_ir::emit::{self, Source};
use akern_ir::{Kernel, Scalar};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use wgpu::{Buffer, BufferBinding, BufferBindingType, BufferUsages, CommandEncoder};

/// Small launches of items that do not cooperate all get workgroups of this size, and so share a pipeline.
const SHARED_GROUP: usize = 256;
/// The most groups in such a launch.
const FEW_GROUPS: usize = 256;

pub(super) struct Program {
    pub generated: Generated,
    shader: Shader,
    pipelines: Mutex<HashMap<Shape, Arc<Pipeline>>>,
}

struct Pipeline {
    compute: wgpu::ComputePipeline,
    bindings: Vec<Binding>,
    /// Written before each dispatch, in the queue's order.
    arguments: Buffer,
    tables: Option<Buffer>,
}

fn lower(kernel: &Kernel, abilities: Abilities, findings: &Findings) -> Result<(Shader, Source)> {
    // Without `f64`, the error should be for the user's call, and not for the arithmetic inside a routine.
    let find =
        |routine, ty| (abilities.f64 || ty != Scalar::F64).then(|| routines::find(routine, ty, findings))?;
    Ok(Shader::new(kernel, abilities, &find)?)
}

/// The WGSL that an Apple GPU would get, for groups of 256.
pub(crate) fn text_for_metal(kernel: &Kernel) -> Result<String> {
    let (shader, source) = lower(kernel, Abilities::APPLE, &Findings { fuses_f32: true, fuses_f64: false })?;
    Ok(shader.text(&source, &Shape::plain(&source, SHARED_GROUP)).code)
}

pub(super) fn largest_group(limits: &wgpu::Limits) -> usize {
    limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) as usize
}

impl Session {
    pub(super) fn build(
        &self,
        kernel: &Kernel,
        abilities: Abilities,
        findings: &Findings,
    ) -> Result<Compiled> {
        let (shader, source) = lower(kernel, abilities, findings)?;
        let local_bytes = source.static_local_bytes;
        self.check_local_memory(local_bytes)?;
        let generated = Generated { name: kernel.name.clone(), source };
        let program = Arc::new(Program { generated, shader, pipelines: Mutex::default() });
        Ok(Compiled { program: Box::new(program), largest_group: largest_group(&self.limits), local_bytes })
    }

    fn check_local_memory(&self, requested: usize) -> Result<()> {
        let limit = self.limits.max_compute_workgroup_storage_size as usize;
        if requested > limit {
            return Err(Error::TooMuchLocalMemory { device: self.name.as_str().into(), requested, limit });
        }
        Ok(())
    }

    pub(super) fn start(&self, launch: &Launch<'_>) -> Result<Option<InFlight>> {
        let program = unpack::<Arc<Program>>(launch.program);
        let (memories, mut calls) = program.generated.calls(launch)?;
        let Some(mut call) = calls.next() else { return Ok(None) };
        // The emitter rounds each size up, which can pass a limit that the sizes as given did not.
        self.check_local_memory(
            program.generated.source.static_local_bytes + call.local_bytes.iter().sum::<usize>(),
        )?;
        let buffers: Vec<_> = memories.iter().map(|memory| raw_buffer(memory)).collect();
        let shape = self.shape(program, &call, &buffers);
        let pipeline = self.pipeline_for(program, &shape)?;
        let status = self.status_buffer()?;
        let bound = pipeline.bind(&shape, &buffers, &status);

        let dispatch = |encoder: &mut CommandEncoder, call: &emit::Launch, is_first: bool| {
            if is_first && program.generated.status_bytes().is_some() {
                encoder.clear_buffer(&status, 0, Some(HEADER_BYTES as u64));
            }
            self.queue.write_buffer(&pipeline.arguments, 0, &call.arguments);
            self.dispatch(encoder, &pipeline.compute, &bound, call.groups);
        };
        let report =
            program.generated.status_bytes().map(|bytes| self.status_landing(bytes).map(|to| (to, bytes)));
        let (report, midway) = (report.transpose()?, |error| program.generated.midway(error));
        let mut is_first = true;
        for next in calls {
            self.submit(|encoder| dispatch(encoder, &call, is_first)).map_err(midway)?;
            (call, is_first) = (next, false);
        }
        let Some((landing, bytes)) = report else {
            return self.submit(|encoder| dispatch(encoder, &call, is_first)).map(|_| None).map_err(midway);
        };
        let landing = self.fetch(landing, |encoder, landing| {
            dispatch(encoder, &call, is_first);
            copy_words(encoder, (&status, 0), (landing, 0), bytes);
        });
        Ok(Some(InFlight { landing: landing.map_err(midway)?, program: program.clone() }))
    }

    fn shape(&self, program: &Program, call: &emit::Launch, buffers: &[&Buffer]) -> Shape {
        let (items, binding_bytes) = (call.group[0], self.limits.max_storage_buffer_binding_size);
        let shares = !program.shader.is_cooperative() && call.groups.iter().product::<usize>() <= FEW_GROUPS;
        let piece_bytes = 1u64 << binding_bytes.ilog2();
        let pieces = |size| if size <= binding_bytes { 1 } else { u64::div_ceil(size, piece_bytes) as usize };
        let first_alias = |buffer| buffers.iter().take_while(|&other| other != buffer).count();
        Shape {
            invocations: if shares {
                items.max(SHARED_GROUP.min(largest_group(&self.limits)))
            } else {
                items
            },
            aliases: buffers.iter().map(first_alias).collect(),
            pieces: buffers.iter().map(|buffer| pieces(buffer.size())).collect(),
            piece_bytes: piece_bytes as usize,
            local_bytes: call.local_bytes.clone(),
        }
    }

    fn pipeline_for(&self, program: &Program, shape: &Shape) -> Result<Arc<Pipeline>> {
        let mut pipelines = lock(&program.pipelines);
        if let Some(pipeline) = pipelines.get(shape) {
            return Ok(pipeline.clone());
        }
        let Generated { name, source } = &program.generated;
        let pipeline = Arc::new(self.make_pipeline(name, program.shader.text(source, shape))?);
        pipelines.insert(shape.clone(), pipeline.clone());
        Ok(pipeline)
    }

    fn make_pipeline(
        &self,
        name: &str,
        Text { code, bindings, argument_bytes, tables }: Text,
    ) -> Result<Pipeline> {
        let entries: Vec<_> =
            (0..).zip(&bindings).map(|(number, binding)| layout_entry(number, *binding)).collect();
        self.check_bindings(name, &bindings)?;
        let layout = self.checked(0, || {
            let group = self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            });
            let bind_group_layouts = &[Some(&group)];
            self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                bind_group_layouts,
                ..Default::default()
            })
        })?;
        let upload_tables = || {
            let buffer = self.buffer(tables.len(), ARRAY_USAGE)?;
            self.write(&tables, (&buffer, 0)).map(|()| buffer)
        };
        Ok(Pipeline {
            compute: self.pipeline(name, &code, Some(&layout))?,
            arguments: self.buffer(argument_bytes, ARRAY_USAGE | BufferUsages::UNIFORM)?,
            tables: (!tables.is_empty()).then(upload_tables).transpose()?,
            bindings,
        })
    }

    fn check_bindings(&self, name: &str, bindings: &[Binding]) -> Result<()> {
        let needed =
            bindings.iter().filter(|binding| **binding != Binding::Arguments { is_uniform: true }).count();
        let limit = (self.limits.max_storage_buffers_per_shader_stage)
            .min(self.limits.max_buffers_and_acceleration_structures_per_shader_stage - 1);
        if needed <= limit as usize {
            return Ok(());
        }
        let complaint = format!(
            "kernel `{name}` needs {needed} storage bindings, and the limit on {} is {limit}: faults take one, and an \
             array takes one for each {} bytes",
            self.name, self.limits.max_storage_buffer_binding_size
        );
        Err(Error::Unsupported(complaint.into()))
    }
}

fn layout_entry(number: u32, binding: Binding) -> wgpu::BindGroupLayoutEntry {
    let ty = match binding {
        Binding::Arguments { is_uniform: true } => BufferBindingType::Uniform,
        Binding::Status | Binding::Buffer { is_written: true, .. } => {
            BufferBindingType::Storage { read_only: false }
        }
        _ => BufferBindingType::Storage { read_only: true },
    };
    let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    wgpu::BindGroupLayoutEntry { binding: number, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
}

impl Pipeline {
    fn bind<'a>(
        &'a self,
        shape: &Shape,
        buffers: &[&'a Buffer],
        status: &'a Buffer,
    ) -> Vec<BufferBinding<'a>> {
        let bind = |binding: &Binding| match *binding {
            Binding::Arguments { .. } => Some(self.arguments.as_entire_buffer_binding()),
            Binding::Status => Some(status.as_entire_buffer_binding()),
            Binding::Tables => self.tables.as_ref().map(Buffer::as_entire_buffer_binding),
            Binding::Buffer { index, piece, .. } => {
                let (start, size) = (piece * shape.piece_bytes, buffers[index].size() as usize & !3);
                let end = if piece + 1 == shape.pieces[index] { size } else { start + shape.piece_bytes };
                Some(window(buffers[index], start, end - start))
            }
        };
        self.bindings.iter().filter_map(bind).collect()
    }
}
