//! The crates on top: across ranks, and least squares with an operator of one's own.

use akern::{Array, Device, op};
use akern_lsqr::gaia::{Matrix, Simulator};
use akern_lsqr::{Operator, Options, Result, Solution, SparseMatrix};
use akern_mpi::Ranks;
use std::ops::ControlFlow;

pub fn across(ranks: &Ranks, events: &mut Array<(u64, f32)>) -> akern_mpi::Result<(f64, Vec<usize>)> {
    let options = akern_mpi::Options::new().weight(2.0).exact();
    let (sorted, statistics) = options.sort_by_key(ranks, events, op!(|event| event.0))?;
    let last = akern_mpi::reduce(ranks, &sorted, (0, 0.0), op!(|_, b| b))?;
    akern_mpi::scan(ranks, akern::lazy(&sorted).map(op!(|event| event.0)), 0, op!(|a, b| a + b))?;
    let total = akern_mpi::exact_sum(ranks, akern::lazy(&sorted).map(op!(|event| event.1 * last.1)))?;
    Ok((total.round(), statistics.sizes))
}

pub fn shared(matrix: &SparseMatrix) -> impl Send + Sync {
    matrix
}

/// A new method of `Operator` must come with a default.
pub struct Diagonal(pub Array<f64>);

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

pub fn solve(ranks: &Ranks, diagonal: &Diagonal) -> Result<bool> {
    let device = ranks.device("best")?;
    let Solution { x, .. } = akern_lsqr::solve(diagonal, &[1.0, 2.0])?;
    let sparse = SparseMatrix::from_entries(&device, [2, 2], &[(0, 0, 1.0), (1, 1, 2.0)])?;
    let watch = Options::new().damp(0.1).start(&x).checkpoint("state");
    watch.on_iteration(|_| ControlFlow::Continue(())).solve(&sparse, &x)?;

    let system = Simulator::stars(8).observations(100).seed(1).simulate(ranks)?;
    let matrix = Matrix::new(ranks, &device, &system)?;
    Ok(Options::new().scale_columns().solve(&matrix, &system.arrays().b)?.stop.is_converged())
}
