//! The state of an exact sum.

use super::digits::{DIGIT_BITS, Format, SPECIALS};
use crate::{Element, Float, Number, device};
use std::ops::{Add, AddAssign};

/// The range of `f64`, 64 more bits for the number of elements, and a sign.
const WORDS: usize = 68;
const INFINITY: u32 = 2;
const NEG_INFINITY: u32 = 4;

/// A sum of floats of any types, not yet rounded. [`exact_sum`](crate::exact_sum) makes one.
///
/// `+` merges two, exactly, on the host or in device code. It is an [`Element`] of 276 bytes with no padding, and
/// equal sums have equal bytes, so it can be stored or sent like any other.
///
/// ```
/// let (here, there) = (akern::exact_sum(&[1e30f32, 1.0])?, akern::exact_sum(&[-1e30f32, 0.5])?);
/// assert_eq!((here + there).round::<f32>(), 1.5);
/// # Ok::<(), akern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Element)]
#[repr(C)]
pub struct ExactSum {
    /// The finite part, as a multiple of 2^-1074 in two's complement, with the lowest word first.
    words: [u32; WORDS],
    /// A bit for each of NaN, [`INFINITY`] and [`NEG_INFINITY`] that it has met.
    specials: u32,
}

impl ExactSum {
    /// The sum of nothing.
    pub const ZERO: Self = Self { words: [0; WORDS], specials: 0 };

    /// The nearest `T`, with ties to even, or an infinity if it is too large for that type.
    ///
    /// It is NaN if the sum has met a NaN, or both infinities. A sum of exactly zero gives +0.
    pub fn round<T: Float>(&self) -> T {
        match self.specials {
            0 => {}
            INFINITY => return T::INFINITY,
            NEG_INFINITY => return T::NEG_INFINITY,
            _ => return T::NAN,
        }
        let is_negative = self.words[WORDS - 1] >> 31 == 1;
        let magnitude = if is_negative { self.negated() } else { *self };
        let rounded = T::__from_bits(magnitude.nearest_bits(Format::of::<T>()).cast());
        if is_negative { -rounded } else { rounded }
    }

    fn negated(&self) -> Self {
        let mut one = Self::ZERO;
        one.words[0] = 1;
        Self { words: self.words.map(|word| !word), ..*self } + one
    }

    /// The bits of the float that is nearest to this sum, which is not negative.
    fn nearest_bits(&self, Format { fraction_bits, exponent_bits, origin }: Format) -> u64 {
        let Some(word) = self.words.iter().rposition(|&word| word != 0) else { return 0 };
        let bit = |position: u32| self.words[position as usize / 32] >> (position % 32) & 1 == 1;
        let highest = word as u32 * 32 + self.words[word].ilog2();
        let lowest = highest.saturating_sub(fraction_bits).max(origin);
        let mantissa = (lowest..=highest).rev().fold(0, |mantissa, at| mantissa << 1 | u64::from(bit(at)));
        let rounds_up = lowest > 0 && bit(lowest - 1) && (mantissa % 2 == 1 || (0..lowest - 1).any(bit));
        // The mantissa's leading bit, and any carry out of it, add to the exponent just as they should.
        let bits = (u64::from(lowest - origin) << fraction_bits) + mantissa + u64::from(rounds_up);
        bits.min(((1 << exponent_bits) - 1) << fraction_bits)
    }
}

/// The sum whose columns, in the layout of `format`, are the first `count` of `columns`.
#[device]
pub fn carried(format: Format, columns: &[i64], count: usize) -> ExactSum {
    let (mut words, mut carry) = ([0u32; WORDS], 0i64);
    let first = (format.origin / DIGIT_BITS) as usize;
    for at in first..2 * WORDS {
        if SPECIALS + at - first < count {
            carry += columns[SPECIALS + at - first];
        }
        words[at / 2] |= ((carry & 0xFFFF) as u32) << (at as u32 % 2 * DIGIT_BITS);
        carry >>= DIGIT_BITS;
    }
    let mut specials = 0u32;
    for kind in 0..SPECIALS as u32 {
        specials |= ((columns[kind as usize] != 0) as u32) << kind;
    }
    ExactSum { words, specials }
}

#[device]
impl Add for ExactSum {
    type Output = ExactSum;

    fn add(self, other: ExactSum) -> ExactSum {
        let (mut words, mut carry) = (self.words, 0u64);
        for (at, word) in words.iter_mut().enumerate() {
            carry += *word as u64 + other.words[at] as u64;
            *word = carry as u32;
            carry >>= 32;
        }
        ExactSum { words, specials: self.specials | other.specials }
    }
}

#[device]
impl AddAssign for ExactSum {
    fn add_assign(&mut self, other: ExactSum) {
        *self = *self + other;
    }
}

impl Default for ExactSum {
    fn default() -> Self {
        Self::ZERO
    }
}

impl std::iter::Sum for ExactSum {
    fn sum<I: Iterator<Item = Self>>(sums: I) -> Self {
        sums.fold(Self::ZERO, Add::add)
    }
}
