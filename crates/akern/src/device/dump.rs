//! `AKERN_DUMP=FOLDER`: writes the source of each kernel that a device compiles, for every target.
//!
//! A file is `FOLDER/DEVICE/KERNEL-HASH.EXTENSION`, where the hash is that of the IR, so equal kernels share it.

use super::Device;
use super::disk_cache::fnv1a;
use crate::{Error, Result};
use akern_ir::emit::{CUDA_HIP_FEATURES, Dialect, c_source};
use akern_ir::{Features, Kernel};
use std::path::PathBuf;
use std::sync::LazyLock;

type Emit = fn(&Kernel) -> Result<String>;

/// The extension of each file, and what writes its text.
const TARGETS: &[(&str, Emit)] = &[
    ("ir", |kernel| Ok(kernel.to_string())),
    ("cu", |kernel| Ok(c_source(kernel, Dialect::Cuda, &CUDA_HIP_FEATURES)?.text)),
    ("hip", |kernel| Ok(c_source(kernel, Dialect::Hip, &CUDA_HIP_FEATURES)?.text)),
    ("cl", |kernel| Ok(c_source(kernel, Dialect::OpenCl, &Features::ALL)?.text)),
    #[cfg(any(feature = "wgpu", target_os = "macos"))]
    ("wgsl", crate::backends::wgpu::text_for_metal),
];

/// Writes `kernel`, if that is asked for. A target that refuses it gets a file `….EXTENSION.error` that says why.
pub(super) fn dump(device: &Device, kernel: &Kernel) -> Result<()> {
    static FOLDER: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::var_os("AKERN_DUMP").filter(|path| !path.is_empty()).map(PathBuf::from));
    let Some(folder) = &*FOLDER else { return Ok(()) };
    let folder = folder.join(file_name(device.name()));
    let stem = format!("{}-{:016x}", file_name(&kernel.name), fnv1a(kernel.to_string().as_bytes()));
    let write = || {
        std::fs::create_dir_all(&folder)?;
        TARGETS.iter().try_for_each(|(extension, emit)| match emit(kernel) {
            Ok(text) => std::fs::write(folder.join(format!("{stem}.{extension}")), text),
            Err(why) => std::fs::write(folder.join(format!("{stem}.{extension}.error")), why.to_string()),
        })
    };
    write().map_err(|why| Error::InvalidArgument(format!("AKERN_DUMP: {}: {why}", folder.display()).into()))
}

/// Users name their kernels, so a name may be long or hold a path.
fn file_name(name: &str) -> String {
    name.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}
