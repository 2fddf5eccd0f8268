//! The work-item, as users name it and read of it.

use crate::{Element, Local, Value};
use std::convert::Infallible;

/// The work-item that is running a [`kernel`](crate::kernel) over `R` axes.
///
/// It is a kernel's first parameter, and can be passed on to [`device`](crate::device) functions. The host cannot
/// make one. Axes are row-major: the last varies fastest, and each linear id counts in that order.
///
/// # Padding items
///
/// Where the group size does not divide the range, the last groups are filled up with *padding items*.
///
/// - If a kernel has no barrier, local memory, subgroup operation or call of [`in_range`](Self::in_range), they do
///   not run.
/// - Otherwise they run like any other item, so that they meet every barrier and do their share of the group's
///   work. But they own no element: for them, an array of the kernel at `item.global_id()` or `item.global_ids()`,
///   or at a `let` of those, is out of range. And a fault of theirs is no error: a read gives zero, and the item
///   writes nothing more until it comes to a barrier, or to a loop that holds one.
///
/// So test `in_range` where a padding item reads its own element and then, outside such a loop, helps to fill local
/// memory; where an index is computed from the ids or stands in a helper; and where zero is no identity of a reduction.
///
/// # Subgroups
///
/// A subgroup is the consecutive items that a device runs in step. Code must work for any size from 1 to 64; the CPU,
/// and any device without subgroups, has 1. Every item of a subgroup must reach each of its operations.
///
/// # Examples
///
/// ```
/// #[akern::kernel(group_size = 4)]
/// fn group_sums(item: akern::Item, sums: &mut [i32], values: &[i32]) {
///     let own = if item.in_range() { values[item.global_id()] } else { 0 };
///     let sum = item.group_reduce(own, |a, b| a + b);
///     if item.local_id() == 0 {
///         sums[item.group_id()] = sum;
///     }
/// }
///
/// let mut sums = [0; 2];
/// group_sums(&mut sums, &[1, 2, 3, 4, 5, 6]).launch(6)?;
/// assert_eq!(sums, [10, 11]);
/// # Ok::<(), akern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Item<const R: usize = 1>(Infallible);

macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident $([$($generics:tt)*])? ($($params:tt)*) $(-> $output:ty)?;)*) => {
        #[expect(unused_variables, reason = "device code calls their twins")]
        impl<const R: usize> Item<R> {$(
            $(#[$doc])*
            pub fn $name $(<$($generics)*>)? (self, $($params)*) $(-> $output)? {
                match self.0 {}
            }
        )*}
    };
}

methods! {
    /// Its linear index in the range.
    fn global_id() -> usize;
    /// Its index in the range, along each axis.
    fn global_ids() -> [usize; R];
    /// Its linear index in its group.
    fn local_id() -> usize;
    /// Its index in its group, along each axis.
    fn local_ids() -> [usize; R];
    /// The linear index of its group.
    fn group_id() -> usize;
    /// The index of its group, along each axis.
    fn group_ids() -> [usize; R];
    /// The items of a group, padding included.
    fn group_size() -> usize;
    /// The items of a group, along each axis.
    fn group_shape() -> [usize; R];
    /// The number of groups.
    fn group_count() -> usize;
    /// The number of groups, along each axis.
    fn group_counts() -> [usize; R];
    /// The items of the range, without padding.
    fn range_size() -> usize;
    /// The extent of the range, along each axis.
    fn range_shape() -> [usize; R];
    /// Whether it is inside the range, and so is no padding item.
    fn in_range() -> bool;

    /// `N` elements of memory that the group shares, zeroed. Bind it with `let`, and index it as a slice. Like a
    /// barrier, every item of the group must reach it.
    fn local[T: Element, const N: usize]() -> Local<T>;
    /// Waits for the whole group, and makes what its items wrote, to local or global memory, visible to each other.
    /// It is a fault if only some items reach it.
    fn barrier();
    /// Orders this item's accesses to local and global memory, as other items see them.
    fn fence();
    /// As [`fence`](Self::fence), for local memory.
    fn local_fence();
    /// As [`fence`](Self::fence), for global memory.
    fn global_fence();

    /// The `value` of each item of the group, padding items too, combined in order by the associative `op`. Each
    /// item gets the result. It holds barriers, as do the next three.
    fn group_reduce[T: Element](value: T, op: impl Fn(T, T) -> T) -> T;
    /// The values of the group's items up to and including this one, combined.
    fn group_scan[T: Element](value: T, op: impl Fn(T, T) -> T) -> T;
    /// `init` and the values of the group's items before this one, combined.
    fn group_exclusive_scan[T: Element](value: T, init: T, op: impl Fn(T, T) -> T) -> T;
    /// The `value` of the item whose local id is `from`.
    fn group_broadcast[T: Element](value: T, from: usize) -> T;

    /// The items of a full subgroup: a power of two.
    fn subgroup_size() -> usize;
    /// The items of its own subgroup. The last one of a group may not be full.
    fn subgroup_len() -> usize;
    /// Its index in its subgroup.
    fn subgroup_lane() -> usize;
    /// The index of its subgroup in its group.
    fn subgroup_id() -> usize;
    /// The subgroups of a group.
    fn subgroup_count() -> usize;
    /// The `value` of the item at `lane` of the subgroup; or its own, if there is none.
    fn subgroup_shuffle[T: Value](value: T, lane: usize) -> T;
    /// The `value` of the item `distance` lanes before it; or its own, if there is none.
    fn subgroup_shuffle_up[T: Value](value: T, distance: usize) -> T;
    /// The `value` of the item `distance` lanes after it; or its own, if there is none.
    fn subgroup_shuffle_down[T: Value](value: T, distance: usize) -> T;
    /// The `value` of the item at its own lane `^ mask`; or its own, if there is none.
    fn subgroup_shuffle_xor[T: Value](value: T, mask: usize) -> T;
    /// Bit `n` is set where `holds` is true for the item at lane `n`.
    fn subgroup_ballot(holds: bool) -> u64;
    /// Whether `holds` is true for any item of the subgroup.
    fn subgroup_any(holds: bool) -> bool;
    /// Whether `holds` is true for every item of the subgroup.
    fn subgroup_all(holds: bool) -> bool;
    /// As [`group_reduce`](Self::group_reduce), over the subgroup.
    fn subgroup_reduce[T: Value](value: T, op: impl Fn(T, T) -> T) -> T;
    /// As [`group_scan`](Self::group_scan), over the subgroup.
    fn subgroup_scan[T: Value](value: T, op: impl Fn(T, T) -> T) -> T;
    /// As [`group_exclusive_scan`](Self::group_exclusive_scan), over the subgroup.
    fn subgroup_exclusive_scan[T: Value](value: T, init: T, op: impl Fn(T, T) -> T) -> T;
}
