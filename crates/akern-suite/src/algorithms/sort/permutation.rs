//! The permutation, in both its forms.

use super::samples::{directed, keys, stable_order};
use super::values::{by_tag, tags};
use crate::support::{assert_same, is_interpreted, large, needs_no_compiler, padded};
use akern::{Device, Error, Options, Result, lazy, op};

fn both_forms(descending: bool) -> [Options<'static>; 2] {
    [directed(descending), directed(descending).low_memory()]
}

fn the_permutation_is_stable(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let longest = if is_interpreted(device) { 3700 } else { large(device) };
    for (len, shape, descending) in
        [(0, 0, false), (1, 0, true), (200, 0, false), (1793, 1, true), (longest, 5, false)]
    {
        let input = keys::<i32>(shape, len);
        for options in both_forms(descending) {
            let found = options.sort_permutation(&device.upload(&input)?)?;
            assert_same(&found.download()?, &stable_order(&input, descending), format!("{options:?}"));
        }
    }
    Ok(())
}

fn floats_order_as_the_contract_says(device: &Device) -> Result<()> {
    let floats = device.upload(&[0.0, f32::NAN, -0.0, f32::NEG_INFINITY, -f32::NAN, 1.0])?;
    for (descending, expected) in [(false, [3, 2, 0, 5, 1, 4]), (true, [1, 4, 5, 0, 2, 3])] {
        for options in both_forms(descending) {
            assert_eq!(options.sort_permutation(&floats)?.download()?, expected, "{options:?}");
        }
    }
    Ok(())
}

fn a_comparator_or_a_lazy_key_gives_the_order(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let input = padded(5, 150);
    let (array, expected) = (device.upload(&input)?, stable_order(&tags(&input), true));
    for options in both_forms(true) {
        assert_same(&options.sort_permutation_by(&array, by_tag())?.download()?, &expected, "by comparator");
        let mut output = device.zeros(input.len())?;
        options
            .sort_permutation_into(&mut output, lazy(&array).map(op!(|element| element.tag as i32 / 16)))?;
        assert_same(&output.download()?, &expected, "by key");
        let mut output = device.zeros(input.len())?;
        options.sort_permutation_by_into(&mut output, &array, by_tag())?;
        assert_same(&output.download()?, &expected, "by comparator, into");
    }
    Ok(())
}

fn an_output_of_another_length_is_an_error(device: &Device) -> Result<()> {
    let outcome = akern::sort_permutation_into(&mut device.zeros(3)?, &device.upload(&[2, 1])?);
    assert!(matches!(outcome, Err(Error::LengthMismatch { expected: 2, found: 3, .. })), "{outcome:?}");
    Ok(())
}

cases![
    the_permutation_is_stable,
    floats_order_as_the_contract_says,
    a_comparator_or_a_lazy_key_gives_the_order,
    an_output_of_another_length_is_an_error,
];
