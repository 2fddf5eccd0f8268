//! A device's memory: the account of what is in use, and the pool of blocks that dropped arrays leave behind.
//!
//! A block goes into the pool at once, though work on any queue may still be using it. It keeps its [`Usage`], so
//! the schedule orders the next owner's commands after that work, as it would for one array.

#[cfg(test)]
mod tests;

use super::{Accelerator, Device, Usage, lock};
use crate::backends::Handle;
use crate::{Error, Result};
use std::collections::VecDeque;

/// The pool holds at most this part of the device's memory, and this many blocks.
const IDLE_DIVISOR: usize = 4;
const IDLE_BLOCKS: usize = 256;

/// The least and the most that a size is rounded by. Drivers round as much themselves.
const LEAST_STEP: usize = 256;
const MOST_STEP: usize = 2 << 20;

/// One allocation of the driver's.
pub(crate) struct Block {
    pub memory: Handle,
    pub capacity: usize,
    pub usage: Usage,
}

#[derive(Default)]
pub(super) struct Pool {
    /// The most recently dropped is last.
    idle: VecDeque<Block>,
    idle_bytes: usize,
    /// The bytes of the blocks that arrays hold.
    held_bytes: usize,
    /// The bytes freed since the device was last drained, which work in flight may still hold.
    freed_bytes: usize,
}

impl Pool {
    fn take(&mut self, capacity: usize) -> Option<Block> {
        let block = self.idle.remove(self.idle.iter().rposition(|block| block.capacity == capacity)?)?;
        self.idle_bytes -= capacity;
        Some(block)
    }

    /// Removes the oldest blocks until at most `bytes` are idle. Drop them unlocked, since a driver may wait.
    #[must_use]
    fn shrink(&mut self, bytes: usize) -> Vec<Block> {
        let mut removed = Vec::new();
        while (self.idle_bytes > bytes || self.idle.len() > IDLE_BLOCKS)
            && let Some(block) = self.idle.pop_front()
        {
            self.idle_bytes -= block.capacity;
            self.freed_bytes = self.freed_bytes.saturating_add(block.capacity);
            removed.push(block);
        }
        removed
    }
}

/// `bytes`, rounded up by an eighth at most, so that similar requests share blocks. It passes no power of two,
/// which is where devices have their limits.
fn size_class(bytes: usize) -> usize {
    let step = (1 << bytes.ilog2() >> 3).clamp(LEAST_STEP, MOST_STEP);
    bytes.checked_next_multiple_of(step).unwrap_or(bytes)
}

impl Accelerator {
    /// A block of at least `bytes`, which is a multiple of 4 within the largest allocation, and not zero.
    pub fn claim_block(&self, bytes: usize) -> Result<Block> {
        let class = size_class(bytes).min(self.capabilities.largest_allocation & !3);
        let mut pool = lock(&self.pool);
        if let Some(block) = pool.take(class) {
            pool.held_bytes += class;
            drop(pool);
            self.backend.reuse(&block.memory);
            return Ok(block);
        }
        // Many drivers allocate on first use, and would fail only then, so the limit is checked here.
        let free = self.capabilities.memory - pool.held_bytes;
        let Some(capacity) = [class, bytes].into_iter().find(|&capacity| capacity <= free) else {
            return Err(Error::OutOfMemory {
                device: self.name.as_str().into(),
                requested: bytes,
                limit: Some(free),
            });
        };
        pool.held_bytes += capacity;
        let in_the_way = pool.shrink(free - capacity);
        // A loop that allocates, launches and drops runs ahead of the device, which frees nothing until it catches up.
        let must_drain = pool.freed_bytes > (free - capacity - pool.idle_bytes) / 4;
        if must_drain {
            pool.freed_bytes = 0;
        }
        drop(pool);
        drop(in_the_way);

        let drained = if must_drain { self.drain() } else { Ok(()) };
        match drained.and_then(|()| self.making_room(|| self.backend.allocate(capacity))) {
            Ok(memory) => Ok(Block { memory, capacity, usage: Usage::default() }),
            Err(error) => {
                lock(&self.pool).held_bytes -= capacity;
                Err(error)
            }
        }
    }

    /// Other programs and the driver hold memory that the account takes for free. So if `attempt` finds too little, the
    /// pool is emptied, all work is waited for, and it has another try.
    pub(super) fn making_room<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(Error::OutOfMemory { .. }) => self.empty_pool().and_then(|()| attempt()),
            outcome => outcome,
        }
    }

    /// Takes back a block from [`Accelerator::claim_block`].
    pub fn return_block(&self, block: Block) {
        let (mut pool, most) = (lock(&self.pool), self.capabilities.memory / IDLE_DIVISOR);
        pool.held_bytes -= block.capacity;
        pool.idle_bytes += block.capacity;
        // One that is too large to keep goes first, and alone.
        if block.capacity > most {
            pool.idle.push_front(block)
        } else {
            pool.idle.push_back(block)
        }
        let surplus = pool.shrink(most);
        drop(pool);
        drop(surplus);
    }

    fn empty_pool(&self) -> Result<()> {
        let idle = lock(&self.pool).shrink(0);
        drop(idle);
        lock(&self.pool).freed_bytes = 0;
        self.drain()
    }
}

impl Device {
    /// The bytes that its arrays hold, each rounded up by at most an eighth, or to a multiple of 256. The CPU's
    /// arrays are the global allocator's to count, so it gives 0.
    pub fn allocated_bytes(&self) -> usize {
        self.accelerator().map_or(0, |device| lock(&device.pool).held_bytes)
    }

    /// The bytes that dropped arrays have left in its pool, for later arrays. The CPU has no pool.
    pub fn pooled_bytes(&self) -> usize {
        self.accelerator().map_or(0, |device| lock(&device.pool).idle_bytes)
    }

    /// Gives the pool's memory back to the driver, for other libraries and programs, and waits for the work that may
    /// still use it. akern's own allocations do so by themselves when memory is short.
    ///
    /// ```
    /// let device = akern::check::Options::new().device()?;
    /// drop(device.zeros::<u8>(4096)?);
    /// assert_eq!((device.allocated_bytes(), device.pooled_bytes()), (0, 4096));
    /// device.release_pooled_memory()?;
    /// assert_eq!(device.pooled_bytes(), 0);
    /// # Ok::<(), akern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Driver`]. Faults of launches are left for the calls that report them.
    pub fn release_pooled_memory(&self) -> Result<()> {
        self.accelerator().map_or(Ok(()), Accelerator::empty_pool)
    }
}
