//! The order of a device's commands, and what is kept until they finish.
//!
//! A *lane* is one of the driver's in-order queues. Commands are submitted under the device's one lock, which is
//! never held while waiting. A command is *retired* once an event after it has been waited for: its lines are
//! printed, its fault is noted, and what it kept alive is dropped.

use super::faults::{Faults, Origin, Taint};
use super::{Accelerator, lock};
use crate::backends::Handle;
use crate::memory::Buffer;
use crate::{Error, Result};
use std::collections::VecDeque;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};

/// A lane is checkpointed after this many commands, and the submitter then waits for the checkpoint before. So
/// the device always has work, and about twice this many commands at most are in flight.
const COMMANDS_PER_CHECKPOINT: usize = 128;
/// An upload counts as one more command for each this many bytes that it holds on the host.
const STAGED_BYTES_PER_COMMAND: usize = 1 << 20;

/// Where a command goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lane {
    index: usize,
    /// The serial number of the explicit queue that holds the lane. Lanes outlive their queues, and are reused.
    pub(super) queue: Option<u64>,
}

impl Lane {
    pub const DEFAULT: Self = Self { index: 0, queue: None };
}

/// What a buffer remembers of the commands that used it.
#[derive(Default)]
pub(crate) struct Usage {
    uses: Mutex<Vec<Use>>,
    taint: Arc<Taint>,
}

/// The last write of a buffer, or a lane's last read since then.
#[derive(Clone, Copy)]
struct Use {
    lane: usize,
    /// The command's number in its lane.
    ticket: u64,
    written: bool,
}

impl Usage {
    /// What the next owner of the memory inherits: the commands to wait for, but not their faults.
    pub fn hand_on(&mut self) -> Self {
        Self { uses: std::mem::take(&mut self.uses), taint: Arc::default() }
    }

    /// The lane of the last write, where a download need wait for no other.
    pub fn writer(&self) -> Lane {
        let index = lock(&self.uses).iter().find(|last| last.written).map_or(0, |last| last.lane);
        Lane { index, queue: None }
    }
}

/// What a submitted command leaves behind.
#[derive(Default)]
pub(crate) struct Command {
    /// For [`Backend::report`](crate::backends::Backend::report).
    pub status: Option<Handle>,
    /// What its fault names in place of the kernel.
    pub caller: Option<&'static str>,
    /// Host memory that the driver may still be reading.
    pub staged: Vec<u8>,
}

/// A point in a lane.
pub(crate) struct Mark {
    pub(super) event: Handle,
    lane: usize,
    /// The number of the last command before it.
    ticket: u64,
}

enum Pending {
    Command {
        command: Command,
        origin: Origin,
        buffers: Vec<(Arc<Taint>, bool)>,
    },
    /// The lane waited for another, whose commands must be retired first.
    After {
        lane: usize,
        ticket: u64,
    },
}

struct LaneState {
    queue: Handle,
    is_held: bool,
    /// Commands `retired + 1` and later.
    pending: VecDeque<Pending>,
    retired: u64,
    checkpoint: Option<Mark>,
    commands_since_checkpoint: usize,
}

impl LaneState {
    fn last_ticket(&self) -> u64 {
        self.retired + self.pending.len() as u64
    }
}

#[derive(Default)]
pub(super) struct Schedule {
    lanes: Vec<LaneState>,
    queues_made: u64,
    faults: Faults,
}

impl Accelerator {
    /// Locks the schedule. The default lane is made on first use, so that listing a device does not open it.
    fn schedule(&self) -> Result<MutexGuard<'_, Schedule>> {
        let mut schedule = lock(&self.schedule);
        if schedule.lanes.is_empty() {
            self.add_lane(&mut schedule)?;
        }
        Ok(schedule)
    }

    fn add_lane(&self, schedule: &mut Schedule) -> Result<usize> {
        schedule.lanes.push(LaneState {
            queue: self.backend.create_queue()?,
            is_held: true,
            pending: VecDeque::new(),
            retired: 0,
            checkpoint: None,
            commands_since_checkpoint: 0,
        });
        Ok(schedule.lanes.len() - 1)
    }

    /// A lane for a new explicit queue.
    pub(super) fn hold_lane(&self) -> Result<Lane> {
        let mut schedule = self.schedule()?;
        let index = match schedule.lanes.iter().position(|lane| !lane.is_held) {
            Some(free) => free,
            None => self.add_lane(&mut schedule)?,
        };
        schedule.lanes[index].is_held = true;
        schedule.queues_made += 1;
        Ok(Lane { index, queue: Some(schedule.queues_made) })
    }

    pub(super) fn release_lane(&self, lane: Lane) {
        lock(&self.schedule).lanes[lane.index].is_held = false;
    }

    /// Submits a command that uses `buffers`, and writes those marked `true`, after all that it conflicts with.
    pub fn submit(
        &self,
        lane: Lane,
        buffers: &[(&Buffer, bool)],
        enqueue: &mut dyn FnMut(&Handle) -> Result<Command>,
    ) -> Result<()> {
        let mut schedule = self.schedule()?;
        self.enqueue(&mut schedule, lane, buffers, enqueue)?;
        if schedule.lanes[lane.index].commands_since_checkpoint < COMMANDS_PER_CHECKPOINT {
            return Ok(());
        }
        let mark = self.mark(&schedule, lane.index)?;
        let state = &mut schedule.lanes[lane.index];
        state.commands_since_checkpoint = 0;
        let previous = state.checkpoint.replace(mark);
        drop(schedule);
        previous.map_or(Ok(()), |previous| self.wait(&previous))
    }

    /// Submits a command that borrows host memory, and returns only when the driver has let go of that.
    pub fn submit_and_wait(
        &self,
        lane: Lane,
        buffers: &[(&Buffer, bool)],
        enqueue: &mut dyn FnMut(&Handle) -> Result<Command>,
    ) -> Result<()> {
        let mut schedule = self.schedule()?;
        self.enqueue(&mut schedule, lane, buffers, enqueue)?;
        // Without an event that can be waited for, this is the one way left to end the borrow.
        let finish = |schedule: &Schedule| self.backend.finish(&schedule.lanes[lane.index].queue);
        let mark = self.mark(&schedule, lane.index).inspect_err(|_| finish(&schedule))?;
        drop(schedule);
        self.wait(&mark).inspect_err(|_| finish(&lock(&self.schedule)))
    }

    fn enqueue(
        &self,
        schedule: &mut Schedule,
        lane: Lane,
        buffers: &[(&Buffer, bool)],
        enqueue: &mut dyn FnMut(&Handle) -> Result<Command>,
    ) -> Result<()> {
        let mut awaited = Vec::new();
        for (buffer, writes) in buffers {
            for last in lock(&buffer.usage.uses).iter() {
                let in_flight = last.ticket > schedule.lanes[last.lane].retired;
                let conflicts = last.lane != lane.index && (last.written || *writes);
                if in_flight && conflicts && !awaited.contains(&last.lane) {
                    awaited.push(last.lane);
                }
            }
        }
        for other in awaited {
            let mark = self.mark(schedule, other)?;
            self.hold_until(schedule, lane, &mark)?;
        }

        let state = &mut schedule.lanes[lane.index];
        // A part of a command that failed may be queued, and nothing is ordered after that.
        let command = enqueue(&state.queue).inspect_err(|_| self.backend.finish(&state.queue))?;
        state.commands_since_checkpoint += 1 + command.staged.len() / STAGED_BYTES_PER_COMMAND;
        state.pending.push_back(Pending::Command {
            command,
            origin: Origin { thread: std::thread::current().id(), queue: lane.queue },
            buffers: buffers.iter().map(|(buffer, writes)| (buffer.usage.taint.clone(), *writes)).collect(),
        });
        for &(buffer, written) in buffers {
            let mut uses = lock(&buffer.usage.uses);
            uses.retain(|last| !written && (last.written || last.lane != lane.index));
            uses.push(Use { lane: lane.index, ticket: state.last_ticket(), written });
        }
        Ok(())
    }

    fn mark(&self, schedule: &Schedule, lane: usize) -> Result<Mark> {
        let state = &schedule.lanes[lane];
        Ok(Mark { event: self.backend.record(&state.queue)?, lane, ticket: state.last_ticket() })
    }

    fn hold_until(&self, schedule: &mut Schedule, lane: Lane, mark: &Mark) -> Result<()> {
        let state = &mut schedule.lanes[lane.index];
        self.backend.wait_for(&state.queue, &mark.event)?;
        state.pending.push_back(Pending::After { lane: mark.lane, ticket: mark.ticket });
        Ok(())
    }

    pub(super) fn record(&self, lane: Lane) -> Result<Mark> {
        self.mark(&*self.schedule()?, lane.index)
    }

    pub(super) fn wait_for(&self, lane: Lane, mark: &Mark) -> Result<()> {
        if mark.lane == lane.index { Ok(()) } else { self.hold_until(&mut *self.schedule()?, lane, mark) }
    }

    /// Blocks until `mark`, and retires the commands before it.
    pub(super) fn wait(&self, mark: &Mark) -> Result<()> {
        self.backend.wait(&mark.event)?;
        let mut lines = Vec::new();
        self.retire(&mut lock(&self.schedule), mark.lane, mark.ticket, &mut lines);
        for line in lines {
            // A closed pipe is no fault of the kernel's.
            _ = writeln!(std::io::stdout(), "{line}");
        }
        Ok(())
    }

    fn retire(&self, schedule: &mut Schedule, lane: usize, ticket: u64, lines: &mut Vec<String>) {
        while schedule.lanes[lane].retired < ticket
            && let Some(pending) = schedule.lanes[lane].pending.pop_front()
        {
            schedule.lanes[lane].retired += 1;
            match pending {
                Pending::After { lane, ticket } => self.retire(schedule, lane, ticket, lines),
                Pending::Command { command, origin, buffers } => {
                    let report = command.status.map(|status| self.backend.report(status)).unwrap_or_default();
                    lines.extend(report.lines);
                    let error = match (report.error, command.caller) {
                        (Some(Error::Fault(fault)), Some(caller)) => Some(fault.in_kernel(caller).into()),
                        (error, _) => error,
                    };
                    schedule.faults.note(origin, error, &buffers);
                }
            }
        }
    }

    /// Waits for every lane, and leaves any faults to be reported later.
    pub fn drain(&self) -> Result<()> {
        let schedule = lock(&self.schedule);
        let busy = (0..schedule.lanes.len()).filter(|&lane| !schedule.lanes[lane].pending.is_empty());
        let marks = busy.map(|lane| self.mark(&schedule, lane)).collect::<Result<Vec<_>>>()?;
        drop(schedule);
        marks.iter().try_for_each(|mark| self.wait(mark))
    }

    /// Fails with a retired fault of this thread, of the lane's explicit queue, or that may have spoilt `buffer`.
    pub fn take_fault(&self, lane: Lane, buffer: Option<&Buffer>) -> Result<()> {
        lock(&self.schedule).faults.take(lane.queue, buffer.map(|buffer| &*buffer.usage.taint))
    }
}
