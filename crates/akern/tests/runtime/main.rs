//! What the conformance suite cannot hold: tests that need `check`, several devices or a process of their own.

mod child;
mod counters;
mod discovery;
mod endurance;
mod kernel_cache;
mod memory;
mod opencl_failures;
mod planted;
mod printing;
mod raw_opencl;
mod stack;
#[cfg(any(feature = "wgpu", target_os = "macos"))]
mod wgpu;
