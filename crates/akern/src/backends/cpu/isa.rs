//! The choice of instruction set, at run time.

use crate::{Error, Result};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

/// The memory of an array that nothing writes.
pub(crate) type Frozen<'a> = &'a [MaybeUninit<u8>];

/// An instruction set that this machine has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Isa(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// What the target always has. On 64-bit Arm that includes NEON.
    Baseline,
    Avx2,
    Avx512,
}

impl Isa {
    /// The best that the machine has, or at most the one that `AKERN_ISA` names.
    #[inline]
    pub fn chosen() -> Result<Self> {
        static CHOSEN: OnceLock<Result<Isa>> = OnceLock::new();
        CHOSEN.get_or_init(|| Self::at_most(&std::env::var("AKERN_ISA").unwrap_or_default())).clone()
    }

    /// What every machine has.
    pub const BASELINE: Self = Self(Level::Baseline);

    /// Each that the machine has, the best last.
    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        [Level::Baseline, Level::Avx2, Level::Avx512]
            .into_iter()
            .filter(|&level| level <= detected())
            .map(Self)
    }

    fn at_most(name: &str) -> Result<Self> {
        let limit = match name {
            "" | "avx512" => Level::Avx512,
            "avx2" => Level::Avx2,
            "baseline" | "neon" => Level::Baseline,
            _ => {
                let complaint = format!("AKERN_ISA is {name:?}, but must be avx512, avx2, neon or baseline");
                return Err(Error::InvalidArgument(complaint.into()));
            }
        };
        Ok(Self(detected().min(limit)))
    }

    #[cfg(target_arch = "x86_64")]
    pub fn has_avx2(self) -> bool {
        self.0 >= Level::Avx2
    }

    #[cfg(target_arch = "x86_64")]
    pub fn has_avx512(self) -> bool {
        self.0 >= Level::Avx512
    }

    /// Calls `work`, which is compiled for each instruction set as far as it is `#[inline(always)]`.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        self.run_reading(
            [&[]; 4],
            #[inline(always)]
            |_| work(),
        )
    }

    /// As [`run`](Self::run), for scalar code, which AVX-512 would not help. At the baseline, rounding and `mul_add`
    /// are calls.
    #[inline(always)]
    pub fn run_scalar<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(all(target_arch = "x86_64", not(unoptimised)))]
        if self.has_avx2() {
            // SAFETY: an `Isa` is made only for a level that was detected.
            return unsafe {
                x86::with_avx2(
                    &[],
                    &[],
                    &[],
                    &[],
                    #[inline(always)]
                    |_| work(),
                )
            };
        }
        work()
    }

    /// As [`run`](Self::run), and hands `arrays` on as parameters of the compiled function. Only of those does the
    /// compiler know that no store changes them, so that it can share their loads and need not test for overlaps.
    #[inline(always)]
    pub fn run_reading<'a, T>(self, arrays: [Frozen<'a>; 4], work: impl FnOnce([Frozen<'a>; 4]) -> T) -> T {
        let [a, b, c, d] = arrays;
        // Nothing is vectorised there, and the other two copies would be half of the code to build.
        if cfg!(unoptimised) {
            return with_baseline(a, b, c, d, work);
        }
        match self.0 {
            // SAFETY: an `Isa` is made only for a level that was detected.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::with_avx512(a, b, c, d, work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::with_avx2(a, b, c, d, work) },
            _ => with_baseline(a, b, c, d, work),
        }
    }
}

/// Asks for the cache line at `address`, which may be anything.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch cannot fault, and every x86-64 has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// [`prefetch`] of `len` elements from `start` on.
#[inline(always)]
pub(crate) fn prefetch_all<T>(start: *const T, len: usize) {
    const CACHE_LINE: usize = 64;
    for line in 0..(len * size_of::<T>()).div_ceil(CACHE_LINE) {
        prefetch(start.wrapping_byte_add(line * CACHE_LINE));
    }
}

#[inline(never)]
fn with_baseline<'a, T>(
    a: Frozen<'a>,
    b: Frozen<'a>,
    c: Frozen<'a>,
    d: Frozen<'a>,
    work: impl FnOnce([Frozen<'a>; 4]) -> T,
) -> T {
    work([a, b, c, d])
}

#[cfg(not(target_arch = "x86_64"))]
fn detected() -> Level {
    Level::Baseline
}

#[cfg(target_arch = "x86_64")]
fn detected() -> Level {
    match (x86::has_avx2(), x86::has_avx512()) {
        (true, true) => Level::Avx512,
        (true, false) => Level::Avx2,
        _ => Level::Baseline,
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::Frozen;

    macro_rules! level {
        ($has:ident, $with:ident: $($feature:tt)*) => {
            pub fn $has() -> bool {
                $(is_x86_feature_detected!($feature))&&*
            }

            $(#[target_feature(enable = $feature)])*
            pub fn $with<'a, T>(
                a: Frozen<'a>,
                b: Frozen<'a>,
                c: Frozen<'a>,
                d: Frozen<'a>,
                work: impl FnOnce([Frozen<'a>; 4]) -> T,
            ) -> T {
                work([a, b, c, d])
            }
        };
    }

    level!(has_avx2, with_avx2: "avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt");
    level!(has_avx512, with_avx512: "avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "bmi1" "bmi2" "lzcnt" "popcnt");
}
