//! The ranks that work together, and this one's place among them.

use crate::call::{Call, Signature, first_text};
use crate::transport::{Alone, Transport};
use crate::{Error, Result};
use akern::{Device, DeviceKind, Element, bytes};
use std::any::type_name;
use std::fmt;

/// The ranks of a communicator. Make it once, and pass it to each call.
///
/// Every rank must make the same calls on it in the same order, from a thread that may call MPI. Drop it before MPI is
/// finalised. If MPI itself fails, as when a rank is killed, it ends the whole job.
///
/// ```
/// let ranks = akern_mpi::Ranks::single(); // Under mpirun: Ranks::new(&universe.world())?
/// let device = ranks.agree(ranks.device("cpu"))?;
/// assert_eq!(ranks.gather(device.is_host())?, vec![true; ranks.size()]);
/// # Ok::<(), akern_mpi::Error>(())
/// ```
pub struct Ranks {
    transport: Box<dyn Transport>,
    /// This rank's number among those of its node.
    node_rank: usize,
    /// The ranks that may run on the same cores as this one, itself included.
    core_sharers: usize,
}

impl Ranks {
    /// The ranks of `communicator`, all of which call this together. It is duplicated, so that akern's messages never
    /// meet yours.
    ///
    /// # Errors
    ///
    /// It is an inter-communicator.
    #[cfg(feature = "mpi")]
    pub fn new(communicator: &impl mpi::traits::Communicator) -> Result<Self> {
        if communicator.test_inter() {
            return Err(Error::invalid("an inter-communicator has two groups of ranks: merge them first"));
        }
        let transport = crate::transport::Mpi::new(communicator.duplicate());
        let node = transport.node();
        let cores = allowed_cores().to_le_bytes();
        let core_sharers = node.gather(&cores).chunks(cores.len()).filter(|&other| other == cores).count();
        Ok(Self { transport: Box::new(transport), node_rank: node.rank(), core_sharers })
    }

    /// One rank. It needs no MPI, so the same code can run with and without.
    pub fn single() -> Self {
        Self { transport: Box::new(Alone), node_rank: 0, core_sharers: 1 }
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.transport.rank()
    }

    /// How many ranks there are.
    pub fn size(&self) -> usize {
        self.transport.size()
    }

    /// This rank's share of its node's cores, at least 1. Calls in this crate use that many threads, unless they are
    /// told otherwise. A rank that the launcher has bound to cores of its own gets all of those.
    pub fn threads(&self) -> usize {
        (std::thread::available_parallelism().map_or(1, usize::from) / self.core_sharers).max(1)
    }

    /// As [`Device::named`], but given `best` or a back end with no index, the ranks of a node take its GPUs in turn.
    /// It does not communicate, so pass the result to [`agree`](Self::agree).
    ///
    /// # Errors
    ///
    /// As there.
    pub fn device(&self, name: &str) -> Result<Device> {
        let first = Device::named(name)?;
        let kind = first.capabilities().kind();
        // All devices of CUDA and HIP are GPUs, or stand in for some.
        if name.contains(':') || !(kind == DeviceKind::Gpu || matches!(backend(&first), "cuda" | "hip")) {
            return Ok(first);
        }
        let of_backend = (0..).map_while(|index| Device::named(&format!("{}:{index}", backend(&first))).ok());
        let gpus: Vec<Device> = of_backend.filter(|device| device.capabilities().kind() == kind).collect();
        Ok(gpus.get(self.node_rank % gpus.len().max(1)).cloned().unwrap_or(first))
    }

    /// Makes the error of any rank the error of all: the others get [`Error::Remote`]. Use it on whatever may fail on
    /// one rank alone, such as reading a file, so that no rank is left waiting in its next call.
    ///
    /// # Errors
    ///
    /// This rank's own, or else that of the first rank that has one.
    pub fn agree<T, E: fmt::Display + From<Error>>(&self, result: Result<T, E>) -> Result<T, E> {
        let message = result.as_ref().err().map(|error| format!("{error:#}"));
        match first_text(self.transport(), message.as_deref()) {
            Some((rank, message)) if result.is_ok() => {
                Err(Error::Remote { rank, message: message.into() }.into())
            }
            _ => result,
        }
    }

    /// Waits until every rank has called it.
    pub fn barrier(&self) {
        self.transport.sum(&mut [0]);
    }

    /// The value of each rank, in their order.
    ///
    /// # Errors
    ///
    /// The ranks' types differ.
    pub fn gather<T: Element>(&self, value: T) -> Result<Vec<T>> {
        let mut call = Call::new(self.transport());
        call.open(&signature::<T>("gather"), Vec::new())?;
        let blocks = call.gather(bytes::encode(&[value])?)?;
        Ok(bytes::decode(&blocks.iter().collect::<Vec<_>>().concat(), self.size())?)
    }

    /// All the time that this rank has spent in akern's collectives on these ranks, waiting for slower ones included.
    pub fn collective_time(&self) -> std::time::Duration {
        self.transport.collective_time()
    }

    pub(crate) fn transport(&self) -> &dyn Transport {
        &*self.transport
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Ranks").field("rank", &self.rank()).field("size", &self.size()).finish()
    }
}

/// That of a function of one element type.
pub fn signature<T: Element>(function: &str) -> Signature {
    Signature {
        description: format!("`{function}` of {}", type_name::<T>()),
        layouts: [bytes::fingerprint::<T>(), 0],
    }
}

/// The name of the device's back end, such as `cuda`.
pub fn backend(device: &Device) -> &str {
    device.name().split(':').next().unwrap_or_default()
}

/// A hash of the cores that this process may use. It is the same for all where the system does not say.
#[cfg(feature = "mpi")]
fn allowed_cores() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let cores = status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap_or_default();
    cores.bytes().fold(0, |hash, byte| crate::call::mix(hash ^ u64::from(byte)))
}
