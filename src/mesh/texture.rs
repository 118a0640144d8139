//! A picture to be sampled at any scale. Texels are sRGB and alpha bytes, and are blended in linear light.

use glam::{IVec2, UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use crate::color::SrgbTables;

/// A clear texel counts this much in a blend of colours. Its own is often black, and would darken a cut-out's rim.
const CLEAR_WEIGHT: f32 = 1e-4;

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
    has_alpha: bool,
}

struct Level {
    size: UVec2,
    /// Row by row from the top.
    texels: Vec<[u8; 4]>,
}

impl Texture {
    /// `texels` holds `size` of them, at least one, row by row from the top.
    pub fn new(size: UVec2, texels: Vec<[u8; 4]>) -> Self {
        let has_alpha = texels.iter().any(|&[.., alpha]| alpha < u8::MAX);
        Self { levels: std::iter::successors(Some(Level { size, texels }), Level::halved).collect(), has_alpha }
    }

    /// Whether some texel is not opaque.
    pub fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    /// The linear colour and the alpha around `uv`, where v points up, over the share `footprint` of the picture.
    pub fn sample(&self, uv: Vec2, footprint: f32, Sampler { wraps, is_nearest }: Sampler) -> Vec4 {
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
            let mean = self.bilinear(centre, [Wrap::Clamp; 2]);
            [srgb.byte(mean.x), srgb.byte(mean.y), srgb.byte(mean.z), (255.0 * mean.w + 0.5) as u8]
        };
        (size != self.size).then(|| Self { size, texels: (0..size.x * size.y).into_par_iter().map(texel).collect() })
    }

    /// `at` runs from 0 at the top left corner to 1 at the bottom right.
    fn bilinear(&self, at: Vec2, wraps: [Wrap; 2]) -> Vec4 {
        let size = self.size.as_ivec2();
        let srgb = SrgbTables::get();
        let at = at * size.as_vec2() - 0.5;
        let (first, share) = (at.floor().as_ivec2(), at - at.floor());
        let texel = |x, y| {
            let at = first + IVec2::new(x, y);
            let at = IVec2::new(wraps[0].texel(at.x, size.x), wraps[1].texel(at.y, size.y));
            let [color @ .., alpha] = self.texels[(at.y * size.x + at.x) as usize];
            let color = Vec3::from_array(color.map(|byte| srgb.linear[usize::from(byte)]));
            color.extend(1.0) * (f32::from(alpha) / 255.0).max(CLEAR_WEIGHT)
        };
        let sum = texel(0, 0).lerp(texel(1, 0), share.x).lerp(texel(0, 1).lerp(texel(1, 1), share.x), share.y);
        (sum.truncate() / sum.w).extend(sum.w)
    }
}
