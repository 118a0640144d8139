//! A sparse volume in memory. It takes room for the bricks that hold something, whatever its size.

use std::path::Path;

use glam::UVec3;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plane::is_zero;
use super::spool::Spool;
use super::{BRICK_SIDE, BRICK_VOXELS, Brick, BrickKey, BrickSource, Layout, Region, ValueRange, Volume, mip};
use crate::Result;

/// Gathers the finest level of a volume, then adds the mips.
pub(crate) struct VolumeBuilder {
    layout: Layout,
    bricks: FxHashMap<BrickKey, Brick>,
    /// Takes the bricks instead, if there is one.
    spool: Option<Spool>,
    spooled: usize,
}

impl VolumeBuilder {
    pub fn new(layout: Layout) -> Self {
        Self { layout, bricks: FxHashMap::default(), spool: None, spooled: 0 }
    }

    /// With an `output`, the volume is only good for being saved there. It has no mips, and waits on that disk.
    pub fn destined_for(layout: Layout, output: Option<&Path>) -> Result<Self> {
        Ok(Self { spool: output.map(|output| Spool::new(layout.clone(), output)).transpose()?, ..Self::new(layout) })
    }

    /// Adds finest-level bricks in parallel. `read` fills a brick's region as [`BrickSource::read`] does.
    pub fn add_bricks(
        &mut self,
        keys: impl ParallelIterator<Item = BrickKey>,
        read: impl Fn(Region, &mut [f32]) -> Result<()> + Sync,
    ) -> Result<()> {
        let layout = &self.layout;
        let bricks: Vec<(BrickKey, Brick)> = keys
            .filter_map(|key| read_brick(layout, key, &read).transpose().map(|brick| Ok((key, brick?))))
            .collect::<Result<_>>()?;
        if let Some(spool) = &self.spool {
            self.spooled += bricks.len();
            return bricks.par_iter().try_for_each(|(key, brick)| spool.store(*key, brick));
        }
        self.bricks.extend(bricks);
        Ok(())
    }

    /// Adds a node of any level that one voxel fills. Nothing else may be added within it. It bypasses a spool.
    pub fn add_uniform(&mut self, key: BrickKey, voxel: &[f32]) {
        self.bricks.extend(Brick::constant(&self.layout, voxel.iter().copied()).map(|brick| (key, brick)));
    }

    /// Adds all of a volume that has the same size and types.
    pub fn add_copy(&mut self, volume: &Volume) -> Result<()> {
        self.add_mapped(volume, |value| value)
    }

    /// The same with each value changed. 0 must stay 0.
    pub fn add_mapped(&mut self, volume: &Volume, map: impl Fn(f32) -> f32 + Sync) -> Result<()> {
        let parts = volume.nonzero_parts()?;
        for (key, voxel) in parts.uniform {
            self.add_uniform(key, &Vec::from_iter(voxel.into_iter().map(&map)));
        }
        self.add_bricks(parts.varied.into_par_iter(), |region, values| {
            volume.source().read(region, values).map(|()| values.iter_mut().for_each(|value| *value = map(*value)))
        })
    }

    /// Changes what the voxels that have been added mean.
    pub fn map_layout(self, change: impl FnOnce(Layout) -> Layout) -> Self {
        Self { layout: change(self.layout), ..self }
    }

    /// Adds one layer of bricks: the 8 slices from `first_slice`, a multiple of 8, or fewer at the far end.
    pub fn add_slab(&mut self, first_slice: u32, read: impl Fn(Region, &mut [f32]) -> Result<()> + Sync) -> Result<()> {
        let slab = Region::new(0, UVec3::new(0, 0, first_slice), self.layout.size().with_z(BRICK_SIDE));
        self.add_bricks(slab.bricks().collect::<Vec<_>>().into_par_iter(), read)
    }

    /// Whether all that has been added is zeros.
    pub fn is_empty(&self) -> bool {
        self.bricks.is_empty() && self.spooled == 0
    }

    pub fn finish(self) -> Result<Volume> {
        let Self { layout, mut bricks, spool, .. } = self;
        if let Some(spool) = spool {
            return Volume::plain(spool.with_layout(layout));
        }
        let tiles: FxHashSet<BrickKey> = bricks.keys().copied().filter(|key| key.level > 0).collect();
        let mut keys: FxHashSet<BrickKey> = bricks.keys().copied().filter(|key| key.level == 0).collect();
        for level in 0..layout.coarsest_level() {
            keys = keys.iter().chain(tiles.iter().filter(|key| key.level == level)).map(|key| key.parent()).collect();
            let parents: Vec<_> = keys
                .par_iter()
                .filter_map(|&key| Some((key, mip::downsample(&layout, key, key.children().map(|c| bricks.get(&c)))?)))
                .collect();
            bricks.extend(parents);
        }
        let tile_levels = tiles.iter().map(|key| key.level).collect::<FxHashSet<_>>().into_iter().collect();
        let has_look = !layout.channels().iter().any(|channel| channel.role.is_hidden());
        let source = MemorySource { layout, bricks, tile_levels };
        if has_look { Volume::from_source(source) } else { Volume::plain(source) }
    }
}

/// Reads and packs one finest-level brick; `None` if it holds only zeros.
pub(crate) fn read_brick(
    layout: &Layout,
    key: BrickKey,
    read: impl Fn(Region, &mut [f32]) -> Result<()>,
) -> Result<Option<Brick>> {
    let Some(inside) = key.region_in(layout) else { return Ok(None) };
    let count = layout.channels().len();
    let mut values = vec![0.0; BRICK_VOXELS * count];
    read(inside, &mut values[..inside.count() * count])?;
    if values.chunks(64).all(is_zero) {
        return Ok(None);
    }
    if inside != key.region() {
        let tight = std::mem::replace(&mut values, vec![0.0; BRICK_VOXELS * count]);
        for (first, row) in inside.rows().zip(tight.chunks(inside.size.x as usize * count)) {
            values[key.region().offset(first) * count..][..row.len()].copy_from_slice(row);
        }
    }
    Ok(Brick::pack(layout, key, &values, &[]))
}

struct MemorySource {
    layout: Layout,
    /// Every level. An absent brick holds zeros, unless it lies within a constant one.
    bricks: FxHashMap<BrickKey, Brick>,
    /// The levels of the constant bricks that have no children here.
    tile_levels: Vec<u32>,
}

impl MemorySource {
    #[inline]
    fn brick(&self, key: BrickKey) -> Option<&Brick> {
        let above = |&level: &u32| self.bricks.get(&BrickKey { level, at: key.at >> level.checked_sub(key.level)? });
        self.bricks.get(&key).or_else(|| self.tile_levels.iter().filter_map(above).find(|brick| brick.is_constant()))
    }
}

impl BrickSource for MemorySource {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        ranges.fill(ValueRange::NONE);
        region.bricks().for_each(|key| ValueRange::widen(ranges, self.brick(key).map(|brick| &*brick.ranges)));
        Ok(())
    }

    fn has_complete_mips(&self) -> bool {
        true
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        for key in region.bricks() {
            if let Some(brick) = self.brick(key) {
                brick.copy_to(&self.layout, key, region, values);
            }
        }
        Ok(())
    }
}
