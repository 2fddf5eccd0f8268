//! An error on the last rank reaches all, nothing hangs, and each rank keeps its elements.

use crate::allocator;
use crate::support::{Input, World, random, tests};
use akern::{Array, op};
use akern_mpi::{Error, Options, Result};
use std::fmt::Debug;
use std::io::{Seek, SeekFrom, Write};

tests![
    bad_arguments,
    unlike_calls,
    a_failing_sorter,
    no_memory_for_the_result,
    a_fault_in_each_phase,
    a_fault_in_a_reduction,
    a_file_appears_whole_or_not_at_all,
];

pub const PLANTED_PANIC: &str = "a planted panic";

#[track_caller]
fn check_failure<T: Debug>(world: &World, result: Result<T>, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(cause), "{cause:?} is not in: {error}");
    let blamed = if let Error::Remote { rank, .. } = error { Some(rank) } else { None };
    assert_eq!(blamed, (!world.is_last()).then_some(world.size() - 1), "{error}");
}

#[track_caller]
fn check_kept(input: &Input<i64>, data: &Array<i64>) {
    let (mut before, mut after) = (input.all[input.own.clone()].to_vec(), data.download().unwrap());
    before.sort();
    after.sort();
    assert!(before == after, "the elements have changed");
}

fn uniform(world: &World, len: usize) -> (Input<i64>, Array<i64>) {
    let input = world.input(|_| len, |index| random(index) as i64);
    let data = world.upload(&input);
    (input, data)
}

fn bad_arguments(world: &World) {
    let (input, mut data) = uniform(world, 100);
    let good = Options::new();
    for (bad, cause) in [
        (good.weight(f64::NAN), "weight"),
        (good.tolerance(-1.0), "tolerance"),
        (good.longest_message(0), "message"),
    ] {
        check_failure(world, if world.is_last() { bad } else { good }.sort(&world.ranks, &mut data), cause);
    }
    let error = good.weight(0.0).sort(&world.ranks, &mut data).unwrap_err();
    assert!(error.to_string().contains("every rank has a weight of zero"), "{error}");

    let mut values = world.device.zeros::<u32>(100 - usize::from(world.is_last())).unwrap();
    check_failure(world, akern_mpi::sort_pairs(&world.ranks, &mut data, &mut values), "the values is 99");
    check_failure(
        world,
        world.ranks.agree(world.ranks.device(if world.is_last() { "abacus" } else { "cpu" })),
        "abacus",
    );
    check_kept(&input, &data);
}

fn unlike_calls(world: &World) {
    let (input, mut data) = uniform(world, 3000);
    let (ranks, is_odd_one) = (&world.ranks, world.is_last());
    let check = |result: Result<()>, words: [&str; 2]| match result {
        Err(error @ Error::Mismatch(_)) => {
            assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}")
        }
        other => assert!(other.is_ok() && world.size() == 1, "{other:?}"),
    };
    let result = match is_odd_one {
        true => akern_mpi::sort(ranks, &mut vec![1.5f32; 3000]).map(drop),
        false => akern_mpi::sort(ranks, &mut data).map(drop),
    };
    check(result, ["i64", "f32"]);
    let options = if is_odd_one { Options::new().descending() } else { Options::new() };
    check(options.sort(ranks, &mut data).map(drop), ["ascending", "descending"]);
    check(
        if is_odd_one { ranks.gather(0u64).map(drop) } else { ranks.gather(0i64).map(drop) },
        ["i64", "u64"],
    );
    check(akern_mpi::sum_across(ranks, &mut vec![0.0; 2 + usize::from(is_odd_one)]), ["2 numbers", "adds 3"]);
    check_kept(&input, &data);
}

fn a_failing_sorter(world: &World) {
    for cause in ["no licence", "it panicked", "out of order"] {
        let (input, mut data) = uniform(world, 100);
        let result = akern_mpi::sort_with(&world.ranks, &mut data, |mut data| match cause {
            _ if !world.is_last() => Ok(akern::sort(&mut data)?),
            "no licence" => Err(cause.into()),
            "it panicked" => std::panic::panic_any(PLANTED_PANIC),
            _ => Ok(()),
        });
        check_failure(world, result, cause);
        check_kept(&input, &data);
    }
}

fn no_memory_for_the_result(world: &World) {
    // The last rank is on the CPU, where this allocator can refuse, and is to get all elements.
    let len = (1 << 18) / world.size();
    let input = world.input(|_| len, |index| index as i64);
    let device = if world.is_last() { &akern::Device::cpu() } else { &world.device };
    let mut data = device.upload(&input.all[input.own.clone()]).unwrap();
    let options = Options::new().weight(world.is_last().into());
    let largest = if world.is_last() { 7 << 18 } else { usize::MAX };
    let result =
        allocator::with_largest_block(largest, || options.sort_with(&world.ranks, &mut data, |_| Ok(())));
    check_failure(world, result, "out of memory on cpu");
    check_kept(&input, &data);
}

/// The last rank's comparator faults on two elements of its own, on any of another rank, or on two neighbours in the
/// result. Those first meet in the local sort, among the samples, and in a merge halfway through the slabs.
fn a_fault_in_each_phase(world: &World) {
    const LEN: usize = 33_000;
    let (size, is_armed) = (world.size() as i64, world.is_last());
    // Rank r holds r, r + size, r + 2 size, and so on.
    let input = world.input(|_| LEN, |index| (index % LEN * world.size() + index / LEN) as i64);
    let middle = size * (LEN as i64 - LEN as i64 / size / 2 + 1) - 1;
    let traps = [(middle - size, middle, false), (0, 0, true), (middle - 1, middle, false)];
    for (low, high, fears_strangers) in traps.into_iter().take(if size == 1 { 1 } else { 3 }) {
        let compare = op!(|a: i64, b: i64| {
            let is_trap = a.min(b) == low && a.max(b) == high || fears_strangers && (a - b) % size != 0;
            assert!(!(is_armed && is_trap), "a planted fault");
            a.cmp(&b)
        });
        let mut data = world.upload(&input);
        check_failure(world, akern_mpi::sort_by(&world.ranks, &mut data, compare), "a planted fault");
        check_kept(&input, &data);
    }
}

fn a_fault_in_a_reduction(world: &World) {
    let (data, divisor) = (uniform(world, 50).1, i64::from(!world.is_last()));
    let add = op!(|a: i64, b: i64| a + b / divisor);
    check_failure(world, akern_mpi::reduce(&world.ranks, &data, 0, add), "zero");
    check_failure(world, akern_mpi::scan(&world.ranks, &data, 0, add), "zero");
}

fn a_file_appears_whole_or_not_at_all(world: &World) {
    let (rank, owner) = (world.ranks.rank(), world.ranks.gather(std::process::id()).unwrap()[0]);
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("ranks-{owner}"));
    world.ranks.agree(std::fs::create_dir_all(&folder)).unwrap();
    let path = folder.join("file");
    let write = |byte: u8, fails: bool| {
        akern_mpi::write_file(&world.ranks, &path, None, |file| {
            file.seek(SeekFrom::Start(rank as u64))?;
            file.write_all(&[byte])?;
            if fails { Err(std::io::Error::other("the disk is full")) } else { Ok(()) }
        })
    };
    write(rank as u8, false).unwrap();
    assert!(write(99, world.is_last()).unwrap_err().to_string().contains("the disk is full"));
    let panics = |_: &mut _| if world.is_last() { std::panic::panic_any(PLANTED_PANIC) } else { Ok(()) };
    assert!(
        akern_mpi::write_file(&world.ranks, &path, None, panics)
            .unwrap_err()
            .to_string()
            .contains("panicked")
    );
    world.ranks.barrier();
    assert_eq!(std::fs::read(&path).unwrap(), (0..world.size() as u8).collect::<Vec<_>>());
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    world.ranks.barrier();
    if rank == 0 {
        std::fs::remove_dir_all(&folder).unwrap();
    }
}
