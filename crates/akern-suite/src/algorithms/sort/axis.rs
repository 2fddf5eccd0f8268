//! Sorts along an axis.

use super::samples::{METHODS, directed, keys, permuted, stable_order};
use super::values::{by_tag, tags};
use crate::support::{assert_same, is_interpreted, needs_no_compiler, padded};
use akern::{Device, Error, Nd, Options, Result, SortMethod, lazy, op};

/// For each element of a row-major array, where its line's sorted element was: along the line, and in the array.
fn origins(keys: &[i32], shape: [usize; 3], axis: usize, descending: bool) -> (Vec<usize>, Vec<usize>) {
    let (len, stride) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
    let (mut along, mut within) = (vec![0; keys.len()], vec![0; keys.len()]);
    for start in (0..keys.len()).filter(|at| at / stride % len == 0) {
        let line: Vec<_> = (0..len).map(|index| keys[start + index * stride]).collect();
        for (place, origin) in stable_order(&line, descending).into_iter().enumerate() {
            (along[start + place * stride], within[start + place * stride]) =
                (origin, start + origin * stride);
        }
    }
    (along, within)
}

#[track_caller]
fn assert_sorts(device: &Device, method: SortMethod, shape: [usize; 3], axis: usize) -> Result<()> {
    let (input, descending) = (keys::<i32>(5, shape.iter().product()), shape[0].is_multiple_of(2));
    let mut array = Nd::new(device.upload(&input)?, shape)?;
    directed(descending).sort_method(method).sort_axis(&mut array, axis)?;
    let expected = permuted(&input, &origins(&input, shape, axis, descending).1);
    assert_same(&array.download()?, &expected, format!("{shape:?} along {axis}, {method:?}"));
    Ok(())
}

fn each_axis_sorts(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    for shape in [[7, 30, 19], [4, 1, 300], [0, 5, 5]] {
        (0..3).try_for_each(|axis| assert_sorts(device, SortMethod::Automatic, shape, axis))?;
    }
    Ok(())
}

/// A tile has 2,816 of these elements. The longest rows get all of the CPU's threads.
fn rows_of_any_length_sort(device: &Device) -> Result<()> {
    let longest = if is_interpreted(device) { 8200 } else { 40_000 };
    for (count, len) in
        [(3000, 1), (3001, 2), (600, 11), (500, 12), (5, 1408), (4, 1409), (3, 2816), (2, 2817)]
    {
        assert_sorts(device, SortMethod::Automatic, [count, 1, len], 2)?;
    }
    METHODS.into_iter().try_for_each(|method| assert_sorts(device, method, [3, 1, longest], 2))
}

fn a_strided_view_sorts_only_its_own_elements(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let mut expected = keys::<i32>(0, 6 * 40);
    let mut array = device.upload(&expected)?;
    akern::sort_axis(&mut Nd::new(&mut array, [1, 6, 40])?.step_by(1, 2)?.slice(2, 3..33)?.reversed(2)?, 2)?;
    expected.chunks_mut(40).step_by(2).for_each(|row| row[3..33].sort_by(|a, b| b.cmp(a)));
    assert_same(&array.download()?, &expected, "every second row, backwards");
    Ok(())
}

fn lines_of_structs_sort_stably(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    for (shape, axis) in [([500, 1, 3], 0), ([9, 2, 50], 2)] {
        let input = padded(6, shape.iter().product());
        let expected = permuted(&input, &origins(&tags(&input), shape, axis, false).1);
        let mut array = Nd::new(device.upload(&input)?, shape)?;
        match axis {
            0 => akern::sort_axis_by(&mut array, axis, by_tag())?,
            _ => akern::sort_axis_by_key(&mut array, axis, op!(|element| element.tag as i32 / 16))?,
        }
        assert_same(&array.download()?, &expected, axis);
    }
    Ok(())
}

fn columns_have_their_permutations(device: &Device) -> Result<()> {
    let (input, shape) = (keys::<i32>(1, 40 * 9), [1, 40, 9]);
    let found = akern::sort_permutation_axis(&Nd::new(device.upload(&input)?, shape)?, 1)?;
    assert_same(&found.download()?, &origins(&input, shape, 1, false).0, "columns");
    Ok(())
}

fn each_line_has_its_permutation(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    for (shape, axis) in [([7, 30, 19], 1), ([3, 1, 1900], 2), ([2, 0, 3], 2)] {
        let input = keys::<i32>(1, shape.iter().product());
        let (array, expected) = (device.upload(&input)?, origins(&input, shape, axis, true).0);
        let found = directed(true).sort_permutation_axis(lazy(&array).shaped(shape), axis)?;
        assert_same(&found.download()?, &expected, format!("{shape:?}"));

        let mut output = Nd::new(device.zeros(input.len())?, [shape[2], shape[1], shape[0]])?.transposed();
        directed(true).low_memory().sort_permutation_axis_into(
            &mut output,
            &Nd::new(&array, shape)?,
            axis,
        )?;
        assert_same(&output.download()?, &expected, format!("{shape:?}, in low memory"));
    }
    Ok(())
}

fn a_wrong_axis_or_shape_is_an_error(device: &Device) -> Result<()> {
    let mut array = Nd::new(device.zeros::<i32>(6)?, [1, 2, 3])?;
    assert!(matches!(Options::new().sort_axis(&mut array, 3), Err(Error::InvalidShape(_))));
    let outcome = akern::sort_permutation_axis_into(&mut Nd::new(device.zeros(6)?, [1, 3, 2])?, &array, 0);
    assert!(matches!(outcome, Err(Error::InvalidShape(_))), "{outcome:?}");
    Ok(())
}

cases![
    each_axis_sorts,
    rows_of_any_length_sort,
    a_strided_view_sorts_only_its_own_elements,
    lines_of_structs_sort_stably,
    columns_have_their_permutations,
    each_line_has_its_permutation,
    a_wrong_axis_or_shape_is_an_error,
];
