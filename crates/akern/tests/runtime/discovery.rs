//! Choosing a device, in settings that need a process of their own.
#![cfg(target_os = "linux")]

use crate::child::runs_alone;
use akern::{Device, Error};

#[test]
fn a_missing_driver_is_an_error_with_a_reason() {
    let no_drivers = concat!(env!("CARGO_TARGET_TMPDIR"), "/no-drivers/");
    std::fs::create_dir_all(no_drivers).unwrap();
    let variables = [("OCL_ICD_VENDORS", no_drivers), ("OCL_ICD_FILENAMES", ""), ("AKERN_DEVICE", "opencl")];
    if runs_alone("discovery::a_missing_driver_is_an_error_with_a_reason", &variables) {
        assert!(matches!(Device::from_env(), Err(Error::BackendAbsent { backend: "opencl", .. })));
        assert!(Device::all().iter().all(|device| !device.name().starts_with("opencl")));
        let absent = Device::absent_backends();
        assert!(absent.iter().any(|absent| absent.name() == "opencl" && absent.reason().contains("OpenCL")));
    }
}

#[test]
fn the_default_is_the_cpu_which_loads_no_driver() {
    if runs_alone("discovery::the_default_is_the_cpu_which_loads_no_driver", &[]) {
        let device = Device::from_env().unwrap();
        assert_eq!((device.name(), device.capabilities().largest_group()), ("cpu", 1024));
        assert_eq!(device.upload(&[1, 2]).unwrap().download().unwrap(), [1, 2]);
        assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains("libOpenCL"));
    }
}

#[test]
fn unknown_names_list_the_devices_that_exist() {
    for name in ["tpu", "", "cpu:1", "opencl:99", "opencl:x", "cuda:99", "hip:99", "wgpu:99"] {
        let error = Device::named(name).unwrap_err();
        assert!(matches!(error, Error::UnknownDevice { .. } | Error::BackendAbsent { .. }), "{error:?}");
        let text = error.to_string();
        let (complaint, listed) = text.split_once("the devices here are").unwrap();
        assert!(complaint.contains(name.split(':').next().unwrap()), "{text}");
        assert!(Device::all().iter().all(|device| listed.contains(device.name())), "{text}");
    }
    assert_ne!(Device::named("best").unwrap().capabilities().kind(), akern::DeviceKind::Software);
}

#[test]
fn any_few_pieces_of_a_name_are_refused_or_name_a_listed_device() {
    const PIECES: [&str; 10] = ["", "cpu", "check", ":", "0", "1", "-", "99999999999999999999", "\0", "é"];
    let (known, mut accepted) = (Device::all(), 0);
    for choice in 0..PIECES.len().pow(4) {
        let name: String = (0..4).map(|at| PIECES[choice / PIECES.len().pow(at) % PIECES.len()]).collect();
        match Device::named(&name) {
            Ok(device) => {
                assert!(known.contains(&device) && name.split(':').next() == device.name().split(':').next());
                accepted += 1;
            }
            Err(error) => assert!(matches!(error, Error::UnknownDevice { .. }), "{name:?}: {error}"),
        }
    }
    assert!(accepted > 10, "only {accepted} were valid");
}

#[test]
fn a_missing_device_fails_the_suite() {
    use akern_suite::devices::choose;
    assert_eq!(choose("cpu,check:width=8", "cpu, check").unwrap().subjects.len(), 2);
    assert!(choose("cpu", "cpu, opencl").unwrap_err().contains("opencl"));
    assert!(choose("abacus", "").unwrap_err().contains("abacus"));
}

#[test]
fn a_name_gives_the_same_device_every_time() {
    for device in Device::all() {
        assert_eq!(device.name().parse::<Device>().unwrap(), device);
        assert_eq!(device.is_host(), device == Device::cpu());
    }
}
