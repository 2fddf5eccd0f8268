//! Sorts in which something moves with each key, and so shows whether ties kept their order.

use super::samples::{METHODS, SHAPES, directed, keys, permuted, stable_order};
use crate::full;
use crate::support::{
    Padded, assert_same, is_interpreted, large, lengths_around, needs_no_compiler, padded, seeded,
};
use akern::{Device, Error, Op, Result, op};
use std::cmp::Ordering;

/// As one op, so that its users share their kernels.
pub fn by_tag() -> impl Op<(Padded, Padded), Ordering> {
    op!(|a: Padded, b: Padded| (a.tag / 16).cmp(&(b.tag / 16)))
}

pub fn tags(elements: &[Padded]) -> Vec<i32> {
    elements.iter().map(|element| i32::from(element.tag / 16)).collect()
}

fn values_follow_their_keys(device: &Device) -> Result<()> {
    let (len, shapes) =
        if is_interpreted(device) && !full() { (1100, 2) } else { (large(device), SHAPES.len()) };
    for method in METHODS {
        for (shape, descending) in (0..shapes).zip([false, true].into_iter().cycle()) {
            let (input, numbers) = (keys::<i32>(shape, len), seeded(1, len, |bits| bits as u32));
            let (mut sorted, mut values) = (device.upload(&input)?, device.upload(&numbers)?);
            let options = directed(descending).sort_method(method);
            if is_interpreted(device) { options.group_size(40) } else { options }
                .sort_pairs(&mut sorted, &mut values)?;
            let (order, context) =
                (stable_order(&input, descending), format!("{method:?}, {}", SHAPES[shape].0));
            assert_same(&sorted.download()?, &permuted(&input, &order), &context);
            assert_same(&values.download()?, &permuted(&numbers, &order), &context);
        }
    }
    Ok(())
}

fn structs_sort_stably_by_key(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let longest = if is_interpreted(device) { 3000 } else { large(device) };
    for (len, descending) in [(0, false), (1, true), (21, false), (300, true), (longest, false)] {
        let (input, weights) = (padded(2, len), keys::<i32>(1, 256));
        let (table, mut array) = (device.upload(&weights)?, device.upload(&input)?);
        let weight = op!(|element: Padded| table[element.tag as usize]);
        if len == 300 {
            array = directed(descending).sorted_by_key(&array, weight)?;
        } else {
            directed(descending).sort_by_key(&mut array, weight)?;
        }
        let of_each: Vec<_> = input.iter().map(|element| weights[usize::from(element.tag)]).collect();
        assert_same(&array.download()?, &permuted(&input, &stable_order(&of_each, descending)), len);
    }
    Ok(())
}

/// Past its keys, it has the kernels of the sort of pairs.
fn numbers_sort_stably_by_key(device: &Device) -> Result<()> {
    let input = seeded(5, 1100, |bits| bits as u32);
    let (mut array, mut expected) = (device.upload(&input)?, input);
    akern::sort_by_key(&mut array, op!(|x| x as i32 % 50))?;
    expected.sort_by_key(|&x| x as i32 % 50);
    assert_same(&array.download()?, &expected, "by remainder");
    Ok(())
}

fn structs_sort_stably_by_comparator(device: &Device) -> Result<()> {
    // The borders of tiles of 24-byte elements, and of the CPU's blocks and pieces.
    let borders: &[usize] = if device.is_host() { &[20, 4096, 32_768] } else { &[96, 384, 768] };
    for len in lengths_around(borders).into_iter().chain([large(device) / 5]) {
        let (input, descending) = (padded(3, len), len % 2 == 0);
        let found = directed(descending).sorted_by(&device.upload(&input)?, by_tag())?;
        assert_same(&found.download()?, &permuted(&input, &stable_order(&tags(&input), descending)), len);
    }
    Ok(())
}

fn elements_of_any_size_sort(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let mut expected = seeded(4, 60, |bits| ((bits % 9) as i32, [bits; 125]));
    let mut array = device.upload(&expected)?;
    akern::sort_by_key(&mut array, op!(|row| row.0))?;
    expected.sort_by_key(|row| row.0);
    assert!(array.download()? == expected);
    akern::sort_by(&mut array, op!(|a, b| a.1[124].cmp(&b.1[124])))?;
    expected.sort_by_key(|row| row.1[124]);
    assert!(array.download()? == expected);

    let (mut nothing, mut numbers) = (device.upload(&[[0u8; 0]; 3])?, device.upload(&[3, 1, 2])?);
    akern::sort_pairs(&mut nothing, &mut numbers)?;
    assert_eq!(numbers.download()?, [3, 1, 2]);
    akern::sort_pairs(&mut numbers, &mut nothing)?;
    assert_eq!(numbers.download()?, [1, 2, 3]);
    assert_eq!(akern::sort_permutation(&nothing)?.download()?, [0, 1, 2]);
    Ok(())
}

fn values_of_another_length_are_an_error(device: &Device) -> Result<()> {
    let outcome = akern::sort_pairs(&mut device.upload(&[2, 1])?, &mut device.upload(&[0u32; 3])?);
    assert!(matches!(outcome, Err(Error::LengthMismatch { expected: 2, found: 3, .. })), "{outcome:?}");
    Ok(())
}

cases![
    values_follow_their_keys,
    structs_sort_stably_by_key,
    numbers_sort_stably_by_key,
    structs_sort_stably_by_comparator,
    elements_of_any_size_sort,
    values_of_another_length_are_an_error,
];
