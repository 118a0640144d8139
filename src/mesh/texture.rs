//! A picture to be sampled at any scale. Texels are sRGB bytes, and are blended in linear light.

use glam::{IVec2, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use crate::color::SrgbTables;

/// What lies beyond a picture's edges.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Wrap {
    #[default]
    Repeat,
    Clamp,
    Mirror,
}

/// How a picture is read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sampler {
    /// Along u and v.
    pub wraps: [Wrap; 2],
    /// Whether texels that are larger than the patch stay crisp, as in pixel art.
    pub is_nearest: bool,
}

impl Sampler {
    pub fn clamping(clamps: [bool; 2]) -> Self {
        Self { wraps: clamps.map(|clamps| if clamps { Wrap::Clamp } else { Wrap::Repeat }), is_nearest: false }
    }
}

impl Wrap {
    /// Brings a coordinate to between 0 and 1.
    fn folded(self, at: f32) -> f32 {
        match self {
            Self::Repeat => at - at.floor(),
            Self::Clamp => at.clamp(0.0, 1.0),
            Self::Mirror => 1.0 - (at.rem_euclid(2.0) - 1.0).abs(),
        }
    }

    /// The same for a texel that is at most one beyond the edge.
    fn texel(self, at: i32, size: i32) -> i32 {
        if self == Self::Repeat { at.rem_euclid(size) } else { at.clamp(0, size - 1) }
    }
}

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
    pub fn sample(&self, uv: Vec2, footprint: f32, Sampler { wraps, is_nearest }: Sampler) -> Vec3 {
        let texels = footprint * self.levels[0].texels.len() as f32;
        let level = &self.levels[((0.5 * texels.log2() + 0.5) as usize).min(self.levels.len() - 1)];
        let at = Vec2::new(wraps[0].folded(uv.x), 1.0 - wraps[1].folded(uv.y));
        let size = level.size.as_vec2();
        let is_crisp = is_nearest && level.size == self.levels[0].size;
        level.bilinear(if is_crisp { ((at * size).floor().min(size - 1.0) + 0.5) / size } else { at }, wraps)
    }
}

impl Level {
    fn halved(&self) -> Option<Self> {
        let size = self.size.map(|side| side.div_ceil(2));
        let srgb = SrgbTables::get();
        let texel = |index: u32| {
            let centre = (UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2();
            self.bilinear(centre, [Wrap::Clamp; 2]).to_array().map(|part| srgb.byte(part))
        };
        (size != self.size).then(|| Self { size, texels: (0..size.x * size.y).into_par_iter().map(texel).collect() })
    }

    /// `at` runs from 0 at the top left corner to 1 at the bottom right.
    fn bilinear(&self, at: Vec2, wraps: [Wrap; 2]) -> Vec3 {
        let size = self.size.as_ivec2();
        let srgb = SrgbTables::get();
        let at = at * size.as_vec2() - 0.5;
        let (first, share) = (at.floor().as_ivec2(), at - at.floor());
        let texel = |x, y| {
            let at = first + IVec2::new(x, y);
            let at = IVec2::new(wraps[0].texel(at.x, size.x), wraps[1].texel(at.y, size.y));
            Vec3::from_array(self.texels[(at.y * size.x + at.x) as usize].map(|byte| srgb.linear[usize::from(byte)]))
        };
        texel(0, 0).lerp(texel(1, 0), share.x).lerp(texel(0, 1).lerp(texel(1, 1), share.x), share.y)
    }
}
