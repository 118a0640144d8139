//! A look applied to many voxels at once. Streaming spends its time here, so the look is chosen once, and RGBA gets loops
//! of its own, which are vectorized.

use multiversion::multiversion;

use super::{Classifier, MatterKind, Opacity, Share};
use crate::ValueType;
use crate::color::SrgbTables;
use crate::volume::nearest_byte;

impl Classifier {
    /// [`Classifier::amount`] of as many voxels as there are amounts.
    pub fn amounts(&self, kind: MatterKind, values: &[f32], amounts: &mut [f32]) {
        match (&self.opacity, kind) {
            (_, MatterKind::Medium) if self.density != 1.0 => {}
            (&Opacity::Alpha(alpha), MatterKind::Surface) => {
                return alpha.of_each(values, amounts, |share| f32::from(share >= 1.0));
            }
            (&Opacity::Alpha(alpha), MatterKind::Medium) => {
                return alpha.of_each(values, amounts, |share| if share < 1.0 { share } else { 0.0 });
            }
            (&Opacity::Separate { coverage: Some(share), .. }, MatterKind::Surface)
            | (&Opacity::Separate { density: Some(share), .. }, MatterKind::Medium) => {
                return share.of_each(values, amounts, |share| share);
            }
            _ => {}
        }
        let voxels = values.chunks_exact(values.len() / amounts.len());
        amounts.iter_mut().zip(voxels).for_each(|(amount, voxel)| *amount = self.amount(kind, voxel));
    }

    /// Each voxel's colour times its alpha, as four sRGB and alpha bytes, red lowest.
    pub fn premultiply(&self, values: &[f32], alphas: &[u8], texels: &mut [u32]) {
        let width = values.len() / alphas.len();
        let is_bytes =
            |parts: &[Share; 3]| self.fire.is_none() && parts.iter().all(|part| part.value_type == ValueType::U8);
        let Some(parts) = self.color.filter(is_bytes) else {
            let all = texels.iter_mut().zip(values.chunks_exact(width)).zip(alphas);
            return all.filter(|&(_, &alpha)| alpha > 0).for_each(|((texel, voxel), &alpha)| {
                let [r, g, b] = self.color(voxel).map(|part| self.srgb.product(part, alpha));
                *texel = u32::from_le_bytes([r, g, b, alpha]);
            });
        };
        premultiply_bytes(values, parts.map(|part| part.index), alphas, texels);
    }
}

/// `parts` are the places of red, green and blue among a voxel's values.
#[multiversion(targets("x86_64+avx2"))]
fn premultiply_bytes(values: &[f32], parts: [usize; 3], alphas: &[u8], texels: &mut [u32]) {
    match (values.len() / alphas.len(), parts) {
        (4, [0, 1, 2]) => {
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(texels);
            bytes.iter_mut().zip(values).for_each(|(byte, &value)| *byte = nearest_byte(value));
        }
        (width, [r, g, b]) => {
            for (texel, voxel) in texels.iter_mut().zip(values.chunks_exact(width)) {
                *texel =
                    u32::from_ne_bytes([nearest_byte(voxel[r]), nearest_byte(voxel[g]), nearest_byte(voxel[b]), 0]);
            }
        }
    }
    let products = SrgbTables::products();
    for (texel, &alpha) in texels.iter_mut().zip(alphas) {
        let ([r, g, b, _], row) = (texel.to_ne_bytes().map(usize::from), &products[usize::from(alpha)]);
        *texel = u32::from_le_bytes([row[r], row[g], row[b], alpha]);
    }
}

impl Share {
    /// Maps each voxel's share.
    fn of_each(self, values: &[f32], shares: &mut [f32], map: impl Fn(f32) -> f32) {
        let full = self.value_type.full();
        // `max` turns NaN into 0.
        let mapped = |value: f32| map((value.max(0.0) / full).min(1.0));
        match (values.len() / shares.len(), self.index) {
            (4, 3) => shares.iter_mut().zip(values.as_chunks::<4>().0).for_each(|(to, voxel)| *to = mapped(voxel[3])),
            (width, index) => {
                shares.iter_mut().zip(values.chunks_exact(width)).for_each(|(to, voxel)| *to = mapped(voxel[index]));
            }
        }
    }
}
