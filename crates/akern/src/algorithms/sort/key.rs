//! The types that have an order of their own.

use super::digits::{Digits, Places};
use crate::{Element, device, f16};
use std::cmp::Ordering;

/// A type that sorts without a comparator: `bool`, integers, `f16`, `f32`, `f64`, and tuples and arrays of keys.
///
/// - `false` comes before `true`.
/// - Floats order as -∞ < -0 < +0 < +∞ < NaN. All NaNs tie, whatever their sign and payload, so a sort keeps them
///   in their input order. No bits are changed.
/// - Tuples and arrays order by their first field, then by their second, and so on.
///
/// The trait is sealed. Any other type sorts by a key that an op gives, or by a comparator.
///
/// ```
/// let mut values = [f32::NAN, 0.0, f32::INFINITY, -0.0];
/// akern::sort(&mut values)?;
/// assert_eq!(format!("{values:?}"), "[-0.0, 0.0, inf, NaN]");
/// # Ok::<(), akern::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no order that akern can sort by",
    label = "expected a number, a bool, or a tuple or array of those",
    note = "pick a key with `sort_by_key(&mut data, op!(|x| x.field))`, or compare with `sort_by`"
)]
pub trait Key: Element + Sealed {}

/// What the sorts need of a key. It has no name outside the crate.
pub trait Sealed: Ordered + Ranked + Digits + Places {}

impl<K: Ordered + Ranked + Digits + Places> Sealed for K {}

/// How keys compare, on any device.
#[device]
pub trait Ordered {
    fn key_order(self, other: Self) -> Ordering;
}

/// The same order, for a radix sort on the host.
pub trait Ranked: Copy {
    /// The bits in a rank.
    const RANK_BITS: usize;

    /// What it is, if the host has a sort for just such numbers.
    const PLAIN: Option<Plain> = None;

    /// An unsigned number with the key's order. It means nothing if `RANK_BITS` is over 128.
    fn rank(self) -> u128;

    #[inline(always)]
    fn ranks_below(self, other: Self) -> bool {
        self.rank() < other.rank()
    }
}

/// The kinds of number that the host sorts as bare bits: integers of up to 64 bits, `f32` and `f64`.
#[derive(Clone, Copy, PartialEq)]
pub enum Plain {
    Signed,
    Unsigned,
    Float,
}

macro_rules! integers {
    ($($ty:ty: $unsigned:ty, $bits:expr, $least:expr;)*) => {$(
        impl Key for $ty {}

        #[device]
        impl Ordered for $ty {
            #[inline(always)]
            fn key_order(self, other: Self) -> Ordering {
                self.cmp(&other)
            }
        }

        impl Ranked for $ty {
            const RANK_BITS: usize = $bits;
            const PLAIN: Option<Plain> = match ($bits, $least as i128) {
                (128, _) => None,
                (_, 0) => Some(Plain::Unsigned),
                _ => Some(Plain::Signed),
            };

            #[inline(always)]
            fn rank(self) -> u128 {
                (self ^ $least) as $unsigned as u128
            }
        }
    )*};
}

integers! {
    bool: u8, 1, false;
    u8: u8, 8, 0;
    u16: u16, 16, 0;
    u32: u32, 32, 0;
    u64: u64, 64, 0;
    u128: u128, 128, 0;
    usize: u64, 64, 0;
    i8: u8, 8, i8::MIN;
    i16: u16, 16, i16::MIN;
    i32: u32, 32, i32::MIN;
    i64: u64, 64, i64::MIN;
    i128: u128, 128, i128::MIN;
    isize: u64, 64, isize::MIN;
}

macro_rules! floats {
    ($($ty:ty: $unsigned:ty, $signed:ty, $rank:ident;)*) => {$(
        /// It uses no float arithmetic, which some devices lack or bend.
        #[device]
        #[inline(always)]
        pub(super) fn $rank(value: $ty) -> $unsigned {
            const SIGN: $unsigned = <$signed>::MIN as $unsigned;
            const SIGN_SHIFT: u32 = <$signed>::BITS - 1;
            const INFINITY: $unsigned = <$ty>::INFINITY.to_bits();
            const NAN_RANK: $unsigned = <$unsigned>::MAX;
            let bits = value.to_bits();
            let flip = ((bits as $signed) >> SIGN_SHIFT) as $unsigned | SIGN;
            if bits & !SIGN > INFINITY { NAN_RANK } else { bits ^ flip }
        }

        impl Key for $ty {}

        #[device]
        impl Ordered for $ty {
            #[inline(always)]
            fn key_order(self, other: Self) -> Ordering {
                $rank(self).cmp(&$rank(other))
            }
        }

        impl Ranked for $ty {
            const RANK_BITS: usize = <$unsigned>::BITS as usize;
            const PLAIN: Option<Plain> = if Self::RANK_BITS < 32 { None } else { Some(Plain::Float) };

            #[inline(always)]
            fn rank(self) -> u128 {
                $rank(self) as u128
            }

            /// The processor's own comparison decides all but ties and NaNs.
            #[inline(always)]
            fn ranks_below(self, other: Self) -> bool {
                let is_decided = Self::PLAIN.is_some() && (self < other) | (other < self);
                if is_decided { self < other } else { $rank(self) < $rank(other) }
            }
        }
    )*};
}

floats! {
    f16: u16, i16, rank_f16;
    f32: u32, i32, rank_f32;
    f64: u64, i64, rank_f64;
}

/// The rank of a key whose earlier fields have rank `high`, and whose last is `low`.
#[inline(always)]
fn append<K: Key>(high: u128, low: K) -> u128 {
    high.unbounded_shl(K::RANK_BITS as u32) | low.rank()
}

impl<K: Key, const N: usize> Key for [K; N] {}

impl<K: Key, const N: usize> Ranked for [K; N] {
    const RANK_BITS: usize = N * K::RANK_BITS;

    #[inline(always)]
    fn rank(self) -> u128 {
        self.into_iter().fold(0, append)
    }
}

#[device]
impl<K: Key, const N: usize> Ordered for [K; N] {
    #[inline(always)]
    fn key_order(self, other: Self) -> Ordering {
        for at in 0..N {
            let order = self[at].key_order(other[at]);
            if order != Ordering::Equal {
                return order;
            }
        }
        Ordering::Equal
    }
}

macro_rules! tuples {
    ($(($($name:ident $at:tt)+))*) => {$(
        impl<$($name: Key),+> Key for ($($name,)+) {}

        impl<$($name: Key),+> Ranked for ($($name,)+) {
            const RANK_BITS: usize = 0 $(+ $name::RANK_BITS)+;

            #[inline(always)]
            fn rank(self) -> u128 {
                let rank = 0;
                $(let rank = append(rank, self.$at);)+
                rank
            }
        }

        #[device]
        impl<$($name: Key),+> Ordered for ($($name,)+) {
            #[inline(always)]
            fn key_order(self, other: Self) -> Ordering {
                $(
                    let order = self.$at.key_order(other.$at);
                    if order != Ordering::Equal {
                        return order;
                    }
                )+
                Ordering::Equal
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
