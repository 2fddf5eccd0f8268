//! The host's side of a kernel in generated source, which is the same for every driver: its calls and its reports.

use super::{Handle, Launch, Report};
use crate::{Error, Fault, FaultCause, Result};
use akern_ir::emit::status::{BYTES, FaultRecord, HEADER_BYTES, Header, printed};
use akern_ir::emit::{self, Dialect, Request, Source, c_source};
use akern_ir::{Cause, Features, Kernel};

/// A kernel as source text.
pub(super) struct Generated {
    pub name: String,
    pub source: Source,
}

impl Generated {
    pub fn new(kernel: &Kernel, dialect: Dialect, features: &Features) -> Result<Self> {
        Ok(Self { name: kernel.name.clone(), source: c_source(kernel, dialect, features)? })
    }

    /// The memories that a launch binds, and the driver's calls that cover it.
    pub fn calls<'a>(
        &self,
        launch: &Launch<'a>,
    ) -> Result<(&'a [&'a Handle], impl Iterator<Item = emit::Launch> + use<>)> {
        let source = &self.source;
        let invalid = |why: &dyn std::fmt::Display| {
            Error::InvalidLaunch(format!("kernel `{}`: {why}", self.name).into())
        };
        let (Some(uniform), Some(memories)) =
            (launch.bytes.get(..source.uniform_bytes), launch.memories.get(..source.buffers))
        else {
            return Err(invalid(&"it was given too few arguments"));
        };
        let widen = |extents: &[usize]| extents.iter().map(|&extent| extent as u64).collect::<Vec<_>>();
        let local_sizes = launch.local_bytes.iter().zip(&source.local_element_bytes);
        let local_lens: Vec<_> = local_sizes.map(|(bytes, &size)| bytes.div_ceil(size.max(1))).collect();
        let (range, group) = (widen(launch.range), widen(launch.group));
        // Each launch has a status buffer to itself, so its records need no tag.
        let request = Request { tag: 0, range: &range, group: &group, uniform, local_lens: &local_lens };
        Ok((memories, source.launches(&request).map_err(|why| invalid(&why))?))
    }

    /// An error that came once a part of a launch may have started, which must not pass for one that can be tried again.
    pub fn midway(&self, error: Error) -> Error {
        let Error::OutOfMemory { device, .. } = error else { return error };
        Error::Driver {
            device,
            message: format!("it ran out of memory while it started `{}`", self.name).into(),
        }
    }

    /// The size of its status buffer, unless it can neither fault nor print.
    pub fn status_bytes(&self) -> Option<usize> {
        match (self.source.prints.is_empty(), self.source.faults.is_empty()) {
            (false, _) => Some(BYTES),
            (true, false) => Some(HEADER_BYTES),
            (true, true) => None,
        }
    }

    /// What a launch on `device` has to tell, given the header of its status and the print records after that.
    pub fn report(&self, device: &str, header: &Header, records: &[u8]) -> Report {
        let mut lines: Vec<_> = printed(records).filter_map(|record| record.line(&self.source)).collect();
        if header.dropped_lines > 0 {
            lines.push(format!("[kernel `{}` printed {} more lines]", self.name, header.dropped_lines));
        }
        Report { error: header.fault.as_ref().map(|record| self.fault(device, record)), lines }
    }

    fn fault(&self, device: &str, record: &FaultRecord) -> Error {
        let Some(akern_ir::Fault { position, cause }) = record.fault(&self.source) else {
            let message = format!("kernel `{}` left a corrupt status", self.name);
            return Error::Driver { device: device.into(), message: message.into() };
        };
        let [index, len] = record.details.map(|detail| detail as usize);
        let cause = match cause {
            Cause::Index | Cause::UncheckedIndex => FaultCause::IndexOutOfRange { index, len },
            Cause::DivergentBarrier => FaultCause::DivergentBarrier,
            Cause::Message(text) => FaultCause::Message((*text).into()),
        };
        let (item, group) = (record.item as usize, Some(record.group as usize));
        Fault::new(&self.name, position.file, position.line, item, group, cause).into()
    }
}
