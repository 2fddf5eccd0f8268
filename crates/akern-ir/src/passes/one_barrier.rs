//! Turns a kernel with barriers in branches or loops into one loop around one barrier.
//!
//! PoCL runs the code between two barriers as a loop over the items, and copies it for each barrier that can come next.
//! In version 3.1 that can give every item the first one's branch, or take very long to compile. Here the next
//! barrier is always the same:
//!
//! ```text
//! loop {
//!     'trip: { if stage == 0 { …; stage = 1; break 'trip }  if stage == 1 { …; stage = 2 }  … }
//!     barrier;
//!     if stage == END { break }
//! }
//! ```

use super::walk::{self, set, synchronises, with};
use crate::*;
use std::collections::HashMap;
use std::mem;

/// A run of statements that has no barrier, and is entered only at its start.
type Stage = u128;

const FIRST: Stage = 0;
const END: Stage = 1;

/// Whether the way from one barrier to the next can fork.
pub(crate) fn has_conditional_barrier(kernel: &Kernel) -> bool {
    let operations = || kernel.body.iter().map(|statement| &statement.operation);
    let returns = walk::any(&kernel.body, &|operation| *operation == Operation::Return);
    operations().any(|operation| synchronises(operation) && (returns || *operation != Operation::Barrier))
}

/// Every item of a group must already meet each barrier.
pub(crate) fn flatten(kernel: Kernel) -> Kernel {
    let (mut b, body) = Builder::rewrite(kernel);
    let (start, stage, trip) = (b.position, b.variable("stage", Scalar::U32), b.label());
    let mut pass = Staging {
        stage: stage.clone(),
        trip,
        current: (FIRST, b.label()),
        newest: END,
        done: Vec::new(),
        jumps: vec![(Operation::Return, END)],
    };
    pass.block(&mut b, body);
    pass.go_on(&mut b, END, END);
    carry_values(&mut b, &mut pass.done);

    b.position = start;
    set(&mut b, &stage, FIRST);
    let is_at = |b: &mut Builder, wanted| {
        let current = b.load(stage.clone());
        with(b, BinaryOp::Eq, current, wanted)
    };
    let label = b.label();
    let body = b.nested(|b| {
        let body = b.nested(|b| {
            for (number, label, body) in pass.done {
                let is_due = is_at(b, number);
                b.when(is_due, |b| b.push(Operation::Block { label, body, comment: None }));
            }
        });
        b.push(Operation::Block { label: trip, body, comment: None });
        b.push(Operation::Barrier);
        let has_ended = is_at(b, END);
        b.when(has_ended, |b| b.push(Operation::Break(label)));
    });
    b.push(Operation::Loop { label, body, continuing: Vec::new(), unroll: false });
    b.finish()
}

/// Cuts a body into stages, in their order in the source. So a jump forward takes effect in the same trip, and only
/// barriers and the rounds of loops, which the whole group takes together, start another.
struct Staging {
    /// The variable that holds the item's next stage.
    stage: Place,
    trip: Label,
    /// The stage whose statements the builder holds, and the label that leaves it.
    current: (Stage, Label),
    newest: Stage,
    done: Vec<(Stage, Label, Block)>,
    /// Where each jump leads whose target has been cut up.
    jumps: Vec<(Operation, Stage)>,
}

impl Staging {
    fn block(&mut self, b: &mut Builder, block: Block) {
        for Statement { operation, position } in block {
            b.position = position;
            if !synchronises(&operation) {
                self.append(b, operation);
                continue;
            }
            let after = self.new_stage();
            match operation {
                Operation::If { condition, then, otherwise } => {
                    let stages = [self.new_stage(), self.new_stage()];
                    let [first, second] = stages.map(|stage| b.constant(Scalar::U32, stage));
                    let chosen = b.select(condition, first, second);
                    b.store(self.stage.clone(), chosen);
                    self.start(b, stages[0]);
                    self.block(b, then);
                    self.go_on(b, after, stages[1]);
                    self.block(b, otherwise);
                    self.go_on(b, after, after);
                }
                Operation::Block { label, body, .. } => {
                    self.jumps.push((Operation::Break(label), after));
                    self.block(b, body);
                    self.go_on(b, after, after);
                }
                Operation::Loop { label, body, continuing, .. } => {
                    let (head, next_round) = (self.new_stage(), self.new_stage());
                    self.jumps
                        .extend([(Operation::Break(label), after), (Operation::Continue(label), next_round)]);
                    self.go_on(b, head, head);
                    self.block(b, body);
                    self.go_on(b, next_round, next_round);
                    self.block(b, continuing);
                    self.go_on(b, head, after);
                }
                _ => {
                    set(b, &self.stage, after);
                    b.push(Operation::Break(self.trip));
                    self.start(b, after);
                }
            }
        }
    }

    /// Adds an operation that has no barrier to the current stage.
    fn append(&self, b: &mut Builder, mut operation: Operation) {
        if let Some(&(_, target)) = self.jumps.iter().find(|(jump, _)| *jump == operation) {
            set(b, &self.stage, target);
            return b.push(Operation::Break(self.current.1));
        }
        let position = b.position;
        for block in walk::blocks_mut(&mut operation) {
            *block = b.nested(|b| {
                for Statement { operation, position } in mem::take(block) {
                    b.position = position;
                    self.append(b, operation);
                }
            });
        }
        b.block.push(Statement { operation, position });
    }

    fn new_stage(&mut self) -> Stage {
        self.newest += 1;
        self.newest
    }

    /// Ends the current stage with a jump to `target`, and starts `next`.
    fn go_on(&mut self, b: &mut Builder, target: Stage, next: Stage) {
        set(b, &self.stage, target);
        self.start(b, next);
    }

    fn start(&mut self, b: &mut Builder, next: Stage) {
        let (number, label) = mem::replace(&mut self.current, (next, b.label()));
        self.done.push((number, label, mem::take(&mut b.block)));
    }
}

/// Each stage is a scope, so it computes again, or loads from a variable, the values that an earlier one defines.
fn carry_values(b: &mut Builder, stages: &mut [(Stage, Label, Block)]) {
    let uses: Vec<_> = stages.iter().map(|(_, _, block)| walk::use_counts(&b.kernel, block)).collect();
    let mut carried = HashMap::<usize, Expression>::new();
    for (index, (_, _, block)) in stages.iter_mut().enumerate() {
        *block = b.nested(|b| {
            let mut renamed = HashMap::new();
            walk::each_mut(block, &mut |operation| {
                walk::operands_mut(operation, &mut |value| {
                    let Some(again) = carried.get(&value.0) else { return };
                    *value =
                        *renamed.entry(value.0).or_insert_with(|| b.define(b.type_of(*value), again.clone()));
                });
            });
            for statement in mem::take(block) {
                b.block.push(statement.clone());
                let Operation::Let(value, expression) = statement.operation else { continue };
                if uses[index + 1..].iter().all(|later| later[value.0] == 0) {
                    continue;
                }
                if let Expression::Constant(_) | Expression::Builtin(_) = expression {
                    carried.insert(value.0, expression);
                } else {
                    let ValueInfo { ty, name } = b.kernel.values[value.0].clone();
                    let variable = b.variable(name.as_deref().unwrap_or("kept"), ty);
                    b.store(variable.clone(), value);
                    carried.insert(value.0, Expression::Load(variable));
                }
            }
        });
    }
}
