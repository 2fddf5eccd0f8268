//! Atoms in a periodic box, moved by velocity Verlet. `peers/rust/src/dynamics.rs` is the same program on rayon.

use akern::{self as ak, Array, Result, device, lazy, op};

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

#[device]
fn square([x, y, z]: Vector) -> f64 {
    x * x + y * y + z * z
}

/// The vector to `a` from the nearest image of `b`.
#[device]
fn between(a: Vector, b: Vector, side: f64) -> Vector {
    std::array::from_fn(|k| a[k] - b[k] - side * ((a[k] - b[k]) * (1.0 / side)).round_ties_even())
}

/// The Lennard-Jones-Gauss energy of a pair at distance `r`, and its force.
#[device]
fn potential(r: f64) -> (f64, f64) {
    let (sixth, gauss) = ((1.0 / r).powi(6), (-0.5 * (r - 1.5) * (r - 1.5)).exp());
    (4.0 * sixth * (sixth - 1.0) + gauss, sixth * (48.0 * sixth - 24.0) * (1.0 / r) + (r - 1.5) * gauss)
}

/// Sorts the atoms by cell, gives each a column of its neighbours in `lists`, and counts them.
fn find_neighbours(atoms: &mut Array<Atom>, lists: &mut Array<u32>, side: f64) -> Result<Array<usize>> {
    let (len, cells) = (atoms.len(), (side / REACH) as usize);
    assert!(cells >= 3, "in a smaller box, an atom would meet some neighbours twice");
    // The key of the cell that lies `shift` cells from that of `position`.
    let cell = op!(|position: Vector, shift: [usize; 3]| {
        let own = position.map(|x| ((x / side - (x / side).floor()) * cells as f64) as usize);
        let [x, y, z] = std::array::from_fn(|k| (own[k] + shift[k]) % cells);
        (x * cells + y) * cells + z
    });
    let key = op!(|atom: Atom| cell.call(atom.0, [0; 3]));
    ak::sort_by_key(atoms, key)?;
    let starts = ak::lower_bound_by_key(&*atoms, 0..cells.pow(3) + 1, key)?;
    ak::copy(lazy(0..len).map(op!(|i| {
        let mut count = 0;
        for n in 0..27 {
            let key = cell.call(atoms[i].0, [n / 9, n / 3 % 3, n % 3].map(|k| k + cells - 1));
            for j in starts[key]..starts[key + 1] {
                lists[count * len + i] = j as u32;
                count += usize::from(j != i && square(between(atoms[i].0, atoms[j].0, side)) < REACH * REACH);
            }
        }
        count
    })))
}

/// Takes `steps` steps in a box of at least three cells a side. Gives the last forces, and the total energy.
pub fn simulate(atoms: &mut Array<Atom>, side: f64, steps: usize) -> Result<(Array<Vector>, f64)> {
    let (device, len, (end_energy, end_force)) = (atoms.device(), atoms.len(), potential(CUTOFF));
    let (mut forces, mut energies) = (device.zeros::<Vector>(len)?, device.zeros::<f64>(len)?);
    let (mut lists, mut counts, mut moved) = (device.zeros(MOST_NEIGHBOURS * len)?, device.zeros(0)?, SKIN);
    for step in 0..=steps {
        if moved > 0.5 * SKIN {
            (counts, moved) = (find_neighbours(atoms, &mut lists, side)?, 0.0);
        }
        // Every atom goes round as often as the most crowded, so that the CPU can take several at once.
        let longest = ak::max(&counts)?.unwrap_or(0);
        let add_up = op!(|i: usize, (force, energy): (&mut Vector, &mut f64)| {
            let ([x, y, z], mut fx, mut fy, mut fz, mut sum) = (atoms[i].0, 0.0, 0.0, 0.0, 0.0);
            for slot in 0..longest {
                let [dx, dy, dz] = between([x, y, z], atoms[lists[slot * len + i] as usize].0, side);
                let r = if slot < counts[i] { square([dx, dy, dz]).sqrt().min(CUTOFF) } else { CUTOFF };
                let (energy, force) = potential(r);
                let scale = (force - end_force) * (1.0 / r);
                sum += energy - end_energy + (r - CUTOFF) * end_force;
                (fx, fy, fz) = (fx + scale * dx, fy + scale * dy, fz + scale * dz);
            }
            (*force, *energy) = ([fx, fy, fz], 0.5 * sum);
        });
        ak::for_each_index((&mut forces, &mut energies), add_up)?;
        // Half a kick ends the last step, and half begins the next.
        let [last, next] = [step > 0, step < steps].map(|exists| if exists { STEP } else { 0.0 });
        let advance = op!(|i: usize, (position, velocity): &mut Atom| for k in 0..3 {
            velocity[k] += 0.5 * (last + next) * forces[i][k];
            position[k] += next * velocity[k];
        });
        ak::for_each_index(&mut *atoms, advance)?;
        moved += STEP * ak::max(lazy(&*atoms).map(op!(|atom| square(atom.1))))?.unwrap_or(0.0).sqrt();
    }
    Ok((forces, ak::sum(lazy((&*atoms, &energies)).map(op!(|(atom, own)| own + 0.5 * square(atom.1))))?))
}
