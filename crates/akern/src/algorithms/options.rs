//! The one way to give an algorithm settings.

use super::Scratch;
use super::work::Plan;
use crate::{Error, Result};

/// Settings for an algorithm. Each algorithm is a function, and also a method here that takes the same arguments.
///
/// A setting that means nothing to an algorithm, or on a device, is ignored there.
///
/// ```
/// use akern::{Options, Scratch};
///
/// let scratch = Scratch::new();
/// let options = Options::new().threads(2).scratch(&scratch);
/// let mut data = vec![3, 1, 2];
/// options.sort(&mut data)?;
/// assert_eq!(data, [1, 2, 3]);
/// # Ok::<(), akern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options<'s> {
    pub(super) threads: Option<usize>,
    pub(super) group_size: Option<usize>,
    pub(super) scratch: Option<&'s Scratch>,
    pub(super) plan: Option<&'s Plan>,
    pub(super) descending: bool,
    pub(super) conservative: bool,
    pub(super) commutative: bool,
    pub(super) exclusive: bool,
    pub(super) finish_on_host: usize,
    pub(super) sort_method: super::sort::SortMethod,
    pub(super) low_memory: bool,
}

impl<'s> Options<'s> {
    /// The settings that the plain functions use.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// On the CPU, uses at most this many threads, of those in rayon's current pool. It changes no result.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Off the CPU, uses workgroups of this many items. It may change the rounding of a float reduction or scan.
    pub fn group_size(self, items: usize) -> Self {
        Self { group_size: Some(items), ..self }
    }

    /// Takes all temporary memory from `scratch`, and leaves it there for the next call.
    pub fn scratch(self, scratch: &'s Scratch) -> Self {
        Self { scratch: Some(scratch), ..self }
    }

    /// Reverses the order by which an algorithm sorts, merges or searches. Ties keep their input order.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Declares that the order of an operator's two operands does not matter, which makes a reduction faster. If it
    /// does matter, the result is that of some order, the same on each run.
    pub fn commutative(self) -> Self {
        Self { commutative: true, ..self }
    }

    /// Has a scan that takes an `init`, or a cumulative sum or product, leave each element out of its own result.
    pub fn exclusive(self) -> Self {
        Self { exclusive: true, ..self }
    }

    /// Off the CPU, has a reduction to one value download its operands once `len` or fewer are left, and combine them
    /// on the host, which saves a launch. An operator that captures an array of the device finishes there anyway.
    pub fn finish_on_host(self, len: usize) -> Self {
        Self { finish_on_host: len, ..self }
    }

    /// The bytes of temporary memory that an algorithm needs. `call` calls it once, on the options that it is given,
    /// and the algorithm stops before it reads or writes an element. For several algorithms, ask for each in turn.
    ///
    /// # Errors
    ///
    /// What the algorithm finds wrong with its arguments; or `call` did not use the options.
    ///
    /// # Examples
    ///
    /// ```
    /// let mut data = vec![3, 1, 2];
    /// let bytes = akern::Options::new().scratch_needed(|options| options.sort(&mut data))?;
    /// assert!(bytes <= size_of_val(&data[..]));
    /// assert_eq!(data, [3, 1, 2]);
    /// # Ok::<(), akern::Error>(())
    /// ```
    pub fn scratch_needed<R>(self, call: impl FnOnce(Options<'_>) -> Result<R>) -> Result<usize> {
        Self { scratch: None, ..self }.rehearse(call)
    }

    /// As [`scratch_needed`](Self::scratch_needed), and grows the [`scratch`](Self::scratch) of these options so that
    /// the same call will allocate nothing.
    ///
    /// # Errors
    ///
    /// As there; too little memory; or these options have no scratch.
    pub fn reserve_scratch<R>(self, call: impl FnOnce(Options<'_>) -> Result<R>) -> Result<usize> {
        match self.scratch {
            Some(_) => self.rehearse(call),
            None => {
                Err(Error::InvalidArgument("there is no scratch to grow: give one with `scratch`".into()))
            }
        }
    }

    fn rehearse<R>(self, call: impl FnOnce(Options<'_>) -> Result<R>) -> Result<usize> {
        let plan = Plan::default();
        let outcome = call(Options { plan: Some(&plan), ..self });
        match (plan.bytes.get(), outcome) {
            (Some(&bytes), _) => Ok(bytes),
            (None, Err(error)) => Err(error),
            (None, Ok(_)) => Err(Error::InvalidArgument(
                "the closure called no algorithm on the options that it was given".into(),
            )),
        }
    }
}
