//! The colour and the normal of a mesh at every point of its surface. Colours are in linear light, from 0 to 1.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};

use super::triangle::{area, barycentric};
use super::{Mesh, Sampler, Texture, Wrap};

/// A mesh, and a coat for each of its triangles.
pub(crate) struct PaintedMesh {
    /// Its file says that +Z is up.
    pub z_up: bool,
    pub mesh: Mesh,
    pub paint: Paint,
}

#[derive(Default)]
pub(crate) struct Paint {
    /// One a triangle.
    pub face_paints: Vec<FacePaint>,
    pub maps: Vec<Map>,
    /// At each triangle's corners, as far as its file has them. They may be of any length, stale or not finite.
    pub normals: Vec<Option<[Vec3; 3]>>,
}

/// How one triangle is coloured.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FacePaint {
    /// A blend of its corners' colours.
    Corners([Vec3; 3]),
    /// Part of one of [`Paint::maps`], times a blend of its corners' tints. The coordinates are finite.
    Mapped { map: u32, uvs: [Vec2; 3], tints: [Vec3; 3] },
}

/// A texture as a material uses it. The colour is `base + gain × texel`.
pub(crate) struct Map {
    pub texture: Arc<Texture>,
    pub sampler: Sampler,
    pub base: f32,
    pub gain: Vec3,
}

impl FacePaint {
    /// The grey of a face that has no colour.
    pub const PLAIN: Self = Self::flat(Vec3::splat(0.8));

    pub const fn flat(color: Vec3) -> Self {
        Self::Corners([color; 3])
    }

    /// From sRGB-encoded corners, clamped to between 0 and 1.
    pub fn from_srgb(corners: [Vec3; 3]) -> Self {
        Self::Corners(corners.map(|color| color.max(Vec3::ZERO).min(Vec3::ONE).map(crate::color::linear_from_srgb)))
    }

    /// `None` if a coordinate is not finite, as some exporters write for a face that was never unwrapped.
    pub fn mapped(map: u32, uvs: [Vec2; 3]) -> Option<Self> {
        uvs.iter().all(|uv| uv.abs().cmplt(Vec2::splat(1e15)).all()).then_some(Self::Mapped {
            map,
            uvs,
            tints: [Vec3::ONE; 3],
        })
    }

    /// Its texture, if it has one, times these colours of its corners.
    pub fn tinted(self, tints: [Vec3; 3]) -> Self {
        let tints = tints.map(|tint| tint.max(Vec3::ZERO).min(Vec3::ONE));
        if let Self::Mapped { map, uvs, .. } = self { Self::Mapped { map, uvs, tints } } else { self }
    }
}

impl Paint {
    /// The colour around a point of a triangle that lies at `corners`, over a patch of surface whose area is `patch`.
    pub fn color(&self, triangle: usize, corners: [DVec3; 3], point: DVec3, patch: f64) -> Vec3 {
        let weights = barycentric(corners, point).as_vec3();
        let blend = |[a, b, c]: [Vec3; 3]| a + weights.y * (b - a) + weights.z * (c - a);
        match self.face_paints[triangle] {
            FacePaint::Corners(colors) => blend(colors),
            FacePaint::Mapped { map, uvs: uvs @ [a, b, c], tints } => {
                let Map { ref texture, mut sampler, base, gain } = self.maps[map as usize];
                let footprint = 0.5 * (b - a).perp_dot(c - a).abs() * (patch / area(corners)) as f32;
                // Where nothing repeats, the filter must not pull in the picture's opposite edge.
                if uvs.iter().all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0) {
                    sampler.wraps = [Wrap::Clamp; 2];
                }
                let texel = texture.sample(a + weights.y * (b - a) + weights.z * (c - a), footprint, sampler);
                (base + gain * texel) * blend(tints)
            }
        }
    }

    /// The colour of the whole mesh, if it has only one.
    pub fn only_color(&self) -> Option<Vec3> {
        let &FacePaint::Corners([color, ..]) = self.face_paints.first()? else { return None };
        self.face_paints.iter().all(|&face_paint| face_paint == FacePaint::flat(color)).then_some(color)
    }
}
