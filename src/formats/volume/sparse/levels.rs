//! The shape of the trees. Within a node, z changes fastest.

use glam::IVec3;

/// The sides of a leaf, a lower node and an upper node, as powers of two.
pub const LEVELS: [u32; 3] = [3, 7, 12];
pub const LEAF_VOXELS: usize = 512;

/// The first voxel of child `n` of a node of `LEVELS[level]`. A leaf's children are its voxels.
pub fn child_origin(origin: IVec3, level: usize, n: usize) -> IVec3 {
    let child = level.checked_sub(1).map_or(0, |below| LEVELS[below]);
    let bits = LEVELS[level] - child;
    let n = n as i32;
    origin + ((IVec3::new(n >> (2 * bits), n >> bits, n) & ((1 << bits) - 1)) << child)
}
