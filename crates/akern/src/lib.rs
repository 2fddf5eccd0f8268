//! Parallel algorithms and kernels, written once in Rust, for CPUs and GPUs.
//!
//! A closure in [`op!`] or a [`macro@kernel`] runs vectorised on the CPU's threads, and is transpiled for any other
//! [`Device`]. Each call runs where its arrays are; slices and `Vec`s are on the CPU.
//!
//! ```
//! use akern::{Device, op};
//!
//! let values = Device::from_env()?.upload(&[3.0f32, 1.0, 2.0])?;
//! let scale = 2.0;
//! let mut scaled = akern::map(&values, op!(|x| scale * x))?;
//! akern::sort(&mut scaled)?;
//! assert_eq!(scaled.download()?, [2.0, 4.0, 6.0]);
//! # Ok::<(), akern::Error>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | hold data | [`Device`], [`Array`], [`Nd`], [`derive@Element`] |
//! | run a closure | [`op!`], [`macro@device`], [`for_each_index`], [`map`] |
//! | reduce and scan | [`reduce`], [`map_reduce`], [`sum`], [`min_max`], [`exact_sum`], [`scan`], [`cumulative_sum`] |
//! | move elements | [`fill`], [`copy`], [`reverse`], [`gather`], [`scatter_into`] |
//! | select and count | [`filter`], [`partition`], [`unique`], [`reduce_by_key`], [`histogram`] |
//! | search | [`lower_bound`], [`upper_bound`], [`any`], [`all`], [`position`], [`find`] |
//! | fuse steps, or give settings | [`Input`], [`lazy`], [`Options`], [`Scratch`] |
//! | sort | [`sort`], [`sort_by_key`], [`sort_by`], [`sort_pairs`], [`sort_permutation`], [`sort_axis`], [`merge`], [`top_k`] |
//! | write a kernel | [`macro@kernel`], [`Item`], [`Launch`], [`Atomic`], [`Queue`] |
//! | share arrays with other GPU code | [`raw`] |
//! | find races without a GPU | [`check`] |
//!
//! # Stability
//!
//! What these pages show is kept by every later release. That leaves out:
//!
//! - hidden items, and what comes only from a supertrait that has no page. Such a supertrait seals its trait;
//! - the text of errors, of the IR and of generated source, and the last bits of a maths function or a float sum.

extern crate self as akern;

mod algorithms;
mod backends;
pub mod check;
mod device;
mod element;
mod error;
mod language;
#[doc(hidden)]
pub mod maths;
mod memory;
mod number;
pub mod raw;
mod unrolled;

#[doc = include_str!("language/docs/element.md")]
pub use akern_macros::Element;
#[doc = include_str!("language/docs/device.md")]
pub use akern_macros::device;
#[doc = include_str!("language/docs/kernel.md")]
pub use akern_macros::kernel;
#[doc = include_str!("language/docs/op.md")]
pub use akern_macros::op;
pub use algorithms::public::*;
pub use device::{AbsentBackend, Capabilities, Device, DeviceKind, Event, Queue};
pub use element::{Element, Value};
pub use error::{Error, Fault, FaultCause, Result};
pub use half::f16;
pub use language::{Atomic, Extent, Item, Launch, Local, Op, Target, prefetch};
pub use memory::{Array, AsView, AsViewMut, Nd, View, ViewMut, bytes};
/// The `ndarray` crate, in the version whose views convert to and from [`View`], [`ViewMut`] and [`Nd`].
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use number::{Float, Integer, Number};

#[doc(hidden)]
pub use language::private as __private;

/// The examples of the manual, as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../docs/kernels.md")]
    struct Kernels;
    #[doc = include_str!("../docs/devices.md")]
    struct Devices;
    #[doc = include_str!("../docs/check.md")]
    struct Check;
    #[doc = include_str!("../docs/algorithms/README.md")]
    struct Algorithms;
    #[doc = include_str!("../docs/algorithms/elementwise.md")]
    struct Elementwise;
    #[doc = include_str!("../docs/algorithms/reduce.md")]
    struct Reduce;
    #[doc = include_str!("../docs/algorithms/scan.md")]
    struct Scan;
    #[doc = include_str!("../docs/algorithms/search.md")]
    struct Search;
    #[doc = include_str!("../docs/algorithms/select.md")]
    struct Select;
    #[doc = include_str!("../docs/algorithms/sort.md")]
    struct Sort;
}
