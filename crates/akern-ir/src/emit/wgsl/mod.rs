//! WGSL, in naga's dialect, for Metal, Vulkan and DX12.
//!
//! Every value is a `bool`, a `u32` or a `Long`, which is a `u64` or else a `vec2<u32>`. Narrow integers are extended by
//! their sign, and floats are held as their bits. Shared memory is an array of words in the host's layout. So the
//! shader needs no optional type but `f64`, and that only to compute.
//!
//! WGSL fixes in the text what other languages take at launch, so a [`Shader`] has one text for each [`Shape`].

mod access;
mod areas;
mod entry;
mod expression;
mod library;
mod statement;
mod writer;

use super::abi::GRID_YZ;
use super::{Source, prints, require_distinct_parameters};
use crate::passes::{self, Routines, walk};
use crate::{Error, Features, Kernel, Space};

/// The name of every entry point.
pub const ENTRY: &str = "ak_main";

/// wgpu counts local memory in multiples of this.
const LOCAL_GRANULE: usize = 16;

/// What a device offers to a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// 64-bit integers.
    pub int64: bool,
    /// Arithmetic on `f64`. It needs `int64`: WGSL cannot take a pair of words for an `f64`.
    pub f64: bool,
    /// Every atomic on 64-bit integers. It needs `int64`.
    pub atomic64: bool,
    /// The items of a subgroup, which follow the order of their group; 1 to use none.
    pub subgroup_size: usize,
}

impl Abilities {
    /// Metal on Apple's GPUs.
    pub const APPLE: Self = Self { int64: true, f64: false, atomic64: false, subgroup_size: 32 };
}

/// A kernel that has been lowered for a device.
#[derive(Clone, Debug)]
pub struct Shader {
    kernel: Kernel,
    abilities: Abilities,
    /// Whether the kernel reads or writes each memory.
    used: Vec<bool>,
}

/// What the text of a shader depends on, of one launch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The invocations of a workgroup: the items of a group or, unless the kernel is cooperative, any more.
    pub invocations: usize,
    /// For each buffer, the first that is the same memory. wgpu lets memory that is written be bound only one way.
    pub aliases: Vec<usize>,
    /// For each buffer, the bindings that it is cut into.
    pub pieces: Vec<usize>,
    /// The size of each piece but the last: a power of two.
    pub piece_bytes: usize,
    /// The bytes of each launch-sized local memory.
    pub local_bytes: Vec<usize>,
}

/// What to bind. The position in [`Text::bindings`] is the number, in group 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Binding {
    /// The argument block, of [`Text::argument_bytes`]. Unless `is_uniform`, it is read-only storage.
    Arguments { is_uniform: bool },
    /// The [status buffer](super::status).
    Status,
    /// [`Text::tables`], read-only.
    Tables,
    /// A piece of one of the launch's buffers.
    Buffer { index: usize, piece: usize, is_written: bool },
}

/// A shader for one [`Shape`].
#[derive(Clone, Debug)]
pub struct Text {
    /// The WGSL.
    pub code: String,
    /// Its bindings.
    pub bindings: Vec<Binding>,
    /// The size of the argument block, and of the zeros that must follow it.
    pub argument_bytes: usize,
    /// The bytes of its constant tables.
    pub tables: Vec<u8>,
}

impl Shader {
    /// Lowers a valid kernel. The [`Source`] launches it and reads its status, and has no text.
    pub fn new(
        kernel: &Kernel,
        abilities: Abilities,
        routines: Routines<'_>,
    ) -> Result<(Self, Source), Error> {
        require_distinct_parameters(kernel)?;
        let Abilities { f64, atomic64, subgroup_size, .. } = abilities;
        let features = Features { f64, atomic64, subgroups: subgroup_size > 1, ..Features::ALL };
        let lowered = passes::lower_for_shader(kernel.clone(), &features, routines)?;
        let mut used = vec![false; lowered.memories.len()];
        walk::each(&lowered.body, &mut |statement| {
            walk::place(&statement.operation).into_iter().for_each(|place| used[place.memory.0] = true);
        });
        let local_bytes = lowered.memories.iter().zip(&used).map(|(memory, used)| match memory.space {
            Space::Local(len) if *used => local_size(len.saturating_mul(memory.ty.size())),
            _ => 0,
        });
        let source = Source {
            static_local_bytes: local_bytes.fold(0, usize::saturating_add),
            flat_groups: true,
            grid_x: GRID_YZ,
            ..Source::new(&lowered, ENTRY.to_owned(), prints(kernel))
        };
        Ok((Self { kernel: lowered, abilities, used }, source))
    }

    /// Whether the items of a group work together.
    pub fn is_cooperative(&self) -> bool {
        self.kernel.cooperative
    }

    /// Writes it. `source` is the one that came with it.
    pub fn text(&self, source: &Source, shape: &Shape) -> Text {
        writer::Writer::new(self, source, shape).program()
    }
}

impl Shape {
    /// Groups of `invocations`, buffers that are distinct and whole, and the least of launch-sized local memory.
    pub fn plain(source: &Source, invocations: usize) -> Self {
        Self {
            invocations,
            aliases: (0..source.buffers).collect(),
            pieces: vec![1; source.buffers],
            piece_bytes: 1 << 27,
            local_bytes: source.local_element_bytes.clone(),
        }
    }
}

fn local_size(bytes: usize) -> usize {
    bytes.max(1).checked_next_multiple_of(LOCAL_GRANULE).unwrap_or(usize::MAX)
}
