//! A system, or one rank's part of it, on the host.

use crate::Result;
use crate::error::ensure;
use std::fmt;
use std::ops::Range;

pub(super) const AXES: usize = 3;
/// The coefficients of one axis in a row: those of a cubic spline.
pub(super) const PER_AXIS: usize = 4;
pub(super) const MOST_ASTROMETRIC: usize = 5;
pub(super) const MOST_INSTRUMENTAL: usize = 6;

/// The unknowns of a whole system, and the coefficients in each row. Start from `Shape::default()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// The number of stars, on all ranks.
    pub stars: usize,
    /// The unknowns of each star, from 0 to 5. The default is 5.
    pub astrometric: usize,
    /// The unknowns of each of the three attitude axes; at least 4.
    pub knots: usize,
    /// The instrumental unknowns.
    pub instrument_columns: usize,
    /// How many of those each row has, from 0 to 6. The default is 6.
    pub instrumental: usize,
    /// Whether there is a global unknown, which every row has.
    pub global: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            stars: 0,
            astrometric: MOST_ASTROMETRIC,
            knots: PER_AXIS,
            instrument_columns: MOST_INSTRUMENTAL,
            instrumental: MOST_INSTRUMENTAL,
            global: false,
        }
    }
}

impl Shape {
    /// The coefficients in a row.
    pub fn width(&self) -> usize {
        self.astrometric + AXES * PER_AXIS + self.instrumental + usize::from(self.global)
    }

    /// The attitude, instrumental and global unknowns, which every rank has.
    pub fn shared_columns(&self) -> usize {
        AXES * self.knots + self.instrument_columns + usize::from(self.global)
    }

    /// All unknowns.
    pub fn columns(&self) -> usize {
        self.stars * self.astrometric + self.shared_columns()
    }

    /// The bytes that an observation takes: its coefficients, its known term and its indices.
    pub fn row_bytes(&self) -> usize {
        8 * (self.width() + 1) + 4 * (1 + self.instrumental)
    }

    pub(super) fn check(&self) -> Result<()> {
        let &Self { stars, astrometric, knots, instrument_columns, instrumental, .. } = self;
        ensure!(astrometric <= MOST_ASTROMETRIC, "a star has {astrometric} unknowns, and the limit is 5");
        ensure!(
            instrumental <= MOST_INSTRUMENTAL,
            "a row has {instrumental} instrumental coefficients, and the limit is 6"
        );
        ensure!(knots >= PER_AXIS, "an attitude axis has {knots} unknowns, and needs at least 4");
        ensure!(
            knots < 1 << 29 && instrument_columns < 1 << 29,
            "there are 2^29 or more knots or instrumental unknowns"
        );
        ensure!(stars < 1 << 40, "there are {stars} stars, and the limit is 2^40");
        Ok(())
    }
}

/// What a [`System`] is made of, for the stars of one rank. Start from `Arrays::default()`. Indices count from 0.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Arrays {
    /// The number of this rank's first star. The ranks' stars follow each other.
    pub first_star: usize,
    /// The row at which each star's observations start, from 0, and then the number of observations.
    pub star_starts: Vec<usize>,
    /// For each observation: its astrometric coefficients, four for each attitude axis, the instrumental, the global.
    pub coefficients: Vec<f64>,
    /// For each observation, the first of its four knots. It is the same on each axis.
    pub first_knots: Vec<u32>,
    /// For each observation, which instrumental unknown each of those coefficients is for.
    pub instrument_indices: Vec<u32>,
    /// The known terms: one for each observation, and then one for each constraint.
    pub b: Vec<f64>,
    /// The entries of all constraints, the same on every rank: constraint, column of the whole system, and value.
    pub constraints: Vec<(usize, usize, f64)>,
    /// The true value of this rank's unknowns, if it is known: those of its stars, and then the shared ones.
    pub solution: Option<Vec<f64>>,
}

/// The observations of one rank's stars, and the constraints. With one rank it is the whole system.
#[derive(Clone, PartialEq)]
pub struct System {
    shape: Shape,
    arrays: Arrays,
}

impl System {
    /// Checks the arrays, and keeps them with no copy.
    ///
    /// # Errors
    ///
    /// A length or an index does not suit the shape, or a number is not finite. The message says where.
    ///
    /// # Examples
    ///
    /// ```
    /// use akern_lsqr::gaia::{Arrays, Shape, System};
    ///
    /// // One star, seen once.
    /// let (mut shape, mut arrays) = (Shape::default(), Arrays::default());
    /// shape.stars = 1;
    /// arrays.star_starts = vec![0, 1];
    /// arrays.coefficients = vec![1.0; shape.width()];
    /// arrays.first_knots = vec![0];
    /// arrays.instrument_indices = vec![0, 1, 2, 3, 4, 5];
    /// arrays.b = vec![0.5];
    /// let system = System::new(shape, arrays)?;
    /// assert_eq!((system.observations(), system.columns()), (1, 23));
    /// # Ok::<(), akern_lsqr::Error>(())
    /// ```
    pub fn new(shape: Shape, arrays: Arrays) -> Result<Self> {
        shape.check()?;
        let system = Self { shape, arrays };
        system.check_lengths()?;
        system.check_values()?;
        Ok(system)
    }

    /// That of the whole system.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// This rank's part.
    pub fn arrays(&self) -> &Arrays {
        &self.arrays
    }

    /// Gives the arrays back.
    pub fn into_arrays(self) -> Arrays {
        self.arrays
    }

    /// The numbers of this rank's stars.
    pub fn stars(&self) -> Range<usize> {
        self.arrays.first_star..self.arrays.first_star + self.arrays.star_starts.len() - 1
    }

    /// The number of this rank's observations.
    pub fn observations(&self) -> usize {
        self.arrays.first_knots.len()
    }

    /// The number of constraints.
    pub fn constraints(&self) -> usize {
        self.arrays.b.len() - self.observations()
    }

    /// The number of this rank's unknowns: those of its stars, and then the shared ones.
    pub fn columns(&self) -> usize {
        self.star_columns() + self.shape.shared_columns()
    }

    /// The bytes of this rank's observations.
    pub fn bytes(&self) -> usize {
        self.observations() * self.shape.row_bytes()
    }

    /// Each coefficient, with its row on this rank and its column in the whole system. The constraints come last.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let (own, shared) = (self.star_columns(), self.shape.stars * self.shape.astrometric);
        let first = self.arrays.first_star * self.shape.astrometric;
        let whole = move |column: usize| if column < own { first + column } else { shared + column - own };
        let observed = self.rows().flat_map(move |(star, row)| {
            self.row(star, row).map(move |(column, value)| (row, whole(column), value))
        });
        observed.chain(
            self.arrays
                .constraints
                .iter()
                .map(|&(row, column, value)| (self.observations() + row, column, value)),
        )
    }

    pub(super) fn star_columns(&self) -> usize {
        self.stars().len() * self.shape.astrometric
    }

    /// The rows of this rank's `star`th star.
    pub(super) fn rows_of(&self, star: usize) -> Range<usize> {
        self.arrays.star_starts[star]..self.arrays.star_starts[star + 1]
    }

    /// The star and the row of each observation.
    pub(super) fn rows(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.stars().len()).flat_map(|star| self.rows_of(star).map(move |row| (star, row)))
    }

    pub(super) fn coefficients(&self, row: usize) -> &[f64] {
        &self.arrays.coefficients[row * self.shape.width()..][..self.shape.width()]
    }

    pub(super) fn instrument_indices(&self, row: usize) -> &[u32] {
        &self.arrays.instrument_indices[row * self.shape.instrumental..][..self.shape.instrumental]
    }

    /// The column on this rank and the value of each coefficient of a row.
    pub(super) fn row(&self, star: usize, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let (Shape { astrometric, knots, .. }, attitude) = (self.shape, self.star_columns());
        let knot = attitude + self.arrays.first_knots[row] as usize;
        let columns = (star * astrometric..(star + 1) * astrometric)
            .chain((0..AXES * PER_AXIS).map(move |at| knot + at / PER_AXIS * knots + at % PER_AXIS))
            .chain(
                self.instrument_indices(row)
                    .iter()
                    .map(move |&index| attitude + AXES * knots + index as usize),
            )
            .chain([self.columns() - 1]);
        columns.zip(self.coefficients(row).iter().copied())
    }

    /// Where this rank has a column of the whole system, if it does.
    pub(super) fn own_column(&self, column: usize) -> Option<usize> {
        match column.checked_sub(self.shape.stars * self.shape.astrometric) {
            Some(shared) => Some(self.star_columns() + shared),
            None => column
                .checked_sub(self.arrays.first_star * self.shape.astrometric)
                .filter(|&own| own < self.star_columns()),
        }
    }

    fn check_lengths(&self) -> Result<()> {
        let (Self { shape, arrays }, rows) = (self, self.observations());
        let starts = &arrays.star_starts;
        let are_in_order = starts.first() == Some(&0) && starts.is_sorted() && starts.last() == Some(&rows);
        ensure!(are_in_order, "star_starts must rise from 0 to the number of observations, {rows}");
        let (first, count, all) = (arrays.first_star, starts.len() - 1, shape.stars);
        ensure!(
            first <= all && count <= all - first,
            "there are {count} stars from number {first}, and the shape has {all}"
        );
        ensure!(
            arrays.b.len() >= rows,
            "b has {} elements, and there are {rows} observations",
            arrays.b.len()
        );
        ensure!(
            arrays.b.len().max(self.columns()) < u32::MAX as usize,
            "one rank must have under 2^32 rows and columns"
        );
        let lengths = [
            ("coefficients", arrays.coefficients.len(), rows * shape.width()),
            ("instrument_indices", arrays.instrument_indices.len(), rows * shape.instrumental),
            ("solution", arrays.solution.as_ref().map_or(self.columns(), Vec::len), self.columns()),
        ];
        for (name, found, needed) in lengths {
            ensure!(found == needed, "{name} has {found} elements, and needs {needed}");
        }
        Ok(())
    }

    fn check_values(&self) -> Result<()> {
        let Self { shape, arrays } = self;
        for (star, row) in self.rows() {
            let (star, at) = (arrays.first_star + star, row - arrays.star_starts[star]);
            let place = format_args!("observation {at} of star {star}, counted from 0,");
            let (knot, indices) = (arrays.first_knots[row] as usize, self.instrument_indices(row));
            ensure!(
                knot + PER_AXIS <= shape.knots,
                "{place} starts at knot {knot}, and there are {}",
                shape.knots
            );
            let fits = indices.iter().all(|&index| (index as usize) < shape.instrument_columns);
            ensure!(
                fits,
                "{place} has the instrumental indices {indices:?}, of {} unknowns",
                shape.instrument_columns
            );
            let values = self.coefficients(row);
            ensure!(
                values.iter().all(|value| value.is_finite()),
                "{place} has a coefficient that is not finite: {values:?}"
            );
            ensure!(arrays.b[row].is_finite(), "{place} has the known term {}", arrays.b[row]);
        }
        for &(row, column, value) in &arrays.constraints {
            let place = format_args!("the entry of constraint {row} at column {column}, counted from 0,");
            let (rows, columns) = (self.constraints(), shape.columns());
            ensure!(
                row < rows && column < columns,
                "{place} is outside the {rows} constraints in b, or the {columns} columns"
            );
            ensure!(value.is_finite(), "{place} is {value}");
        }
        for (row, value) in arrays.b[self.observations()..].iter().enumerate() {
            ensure!(value.is_finite(), "constraint {row}, counted from 0, has the known term {value}");
        }
        Ok(())
    }

    /// The first observation of each rank, counted in the whole system, and then their number.
    pub(super) fn check_parts(&self, ranks: &akern_mpi::Ranks) -> Result<Vec<usize>> {
        let Shape { stars, astrometric, knots, instrument_columns, instrumental, global } = self.shape;
        let (entries, has_solution) = (self.arrays.constraints.len(), self.arrays.solution.is_some());
        let common = [
            stars,
            astrometric,
            knots,
            instrument_columns,
            instrumental,
            global.into(),
            self.constraints(),
            entries,
            has_solution.into(),
        ];
        let parts = ranks.gather((common, self.stars().start, self.stars().end, self.observations()))?;
        let (mut next_star, mut first_rows) = (0, vec![0]);
        for (rank, &(common, first, end, rows)) in parts.iter().enumerate() {
            ensure!(
                common == parts[0].0,
                "ranks 0 and {rank} have systems of different shapes or constraints"
            );
            ensure!(
                first == next_star,
                "the stars of rank {rank} start at {first}, and should at {next_star}"
            );
            next_star = end;
            first_rows.push(first_rows[rank] + rows);
        }
        ensure!(next_star == stars, "the ranks have {next_star} stars, and the shape has {stars}");
        Ok(first_rows)
    }
}

impl fmt::Debug for System {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("System");
        fields
            .field("shape", &self.shape)
            .field("stars", &self.stars())
            .field("observations", &self.observations());
        fields.finish_non_exhaustive()
    }
}
