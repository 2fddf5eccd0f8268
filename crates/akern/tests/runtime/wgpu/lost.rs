//! A device that is lost stays so, and so the test has a process of its own.

use super::adapters;
use crate::child;
use akern::{Error, Result, op};

#[test]
fn a_lost_device_gives_errors_that_say_so() -> Result<()> {
    if !child::runs_alone("wgpu::lost::a_lost_device_gives_errors_that_say_so", &[]) {
        return Ok(());
    }
    for device in adapters() {
        let mut values = device.upload(&[3u32, 1, 2])?;
        let halve = op!(|value: u32| value / 2);
        akern::map_in_place(&mut values, halve)?;
        let (event, raw) = (device.default_queue().record()?, akern::raw::wgpu::device(&device)?);
        raw.destroy();
        // wgpu tells of the loss once the work in flight has ended.
        assert!(values.download().is_err());
        _ = raw.poll(akern::raw::wgpu::api::PollType::wait_indefinitely());

        let outcomes = [
            event.wait(),
            event.is_done().map(drop),
            values.download().map(drop),
            values.upload(&[1, 2, 3]),
            device.zeros::<u8>(9999).map(drop),
            akern::map_in_place(&mut values, halve),
            akern::sort(&mut values),
            device.synchronize(),
        ];
        for outcome in outcomes {
            let says_so =
                matches!(&outcome, Err(Error::Driver { message, .. }) if message.contains("was lost"));
            assert!(says_so, "{outcome:?}");
        }
        drop(values);
        assert_eq!(device.allocated_bytes(), 0);
    }
    Ok(())
}
