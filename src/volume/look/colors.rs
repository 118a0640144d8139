//! A volume's look as voxels of its own, for programs that know nothing of palettes and transfer functions.

use super::MatterKind;
use crate::volume::Meaning;
use crate::{BrickSource, Channel, Layout, Region, Result, Role, ValueRange, ValueType, Volume};

impl Volume {
    /// What it shows, in memory, as linear colours and alpha in floats. Alpha is 1 in a surface, and elsewhere the
    /// opacity of one voxel's length.
    ///
    /// # Errors
    /// It could not be read.
    pub fn to_colors(&self) -> Result<Self> {
        let old = self.layout();
        let Meaning { space, z_up, first_index, ref unit, .. } = **old.meaning();
        let channels = Channel::colored(ValueType::F32, &[]).into_iter();
        let channels = channels.chain([Channel::new("alpha", Role::Alpha, ValueType::F32)]).collect();
        let layout = Layout::new(old.size(), old.world_from_index(), channels)?;
        let layout =
            layout.with_meaning(Meaning { space, z_up, first_index, unit: unit.clone(), ..Meaning::default() });
        let colors = Self::plain(Colors { volume: self.clone(), layout })?.copied()?;
        let has_frames = !self.frames().is_empty();
        // A step gets a frame as its file has it.
        let series = has_frames.then(|| self.clone());
        let of_frame = move |frame: &Self| series.iter().fold(frame.clone(), Self::with_look_of).to_colors();
        colors.with_frames_of(self, of_frame).with_appearance(&Default::default())
    }
}

/// Only its finest level is right.
struct Colors {
    volume: Volume,
    layout: Layout,
}

impl BrickSource for Colors {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        if self.volume.with_ranges(region, |found| self.volume.classifier().may_show(found))? {
            ranges.fill(ValueRange::ANY);
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let (classifier, voxels) = (self.volume.classifier(), self.volume.read(region)?);
        let voxels = voxels.chunks_exact(self.volume.layout().channels().len());
        for (voxel, rgba) in voxels.zip(values.as_chunks_mut().0) {
            let is_surface = classifier.amount(MatterKind::Surface, voxel) >= 0.5;
            let alpha =
                if is_surface { 1.0 } else { classifier.amount(MatterKind::Medium, voxel).min(1_f32.next_down()) };
            if alpha > 0.0 {
                let [red, green, blue] = classifier.color(voxel);
                *rgba = [red, green, blue, alpha];
            }
        }
        Ok(())
    }
}
