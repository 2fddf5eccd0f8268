//! Selecting by rank.

use super::samples::{SHAPES, Sample, directed, keys, permuted, stable_order};
use super::values::{by_tag, tags};
use crate::support::{assert_same, large, needs_no_compiler, padded};
use akern::{Device, Error, Result, op};

/// Several parts on the CPU, and several tiles elsewhere.
fn long(device: &Device) -> usize {
    if device.is_host() { 66_001 } else { large(device) / 2 }
}

fn finds_each_place<K: Sample>(device: &Device, shapes: usize, len: usize) -> Result<()> {
    for (shape, (name, _)) in SHAPES.iter().enumerate().take(shapes) {
        let (input, descending) = (keys::<K>(shape, len), shape % 2 == 1);
        let (array, order) = (device.upload(&input)?, stable_order(&input, descending));
        for n in [0, len / 3, len - 1] {
            let found = directed(descending).select_nth(&array, n)?;
            assert!(found.same(&input[order[n]]), "{found:?} is not {n} of {len}, {name}");
        }
    }
    Ok(())
}

fn the_nth_is_what_a_sort_puts_there(device: &Device) -> Result<()> {
    finds_each_place::<i32>(device, 1, 1)?;
    finds_each_place::<i32>(device, 2, long(device))
}

fn the_nth_of_any_keys_is_found(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    finds_each_place::<i32>(device, SHAPES.len(), 500)?;
    finds_each_place::<f64>(device, 2, 700)?;
    finds_each_place::<i128>(device, 2, 300)
}

fn nans_are_greatest_and_keep_their_order(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let [a, b] = [0xfff8_0000_0000_0001, 0x7ff0_0000_0000_0002].map(f64::from_bits);
    let array = device.upload(&[0.0, a, f64::INFINITY, -0.0, b])?;
    for (n, expected) in [-0.0, 0.0, f64::INFINITY, a, b].into_iter().enumerate() {
        assert_eq!(akern::select_nth(&array, n)?.to_bits(), expected.to_bits(), "{n}");
    }
    Ok(())
}

fn the_first_k_are_what_a_sort_starts_with(device: &Device) -> Result<()> {
    for (shape, len, k) in
        [(0, 0, 0), (0, 9, 0), (0, 9, 1), (1, 500, 500), (0, long(device), 40), (5, long(device), 3000)]
    {
        let input = keys::<i32>(shape, len);
        let (array, mut least) = (device.upload(&input)?, device.zeros(k)?);
        let first = |descending| permuted(&input, &stable_order(&input, descending)[..k]);
        assert_same(&akern::top_k(&array, k)?.download()?, &first(true), format!("top of {len}"));
        akern::bottom_k_into(&mut least, &array)?;
        assert_same(&least.download()?, &first(false), format!("bottom of {len}"));
        if len == 9 {
            akern::top_k_into(&mut least, &array)?;
            assert_eq!(
                (least.download()?, akern::bottom_k(&array, k)?.download()?),
                (first(true), first(false))
            );
        }
    }
    Ok(())
}

fn ties_are_taken_in_order(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let input = padded(10, long(device));
    let (array, tag) =
        (device.upload(&input)?, op!(|element: crate::support::Padded| element.tag as i32 / 16));
    let [rising, falling] =
        [false, true].map(|descending| permuted(&input, &stable_order(&tags(&input), descending)));
    for k in [3, input.len() / 10] {
        assert_same(&akern::top_k_by_key(&array, k, tag)?.download()?, &falling[..k], "by key");
        assert_eq!(akern::select_nth_by_key(&array, 5 * k, tag)?, rising[5 * k]);
    }
    let few = array.view(..300)?;
    let expected = permuted(&input, &stable_order(&tags(&input[..300]), true)[..50]);
    assert_same(&akern::top_k_by(&few, 50, by_tag())?.download()?, &expected, "by comparator");

    let rising = permuted(&input, &stable_order(&tags(&input[..300]), false));
    assert_same(&akern::bottom_k_by_key(&few, 50, tag)?.download()?, &rising[..50], "the least");
    assert_same(&akern::bottom_k_by(&few, 50, by_tag())?.download()?, &rising[..50], "the least, compared");
    let mut found = device.zeros(2)?;
    akern::select_nth_by_key_into(&mut found.view_mut(..1)?, &few, 70, tag)?;
    akern::select_nth_by_into(&mut found.view_mut(1..)?, &few, 71, by_tag())?;
    assert_eq!(found.download()?, rising[70..72]);
    assert_eq!(akern::select_nth_by(&few, 72, by_tag())?, rising[72]);
    Ok(())
}

fn a_place_past_the_end_is_an_error(device: &Device) -> Result<()> {
    let (array, mut last) = (device.upload(&[2, 1])?, device.zeros(1)?);
    akern::select_nth_into(&mut last, &array, 1)?;
    assert_eq!(last.download()?, [2]);
    let says =
        |error, words: &str| matches!(error, Some(Error::InvalidArgument(text)) if text.contains(words));
    for n in [2, usize::MAX] {
        assert!(says(akern::select_nth(&array, n).err(), &format!("index {n} of an input of length 2")));
        assert!(says(akern::top_k(&array, n.max(3)).err(), "the input has only 2"));
    }
    assert!(says(akern::select_nth(&array.view(..0)?, 0).err(), "the input is empty"));
    Ok(())
}

cases![
    the_nth_is_what_a_sort_puts_there,
    the_nth_of_any_keys_is_found,
    nans_are_greatest_and_keep_their_order,
    the_first_k_are_what_a_sort_starts_with,
    ties_are_taken_in_order,
    a_place_past_the_end_is_an_error,
];
