//! What algorithms and kernels accept as an array.

use super::{Array, View, ViewMut};
use crate::Element;

pub trait Sealed {}

/// Consecutive elements on some device: an [`Array`], a view, or a slice, `Vec`, boxed slice or fixed array, which
/// count as being on the CPU and are not copied. References to these are too. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array that akern can read",
    label = "expected an `Array`, a view, a slice or a `Vec`",
    note = "the elements must be numbers, bools, fixed arrays, tuples or types with `#[derive(Element)]`"
)]
pub trait AsView: Sealed {
    /// The type of each element.
    type Element: Element;

    /// Borrows all the elements.
    fn as_view(&self) -> View<'_, Self::Element>;
}

/// An [`AsView`] whose elements can be written.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array that akern can write",
    label = "expected an `Array`, a `ViewMut`, a mutable slice or a `Vec`",
    note = "a `View` or a shared reference can only be read: borrow with `&mut`, or use `view_mut`"
)]
pub trait AsViewMut: AsView {
    /// Borrows all the elements, to write them.
    fn as_view_mut(&mut self) -> ViewMut<'_, Self::Element>;
}

macro_rules! views {
    ($([$($generics:tt)*] $ty:ty, $element:ty, |$this:ident| $shared:expr $(, $exclusive:expr)?;)*) => {$(
        impl<$($generics)*> Sealed for $ty {}

        impl<$($generics)*> AsView for $ty {
            type Element = $element;

            #[inline]
            fn as_view(&self) -> View<'_, $element> {
                let $this = self;
                $shared
            }
        }

        views!(@exclusive [$($generics)*] $ty, |$this| $($exclusive)?);
    )*};
    (@exclusive [$($generics:tt)*] $ty:ty, |$this:ident|) => {};
    (@exclusive [$($generics:tt)*] $ty:ty, |$this:ident| $exclusive:expr) => {
        impl<$($generics)*> AsViewMut for $ty {
            #[inline]
            fn as_view_mut(&mut self) -> ViewMut<'_, Self::Element> {
                let $this = self;
                $exclusive
            }
        }
    };
}

views! {
    [T: Element] Array<T>, T, |array| array.whole(), array.whole_mut();
    [T: Element] View<'_, T>, T, |view| *view;
    [T: Element] ViewMut<'_, T>, T, |view| view.shared(), view.reborrow();
    [T: Element] [T], T, |slice| slice.into(), slice.into();
    [T: Element] Vec<T>, T, |vec| vec.as_slice().into(), vec.as_mut_slice().into();
    [T: Element] Box<[T]>, T, |boxed| (&**boxed).into(), (&mut **boxed).into();
    [T: Element, const N: usize] [T; N], T, |array| array.as_slice().into(), array.as_mut_slice().into();
    [V: AsView + ?Sized] &V, V::Element, |reference| V::as_view(reference);
    [V: AsView + ?Sized] &mut V, V::Element, |reference| V::as_view(reference);
}

impl<V: AsViewMut + ?Sized> AsViewMut for &mut V {
    #[inline]
    fn as_view_mut(&mut self) -> ViewMut<'_, V::Element> {
        V::as_view_mut(self)
    }
}
