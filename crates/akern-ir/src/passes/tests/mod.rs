//! Runs what the passes make on the interpreter.

mod barriers;
mod faults;
mod numbers;

use super::walk::{self, Outcome};
use crate::interpret::{Buffer, Launch, Program, Report, Settings};
use crate::*;

const FULL: Features = Features::ALL;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, end: u64) -> u64 {
        self.next() % end
    }
}

fn buffer(b: &mut Builder, ty: Scalar, binding: usize, writable: bool) -> Place {
    Place::whole(b.memory("buffer", Type::Scalar(ty), Space::Global { binding, writable }))
}

fn at(sequence: &Place, index: Value) -> Place {
    sequence.step(Step::Index(index))
}

/// Lowers a kernel, and validates it before and after.
fn lowered(kernel: &Kernel, features: &Features) -> Kernel {
    validate(kernel).unwrap();
    let kernel = super::lower(kernel.clone(), features).unwrap();
    validate(&kernel).unwrap();
    kernel
}

fn count(kernel: &Kernel, test: impl Fn(&Operation) -> bool) -> usize {
    let mut count = 0;
    walk::each(&kernel.body, &mut |statement| count += usize::from(test(&statement.operation)));
    count
}

/// Spells out what a target does with a lowered kernel, so that the interpreter's own containment plays no part:
/// a guard becomes a branch, and a check prints its fault's number and its item.
fn as_on_a_target(kernel: Kernel) -> Kernel {
    walk::rewrite(kernel, &mut |b, operation| {
        if let Operation::Check { fault, .. } = *operation {
            let values = vec![b.index(fault.0), b.builtin(Builtin::LocalLinearId)];
            b.push(Operation::Print { text: vec!["fault ", " in ", ""], values, debug: Vec::new() });
            return Outcome::Replaced;
        }
        let guard = walk::place_mut(operation).and_then(|place| place.in_range.take());
        match (operation.clone(), guard) {
            // Voters write one value on purpose, which the interpreter accepts only of atomics.
            (Operation::Store(place, value), _)
                if ["votes", "any_failed"].contains(&&*b.kernel.memories[place.memory.0].name) =>
            {
                let (op, order) = (AtomicOp::Store(value), MemoryOrder::Relaxed);
                b.define(b.type_of(value), Expression::Atomic { op, place, order });
                Outcome::Replaced
            }
            (Operation::Let(value, access), Some(guard)) => {
                let (ty, result) = (b.type_of(value), b.variable("result", b.type_of(value)));
                walk::set(b, &result, 0);
                b.when(guard, |b| {
                    let value = b.define(ty, access);
                    b.store(result.clone(), value);
                });
                Outcome::Value(b.load(result))
            }
            (store, Some(guard)) => {
                b.when(guard, |b| b.push(store));
                Outcome::Replaced
            }
            _ => Outcome::Keep,
        }
    })
}

struct Run {
    report: Option<Report>,
    lines: Vec<String>,
    buffers: Vec<Vec<u8>>,
}

/// Runs one group of `group` items, of which `range` are no padding.
fn run(kernel: &Kernel, [range, group]: [u64; 2], uniform: &[u8], contents: &[&[u8]]) -> Run {
    let fill = |bytes: &&[u8]| {
        let mut buffer = Buffer::new(bytes.len()).unwrap();
        buffer.overwrite(0..bytes.len()).copy_from_slice(bytes);
        buffer
    };
    let mut buffers: Vec<Buffer> = contents.iter().map(fill).collect();
    let bindings: Vec<usize> = (0..buffers.len()).collect();
    let launch = Launch { range: &[range], group: &[group], uniform, bindings: &bindings, local_lens: &[] };
    let (settings, mut lines) = (Settings { width: 2, adverse: true, seed: 1 }, Vec::new());
    let print = &mut |line: &str| lines.push(line.to_owned());
    let outcome =
        Program::new(kernel).unwrap().run(&launch, &mut Vec::from_iter(&mut buffers), settings, print);
    let buffers = buffers.iter().map(|buffer| buffer.bytes().to_vec()).collect();
    Run { report: outcome.unwrap().report, lines, buffers }
}

/// As [`run`], after the passes, which must leave the interpreter nothing to find.
fn run_lowered(kernel: &Kernel, shape: [u64; 2], uniform: &[u8], contents: &[&[u8]]) -> Run {
    let run = run(&as_on_a_target(lowered(kernel, &FULL)), shape, uniform, contents);
    assert_eq!(run.report, None);
    run
}
