//! Filter, positions and partition.

use super::{check_in_place, check_into, shapes};
use crate::support::{Padded, assert_same, error_of, fault_of, large, line_of, padded, seeded};
use crate::{full, needs};
use akern::{self as ak, Device, Element, Error, Op, Options, Result, lazy, op};
use std::fmt::Debug;

/// Of 1,000: none, a few, about as many as make a tile dense, half, nearly all, and all.
const SHARES: [u32; 6] = [0, 3, 250, 500, 997, 1000];

fn below(share: u32) -> impl Op<(u32,), bool> {
    op!(|x: u32| x % 1000 < share)
}

fn check_all_forms<T: Element + Debug + PartialEq>(
    device: &Device,
    options: Options<'_>,
    values: &[T],
    spare: T,
    predicate: impl Op<(T,), bool>,
    holds: impl Fn(&T) -> bool,
) -> Result<()> {
    let (kept, rest): (Vec<T>, Vec<T>) = values.iter().copied().partition(holds);
    let (input, context) = (device.upload(values)?, format!("{} of {}", kept.len(), values.len()));
    assert_same(&options.filter(&input, predicate)?.download()?, &kept, &context);
    check_into(device, &kept, spare, |output, count| options.filter_into(output, count, &input, predicate))?;
    check_in_place(device, values, &kept, |data| options.filter_in_place(data, predicate))?;

    let both = [&kept[..], &rest].concat();
    let (mut parts, split) = options.partition(&input, predicate)?;
    assert_eq!(split, kept.len());
    assert_same(&parts.download()?, &both, &context);
    let mut count = device.upload(&[99])?;
    parts.upload(&vec![spare; values.len()])?;
    options.partition_into(&mut parts, &mut count, &input, predicate)?;
    assert_eq!(count.download()?, [split]);
    assert_same(&parts.download()?, &both, &context);
    parts.upload(values)?;
    assert_eq!(options.partition_in_place(&mut parts, predicate)?, split);
    assert_same(&parts.download()?, &both, &context);
    Ok(())
}

fn every_form_keeps_order_at_every_border(device: &Device) -> Result<()> {
    for (turn, (options, len)) in shapes(device).into_iter().enumerate() {
        let values = seeded(len as u64, len, |bits| bits as u32);
        let is_swept = device.is_host() || full();
        for (_, &share) in SHARES.iter().enumerate().filter(|&(at, _)| is_swept || at == turn % SHARES.len())
        {
            check_all_forms(device, options, &values, 7, below(share), |x| x % 1000 < share)?;
        }
    }
    Ok(())
}

fn structs_with_padding_move_whole(device: &Device) -> Result<()> {
    let spare = Padded { tag: 1, key: 2, id: 3, flag: false };
    for len in [1, 639, 641, 4097, large(device)] {
        check_all_forms(device, Options::new(), &padded(1, len), spare, op!(|p: Padded| p.flag), |p| p.flag)?;
    }
    Ok(())
}

fn every_size_of_element_has_its_own_shuffle(device: &Device) -> Result<()> {
    needs(device.is_host() || full(), "only the CPU tells sizes apart");
    fn check<T: Element + Debug + PartialEq>(device: &Device, make: impl Fn(u64) -> T) -> Result<()> {
        let values = seeded(2, 5003, make);
        let input = device.upload(&values)?;
        for share in SHARES {
            let flags = seeded(share.into(), values.len(), |bits| bits % 1000 < share.into());
            let kept: Vec<T> = values.iter().zip(&flags).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
            let flags = device.upload(&flags)?;
            let pairs = ak::filter((&input, &flags), op!(|pair: (T, bool)| pair.1))?;
            let firsts: Vec<T> = pairs.download()?.iter().map(|pair| pair.0).collect();
            assert_same(&firsts, &kept, std::any::type_name::<T>());
        }
        Ok(())
    }
    // With its flag, an element has 2, 4, 8 and 16 bytes, and from 4 on it has padding.
    check(device, |bits| bits as u8)?;
    check(device, |bits| bits as u16)?;
    check(device, |bits| bits as u32)?;
    check(device, |bits| bits)?;
    let bytes = seeded(3, 5003, |bits| bits as u8);
    check_all_forms(device, Options::new(), &bytes, 0, op!(|x: u8| x % 3 > 0), |x| x % 3 > 0)
}

fn positions_ascend(device: &Device) -> Result<()> {
    for (len, share) in [(0, 500), (1, 1000), (513, 0), (8193, 3), (large(device), 500)] {
        let values = seeded(4, len, |bits| bits as u32);
        let expected: Vec<usize> = (0..len).filter(|&at| values[at] % 1000 < share).collect();
        let input = device.upload(&values)?;
        assert_same(&ak::positions(&input, below(share))?.download()?, &expected, len);
        check_into(device, &expected, 5, |output, count| {
            ak::positions_into(output, count, &input, below(share))
        })?;
    }
    Ok(())
}

fn lazy_wide_integers_are_filtered(device: &Device) -> Result<()> {
    let (len, factor) = (large(device), -0x1234_5678_9ABC_DEF0_1234_5678_9ABC_DEF1i128);
    let input = lazy(0..len).map(op!(|i: usize| i as i128 * factor)).on(device);
    let expected: Vec<i128> = (0..len).map(|i| (i as i128).wrapping_mul(factor)).filter(|&x| x < 0).collect();
    let negative = op!(|x: i128| x < 0);
    assert_same(&ak::filter(input.clone(), negative)?.download()?, &expected, "new");
    check_into(device, &expected, 1, |output, count| ak::filter_into(output, count, input, negative))
}

fn a_short_output_is_an_error_and_the_count_says_what_it_needs(device: &Device) -> Result<()> {
    let input = device.upload(&(0..3000).collect::<Vec<u32>>())?;
    let (mut room, mut count) = (device.upload(&[7; 40])?, device.zeros(1)?);
    let error = error_of(device, ak::filter_into(&mut room.view_mut(..29)?, &mut count, &input, below(10)));
    let complaint = if device.is_host() { "is 29, but must be 30" } else { "too short" };
    assert!(error.to_string().contains(complaint), "{error}");
    assert_eq!((count.download()?, &room.download()?[29..]), (vec![30], &[7; 11][..]));
    ak::filter_into(&mut room.view_mut(..30)?, &mut count, &input, below(10))?;
    assert_eq!(room.download()?[28..31], [2008, 2009, 7]);

    let error = error_of(device, ak::filter_into(&mut room, &mut device.zeros(2)?, &input, below(10)));
    assert!(matches!(error, Error::LengthMismatch { expected: 1, found: 2, .. }), "{error}");
    let error = error_of(device, ak::partition_into(&mut room, &mut count, &input, below(10)));
    assert!(matches!(error, Error::LengthMismatch { expected: 3000, found: 40, .. }), "{error}");
    if !device.is_host() {
        let error = error_of(device, ak::filter_into(&mut room, &mut [0], &input, below(10)));
        assert!(matches!(error, Error::DeviceMismatch { .. }), "{error}");
    }
    Ok(())
}

fn a_fault_leaves_the_data_as_it_was(device: &Device) -> Result<()> {
    let values: Vec<u32> = (0..large(device) as u32).collect();
    let mut data = device.upload(&values)?;
    let predicate = op!(|x: u32| 9000 / (x ^ 8500) > 1); // divides
    let mut count = device.zeros(1)?;
    let faults = [
        fault_of(device, ak::filter_in_place(&mut data, predicate)),
        fault_of(device, ak::partition_in_place(&mut data, predicate)),
        fault_of(device, ak::filter_into(&mut device.zeros(values.len())?, &mut count, &data, predicate)),
    ];
    for (fault, name) in faults.iter().zip(["filter_in_place", "partition_in_place", "filter_into"]) {
        assert_eq!((fault.kernel(), fault.line()), (name, line_of(include_str!("filter.rs"), "divides")));
        assert!(!device.is_host() || fault.item() == 8500, "{fault}");
    }
    assert_same(&data.download()?, &values, "after the faults");
    Ok(())
}

fn a_large_output_stays_in_its_bounds(device: &Device) -> Result<()> {
    needs(device.is_host(), "only the CPU writes such an output past its caches");
    let values = seeded(9, (8 << 20) + 3, |bits| bits as u32);
    let kept: Vec<u32> = values.iter().copied().filter(|x| x % 1000 < 250).collect();
    let (mut output, mut count) = (vec![7; kept.len() + 2], vec![0]);
    ak::filter_into(&mut output[1..], &mut count, &values, below(250))?;
    assert_eq!((count[0], output[0], output[kept.len() + 1]), (kept.len(), 7, 7));
    assert_same(&output[1..=kept.len()], &kept, "one past an aligned start");
    Ok(())
}

cases![
    a_large_output_stays_in_its_bounds,
    every_form_keeps_order_at_every_border,
    structs_with_padding_move_whole,
    every_size_of_element_has_its_own_shuffle,
    positions_ascend,
    lazy_wide_integers_are_filtered,
    a_short_output_is_an_error_and_the_count_says_what_it_needs,
    a_fault_leaves_the_data_as_it_was,
];
