//! Inlining, closures, panics and the survey.

use super::*;
use crate::BinaryOp::*;
use crate::MathOp;
use crate::front::syntax::{Bounds, Instance, Intrinsic, Site, Stmt};
use crate::front::{Survey, survey};
use std::sync::Arc;

fn call_value(callee: u16, args: Vec<Expr>) -> Expr {
    Expr::CallValue { callee: keep(var(callee)), args: args.leak(), line: 8 }
}

#[test]
fn only_an_early_return_needs_a_block() {
    let plain = function(vec![bind(A)], op(Add, var(A), int(1)));
    let early = when(positive(var(A)), Expr::Return(Some(keep(int(0)))));
    let early = function(vec![bind(A)], then(vec![early], call(plain, vec![var(A)])));
    let kernel = kernel(block(vec![say(call(early, vec![input(0)]))])).unwrap();
    prints(&kernel, &[4], "0");
    prints(&kernel, &[-4], "-3");
    assert_eq!(kernel.labels, 1);
}

#[test]
fn helpers_write_through_references_even_to_temporaries() {
    let target = || Expr::Deref(keep(var(A)));
    let bump = function(vec![bind(A)], then(vec![assign(target(), op(Add, target(), int(1)))], target()));
    let bumped = |place| say(call(bump, vec![Expr::Reference(keep(place))]));
    let kernel = kernel(block(vec![bumped(input(0)), say(input(0)), bumped(int(40))]));
    prints(&kernel.unwrap(), &[1], "2;2;41");
}

#[test]
fn closures_share_variables_and_may_reenter_a_helper() {
    let apply = function(vec![bind(A)], call_value(A, vec![int(2)]));
    let closure = |param, body| Expr::Closure { params: keep([bind(param)]), body: keep(body) };
    let inner =
        closure(B, then(vec![assign(var(X), op(Mul, var(X), var(B)))], Expr::Return(Some(keep(var(C))))));
    let outer = closure(C, call(apply, vec![inner]));
    let kernel = kernel(block(vec![declare(X, input(0)), say(call(apply, vec![outer])), say(var(X))]));
    prints(&kernel.unwrap(), &[21], "2;42");
}

#[test]
fn an_op_takes_its_captures_first() {
    let captured = function(vec![bind(DATA), bind(B), bind(A)], op(Sub, index(var(DATA), var(A)), var(B)));
    let mut entry = entry(function(vec![bind(ITEM), bind(A)], block(vec![say(call_value(A, vec![int(1)]))])));
    let captures = vec![entry.params.remove(0), Param::Value { ty: I64, offset: 16 }];
    (entry.params, entry.uniform_bytes) = (vec![Param::Closure { function: captured, captures }], 24);
    assert_eq!(run_with(&lower(&entry).unwrap(), &[10, 20, 30], &[1, 2, 5]).printed, "25");
}

#[test]
fn a_panic_faults_whether_or_not_the_item_goes_on() {
    for cooperative in [false, true] {
        let never = function(vec![], Expr::Panic("never", 11));
        let odd = when(op(Eq, var(A), int(1)), Expr::Panic("one", 12));
        let pair = tuple(vec![choose(positive(var(A)), var(A), call(never, vec![])), int(0)]);
        let helper = function(vec![bind(A)], then(vec![odd], pair));
        let wild = block(vec![declare(X, call(never, vec![])), say(op(Add, field(var(X), "f"), int(1)))]);
        let mut body: Vec<Stmt> =
            vec![say(field(call(helper, vec![input(0)]), "0")), when(op(Eq, input(0), int(3)), wild)];
        body.extend(cooperative.then(barrier));
        let kernel = kernel(block(body)).unwrap();
        prints(&kernel, &[2], "2");
        for (input, message, line) in [(1, "one", 12), (0, "never", 11), (3, "never", 11)] {
            assert_eq!(run(&kernel, &[input]).fault, Some((Cause::Message(message), line, [0, 0])));
        }
    }
}

#[test]
fn recursion_is_refused() {
    let endless = function(vec![], call(nth(0), vec![]));
    let error = kernel(call(endless, vec![])).unwrap_err();
    assert!(matches!(&error, Error::Unsupported { what, .. } if what.contains("use a loop")), "{error}");
    assert_eq!(survey(endless), Err(error));
}

#[test]
fn local_memory_is_surveyed_named_and_zeroed() {
    let sine = function(vec![bind(A)], intrinsic(Intrinsic::Math(MathOp::Sin), I64, vec![var(A)]));
    assert_eq!(survey(sine), Ok(Survey { cost: Some(30), cooperative: false, local_bytes: 0 }));

    let local = intrinsic(Intrinsic::Local, Type::Array(Arc::new(I64), 4), vec![var(ITEM)]);
    let len = intrinsic(Intrinsic::Len, I64, vec![var(C)]);
    let body = block(vec![declare(C, local), say(index(var(C), input(0))), say(len)]);
    let entry = entry(function(vec![bind(ITEM), bind(DATA)], body));
    assert_eq!(survey(entry.function), Ok(Survey { cost: Some(12), cooperative: true, local_bytes: 32 }));
    let kernel = lower(&entry).unwrap();
    assert!(kernel.to_string().contains("local @c."), "{kernel}");
    prints(&kernel, &[3], "0;4");
}

#[test]
fn a_receiver_is_borrowed_unless_taken_by_value() {
    let body = || {
        let operator = Some(site(Site::Callee(register(Instance::Intrinsic(Intrinsic::Binary(Add), I64)))));
        Expr::Assign { place: keep(field(var(X), "mass")), operator, value: keep(int(10)), line: 1 }
    };
    let by_reference = function(vec![bind(X)], body());
    let by_value = function_with(vec![bind(X)], body(), |function| function.self_by_value = true);
    let method = |callee, receiver| {
        go(Expr::Call {
            callee: site(Site::Callee(callee)),
            method: true,
            args: keep([var(receiver)]),
            line: 1,
        })
    };
    let ty = site(Site::Type(Type::record("Particle", [("cell", I64), ("mass", I64)])));
    let kernel = kernel(block(vec![
        declare(A, Expr::Struct { ty, fields: keep([("mass", input(0)), ("cell", int(7))]), rest: None }),
        declare(Y, Expr::Struct { ty, fields: keep([("cell", int(8))]), rest: Some(keep(var(A))) }),
        declare(B, Expr::Reference(keep(var(Y)))),
        method(by_reference, Y),
        method(by_reference, B),
        method(by_value, B),
        say(var(Y)),
    ]));
    prints(&kernel.unwrap(), &[1], "Particle { cell: 8, mass: 21 }");
}

#[test]
fn a_transparent_function_faults_at_its_caller() {
    let body = Expr::Assert(keep(positive(var(A))), "not positive", 99);
    let library = function_with(vec![bind(A)], body, |function| function.transparent = true);
    let kernel = kernel(call(library, vec![input(0)])).unwrap();
    assert_eq!(run(&kernel, &[0]).fault, Some((Cause::Message("not positive"), 2, [0, 0])));
}

#[test]
fn cooperative_kernels_clear_local_memory_and_mask_padding() {
    let own = Expr::Index { base: keep(var(DATA)), index: keep(int(0)), bounds: Bounds::Own, line: 1 };
    let shuffled =
        intrinsic(Intrinsic::Shuffle, I64, vec![var(ITEM), tuple(vec![own, input(1), int(3)]), int(0)]);
    let mut entry = entry(function(vec![bind(ITEM), bind(DATA), bind(A)], block(vec![say(shuffled)])));
    entry.params.push(Param::Local { element: Type::Opaque(0), binding: 0, offset: 16 });
    entry.uniform_bytes = 24;
    let text = lower(&entry).unwrap().to_string();
    let counts =
        ["cooperative", "clear @a.", "= in_range", "= shuffle"].map(|word| text.matches(word).count());
    assert_eq!(counts, [1, 1, 1, 2], "{text}");
}

#[test]
fn a_long_array_is_shuffled_by_a_loop() {
    let shuffles = |len| {
        let array = Expr::Repeat(keep(input(0)), site(Site::Type(Type::Array(Arc::new(I64), len))));
        let shuffled = intrinsic(Intrinsic::Shuffle, I64, vec![var(ITEM), array, int(0)]);
        let entry = entry(function(vec![bind(ITEM), bind(DATA)], block(vec![say(shuffled)])));
        lower(&entry).unwrap().to_string().matches("= shuffle").count()
    };
    assert_eq!([shuffles(5), shuffles(600)], [5, 1]);
}
