//! Sums, products, counts and extremes.

use crate::support::{Random, error_of, is_interpreted, large, needs_no_compiler, seeded, tilings};
use crate::{needs, needs_full};
use akern::{
    Device, Element, Error, Key, Result, arg_max, arg_min, count, count_into, max, min, min_max, op, product,
    product_into, sum, sum_into,
};
use std::cmp::Ordering;
use std::fmt::Debug;

fn sums_of_small_floats_are_exact(device: &Device) -> Result<()> {
    let host = seeded(1, large(device), |bits| (bits % 16) as f32 * 2.0 - 15.0);
    let values = device.upload(&host)?;
    for (options, len) in tilings(device, 3840) {
        assert_eq!(options.sum(&values.view(..len)?)?, host[..len].iter().sum::<f32>(), "{len}");
    }
    Ok(())
}

fn integer_sums_and_products_wrap(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let mut random = Random::new(2);
    let wide: Vec<_> = (0..3000).map(|_| (random.wide() | 1).cast_signed()).collect();
    let narrow: Vec<_> = wide.iter().map(|&value| value as i16).collect();
    for len in [0, 1, 33, 257, 3000] {
        let (wide, narrow) = (&wide[..len], &narrow[..len]);
        assert_eq!(sum(&device.upload(wide)?)?, wide.iter().fold(0i128, |a, &b| a.wrapping_add(b)), "{len}");
        let (values, mut total) = (device.upload(narrow)?, device.upload(&[5])?);
        sum_into(&mut total, &values)?;
        assert_eq!(total.download()?, [narrow.iter().fold(0i16, |a, &b| a.wrapping_add(b))], "{len}");
    }
    Ok(())
}

fn products_wrap(device: &Device) -> Result<()> {
    let host = seeded(7, large(device), |bits| bits as i16 | 1);
    let (values, mut total) = (device.upload(&host)?, device.upload(&[5])?);
    for len in [0, 1, 257, host.len()] {
        let (values, expected) =
            (values.view(..len)?, host[..len].iter().fold(1i16, |a, &b| a.wrapping_mul(b)));
        product_into(&mut total, &values)?;
        assert_eq!([product(&values)?, total.download()?[0]], [expected; 2], "{len}");
    }
    Ok(())
}

fn elements_are_counted(device: &Device) -> Result<()> {
    let host = seeded(3, large(device), |bits| bits as u8);
    let (values, mut total) = (device.upload(&host)?, device.upload(&[5])?);
    for (len, limit) in [(0, 9), (1000, 0), (1000, 255), (host.len(), 100)] {
        let expected = host[..len].iter().filter(|&&x| x < limit).count();
        let (values, is_below) = (values.view(..len)?, op!(|x: u8| x < limit));
        count_into(&mut total, &values, is_below)?;
        assert_eq!([count(&values, is_below)?, total.download()?[0]], [expected; 2]);
    }
    Ok(())
}

fn a_sum_passes_one_binding(device: &Device) -> Result<()> {
    needs_full();
    needs(!is_interpreted(device), "it would take the interpreter minutes");
    assert_eq!(sum(&device.upload(&vec![1u32; 160_000_000])?)?, 160_000_000);
    Ok(())
}

/// The first least and the first greatest element.
fn ends<K: Copy>(keys: &[K], order: impl Fn(&K, &K) -> Ordering) -> [Option<(usize, K)>; 2] {
    let indexed = || keys.iter().copied().enumerate();
    [indexed().min_by(|a, b| order(&a.1, &b.1)), indexed().min_by(|a, b| order(&b.1, &a.1))]
}

fn the_first_least_float_is_found(device: &Device) -> Result<()> {
    let host = seeded(4, large(device), |bits| (bits % 2001) as f32 - 1000.0);
    let values = device.upload(&host)?;
    for (options, len) in tilings(device, 768) {
        assert_eq!(options.arg_min(&values.view(..len)?)?, ends(&host[..len], f32::total_cmp)[0], "{len}");
    }
    assert_eq!(arg_min(&device.upload(&[f32::INFINITY; 10])?)?, Some((0, f32::INFINITY)));
    Ok(())
}

fn extremes_of_floats_follow_the_order_of_a_sort(device: &Device) -> Result<()> {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    let cases = [
        (vec![infinity; 10], infinity, infinity),
        (vec![0.0, -0.0, 0.0], -0.0, 0.0),
        (vec![1.0, -nan, -infinity, infinity], -infinity, -nan),
        (vec![nan], nan, nan),
    ];
    for (pattern, least, greatest) in cases {
        for repeats in [1, 500] {
            let values = device.upload(&pattern.repeat(repeats))?;
            let bits = |(least, greatest): (f32, f32)| (least.to_bits(), greatest.to_bits());
            for found in [min_max(&values)?, min(&values)?.zip(max(&values)?)] {
                assert_eq!(found.map(bits), Some(bits((least, greatest))), "{pattern:?}");
            }
        }
    }
    Ok(())
}

/// Checks what `call` leaves in an array that held `before`: its result, if there is one.
#[track_caller]
fn assert_leaves<R: Element + PartialEq + Debug>(
    device: &Device,
    (before, expected): (R, Option<R>),
    call: impl Fn(&mut akern::Array<R>) -> Result<()>,
) -> Result<()> {
    let mut output = device.upload(&[before])?;
    call(&mut output)?;
    assert_eq!(output.download()?, [expected.unwrap_or(before)]);
    let error = error_of(device, call(&mut device.zeros(2)?));
    assert!(matches!(error, Error::LengthMismatch { expected: 1, found: 2, .. }), "{error}");
    Ok(())
}

/// It has the kernels of the cases above.
fn extremes_can_stay_on_the_device(device: &Device) -> Result<()> {
    for len in [0, 1, 700, large(device)] {
        let host = seeded(8, len, |bits| (bits % 2001) as f32 - 1000.0);
        let (keys, [least, greatest]) = (device.upload(&host)?, ends(&host, f32::total_cmp));
        assert_leaves(device, ((9, 0.5), least), |output| akern::arg_min_into(output, &keys))?;
        assert_leaves(device, ((9, 0.5), greatest), |output| akern::arg_max_into(output, &keys))?;
        assert_eq!(arg_max(&keys)?, greatest);
        let (least, greatest) = (least.map(|end| end.1), greatest.map(|end| end.1));
        assert_leaves(device, (0.5, least), |output| akern::min_into(output, &keys))?;
        assert_leaves(device, (0.5, greatest), |output| akern::max_into(output, &keys))?;
        assert_leaves(device, ((0.5, 0.5), least.zip(greatest)), |output| {
            akern::min_max_into(output, &keys)
        })?;
    }
    Ok(())
}

fn assert_extremes<K: Key + Ord + Debug>(device: &Device, host: &[K]) -> Result<()> {
    let (keys, [least, greatest]) = (device.upload(host)?, ends(host, K::cmp));
    assert_eq!((arg_min(&keys)?, arg_max(&keys)?), (least, greatest));
    let (least, greatest) = (least.map(|end| end.1), greatest.map(|end| end.1));
    assert_eq!((min(&keys)?, max(&keys)?, min_max(&keys)?), (least, greatest, least.zip(greatest)));
    Ok(())
}

fn extremes_of_any_key_are_found(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let len = if is_interpreted(device) { 2000 } else { large(device) };
    assert_extremes::<i64>(device, &[])?;
    assert_extremes(device, &seeded(5, len, |bits| (bits as i64) >> 56 << 30))?;
    assert_extremes(device, &(0..len as i64).map(|index| index / 3).collect::<Vec<_>>())?;
    assert_extremes(device, &seeded(6, len, |bits| (bits & 1 == 0, i128::from(bits as i8) << 100)))
}

cases![
    sums_of_small_floats_are_exact,
    integer_sums_and_products_wrap,
    products_wrap,
    elements_are_counted,
    a_sum_passes_one_binding,
    the_first_least_float_is_found,
    extremes_of_floats_follow_the_order_of_a_sort,
    extremes_can_stay_on_the_device,
    extremes_of_any_key_are_found,
];
