//! A kernel with its arguments, and the ways to start it.

use super::capture::{Binder, Captured, Facts};
use crate::backends::cpu::{self, Group, Groups, Job};
use crate::device::{Arguments, Program};
use crate::{Capabilities, Device, Error, Queue, Result};
use akern_ir::emit::{Dialect, c_source};
use akern_ir::front::syntax::{Describe, Instance};
use akern_ir::front::{Entry, Survey, lower};
use akern_ir::{Features, Kernel, Type};
use std::borrow::Cow;
use std::fmt;

/// The items of a group that the user has not sized.
const DEFAULT_GROUP: usize = 256;

mod sealed {
    pub trait Sealed {}
    impl Sealed for usize {}
    impl<const R: usize> Sealed for [usize; R] {}
}

/// A size along each of `R` axes: `[usize; R]`, or for one axis a plain `usize`. The last axis varies fastest. The
/// trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size for a kernel whose work-item has {R} axes",
    note = "give a `usize` for `Item`, and `[usize; R]` for `Item<R>`"
)]
pub trait Extent<const R: usize>: sealed::Sealed {
    /// The size along each axis.
    fn into_axes(self) -> [usize; R];
}

impl Extent<1> for usize {
    fn into_axes(self) -> [usize; 1] {
        [self]
    }
}

impl<const R: usize> Extent<R> for [usize; R] {
    fn into_axes(self) -> [usize; R] {
        self
    }
}

/// A language that [`Launch::source`] can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// OpenCL C.
    OpenCl,
    /// CUDA C++.
    Cuda,
    /// HIP.
    Hip,
}

/// The arguments of a kernel and its native half, without their types.
pub trait Body<const R: usize>: Send + Sync {
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()>;

    /// Returns the types for the opaque ones of its description.
    fn bind<'a>(&'a self, binder: &mut Binder<'a>) -> Vec<Type>;

    fn run(&self, job: &Job<'_, R>) -> Result<()>;
}

struct Native<A, F>(A, F);

impl<A: Captured, F: Fn(&A, &mut Group<R>) + Send + Sync, const R: usize> Body<R> for Native<A, F> {
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()> {
        self.0.inspect(facts)
    }

    fn bind<'a>(&'a self, binder: &mut Binder<'a>) -> Vec<Type> {
        self.0.bind(binder);
        Vec::new()
    }

    fn run(&self, job: &Job<'_, R>) -> Result<()> {
        job.run(&|groups: Groups<'_, R>| {
            groups.each_reading(
                &self.0,
                #[inline(always)]
                |arguments, group| self.1(arguments, group),
            )
        })
    }
}

struct GpuOnly<A>(A, Vec<Type>);

impl<A: Captured, const R: usize> Body<R> for GpuOnly<A> {
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()> {
        self.0.inspect(facts)
    }

    fn bind<'a>(&'a self, binder: &mut Binder<'a>) -> Vec<Type> {
        self.0.bind(binder);
        self.1.clone()
    }

    fn run(&self, job: &Job<'_, R>) -> Result<()> {
        Err(Error::Unsupported(
            format!("kernel `{}` is marked `gpu`, and so cannot run on cpu", job.name).into(),
        ))
    }
}

/// The last extent of a fixed group size.
pub const fn row_len<const R: usize>(group: [usize; R]) -> usize {
    group[R - 1]
}

/// The body of an ordinary kernel.
pub fn with_native_half<'a, A: Captured + 'a, const R: usize>(
    arguments: A,
    native: impl Fn(&A, &mut Group<R>) + Send + Sync + 'a,
) -> Box<dyn Body<R> + 'a> {
    Box::new(Native(arguments, native))
}

/// The body of a `#[kernel(gpu)]`.
pub fn without_native_half<'a, const R: usize>(
    arguments: impl Captured + 'a,
    opaque: Vec<Type>,
) -> Box<dyn Body<R> + 'a> {
    Box::new(GpuOnly(arguments, opaque))
}

/// What a call of a kernel returns.
pub fn launch<'a, const R: usize>(
    name: &'static str,
    describe: fn() -> Instance,
    fixed_group: Option<[usize; R]>,
    body: Box<dyn Body<R> + 'a>,
) -> Launch<'a, R> {
    const { assert!(R > 0, "a work-item has at least one axis") };
    Launch {
        name: name.into(),
        function: Describe(describe),
        fixed_group,
        group: None,
        queue: None,
        device: None,
        unchecked: false,
        resident_items: None,
        caller: None,
        body,
    }
}

/// A call of a [`kernel`](crate::kernel) with `R` axes, which has not started yet.
///
/// It runs on the device of its arrays. It can be launched many times, and a new call with other arguments of the
/// same types reuses the compiled kernel.
///
/// ```
/// #[akern::kernel]
/// fn add(item: akern::Item, values: &mut [i32], step: i32) {
///     values[item.global_id()] += step;
/// }
///
/// let mut values = vec![1, 2, 3];
/// let mut launch = add(&mut values, 10).group_size(2);
/// launch.launch(3)?;
/// launch.launch(1)?;
/// assert!(launch.source(akern::Target::Cuda)?.contains("__global__"));
/// drop(launch);
/// assert_eq!(values, [21, 12, 13]);
/// # Ok::<(), akern::Error>(())
/// ```
#[must_use = "a kernel does nothing until it is launched"]
pub struct Launch<'a, const R: usize = 1> {
    name: Cow<'static, str>,
    function: Describe,
    fixed_group: Option<[usize; R]>,
    group: Option<[usize; R]>,
    queue: Option<&'a Queue>,
    device: Option<&'a Device>,
    unchecked: bool,
    resident_items: Option<usize>,
    caller: Option<&'static str>,
    body: Box<dyn Body<R> + 'a>,
}

/// A launch that its device is ready for.
enum Prepared<'a> {
    Host(Survey),
    Compiled(&'a Device, Program, Arguments<'a>),
}

impl Prepared<'_> {
    fn largest_group(&self) -> usize {
        match self {
            Self::Host(_) => Capabilities::HOST_LARGEST_GROUP,
            Self::Compiled(_, program, _) => program.largest_group(),
        }
    }
}

impl<'a, const R: usize> Launch<'a, R> {
    /// Sets the items of a workgroup.
    ///
    /// Otherwise a kernel of one axis that has a barrier or local memory gets 256, or the device's limit if that is
    /// lower. Any other kernel gets what suits the device and the range.
    pub fn group_size(self, size: impl Extent<R>) -> Self {
        Self { group: Some(size.into_axes()), ..self }
    }

    /// Sets its name in faults, in generated source and in profilers. Any text will do.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into().into(), ..self }
    }

    /// Sets its name in faults alone. Unlike with [`name`](Self::name), all callers then share one compiled kernel.
    pub(crate) fn called_by(self, caller: &'static str) -> Self {
        Self { caller: Some(caller), ..self }
    }

    /// Runs it on this queue, and not on its device's default one.
    pub fn queue(self, queue: &'a Queue) -> Self {
        Self { queue: Some(queue), device: Some(queue.device()), ..self }
    }

    /// Names its device, which a kernel without arrays needs to run anywhere but on the CPU.
    pub fn device(self, device: &'a Device) -> Self {
        Self { queue: None, device: Some(device), ..self }
    }

    /// Leaves all checks out of its generated code, and with them what keeps a group together after a fault. The `check`
    /// device still tests them.
    ///
    /// # Safety
    ///
    /// Neither the kernel nor its ops would fault.
    pub(crate) unsafe fn unchecked(self) -> Self {
        Self { unchecked: true, ..self }
    }

    /// Asks the compiler to leave registers for this many items on one compute unit. No group may then have more.
    pub(crate) fn resident_items(self, items: usize) -> Self {
        Self { resident_items: Some(items), ..self }
    }

    /// Starts it with one work-item for each index of `range`.
    ///
    /// On the CPU it has finished when this returns. Elsewhere, a fault is reported by whatever next waits for it.
    ///
    /// # Errors
    ///
    /// Those of [`compile`](Self::compile); a group that is empty, too large or not of the size that the kernel fixes; or a
    /// fault.
    pub fn launch(&mut self, range: impl Extent<R>) -> Result<()> {
        self.start(range.into_axes(), false)
    }

    /// Starts this many whole workgroups.
    ///
    /// # Errors
    ///
    /// As [`launch`](Self::launch).
    pub fn launch_groups(&mut self, groups: impl Extent<R>) -> Result<()> {
        self.start(groups.into_axes(), true)
    }

    /// Compiles it for its device, so that no later launch has to.
    ///
    /// # Errors
    ///
    /// Arrays on two devices; a kernel that needs what the device lacks, such as `f64` or more local memory; or the
    /// compiler fails.
    pub fn compile(&self) -> Result<()> {
        self.prepare().map(drop)
    }

    /// The most items that a workgroup of it can have on its device. This compiles it.
    ///
    /// # Errors
    ///
    /// As [`compile`](Self::compile).
    pub fn largest_group(&self) -> Result<usize> {
        Ok(self.prepare()?.largest_group())
    }

    /// The bytes of local memory that a workgroup of it takes on its device. This compiles it.
    ///
    /// # Errors
    ///
    /// As [`compile`](Self::compile).
    pub fn local_memory(&self) -> Result<usize> {
        Ok(match self.prepare()? {
            Prepared::Host(survey) => survey.local_bytes,
            Prepared::Compiled(_, program, arguments) => program.local_bytes(&arguments),
        })
    }

    /// Its IR, as text to read. The format may change.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] for code that no device can run, such as a recursion through a trait.
    pub fn ir(&self) -> Result<String> {
        Ok(self.kernel()?.to_string())
    }

    /// Its source in the language of `target`, whatever device its arrays are on. The text may change.
    ///
    /// # Errors
    ///
    /// As [`ir`](Self::ir).
    pub fn source(&self, target: Target) -> Result<String> {
        let (dialect, subgroups) = match target {
            Target::OpenCl => (Dialect::OpenCl, false),
            Target::Cuda => (Dialect::Cuda, true),
            Target::Hip => (Dialect::Hip, true),
        };
        Ok(c_source(&self.kernel()?, dialect, &Features { subgroups, ..Features::ALL })?.text)
    }

    pub(crate) fn kernel(&self) -> Result<Kernel, akern_ir::Error> {
        lower(&self.entry().0)
    }

    fn entry(&self) -> (Entry, Arguments<'_>) {
        let mut binder = Binder::default();
        let opaque = self.body.bind(&mut binder);
        let Binder { params, arguments, .. } = binder;
        let (name, uniform_bytes) = (self.name.to_string(), arguments.bytes.len());
        (
            Entry {
                name,
                function: self.function,
                rank: R,
                params,
                opaque,
                uniform_bytes,
                unchecked: self.unchecked,
                resident_items: self.resident_items,
            },
            arguments,
        )
    }

    fn facts(&self) -> Result<Facts<'_>> {
        let mut facts = Facts::new(self.device);
        facts.add_function(self.function)?;
        self.body.inspect(&mut facts)?;
        Ok(facts)
    }

    fn prepare(&self) -> Result<Prepared<'_>> {
        let facts = self.facts()?;
        let Some(device) = facts.device.filter(|device| !device.is_host()) else {
            return Device::cpu()
                .check_local_memory(facts.survey.local_bytes)
                .map(|()| Prepared::Host(facts.survey));
        };
        let (entry, arguments) = self.entry();
        Ok(Prepared::Compiled(
            device,
            device.compile(&entry)?,
            Arguments { caller: self.caller, ..arguments },
        ))
    }

    fn start(&self, size: [usize; R], counts_groups: bool) -> Result<()> {
        let prepared = self.prepare()?;
        let group = match (self.fixed_group, self.group) {
            (Some(fixed), Some(given)) if fixed != given => {
                let complaint =
                    format!("kernel `{}` has groups of {fixed:?}, but was given {given:?}", self.name);
                return Err(Error::InvalidLaunch(complaint.into()));
            }
            (Some(group), _) | (_, Some(group)) => group,
            _ => self.default_group(&prepared, (!counts_groups).then_some(size))?,
        };
        let range = if counts_groups {
            std::array::from_fn(|axis| size[axis].saturating_mul(group[axis]))
        } else {
            size
        };
        if counts_groups && (0..R).any(|axis| size[axis].checked_mul(group[axis]).is_none()) {
            let complaint =
                format!("kernel `{}` was given {size:?} groups, whose items overflow 64 bits", self.name);
            return Err(Error::InvalidLaunch(complaint.into()));
        }
        match prepared {
            Prepared::Host(survey) => {
                Device::cpu().check_geometry(&self.name, &range, &group, prepared.largest_group())?;
                if range.contains(&0) {
                    return Ok(());
                }
                self.body.run(&Job { name: &self.name, range, group, survey, has_groups: true })
            }
            Prepared::Compiled(device, program, arguments) => match self.queue {
                Some(queue) => queue.launch(&program, &range, &group, arguments),
                None => device.default_queue().launch(&program, &range, &group, arguments),
            },
        }
    }

    /// Fills the last axes first, where neighbouring items touch neighbouring elements.
    fn default_group(&self, prepared: &Prepared<'_>, range: Option<[usize; R]>) -> Result<[usize; R]> {
        let mut budget = DEFAULT_GROUP.min(1 << prepared.largest_group().max(1).ilog2());
        let survey = self.facts()?.survey;
        let mut group = [1; R];
        let Some(range) = range.filter(|_| R > 1 || !survey.cooperative) else {
            group[R - 1] = budget;
            return Ok(group);
        };
        let free = matches!(prepared, Prepared::Host(_)) && !survey.cooperative;
        if free {
            budget =
                cpu::block_size(range.iter().fold(1, |items, &extent| extent.saturating_mul(items)), survey);
        }
        for axis in (0..R).rev() {
            let extent = range[axis].clamp(1, budget);
            group[axis] = if free { extent } else { extent.next_power_of_two() };
            budget /= group[axis];
        }
        Ok(group)
    }
}

impl<const R: usize> fmt::Debug for Launch<'_, R> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Launch")
            .field("name", &self.name)
            .field("group_size", &self.group.or(self.fixed_group))
            .finish_non_exhaustive()
    }
}
