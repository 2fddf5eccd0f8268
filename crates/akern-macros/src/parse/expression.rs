//! Expressions, other than calls, loops and macros.

use super::{Binding, Context, OwnId, Parser, is_capitalised};
use crate::operators::Operator;
use crate::tree::{Bounds, Expr, Kind, Pattern, Role, generated};
use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Lit, Result, UnOp};

impl Parser {
    pub(super) fn expression(&mut self, expr: &syn::Expr) -> Result<Expr> {
        use syn::Expr as Syn;
        let span = expr.span();
        if let Some(capture) = self.capture(expr, span) {
            return Ok(capture);
        }
        if is_literal(expr)? {
            return Ok(Expr::new(Kind::Constant(expr.to_token_stream()), [], span));
        }
        let node = |kind, args: Vec<Expr>| Ok(Expr::new(kind, args, span));
        match expr {
            Syn::Paren(syn::ExprParen { expr, .. }) | Syn::Group(syn::ExprGroup { expr, .. }) => {
                self.expression(expr)
            }
            Syn::Const(block) => node(Kind::Constant(block.to_token_stream()), vec![]),
            Syn::Path(path) => self.path(path),
            Syn::Field(field) => node(Kind::Field(field.member.clone()), vec![self.base(&field.base)?]),
            Syn::Index(index) => {
                let base = self.base(&index.expr)?;
                self.index(base, &index.index, Bounds::Checked, index.bracket_token.span.open())
            }
            Syn::Reference(reference) => {
                let place = self.expression(&reference.expr)?;
                self.reference(place, reference.mutability.is_some(), span)
            }
            Syn::Unary(unary) => self.unary(unary),
            Syn::Binary(binary) => self.binary(binary),
            Syn::Assign(assign) => {
                let value = self.expression(&assign.right)?;
                self.assign(&assign.left, value, assign.eq_token.span)
            }
            Syn::Cast(cast) => node(Kind::Cast(cast.ty.clone()), vec![self.expression(&cast.expr)?]),
            Syn::Tuple(tuple) => node(Kind::Tuple, self.expressions(&tuple.elems)?),
            Syn::Array(array) if array.elems.is_empty() => node(Kind::Constant(quote!([])), vec![]),
            Syn::Array(array) => node(Kind::Array, self.expressions(&array.elems)?),
            Syn::Repeat(repeat) => {
                node(Kind::Repeat(repeat.len.to_token_stream()), vec![self.expression(&repeat.expr)?])
            }
            Syn::Struct(literal) => {
                let values = literal.fields.iter().map(|field| &field.expr).chain(literal.rest.as_deref());
                let fields = literal.fields.iter().map(|field| field.member.clone()).collect();
                node(Kind::Struct { path: literal.path.to_token_stream(), fields }, self.expressions(values)?)
            }
            Syn::Call(call) => self.call(call),
            Syn::MethodCall(call) => self.method_call(call),
            Syn::Macro(invocation) => self.macro_call(&invocation.mac),
            Syn::Closure(closure) => self.closure(closure),
            Syn::Block(block) => self.labelled_block(block),
            Syn::Unsafe(block) => self.unsafe_block(block),
            Syn::If(branch) => {
                let mut args = self.scoped(|parser| {
                    Ok(vec![parser.expression(&branch.cond)?, parser.block(&branch.then_branch)?])
                })?;
                args.extend(self.expressions(branch.else_branch.iter().map(|(_, otherwise)| &**otherwise))?);
                self.refuse_chosen_reference(&args[1])?;
                node(Kind::If, args)
            }
            Syn::Let(test) => {
                let value = self.scrutinee(&test.expr)?;
                node(Kind::Matches(self.pattern(&test.pat, self.role_of(&value))?), vec![value])
            }
            Syn::Match(choice) => self.choice(choice),
            Syn::Try(attempt) => self.question_mark(attempt),
            Syn::Loop(endless) => self.endless_loop(endless),
            Syn::While(repeat) => self.while_loop(repeat),
            Syn::ForLoop(repeat) => self.for_loop(repeat),
            Syn::Break(jump) => {
                let label = self.jump_target(jump.label.as_ref(), span)?;
                node(Kind::Break(label), self.expressions(jump.expr.as_deref())?)
            }
            Syn::Continue(jump) => node(Kind::Continue(self.jump_target(jump.label.as_ref(), span)?), vec![]),
            Syn::Return(jump) => node(Kind::Return, self.expressions(jump.expr.as_deref())?),
            Syn::Range(_) => Err(Error::new_spanned(
                expr,
                "device code has ranges only in `for`, in patterns and before `.contains`, and has no iterator \
                 chains; write a `for` loop, or keep the start and the end as two numbers",
            )),
            _ => Err(Error::new_spanned(
                expr,
                "device code cannot run this; do it on the host, and pass the result",
            )),
        }
    }

    pub(super) fn expressions<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a syn::Expr>,
    ) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expression(expr)).collect()
    }

    /// The base of a field, an index or a method call, where Rust sees through a reference.
    pub(super) fn base(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let mut base = self.expression(expr)?;
        Ok(if matches!(base.kind, Kind::Reference { .. }) { base.args.remove(0) } else { base })
    }

    pub(super) fn reference(&mut self, place: Expr, mutable: bool, span: Span) -> Result<Expr> {
        if mutable {
            self.note_write(&place, true)?;
        }
        Ok(Expr::new(Kind::Reference { mutable }, [place], span))
    }

    fn path(&mut self, path: &syn::ExprPath) -> Result<Expr> {
        let span = path.span();
        let single = path.path.get_ident().filter(|_| path.qself.is_none());
        match single.and_then(|name| self.lookup(name)) {
            Some(Binding::Variable(var)) => return Ok(Expr::variable(*var, span)),
            Some(Binding::Alias(reference)) => return Ok(reference.clone()),
            None => {}
        }
        if single.is_none() && path.path.segments.last().is_some_and(|last| !is_capitalised(&last.ident)) {
            let message =
                "device code cannot hold a function as a value; wrap it in a closure, as in `|x| f(x)`";
            return Err(Error::new_spanned(path, message));
        }
        // In an `op!` it might be a capitalised variable, which `const` turns into an error.
        let tokens = match single {
            Some(name) if self.context == Context::Op => quote_spanned!(generated(span)=> (const { #name })),
            _ => path.to_token_stream(),
        };
        Ok(Expr::new(Kind::Constant(tokens), [], span))
    }

    pub(super) fn index(
        &mut self,
        base: Expr,
        index: &syn::Expr,
        bounds: Bounds,
        span: Span,
    ) -> Result<Expr> {
        if matches!(index, syn::Expr::Range(_)) {
            let message = "device code cannot take a sub-slice; pass the whole array with a start and a length, or \
                           make a view on the host";
            return Err(Error::new_spanned(index, message));
        }
        let index = self.expression(index)?;
        let global = base.as_variable().is_some_and(|var| {
            matches!(self.variables[var].role, Role::Buffer { .. })
                && self.params.iter().any(|param| param.as_variable() == Some(var))
        });
        let whole = matches!(self.own_id(&index), Some(OwnId::Whole | OwnId::Axis { rank: 1, .. }));
        let own = self.context == Context::Kernel && global && whole;
        Ok(Expr::new(
            Kind::Index(if own && bounds == Bounds::Checked { Bounds::Own } else { bounds }),
            [base, index],
            span,
        ))
    }

    pub(super) fn own_id(&self, expr: &Expr) -> Option<OwnId> {
        match &expr.kind {
            Kind::Variable(var) => self.own_ids.get(var).copied(),
            Kind::Array => {
                let rank = expr.args.len();
                let in_order = |(axis, id)| self.own_id(id) == Some(OwnId::Axis { axis, rank });
                expr.args.iter().enumerate().all(in_order).then_some(OwnId::Whole)
            }
            _ => matches!(expr.item_method(&self.variables)?.as_str(), "global_id" | "global_ids")
                .then_some(OwnId::Whole),
        }
    }

    fn unary(&mut self, unary: &syn::ExprUnary) -> Result<Expr> {
        let (mut operand, span) = (self.expression(&unary.expr)?, unary.op.span());
        let kind = match unary.op {
            UnOp::Deref(_) if matches!(operand.kind, Kind::Reference { .. }) => {
                return Ok(operand.args.remove(0));
            }
            UnOp::Deref(_) if matches!(self.role_of(&operand), Role::Buffer { .. }) => return Ok(operand),
            UnOp::Deref(_) => Kind::Deref,
            UnOp::Not(_) => Kind::Operator(Operator::named("not")),
            _ => Kind::Operator(Operator::named("neg")),
        };
        Ok(Expr::new(kind, [operand], span))
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Expr> {
        let args = vec![self.expression(&binary.left)?, self.expression(&binary.right)?];
        let token = binary.op.to_token_stream().to_string();
        let kind = match (binary.op, Operator::binary(&token)) {
            (BinOp::And(_), _) => Kind::And,
            (BinOp::Or(_), _) => Kind::Or,
            (_, Some(operator)) => Kind::Operator(operator),
            (_, None) => {
                self.note_write(&args[0], false)?;
                Kind::Assign(Operator::binary(token.trim_end_matches('=')))
            }
        };
        Ok(Expr::new(kind, args, binary.op.span()))
    }

    /// `target = value`, where the target may be a tuple or an array of places.
    fn assign(&mut self, target: &syn::Expr, value: Expr, span: Span) -> Result<Expr> {
        let (targets, shape) = match target {
            syn::Expr::Infer(_) => return Ok(Expr::block(vec![Expr::bind(Pattern::Wild, value)], span)),
            syn::Expr::Tuple(tuple) => (&tuple.elems, crate::tree::Shape::Tuple(quote!())),
            syn::Expr::Array(array) => (&array.elems, crate::tree::Shape::Array),
            _ => {
                let place = self.expression(target)?;
                self.note_write(&place, false)?;
                if !matches!(place.root().kind, Kind::Variable(_)) {
                    return Err(Error::new_spanned(target, "assign to a variable, a field or an element"));
                }
                return Ok(Expr::new(Kind::Assign(None), [place, value], span));
            }
        };
        let parts: Vec<_> = targets.iter().map(|_| self.variables.temporary(span)).collect();
        let pattern = Pattern::Sequence {
            shape,
            items: parts.iter().copied().map(Pattern::bind).collect(),
            rest: None,
        };
        let mut statements = vec![Expr::bind(pattern, value)];
        for (target, part) in targets.iter().zip(parts) {
            statements.push(self.assign(target, Expr::variable(part, span), span)?);
        }
        Ok(Expr::block(statements, span))
    }

    fn closure(&mut self, closure: &syn::ExprClosure) -> Result<Expr> {
        let outer = (std::mem::take(&mut self.targets), std::mem::replace(&mut self.in_closure, true));
        let parsed = self.scoped(|parser| {
            let mut params = Vec::new();
            for input in &closure.inputs {
                let (pattern, ty) = super::pattern::split_type(input);
                let role = ty.map_or(Role::Value, super::pattern::role_of_annotation);
                params.push((parser.irrefutable_pattern(pattern, role)?, ty.cloned()));
            }
            let output = match &closure.output {
                syn::ReturnType::Type(_, ty) => Some(ty.clone()),
                syn::ReturnType::Default => None,
            };
            Ok(Expr::new(
                Kind::Closure { params, output },
                [parser.expression(&closure.body)?],
                closure.span(),
            ))
        });
        (self.targets, self.in_closure) = outer;
        let parsed = parsed?;
        if closure.capture.is_some() && parsed.free_variables().iter().any(|&var| self.variables[var].mutable)
        {
            let message = "a `move` closure in device code cannot take a `mut` variable; drop `move`, or copy the \
                           variable with `let` first";
            return Err(Error::new_spanned(closure.capture, message));
        }
        Ok(parsed)
    }

    /// The value that a pattern takes apart.
    pub(super) fn scrutinee(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let value = self.expression(expr)?;
        if matches!(value.kind, Kind::Reference { mutable: true }) && value.args[0].is_indexed() {
            let message = "device code cannot take an element apart by `&mut`; name it first, with `let p = &mut \
                           a[i];`, and write to its fields";
            return Err(Error::new_spanned(expr, message));
        }
        Ok(value)
    }

    fn choice(&mut self, choice: &syn::ExprMatch) -> Result<Expr> {
        let mut args = vec![self.scrutinee(&choice.expr)?];
        let role = self.role_of(&args[0]);
        for arm in &choice.arms {
            let guard = arm.guard.as_ref().map(|(_, guard)| &**guard);
            args.extend(self.arms(&arm.pat, role, guard, &arm.body)?);
        }
        Ok(Expr::new(Kind::Match, args, choice.match_token.span))
    }

    /// `pattern if guard => body`, as one arm for each way in which the pattern binds its variables. Rust tries the
    /// guard for each, and each may refer to another place.
    pub(super) fn arms(
        &mut self,
        pattern: &syn::Pat,
        role: Role,
        guard: Option<&syn::Expr>,
        body: &syn::Expr,
    ) -> Result<Vec<Expr>> {
        let (mut arms, items) = (Vec::new(), self.items.clone());
        for case in super::pattern::ways_to_bind(pattern) {
            // The body declares its items once.
            self.items = items.clone();
            arms.push(self.scoped(|parser| {
                let parsed = parser.pattern(&case, role)?;
                let parts = parser.expressions(guard.into_iter().chain([body]))?;
                parser.refuse_chosen_reference(&parts[parts.len() - 1])?;
                Ok(Expr::new(Kind::Arm(parsed), parts, pattern.span()))
            })?);
        }
        Ok(arms)
    }

    /// `option?`
    fn question_mark(&mut self, attempt: &syn::ExprTry) -> Result<Expr> {
        let span = attempt.question_token.span;
        let value = self.expression(&attempt.expr)?;
        let none = Expr::new(Kind::Constant(quote!(::core::option::Option::None)), [], span);
        Ok(self.unwrap_or(value, Expr::new(Kind::Return, [none], span)))
    }

    /// The IR has no pointers, so it must know at compile time what each reference stands for.
    fn refuse_chosen_reference(&self, branch: &Expr) -> Result<()> {
        let mut value = branch;
        while let (Kind::Block { has_value: true, .. }, Some(last)) = (&value.kind, value.args.last()) {
            value = last;
        }
        let certain = matches!(value.kind, Kind::Reference { .. } | Kind::Closure { .. })
            || matches!(self.role_of(value), Role::Buffer { .. } | Role::Closure);
        let message = "device code cannot choose between references, arrays or closures at run time; choose between \
                       the values, or between indices";
        if certain { Err(Error::new(value.span, message)) } else { Ok(()) }
    }
}

/// Whether `expr` is a number or a bool as written, perhaps negated or cast. Those must stay whole: `-128i8` and
/// `4000000000 as u32` do not survive being taken apart.
fn is_literal(expr: &syn::Expr) -> Result<bool> {
    match expr {
        syn::Expr::Lit(literal) => match literal.lit {
            Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_) => Ok(true),
            _ => Err(Error::new_spanned(
                expr,
                "device code has no strings or chars; use a number, or a byte: `b'a'`",
            )),
        },
        syn::Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_) | UnOp::Not(_), expr, .. })
        | syn::Expr::Cast(syn::ExprCast { expr, .. })
        | syn::Expr::Paren(syn::ExprParen { expr, .. })
        | syn::Expr::Group(syn::ExprGroup { expr, .. }) => is_literal(expr),
        _ => Ok(false),
    }
}
