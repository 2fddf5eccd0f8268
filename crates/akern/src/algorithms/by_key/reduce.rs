//! One key and one total for each run. The keys come from the shared compaction.

use super::{Runs, cpu, gpu, heads};
use crate::algorithms::input::Mapped;
use crate::algorithms::parts::compaction::{Compaction, Keep, single};
use crate::algorithms::parts::cpu::Pieces;
use crate::algorithms::work::Temporary;
use crate::algorithms::{Input, Source, Work, algorithm};
use crate::{Array, AsViewMut, Device, Element, Error, Key, Op, Result, ViewMut, op};

/// For each run of equal `keys`: its first key, and its `values` combined in order by `op`.
///
/// Keys are equal as for [`unique`](fn@crate::unique), so sort by key first to have one run for each. `op` must be
/// associative, but need not be commutative, and only ever combines values of one run. Every run of the program gives
/// the same bits, on the CPU with any number of threads. It waits for the device, to learn the length.
///
/// # Errors
///
/// Unequal lengths, arrays on two devices, too little memory, or a fault in an op or in earlier work on the inputs.
///
/// # Examples
///
/// ```
/// let (keys, sums) = akern::reduce_by_key(&[7, 7, 2, 7], &[1, 2, 3, 4], akern::op!(|a, b| a + b))?;
/// assert_eq!((keys.download()?, sums.download()?), (vec![7, 2, 7], vec![3, 3, 4]));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn reduce_by_key<K: Key, V: Element>(
    keys: impl Input<Item = K>,
    values: impl Input<Item = V>,
    op: impl Op<(V, V), V>,
) -> Result<(Array<K>, Array<V>)> {
    Runs { keys: keys.__source()?, values: values.__source()?, op }.reduce(work)
}

/// As [`reduce_by_key`], into the fronts of two outputs of one length, and `count`, as by
/// [`filter_into`](fn@crate::filter_into). Off the CPU it does not wait.
///
/// # Errors
///
/// As both of those.
#[algorithm(work: &Work)]
pub fn reduce_by_key_into<K: Key, V: Element>(
    run_keys: &mut (impl AsViewMut<Element = K> + ?Sized),
    totals: &mut (impl AsViewMut<Element = V> + ?Sized),
    count: &mut (impl AsViewMut<Element = usize> + ?Sized),
    keys: impl Input<Item = K>,
    values: impl Input<Item = V>,
    op: impl Op<(V, V), V>,
) -> Result<()> {
    let runs = Runs { keys: keys.__source()?, values: values.__source()?, op };
    runs.reduce_into(work, run_keys.as_view_mut(), totals.as_view_mut(), count.as_view_mut())
}

/// For each run of equal elements: its first, and its length. Otherwise as [`unique`](fn@crate::unique).
///
/// # Errors
///
/// As there.
///
/// # Examples
///
/// ```
/// let (firsts, lengths) = akern::run_length_encode(&[7, 7, 7, 2])?;
/// assert_eq!((firsts.download()?, lengths.download()?), (vec![7, 2], vec![3, 1]));
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn run_length_encode<K: Key>(input: impl Input<Item = K>) -> Result<(Array<K>, Array<usize>)> {
    let keys = input.__source()?;
    Runs { keys, values: ones(keys.len())?, op: addition() }.reduce(work)
}

/// As [`run_length_encode`], with outputs as for [`reduce_by_key_into`].
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn run_length_encode_into<K: Key>(
    firsts: &mut (impl AsViewMut<Element = K> + ?Sized),
    lengths: &mut (impl AsViewMut<Element = usize> + ?Sized),
    count: &mut (impl AsViewMut<Element = usize> + ?Sized),
    input: impl Input<Item = K>,
) -> Result<()> {
    let keys = input.__source()?;
    let runs = Runs { keys, values: ones(keys.len())?, op: addition() };
    runs.reduce_into(work, firsts.as_view_mut(), lengths.as_view_mut(), count.as_view_mut())
}

fn ones(len: usize) -> Result<impl Source<Item = usize>> {
    Ok(Mapped::new((0..len).__source()?, op!(|_: usize| 1usize)))
}

fn addition() -> impl Op<(usize, usize), usize> {
    op!(|a: usize, b: usize| a + b)
}

/// The temporaries for the totals.
enum Totals<'s, V: Element> {
    Host(Temporary<'s, V>),
    Device(gpu::RunScan<'s, V>),
}

type Steps<'s, K, V> = (Compaction<'s, K>, Totals<'s, V>);

impl<K: Key, V: Element, KS: Source<Item = K>, VS: Source<Item = V>, O: Op<(V, V), V>> Runs<KS, VS, O> {
    fn reduce(&self, work: &Work) -> Result<(Array<K>, Array<V>)> {
        let (device, pieces) = self.locate(None)?;
        let steps = self.mark(work, &device, pieces)?;
        let count = steps.0.count()?;
        let (mut keys, mut totals) = (device.uninit(count)?, device.uninit(count)?);
        // SAFETY: they are on that device, and have one length.
        unsafe { self.place(work, steps, keys.as_view_mut(), totals.as_view_mut())? };
        Ok((keys, totals))
    }

    fn reduce_into(
        &self,
        work: &Work,
        keys: ViewMut<'_, K>,
        totals: ViewMut<'_, V>,
        count: ViewMut<'_, usize>,
    ) -> Result<()> {
        let (device, pieces) = self.locate(Some(keys.device()))?;
        device.check_same(totals.device())?;
        device.check_same(single("the count", &count)?)?;
        Error::check_length("the second output", keys.len(), totals.len())?;
        let steps = self.mark(work, &device, pieces)?;
        steps.0.store_count(count)?;
        // SAFETY: that was just checked.
        unsafe { self.place(work, steps, keys, totals) }
    }

    /// Begins the call with what `locate` gave, and finds the runs.
    fn mark<'s>(&self, work: &Work<'s>, device: &Device, pieces: Pieces) -> Result<Steps<'s, K, V>> {
        let mut compaction = Compaction::new(work, device, pieces)?;
        let totals = if device.is_host() {
            Totals::Host(work.temporary(device, pieces.count())?)
        } else {
            Totals::Device(gpu::RunScan::new(work, device, pieces.len())?)
        };
        work.begin()?;
        // SAFETY: the device and the length are those of the keys.
        unsafe { compaction.mark(work, heads(self.keys))? };
        Ok((compaction, totals))
    }

    /// # Safety
    ///
    /// The outputs are on the device of the inputs, and have one length.
    unsafe fn place(
        &self,
        work: &Work,
        (mut compaction, temporaries): Steps<'_, K, V>,
        keys: ViewMut<'_, K>,
        mut totals: ViewMut<'_, V>,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { compaction.place(work, keys, self.keys, Keep::Marked)? };
        match (temporaries, &compaction) {
            (Totals::Device(mut scan), _) => {
                scan.reduce(work, &mut totals, heads(self.keys), self.values, self.op)
            }
            // SAFETY: the caller's contract, and the keys had room.
            (Totals::Host(mut leads), Compaction::Host(marks, _)) => unsafe {
                cpu::reduce(work.name, &totals, marks, &leads.as_view_mut(), self.values, self.op)
            },
            (Totals::Host(_), Compaction::Device(_)) => unreachable!("`mark` makes both for one device"),
        }
    }
}
