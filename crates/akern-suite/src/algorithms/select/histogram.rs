//! Counting into bins.

use super::shapes;
use crate::support::{Padded, assert_same, error_of, large, padded, seeded};
use crate::{full, needs};
use akern::{self as ak, Device, Error, Result, op};

fn tally(bins: usize, numbers: impl Iterator<Item = Option<usize>>) -> Vec<usize> {
    let mut counts = vec![0; bins];
    numbers.flatten().for_each(|bin| counts[bin] += 1);
    counts
}

fn even_bins_of_integers_are_exact(device: &Device) -> Result<()> {
    // The most bins do not fit in local memory.
    let layouts = [(7, -1000, 2999), (256, i32::MIN, i32::MAX), (1, 5, 5), (20_000, -3000, 1500)];
    for ((options, len), (bins, low, high)) in shapes(device).into_iter().zip(layouts.into_iter().cycle()) {
        let values = seeded(len as u64, len, |bits| bits as i32 >> if bins == 256 { 0 } else { 19 });
        let bin = |&x: &i32| {
            let (offset, width) = (i64::from(x) - i64::from(low), i64::from(high) - i64::from(low) + 1);
            (0..width).contains(&offset).then(|| (offset * bins as i64 / width) as usize)
        };
        let (input, expected) = (device.upload(&values)?, tally(bins, values.iter().map(bin)));
        let mut counts = options.histogram(&input, bins, low..=high)?;
        assert_same(&counts.download()?, &expected, len);
        match high.checked_add(1) {
            Some(end) => options.histogram_into(&mut counts, &input, low..end)?,
            None => options.histogram_into(&mut counts, &input, ..)?,
        }
        assert_same(&counts.download()?, &expected, "over earlier counts");
    }
    Ok(())
}

fn wide_ranges_are_exact_too(device: &Device) -> Result<()> {
    needs(device.is_host() || full(), "128-bit division is slow to build: run it with AKERN_FULL=1");
    const WIDTH: i128 = 3 << 100;
    let values = [-WIDTH - 1, -WIDTH, -1, 0, WIDTH - 1, WIDTH, 2 * WIDTH - 1, 2 * WIDTH, i128::MIN];
    assert_eq!(ak::histogram(&device.upload(&values)?, 3, -WIDTH..2 * WIDTH)?.download()?, [2, 2, 2]);
    let thirds = [0, u64::MAX / 3, u64::MAX / 3 + 1, u64::MAX];
    assert_eq!(ak::histogram(&device.upload(&thirds)?, 3, ..)?.download()?, [2, 1, 1]);
    Ok(())
}

fn floats_outside_the_range_are_not_counted(device: &Device) -> Result<()> {
    // Without strict floats, a value on an inner edge may fall either way.
    let shift = if device.capabilities().strict_floats() { 0.0 } else { 0.25 };
    let steps = seeded(1, large(device), |bits| (bits % 500) as i32 - 20);
    let mut values: Vec<f32> = steps.iter().map(|&step| step as f32 + shift).collect();
    let mut expected =
        tally(10, steps.iter().map(|&step| (0..410).contains(&step).then_some(step as usize / 41)));
    values.extend([f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 410.0, -0.0]);
    expected[0] += 1;
    let input = device.upload(&values)?;
    assert_same(&ak::histogram(&input, 10, 0.0..410.0)?.download()?, &expected, "half open");
    expected[9] += values.iter().filter(|&&x| x == 410.0).count();
    assert_same(&ak::histogram(&input, 10, 0.0..=410.0)?.download()?, &expected, "closed");
    Ok(())
}

fn edges_bound_half_open_bins(device: &Device) -> Result<()> {
    let values = seeded(2, large(device), |bits| (bits % 1100) as u32);
    let input = device.upload(&values)?;
    for edges in [vec![50], vec![0, 1], vec![10, 11, 11, 12, 400, 1000], (0..1500).step_by(3).collect()] {
        let bin = |x: &u32| edges.windows(2).position(|pair| (pair[0]..pair[1]).contains(x));
        let expected = tally(edges.len() - 1, values.iter().map(bin));
        let edges = device.upload(&edges)?;
        let mut counts = ak::histogram_edges(&input, &edges)?;
        assert_same(&counts.download()?, &expected, edges.len());
        ak::histogram_edges_into(&mut counts, &input, &edges)?;
        assert_same(&counts.download()?, &expected, "over earlier counts");
    }
    Ok(())
}

fn a_users_function_picks_the_bin(device: &Device) -> Result<()> {
    let values = padded(3, large(device));
    let input = device.upload(&values)?;
    let bin = op!(|p: Padded| if p.flag { p.tag as usize } else { 0 });
    for bins in [0, 200, 300] {
        let numbers =
            values.iter().map(|p| Some(usize::from(p.tag * u8::from(p.flag))).filter(|&bin| bin < bins));
        let expected = tally(bins, numbers);
        let mut counts = ak::histogram_by(&input, bins, bin)?;
        assert_same(&counts.download()?, &expected, bins);
        ak::histogram_by_into(&mut counts, &input, bin)?;
        assert_same(&counts.download()?, &expected, "over earlier counts");
    }
    Ok(())
}

fn bins_that_make_no_sense_are_errors(device: &Device) -> Result<()> {
    let (integers, floats) = (device.upload(&[1i32])?, device.upload(&[1f32])?);
    for (outcome, complaint) in [
        (ak::histogram(&integers, 0, 0..9), "no bins"),
        (ak::histogram(&integers, 3, 9..9), "empty range"),
        (ak::histogram(&integers, 3, ..i32::MIN), "empty range"),
        (ak::histogram(&floats, 3, 2.0..=2.0), "empty range"),
        (ak::histogram(&floats, 3, 0.0..), "both ends"),
        (ak::histogram(&floats, 3, 0.0..f32::NAN), "not finite"),
        (ak::histogram(&floats, 3, f32::MIN..f32::MAX), "too wide"),
        (ak::histogram(&device.upload(&[1i128])?, 3, ..), "too wide"),
    ] {
        let error = error_of(device, outcome);
        assert!(error.to_string().contains(complaint), "{error}");
    }
    let edges = device.upload(&[1u32])?;
    let error = error_of(device, ak::histogram_edges(&edges, &edges.view(..0)?));
    assert!(matches!(error, Error::LengthMismatch { expected: 1, found: 0, .. }), "{error}");
    for falling in [vec![9, 2], vec![3, 1, 2, 7], (0..700).chain([698]).collect()] {
        let error = error_of(device, ak::histogram_edges(&edges, &device.upload(&falling)?));
        assert!(error.to_string().contains("must ascend"), "{error}");
    }
    Ok(())
}

cases![
    even_bins_of_integers_are_exact,
    wide_ranges_are_exact_too,
    floats_outside_the_range_are_not_counted,
    edges_bound_half_open_bins,
    a_users_function_picks_the_bin,
    bins_that_make_no_sense_are_errors,
];
