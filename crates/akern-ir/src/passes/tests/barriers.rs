//! Random control flow around barriers must do after the passes what the interpreter says it does before.

use super::walk::with;
use super::*;
use crate::BinaryOp::*;
use crate::Scalar::U64;
use crate::interpret::Kind;
use crate::passes::one_barrier;

const GROUP: usize = 4;

struct Generator {
    random: Random,
    /// Whether it may write conditions that are not provably uniform.
    varying: bool,
    lane: Value,
    /// The same bits twice: from the uniform block, and from each item's own element of a buffer.
    bits: [Value; 2],
    state: Place,
    shared: Place,
    /// The loops and blocks around the current statement, and whether each is a loop.
    enclosing: Vec<(Label, bool)>,
}

impl Generator {
    fn some_bits(&mut self, b: &mut Builder, source: Value, mask: u128) -> Value {
        let shifted = with(b, Shr, source, self.random.below(20).into());
        with(b, And, shifted, mask)
    }

    fn agreed_bits(&mut self, b: &mut Builder, mask: u128) -> Value {
        let source = self.bits[usize::from(self.varying && self.random.below(3) == 0)];
        self.some_bits(b, source, mask)
    }

    fn condition(&mut self, b: &mut Builder) -> Value {
        let bits = match self.random.below(6) {
            0 if self.varying => {
                let state = b.load(self.state.clone());
                self.some_bits(b, state, 1)
            }
            // Rarely true, and then for one item.
            1 if self.varying => {
                let bits = self.agreed_bits(b, 7);
                b.binary(Or, bits, self.lane)
            }
            _ => self.agreed_bits(b, 1),
        };
        with(b, Eq, bits, 0)
    }

    fn mix(&self, b: &mut Builder, extra: Value) {
        let state = b.load(self.state.clone());
        let state = with(b, Mul, state, 31);
        let state = b.binary(Add, state, extra);
        b.store(self.state.clone(), state);
    }

    fn block(&mut self, b: &mut Builder, depth: u32) {
        for _ in 0..=self.random.below(3) {
            // A value that lives across the statement.
            let before = b.load(self.state.clone());
            self.statement(b, depth);
            self.mix(b, before);
        }
    }

    fn statement(&mut self, b: &mut Builder, depth: u32) {
        match self.random.below(if depth == 0 { 2 } else { 6 }) {
            0 => {
                let (state, neighbour) = (b.load(self.state.clone()), with(b, Xor, self.lane, 3));
                b.store(at(&self.shared, self.lane), state);
                b.push(Operation::Barrier);
                let theirs = b.load(at(&self.shared, neighbour));
                b.push(Operation::Barrier);
                self.mix(b, theirs);
            }
            1 => {
                let jump =
                    match self.enclosing.get(self.random.below(self.enclosing.len() as u64 + 1) as usize) {
                        Some(&(label, true)) if self.random.below(2) == 0 => Operation::Continue(label),
                        Some(&(label, _)) => Operation::Break(label),
                        None => Operation::Return,
                    };
                let condition = self.condition(b);
                b.when(condition, |b| b.push(jump));
            }
            2 => {
                let condition = self.condition(b);
                let [then, otherwise] = [(); 2].map(|()| b.nested(|b| self.block(b, depth - 1)));
                b.push(Operation::If { condition, then, otherwise });
            }
            3 => {
                let label = b.label();
                let body = b.nested(|b| self.inside(b, (label, false), depth));
                b.push(Operation::Block { label, body, comment: None });
            }
            _ => {
                // The loop's label is the next one that the builder gives.
                let (bounds, label) =
                    ([b.index(0), self.agreed_bits(b, 3), b.index(1)], Label(b.kernel.labels));
                walk::count(b, bounds, &mut |b, _| self.inside(b, (label, true), depth));
            }
        }
    }

    fn inside(&mut self, b: &mut Builder, construct: (Label, bool), depth: u32) {
        self.enclosing.push(construct);
        self.block(b, depth - 1);
        self.enclosing.pop();
    }
}

/// Buffer 0 holds each item's state, and buffer 1 the uniform bits again.
fn generate(seed: u64, varying: bool) -> Kernel {
    let mut b = Builder::new("flow", 1);
    (b.kernel.cooperative, b.kernel.uniform_bytes) = (true, 8);
    let lane = b.builtin(Builtin::LocalId(0));
    let (states, copies) = (buffer(&mut b, U64, 0, true), buffer(&mut b, U64, 1, false));
    let uniform = b.memory("bits", Type::Scalar(U64), Space::Uniform { offset: 0 });
    let bits = [b.load(Place::whole(uniform)), b.load(at(&copies, lane))];
    let shared = Place::whole(b.memory("shared", Type::Scalar(U64), Space::Local(GROUP)));
    let len = b.index(GROUP);
    b.push(Operation::ClearLocal { memory: shared.memory, len });
    if varying && seed.is_multiple_of(2) {
        // It never fails, but brings in the guards and the polls.
        let (condition, fault) = (b.binary(Lt, lane, len), b.fault(Cause::Index));
        b.push(Operation::Check { condition, fault, details: Some([lane, len]) });
    }
    let (random, state) = (Random(seed << 32), at(&states, lane));
    Generator { random, varying, lane, bits, state, shared, enclosing: Vec::new() }.block(&mut b, 3);
    b.finish()
}

fn states() -> Vec<u8> {
    (1..=GROUP as u64).flat_map(|lane| (lane * 0x1234_5679).to_le_bytes()).collect()
}

#[test]
fn a_barrier_faults_exactly_when_some_items_miss_it() {
    let (mut random, mut missed, mut met) = (Random(7), 0, 0);
    for seed in 0..150 {
        let kernel = generate(seed, true);
        let after = as_on_a_target(lowered(&kernel, &FULL));
        for _ in 0..4 {
            let bits = random.next().to_le_bytes();
            let [before, got] = [&kernel, &after]
                .map(|kernel| run(kernel, [GROUP as u64; 2], &bits, &[&states(), &bits.repeat(GROUP)]));
            assert_eq!(got.report, None, "seed {seed}");
            match before.report {
                None => {
                    assert_eq!((got.lines, got.buffers), (vec![], before.buffers), "seed {seed}");
                    met += 1;
                }
                Some(report) => {
                    let diverges = match &report {
                        Report::Finding(finding) => finding.kind == Kind::DivergentBarrier,
                        Report::Fault { fault, .. } => fault.cause == Cause::DivergentBarrier,
                    };
                    assert!(diverges, "seed {seed}: {report:?}");
                    let number = after.faults.iter().position(|fault| fault.cause == Cause::DivergentBarrier);
                    assert!(got.lines[0].starts_with(&format!("fault {} ", number.unwrap())), "seed {seed}");
                    missed += 1;
                }
            }
        }
    }
    assert!(missed > 30 && met > 300, "{missed} missed, {met} met");
}

#[test]
fn uniform_control_takes_no_vote() {
    for seed in 0..50 {
        let kernel = generate(seed, false);
        let barriers = |kernel: &Kernel| count(kernel, is_barrier);
        let after = lowered(&kernel, &FULL);
        assert_eq!(after.faults, [], "seed {seed}");
        // One is for the zeroing of local memory.
        assert!(barriers(&after) <= barriers(&kernel) + 1, "seed {seed}");
    }
}

#[test]
fn one_barrier_does_the_work_of_all() {
    let (mut random, mut conditional) = (Random(8), 0);
    for seed in 0..150 {
        let nested = lowered(&generate(seed, seed % 3 > 0), &FULL);
        conditional += usize::from(one_barrier::has_conditional_barrier(&nested));
        let flat = one_barrier::flatten(nested.clone());
        validate(&flat).unwrap();
        assert_eq!(count(&flat, is_barrier), 1, "seed {seed}");
        let kernels = [nested, flat].map(as_on_a_target);
        for _ in 0..4 {
            let bits = random.next().to_le_bytes();
            let [expected, got] = kernels.each_ref().map(|kernel| {
                let mut run = run(kernel, [GROUP as u64; 2], &bits, &[&states(), &bits.repeat(GROUP)]);
                // Items report their faults in any order.
                run.lines.sort();
                (run.report, run.lines, run.buffers)
            });
            assert_eq!(got, expected, "seed {seed}");
        }
    }
    assert!((100..150).contains(&conditional), "{conditional} have a conditional barrier");
}

#[test]
fn neighbouring_clearings_share_a_barrier_and_zero_enums_validly() {
    let mut b = Builder::new("clear", 1);
    b.kernel.cooperative = true;
    let variants = Type::Enum(Enum { name: "Sign", repr: Scalar::I8, discriminants: vec![-1, 1] }.into());
    let [grid, signs] = [Type::Array(Type::Scalar(U64).into(), 3), variants].map(|ty| {
        let (memory, len) = (b.memory("local", ty, Space::Local(7)), b.index(7));
        b.push(Operation::ClearLocal { memory, len });
        at(&Place::whole(memory), b.index(6))
    });
    let last = b.index(2);
    let values = vec![b.load(at(&grid, last)), b.load(signs)];
    b.push(Operation::Print { text: vec!["", " ", ""], values, debug: Vec::new() });
    let kernel = b.finish();
    assert_eq!(count(&lowered(&kernel, &FULL), is_barrier), 1);
    assert_eq!(run_lowered(&kernel, [2, 2], &[], &[]).lines, ["0 -1", "0 -1"]);
}

#[test]
fn one_element_is_cleared_without_a_loop() {
    let mut b = Builder::new("clear", 1);
    b.kernel.cooperative = true;
    let (memory, len) = (b.memory("local", Type::Scalar(U64), Space::Local(1)), b.index(1));
    b.push(Operation::ClearLocal { memory, len });
    let place = at(&Place::whole(memory), b.index(0));
    let values = vec![b.load(place)];
    b.push(Operation::Print { text: vec!["", ""], values, debug: Vec::new() });
    let kernel = b.finish();
    assert_eq!(count(&lowered(&kernel, &FULL), |operation| matches!(operation, Operation::Loop { .. })), 0);
    assert_eq!(run_lowered(&kernel, [2, 2], &[], &[]).lines, ["0", "0"]);
}

fn is_barrier(operation: &Operation) -> bool {
    *operation == Operation::Barrier
}
