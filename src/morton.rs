//! The Z-order curve, along which neighbours mostly come together.

use glam::UVec3;

/// A point's place along it. Each coordinate must be below 2²¹.
pub(crate) fn morton_code(at: UVec3) -> u64 {
    let octant = |bit: u32| u64::from((at >> bit & 1).dot(UVec3::new(1, 2, 4)));
    (0..u32::BITS - at.max_element().leading_zeros()).map(|bit| octant(bit) << (3 * bit)).sum()
}
