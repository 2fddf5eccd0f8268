//! Every family of algorithms on a `check` device whose driver fails at each of its calls in turn.

use super::{Accelerator, Device, lock};
use crate::backends::{At, Backend, Compiled, Handle, Launch, Report};
use crate::{Array, AsView, Element, Error, Nd, Options, Result, SortMethod, op};
use akern_ir::Kernel;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Step {
    Allocate,
    Compile,
    Launch,
    /// Any call at all, which fails as on a device that is lost.
    #[default]
    Any,
}

/// Which calls fail, and how many of their kind have come.
#[derive(Default)]
struct Plan {
    step: Step,
    refused: Range<usize>,
    seen: usize,
}

struct Failing {
    inner: Box<dyn Backend>,
    plan: Arc<Mutex<Plan>>,
}

impl Failing {
    fn admit(&self, step: Step) -> Result<&dyn Backend> {
        let plan = &mut *lock(&self.plan);
        if plan.step == step || plan.step == Step::Any {
            plan.seen += 1;
            if plan.refused.contains(&(plan.seen - 1)) {
                return Err(match plan.step {
                    Step::Any => Error::Driver { device: "failing".into(), message: "it is lost".into() },
                    _ => Error::OutOfMemory { device: "failing".into(), requested: 0, limit: None },
                });
            }
        }
        Ok(&*self.inner)
    }
}

impl Backend for Failing {
    fn allocate(&self, bytes: usize) -> Result<Handle> {
        self.admit(Step::Allocate)?.allocate(bytes)
    }

    fn reuse(&self, memory: &Handle) {
        self.inner.reuse(memory);
    }

    fn create_queue(&self) -> Result<Handle> {
        self.admit(Step::Any)?.create_queue()
    }

    fn compile(&self, kernel: &Kernel) -> Result<Compiled> {
        self.admit(Step::Compile)?.compile(kernel)
    }

    unsafe fn write(&self, queue: &Handle, source: *const u8, target: At<'_>, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.admit(Step::Any)?.write(queue, source, target, bytes) }
    }

    unsafe fn read(&self, queue: &Handle, source: At<'_>, target: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.admit(Step::Any)?.read(queue, source, target, bytes) }
    }

    fn copy(&self, queue: &Handle, source: At<'_>, target: At<'_>, bytes: usize) -> Result<()> {
        self.admit(Step::Any)?.copy(queue, source, target, bytes)
    }

    fn zero(&self, queue: &Handle, memory: &Handle, bytes: usize) -> Result<()> {
        self.admit(Step::Any)?.zero(queue, memory, bytes)
    }

    fn launch(&self, queue: &Handle, launch: &Launch<'_>) -> Result<Option<Handle>> {
        self.admit(Step::Launch)?.launch(queue, launch)
    }

    fn report(&self, status: Handle) -> Report {
        self.inner.report(status)
    }

    fn record(&self, queue: &Handle) -> Result<Handle> {
        self.admit(Step::Any)?.record(queue)
    }

    fn wait_for(&self, queue: &Handle, event: &Handle) -> Result<()> {
        self.admit(Step::Any)?.wait_for(queue, event)
    }

    fn wait(&self, event: &Handle) -> Result<()> {
        self.admit(Step::Any)?.wait(event)
    }

    fn finish(&self, queue: &Handle) {
        self.inner.finish(queue);
    }

    fn is_done(&self, event: &Handle) -> Result<bool> {
        self.admit(Step::Any)?.is_done(event)
    }

    fn elapsed(&self, start: &Handle, end: &Handle) -> Result<Duration> {
        self.admit(Step::Any)?.elapsed(start, end)
    }
}

/// In groups of 4 items, it takes several tiles and merges.
const LEN: usize = 150;

/// Too large to move with its key.
type Wide = [u32; 3];

/// A call on keys and their values, and what it gives, as text.
type Call = fn(Options<'_>, &mut Array<u16>, &mut Array<Wide>) -> Result<String>;

fn show<T: Element + std::fmt::Debug>(array: impl AsView<Element = T>) -> Result<String> {
    Ok(format!("{:?}", array.as_view().download()?))
}

fn offsets(device: &Device) -> Result<Array<usize>> {
    device.upload(&[0, 7, 100, LEN])
}

/// Those whose names have `pairs` must keep each value with its key.
const CALLS: [(&str, Call); 24] = [
    ("sort", |with, keys, _| with.sort_method(SortMethod::Radix).sort(keys).and_then(|()| show(keys))),
    ("sort_by", |with, keys, _| with.sort_by(keys, op!(|a, b| b.cmp(&a))).and_then(|()| show(keys))),
    ("sort_by_key", |with, _, values| with.sort_by_key(values, op!(|v| v[0])).and_then(|()| show(values))),
    ("sort_pairs", |with, keys, values| with.sort_pairs(keys, values).and_then(|()| show(values))),
    ("sort_permutation", |with, keys, _| show(with.sort_permutation(&*keys)?)),
    ("sort_axis", |with, keys, _| {
        with.sort_axis(&mut Nd::new(&mut *keys, [LEN / 2, 2])?, 0).and_then(|()| show(keys))
    }),
    ("segmented_sort_pairs", |with, keys, values| {
        let offsets = offsets(keys.device())?;
        with.segmented_sort_pairs(keys, values, &offsets).and_then(|()| show(values))
    }),
    ("merge", |with, keys, _| show(with.merge(&*keys, &*keys)?)),
    ("top_k", |with, keys, _| show(with.top_k(&*keys, 5)?)),
    ("select_nth", |with, keys, _| show([with.select_nth(&*keys, 70)?])),
    ("is_sorted", |with, keys, _| show([with.is_sorted(&*keys)?])),
    ("reverse", |with, keys, _| with.reverse(keys).and_then(|()| show(keys))),
    ("map", |with, keys, _| show(with.map(&*keys, op!(|key| key + 1))?)),
    ("sum", |with, keys, _| show([with.sum(&*keys)?])),
    ("segmented_reduce", |with, keys, _| {
        show(with.segmented_reduce(&*keys, &offsets(keys.device())?, 0, op!(|a, b| a + b))?)
    }),
    ("cumulative_sum", |with, keys, _| show(with.cumulative_sum(&*keys)?)),
    ("position", |with, keys, _| Ok(format!("{:?}", with.position(&*keys, op!(|key| key > 60_000))?))),
    ("lower_bound", |with, keys, _| show(with.lower_bound(&keys.device().upload(&[1, 9000])?, &*keys)?)),
    ("filter", |with, keys, _| show(with.filter(&*keys, op!(|key| key > 30_000))?)),
    ("partition_in_place", |with, keys, _| {
        with.partition_in_place(keys, op!(|key| key > 30_000)).and_then(|_| show(keys))
    }),
    ("unique", |with, keys, _| show(with.unique(&*keys)?)),
    ("reduce_by_key", |with, keys, _| show(with.reduce_by_key(&*keys, &*keys, op!(|a, b| a + b))?.1)),
    ("histogram", |with, keys, _| show(with.histogram(&*keys, 9, 0..60_000)?)),
    ("try_clone", |_, _, values| show(values.try_clone()?)),
];

struct Bench {
    device: Device,
    plan: Arc<Mutex<Plan>>,
    name: &'static str,
    call: Call,
}

impl Bench {
    fn new((name, call): (&'static str, Call)) -> Result<Self> {
        let check = crate::check::Options::new().device()?.0.and_then(Arc::into_inner);
        let Accelerator { description, capabilities, backend: inner, .. } = check.unwrap();
        let plan = Arc::<Mutex<Plan>>::default();
        let backend = Box::new(Failing { inner, plan: plan.clone() });
        let device = Device::with_backend("failing".into(), description, capabilities, backend);
        Ok(Self { device, plan, name, call })
    }

    /// Makes the call while these calls of the driver fail, and checks that it loses and leaks nothing. Gives its
    /// result, and whether it met the failure.
    fn run(&self, step: Step, refused: Range<usize>) -> Result<(Result<String>, bool)> {
        let Self { device, plan, name, call } = self;
        let place = format!("`{name}`, when {step:?} fails from call {}", refused.start);
        let wide = |keys: &[u16]| Vec::from_iter(keys.iter().map(|&key| [u32::from(key); 3]));
        let mut input = Vec::from_iter((0..LEN as u16).map(|at| at.wrapping_mul(40_503)));
        let (mut keys, mut values) = (device.upload(&input)?, device.upload(&wide(&input))?);
        device.release_pooled_memory()?;
        let held = device.allocated_bytes();

        *lock(plan) = Plan { step, refused: refused.clone(), seen: 0 };
        let result = call(Options::new().group_size(4), &mut keys, &mut values);
        let was_met = std::mem::take(&mut *lock(plan)).seen > refused.start;

        assert_eq!(device.allocated_bytes(), held, "{place}, leaks");
        let (mut keys, mut values) = (keys.download()?, values.download()?);
        if name.contains("pairs") && step != Step::Any {
            assert!(values == wide(&keys), "{place}, parts keys from their values");
        }
        input.sort();
        keys.sort();
        values.sort();
        assert!(keys == input && values == wide(&input), "{place}, loses elements");
        Ok((result, was_met))
    }
}

/// Fails `step` for good from each call in turn, until the algorithm makes no more. It must then give the same as on a
/// device that never failed.
fn fail_each(step: Step, is_due: fn(&Error) -> bool) -> Result<()> {
    for call in CALLS {
        let bench = Bench::new(call)?;
        for number in 0.. {
            // What has compiled is kept, so one more kernel is enough to come to the next.
            let first = if step == Step::Compile { number.min(1) } else { number };
            let (result, was_met) = bench.run(step, first..usize::MAX)?;
            if !was_met {
                assert_eq!(result?, Bench::new(call)?.run(step, 0..0)?.0?, "`{}`", call.0);
                assert!(
                    number > 0 || ["reverse", "try_clone"].contains(&call.0),
                    "`{}` never failed",
                    call.0
                );
                break;
            }
            assert!(result.as_ref().is_err_and(is_due), "`{}` at {number}: {result:?}", call.0);
        }
    }
    Ok(())
}

#[test]
fn a_refused_allocation_is_an_error_that_loses_and_leaks_nothing() -> Result<()> {
    fail_each(Step::Allocate, |error| matches!(error, Error::OutOfMemory { .. }))
}

#[test]
fn so_is_a_kernel_that_finds_no_memory() -> Result<()> {
    fail_each(Step::Compile, |error| matches!(error, Error::OutOfMemory { .. }))
}

#[test]
fn a_device_that_is_lost_at_any_call_gives_an_error_and_leaks_nothing() -> Result<()> {
    fail_each(Step::Any, |error| matches!(error, Error::Driver { .. }))
}

#[test]
fn a_launch_that_finds_no_memory_runs_once_there_is_some() -> Result<()> {
    for call in CALLS {
        let bench = Bench::new(call)?;
        let expected = bench.run(Step::Launch, 0..0)?.0?;
        for number in 0.. {
            let (result, was_met) = bench.run(Step::Launch, number..number + 1)?;
            assert_eq!(result?, expected, "`{}` at {number}", call.0);
            if !was_met {
                break;
            }
        }
    }
    Ok(())
}
