//! One workgroup on one thread: which of its lanes are running, and which wait for it to come to them.
//!
//! The macros' lane form drives this. It explains regions, runs and tags.

use super::item::{Geometry, unravel};
use super::{Item, Lanes, Run};
use crate::Capabilities;
use crate::language::{Failure, State};
use arrayvec::ArrayVec;

/// Lanes that follow one another in a row, and are all in one state.
#[derive(Clone, Copy)]
struct Span<const R: usize> {
    lane: usize,
    len: usize,
    /// Those of the first lane.
    local_ids: [usize; R],
    in_range: bool,
    /// [`RUNNING`], or the depth of the call and the tag that the lanes wait under.
    tag: u32,
}

/// No span is empty, so a group has no more spans than lanes.
type Spans<const R: usize> = ArrayVec<Span<R>, { Capabilities::HOST_LARGEST_GROUP }>;

const RUNNING: u32 = 0;
/// For a padding item that has left its function halfway. Barriers do not wait for it.
const GONE: u32 = u32::MAX;

impl<const R: usize> Span<R> {
    fn part(mut self, skip: usize, len: usize, tag: u32) -> Self {
        self.local_ids[R - 1] += skip;
        Self { lane: self.lane + skip, len, tag, ..self }
    }
}

/// Makes the call of a helper that takes the whole group. Unoptimised, no two temporaries share a place in a frame, so a
/// kernel with six inlined scans would overflow a thread's stack.
#[cfg_attr(unoptimised, inline(never))]
#[cfg_attr(not(unoptimised), inline(always))]
pub fn call_helper(call: impl FnOnce()) {
    call();
}

/// How far a region has come through the runs of its group.
pub struct Cursor {
    span: usize,
    by_rows: bool,
}

impl Cursor {
    #[inline(always)]
    pub fn new(by_rows: bool) -> Self {
        Self { span: 0, by_rows }
    }
}

pub struct Group<const R: usize> {
    geometry: Geometry<R>,
    ids: [usize; R],
    cooperative: bool,
    /// In the order of their lanes.
    spans: Spans<R>,
    /// How far the spans reach into the range along each axis, if all are running as they started.
    untouched: Option<[usize; R]>,
    any_running: bool,
    /// The calls of lane forms that are under way, as the high part of a tag.
    depth: u32,
    /// The padding items that have failed since the last barrier; empty if none has.
    failed_padding: Vec<bool>,
    /// Those that have left their function halfway, in this region.
    leaving: Vec<usize>,
    failure: Option<(usize, Failure)>,
}

impl<const R: usize> Group<R> {
    #[inline(always)]
    pub(super) fn new(geometry: Geometry<R>, cooperative: bool) -> Self {
        Self {
            geometry,
            ids: [0; R],
            cooperative,
            spans: Spans::new(),
            untouched: None,
            any_running: false,
            depth: 0,
            failed_padding: Vec::new(),
            leaving: Vec::new(),
            failure: None,
        }
    }

    /// Becomes group `id`, with all its lanes running.
    #[inline]
    pub(super) fn start(&mut self, id: usize) {
        let Geometry { range, group, counts } = self.geometry;
        self.ids = unravel(id, counts);
        let inside = std::array::from_fn(|axis| group[axis].min(range[axis] - self.ids[axis] * group[axis]));
        self.failed_padding.clear();
        if self.untouched != Some(inside) {
            self.lay_out(inside);
        }
    }

    fn lay_out(&mut self, inside: [usize; R]) {
        let shape = self.geometry.group;
        self.spans.clear();
        for lane in (0..self.lanes()).step_by(shape[R - 1]) {
            let row = Span {
                lane,
                len: shape[R - 1],
                local_ids: unravel(lane, shape),
                in_range: true,
                tag: RUNNING,
            };
            let real = if (0..R).all(|axis| row.local_ids[axis] < inside[axis]) { inside[R - 1] } else { 0 };
            let padding = Span {
                in_range: false,
                ..row.part(real, if self.cooperative { row.len - real } else { 0 }, RUNNING)
            };
            self.spans.extend([row.part(0, real, RUNNING), padding].into_iter().filter(|span| span.len > 0));
        }
        (self.untouched, self.any_running) = (Some(inside), true);
    }

    /// The items of a whole group.
    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.geometry.group.iter().product()
    }

    #[inline(always)]
    pub fn item(&self, lane: usize) -> Item<R> {
        let local_ids = unravel(lane, self.geometry.group);
        Item { geometry: self.geometry, group_ids: self.ids, local_ids, lane, in_range: true }
    }

    /// The next run of running lanes: the whole group if it can be, and `cursor` does not ask for rows.
    #[inline(always)]
    pub fn next_run(&self, cursor: &mut Cursor) -> Option<Run<R>> {
        let Self { geometry, ids: group_ids, .. } = *self;
        let whole = self
            .untouched
            .filter(|&inside| R > 1 && !cursor.by_rows && (!self.cooperative || inside == geometry.group));
        let (span, len) = loop {
            let span = self.spans.get(cursor.span)?;
            cursor.span = if whole.is_some() { usize::MAX } else { cursor.span + 1 };
            if span.tag == RUNNING {
                let mut row = [1; R];
                row[R - 1] = span.len;
                break (span, whole.unwrap_or(row));
            }
        };
        let Span { lane, local_ids, in_range, .. } = *span;
        Some(Run::new(Item { geometry, group_ids, local_ids, lane, in_range }, len))
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        !self.any_running
    }

    #[inline(always)]
    pub fn enter(&mut self) {
        self.depth += 1 << u8::BITS;
    }

    /// Ends a call, whose lanes that returned early wait under `returned`.
    #[inline(always)]
    pub fn leave(&mut self, returned: u8) {
        self.resume(returned);
        self.depth -= 1 << u8::BITS;
    }

    pub fn wait(&mut self, tag: u8) {
        self.retag(RUNNING, self.depth + u32::from(tag));
    }

    #[inline(always)]
    pub fn resume(&mut self, tag: u8) {
        if self.untouched.is_none() {
            self.retag(self.depth + u32::from(tag), RUNNING);
        }
    }

    fn retag(&mut self, from: u32, to: u32) {
        self.spans.iter_mut().filter(|span| span.tag == from).for_each(|span| span.tag = to);
        let mut last = 0;
        for at in 1..self.spans.len() {
            let (span, next) = (self.spans[last], self.spans[at]);
            if (next.tag, next.in_range) == (span.tag, span.in_range)
                && next.lane == span.lane + span.len
                && next.local_ids[R - 1] > 0
            {
                self.spans[last].len += next.len;
            } else {
                last += 1;
                self.spans[last] = next;
            }
        }
        self.spans.truncate(last + 1);
        self.note_change();
    }

    fn note_change(&mut self) {
        (self.untouched, self.any_running) = (None, self.spans.iter().any(|span| span.tag == RUNNING));
    }

    /// Ends a region after which each lane goes on, or waits under the tag that it has left in `tags`.
    ///
    /// # Safety
    ///
    /// Each running lane has a tag there.
    #[inline(always)]
    pub unsafe fn part(&mut self, tags: &Lanes<u8>) {
        // Were `tags` itself handed on, the region would have to load its pointer anew after each byte that it stores.
        // SAFETY: the caller's contract.
        unsafe { self.part_by(tags.start()) }
    }

    /// # Safety
    ///
    /// As for [`part`](Self::part).
    unsafe fn part_by(&mut self, tags: *const u8) {
        // SAFETY: the caller's contract.
        let tag_of = |lane| unsafe { *tags.add(lane) };
        let running = self.spans.iter().filter(|span| span.tag == RUNNING);
        if running
            .map(|span| (span.lane..span.lane + span.len).fold(0, |any, lane| any | tag_of(lane)))
            .any(|any| any != 0)
        {
            let depth = self.depth;
            self.split(|lane| if tag_of(lane) == 0 { RUNNING } else { depth + u32::from(tag_of(lane)) });
        }
        self.settle();
    }

    /// Gives each running lane a new tag.
    #[inline(never)]
    fn split(&mut self, tag_of: impl Fn(usize) -> u32) {
        let mut before = Spans::new();
        before.extend(self.spans.drain(..));
        for &span in &before {
            let mut done = if span.tag == RUNNING { 0 } else { span.len };
            self.spans.extend((done > 0).then_some(span));
            while done < span.len {
                let tag = tag_of(span.lane + done);
                let len = (done..span.len).take_while(|step| tag_of(span.lane + step) == tag).count();
                self.spans.push(span.part(done, len, tag));
                done += len;
            }
        }
        self.note_change();
    }

    /// Ends a region.
    #[inline(always)]
    pub fn settle(&mut self) {
        if !self.leaving.is_empty() {
            self.dismiss();
        }
    }

    #[cold]
    fn dismiss(&mut self) {
        let leaving = std::mem::take(&mut self.leaving);
        self.split(|lane| if leaving.contains(&lane) { GONE } else { RUNNING });
    }

    /// Lets padding items that have failed write again.
    #[inline(always)]
    pub fn recover(&mut self) {
        if self.any_running {
            self.failed_padding.clear();
        }
    }

    /// Whether the group may pass a barrier: all its lanes have come, or none has.
    #[inline(always)]
    pub fn barrier(&mut self, file: &'static str, line: u32) -> bool {
        self.recover();
        self.untouched.is_some() || self.all_or_none(file, line)
    }

    fn all_or_none(&mut self, file: &'static str, line: u32) -> bool {
        let arrived = self.spans.iter().find(|span| span.tag == RUNNING).map(|span| span.lane);
        if let Some(lane) =
            arrived.filter(|_| self.spans.iter().any(|span| span.tag != RUNNING && span.tag != GONE))
        {
            self.fail(lane, Failure::divergent_barrier(file, line));
        }
        !self.has_failed()
    }

    /// The state in which `item` enters a careful loop.
    #[inline(always)]
    pub fn state_of(&self, item: Item<R>) -> State {
        State::careful(!item.in_range, self.failed_padding.get(item.lane) == Some(&true))
    }

    /// Whether the group goes on, after `item` has been through a careful loop.
    #[inline(always)]
    pub fn goes_on(&mut self, item: Item<R>, state: &State) -> bool {
        match (state.failed(), item.in_range) {
            (false, _) => return true,
            (true, true) => self.fail(item.lane, state.failure()),
            (true, false) => self.forgive(item.lane, state.is_abandoned()),
        }
        !item.in_range
    }

    #[cold]
    fn forgive(&mut self, lane: usize, abandoned: bool) {
        self.failed_padding.resize(self.lanes(), false);
        self.failed_padding[lane] = true;
        self.leaving.extend(abandoned.then_some(lane));
    }

    /// Whether the group stops, after code has run once for all its running lanes.
    #[inline(always)]
    pub fn stops(&mut self, state: &State) -> bool {
        state.failed() && self.fail_running(state.failure())
    }

    #[cold]
    fn fail_running(&mut self, failure: Failure) -> bool {
        match self.spans.iter().find(|span| span.tag == RUNNING && span.in_range) {
            Some(span) => self.fail(span.lane, failure),
            None => self.retag(RUNNING, GONE),
        }
        self.has_failed()
    }

    #[cold]
    pub fn fail(&mut self, lane: usize, failure: Failure) {
        self.failure = Some((lane, failure));
    }

    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub(super) fn failure(&self) -> Option<(Item<R>, Failure)> {
        self.failure.map(|(lane, failure)| (self.item(lane), failure))
    }
}
