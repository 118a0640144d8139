//! A volume that shows which voxels a cage misses, and which it holds twice.

use std::sync::{Arc, OnceLock};

use super::Cage;
use super::locator::{Locator, counts};
use crate::volume::MatterKind;
use crate::{BrickSource, Channel, Layout, Region, Result, Role, ValueRange, ValueType, Volume};

const HELD_ONCE: [u8; 3] = [0xaa; 3];
pub(crate) const MISSED: [u8; 3] = [0xff, 0x30, 0x30];
pub(crate) const HELD_TWICE: [u8; 3] = [0xf5, 0xd8, 0x36];

/// The matter of `volume` in the colours of [`View::Coverage`](crate::View::Coverage). Each mip level is judged by its
/// own cage.
pub(crate) fn coverage_volume(volume: &Volume, cage: Arc<Cage>) -> Result<Volume> {
    let source_layout = volume.layout();
    let mut channels = Channel::colored(ValueType::U8, &[]);
    channels.extend(
        [("coverage", Role::Coverage), ("density", Role::Density)]
            .map(|(name, role)| Channel::new(name, role, ValueType::F32)),
    );
    let layout = Layout::new(source_layout.size(), source_layout.world_from_index(), channels)?;
    let locators = (0..=source_layout.coarsest_level()).map(|_| OnceLock::new()).collect();
    Volume::from_source(Painted { volume: cage.visible(volume), cage, layout, locators })
}

struct Painted {
    volume: Volume,
    cage: Arc<Cage>,
    layout: Layout,
    locators: Vec<OnceLock<Locator>>,
}

impl BrickSource for Painted {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let holds = self
            .volume
            .with_ranges(region, |found| MatterKind::BOTH.map(|kind| self.volume.classifier().may_hold(kind, found)))?;
        let most = [255.0; 3].into_iter().chain(holds.map(f32::from));
        ranges.iter_mut().zip(most).for_each(|(range, max)| range.max = max);
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let locator =
            self.locators[region.level as usize].get_or_init(|| Locator::new(&self.cage, &self.volume, region.level));
        let holders = locator.holders(region, &vec![true; region.count()])?;
        let (stored, classifier) = (self.volume.read(region)?, self.volume.classifier());
        let voxels = stored.chunks_exact(self.volume.layout().channels().len()).zip(counts(region, &holders));
        for (painted, (voxel, holders)) in values.as_chunks_mut().0.iter_mut().zip(voxels) {
            let [r, g, b] = [MISSED, HELD_ONCE, HELD_TWICE][usize::from(holders.min(2))].map(f32::from);
            *painted =
                [r, g, b, classifier.amount(MatterKind::Surface, voxel), classifier.amount(MatterKind::Medium, voxel)];
        }
        Ok(())
    }
}
