//! Where `akern sort` puts its result.
#![cfg(unix)]

use crate::npy::{Folder, file};
use crate::{exit_with, fail, succeed};
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

fn unsorted() -> Vec<u8> {
    file("<i4", "(3,)", &[3, 1, 2])
}

fn ascending() -> Vec<u8> {
    file("<i4", "(3,)", &[1, 2, 3])
}

fn mode(folder: &Folder, name: &str) -> u32 {
    fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn the_output_may_be_the_input_and_keeps_its_permissions() {
    for permissions in [0o600, 0o666, 0o750] {
        let folder = Folder::new(&unsorted());
        fs::set_permissions(folder.path("in.npy"), Permissions::from_mode(permissions)).unwrap();
        succeed(&mut folder.akern("sort in.npy -o in.npy"));
        assert_eq!((folder.read("in.npy"), mode(&folder, "in.npy")), (ascending(), permissions));
        assert_eq!(folder.names(), ["in.npy"]);
    }
}

#[test]
fn a_new_output_is_as_private_as_the_input() {
    let folder = Folder::new(&unsorted());
    succeed(&mut folder.akern("sort in.npy -o usual.npy"));
    assert_eq!(mode(&folder, "usual.npy"), mode(&folder, "in.npy"));
    fs::set_permissions(folder.path("in.npy"), Permissions::from_mode(0o600)).unwrap();
    succeed(&mut folder.akern("sort in.npy -o private.npy"));
    assert_eq!(mode(&folder, "private.npy"), 0o600);
}

#[test]
fn a_link_is_written_through() {
    let folder = Folder::new(&unsorted());
    for (link, target) in [("dangling", "new.npy"), ("link", "in.npy")] {
        symlink(target, folder.path(link)).unwrap();
        succeed(folder.akern("sort in.npy -o").arg(link));
        assert!(folder.path(link).is_symlink());
        assert_eq!(folder.read(target), ascending());
    }
}

#[test]
fn a_failure_leaves_the_old_output() {
    let folder = Folder::new(b"not an array");
    fs::write(folder.path("out.npy"), "old").unwrap();
    exit_with(1, &mut folder.akern("sort in.npy -o out.npy"));
    assert_eq!(folder.read("out.npy"), b"old");
}

#[test]
fn an_output_that_cannot_be_made_is_named() {
    let folder = Folder::new(&unsorted());
    fail(&mut folder.akern("sort in.npy -o missing/out.npy"), &["missing/out.npy", "No such file"]);
    fail(&mut folder.akern("sort in.npy -o ."), &["cannot write .", "directory"]);
    assert_eq!(folder.names(), ["in.npy"]);
}

#[test]
fn pipes_work_at_both_ends() {
    let folder = Folder::new(&[]);
    let fed = |bytes: &[u8]| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(bytes).unwrap();
        let mut command = folder.akern("sort /dev/fd/0 -o /dev/fd/1");
        command.stdin(reader);
        command
    };
    let input = unsorted();
    assert_eq!(exit_with(0, &mut fed(&input)).stdout, ascending());
    fail(&mut fed(&input[..input.len() - 1]), &["needs 12 bytes", "11 follow"]);

    let (reader, mut never_closed) = std::io::pipe().unwrap();
    never_closed.write_all(&[&input[..], b"x"].concat()).unwrap();
    fail(folder.akern("sort /dev/fd/0 -o /dev/fd/1").stdin(reader), &["needs 12 bytes", "more follow"]);
}
