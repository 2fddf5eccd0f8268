//! `reduce` with the user's own operators.

use crate::support::{
    Padded, affine_maps, compose, composition, error_of, is_interpreted, large, needs_no_compiler, padded,
    seeded, tilings,
};
use akern::{Device, Error, Options, Result, lazy, map_reduce, op, reduce, reduce_into};

fn order_is_kept_and_init_applied_once(device: &Device) -> Result<()> {
    let host = affine_maps(1, large(device) + 3);
    let maps = device.upload(&host)?;
    for (options, len) in tilings(device, 1792) {
        let expected = host[3..3 + len].iter().copied().fold((3, 10), compose);
        assert_eq!(options.reduce(&maps.view(3..3 + len)?, (3, 10), composition())?, expected, "{len}");
    }
    Ok(())
}

fn an_operator_sees_only_neighbours(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let join = op!(|[a, b]: [u32; 2], [c, d]: [u32; 2]| {
        assert!(a < b && b == c && c < d);
        [a, d]
    });
    for (options, len) in tilings(device, 1792) {
        let ranges = lazy(1..len as u32 + 1).map(op!(|at| [at, at + 1])).on(device);
        assert_eq!(options.reduce(ranges, [0, 1], join)?, [0, len as u32 + 1]);
    }
    Ok(())
}

fn a_commutative_operator_sees_each_element_once(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let host = seeded(2, large(device).max(16_385), |bits| bits as u32 % 100 + 1);
    let (values, total) = (device.upload(&host)?, host.iter().sum::<u32>() + 10);
    let add = op!(|a: u32, b: u32| {
        assert!(a > 0 && b > 0 && a <= total && b <= total);
        a + b
    });
    for (options, len) in tilings(device, 3840) {
        let expected = host[..len].iter().sum::<u32>() + 10;
        assert_eq!(options.commutative().reduce(&values.view(..len)?, 10, add)?, expected, "{len}");
    }
    assert_eq!(Options::new().commutative().reduce(&device.upload(&[1; 16_385])?, 10, add)?, 16_395);
    Ok(())
}

fn the_result_can_stay_on_the_device(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let host = affine_maps(3, 4000);
    let (maps, mut results) = (device.upload(&host)?, device.upload(&[(7, 7); 5])?);
    let lengths = [0, 1, 4000];
    for (at, len) in (1..).zip(lengths) {
        reduce_into(&mut results.view_mut(at..=at)?, &maps.view(..len)?, (5, 1), composition())?;
    }
    let [a, b, c] = lengths.map(|len| host[..len].iter().copied().fold((5, 1), compose));
    assert_eq!(results.download()?, [(7, 7), a, b, c, (7, 7)]);
    let error = error_of(device, reduce_into(&mut results, &maps, (1, 0), composition()));
    assert!(matches!(error, Error::LengthMismatch { expected: 1, found: 5, .. }), "{error}");
    Ok(())
}

fn finishing_on_the_host_changes_no_answer(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let host = affine_maps(4, 6000);
    let maps = device.upload(&host)?;
    for (len, limit) in [(0, 10), (10, 10), (11, 10), (6000, 3), (6000, 4), (6000, 6000)] {
        let found =
            Options::new().finish_on_host(limit).reduce(&maps.view(..len)?, (3, 10), composition())?;
        assert_eq!(found, host[..len].iter().copied().fold((3, 10), compose), "{len} and {limit}");
    }
    let modulus = device.upload(&[1000u32])?;
    let add = op!(|a: u32, b: u32| (a + b) % modulus[0]);
    assert_eq!(Options::new().finish_on_host(10).reduce(&device.upload(&[600, 700])?, 1, add)?, 301);
    Ok(())
}

fn several_inputs_go_into_an_accumulator_of_its_own_type(device: &Device) -> Result<()> {
    let (bytes, records) = (seeded(5, 5000, |bits| bits as u8), padded(6, 5000));
    let found = map_reduce(
        (&device.upload(&bytes)?, &device.upload(&records)?),
        op!(|(byte, record)| (-((byte as i128) << 60) * record.tag as i128, record)),
        (7, records[0]),
        op!(|a, b| (a.0 + b.0, if b.1.key >= a.1.key { b.1 } else { a.1 })),
    )?;
    let term = |(&byte, record): (&u8, &Padded)| -(i128::from(byte) << 60) * i128::from(record.tag);
    let last_greatest = records.iter().max_by_key(|record| record.key).copied();
    assert_eq!((found.0 - 7, Some(found.1)), (bytes.iter().zip(&records).map(term).sum(), last_greatest));
    Ok(())
}

fn large_elements_are_reduced(device: &Device) -> Result<()> {
    super::needs_room_for_large_elements(device);
    // Near the most that AMD's private memory allows.
    const BINS: usize = 300;
    let host = seeded(7, if is_interpreted(device) { 20 } else { 150 }, |bits| bits as u16);
    let histogram = map_reduce(
        &device.upload(&host)?,
        op!(|x| {
            let mut counts = [0u64; BINS];
            counts[x as usize % BINS] = 1;
            counts
        }),
        [2; BINS],
        op!(|mut a, b| {
            for at in 0..BINS {
                a[at] += b[at];
            }
            a
        }),
    )?;
    let mut expected = [2; BINS];
    host.iter().for_each(|&x| expected[x as usize % BINS] += 1);
    assert_eq!(histogram, expected);
    Ok(())
}

fn a_float_sum_is_accurate_and_the_same_on_every_run(device: &Device) -> Result<()> {
    needs_no_compiler(device);
    let host = seeded(8, large(device), |bits| (bits >> 40) as f32 / 1e3);
    let values = device.upload(&host)?;
    let sum = || reduce(&values, 0.0, op!(|a, b| a + b));
    let (first, exact) = (sum()?, host.iter().copied().map(f64::from).sum::<f64>());
    assert!((f64::from(first) - exact).abs() < 1e-6 * exact, "{first} for {exact}");
    for _ in 0..3 {
        assert_eq!(sum()?.to_bits(), first.to_bits());
    }
    Ok(())
}

cases![
    order_is_kept_and_init_applied_once,
    an_operator_sees_only_neighbours,
    a_commutative_operator_sees_each_element_once,
    the_result_can_stay_on_the_device,
    finishing_on_the_host_changes_no_answer,
    several_inputs_go_into_an_accumulator_of_its_own_type,
    large_elements_are_reduced,
    a_float_sum_is_accurate_and_the_same_on_every_run,
];
