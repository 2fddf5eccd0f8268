//! What the cases share: seeded data, sizes, sample types and operators, and the reading of faults.

mod faults;
mod layouts;
mod random;
mod samples;
mod sizes;

pub use faults::{error_of, fault_of, line_of};
pub use layouts::{arrangements, lines_of, offset_lists, shapes, tilings};
pub use random::{Random, seeded};
pub use samples::{Affine, Padded, affine_maps, compose, composition, padded};
pub use sizes::{LENGTHS, around, is_check, is_interpreted, large, lengths_around, needs_no_compiler};

use std::fmt::{Debug, Display};

/// Like `assert_eq!`, but shows only the first difference, which suits long arrays.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T], context: impl Display) {
    let len = expected.len();
    assert_eq!(found.len(), len, "the lengths differ: {context}");
    if let Some(at) = (0..len).find(|&at| found[at] != expected[at]) {
        panic!("element {at} of {len} is {:?}, not {:?}: {context}", found[at], expected[at]);
    }
}
