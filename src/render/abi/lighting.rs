//! Lights and their shadow maps.

use super::declare::shared;
use super::{LayerSample, Ptr, Vec3, Vec4};

shared! {
    const MAX_LIGHTS: u32 = 8;
    /// Rays of ambient occlusion go this share of the longest side of the volume that they leave, or so many voxels.
    const OCCLUSION_REACH_PERCENT: u32 = 7;
    const MIN_OCCLUSION_REACH: u32 = 8;

    ---

    /// A byte of transmittance for each slice of depth, in a column for each texel of a light's picture.
    struct TransmittanceMap {
        /// On CUDA a texture object, and on the CPU the address of the columns. It is 0 if there is no medium.
        texture: u64,
        /// Slice 0 lies at this depth.
        first_z: f32,
        slices_a_unit: f32,
        slices: u32,
        inverse_stride: f32,
        /// The surface object over the same bytes, on CUDA.
        surface: u64,
        /// For each column, a slice before which all are known to be clear.
        first_dark: Ptr<u32>,
        /// The columns in a row and the slices in a column that there is room for.
        width: u32,
        depth: u32,
        /// Only every so many texels each way have a column.
        stride: u32,
        padding: u32,
    }

    /// A picture from a light.
    struct ShadowMap aligned 16 {
        /// To that picture's view space, from the camera's. A sun's gives x and y in texels.
        light_from_view: [Vec4; 3],
        /// Gives the width of a texel at a point of the camera's view space.
        texel_width: Vec4,
        /// The picture's middle, in texels from the centre of the first.
        centre: [f32; 2],
        /// Of its surfaces; null if the scene has none.
        depths: Ptr<f32>,
        width: u32,
        padding: u32,
        transmittance: TransmittanceMap,
    }

    /// A small picture from the eye, of the share of the sky that each surface sees.
    struct OcclusionMap {
        /// It is negative where a texel shows no surface, and null if there is no map.
        openness: Ptr<f32>,
        sightings: Ptr<LayerSample>,
        size: [u32; 2],
        /// Where the camera's axis lies, in texels from the ray of the first.
        centre: [f32; 2],
        texels_a_pixel: f32,
        padding: u32,
    }

    /// A sun or a point light, in view space.
    struct LightParams {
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
        light_count: u32,
        up: Vec3,
        /// Whether nearby surfaces dim the sky.
        occludes: u32,
        lights: [LightParams; MAX_LIGHTS as usize],
        /// A copy of the first light's first map, which a GPU reads faster from here. It is empty if there is none.
        key_map: ShadowMap,
        occlusion: OcclusionMap,
        has_ground: u32,
        padding: u32,
    }
}
