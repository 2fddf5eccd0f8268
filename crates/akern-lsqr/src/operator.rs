//! What the solver needs of a matrix.

use crate::Result;
use akern::{Array, Device, op};
use akern_mpi::Ranks;

/// A matrix A, known by what it does to vectors on its device.
///
/// The two products are enough. An operator that can do both in one pass over its data overrides
/// [`sweep`](Self::sweep), and its iterations take half as long.
///
/// ```
/// use akern::{Array, Device, op};
/// use akern_lsqr::{Operator, Result};
///
/// struct Diagonal(Array<f64>);
///
/// impl Operator for Diagonal {
///     fn device(&self) -> &Device {
///         self.0.device()
///     }
///
///     fn rows(&self) -> usize {
///         self.0.len()
///     }
///
///     fn columns(&self) -> usize {
///         self.0.len()
///     }
///
///     fn add_product(&self, y: &mut Array<f64>, x: &Array<f64>) -> Result<()> {
///         Ok(akern::for_each_index(y, op!(|i, y| *y += self.0[i] * x[i]))?)
///     }
///
///     fn add_transposed_product(&self, x: &mut Array<f64>, y: &Array<f64>) -> Result<()> {
///         self.add_product(x, y)
///     }
/// }
///
/// let diagonal = Diagonal(Device::cpu().upload(&[2.0, 4.0])?);
/// let x = akern_lsqr::solve(&diagonal, &[2.0, 2.0])?.x.download()?;
/// assert!((x[0] - 1.0).abs() < 1e-9 && (x[1] - 0.5).abs() < 1e-9);
/// # Ok::<(), akern_lsqr::Error>(())
/// ```
pub trait Operator {
    /// Where its vectors are.
    fn device(&self) -> &Device;

    /// The number of rows, or of those on this rank.
    fn rows(&self) -> usize;

    /// The number of columns, or of those on this rank.
    fn columns(&self) -> usize;

    /// y ← y + A·x.
    ///
    /// # Errors
    ///
    /// A vector has the wrong length or device, or the device fails.
    fn add_product(&self, y: &mut Array<f64>, x: &Array<f64>) -> Result<()>;

    /// x ← x + Aᵀ·y.
    ///
    /// # Errors
    ///
    /// As [`add_product`](Self::add_product).
    fn add_transposed_product(&self, x: &mut Array<f64>, y: &Array<f64>) -> Result<()>;

    /// p ← A·v + `keep`·p, and then t ← Aᵀ·p. It returns the sum of the squares of the new p.
    ///
    /// # Errors
    ///
    /// As [`add_product`](Self::add_product).
    fn sweep(&self, p: &mut Array<f64>, t: &mut Array<f64>, v: &Array<f64>, keep: f64) -> Result<f64> {
        two_sweeps(self, p, t, v, keep)
    }

    /// The 2-norm of each column, if it can tell. [`Options::scale_columns`](crate::Options::scale_columns) needs them.
    ///
    /// # Errors
    ///
    /// Too little memory.
    fn column_norms(&self) -> Result<Option<Array<f64>>> {
        Ok(None)
    }

    /// How it is spread over ranks, if it is. Each of its methods is then a call that all ranks make together: it must
    /// give whole results, and must leave no rank waiting when another fails.
    fn distribution(&self) -> Option<Distribution<'_>> {
        None
    }
}

/// How an [`Operator`] is spread over ranks. Each has rows and columns of its own, and after those, some that all have.
#[derive(Clone, Copy, Debug)]
pub struct Distribution<'a> {
    pub(crate) ranks: &'a Ranks,
    pub(crate) shared_rows: usize,
    pub(crate) shared_columns: usize,
}

impl<'a> Distribution<'a> {
    /// The last `shared_rows` rows and `shared_columns` columns of each rank are the same ones on all.
    pub fn new(ranks: &'a Ranks, shared_rows: usize, shared_columns: usize) -> Self {
        Self { ranks, shared_rows, shared_columns }
    }
}

/// [`Operator::sweep`] from the two products.
pub(crate) fn two_sweeps(
    operator: &(impl Operator + ?Sized),
    p: &mut Array<f64>,
    t: &mut Array<f64>,
    v: &Array<f64>,
    keep: f64,
) -> Result<f64> {
    let team = crate::team::Team::of(operator.distribution());
    team.agree(prepare(p, t, keep))?;
    team.agree(operator.add_product(p, v))?;
    team.agree(operator.add_transposed_product(t, p))?;
    team.sum_of_squares(p, team.shared_rows, 1.0)
}

fn prepare(p: &mut Array<f64>, t: &mut Array<f64>, keep: f64) -> Result<()> {
    akern::for_each_index(p, op!(|_, p| *p *= keep))?;
    Ok(akern::fill(t, 0.0)?)
}

/// Checks vectors that have an element for each row, and those that have one for each column.
pub(crate) fn check_vectors(
    operator: &dyn Operator,
    of_rows: &Array<f64>,
    of_columns: &[&Array<f64>],
) -> Result<()> {
    let rows = [("the vector of the rows", operator.rows(), of_rows)];
    let columns = of_columns.iter().map(|&vector| ("the vector of the columns", operator.columns(), vector));
    for (what, expected, vector) in rows.into_iter().chain(columns) {
        if vector.len() != expected {
            return Err(akern::Error::LengthMismatch { what, expected, found: vector.len() }.into());
        }
        if vector.device() != operator.device() {
            let (expected, found) = (operator.device().name().into(), vector.device().name().into());
            return Err(akern::Error::DeviceMismatch { expected, found }.into());
        }
    }
    Ok(())
}

/// [`Operator::add_transposed_product`] for an operator that has a sweep of its own.
pub(crate) fn add_transposed_by_sweep(
    operator: &dyn Operator,
    x: &mut Array<f64>,
    y: &Array<f64>,
) -> Result<()> {
    let team = crate::team::Team::of(operator.distribution());
    let zeros = || operator.device().zeros(operator.columns());
    let allocate = || Ok((y.try_clone()?, zeros()?, zeros()?));
    let (mut p, mut t, v) = team.agree(check_vectors(operator, y, &[x]).and_then(|()| allocate()))?;
    operator.sweep(&mut p, &mut t, &v, 1.0)?;
    Ok(akern::for_each_index(x, op!(|j, x| *x += t[j]))?)
}
