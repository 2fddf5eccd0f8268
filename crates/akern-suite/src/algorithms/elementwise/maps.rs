//! Maps and adjacent differences, and the lazy inputs that fuse into them.

use super::lengths;
use crate::support::{
    Padded, affine_maps, assert_same, compose, composition, error_of, fault_of, padded, seeded,
};
use akern::{
    Device, Error, Result, adjacent_difference, adjacent_difference_into, lazy, map, map_in_place, map_into,
    op,
};

fn several_inputs_are_mapped_into_a_view_or_a_new_array(device: &Device) -> Result<()> {
    let mix = op!(|(record, wide, at): (Padded, i128, i32)| (record.key as i128 - wide) * at as i128);
    for len in lengths(device) {
        let (records, wide) = (padded(1, len + 1), seeded(2, len, |bits| i128::from(bits as i64) << 30));
        let (all_records, on_device) = (device.upload(&records)?, device.upload(&wide)?);
        let inputs = (&all_records.view(1..)?, &on_device, -5..len as i32 - 5);
        let mut padded_out = device.zeros(len + 2)?;
        map_into(&mut padded_out.view_mut(1..=len)?, inputs.clone(), mix)?;

        let results = (0..len).map(|i| (i128::from(records[i + 1].key) - wide[i]) * (i as i128 - 5));
        let expected: Vec<_> = [0].into_iter().chain(results).chain([0]).collect();
        assert_same(&padded_out.download()?, &expected, "into");
        assert_same(&map(inputs, mix)?.download()?, &expected[1..=len], "allocating");
    }
    Ok(())
}

/// The CPU computes a sine twice where some angle is huge, and must not take its first result for the input.
fn a_map_in_place_applies_its_op_once(device: &Device) -> Result<()> {
    for len in lengths(device) {
        let angle = |bits: u64| if bits.is_multiple_of(300) { 1e30 } else { (bits >> 56) as f32 };
        let host = seeded(3, len, |bits| (bits as u32 >> 1, angle(bits)));
        let mut pairs = device.upload(&host)?;
        map_in_place(&mut pairs, op!(|(count, angle)| (count + 1, angle.sin())))?;
        for (found, (count, angle)) in pairs.download()?.into_iter().zip(host) {
            assert_eq!(found.0, count + 1);
            assert!(angle > 1e3 || (found.1 - angle.sin()).abs() < 1e-3, "{} for {angle}", found.1);
        }
    }
    Ok(())
}

fn lazy_steps_compose(device: &Device) -> Result<()> {
    for len in lengths(device) {
        let host = seeded(4, len, |bits| bits as u16);
        let (values, shift) = (device.upload(&host)?, len as u32);
        let steps = lazy(&values).map(op!(|x| x as u32 + shift)).enumerate().rev().zip(7..7 + len as u64);
        let found = map(steps, op!(|((at, x), count)| (at as u32, x, count as u32)))?;
        let reference = host.iter().map(|&x| u32::from(x) + shift).enumerate().rev().zip(7..);
        let expected: Vec<_> = reference.map(|((at, x), count)| (at as u32, x, count)).collect();
        assert_same(&found.download()?, &expected, len);
    }
    Ok(())
}

fn skip_and_take_stay_within_their_input(device: &Device) -> Result<()> {
    let host = seeded(5, 700, |bits| bits as u16);
    let values = device.upload(&host)?;
    for (skip, take) in [(0, 0), (0, 700), (3, 400), (650, 400), (700, 1), (usize::MAX, usize::MAX)] {
        let expected: Vec<_> = host.iter().copied().skip(skip).take(take).collect();
        let part = lazy(&values).skip(skip).take(take);
        assert_same(&akern::copy(part)?.download()?, &expected, format!("{skip}, {take}"));
        // The CPU reads the stored elements for this.
        if device.is_host() {
            assert_eq!(akern::sum(part)?, expected.into_iter().fold(0, u16::wrapping_add));
        }
    }
    Ok(())
}

fn a_range_runs_where_it_is_placed_and_a_lazy_fault_names_its_element(device: &Device) -> Result<()> {
    let share = |range| map(lazy(range).on(device).map(op!(|x: i8| 100 / x)), op!(|x| x as i32));
    let found = share(i8::MIN..0)?;
    assert_eq!(found.device(), device);
    assert_same(&found.download()?, &(-128..0).map(|x| 100 / x).collect::<Vec<_>>(), "negative");
    let fault = fault_of(device, share(i8::MIN..i8::MAX));
    assert_eq!((fault.kernel(), fault.item()), ("map", 128));
    Ok(())
}

fn adjacent_differences_keep_the_order_of_operands(device: &Device) -> Result<()> {
    for len in lengths(device) {
        let host = affine_maps(5, len);
        let maps = device.upload(&host)?;
        let later = host.windows(2).map(|pair| compose(pair[1], pair[0]));
        let expected: Vec<_> = host.first().copied().into_iter().chain(later).collect();
        assert_same(&adjacent_difference(&maps, composition())?.download()?, &expected, "allocating");
        let mut output = device.zeros(len + 1)?;
        adjacent_difference_into(&mut output.view_mut(1..)?, &maps, composition())?;
        assert_same(&output.download()?[1..], &expected, "into");
        let too_long = adjacent_difference_into(&mut output, &maps, composition());
        assert!(matches!(error_of(device, too_long), Error::LengthMismatch { .. }));
    }
    Ok(())
}

cases![
    several_inputs_are_mapped_into_a_view_or_a_new_array,
    a_map_in_place_applies_its_op_once,
    lazy_steps_compose,
    skip_and_take_stay_within_their_input,
    a_range_runs_where_it_is_placed_and_a_lazy_fault_names_its_element,
    adjacent_differences_keep_the_order_of_operands,
];
