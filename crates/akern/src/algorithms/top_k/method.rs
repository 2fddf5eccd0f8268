//! The two ways to select, and the choice between them.

use super::{cpu, gpu};
use crate::algorithms::sort::dispatch;
use crate::algorithms::sort::fill::fill_from;
use crate::algorithms::sort::gpu::identity;
use crate::algorithms::sort::order::{Natural, Order};
use crate::algorithms::sort::segments::Rows;
use crate::algorithms::{Source, Work, locate};
use crate::{AsViewMut, Element, Error, Key, Op, Result, ViewMut, op};
use std::marker::PhantomData;
use std::ops::Range;

pub trait Method<T: Element>: Copy {
    fn order(self) -> impl Order<T>;

    /// Fills `output` with what a sort would put at `places`: one place, or the first so many. `output` may be a temporary.
    fn select(
        self,
        work: &Work,
        output: ViewMut<'_, T>,
        source: impl Source<Item = T>,
        places: Range<usize>,
    ) -> Result<()> {
        locate(Some(output.device()), &source, &self.order().ops())?;
        if places.end > source.len() || places.start == usize::MAX {
            return Err(too_few(places, source.len()));
        }
        if places.is_empty() { work.begin() } else { self.run(work, output, source, places) }
    }

    /// As [`select`](Self::select), for checked arguments and at least one place.
    fn run(
        self,
        work: &Work,
        output: ViewMut<'_, T>,
        source: impl Source<Item = T>,
        places: Range<usize>,
    ) -> Result<()>;
}

#[cold]
fn too_few(places: Range<usize>, len: usize) -> Error {
    let complaint = match (places.start, places.end) {
        _ if len == 0 => "the input is empty, so there is nothing to select".into(),
        (0, k) => format!("{k} elements are to be selected, but the input has only {len}"),
        (n, _) => format!("there is no element at index {n} of an input of length {len}"),
    };
    Error::InvalidArgument(complaint.into())
}

#[derive(Clone, Copy)]
pub struct BySorting<O>(pub O);

impl<T: Element, O: Order<T>> Method<T> for BySorting<O> {
    fn order(self) -> impl Order<T> {
        self.0
    }

    fn run(
        self,
        work: &Work,
        mut output: ViewMut<'_, T>,
        source: impl Source<Item = T>,
        places: Range<usize>,
    ) -> Result<()> {
        let (mut copy, whole) =
            (work.temporary(output.device(), source.len())?, &mut Rows::one(source.len()));
        dispatch::sort(work, self.0, copy.as_view_mut(), whole, &mut |copy| fill_from(work, copy, source))?;
        output.copy_from(&copy.view(places)?)
    }
}

/// `order` is that of the keys, in the direction of `natural`.
#[derive(Clone, Copy)]
struct ByCounting<O, F, K> {
    order: O,
    natural: Natural,
    key: F,
    keys: PhantomData<K>,
}

pub fn own_order<K: Key>(natural: Natural) -> impl Method<K> {
    ByCounting { order: natural, natural, key: identity(), keys: PhantomData::<K> }
}

pub fn order_of_keys<T: Element, K: Key>(natural: Natural, key: impl Op<(T,), K>) -> impl Method<T> {
    ByCounting { order: natural.by_key(key), natural, key, keys: PhantomData::<K> }
}

impl<T: Element, O: Order<T>, F: Op<(T,), K>, K: Key> Method<T> for ByCounting<O, F, K> {
    fn order(self) -> impl Order<T> {
        self.order
    }

    fn run(
        self,
        work: &Work,
        output: ViewMut<'_, T>,
        source: impl Source<Item = T>,
        places: Range<usize>,
    ) -> Result<()> {
        let device = output.device();
        let fits_a_word = const { K::PLACES >= 1 && K::PLACES <= u64::BITS / 8 && size_of::<T>() > 0 };
        // A GPU counts in 32 bits.
        if !fits_a_word || (!device.is_host() && u32::try_from(source.len()).is_err()) {
            return BySorting(self.order).run(work, output, source, places);
        }
        let selection = Selection {
            len: source.len(),
            bytes: K::PLACES,
            last: places.end - 1,
            is_alone: places.len() == 1,
        };
        let (read, word) = (source.reader(), word_of(self.key, self.natural));
        let mut on_gpu =
            (!device.is_host()).then(|| gpu::Selector::new(work, device, selection)).transpose()?;
        dispatch::sort(work, self.order, output, &mut Rows::one(places.len()), &mut |output| {
            match (&mut on_gpu, output.as_mut_slice()) {
                (Some(selector), _) => selector.pick(work, output, read, word),
                // SAFETY: the source is on the device of the output, and has the selection's length.
                (None, slice) => unsafe {
                    cpu::pick(work.name, selection, slice.unwrap_or_default(), read, word)
                },
            }
        })
    }
}

/// What to pick from `len` elements, whose words have so many `bytes`: the one that a stable sort would put at `last`, and
/// unless it `is_alone`, all that it would put before. Those with a lesser word come first, and then its ties, both in
/// input order.
#[derive(Clone, Copy)]
pub struct Selection {
    pub len: usize,
    pub bytes: u32,
    pub last: usize,
    pub is_alone: bool,
}

/// A number with the order of the element's key.
fn word_of<T: Element, K: Key>(key: impl Op<(T,), K>, natural: Natural) -> impl Op<(T,), u64> {
    let flip = if natural.descending { u64::MAX >> (u64::BITS - 8 * K::PLACES) } else { 0 };
    op!(|element: T| {
        let (own, mut word) = (key.call(element), 0u64);
        #[unroll]
        for place in 0..K::PLACES {
            word |= (own.key_digit(place) as u64) << (8 * place);
        }
        word ^ flip
    })
}
