//! Keys in their own order, by both methods and in both directions.

use super::samples::{METHODS, SHAPES, Sample, directed, keys, permuted, stable_order};
use crate::full;
use crate::support::{assert_same, is_interpreted, large, lengths_around, needs_no_compiler};
use akern::{Device, DeviceKind, Options, Result, SortMethod, f16, lazy, op};
use std::any::type_name;

#[track_caller]
fn assert_sorts<K: Sample>(device: &Device, options: Options, shape: usize, len: usize) -> Result<()> {
    let (input, descending) = (keys::<K>(shape, len), (shape + len) % 2 == 1);
    let mut array = device.upload(&input)?;
    if descending { options.descending() } else { options }.sort(&mut array)?;
    let (found, expected) = (array.download()?, permuted(&input, &stable_order(&input, descending)));
    let wrong = (0..len).find(|&at| !found[at].same(&expected[at]));
    assert_eq!(
        wrong,
        None,
        "{len} of {}, {}, descending: {descending}, {options:?}",
        type_name::<K>(),
        SHAPES[shape].0
    );
    Ok(())
}

/// The interpreter gets small groups, so that short arrays have several tiles.
fn sorts<K: Sample>(device: &Device, methods: &[SortMethod]) -> Result<()> {
    let is_brief = is_interpreted(device) && !full();
    // Hundreds of longer sorts would take a software driver an hour.
    let longest = if device.capabilities().kind() == DeviceKind::Software { 50_001 } else { usize::MAX };
    for &method in if device.is_host() { &methods[..1] } else { methods } {
        let options = Options::new().sort_method(method);
        let (options, len) =
            if is_brief { (options.group_size(8), 150) } else { (options, longest.min(large(device) / 3)) };
        for shape in 0..if is_brief { 4 } else { SHAPES.len() } {
            assert_sorts::<K>(device, options, shape, len)?;
        }
    }
    Ok(())
}

fn integers_sort(device: &Device) -> Result<()> {
    sorts::<i32>(device, &METHODS)?;
    sorts::<i128>(device, &[SortMethod::Merge])
}

fn floats_sort(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    sorts::<f16>(device, &[SortMethod::Radix])?;
    sorts::<f64>(device, &METHODS)
}

fn tuples_and_arrays_sort_field_by_field(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    sorts::<(i8, [f32; 3])>(device, &METHODS)
}

fn every_other_type_of_key_sorts(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    sorts::<u8>(device, &METHODS)?;
    sorts::<i128>(device, &[SortMethod::Radix])?;
    sorts::<bool>(device, &METHODS)?;
    sorts::<i8>(device, &METHODS)?;
    sorts::<i16>(device, &METHODS)?;
    sorts::<i64>(device, &METHODS)?;
    sorts::<isize>(device, &METHODS)?;
    sorts::<u16>(device, &METHODS)?;
    sorts::<u32>(device, &METHODS)?;
    sorts::<u64>(device, &METHODS)?;
    sorts::<u128>(device, &METHODS)?;
    sorts::<usize>(device, &METHODS)?;
    sorts::<f32>(device, &METHODS)?;
    sorts::<(bool, u128)>(device, &METHODS)
}

fn floats_have_a_total_order_and_keep_their_bits(device: &Device) -> Result<()> {
    let nans =
        [0xfff8_0000_0000_0001, 0x7ff0_0000_0000_0002, u64::MAX, 0x7ff8_0000_0000_0000].map(f64::from_bits);
    let ([a, b, c, d], tiny, infinity) = (nans, f64::from_bits(1), f64::INFINITY);
    let input = [a, 0.0, infinity, b, -0.0, tiny, c, -infinity, -tiny, d, 1.0];
    let rising = [-infinity, -tiny, -0.0, 0.0, tiny, 1.0, infinity, a, b, c, d];
    let falling = [a, b, c, d, infinity, 1.0, tiny, 0.0, -0.0, -tiny, -infinity];
    for method in METHODS {
        for (descending, expected) in [(false, rising), (true, falling)] {
            let mut array = device.upload(&input)?;
            directed(descending).sort_method(method).group_size(32).sort(&mut array)?;
            let found: Vec<_> = array.download()?.into_iter().map(f64::to_bits).collect();
            assert_eq!(found, expected.map(f64::to_bits), "{method:?}");
        }
    }
    Ok(())
}

/// The borders are those of 4-byte elements: of an item's stretch, a small group, and tiles.
fn every_length_near_a_border_merges(device: &Device) -> Result<()> {
    let lengths = lengths_around(&[11, 22, 352, 2816, 2 * 2816, 3 * 2816, 4 * 2816]);
    let options = Options::new().sort_method(SortMethod::Merge);
    lengths.into_iter().try_for_each(|len| assert_sorts::<i32>(device, options, 0, len))
}

/// Those of a team's round, its share, a tile and a span.
fn every_length_near_a_border_sorts_by_radix(device: &Device) -> Result<()> {
    let options = Options::new().sort_method(SortMethod::Radix);
    // From nine spans on, several items share the summing of one digit's counts.
    let mut lengths = lengths_around(&[32, 512, 2048, 4096, 8192]).into_iter().chain([8 * 8192 + 1]);
    lengths.try_for_each(|len| assert_sorts::<i32>(device, options, 0, len))
}

fn groups_of_any_size_sort(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    for size in [1, 5, 33, 100] {
        for method in METHODS {
            assert_sorts::<i32>(device, Options::new().group_size(size).sort_method(method), 0, 25 * size)?;
        }
    }
    Ok(())
}

fn a_view_sorts_only_its_own_range(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    for (range, method) in [(3..3, METHODS[0]), (1..500, METHODS[0]), (7..700, METHODS[1])] {
        let mut expected = keys::<i32>(0, 710);
        let mut array = device.upload(&expected)?;
        Options::new().sort_method(method).group_size(33).sort(&mut array.view_mut(range.clone())?)?;
        expected[range].sort();
        assert_same(&array.download()?, &expected, format!("{method:?}"));
    }
    Ok(())
}

fn a_lazy_input_sorts_into_a_new_array(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    for len in [0, 1, 300] {
        let scrambled = lazy(0..len).on(device).map(op!(|at: i32| at * 7919 % 101));
        let mut expected: Vec<_> = (0..len).map(|at| at * 7919 % 101).collect();
        expected.sort();
        assert_same(&akern::sorted(scrambled)?.download()?, &expected, len);
    }
    Ok(())
}

cases![
    integers_sort,
    floats_sort,
    tuples_and_arrays_sort_field_by_field,
    every_other_type_of_key_sorts,
    floats_have_a_total_order_and_keep_their_bits,
    every_length_near_a_border_merges,
    every_length_near_a_border_sorts_by_radix,
    groups_of_any_size_sort,
    a_view_sorts_only_its_own_range,
    a_lazy_input_sorts_into_a_new_array,
];
