//! The primitives of the kernel language.

use super::term::{Location, Operand, Term, scalar_count};
use super::{Flow, Lowering};
use crate::front::syntax::Intrinsic;
use crate::{BinaryOp, Builtin, Expression, MathOp, Operation, Scalar, Space, SubgroupOp, Type, UnaryOp};

/// An array of more scalars than this is shuffled by a loop. Two such fit in no GPU's registers anyway, and some
/// compilers take hours over a thousand shuffles in a row.
const MOST_SHUFFLES: usize = 128;

impl Lowering {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, result: &Type, args: &[Term]) -> Flow {
        let operand = match (intrinsic, args) {
            (Intrinsic::Ballot, [_, holds]) => {
                let holds = self.operand(holds, Scalar::Bool)?;
                let holds = self.emit(holds);
                self.define(Scalar::U64, Expression::Subgroup(SubgroupOp::Ballot(holds)))
            }
            (Intrinsic::Shuffle, [_, value, lane]) => {
                let lane = self.operand(lane, Scalar::U64)?;
                let lane = self.cast(lane, Scalar::U64);
                return self.shuffle(value, lane);
            }
            (Intrinsic::Barrier, _) => return Ok(self.effect(Operation::Barrier)),
            (Intrinsic::Fence { local, global }, _) => {
                return Ok(self.effect(Operation::Fence { local, global }));
            }
            (Intrinsic::Local, _) => {
                let Type::Array(element, len) = result else {
                    return Err(self.invalid("the type of local memory is not an array"));
                };
                // The variable that it is bound to names it.
                let memory = self.out.memory("", Type::clone(element), Space::Local(*len));
                return Ok(self.clear_local(memory, Operand::index(*len)));
            }
            (Intrinsic::Item(builtin), _) => self.builtin(builtin),
            (Intrinsic::ItemAxes(builtin), _) => return Ok(array_of(self.axes(builtin))),
            (Intrinsic::GlobalIds, _) => return Ok(array_of(self.global_ids())),
            (Intrinsic::ItemVolume(builtin), _) => {
                let extents = self.axes(builtin);
                self.volume(extents)
            }
            (Intrinsic::GlobalId, _) => {
                let ids = self.global_ids();
                self.row_major(&ids, Builtin::RangeSize)
            }
            (Intrinsic::GroupId, _) => {
                let ids = self.axes(Builtin::GroupId(0));
                self.row_major(&ids, Builtin::GroupCount)
            }
            _ if args.iter().any(|arg| matches!(arg, Term::Zero)) => return Ok(Term::Zero),
            (Intrinsic::Unary(op), [operand]) => {
                let operand = self.operand(operand, Scalar::Bool)?;
                self.unary(op, operand)
            }
            // An opaque type may stand for an aggregate.
            (Intrinsic::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne)), [left, right])
                if left.target().ty().as_scalar().is_none() =>
            {
                let equal = self.compare(BinaryOp::Eq, left, right)?;
                if op == BinaryOp::Eq { equal } else { self.unary(UnaryOp::Not, equal) }
            }
            (Intrinsic::Binary(op), [left, right]) => {
                let (left, right) = (self.operand(left, Scalar::Bool)?, self.operand(right, Scalar::Bool)?);
                self.operator(op, left, right)
            }
            (Intrinsic::Math(op), [_, ..]) => {
                let operands =
                    args.iter().map(|arg| self.operand(arg, Scalar::F32)).collect::<Flow<Vec<_>>>()?;
                self.math(op, &operands)
            }
            (Intrinsic::Cast, [value]) => return self.convert(value, result),
            (Intrinsic::Bitcast, [value]) => match (value.target().ty().as_scalar(), result.as_scalar()) {
                (Some(from), Some(to)) if from.size() == to.size() => {
                    let bits = self.operand(value, from)?;
                    return Ok(Term::scalar(self.bitcast(bits, to), result));
                }
                _ if value.target().ty() == *result => return self.read(value.target()),
                _ => return Err(self.invalid("a bitcast is not between scalars of one size")),
            },
            (Intrinsic::Prefetch, [_, _]) => return Ok(Term::unit()),
            (Intrinsic::Len, [array]) => {
                let extents = self.extents(array)?;
                self.volume(extents)
            }
            (Intrinsic::Shape, [array]) => return Ok(array_of(self.extents(array)?)),
            _ => return Err(self.invalid("an intrinsic has the wrong number of arguments")),
        };
        Ok(operand.into())
    }

    fn axes(&mut self, builtin: Builtin) -> Vec<Operand> {
        (0..self.out.kernel.rank).map(|axis| self.builtin(on_axis(builtin, axis))).collect()
    }

    fn volume(&mut self, extents: Vec<Operand>) -> Operand {
        let product = extents.into_iter().reduce(|volume, extent| self.binary(BinaryOp::Mul, volume, extent));
        product.unwrap_or(Operand::index(1))
    }

    /// `major * extent + minor`
    fn scaled_sum(&mut self, major: Operand, extent: Builtin, minor: Operand) -> Operand {
        let extent = self.builtin(extent);
        let scaled = self.binary(BinaryOp::Mul, major, extent);
        self.binary(BinaryOp::Add, scaled, minor)
    }

    fn global_ids(&mut self) -> Vec<Operand> {
        let ids = self.axes(Builtin::GroupId(0)).into_iter().zip(self.axes(Builtin::LocalId(0))).enumerate();
        ids.map(|(axis, (group, local))| self.scaled_sum(group, Builtin::GroupSize(axis), local)).collect()
    }

    fn row_major(&mut self, ids: &[Operand], extent: fn(usize) -> Builtin) -> Operand {
        (1..ids.len()).fold(ids[0], |linear, axis| self.scaled_sum(linear, extent(axis), ids[axis]))
    }

    fn effect(&mut self, operation: Operation) -> Term {
        self.out.push(operation);
        Term::unit()
    }

    /// A float function of one or more operands.
    pub(super) fn math(&mut self, op: MathOp, operands: &[Operand]) -> Operand {
        let values = operands.iter().map(|operand| self.emit(*operand)).collect();
        self.define(operands[0].ty(), Expression::Math(op, values))
    }

    /// `value as ty`.
    pub(super) fn convert(&mut self, value: &Term, ty: &Type) -> Flow {
        let to = ty.as_scalar().ok_or_else(|| self.invalid("a cast to an aggregate"))?;
        let operand = self.operand(value, to)?;
        Ok(Term::scalar(self.cast(operand, to), ty))
    }

    fn shuffle(&mut self, value: &Term, lane: Operand) -> Flow {
        match self.read(value.target())? {
            Term::Scalar(Operand::Computed(ty, value), variants) => {
                let shuffle = SubgroupOp::Shuffle { value, lane: self.emit(lane) };
                Ok(Term::Scalar(self.define(ty, Expression::Subgroup(shuffle)), variants))
            }
            value if !value.is_data() => Err(self.unsupported(
                "a reference, slice or closure cannot be shuffled: shuffle a value or an index",
            )),
            // The same in every lane.
            value @ (Term::Scalar(..) | Term::Zero) => Ok(value),
            value => match value.ty() {
                ty @ Type::Array(_, len @ 2..) if scalar_count(&ty) > MOST_SHUFFLES => {
                    let (from, location) = (self.indexable(&value)?, self.allocate("", ty));
                    let to = Term::from(location.clone());
                    self.repeat(len, &mut |this, index| {
                        let element = this.element(&from, index, Operand::TRUE)?;
                        let moved = this.shuffle(&element, lane)?;
                        let place = this.element(&to, index, Operand::TRUE)?;
                        this.write(&place, &moved)
                    })?;
                    Ok(Location { frozen: true, ..location }.into())
                }
                _ => self.map_parts(&value, &mut |this, part| this.shuffle(part, lane)),
            },
        }
    }
}

fn array_of(items: Vec<Operand>) -> Term {
    Term::array(items.into_iter().map(Term::from).collect())
}

fn on_axis(builtin: Builtin, axis: usize) -> Builtin {
    match builtin {
        Builtin::LocalId(_) => Builtin::LocalId(axis),
        Builtin::GroupId(_) => Builtin::GroupId(axis),
        Builtin::GroupSize(_) => Builtin::GroupSize(axis),
        Builtin::GroupCount(_) => Builtin::GroupCount(axis),
        Builtin::RangeSize(_) => Builtin::RangeSize(axis),
        other => other,
    }
}
