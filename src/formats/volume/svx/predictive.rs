//! Version 2's coding of a brick, which suits a surface: most bytes are 0, and the others change slowly along it.
//!
//! The brick is a run of *layers* of 8³ bytes. Each says which of its bytes are not 0, and then how far those are from
//! what their neighbours foretell.

use super::arithmetic::{Coder, Counts, Decoder, Encoder};
use crate::volume::BRICK_VOXELS;

/// A layer has a border of zeros, so that every voxel has all its neighbours.
const SIDE: usize = 10;
type Layer = [u8; SIDE.pow(3)];
/// A byte for each row, with a bit for each voxel.
type Mask = [u8; 64];

const X: usize = 1;
const Y: usize = SIDE;
const Z: usize = SIDE * SIDE;
/// How far back the neighbours lie that come before a voxel: across faces, and across edges.
const FACES: [usize; 3] = [X, Y, Z];
const EDGES: [usize; 6] = [Y + X, Y - X, Z + X, Z - X, Z + Y, Z - Y];

fn place(voxel: usize) -> usize {
    X * (1 + voxel % 8) + Y * (1 + voxel / 8 % 8) + Z * (1 + voxel / 64)
}

/// `widths` has the bytes in one value of each plane. A plane gives a layer for each of them.
pub(super) fn compress(planes: &[u8], widths: impl Iterator<Item = usize>, bytes: &mut Vec<u8>) {
    let mut encoder = Encoder::new(bytes);
    code(&mut encoder, &mut planes.to_vec(), widths);
    encoder.finish();
}

/// `planes` arrives zeroed.
pub(super) fn decompress(bytes: &[u8], widths: impl Iterator<Item = usize>, planes: &mut [u8]) {
    code(&mut Decoder::new(bytes), planes, widths);
}

fn code(coder: &mut impl Coder, mut planes: &mut [u8], widths: impl Iterator<Item = usize>) {
    let mut masks: Vec<Mask> = Vec::new();
    for width in widths {
        let Some(plane) = planes.split_off_mut(..width * BRICK_VOXELS) else { return };
        for part in 0..width {
            let byte = |voxel: usize| plane[voxel * width + part];
            let mask = std::array::from_fn(|row| (0..8).map(|x| u8::from(byte(8 * row + x) != 0) << x).sum());
            let mask = code_mask(coder, mask, &mut masks);
            let layer = code_values(coder, &mask, byte);
            voxels(&mask).for_each(|voxel| plane[voxel * width + part] = layer[place(voxel)]);
        }
    }
}

fn voxels(mask: &Mask) -> impl Iterator<Item = usize> {
    mask.iter().enumerate().flat_map(|(row, &bits)| {
        let rests = std::iter::successors(Some(bits), |&rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| 8 * row + rest.trailing_zeros() as usize)
    })
}

/// `earlier` has the masks that have been spelt out, and gains this one unless it is among them. A row is often the one
/// before it or below it.
fn code_mask(coder: &mut impl Coder, wanted: Mask, earlier: &mut Vec<Mask>) -> Mask {
    if let Some(&same) = earlier.iter().find(|&&mask| coder.bits(1, u32::from(mask == wanted)) != 0) {
        return same;
    }
    let last = earlier.last().copied().unwrap_or([0; 64]);
    let mut row_contexts = [[Counts::NEW; 2]; 4];
    let mut contexts = [Counts::NEW; 32];
    let mut mask = [0; 64];
    for row in 0..mask.len() {
        let before = (row % 8 > 0).then(|| mask[row - 1]);
        let below = (row >= 8).then(|| mask[row - 8]);
        let [before, below] = [before.or(below), below.or(before)].map(Option::unwrap_or_default);
        let is_like_last = row >= 8 && last[row] == last[row - 8];
        let [first, second] = &mut row_contexts[2 * usize::from(before == below) + usize::from(is_like_last)];
        mask[row] = if coder.bit(first, wanted[row] == below) {
            below
        } else if before != below && coder.bit(second, wanted[row] == before) {
            before
        } else {
            (0..8).fold(0, |bits, x| {
                let bit = |bits: u8, x: u32| usize::from(bits >> x.min(7) & 1);
                let faces = bit(before, x) + bit(below, x) + if x > 0 { bit(bits, x - 1) } else { bit(below, 0) };
                let context = faces + 4 * (bit(before, x + 1) + bit(below, x + 1)) + 16 * bit(last[row], x);
                bits | u8::from(coder.bit(&mut contexts[context], bit(wanted[row], x) != 0)) << x
            })
        };
    }
    earlier.push(mask);
    mask
}

fn code_values(coder: &mut impl Coder, mask: &Mask, wanted: impl Fn(usize) -> u8) -> Layer {
    let mut layer: Layer = [0; _];
    let Some(first) = voxels(mask).next() else { return layer };
    let mut last = coder.bits(8, wanted(first).into()) as u8;
    let is_constant = coder.bits(1, u32::from(voxels(mask).all(|voxel| wanted(voxel) == wanted(first)))) != 0;
    let mut contexts = [[Counts::NEW; 8]; 3];
    let mut slopes = [0; 3];
    for voxel in voxels(mask) {
        let at = place(voxel);
        if !is_constant && voxel != first {
            let (guess, context) = foretell(&layer, at, slopes).unwrap_or((last.into(), 2));
            let guess = guess.clamp(1, 255) as u8;
            let miss = code_miss(coder, &mut contexts[context], wanted(voxel).wrapping_sub(guess).cast_signed());
            last = guess.wrapping_add_signed(miss);
            for (slope, back) in slopes.iter_mut().zip(FACES).filter(|&(_, back)| layer[at - back] != 0) {
                *slope = i32::from(last) - i32::from(layer[at - back]);
            }
        }
        layer[at] = last;
    }
    layer
}

/// A guess, and its context. It is the fourth corner of the flattest square of neighbours, and else goes on from a
/// neighbour by the last slope.
#[inline]
fn foretell(layer: &Layer, at: usize, slopes: [i32; 3]) -> Option<(i32, usize)> {
    let value = |back: usize| i32::from(layer[at - back]);
    let mut best = (i32::MAX, 0);
    for [a, b] in [[X, Y], [X, Z], [Y, Z]] {
        let (corner, sides) = (value(a + b), [value(a), value(b)]);
        if corner != 0 && sides[0] != 0 && sides[1] != 0 {
            let rise = (sides[0] - corner).abs().min((sides[1] - corner).abs());
            best = if rise < best.0 { (rise, sides[0] + sides[1] - corner) } else { best };
        }
    }
    if best.0 < i32::MAX {
        return Some((best.1, usize::from(best.0 > 0)));
    }
    let faces =
        FACES.into_iter().zip(slopes).filter(|&(back, _)| value(back) != 0).min_by_key(|(_, slope)| slope.abs());
    let by_edge = || EDGES.into_iter().map(value).find(|&value| value != 0);
    Some((faces.map(|(back, slope)| value(back) + slope).or_else(by_edge)?, 2))
}

/// The number of bits in its size, as that many ones and a zero; the bits below the highest; and its sign.
#[inline]
fn code_miss(coder: &mut impl Coder, contexts: &mut [Counts; 8], miss: i8) -> i8 {
    let size = u32::from(miss.unsigned_abs());
    let mut length = 0;
    while length < 8 && coder.bit(&mut contexts[length as usize], size >> length != 0) {
        length += 1;
    }
    if length == 0 {
        return 0;
    }
    let size = (1 << (length - 1) | coder.bits(length - 1, size)) as i8;
    if coder.bits(1, u32::from(miss < 0)) != 0 { size.wrapping_neg() } else { size }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_planes_come_back_as_they_were() {
        let noise =
            |n: usize| ((n as u32).wrapping_mul(0x9e37_79b9).rotate_left(13).wrapping_mul(0x85eb_ca6b) >> 24) as u8;
        let patterns: [&dyn Fn(usize) -> u8; 5] =
            [&noise, &|_| 0, &|_| 255, &|n| if noise(n) < 60 { noise(n + 1) } else { 0 }, &|n| [1, 129][n % 2]];
        for pattern in patterns {
            let planes: Vec<u8> = (0..7 * BRICK_VOXELS).map(pattern).collect();
            let (mut bytes, mut back) = (Vec::new(), vec![0; planes.len()]);
            compress(&planes, [1, 2, 4].into_iter(), &mut bytes);
            decompress(&bytes, [1, 2, 4].into_iter(), &mut back);
            assert_eq!(back, planes);
            assert!(bytes.len() < 2 * planes.len());
            // A damaged brick may have the right checksum.
            decompress(&planes, [1, 2, 4].into_iter(), &mut back);
        }
    }
}
