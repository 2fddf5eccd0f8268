//! The stack that a kernel takes on the CPU, which is most in an unoptimised build.

use akern::{Item, Result, kernel};

#[kernel]
fn scan_six_times(item: Item, values: &mut [u32]) {
    let mut value = values[item.global_id()];
    value = item.group_scan(value, |a, b| a + b);
    value = item.group_scan(value, |a, b| a + b);
    value = item.group_scan(value, |a, b| a + b);
    value = item.group_scan(value, |a, b| a + b);
    value = item.group_scan(value, |a, b| a + b);
    value = item.group_scan(value, |a, b| a + b);
    values[item.global_id()] = value;
}

#[test]
fn six_scans_fit_in_half_of_a_threads_usual_stack() -> Result<()> {
    let mut values = [1, 0, 0, 0];
    // One group runs on the thread that launches it.
    let launch = || scan_six_times(&mut values).group_size(4).launch(4);
    let thread = std::thread::Builder::new().stack_size(1 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, launch).unwrap().join().unwrap())?;
    assert_eq!(values, [1, 6, 21, 56]);
    Ok(())
}
