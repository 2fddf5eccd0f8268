//! How akern takes a driver's errors.

use crate::support::*;
use akern::{Device, Error};

const OUT_OF_MEMORY: i32 = 2;
const UNKNOWN: i32 = 999;
const ILLEGAL_ADDRESS: i32 = 700;

#[test]
fn any_call_may_fail_once() {
    on_each_vendor("", |vendor, device| {
        let prefix = if vendor == "cuda" { c"cu" } else { c"hip" };
        let mut errors = 0;
        // The first rounds meet the calls that are made only once, and the later ones all the rest.
        for spared in (0..40).flat_map(|spared| [spared; 4]).chain(0..200) {
            sabotage(prefix, spared, UNKNOWN);
            let outcome = check_a_kernel(device);
            assert!(
                matches!(outcome, Ok(()) | Err(Error::Driver { .. } | Error::Compile { .. })),
                "{outcome:?}"
            );
            errors += usize::from(outcome.is_err());
        }
        assert!(errors > 100, "only {errors} errors came back");
        sabotage(c"none", 0, UNKNOWN);
        check_a_kernel(device)
    });
}

#[test]
fn any_call_may_run_out_of_memory_and_no_kernel_runs_twice() {
    on_each_vendor("", |vendor, device| {
        let (mut count, mut errors) = (device.zeros::<u32>(1)?, 0);
        for spared in (0..40).flat_map(|spared| [spared; 4]) {
            let before = count.download()?[0];
            sabotage(if vendor == "cuda" { c"cu" } else { c"hip" }, spared, OUT_OF_MEMORY);
            let outcome = add_one(&mut count).and_then(|()| device.synchronize());
            sabotage(c"none", 0, UNKNOWN);
            match (count.download()?[0] - before, outcome) {
                (1, Ok(())) => {}
                (0 | 1, Err(Error::OutOfMemory { .. } | Error::Compile { .. })) => errors += 1,
                other => panic!("after {spared} calls: {other:?}"),
            }
        }
        assert!(errors > 10, "only {errors} errors came back");
        Ok(())
    });
}

#[test]
fn a_failed_download_does_not_spoil_the_next_upload() {
    on_each_vendor("", |vendor, device| {
        let (first, mut second) = (device.upload(&varied(1, 1000))?, device.zeros::<u32>(1000)?);
        sabotage(if vendor == "cuda" { c"cuEventCreate" } else { c"hipEventCreate" }, 0, UNKNOWN);
        assert!(first.download().is_err());
        second.upload(&varied(2, 1000))?;
        assert!(second.download()? == varied(2, 1000));
        Ok(())
    });
}

#[test]
fn the_pool_gives_way_to_a_kernel_and_its_status() {
    on_each_vendor("memory=16777216", |vendor, device| {
        let mut count = device.zeros::<u32>(1)?;
        drop(device.zeros::<u8>(2 << 20)?);
        sabotage(if vendor == "cuda" { c"cuModuleLoadData" } else { c"hipModuleLoadData" }, 0, OUT_OF_MEMORY);
        check_a_kernel(device)?;
        assert!(device.pooled_bytes() < 2 << 20);

        // Another library takes all but the pool's memory, and these launches need a second sheet of statuses.
        device.release_pooled_memory()?;
        drop(device.zeros::<u8>(2 << 20)?);
        select(vendor, 0);
        allocate(vendor, (14 << 20) - (40 << 10));
        (0..200).try_for_each(|_| add_one(&mut count))?;
        assert_eq!((count.download()?, device.pooled_bytes()), (vec![200], 0));
        Ok(())
    });
}

#[test]
fn a_dead_context_gives_errors_and_spares_the_other_devices() {
    on_each_vendor("", |vendor, device| {
        let array = device.upload(&varied(0, 3 << 20))?;
        sabotage(
            if vendor == "cuda" { c"cuEventSynchronize" } else { c"hipEventSynchronize" },
            1,
            ILLEGAL_ADDRESS,
        );
        for error in [array.download().unwrap_err(), check_a_kernel(device).unwrap_err()] {
            let text = error.to_string();
            assert!(text.contains("(700)") && text.contains("cannot use the device again"), "{text}");
        }
        drop(array);
        check_a_kernel(&Device::named(&format!("{vendor}:1"))?)
    });
}

#[test]
fn memory_that_another_library_holds_empties_the_pool_and_then_runs_out() {
    on_each_vendor("memory=16777216", |vendor, device| {
        select(vendor, 0);
        allocate(vendor, 10 << 20);
        drop(device.zeros::<u8>(3 << 20)?);
        assert_eq!(device.pooled_bytes(), 3 << 20);
        let large = device.zeros::<u8>(5 << 20)?;
        assert_eq!(device.pooled_bytes(), 0);
        assert!(matches!(device.zeros::<u8>(2 << 20), Err(Error::OutOfMemory { .. })));
        drop(large);
        check_a_kernel(device)
    });
}

#[test]
fn a_kept_kernel_that_the_driver_refuses_is_compiled_again() {
    let machine = Machine::new();
    machine.run("", || check_a_kernel(&Device::named("cuda")?));
    machine.run("", || {
        sabotage(c"cuModuleLoadData", 0, 200);
        check_a_kernel(&Device::named("cuda")?)?;
        assert_eq!((calls(c"cuModuleLoadData", c"none"), calls(c"nvrtcCompileProgram", c"none")), (2, 1));
        Ok(())
    });
}
