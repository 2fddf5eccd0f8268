//! Each kind of input and output, with no more annotations than 0.1 needed.

use akern::{
    self as ak, Array, AsViewMut, Device, Error, Input, Key, Lazy, Nd, Op, Options, Result, Scratch,
    adapters, f16, lazy, op,
};

pub fn on_the_host(slice: &mut [u32], mut vector: Vec<f64>, mut fixed: [i8; 3]) -> Result<Vec<f64>> {
    ak::sort(slice)?;
    ak::sort_by(&mut vector, op!(|a, b| b.total_cmp(&a)))?;
    ak::sort_pairs(&mut fixed, &mut slice[..3])?;
    ak::scan(&vector, 0.0, op!(|a, b| a + b))?.download()
}

pub fn on_a_device(device: &Device, values: &[f32]) -> Result<(f32, Option<usize>, Array<usize>)> {
    let (x, mut y) = (device.upload(values)?, device.zeros(values.len())?);
    ak::map_into(&mut y, (&x, 0..x.len()), op!(|(x, i)| x * i as f32))?;
    ak::fill(&mut y.view_mut(..1)?, 1.0)?;
    let dot = ak::reduce(lazy(&x).zip(&y).map(op!(|(x, y)| x * y)), 0.0, op!(|a, b| a + b))?;
    let large = ak::filter(&y, op!(|y| y > dot))?;
    let exact = ak::exact_sum(&large)?.round::<f32>();
    Ok((exact, ak::position(&x, op!(|x| x.is_nan()))?, ak::lower_bound(&ak::sorted(&x)?, &large)?))
}

pub fn by_groups(keys: &mut Array<(u16, bool)>, values: &mut Array<u64>) -> Result<Vec<((u16, bool), u64)>> {
    ak::sort_pairs(keys, values)?;
    let (keys, totals) = ak::reduce_by_key(&*keys, &*values, op!(|a, b| a + b))?;
    ak::top_k_by_key((&keys, &totals), 3, op!(|(_, total)| total))?.download()
}

pub fn along_axes(values: Array<i32>) -> Result<Vec<i32>> {
    let mut matrix = Nd::new(values, [2, 3])?;
    ak::for_each_axis(&mut matrix, 0, op!(|row, x| *x += row as i32))?;
    ak::sort_axis(&mut matrix, 1)?;
    ak::reduce_axis(&matrix.transposed(), &[0], 0, op!(|a, b| a.max(b)))?.download()
}

pub fn generic<T: ak::Element + Key>(data: &mut (impl AsViewMut<Element = T> + ?Sized)) -> Result<usize> {
    let scratch = Scratch::new();
    let options = Options::new().descending().threads(2).group_size(64).scratch(&scratch);
    let bytes = options.reserve_scratch(|options| options.sort(data))?;
    options.sort(data)?;
    Ok(bytes)
}

pub fn passed_on<I: Input>(input: I, wanted: impl Op<(I::Item,), bool>) -> Result<usize> {
    ak::count(input, wanted)
}

pub fn read_twice(input: impl Input<Item = f16>) -> Result<Array<(f16, f16)>> {
    let later: Lazy<adapters::Part<_>> = lazy(input.clone()).skip(1).take(4);
    ak::copy(lazy(input).take(4).zip(later))
}

pub fn explain(error: Error) -> Box<dyn std::error::Error + Send + Sync> {
    match error {
        Error::Fault(fault) => {
            format!("{} at line {}, item {}", fault.kernel(), fault.line(), fault.item()).into()
        }
        Error::OutOfMemory { requested, .. } => format!("{requested} bytes").into(),
        other => other.into(),
    }
}
