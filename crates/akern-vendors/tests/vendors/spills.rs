//! What `ptxas -v` says: the kernels of reduce, scan and sort must keep their values in registers, and the radix sort's
//! scatter must leave registers for a second group.

use crate::kernels::{self, Kernel};
use crate::rtc;
use libtest_mimic::Trial;
use std::path::{Path, PathBuf};

/// The folders of their source, which the comments in a kernel cite.
const FAMILIES: [&str; 4] =
    ["algorithms/reduce/", "algorithms/scan/", "algorithms/sort/", "algorithms/parts/"];

const SCATTER: &str = "algorithms/sort/gpu/radix/scatter.rs";
/// An item's share of a multiprocessor's registers, with two groups of 256.
const SCATTER_REGISTERS: usize = 128;

fn is_of(kernel: &Kernel, family: &str) -> bool {
    kernel.text.contains(&format!("akern/src/{family}"))
}

/// Whether its elements are too large for registers. The emitter marks the loops over one that is larger than all of
/// them; a sort compares two elements, so one with an array of a hundred numbers is too large as well; and a reduction
/// of exact sums holds several accumulators of 68 words at once.
fn cannot_fit(kernel: &Kernel) -> bool {
    let array_len =
        |line: &str| line.strip_prefix("typedef ")?.strip_suffix("];")?.rsplit('[').next()?.parse().ok();
    let has_long_array = kernel.text.lines().filter_map(array_len).any(|len: usize| len >= 100);
    let is_reduction = ["void reduce_(", "void fold_spans_("].iter().any(|start| kernel.text.contains(start));
    let merges_exact_sums = is_reduction && is_of(kernel, "algorithms/reduce/exact/");
    has_long_array || merges_exact_sums || kernel.text.contains("#pragma unroll 1")
}

/// Fails if the `log` of compiling `batch` has a spill in a kernel of [`FAMILIES`], or leaves one of them out.
pub fn forbid(batch: &[Kernel], log: &str) -> Result<(), String> {
    let reports = log.split("Function properties for ").skip(1);
    let reports: Vec<_> = reports.map(|report| (kernels::index_of(report), report)).collect();
    for (index, kernel) in batch.iter().enumerate() {
        if cannot_fit(kernel) || !FAMILIES.iter().any(|family| is_of(kernel, family)) {
            continue;
        }
        let own = || reports.iter().filter(|report| report.0 == Some(index)).map(|report| report.1);
        let lines: Vec<_> = own().filter_map(|report| report.lines().nth(1)).collect();
        if lines.is_empty() {
            return Err(format!("ptxas said nothing about it:\n{log}"));
        }
        if let Some(line) = lines.iter().find(|line| !line.contains(", 0 bytes spill stores")) {
            return Err(format!("it spills: {}", line.trim()));
        }
        let registers =
            own().find_map(|report| report.split_once("Used ")?.1.split_once(' ')?.0.parse().ok());
        if is_of(kernel, SCATTER) && registers.is_none_or(|used: usize| used > SCATTER_REGISTERS) {
            return Err(format!("it takes {registers:?} registers"));
        }
    }
    Ok(())
}

/// Proof that [`forbid`] has kernels to look at, and sees a spill.
pub fn trials(folder: &Path) -> Vec<Trial> {
    let folder = folder.to_owned();
    let each_family = Trial::test("nvrtc::spills::each_family_has_kernels", move || {
        let kernels = kernels::read(&folder, "cu")?;
        match FAMILIES
            .iter()
            .chain([&SCATTER])
            .find(|family| !kernels.iter().any(|kernel| is_of(kernel, family)))
        {
            Some(family) => Err(format!("no kernel cites {family}").into()),
            None => Ok(()),
        }
    });
    let planted = Trial::test("nvrtc::spills::a_spill_is_seen", || {
        let batch = [Kernel { path: PathBuf::new(), text: SPILLS.into() }];
        match forbid(&batch, &rtc::nvrtc(&kernels::join(&batch), "sm_80")?) {
            Err(complaint) if complaint.starts_with("it spills") => Ok(()),
            other => Err(format!("{other:?}").into()),
        }
    });
    vec![each_family, planted]
}

/// It holds more values than a thread has registers.
const SPILLS: &str = r#"// akern/src/algorithms/sort/
extern "C" __global__ void hoard_(volatile int* memory) {
    int held[300];
    _Pragma("unroll") for (int i = 0; i < 300; i++) held[i] = memory[i];
    _Pragma("unroll") for (int i = 0; i < 300; i++) memory[i] = held[299 - i];
}
"#;
