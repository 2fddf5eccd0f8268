//! Reductions and scans of the arrays of all ranks, joined in the order of the ranks.

use crate::call::{Call, word};
use crate::ranks::signature;
use crate::{Error, Options, Ranks, Result};
use akern::{Array, Element, ExactSum, Float, Input, Op, bytes, lazy};

/// The numbers that [`sum_across`] adds at a time, which bounds its memory.
const PIECE: usize = 1 << 22;
/// Up to this many numbers from all ranks together, each rank adds them all itself, which saves a round.
const FEW: usize = 1 << 12;

/// As [`akern::reduce`], of the elements of all ranks. Every rank gets the same bits.
///
/// `op` need only be associative, and `init` is applied once, on the left: it is rank 0's that counts. The grouping
/// depends on how the elements are spread, so for a float sum that does not, use [`exact_sum`].
///
/// It runs on the device of `input`. For a range, that is the CPU unless [`Lazy::on`](akern::Lazy::on) names another.
///
/// # Errors
///
/// On all ranks: those of [`akern::reduce`] on any, or the ranks' types differ.
///
/// # Examples
///
/// ```
/// use akern::{lazy, op};
///
/// let products = lazy(&[1, 2]).zip(&[3, 4]).map(op!(|(x, y)| x * y));
/// assert_eq!(akern_mpi::reduce(&akern_mpi::Ranks::single(), products, 0, op!(|a, b| a + b))?, 11);
/// # Ok::<(), akern_mpi::Error>(())
/// ```
pub fn reduce<T: Element>(
    ranks: &Ranks,
    input: impl Input<Item = T>,
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<T> {
    Options::new().reduce(ranks, input, init, op)
}

/// As [`akern::scan`], of the elements of all ranks. Each gets its own part of the result, on the device of its input.
///
/// # Errors
///
/// As [`reduce`].
pub fn scan<T: Element>(
    ranks: &Ranks,
    input: impl Input<Item = T>,
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<Array<T>> {
    Options::new().scan(ranks, input, init, op)
}

/// As [`akern::exclusive_scan`], of the elements of all ranks. Otherwise as [`scan`].
///
/// # Errors
///
/// As [`reduce`].
///
/// # Examples
///
/// ```
/// let starts = akern_mpi::exclusive_scan(&akern_mpi::Ranks::single(), &[2, 0, 3], 0, akern::op!(|a, b| a + b))?;
/// assert_eq!(starts.download()?, [0, 2, 2]);
/// # Ok::<(), akern_mpi::Error>(())
/// ```
pub fn exclusive_scan<T: Element>(
    ranks: &Ranks,
    input: impl Input<Item = T>,
    init: T,
    op: impl Op<(T, T), T>,
) -> Result<Array<T>> {
    Options::new().exclusive_scan(ranks, input, init, op)
}

/// As [`akern::exact_sum`], of the elements of all ranks. It is the same for any devices and any number of ranks.
///
/// # Errors
///
/// On all ranks: those of [`akern::exact_sum`] on any.
pub fn exact_sum(ranks: &Ranks, input: impl Input<Item: Float>) -> Result<ExactSum> {
    Options::new().exact_sum(ranks, input)
}

/// Replaces each number with its sum over the ranks.
///
/// The terms are added in the order of the ranks, so all get the same bits on every run. `MPI_Allreduce` promises neither.
///
/// # Errors
///
/// The ranks' lengths differ.
pub fn sum_across(ranks: &Ranks, values: &mut [f64]) -> Result<()> {
    let (mut call, size) = (Call::new(ranks.transport()), ranks.size());
    let lengths = call.open(&signature::<f64>("sum_across"), values.len().to_le_bytes().to_vec())?;
    let lengths: Vec<u64> = lengths.iter().map(|block| word(block, 0)).collect();
    if let Some(rank) = lengths.iter().position(|&len| len != lengths[0]) {
        return Err(Error::Mismatch(
            format!("rank 0 adds {} numbers, and rank {rank} adds {}", lengths[0], lengths[rank]).into(),
        ));
    }
    for piece in values.chunks_mut(PIECE) {
        let mut own: Vec<u8> = piece.iter().flat_map(|value| value.to_le_bytes()).collect();
        let sums = if piece.len() * size <= FEW {
            add_up(call.gather(own)?.iter())
        } else {
            own.resize(size_of::<f64>() * piece.len().next_multiple_of(size), 0);
            let own_sums = add_up(call.all_to_all(&own)?.iter());
            call.gather(own_sums)?.iter().collect::<Vec<_>>().concat()
        };
        piece.iter_mut().zip(sums.as_chunks().0).for_each(|(value, &sum)| *value = f64::from_le_bytes(sum));
    }
    Ok(())
}

fn add_up<'a>(mut blocks: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut sums = blocks.next().unwrap_or_default().to_vec();
    for block in blocks {
        for (sum, &term) in sums.as_chunks_mut().0.iter_mut().zip(block.as_chunks().0) {
            *sum = (f64::from_le_bytes(*sum) + f64::from_le_bytes(term)).to_le_bytes();
        }
    }
    sums
}

impl Options {
    /// [`reduce`], with these options.
    pub fn reduce<T: Element>(
        self,
        ranks: &Ranks,
        input: impl Input<Item = T>,
        init: T,
        op: impl Op<(T, T), T>,
    ) -> Result<T> {
        let mut call = Call::new(ranks.transport());
        let total = self.of_first_ranks(&mut call, ranks, "reduce", ranks.size(), (input, init, op))?;
        // Devices may round differently, so all take the first rank's result.
        let own = call.attempt(|| Ok(bytes::encode(total.as_slice())?));
        let totals = call.gather(own.unwrap_or_else(|| vec![0; size_of::<T>()]))?;
        Ok(bytes::decode(totals.iter().next().unwrap_or_default(), 1)?[0])
    }

    /// [`scan`], with these options.
    pub fn scan<T: Element>(
        self,
        ranks: &Ranks,
        input: impl Input<Item = T>,
        init: T,
        op: impl Op<(T, T), T>,
    ) -> Result<Array<T>> {
        let mut call = Call::new(ranks.transport());
        let carry = self.of_first_ranks(&mut call, ranks, "scan", ranks.rank(), (input.clone(), init, op))?;
        let result =
            carry.and_then(|carry| call.attempt(|| finished(self.local(ranks).scan(input, carry, op)?)));
        call.finish(result)
    }

    /// [`exclusive_scan`], with these options.
    pub fn exclusive_scan<T: Element>(
        self,
        ranks: &Ranks,
        input: impl Input<Item = T>,
        init: T,
        op: impl Op<(T, T), T>,
    ) -> Result<Array<T>> {
        let mut call = Call::new(ranks.transport());
        let carry =
            self.of_first_ranks(&mut call, ranks, "exclusive_scan", ranks.rank(), (input.clone(), init, op))?;
        let result = carry
            .and_then(|carry| call.attempt(|| finished(self.local(ranks).exclusive_scan(input, carry, op)?)));
        call.finish(result)
    }

    /// [`exact_sum`], with these options.
    pub fn exact_sum(self, ranks: &Ranks, input: impl Input<Item: Float>) -> Result<ExactSum> {
        let own = ranks.agree(self.local(ranks).exact_sum(input).map_err(Error::from))?;
        Ok(ranks.gather(own)?.into_iter().sum())
    }

    /// Rank 0's `init` and the elements of the first `count` ranks, combined; or `None` if that failed on this rank.
    fn of_first_ranks<T: Element>(
        self,
        call: &mut Call<'_>,
        ranks: &Ranks,
        function: &str,
        count: usize,
        (input, init, op): (impl Input<Item = T>, T, impl Op<(T, T), T>),
    ) -> Result<Option<T>> {
        let local = self.local(ranks);
        // There may be no identity, so a later rank starts from its own first element, and an empty one sends nothing.
        let own = call.attempt(|| {
            let head = local.copy(lazy(input.clone()).take(ranks.rank().min(1)))?;
            let first = if ranks.rank() == 0 { Some(init) } else { head.download()?.pop() };
            let rest = lazy(input).skip(head.len());
            let total = first.map(|first| local.reduce(rest, first, op)).transpose()?;
            Ok((head.device().clone(), bytes::encode(&[(total.is_some(), total.unwrap_or(init))])?))
        });
        call.open(&signature::<T>(function), Vec::new())?;
        let Some((device, own)) = own else { return Ok(None) };
        let blocks = call.gather(own)?;
        Ok(call.attempt(|| {
            let totals =
                bytes::decode::<(bool, T)>(&blocks.iter().take(count).collect::<Vec<_>>().concat(), count)?;
            let totals: Vec<T> =
                totals.into_iter().filter_map(|(is_there, total)| is_there.then_some(total)).collect();
            // The op may capture arrays, so it runs on their device.
            let Some(&first) = totals.first() else { return Ok(init) };
            Ok(local.reduce(lazy(&device.upload(&totals)?).skip(1), first, op)?)
        }))
    }
}

/// Waits for the device, so that a fault is known while the other ranks can still be told.
fn finished<T: Element>(result: Array<T>) -> Result<Array<T>> {
    result.device().synchronize()?;
    Ok(result)
}
