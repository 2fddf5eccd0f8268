use crate::support::{
    assert_no_allocation_with_scratch, assert_no_device_allocation_with_scratch, fair_check,
    same_on_any_threads, seeded, traffic,
};
use akern::check::{self, Schedule};
use akern::{Device, Nd, Options, Result, lazy, op};

const LEN: usize = 1 << 17;

fn floats(len: usize) -> Vec<f32> {
    seeded(1, len, |bits| bits as i32 as f32 / 1e9)
}

#[test]
fn an_integer_sum_takes_two_passes_and_any_other_scan_three() -> Result<()> {
    let (device, add) = (fair_check(), op!(|a: u32, b: u32| a + b));
    let (values, mut output) = (device.upload(&seeded(2, LEN, |bits| bits as u32))?, device.zeros(LEN)?);
    let mut columns = Nd::new(device.zeros::<u32>(LEN)?, [LEN / 64, 64])?;
    let counted = [
        (traffic(&device, || akern::cumulative_sum_into(&mut output, &values))?.1, 2.2),
        (traffic(&device, || akern::scan_into(&mut output, &values, 0, add))?.1, 3.1),
        (traffic(&device, || akern::cumulative_sum_in_place(&mut output))?.1, 3.1),
        (traffic(&device, || akern::cumulative_product_in_place(&mut output))?.1, 3.1),
        (traffic(&device, || akern::scan_axis_in_place(&mut columns, 0, 0, add))?.1, 3.1),
    ];
    for (call, (counted, limit)) in counted.iter().enumerate() {
        counted.assert_done_on_the_device();
        let (passes, sector_use) = (counted.passes::<u32>(LEN), counted.sector_use());
        assert!((2.0..=*limit).contains(&passes) && sector_use >= 0.8, "call {call}: {passes}, {sector_use}");
        assert_eq!(counted.host_synchronizations(), 0);
    }
    Ok(())
}

#[test]
fn one_long_segment_is_spread_over_many_groups() -> Result<()> {
    let (device, len) = (fair_check(), 1 << 15);
    let (values, offsets) = (device.upload(&floats(len))?, device.upload(&[0, 1, len])?);
    let (_, counted) = traffic(&device, || akern::segmented_scan(&values, &offsets, 0.0, op!(|a, b| a + b)))?;
    counted.assert_done_on_the_device();
    assert!(counted.sector_use() >= 0.8 && counted.host_synchronizations() == 0);
    Ok(())
}

#[test]
fn a_group_does_the_work_of_one_that_is_starved() -> Result<()> {
    let host = seeded(3, 1 << 14, |bits| bits);
    let sums = host.iter().scan(0u64, |sum, &value| {
        *sum = sum.wrapping_add(value);
        Some(*sum)
    });
    let device = check::Options::new().schedule(Schedule::Adverse).seed(1).device()?;
    let values = device.upload(&host)?;
    let (found, counted) = traffic(&device, || Options::new().group_size(32).cumulative_sum(&values))?;
    assert!(found.download()?.into_iter().eq(sums));
    // Each atomic counts as a read of one word, and all other reads are of the input.
    let of_input = counted.work().bytes_read() - 4 * counted.work().global_atomics();
    assert!(of_input > size_of_val(&host[..]) as u64, "no tile was read twice");
    Ok(())
}

#[test]
fn nothing_is_allocated_with_scratch() -> Result<()> {
    let add = op!(|a: u32, b: u32| a + b);
    for (device, len) in [(Device::cpu(), 3 << 17), (fair_check(), 9000)] {
        let (values, offsets) = (device.zeros::<u32>(len)?, device.upload(&[0, 7, len])?);
        let mut output = device.zeros(len)?;
        let mut call = |options: Options<'_>, which| match which {
            0 => options.cumulative_sum_into(&mut output, &values),
            1 => options.scan_into(&mut output, lazy(&values).map(op!(|x| x + 1)), 0, add),
            2 => options.scan_axis_in_place(&mut Nd::new(&mut output, [len / 3, 3])?, 0, 0, add),
            _ => options.segmented_scan_in_place(&mut output, &offsets, 0, add),
        };
        for which in 0..4 {
            let needed = match device.is_host() {
                true => assert_no_allocation_with_scratch(|options| call(options, which))?,
                false => assert_no_device_allocation_with_scratch(&device, |options| call(options, which))?,
            };
            assert!(needed < len / 2, "call {which} on {device} needs {needed} bytes");
        }
    }
    Ok(())
}

#[test]
fn the_bits_do_not_depend_on_the_threads() -> Result<()> {
    let (values, add) = (floats(900_000), op!(|a: f32, b: f32| a + b));
    same_on_any_threads(|| {
        let results = [
            akern::cumulative_sum(&values)?,
            akern::scan(&values, 0.1, add)?,
            akern::segmented_scan(&values, &[0, 5, 700_001, 900_000], 0.1, add)?,
            akern::scan_axis(&Nd::new(&values, [9000, 100])?, 0, 0.1, add)?.into_inner(),
        ];
        let bits =
            |sums: &akern::Array<f32>| sums.as_slice().unwrap().iter().map(|sum| sum.to_bits()).collect();
        Ok(results.iter().map(bits).collect::<Vec<Vec<_>>>())
    })?;
    Ok(())
}
