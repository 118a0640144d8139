//! What a surface is made of: its colour, its opacity and the light that it gives, each a value or a texture.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};

use super::{Sampler, Texture, Wrap};
use crate::color::{LUMINANCE, srgb_from_linear};

/// The texture coordinates of a triangle's corners, with v up.
pub(crate) type Uvs = [Vec2; 3];

/// The clearest glass stops this share of the light, in place of its reflections.
const GLASS_OPACITY: f32 = 0.2;

/// Colours are in linear light.
#[derive(Clone)]
pub(crate) struct Material {
    pub color: Input,
    /// In x.
    pub opacity: Input,
    pub emission: Input,
    /// With this, an opacity below it is clear and any other is opaque.
    pub cutoff: Option<f32>,
    /// The share of the light that passes where it is opaque, as through glass.
    pub transmission: f32,
    /// Whether its colour needs no light.
    pub is_unlit: bool,
}

#[derive(Clone)]
pub(crate) struct Input {
    /// It holds where there is no map, or a face has no coordinates for it.
    pub value: Vec3,
    pub map: Option<Map>,
}

/// A texture as a material uses it. It gives `base + gain × texel`.
#[derive(Clone)]
pub(crate) struct Map {
    pub texture: Arc<Texture>,
    pub sampler: Sampler,
    pub channels: Channels,
    /// What the file calls the coordinates that it takes.
    pub uv_set: String,
    pub texture_from_uv: Affine2,
    pub base: f32,
    pub gain: Vec3,
}

/// What a map takes from a texel.
#[derive(Clone, Copy)]
pub(crate) enum Channels {
    Color,
    Alpha,
    /// A weighted sum of red, green and blue as they are stored, as a mask is no colour.
    Mix(Vec3),
}

impl Channels {
    pub const GREY: Self = Self::Mix(LUMINANCE);
}

impl Material {
    /// Opaque, and giving no light.
    pub const WHITE: Self = Self {
        color: Input::flat(Vec3::ONE),
        opacity: Input::flat(Vec3::ONE),
        emission: Input::flat(Vec3::ZERO),
        cutoff: None,
        transmission: 0.0,
        is_unlit: false,
    };
    /// The grey of a face that has no colour.
    pub const PLAIN_COLOR: Vec3 = Vec3::splat(0.8);

    /// Those of the colour, the opacity and the emission.
    pub fn maps(&self) -> [Option<&Map>; 3] {
        [&self.color, &self.opacity, &self.emission].map(|input| input.map.as_ref())
    }

    pub fn emits(&self) -> bool {
        let has_light = |color: Vec3| color.max_element() > 0.0;
        self.is_unlit || has_light(self.emission.value) || self.emission.map.iter().any(|map| has_light(map.gain))
    }

    /// The share of the light that is stopped where the opacity and a corner's alpha multiply to `alpha`.
    pub fn stops(&self, alpha: f32) -> f32 {
        let covered = self.cutoff.map_or(alpha, |cutoff| f32::from(alpha >= cutoff));
        covered * opacity_of_glass(self.transmission)
    }
}

pub(crate) fn opacity_of_glass(transmission: f32) -> f32 {
    1.0 - (1.0 - GLASS_OPACITY) * transmission.clamp(0.0, 1.0)
}

impl Input {
    const fn flat(value: Vec3) -> Self {
        Self { value, map: None }
    }
}

impl Map {
    /// The texture's own colours, repeating.
    pub fn of(texture: Arc<Texture>) -> Self {
        Self {
            texture,
            sampler: Sampler::default(),
            channels: Channels::Color,
            uv_set: String::new(),
            texture_from_uv: Affine2::IDENTITY,
            base: 0.0,
            gain: Vec3::ONE,
        }
    }

    /// The same as an opacity: its alpha if it has any, and else its brightness.
    pub fn into_mask(self) -> Self {
        Self { channels: if self.texture.has_alpha() { Channels::Alpha } else { Channels::GREY }, ..self }
    }

    /// Around the point of a triangle that has these weights, over a patch that is `share` of the triangle's area.
    pub fn sample(&self, uvs @ [a, b, c]: Uvs, weights: Vec3, share: f32) -> Vec3 {
        let mut sampler = self.sampler;
        // Where nothing repeats, the filter must not pull in the picture's opposite edge.
        if uvs.iter().all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0) {
            sampler.wraps = [Wrap::Clamp; 2];
        }
        let footprint = 0.5 * (b - a).perp_dot(c - a).abs() * share;
        let texel = self.texture.sample(a + weights.y * (b - a) + weights.z * (c - a), footprint, sampler);
        let taken = match self.channels {
            Channels::Color => texel.truncate(),
            Channels::Alpha => Vec3::splat(texel.w),
            Channels::Mix(weights) => Vec3::splat(texel.truncate().map(srgb_from_linear).dot(weights)),
        };
        self.base + self.gain * taken
    }
}
