//! Reductions and scans of runs.

use super::{check_into, runs, shapes};
use crate::support::{
    Affine, affine_maps, around, assert_same, compose, composition, error_of, large, seeded,
};
use crate::{full, needs};
use akern::{self as ak, Device, Error, Options, Result, Scratch, lazy, op};

/// Each run's key and values.
fn split<'a, V>(keys: &'a [u32], mut values: &'a [V]) -> impl Iterator<Item = (u32, &'a [V])> {
    keys.chunk_by(|a, b| a == b).map(move |run| (run[0], values.split_off(..run.len()).unwrap()))
}

/// The usual shapes and the borders of the scan's tiles, each with runs that are short, long or longer than a tile.
fn samples(device: &Device) -> impl Iterator<Item = (Options<'static>, Vec<u32>, Vec<Affine>)> {
    let tiles = around(&[768, 1536]).into_iter().map(|len| (Options::new(), len));
    let shapes = shapes(device).into_iter().chain(tiles).zip([1, 50_000, 4, 300].into_iter().cycle());
    shapes.map(|((options, len), longest)| (options, runs(len as u64, len, longest), affine_maps(6, len)))
}

fn each_run_is_reduced_in_order(device: &Device) -> Result<()> {
    for (options, keys, values) in samples(device) {
        let total = |(key, run): (u32, &[Affine])| (key, run.iter().copied().reduce(compose).unwrap());
        let (run_keys, totals): (Vec<u32>, Vec<Affine>) = split(&keys, &values).map(total).unzip();
        let (keys, values) = (device.upload(&keys)?, device.upload(&values)?);
        let mut found = options.reduce_by_key(&keys, &values, composition())?;
        assert_same(&found.0.download()?, &run_keys, keys.len());
        assert_same(&found.1.download()?, &totals, keys.len());
        check_into(device, &totals, (4, 4), |output, count| {
            found.0 = device.zeros(output.len())?;
            options.reduce_by_key_into(&mut found.0, output, count, &keys, &values, composition())
        })?;
        assert_same(&found.0.download()?[..run_keys.len()], &run_keys, keys.len());
    }
    Ok(())
}

fn each_run_is_scanned_from_its_start(device: &Device) -> Result<()> {
    const INIT: Affine = (3, 10);
    for (turn, (options, keys, values)) in samples(device).enumerate() {
        let (mut inclusive, mut exclusive) = (Vec::new(), Vec::new());
        for (_, run) in split(&keys, &values) {
            let (mut through, mut before) = ((1, 0), INIT);
            for &value in run {
                exclusive.push(before);
                (through, before) = (compose(through, value), compose(before, value));
                inclusive.push(through);
            }
        }
        let (keys, values, op) = (device.upload(&keys)?, device.upload(&values)?, composition());
        let (mut through, mut before) = (values.try_clone()?, values.try_clone()?);
        match turn % 3 {
            0 => {
                through = options.scan_by_key(&keys, &values, op)?;
                options.exclusive_scan_by_key_into(&mut before, &keys, &values, INIT, op)?;
            }
            1 => {
                options.scan_by_key_into(&mut through, &keys, &values, op)?;
                options.exclusive_scan_by_key_in_place(&mut before, &keys, INIT, op)?;
            }
            _ => {
                options.scan_by_key_in_place(&mut through, &keys, op)?;
                before = options.exclusive_scan_by_key(&keys, &values, INIT, op)?;
            }
        }
        assert_same(&through.download()?, &inclusive, "inclusive");
        assert_same(&before.download()?, &exclusive, "exclusive");
    }
    Ok(())
}

fn run_lengths_add_up(device: &Device) -> Result<()> {
    for (len, longest) in [(0, 1), (1, 1), (769, 1), (8193, 40), (large(device), 5000)] {
        let keys = runs(7, len, longest);
        let (firsts, lengths): (Vec<u32>, Vec<usize>) =
            split(&keys, &keys).map(|(key, run)| (key, run.len())).unzip();
        let input = device.upload(&keys)?;
        let found = ak::run_length_encode(&input)?;
        assert_same(&found.0.download()?, &firsts, len);
        assert_same(&found.1.download()?, &lengths, len);
        check_into(device, &lengths, 0, |output, count| {
            ak::run_length_encode_into(&mut device.zeros(output.len())?, output, count, &input)
        })?;
    }
    Ok(())
}

/// Values name their run and the span that they cover, so the op can tell neighbours from anything else.
fn the_op_sees_only_neighbours_of_one_run(device: &Device) -> Result<()> {
    let keys = runs(8, large(device), 2000);
    let spans: Vec<_> = (0..).zip(&keys).map(|(at, &key)| (key, at, at + 1)).collect();
    let join = op!(|left: (u32, u32, u32), right: (u32, u32, u32)| {
        assert!(left.0 == right.0 && left.2 == right.1 && left.1 < left.2 && right.1 < right.2);
        (left.0, left.1, right.2)
    });
    let expected: Vec<_> =
        split(&keys, &spans).map(|(key, run)| (key, run[0].1, run[run.len() - 1].2)).collect();
    let (keys, spans, scratch) = (device.upload(&keys)?, device.upload(&spans)?, Scratch::new());
    let options = Options::new().scratch(&scratch);
    // Leaves other values in the scratch.
    options.reduce_by_key(&keys, &device.upload(&vec![(u32::MAX, u32::MAX); keys.len()])?, composition())?;
    for _ in 0..2 {
        assert_same(&options.reduce_by_key(&keys, &spans, join)?.1.download()?, &expected, "spans");
    }
    Ok(())
}

fn lazy_tuple_keys_and_wide_values(device: &Device) -> Result<()> {
    needs(device.is_host() || full(), "it builds four more kernels: run it with AKERN_FULL=1");
    let values = seeded(9, large(device), |bits| i128::from(bits.cast_signed()) << 40);
    let keys = lazy(0..values.len()).map(op!(|i: usize| (i / 1000, i % 1000 >= 500)));
    let found = ak::reduce_by_key(keys, &device.upload(&values)?, op!(|a, b| a + b))?;
    let expected: Vec<i128> = values.chunks(500).map(|run| run.iter().sum()).collect();
    assert_same(&found.1.download()?, &expected, "sums");
    assert_eq!(found.0.download()?[..3], [(0, false), (0, true), (1, false)]);
    Ok(())
}

fn wrong_lengths_are_errors(device: &Device) -> Result<()> {
    let (keys, values) = (device.upload(&[1u32, 2, 2, 3])?, device.upload(&affine_maps(1, 4))?);
    let (mut firsts, mut totals, mut count) = (device.zeros(2)?, device.zeros(2)?, device.zeros(1)?);
    for error in [
        error_of(device, ak::reduce_by_key(&keys, &values.view(1..)?, composition())),
        error_of(device, ak::scan_by_key_into(&mut totals, &keys, &values, composition())),
        error_of(device, ak::run_length_encode_into(&mut firsts, &mut device.zeros(4)?, &mut count, &keys)),
    ] {
        assert!(matches!(error, Error::LengthMismatch { .. }), "{error}");
    }
    error_of(
        device,
        ak::reduce_by_key_into(&mut firsts, &mut totals, &mut count, &keys, &values, composition()),
    );
    assert_eq!(count.download()?, [3]);
    Ok(())
}

fn an_exclusive_scan_without_an_init_is_an_error(device: &Device) -> Result<()> {
    let (keys, values) = (device.upload(&[1u32, 1])?, device.upload(&affine_maps(1, 2))?);
    let (options, mut output) = (Options::new().exclusive(), values.try_clone()?);
    for error in [
        error_of(device, options.scan_by_key(&keys, &values, composition())),
        error_of(device, options.scan_by_key_into(&mut output, &keys, &values, composition())),
        error_of(device, options.scan_by_key_in_place(&mut output, &keys, composition())),
    ] {
        assert!(error.to_string().contains("`exclusive_scan_by_key`"), "{error}");
    }
    assert_same(&output.download()?, &values.download()?, "untouched");
    Ok(())
}

cases![
    each_run_is_reduced_in_order,
    each_run_is_scanned_from_its_start,
    run_lengths_add_up,
    the_op_sees_only_neighbours_of_one_run,
    lazy_tuple_keys_and_wide_values,
    wrong_lengths_are_errors,
    an_exclusive_scan_without_an_init_is_an_error,
];
