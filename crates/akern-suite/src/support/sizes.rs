//! Lengths at which tiled code goes wrong.

use akern::{Device, DeviceKind};

/// Empty, tiny, and around the usual sizes of vectors, subgroups, groups and tiles.
pub const LENGTHS: [usize; 20] =
    [0, 1, 2, 3, 7, 8, 31, 33, 63, 65, 255, 256, 257, 1023, 1024, 1025, 2047, 2049, 4096, 4097];

/// Each border, with the length before it and the length after it.
pub fn around(borders: &[usize]) -> Vec<usize> {
    borders.iter().flat_map(|&border| [border - 1, border, border + 1]).collect()
}

/// 0, 1, 2 and what is [`around`] the borders.
pub fn lengths_around(borders: &[usize]) -> Vec<usize> {
    [vec![0, 1, 2], around(borders)].concat()
}

/// Whether `device` is our interpreter, which compiles nothing.
pub fn is_check(device: &Device) -> bool {
    device.name().starts_with("check")
}

/// Whether `device` is `check` or Oclgrind, which are slow on long arrays.
pub fn is_interpreted(device: &Device) -> bool {
    is_check(device) || device.description().contains("Oclgrind")
}

/// An odd length of several tiles, and of several threads' shares, that `device` gets through quickly.
pub fn large(device: &Device) -> usize {
    match (is_interpreted(device), crate::full()) {
        (true, false) => 9_001,
        (true, true) | (false, false) => 70_001,
        (false, true) => 3_000_001,
    }
}

/// For a case that adds kernels but little else. A software driver, which shares the host with its slow compiler, gets it
/// only when asked. A GPU always does.
pub fn needs_no_compiler(device: &Device) {
    let is_software_driver = device.capabilities().kind() == DeviceKind::Software && !is_check(device);
    let is_asked = crate::full() || std::env::var("AKERN_EVERY_CASE").is_ok_and(|value| value == "1");
    crate::needs(
        !is_software_driver || is_asked,
        "on a software driver, it runs only with AKERN_EVERY_CASE=1",
    );
}
