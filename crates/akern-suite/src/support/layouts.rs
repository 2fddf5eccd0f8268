//! Ways to cut an input: into tiles, lines and segments.

use super::{Random, is_interpreted, large, lengths_around};
use akern::{AsView, Device, Nd, Options, Result};

/// Options, each with a length that lies around the borders of its tiles and of the CPU's blocks. `tile` is the tile
/// of a usual group. On `check`, small groups bring the borders of spans within reach.
pub fn tilings(device: &Device, tile: usize) -> Vec<(Options<'static>, usize)> {
    let mut lengths = lengths_around(&[16, 64, 256, tile, 2 * tile]);
    lengths.push(large(device));
    if !is_interpreted(device) {
        lengths.extend(super::around(&[1024, 2048, 4096, 1 << 14, 1 << 15, 1 << 16]));
    }
    let mut all: Vec<_> = lengths.into_iter().map(|len| (Options::new(), len)).collect();
    if is_interpreted(device) {
        let small = [(1, 15), (1, 16), (1, 7_711), (3, 44), (3, 46), (33, 1_000), (100, 3_001)];
        all.extend(small.map(|(group, len)| (Options::new().group_size(group), len)));
    }
    all
}

/// Empty ones, and lines that are short and long, few and many.
pub fn shapes(device: &Device) -> Vec<[usize; 3]> {
    let mut shapes = vec![[0, 3, 2], [1, 1, 1], [3, 4, 5], [2, 37, 33], [131, 1, 35], [1, 2, 2_001]];
    if !is_interpreted(device) {
        shapes.extend([[70_001, 1, 3], [2, 301, 1_030]]);
    }
    shapes
}

/// `storage` as it is, transposed, and with a gap and a reversed axis.
pub fn arrangements<S: AsView>(storage: S, shape: [usize; 3], kind: usize) -> Result<Nd<S, 3>> {
    let array = Nd::new(storage, shape)?;
    match kind {
        0 => Ok(array),
        1 => array.permuted([2, 0, 1]),
        _ => array.slice(2, 1..)?.reversed(0),
    }
}

/// For each line along `axes`, the row-major indices of its elements. The lines too are in row-major order.
pub fn lines_of(shape: [usize; 3], axes: &[usize]) -> Vec<Vec<usize>> {
    let kept = || (0..3).filter(|axis| !axes.contains(axis));
    let mut lines = vec![Vec::new(); kept().map(|axis| shape[axis]).product()];
    for index in 0..shape.iter().product() {
        let place = [index / shape[2] / shape[1], index / shape[2] % shape[1], index % shape[2]];
        lines[kept().fold(0, |line, axis| line * shape[axis] + place[axis])].push(index);
    }
    lines
}

/// Offsets of segments: none, empty ones, one long one, ones that end at borders, and seeded ones of all sizes.
pub fn offset_lists(device: &Device) -> Vec<Vec<usize>> {
    let len = if is_interpreted(device) { 2_500 } else { large(device) };
    let mut lists = vec![vec![0], vec![0, 0, 0], vec![0, 1], vec![0, len], vec![0, 0, 1, len - 1, len, len]];
    let borders = [0, 31, 32, 32, 768, 1536, 2048, 1 << 14, 1 << 14, (1 << 15) + 1, 1 << 16];
    lists.push(borders.into_iter().filter(|&border| border < len).chain([len]).collect());
    for longest in [3, 100, len / 2] {
        let (mut random, mut offsets) = (Random::new(longest as u64), vec![0]);
        while offsets[offsets.len() - 1] < len {
            offsets.push(offsets[offsets.len() - 1] + random.below(longest));
        }
        lists.push(offsets);
    }
    lists
}
