//! The interface through which everything reads voxels.

use super::{Layout, Region, ValueRange};
use crate::Result;

/// Where voxels come from: memory, a file or a procedure.
///
/// Both queries get small regions that lie inside the volume, from many threads at once, and must
/// give the same answer every time.
pub trait BrickSource: Send + Sync {
    /// The volume's size, place and channels.
    fn layout(&self) -> &Layout;

    /// Bounds each channel over a region, at its level and at every finer one.
    ///
    /// A loose bound only costs time. A region whose opacities are all 0 is never read, so this is
    /// what makes a volume sparse. `ranges` has one item a channel, and arrives zeroed.
    ///
    /// # Errors
    /// The source could not be read.
    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()>;

    /// Writes the values of a region's voxels, in the order of [`Region::voxels`], each voxel's channels together.
    ///
    /// A voxel of level n stands for 2ⁿ finest voxels a side. It should hold their mean density, and
    /// a coverage that keeps thin walls whole. `values` arrives zeroed.
    ///
    /// # Errors
    /// The source could not be read.
    fn read(&self, region: Region, values: &mut [f32]) -> Result<()>;

    /// Whether a coarse voxel is sure to hold some matter whenever a finer voxel within it does.
    /// That lets the renderer skip more bricks than `ranges` alone.
    fn has_complete_mips(&self) -> bool {
        false
    }
}
