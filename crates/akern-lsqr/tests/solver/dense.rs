//! The serial references.

use crate::{assert_close, vector};
use akern_lsqr::Operator;

pub type Entries = [(usize, usize, f64)];

/// The inverse of AᵀA + damp²I, by Gauss-Jordan elimination. It suits small, well-conditioned matrices.
pub fn normal_inverse(columns: usize, entries: &Entries, damp: f64) -> Vec<Vec<f64>> {
    let unit = |i: usize, size: f64| (0..columns).map(move |j| if i == j { size } else { 0.0 });
    let mut rows: Vec<Vec<f64>> =
        (0..columns).map(|i| unit(i, damp * damp).chain(unit(i, 1.0)).collect()).collect();
    for &(row, i, a) in entries {
        entries.iter().filter(|entry| entry.0 == row).for_each(|&(_, j, b)| rows[i][j] += a * b);
    }
    for pivot in 0..columns {
        let scaled: Vec<f64> = rows[pivot].iter().map(|value| value / rows[pivot][pivot]).collect();
        for row in &mut rows {
            let factor = row[pivot];
            row.iter_mut().zip(&scaled).for_each(|(value, other)| *value -= factor * other);
        }
        rows[pivot] = scaled;
    }
    rows.into_iter().map(|row| row[columns..].to_vec()).collect()
}

pub fn least_squares(columns: usize, entries: &Entries, b: &[f64], damp: f64) -> Vec<f64> {
    let projected = add_transposed_product(entries, vec![0.0; columns], b);
    normal_inverse(columns, entries, damp)
        .iter()
        .map(|row| row.iter().zip(&projected).map(|(a, b)| a * b).sum())
        .collect()
}

pub fn add_product(entries: &Entries, mut y: Vec<f64>, x: &[f64]) -> Vec<f64> {
    entries.iter().for_each(|&(row, column, value)| y[row] += value * x[column]);
    y
}

pub fn add_transposed_product(entries: &Entries, mut x: Vec<f64>, y: &[f64]) -> Vec<f64> {
    entries.iter().for_each(|&(row, column, value)| x[column] += value * y[row]);
    x
}

/// Checks each method of an operator against its entries.
pub fn check_operator(operator: &dyn Operator, entries: &Entries, name: &str) {
    let (device, rows, columns) = (operator.device(), operator.rows(), operator.columns());
    let (y, x, name) = (vector(1, rows), vector(2, columns), format!("{name} on {device}"));
    let upload = |vector: &[f64]| device.upload(vector).unwrap();

    let (mut p, mut t) = (upload(&y), upload(&vector(3, columns)));
    let squares = operator.sweep(&mut p, &mut t, &upload(&x), -0.75).unwrap();
    let expected = add_product(entries, y.iter().map(|y| -0.75 * y).collect(), &x);
    assert_close(&p.download().unwrap(), &expected, 1e-14, &name);
    assert_close(
        &t.download().unwrap(),
        &add_transposed_product(entries, vec![0.0; columns], &expected),
        1e-13,
        &name,
    );
    assert_close(&[squares], &[expected.iter().map(|p| p * p).sum()], 1e-13, &name);

    let (mut sum, mut transposed_sum) = (upload(&y), upload(&x));
    operator.add_product(&mut sum, &upload(&x)).unwrap();
    operator.add_transposed_product(&mut transposed_sum, &upload(&y)).unwrap();
    assert_close(&sum.download().unwrap(), &add_product(entries, y.clone(), &x), 1e-14, &name);
    assert_close(&transposed_sum.download().unwrap(), &add_transposed_product(entries, x, &y), 1e-13, &name);
    let error = operator.add_product(&mut sum, &upload(&vec![0.0; columns + 1])).unwrap_err();
    assert!(error.to_string().contains("the length of the vector of the columns"), "{error}");
}
