//! The triangles that a volume was made from. With them, parts that share voxels can be voxelized apart.

use std::sync::Arc;

use glam::DVec3;

use super::contours::ContourSource;
use super::sides::Sides;
use super::source::MeshSource;
use super::tile::{SLACK, grid_bounds};
use crate::mesh::Paint;
use crate::volume::{BrickKey, children_where};
use crate::{BrickSource, Mesh, Region, Result, Volume};

/// Two volumes are compared at about this many bricks.
const COMPARED_BRICKS: usize = 256;

pub(crate) struct VoxelizedSurface {
    pub mesh: Mesh,
    source: Arc<MeshSource>,
    sides: Arc<Sides>,
}

/// Some of those triangles by themselves.
pub(crate) struct VoxelizedPart {
    pub voxels: Arc<dyn BrickSource>,
    pub contours: Arc<dyn BrickSource>,
}

impl VoxelizedSurface {
    pub(super) fn new(mesh: Mesh, source: Arc<MeshSource>, sides: Arc<Sides>) -> Self {
        Self { mesh, source, sides }
    }

    /// Whether some of its voxels may be a medium.
    pub fn is_translucent(&self) -> bool {
        self.source.see_through().is_some_and(Paint::is_translucent)
    }

    /// Visits the triangles from which a region's voxels, or finer ones, may take their matter or their colour.
    pub fn for_each_near(&self, region: Region, mut visit: impl FnMut(u32)) {
        let around = grid_bounds(region).padded(DVec3::splat(0.5 * f64::from(1 << region.level) + SLACK));
        self.source.tree.for_each(around, |facet| {
            if facet.touches(around) {
                visit(facet.index);
            }
        });
    }

    /// Those triangles that pass a test.
    pub fn only(&self, keeps: impl Fn(u32) -> bool) -> VoxelizedPart {
        let voxels = Arc::new(self.source.only(keeps));
        VoxelizedPart { contours: Arc::new(ContourSource::new(voxels.clone(), self.sides.clone())), voxels }
    }

    /// Whether a volume on the same grid has its voxels, by an even sample of the bricks that either fills.
    pub fn gives(&self, volume: &Volume) -> Result<bool> {
        let layout = volume.layout();
        let made = Volume::sharing(self.source.clone() as Arc<dyn BrickSource>)?;
        let is_filled = |key: BrickKey| match key.region_in(layout) {
            Some(region) => Ok(volume.may_be_nonzero(region)? || made.may_be_nonzero(region)?),
            None => Ok(false),
        };
        let mut keys = vec![BrickKey::root(layout)];
        for _ in 0..layout.coarsest_level() {
            keys = children_where(&keys, is_filled)?;
            // An odd stride does not keep to one octant.
            keys = keys.iter().copied().step_by(keys.len().div_ceil(COMPARED_BRICKS) | 1).collect();
        }
        let mut regions = keys.into_iter().filter_map(|key| key.region_in(layout));
        regions.try_fold(true, |are_same, region| Ok(are_same && volume.read(region)? == made.read(region)?))
    }
}
