//! The limits of the devices that `check` imitates. Their sources are listed in `docs/check.md`.

use crate::{Capabilities, Device, DeviceKind, Error, Result};
use akern_ir::{Features, Kernel};

const KIB: usize = 1 << 10;
const GIB: u64 = 1 << 30;

/// A device whose limits and missing types `check` imitates. It imitates neither its speed nor its rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Profile {
    /// `generic`: every type, subgroups of 32, and 64 KiB of local memory.
    #[default]
    Generic,
    /// `h100`: subgroups of 32, and 227 KiB of local memory, of which 48 KiB can be sized at compile time.
    NvidiaH100,
    /// `mi210`: subgroups of 64, and 64 KiB of local memory.
    AmdMi210,
    /// `iris-xe`, an integrated GPU: no `f64` arithmetic, workgroups of up to 512, and arrays under 4 GiB.
    IntelIrisXe,
    /// `m3`: no `f64` arithmetic, no 64-bit atomics, and 32 KiB of local memory.
    AppleM3,
}

pub(super) struct Limits {
    /// As in `AKERN_CHECK`.
    pub name: &'static str,
    pub description: &'static str,
    pub subgroup_width: usize,
    pub largest_group: usize,
    /// The part of `local_memory` that can be sized at compile time.
    pub fixed_local_memory: usize,
    local_memory: usize,
    f64: bool,
    atomic64: bool,
    strict_floats: bool,
    memory: u64,
    largest_allocation: u64,
    compute_units: usize,
}

const GENERIC: Limits = Limits {
    name: "generic",
    description: "a generic GPU",
    subgroup_width: 32,
    largest_group: 1024,
    fixed_local_memory: 64 * KIB,
    local_memory: 64 * KIB,
    f64: true,
    atomic64: true,
    strict_floats: true,
    memory: u64::MAX,
    largest_allocation: u64::MAX,
    compute_units: 16,
};

impl Profile {
    pub(super) const ALL: [Self; 5] =
        [Self::Generic, Self::NvidiaH100, Self::AmdMi210, Self::IntelIrisXe, Self::AppleM3];

    pub(super) fn limits(self) -> Limits {
        match self {
            Self::Generic => GENERIC,
            Self::NvidiaH100 => Limits {
                name: "h100",
                description: "an NVIDIA H100",
                fixed_local_memory: 48 * KIB,
                local_memory: 227 * KIB,
                memory: 80 * GIB,
                compute_units: 132,
                ..GENERIC
            },
            Self::AmdMi210 => Limits {
                name: "mi210",
                description: "an AMD MI210",
                subgroup_width: 64,
                memory: 64 * GIB,
                compute_units: 104,
                ..GENERIC
            },
            Self::IntelIrisXe => Limits {
                name: "iris-xe",
                description: "an Intel Iris Xe",
                subgroup_width: 16,
                largest_group: 512,
                f64: false,
                largest_allocation: 4 * GIB - 8192,
                compute_units: 96,
                ..GENERIC
            },
            Self::AppleM3 => Limits {
                name: "m3",
                description: "an Apple M3",
                fixed_local_memory: 32 * KIB,
                local_memory: 32 * KIB,
                f64: false,
                atomic64: false,
                strict_floats: false,
                memory: 8 * GIB,
                compute_units: 10,
                ..GENERIC
            },
        }
    }
}

impl Limits {
    pub fn capabilities(&self, subgroup_size: usize) -> Capabilities {
        let memory = self.memory.min(Device::cpu().capabilities().memory() as u64);
        Capabilities {
            kind: DeviceKind::Software,
            f64: self.f64,
            atomic64: self.atomic64,
            strict_floats: self.strict_floats,
            subgroup_size,
            largest_group: self.largest_group,
            local_memory: self.local_memory,
            memory: memory as usize,
            largest_allocation: memory.min(self.largest_allocation) as usize,
            compute_units: self.compute_units,
        }
    }

    /// Refuses a kernel that needs what the device lacks. The verdict is that of the passes, as on the device.
    pub fn admit(&self, kernel: &Kernel) -> Result<()> {
        if self.f64 && self.atomic64 {
            return Ok(());
        }
        let features = Features { f64: self.f64, atomic64: self.atomic64, ..Features::ALL };
        akern_ir::passes::lower(kernel.clone(), &features).map(drop).map_err(|why| {
            let Self { name, description, .. } = self;
            let kernel = &kernel.name;
            Error::Unsupported(
                format!("kernel `{kernel}` cannot run on {description} (profile {name}): {why}").into(),
            )
        })
    }
}
