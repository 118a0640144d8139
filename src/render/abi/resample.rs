//! The resampling of a posed volume.

use super::{Ptr, Vec3};
use crate::render::declare::shared;

shared! {
    /// A posed volume is resampled in blocks.
    const BLOCK_SIDE: u32 = 16;
    const BLOCK_VOXELS: u32 = BLOCK_SIDE * BLOCK_SIDE * BLOCK_SIDE;
    const VALUES_SCALAR: u32 = 0;
    const VALUES_LABEL: u32 = 1;
    const VALUES_ALPHA: u32 = 2;
    const VALUES_DISTANCE: u32 = 3;

    ---

    /// A sparse grid of blocks.
    struct Pages {
        /// For each block, x changing fastest, its number or `NONE`.
        table: Ptr<u32>,
        /// In voxels.
        size: [u32; 3],
        padding: u32,
    }

    /// What kernels `claim` and `resample` work on.
    struct Resample {
        source: Pages,
        target: Pages,
        /// The numbers of the source's blocks.
        voxels: Ptr<f32>,
        /// The first voxel of each block of the target.
        blocks: Ptr<u32>,
        /// Four vertices each.
        tets: Ptr<u32>,
        /// The vertices in the target's indices, and the way from each back to rest.
        posed: Ptr<Vec3>,
        shifts: Ptr<Vec3>,
        /// For each voxel of this batch of the target's blocks, the best claim and then its numbers.
        claims: Ptr<u64>,
        output: Ptr<f32>,
        first_block: u32,
        block_count: u32,
        /// The source's index of the target's first voxel.
        first: [i32; 3],
        /// The numbers in a voxel: a value, perhaps after a colour.
        width: u32,
        kind: u32,
        /// The alpha of a surface.
        full: f32,
        /// The value in a block that the source lacks, and beyond the source.
        empty: f32,
        outside: f32,
        preserves_mass: u32,
        padding: u32,
    }
}
