//! Inputs that are computed as they are read.

use super::{Input, Sealed, Source};
use crate::language::{Cx, Facts};
use crate::{Device, Element, Error, Integer, Number, Op, Result, View, op};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

/// Starts a chain of steps that fuse into whichever algorithm reads it, with no array in between.
///
/// ```
/// use akern::{lazy, op, reduce};
///
/// let (x, y) = (vec![1.0, 2.0], vec![3.0, 4.0]);
/// let products = lazy(&x).zip(&y).map(op!(|(x, y)| x * y));
/// assert_eq!(reduce(products, 0.0, op!(|a, b| a + b))?, 11.0);
/// # Ok::<(), akern::Error>(())
/// ```
pub fn lazy<I: Input>(input: I) -> Lazy<I> {
    Lazy(input)
}

/// An [`Input`] that can take more steps. [`lazy`] makes one.
///
/// ```
/// let inner = akern::lazy(&[10, 20, 30, 40]).enumerate().skip(1).take(2).rev();
/// assert_eq!(akern::copy(inner)?.download()?, [(2, 30), (1, 20)]);
/// # Ok::<(), akern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use = "it computes nothing until an algorithm reads it"]
pub struct Lazy<I>(I);

impl<I: Input> Lazy<I> {
    /// `op` of each element. An algorithm may call `op` several times for one element, or never.
    pub fn map<U: Element, O: Op<(I::Item,), U>>(self, op: O) -> Lazy<Mapped<I, O, U>> {
        Lazy(Mapped { inner: self.0, op, result: PhantomData })
    }

    /// Pairs of its elements and those of `other`, which must have the same length.
    pub fn zip<J: Input>(self, other: J) -> Lazy<(I, J)> {
        Lazy((self.0, other))
    }

    /// Pairs of an index and its element.
    pub fn enumerate(self) -> Lazy<Enumerated<I>> {
        Lazy(Enumerated(self.0))
    }

    /// Its elements, from the last to the first.
    pub fn rev(self) -> Lazy<Reversed<I>> {
        Lazy(Reversed(self.0))
    }

    /// All but its first `count` elements; none, if it has no more.
    pub fn skip(self, count: usize) -> Lazy<Part<I>> {
        Lazy(Part { inner: self.0, start: count, len: usize::MAX })
    }

    /// Its first `count` elements; all, if it has no more.
    pub fn take(self, count: usize) -> Lazy<Part<I>> {
        Lazy(Part { inner: self.0, start: 0, len: count })
    }

    /// Has it read on `device`. Only a call with no array needs this, such as the sum of a range.
    pub fn on(self, device: &Device) -> Lazy<Placed<'_, I>> {
        Lazy(Placed { inner: self.0, device })
    }
}

impl<I> Sealed for Lazy<I> {}

impl<I: Input> Input for Lazy<I> {
    type Item = I::Item;
    type __Source = I::__Source;

    #[inline]
    fn __source(self) -> Result<I::__Source> {
        self.0.__source()
    }
}

/// A range of integers.
#[derive(Clone, Copy)]
pub struct Count<T> {
    start: T,
    len: usize,
}

impl<T> Sealed for Range<T> {}

impl<T: Integer> Input for Range<T> {
    type Item = T;
    type __Source = Count<T>;

    fn __source(self) -> Result<Count<T>> {
        let len = self.end.max(self.start).cast::<u128>().wrapping_sub(self.start.cast());
        let len = usize::try_from(len).map_err(|_| {
            Error::InvalidArgument(format!("the range {self:?} is too long for a `usize`").into())
        })?;
        Ok(Count { start: self.start, len })
    }
}

impl<T: Integer> Source for Count<T> {
    type Item = T;
    const HAS_OPS: bool = false;

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn inspect(&self, _: &mut Facts<'_>) -> Result<()> {
        Ok(())
    }

    fn reader(&self) -> impl Op<(usize,), T> {
        let start = &self.start;
        op!(|index: usize| start + index.cast::<T>())
    }

    #[inline(always)]
    unsafe fn get(&self, index: usize, _: Cx) -> T {
        self.start.cast::<u128>().wrapping_add(index as u128).cast()
    }
}

/// The step of [`Lazy::map`].
#[derive(Clone, Copy)]
pub struct Mapped<I, O, U> {
    inner: I,
    op: O,
    result: PhantomData<U>,
}

impl<I: fmt::Debug, O, U> fmt::Debug for Mapped<I, O, U> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Mapped").field(&self.inner).finish_non_exhaustive()
    }
}

impl<I, O, U> Sealed for Mapped<I, O, U> {}

impl<I: Input, O: Op<(I::Item,), U>, U: Element> Input for Mapped<I, O, U> {
    type Item = U;
    type __Source = Mapped<I::__Source, O, U>;

    #[inline]
    fn __source(self) -> Result<Self::__Source> {
        Ok(Mapped::new(self.inner.__source()?, self.op))
    }
}

impl<S: Source, O: Op<(S::Item,), U>, U: Element> Mapped<S, O, U> {
    #[inline]
    pub(crate) fn new(inner: S, op: O) -> Self {
        Self { inner, op, result: PhantomData }
    }
}

impl<S: Source, O: Op<(S::Item,), U>, U: Element> Source for Mapped<S, O, U> {
    type Item = U;
    const HAS_OPS: bool = true;

    #[inline(always)]
    fn len(&self) -> usize {
        self.inner.len()
    }

    #[inline]
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()> {
        self.inner.inspect(facts)?;
        self.op.inspect(facts)
    }

    #[inline(always)]
    fn prefetch(&self, range: Range<usize>) {
        self.inner.prefetch(range);
    }

    fn reader(&self) -> impl Op<(usize,), U> {
        let (read, map) = (self.inner.reader(), self.op);
        op!(|index: usize| map.call(read.call(index)))
    }

    #[inline(always)]
    unsafe fn get(&self, index: usize, cx: Cx) -> U {
        // SAFETY: the caller's contract.
        self.op.__call((unsafe { self.inner.get(index, cx) },), cx)
    }
}

/// The step of [`Lazy::enumerate`].
#[derive(Clone, Copy, Debug)]
pub struct Enumerated<I>(I);

impl<I> Sealed for Enumerated<I> {}

impl<I: Input> Input for Enumerated<I> {
    type Item = (usize, I::Item);
    type __Source = (Count<usize>, I::__Source);

    #[inline]
    fn __source(self) -> Result<Self::__Source> {
        let inner = self.0.__source()?;
        Ok((Count { start: 0, len: inner.len() }, inner))
    }
}

/// The step of [`Lazy::rev`].
#[derive(Clone, Copy, Debug)]
pub struct Reversed<I>(I);

impl<I> Sealed for Reversed<I> {}

impl<I: Input> Input for Reversed<I> {
    type Item = I::Item;
    type __Source = Reversed<I::__Source>;

    #[inline]
    fn __source(self) -> Result<Self::__Source> {
        self.0.__source().map(Reversed)
    }
}

impl<S: Source> Source for Reversed<S> {
    type Item = S::Item;
    const HAS_OPS: bool = S::HAS_OPS;

    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()> {
        self.0.inspect(facts)
    }

    fn reader(&self) -> impl Op<(usize,), S::Item> {
        let (read, len) = (self.0.reader(), self.len());
        op!(|index: usize| read.call(len - 1 - index))
    }

    #[inline(always)]
    unsafe fn get(&self, index: usize, cx: Cx) -> S::Item {
        // SAFETY: the caller's contract.
        unsafe { self.0.get(self.len() - 1 - index, cx) }
    }
}

/// The step of [`Lazy::skip`] or [`Lazy::take`].
#[derive(Clone, Copy, Debug)]
pub struct Part<I> {
    inner: I,
    /// In a source these two lie within `inner`, and in an input they need not.
    start: usize,
    len: usize,
}

impl<I> Sealed for Part<I> {}

impl<I: Input> Input for Part<I> {
    type Item = I::Item;
    type __Source = Part<I::__Source>;

    #[inline]
    fn __source(self) -> Result<Self::__Source> {
        let inner = self.inner.__source()?;
        let start = self.start.min(inner.len());
        Ok(Part { inner, start, len: self.len.min(inner.len() - start) })
    }
}

impl<S: Source> Source for Part<S> {
    type Item = S::Item;
    const HAS_OPS: bool = S::HAS_OPS;

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()> {
        self.inner.inspect(facts)
    }

    #[inline(always)]
    fn stored(&self) -> Option<View<'_, S::Item>> {
        self.inner.stored()?.view(self.start..self.start + self.len).ok()
    }

    #[inline(always)]
    fn prefetch(&self, range: Range<usize>) {
        self.inner.prefetch(self.start.wrapping_add(range.start)..self.start.wrapping_add(range.end));
    }

    fn reader(&self) -> impl Op<(usize,), S::Item> {
        let (read, start) = (self.inner.reader(), self.start);
        op!(|index: usize| read.call(start + index))
    }

    #[inline(always)]
    unsafe fn get(&self, index: usize, cx: Cx) -> S::Item {
        // SAFETY: the caller's contract, and the part lies within `inner`.
        unsafe { self.inner.get(self.start + index, cx) }
    }
}

/// The step of [`Lazy::on`].
#[derive(Clone, Copy, Debug)]
pub struct Placed<'d, I> {
    inner: I,
    device: &'d Device,
}

impl<I> Sealed for Placed<'_, I> {}

impl<'d, I: Input> Input for Placed<'d, I> {
    type Item = I::Item;
    type __Source = Placed<'d, I::__Source>;

    #[inline]
    fn __source(self) -> Result<Self::__Source> {
        Ok(Placed { inner: self.inner.__source()?, device: self.device })
    }
}

impl<S: Source> Source for Placed<'_, S> {
    type Item = S::Item;
    const HAS_OPS: bool = S::HAS_OPS;

    #[inline(always)]
    fn len(&self) -> usize {
        self.inner.len()
    }

    #[inline]
    fn inspect<'a>(&'a self, facts: &mut Facts<'a>) -> Result<()> {
        facts.add_array(self.device)?;
        self.inner.inspect(facts)
    }

    #[inline(always)]
    fn stored(&self) -> Option<View<'_, S::Item>> {
        self.inner.stored()
    }

    fn reader(&self) -> impl Op<(usize,), S::Item> {
        self.inner.reader()
    }

    #[inline(always)]
    unsafe fn get(&self, index: usize, cx: Cx) -> S::Item {
        // SAFETY: the caller's contract.
        unsafe { self.inner.get(index, cx) }
    }
}
