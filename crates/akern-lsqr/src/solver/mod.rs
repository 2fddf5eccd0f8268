//! LSQR, after Paige and Saunders, "LSQR: An Algorithm for Sparse Linear Equations and Sparse Least Squares", 1982.
//!
//! It departs from that paper in two ways. The vector u is never normalised, so that one sweep over the matrix does
//! both products (`iteration.rs`). And damping is a block of rows of its own, and not a rotation, so that it applies to
//! x itself whatever the starting guess and the scaling of the columns.

mod checkpoint;
mod iteration;
mod options;
mod outcome;

pub use options::Options;
pub use outcome::{Progress, Solution, Stop};

use crate::team::Team;
use crate::{Operator, Result};
use akern::AsView;
use iteration::Lsqr;
use std::time::Instant;

/// Finds the x that minimises ‖A·x − b‖, with the default [`Options`]. `b` may be on any device.
///
/// The same input on the same device and ranks gives the same bits on every run, and on the CPU for any thread count.
///
/// # Errors
///
/// `b` has the wrong length or holds an infinity or a NaN; or the operator, the device or another rank fails. Running
/// out of iterations is no error: see [`Solution::stop`].
///
/// # Examples
///
/// ```
/// let matrix = akern_lsqr::SparseMatrix::from_entries(&akern::Device::cpu(), [2, 1], &[(0, 0, 1.0), (1, 0, 1.0)])?;
/// let solution = akern_lsqr::solve(&matrix, &[1.0, 3.0])?;
/// assert!(solution.stop.is_converged());
/// assert!((solution.x.download()?[0] - 2.0).abs() < 1e-12);
/// # Ok::<(), akern_lsqr::Error>(())
/// ```
pub fn solve(operator: &dyn Operator, b: &(impl AsView<Element = f64> + ?Sized)) -> Result<Solution> {
    Options::new().solve(operator, b)
}

impl Options<'_> {
    /// [`solve`], with these options. Over ranks, all must give the same tolerances, damping and limits.
    ///
    /// # Errors
    ///
    /// As there; a setting is out of range; or the checkpoint is damaged, is of another problem or cannot be written.
    pub fn solve(
        self,
        operator: &dyn Operator,
        b: &(impl AsView<Element = f64> + ?Sized),
    ) -> Result<Solution> {
        self.run(operator, b.as_view())
    }

    fn run(mut self, operator: &dyn Operator, b: akern::View<'_, f64>) -> Result<Solution> {
        let team = Team::of(operator.distribution());
        team.agree(self.check())?;
        self.check_same_on_all_ranks(team)?;
        let mut lsqr = Lsqr::start(operator, b, &self)?;
        let problem = self.checkpoint.map(|_| checkpoint::Problem::of(&lsqr, b, &self)).transpose()?;
        let checkpoint = self.checkpoint.zip(problem);
        if let Some((path, problem)) = &checkpoint {
            checkpoint::resume(&mut lsqr, path, problem)?;
        }

        let limit = self.max_iterations.unwrap_or(lsqr.shape[1].saturating_mul(20).max(1000));
        let (mut saved_at, mut saved_iterations, mut is_requested) =
            (Instant::now(), lsqr.history.len(), false);
        let stop = loop {
            let out_of_time = (lsqr.history.len() >= limit).then_some(Stop::IterationLimit);
            let stop = lsqr.stop(&self).or(out_of_time).or(is_requested.then_some(Stop::Requested));
            if let Some((path, problem)) =
                checkpoint.as_ref().filter(|_| lsqr.history.len() > saved_iterations)
            {
                let is_due = team.gather(Ok(saved_at.elapsed() >= self.checkpoint_interval))?[0];
                if is_due || stop.is_some() {
                    checkpoint::save(&lsqr, path, problem)?;
                    (saved_at, saved_iterations) = (Instant::now(), lsqr.history.len());
                }
            }
            if let Some(stop) = stop {
                break stop;
            }
            let progress = lsqr.iterate()?;
            let wants_to_stop = self.callback.as_mut().is_some_and(|callback| callback(&progress).is_break());
            is_requested = team.gather(Ok(wants_to_stop))?.contains(&true);
        };
        lsqr.finish(b, self.start, stop)
    }
}
