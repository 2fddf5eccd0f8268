//! Makes every item of a group meet every barrier, whatever the kernel says.
//!
//! Uniform control flow stays as it is. Where control around a barrier may diverge, items no longer branch:
//! they all walk through it, and one that would have gone elsewhere *idles* until the walk reaches its target.
//! The group votes at each such barrier, and ends with [`Cause::DivergentBarrier`] if only some items idle. So
//! the error comes when a barrier is really missed, and not when items merely disagree on the way to none. A
//! loop goes round until all items idle.

use super::contain;
use super::uniformity::{Target, Uniformity};
use super::vote::Votes;
use super::walk::{self, set, synchronises, with};
use crate::BinaryOp::{And, Eq};
use crate::*;
use std::mem;

/// `failed` is the variable that containment keeps, if an item can fail.
pub(super) fn barriers(kernel: Kernel, failed: Option<Place>) -> Kernel {
    if !kernel.body.iter().any(|statement| synchronises(&statement.operation)) {
        return kernel;
    }
    let uniformity = Uniformity::of(&kernel);
    let uses = walk::use_counts(&kernel, &kernel.body);
    let (mut b, body) = Builder::rewrite(kernel);
    let start = b.position;
    let goal = b.variable("idle_until", Scalar::U32);
    let mut pass =
        Convergence { uniformity, uses, failed, goal, votes: Votes::default(), away: Vec::new(), poll: None };
    let body = b.nested(|b| pass.block(b, body, false));
    b.position = start;
    set(&mut b, &pass.goal, 0);
    pass.votes.prepare(&mut b);
    b.block.extend(body);
    b.finish()
}

struct Convergence {
    uniformity: Uniformity,
    uses: Vec<usize>,
    failed: Option<Place>,
    /// The [`code`] of the target that the item idles until, or 0.
    goal: Place,
    votes: Votes,
    /// The targets that some items may be idling until.
    away: Vec<Target>,
    /// The loop on whose behalf the next barrier should look for failed items.
    poll: Option<Label>,
}

fn code(target: Target) -> u128 {
    match target {
        Target::End => 1,
        Target::After(label) => 2 + 2 * label.0 as u128,
        Target::NextRound(label) => 3 + 2 * label.0 as u128,
    }
}

impl Convergence {
    /// `divergent` says that items may idle at the start of the block, for a reason outside `self.away`.
    fn block(&mut self, b: &mut Builder, block: Block, divergent: bool) {
        let mut run = Block::new();
        for statement in block {
            if synchronises(&statement.operation) {
                self.run(b, mem::take(&mut run), divergent);
                b.position = statement.position;
                self.meeting(b, statement.operation, divergent || !self.away.is_empty());
            } else {
                run.push(statement);
            }
        }
        self.run(b, run, divergent);
    }

    /// Statements with no barrier among them. Idle items skip them.
    fn run(&mut self, b: &mut Builder, run: Block, divergent: bool) {
        let Some(first) = run.first() else { return };
        b.position = first.position;
        let divergent = divergent || !self.away.is_empty();
        let label = b.label();
        let mut jumps = Jumps { run: label, inner: Vec::new(), away: Vec::new() };
        let mut skippable = Block::new();
        for statement in run {
            let (mut block, divergent) = (vec![statement], divergent || !jumps.away.is_empty());
            self.divert(b, &mut block, divergent, &mut jumps);
            if divergent || !jumps.away.is_empty() { &mut skippable } else { &mut b.block }
                .append(&mut block);
        }
        self.away.append(&mut jumps.away);
        if skippable.is_empty() {
            return;
        }

        // Constants stay outside, where the target's compiler can still see what they are.
        let is_constant = |statement: &mut Statement| {
            matches!(statement.operation, Operation::Let(_, Expression::Constant(_)))
        };
        b.block.extend(skippable.extract_if(.., is_constant));
        let exports = self.export(b, &mut skippable);
        let skippable = Operation::Block { label, body: skippable, comment: None };
        if divergent {
            let active = self.idles_until(b, 0);
            b.when(active, |b| b.push(skippable));
        } else {
            b.push(skippable);
        }
        for (value, variable) in exports {
            b.push(Operation::Let(value, Expression::Load(variable)));
        }
    }

    /// Moves the values that are read after `block` into variables, since it is about to become a scope.
    fn export(&self, b: &mut Builder, block: &mut Block) -> Vec<(Value, Place)> {
        let inside = walk::use_counts(&b.kernel, block);
        let (mut exports, mut renamed) = (Vec::new(), Vec::new());
        let mut body = b.nested(|b| {
            for mut statement in mem::take(block) {
                let mut export = None;
                if let Operation::Let(value, _) = &mut statement.operation
                    && self.uses.get(value.0).is_some_and(|&uses| uses > inside[value.0])
                {
                    let ValueInfo { ty, name } = b.kernel.values[value.0].clone();
                    let (inner, variable) = (b.value(ty), b.variable(name.as_deref().unwrap_or("kept"), ty));
                    renamed.push((*value, inner));
                    exports.push((mem::replace(value, inner), variable.clone()));
                    export = Some(Operation::Store(variable, inner));
                }
                b.block.push(statement);
                export.into_iter().for_each(|store| b.push(store));
            }
        });
        walk::each_mut(&mut body, &mut |operation| {
            walk::operands_mut(operation, &mut |value| {
                *value = renamed.iter().find(|(outer, _)| outer == value).map_or(*value, |(_, inner)| *inner);
            });
        });
        *block = body;
        // An idle item loads them too, though it never looks.
        exports.iter().for_each(|(_, variable)| set(b, variable, 0));
        exports
    }

    /// Turns each divergent jump out of a run into idling. Gives the targets of all divergent jumps that leave
    /// `block`.
    fn divert(&self, b: &mut Builder, block: &mut Block, divergent: bool, jumps: &mut Jumps) -> Vec<Target> {
        let mut leaving = Vec::new();
        *block = b.nested(|b| {
            for Statement { mut operation, position } in mem::take(block) {
                b.position = position;
                let mut divergent = divergent || !leaving.is_empty();
                let mut own = None;
                match operation {
                    Operation::If { condition, .. } => divergent |= self.uniformity.varies(condition),
                    Operation::Block { label, .. } => own = Some(label),
                    Operation::Loop { label, .. } => {
                        own = Some(label);
                        divergent |= self.uniformity.is_ragged(label);
                    }
                    _ => {}
                }
                jumps.inner.extend(own);
                for inner in walk::blocks_mut(&mut operation) {
                    leaving.extend(self.divert(b, inner, divergent, jumps));
                }
                leaving.retain(|target| own.is_none() || label_of(*target) != own);
                if let Some(target) = Target::of(&operation).filter(|_| divergent) {
                    leaving.push(target);
                    if label_of(target).is_none_or(|label| !jumps.inner.contains(&label)) {
                        set(b, &self.goal, code(target));
                        jumps.away.push(target);
                        operation = Operation::Break(jumps.run);
                    }
                }
                b.block.push(Statement { operation, position });
            }
        });
        leaving
    }

    fn idles_until(&self, b: &mut Builder, code: u128) -> Value {
        let goal = b.load(self.goal.clone());
        with(b, Eq, goal, code)
    }

    /// Wakes the items that idle until here.
    fn arrive(&mut self, b: &mut Builder, target: Target) {
        if self.away.contains(&target) {
            self.away.retain(|other| *other != target);
            let arrived = self.idles_until(b, code(target));
            b.when(arrived, |b| set(b, &self.goal, 0));
        }
    }

    /// A barrier, or an operation that holds one.
    fn meeting(&mut self, b: &mut Builder, operation: Operation, divergent: bool) {
        match operation {
            Operation::If { condition, then, otherwise }
                if divergent || self.uniformity.varies(condition) =>
            {
                let negated = b.unary(UnaryOp::Not, condition);
                for (skips, branch) in [(negated, then), (condition, otherwise)] {
                    if !branch.is_empty() {
                        let (end, active) = (Target::After(b.label()), self.idles_until(b, 0));
                        let skips = b.binary(And, active, skips);
                        b.when(skips, |b| set(b, &self.goal, code(end)));
                        self.away.push(end);
                        self.block(b, branch, divergent);
                        self.arrive(b, end);
                    }
                }
            }
            Operation::If { condition, then, otherwise } => {
                let position = b.position;
                let then = b.nested(|b| self.block(b, then, false));
                let mut away = mem::take(&mut self.away);
                let otherwise = b.nested(|b| self.block(b, otherwise, false));
                self.away.append(&mut away);
                b.block.push(Statement { operation: Operation::If { condition, then, otherwise }, position });
            }
            Operation::Block { label, body, comment } => {
                let position = b.position;
                let body = b.nested(|b| self.block(b, body, divergent));
                b.block.push(Statement { operation: Operation::Block { label, body, comment }, position });
                self.arrive(b, Target::After(label));
            }
            Operation::Loop { label, body, continuing, unroll } => {
                let (position, divergent) = (b.position, divergent || self.uniformity.is_ragged(label));
                let body = b.nested(|b| self.round(b, label, body, divergent));
                let continuing = b.nested(|b| {
                    self.arrive(b, Target::NextRound(label));
                    self.block(b, continuing, divergent);
                });
                let operation = Operation::Loop { label, body, continuing, unroll: unroll && !divergent };
                b.block.push(Statement { operation, position });
                self.arrive(b, Target::After(label));
            }
            _ if divergent => {
                let [some_idle, some_active] = self.vote(b);
                let split = b.binary(And, some_idle, some_active);
                b.when(split, |b| {
                    let (fault, in_range) = (b.fault(Cause::DivergentBarrier), b.builtin(Builtin::InRange));
                    b.when(in_range, |b| contain::record(b, fault, None));
                    b.push(Operation::Return);
                });
            }
            _ => barrier(&mut self.votes, b, self.failed.as_ref().zip(self.poll.take())),
        }
    }

    /// The body of a loop. Garbage after a fault can make it endless, so each round passes a polling barrier.
    fn round(&mut self, b: &mut Builder, label: Label, body: Block, divergent: bool) {
        self.poll = Some(label);
        if divergent {
            let [_, some_active] = self.vote(b);
            let done = b.unary(UnaryOp::Not, some_active);
            b.when(done, |b| b.push(Operation::Break(label)));
        } else if self.failed.is_some() && !starts_with_barrier(&body, label) {
            self.meeting(b, Operation::Barrier, false);
        }
        self.block(b, body, divergent);
    }

    /// A barrier that gives whether any item idles, and whether any does not.
    fn vote(&mut self, b: &mut Builder) -> [Value; 2] {
        let active = self.idles_until(b, 0);
        let failed = self.failed.as_ref().zip(self.poll.take());
        self.votes.vote(b, active, &|votes, b| barrier(votes, b, failed))
    }
}

/// The jumps of one run of statements.
struct Jumps {
    /// The block that the run becomes.
    run: Label,
    /// The loops and blocks inside the run.
    inner: Vec<Label>,
    /// The targets of the jumps that have become idling.
    away: Vec<Target>,
}

fn label_of(target: Target) -> Option<Label> {
    match target {
        Target::After(label) | Target::NextRound(label) => Some(label),
        Target::End => None,
    }
}

fn barrier(votes: &mut Votes, b: &mut Builder, poll: Option<(&Place, Label)>) {
    match poll {
        Some((failed, within)) => votes.poll(b, failed, within),
        None => b.push(Operation::Barrier),
    }
}

/// Whether the first meeting in the body of a loop is a barrier that no round skips.
fn starts_with_barrier(body: &[Statement], label: Label) -> bool {
    let skips =
        |operation: &Operation| walk::within(operation, &|inner| *inner == Operation::Continue(label));
    let mut operations = body.iter().map(|statement| &statement.operation);
    operations.find(|operation| synchronises(operation) || skips(operation)) == Some(&Operation::Barrier)
}
