//! Everything that can go wrong.

use std::borrow::Cow;
use std::fmt;

/// The result of anything in akern that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The device stays usable after any of these, except perhaps [`Error::Driver`].
///
/// Code on top of akern may build those variants that are about arguments or memory. The others may gain fields.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two lengths that must be equal are not.
    #[error("the length of {what} is {found}, but must be {expected}")]
    LengthMismatch {
        /// The argument at fault.
        what: &'static str,
        /// The length that it should have.
        expected: usize,
        /// The length that it has.
        found: usize,
    },
    /// One call was given things that live on two devices. Slices and `Vec`s live on `cpu`.
    #[error("the arguments are on two devices, {expected} and {found}: copy one to the other's device")]
    DeviceMismatch {
        /// The name of the device that the call runs on.
        expected: Box<str>,
        /// The name of the other.
        found: Box<str>,
    },
    /// An allocation failed.
    #[error("out of memory on {device}: {}", shortage(*requested, *limit))]
    OutOfMemory {
        /// The device's name.
        device: Box<str>,
        /// The bytes asked for; `usize::MAX` if their number overflows; or 0 if the driver wanted some for itself.
        requested: usize,
        /// The most bytes that could have been given, where that is known.
        limit: Option<usize>,
    },
    /// No device has this name.
    #[error("there is no device named {name:?}; the devices here are {}", known.join(", "))]
    #[non_exhaustive]
    UnknownDevice {
        /// The name asked for.
        name: Box<str>,
        /// The names that exist.
        known: Box<[String]>,
    },
    /// The back end is not in this build, or found no driver or no device.
    #[error("the {backend} back end is absent: {reason}")]
    #[non_exhaustive]
    BackendAbsent {
        /// Its name, such as `opencl`.
        backend: &'static str,
        /// Why, and which devices exist instead.
        reason: Box<str>,
    },
    /// A range does not lie within its array or axis.
    #[error("the range {start}..{end} does not fit in length {len}")]
    InvalidRange {
        /// Its first index.
        start: usize,
        /// One past its last index.
        end: usize,
        /// The length that it should fit in.
        len: usize,
    },
    /// A shape, a stride or an axis does not suit its array.
    #[error("invalid shape: {0}")]
    InvalidShape(Box<str>),
    /// An argument other than a length, range or shape makes no sense.
    #[error("invalid argument: {0}")]
    InvalidArgument(Box<str>),
    /// A workgroup has more items than the device allows for this kernel.
    #[error("a workgroup of {requested} items is too large for {device}: the limit is {limit}")]
    #[non_exhaustive]
    GroupTooLarge {
        /// The device's name.
        device: Box<str>,
        /// The items asked for.
        requested: usize,
        /// The most that are allowed.
        limit: usize,
    },
    /// A workgroup needs more local memory than the device has.
    #[error("a workgroup needs {requested} bytes of local memory: the limit on {device} is {limit}")]
    #[non_exhaustive]
    TooMuchLocalMemory {
        /// The device's name.
        device: Box<str>,
        /// The bytes asked for.
        requested: usize,
        /// The most that are allowed.
        limit: usize,
    },
    /// A launch makes no sense, as with a group of no items.
    #[error("invalid launch: {0}")]
    InvalidLaunch(Box<str>),
    /// The device cannot do what the code asks.
    #[error("{0}")]
    Unsupported(Box<str>),
    /// The device's compiler refused a kernel.
    #[error("kernel `{kernel}` failed to compile:\n{log}")]
    #[non_exhaustive]
    Compile {
        /// The kernel's name.
        kernel: Box<str>,
        /// What the compiler said.
        log: Box<str>,
    },
    /// A call to the device's driver failed.
    #[error("the driver of {device} failed: {message}")]
    #[non_exhaustive]
    Driver {
        /// The device's name.
        device: Box<str>,
        /// The call and its error code.
        message: Box<str>,
    },
    /// A download found bits that are no value of a `bool` or an enum.
    #[error("element {index} of the download is not a valid `{type_name}`")]
    #[non_exhaustive]
    InvalidValue {
        /// The first such element, counted from the start of the download.
        index: usize,
        /// The element type.
        type_name: &'static str,
    },
    /// A work-item faulted.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The [`check`](crate::check) device found a mistake that other devices do not report, such as a data race.
    #[error(transparent)]
    Finding(#[from] crate::check::Finding),
}

// Every call returns a `Result`, so a variant that outgrows this must box its fields.
const _: () = assert!(size_of::<Result<()>>() <= 48);

impl Error {
    /// Fails unless `what` has the `expected` length.
    #[inline]
    pub(crate) fn check_length(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Self::LengthMismatch { what, expected, found }) }
    }
}

#[doc(hidden)]
impl From<akern_ir::Error> for Error {
    fn from(error: akern_ir::Error) -> Self {
        Self::Unsupported(error.to_string().into())
    }
}

fn shortage(requested: usize, limit: Option<usize>) -> String {
    match (requested, limit) {
        (usize::MAX, _) => "the size in bytes overflows".into(),
        (_, Some(limit)) => format!("{requested} bytes were asked for, and the limit is {limit}"),
        (0, None) => "the driver has too little for its own needs".into(),
        (_, None) => format!("{requested} bytes were asked for"),
    }
}

/// What a work-item did wrong, and where. When several fault in one launch, this is one of them.
///
/// ```
/// use akern::{Error, FaultCause};
///
/// let Err(Error::Fault(fault)) = akern::gather(&[10, 20, 30], &[2u32, 7]) else { unreachable!() };
/// assert_eq!((fault.kernel(), fault.item()), ("gather", 1));
/// assert_eq!(fault.cause(), &FaultCause::IndexOutOfRange { index: 7, len: 3 });
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kernel: String,
    file: &'static str,
    line: u32,
    item: usize,
    group: Option<usize>,
    cause: FaultCause,
    /// More lines for the message.
    note: String,
}

/// Why a work-item faulted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultCause {
    /// It indexed past the end of an array.
    IndexOutOfRange {
        /// The index that it used.
        index: usize,
        /// The length of the array.
        len: usize,
    },
    /// It failed an assertion, panicked or divided by zero.
    Message(Cow<'static, str>),
    /// It reached a barrier that others of its workgroup did not.
    DivergentBarrier,
}

impl Fault {
    #[cold]
    pub(crate) fn new(
        kernel: &str,
        file: &'static str,
        line: u32,
        item: usize,
        group: Option<usize>,
        cause: FaultCause,
    ) -> Self {
        Self(Box::new(Details { kernel: kernel.into(), file, line, item, group, cause, note: String::new() }))
    }

    /// The same fault, with `note` at the end of its message.
    pub(crate) fn with_note(mut self, note: &str) -> Self {
        self.0.note = note.into();
        self
    }

    /// The same fault, under another name.
    pub(crate) fn in_kernel(mut self, kernel: &str) -> Self {
        self.0.kernel = kernel.into();
        self
    }

    /// The name of the kernel, or of the algorithm that launched it.
    pub fn kernel(&self) -> &str {
        &self.0.kernel
    }

    /// The Rust source file, as `file!()` gives it.
    pub fn file(&self) -> &str {
        self.0.file
    }

    /// The line in that file, from 1.
    pub fn line(&self) -> u32 {
        self.0.line
    }

    /// The work-item's linear index in the whole range.
    pub fn item(&self) -> usize {
        self.0.item
    }

    /// The linear index of its workgroup. Closures on the CPU have none.
    pub fn group(&self) -> Option<usize> {
        self.0.group
    }

    /// What it did wrong.
    pub fn cause(&self) -> &FaultCause {
        &self.0.cause
    }
}

impl fmt::Display for FaultCause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IndexOutOfRange { index, len } => {
                write!(out, "index {index} is out of range for length {len}")
            }
            Self::Message(text) => out.write_str(text),
            Self::DivergentBarrier => out.write_str("only some items of the workgroup reach a barrier"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kernel, file, line, item, group, cause, note } = &*self.0;
        write!(out, "{cause}, at {file}:{line} in kernel `{kernel}`, work-item {item}")?;
        group.map_or(Ok(()), |group| write!(out, " of workgroup {group}"))?;
        out.write_str(note)
    }
}

impl std::error::Error for Fault {}
