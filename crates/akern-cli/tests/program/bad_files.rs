//! Files that `akern sort` must refuse, in one line that names the file and the cause.

use crate::fail;
use crate::npy::{Folder, file, header, with_header};

#[track_caller]
fn refuse(input: &[u8], causes: &[&str]) {
    let folder = Folder::new(input);
    fail(&mut folder.akern("sort in.npy -o out.npy"), &[&["in.npy"], causes].concat());
    assert_eq!(folder.names(), ["in.npy"]);
}

#[test]
fn a_file_cut_anywhere_is_truncated() {
    let whole = file("<i4", "(3,)", &[3, 1, 2]);
    let data_start = whole.len() - 12;
    refuse(&[], &["empty"]);
    for len in (1..12).chain([40, data_start - 1]) {
        refuse(&whole[..len], &["truncated", &format!("it has {len}")]);
    }
    for found in [0, 5, 11] {
        refuse(&whole[..data_start + found], &["truncated", "needs 12 bytes", &format!("{found} follow")]);
    }
    refuse(&[whole, vec![0]].concat(), &["needs 12 bytes", "13 follow"]);
}

#[test]
fn absurd_sizes_are_refused_before_any_allocation() {
    refuse(&file("<f8", "(1000000000000000,)", &[1]), &["needs 8000000000000000 bytes", "8 follow"]);
    refuse(&file("<f8", "(4294967296, 4294967296)", &[]), &["(4294967296, 4294967296)", "overflows"]);
    refuse(&file("<f8", "(0, 4294967296, 4294967296)", &[]), &["overflows"]);
    refuse(&file("<f8", "(99999999999999999999,)", &[]), &["99999999999999999999", "64 bits"]);
    refuse(&file("<f8", &format!("({})", "1,".repeat(65)), &[1]), &["65 axes"]);
    refuse(b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", &["4294967295 bytes"]);
}

#[test]
fn other_dtypes_are_refused_by_name() {
    for (code, name) in [
        ("<c16", "complex128"),
        ("<f16", "float128"),
        ("<U3", "str"),
        ("|O", "object"),
        ("<M8[ns]", "datetime64"),
        ("<i3", "unknown"),
        ("é", "unknown"),
        ("", "unknown"),
    ] {
        refuse(&with_header(3, &header(code, "False", "(0,)"), &[]), &[name, &format!("'{code}'")]);
    }
    let long = format!("<f{}", "9".repeat(5000));
    refuse(&with_header(1, &header(&long, "False", "(0,)"), &[]), &[&format!("'{long:.40}'")]);
    let record = "{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (0,), }";
    refuse(&with_header(1, record, &[]), &["structured"]);
}

#[test]
fn a_malformed_header_says_what_is_wrong() {
    for (text, cause) in [
        ("", "expected `{`"),
        ("{'descr", "a string that ends"),
        ("{'descr': '<f4', 'shape': ()}", "lacks 'fortran_order'"),
        ("{'shape': (), 'shape': ()}", "'shape' twice"),
        ("{'two\nlines': 1}", "unknown key 'two\\nlines'"),
        (&header("<f4", "1", "(0,)"), "True or False"),
        (&header("<f4", "False", "(-1,)"), "a length at `-1"),
        (&header("<f4", "False", "(1.5,)"), "expected `)`"),
        (&header("<f4", "False", &"(".repeat(50_000)), "a length"),
        (&(header("<f4", "False", "(0,)") + "x"), "its end"),
    ] {
        refuse(&with_header(1, text, &[]), &[cause]);
    }
}

#[test]
fn other_files_are_told_apart() {
    refuse(b"3,1,2\n", &["not a .npy file"]);
    refuse(b"PK\x03\x04 and so on", &[".npz"]);
    refuse(&with_header(4, &header("<f4", "False", "(0,)"), &[]), &["version 4.0"]);
    let folder = Folder::new(&[]);
    fail(&mut folder.akern("sort missing.npy -o out.npy"), &["missing.npy", "No such file"]);
    fail(&mut folder.akern("sort . -o out.npy"), &["directory"]);
}
