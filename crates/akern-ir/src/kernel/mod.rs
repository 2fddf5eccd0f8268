//! The IR: one function with structured control flow, scalar values and typed memory.
//!
//! There are no calls and no pointers. A [`Value`] is a scalar, defined once by [`Operation::Let`] and
//! visible to the end of the block that defines it. Everything else lives in a [`Memory`] and is read and
//! written one scalar at a time, through a [`Place`].

mod builder;
mod expression;
mod statement;

pub use builder::Builder;
pub use expression::*;
pub use statement::*;

use crate::{Scalar, Type};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub usize);
    )*};
}

handles! {
    /// An index into [`Kernel::values`].
    Value,
    /// An index into [`Kernel::memories`].
    MemoryId,
    /// An index into [`Kernel::faults`].
    FaultId,
    /// Names a loop or a block. Below [`Kernel::labels`], and used for one of them only.
    Label,
}

/// A whole kernel, for one set of types.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// The user's name for it: any text.
    pub name: String,
    /// The number of axes of its range, 1 or more.
    pub rank: usize,
    /// Whether the padding items of a partial group run. They do when the kernel has a barrier, local memory
    /// or a subgroup operation; otherwise they do not start.
    pub cooperative: bool,
    /// Whether its author vouches that no check fails. Only the interpreter then tests them.
    pub unchecked: bool,
    /// How many of its items a compute unit should have registers for at once. No group of it may have more.
    pub resident_items: Option<usize>,
    /// Every variable, parameter, table and local array.
    pub memories: Vec<Memory>,
    /// The size of the block that holds every [`Space::Uniform`] memory.
    pub uniform_bytes: usize,
    /// The type and name of each value.
    pub values: Vec<ValueInfo>,
    /// Every way in which it can fault.
    pub faults: Vec<Fault>,
    /// The number of labels in use.
    pub labels: usize,
    /// What each work-item runs.
    pub body: Block,
}

/// What is known of a [`Value`].
#[derive(Clone, Debug, PartialEq)]
pub struct ValueInfo {
    /// Its type.
    pub ty: Scalar,
    /// The user's name for it: any text, and not unique.
    pub name: Option<String>,
}

/// A named piece of memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    /// The user's name for it: any text, and not unique.
    pub name: String,
    /// Its type or, where [`Space::is_sequence`], the type of each element.
    pub ty: Type,
    /// Where it lives.
    pub space: Space,
}

/// Where a [`Memory`] lives.
#[derive(Clone, Debug, PartialEq)]
pub enum Space {
    /// One for each work-item. Unspecified until it is written.
    Private,
    /// Read-only, at this offset of the block of bytes that the host passes at launch.
    Uniform {
        /// A multiple of the type's alignment.
        offset: usize,
    },
    /// A read-only table: its little-endian bytes.
    Constant(Vec<u8>),
    /// A device buffer. Two bindings may be one buffer; then they touch different elements, or only read.
    Global {
        /// Its position among the buffers passed at launch.
        binding: usize,
        /// Whether the kernel may write it.
        writable: bool,
    },
    /// Shared by a workgroup, with this many elements.
    Local(usize),
    /// Shared by a workgroup and sized at launch.
    LocalAtLaunch {
        /// Its position among the sizes passed at launch.
        binding: usize,
    },
}

impl Space {
    /// Whether it holds many elements, so that a [`Place`] in it starts with a [`Step::Index`].
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::Global { .. } | Self::Local(_) | Self::LocalAtLaunch { .. })
    }
}

/// One scalar in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The memory that holds it.
    pub memory: MemoryId,
    /// The way from the start of the memory to a scalar or an enum.
    pub path: Vec<Step>,
    /// A bool that holds when every index of the path is in range; `None` when that is certain. A
    /// [`Operation::Check`] has already tested it, so only an item that goes on after a failed check needs it.
    pub in_range: Option<Value>,
}

/// One step of a [`Place`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// An element of a sequence or an array, by a `U64`.
    Index(Value),
    /// A field, by its position in [`Struct::fields`](crate::Struct::fields).
    Field(usize),
}

/// A line of the user's Rust source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// As `file!()` gives it.
    pub file: &'static str,
    /// From 1.
    pub line: u32,
}

/// One way in which a kernel can fault.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// Where.
    pub position: Position,
    /// Why.
    pub cause: Cause,
}

/// Why a work-item faulted.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    /// An index out of range. The details are the index and the length.
    Index,
    /// The same, in `get_unchecked`. Only the interpreter tests it.
    UncheckedIndex,
    /// A barrier that only some items of the workgroup reach.
    DivergentBarrier,
    /// A failed assertion, a panic or a division by zero, with its text.
    Message(&'static str),
}

/// What a device offers, which decides what the passes must rewrite.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    /// Arithmetic on `f64`. Without it, `f64` can only be moved and cast to bits.
    pub f64: bool,
    /// Atomics on 64-bit integers.
    pub atomic64: bool,
    /// Native subgroup operations. Without them, each item is a subgroup of one.
    pub subgroups: bool,
    /// Barriers in branches and loops. Without them, such a kernel becomes one loop around one barrier.
    pub conditional_barriers: bool,
}

impl Features {
    /// A device that lacks nothing.
    pub const ALL: Self = Self { f64: true, atomic64: true, subgroups: true, conditional_barriers: true };
}
