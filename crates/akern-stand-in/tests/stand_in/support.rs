//! Processes that have the stand-in for their drivers, and calls of it as another library would make them.

use akern::{Device, Result};
use libloading::Library;
use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

/// Calls a function of the driver, and gives its status: `call!(cuInit(0))`, or `call!(vendor, cuInit | hipInit(0))`.
macro_rules! call {
    ($name:ident $arguments:tt) => {
        call!(@named stringify!($name), $arguments)
    };
    ($vendor:expr, $cuda:ident | $hip:ident $arguments:tt) => {
        call!(@named if $vendor == "cuda" { stringify!($cuda) } else { stringify!($hip) }, $arguments)
    };
    (@named $name:expr, ($($argument:expr),*)) => {{
        let function = $crate::support::symbol::<extern "C" fn($(call!(@infer $argument)),*) -> std::ffi::c_int>($name);
        function($($argument),*)
    }};
    (@infer $argument:expr) => { _ };
}

/// The same, for a call that must succeed.
macro_rules! ok {
    ($($call:tt)*) => { assert_eq!(call!($($call)*), 0, stringify!($($call)*)) };
}

pub const VENDORS: [&str; 2] = ["cuda", "hip"];
pub const LIBRARIES: [&str; 4] = ["libcuda.so.1", "libnvrtc.so.12", "libamdhip64.so.7", "libhiprtc.so.7"];

/// Tells a child which of its test's processes it is.
const TURN: &str = "AKERN_TEST_TURN";
/// The status of a child that has come to the end of its part, which no other ending gives.
const FINISHED: i32 = 42;

fn stand_in() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libakern_stand_in.so")
}

/// A function of the stand-in. A test gives it the arguments of the vendor's header, with pointers that are valid.
pub fn symbol<F: Copy>(name: &str) -> F {
    // SAFETY: it has no initialisers.
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new(stand_in()) }.unwrap());
    // SAFETY: the test's signature.
    *unsafe { LIBRARY.get::<F>(name) }.unwrap()
}

/// The processes of one test. Each runs the test again, but only its own part.
pub struct Machine {
    folder: PathBuf,
    turns: Cell<usize>,
}

impl Machine {
    pub fn new() -> Self {
        let target = PathBuf::from(env!("CARGO_TARGET_TMPDIR"));
        let machine =
            Self { folder: target.join("stand-in").join(test_name().replace("::", "-")), turns: 0.into() };
        if std::env::var_os(TURN).is_none() && machine.folder.exists() {
            std::fs::remove_dir_all(&machine.folder).unwrap();
        }
        machine
    }

    /// Runs `part` in a process with these settings, where these libraries are the stand-in. Its processes share a
    /// cache of kernels. `None` in the processes of other parts.
    pub fn try_run(
        &self,
        settings: &str,
        libraries: &[&str],
        part: impl FnOnce() -> Result<()>,
    ) -> Option<Output> {
        let turn = self.turns.replace(self.turns.get() + 1).to_string();
        if let Ok(wanted) = std::env::var(TURN) {
            if wanted == turn {
                part().unwrap();
                std::process::exit(FINISHED);
            }
            return None;
        }
        let folder = self.folder.join(&turn);
        std::fs::create_dir_all(&folder).unwrap();
        for version in ["", ".1", ".6", ".7", ".12", ".13"] {
            for stem in ["libcuda", "libnvrtc", "libamdhip64", "libhiprtc"] {
                let name = format!("{stem}.so{version}");
                // A file that cannot be loaded hides any real library of its name from the loader.
                match libraries.contains(&name.as_str()) {
                    true => std::os::unix::fs::symlink(stand_in(), folder.join(name)).unwrap(),
                    false => std::fs::write(folder.join(name), "").unwrap(),
                }
            }
        }
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", &test_name(), "--nocapture"]).env(TURN, turn).env("AKERN_STAND_IN", settings);
        for variable in
            ["LD_LIBRARY_PATH", "OCL_ICD_VENDORS", "CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "HIP_PATH"]
        {
            child.env(variable, &folder);
        }
        Some(child.env("AKERN_KERNEL_CACHE", self.folder.join("kernels")).output().unwrap())
    }

    pub fn run_with(&self, settings: &str, libraries: &[&str], part: impl FnOnce() -> Result<()>) {
        if let Some(Output { status, stderr, .. }) = self.try_run(settings, libraries, part) {
            assert_eq!(
                status.code(),
                Some(FINISHED),
                "{settings}: {status}\n{}",
                String::from_utf8_lossy(&stderr)
            );
        }
    }

    pub fn run(&self, settings: &str, part: impl FnOnce() -> Result<()>) {
        self.run_with(settings, &LIBRARIES, part);
    }
}

fn test_name() -> String {
    std::thread::current().name().unwrap().to_owned()
}

/// Runs `part` for each vendor, in a process of its own.
pub fn for_each_vendor(settings: &str, part: impl Fn(&'static str) -> Result<()>) {
    let machine = Machine::new();
    for vendor in VENDORS {
        machine.run(settings, || part(vendor));
    }
}

/// Runs `part` on each vendor's first device.
pub fn on_each_vendor(settings: &str, part: impl Fn(&'static str, &Device) -> Result<()>) {
    for_each_vendor(settings, |vendor| part(vendor, &Device::named(vendor)?));
}

/// The calls so far whose names start with either.
pub fn calls(cuda: &CStr, hip: &CStr) -> usize {
    let count = |prefix: &CStr| {
        let mut count = 0usize;
        ok!(stand_in_count(prefix.as_ptr(), &raw mut count));
        count
    };
    count(cuda) + count(hip)
}

/// Fails one call whose name starts with `prefix`, after `spared` others.
pub fn sabotage(prefix: &CStr, spared: usize, code: c_int) {
    ok!(stand_in_fail(prefix.as_ptr(), spared, code));
}

/// Checks that a call, which gave `status`, was refused for a rule that has these words.
#[track_caller]
pub fn assert_refused(status: c_int, words: &str) {
    let mut rule = [0u8; 256];
    ok!(stand_in_breach(rule.as_mut_ptr(), rule.len()));
    let rule = CStr::from_bytes_until_nul(&rule).unwrap().to_string_lossy();
    assert!(status != 0 && rule.contains(words), "status {status}, for the rule {rule:?}");
}

/// Makes a device current.
pub fn select(vendor: &str, device: c_int) {
    if vendor == "hip" {
        return ok!(hipSetDevice(device));
    }
    let mut context = 0usize;
    ok!(cuInit(0));
    ok!(cuDevicePrimaryCtxRetain(&raw mut context, device));
    ok!(cuCtxSetCurrent(context));
}

pub fn allocate(vendor: &str, bytes: usize) -> usize {
    let mut address = 0;
    ok!(vendor, cuMemAlloc_v2 | hipMalloc(&raw mut address, bytes));
    address
}

pub fn new_stream(vendor: &str) -> usize {
    let mut stream = 0;
    ok!(vendor, cuStreamCreate | hipStreamCreateWithFlags(&raw mut stream, 1));
    stream
}

pub fn fill(vendor: &str, address: usize, value: u32, words: usize, stream: usize) -> c_int {
    call!(vendor, cuMemsetD32Async | hipMemsetD32Async(address, value, words, stream))
}

/// Waits for `stream`, and reads words there.
pub fn read<const N: usize>(vendor: &str, address: usize, stream: usize) -> [u32; N] {
    let mut words = [0; N];
    ok!(vendor, cuMemcpyDtoHAsync_v2 | hipMemcpyDtoHAsync(words.as_mut_ptr(), address, 4 * N, stream));
    words
}

/// Values that differ from their neighbours, and with the seed.
pub fn varied(seed: u32, len: usize) -> Vec<u32> {
    (0..len as u32).map(|at| (at ^ seed << 24).wrapping_mul(0x9e37_79b9).rotate_left(13)).collect()
}

/// Starts a kernel that can fault, and whose runs can be counted.
pub fn add_one(counts: &mut akern::Array<u32>) -> Result<()> {
    akern::for_each_index(counts, akern::op!(|i, count| *count += 1 / (i as u32 + 1)))
}

/// Runs a kernel that can fault, and checks its result.
pub fn check_a_kernel(device: &Device) -> Result<()> {
    let host = varied(1, 300);
    let (values, mut out) = (device.upload(&host)?, device.zeros::<u32>(host.len())?);
    akern::for_each_index(&mut out, akern::op!(|i, out| *out = values[299 - i] / 3))?;
    assert!(out.download()?.into_iter().eq(host.iter().rev().map(|value| value / 3)));
    Ok(())
}
