//! How akern uses a driver that works.

use crate::support::*;
use akern::{Device, Item, Local, kernel};

#[test]
fn transfers_go_through_pinned_memory_at_any_size() {
    on_each_vendor("", |_, device| {
        let (queue, mut expected) = (device.new_queue()?, varied(0, 5 << 20));
        let mut array = device.upload(&expected)?;
        // These pass the end of the ring at odd places, while earlier pieces are still in it.
        for (seed, len) in (1..).zip([1, 300_001, 1 << 18, 2_500_003, 77, 1_900_000]) {
            let (start, part) = (seed as usize * 1001, varied(seed, len));
            queue.upload(&mut array.view_mut(start..start + len)?, &part)?;
            expected[start..start + len].copy_from_slice(&part);
        }
        assert!(array.download()? == expected);
        assert_eq!(calls(c"pageable", c"none"), 0);
        Ok(())
    });
}

#[test]
fn any_thread_may_call_and_keeps_its_own_context() {
    on_each_vendor("", |vendor, device| {
        let current = || {
            let mut handle = 0usize;
            ok!(vendor, cuCtxGetCurrent | hipGetDevice(&raw mut handle));
            handle
        };
        std::thread::scope(|scope| {
            for theirs in [None, Some(0), Some(1)] {
                scope.spawn(move || {
                    theirs.into_iter().for_each(|device| select(vendor, device));
                    let before = current();
                    check_a_kernel(device).unwrap();
                    assert_eq!(current(), before);
                });
            }
        });
        Ok(())
    });
}

#[test]
fn a_later_process_loads_kernels_from_the_disk_unless_the_compiler_or_gpu_differs() {
    let machine = Machine::new();
    for (name, settings, compiles) in [
        ("cuda:0", "", 1),
        ("cuda:0", "", 0),
        ("cuda:1", "", 1),
        ("cuda:0", "nvrtc=12040", 1),
        ("hip:0", "", 1),
        ("hip:0", "", 0),
        ("hip:0", "hip=70152802", 1),
    ] {
        machine.run(settings, || {
            check_a_kernel(&Device::named(name)?)?;
            assert_eq!(calls(c"nvrtcCompileProgram", c"hiprtcCompileProgram"), compiles);
            Ok(())
        });
    }
}

#[test]
fn a_steady_loop_neither_allocates_nor_waits_for_the_whole_device() {
    on_each_vendor("", |_, device| {
        let costly = || {
            [
                (c"cuMemAlloc", c"hipMalloc"),
                (c"cuMemHostAlloc", c"hipHostMalloc"),
                (c"cuCtxSynchronize", c"hipDeviceSynchronize"),
            ]
            .map(|(cuda, hip)| calls(cuda, hip))
        };
        (0..2).try_for_each(|_| check_a_kernel(device))?;
        let before = costly();
        // More launches than one sheet of statuses has room for.
        (0..300).try_for_each(|_| check_a_kernel(device))?;
        assert_eq!(costly(), before);
        let live = calls(c"cuEventCreate", c"hipEventCreate") - calls(c"cuEventDestroy", c"hipEventDestroy");
        assert!(live < 8, "{live} events are left");
        Ok(())
    });
}

#[test]
fn launches_that_nobody_waits_for_hold_few_of_the_drivers_objects() {
    let launches = if std::env::var_os("AKERN_FULL").is_some() { 1_000_000 } else { 3000 };
    on_each_vendor("", |_, device| {
        let mut count = device.zeros::<u32>(1)?;
        (0..launches).try_for_each(|_| add_one(&mut count))?;
        let events =
            calls(c"cuEventCreate", c"hipEventCreate") - calls(c"cuEventDestroy", c"hipEventDestroy");
        let made = [calls(c"cuMemAlloc", c"hipMalloc"), calls(c"cuMemHostAlloc", c"hipHostMalloc"), events];
        assert!(made.iter().all(|&objects| objects < 8), "allocations, pinned ones and events: {made:?}");
        assert_eq!(count.download()?, [launches]);
        Ok(())
    });
}

#[kernel]
fn last_of_local(item: Item, out: &mut [u32], mut tile: Local<u32>) {
    let last = tile.len() - 1;
    tile[last - item.local_id()] += 5;
    item.barrier();
    out[item.global_id()] = tile[last] + tile[0];
}

#[test]
fn a_kernel_may_have_all_the_local_memory_of_its_device() {
    on_each_vendor("", |_, device| {
        let mut out = device.zeros::<u32>(4)?;
        let spare = device.capabilities().local_memory() - 64;
        last_of_local(&mut out, Local::new(spare / 4)).group_size(2).launch(4)?;
        assert_eq!(out.download()?, [5; 4]);
        let too_much = last_of_local(&mut out, Local::new(spare / 4 + 17)).group_size(2).launch(4);
        assert!(matches!(too_much, Err(akern::Error::TooMuchLocalMemory { .. })), "{too_much:?}");
        Ok(())
    });
}

#[test]
fn copies_between_devices_are_direct_where_they_can_be() {
    let machine = Machine::new();
    for (settings, direct) in [("", 4), ("peers=false", 0)] {
        machine.run(settings, || {
            let host = varied(3, 1000);
            let mut array = Device::named("cuda:0")?.upload(&host)?;
            for (hop, name) in ["cuda:1", "cuda:0", "hip:1", "hip:0", "hip:1"].into_iter().enumerate() {
                // Work on both sides is still queued, and the source is freed straight after.
                let (source, mut target) = (array.try_clone()?, Device::named(name)?.zeros(array.len())?);
                target.view_mut(1..)?.copy_from(&source.view(..host.len() - 1)?)?;
                drop(source);
                std::mem::replace(&mut array, target).device().release_pooled_memory()?;
                assert_eq!(array.download()?[hop + 1..], host[..host.len() - hop - 1], "to {name}");
            }
            assert_eq!(calls(c"cuMemcpyPeer", c"hipMemcpyPeer"), direct);
            assert_eq!(calls(c"cuCtxEnablePeerAccess", c"hipDeviceEnablePeerAccess"), direct);
            Ok(())
        });
    }
}
