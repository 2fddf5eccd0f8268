//! Prints a plan, as code that drives `akern`'s `Group`.

use super::class::fixed_counter;
use super::effects::free_variables;
use super::plan::Plan;
use super::{RETURNED, Setting, Step};
use crate::print::{Form, Jump, Lane, Lines, Printer, label, lanes_of, line_of, slot_of};
use crate::tree::{Expr, Kind, Role, Var, generated};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use std::collections::{BTreeSet, HashMap};

pub(super) struct Emitter<'a> {
    pub plan: &'a Plan,
    pub setting: &'a Setting,
    stored: BTreeSet<Var>,
    repeated: BTreeSet<Var>,
}

pub fn plan(plan: &Plan, setting: &Setting) -> syn::Result<TokenStream> {
    let mut emitter = Emitter { plan, setting, stored: BTreeSet::new(), repeated: BTreeSet::new() };
    emitter.find_crossings(&plan.steps);
    let variables = &plan.function.variables;
    if let Some(&var) =
        emitter.stored.iter().find(|&&var| matches!(variables[var].role, Role::Reference { .. }))
    {
        let message = "a reference cannot live across a barrier; borrow again after it";
        return Err(syn::Error::new(variables[var].ident.span(), message));
    }
    let lanes = emitter.stored.iter().map(|&var| lanes_of(var));
    let slots = emitter.repeated.iter().map(|&var| slot_of(var));
    let steps = emitter.steps(&plan.steps);
    Ok(quote! {
        #(let mut __room = __ak::Room::uninit(); let #lanes = __ak::Lanes::new(&mut __room, __group.lanes());)*
        #(let #slots = __ak::Slot::new();)*
        __group.enter();
        #steps
        __group.leave(#RETURNED);
    })
}

impl Emitter<'_> {
    /// Finds the variables that are used outside the step that declares them.
    fn find_crossings(&mut self, steps: &[Step]) {
        for step in steps {
            let code: Vec<&Expr> = match step {
                Step::Region(region) => {
                    region.statements.iter().for_each(|statement| self.find_probed(statement));
                    region.statements.iter().collect()
                }
                Step::Once(code) | Step::Local(code) => vec![code],
                Step::Call(call, result) => {
                    self.stored.extend(result);
                    vec![call]
                }
                Step::If { condition, then, otherwise } => {
                    self.find_crossings(then);
                    self.find_crossings(otherwise);
                    vec![condition]
                }
                Step::Loop { header, body, .. } => {
                    self.find_crossings(body);
                    header.iter().map(|(_, range)| range).collect()
                }
                Step::Barrier(_) | Step::Recover | Step::Jump(_) | Step::Wait(_) | Step::Resume(_) => {
                    continue;
                }
            };
            let (classes, variables) = (&self.plan.classes, &self.plan.function.variables);
            let (recipes, others) = classes.recipes_for(free_variables(code));
            let typed_alone =
                |recipe: &&Expr| matches!(recipe.args[0].kind, Kind::Closure { .. } | Kind::Native(_));
            self.repeated.extend(
                recipes
                    .iter()
                    .filter(|recipe| !typed_alone(recipe))
                    .flat_map(|recipe| recipe.binds().first().copied()),
            );
            self.stored.extend(
                others
                    .into_iter()
                    .filter(|var| !classes.outer.contains(var) && variables[*var].role != Role::Item),
            );
        }
    }

    /// Finds the variables of a region that its probes may declare again.
    fn find_probed(&mut self, statement: &Expr) {
        let (classes, variables) = (&self.plan.classes, &self.plan.function.variables);
        statement.visit(&mut |node| {
            let is_recipe = |var: &Var| classes.recipe(*var).is_some() && variables[*var].role == Role::Value;
            let declared = node.binds().first().copied().filter(is_recipe);
            self.repeated.extend(declared.or(fixed_counter(node, variables)));
        });
    }

    pub fn printer<'a>(&'a self, exits: &'a HashMap<Jump, u8>, lines: Lines, moving: bool) -> Printer<'a> {
        let lane = Lane { stored: &self.stored, repeated: &self.repeated, exits, lines, moving };
        Printer::new(&self.plan.function, Form::Lane(lane))
    }

    /// Brings the variables `needed` into scope for `__item`.
    pub fn prologue(&self, needed: BTreeSet<Var>, printer: &mut Printer) -> TokenStream {
        let variables = &self.plan.function.variables;
        let (recipes, others) = self.plan.classes.recipes_for(needed);
        let mut code = TokenStream::new();
        for var in others {
            let (name, lanes) = (&variables[var].ident, lanes_of(var));
            if variables[var].role == Role::Item {
                code.extend(quote!(let #name = __item;));
            } else if self.stored.contains(&var) {
                code.extend(quote!(let #name = unsafe { #lanes.at(__item.lane()) };));
            }
        }
        code.extend(recipes.into_iter().map(|recipe| printer.statement(recipe)));
        code
    }

    fn steps(&self, steps: &[Step]) -> TokenStream {
        steps.iter().map(|step| self.step(step)).collect()
    }

    fn step(&self, step: &Step) -> TokenStream {
        match step {
            Step::Region(region) => self.region(region),
            Step::Once(statement) => self.once(statement, |printer| printer.statement(statement)),
            Step::Local(statement) => {
                let (Kind::Method { turbofish, .. }, [var]) =
                    (&statement.args[0].kind, &statement.binds()[..])
                else {
                    unreachable!("not local memory")
                };
                let (name, barrier) =
                    (&self.plan.function.variables[*var].ident, self.step(&Step::Barrier(statement.span)));
                quote_spanned! {name.span()=>
                    #barrier
                    let mut __memory = __ak::zeroed_array #turbofish();
                    let #name = __ak::Slice::of_own(&mut __memory);
                }
            }
            Step::Barrier(span) => {
                let line = line_of(*span);
                quote!(if !__group.barrier(::core::file!(), #line) { return; })
            }
            Step::Call(call, result) => self.call(call, *result),
            Step::If { condition, then, otherwise } => {
                let decision = self.once(condition, |printer| {
                    let condition = printer.expression(condition);
                    quote!(let __taken = #condition;)
                });
                let (then, otherwise) = (self.steps(then), self.steps(otherwise));
                quote!(#decision if __taken { #then } else { #otherwise })
            }
            Step::Loop { label: name, header, body } => {
                let (name, body) = (label(*name), self.steps(body));
                let round = quote!({ if __group.is_idle() { break; } #body });
                let Some((pattern, range)) = header else { return quote!(#name: loop #round) };
                self.once(range, |printer| {
                    let (pattern, range) = (printer.pattern(pattern), printer.expression(range));
                    quote!(let __rounds = #range; if __group.stops(&__state) { return; } #name: for #pattern in __rounds #round)
                })
            }
            Step::Jump(Jump::Break(name)) => {
                let name = label(*name);
                quote!(break #name;)
            }
            Step::Jump(Jump::Continue(name)) => {
                let name = label(*name);
                quote!(continue #name;)
            }
            Step::Jump(Jump::Return) => unreachable!("a return is never steady"),
            Step::Recover => quote!(__group.recover();),
            Step::Wait(tag) => quote!(__group.wait(#tag);),
            Step::Resume(tag) => quote!(__group.resume(#tag);),
        }
    }

    /// Code that `print` writes for `expr`, run once on behalf of all lanes.
    fn once(&self, expr: &Expr, print: impl FnOnce(&mut Printer) -> TokenStream) -> TokenStream {
        let mut printer = self.printer(&self.plan.exits, HashMap::new(), false);
        let (prologue, code) = (self.prologue(expr.free_variables(), &mut printer), print(&mut printer));
        quote! {
            let (__item, __state) = (__group.item(0), __ak::State::new());
            let __cx = __state.cx();
            #prologue
            #code
            if __group.stops(&__state) { return; }
        }
    }

    /// A helper takes each argument as a function of the item, and gives its result to one.
    fn call(&self, call: &Expr, result: Option<Var>) -> TokenStream {
        let Kind::Call(callee) = &call.kind else { unreachable!("not a call") };
        let args = call.args.iter().map(|arg| {
            if arg.is_item(&self.plan.function.variables) {
                return quote!(&mut *__group);
            }
            let mut printer = self.printer(&self.plan.exits, HashMap::new(), true);
            let (prologue, value) =
                (self.prologue(arg.free_variables(), &mut printer), printer.expression(arg));
            // Whatever the prologue repeats has run before, so its faults are known.
            quote_spanned!(generated(arg.span)=> &{ #[inline(always)] |__item| {
                let __state = __ak::State::new();
                let __cx = __state.cx();
                #prologue
                #value
            }})
        });
        let keep = result.map(lanes_of).map(|lanes| quote!(unsafe { #lanes.init(__item.lane(), __value) };));
        let invocation =
            callee.invoke(true, &quote!(#(#args,)* &{ #[inline(always)] |__item, __value| { #keep } }));
        quote!(__ak::call_helper(#[inline(always)] || #invocation); if __group.has_failed() { return; })
    }
}
