//! Copies of any bytes. wgpu moves only whole words, and only between two buffers.

use super::ARRAY_USAGE;
use super::session::{Session, window};
use crate::Result;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use wgpu::{Buffer, BufferAsyncError, BufferUsages, CommandEncoder, SubmissionIndex};

/// The most bytes that are staged at once. The splice covers them with fewer than 65,536 groups.
const STAGE_BYTES: usize = 32 << 20;
const SPLICE_GROUP: usize = 256;

/// The words before the bytes in the splice's source: where they start, where they go, and how many they are.
const SPLICE_HEAD: usize = 16;

const SPLICE: &str = "
@group(0) @binding(0) var<storage> stage: array<u32>;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(256)
fn splice(@builtin(global_invocation_id) id: vec3<u32>) {
  let start = stage[1];
  let end = start + stage[2];
  let at = start / 4u + id.x;
  if 4u * at >= end { return; }
  var word = words[at];
  for (var byte = max(4u * at, start); byte < min(4u * at + 4u, end); byte++) {
    let staged = stage[0] + byte - start;
    word = insertBits(word, stage[staged / 4u] >> (staged % 4u * 8u), byte % 4u * 8u, 8u);
  }
  words[at] = word;
}
";

/// A buffer, and an offset into it.
type Place<'a> = (&'a Buffer, usize);

/// The start and the size of the words that hold some bytes.
fn covering(offset: usize, bytes: usize) -> (usize, usize) {
    (offset & !3, (offset % 4 + bytes).next_multiple_of(4))
}

/// The start and the size of each stage of `bytes`.
fn stages(bytes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..bytes).step_by(STAGE_BYTES).map(move |done| (done, STAGE_BYTES.min(bytes - done)))
}

pub(super) fn copy_words(encoder: &mut CommandEncoder, source: Place<'_>, target: Place<'_>, bytes: usize) {
    encoder.copy_buffer_to_buffer(source.0, source.1 as u64, target.0, target.1 as u64, bytes as u64);
}

/// A buffer that a submission fills, and that is then mapped for the host.
pub(super) struct Landing {
    buffer: Buffer,
    submission: SubmissionIndex,
    mapped: std::sync::Mutex<Receiver<Result<(), BufferAsyncError>>>,
}

impl Session {
    pub(super) fn landing_buffer(&self, bytes: usize) -> Result<Buffer> {
        self.buffer(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    /// Submits what `encode` records, which fills the [landing buffer](Self::landing_buffer) that it is given.
    pub(super) fn fetch(
        &self,
        buffer: Buffer,
        encode: impl FnOnce(&mut CommandEncoder, &Buffer),
    ) -> Result<Landing> {
        let (sender, mapped) = mpsc::channel();
        let submission = self.submit(|encoder| {
            encode(encoder, &buffer);
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |result| {
                _ = sender.send(result)
            });
        })?;
        Ok(Landing { buffer, submission, mapped: mapped.into() })
    }

    /// Waits for the bytes, and shows them to `look`. The buffer can then be used again.
    pub(super) fn land<T>(&self, landing: Landing, look: impl FnOnce(&[u8]) -> T) -> Result<(T, Buffer)> {
        let Landing { buffer, submission, mapped } = landing;
        // Whichever thread polls the device does the mapping, so another may be just about to.
        loop {
            let answer = crate::device::lock(&mapped).try_recv();
            match answer {
                Ok(result) => break result.map_err(|why| self.failed(why))?,
                Err(TryRecvError::Disconnected) => return Err(self.failed("a buffer was never mapped")),
                Err(TryRecvError::Empty) => self.wait(&submission, None).map(|_| std::thread::yield_now())?,
            }
        }
        let value = look(&buffer.get_mapped_range(..).map_err(|why| self.failed(why))?);
        self.checked(0, || buffer.unmap())?;
        Ok((value, buffer))
    }

    /// Waits for `bytes` of `source`, and hands them to `take` in parts, each with its offset among them.
    pub(super) fn read(
        &self,
        source: Place<'_>,
        bytes: usize,
        take: &mut dyn FnMut(usize, &[u8]),
    ) -> Result<()> {
        let mut stage = self.landing_buffer(bytes.min(STAGE_BYTES) + 8)?;
        for (done, part) in stages(bytes) {
            let (start, size) = covering(source.1 + done, part);
            let landing =
                self.fetch(stage, |encoder, stage| copy_words(encoder, (source.0, start), (stage, 0), size))?;
            stage = self.land(landing, |words| take(done, &words[source.1 % 4..][..part]))?.1;
        }
        Ok(())
    }

    pub(super) fn write(&self, source: &[u8], (target, offset): Place<'_>) -> Result<()> {
        let (head, rest) = source.split_at((offset.wrapping_neg() % 4).min(source.len()));
        let (words, tail) = rest.split_at(rest.len() & !3);
        let mut previous = None;
        for (done, part) in stages(words.len()) {
            let at = (offset + head.len() + done) as u64;
            let submission = self.submit(|_| self.queue.write_buffer(target, at, &words[done..][..part]))?;
            // wgpu holds a copy of each part until it has arrived.
            previous.replace(submission).map_or(Ok(true), |previous| self.wait(&previous, None))?;
        }
        for (edge, at) in [(head, offset), (tail, offset + source.len() - tail.len())] {
            if !edge.is_empty() {
                let word: [u8; 4] = std::array::from_fn(|byte| edge.get(byte).copied().unwrap_or(0));
                let stage = self.buffer(SPLICE_HEAD + 4, ARRAY_USAGE)?;
                self.splice(&stage, 0, (target, at), edge.len(), |_| {
                    self.queue.write_buffer(&stage, SPLICE_HEAD as u64, &word);
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn copy(&self, source: Place<'_>, target: Place<'_>, bytes: usize) -> Result<()> {
        let is_aligned = (source.1 | target.1).is_multiple_of(4);
        let direct = if is_aligned && source.0 != target.0 { bytes & !3 } else { 0 };
        if direct > 0 {
            self.submit(|encoder| copy_words(encoder, source, target, direct))?;
        }
        if direct == bytes {
            return Ok(());
        }
        let stage = self.buffer(SPLICE_HEAD + (bytes - direct).min(STAGE_BYTES) + 8, ARRAY_USAGE)?;
        for (done, part) in stages(bytes - direct) {
            let ((start, size), target) =
                (covering(source.1 + direct + done, part), (target.0, target.1 + direct + done));
            let fill = |encoder: &mut _| copy_words(encoder, (source.0, start), (&stage, SPLICE_HEAD), size);
            if is_aligned && part == size {
                self.submit(|encoder| {
                    fill(encoder);
                    copy_words(encoder, (&stage, SPLICE_HEAD), target, part);
                })?;
            } else {
                self.splice(&stage, source.1 % 4, target, part, fill)?;
            }
        }
        Ok(())
    }

    /// Copies `bytes` with a kernel, from `skip` bytes into what `fill` puts after the head of `stage`.
    fn splice(
        &self,
        stage: &Buffer,
        skip: usize,
        (target, offset): Place<'_>,
        bytes: usize,
        fill: impl FnOnce(&mut CommandEncoder),
    ) -> Result<()> {
        let pipeline = match self.splice.get() {
            Some(pipeline) => pipeline,
            // A failure is not kept, since it may be for want of memory.
            None => self.pipeline("splice", SPLICE, None).map(|new| self.splice.get_or_init(|| new))?,
        };
        let lead = offset % self.limits.min_storage_buffer_offset_alignment as usize;
        let head = [SPLICE_HEAD + skip, lead, bytes].map(|word| (word as u32).to_le_bytes());
        let buffers = [
            stage.as_entire_buffer_binding(),
            window(target, offset - lead, (lead + bytes).next_multiple_of(4)),
        ];
        let groups = covering(offset, bytes).1.div_ceil(4 * SPLICE_GROUP);
        self.submit(|encoder| {
            self.queue.write_buffer(stage, 0, head.as_flattened());
            fill(encoder);
            self.dispatch(encoder, pipeline, &buffers, [groups, 1, 1]);
        })
        .map(drop)
    }
}
