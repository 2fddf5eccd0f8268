//! A general sparse matrix.

mod lines;
mod stripes;

use crate::error::ensure;
use crate::operator::{add_transposed_by_sweep, check_vectors, two_sweeps};
use crate::{Operator, Result, host};
use akern::{Array, Device};
use lines::{Compressed, Lines};
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use stripes::Stripes;

/// A sparse matrix of `f64` on a device, with fewer than 2³² rows and columns.
///
/// Threads may share one. Its products then take turns, since they use the same working memory.
pub struct SparseMatrix {
    device: Device,
    rows: usize,
    layout: Layout,
    column_norms: Vec<f64>,
}

/// How Aᵀ·p is added up with no atomics, so that every run gives the same bits.
enum Layout {
    /// From a second copy of the entries, by column. It has as much parallel work as there are entries.
    Lines { by_row: Box<Lines>, by_column: Box<Lines> },
    /// In the same sweep as A·v, by a few long-running items.
    Stripes(Box<Stripes>),
}

impl SparseMatrix {
    /// The matrix of `[rows, columns]` that has these entries: row, column and value, counted from 0, in any order.
    /// Entries at one place are added.
    ///
    /// # Errors
    ///
    /// An entry is outside the matrix or is not finite; the matrix is too large; or there is too little memory.
    pub fn from_entries(
        device: &Device,
        [rows, columns]: [usize; 2],
        entries: &[(usize, usize, f64)],
    ) -> Result<Self> {
        let most = u32::MAX as usize;
        ensure!(
            rows <= most && columns <= most,
            "the matrix is {rows} by {columns}, and the limit for each is {most}"
        );
        for &(row, column, value) in entries {
            let place = format_args!("the entry at row {row} and column {column}, counted from 0,");
            ensure!(row < rows && column < columns, "{place} is outside a matrix of {rows} by {columns}");
            ensure!(value.is_finite(), "{place} is {value}");
        }
        let by_row = Compressed::new(rows, entries.iter().copied())?;
        let column_norms = column_norms(columns, &by_row)?;
        let layout = match Stripes::new(device, &by_row, columns)? {
            Some(stripes) => Layout::Stripes(stripes.into()),
            None => {
                let swapped = by_row.entries().map(|(row, column, value)| (column, row, value));
                let by_column = Lines::new(device, Compressed::new(columns, swapped)?)?;
                Layout::Lines { by_row: Lines::new(device, by_row)?.into(), by_column: by_column.into() }
            }
        };
        Ok(Self { device: device.clone(), rows, layout, column_norms })
    }
}

/// Working memory is written before it is read, so a panic leaves nothing wrong in it.
///
/// Under it, call only launches and algorithms with no `Scratch`. Those run none of rayon's other jobs while they wait,
/// and such a job might lock it again.
fn lock<T>(scratch: &Mutex<T>) -> MutexGuard<'_, T> {
    scratch.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Each column is summed in units of its largest entry, so that no square overflows or vanishes.
fn column_norms(columns: usize, matrix: &Compressed) -> Result<Vec<f64>> {
    let mut sums: Vec<[f64; 2]> = host::zeros(columns)?;
    for (_, column, value) in matrix.entries() {
        sums[column][0] = sums[column][0].max(value.abs());
    }
    for (_, column, value) in matrix.entries().filter(|entry| entry.2 != 0.0) {
        sums[column][1] += (value / sums[column][0]).powi(2);
    }
    Ok(sums.into_iter().map(|[largest, squares]| largest * squares.sqrt()).collect())
}

impl Operator for SparseMatrix {
    fn device(&self) -> &Device {
        &self.device
    }

    fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        self.column_norms.len()
    }

    fn add_product(&self, y: &mut Array<f64>, x: &Array<f64>) -> Result<()> {
        check_vectors(self, y, &[x])?;
        match &self.layout {
            Layout::Lines { by_row, .. } => by_row.add_product(y, x),
            Layout::Stripes(stripes) => stripes.add_product(y, x),
        }
    }

    fn add_transposed_product(&self, x: &mut Array<f64>, y: &Array<f64>) -> Result<()> {
        check_vectors(self, y, &[x])?;
        match &self.layout {
            Layout::Lines { by_column, .. } => by_column.add_product(x, y),
            Layout::Stripes(_) => add_transposed_by_sweep(self, x, y),
        }
    }

    fn sweep(&self, p: &mut Array<f64>, t: &mut Array<f64>, v: &Array<f64>, keep: f64) -> Result<f64> {
        check_vectors(self, p, &[t, v])?;
        match &self.layout {
            Layout::Lines { .. } => two_sweeps(self, p, t, v, keep),
            Layout::Stripes(stripes) => stripes.sweep(p, t, v, keep),
        }
    }

    fn column_norms(&self) -> Result<Option<Array<f64>>> {
        Ok(Some(self.device.upload(&self.column_norms)?))
    }
}

impl fmt::Debug for SparseMatrix {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "SparseMatrix({} by {} on {})", self.rows(), self.columns(), self.device)
    }
}
