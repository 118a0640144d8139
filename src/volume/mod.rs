//! Voxel volumes: sparse octrees of 8³ bricks with a mip level for each tree level.
//!
//! A [`Volume`] never changes. Everything reads it through a [`BrickSource`], a region at a time,
//! so it may be far larger than memory.

mod brick;
mod channel;
mod layout;
mod look;
mod memory;
mod mip;
mod source;

use std::fmt;
use std::sync::Arc;

use glam::{DVec3, IVec3, U64Vec3, UVec3};
use rayon::prelude::*;

pub(crate) use brick::Brick;
pub use channel::{Channel, Role, ValueRange, ValueType};
pub use layout::Layout;
pub(crate) use layout::MAX_CHANNELS;
pub(crate) use look::{Layer, Look};
pub(crate) use memory::VolumeBuilder;
pub(crate) use source::{BRICK_SIDE, BRICK_VOXELS, BrickKey, corner};
pub use source::{BrickSource, Region};

use crate::{Error, Result};

/// A voxel volume with its mips. Clones share the voxels.
#[derive(Clone)]
pub struct Volume {
    source: Arc<dyn BrickSource>,
    look: Look,
}

/// How many voxels of a volume are non-zero, and where they lie.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Census {
    /// The voxels with some opacity or, in a scalar volume, with a value other than 0.
    pub voxels: u64,
    /// The mean of their centres in world space, if there are any.
    pub centroid: Option<DVec3>,
}

impl Volume {
    /// A volume that asks `source` for voxels whenever it needs them.
    ///
    /// # Errors
    /// The source could not be read.
    pub fn from_source(source: impl BrickSource + 'static) -> Result<Self> {
        let layout = source.layout();
        let mut ranges = vec![ValueRange::default(); layout.channels().len()];
        source.ranges(layout.whole(layout.coarsest_level()), &mut ranges)?;
        Ok(Self { look: Look::new(layout, &ranges), source: Arc::new(source) })
    }

    /// A volume in memory. `fill` is called once for every voxel, with its index and its zeroed values.
    ///
    /// # Errors
    /// None at present; a later release may refuse a volume that does not fit in memory.
    pub fn from_fn(layout: Layout, fill: impl Fn(UVec3, &mut [f32]) + Sync) -> Result<Self> {
        let (count, slices) = (layout.channels().len(), layout.size().z);
        let mut builder = VolumeBuilder::new(layout);
        for first_slice in (0..slices).step_by(BRICK_SIDE as usize) {
            builder.add_slab(first_slice, |region, values| {
                region.voxels().zip(values.chunks_mut(count)).for_each(|(index, voxel)| fill(index, voxel));
                Ok(())
            })?;
        }
        builder.finish()
    }

    /// A copy in memory, with mips made from the finest level.
    ///
    /// # Errors
    /// The source could not be read.
    pub fn to_memory(&self) -> Result<Self> {
        let mut builder = VolumeBuilder::new(self.layout().clone());
        builder
            .add_bricks(self.nonzero_bricks()?.into_par_iter(), |region, values| self.source.read(region, values))?;
        builder.finish()
    }

    /// The size, place and channels.
    pub fn layout(&self) -> &Layout {
        self.source.layout()
    }

    /// The values of a region, in the order of [`Region::voxels`], each voxel's channels together.
    ///
    /// # Errors
    /// The region does not lie inside the volume, or the source could not be read.
    pub fn read(&self, region: Region) -> Result<Vec<f32>> {
        let layout = self.layout();
        let inside = region.level <= layout.coarsest_level()
            && region.size.min_element() > 0
            && region.min.saturating_add(region.size).cmple(layout.size_at(region.level)).all();
        if !inside {
            return Err(Error::input(format!("{region:?} is not inside the volume"), "clip it to `Layout::size_at`"));
        }
        let mut values = vec![0.0; region.count() * layout.channels().len()];
        self.source.read(region, &mut values)?;
        Ok(values)
    }

    /// Counts the non-zero voxels. This reads the whole finest level.
    ///
    /// # Errors
    /// The source could not be read.
    pub fn census(&self) -> Result<Census> {
        let layout = self.layout();
        let add = |a: (u64, U64Vec3), b: (u64, U64Vec3)| (a.0 + b.0, a.1 + b.1);
        let (voxels, index_sum) = self
            .nonzero_bricks()?
            .into_par_iter()
            .filter_map(|key| key.region_in(layout))
            .map(|region| {
                let values = self.read(region)?;
                let voxels = region.voxels().zip(values.chunks(layout.channels().len()));
                let nonzero = voxels.filter(|(_, voxel)| self.look.is_nonzero(voxel));
                Ok(nonzero.map(|(index, _)| (1, index.as_u64vec3())).fold(Default::default(), add))
            })
            .try_reduce(Default::default, |a, b| Ok::<_, Error>(add(a, b)))?;
        let centroid = layout.world_from_index().transform_point3(index_sum.as_dvec3() / voxels as f64);
        Ok(Census { voxels, centroid: (voxels > 0).then_some(centroid) })
    }

    /// Whether a cube of voxels can hold matter of a layer, at its level or a finer one. It may reach outside the volume.
    pub(crate) fn may_hold(&self, layer: Layer, cube: Cube) -> Result<bool> {
        self.test_ranges(cube, |ranges| self.look.may_hold(layer, ranges))
    }

    fn test_ranges(&self, cube: Cube, test: impl Fn(&[ValueRange]) -> bool) -> Result<bool> {
        let Some(region) = cube.region_in(self.layout()) else { return Ok(false) };
        let ranges = &mut [ValueRange::default(); MAX_CHANNELS][..self.layout().channels().len()];
        self.source.ranges(region, ranges)?;
        Ok(test(ranges))
    }

    /// Calls `visit` for each voxel of a cube that lies inside the volume, with its position in the cube, x fastest.
    pub(crate) fn visit(&self, cube: Cube, mut visit: impl FnMut(usize, &[f32])) -> Result<()> {
        let Some(region) = cube.region_in(self.layout()) else { return Ok(()) };
        let count = self.layout().channels().len();
        let values = self.read(region)?;
        let side = cube.side as usize;
        for (first, row) in region.rows().zip(values.chunks_exact(region.size.x as usize * count)) {
            let at = (first.as_ivec3() - cube.min).as_usizevec3();
            let start = at.x + side * (at.y + side * at.z);
            row.chunks_exact(count).enumerate().for_each(|(x, voxel)| visit(start + x, voxel));
        }
        Ok(())
    }

    pub(crate) fn look(&self) -> &Look {
        &self.look
    }

    /// The children of `parents` that can hold matter.
    pub(crate) fn visible_children(&self, parents: &[BrickKey]) -> Result<Vec<BrickKey>> {
        self.children_where(parents, |ranges| Layer::BOTH.iter().any(|&layer| self.look.may_hold(layer, ranges)))
    }

    /// The finest bricks that can hold a value other than 0.
    fn nonzero_bricks(&self) -> Result<Vec<BrickKey>> {
        (0..self.layout().coarsest_level()).try_fold(vec![BrickKey::root(self.layout())], |parents, _| {
            self.children_where(&parents, |ranges| ranges.iter().any(|&range| range != ValueRange::default()))
        })
    }

    fn children_where(
        &self,
        parents: &[BrickKey],
        test: impl Fn(&[ValueRange]) -> bool + Sync,
    ) -> Result<Vec<BrickKey>> {
        parents
            .par_iter()
            .flat_map_iter(|parent| parent.children())
            .filter_map(|key| {
                self.test_ranges(Cube::around(key, 0, 0), &test).map(|kept| kept.then_some(key)).transpose()
            })
            .collect()
    }
}

impl fmt::Debug for Volume {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Volume").field("layout", self.layout()).finish_non_exhaustive()
    }
}

/// A cube of voxels that, unlike a [`Region`], may reach outside the volume.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cube {
    pub level: u32,
    pub min: IVec3,
    pub side: u32,
}

impl Cube {
    /// A brick, with a border of `before` voxels on its low sides and `after` on its high sides.
    pub fn around(key: BrickKey, before: u32, after: u32) -> Self {
        Self { level: key.level, min: key.region().min.as_ivec3() - before as i32, side: BRICK_SIDE + before + after }
    }

    fn region_in(self, layout: &Layout) -> Option<Region> {
        layout.whole(self.level).clipped(self.min, UVec3::splat(self.side))
    }
}
