//! An input as algorithms see it, on the host and in kernels.

use crate::backends::cpu::{Isa, prefetch_all};
use crate::language::{Cx, Facts, Failure, State};
use crate::{Element, Op, Result, View, op};
use std::ops::Range;

/// How far ahead [`Source::fill_ahead`] prefetches, in elements.
const AHEAD: usize = 2048;

/// Elements by index, stored or computed.
pub trait Source: Copy + Send + Sync {
    type Item: Element;

    /// Whether it runs a user's op, and so can fault.
    const HAS_OPS: bool;

    fn len(&self) -> usize;

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds its arrays and its ops.
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()>;

    /// The elements, if they are stored.
    #[inline(always)]
    fn stored(&self) -> Option<View<'_, Self::Item>> {
        None
    }

    /// Asks for the memory that holds, or goes into, the elements in `range`, which may lie past the end.
    #[inline(always)]
    fn prefetch(&self, _range: Range<usize>) {}

    /// An op from an index to its element, for kernels. It does not check the index.
    fn reader(&self) -> impl Op<(usize,), Self::Item>;

    /// One element. After a fault, which `cx` notes, it is some valid value.
    ///
    /// # Safety
    ///
    /// The source is on the host, and `index` is in range.
    unsafe fn get(&self, index: usize, cx: Cx) -> Self::Item;

    /// As many elements from `start` on as `room` holds: borrowed if they are stored, and else computed into `room`.
    /// A fault names the call `name`.
    ///
    /// # Safety
    ///
    /// The source is on the host, and has those elements.
    #[inline(always)]
    unsafe fn block<'a>(
        &'a self,
        name: &str,
        start: usize,
        room: &'a mut [Self::Item],
    ) -> Result<&'a [Self::Item]> {
        if let Some(elements) = self.stored().and_then(|view| view.as_slice()) {
            return Ok(&elements[start..start + room.len()]);
        }
        // SAFETY: the caller's contract.
        match unsafe { self.fill(start, room) } {
            Ok(()) => Ok(room),
            Err((index, failure)) => Err(failure.into_fault(name, index, None).into()),
        }
    }

    /// Computes the elements from `start` on into `room`, in a loop that vectorises; or gives the first that faults.
    ///
    /// # Safety
    ///
    /// As for [`block`](Self::block).
    #[inline(always)]
    unsafe fn fill(&self, start: usize, room: &mut [Self::Item]) -> Result<(), (usize, Failure)> {
        let mut needs_care = false;
        for (at, slot) in room.iter_mut().enumerate() {
            let state = State::hasty();
            // SAFETY: the caller's contract.
            *slot = unsafe { self.get(start + at, state.cx()) };
            needs_care |= state.failed();
        }
        // SAFETY: the caller's contract.
        if needs_care { unsafe { fill_carefully(self, start, room) } } else { Ok(()) }
    }

    /// As [`fill`](Self::fill), for a caller that reads on. Prefetches are spread out, since many at once stall the core.
    ///
    /// # Safety
    ///
    /// As there.
    #[inline(always)]
    unsafe fn fill_ahead(&self, mut start: usize, room: &mut [Self::Item]) -> Result<(), (usize, Failure)> {
        let (parts, rest) = room.as_chunks_mut::<64>();
        for part in parts {
            self.prefetch(start + AHEAD..start + AHEAD + part.len());
            // SAFETY: the caller's contract.
            unsafe { self.fill(start, part)? };
            start += part.len();
        }
        // SAFETY: the caller's contract.
        unsafe { self.fill(start, rest) }
    }
}

/// An op that writes what it captures does all its work here.
///
/// # Safety
///
/// As for [`Source::block`].
#[inline(never)]
unsafe fn fill_carefully<S: Source>(
    source: &S,
    start: usize,
    room: &mut [S::Item],
) -> Result<(), (usize, Failure)> {
    Isa::chosen().unwrap_or(Isa::BASELINE).run_scalar(
        #[inline(always)]
        || {
            // The op's stores cannot change a copy, so what it captures stays in registers.
            let source = *source;
            for (index, slot) in (start..).zip(room) {
                let state = State::new();
                // SAFETY: the caller's contract.
                *slot = unsafe { source.get(index, state.cx()) };
                if state.failed() {
                    return Err((index, state.failure()));
                }
            }
            Ok(())
        },
    )
}

impl<T: Element> Source for View<'_, T> {
    type Item = T;
    const HAS_OPS: bool = false;

    #[inline(always)]
    fn len(&self) -> usize {
        View::len(self)
    }

    #[inline]
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()> {
        facts.add_array(self.device())
    }

    #[inline(always)]
    fn stored(&self) -> Option<View<'_, T>> {
        Some(*self)
    }

    #[inline(always)]
    fn prefetch(&self, range: Range<usize>) {
        prefetch_all(self.pointer().wrapping_add(range.start), range.len());
    }

    fn reader(&self) -> impl Op<(usize,), T> {
        let elements = self;
        op!(|index| {
            // SAFETY: kernels read only below the length of their source.
            unsafe { *elements.get_unchecked(index) }
        })
    }

    #[inline(always)]
    unsafe fn get(&self, index: usize, _: Cx) -> T {
        // SAFETY: the caller's contract.
        unsafe { *self.pointer().add(index) }
    }
}
