//! Queues and events.

use super::schedule::Mark;
use super::{Accelerator, Device, Lane};
use crate::{AsView, AsViewMut, Element, Result};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A line of work on one device. Its commands run in order, and different queues may overlap.
///
/// Commands that touch the same array are ordered as they were submitted, whatever their queues, so events are
/// needed only for timing and for order that no array implies. On the CPU, work finishes before its call returns.
/// A clone is the same queue.
///
/// ```
/// let device = akern::Device::from_env()?;
/// let (queue, mut array) = (device.new_queue()?, device.zeros(3)?);
/// queue.upload(&mut array, &[1, 2, 3])?;
/// let uploaded = queue.record()?;
/// uploaded.wait()?;
/// assert!(uploaded.is_done()?);
/// assert_eq!(array.download()?, [1, 2, 3]);
/// # Ok::<(), akern::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue {
    device: Device,
    /// `None` for the default queue, and on the CPU.
    held: Option<Arc<HeldLane>>,
}

struct HeldLane {
    device: Device,
    lane: Lane,
}

impl Drop for HeldLane {
    fn drop(&mut self) {
        if let Some(device) = self.device.accelerator() {
            device.release_lane(self.lane);
        }
    }
}

impl Device {
    /// The queue that takes all work for which no other is named.
    #[inline]
    pub fn default_queue(&self) -> Queue {
        Queue { device: self.clone(), held: None }
    }

    /// Another queue. Dropping it does not wait for its work, nor cancel it.
    ///
    /// # Errors
    ///
    /// The driver fails.
    pub fn new_queue(&self) -> Result<Queue> {
        let lane = self.accelerator().map(Accelerator::hold_lane).transpose()?;
        let held = lane.map(|lane| Arc::new(HeldLane { device: self.clone(), lane }));
        Ok(Queue { device: self.clone(), held })
    }
}

impl Queue {
    /// The device that it feeds.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn lane(&self) -> Lane {
        self.held.as_ref().map_or(Lane::DEFAULT, |held| held.lane)
    }

    /// Copies `source` into `target`, which is on this queue's device, without waiting for the device.
    ///
    /// The source is on the same device or on the host; there, it is first copied aside, so that it is free as
    /// soon as this returns. A source on any other device is waited for.
    ///
    /// # Errors
    ///
    /// Unequal lengths, or a target on another device than the queue.
    pub fn copy<T: Element>(
        &self,
        target: &mut (impl AsViewMut<Element = T> + ?Sized),
        source: &(impl AsView<Element = T> + ?Sized),
    ) -> Result<()> {
        let mut target = target.as_view_mut();
        self.device.check_same(target.device())?;
        target.copy_on(Some(self.lane()), source.as_view())
    }

    /// [`Queue::copy`] from a slice.
    pub fn upload<T: Element>(
        &self,
        target: &mut (impl AsViewMut<Element = T> + ?Sized),
        source: &[T],
    ) -> Result<()> {
        self.copy(target, source)
    }

    /// Marks the point after all work submitted so far.
    ///
    /// # Errors
    ///
    /// The driver fails.
    pub fn record(&self) -> Result<Event> {
        let point = match self.device.accelerator() {
            Some(device) => Point::Device(Arc::new(device.record(self.lane())?)),
            None => Point::Host(Instant::now()),
        };
        Ok(Event { device: self.device.clone(), lane: self.lane(), point })
    }

    /// Holds later work on this queue until `event` is done. Only an event of another device blocks the caller.
    ///
    /// # Errors
    ///
    /// The driver fails.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        match event.on_device() {
            Some((device, mark)) if event.device == self.device => device.wait_for(self.lane(), mark),
            Some((device, mark)) => device.wait(mark),
            None => Ok(()),
        }
    }

    /// Waits for all work submitted so far.
    ///
    /// # Errors
    ///
    /// As for [`Event::wait`].
    pub fn synchronize(&self) -> Result<()> {
        self.record()?.wait()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Queue").field("device", &self.device).finish_non_exhaustive()
    }
}

/// A point in a [`Queue`], made by [`Queue::record`].
#[derive(Clone)]
pub struct Event {
    device: Device,
    lane: Lane,
    point: Point,
}

#[derive(Clone)]
enum Point {
    Host(Instant),
    Device(Arc<Mark>),
}

impl Event {
    fn on_device(&self) -> Option<(&Accelerator, &Mark)> {
        match &self.point {
            Point::Device(mark) => Some((self.device.accelerator()?, mark)),
            Point::Host(_) => None,
        }
    }

    /// Waits for the work before this point.
    ///
    /// # Errors
    ///
    /// The first fault, not yet reported, of the finished launches that this thread made or, on a queue from
    /// [`Device::new_queue`], that any thread made there.
    pub fn wait(&self) -> Result<()> {
        let Some((device, mark)) = self.on_device() else { return Ok(()) };
        device.wait(mark)?;
        device.take_fault(self.lane, None)
    }

    /// Whether the work before this point has finished. This neither waits nor reports faults.
    ///
    /// # Errors
    ///
    /// The driver fails.
    pub fn is_done(&self) -> Result<bool> {
        self.on_device().map_or(Ok(true), |(device, mark)| device.backend.is_done(&mark.event))
    }

    /// Waits for both events, and gives the time between them on the device's clock; zero if `earlier` is later.
    ///
    /// # Errors
    ///
    /// [`Error::DeviceMismatch`](crate::Error::DeviceMismatch), or as for [`Event::wait`].
    pub fn duration_since(&self, earlier: &Event) -> Result<Duration> {
        self.device.check_same(&earlier.device)?;
        earlier.wait()?;
        self.wait()?;
        match (&earlier.point, &self.point, self.device.accelerator()) {
            (Point::Host(start), Point::Host(end), _) => Ok(end.saturating_duration_since(*start)),
            (Point::Device(start), Point::Device(end), Some(device)) => {
                device.backend.elapsed(&start.event, &end.event)
            }
            _ => Err(self.device.mismatch(&earlier.device)),
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Event").field("device", &self.device).finish_non_exhaustive()
    }
}
