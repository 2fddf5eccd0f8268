#![doc = include_str!("../docs/mpi.md")]

mod call;
mod error;
mod file;
mod options;
mod ranks;
mod reduce;
mod sort;
mod splitters;
mod transport;

pub use error::{Error, Result};
#[doc(hidden)]
pub use file::follow_links;
pub use file::write_file;
/// The `mpi` crate, in the version whose communicators [`Ranks::new`] takes.
#[cfg(feature = "mpi")]
pub use mpi;
pub use options::Options;
pub use ranks::Ranks;
pub use reduce::{exact_sum, exclusive_scan, reduce, scan, sum_across};
pub use sort::{
    Phase, SorterResult, Statistics, sort, sort_by, sort_by_key, sort_by_with, sort_pairs, sort_with,
};
