//! Binary search of one sorted input, for many needles.

mod cpu;
mod gpu;

pub(super) use gpu::partition_point;

use super::{Input, Source, Work, algorithm, locate};
use crate::language::Captured;
use crate::{Array, AsViewMut, Element, Error, Key, Op, Result, ViewMut, device, op};
use std::cmp::Ordering;

/// Which index a search gives.
#[derive(Clone, Copy, Element)]
struct Bound {
    upper: bool,
    descending: bool,
}

#[device]
impl Bound {
    /// Whether it lies after an element that compares to the needle as `order`.
    #[inline(always)]
    fn is_after(self, order: Ordering) -> bool {
        let hit = if self.upper == self.descending { order.is_lt() } else { order.is_gt() };
        hit != self.upper
    }
}

/// For each of `needles`, the first index of `sorted` whose element is not less: the number of elements that are less.
///
/// `sorted` ascends in the order of [`Key`], or with [`Options::descending`](crate::Options::descending) it descends,
/// and "less" means "earlier in that order". If it is not sorted, each result is some index up to its length. The
/// needles may be in any order. Off the CPU, the call returns before the work is done.
///
/// # Errors
///
/// Arrays on two devices, too little memory, or a fault in an op.
///
/// # Examples
///
/// ```
/// let sorted = [10, 20, 20, 30];
/// assert_eq!(akern::lower_bound(&sorted, &[20, 5, 99])?.download()?, [1, 0, 4]);
/// assert_eq!(akern::upper_bound(&sorted, &[20, 5, 99])?.download()?, [3, 0, 4]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
#[doc(alias = "searchsorted", alias = "binary_search", alias = "partition_point")]
pub fn lower_bound<K: Key>(
    sorted: impl Input<Item = K>,
    needles: impl Input<Item = K>,
) -> Result<Array<usize>> {
    search::<false, _, _>(work, (sorted.__source()?, needles.__source()?), natural(), ())
}

/// For each of `needles`, the first index of `sorted` whose element is greater. Otherwise as [`lower_bound`].
///
/// # Errors
///
/// As there.
///
/// # Examples
///
/// ```
/// assert_eq!(akern::upper_bound(&[1, 2, 2, 5], &[0, 2, 5])?.download()?, [0, 3, 4]);
/// # Ok::<(), akern::Error>(())
/// ```
#[algorithm(work: &Work)]
pub fn upper_bound<K: Key>(
    sorted: impl Input<Item = K>,
    needles: impl Input<Item = K>,
) -> Result<Array<usize>> {
    search::<true, _, _>(work, (sorted.__source()?, needles.__source()?), natural(), ())
}

macro_rules! other_forms {
    ($upper:literal, $name:ident: $into:ident, $by:ident, $by_into:ident, $by_key:ident, $by_key_into:ident) => {
        #[doc = concat!("As [`", stringify!($name), "`], into an `output` as long as `needles`.")]
        ///
        /// # Errors
        ///
        /// As there, or unequal lengths.
        #[algorithm(work: &Work)]
        #[inline]
        pub fn $into<K: Key>(
            output: &mut (impl AsViewMut<Element = usize> + ?Sized),
            sorted: impl Input<Item = K>,
            needles: impl Input<Item = K>,
        ) -> Result<()> {
            let inputs = (sorted.__source()?, needles.__source()?);
            search_into::<$upper, _, _>(work, output.as_view_mut(), inputs, natural(), ())
        }

        #[doc = concat!("As [`", stringify!($name), "`], in the order of `compare(element, needle)`.")]
        /// The needles may have a type of their own.
        ///
        /// # Errors
        ///
        /// As there.
        #[algorithm(work: &Work)]
        pub fn $by<I: Input, N: Input>(
            sorted: I,
            needles: N,
            compare: impl Op<(I::Item, N::Item), Ordering>,
        ) -> Result<Array<usize>> {
            search::<$upper, _, _>(work, (sorted.__source()?, needles.__source()?), compare, compare)
        }

        #[doc = concat!("As [`", stringify!($by), "`], into an `output` as long as `needles`.")]
        ///
        /// # Errors
        ///
        /// As there, or unequal lengths.
        #[algorithm(work: &Work)]
        pub fn $by_into<I: Input, N: Input>(
            output: &mut (impl AsViewMut<Element = usize> + ?Sized),
            sorted: I,
            needles: N,
            compare: impl Op<(I::Item, N::Item), Ordering>,
        ) -> Result<()> {
            let inputs = (sorted.__source()?, needles.__source()?);
            search_into::<$upper, _, _>(work, output.as_view_mut(), inputs, compare, compare)
        }

        #[doc = concat!("As [`", stringify!($name), "`], where `sorted` is in the order of `key`, and the needles are keys.")]
        ///
        /// # Errors
        ///
        /// As there.
        #[algorithm(work: &Work)]
        pub fn $by_key<I: Input, K: Key>(
            sorted: I,
            needles: impl Input<Item = K>,
            key: impl Op<(I::Item,), K>,
        ) -> Result<Array<usize>> {
            search::<$upper, _, _>(work, (sorted.__source()?, needles.__source()?), keyed(&key), key)
        }

        #[doc = concat!("As [`", stringify!($by_key), "`], into an `output` as long as `needles`.")]
        ///
        /// # Errors
        ///
        /// As there, or unequal lengths.
        #[algorithm(work: &Work)]
        pub fn $by_key_into<I: Input, K: Key>(
            output: &mut (impl AsViewMut<Element = usize> + ?Sized),
            sorted: I,
            needles: impl Input<Item = K>,
            key: impl Op<(I::Item,), K>,
        ) -> Result<()> {
            let inputs = (sorted.__source()?, needles.__source()?);
            search_into::<$upper, _, _>(work, output.as_view_mut(), inputs, keyed(&key), key)
        }
    };
}

other_forms! {
    false, lower_bound:
    lower_bound_into, lower_bound_by, lower_bound_by_into, lower_bound_by_key, lower_bound_by_key_into
}
other_forms! {
    true, upper_bound:
    upper_bound_into, upper_bound_by, upper_bound_by_into, upper_bound_by_key, upper_bound_by_key_into
}

#[inline(always)]
fn natural<K: Key>() -> impl Op<(K, K), Ordering> {
    op!(|element: K, needle: K| element.key_order(needle))
}

fn keyed<T: Element, K: Key>(key: &impl Op<(T,), K>) -> impl Op<(T, K), Ordering> {
    op!(|element: T, needle: K| key.call(element).key_order(needle))
}

/// `users` is the user's op within `compare`, if there is one.
fn search<const UPPER: bool, S: Source, N: Source>(
    work: &Work,
    inputs: (S, N),
    compare: impl Op<(S::Item, N::Item), Ordering>,
    users: impl Captured,
) -> Result<Array<usize>> {
    let mut output = locate(None, &inputs, &users)?.0.uninit(inputs.1.len())?;
    search_into::<UPPER, S, N>(work, output.as_view_mut(), inputs, compare, users)?;
    Ok(output)
}

#[inline]
fn search_into<const UPPER: bool, S: Source, N: Source>(
    work: &Work,
    mut output: ViewMut<'_, usize>,
    inputs: (S, N),
    compare: impl Op<(S::Item, N::Item), Ordering>,
    users: impl Captured,
) -> Result<()> {
    let survey = locate(Some(output.device()), &inputs, &users)?.1;
    let (sorted, needles) = inputs;
    Error::check_length("the output", needles.len(), output.len())?;
    work.begin()?;
    let descending = work.options.descending;
    let Some(results) = output.as_mut_slice() else {
        let bound = Bound { upper: UPPER, descending };
        let kernel =
            gpu::search(&mut output, sorted.len(), bound, sorted.reader(), needles.reader(), compare);
        return work.launch_shared(kernel, needles.len());
    };
    // SAFETY: the inputs are on the device of the output, and the needles are as many.
    unsafe {
        if descending {
            cpu::search::<UPPER, true, S, N>(work.name, results, inputs, survey, compare)
        } else {
            cpu::search::<UPPER, false, S, N>(work.name, results, inputs, survey, compare)
        }
    }
}
