//! The sorts of rdst, voracious, rayon and the standard library. A parallel one takes a length, a pointer to that many
//! elements, and a count of threads, of which the first call's holds for rayon's pool. Also a molecular dynamics on rayon.

mod dynamics;

use rayon::prelude::*;
use rdst::RadixSort as _;
use std::slice::from_raw_parts_mut;
use voracious_radix_sort::RadixSort as _;

/// As `Record` in akern's workloads.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Record {
    key: u64,
    index: u64,
}

macro_rules! sorts {
    ($($name:ident($ty:ty) = $sort:expr;)*) => {$(
        /// # Safety
        ///
        /// `start` stands for a mutable slice of `len` elements.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(len: usize, start: *mut $ty, threads: usize) {
            start_pool(threads);
            let sort: fn(&mut [$ty], usize) = $sort;
            // SAFETY: the caller's contract.
            sort(unsafe { from_raw_parts_mut(start, len) }, threads);
        }
    )*};
}

fn start_pool(threads: usize) {
    static STARTED: std::sync::Once = std::sync::Once::new();
    STARTED.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build_global().unwrap());
}

macro_rules! radix_sorts {
    ($($ty:ty: $rdst:ident $voracious:ident;)*) => {sorts! {$(
        $rdst($ty) = |keys, _| keys.radix_sort_unstable();
        $voracious($ty) = |keys, threads| keys.voracious_mt_sort(threads);
    )*}};
}

radix_sorts! {
    i16: rdst_i16 voracious_i16;
    i32: rdst_i32 voracious_i32;
    i64: rdst_i64 voracious_i64;
    i128: rdst_i128 voracious_i128;
    f32: rdst_f32 voracious_f32;
    f64: rdst_f64 voracious_f64;
}

sorts! {
    rayon_by_key(Record) = |records, _| records.par_sort_by_key(|record| record.key);
    rayon_by_comparator(Record) = |records, _| records.par_sort_by(|a, b| a.key.cmp(&b.key));
}

macro_rules! serial_sorts {
    ($($name:ident($ty:ty) = $sort:expr;)*) => {$(
        /// Sorts each `row` elements apart, so that a short sort pays for no call.
        ///
        /// # Safety
        ///
        /// `start` stands for a mutable slice of `len` elements.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(len: usize, start: *mut $ty, row: usize) {
            let sort: fn(&mut [$ty]) = $sort;
            // SAFETY: the caller's contract.
            unsafe { from_raw_parts_mut(start, len) }.chunks_mut(row).for_each(|row| sort(row));
        }
    )*};
}

serial_sorts! {
    std_i32(i32) = |keys| keys.sort();
    std_f64(f64) = |keys| keys.sort_by(f64::total_cmp);
    std_unstable_i32(i32) = |keys| keys.sort_unstable();
    std_unstable_f64(f64) = |keys| keys.sort_unstable_by(f64::total_cmp);
    std_by_key(Record) = |records| records.sort_by_key(|record| record.key);
    std_by_comparator(Record) = |records| records.sort_by(|a, b| Ord::cmp(&a.key, &b.key));
}

/// Runs [`dynamics::simulate`] on atoms of a position and a velocity each. It writes the forces, and gives the energy.
///
/// # Safety
///
/// `atoms` and `forces` stand for mutable slices of `len` elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rayon_dynamics(
    len: usize,
    atoms: *mut [dynamics::Vector; 2],
    forces: *mut dynamics::Vector,
    side: f64,
    steps: usize,
    threads: usize,
) -> f64 {
    start_pool(threads);
    // SAFETY: the caller's contract.
    let (atoms, forces) = unsafe { (from_raw_parts_mut(atoms, len), from_raw_parts_mut(forces, len)) };
    let mut pairs: Vec<dynamics::Atom> = atoms.iter().map(|&atom| atom.into()).collect();
    let (last_forces, energy) = dynamics::simulate(&mut pairs, side, steps);
    atoms.iter_mut().zip(pairs).for_each(|(atom, pair)| *atom = pair.into());
    forces.copy_from_slice(&last_forces);
    energy
}
