//! Vectors, and the lens.

use super::Ptr;
use super::declare::shared;

shared! {
    /// No tetrahedron, or the end of a list.
    const NONE: u32 = 0xffff_ffff;
    /// The CPU shares out pixels in square tiles.
    const TILE_SIDE: u32 = 8;
    /// A CUDA block has a thread for each pixel of some rows that are this long.
    const BLOCK_COLUMNS: u32 = 16;
    /// On CUDA, the threads that share one item of a kernel that sums over a list.
    const GROUP_THREADS: u32 = 8;

    ---

    struct Vec3 {
        x: f32,
        y: f32,
        z: f32,
    }

    /// A vector and a scalar in one 16-byte load.
    struct Vec4 aligned 16 {
        xyz: Vec3,
        w: f32,
    }

    struct Double3 {
        x: f64,
        y: f64,
        z: f64,
    }

    struct Double4 {
        xyz: Double3,
        w: f64,
    }

    struct ValueRange {
        min: f32,
        max: f32,
    }

    /// A rectangle of pixels.
    struct Rect {
        x: u32,
        y: u32,
        width: u32,
        height: u32,
    }

    /// In pixels from the picture's centre.
    struct ScreenPosition {
        across: f32,
        down: f32,
    }

    /// What a pixel shows. Its depth along the camera's axis is `FAR` if there is nothing.
    struct LayerSample aligned 16 {
        voxel: Vec3,
        depth: f32,
        normal: Vec3,
        instance: u32,
    }

    /// The lens. A pixel is `pixel_size + z * pixel_growth` wide at depth z.
    struct Lens {
        /// Unless it is null, a pass casts these. Its window and its targets are then part of their table.
        extra_rays: Ptr<ScreenPosition>,
        width: u32,
        height: u32,
        /// The pixels to draw in this pass.
        window: Rect,
        /// The pixels of the picture that their rays pass through.
        screen: Rect,
        pixel_size: f32,
        /// 0 for an orthographic lens.
        pixel_growth: f32,
        /// From a perspective eye to the origin: a whole number of the longest step.
        eye_distance: f32,
        near_z: f32,
        /// Rays pass this far from the centres of their pixels.
        jitter: [f32; 2],
        /// The walk orders faces by the *key* (`key_slope` × z − `key_offset`) / the pixel's width.
        key_slope: f32,
        key_offset: f32,
        /// The step through a medium at rest, at level 0. Distances along a ray are counted in it.
        step: f32,
        inverse_step: f32,
        /// Shifts the pattern by which rays choose a level, from sample to sample.
        dither: f32,
        /// The range of footprints over which they do, in voxels. At 0, each takes the finest level that any would.
        fade_width: f32,
    }
}
