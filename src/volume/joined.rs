//! A volume together with those beside it, as a `.svx` file holds them.

use super::{BrickSource, Layout, Region, ValueRange, Volume};
use crate::Result;

impl Volume {
    /// One volume with its own channels, and then those of its exact numbers and of its contours.
    pub(crate) fn joined(&self) -> Result<Self> {
        let members: Vec<Self> = [Some(self), self.exact(), self.contours()].into_iter().flatten().cloned().collect();
        if members.len() == 1 {
            return Ok(self.clone());
        }
        let channels = members.iter().flat_map(|member| member.layout().channels()).cloned().collect();
        Self::plain(Joined { layout: self.layout().with_channels(channels), members })
    }
}

struct Joined {
    layout: Layout,
    members: Vec<Volume>,
}

impl BrickSource for Joined {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let mut first = 0;
        for member in &self.members {
            let count = member.layout().channels().len();
            member.source.ranges(region, &mut ranges[first..first + count])?;
            first += count;
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let mut first = 0;
        for member in &self.members {
            let count = member.layout().channels().len();
            let voxels = values.chunks_exact_mut(self.layout.channels().len());
            for (voxel, part) in voxels.zip(member.read(region)?.chunks_exact(count)) {
                voxel[first..first + count].copy_from_slice(part);
            }
            first += count;
        }
        Ok(())
    }
}
