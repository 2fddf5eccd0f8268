//! Rewrites a kernel into the part of the IR that a target can express directly.
//!
//! The result is valid IR, in which two things mean less than they did, because the passes have spelled out
//! the rest:
//!
//! - a [`Check`](crate::Operation::Check) only records its fault, and the item goes on;
//! - [`Place::in_range`](crate::Place::in_range) is a guard that the target must honour: where it is false, a
//!   store does nothing, and a load or an atomic does nothing and gives zero.

mod clear_local;
mod contain;
mod converge;
mod dead_values;
mod features;
mod float_atomics;
mod float_bits;
mod half;
mod jumps;
pub(crate) mod one_barrier;
mod routines;
mod subgroups;
#[cfg(test)]
mod tests;
mod uniformity;
mod vote;
pub(crate) mod walk;
mod wide;

pub use routines::{Routine, Routines};

use crate::{Error, Features, Kernel};
use uniformity::Uniformity;

/// Runs every pass. The result has no `ClearLocal`, no 128-bit value and no `f16` arithmetic, and every item of
/// a group meets each of its barriers. Its `Print`s keep their order, with a 128-bit value as two halves.
pub fn lower(kernel: Kernel, features: &Features) -> Result<Kernel, Error> {
    finish(wide::split(half::widen(lower_control(kernel, features))), features)
}

/// As [`lower`], for a target whose floats are good for little but arithmetic, and which has no `goto`.
pub fn lower_for_shader(
    kernel: Kernel,
    features: &Features,
    routines: Routines<'_>,
) -> Result<Kernel, Error> {
    let kernel = half::widen(float_atomics::by_exchange(lower_control(kernel, features)));
    let mut kernel = float_bits::use_integers(wide::split(routines::inline(kernel, routines)?));
    jumps::simplify(&mut kernel);
    finish(kernel, features)
}

fn lower_control(mut kernel: Kernel, features: &Features) -> Kernel {
    if !features.subgroups {
        kernel = subgroups::of_one(kernel);
    }
    let (kernel, failed) = contain::faults(kernel);
    // The zeroing comes after containment because a failed item must still do its share.
    converge::barriers(clear_local::expand(kernel), failed)
}

fn finish(mut kernel: Kernel, features: &Features) -> Result<Kernel, Error> {
    dead_values::remove(&mut kernel);
    features::require(&kernel, features)?;
    Ok(kernel)
}

/// The first statement of `lowered` in which some items of a subgroup may reach one of its operations without the others:
/// by the kernel's own mistake, or because an item that has failed goes its own way.
pub(crate) fn first_split_of_subgroup(kernel: &Kernel, lowered: &Kernel) -> Option<usize> {
    // The later passes add only branches that a whole group takes together, which the analysis cannot see.
    Uniformity::first_split(&contain::faults(kernel.clone()).0).and_then(|_| Uniformity::first_split(lowered))
}
