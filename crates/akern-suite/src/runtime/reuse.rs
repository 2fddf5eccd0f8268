//! Memory that a dropped array leaves to the next.

use crate::support::{assert_same, fault_of, seeded};
use akern::{Device, Item, Result, kernel};

/// Slow enough to be still running when its caller has moved on.
#[kernel]
fn stir(item: Item, to: &mut [u32], from: &[u32], rounds: usize) {
    let mut sum = 0;
    for round in 0..rounds {
        sum += from[(item.global_id() + round) % from.len()];
    }
    to[item.global_id()] = sum;
}

fn work_in_flight_keeps_its_memory_from_the_next_owner(device: &Device) -> Result<()> {
    // A size of its own, so that no other case takes the memory in between.
    const LEN: usize = 2700;
    let rounds = if crate::support::is_interpreted(device) { 2 } else { 500 };
    let (busy, eager) = (device.new_queue()?, device.new_queue()?);
    for seed in 0..6 {
        let [first, second] = [seed, seed + 10].map(|seed| seeded(seed, LEN, |bits| bits as u32));
        let (read, mut written) = (device.upload(&first)?, device.zeros(LEN)?);
        let mut sums = device.zeros(LEN)?;
        stir(&mut sums, &read, rounds).queue(&busy).launch(LEN)?;
        stir(&mut written, &read, rounds).queue(&busy).launch(LEN)?;
        drop((read, written));

        let (mut one, other) = (device.zeros(LEN)?, device.zeros::<u32>(LEN)?);
        eager.upload(&mut one, &second)?;
        busy.synchronize()?;
        assert_same(&one.download()?, &second, "the first new array");
        assert_same(&other.download()?, &[0; LEN], "the second new array");
        let sums = sums.download()?;
        for at in (0..LEN).step_by(53) {
            let terms = (0..rounds).map(|round| first[(at + round) % LEN]);
            assert_eq!(sums[at], terms.fold(0, u32::wrapping_add), "sum {at}");
        }
    }
    Ok(())
}

fn a_fault_does_not_pass_to_the_next_owner(device: &Device) -> Result<()> {
    const LEN: usize = 1700;
    let (values, mut spoilt) = (device.upload(&[1])?, device.zeros(LEN)?);
    let launched = stir(&mut spoilt, &values, 1).launch(LEN + 1);
    drop(spoilt);
    let fresh = std::thread::scope(|scope| scope.spawn(|| device.zeros::<u32>(LEN)?.download()).join());
    assert_same(&fresh.unwrap()?, &[0; LEN], "another thread's array");
    assert_eq!(fault_of(device, launched).item(), LEN);
    device.release_pooled_memory()
}

cases![work_in_flight_keeps_its_memory_from_the_next_owner, a_fault_does_not_pass_to_the_next_owner];
