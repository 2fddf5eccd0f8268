//! Barriers in every position. Most kernels here pass values round their group, so that a barrier that is missed,
//! or a variable that is lost, changes the result.

use super::random;
use akern::{Array, Device, Element, Item, Result, device, kernel};

const GROUP: usize = 12;

/// The `value` of the item `by` places on.
#[device]
fn rotate<T: Element>(item: Item, value: T, by: usize) -> T {
    let mut ring = item.local::<T, GROUP>();
    ring[item.local_id()] = value;
    item.barrier();
    ring[(item.local_id() + by) % GROUP]
}

/// Applies `step` to each value and the one `by` places on.
fn mix(values: &mut [u32], by: usize, step: impl Fn(u32, u32) -> u32) {
    let before = values.to_vec();
    (0..GROUP).for_each(|lane| values[lane] = step(before[lane], before[(lane + by) % GROUP]));
}

/// Holds `launch`, on five groups, to what `serial` does with each group and its number.
fn compare(
    device: &Device,
    launch: impl Fn(&mut Array<u32>) -> Result<()>,
    serial: impl Fn(&mut [u32], usize),
) -> Result<()> {
    let input = random(4, 5 * GROUP);
    let mut expected = input.clone();
    expected.chunks_mut(GROUP).enumerate().for_each(|(group, values)| serial(values, group));
    let mut values = device.upload(&input)?;
    launch(&mut values)?;
    assert_eq!(values.download()?, expected);
    Ok(())
}

#[kernel(group_size = GROUP)]
fn in_loops(item: Item, values: &mut [u32], rounds: usize) {
    let mut ring = item.local::<u32, GROUP>();
    let (lane, mut value) = (item.local_id(), values[item.global_id()]);
    'outer: for round in 0..rounds + item.group_id() {
        if round == 1 {
            continue;
        }
        let mut by = 0;
        loop {
            by += 1;
            ring[lane] = value;
            item.barrier();
            value = value * 3 + ring[(lane + by) % GROUP];
            item.barrier();
            if round == 4 && by == 2 {
                break 'outer;
            }
            if by > round {
                break;
            }
        }
        value ^= round as u32;
    }
    values[item.global_id()] = value;
}

fn in_nested_loops_with_break_and_continue(device: &Device) -> Result<()> {
    compare(
        device,
        |values| in_loops(values, 2).launch_groups(5),
        |values, group| {
            for round in (0..2 + group).filter(|&round| round != 1) {
                for by in 1..=round + 1 {
                    mix(values, by, |own, other| own.wrapping_mul(3).wrapping_add(other));
                    if round == 4 && by == 2 {
                        return;
                    }
                }
                values.iter_mut().for_each(|value| *value ^= round as u32);
            }
        },
    )
}

#[kernel(group_size = GROUP)]
fn return_from_loop(item: Item, values: &mut [u32]) {
    let mut partial = item.local::<u32, 16>();
    let lane = item.local_id();
    partial[lane] = values[item.global_id()];
    item.barrier();
    let mut stride = 8;
    while stride > 0 {
        if lane < stride {
            partial[lane] += partial[lane + stride];
        }
        item.barrier();
        if stride == item.group_id() {
            return;
        }
        stride /= 2;
    }
    if lane == 0 {
        values[item.global_id()] = partial[0];
    }
}

fn in_a_loop_that_some_groups_return_from(device: &Device) -> Result<()> {
    compare(
        device,
        |values| return_from_loop(values).launch_groups(5),
        |values, group| {
            if !group.is_power_of_two() {
                values[0] = values.iter().copied().fold(0, u32::wrapping_add);
            }
        },
    )
}

#[kernel(group_size = GROUP)]
fn under_conditions(item: Item, values: &mut [u32]) {
    let i = item.global_id();
    let mut value = values[i];
    if item.group_id() % 2 == 0 {
        value ^= rotate(item, value, 1) >> 1;
    }
    // The same for the whole group, though no compiler can tell.
    let group = i / GROUP;
    if group == 4 {
        return;
    }
    match group {
        0 => value += rotate(item, value, 2),
        1 | 2 if group * 2 == 4 => value -= rotate(item, value, 3),
        _ => value = !value,
    }
    let mut left = group;
    while left > 0 {
        value = value / 2 + rotate(item, value, left);
        left -= 1;
    }
    values[i] = value;
}

fn under_conditions_that_are_uniform_provably_or_only_in_fact(device: &Device) -> Result<()> {
    compare(
        device,
        |values| under_conditions(values).launch_groups(5),
        |values, group| {
            match group {
                4 => return,
                0 | 2 => mix(values, 1, |own, other| own ^ other >> 1),
                _ => {}
            }
            match group {
                0 => mix(values, 2, u32::wrapping_add),
                2 => mix(values, 3, u32::wrapping_sub),
                _ => mix(values, 0, |own, _| !own),
            }
            (1..=group).rev().for_each(|by| mix(values, by, |own, other| (own / 2).wrapping_add(other)));
        },
    )
}

#[kernel(group_size = GROUP)]
fn in_expressions(item: Item, values: &mut [u32]) {
    let i = item.global_id();
    let mut value = values[i];
    // The left operand is read before the right one changes it.
    value = value - {
        value >>= 3;
        rotate(item, rotate(item, value, 1), 1)
    };
    if item.group_id() > 1 && rotate(item, value, 5) % 2 == 0 {
        value /= 7;
    }
    values[i] = if item.group_id() == 3 { value } else { rotate(item, value, 4) + 1 };
}

fn in_expressions_in_the_order_of_evaluation(device: &Device) -> Result<()> {
    compare(
        device,
        |values| in_expressions(values).launch_groups(5),
        |values, group| {
            mix(values, 2, |own, other| own.wrapping_sub(other >> 3));
            mix(values, 5, |own, other| if group > 1 && other % 2 == 0 { own / 7 } else { own });
            mix(values, 4, |own, other| if group == 3 { own } else { other.wrapping_add(1) });
        },
    )
}

#[device]
fn mix_through<T: Element>(
    item: Item,
    ring: &mut [T],
    value: &mut T,
    by: usize,
    step: impl Fn(T, T) -> T,
) -> bool {
    if by == 0 {
        return false;
    }
    ring[item.local_id()] = *value;
    item.barrier();
    *value = step(*value, ring[(item.local_id() + by) % ring.len()]);
    item.barrier();
    true
}

#[device]
fn mix_twice(item: Item, ring: &mut [u32], mut value: u32, salt: u32) -> u32 {
    for by in [item.group_id(), 7] {
        if !mix_through(item, ring, &mut value, by, |own, other| (own ^ salt) - other) {
            return value + 1;
        }
    }
    value
}

#[kernel(group_size = GROUP)]
fn in_helpers(item: Item, values: &mut [u32], salt: u32) {
    let mut ring = item.local::<u32, GROUP>();
    values[item.global_id()] = mix_twice(item, &mut ring, values[item.global_id()], salt);
}

fn in_nested_generic_helpers_with_references_closures_and_early_returns(device: &Device) -> Result<()> {
    compare(
        device,
        |values| in_helpers(values, 77).launch_groups(5),
        |values, group| match group {
            0 => mix(values, 0, |own, _| own.wrapping_add(1)),
            _ => [group, 7]
                .into_iter()
                .for_each(|by| mix(values, by, |own, other| (own ^ 77).wrapping_sub(other))),
        },
    )
}

#[derive(Clone, Copy, Element)]
struct Mixed {
    odd: bool,
    wide: u128,
    narrow: u8,
}

#[kernel(group_size = GROUP)]
fn keep_variables(item: Item, values: &mut [u32]) {
    let i = item.global_id();
    let value = values[i];
    let mixed = Mixed { odd: value % 2 == 1, wide: (value as u128) << 70, narrow: value as u8 };
    let maybe = if value % 3 == 0 { Some(value / 3) } else { None };
    let mut large = [0u32; 300];
    for k in 0..300 {
        large[k] = value + k as u32;
    }
    let mut counter = 5;
    let before = counter * 2;
    let scale = |x: u32| x * (value % 5);
    values[i] = 0;
    counter += 1;
    let other = rotate(item, mixed, 1);
    let total = (other.wide >> 70) as u32 + other.narrow as u32 + u32::from(mixed.odd);
    values[i] = total + maybe.unwrap_or(9) + large[value as usize % 300] + scale(counter) + before;
}

fn variables_of_every_kind_keep_their_values(device: &Device) -> Result<()> {
    compare(
        device,
        |values| keep_variables(values).launch_groups(5),
        |values, _| {
            mix(values, 1, |own, other| {
                let maybe = if own % 3 == 0 { own / 3 } else { 9 };
                let terms = [other, other % 256, own % 2, maybe, own, own % 300, 6 * (own % 5), 10];
                terms.into_iter().fold(0, u32::wrapping_add)
            });
        },
    )
}

#[kernel(group_size = GROUP)]
fn through_global_memory(item: Item, values: &mut [u32]) {
    let (i, first) = (item.global_id(), item.group_id() * GROUP);
    let leader = values[first];
    item.barrier();
    values[i] += leader;
    item.barrier();
    let next = values[first + (item.local_id() + 1) % GROUP];
    item.barrier();
    values[i] = next ^ leader;
}

fn a_barrier_orders_global_memory_too(device: &Device) -> Result<()> {
    compare(
        device,
        |values| through_global_memory(values).launch_groups(5),
        |values, _| {
            let leader = values[0];
            mix(values, 1, |_, other| other.wrapping_add(leader) ^ leader);
        },
    )
}

#[kernel(group_size = GROUP)]
fn branch_last(item: Item, values: &mut [u32], rounds: u32) {
    let (at, key) = (item.global_id(), values[item.global_id()] % 3);
    for round in 0..rounds {
        let total = item.group_reduce(key + round, |a, b| a + b);
        if item.local_id() == 0 {
            values[at] ^= total << round;
        }
    }
    for round in 0..rounds {
        if round != 1 {
            let rank = item.group_exclusive_scan(u32::from(key == round), 0, |a, b| a + b);
            if key == round {
                values[at] ^= (rank + 1) << 16;
                continue;
            }
            values[at] = values[at].rotate_left(1);
        }
    }
}

/// PoCL gives every item the first one's branch there, unless the kernel is flattened.
fn before_a_branch_that_ends_a_loop(device: &Device) -> Result<()> {
    let serial = |values: &mut [u32], _| {
        let keys: Vec<_> = values.iter().map(|value| value % 3).collect();
        (0..3).for_each(|round| values[0] ^= keys.iter().map(|key| key + round).sum::<u32>() << round);
        for round in [0, 2] {
            let mut seen = 0;
            for (value, &key) in values.iter_mut().zip(&keys) {
                seen += u32::from(key == round);
                *value = if key == round { *value ^ seen << 16 } else { value.rotate_left(1) };
            }
        }
    };
    compare(device, |values| branch_last(values, 3).launch_groups(5), serial)
}

cases![
    in_nested_loops_with_break_and_continue,
    in_a_loop_that_some_groups_return_from,
    under_conditions_that_are_uniform_provably_or_only_in_fact,
    in_expressions_in_the_order_of_evaluation,
    in_nested_generic_helpers_with_references_closures_and_early_returns,
    variables_of_every_kind_keep_their_values,
    a_barrier_orders_global_memory_too,
    before_a_branch_that_ends_a_loop,
];
