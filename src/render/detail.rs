//! How coarse a level may give a model its shape.
//!
//! A coarse voxel is solid if any finer one is, or has their mean, so a level is fatter than the model by up to one of
//! its voxels. That is little on a large model's outline, but it would double the limbs of one that is a few pixels
//! tall. A level of few voxels is cheap to hold and to trace, so a small model keeps one that is finer than its pixels.

use crate::Layout;

/// The shape has at least this many voxels along the volume,
const SHAPE_SIDE: u32 = 192;
/// unless that is more levels than this below the one that fits the pixels. Each costs a crowd a tenth of its frame.
const FINER_LEVELS: u32 = 4;
const FINER_LEVELS_IN_A_CROWD: u32 = 3;

/// The coarsest level that has enough voxels for the shape.
pub(super) fn shape_level(layout: &Layout) -> u32 {
    (layout.size().max_element() / SHAPE_SIDE).max(1).ilog2()
}

pub(super) fn finer_levels(is_crowd: bool) -> u32 {
    if is_crowd { FINER_LEVELS_IN_A_CROWD } else { FINER_LEVELS }
}

/// The level that gives an instance in a crowd its shape, where another fits the pixels.
pub(super) fn drawn_level(layout: &Layout, fitting: u32) -> u32 {
    shape_level(layout).max(fitting.saturating_sub(FINER_LEVELS_IN_A_CROWD)).min(fitting)
}
