//! Finding OpenCL devices, and asking what they can do.

use super::{OpenCl, subgroups};
use crate::{Capabilities, Device, DeviceKind};
use akern_ir::Features;
use opencl3::device::{self as cl, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_FP_DENORM};
use opencl3::error_codes::{ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};
use std::sync::{Mutex, OnceLock};

/// What the loader answers when no driver is registered with it.
const CL_PLATFORM_NOT_FOUND_KHR: i32 = -1001;

/// Lists extensions to do without, as on a device that lacks them.
const WITHOUT: &str = "AKERN_OPENCL_WITHOUT";

/// Every usable device of every platform, in the loader's order.
pub(crate) fn discover() -> Result<Vec<Device>, String> {
    let platforms = match get_platforms() {
        Ok(platforms) => platforms,
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err("the OpenCL library could not be loaded".into());
        }
        Err(error) => return Err(format!("listing the OpenCL platforms failed with {error}")),
    };
    if platforms.is_empty() {
        return Err("the OpenCL loader found no driver".into());
    }
    let (mut devices, mut complaints) = (Vec::new(), Vec::new());
    for platform in &platforms {
        // One broken driver must not hide the others.
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_else(|error| {
            complaints.push(format!("listing a platform's devices failed with {error}"));
            Vec::new()
        });
        for id in ids {
            match open(format!("opencl:{}", devices.len()), platform, cl::Device::new(id)) {
                Ok(Ok(device)) => devices.push(device),
                Ok(Err(complaint)) => complaints.push(complaint),
                Err(error) => complaints.push(format!("querying a device failed with {error}")),
            }
        }
    }
    if devices.is_empty() {
        complaints.insert(0, "no OpenCL driver has a usable device".into());
        return Err(complaints.join("; "));
    }
    Ok(devices)
}

/// The device, or why akern cannot use it.
fn open(name: String, platform: &Platform, device: cl::Device) -> Result<Result<Device, String>, ClError> {
    let description = format!("{} ({})", device.name()?.trim(), platform.name()?.trim());
    let version = device.version()?;
    let extensions = device.extensions()?;
    let withheld = std::env::var(WITHOUT).unwrap_or_default();
    let has = |extension| {
        extensions.split_whitespace().any(|offered| offered == extension)
            && !withheld.split(',').any(|name| name.trim() == extension)
    };
    let needs = [
        (device.available()?, "is not available"),
        (device.compiler_available()?, "has no compiler"),
        (device.endian_little()?, "is big-endian"),
        (
            !version.starts_with("OpenCL 1.0") && !version.starts_with("OpenCL 1.1"),
            "is older than OpenCL 1.2",
        ),
        (device.profile()? == "FULL_PROFILE" || has("cles_khr_int64"), "has no 64-bit integers"),
    ];
    if let Some((_, complaint)) = needs.iter().find(|(is_met, _)| !is_met) {
        return Ok(Err(format!("{description} {complaint}")));
    }

    let is_pocl = platform.name()?.contains("Portable Computing Language");
    // PoCL 7.1 has the extensions, but gets a shuffle wrong that only some of a group's subgroups take.
    let offer = if is_pocl { None } else { subgroups::offered(&device, has)? };
    let subgroups = match subgroups::choose(offer) {
        Ok(subgroups) => subgroups,
        Err(complaint) => return Ok(Err(format!("{description} {complaint}"))),
    };
    let floats = device.single_fp_config()?;
    let rounds_correctly = floats & cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
    let features = Features {
        f64: has("cl_khr_fp64"),
        atomic64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        subgroups: subgroups.is_some(),
        conditional_barriers: !is_pocl,
    };
    // A group is laid along the first two native axes in any proportion, so it must fit each of them.
    let axis_limits = device.max_work_item_sizes()?.into_iter().take(2);
    let capabilities = Capabilities {
        // Simulators claim to be every type of device at once, so the CPU bit decides.
        kind: if device.dev_type()? & CL_DEVICE_TYPE_CPU != 0 {
            DeviceKind::Software
        } else {
            DeviceKind::Gpu
        },
        f64: features.f64,
        atomic64: features.atomic64,
        strict_floats: rounds_correctly && floats & CL_FP_DENORM != 0,
        subgroup_size: subgroups.map_or(1, |subgroups| subgroups.width),
        largest_group: axis_limits.fold(device.max_work_group_size()?, usize::min),
        local_memory: device.local_mem_size()? as usize,
        memory: device.global_mem_size()? as usize,
        largest_allocation: device.max_mem_alloc_size()? as usize,
        compute_units: device.max_compute_units()? as usize,
    };
    let backend = OpenCl {
        name: name.clone(),
        compiler: format!("{}; driver {}", platform.version()?, device.driver_version()?),
        model: format!("{description}; {version}; {extensions}"),
        rounds_correctly,
        stores_binaries: !is_pocl,
        device,
        features,
        subgroups,
        capabilities: capabilities.clone(),
        session: OnceLock::new(),
        idle_statuses: Mutex::default(),
    };
    Ok(Ok(Device::with_backend(name, description, capabilities, Box::new(backend))))
}
