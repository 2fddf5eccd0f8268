//! The algorithms. Each has a folder: `mod.rs` states the contract and picks the device, `cpu.rs` is the native
//! implementation, and `gpu.rs` is the one for every other device, in the kernel language.

mod bounds;
mod by_key;
mod copy;
mod find;
mod for_each;
mod histogram;
mod input;
mod is_sorted;
mod map;
mod merge;
mod options;
mod parts;
mod reduce;
mod scan;
mod scratch;
mod select;
mod sort;
mod top_k;
mod work;

/// What the crate's root exports.
pub mod public {
    /// The types of the steps of a [`Lazy`] input. Most code can write `impl Input<Item = T>`, and need not name them.
    pub mod adapters {
        pub use crate::algorithms::input::{Enumerated, Mapped, Part, Placed, Reversed};
        pub use crate::algorithms::parts::lines::Shaped;
    }

    pub use super::bounds::{
        lower_bound, lower_bound_by, lower_bound_by_into, lower_bound_by_key, lower_bound_by_key_into,
        lower_bound_into, upper_bound, upper_bound_by, upper_bound_by_into, upper_bound_by_key,
        upper_bound_by_key_into, upper_bound_into,
    };
    pub use super::by_key::*;
    pub use super::copy::{
        copy, copy_into, fill, gather, gather_into, reverse, reverse_into, reversed, scatter_into,
    };
    pub use super::find::{all, all_into, any, any_into, find, find_into, position, position_into};
    pub use super::for_each::{Outputs, for_each, for_each_axis, for_each_index};
    pub use super::histogram::{
        histogram, histogram_by, histogram_by_into, histogram_edges, histogram_edges_into, histogram_into,
    };
    pub use super::input::{Input, Lazy, lazy};
    pub use super::is_sorted::{
        is_sorted, is_sorted_by, is_sorted_by_into, is_sorted_by_key, is_sorted_by_key_into, is_sorted_into,
    };
    pub use super::map::{adjacent_difference, adjacent_difference_into, map, map_in_place, map_into};
    pub use super::merge::{
        merge, merge_by, merge_by_into, merge_by_key, merge_by_key_into, merge_into, merge_pairs,
        merge_pairs_by, merge_pairs_by_into, merge_pairs_into,
    };
    pub use super::options::Options;
    pub use super::parts::lines::ShapedInput;
    pub use super::reduce::public::*;
    pub use super::scan::public::*;
    pub use super::scratch::Scratch;
    pub use super::select::*;
    pub use super::sort::public::*;
    pub use super::top_k::{
        bottom_k, bottom_k_by, bottom_k_by_key, bottom_k_into, select_nth, select_nth_by, select_nth_by_into,
        select_nth_by_key, select_nth_by_key_into, select_nth_into, top_k, top_k_by, top_k_by_key,
        top_k_into,
    };
}

use crate::device::HOST;
use crate::language::{Captured, Facts};
use crate::{Device, Result};
use akern_ir::front::Survey;
use akern_macros::algorithm;
use input::Source;
use public::{Input, Options, Scratch};
use work::Work;

/// What `ops` cost, once it is known that their arrays are on `device` too.
#[inline]
fn survey(device: &Device, ops: &impl Captured) -> Result<Survey> {
    let mut facts = Facts::new(Some(device));
    ops.inspect(&mut facts)?;
    Ok(facts.survey)
}

/// The one device of a call's `output`, `source` and `ops`, and what the last two cost for each element. Several
/// sources or ops go in a tuple.
#[inline]
fn locate<'a>(
    output: Option<&'a Device>,
    source: &'a impl Source,
    ops: &'a impl Captured,
) -> Result<(&'a Device, Survey)> {
    let mut facts = Facts::new(None);
    source.inspect(&mut facts)?;
    output.map_or(Ok(()), |device| facts.add_array(device))?;
    ops.inspect(&mut facts)?;
    Ok((facts.device.unwrap_or(&HOST), facts.survey))
}

/// The elements of a host array, which threads write at indices that no two share.
#[derive(Clone, Copy)]
pub struct Disjoint<T>(*mut T);

// SAFETY: each element goes to one thread.
unsafe impl<T: Send> Send for Disjoint<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send> Sync for Disjoint<T> {}

impl<T> Disjoint<T> {
    /// The address of an element, which need not hold a value yet.
    #[inline(always)]
    fn pointer(self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }

    /// # Safety
    ///
    /// `index` is in range, and no other reference to that element is in use.
    #[inline(always)]
    unsafe fn at<'a>(self, index: usize) -> &'a mut T {
        // SAFETY: the caller's contract.
        unsafe { &mut *self.0.add(index) }
    }

    /// Sets an element, which need not be valid before.
    ///
    /// # Safety
    ///
    /// As for [`at`](Self::at).
    #[inline(always)]
    unsafe fn write(self, index: usize, value: T) {
        // SAFETY: the caller's contract.
        unsafe { self.0.add(index).write(value) }
    }

    /// # Safety
    ///
    /// As for [`at`](Self::at), for each index of `range`.
    #[inline(always)]
    unsafe fn slice<'a>(self, range: std::ops::Range<usize>) -> &'a mut [T] {
        // SAFETY: the caller's contract.
        unsafe { std::slice::from_raw_parts_mut(self.0.add(range.start), range.len()) }
    }
}
