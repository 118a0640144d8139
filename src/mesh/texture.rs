//! A picture to be sampled at any scale. Texels are sRGB bytes, and are blended in linear light.

use glam::{IVec2, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use crate::color::SrgbTables;

/// A picture and its halvings, down to one texel.
pub(crate) struct Texture {
    levels: Vec<Level>,
}

struct Level {
    size: UVec2,
    /// Row by row from the top.
    texels: Vec<[u8; 3]>,
}

impl Texture {
    /// `texels` holds `size` of them, at least one, row by row from the top.
    pub fn new(size: UVec2, texels: Vec<[u8; 3]>) -> Self {
        Self { levels: std::iter::successors(Some(Level { size, texels }), Level::halved).collect() }
    }

    /// The linear colour around `uv`, where v points up, over a patch that covers the share `footprint` of the picture.
    pub fn sample(&self, uv: Vec2, footprint: f32, clamp: bool) -> Vec3 {
        let texels = footprint * self.levels[0].texels.len() as f32;
        let level = &self.levels[((0.5 * texels.log2() + 0.5) as usize).min(self.levels.len() - 1)];
        let uv = if clamp { uv.clamp(Vec2::ZERO, Vec2::ONE) } else { uv - uv.floor() };
        level.bilinear(Vec2::new(uv.x, 1.0 - uv.y), clamp)
    }
}

impl Level {
    fn halved(&self) -> Option<Self> {
        let size = self.size.map(|side| side.div_ceil(2));
        let srgb = SrgbTables::get();
        let texel = |index: u32| {
            let centre = (UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2();
            self.bilinear(centre, true).to_array().map(|part| srgb.byte(part))
        };
        (size != self.size).then(|| Self { size, texels: (0..size.x * size.y).into_par_iter().map(texel).collect() })
    }

    /// `at` runs from 0 at the top left corner to 1 at the bottom right.
    fn bilinear(&self, at: Vec2, clamp: bool) -> Vec3 {
        let size = self.size.as_ivec2();
        let srgb = SrgbTables::get();
        let at = at * size.as_vec2() - 0.5;
        let (first, share) = (at.floor().as_ivec2(), at - at.floor());
        let texel = |x, y| {
            let at = first + IVec2::new(x, y);
            let at = if clamp { at.clamp(IVec2::ZERO, size - 1) } else { at.rem_euclid(size) };
            Vec3::from_array(self.texels[(at.y * size.x + at.x) as usize].map(|byte| srgb.linear[usize::from(byte)]))
        };
        texel(0, 0).lerp(texel(1, 0), share.x).lerp(texel(0, 1).lerp(texel(1, 1), share.x), share.y)
    }
}
