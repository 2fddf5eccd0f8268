//! What the compilers are given. The back ends, `AKERN_DUMP` and the tests of the compilers all take it from here.

use crate::Features;

/// What every device of CUDA's and HIP's has. So their source is the same for every architecture.
pub const CUDA_HIP_FEATURES: Features = Features::ALL;

/// NVRTC's options for an architecture like `sm_90`, or like `compute_90` for PTX.
pub fn nvrtc_options(architecture: &str) -> Vec<String> {
    // Strict floats: no contraction, correct rounding, and subnormals kept. Most are defaults, which may change.
    let floats = ["--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"];
    with_common(&floats, format!("--gpu-architecture={architecture}"))
}

/// hiprtc's options for an architecture like `gfx1100` or `gfx90a:sramecc+:xnack-`.
pub fn hiprtc_options(architecture: &str) -> Vec<String> {
    let options = [
        "-O3",
        "-ffp-contract=off",
        "-fno-gpu-flush-denormals-to-zero",
        "-fhip-fp32-correctly-rounded-divide-sqrt",
    ];
    with_common(&options, format!("--offload-arch={architecture}"))
}

/// How an OpenCL kernel gets subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenClSubgroups {
    /// The items in one: a power of two, up to 64.
    pub width: usize,
    /// Whose functions it calls.
    pub extensions: SubgroupExtensions,
}

/// A family of OpenCL's extensions for subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgroupExtensions {
    /// `cl_intel_subgroups` and `cl_intel_required_subgroup_size`.
    Intel,
    /// `cl_khr_subgroup_shuffle` and `cl_khr_subgroup_ballot`. The device's subgroups must follow the order of their
    /// group, and have a multiple of the width, up to 128.
    Khronos {
        /// The major version of OpenCL C: 2 or 3.
        language: u32,
    },
}

/// An OpenCL compiler's options. `rounds_correctly` is whether the device can, in `f32` division and square roots.
/// `subgroups` is for a kernel that uses them.
pub fn opencl_options(rounds_correctly: bool, subgroups: Option<OpenClSubgroups>) -> String {
    // Without -w, some drivers write their count of warnings to the user's standard error.
    let mut options = match subgroups.map(|subgroups| subgroups.extensions) {
        Some(SubgroupExtensions::Khronos { language }) => {
            format!("-w -cl-std=CL{language}.0 -cl-uniform-work-group-size -DAK_KHRONOS_SUBGROUPS")
        }
        _ => String::from("-w -cl-std=CL1.2"),
    };
    options.extend(rounds_correctly.then_some(" -cl-fp32-correctly-rounded-divide-sqrt"));
    options.extend(subgroups.map(|subgroups| format!(" -DAK_SUBGROUP_SIZE={}", subgroups.width)));
    options
}

fn with_common(options: &[&str], architecture: String) -> Vec<String> {
    // Generated code has unused names, and warnings of them would bury an error.
    options.iter().chain(&["-w"]).map(ToString::to_string).chain([architecture]).collect()
}
