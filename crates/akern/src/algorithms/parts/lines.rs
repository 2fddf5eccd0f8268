//! An array of several axes, seen as lines: the elements along some axes, for each index of the others.

use crate::algorithms::{Input, Source};
use crate::{AsView, Element, Error, Lazy, Nd, Result, View, device};

/// Lines up to this length share cache lines with their neighbours.
pub(crate) const SHORT: usize = 16;

pub trait Sealed {}

/// The elements that an algorithm reads along axes: `&` an [`Nd`], with any strides, or any [`Input`] that
/// [`Lazy::shaped`] has given a shape. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no axes that an algorithm can work along",
    note = "borrow an `Nd` with `&`, or give any input a shape with `lazy(input).shaped([rows, columns])`"
)]
pub trait ShapedInput<const R: usize>: Clone + Sealed {
    /// The type of each element.
    type Item: Element;

    #[doc(hidden)]
    type __Source: Source<Item = Self::Item>;

    /// Every offset of the layout is an index of the source.
    #[doc(hidden)]
    fn __shaped(self) -> Result<(Self::__Source, Layout<R>)>;
}

impl<S: AsView + ?Sized, const R: usize> Sealed for &Nd<S, R> {}

impl<'a, S: AsView + ?Sized, const R: usize> ShapedInput<R> for &'a Nd<S, R> {
    type Item = S::Element;
    type __Source = View<'a, S::Element>;

    fn __shaped(self) -> Result<(Self::__Source, Layout<R>)> {
        Ok((self.storage().as_view(), Layout::of(self)))
    }
}

/// What [`Lazy::shaped`] gives.
#[derive(Clone, Copy, Debug)]
#[must_use = "it computes nothing until an algorithm reads it"]
pub struct Shaped<I, const R: usize>(Lazy<I>, [usize; R]);

impl<I: Input> Lazy<I> {
    /// Its elements as the rows of `shape`, for an algorithm that works along axes. The last axis varies fastest.
    pub fn shaped<const R: usize>(self, shape: [usize; R]) -> Shaped<I, R> {
        Shaped(self, shape)
    }
}

impl<I, const R: usize> Sealed for Shaped<I, R> {}

impl<I: Input, const R: usize> ShapedInput<R> for Shaped<I, R> {
    type Item = I::Item;
    type __Source = I::__Source;

    fn __shaped(self) -> Result<(I::__Source, Layout<R>)> {
        let (source, layout) = (self.0.__source()?, Layout::row_major(self.1));
        if self.1.iter().fold(1u128, |len, &extent| len.saturating_mul(extent as u128))
            != source.len() as u128
        {
            let complaint = format!("{} elements do not have shape {:?}", source.len(), self.1);
            return Err(Error::InvalidShape(complaint.into()));
        }
        Ok((source, layout))
    }
}

/// Where each element of an array is. Strides wrap when negative.
#[derive(Clone, Copy, Debug)]
pub struct Layout<const R: usize> {
    first: usize,
    pub(crate) shape: [usize; R],
    strides: [usize; R],
}

impl<const R: usize> Layout<R> {
    pub(crate) fn of<S: AsView + ?Sized>(array: &Nd<S, R>) -> Self {
        Self { first: array.first(), shape: array.shape(), strides: array.wrapping_strides() }
    }

    pub(crate) fn row_major(shape: [usize; R]) -> Self {
        let strides = std::array::from_fn(|axis| product(&shape[axis + 1..]));
        Self { first: 0, shape, strides }
    }

    /// The number of elements, or `usize::MAX` if that overflows.
    pub(crate) fn len(&self) -> usize {
        product(&self.shape)
    }

    /// The lines along `axes`.
    pub(crate) fn lines(&self, axes: &[usize]) -> Result<Lines<R>> {
        for (at, axis) in axes.iter().enumerate() {
            if *axis >= R {
                return Err(Error::InvalidShape(format!("there is no axis {axis} among {R}").into()));
            }
            if axes[..at].contains(axis) {
                return Err(Error::InvalidShape(format!("axis {axis} is named twice in {axes:?}").into()));
            }
        }
        let inward = |along: bool| (0..R).rev().filter(move |axis| axes.contains(axis) == along);
        let (along, across) = (self.walk(0, inward(true)), self.walk(self.first, inward(false)));
        let all = self.walk(self.first, inward(true).chain(inward(false)));
        Ok(Lines { count: product(&across.extents), len: product(&along.extents), across, along, all })
    }

    /// Over `axes`, fastest first. An axis that carries on where the one before it ends is merged with that.
    fn walk(&self, first: usize, axes: impl Iterator<Item = usize>) -> Walk<R> {
        let (mut walk, mut rank) = (Walk { first, extents: [1; R], strides: [1; R] }, 0);
        for axis in axes.filter(|&axis| self.shape[axis] != 1) {
            let (extent, stride) = (self.shape[axis], self.strides[axis]);
            if rank > 0 && walk.strides[rank - 1].wrapping_mul(walk.extents[rank - 1]) == stride {
                walk.extents[rank - 1] = walk.extents[rank - 1].saturating_mul(extent);
            } else {
                (walk.extents[rank], walk.strides[rank]) = (extent, stride);
                rank += 1;
            }
        }
        walk
    }
}

fn product(extents: &[usize]) -> usize {
    extents.iter().fold(1, |len, &extent| len.saturating_mul(extent))
}

/// A way through some axes, whose fastest is first.
#[derive(Clone, Copy, Debug, Element)]
pub(crate) struct Walk<const R: usize> {
    first: usize,
    extents: [usize; R],
    strides: [usize; R],
}

#[device]
impl<const R: usize> Walk<R> {
    /// Where the element is that comes `index`th.
    #[inline(always)]
    pub fn offset(self, index: usize) -> usize {
        let (mut offset, mut rest) = (self.first, index);
        for axis in 0..R {
            let extent = self.extents[axis];
            // Division is slow, and the slowest axis needs none.
            let outer = if rest < extent { 0 } else { rest / extent };
            offset = offset.wrapping_add((rest - outer * extent).wrapping_mul(self.strides[axis]));
            rest = outer;
        }
        offset
    }
}

impl<const R: usize> Walk<R> {
    /// The distance between neighbours on its fastest axis.
    #[inline(always)]
    pub fn step(&self) -> usize {
        self.strides.first().copied().unwrap_or(1)
    }

    /// How many elements from `index` on are [`step`](Self::step) apart.
    pub fn run_from(&self, index: usize) -> usize {
        self.extents.first().map_or(1, |extent| extent - index % extent)
    }

    /// The offset of its first element, if all the others follow that directly.
    pub fn contiguous(&self) -> Option<usize> {
        (self.step() == 1 && self.extents.iter().skip(1).all(|&extent| extent == 1)).then_some(self.first)
    }
}

/// `count` lines of `len` elements. An element's offset is that of its line `across` plus that of its position `along`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lines<const R: usize> {
    pub count: usize,
    pub len: usize,
    pub across: Walk<R>,
    pub along: Walk<R>,
    /// All elements, line after line.
    pub all: Walk<R>,
}

impl<const R: usize> Lines<R> {
    /// Whether neighbouring lines lie closer together than the neighbours in a line, as columns do.
    pub fn are_interleaved(&self) -> bool {
        let distance = |walk: &Walk<R>| walk.step().cast_signed().unsigned_abs();
        self.count > 1 && distance(&self.across) < distance(&self.along)
    }

    /// The first offset, if the lines follow each other with no gap, and are long enough to be taken one at a time.
    pub fn long_and_contiguous(&self) -> Option<usize> {
        self.all.contiguous().filter(|_| self.count > 0 && self.len > SHORT)
    }

    /// Whether to give each line a lane of its own, in a [`Sweep`], where `lanes` run together. The other way is for
    /// all lanes to share a line.
    pub fn suit_a_sweep(&self, lanes: usize) -> bool {
        self.count == 0 || self.len <= lanes || self.count >= lanes && self.are_interleaved()
    }
}

/// Lines that are each cut into `chunks` of `chunk` positions, for one lane to go through serially. Chunks are
/// numbered with the line varying fastest.
#[derive(Clone, Copy, Debug, Element)]
pub(crate) struct Sweep {
    pub lines: usize,
    pub len: usize,
    pub chunk: usize,
    pub chunks: usize,
}

impl Sweep {
    /// Up to `wanted` chunks for each line, of at least `least` positions. None is empty unless the lines are.
    pub fn new<const R: usize>(lines: &Lines<R>, wanted: usize, least: usize) -> Self {
        let chunk = lines.len.div_ceil(wanted.max(1)).max(least).min(lines.len).max(1);
        Self { lines: lines.count, len: lines.len, chunk, chunks: lines.len.div_ceil(chunk).max(1) }
    }

    /// One chunk for each line of these chunks' totals.
    pub fn of_totals(self) -> Self {
        Self { lines: self.lines, len: self.chunks, chunk: self.chunks, chunks: 1 }
    }

    pub fn items(self) -> usize {
        self.lines * self.chunks
    }
}

#[device]
impl Sweep {
    /// The positions `start..end` of a chunk of any line.
    pub fn positions(self, chunk: usize) -> (usize, usize) {
        (chunk * self.chunk, self.len.min((chunk + 1) * self.chunk))
    }
}
