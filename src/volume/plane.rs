//! One channel of one brick: 8³ values, x changing fastest, as floats and as little-endian bytes.
//!
//! Baking and streaming spend their time here, so each loop is over one type and free of branches.

use glam::UVec3;
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::{BRICK_SIDE, BRICK_VOXELS, Region, ValueRange, ValueType};

pub(super) type Plane = [f32; BRICK_VOXELS];
type BytePlane = [u8; BRICK_VOXELS];

const SIDE: usize = BRICK_SIDE as usize;
/// A sum with this has no fraction, and holds a small whole number in its lowest bits.
const SHIFT: f32 = (3 << 22) as f32;

/// Rounds every value as [`ValueType::nearest`] does, and appends the plane's bytes.
pub(super) fn round_and_encode(value_type: ValueType, plane: &mut Plane, bytes: &mut Vec<u8>) {
    let low_bits = |whole: &f32| (whole + SHIFT).to_bits();
    match value_type {
        ValueType::U8 => {
            update(plane, |value| nearest_unsigned(value, 255.0));
            bytes.extend(plane.iter().map(|whole| low_bits(whole) as u8));
        }
        ValueType::U16 => {
            update(plane, |value| nearest_unsigned(value, 65_535.0));
            bytes.extend(plane.iter().flat_map(|whole| (low_bits(whole) as u16).to_le_bytes()));
        }
        ValueType::F16 => {
            let mut halves = [f16::ZERO; BRICK_VOXELS];
            let most = f16::MAX.to_f32();
            update(plane, |value| if value.is_nan() { 0.0 } else { value.clamp(-most, most) });
            halves.convert_from_f32_slice(plane);
            halves.convert_to_f32_slice(plane);
            bytes.extend(halves.iter().flat_map(|half| half.to_le_bytes()));
        }
        ValueType::F32 => {
            update(plane, |value| if value.is_nan() { 0.0 } else { value.clamp(f32::MIN, f32::MAX) });
            bytes.extend_from_slice(plane.map(f32::to_le_bytes).as_flattened());
        }
        ValueType::I16 => {
            update(plane, |value| value_type.nearest(value));
            value_type.encode(plane.iter().copied(), bytes);
        }
    }
}

#[inline]
fn update(plane: &mut Plane, change: impl Fn(f32) -> f32) {
    plane.iter_mut().for_each(|value| *value = change(*value));
}

/// `(value + 0.5).floor()`, from 0 to `most`, and 0 for NaN. A saturating cast would not be vectorized.
#[inline]
fn nearest_unsigned(value: f32, most: f32) -> f32 {
    let raised = if value > 0.0 { value + 0.5 } else { 0.0 };
    let raised = if raised < most { raised } else { most };
    let rounded = (raised + SHIFT) - SHIFT;
    rounded - if rounded > raised { 1.0 } else { 0.0 }
}

/// The nearest byte, or at a tie the even one, and 0 for NaN. It takes three vector instructions.
#[inline]
pub(crate) fn nearest_byte(value: f32) -> u8 {
    let raised = if value > 0.0 { value } else { 0.0 };
    (if raised < 255.0 { raised } else { 255.0 } + SHIFT).to_bits() as u8
}

/// The range of the values in the first `size` voxels along each axis. None may be NaN.
pub(super) fn range(plane: &Plane, size: UVec3) -> ValueRange {
    if size != UVec3::splat(BRICK_SIDE) {
        let whole = Region::new(0, UVec3::ZERO, UVec3::splat(BRICK_SIDE));
        let values = Region { size, ..whole }.voxels().map(|at| ValueRange::only(plane[whole.offset(at)]));
        return values.fold(ValueRange::NONE, ValueRange::union);
    }
    let min = fold_halves(plane, |a, b| if a < b { a } else { b });
    ValueRange { min, max: fold_halves(plane, |a, b| if a > b { a } else { b }) }
}

/// Picks one value of a plane, in rounds whose picks do not wait for each other.
#[inline]
fn fold_halves(plane: &Plane, pick: impl Fn(f32, f32) -> f32) -> f32 {
    const HALF: usize = BRICK_VOXELS / 2;
    let mut kept = [0.0; HALF];
    (0..HALF).for_each(|n| kept[n] = pick(plane[n], plane[n + HALF]));
    for round in (0..HALF.ilog2()).rev() {
        let (first, second) = kept.split_at_mut(1 << round);
        first.iter_mut().zip(second).for_each(|(a, b)| *a = pick(*a, *b));
    }
    kept[0]
}

/// Whether all the values are 0. It does not stop early, and so is vectorized.
#[inline]
pub(super) fn is_zero(values: &[f32]) -> bool {
    values.iter().fold(0, |bits, value| bits | value.to_bits()) << 1 == 0
}

/// The voxels that a brick shares with a region, and where they lie in both.
pub(super) struct Overlap {
    size: [usize; 3],
    /// The first voxel's position in a plane.
    from: usize,
    /// The first voxel's position among the region's values, and the steps to its neighbours.
    to: usize,
    steps: [usize; 3],
}

impl Overlap {
    pub fn new(brick: Region, region: Region, channels: usize) -> Option<Self> {
        let shared = brick.clipped(region.min.as_ivec3(), region.size)?;
        let [width, height, _] = region.size.as_usizevec3().to_array();
        Some(Self {
            size: shared.size.as_usizevec3().to_array(),
            from: brick.offset(shared.min),
            to: region.offset(shared.min) * channels,
            steps: [channels, channels * width, channels * width * height],
        })
    }

    /// Gives a channel one value. `values` begins at that channel of the region's first voxel.
    pub fn fill(&self, value: f32, values: &mut [f32]) {
        self.copy(&[(); BRICK_VOXELS], values, |()| value);
    }

    /// Decodes a channel from its plane. `values` begins at that channel of the region's first voxel.
    pub fn decode(&self, value_type: ValueType, bytes: &[u8], values: &mut [f32]) {
        match value_type {
            ValueType::U8 => self.copy(bytes, values, f32::from),
            ValueType::U16 => self.copy(bytes.as_chunks().0, values, |pair| u16::from_le_bytes(pair).into()),
            ValueType::I16 => self.copy(bytes.as_chunks().0, values, |pair| i16::from_le_bytes(pair).into()),
            ValueType::F16 => self.copy(bytes.as_chunks().0, values, finite_half),
            ValueType::F32 => self.copy(bytes.as_chunks().0, values, f32::from_le_bytes),
        }
    }

    /// Decodes three planes of bytes and the one after them, in half the time that each in turn would take. That last one
    /// is of bytes too, or of the halves to which mips widen them.
    pub fn decode_rgba(&self, colors: &[BytePlane; 3], last: &[u8], values: &mut [f32]) {
        match last.len() {
            BRICK_VOXELS => self.interleave(colors, last, values, f32::from),
            _ => self.interleave(colors, last.as_chunks().0, values, finite_half),
        }
    }

    #[inline(always)]
    fn interleave<T: Copy>(&self, colors: &[BytePlane; 3], last: &[T], values: &mut [f32], convert: impl Fn(T) -> f32) {
        let ([r, g, b], last) = (colors, &last[..BRICK_VOXELS]);
        let voxel = |at: usize| [r[at].into(), g[at].into(), b[at].into(), convert(last[at])];
        let values = values.as_chunks_mut::<4>().0;
        if self.size == [SIDE; 3] {
            let voxels: [[f32; 4]; BRICK_VOXELS] = std::array::from_fn(voxel);
            self.for_each_row(|from, to| values[to / 4..][..SIDE].copy_from_slice(&voxels[from..][..SIDE]));
        } else {
            self.for_each_row(|from, to| {
                (from..).zip(&mut values[to / 4..][..self.size[0]]).for_each(|(at, to)| *to = voxel(at % BRICK_VOXELS));
            });
        }
    }

    /// Unrolls the common rows: a whole brick's, of a scalar or of RGBA above all, and a filter's border.
    fn copy<T: Copy>(&self, plane: &[T], values: &mut [f32], convert: impl Fn(T) -> f32) {
        match (self.size[0], self.steps[0]) {
            (8, 1) => self.copy_rows(8, 1, plane, values, convert),
            (8, 4) => self.copy_rows(8, 4, plane, values, convert),
            (8, step) => self.copy_rows(8, step, plane, values, convert),
            (2, 1) => self.copy_rows(2, 1, plane, values, convert),
            (1, step) => self.copy_rows(1, step, plane, values, convert),
            (width, step) => self.copy_rows(width, step, plane, values, convert),
        }
    }

    #[inline(always)]
    fn copy_rows<T: Copy>(
        &self,
        width: usize,
        x_step: usize,
        plane: &[T],
        values: &mut [f32],
        convert: impl Fn(T) -> f32,
    ) {
        self.for_each_row(|from, to| {
            let (from, to) = (&plane[from..][..width], &mut values[to..][..(width - 1) * x_step + 1]);
            for x in 0..width {
                to[x * x_step] = convert(from[x]);
            }
        });
    }

    /// With where each begins, in a plane and among the values.
    #[inline(always)]
    fn for_each_row(&self, mut row: impl FnMut(usize, usize)) {
        let [_, y_step, z_step] = self.steps;
        for z in 0..self.size[2] {
            for y in 0..self.size[1] {
                row(self.from + SIDE * (y + SIDE * z), self.to + y * y_step + z * z_step);
            }
        }
    }
}

/// The value of a finite half-precision float. Unlike `f16::to_f32`, this can be inlined on every processor.
#[inline]
fn finite_half(bytes: [u8; 2]) -> f32 {
    let bits = u16::from_le_bytes(bytes);
    let (sign, magnitude) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff));
    let subnormal = magnitude as f32 * f16::MIN_POSITIVE_SUBNORMAL.to_f32_const();
    let normal = (magnitude << 13) + ((127 - 15) << 23);
    f32::from_bits(sign | if magnitude < 0x400 { subnormal.to_bits() } else { normal })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_finite_half_is_decoded_exactly() {
        for half in (0..=u16::MAX).map(f16::from_bits).filter(|half| half.is_finite()) {
            assert_eq!(finite_half(half.to_le_bytes()).to_bits(), half.to_f32().to_bits());
        }
    }

    #[test]
    fn a_plane_is_rounded_and_encoded_as_its_values_would_be_one_by_one() {
        let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.499_999_97, 1e-7, 65_519.0, 65_521.0, 1e30];
        let steps = (-1200..280_000).map(|quarters| quarters as f32 / 4.0);
        let values: Vec<f32> = odd.into_iter().chain(steps).collect();
        for value_type in [ValueType::U8, ValueType::U16, ValueType::I16, ValueType::F16, ValueType::F32] {
            for original in values.as_chunks::<BRICK_VOXELS>().0 {
                let mut plane = *original;
                let mut bytes = Vec::new();
                let mut expected = Vec::new();
                round_and_encode(value_type, &mut plane, &mut bytes);
                assert_eq!(plane, original.map(|value| value_type.nearest(value)));
                value_type.encode(plane.into_iter(), &mut expected);
                assert_eq!(bytes, expected);
            }
        }
    }
}
