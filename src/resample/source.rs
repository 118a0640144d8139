//! A volume that is resampled, as its file's own numbers, in cached blocks that each hold all that a filter needs.

use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3, UVec3};
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::{Interpolation, Method};
use crate::formats::Export;
use crate::volume::{Kind, Number};
use crate::{Bounds, Region, Result};

pub const BLOCK_BITS: u32 = 4;
pub const BLOCK_SIDE: u32 = 1 << BLOCK_BITS;
/// A filter reaches a little less than a whole number of voxels, so a volume at rest keeps its grid.
const SHORTFALL: f64 = 1.0 / 256.0;

/// A cube of voxels, with the source's apron all round and one more voxel on its far sides.
pub struct Block {
    pub numbers: Vec<Number>,
    /// Between neighbours along each axis. They are 0 if all voxels are the same.
    pub strides: UVec3,
    /// It lies within the volume, and its voxels are single numbers that may all be blended linearly.
    pub is_smooth: bool,
}

#[derive(Clone)]
struct ByMemory;

impl Weighter<IVec3, Arc<Block>> for ByMemory {
    fn weight(&self, _: &IVec3, block: &Arc<Block>) -> u64 {
        const OVERHEAD: usize = 160;
        (OVERHEAD + size_of_val(&block.numbers[..])) as u64
    }
}

pub(crate) struct Source {
    pub export: Export,
    pub method: Method,
    pub index_from_mesh: DAffine3,
    /// A scan ends at the faces of its box, with its last values. Any other volume goes on, empty.
    is_cropped: bool,
    /// The first and the last voxel that a position may be nearest to.
    pub(super) limits: [IVec3; 2],
    apron: i32,
    blocks: Cache<IVec3, Arc<Block>, ByMemory>,
}

impl Source {
    pub fn new(export: Export, method: Method, mesh_from_world: DAffine3, cache_bytes: u64) -> Self {
        let layout = export.layout();
        let is_cropped = export.content().meaning.kind == Kind::Plain;
        let beyond = IVec3::splat((!is_cropped).into());
        Self {
            index_from_mesh: (mesh_from_world * layout.world_from_index()).inverse(),
            is_cropped,
            limits: [-beyond, layout.size().as_ivec3() - 1 + beyond],
            apron: (method.interpolation == Interpolation::Cubic).into(),
            blocks: Cache::with_weighter((cache_bytes >> 15) as usize + 1, cache_bytes, ByMemory),
            export,
            method,
        }
    }

    /// The indices at which it has a value.
    pub fn bounds(&self) -> Bounds {
        let margin = if self.is_cropped { 0.5 + SHORTFALL } else { 1.0 - SHORTFALL };
        Bounds { min: DVec3::ZERO, max: self.export.layout().size().as_dvec3() - 1.0 }.padded(DVec3::splat(margin))
    }

    /// The part of a box of indices in which a sample may differ from what new voxels get.
    pub fn matter_in(&self, indices: Bounds) -> Result<Bounds> {
        let reach = DVec3::splat(f64::from(1 + self.apron) - SHORTFALL);
        let layout = self.export.layout();
        let around = indices.padded(reach);
        let outside = &self.method.outside_in_source;
        let Some(coarse) = layout.coarsely(around) else { return Ok(Bounds::EMPTY) };
        let found = match self.export.only_voxel(coarse)? {
            Some((voxel, _)) if voxel == *outside => Bounds::EMPTY,
            Some(_) => indices,
            None => {
                let last = around.max.floor().as_ivec3().min(layout.size().as_ivec3() - 1);
                self.differing(around.min.ceil().as_uvec3(), last.as_uvec3(), outside)?.padded(reach)
            }
        };
        Ok(found.intersection(indices).intersection(self.bounds()))
    }

    /// The box around those voxels from `first` to `last` that are not `voxel`.
    fn differing(&self, first: UVec3, last: UVec3, voxel: &[Number]) -> Result<Bounds> {
        let region = Region::new(0, first, last + 1 - first);
        let mut found = Bounds::EMPTY;
        let keys = Region::new(0, first >> BLOCK_BITS, (last >> BLOCK_BITS) + 1 - (first >> BLOCK_BITS));
        for key in keys.voxels().map(|key| key.as_ivec3()) {
            let block = self.block(key)?;
            let Some(part) = region.clipped(key << BLOCK_BITS, UVec3::splat(BLOCK_SIDE)) else { continue };
            let differs = |at: &UVec3| block.numbers[self.offset(&block, at.as_ivec3())..][..voxel.len()] != *voxel;
            if block.strides == UVec3::ZERO && !differs(&part.min) {
                continue;
            }
            for start in part.rows() {
                let mut row = (start.x..part.end().x).map(|x| start.with_x(x));
                let ends = [row.find(differs), row.rfind(differs)];
                found = found.union(Bounds::around(ends.into_iter().flatten().map(|at| at.as_dvec3())));
            }
        }
        Ok(found)
    }

    #[inline]
    pub(super) fn offset(&self, block: &Block, voxel: IVec3) -> usize {
        ((voxel & (BLOCK_SIDE as i32 - 1)) + self.apron).as_uvec3().dot(block.strides) as usize
    }

    pub(super) fn block(&self, key: IVec3) -> Result<Arc<Block>> {
        if let Some(block) = self.blocks.get(&key) {
            return Ok(block);
        }
        // Two threads may both load it. One that waited could hold up the tasks that the other's source starts.
        let block = Arc::new(self.load(key)?);
        self.blocks.insert(key, block.clone());
        Ok(block)
    }

    fn load(&self, key: IVec3) -> Result<Block> {
        let first = (key << BLOCK_BITS) - self.apron;
        let side = BLOCK_SIDE + 1 + 2 * self.apron as u32;
        let window = Region::new(0, UVec3::ZERO, UVec3::splat(side));
        let empty = self.export.content().background();
        let uniform = |numbers| Ok(Block { numbers, strides: UVec3::ZERO, is_smooth: false });
        let Some(region) = self.export.layout().whole(0).clipped(first, window.size) else { return uniform(empty) };
        let is_whole = region.size == window.size;
        let width = empty.len();
        let mut numbers = match self.export.only_voxel(region)? {
            Some((voxel, _)) if is_whole || self.is_cropped || voxel == empty => return uniform(voxel),
            _ => self.export.read(region)?,
        };
        if !is_whole {
            let within = std::mem::take(&mut numbers);
            let last = region.end().as_ivec3() - 1;
            numbers.reserve_exact(window.count() * width);
            for at in window.voxels().map(|at| first + at.as_ivec3()) {
                let near = at.clamp(region.min.as_ivec3(), last);
                let voxel = &within[region.offset(near.as_uvec3()) * width..][..width];
                numbers.extend_from_slice(if near == at || self.is_cropped { voxel } else { &empty });
            }
        }
        let is_smooth = is_whole && self.method.blends_plainly(&numbers);
        Ok(Block { numbers, strides: UVec3::new(1, side, side * side) * width as u32, is_smooth })
    }
}
