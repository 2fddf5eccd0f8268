//! Writing the input of a sort into the array that is sorted.

use super::gpu::identity;
use crate::algorithms::map::overwrite;
use crate::algorithms::{Source, Work};
use crate::{Element, Item, Op, Result, ViewMut, kernel};

/// What a sort calls once it has begun its work, and before it reads the array.
pub type Fill<'a, T> = &'a mut dyn FnMut(&mut ViewMut<'_, T>) -> Result<()>;
/// The same, for keys and values.
pub type FillPairs<'a, K, V> = &'a mut dyn FnMut(&mut ViewMut<'_, K>, &mut ViewMut<'_, V>) -> Result<()>;

/// Sets `target` to the elements of `source`.
pub fn fill_from<S: Source>(work: &Work, target: &mut ViewMut<'_, S::Item>, source: S) -> Result<()> {
    if size_of::<S::Item>() == 0 { Ok(()) } else { overwrite(work, target.reborrow(), source, identity()) }
}

/// Calls `write(at, read(at))` for each index, on a device that is not the CPU.
pub fn transfer<T: Element>(
    work: &Work,
    len: usize,
    read: impl Op<(usize,), T>,
    write: impl Op<(usize, T)>,
) -> Result<()> {
    if len == 0 || size_of::<T>() == 0 { Ok(()) } else { work.launch(transfer_each(read, write), len) }
}

/// Compiles what [`transfer`] launches for ops of these types, for a caller that could not undo a failure to.
pub fn prepare_transfer<T: Element>(
    work: &Work,
    read: impl Op<(usize,), T>,
    write: impl Op<(usize, T)>,
) -> Result<()> {
    if work.options.plan.is_some() { Ok(()) } else { work.launch(transfer_each(read, write), 0) }
}

#[kernel(gpu)]
fn transfer_each<T: Element>(item: Item, read: impl Fn(usize) -> T, write: impl Fn(usize, T)) {
    write(item.global_id(), read(item.global_id()));
}
