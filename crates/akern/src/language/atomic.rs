//! Atomics on the elements of arrays.

use super::fault::Cx;
use super::place::{Place, Writable};
use crate::number::InlineMaths;
use crate::{Integer, Number, f16};
use akern_ir::Update;
use std::sync::atomic::{self, Ordering};

/// Atomic access to a number in memory.
pub trait Access: Number {
    /// # Safety
    ///
    /// For each of these: `place` is valid and aligned, and others touch it only atomically.
    unsafe fn __load(place: *mut Self, order: Ordering) -> Self;
    /// # Safety
    ///
    /// As above.
    unsafe fn __store(self, place: *mut Self, order: Ordering);
    /// # Safety
    ///
    /// As above.
    unsafe fn __update(self, place: *mut Self, update: Update, order: Ordering) -> Self;
    /// # Safety
    ///
    /// As above.
    unsafe fn __compare_exchange(self, place: *mut Self, new: Self, order: Ordering) -> Self;

    /// What `update` leaves in place of `self`.
    fn __updated(self, update: Update, operand: Self) -> Self;
    fn __same_bits(self, other: Self) -> bool;
}

/// The part of `order` that applies to a read.
#[inline(always)]
fn reading(order: Ordering) -> Ordering {
    if matches!(order, Ordering::Relaxed | Ordering::Release) { Ordering::Relaxed } else { Ordering::Acquire }
}

#[inline(always)]
fn writing(order: Ordering) -> Ordering {
    if matches!(order, Ordering::Relaxed | Ordering::Acquire) { Ordering::Relaxed } else { Ordering::Release }
}

macro_rules! integers {
    ($($ty:ty: $atomic:ident),*) => {$(
        impl Atomic for $ty {}

        impl Access for $ty {
            #[inline(always)]
            unsafe fn __load(place: *mut Self, order: Ordering) -> Self {
                // SAFETY: the caller's contract.
                unsafe { atomic::$atomic::from_ptr(place) }.load(reading(order))
            }

            #[inline(always)]
            unsafe fn __store(self, place: *mut Self, order: Ordering) {
                // SAFETY: the caller's contract.
                unsafe { atomic::$atomic::from_ptr(place) }.store(self, writing(order));
            }

            #[inline(always)]
            unsafe fn __update(self, place: *mut Self, update: Update, order: Ordering) -> Self {
                // SAFETY: the caller's contract.
                let place = unsafe { atomic::$atomic::from_ptr(place) };
                match update {
                    Update::Add => place.fetch_add(self, order),
                    Update::Sub => place.fetch_sub(self, order),
                    Update::Min => place.fetch_min(self, order),
                    Update::Max => place.fetch_max(self, order),
                    Update::And => place.fetch_and(self, order),
                    Update::Or => place.fetch_or(self, order),
                    Update::Xor => place.fetch_xor(self, order),
                    Update::Swap => place.swap(self, order),
                }
            }

            #[inline(always)]
            unsafe fn __compare_exchange(self, place: *mut Self, new: Self, order: Ordering) -> Self {
                // SAFETY: the caller's contract.
                let place = unsafe { atomic::$atomic::from_ptr(place) };
                let (Ok(old) | Err(old)) = place.compare_exchange(self, new, order, reading(order));
                old
            }

            #[inline(always)]
            fn __updated(self, update: Update, operand: Self) -> Self {
                match update {
                    Update::Add => self.wrapping_add(operand),
                    Update::Sub => self.wrapping_sub(operand),
                    Update::Min => self.min(operand),
                    Update::Max => self.max(operand),
                    Update::And => self & operand,
                    Update::Or => self | operand,
                    Update::Xor => self ^ operand,
                    Update::Swap => operand,
                }
            }

            #[inline(always)]
            fn __same_bits(self, other: Self) -> bool {
                self == other
            }
        }
    )*};
}

integers!(
    i8: AtomicI8, i16: AtomicI16, i32: AtomicI32, i64: AtomicI64, isize: AtomicIsize,
    u8: AtomicU8, u16: AtomicU16, u32: AtomicU32, u64: AtomicU64, usize: AtomicUsize
);

macro_rules! floats {
    ($($ty:ty)*) => {$(
        impl Atomic for $ty {}

        impl Access for $ty {
            #[inline(always)]
            unsafe fn __load(place: *mut Self, order: Ordering) -> Self {
                // SAFETY: the caller's contract, for an integer of the same size.
                Self::from_bits(unsafe { Access::__load(place.cast(), order) })
            }

            #[inline(always)]
            unsafe fn __store(self, place: *mut Self, order: Ordering) {
                // SAFETY: as for the load.
                unsafe { self.__to_bits().__store(place.cast(), order) }
            }

            #[inline(always)]
            unsafe fn __update(self, place: *mut Self, update: Update, order: Ordering) -> Self {
                // SAFETY: the caller's contract.
                let mut old = unsafe { Self::__load(place, Ordering::Relaxed) };
                loop {
                    // SAFETY: the caller's contract.
                    let found = unsafe { old.__compare_exchange(place, old.__updated(update, self), order) };
                    if std::mem::replace(&mut old, found).__same_bits(found) {
                        return found;
                    }
                }
            }

            #[inline(always)]
            unsafe fn __compare_exchange(self, place: *mut Self, new: Self, order: Ordering) -> Self {
                // SAFETY: as for the load.
                Self::from_bits(unsafe { self.to_bits().__compare_exchange(place.cast(), new.to_bits(), order) })
            }

            #[inline(always)]
            fn __updated(self, update: Update, operand: Self) -> Self {
                match update {
                    Update::Add => self + operand,
                    Update::Sub => self - operand,
                    Update::Min => self.min(operand),
                    Update::Max => self.max(operand),
                    // Bitwise updates need `Integer`.
                    _ => operand,
                }
            }

            #[inline(always)]
            fn __same_bits(self, other: Self) -> bool {
                self.to_bits() == other.to_bits()
            }
        }
    )*};
}

floats!(f16 f32 f64);

macro_rules! atomics {
    ($($(#[$doc:meta])* $name:ident $with:ident: $update:ident $(where $Bound:ident)?;)*) => {
        /// Atomics on the elements of arrays and of local memory, as in `counts[bin].atomic_add(1)`. It is sealed.
        ///
        /// Each update returns the value that was there before. All are relaxed; the forms that end in `_with` take
        /// `Ordering::Relaxed`, `Acquire`, `Release` or `AcqRel`, written by name. A load cannot release, nor a store
        /// acquire. An `op!` or a kernel needs no `use` for these. A `#[device]` function does, for the host runs it
        /// too: there they are plain accesses.
        ///
        /// A device may build an 8- or 16-bit atomic on the 32-bit word around it, so within a launch, write to the
        /// other elements of that word only atomically too.
        ///
        /// ```
        /// let mut greatest = vec![0i32];
        /// akern::for_each(&[3, 9, 4], akern::op!(|x| { greatest[0].atomic_max(x); }))?;
        /// assert_eq!(greatest, [9]);
        /// # Ok::<(), akern::Error>(())
        /// ```
        #[diagnostic::on_unimplemented(
            message = "there are no atomics on `{Self}`",
            note = "use an integer of 8 to 64 bits, or a float; in a struct, use a field"
        )]
        pub trait Atomic: Number + Access {
            /// Reads it.
            fn atomic_load(&self) -> Self {
                *self
            }

            /// Writes it. This is also how to say that racing writes are intended.
            fn atomic_store(&mut self, value: Self) {
                *self = value;
            }

            /// Writes `new` if it has the bits of `expected`. It never fails spuriously.
            fn atomic_compare_exchange(&mut self, expected: Self, new: Self) -> Self {
                self.atomic_swap(if self.__same_bits(expected) { new } else { *self })
            }

            $(
                $(#[$doc])*
                fn $name(&mut self, operand: Self) -> Self $(where Self: $Bound)? {
                    std::mem::replace(self, self.__updated(Update::$update, operand))
                }
            )*

            /// [`atomic_load`](Self::atomic_load), with an ordering.
            fn atomic_load_with(&self, _order: Ordering) -> Self {
                self.atomic_load()
            }

            /// [`atomic_store`](Self::atomic_store), with an ordering.
            fn atomic_store_with(&mut self, value: Self, _order: Ordering) {
                self.atomic_store(value);
            }

            /// [`atomic_compare_exchange`](Self::atomic_compare_exchange), with an ordering.
            fn atomic_compare_exchange_with(&mut self, expected: Self, new: Self, _order: Ordering) -> Self {
                self.atomic_compare_exchange(expected, new)
            }

            $(
                #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), with an ordering.")]
                fn $with(&mut self, operand: Self, _order: Ordering) -> Self $(where Self: $Bound)? {
                    self.$name(operand)
                }
            )*
        }

        impl<T: crate::Value, S: Writable> Place<T, S> {$(
            #[inline(always)]
            pub fn $name(self, operand: T, order: Ordering, cx: Cx) -> T where T: Atomic $(+ $Bound)? {
                // SAFETY: `access` gives a place that is valid, and that others touch only atomically.
                self.access(cx, |own| own.$name(operand), |shared| unsafe { operand.__update(shared, Update::$update, order) })
            }
        )*}
    };
}

atomics! {
    /// Adds to it. Integers wrap; the order of float additions, and so their rounding, varies from run to run.
    atomic_add atomic_add_with: Add;
    /// Subtracts from it.
    atomic_sub atomic_sub_with: Sub;
    /// Keeps the lesser. A NaN loses.
    atomic_min atomic_min_with: Min;
    /// Keeps the greater. A NaN loses.
    atomic_max atomic_max_with: Max;
    /// Bitwise and.
    atomic_and atomic_and_with: And where Integer;
    /// Bitwise or.
    atomic_or atomic_or_with: Or where Integer;
    /// Bitwise exclusive or.
    atomic_xor atomic_xor_with: Xor where Integer;
    /// Replaces it.
    atomic_swap atomic_swap_with: Swap;
}

impl<T: crate::Value, S: Writable> Place<T, S> {
    /// Memory that one thread has to itself, such as a group's local memory, needs no atomic instruction.
    #[inline(always)]
    fn access(self, cx: Cx, own: impl FnOnce(&mut T) -> T, shared: impl FnOnce(*mut T) -> T) -> T {
        match self.target(cx) {
            None => T::ZEROED,
            Some(place) if S::SHARED => shared(place),
            // SAFETY: it exists, and no other thread touches it.
            Some(place) => own(unsafe { &mut *place }),
        }
    }

    #[inline(always)]
    pub fn atomic_load(self, order: Ordering, cx: Cx) -> T
    where
        T: Atomic,
    {
        // SAFETY: `access` gives a place that is valid, and that others touch only atomically.
        self.access(cx, |own| *own, |shared| unsafe { T::__load(shared, order) })
    }

    #[inline(always)]
    pub fn atomic_store(self, value: T, order: Ordering, cx: Cx)
    where
        T: Atomic,
    {
        let store = |shared| {
            // SAFETY: as for the load.
            unsafe { value.__store(shared, order) };
            value
        };
        self.access(cx, |own| own.atomic_swap(value), store);
    }

    #[inline(always)]
    pub fn atomic_compare_exchange(self, expected: T, new: T, order: Ordering, cx: Cx) -> T
    where
        T: Atomic,
    {
        // SAFETY: as for the load.
        self.access(
            cx,
            |own| own.atomic_compare_exchange(expected, new),
            |shared| unsafe { expected.__compare_exchange(shared, new, order) },
        )
    }
}
