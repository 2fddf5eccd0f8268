//! The CPU back end. It runs the macros' native half: workgroups are shared among threads, and the items of one are
//! the lanes of loops that are compiled for each instruction set.

mod group;
mod helpers;
mod isa;
mod item;
mod lanes;
mod run;
#[cfg(test)]
mod sharing_tests;
mod spill;
mod threads;

pub use group::{Cursor, Group, call_helper};
pub(crate) use isa::{Isa, prefetch, prefetch_all};
pub use item::Item;
pub use lanes::{Lanes, Room};
pub use run::{Line, Run, Steps, longest_reach};
pub(crate) use spill::Spill;
pub(crate) use threads::{Sharing, tasks, thread_count};

use crate::device::lock;
use crate::language::Captured;
use crate::{Capabilities, Fault, Result};
use akern_ir::front::Survey;
use isa::Frozen;
use item::Geometry;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// What an item costs besides its own operations, in moving data.
const ITEM_OVERHEAD: usize = 4;

/// A launch whose geometry has been checked.
pub struct Job<'a, const R: usize> {
    pub name: &'a str,
    pub range: [usize; R],
    pub group: [usize; R],
    pub survey: Survey,
    /// Whether the user knows of the groups, which for a closure are only blocks of its items.
    pub has_groups: bool,
}

/// Runs some groups of a job, through [`Groups::each`].
pub(crate) type Body<'a, const R: usize> = &'a (dyn Fn(Groups<'_, R>) + Sync);

/// The groups that one thread has claimed.
pub(crate) struct Groups<'a, const R: usize> {
    isa: Isa,
    group: &'a mut Group<R>,
    ids: Range<usize>,
}

impl<const R: usize> Groups<'_, R> {
    /// Calls `run` for each. `run` must be `#[inline(always)]`, to be compiled for the machine's instruction set.
    /// It gets its own copy of `arguments`, which the compiler then knows that no store can change.
    #[inline(always)]
    pub fn each<A: Copy>(self, arguments: &A, run: impl FnMut(&A, &mut Group<R>)) {
        self.isa.run(
            #[inline(always)]
            move || self.walk(*arguments, run),
        );
    }

    /// As [`each`](Self::each), and lets the compiler know that the first few read-only arrays do not change.
    #[inline(always)]
    pub fn each_reading<A: Captured>(self, arguments: &A, run: impl FnMut(&A, &mut Group<R>)) {
        let (mut arrays, mut count): ([Frozen<'_>; _], _) = ([&[]; _], 0);
        _ = { *arguments }.reborrow(
            #[inline(always)]
            |memory| {
                if let Some(slot) = arrays.get_mut(count) {
                    // SAFETY: the job is on the host, and its arguments borrow this memory to read it.
                    *slot = unsafe { &*memory };
                }
                count += 1;
                memory
            },
        );
        self.isa.run_reading(
            arrays,
            #[inline(always)]
            move |arrays| {
                let (mut arguments, mut count) = (*arguments, 0);
                _ = arguments.reborrow(
                    #[inline(always)]
                    |memory| {
                        count += 1;
                        if count <= arrays.len() { arrays[count - 1] } else { memory }
                    },
                );
                self.walk(arguments, run);
            },
        );
    }

    #[inline(always)]
    fn walk<A>(self, arguments: A, mut run: impl FnMut(&A, &mut Group<R>)) {
        for id in self.ids {
            self.group.start(id);
            run(&arguments, self.group);
            if self.group.has_failed() {
                break;
            }
        }
    }
}

impl<const R: usize> Job<'_, R> {
    pub(crate) fn run(&self, body: Body<'_, R>) -> Result<()> {
        let (isa, geometry) = (Isa::chosen()?, Geometry::new(self.range, self.group));
        let lanes: usize = self.group.iter().product();
        let cost = self.survey.cost.map(|cost| (cost as usize + ITEM_OVERHEAD) * lanes);
        let first_fault = Mutex::new(None::<Fault>);
        let work = |claims: &threads::Claims<'_>| {
            let mut group = Group::new(geometry, self.survey.cooperative);
            while let Some(ids) = claims.next() {
                body(Groups { isa, group: &mut group, ids });
                if let Some((item, failure)) = group.failure() {
                    claims.stop();
                    let fault = failure.into_fault(
                        self.name,
                        item.global_id(),
                        self.has_groups.then(|| item.group_id()),
                    );
                    let mut first = lock(&first_fault);
                    if first.as_ref().is_none_or(|first| fault.item() < first.item()) {
                        *first = Some(fault);
                    }
                    break;
                }
            }
        };
        let groups = geometry.counts.iter().product();
        if threads::may_allocate() {
            threads::share(groups, cost, &work);
        } else {
            threads::share(groups, cost, &|claims| spill::with_reserve(&|| work(claims)));
        }
        first_fault
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .map_or(Ok(()), |fault| Err(fault.into()))
    }
}

impl<'a> Job<'a, 1> {
    /// A job for `len` independent items.
    pub fn of_items(name: &'a str, len: usize, survey: Survey) -> Self {
        Self { name, range: [len], group: [block_size(len, survey)], survey, has_groups: false }
    }
}

/// How many of `items` to run together: a power of two, and few enough that heavy items reach every thread.
pub(crate) fn block_size(items: usize, survey: Survey) -> usize {
    const BLOCKS_PER_THREAD: usize = 4;
    let largest = Capabilities::HOST_LARGEST_GROUP;
    if survey.cost.is_some_and(|cost| (cost as usize).saturating_mul(largest) < threads::WORTH_SHARING) {
        return largest;
    }
    1 << (items / (BLOCKS_PER_THREAD * thread_count())).clamp(1, largest).ilog2()
}
