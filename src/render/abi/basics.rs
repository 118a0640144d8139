//! Vectors, and the lens.

use crate::render::declare::shared;

shared! {
    /// No tetrahedron, or the end of a list.
    const NONE: u32 = 0xffff_ffff;
    /// Pixels are shared out in square tiles. A CUDA block has a thread for each pixel of one.
    const TILE_SIDE: u32 = 8;
    const BLOCK_THREADS: u32 = TILE_SIDE * TILE_SIDE;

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

    /// A rectangle of pixels.
    struct Rect {
        x: u32,
        y: u32,
        width: u32,
        height: u32,
    }

    /// The lens. A pixel is `pixel_size + z * pixel_growth` wide at depth z.
    struct Lens {
        width: u32,
        height: u32,
        /// The pixels to draw in this pass.
        window: Rect,
        pixel_size: f32,
        /// 0 for an orthographic lens.
        pixel_growth: f32,
        /// From a perspective eye to the origin: a whole number of the longest step.
        eye_distance: f32,
        near_z: f32,
        /// Rays pass this far from the centres of their pixels.
        jitter: [f32; 2],
    }
}
