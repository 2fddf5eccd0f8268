//! Output files that all ranks write together, and that appear whole or not at all.

use crate::Ranks;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

const PREFIX: &str = ".akern-";
const RANDOM_LETTERS: usize = 8;

/// Lets each rank's `fill` write its part of one temporary file beside `path`, and then renames that to `path`. All ranks
/// call it together, on a file system that they share. Each gets the file at its start, and seeks to its own part.
///
/// A file that is replaced keeps its permissions. A new one takes those of the file `model`, less the umask, so that what
/// was private stays so. A symbolic link is followed. One rank alone can also write to a pipe or a device, directly.
///
/// If the job is killed, `path` is as it was, and a file whose name starts with `.akern-` may be left beside it.
///
/// # Errors
///
/// That of `fill` or of the file system, on any rank. `path` is then as it was.
///
/// # Examples
///
/// ```
/// use std::io::{Seek, SeekFrom, Write};
///
/// let ranks = akern_mpi::Ranks::single();
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("ranks");
/// akern_mpi::write_file(&ranks, &path, None, |file| {
///     file.seek(SeekFrom::Start(4 * ranks.rank() as u64))?;
///     writeln!(file, "{:03}", ranks.rank())
/// })?;
/// assert_eq!(std::fs::read_to_string(&path)?, "000\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn write_file(
    ranks: &Ranks,
    path: impl AsRef<Path>,
    model: Option<&Path>,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let path = path.as_ref();
    let open = |path: &Path| File::options().write(true).open(path);
    if ranks.size() == 1 && fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fill(&mut open(path)?);
    }
    let path = ranks.agree(std::path::absolute(path).map(follow_links))?;
    let pending = ranks.agree((ranks.rank() == 0).then(|| Pending::new(&path, model)).transpose())?;
    let letters = ranks.gather(pending.as_ref().map(Pending::letters).unwrap_or_default())?[0];
    let temporary = path.with_file_name(format!("{PREFIX}{}", String::from_utf8_lossy(&letters)));
    // A panic must not unwind past the collectives in which the other ranks wait.
    let fill = |file: &mut File| {
        catch_unwind(AssertUnwindSafe(|| fill(file)))
            .unwrap_or_else(|_| Err(io::Error::other("the writer panicked")))
    };
    // Without the sync, a crash could leave the new name on a file whose contents never reached the disk.
    ranks.agree(open(&temporary).and_then(|mut file| fill(&mut file).and_then(|()| file.sync_all())))?;
    ranks.agree(pending.map_or(Ok(()), |pending| pending.publish(&path)))
}

/// The temporary file, which is removed if this is dropped.
struct Pending {
    file: NamedTempFile,
    replaced: Option<Metadata>,
    is_read_only: bool,
}

impl Pending {
    fn new(path: &Path, model: Option<&Path>) -> io::Result<Self> {
        let replaced = match fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() => {
                return Err(io::Error::other("several ranks can write only a regular file"));
            }
            Ok(metadata) => Some(metadata),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let model = replaced.clone().or_else(|| fs::metadata(model?).ok().filter(Metadata::is_file));
        let mut builder = tempfile::Builder::new();
        let builder = builder.prefix(PREFIX).rand_bytes(RANDOM_LETTERS);
        let file = builder.make_in(path.parent().unwrap_or(path), |name| create(name, model.as_ref()))?;
        Ok(Self { file, replaced, is_read_only: model.is_some_and(|model| model.permissions().readonly()) })
    }

    fn letters(&self) -> [u8; RANDOM_LETTERS] {
        self.file.path().as_os_str().as_encoded_bytes().last_chunk().copied().unwrap_or_default()
    }

    fn publish(self, path: &Path) -> io::Result<()> {
        let file = self.file.as_file();
        if let Some(replaced) = &self.replaced {
            take_over(file, replaced)?;
        } else if self.is_read_only {
            let mut permissions = file.metadata()?.permissions();
            permissions.set_readonly(true);
            file.set_permissions(permissions)?;
        }
        self.file.persist(path).map(drop).map_err(|failure| failure.error)
    }
}

/// The file that [`write_file`] replaces for `path`. Unlike `canonicalize`, this works for a link to a file that does not
/// exist yet, and leaves links to folders as they are.
#[doc(hidden)]
pub fn follow_links(path: impl AsRef<Path>) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut path = path.as_ref().to_path_buf();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

fn create(path: &Path, #[cfg_attr(not(unix), allow(unused))] model: Option<&Metadata>) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    if let Some(model) = model {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
        // Every rank opens it again, to write.
        options.mode(model.mode() & 0o666 | 0o200);
    }
    options.write(true).create_new(true).open(path)
}

fn take_over(file: &File, replaced: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a member may give a file to a group, and only root to another user.
        let _ = fchown(file, None, Some(replaced.gid()));
        let _ = fchown(file, Some(replaced.uid()), None);
    }
    file.set_permissions(replaced.permissions())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;

    #[test]
    fn a_failed_write_leaves_the_folder_as_it_was() {
        let folder = tempfile::tempdir().unwrap();
        let old = folder.path().join("old");
        fs::write(&old, "before").unwrap();
        for path in [old.clone(), folder.path().join("new")] {
            let result = write_file(&Ranks::single(), &path, Some(&old), |file| {
                file.write_all(b"half").and(Err(ErrorKind::StorageFull.into()))
            });
            assert_eq!(result.unwrap_err().kind(), ErrorKind::StorageFull);
            assert_eq!(fs::read_to_string(&old).unwrap(), "before");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
