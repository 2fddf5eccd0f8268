use super::{CacheKey, Folder};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const KEY: CacheKey<'_> = CacheKey { compiler: "cc 1", device: "gpu", options: "-w", source: "void f() {}" };

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect()
}

fn store(folder: &Folder, key: &CacheKey<'_>, payload: &[u8]) {
    folder.store(key, || Some(payload.to_vec())).unwrap();
}

#[test]
fn an_entry_is_found_only_by_its_whole_key() {
    let home = tempfile::tempdir().unwrap();
    let open = || Folder::new(home.path().join("made/on/demand"), 1 << 20);
    assert_eq!(open().load(&KEY), None);
    store(&open(), &KEY, b"code");
    assert_eq!(open().load(&KEY).unwrap(), b"code");
    let others = [
        CacheKey { compiler: "cc 2", ..KEY },
        CacheKey { device: "other", ..KEY },
        CacheKey { options: "", ..KEY },
        CacheKey { source: "void g() {}", ..KEY },
        CacheKey { device: "gpu-", options: "w", ..KEY },
    ];
    assert!(others.iter().all(|key| open().load(key).is_none()));
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_replaced() {
    let home = tempfile::tempdir().unwrap();
    let folder = Folder::new(home.path().into(), 1 << 20);
    store(&folder, &KEY, b"machine code");
    let path = &files(home.path())[0];
    let whole = fs::read(path).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 4;
        for damaged in [&flipped, &whole[..at]] {
            fs::write(path, damaged).unwrap();
            assert_eq!(folder.load(&KEY), None, "damage at byte {at}");
        }
    }
    fs::write(path, whole).unwrap();
    assert_eq!(Folder::new(home.path().into(), 10).load(&KEY), None, "a file past the limit is not read");
    store(&folder, &KEY, b"fresh");
    assert_eq!((folder.load(&KEY).unwrap(), files(home.path()).len()), (b"fresh".to_vec(), 1));
}

#[test]
fn a_folder_that_cannot_be_written_costs_nothing() {
    // Permissions do not stop root, but a file in the way stops everyone.
    let obstacle = tempfile::NamedTempFile::new().unwrap();
    let folder = Folder::new(obstacle.path().join("kernels"), 1 << 20);
    assert!(folder.store(&KEY, || panic!("the driver should not be asked for its binary")).is_err());
    assert_eq!(folder.load(&KEY), None);
}

#[test]
fn the_entries_used_longest_ago_go_first_and_other_files_stay() {
    const LIMIT: u64 = 20_000;
    let home = tempfile::tempdir().unwrap();
    let (folder, notes) = (Folder::new(home.path().into(), LIMIT), home.path().join("notes"));
    fs::write(&notes, "").unwrap();
    store(&folder, &KEY, &[7; 1000]);
    for number in 0..60 {
        // File times are coarse, so each round ages every file by a minute.
        for path in files(home.path()) {
            let file = fs::File::options().write(true).open(path).unwrap();
            let changed: SystemTime = file.metadata().unwrap().modified().unwrap();
            file.set_modified(changed - Duration::from_secs(60)).unwrap();
        }
        assert!(folder.load(&KEY).is_some(), "the entry in use went in round {number}");
        store(&folder, &CacheKey { source: &number.to_string(), ..KEY }, &[0; 1000]);
        assert!(
            files(home.path()).iter().map(|path| fs::metadata(path).unwrap().len()).sum::<u64>() <= LIMIT
        );
    }
    let is_kept = |source| folder.load(&CacheKey { source, ..KEY }).is_some();
    assert_eq!([is_kept("0"), is_kept("50"), is_kept("59"), notes.exists()], [false, true, true, true]);

    let before = files(home.path()).len();
    assert!(folder.store(&CacheKey { source: "huge", ..KEY }, || Some(vec![0; LIMIT as usize])).is_err());
    assert_eq!(files(home.path()).len(), before);
}

#[test]
fn readers_see_only_whole_entries_while_others_write() {
    let home = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4u8 {
            // Like processes, they share nothing but the path.
            let folder = Folder::new(home.path().into(), 1 << 20);
            scope.spawn(move || {
                for _ in 0..50 {
                    store(&folder, &KEY, &vec![writer; 5000 + usize::from(writer)]);
                    let found = folder.load(&KEY).expect("an entry is replaced, never removed");
                    assert_eq!(found, vec![found[0]; 5000 + usize::from(found[0])]);
                }
            });
        }
    });
    assert_eq!(files(home.path()).len(), 1);
}
