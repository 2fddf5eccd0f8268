//! Systems and checkpoints in files.

use crate::gaia::irregular;
use crate::lsqr::random_entries;
use crate::{assert_close, dense, devices, vector};
use akern::Device;
use akern_lsqr::gaia::{Matrix, Simulator, System};
use akern_lsqr::{Error, Options, Result, Solution, SparseMatrix, Stop};
use akern_mpi::Ranks;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// A stored file of each version.
const CHECKPOINTS: [&str; 2] = ["checkpoint.v1", "checkpoint.v2"];
const SHAPE: [usize; 2] = [14, 6];

/// A file that the first version of its format wrote. It must open for ever, so never write it again.
fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(name)
}

fn tiny_system() -> System {
    Simulator::stars(2).observations(2).seed(1).global().simulate(&Ranks::single()).unwrap()
}

fn solve(device: &Device, options: Options<'_>) -> Result<Solution> {
    let (matrix, guess) =
        (SparseMatrix::from_entries(device, SHAPE, &random_entries(1, SHAPE, 50))?, vector(3, SHAPE[1]));
    options.damp(0.25).scale_columns().start(&guess).solve(&matrix, &vector(2, SHAPE[0]))
}

/// Each byte changed in turn, the file cut at each length, and one byte too many.
fn check_damage(good: &Path, open: impl Fn(&Path) -> Result<()>) {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), fs::read(good).unwrap());
    let changed =
        (0..bytes.len()).map(|at| [&bytes[..at], &[bytes[at] ^ 1 << (at % 7)], &bytes[at + 1..]].concat());
    let cut = (0..bytes.len()).step_by(5).map(|len| bytes[..len].to_vec());
    let path = folder.path().join("damaged");
    for damaged in changed.chain(cut).chain([[&bytes[..], &[0]].concat()]) {
        fs::write(&path, &damaged).unwrap();
        let error = open(&path).unwrap_err();
        assert!(matches!(error, Error::Format { offset, .. } if offset <= damaged.len() as u64), "{error}");
        assert!(fs::read(&path).unwrap() == damaged, "the file was overwritten");
    }
}

#[test]
fn a_system_reads_back_as_it_was_written() {
    let (folder, ranks) = (tempfile::tempdir().unwrap(), Ranks::single());
    let path = folder.path().join("system");
    let built = [(40, [2, 7, 3, 1], true), (0, [0, 4, 0, 0], false)]
        .map(|(stars, sizes, global)| irregular(stars, sizes, global));
    for system in
        built.into_iter().map(|(shape, arrays)| System::new(shape, arrays).unwrap()).chain([tiny_system()])
    {
        system.write(&ranks, &path).unwrap();
        assert!(System::read(&ranks, &path).unwrap() == system);
    }
}

#[test]
fn stored_files_still_open() {
    assert!(System::read(&Ranks::single(), stored("system.v1")).unwrap() == tiny_system());

    let x = dense::least_squares(SHAPE[1], &random_entries(1, SHAPE, 50), &vector(2, SHAPE[0]), 0.25);
    let errors = solve(&Device::cpu(), Options::new()).unwrap().rough_standard_errors.download().unwrap();
    for name in CHECKPOINTS {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut first) = (folder.path().join("checkpoint"), None);
        fs::copy(stored(name), &path).unwrap();
        let options = Options::new().checkpoint(&path).on_iteration(|progress| {
            first.get_or_insert(progress.iteration);
            std::ops::ControlFlow::Continue(())
        });
        let solution = solve(&Device::cpu(), options).unwrap();
        assert_eq!(first, Some(3));
        assert_close(&solution.x.download().unwrap(), &x, 1e-9, name);
        assert_close(&solution.rough_standard_errors.download().unwrap(), &errors, 1e-9, name);
    }
}

#[test]
fn any_damage_gives_an_error_with_its_offset() {
    check_damage(&stored("system.v1"), |path| System::read(&Ranks::single(), path).map(drop));
    for name in CHECKPOINTS {
        check_damage(&stored(name), |path| solve(&Device::cpu(), Options::new().checkpoint(path)).map(drop));
    }
}

#[test]
fn absurd_sizes_are_refused_even_with_a_right_checksum() {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), fs::read(stored("system.v1")).unwrap());
    let path = folder.path().join("absurd");
    for word in 0..10 {
        for claim in [1u64 << 28, 1 << 39, 1 << 61, u64::MAX] {
            let mut bytes = bytes.clone();
            bytes[24 + 8 * word..][..8].copy_from_slice(&claim.to_le_bytes());
            let checksum = crc32fast::hash(&bytes[..104]);
            bytes[104..108].copy_from_slice(&checksum.to_le_bytes());
            fs::write(&path, bytes).unwrap();
            let error = System::read(&Ranks::single(), &path).unwrap_err();
            assert!(
                matches!(error, Error::Format { .. }) && !error.to_string().contains("checksum"),
                "{error}"
            );
        }
    }
}

#[test]
fn a_run_resumes_from_any_iteration_to_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    for device in devices() {
        let (whole, path) =
            (solve(&device, Options::new()).unwrap(), folder.path().join(device.name().replace(':', "-")));
        for limit in 1..whole.iterations {
            let part = solve(&device, Options::new().checkpoint(&path).max_iterations(limit)).unwrap();
            assert_eq!((part.stop, part.iterations), (Stop::IterationLimit, limit));
        }
        // The second finds a run that has finished.
        for _ in 0..2 {
            let resumed = solve(&device, Options::new().checkpoint(&path)).unwrap();
            assert_eq!((resumed.stop, &resumed.history), (whole.stop, &whole.history));
            assert_eq!(resumed.x.download().unwrap(), whole.x.download().unwrap());
            assert_eq!(
                resumed.rough_standard_errors.download().unwrap(),
                whole.rough_standard_errors.download().unwrap()
            );
        }
    }
}

#[test]
fn a_checkpoint_of_another_problem_is_refused_and_kept() {
    let (folder, cpu) = (tempfile::tempdir().unwrap(), Device::cpu());
    let (path, b) = (folder.path().join("checkpoint"), vector(2, SHAPE[0]));
    let matrix = |seed| SparseMatrix::from_entries(&cpu, SHAPE, &random_entries(seed, SHAPE, 50)).unwrap();
    let options = || Options::new().checkpoint(&path).max_iterations(2);
    options().solve(&matrix(1), &b).unwrap();
    let saved = fs::read(&path).unwrap();
    let negated: Vec<f64> = b.iter().map(|b| -b).collect();
    let flip =
        |(row, column, value): (usize, usize, f64)| (row, column, if column == 2 { -value } else { value });
    let flipped: Vec<_> = random_entries(1, SHAPE, 50).into_iter().map(flip).collect();
    let flipped = SparseMatrix::from_entries(&cpu, SHAPE, &flipped).unwrap();
    let cases = [
        (options().solve(&matrix(2), &b), "its matrix differs"),
        (options().solve(&flipped, &b), "its matrix differs"),
        (options().solve(&matrix(1), &negated), "its b or starting guess differs"),
        (options().damp(1.0).solve(&matrix(1), &b), "its damping or column scaling differs"),
        (
            Options::new().checkpoint(&stored("system.v1")).solve(&matrix(1), &b),
            "at byte 0: this is not a checkpoint",
        ),
    ];
    for (result, fragment) in cases {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(fragment), "{message}");
    }
    assert!(fs::read(&path).unwrap() == saved);
}

/// The ranges of the records of a good file, each of which its checksum follows.
fn records(bytes: &[u8]) -> Vec<Range<usize>> {
    let record_at = |start: usize| {
        let mut hasher = crc32fast::Hasher::new();
        let is_end = |&end: &usize| {
            hasher.update(&bytes[end - 4..end]);
            bytes[end..end + 8] == u64::from(hasher.clone().finalize()).to_le_bytes()
        };
        (start + 4..bytes.len() - 7).step_by(4).find(is_end).map(|end| start..end)
    };
    let (mut found, mut start) = (Vec::new(), 0);
    while start < bytes.len() {
        found.extend(record_at(start));
        start = found.last().map_or(0, |last| last.end + 8).max(start + 4);
    }
    found
}

/// Opens copies of `good` in which each 32-bit word in turn is a hostile number, and every checksum is right.
fn fuzz(good: &Path, open: impl Fn(&Path) -> Result<()>) {
    let (folder, bytes) = (tempfile::tempdir().unwrap(), fs::read(good).unwrap());
    let (path, records, mut outcomes) = (folder.path().join("fuzzed"), records(&bytes), [0; 2]);
    for at in (0..bytes.len()).step_by(4) {
        let mut bytes = bytes.clone();
        bytes[at..at + 4]
            .copy_from_slice(&[0u32, 3, 0x7ff0_0000, 1 << 20, u32::MAX][at / 4 % 5].to_le_bytes());
        for record in &records {
            let checksum = u64::from(crc32fast::hash(&bytes[record.clone()]));
            bytes[record.end..][..8].copy_from_slice(&checksum.to_le_bytes());
        }
        fs::write(&path, bytes).unwrap();
        let outcome = open(&path).map_err(|error| error.to_string());
        assert!(!outcome.as_ref().is_err_and(|text| text.contains("work-item")), "at {at}: {outcome:?}");
        outcomes[usize::from(outcome.is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 10), "refused and accepted: {outcomes:?}");
}

#[test]
fn hostile_numbers_under_right_checksums_cause_no_panic_and_no_fault() {
    let (ranks, cpu) = (Ranks::single(), Device::cpu());
    fuzz(&stored("system.v1"), |path| {
        let system = System::read(&ranks, path)?;
        Options::new()
            .max_iterations(1)
            .solve(&Matrix::new(&ranks, &cpu, &system)?, &system.arrays().b)
            .map(drop)
    });
    for name in CHECKPOINTS {
        fuzz(&stored(name), |path| solve(&cpu, Options::new().checkpoint(path).max_iterations(4)).map(drop));
    }
}
