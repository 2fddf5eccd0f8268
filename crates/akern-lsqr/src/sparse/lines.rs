//! A matrix compressed by rows. Its transpose is the same with columns for rows, so both are called lines.

use super::lock;
use crate::Result;
use crate::host::{self, Resident};
use akern::{Array, Device, lazy, op};
use std::ops::Range;
use std::sync::Mutex;

/// On the host. The entries of a line ascend, and no two are at one place.
pub struct Compressed {
    /// Where each line starts, and then the end of the last.
    pub starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl Compressed {
    /// From line, index and value. Repeats are added in the order given.
    pub fn new(lines: usize, entries: impl Iterator<Item = (usize, usize, f64)> + Clone) -> Result<Self> {
        let mut starts = host::group_starts(lines, entries.clone().map(|(line, ..)| line))?;
        let (mut indices, mut values) =
            (host::zeros::<u32>(starts[lines])?, host::zeros::<f64>(starts[lines])?);
        for (line, index, value) in entries {
            (indices[starts[line]], values[starts[line]]) = (index as u32, value);
            starts[line] += 1;
        }

        // Each start is now the end of its line. The lines are sorted and closed up in place.
        let (mut read, mut written, mut line) = (0, 0, Vec::new());
        for start in &mut starts[..lines] {
            line.extend((read..*start).map(|at| (indices[at], values[at])));
            line.sort_by_key(|&(index, _)| index);
            (read, *start) = (*start, written);
            for repeats in line.chunk_by(|a, b| a.0 == b.0) {
                (indices[written], values[written]) =
                    (repeats[0].0, repeats.iter().map(|&(_, value)| value).sum());
                written += 1;
            }
            line.clear();
        }
        starts[lines] = written;
        indices.truncate(written);
        values.truncate(written);
        Ok(Self { starts, indices, values })
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        self.entries_of(0..self.starts.len() - 1)
    }

    pub fn entries_of(&self, lines: Range<usize>) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        lines.flat_map(move |line| {
            (self.starts[line]..self.starts[line + 1])
                .map(move |at| (line, self.indices[at] as usize, self.values[at]))
        })
    }
}

/// On a device.
pub struct Lines {
    starts: Resident<'static, usize>,
    indices: Resident<'static, u32>,
    values: Resident<'static, f64>,
    products: Mutex<Array<f64>>,
}

impl Lines {
    pub fn new(device: &Device, Compressed { starts, indices, values }: Compressed) -> Result<Self> {
        Ok(Self {
            products: Mutex::new(device.zeros(starts.len() - 1)?),
            starts: Resident::take(device, starts)?,
            indices: Resident::take(device, indices)?,
            values: Resident::take(device, values)?,
        })
    }

    /// A segmented reduction shares out the entries evenly, however long some lines are.
    pub fn add_product(&self, y: &mut Array<f64>, x: &Array<f64>) -> Result<()> {
        let (indices, values, products) =
            (self.indices.view(), self.values.view(), &mut *lock(&self.products));
        let terms = lazy((&indices, &values)).map(op!(|(index, value)| value * x[index as usize]));
        akern::segmented_reduce_into(products, terms, &self.starts.view(), 0.0, op!(|a, b| a + b))?;
        let products = &*products;
        Ok(akern::for_each_index(y, op!(|line, y| *y += products[line]))?)
    }
}
