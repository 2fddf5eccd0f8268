//! Cumulative sums and products.

use super::{running, with};
use crate::support::{assert_same, is_interpreted, large, needs_no_compiler, seeded, tilings};
use crate::{full, needs};
use akern::{
    Device, Integer, Number, Options, Result, cumulative_product, cumulative_product_in_place,
    cumulative_product_into, cumulative_sum, cumulative_sum_in_place, cumulative_sum_into, lazy, op,
};

fn assert_sums<T: Number>(
    device: &Device,
    cuts: Vec<(Options<'_>, usize)>,
    make: impl Fn(u64) -> T,
    add: impl Fn(T, T) -> T,
) -> Result<()> {
    for (turn, (options, len)) in cuts.into_iter().enumerate() {
        let (exclusive, host) = (turn % 2 == 1, seeded(turn as u64, len, &make));
        let found = with(options, exclusive).cumulative_sum(&device.upload(&host)?)?;
        assert_same(&found.download()?, &running(&host, T::ZERO, exclusive, &add), exclusive);
    }
    Ok(())
}

fn integer_sums_wrap(device: &Device) -> Result<()> {
    assert_sums(device, tilings(device, 3840), |bits| bits as i32, i32::wrapping_add)
}

fn sums_of_small_floats_are_exact(device: &Device) -> Result<()> {
    let cuts = if is_interpreted(device) { few_lengths(device) } else { tilings(device, 3840) };
    assert_sums(device, cuts, |bits| (bits % 16) as f32 * 2.0 - 15.0, |a, b| a + b)?;
    assert!(
        cumulative_sum(&device.upload(&[-0.0f32; 40])?)?.download()?.iter().all(|sum| sum.is_sign_negative())
    );
    Ok(())
}

fn few_lengths(device: &Device) -> Vec<(Options<'static>, usize)> {
    let long = if is_interpreted(device) { 4000 } else { large(device) };
    [25, 26, long, long].map(|len| (Options::new(), len)).into()
}

fn sums_of_every_width_wrap(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    assert_sums(device, few_lengths(device), |bits| bits as i8, Integer::wrapping_add)?;
    assert_sums(device, few_lengths(device), |bits| bits as i64, Integer::wrapping_add)?;
    assert_sums(device, few_lengths(device), |bits| i128::from(bits as i64) << 50, Integer::wrapping_add)?;
    if device.capabilities().f64() {
        assert_sums(device, few_lengths(device), |bits| f64::from(bits as i32), |a, b| a + b)?;
    }
    Ok(())
}

fn bytes_are_summed_in_a_wider_type(device: &Device) -> Result<()> {
    let ones = device.upload(&[1u8; 260])?;
    let found = cumulative_sum(lazy(&ones).map(op!(|byte| byte as u64)))?;
    assert_eq!(found.download()?, (1..=260).collect::<Vec<_>>());
    Ok(())
}

fn carries_pass_between_tiles(device: &Device) -> Result<()> {
    let found =
        Options::new().exclusive().cumulative_sum(&device.upload(&(0..16_384).collect::<Vec<i32>>())?)?;
    assert_same(&found.download()?, &(0..16_384).map(|i| i * (i - 1) / 2).collect::<Vec<_>>(), "0..16384");
    Ok(())
}

/// On `check`, small groups make many tiles, of which the adverse schedule starves some.
fn groups_that_race_give_the_serial_result(device: &Device) -> Result<()> {
    let (options, len, runs) = match (is_interpreted(device), full()) {
        (true, _) => (Options::new().group_size(4), 6000, 4),
        (false, false) => (Options::new(), 1_000_000, 3),
        (false, true) => (Options::new(), 1_000_000, 100),
    };
    let host: Vec<i32> = (0..len).map(|i| i % 7).collect();
    let (values, expected) = (device.upload(&host)?, running(&host, 0, false, |a, b| a + b));
    for run in 0..runs {
        assert_same(&options.cumulative_sum(&values)?.download()?, &expected, run);
    }
    Ok(())
}

fn a_float_scan_is_accurate_and_the_same_on_every_run(device: &Device) -> Result<()> {
    let (len, runs) =
        if is_interpreted(device) { (large(device), 2) } else { (250_000, if full() { 100 } else { 3 }) };
    let tenths = device.upload(&vec![0.1f32; len])?;
    let first = cumulative_sum(&tenths)?.download()?;
    for (count, &sum) in (1..).zip(&first) {
        assert!((f64::from(sum) / (f64::from(count) * 0.1) - 1.0).abs() < 1e-4, "{sum} for {count} tenths");
    }
    for run in 1..runs {
        assert_same(&cumulative_sum(&tenths)?.download()?, &first, run);
    }
    Ok(())
}

fn products_wrap(device: &Device) -> Result<()> {
    let host = seeded(8, large(device), |bits| bits as u32 | 1);
    let found = cumulative_product(&device.upload(&host)?)?;
    assert_same(&found.download()?, &running(&host, 1, false, u32::wrapping_mul), "products");
    Ok(())
}

fn products_and_sums_have_every_form(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let host = seeded(9, 4000, |bits| bits as u32 | 1);
    let (mut values, mut output) = (device.upload(&host)?, device.upload(&host)?);
    cumulative_sum_in_place(&mut output)?;
    assert_same(&output.download()?, &running(&host, 0, false, u32::wrapping_add), "sums");
    akern::cumulative_sum_into(&mut output, &values)?;
    assert_same(&output.download()?, &running(&host, 0, false, u32::wrapping_add), "sums into");
    cumulative_product_into(&mut output, &values)?;
    cumulative_product_in_place(&mut values)?;
    for (form, found) in [output, values].iter().enumerate() {
        assert_same(&found.download()?, &running(&host, 1, false, u32::wrapping_mul), form);
    }
    Ok(())
}

fn a_large_output_is_right_at_any_alignment(device: &Device) -> Result<()> {
    needs(device.is_host(), "only the CPU writes such an output past its caches");
    const LARGE: usize = (2 << 20) + 3;
    let values = seeded(4, LARGE, |bits| bits >> 32);
    let mut output = vec![0; LARGE + 1];
    for start in 0..2 {
        let sums = &mut output[start..][..LARGE];
        cumulative_sum_into(sums, &values)?;
        assert!(sums[0] == values[0] && (1..LARGE).all(|at| sums[at] == sums[at - 1] + values[at]));
    }
    Ok(())
}

cases![
    a_large_output_is_right_at_any_alignment,
    integer_sums_wrap,
    sums_of_small_floats_are_exact,
    sums_of_every_width_wrap,
    bytes_are_summed_in_a_wider_type,
    carries_pass_between_tiles,
    groups_that_race_give_the_serial_result,
    a_float_scan_is_accurate_and_the_same_on_every_run,
    products_wrap,
    products_and_sums_have_every_form,
];
