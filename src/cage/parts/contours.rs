//! The contours of a masked volume. A picture leaves out those that lie near none of its voxels, so only parts that
//! were voxelized apart need their own.

use std::sync::Arc;

use super::masked::Masked;
use crate::{BrickSource, Layout, Region, Result, ValueRange, Volume};

pub struct MaskedContours {
    pub whole: Volume,
    pub masked: Arc<Masked>,
}

impl MaskedContours {
    fn source_of(&self, region: Region) -> &dyn BrickSource {
        self.masked.contours_apart(region).unwrap_or(self.whole.source())
    }
}

impl BrickSource for MaskedContours {
    fn layout(&self) -> &Layout {
        self.whole.layout()
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        self.source_of(region).ranges(region, ranges)
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        self.source_of(region).read(region, values)
    }
}
