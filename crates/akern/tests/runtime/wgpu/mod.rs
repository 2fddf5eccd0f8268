//! What is particular to the wgpu back end. The conformance suite covers the rest.

mod bindings;
mod lost;
mod raw;
mod withheld;

use akern::Device;

/// The wgpu devices under test. `AKERN_EXPECT=wgpu` makes it a failure to have none.
fn adapters() -> Vec<Device> {
    let devices =
        akern_suite::devices::from_env().unwrap().subjects.into_iter().map(|subject| subject.device);
    let adapters: Vec<_> = devices.filter(|device| device.name().starts_with("wgpu")).collect();
    if adapters.is_empty() {
        eprintln!("left out wgpu: it has no device under test");
    }
    adapters
}
