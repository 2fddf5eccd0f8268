//! `crates/akern/examples/dynamics/simulation.rs`, on rayon.

use rayon::prelude::*;

/// Atoms further apart than this exert no force.
pub const CUTOFF: f64 = 3.0;
/// The neighbour lists reach this much further, and so hold until some atom has moved half as far.
const SKIN: f64 = 0.3;
const REACH: f64 = CUTOFF + SKIN;
const MOST_NEIGHBOURS: usize = 160;
const STEP: f64 = 0.002;

/// Its x, y and z.
pub type Vector = [f64; 3];
/// A position and a velocity.
pub type Atom = (Vector, Vector);

fn square([x, y, z]: Vector) -> f64 {
    x * x + y * y + z * z
}

/// The vector to `a` from the nearest image of `b`.
fn between(a: Vector, b: Vector, side: f64) -> Vector {
    std::array::from_fn(|k| a[k] - b[k] - side * ((a[k] - b[k]) * (1.0 / side)).round_ties_even())
}

/// The Lennard-Jones-Gauss energy of a pair at distance `r`, and its force.
fn potential(r: f64) -> (f64, f64) {
    let (sixth, gauss) = ((1.0 / r).powi(6), (-0.5 * (r - 1.5) * (r - 1.5)).exp());
    (4.0 * sixth * (sixth - 1.0) + gauss, sixth * (48.0 * sixth - 24.0) * (1.0 / r) + (r - 1.5) * gauss)
}

/// Sorts the atoms by cell, gives each a row of its neighbours in `lists`, and counts them.
fn find_neighbours(atoms: &mut [Atom], lists: &mut [u32], side: f64) -> Vec<usize> {
    let cells = (side / REACH) as usize;
    assert!(cells >= 3, "in a smaller box, an atom would meet some neighbours twice");
    // The key of the cell that lies `shift` cells from that of `position`.
    let cell = |position: Vector, shift: [usize; 3]| {
        let own = position.map(|x| ((x / side - (x / side).floor()) * cells as f64) as usize);
        let [x, y, z] = std::array::from_fn(|k| (own[k] + shift[k]) % cells);
        (x * cells + y) * cells + z
    };
    let key = |atom: &Atom| cell(atom.0, [0; 3]);
    atoms.par_sort_by_cached_key(key);
    let start = |at| atoms.partition_point(|atom| key(atom) < at);
    let starts: Vec<_> = (0..cells.pow(3) + 1).into_par_iter().map(start).collect();
    let list = |(i, list): (usize, &mut [u32])| {
        let mut count = 0;
        for n in 0..27 {
            let key = cell(atoms[i].0, [n / 9, n / 3 % 3, n % 3].map(|k| k + cells - 1));
            for j in starts[key]..starts[key + 1] {
                list[count] = j as u32;
                count += usize::from(j != i && square(between(atoms[i].0, atoms[j].0, side)) < REACH * REACH);
            }
        }
        count
    };
    lists.par_chunks_mut(MOST_NEIGHBOURS).enumerate().map(list).collect()
}

/// Takes `steps` steps in a box of at least three cells a side. Gives the last forces, and the total energy.
pub fn simulate(atoms: &mut [Atom], side: f64, steps: usize) -> (Vec<Vector>, f64) {
    let (len, (end_energy, end_force)) = (atoms.len(), potential(CUTOFF));
    let (mut forces, mut energies) = (vec![[0.0; 3]; len], vec![0.0; len]);
    let (mut lists, mut counts, mut moved) = (vec![0; MOST_NEIGHBOURS * len], Vec::new(), SKIN);
    for step in 0..=steps {
        if moved > 0.5 * SKIN {
            (counts, moved) = (find_neighbours(atoms, &mut lists, side), 0.0);
        }
        (&mut forces, &mut energies).into_par_iter().enumerate().for_each(|(i, (force, energy))| {
            let (own, mut total, mut sum) = (atoms[i].0, [0.0; 3], 0.0);
            for &j in &lists[i * MOST_NEIGHBOURS..][..counts[i]] {
                let apart = between(own, atoms[j as usize].0, side);
                if square(apart) < CUTOFF * CUTOFF {
                    let r = square(apart).sqrt();
                    let (energy, force) = potential(r);
                    let scale = (force - end_force) * (1.0 / r);
                    sum += energy - end_energy + (r - CUTOFF) * end_force;
                    total = std::array::from_fn(|k| total[k] + scale * apart[k]);
                }
            }
            (*force, *energy) = (total, 0.5 * sum);
        });
        // Half a kick ends the last step, and half begins the next.
        let [last, next] = [step > 0, step < steps].map(|exists| if exists { STEP } else { 0.0 });
        atoms.par_iter_mut().zip(&forces).for_each(|((position, velocity), force)| {
            for k in 0..3 {
                velocity[k] += 0.5 * (last + next) * force[k];
                position[k] += next * velocity[k];
            }
        });
        moved += STEP * atoms.par_iter().map(|atom| square(atom.1)).reduce(|| 0.0, f64::max).sqrt();
    }
    (forces, atoms.par_iter().zip(&energies).map(|(atom, own)| own + 0.5 * square(atom.1)).sum())
}
