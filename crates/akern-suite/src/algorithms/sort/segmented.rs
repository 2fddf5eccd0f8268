//! Sorts of uneven segments.

use super::samples::{directed, keys, permuted, stable_order};
use super::values::{by_tag, tags};
use crate::support::{Random, assert_same, large, needs_no_compiler, padded, seeded};
use akern::{Device, Error, Result, op};

/// Offsets over `len` elements: one segment; short and empty ones; a mixture; and some that end at the borders of tiles.
fn layouts(len: usize) -> Vec<Vec<usize>> {
    let mut random = Random::new(len as u64);
    let mut cut = |next: &dyn Fn(&mut Random) -> usize| {
        let ends =
            std::iter::successors(Some(0), |&end| (end < len).then(|| len.min(end + next(&mut random))));
        ends.chain([len]).collect()
    };
    let mixed = |random: &mut Random| {
        let longest = if random.below(8) == 0 { len / 2 } else { 40 };
        random.below(longest + 2)
    };
    vec![vec![0, len], cut(&|random| random.below(6)), cut(&mixed), cut(&|random| 1408 * random.below(4))]
}

fn order_within(keys: &[i32], offsets: &[usize], descending: bool) -> Vec<usize> {
    let of_segment = |ends: &[usize]| {
        let start = ends[0];
        stable_order(&keys[start..ends[1]], descending).into_iter().map(move |at| start + at)
    };
    offsets.windows(2).flat_map(of_segment).collect()
}

fn segments_of_any_length_sort(device: &Device) -> Result<()> {
    for len in [0, 1, 300, 3 * large(device)] {
        let input = keys::<i32>(0, len);
        for (offsets, descending) in layouts(len).into_iter().zip([false, true, false, true]) {
            let mut array = device.upload(&input)?;
            directed(descending).segmented_sort(&mut array, &device.upload(&offsets)?)?;
            let expected = permuted(&input, &order_within(&input, &offsets, descending));
            assert_same(&array.download()?, &expected, format!("{} segments", offsets.len() - 1));
        }
    }
    Ok(())
}

fn segments_sort_stably(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let (input, numbers) = (padded(7, 4000), seeded(7, 4000, |bits| bits as u32));
    for offsets in layouts(input.len()) {
        let (order, offsets) = (order_within(&tags(&input), &offsets, false), device.upload(&offsets)?);
        let (mut by_key, mut by_comparator) = (device.upload(&input)?, device.upload(&input)?);
        akern::segmented_sort_by_key(&mut by_key, &offsets, op!(|element| element.tag as i32 / 16))?;
        assert_same(&by_key.download()?, &permuted(&input, &order), "by key");
        akern::segmented_sort_by(&mut by_comparator, &offsets, by_tag())?;
        assert_same(&by_comparator.download()?, &permuted(&input, &order), "by comparator");
        let mut values = device.upload(&numbers)?;
        akern::segmented_sort_pairs(&mut device.upload(&tags(&input))?, &mut values, &offsets)?;
        assert_same(&values.download()?, &permuted(&numbers, &order), "values");
    }
    Ok(())
}

fn offsets_may_be_lazy(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let count = large(device).isqrt();
    let (input, squares) = (keys::<i32>(0, count * count), (0..=count).map(|s| s * s).collect::<Vec<_>>());
    let (mut array, offsets) = (device.upload(&input)?, |end| akern::lazy(0..end).map(op!(|s: usize| s * s)));
    let error = akern::segmented_sort(&mut array, offsets(count + 2)).unwrap_err();
    assert!(
        error.to_string().contains(&format!("offset {} is {}", count + 1, (count + 1).pow(2))),
        "{error}"
    );
    akern::segmented_sort(&mut array, offsets(count + 1))?;
    assert_same(&array.download()?, &permuted(&input, &order_within(&input, &squares, false)), "squares");
    Ok(())
}

fn wrong_offsets_are_an_error_and_change_nothing(device: &Device) -> Result<()> {
    let wrong: [(&[usize], _); 6] = [
        (&[], "no offsets"),
        (&[0], "offset 0 is 0, and is the last"),
        (&[1, 4], "offset 0 is 1"),
        (&[0, 3, 2, 4], "offset 2 is 2"),
        (&[0, 9, 4], "offset 1 is 9"),
        (&[0, 3], "offset 1 is 3"),
    ];
    for (offsets, complaint) in wrong {
        let mut array = device.upload(&[4, 3, 2, 1])?;
        let error = akern::segmented_sort(&mut array, &device.upload(offsets)?).unwrap_err();
        assert!(matches!(&error, Error::InvalidArgument(text) if text.contains(complaint)), "{error}");
        assert_eq!(array.download()?, [4, 3, 2, 1]);
    }
    Ok(())
}

cases![
    segments_of_any_length_sort,
    segments_sort_stably,
    offsets_may_be_lazy,
    wrong_offsets_are_an_error_and_change_nothing
];
