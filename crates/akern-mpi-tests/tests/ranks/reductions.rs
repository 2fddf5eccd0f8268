//! Reductions and scans equal serial ones over the joined input.

use crate::support::{World, random, tests};
use akern::{lazy, op};

tests![
    operands_keep_their_order,
    lazy_inputs_join_too,
    nothing_gives_init,
    exact_sums_ignore_the_spread,
    sums_go_in_the_order_of_the_ranks
];

type Map = (u32, u32);

fn operands_keep_their_order(world: &World) {
    let serial = |(a, b): Map, (c, d): Map| (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d));
    let compose = op!(|first: Map, second: Map| (first.0 * second.0, first.1 * second.0 + second.1));
    let element = |index| (random(index) as u32 | 1, (random(index) >> 32) as u32);
    for lengths in [[0, 1, 4099], [777, 0, 2]] {
        let input = world.input(|rank| lengths[rank % 3], element);
        // Only the first rank's counts, and it is no identity.
        let (data, init) = (world.upload(&input), (3, 10 + world.ranks.rank() as u32));
        let mut prefixes = vec![(3, 10)];
        input.all.iter().for_each(|&next| prefixes.push(serial(prefixes[prefixes.len() - 1], next)));

        assert_eq!(akern_mpi::reduce(&world.ranks, &data, init, compose).unwrap(), prefixes[input.all.len()]);
        let inclusive = akern_mpi::scan(&world.ranks, &data, init, compose).unwrap();
        assert_eq!(inclusive.download().unwrap(), prefixes[1..][input.own.clone()]);
        let exclusive = akern_mpi::exclusive_scan(&world.ranks, &data, init, compose).unwrap();
        assert_eq!(exclusive.download().unwrap(), prefixes[input.own]);
    }
}

fn lazy_inputs_join_too(world: &World) {
    let input = world.input(|rank| [1, 0, 300][rank % 3], |index| index as i64);
    let (squares, add) = (op!(|index: usize| (index * index) as i64), op!(|a: i64, b: i64| a + b));
    let own = lazy(input.own.clone()).on(&world.device).map(squares);
    let sum_below = |end: usize| 10 + input.all[..end].iter().map(|x| x * x).sum::<i64>();

    assert_eq!(akern_mpi::reduce(&world.ranks, own.clone(), 10, add).unwrap(), sum_below(input.all.len()));
    let sums = akern_mpi::exclusive_scan(&world.ranks, own, 10, add).unwrap();
    assert_eq!(sums.device(), &world.device);
    assert_eq!(sums.download().unwrap(), input.own.map(sum_below).collect::<Vec<_>>());
}

fn nothing_gives_init(world: &World) {
    let nothing = world.device.zeros::<i64>(0).unwrap();
    assert_eq!(akern_mpi::reduce(&world.ranks, &nothing, 10, op!(|a, b| a + b)).unwrap(), 10);
}

fn exact_sums_ignore_the_spread(world: &World) {
    // Whole numbers, so that an integer sum is the reference. Their f32 sum would lose most of them.
    let term = |index| (random(index) as i16 as i64) << (random(index) >> 59);
    let input = world.input(|rank| 1000 + 300 * rank, |index| term(index) as f32);
    let total: f64 = akern_mpi::exact_sum(&world.ranks, &world.upload(&input)).unwrap().round();
    assert_eq!(total, (0..input.all.len()).map(term).sum::<i64>() as f64);
}

fn sums_go_in_the_order_of_the_ranks(world: &World) {
    let term =
        |rank: usize, index: usize| random(rank << 32 | index) as i64 as f64 / (1 + rank.pow(7)) as f64;
    for len in [0, 3, 5001] {
        let mut sums: Vec<f64> = (0..len).map(|index| term(world.ranks.rank(), index)).collect();
        akern_mpi::sum_across(&world.ranks, &mut sums).unwrap();
        let expected: Vec<f64> =
            (0..len).map(|index| (0..world.size()).map(|rank| term(rank, index)).sum()).collect();
        assert_eq!(sums, expected);
    }
}
