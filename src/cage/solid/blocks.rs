//! Finds the cells that a lattice needs, from boxes around the voxels that are not empty.

use std::ops::RangeInclusive;

use glam::{DVec3, IVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::grid::{Cell, Spacing};
use crate::volume::{BRICK_SIDE, BrickKey, MatterKind, NO_VALUE, children_where};
use crate::{Bounds, Layout, Region, Result, ValueRange, Volume};

const BRICK_BITS: u32 = BRICK_SIDE.ilog2();
/// A lattice starts with at most about this many cells,
const MAX_CELLS: usize = 40_000;
/// and this many along the volume.
const MAX_ALONG: u32 = 96;
/// Its cells start at least 4 voxels wide, or 2 in a volume no longer than this. Each costs a ray some segments.
const SMALL: u32 = 48;

/// Whether a lattice holds a scalar's zeros too: if they show, or if they are water in a CT, which other looks show.
pub fn holds_zeros(volume: &Volume) -> bool {
    let is_signed_scan =
        volume.layout().meaning().space.is_some() && volume.value_range().is_some_and(|range| range.min < 0.0);
    volume.classifier().scalar_channel().is_some()
        && (is_signed_scan || volume.classifier().shows_any(ValueRange::default()))
}

/// The children of some nodes that hold a value other than 0, or in which something may show.
fn filled_children(volume: &Volume, keys: &[BrickKey]) -> Result<Vec<BrickKey>> {
    let holds_all = holds_zeros(volume);
    let nothing = [0.0, NO_VALUE].map(ValueRange::only);
    let is_filled = |ranges: &[ValueRange]| {
        holds_all || volume.classifier().may_show(ranges) || ranges.iter().any(|range| !nothing.contains(range))
    };
    children_where(keys, |key| key.region_in(volume.layout()).map_or(Ok(false), |at| volume.with_ranges(at, is_filled)))
}

/// The side of a cell, as a power of two.
pub fn cell_bits(volume: &Volume) -> Result<u32> {
    let length = volume.layout().size().max_element();
    let least = length.div_ceil(MAX_ALONG).next_power_of_two().ilog2().max(1 + u32::from(length > SMALL));
    let mut keys = vec![BrickKey::root(volume.layout())];
    for level in (0..volume.layout().coarsest_level()).rev() {
        keys = filled_children(volume, &keys)?;
        if keys.len() > MAX_CELLS || level + BRICK_BITS < least {
            return Ok(level + BRICK_BITS + 1);
        }
    }
    Ok((least..BRICK_BITS).find(|bits| keys.len() << (3 * (BRICK_BITS - bits)) <= MAX_CELLS).unwrap_or(BRICK_BITS))
}

/// The side of the smallest cell of which some boxes of indices need few enough.
pub fn cell_bits_of(boxes: &[Bounds]) -> u32 {
    let fits = |&bits: &u32| {
        let mut cells = FxHashSet::default();
        boxes
            .iter()
            .flat_map(|&bounds| Block::around(bounds).cells(bits, 0))
            .all(|at| !cells.insert(at) || cells.len() <= MAX_CELLS)
    };
    (0..u32::BITS - 2).find(fits).unwrap_or(u32::BITS - 2)
}

/// Voxels of the finest level, from `min` up to `end`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Block {
    min: IVec3,
    end: IVec3,
    may_show: bool,
}

impl Block {
    fn new(region: Region, may_show: bool) -> Self {
        Self { min: region.min.as_ivec3(), end: region.end().as_ivec3(), may_show }
    }

    /// The voxels that a box of indices reaches into.
    fn around(indices: Bounds) -> Self {
        let Bounds { min, max } = indices.padded(DVec3::splat(-0.01));
        Self { min: min.round().as_ivec3(), end: max.max(min).round().as_ivec3() + 1, may_show: false }
    }

    /// Grown to whole voxels of a level.
    fn at_level(self, level: u32) -> Self {
        Self { min: self.min >> level << level, end: (((self.end - 1) >> level) + 1) << level, ..self }
    }

    /// The cells that its voxels reach at a level. The filter adds half a voxel of that level.
    fn cells(self, bits: u32, level: u32) -> impl Iterator<Item = IVec3> {
        let spill = 1 << level;
        let (first, last) = ((2 * self.min - spill) >> (bits + 1), (2 * self.end + spill - 1) >> (bits + 1));
        Region::new(0, UVec3::ZERO, (last + 1 - first).as_uvec3()).voxels().map(move |at| first + at.as_ivec3())
    }
}

pub struct OccupiedBlocks {
    blocks: Vec<Block>,
    /// What other volumes need of the finest level.
    others: Vec<Block>,
    /// A scalar's cage must serve other looks too, so every block counts as one that may show.
    is_scalar: bool,
}

impl OccupiedBlocks {
    /// The blocks are at most half as wide as a cell of 2ⁿ voxels, or a brick's own.
    pub fn new(volume: &Volume, bits: u32) -> Result<Self> {
        let layout = volume.layout();
        let mut keys = vec![BrickKey::root(volume.layout())];
        for _ in bits.saturating_sub(BRICK_BITS + 1)..layout.coarsest_level() {
            keys = filled_children(volume, &keys)?;
        }
        let blocks = |key: BrickKey| {
            let Some(region) = key.region_in(layout) else { return Ok(Vec::new()) };
            let shows = volume.with_ranges(region, |ranges| volume.classifier().may_show(ranges))?;
            let finest = key.region_at(0).clipped(IVec3::ZERO, layout.size());
            match bits < BRICK_BITS {
                true => tight_blocks(volume, region, 1 << bits.saturating_sub(1), shows),
                false => Ok(Vec::from_iter(finest.map(|region| Block::new(region, shows)))),
            }
        };
        let blocks = keys.into_par_iter().map(blocks).collect::<Result<Vec<_>>>()?.concat();
        Ok(Self { blocks, others: Vec::new(), is_scalar: volume.classifier().scalar_channel().is_some() })
    }

    pub fn with_boxes(self, indices: &[Bounds]) -> Self {
        Self { others: indices.iter().copied().map(Block::around).collect(), ..self }
    }

    fn counts(&self, block: &Block) -> bool {
        block.may_show || self.is_scalar
    }

    /// The world box around what may show.
    pub fn bounds(&self, layout: &Layout) -> Bounds {
        let corners = self.blocks.iter().filter(|block| block.may_show).flat_map(|block| [block.min, block.end]);
        Bounds::around(corners.map(|corner| corner.as_dvec3() - 0.5)).transformed(&layout.world_from_index())
    }

    /// The cells of 2ⁿ voxels a side that some mip levels need, in a fixed order.
    pub fn cells(&self, bits: u32, levels: RangeInclusive<u32>) -> Vec<Cell> {
        let mut cells: FxHashMap<IVec3, Cell> = FxHashMap::default();
        for level in levels {
            let wanted = self.blocks.iter().filter(|block| self.counts(block) || level == 0);
            let wanted = wanted.chain(self.others.iter().filter(|_| level == 0));
            for block in wanted.map(|block| block.at_level(level)).collect::<FxHashSet<_>>() {
                for at in block.cells(bits, level) {
                    let cell = cells.entry(at).or_insert(Cell { at, levels: 0, is_filled: false, mask: 0 });
                    cell.levels |= u32::from(self.counts(&block)) << level;
                    cell.is_filled |= level == 0;
                }
            }
        }
        let mut cells: Vec<Cell> = cells.into_values().collect();
        cells.sort_unstable_by_key(|cell| [cell.at.z, cell.at.y, cell.at.x]);
        cells
    }

    /// Cells of at most 2ⁿ voxels a side that just span what a mip level shows.
    pub fn fitted_cells(&self, bits: u32, level: u32) -> (Vec<Cell>, Spacing) {
        let shown: FxHashSet<_> =
            self.blocks.iter().filter(|block| self.counts(block)).map(|block| block.at_level(level)).collect();
        let spill = 0.5 * f64::from(1 << level);
        let ends = |block: &Block| [block.min.as_dvec3() - spill, block.end.as_dvec3() + spill];
        let whole = Bounds::around(shown.iter().flat_map(ends));
        let counts = ((whole.max - whole.min) / f64::from(1 << bits)).ceil();
        let side = (whole.max - whole.min) / counts;
        let mut cells = Vec::new();
        for [min, max] in shown.iter().map(|block| ends(block).map(|end| (end - whole.min) / side)) {
            let (first, end) = (min.floor().as_uvec3(), max.ceil().min(counts).as_uvec3());
            cells.extend(Region::new(0, first, end - first).voxels().map(|at| at.as_ivec3()));
        }
        cells.sort_unstable_by_key(|at| [at.z, at.y, at.x]);
        cells.dedup();
        (
            cells.into_iter().map(|at| Cell { at, levels: 1 << level, is_filled: true, mask: 0 }).collect(),
            Spacing { origin: whole.min, side },
        )
    }
}

/// The box around the voxels that are not empty, in each cube of `side` voxels of a brick.
fn tight_blocks(volume: &Volume, brick: Region, side: u32, may_show: bool) -> Result<Vec<Block>> {
    let values = volume.read(brick)?;
    let count = volume.layout().channels().len();
    let shows_zero = holds_zeros(volume)
        || MatterKind::BOTH.iter().any(|&kind| volume.classifier().amount(kind, &vec![0.0; count]) > 0.0);
    let mut blocks: FxHashMap<UVec3, Block> = FxHashMap::default();
    for (at, voxel) in brick.voxels().zip(values.chunks_exact(count)) {
        if shows_zero || voxel.iter().any(|&value| value != 0.0) {
            let single = Block::new(Region::new(0, at, UVec3::ONE), may_show);
            let block = blocks.entry(at / side).or_insert(single);
            (block.min, block.end) = (block.min.min(single.min), block.end.max(single.end));
        }
    }
    Ok(blocks.into_values().collect())
}
