//! A scan that starts afresh at each run.

use super::{Runs, cpu, gpu, heads};
use crate::algorithms::parts::compaction::Marks;
use crate::algorithms::scan::{copying, replacing};
use crate::algorithms::{Input, Source, Work, algorithm};
use crate::{Array, AsView, AsViewMut, Device, Element, Error, Key, Op, Result, ViewMut};

/// For each index, the `values` of its run of equal `keys`, up to and with its own, combined in order by `op`.
///
/// Keys and `op` are as for [`reduce_by_key`](fn@crate::reduce_by_key). Off the CPU it does not wait.
///
/// # Errors
///
/// As there, or [`Options::exclusive`](crate::Options::exclusive), for which there is [`exclusive_scan_by_key`].
///
/// # Examples
///
/// ```
/// let sums = akern::scan_by_key(&[7, 7, 2, 2], &[1, 2, 3, 4], akern::op!(|a, b| a + b))?;
/// assert_eq!(sums.download()?, [1, 3, 3, 7]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "inclusive_scan_by_key")]
pub fn scan_by_key<V: Element>(
    keys: impl Input<Item: Key>,
    values: impl Input<Item = V>,
    op: impl Op<(V, V), V>,
) -> Result<Array<V>> {
    Runs { keys: keys.__source()?, values: values.__source()?, op }.scan(work, no_init(work)?)
}

/// As [`scan_by_key`], into an `output` of the inputs' length.
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn scan_by_key_into<V: Element>(
    output: &mut (impl AsViewMut<Element = V> + ?Sized),
    keys: impl Input<Item: Key>,
    values: impl Input<Item = V>,
    op: impl Op<(V, V), V>,
) -> Result<()> {
    let runs = Runs { keys: keys.__source()?, values: values.__source()?, op };
    runs.scan_into(work, output.as_view_mut(), no_init(work)?)
}

/// As [`scan_by_key`], over `values` themselves.
///
/// # Errors
///
/// As there. After a fault the values are unspecified, but valid.
#[algorithm(work: &Work)]
pub fn scan_by_key_in_place<V: Element>(
    values: &mut (impl AsViewMut<Element = V> + ?Sized),
    keys: impl Input<Item: Key>,
    op: impl Op<(V, V), V>,
) -> Result<()> {
    in_place(work, values.as_view_mut(), keys.__source()?, no_init(work)?, op)
}

/// For each index, `init` and then the `values` of its run before its own. Otherwise as [`scan_by_key`].
///
/// `init` is applied once in each run, on the left, and need not be an identity.
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn exclusive_scan_by_key<V: Element>(
    keys: impl Input<Item: Key>,
    values: impl Input<Item = V>,
    init: V,
    op: impl Op<(V, V), V>,
) -> Result<Array<V>> {
    Runs { keys: keys.__source()?, values: values.__source()?, op }.scan(work, Some(init))
}

/// As [`exclusive_scan_by_key`], into an `output` of the inputs' length.
///
/// # Errors
///
/// As there.
#[algorithm(work: &Work)]
pub fn exclusive_scan_by_key_into<V: Element>(
    output: &mut (impl AsViewMut<Element = V> + ?Sized),
    keys: impl Input<Item: Key>,
    values: impl Input<Item = V>,
    init: V,
    op: impl Op<(V, V), V>,
) -> Result<()> {
    let runs = Runs { keys: keys.__source()?, values: values.__source()?, op };
    runs.scan_into(work, output.as_view_mut(), Some(init))
}

/// As [`exclusive_scan_by_key`], over `values` themselves.
///
/// # Errors
///
/// As [`scan_by_key_in_place`].
#[algorithm(work: &Work)]
pub fn exclusive_scan_by_key_in_place<V: Element>(
    values: &mut (impl AsViewMut<Element = V> + ?Sized),
    keys: impl Input<Item: Key>,
    init: V,
    op: impl Op<(V, V), V>,
) -> Result<()> {
    in_place(work, values.as_view_mut(), keys.__source()?, Some(init), op)
}

/// The `init` of an inclusive scan. Without one, it cannot be made exclusive.
fn no_init<V>(work: &Work) -> Result<Option<V>> {
    if work.options.exclusive {
        let advice = "an exclusive scan by key needs an `init`: call `exclusive_scan_by_key`";
        return Err(Error::InvalidArgument(advice.into()));
    }
    Ok(None)
}

fn in_place<V: Element>(
    work: &Work,
    mut values: ViewMut<'_, V>,
    keys: impl Source<Item: Key>,
    init: Option<V>,
    op: impl Op<(V, V), V>,
) -> Result<()> {
    let runs = Runs { keys, values: values.as_view(), op };
    if values.device().is_host() {
        // SAFETY: the output is the values.
        return unsafe { runs.scan_on_host(work, &values, init) };
    }
    let (mut scan, heads) = (runs.begin_on_device(work, values.device())?, heads(keys));
    scan.scan(work, heads, replacing(&mut values), init, op)
}

/// With an `init`, a scan is exclusive.
impl<V: Element, KS: Source<Item: Key>, VS: Source<Item = V>, O: Op<(V, V), V>> Runs<KS, VS, O> {
    fn scan(&self, work: &Work, init: Option<V>) -> Result<Array<V>> {
        let mut output = self.locate(None)?.0.uninit(self.keys.len())?;
        self.scan_into(work, output.as_view_mut(), init)?;
        Ok(output)
    }

    fn scan_into(&self, work: &Work, mut output: ViewMut<'_, V>, init: Option<V>) -> Result<()> {
        Error::check_length("the output", self.values.len(), output.len())?;
        if output.device().is_host() {
            // SAFETY: that was just checked.
            unsafe { self.scan_on_host(work, &output, init) }
        } else {
            let mut scan = self.begin_on_device(work, output.device())?;
            scan.scan(work, heads(self.keys), copying(&mut output, self.values.reader()), init, self.op)
        }
    }

    /// # Safety
    ///
    /// `output` is on the host, and is as long as the values. It may be they.
    unsafe fn scan_on_host(&self, work: &Work, output: &ViewMut<'_, V>, init: Option<V>) -> Result<()> {
        let (device, pieces) = self.locate(Some(output.device()))?;
        let (mut marks, mut carries) = (Marks::new(work, pieces)?, work.temporary(&device, pieces.count())?);
        work.begin()?;
        // SAFETY: the caller's contract, and `locate` has checked the inputs.
        unsafe {
            marks.mark(work, heads(self.keys))?;
            cpu::scan(work.name, output, &marks, &carries.as_view_mut(), self.values, init, self.op)
        }
    }

    fn begin_on_device<'s>(&self, work: &Work<'s>, device: &Device) -> Result<gpu::RunScan<'s, V>> {
        self.locate(Some(device))?;
        let scan = gpu::RunScan::new(work, device, self.keys.len())?;
        work.begin().map(|()| scan)
    }
}
