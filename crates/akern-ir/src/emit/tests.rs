//! The text and the host's side of it. The back ends' tests run the text.

use super::names::{Names, comment};
use super::*;
use crate::*;

const FULL: Features = Features::ALL;

fn source(b: Builder, dialect: Dialect) -> Source {
    let kernel = b.finish();
    validate(&kernel).unwrap();
    c_source(&kernel, dialect, &FULL).unwrap()
}

/// A kernel that has one buffer, and the place of each item's element.
fn with_buffer(ty: Type) -> (Builder, Place) {
    let mut b = Builder::new("kernel", 1);
    let memory = b.memory("data", ty, Space::Global { binding: 0, writable: true });
    let item = b.builtin(Builtin::LocalId(0));
    (b, Place::whole(memory).step(Step::Index(item)))
}

#[track_caller]
fn assert_has(source: &Source, part: &str) {
    assert!(source.text.contains(part), "no `{part}` in:\n{}", source.text);
}

#[test]
fn any_text_gives_distinct_harmless_names() {
    let mut names = Names::default();
    let texts =
        ["int", "int", "int_2", "M_PI_2", "__kernel", "0", "", "é", "*/ \"%s\"", "ak", "ak_item0", "cl_x"];
    let expected = [
        "int_",
        "int_2",
        "int_2_",
        "m_pi_2_",
        "kernel_",
        "v0_",
        "v_",
        "v_2",
        "s_",
        "vak_",
        "vak_item0_",
        "vcl_x_",
    ];
    assert_eq!(texts.map(|text| names.fresh(text)), expected);
    assert_eq!(comment("a\n*/ ??/\\"), "// a__/ __/_");
}

#[test]
fn arithmetic_wraps_as_in_rust() {
    let cases = [
        (Scalar::I32, BinaryOp::Add, "(i32)((u32)x_ + (u32)x_)"),
        (Scalar::U16, BinaryOp::Mul, "(u16)((u32)x_ * (u32)x_)"),
        (Scalar::U32, BinaryOp::Shl, "x_ << (x_ & 31)"),
    ];
    for (ty, op, expected) in cases {
        let (mut b, place) = with_buffer(Type::Scalar(ty));
        let x = b.load(place.clone());
        b.kernel.values[x.0].name = Some("x".to_owned());
        let result = b.binary(op, x, x);
        b.store(place, result);
        assert_has(&source(b, Dialect::OpenCl), &format!("data_[ak_local0] = {expected};"));
    }
}

#[test]
fn a_load_is_not_moved_past_a_store() {
    let (mut b, place) = with_buffer(Type::Scalar(Scalar::F32));
    let old = b.load(place.clone());
    let negated = b.unary(UnaryOp::Neg, old);
    let nan = b.constant(Scalar::F32, 0x7fc0_0001);
    b.store(place.clone(), nan);
    b.store(place, negated);
    let expected = "const f32 t2 = -data_[ak_local0];
    data_[ak_local0] = __uint_as_float(0x7fc00001U);
    data_[ak_local0] = t2;";
    assert_has(&source(b, Dialect::Cuda), expected);
}

#[test]
fn a_struct_keeps_the_hosts_layout() {
    let field = |name, offset, ty| Field { name, offset, ty };
    let fields = vec![
        field("flag", 4, Type::Scalar(Scalar::Bool)),
        field("nothing", 4, Type::record("tuple", [])),
        field("short", 0, Type::Scalar(Scalar::I16)),
    ];
    let (b, _) = with_buffer(Type::Struct(Struct { name: "Cell", fields, size: 8, align: 8 }.into()));
    let expected = "((aligned(8))) {
    i16 short_;
    u8 ak_gap2[2];
    u8 flag_;
    u8 ak_gap5[3];
} Cell_;";
    assert_has(&source(b, Dialect::Hip), expected);
}

#[test]
fn launches_cover_a_range_within_the_grids_limits() {
    let source = source(Builder::new("empty", 3), Dialect::Cuda);
    let request =
        Request { tag: 9, range: &[3, 140_000, 10], group: &[2, 2, 4], uniform: &[], local_lens: &[] };
    let launches: Vec<Launch> = source.launches(&request).unwrap().collect();
    let shapes: Vec<_> = launches.iter().map(|launch| (launch.groups, launch.group)).collect();
    assert_eq!(shapes, [([3, 65_535, 2], [4, 4, 1]), ([3, 4_465, 2], [4, 4, 1])]);
    let words = [9u64, 0, 65_535, 0, 3, 140_000, 10, 2, 2, 4, 2, 70_000, 3, 0];
    assert_eq!(launches[1].arguments, words.map(u64::to_le_bytes).as_flattened());

    let long = Request { range: &[1, 1, 1 << 33], group: &[1, 1, 256], ..request };
    assert_eq!(source.launches(&long).unwrap().map(|launch| launch.items()[0]).sum::<usize>(), 1 << 33);
    assert_eq!(source.launches(&Request { range: &[0, 5, 5], ..request }).unwrap().count(), 0);
    assert!(source.launches(&Request { group: &[2, 0, 4], ..request }).is_err());
    assert!(source.launches(&Request { range: &[1], ..request }).is_err());
}

#[test]
fn printed_text_stays_on_the_host() {
    let mut b = Builder::new("printer", 1);
    let values = [Scalar::I8, Scalar::I128, Scalar::F16].map(|ty| b.constant(ty, 0)).to_vec();
    b.push(Operation::Print { text: vec!["100%s \"", " ", " ", "\""], values, debug: Vec::new() });
    let source = source(b, Dialect::OpenCl);
    assert!(!source.text.contains("100%"));
    assert_has(&source, "ak_print(ak_status, ak_args.tag, 0, 10)");

    // One record, then the mark that a record which did not fit leaves.
    let words = [10u32, 5, 0, 0, 0xfe, 0, 0, !0, !0, 0xc100, 0, 77].map(u32::to_le_bytes);
    let lines =
        status::printed(words.as_flattened()).map(|record| (record.tag, record.line(&source).unwrap()));
    assert_eq!(Vec::from_iter(lines), [(5, "100%s \"-2 -18446744073709551616 -2.5\"".to_owned())]);
}

#[test]
fn a_header_gives_its_fault() {
    let mut bytes = [0; status::HEADER_BYTES];
    assert!(status::Header::read(&bytes).is_clear());
    let words = [3u32, 0, 0, 2, 7, 1, 12, 0, 10, 0, 33, 0, 5, 0, 4, 0, 5, 0].map(u32::to_le_bytes);
    bytes[..72].copy_from_slice(words.as_flattened());
    let expected = status::FaultRecord {
        tag: 1 << 32 | 7,
        number: 2,
        details: [12, 10],
        item: 33,
        item_axes: vec![4, 5],
        group: 5,
    };
    assert_eq!(status::Header::read(&bytes).fault, Some(expected));
}

#[test]
fn overlapping_parameters_are_refused() {
    for space in [Space::Uniform { offset: 0 }, Space::Global { binding: 0, writable: false }] {
        let mut b = Builder::new("overlap", 1);
        b.kernel.uniform_bytes = 4;
        for name in ["a", "b"] {
            b.memory(name, Type::Scalar(Scalar::U32), space.clone());
        }
        let error = c_source(&b.finish(), Dialect::OpenCl, &FULL).unwrap_err();
        assert!(error.to_string().ends_with(r#""a" and "b" overlap"#), "{error}");
    }
}

#[test]
fn a_warp_calls_the_roll_only_once_it_may_have_split() {
    let whole = ["ak_ballot(", "__syncthreads(", "ak_ballot(", "ak_ballot(", "__syncthreads("];
    let split = ["ak_ballot(", "__syncthreads(", "ak_ballot_present(", "ak_ballot_present(", "ak_barrier("];
    for (decider, expected) in [(Builtin::SubgroupId, whole), (Builtin::SubgroupLane, split)] {
        let (mut b, place) = with_buffer(Type::Scalar(Scalar::U64));
        b.kernel.cooperative = true;
        let (id, one) = (b.builtin(decider), b.index(1));
        let first = b.binary(BinaryOp::Lt, id, one);
        let vote = |b: &mut Builder| {
            let votes = b.define(Scalar::U64, Expression::Subgroup(SubgroupOp::Ballot(first)));
            b.store(place.clone(), votes);
        };
        vote(&mut b);
        b.push(Operation::Barrier);
        b.when(first, vote);
        vote(&mut b);
        b.push(Operation::Barrier);
        let text = source(b, Dialect::Cuda).text;
        let body = text.split_once("__global__").unwrap().1.lines();
        let calls = body.filter_map(|line| split.into_iter().find(|call| line.contains(call)));
        assert_eq!(Vec::from_iter(calls), expected, "{text}");
    }
}

#[test]
fn a_loop_over_an_array_that_no_registers_hold_is_not_unrolled() {
    for (len, is_rolled) in [(128, false), (129, true)] {
        let (mut b, place) = with_buffer(Type::Scalar(Scalar::U64));
        let held = b.memory("held", Type::Array(Type::Scalar(Scalar::U64).into(), len), Space::Private);
        let bounds = [0, len, 1].map(|bound| b.index(bound));
        walk::count(&mut b, bounds, &mut |b, index| {
            let element = Place::whole(held).step(Step::Index(index));
            b.store(element.clone(), index);
            let value = b.load(element);
            b.store(place.clone(), value);
        });
        assert_eq!(source(b, Dialect::Cuda).text.contains("#pragma unroll 1"), is_rolled);
    }
}
