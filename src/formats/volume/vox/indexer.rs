//! Labels that fit a byte keep their numbers. Anything else is written as it looks, in at most 255 colours.

use std::path::Path;

use glam::UVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::color::SrgbTables;
use crate::formats::picture::quantize;
use crate::volume::{BrickKey, MatterKind, Swatch, label_color};
use crate::{Result, Role, Volume};

/// Gives each voxel its palette index.
pub struct Indexer {
    /// The position of the labels, if they are the indices.
    labels: Option<usize>,
    by_color: FxHashMap<[u8; 4], u8>,
    /// It counts from 1 with no gap.
    pub palette: Vec<Swatch>,
}

impl Indexer {
    pub fn new(volume: &Volume, bricks: &[BrickKey], path: &Path) -> Result<Self> {
        let (layout, classifier) = (volume.layout(), volume.classifier());
        let fits = volume.value_range().is_some_and(|range| range.min >= 0.0 && range.max <= 255.0);
        let shown_labels = classifier.styled_channel().filter(|_| !classifier.is_transfer());
        let mut indexer =
            Self { labels: shown_labels.filter(|_| fits), by_color: FxHashMap::default(), palette: Vec::new() };
        if indexer.labels.is_some() {
            let swatch = |label: i32| {
                let known = layout.meaning().swatch(label).cloned().unwrap_or_default();
                Swatch { label, color: Some(label_color(layout.meaning(), label as f32)), ..known }
            };
            indexer.palette = (1..=255).map(swatch).collect();
            return Ok(indexer);
        }

        let histogram = histogram(volume, bricks)?;
        if histogram.len() > quantize::MAX_COLORS {
            log::warn!("{}: its {} colours are reduced to {}", path.display(), histogram.len(), quantize::MAX_COLORS);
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

    /// A pose blends new colours. Each gets the nearest entry, and an opaque one if it is opaque.
    fn index_of(&self, color: [u8; 4]) -> u8 {
        let distance = |swatch: &&Swatch| {
            let entry = swatch.color.unwrap_or_default();
            let squares = entry.iter().zip(color).map(|(&a, b)| u32::from(a.abs_diff(b)).pow(2));
            ((entry[3] == u8::MAX) != (color[3] == u8::MAX), squares.sum::<u32>())
        };
        let nearest = || self.palette.iter().min_by_key(distance).map_or(0, |swatch| swatch.label as u8);
        self.by_color.get(&color).copied().unwrap_or_else(nearest)
    }

    /// Each voxel of a brick that has an index, with that. `pose` is the indexer's volume, or a pose of it.
    pub fn voxels(&self, pose: &Volume, key: BrickKey) -> Result<Vec<(UVec3, u8)>> {
        let mut voxels = Vec::new();
        each_voxel(pose, key, |at, voxel| {
            let by_color = || color_of(pose, voxel).map_or(0, |color| self.index_of(color));
            let index = self.labels.map_or_else(by_color, |labels| voxel[labels] as u8);
            voxels.extend((index != 0).then_some((at, index)));
        })?;
        Ok(voxels)
    }
}

fn histogram(volume: &Volume, bricks: &[BrickKey]) -> Result<FxHashMap<[u8; 4], u64>> {
    let count = |mut histogram: FxHashMap<_, u64>, &key: &BrickKey| {
        each_voxel(volume, key, |_, voxel| {
            color_of(volume, voxel).into_iter().for_each(|c| *histogram.entry(c).or_default() += 1)
        })?;
        Ok(histogram)
    };
    bricks.par_iter().try_fold(FxHashMap::default, count).try_reduce(FxHashMap::default, |mut all, part| {
        part.into_iter().for_each(|(color, count)| *all.entry(color).or_default() += count);
        Ok(all)
    })
}

fn each_voxel(volume: &Volume, key: BrickKey, mut visit: impl FnMut(UVec3, &[f32])) -> Result<()> {
    let Some(region) = key.region_in(volume.layout()) else { return Ok(()) };
    let values = volume.read(region)?;
    region.voxels().zip(values.chunks_exact(values.len() / region.count())).for_each(|(at, voxel)| visit(at, voxel));
    Ok(())
}

/// sRGB and straight alpha; `None` for a voxel too faint for a byte.
fn color_of(volume: &Volume, voxel: &[f32]) -> Option<[u8; 4]> {
    let classifier = volume.classifier();
    let alpha = match classifier.amount(MatterKind::Surface, voxel) >= 0.5 {
        true => u8::MAX,
        false => (255.0 * classifier.amount(MatterKind::Medium, voxel)).round().min(254.0) as u8,
    };
    (alpha > 0)
        .then(|| classifier.color(voxel).map(|part| SrgbTables::get().byte(part)))
        .map(|[r, g, b]| [r, g, b, alpha])
}
