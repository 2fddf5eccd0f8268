//! Transfers between ordinary host memory and a device, in pieces through a ring of pinned memory.
//!
//! The host copies one piece while the device moves another. A transfer that fits the ring does not wait for the
//! device: the last pieces of a download *land* in their target when an event after them is seen to be done.

use super::context::{Context, Event, Pinned};
use super::driver::{Address, EVENT_DISABLE_TIMING};
use super::library::{Failure, Object};
use std::collections::VecDeque;
use std::ops::Range;

/// Large enough that a piece's fixed cost is small, and small enough for the second-level cache.
const PIECE: usize = 1 << 20;
const RING: usize = 8 * PIECE;
/// The boundary from which copy engines run fastest.
const ALIGN: usize = 256;

/// A part of the ring that the device may be using.
struct Piece {
    room: Range<usize>,
    moved: Event,
    /// Where it goes, if it is part of a download.
    landing: Option<*mut u8>,
}

// SAFETY: whoever started the download has lent the target until it has finished.
unsafe impl Send for Piece {}

/// The ring of one stream. Its memory is allocated on first use.
pub(super) struct Ring {
    context: &'static Context,
    stream: Object,
    memory: Option<Pinned>,
    /// Oldest first.
    pieces: VecDeque<Piece>,
    /// The number of pieces before those.
    finished: u64,
    /// The number of pieces before the stream's last event.
    recorded: u64,
}

impl Ring {
    /// `stream` is of `context`, and outlives all use of the ring.
    pub fn new(context: &'static Context, stream: Object) -> Self {
        Self { context, stream, memory: None, pieces: VecDeque::new(), finished: 0, recorded: 0 }
    }

    /// # Safety
    ///
    /// `source` holds `bytes`, and `target` has room for them.
    pub unsafe fn upload(&mut self, source: *const u8, target: Address, bytes: usize) -> Result<(), Failure> {
        let (calls, stream) = (&self.context.driver.calls, self.stream);
        // SAFETY: each piece lies within the caller's ranges, and has its room to itself.
        self.in_pieces(bytes, None, |room, offset, len| unsafe {
            room.copy_from_nonoverlapping(source.add(offset), len);
            calls.upload(target + offset, room, len, stream)
        })
    }

    /// # Safety
    ///
    /// `source` holds `bytes`, and `target` is lent until they have landed, or a call has failed.
    pub unsafe fn download(&mut self, source: Address, target: *mut u8, bytes: usize) -> Result<(), Failure> {
        let (calls, stream) = (&self.context.driver.calls, self.stream);
        // SAFETY: as for an upload.
        self.in_pieces(bytes, Some(target), |room, offset, len| unsafe {
            calls.download(room, source + offset, len, stream)
        })
    }

    fn in_pieces(
        &mut self,
        bytes: usize,
        landing: Option<*mut u8>,
        start: impl Fn(*mut u8, usize, usize) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (context, first) = (self.context, self.started());
        let mut each = |offset: usize| {
            let room = self.make_room(PIECE.min(bytes - offset))?;
            start(self.start()?.wrapping_add(room.start), offset, room.len())?;
            // SAFETY: the stream is the context's.
            let moved = unsafe { Event::record(context, self.stream, EVENT_DISABLE_TIMING)? };
            let landing = landing.map(|target| target.wrapping_add(offset));
            self.pieces.push_back(Piece { room, moved, landing });
            Ok(())
        };
        let outcome = context.enter(|_| (0..bytes).step_by(PIECE).try_for_each(&mut each));
        outcome.inspect_err(|_| self.abandon(first..u64::MAX))
    }

    fn start(&mut self) -> Result<*mut u8, Failure> {
        match &self.memory {
            Some(memory) => Ok(memory.start),
            None => Ok(self.memory.insert(Pinned::new(self.context, RING)?).start),
        }
    }

    /// The next `bytes` of the ring, once no earlier piece is there.
    fn make_room(&mut self, bytes: usize) -> Result<Range<usize>, Failure> {
        let next = self.pieces.back().map_or(0, |last| last.room.end.next_multiple_of(ALIGN));
        let room = if next + bytes <= RING { next..next + bytes } else { 0..bytes };
        let overlaps = |piece: &Piece| piece.room.start < room.end && room.start < piece.room.end;
        if let Some(last) = self.pieces.iter().rposition(overlaps) {
            self.pieces[last].moved.wait()?;
            self.land(self.finished + last as u64 + 1);
        }
        Ok(room)
    }

    /// The number of pieces so far.
    fn started(&self) -> u64 {
        self.finished + self.pieces.len() as u64
    }

    /// The numbers of the pieces since the last call, unless the ring is empty. A download has an event straight after it,
    /// so they hold no download but that of the event's own maker.
    pub fn take_latest(&mut self) -> Option<Range<u64>> {
        let latest = self.recorded..self.started();
        self.recorded = latest.end;
        (!self.pieces.is_empty()).then_some(latest)
    }

    /// Finishes the first `count` pieces, which the device has moved.
    pub fn land(&mut self, count: u64) {
        while self.finished < count
            && let Some(Piece { room, landing, .. }) = self.pieces.pop_front()
        {
            self.finished += 1;
            if let (Some(target), Some(memory)) = (landing, &self.memory) {
                // SAFETY: the device has filled the room, and the target is still lent.
                unsafe { target.copy_from_nonoverlapping(memory.start.add(room.start), room.len()) };
            }
        }
    }

    /// Sees that these pieces never land, since their caller has had an error and takes its memory back.
    pub fn abandon(&mut self, numbers: Range<u64>) {
        for (number, piece) in (self.finished..).zip(&mut self.pieces) {
            piece.landing.take_if(|_| numbers.contains(&number));
        }
    }
}
