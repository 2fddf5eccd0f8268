//! An allocator that counts, and can refuse.
//!
//! Each measurement has a pool of its own, and counts on that pool's threads alone, so tests beside it do not disturb
//! it. The call runs on one of those threads, where `rayon::join` queues jobs without allocating, and so every
//! allocation is counted. From outside a pool, rayon's own queue takes a block for every 63 jobs.
//!
//! Only the garbage collector of rayon's queues is excused: all pools share it, and an idle thread clears up after any.

use akern::{Options, Result, Scratch};
use rayon::ThreadPoolBuilder;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

const THREADS: usize = 3;
/// Smaller allocations are bookkeeping, whose size does not grow with the input. As in all of Rust, those cannot fail.
const LARGE: usize = 32 << 10;

/// What a call took from the host's heap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allocated {
    /// Growing an allocation counts as another.
    pub count: usize,
    /// The most that it held at once, beyond what was held before.
    pub peak_bytes: usize,
}

/// Runs `call` on a pool of three threads, and counts what any of them allocates.
pub fn allocated<R: Send>(call: impl FnOnce() -> Result<R> + Send) -> Result<(R, Allocated)> {
    on_a_pool(Tally::default(), |tally| {
        let result = call()?;
        let (count, peak_bytes) = (tally.count.load(Relaxed), tally.peak.load(Relaxed).cast_unsigned());
        Ok((result, Allocated { count, peak_bytes }))
    })
}

/// Runs `call` while the large allocation of this `number`, from 1, fails. Checks that it leaks no other, and gives
/// nothing if it makes fewer.
#[track_caller]
pub fn with_refusal<R: Send>(number: usize, call: impl FnOnce() -> R + Send) -> Option<R> {
    let (result, large, held) = on_a_pool(Tally { refused: number, ..Tally::default() }, |tally| {
        (call(), tally.large.load(Relaxed), tally.held.load(Relaxed))
    });
    assert!(held < LARGE.cast_signed(), "{held} bytes have leaked");
    (large >= number).then_some(result)
}

fn on_a_pool<R: Send>(tally: Tally, call: impl FnOnce(&Tally) -> R + Send) -> R {
    // To ask the collector after a thread's end would allocate.
    let pool = ThreadPoolBuilder::new().num_threads(THREADS).exit_handler(|_| TALLY.set(None));
    let pool = pool.build().unwrap();
    let tally: &'static Tally = Box::leak(Box::new(tally));
    pool.broadcast(|_| {
        // Registers the thread with the collector.
        drop(crossbeam_epoch::pin());
        TALLY.set(Some(tally));
    });
    pool.install(|| call(tally))
}

/// Checks that `call`, which calls one algorithm on the CPU, allocates nothing once its scratch is reserved, and leaves
/// the scratch as large as was announced. Gives that size. The algorithm runs twice: once to fill the process's caches.
#[track_caller]
pub fn assert_no_allocation_with_scratch<R: Send>(
    mut call: impl FnMut(Options<'_>) -> Result<R> + Send,
) -> Result<usize> {
    call(Options::new())?;
    let scratch = Scratch::new();
    let options = Options::new().scratch(&scratch);
    // The need may depend on the size of the pool.
    let (needed, _) = allocated(|| options.reserve_scratch(&mut call))?;
    assert_eq!(allocated(|| call(options))?.1, Allocated::default());
    assert_eq!(scratch.bytes(), needed, "the bytes in the scratch, and those announced");
    Ok(needed)
}

#[derive(Default)]
struct Tally {
    count: AtomicUsize,
    held: AtomicIsize,
    peak: AtomicIsize,
    large: AtomicUsize,
    /// The number of the large allocation that fails, or 0.
    refused: usize,
}

thread_local! {
    static TALLY: Cell<Option<&'static Tally>> = const { Cell::new(None) };
}

fn current_tally() -> Option<&'static Tally> {
    TALLY.get().filter(|_| !crossbeam_epoch::is_pinned())
}

fn note(allocations: usize, change: isize) {
    if let Some(tally) = current_tally() {
        tally.count.fetch_add(allocations, Relaxed);
        tally.peak.fetch_max(tally.held.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

fn refuses(layout: Layout) -> bool {
    current_tally()
        .is_some_and(|tally| layout.size() >= LARGE && tally.large.fetch_add(1, Relaxed) + 1 == tally.refused)
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call fails, or goes on to the system's allocator unchanged. `realloc` is the default, which calls these.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if refuses(layout) {
            return std::ptr::null_mut();
        }
        note(1, layout.size().cast_signed());
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if refuses(layout) {
            return std::ptr::null_mut();
        }
        note(1, layout.size().cast_signed());
        // SAFETY: the caller's contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        note(0, -layout.size().cast_signed());
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn it_sees_every_thread_of_its_pool_and_no_other() -> Result<()> {
    const BYTES: usize = 1 << 20;
    let take = || std::hint::black_box(Vec::<u8>::with_capacity(BYTES));
    let (_, each) = allocated(|| Ok(rayon::broadcast(|_| take())))?;
    assert_eq!(each.peak_bytes / BYTES, THREADS);
    let (_, twice) = allocated(|| Ok([(); 2].map(|()| take().capacity())))?;
    assert_eq!(twice, Allocated { count: 2, peak_bytes: BYTES });
    let (_, stranger) = allocated(|| Ok(std::thread::spawn(take).join().is_ok()))?;
    assert!(stranger.peak_bytes < BYTES);
    Ok(())
}

#[test]
fn it_does_not_count_the_clearing_up_after_other_pools() -> Result<()> {
    for _ in 0..20 {
        let pool = ThreadPoolBuilder::new().num_threads(16);
        pool.build_scoped(|thread| thread.run(), |pool| pool.broadcast(|_| rayon::yield_now())).unwrap();
        let (_, used) = allocated(|| {
            (0..2000).for_each(|_| _ = rayon::yield_now());
            Ok(std::hint::black_box(Vec::<u8>::with_capacity(100)))
        })?;
        assert_eq!(used, Allocated { count: 1, peak_bytes: 100 });
    }
    Ok(())
}
