//! Labels that fit a byte keep their numbers. Anything else is written as it looks, in at most 255 colours.

use std::path::Path;

use glam::UVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::color::SrgbTables;
use crate::formats::quantize;
use crate::volume::{BrickKey, Layer, Swatch, label_color};
use crate::{Result, Role, Volume};

/// Gives each voxel its palette index.
pub struct Indexer<'a> {
    volume: &'a Volume,
    /// The position of the labels, if they are the indices.
    labels: Option<usize>,
    by_color: FxHashMap<[u8; 4], u8>,
    /// It counts from 1 with no gap.
    pub palette: Vec<Swatch>,
}

impl<'a> Indexer<'a> {
    pub fn new(volume: &'a Volume, bricks: &[BrickKey], path: &Path) -> Result<Self> {
        let (layout, look) = (volume.layout(), volume.look());
        let fits = volume.value_range().is_some_and(|range| range.min >= 0.0 && range.max <= 255.0);
        let shown_labels = look.styled_channel().filter(|_| !look.is_transfer());
        let mut indexer =
            Self { volume, labels: shown_labels.filter(|_| fits), by_color: FxHashMap::default(), palette: Vec::new() };
        if indexer.labels.is_some() {
            let swatch = |label: i32| {
                let own = layout.meaning().swatch(label).cloned().unwrap_or_default();
                Swatch { label, color: Some(label_color(layout.meaning(), label as f32)), ..own }
            };
            indexer.palette = (1..=255).map(swatch).collect();
            return Ok(indexer);
        }

        let histogram = indexer.histogram(bricks)?;
        if histogram.len() > quantize::MOST_COLORS {
            log::warn!("{}: its {} colours are reduced to {}", path.display(), histogram.len(), quantize::MOST_COLORS);
        }
        if layout.channels().iter().any(|channel| matches!(channel.role, Role::Scalar | Role::Label)) {
            log::warn!("{}: it gets the volume's colours, as its values do not fit a palette", path.display());
        }
        for (index, (mean, colors)) in (1..=u8::MAX).zip(quantize::groups(histogram)) {
            indexer.by_color.extend(colors.into_iter().map(|color| (color, index)));
            indexer.palette.push(Swatch { label: index.into(), color: Some(mean), ..Swatch::default() });
        }
        Ok(indexer)
    }

    fn histogram(&self, bricks: &[BrickKey]) -> Result<FxHashMap<[u8; 4], u64>> {
        let count = |mut histogram: FxHashMap<_, u64>, &key: &BrickKey| {
            self.each_voxel(key, |_, voxel| {
                self.color(voxel).into_iter().for_each(|c| *histogram.entry(c).or_default() += 1)
            })?;
            Ok(histogram)
        };
        bricks.par_iter().try_fold(FxHashMap::default, count).try_reduce(FxHashMap::default, |mut all, part| {
            part.into_iter().for_each(|(color, count)| *all.entry(color).or_default() += count);
            Ok(all)
        })
    }

    fn each_voxel(&self, key: BrickKey, mut visit: impl FnMut(UVec3, &[f32])) -> Result<()> {
        let Some(region) = key.region_in(self.volume.layout()) else { return Ok(()) };
        let values = self.volume.read(region)?;
        region
            .voxels()
            .zip(values.chunks_exact(values.len() / region.count()))
            .for_each(|(at, voxel)| visit(at, voxel));
        Ok(())
    }

    /// sRGB and straight alpha; `None` for a voxel too faint for a byte.
    fn color(&self, voxel: &[f32]) -> Option<[u8; 4]> {
        let look = self.volume.look();
        let alpha = match look.amount(Layer::Surface, voxel) >= 0.5 {
            true => u8::MAX,
            false => (255.0 * look.amount(Layer::Medium, voxel)).round().min(254.0) as u8,
        };
        (alpha > 0)
            .then(|| look.color(voxel).map(|part| SrgbTables::get().byte(part)))
            .map(|[r, g, b]| [r, g, b, alpha])
    }

    /// A brick's voxels, as the XYZI chunk of its model lists them.
    pub fn voxels(&self, key: BrickKey) -> Result<Vec<[u8; 4]>> {
        let mut voxels = Vec::new();
        self.each_voxel(key, |at, voxel| {
            let by_color = || self.color(voxel).and_then(|color| self.by_color.get(&color)).copied().unwrap_or(0);
            let index = self.labels.map_or_else(by_color, |labels| voxel[labels] as u8);
            voxels.extend((index != 0).then_some([at.x as u8, at.y as u8, at.z as u8, index]));
        })?;
        Ok(voxels)
    }
}
