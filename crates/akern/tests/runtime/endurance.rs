//! A long run, in a process whose memory no other test disturbs.
#![cfg(target_os = "linux")]

use crate::child;
use akern::{Result, op};

fn resident_pages() -> usize {
    std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap()
}

#[test]
#[ignore = "slow"]
fn a_million_launches_take_bounded_memory() -> Result<()> {
    if !child::is_child() {
        let mut command = child::command("endurance::a_million_launches_take_bounded_memory");
        child::finish(command.arg("--ignored").spawn().unwrap());
        return Ok(());
    }
    for device in akern_suite::devices::all() {
        let (steps, mut counts) = (device.upload(&[1u32; 4])?, device.zeros::<u32>(4)?);
        let mut launch = |_| akern::for_each_index(&mut counts, op!(|i, count| *count += steps[i]));
        (0..10_000).try_for_each(&mut launch)?;
        let before = resident_pages();
        (10_000..1_000_000).try_for_each(&mut launch)?;
        let after = resident_pages();
        assert!(after < before + 2000, "{device}: {before} resident pages, then {after}");
        assert_eq!(counts.download()?, [1_000_000; 4], "{device}");
    }
    Ok(())
}
