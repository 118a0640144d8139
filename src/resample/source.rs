//! A volume that is resampled, as its file's own numbers, in cached blocks that each hold all that a filter needs.

use std::sync::Arc;

use glam::{DAffine3, DVec3, I64Vec3, IVec3, UVec3};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use rustc_hash::FxHashMap;

use super::{Interpolation, Method};
use crate::formats::Export;
use crate::volume::{Kind, Number};
use crate::{Bounds, Region, Result};

const BLOCK_BITS: u32 = 4;
const BLOCK_SIDE: u32 = 1 << BLOCK_BITS;
/// One voxel, in the units of a [`Position`].
const UNIT: f64 = (1_u64 << 32) as f64;
/// A position within 1/512 of a voxel's centre is that centre, so the rounding in a mesh's file blurs nothing.
const SNAP: u32 = 1 << 23;
/// A filter reaches a little less than a whole number of voxels, so a volume at rest keeps its grid.
const SHORTFALL: f64 = 1.0 / 256.0;

/// A source's index in fixed point. Whole steps give the same position wherever a row begins.
#[derive(Clone, Copy)]
pub struct Position(I64Vec3);

impl Position {
    pub fn new(index: DVec3) -> Self {
        Self((index * UNIT).as_i64vec3())
    }

    /// A sliver's steps may overflow, though their sum does not.
    #[inline]
    pub fn stepped(self, step: Self, count: i32) -> Self {
        Self(self.0.wrapping_add(step.0.wrapping_mul(I64Vec3::splat(count.into()))))
    }

    pub fn index(self) -> DVec3 {
        self.0.as_dvec3() / UNIT
    }
}

/// The voxels from [`Source::apron`] before a block to one more than that after it.
struct Block {
    numbers: Vec<Number>,
    /// Between neighbours along each axis. They are 0 if all voxels are the same.
    strides: UVec3,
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
    limits: [IVec3; 2],
    apron: i32,
    blocks: Cache<IVec3, Arc<Block>, ByMemory>,
}

impl Source {
    pub fn new(export: Export, method: Method, mesh_from_world: DAffine3, cache_bytes: u64) -> Self {
        let (layout, is_cropped) = (export.layout(), export.content().meaning.kind == Kind::Plain);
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
        let (layout, around, outside) = (self.export.layout(), indices.padded(reach), &self.method.outside_in_source);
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
        let (region, mut found) = (Region::new(0, first, last + 1 - first), Bounds::EMPTY);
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
    fn offset(&self, block: &Block, voxel: IVec3) -> usize {
        ((voxel & (BLOCK_SIDE as i32 - 1)) + self.apron).as_uvec3().dot(block.strides) as usize
    }

    fn block(&self, key: IVec3) -> Result<Arc<Block>> {
        if let Some(block) = self.blocks.get(&key) {
            return Ok(block);
        }
        // Two threads may both load it. One that waited could hold up the tasks that the other's source starts.
        let block = Arc::new(self.load(key)?);
        self.blocks.insert(key, block.clone());
        Ok(block)
    }

    fn load(&self, key: IVec3) -> Result<Block> {
        let (first, side) = ((key << BLOCK_BITS) - self.apron, BLOCK_SIDE + 1 + 2 * self.apron as u32);
        let (window, empty) = (Region::new(0, UVec3::ZERO, UVec3::splat(side)), self.export.content().background());
        let uniform = |numbers| Ok(Block { numbers, strides: UVec3::ZERO });
        let Some(region) = self.export.layout().whole(0).clipped(first, window.size) else { return uniform(empty) };
        let (is_whole, width) = (region.size == window.size, empty.len());
        let mut numbers = match self.export.only_voxel(region)? {
            Some((voxel, _)) if is_whole || self.is_cropped || voxel == empty => return uniform(voxel),
            _ => self.export.read(region)?,
        };
        if !is_whole {
            let voxel = |at: UVec3| {
                let at = first + at.as_ivec3();
                let near = at.clamp(region.min.as_ivec3(), region.end().as_ivec3() - 1);
                if near == at || self.is_cropped {
                    &numbers[region.offset(near.as_uvec3()) * width..][..width]
                } else {
                    &empty
                }
            };
            numbers = window.voxels().flat_map(voxel).copied().collect();
        }
        Ok(Block { numbers, strides: UVec3::new(1, side, side * side) * width as u32 })
    }
}

/// Reads a source for one thread, and keeps the blocks that it has used.
pub struct Reader<'a> {
    pub source: &'a Source,
    blocks: Vec<Arc<Block>>,
    slots: FxHashMap<IVec3, usize>,
    /// The last key, and its place in `blocks`.
    last: (IVec3, usize),
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, blocks: Vec::new(), slots: FxHashMap::default(), last: (IVec3::MAX, 0) }
    }

    /// `None` beyond the volume.
    #[inline(always)]
    pub fn taps(&mut self, position: Position) -> Result<Option<Taps<'_>>> {
        let fixed = position.0.wrapping_add(I64Vec3::splat(SNAP.into()));
        let (voxel, fraction) = ((fixed >> 32_i32).as_ivec3(), fixed.as_uvec3());
        let to_nearest = fraction >> 31_u32;
        let ([first, last], nearest) = (self.source.limits, voxel.wrapping_add(to_nearest.as_ivec3()));
        if (nearest.cmplt(first) | nearest.cmpgt(last)).any() {
            return Ok(None);
        }
        if self.last.0 != voxel >> BLOCK_BITS {
            self.enter(voxel >> BLOCK_BITS)?;
        }
        let block = &*self.blocks[self.last.1];
        let first = self.source.offset(block, voxel);
        Ok(Some(Taps {
            numbers: &block.numbers,
            first,
            nearest: first + to_nearest.dot(block.strides) as usize,
            strides: block.strides.to_array().map(|stride| stride as usize),
            fraction: fraction.map(|part| if part < 2 * SNAP { 0 } else { part - SNAP }),
        }))
    }

    fn enter(&mut self, key: IVec3) -> Result<()> {
        /// A squeezed pose may bring a whole source into one region.
        const MAX_BLOCKS: usize = 64;
        if let Some(&slot) = self.slots.get(&key) {
            self.last = (key, slot);
            return Ok(());
        }
        let block = self.source.block(key)?;
        if self.blocks.len() == MAX_BLOCKS {
            self.blocks.clear();
            self.slots.clear();
        }
        self.last = (key, self.blocks.len());
        self.slots.insert(key, self.blocks.len());
        self.blocks.push(block);
        Ok(())
    }
}

/// The voxels around a position.
pub struct Taps<'a> {
    pub numbers: &'a [Number],
    /// Where the voxel before the position begins in `numbers`, and where the nearest does.
    pub first: usize,
    pub nearest: usize,
    pub strides: [usize; 3],
    fraction: UVec3,
}

impl Taps<'_> {
    /// Whether every filter gives the nearest voxel.
    #[inline]
    pub fn is_exact(&self) -> bool {
        self.strides[0] == 0 || self.fraction == UVec3::ZERO
    }

    /// How far the position lies towards the next voxel along each axis, from 0 to 1.
    #[inline]
    pub fn shares(&self) -> DVec3 {
        self.fraction.as_dvec3() * (1.0 / UNIT)
    }

    /// Where each of the eight voxels begins, x changing fastest.
    #[inline]
    pub fn corners(&self) -> [usize; 8] {
        let [x, y, z] = self.strides;
        [0, x, y, x + y, z, x + z, y + z, x + y + z].map(|offset| self.first + offset)
    }
}
