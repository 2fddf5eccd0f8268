//! The cache's folder: writing whole files, and deleting those that were used longest ago.

use super::CacheKey;
use super::entry::{Header, SUFFIX};
use crate::device::lock;
use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

/// A trim leaves this part of the limit free, so that the folder need not be listed for each new entry.
const SLACK_DIVISOR: u64 = 8;

pub(super) struct Folder {
    path: PathBuf,
    /// The most bytes in all its files. Each other process that writes meanwhile can add its slack to that.
    limit: u64,
    /// The bytes that this process may add before it trims again.
    allowance: Mutex<u64>,
}

impl Folder {
    pub fn new(path: PathBuf, limit: u64) -> Self {
        Self { path, limit, allowance: Mutex::new(0) }
    }

    fn entry(&self, header: &Header) -> PathBuf {
        self.path.join(format!("{:016x}{SUFFIX}", header.hash()))
    }

    pub fn load(&self, key: &CacheKey<'_>) -> Option<Vec<u8>> {
        let header = Header::new(key);
        let path = self.entry(&header);
        // No entry is larger than the whole folder may be.
        fs::metadata(&path).ok().filter(|found| found.is_file() && found.len() <= self.limit)?;
        let payload = header.open(&fs::read(&path).ok()?)?.to_vec();
        // The time of the last change stands for that of the last use, which file systems seldom keep.
        _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(payload)
    }

    pub fn store(&self, key: &CacheKey<'_>, payload: impl FnOnce() -> Option<Vec<u8>>) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        // Its entries are run as code, so it is the user's alone.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.path)?;

        // Process ids repeat across the machines that share a home. The suffix gets an abandoned draft trimmed.
        let draft = self.path.join(format!("draft-{:016x}{SUFFIX}", RandomState::new().hash_one(())));
        let mut file = File::create_new(&draft)?;
        let header = Header::new(key);
        let publish = || {
            let contents = header.seal(&payload().ok_or(io::ErrorKind::NotFound)?);
            let bytes = contents.len() as u64;
            if bytes > self.limit - self.limit / SLACK_DIVISOR {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            // No flush is needed: the hash exposes what a crash leaves half written.
            file.write_all(&contents)?;
            drop(file);
            fs::rename(&draft, self.entry(&header)).map(|()| bytes)
        };
        let bytes = publish().inspect_err(|_| _ = fs::remove_file(&draft))?;

        let mut allowance = lock(&self.allowance);
        *allowance = match allowance.checked_sub(bytes) {
            Some(left) => left,
            None => self.trim()?,
        };
        Ok(())
    }

    /// Deletes the oldest entries until the slack is free, and gives its size. Other files are left alone.
    fn trim(&self) -> io::Result<u64> {
        let describe = |file: fs::DirEntry| {
            let metadata = file.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), file.path()))
        };
        let is_entry = |file: &fs::DirEntry| file.file_name().to_string_lossy().ends_with(SUFFIX);
        let mut entries: Vec<_> =
            fs::read_dir(&self.path)?.flatten().filter(is_entry).filter_map(describe).collect();
        entries.sort_unstable();

        let (slack, mut total) = (self.limit / SLACK_DIVISOR, 0u64);
        for (_, bytes, path) in entries.into_iter().rev() {
            total = total.saturating_add(bytes);
            if total > self.limit - slack {
                // Another process may have got there first.
                _ = fs::remove_file(path);
            }
        }
        Ok(slack)
    }
}
