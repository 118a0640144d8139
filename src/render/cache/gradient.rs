//! The gradients of a medium's brick, by central differences in voxel space. Each part is a byte about `GRADIENT_ZERO`.

use bytemuck::Zeroable;

use crate::render::abi::{GRADIENT_ZERO, Upload};
use crate::volume::{AROUND, AROUND_SIDE, CORNER_SIDE, CORNERS, corner_rows};

pub(super) const STRIDES: [usize; 3] = [1, AROUND_SIDE, AROUND_SIDE * AROUND_SIDE];
/// The greatest distance of a byte from zero.
const REACH: f32 = 127.0;
/// A medium counts as half steep where its opacity changes by this share in one voxel.
const HALF_STEEP: f32 = 0.25;

/// Calls `texel` with each corner's value, and those before and after it along each axis.
#[inline(always)]
fn for_each_corner(values: &[f32; AROUND], mut texel: impl FnMut(usize, f32, [[f32; 2]; 3])) {
    for (row, first) in corner_rows().enumerate() {
        let run = |first: usize| &values[first..first + CORNER_SIDE];
        let middle = run(first);
        let sides = STRIDES.map(|stride| [run(first - stride), run(first + stride)]);
        for x in 0..CORNER_SIDE {
            texel(row * CORNER_SIDE + x, middle[x], [0, 1, 2].map(|axis| [sides[axis][0][x], sides[axis][1][x]]));
        }
    }
}

/// A number from 0 to 65,535. A sum with this constant holds it in its low bits, and unlike a cast is vectorized.
#[inline(always)]
pub(super) fn rounded(number: f32) -> u32 {
    (number + (3 << 22) as f32).to_bits() & 0xffff
}

#[inline(always)]
fn byte(number: f32) -> u32 {
    rounded(number) & 0xff
}

#[inline(always)]
fn pack([x, y, z]: [f32; 3], scale: f32) -> u32 {
    let part = |rise: f32| byte(rise * scale + GRADIENT_ZERO as f32);
    part(x) | part(y) << 8 | part(z) << 16
}

/// Alpha holds how steep the medium is, from the differences to each side, so it does not vanish within a thin sheet.
pub(super) fn of_opacities(opacities: &[f32; AROUND]) -> Box<Upload> {
    let mut upload = Box::new(Upload::zeroed());
    for_each_corner(opacities, |at, opacity, sides| {
        let slopes = sides.map(|[before, after]| 0.5 * ((opacity - before).abs() + (after - opacity).abs()));
        let slope = (slopes[0] * slopes[0] + slopes[1] * slopes[1] + slopes[2] * slopes[2]).sqrt();
        let inverse = (slope + HALF_STEEP * opacity + 1e-18).recip();
        upload.texels[at] = pack(sides.map(|[before, after]| after - before), 0.5 * REACH * inverse)
            | byte(255.0 * slope * inverse) << 24;
    });
    upload
}

/// A scalar's gradients, whatever its look. The number multiplies them, as bytes over 255, to give values a voxel.
pub(super) fn of_values(values: &[f32; AROUND]) -> (Box<Upload>, f32) {
    // Each loop runs over whole arrays, so that it is vectorized.
    let mut rises = [[0.0; CORNERS]; 3];
    for (rises, stride) in rises.iter_mut().zip(STRIDES) {
        for (row, first) in rises.as_chunks_mut::<CORNER_SIDE>().0.iter_mut().zip(corner_rows()) {
            let (before, after) = (&values[first - stride..][..CORNER_SIDE], &values[first + stride..][..CORNER_SIDE]);
            *row = std::array::from_fn(|x| after[x] - before[x]);
        }
    }
    // The bits of floats that are not negative keep their order, and whole numbers compare in bulk.
    let magnitudes = rises.as_flattened().iter().map(|rise| rise.abs().to_bits().cast_signed());
    let greatest = magnitudes.fold(f32::MIN_POSITIVE.sqrt().to_bits().cast_signed(), i32::max);
    let mut upload = Box::new(Upload::zeroed());
    let scale = REACH / f32::from_bits(greatest.cast_unsigned());
    for (at, texel) in upload.texels[..CORNERS].iter_mut().enumerate() {
        *texel = pack([rises[0][at], rises[1][at], rises[2][at]], scale);
    }
    (upload, 0.5 * 255.0 / scale)
}
