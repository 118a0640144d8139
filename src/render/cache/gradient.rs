//! The gradients of a medium's brick, by central differences in voxel space. Each part is a byte about `GRADIENT_ZERO`.

use bytemuck::Zeroable;
use multiversion::multiversion;

use crate::render::abi::{GRADIENT_ZERO, Upload};
use crate::volume::{AROUND, AROUND_SIDE, CORNER_SIDE, CORNERS, corner_rows};

pub(super) const STRIDES: [usize; 3] = [1, AROUND_SIDE, AROUND_SIDE * AROUND_SIDE];
/// The greatest distance of a byte from zero.
const REACH: f32 = 127.0;
/// A medium counts as half steep where its opacity changes by this share in one voxel.
const HALF_STEEP: f32 = 0.25;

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
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn of_opacities(opacities: &[f32; AROUND]) -> Box<Upload> {
    // One loop from the first corner to the last is vectorized, which more than pays for the voxels between their rows.
    const FIRST: usize = STRIDES[0] + STRIDES[1] + STRIDES[2];
    let mut texels = [0; AROUND];
    for at in FIRST..AROUND - FIRST {
        let opacity = opacities[at];
        let along = |stride: usize| {
            let (before, after) = (opacities[at - stride], opacities[at + stride]);
            (after - before, 0.5 * ((opacity - before).abs() + (after - opacity).abs()))
        };
        let [(x, x_slope), (y, y_slope), (z, z_slope)] = [along(STRIDES[0]), along(STRIDES[1]), along(STRIDES[2])];
        let slope = (x_slope * x_slope + y_slope * y_slope + z_slope * z_slope).sqrt();
        let inverse = (slope + HALF_STEEP * opacity + 1e-18).recip();
        texels[at] = pack([x, y, z], 0.5 * REACH * inverse) | byte(255.0 * slope * inverse) << 24;
    }
    let mut upload = Box::new(Upload::zeroed());
    for (row, first) in upload.texels.chunks_exact_mut(CORNER_SIDE).zip(corner_rows()) {
        row.copy_from_slice(&texels[first..][..CORNER_SIDE]);
    }
    upload
}

/// A scalar's gradients, whatever its look. The number multiplies them, as bytes over 255, to give values a voxel.
#[multiversion(targets("x86_64+avx2"))]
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
