//! A volume in which the voxels of some owners are blank.
//!
//! Only the *contested* bricks, which may have voxels of both sorts, differ from the volume's own or from nothing. The
//! others are passed on as they are, so a file is streamed as before.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::coloring::MaskSet;
use super::ownership::{Ownership, Shown};
use crate::volume::voxelize::VoxelizedPart;
use crate::volume::{BRICK_VOXELS, Brick, BrickKey, children_where, downsample};
use crate::{BrickSource, Layout, Region, Result, ValueRange, Volume};

/// Mips of their own are made from the finest level that has at most this many contested bricks. In finer ones, a voxel
/// goes whole to the owner of its centre, so its colour may be mixed.
const MAX_CONTESTED: usize = 4096;

/// What all the masks of a volume share.
pub struct Masking {
    pub volume: Volume,
    /// The voxel that holds nothing.
    pub blank: Vec<f32>,
    pub ownership: Ownership,
}

pub struct Masked {
    masking: Arc<Masking>,
    /// It shows what any of these does.
    masks: MaskSet,
    contested: Contested,
}

/// Where the contested bricks come from.
enum Contested {
    /// The triangles that show, voxelized by themselves.
    Voxelized(VoxelizedPart),
    /// Up to some level, each voxel by its owner. Above that, mips; `None` is a brick of zeros.
    Sorted { last_level: u32, mips: FxHashMap<BrickKey, Option<Brick>> },
}

impl Masking {
    fn is_blank(&self, ranges: &[ValueRange]) -> bool {
        ranges.iter().zip(&self.blank).all(|(&range, &blank)| range == ValueRange::only(blank))
    }

    /// A volume for each set of masks.
    pub fn masked(self: &Arc<Self>, sets: &[MaskSet]) -> Result<Vec<Masked>> {
        let masked = |masks: MaskSet, contested| Masked { masking: self.clone(), masks, contested };
        if let Some((surface, class_of)) = &self.ownership.surface {
            let shows = |masks: MaskSet, at: u32| {
                self.ownership.colorings[class_of[at as usize] as usize].shown_in & masks != 0
            };
            let voxelized = |&masks: &MaskSet| masked(masks, Contested::Voxelized(surface.only(|at| shows(masks, at))));
            return Ok(sets.par_iter().map(voxelized).collect());
        }
        let levels = self.contested_levels(sets)?;
        let last_level = self.volume.layout().coarsest_level() + 1 - levels.len() as u32;
        let sorted = |&masks: &MaskSet| {
            let mut masked = masked(masks, Contested::Sorted { last_level, mips: FxHashMap::default() });
            levels.iter().rev().skip(1).try_for_each(|keys| masked.add_mips(keys)).map(|()| masked)
        };
        sets.par_iter().map(sorted).collect()
    }

    /// The bricks that some set contests, from the root down, while they are few enough.
    fn contested_levels(&self, sets: &[MaskSet]) -> Result<Vec<Vec<BrickKey>>> {
        let layout = self.volume.layout();
        let is_contested = |key: BrickKey| {
            let Some(region) = key.region_in(layout) else { return Ok(false) };
            Ok(!self.volume.with_ranges(region, |ranges| self.is_blank(ranges))? && {
                let node = self.ownership.node(key);
                sets.iter().any(|&masks| self.ownership.shown_of(&node, masks) == Shown::Some)
            })
        };
        let mut levels = vec![vec![BrickKey::root(layout)]];
        for _ in 0..layout.coarsest_level() {
            match children_where(&levels[levels.len() - 1], is_contested)? {
                keys if keys.len() > MAX_CONTESTED => break,
                keys => levels.push(keys),
            }
        }
        Ok(levels)
    }
}

impl Masked {
    /// What gives the contours of a region in place of the volume's own, where those are also of blanked triangles.
    pub fn contours_apart(&self, region: Region) -> Option<&dyn BrickSource> {
        /// A triangle has contours up to this many voxels beyond those that it owns.
        const REACH: i32 = 2;
        let Contested::Voxelized(part) = &self.contested else { return None };
        let ownership = &self.masking.ownership;
        let classes =
            ownership.classes_in(region.level, region.min.as_ivec3() - REACH, region.end().as_ivec3() - 1 + REACH);
        (ownership.shown(&classes, self.masks) != Shown::All).then_some(&*part.contours)
    }

    fn shown(&self, key: BrickKey) -> Shown {
        self.masking.ownership.shown_of(&self.masking.ownership.node(key), self.masks)
    }

    /// The level below must be there.
    fn add_mips(&mut self, keys: &[BrickKey]) -> Result<()> {
        let mip = |&key: &BrickKey| {
            let children: Vec<Option<Brick>> =
                key.children().into_iter().map(|child| self.brick(child)).collect::<Result<_>>()?;
            Ok((key, downsample(self.layout(), key, std::array::from_fn(|octant| children[octant].as_ref()))))
        };
        let made: Vec<_> =
            keys.par_iter().filter(|&&key| self.shown(key) == Shown::Some).map(mip).collect::<Result<_>>()?;
        if let Contested::Sorted { mips, .. } = &mut self.contested {
            mips.extend(made);
        }
        Ok(())
    }

    fn brick(&self, key: BrickKey) -> Result<Option<Brick>> {
        let Some(inside) = key.region_in(self.layout()) else { return Ok(None) };
        let width = self.masking.blank.len();
        let mut ranges = vec![ValueRange::default(); width];
        self.ranges(inside, &mut ranges)?;
        if ranges.iter().all(|range| range.is_single()) {
            return Ok(Brick::constant(self.layout(), ranges.iter().map(|range| range.min)));
        }
        let mut tight = vec![0.0; inside.count() * width];
        self.read(inside, &mut tight)?;
        let mut values = vec![0.0; BRICK_VOXELS * width];
        copy_rows(&tight, inside, &mut values, key.region());
        Ok(Brick::pack(self.layout(), key, &values, if key.level > 0 { &ranges } else { &[] }))
    }

    /// Each brick that a region touches, how much of it shows, and what it has of the region.
    fn split(&self, region: Region) -> Vec<(BrickKey, Shown, Region)> {
        let shared = |key: BrickKey| region.clipped(key.region().min.as_ivec3(), key.region().size);
        region.bricks().filter_map(|key| Some((key, self.shown(key), shared(key)?))).collect()
    }

    /// `values` arrives with the volume's own.
    fn mask(&self, key: BrickKey, region: Region, values: &mut [f32]) -> Result<()> {
        let Masking { blank, ownership, .. } = &*self.masking;
        match &self.contested {
            Contested::Voxelized(part) => {
                values.fill(0.0);
                part.voxels.read(region, values)?;
            }
            Contested::Sorted { mips, .. } if mips.contains_key(&key) => match &mips[&key] {
                Some(brick) => brick.copy_to(self.layout(), key, region, values),
                None => values.fill(0.0),
            },
            Contested::Sorted { .. } => {
                let node = ownership.node(key);
                for (at, voxel) in region.voxels().zip(values.chunks_exact_mut(blank.len())) {
                    if voxel != blank && ownership.masks_showing(&node, at) & self.masks == 0 {
                        voxel.copy_from_slice(blank);
                    }
                }
            }
        }
        Ok(())
    }

    /// The same for ranges.
    fn mask_ranges(&self, key: BrickKey, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        match &self.contested {
            Contested::Voxelized(part) => part.voxels.ranges(region, ranges)?,
            Contested::Sorted { mips, .. } => match mips.get(&key) {
                Some(Some(brick)) => ranges.copy_from_slice(&brick.ranges),
                Some(None) => ranges.fill(ValueRange::default()),
                None => ValueRange::widen(ranges, Some(&self.blank_ranges())),
            },
        }
        Ok(())
    }

    fn blank_ranges(&self) -> Vec<ValueRange> {
        self.masking.blank.iter().copied().map(ValueRange::only).collect()
    }
}

impl BrickSource for Masked {
    fn layout(&self) -> &Layout {
        self.masking.volume.layout()
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let source = self.masking.volume.source();
        source.ranges(region, ranges)?;
        if self.masking.is_blank(ranges) {
            return Ok(());
        }
        let bricks = self.split(region);
        if bricks.iter().all(|&(_, shown, _)| shown == Shown::All) {
            return Ok(());
        }
        ranges.fill(ValueRange::NONE);
        for (key, shown, part) in bricks {
            let mut of_part = self.blank_ranges();
            if shown != Shown::None {
                of_part.fill(ValueRange::default());
                source.ranges(part, &mut of_part)?;
            }
            if shown == Shown::Some {
                self.mask_ranges(key, part, &mut of_part)?;
            }
            ValueRange::widen(ranges, Some(&of_part));
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let Masking { volume, blank, .. } = &*self.masking;
        let bricks = self.split(region);
        if bricks.iter().all(|&(_, shown, _)| shown == Shown::All) {
            return volume.source().read(region, values);
        }
        for (key, shown, part) in bricks {
            let is_replaced = shown == Shown::Some && matches!(self.contested, Contested::Voxelized(_));
            let mut of_part =
                if shown == Shown::None || is_replaced { blank.repeat(part.count()) } else { volume.read(part)? };
            if shown == Shown::Some {
                self.mask(key, part, &mut of_part)?;
            }
            copy_rows(&of_part, part, values, region);
        }
        Ok(())
    }

    fn has_complete_mips(&self) -> bool {
        let has_own_mips = !matches!(self.contested, Contested::Sorted { last_level: 1.., .. });
        has_own_mips && self.masking.volume.source().has_complete_mips()
    }
}

/// Copies the voxels of a region to their places in one that holds it.
fn copy_rows(values: &[f32], region: Region, whole_values: &mut [f32], whole: Region) {
    let width = values.len() / region.count();
    for (first, row) in region.rows().zip(values.chunks_exact(region.size.x as usize * width)) {
        whole_values[whole.offset(first) * width..][..row.len()].copy_from_slice(row);
    }
}
