//! Everything that can go wrong.

/// The result of a call that all ranks make together.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. If it fails on one rank it fails on all, and the ranks can go on to make other calls.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This rank's arguments, memory or device failed.
    #[error(transparent)]
    Local(#[from] akern::Error),
    /// This rank's own sorter failed, panicked or left its elements out of order.
    #[error("the sorter failed: {0}")]
    Sorter(Box<str>),
    /// Another rank failed.
    #[error("rank {rank} failed: {message}")]
    #[non_exhaustive]
    Remote {
        /// The first such rank.
        rank: usize,
        /// The start of its error's message.
        message: Box<str>,
    },
    /// The ranks were given types or settings that must be the same, and are not.
    #[error("the ranks disagree: {0}")]
    Mismatch(Box<str>),
}

impl Error {
    pub(crate) fn invalid(message: impl Into<Box<str>>) -> Self {
        Self::Local(akern::Error::InvalidArgument(message.into()))
    }
}

/// So that [`Ranks::agree`](crate::Ranks::agree) takes the results of reading and writing.
impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
