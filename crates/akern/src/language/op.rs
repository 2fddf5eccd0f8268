//! What `op!` makes.

use super::capture::{Binder, Captured, Facts};
use super::describe::{Describe, Slot, never};
use super::fault::Cx;
use crate::Result;
use crate::backends::cpu::{Group, Item};
use akern_ir::front::syntax;
use std::marker::PhantomData;

/// A closure that runs on any device, from the tuple `Args` to `Output`. Only [`op!`](crate::op) makes one: the trait
/// is sealed.
///
/// An op is `Copy`, and borrows the arrays that it captures. Take one as `impl Op<(T, T), T>` to pass it on to an
/// algorithm or a kernel, or to use it in another `op!` as `name.call(a, b)`. An argument that an algorithm lends
/// for writing is spelt `&'static mut T` here; it lasts for one call.
///
/// ```
/// use akern::{Op, op};
///
/// fn scaling(factor: f32) -> impl Op<(f32,), f32> {
///     op!(|x| x * factor)
/// }
///
/// assert_eq!(akern::map(&[1.0, 2.0], scaling(3.0))?.download()?, [3.0, 6.0]);
/// # Ok::<(), akern::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an op from `{Args}` to `{Output}`",
    note = "wrap the closure in `op!( )`, and check the number and the types of its parameters"
)]
pub trait Op<Args, Output = ()>: Copy + Send + Sync + Captured<Native = Self> {
    /// Runs it for one item.
    #[doc(hidden)]
    fn __call(&self, args: Args, cx: Cx) -> Output;

    /// Runs it for each item of `group`. Of two parameters, the first must be the item's index.
    #[doc(hidden)]
    fn __run(&self, group: &mut Group<1>, args: PerItem<'_, Args, 1>, result: &dyn Fn(Item<1>, Output));

    #[doc(hidden)]
    #[inline]
    fn __ak_capture(&self) -> Self {
        *self
    }
}

/// A value for each item. The call is direct once the lane form is inlined into its caller.
pub type PerItem<'a, T, const R: usize> = &'a dyn Fn(Item<R>) -> T;

/// The captures of an op, and its three forms: for one item, for a group, and its description.
pub struct Closure<Captures, Args, Output, Forms> {
    captures: Captures,
    forms: Forms,
    signature: PhantomData<Slot<(Args, Output)>>,
}

impl<Captures: Copy, Args, Output, Forms: Copy> Clone for Closure<Captures, Args, Output, Forms> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Captures: Copy, Args, Output, Forms: Copy> Copy for Closure<Captures, Args, Output, Forms> {}

impl<Captures: Captured, Args, Output, One, Many, D: Describe> Captured
    for Closure<Captures, Args, Output, (One, Many, D)>
where
    One: Copy + Send + Sync,
    Many: Copy + Send + Sync,
{
    type Native = Self;

    #[inline(always)]
    fn native(&self) -> &Self {
        self
    }

    #[inline]
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()> {
        facts.add_function(syntax::Describe(D::instance))?;
        self.captures.inspect(facts)
    }

    fn bind<'a>(&'a self, binder: &mut Binder<'a>) {
        binder.closure(syntax::Describe(D::instance), |binder| self.captures.bind(binder));
    }
}

#[diagnostic::do_not_recommend]
impl<Captures: Captured, Args, Output, One, Many, D: Describe> Op<Args, Output>
    for Closure<Captures, Args, Output, (One, Many, D)>
where
    One: Fn(&Captures, Args, Cx) -> Output + Copy + Send + Sync,
    Many: Fn(&Captures, &mut Group<1>, PerItem<'_, Args, 1>, &dyn Fn(Item<1>, Output)) + Copy + Send + Sync,
{
    #[inline(always)]
    fn __call(&self, args: Args, cx: Cx) -> Output {
        (self.forms.0)(&self.captures, args, cx)
    }

    #[inline(always)]
    fn __run(&self, group: &mut Group<1>, args: PerItem<'_, Args, 1>, result: &dyn Fn(Item<1>, Output)) {
        (self.forms.1)(&self.captures, group, args, result);
    }
}

/// The types of an op, while rustc is still inferring them.
pub struct Signature<Captures, Args, Output>(PhantomData<Slot<(Captures, Args, Output)>>);

impl<Captures, Args, Output> Clone for Signature<Captures, Args, Output> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Captures, Args, Output> Copy for Signature<Captures, Args, Output> {}

impl<Captures, Args, Output> Signature<Captures, Args, Output> {
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        Self(PhantomData)
    }

    pub fn placeholder<Forms>(self, _: Slot<Forms>) -> Closure<Captures, Args, Output, Forms> {
        never()
    }

    pub fn captures(self) -> Captures {
        never()
    }

    pub fn args(self) -> Args {
        never()
    }

    pub fn output(self) -> Slot<Output> {
        Slot::new()
    }

    #[inline(always)]
    pub fn finish<One, Many, D>(
        self,
        _: Slot<(One, Many, D)>,
        captures: Captures,
        one: One,
        many: Many,
        describe: D,
    ) -> Closure<Captures, Args, Output, (One, Many, D)>
    where
        One: Fn(&Captures, Args, Cx) -> Output,
        Many: Fn(&Captures, &mut Group<1>, PerItem<'_, Args, 1>, &dyn Fn(Item<1>, Output)),
        D: Fn() -> syntax::Instance,
    {
        Closure { captures, forms: (one, many, describe), signature: PhantomData }
    }
}
