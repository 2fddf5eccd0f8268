//! Reductions along axes and of segments.

use crate::support::{
    affine_maps, arrangements, assert_same, compose, composition, error_of, fault_of, is_interpreted, large,
    lines_of, needs_no_compiler, offset_lists, seeded, shapes,
};
use akern::{
    Device, Error, Nd, Options, Result, lazy, op, reduce_axis, segmented_reduce, segmented_reduce_into,
};

fn lines_are_reduced_in_order(device: &Device) -> Result<()> {
    let all_axes: [&[usize]; 7] = [&[], &[0], &[1], &[2], &[2, 0], &[1, 2], &[0, 1, 2]];
    for (turn, shape) in shapes(device).into_iter().enumerate() {
        let maps = device.upload(&affine_maps(1, shape.iter().product()))?;
        for (kind, axes) in
            (turn..).zip(all_axes).map(|(kind, axes)| (kind % 3, axes)).chain([(0, &[0][..]), (0, &[2])])
        {
            let array = arrangements(&maps, shape, kind)?;
            let (host, found) = (array.download()?, reduce_axis(&array, axes, (3, 10), composition())?);
            let total = |line: Vec<usize>| line.into_iter().map(|at| host[at]).fold((3, 10), compose);
            let expected: Vec<_> = lines_of(array.shape(), axes).into_iter().map(total).collect();
            assert_same(&found.download()?, &expected, format!("{shape:?}, kind {kind}, along {axes:?}"));
            assert!((0..3).all(
                |axis| found.shape()[axis] == if axes.contains(&axis) { 1 } else { array.shape()[axis] }
            ));
        }
    }
    Ok(())
}

fn lines_of_several_lazy_inputs_are_reduced(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let shape = [3, 40, 70];
    let host = seeded(2, 3 * 40 * 70, |bits| bits as u8);
    let bytes = device.upload(&host)?;
    for axis in 0..3 {
        let terms =
            lazy(&bytes).enumerate().map(op!(|(index, byte)| index as u64 * byte as u64)).shaped(shape);
        let total =
            |line: Vec<usize>| line.into_iter().map(|at| at as u64 * u64::from(host[at])).sum::<u64>() + 1;
        let expected: Vec<_> = lines_of(shape, &[axis]).into_iter().map(total).collect();
        let mut found = device.zeros(expected.len())?;
        Options::new().commutative().reduce_axis_into(&mut found, terms, &[axis], 1, op!(|a, b| a + b))?;
        assert_same(&found.download()?, &expected, axis);
    }
    Ok(())
}

fn bad_axes_and_shapes_are_named(device: &Device) -> Result<()> {
    let maps = device.upload(&affine_maps(3, 6))?;
    let array = Nd::new(&maps, [1, 2, 3])?;
    let errors = [
        (error_of(device, reduce_axis(&array, &[3], (1, 0), composition())), "no axis 3"),
        (error_of(device, reduce_axis(&array, &[1, 1], (1, 0), composition())), "twice"),
        (error_of(device, reduce_axis(lazy(&maps).shaped([4, 2]), &[0], (1, 0), composition())), "[4, 2]"),
    ];
    for (error, words) in errors {
        assert!(matches!(error, Error::InvalidShape(_)) && error.to_string().contains(words), "{error}");
    }
    Ok(())
}

fn segments_are_reduced_in_order(device: &Device) -> Result<()> {
    for offsets in offset_lists(device) {
        let host = affine_maps(4, offsets[offsets.len() - 1]);
        let found =
            segmented_reduce(&device.upload(&host)?, &device.upload(&offsets)?, (3, 10), composition())?;
        let total = |ends: &[usize]| host[ends[0]..ends[1]].iter().copied().fold((3, 10), compose);
        assert_same(&found.download()?, &offsets.windows(2).map(total).collect::<Vec<_>>(), offsets.len());
    }
    Ok(())
}

/// Small groups put an element, an end and a run of empty segments at each border of a tile.
fn a_segments_operator_sees_only_neighbours(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    // `init` is the empty range, and may only be on the left.
    let join = op!(|[a, b]: [u32; 2], [c, d]: [u32; 2]| {
        assert!(c < d && (b == c && a < b || a == 7 && b == 7));
        [if a == b { c } else { a }, d]
    });
    for (seed, (group, longest)) in (0..).zip([(1, 2), (1, 5), (1, 40), (3, 4), (3, 150), (33, 30)]) {
        let lengths = seeded(seed, 3000 / longest + 90, |bits| bits as usize % longest);
        let mut offsets = vec![0];
        for (segment, len) in lengths.into_iter().enumerate() {
            offsets.push(offsets[segment] + if (20..70).contains(&segment) { 0 } else { len });
        }
        let ranges = lazy(0..offsets[offsets.len() - 1] as u32).map(op!(|at| [at, at + 1]));
        let found = Options::new().group_size(group).segmented_reduce(
            ranges,
            &device.upload(&offsets)?,
            [7, 7],
            join,
        )?;
        let range =
            |ends: &[usize]| if ends[0] < ends[1] { [ends[0] as u32, ends[1] as u32] } else { [7, 7] };
        assert_same(&found.download()?, &offsets.windows(2).map(range).collect::<Vec<_>>(), seed);
    }
    Ok(())
}

fn segments_and_their_offsets_may_be_lazy(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let count = if is_interpreted(device) { 50 } else { 5 * large(device).isqrt() };
    let (mut sums, offsets) = (device.zeros(count)?, lazy(0..count + 1).map(op!(|s| s * s)));
    segmented_reduce_into(&mut sums, 0..count * count, offsets, 1, op!(|a, b| a + b))?;
    let expected: Vec<_> = (0..count).map(|s| (s * s..(s + 1) * (s + 1)).sum::<usize>() + 1).collect();
    assert_eq!(sums.download()?, expected);
    Ok(())
}

fn lazy_offsets_may_neither_fault_nor_write(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let (maps, mut calls) = (device.upload(&affine_maps(6, 6))?, device.zeros::<u32>(1)?);
    let dividing = lazy(0..3usize).map(op!(|s| 3 * s * (s - 1) / (s - 1)));
    let fault = fault_of(device, segmented_reduce(&maps, dividing, (1, 0), composition()));
    assert!(fault.kernel() == "segmented_reduce" && fault.to_string().contains("zero"), "{fault}");
    let counting = lazy(0..3usize).map(op!(|_: usize| 3 * calls[0].atomic_add(1) as usize));
    let error = error_of(device, segmented_reduce(&maps, counting, (1, 0), composition()));
    assert!(error.to_string().contains("writes to an array"), "{error}");
    assert_eq!(calls.download()?, [0]);
    Ok(())
}

fn bad_offsets_are_an_error(device: &Device) -> Result<()> {
    let maps = device.upload(&affine_maps(5, 100))?;
    for offsets in [&[][..], &[0], &[1, 100], &[0, 99], &[0, 60, 40, 100], &[0, usize::MAX, 100], &[0, 101]] {
        let error =
            error_of(device, segmented_reduce(&maps, &device.upload(offsets)?, (1, 0), composition()));
        assert!(error.to_string().contains("offsets"), "{offsets:?}: {error}");
    }
    let scrambled = device.upload(&seeded(7, 5000, |bits| bits as usize % 120))?;
    let error = error_of(device, segmented_reduce(&maps, &scrambled, (1, 0), composition()));
    assert!(error.to_string().contains("offsets"), "{error}");
    Ok(())
}

cases![
    lines_are_reduced_in_order,
    lines_of_several_lazy_inputs_are_reduced,
    bad_axes_and_shapes_are_named,
    segments_are_reduced_in_order,
    a_segments_operator_sees_only_neighbours,
    segments_and_their_offsets_may_be_lazy,
    lazy_offsets_may_neither_fault_nor_write,
    bad_offsets_are_an_error,
];
