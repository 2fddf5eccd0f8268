//! What algorithms read. Each kind of [`Input`] becomes a [`Source`], which is all that an algorithm sees.

mod lazy;
mod source;
mod strided;
mod zip;

pub use lazy::{Enumerated, Lazy, Mapped, Part, Placed, Reversed, lazy};
pub(crate) use source::Source;
pub(crate) use strided::offset_of;

use crate::{AsView, Element, View};

pub trait Sealed {}

/// The elements that an algorithm reads.
///
/// | input | its elements |
/// |---|---|
/// | `&` an [`Array`](crate::Array), a view, a slice or a `Vec` | its own |
/// | `&` an [`Nd`](crate::Nd) | its own, in row-major order of its indices |
/// | `start..end`, of any integer | those numbers, on the device of the call's arrays, or else the CPU |
/// | a tuple of two to six inputs of one length | tuples of theirs |
/// | [`lazy(input).map(op)`](Lazy::map) | `op` of each |
///
/// Only the first two kinds are stored anywhere: the others are computed as the algorithm reads them. A clone copies no
/// elements, so generic code can read an input twice. The trait is sealed.
///
/// ```
/// use akern::{Input, Result};
///
/// fn mean(input: impl Input<Item = i32>) -> Result<f64> {
///     Ok(akern::sum(input.clone())? as f64 / akern::count(input, akern::op!(|_| true))? as f64)
/// }
///
/// assert_eq!((mean(&[1, 2, 6])?, mean(1..3)?), (3.0, 1.5));
/// # Ok::<(), akern::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that an algorithm can read",
    note = "borrow an `Array`, a view, a slice or a `Vec` with `&`; or give a range `a..b`, a tuple of inputs or a `Lazy`"
)]
pub trait Input: Clone + Sealed {
    /// The type of each element.
    type Item: Element;

    #[doc(hidden)]
    type __Source: Source<Item = Self::Item>;

    /// Fails if the parts of a tuple differ in length.
    #[doc(hidden)]
    fn __source(self) -> crate::Result<Self::__Source>;
}

impl<A: AsView + ?Sized> Sealed for &A {}

impl<'a, A: AsView + ?Sized> Input for &'a A {
    type Item = A::Element;
    type __Source = View<'a, A::Element>;

    #[inline]
    fn __source(self) -> crate::Result<Self::__Source> {
        Ok(A::as_view(self))
    }
}
