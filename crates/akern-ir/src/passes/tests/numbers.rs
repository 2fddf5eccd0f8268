//! 128-bit integers and `f16`, against Rust's own arithmetic; and missing features.

use super::*;
use crate::BinaryOp::*;
use crate::Scalar::*;

const PAIRS: usize = 600;

/// Bits of every magnitude, with many powers of two and ties for rounding.
fn varied(random: &mut Random) -> u128 {
    let (bits, power) = (u128::from(random.next()) << 64 | u128::from(random.next()), 1 << random.below(128));
    match random.below(8) {
        0 => power,
        1 => power - 1,
        2 => u128::wrapping_neg(power),
        3 => power | power >> 24 | bits & 1,
        4 => power | power >> 53 | bits & 1,
        5 => bits,
        _ => bits >> random.below(128),
    }
}

/// Checks the bits that `build` gives against `expected`, on pairs of operands of type `ty`.
fn agree(
    ty: Scalar,
    pairs: &[[u128; 2]],
    build: &dyn Fn(&mut Builder, Value, Value) -> Value,
    expected: &dyn Fn(u128, u128) -> u128,
) {
    let mut b = Builder::new("numbers", 1);
    let item = b.builtin(Builtin::LocalId(0));
    let [x, y] = [0, 1].map(|binding| {
        let operands = buffer(&mut b, ty, binding, false);
        b.load(at(&operands, item))
    });
    let result = build(&mut b, x, y);
    let (result_type, size) = (b.type_of(result), b.type_of(result).size());
    let results = buffer(&mut b, result_type, 2, true);
    b.store(at(&results, item), result);
    let kernel = b.finish();
    let after = lowered(&kernel, &FULL);
    let is_wide = |operation: &_| matches!(operation, Operation::Let(value, _) if after.values[value.0].ty.size() == 16);
    assert_eq!(count(&after, is_wide), 0);

    let side = |side: usize| {
        Vec::from_iter(pairs.iter().flat_map(|pair| pair[side].to_le_bytes().into_iter().take(ty.size())))
    };
    let run = run_lowered(
        &kernel,
        [pairs.len() as u64; 2],
        &[],
        &[&side(0), &side(1), &vec![0; size * pairs.len()]],
    );
    for (&[x, y], got) in pairs.iter().zip(run.buffers[2].chunks(size)) {
        assert_eq!(got, &expected(x, y).to_le_bytes()[..size], "{ty:?} {x:#x} {y:#x}");
    }
}

macro_rules! wide_integers {
    ($test:ident, $ty:ident, $rust:ty) => {
        #[test]
        fn $test() {
            let mut random = Random(1);
            let mut pairs: Vec<_> = (0..PAIRS).map(|_| [varied(&mut random), varied(&mut random)]).collect();
            pairs.extend([[0, 1], [u128::MAX, u128::MAX], [1 << 127, 1 << 127], [u128::MAX, 1 << 127 | 1]]);
            pairs.retain(|&[x, y]| (x as $rust).checked_div(y as $rust).is_some());
            let binary: [(BinaryOp, fn($rust, $rust) -> $rust); 12] = [
                (Add, <$rust>::wrapping_add),
                (Sub, <$rust>::wrapping_sub),
                (Mul, <$rust>::wrapping_mul),
                (Div, |x, y| x / y),
                (Rem, |x, y| x % y),
                (Xor, |x, y| x ^ y),
                (Shl, |x, y| x.wrapping_shl(y as u32)),
                (Shr, |x, y| x.wrapping_shr(y as u32)),
                (Eq, |x, y| (x == y).into()),
                (Ne, |x, y| (x != y).into()),
                (Lt, |x, y| (x < y).into()),
                (Ge, |x, y| (x >= y).into()),
            ];
            for (op, rust) in binary {
                let build = |b: &mut Builder, x, y| {
                    let y = b.cast(y, if matches!(op, Shl | Shr) { U32 } else { $ty });
                    b.binary(op, x, y)
                };
                agree($ty, &pairs, &build, &|x, y| rust(x as _, y as _) as _);
            }
            let unary: [(UnaryOp, fn($rust) -> $rust); 5] = [
                (UnaryOp::Neg, <$rust>::wrapping_neg),
                (UnaryOp::Not, |x| !x),
                (UnaryOp::CountOnes, |x| x.count_ones().into()),
                (UnaryOp::LeadingZeros, |x| x.leading_zeros().into()),
                (UnaryOp::TrailingZeros, |x| x.trailing_zeros().into()),
            ];
            for (op, rust) in unary {
                agree($ty, &pairs, &|b, x, _| b.unary(op, x), &|x, _| rust(x as _) as _);
            }
            agree($ty, &pairs, &|b, x, _| b.cast(x, F32), &|x, _| (x as $rust as f32).to_bits().into());
            agree($ty, &pairs, &|b, x, _| b.cast(x, F64), &|x, _| (x as $rust as f64).to_bits().into());
            agree(I16, &pairs, &|b, x, _| b.cast(x, $ty), &|x, _| x as i16 as _);

            let mut floats: Vec<f64> =
                pairs.iter().flat_map(|&[x, y]| [x as f64 + 0.5, -(y as f64)]).collect();
            floats.truncate(PAIRS);
            floats.extend([
                f64::NAN,
                f64::INFINITY,
                f64::MIN,
                2f64.powi(127),
                -2f64.powi(127),
                2f64.powi(128),
            ]);
            let doubles = Vec::from_iter(floats.iter().map(|x| [x.to_bits().into(), 0]));
            agree(F64, &doubles, &|b, x, _| b.cast(x, $ty), &|x, _| f64::from_bits(x as _) as $rust as _);
            let singles = Vec::from_iter(floats.iter().map(|&x| [(x as f32).to_bits().into(), 0]));
            agree(F32, &singles, &|b, x, _| b.cast(x, $ty), &|x, _| f32::from_bits(x as _) as $rust as _);
        }
    };
}

wide_integers!(u128_matches_rust, U128, u128);
wide_integers!(i128_matches_rust, I128, i128);

#[test]
fn f64_rounds_to_f16_once() {
    // Halfway between 0x3c00 and 0x3c01, and between that and 0x3c02. Through `f32`, a near miss becomes a tie.
    let (even, odd, nudge) = (1.0 + 0.5 / 1024.0, 1.0 + 1.5 / 1024.0, 1e-12);
    let cases =
        [(even, 0x3c00), (even + nudge, 0x3c01), (odd - nudge, 0x3c01), (odd, 0x3c02), (-1e300, 0xfc00)];
    for (x, bits) in cases {
        agree(F64, &[[f64::to_bits(x).into(), 0]], &|b, x, _| b.cast(x, F16), &|_, _| bits);
    }
}

#[test]
fn f16_rounds_after_each_operation() {
    let (two_to_the_11, one) = (0x6800, 0x3c00);
    let add_twice = |b: &mut Builder, x, y| {
        let sum = b.binary(Add, x, y);
        b.binary(Add, sum, y)
    };
    agree(F16, &[[two_to_the_11, one]], &add_twice, &|x, _| x);
    agree(F16, &[[0x7c01, 0]], &|b, x, _| b.unary(UnaryOp::Neg, x), &|_, _| 0xfc01);
}

#[test]
fn a_missing_feature_is_named() {
    let bare = Features { f64: false, atomic64: false, subgroups: false, ..FULL };
    let lower = |build: &dyn Fn(&mut Builder, Place) -> Value| {
        let mut b = Builder::new("features", 1);
        let (values, item) = (buffer(&mut b, F64, 0, true), b.builtin(Builtin::LocalId(0)));
        let result = build(&mut b, at(&values, item));
        b.store(at(&values, item), result);
        crate::passes::lower(b.finish(), &bare).map(drop).map_err(|error| error.to_string())
    };
    assert_eq!(lower(&|b, place| b.load(place)), Ok(()));
    let negate = lower(&|b, place| {
        let x = b.load(place);
        b.unary(UnaryOp::Neg, x)
    });
    assert!(negate.unwrap_err().contains("no f64 arithmetic"));
    let (op, order) = (AtomicOp::Load, MemoryOrder::Relaxed);
    let atomic = lower(&|b, place| b.define(F64, Expression::Atomic { op, place, order }));
    assert!(atomic.unwrap_err().contains("no 64-bit atomics"));
}
