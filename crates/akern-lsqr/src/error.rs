//! Everything that can go wrong.

use std::path::PathBuf;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A solver that stops short of its tolerances has not failed: see [`Stop`](crate::Stop).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Memory, the device or a kernel failed.
    #[error(transparent)]
    Device(#[from] akern::Error),
    /// Another rank failed, or the ranks disagree.
    #[error(transparent)]
    Ranks(#[from] akern_mpi::Error),
    /// A matrix, a vector or a setting makes no sense. The message says where.
    #[error("{0}")]
    InvalidInput(Box<str>),
    /// The operator gave an infinity or a NaN.
    #[error(
        "iteration {iteration} gave a number that is not finite: the operator holds one, or the solution overflows"
    )]
    #[non_exhaustive]
    NotFinite {
        /// From 1; 0 is the start.
        iteration: usize,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A file is damaged, foreign, or of another problem.
    #[error("{}: at byte {offset}: {message}", path.display())]
    #[non_exhaustive]
    Format {
        /// The file.
        path: PathBuf,
        /// Where the field or the record at fault starts.
        offset: u64,
        /// What is wrong there.
        message: Box<str>,
    },
}

/// Returns [`Error::InvalidInput`] with this message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::InvalidInput(format!($($message)+).into()));
        }
    };
}
pub(crate) use ensure;
