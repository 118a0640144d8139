//! Lights and their shadow maps.

use super::{Lens, Ptr, Vec3, Vec4};
use crate::render::declare::shared;

shared! {
    /// A shadow map notes where the light falls to each of this many fixed levels.
    const HAZE_KNOTS: u32 = 8;

    ---

    /// The medium along one ray of a shadow map.
    struct Haze aligned 16 {
        /// The distances at which it begins and ends.
        first: f32,
        last: f32,
        /// The share of light that gets through it all.
        clear: f32,
        /// How many of its knots are set.
        knots: u32,
    }

    /// A picture from a light. Either part is null if the scene has no such matter.
    struct ShadowMap aligned 16 {
        /// To that picture's view space, from the camera's.
        light_from_view: [Vec4; 3],
        lens: Lens,
        surface: Ptr<f32>,
        haze: Ptr<Haze>,
        knots: Ptr<f32>,
        padding: u64,
    }

    /// A sun or a point light, in view space.
    struct Lamp {
        /// The direction to a sun, or the place of a point.
        vector: Vec3,
        is_point: u32,
        color: Vec3,
        /// None if it casts no shadow, and six if it is among the matter.
        map_count: u32,
        maps: Ptr<ShadowMap>,
    }

    struct Lighting aligned 16 {
        /// A point p is on the ground if `xyz · p = w`.
        ground: Vec4,
        sky: Vec3,
        lamp_count: u32,
        up: Vec3,
        /// Whether nearby surfaces dim the sky.
        occludes: u32,
        lamps: Ptr<Lamp>,
        /// Where a shadow pass puts its medium, with `HAZE_KNOTS` knots for each pixel.
        haze: Ptr<Haze>,
        knots: Ptr<f32>,
        has_ground: u32,
        padding: u32,
    }
}
