//! A volume's voxels as the [`Content`] of another program's file.

use std::path::Path;

use super::content::Content;
use super::conversion::Conversion;
use crate::formats::io::has_extension;
use crate::volume::Number;
use crate::volume::exact::{self, Mark};
use crate::{Layout, Region, Result, Role, Volume};

pub(crate) struct Export {
    pub volume: Volume,
    pub conversion: Conversion,
}

impl Export {
    /// Warns of the channels that the file at `path` has no place for.
    pub fn new(volume: &Volume, path: &Path) -> Result<Self> {
        let conversion = Conversion::of_layout(volume.layout())?;
        for (index, channel) in volume.layout().channels().iter().enumerate() {
            let is_lost = match channel.role {
                Role::Scalar | Role::Label => Some(index) != conversion.kept,
                Role::Red | Role::Green | Role::Blue => conversion.content.color.is_none(),
                Role::Emission => true,
                _ => false,
            };
            if is_lost {
                let path = path.display();
                let name = &channel.name;
                log::warn!("{path}: the channel {name:?} is left out, as the format has no place for it");
            }
        }
        let overlaps = volume.layout().meaning().palette.iter().filter(|swatch| !swatch.members.is_empty()).count();
        if overlaps > 0 && !has_extension(path, "nrrd") {
            let path = path.display();
            log::warn!("{path}: {overlaps} labels stand for segments that overlap, as only a .nrrd file has layers");
        }
        Ok(Self { volume: volume.clone(), conversion })
    }

    pub fn content(&self) -> &Content {
        &self.conversion.content
    }

    pub fn layout(&self) -> &Layout {
        self.volume.layout()
    }

    /// The file's numbers for each voxel of a region of the finest level.
    pub fn read(&self, region: Region) -> Result<Vec<Number>> {
        if let Some(source) = self.volume.number_source() {
            return source(region);
        }
        let mut numbers = self.conversion.numbers(&self.volume.read(region)?);
        if let Some(exact_voxels) = self.read_exact(region)? {
            self.restore(&exact_voxels, &mut numbers);
        }
        Ok(numbers)
    }

    /// The numbers of every voxel of a region of any level, if its ranges show them to be the same, and their mark.
    pub fn only_voxel(&self, region: Region) -> Result<Option<(Vec<Number>, Option<Mark>)>> {
        let Some(mut numbers) = self.volume.only_voxel(region)?.map(|voxel| self.conversion.numbers(&voxel)) else {
            return Ok(None);
        };
        let Some(exact) = self.volume.exact() else { return Ok(Some((numbers, None))) };
        Ok(exact.only_voxel(region)?.map(|exact_voxel| {
            self.restore(&exact_voxel, &mut numbers);
            (numbers, Mark::of(&exact_voxel))
        }))
    }

    /// Each voxel's mark, unless none is [`Mark::Active`].
    pub fn marks(&self, region: Region) -> Result<Option<Vec<Option<Mark>>>> {
        let voxels = if self.volume.number_source().is_some() { None } else { self.read_exact(region)? };
        Ok(voxels.map(|voxels| voxels.chunks_exact(voxels.len() / region.count()).map(Mark::of).collect()))
    }

    /// `None` if no voxel of the region is marked.
    fn read_exact(&self, region: Region) -> Result<Option<Vec<f32>>> {
        let Some(exact) = self.volume.exact() else { return Ok(None) };
        exact.with_ranges(region, |ranges| ranges[0].max > 0.0)?.then(|| exact.read(region)).transpose()
    }

    fn restore(&self, exact_voxels: &[f32], numbers: &mut [Number]) {
        let (width, parts) = (self.content().width(), self.content().stored_parts());
        let exact_voxels = exact_voxels.chunks_exact(exact_voxels.len() * width / numbers.len());
        for (exact_voxel, voxel) in exact_voxels.zip(numbers.chunks_exact_mut(width)) {
            exact::restore(exact_voxel, &mut voxel[parts.clone()]);
        }
    }
}
