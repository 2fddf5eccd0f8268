//! Bounds for code that is generic over numbers.

mod half;
mod inline;
mod primitive;

pub use inline::InlineMaths;
pub use primitive::{Arithmetic, IntegerBits, Primitive, to_integer};

use crate::{Element, f16};
use std::fmt::{Debug, Display};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};
use std::ops::{
    BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, ShlAssign, Shr, ShrAssign,
};

/// Any integer or float, as a bound for generic device code. It is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer or a float")]
pub trait Number:
    Element
    + Arithmetic
    + Debug
    + Display
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The least finite value.
    const MIN: Self;
    /// The greatest finite value.
    const MAX: Self;

    /// `self as U`, for generic types and for `f16`.
    ///
    /// ```
    /// use akern::Number;
    ///
    /// assert_eq!(300.7f32.cast::<u8>(), 255);
    /// ```
    #[inline(always)]
    fn cast<U: Number>(self) -> U {
        self.__convert()
    }
}

/// Any integer, as a bound for generic device code. It is sealed.
///
/// In an `op!` or a kernel it has every integer method that [`op!`](crate::op) lists. The host runs `#[device]`
/// functions too, so those have the methods below.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
pub trait Integer:
    Number
    + IntegerBits
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    /// Its width.
    const BITS: u32;

    integer_methods!(declare);
}

/// `f16`, `f32` or `f64`, as a bound for generic device code. It is sealed.
///
/// On the host, its methods are those of the standard library. It also gives `f16` those methods, by way of `f32`,
/// and gives every float `erf`, `erfc` and `gamma`.
///
/// ```
/// use akern::{Array, Float, op};
///
/// fn logistic<T: Float>(values: &[T]) -> akern::Result<Array<T>> {
///     akern::map(values, op!(|x| T::ONE / (T::ONE + (-x).exp())))
/// }
///
/// assert_eq!(logistic(&[0.0f32])?.download()?, [0.5]);
/// # Ok::<(), akern::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a float")]
pub trait Float: Number + InlineMaths + Neg<Output = Self> {
    /// The gap between 1 and the next larger value.
    const EPSILON: Self;
    /// The least positive normal value.
    const MIN_POSITIVE: Self;
    /// ∞.
    const INFINITY: Self;
    /// −∞.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;

    float_methods!(declare);

    /// The error function.
    fn erf(self) -> Self {
        self.__erf()
    }

    /// `1 - erf(self)`, without the cancellation.
    fn erfc(self) -> Self {
        self.__erfc()
    }

    /// The gamma function.
    fn gamma(self) -> Self {
        self.__gamma()
    }
}

macro_rules! declare {
    ($($name:ident($($arg:ident: $ty:ty),*) -> $output:ty;)*) => {$(
        #[doc = concat!("As the standard library's `", stringify!($name), "`.")]
        fn $name(self $(, $arg: $ty)*) -> $output;
    )*};
}
use declare;

macro_rules! inherent {
    ($($name:ident($($arg:ident: $ty:ty),*) -> $output:ty;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $arg: $ty)*) -> $output {
            Self::$name(self $(, $arg)*)
        }
    )*};
}

macro_rules! by_way_of_f32 {
    ($($name:ident($($arg:ident: $ty:ty),*) -> $output:ty;)*) => {$(
        #[inline(always)]
        fn $name(self $(, $arg: $ty)*) -> $output {
            use half::{Narrow, Widen};
            self.widen().$name($($arg.widen()),*).narrow()
        }
    )*};
}

macro_rules! integer_methods {
    ($with:ident) => {
        $with! {
            count_ones() -> u32; count_zeros() -> u32; leading_zeros() -> u32; trailing_zeros() -> u32;
            rotate_left(by: u32) -> Self; rotate_right(by: u32) -> Self; pow(exponent: u32) -> Self;
            div_euclid(other: Self) -> Self; rem_euclid(other: Self) -> Self;
            wrapping_add(other: Self) -> Self; wrapping_sub(other: Self) -> Self; wrapping_mul(other: Self) -> Self;
            wrapping_neg() -> Self; wrapping_shl(by: u32) -> Self; wrapping_shr(by: u32) -> Self;
            saturating_add(other: Self) -> Self; saturating_sub(other: Self) -> Self;
            saturating_mul(other: Self) -> Self; checked_add(other: Self) -> Option<Self>;
            checked_sub(other: Self) -> Option<Self>; checked_mul(other: Self) -> Option<Self>;
            checked_div(other: Self) -> Option<Self>;
        }
    };
}
use integer_methods;

macro_rules! float_methods {
    ($with:ident) => {
        $with! {
            abs() -> Self; signum() -> Self; copysign(sign: Self) -> Self; recip() -> Self; sqrt() -> Self;
            floor() -> Self; ceil() -> Self; trunc() -> Self; round() -> Self; round_ties_even() -> Self;
            fract() -> Self; min(other: Self) -> Self; max(other: Self) -> Self;
            clamp(low: Self, high: Self) -> Self; mul_add(factor: Self, addend: Self) -> Self;
            powi(exponent: i32) -> Self; powf(exponent: Self) -> Self; exp() -> Self; exp2() -> Self;
            exp_m1() -> Self; ln() -> Self; log2() -> Self; log10() -> Self; ln_1p() -> Self; sin() -> Self;
            cos() -> Self; tan() -> Self; asin() -> Self; acos() -> Self; atan() -> Self; atan2(x: Self) -> Self;
            sinh() -> Self; cosh() -> Self; tanh() -> Self; asinh() -> Self; acosh() -> Self; atanh() -> Self;
            cbrt() -> Self; hypot(other: Self) -> Self; is_nan() -> bool; is_finite() -> bool;
            is_infinite() -> bool; is_sign_negative() -> bool; is_sign_positive() -> bool;
        }
    };
}
use float_methods;

macro_rules! numbers {
    ($zero:expr, $one:expr => $($ty:ty)*) => {$(
        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
        }
    )*};
}

numbers!(0, 1 => i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
numbers!(0.0, 1.0 => f32 f64);
numbers!(f16::ZERO, f16::ONE => f16);

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            const BITS: u32 = <$ty>::BITS;

            integer_methods!(inherent);
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! floats {
    ($($ty:ty: $with:ident),*) => {$(
        impl Float for $ty {
            const EPSILON: Self = <$ty>::EPSILON;
            const MIN_POSITIVE: Self = <$ty>::MIN_POSITIVE;
            const INFINITY: Self = <$ty>::INFINITY;
            const NEG_INFINITY: Self = <$ty>::NEG_INFINITY;
            const NAN: Self = <$ty>::NAN;

            float_methods!($with);
        }
    )*};
}

floats!(f16: by_way_of_f32, f32: inherent, f64: inherent);
