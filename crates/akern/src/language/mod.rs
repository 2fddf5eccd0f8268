//! The kernel language at run time: what the macros' output calls.

mod atomic;
#[allow(missing_docs)]
mod capture;
#[allow(missing_docs)]
mod describe;
#[allow(missing_docs)]
mod fault;
#[allow(missing_docs)]
mod handle;
mod hint;
mod item;
mod launch;
#[allow(missing_docs)]
mod library;
#[allow(missing_docs)]
mod op;
#[allow(missing_docs)]
mod place;
mod surveys;

pub use atomic::Atomic;
pub use capture::Local;
pub(crate) use capture::{Captured, Facts};
pub(crate) use fault::{Cx, Failure, State};
pub use hint::prefetch;
pub use item::Item;
pub use launch::{Extent, Launch, Target};
pub(crate) use library::twins;
pub use op::Op;
pub(crate) use place::Subscript;

/// For the macros alone. Nothing here is stable, or safe to call by hand, and the modules behind it are excused from
/// documenting every item.
pub mod private {
    pub use super::capture::{
        Bound, ByValue, Captured, read_grid, read_slice, write_grid, write_slice, zeroed_array, zeroed_vec,
    };
    pub use super::describe::{
        Describe, DeviceMethod, Equality, NoEquality, Opaque, Slot, Traced, chosen, never, undeclared, zeroed,
    };
    pub use super::fault::{Cx, State};
    pub use super::handle::{Grid, IntoHandle, IntoHandleMut, Slice};
    pub use super::launch::{launch, row_len, with_native_half, without_native_half};
    pub use super::library::{functions, group, twins};
    pub use super::op::{PerItem, Signature};
    pub use super::place::{Exclusive, Lent, ReadOnly, Shared};
    pub use crate::backends::cpu::{Cursor, Group, Item, Lanes, Room, call_helper, longest_reach};
    pub use crate::element::{
        HoldsElements, enum_type, field, field_offset, is_element, load_scalar, store_scalar, struct_type,
    };
    pub use crate::number::to_integer;
    pub use akern_ir as ir;
    pub use akern_ir::front::syntax;
    pub use akern_macros::builtin;

    /// The traits that have methods for generated code.
    pub mod prelude {
        pub use super::super::Op as _;
        pub use super::super::capture::{Capture as _, CaptureMut as _};
        pub use super::super::describe::missing::{NoCaptureMut as _, NoElements as _};
        pub use super::super::handle::Handle as _;
        pub use super::super::library::methods::*;
        pub use super::super::place::{Elements as _, OwnArray as _};
    }
}
