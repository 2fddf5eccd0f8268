//! The solver, on sparse matrices.

use crate::dense::{self, Entries};
use crate::{assert_close, devices, numbers, on_threads, vector};
use akern::{Array, Device, op};
use akern_lsqr::{Error, Operator, Options, Result, Solution, SparseMatrix, Stop};
use rayon::prelude::*;
use std::ops::ControlFlow;

/// In no order, and with repeats.
pub fn random_entries(seed: u64, [rows, columns]: [usize; 2], count: usize) -> Vec<(usize, usize, f64)> {
    let place = |number: f64, len: usize| ((number + 1.0) / 2.0 * len as f64) as usize % len;
    let draws: Vec<f64> = numbers(seed).take(3 * count).collect();
    draws.chunks(3).map(|draw| (place(draw[0], rows), place(draw[1], columns), draw[2])).collect()
}

fn tight<'a>() -> Options<'a> {
    Options::new().atol(1e-14).btol(1e-14)
}

fn on_cpu(shape: [usize; 2], entries: &Entries, b: &[f64], options: Options<'_>) -> Result<Solution> {
    options.solve(&SparseMatrix::from_entries(&Device::cpu(), shape, entries)?, b)
}

fn x_of(solution: &Solution) -> Vec<f64> {
    solution.x.download().unwrap()
}

#[test]
fn sparse_products_match_their_entries() {
    for device in devices() {
        let mut cases =
            vec![([0, 3], 0), ([4, 0], 0), ([1, 5000], 4000), ([700, 900], 1000), ([428, 40], 3000)];
        if device.is_host() {
            // These are swept in stripes: of one block; of several, over two windows; and of a few full rows.
            cases.extend([([8571, 40], 60_000), ([70_000, 5000], 170_000)]);
            cases.push(([45, 1000], 200_000));
        }
        for (shape, count) in cases {
            let entries = random_entries(1, shape, count);
            let matrix = SparseMatrix::from_entries(&device, shape, &entries).unwrap();
            dense::check_operator(&matrix, &entries, &format!("{shape:?}"));
        }
    }
}

#[test]
fn damping_guesses_and_scaling_give_the_dense_solution() {
    let (shape, b, guess) = ([60, 12], vector(5, 60), vector(6, 12));
    let unlike = |(row, column, value): (usize, usize, f64)| {
        (row, column, value * (1 + column * column) as f64 / 20.0)
    };
    let entries: Vec<_> = random_entries(2, shape, 300).into_iter().map(unlike).collect();
    for device in devices() {
        let matrix = SparseMatrix::from_entries(&device, shape, &entries).unwrap();
        for variant in if device.is_host() { vec![0, 1, 2, 3, 4, 5, 6, 7] } else { vec![0, 7] } {
            let damp = if variant & 1 == 1 { 0.7 } else { 0.0 };
            let options = if variant & 2 == 2 { tight().start(&guess) } else { tight() }.damp(damp);
            let solution =
                if variant & 4 == 4 { options.scale_columns() } else { options }.solve(&matrix, &b).unwrap();
            let (expected, name) =
                (dense::least_squares(12, &entries, &b, damp), format!("variant {variant} on {device}"));
            assert_close(&x_of(&solution), &expected, 1e-10, &name);
            let residual = dense::add_product(&entries, b.iter().map(|b| -b).collect(), &expected);
            assert_close(
                &[solution.residual_norm],
                &[residual.into_iter().fold(0.0, f64::hypot)],
                1e-10,
                &name,
            );
            assert_eq!(
                (solution.stop, solution.history.len()),
                (Stop::LeastSquares, solution.iterations),
                "{name}"
            );
        }
    }
}

#[test]
fn damping_applies_to_x_and_not_to_its_change() {
    let solution = on_cpu([1, 1], &[(0, 0, 1.0)], &[2.0], Options::new().damp(1.0).start(&[5.0])).unwrap();
    assert_close(&x_of(&solution), &[1.0], 1e-14, "x");
}

#[test]
fn degenerate_systems_have_solutions() {
    for (shape, entries, b) in [
        ([3, 2], vec![], vec![1.0, 2.0, 3.0]),
        ([0, 2], vec![], vec![]),
        ([2, 2], vec![(0, 1, 4.0)], vec![0.0; 2]),
    ] {
        let solution = on_cpu(shape, &entries, &b, Options::new().scale_columns()).unwrap();
        assert_eq!(
            (x_of(&solution), solution.stop, solution.iterations),
            (vec![0.0; 2], Stop::ExactStart, 0)
        );
    }
    // β is zero after one iteration.
    let exact =
        on_cpu([2, 2], &[(0, 0, 2.0), (1, 1, 2.0)], &[0.0, 6.0], Options::new().atol(0.0).btol(0.0)).unwrap();
    assert_eq!((x_of(&exact), exact.stop, exact.iterations), (vec![0.0, 3.0], Stop::Compatible, 1));
    // α is.
    let mean = on_cpu([4, 1], &[(0, 0, 1.0)], &[3.0, 4.0, 0.0, 0.0], Options::new()).unwrap();
    assert_close(&[x_of(&mean)[0], mean.residual_norm], &[3.0, 4.0], 1e-15, "one entry");
    // Of the many solutions, it finds the shortest.
    let wide = on_cpu([1, 3], &[(0, 0, 1.0), (0, 2, 2.0)], &[10.0], Options::new()).unwrap();
    assert_close(&x_of(&wide), &[2.0, 0.0, 4.0], 1e-15, "fewer rows than columns");
}

#[test]
fn huge_and_tiny_numbers_neither_overflow_nor_vanish() {
    let (shape, b) = ([30, 6], vector(7, 30));
    let entries = random_entries(3, shape, 100);
    let expected = dense::least_squares(6, &entries, &b, 0.0);
    for (of_a, of_b) in
        [(1e200, 1.0), (1e-200, 1.0), (1.0, 1e250), (1.0, 1e-250), (1e-170, 1e-170), (1e180, 1e200)]
    {
        let entries: Vec<_> =
            entries.iter().map(|&(row, column, value)| (row, column, value * of_a)).collect();
        let b: Vec<f64> = b.iter().map(|b| b * of_b).collect();
        for options in [tight(), tight().scale_columns()] {
            let x: Vec<f64> = x_of(&on_cpu(shape, &entries, &b, options).unwrap())
                .iter()
                .map(|x| x / (of_b / of_a))
                .collect();
            assert_close(&x, &expected, 1e-11, format_args!("A of {of_a:e} and b of {of_b:e}"));
        }
    }
    assert!(on_cpu([1, 1], &[(0, 0, 1e-200)], &[1e200], Options::new().scale_columns()).is_err());
    let error = on_cpu([1, 1], &[(0, 0, 1e-200)], &[1e200], Options::new()).unwrap_err();
    assert!(matches!(error, Error::NotFinite { iteration: 1, .. }), "{error}");
}

#[test]
fn bad_input_says_where() {
    let one = [(0, 1, 1.0)];
    let cases = [
        (
            on_cpu([2, 2], &[(1, 0, f64::NAN)], &[0.0; 2], Options::new()),
            "row 1 and column 0, counted from 0, is NaN",
        ),
        (
            on_cpu([2, 2], &[(0, 2, 1.0)], &[0.0; 2], Options::new()),
            "column 2, counted from 0, is outside a matrix of 2 by 2",
        ),
        (on_cpu([2, 1 << 32], &one, &[0.0; 2], Options::new()), "the limit for each is 4294967295"),
        (
            on_cpu([2, 2], &one, &[0.0, f64::INFINITY], Options::new()),
            "element 1 of b, counted from 0, is inf",
        ),
        (on_cpu([2, 2], &one, &[0.0; 3], Options::new()), "b has 3 elements, and the matrix has 2 rows"),
        (
            on_cpu([2, 2], &one, &[0.0; 2], Options::new().start(&[f64::NAN, 0.0])),
            "element 0 of the starting guess",
        ),
        (on_cpu([2, 2], &one, &[0.0; 2], Options::new().damp(-1.0)), "damp is -1"),
        (on_cpu([2, 2], &one, &[0.0; 2], Options::new().atol(f64::NAN)), "atol is NaN"),
    ];
    for (result, fragment) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(fragment), "{message}");
    }
}

/// A diagonal matrix that offers only the two products.
struct Diagonal(Array<f64>);

impl Operator for Diagonal {
    fn device(&self) -> &Device {
        self.0.device()
    }

    fn rows(&self) -> usize {
        self.0.len()
    }

    fn columns(&self) -> usize {
        self.0.len()
    }

    fn add_product(&self, y: &mut Array<f64>, x: &Array<f64>) -> Result<()> {
        Ok(akern::for_each_index(y, op!(|i, y| *y += self.0[i] * x[i]))?)
    }

    fn add_transposed_product(&self, x: &mut Array<f64>, y: &Array<f64>) -> Result<()> {
        self.add_product(x, y)
    }
}

#[test]
fn each_rule_stops_an_operator_of_two_products() {
    let diagonal = |values: Vec<f64>| Diagonal(Device::cpu().upload(&values).unwrap());
    let (operator, b) = (diagonal((1..=8).map(f64::from).collect()), [1.0; 8]);
    let stop = |options: Options<'_>| {
        options.solve(&operator, &b).map(|solution| (solution.stop, solution.iterations)).unwrap()
    };
    assert_eq!(stop(Options::new()), (Stop::Compatible, 8));
    assert_eq!(stop(Options::new().atol(0.0).btol(0.0)).0, Stop::CompatibleToPrecision);
    assert_eq!(stop(Options::new().atol(0.0).damp(1.0)).0, Stop::LeastSquaresToPrecision);
    assert_eq!(stop(Options::new().conlim(5.0)).0, Stop::ConditionLimit);
    assert_eq!(stop(Options::new().max_iterations(3)), (Stop::IterationLimit, 3));
    let until_second = |progress: &akern_lsqr::Progress| {
        if progress.iteration < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    assert_eq!(stop(Options::new().on_iteration(until_second)), (Stop::Requested, 2));
    assert!(
        Options::new()
            .scale_columns()
            .solve(&operator, &b)
            .unwrap_err()
            .to_string()
            .contains("gives no norms")
    );

    // After as many iterations as there are columns, the estimates are exact.
    let solution = akern_lsqr::solve(&operator, &b).unwrap();
    let (norm, inverse) = (204f64.sqrt(), (1..=8).map(|value| 1.0 / f64::from(value)).collect::<Vec<_>>());
    let (last, inverse_norm) = (solution.history[7], inverse.iter().copied().fold(0.0, f64::hypot));
    assert_close(&x_of(&solution), &inverse, 1e-12, "x");
    assert_close(
        &[last.matrix_norm, last.condition, last.solution_norm],
        &[norm, norm * inverse_norm, inverse_norm],
        1e-9,
        "estimates",
    );

    let error = akern_lsqr::solve(&diagonal(vec![1.0, f64::NAN]), &[1.0, 1.0]).unwrap_err();
    assert!(matches!(error, Error::NotFinite { iteration: 0, .. }), "{error}");
}

#[test]
fn standard_errors_are_right_once_every_direction_is_explored() {
    let (shape, b) = ([40, 5], vector(8, 40));
    let entries = random_entries(4, shape, 150);
    let x = dense::least_squares(5, &entries, &b, 0.0);
    let residual =
        dense::add_product(&entries, b.iter().map(|b| -b).collect(), &x).into_iter().fold(0.0, f64::hypot);
    let covariance = dense::normal_inverse(5, &entries, 0.0);
    for size in [1.0, 1e200, 1e-200] {
        let sized: Vec<_> = entries.iter().map(|&(row, column, value)| (row, column, value * size)).collect();
        let expected: Vec<f64> = (0..5).map(|j| residual * (covariance[j][j] / 35.0).sqrt() / size).collect();
        for options in [Options::new(), Options::new().scale_columns()] {
            let errors = on_cpu(shape, &sized, &b, options.max_iterations(5)).unwrap().rough_standard_errors;
            assert_close(&errors.download().unwrap(), &expected, 1e-9, format_args!("A of {size:e}"));
        }
    }
}

#[test]
fn any_thread_count_gives_the_same_bits() {
    let (shape, b) = ([20_000, 300], vector(9, 20_000));
    let entries = random_entries(5, shape, 80_000);
    let [one, three, many] = [1, 3, 64].map(|threads| {
        on_threads(threads, || x_of(&on_cpu(shape, &entries, &b, Options::new().max_iterations(4)).unwrap()))
    });
    assert!(one == three && one == many);
}

#[test]
fn threads_share_a_matrix() {
    // In lines, and in stripes.
    for (shape, count) in [([700, 900], 3000), ([8571, 40], 60_000)] {
        let matrix =
            SparseMatrix::from_entries(&Device::cpu(), shape, &random_entries(6, shape, count)).unwrap();
        let solve =
            |seed| x_of(&Options::new().max_iterations(4).solve(&matrix, &vector(seed, shape[0])).unwrap());
        let together: Vec<_> = on_threads(4, || (0..8).into_par_iter().map(solve).collect());
        assert!(together == (0..8).map(solve).collect::<Vec<_>>(), "{shape:?}");
    }
}
