//! NumPy's .npy files, versions 1 to 3, for arrays of plain numbers.

mod dtype;
mod header;
mod literal;

pub use dtype::{Class, Dtype};
pub use header::Header;

use akern::{Array, Device};
use akern_cli::host;
use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

/// Bytes to spare may be further arrays, which writing over the input would destroy.
const SEVERAL_ARRAYS: &str = "the file holds more than one array's data";

/// The contents of a file.
pub struct Npy {
    pub header: Header,
    /// The elements, in the host's byte order. As an array on the CPU, it is aligned for any of them.
    pub data: Array<u8>,
}

impl Npy {
    /// The file, at the start of its data, and its header.
    pub fn open(path: &Path) -> Result<(File, Header)> {
        let mut file = File::open(path)?;
        let header = Header::read(&mut file)?;
        let (needed, metadata) = (header.data_bytes()?, file.metadata()?);
        // A pipe has no size to check ahead. Its array is still safe to make: untouched zeros cost nothing.
        if metadata.is_file() {
            check_size(&header, needed, metadata.len().saturating_sub(file.stream_position()?))?;
        }
        Ok((file, header))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let (mut file, header) = Self::open(path)?;
        let needed = header.data_bytes()?;
        let mut data = Device::cpu().zeros(needed)?;
        let bytes = host::slice_mut(&mut data);
        check_size(&header, needed, read_up_to(&mut file, bytes)? as u64)?;
        // A pipe may never end, so what is left of it is not counted.
        let is_over = read_up_to(&mut file, &mut [0])? == 0;
        ensure!(is_over, "{SEVERAL_ARRAYS}: {header} needs {needed} bytes, and more follow the header");
        swap_if_big_endian(header.dtype, bytes);
        Ok(Self { header, data })
    }

    pub fn write(mut self, out: &mut impl Write) -> io::Result<()> {
        let bytes = host::slice_mut(&mut self.data);
        swap_if_big_endian(self.header.dtype, bytes);
        out.write_all(&self.header.to_bytes())?;
        out.write_all(bytes)
    }
}

fn check_size(header: &Header, needed: usize, found: u64) -> Result<()> {
    let complaint = match found.cmp(&(needed as u64)) {
        std::cmp::Ordering::Equal => return Ok(()),
        std::cmp::Ordering::Less => "the file is truncated",
        std::cmp::Ordering::Greater => SEVERAL_ARRAYS,
    };
    bail!("{complaint}: {header} needs {needed} bytes, and {found} follow the header")
}

/// Fills as much of `buffer` as the input allows, and returns how much that is.
fn read_up_to(input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// akern builds only for little-endian hosts.
pub fn swap_if_big_endian(dtype: Dtype, bytes: &mut [u8]) {
    fn swap<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.par_iter_mut().for_each(|element| element.reverse());
    }
    match (dtype.is_big_endian, dtype.size) {
        (true, 2) => swap::<2>(bytes),
        (true, 4) => swap::<4>(bytes),
        (true, 8) => swap::<8>(bytes),
        _ => {}
    }
}
