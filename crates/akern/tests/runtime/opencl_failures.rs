//! A real OpenCL driver, behind a library that fails each of its calls in turn.
#![cfg(target_os = "linux")]

use crate::child;
use akern::{Device, Error, Result, op};
use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};
use std::process::Command;

const LIBRARY: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/libfailing_opencl.so");

fn devices() -> Vec<Device> {
    akern_suite::devices::all().into_iter().filter(|device| device.name().starts_with("opencl")).collect()
}

fn fail(spared: i32, refused: i32, code: i32) {
    // SAFETY: akern has loaded the library already, and the signature is that of its source.
    unsafe {
        let library = libloading::Library::new(LIBRARY).unwrap();
        library.get::<extern "C" fn(i32, i32, i32)>("fail").unwrap()(spared, refused, code);
    }
}

#[test]
fn any_call_may_fail_once_or_for_good() -> Result<()> {
    if devices().is_empty() {
        assert!(!child::is_child(), "the library hides the driver");
        eprintln!("left out OpenCL's failures: it has no device under test");
        return Ok(());
    }
    if !child::is_child() {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime/failing_opencl.c");
        let mut build = Command::new("cc");
        build.args(["-Wall", "-Werror", "-shared", "-fPIC", source, "-o", LIBRARY]);
        assert!(build.args(["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]).status().unwrap().success());
    }
    if child::runs_alone(
        "opencl_failures::any_call_may_fail_once_or_for_good",
        &[("OPENCL_DYLIB_PATH", LIBRARY)],
    ) {
        for device in devices() {
            fail_each_call(&device, 1, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
            fail_each_call(&device, i32::MAX, CL_OUT_OF_RESOURCES)?;
        }
    }
    Ok(())
}

fn fail_each_call(device: &Device, refused: i32, code: i32) -> Result<()> {
    const LEN: usize = 1 << 16;
    let (mut errors, mut values) = (0, vec![0; LEN]);
    for spared in 0..20 {
        let mut counts = device.zeros::<u32>(LEN)?;
        let mut work = || {
            let steps = device.upload(&[1u32])?;
            akern::for_each_index(&mut counts, op!(|_, count| *count += steps[0]))?;
            counts.download_into(&mut values)
        };
        fail(spared, refused, code);
        let outcome = work();
        fail(0, 0, 0);

        let (was_right, place) = (values == [1; LEN], format!("{device}, code {code} after {spared} calls"));
        values.fill(7);
        let counted = counts.download()?;
        assert!(values == [7; LEN], "{place}: a download went on after its error");
        assert!(counted == [1; LEN] || counted == [0; LEN], "{place}: the kernel ran twice, or in part");
        match outcome {
            Ok(()) => assert!(was_right, "{place}"),
            Err(Error::Driver { .. } | Error::OutOfMemory { .. }) => errors += 1,
            Err(other) => panic!("{place}: {other}"),
        }
    }
    assert!((5..20).contains(&errors), "{device}: {errors} errors came back");
    assert_eq!(device.allocated_bytes(), 0);
    Ok(())
}
