//! A brick as the filter sees it. A *cell* is the room between eight voxel centres.
//!
//! The 8³ cells of a brick have 9³ corners: its own voxels, after the last layer of the bricks before
//! it. All the cells below a brick lie between these corners, so they form an octree of their own.

use std::slice::ChunksExact;

use glam::{IVec3, UVec3};
use rayon::prelude::*;

use super::{BRICK_SIDE, BrickKey, Layer, Look, Region, ValueRange, Volume, children_where};
use crate::Result;

/// Corners along one side of a brick's cells.
pub(crate) const CORNER_SIDE: usize = BRICK_SIDE as usize + 1;
pub(crate) const CORNERS: usize = CORNER_SIDE.pow(3);

/// The cells of one brick of a volume.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a> {
    pub volume: &'a Volume,
    pub key: BrickKey,
}

impl<'a> Cells<'a> {
    /// The voxel at the first corner.
    pub fn first_voxel(&self) -> IVec3 {
        self.key.region().min.as_ivec3() - 1
    }

    /// The corners that lie inside the volume. The others hold nothing.
    fn region(&self) -> Option<Region> {
        self.volume.layout().whole(self.key.level).clipped(self.first_voxel(), UVec3::splat(CORNER_SIDE as u32))
    }

    /// Whether any of the layers can have matter here, at this level or a finer one.
    pub fn may_hold(&self, layers: &[Layer]) -> Result<bool> {
        let holds = |ranges: &[ValueRange]| layers.iter().any(|&layer| self.volume.look().may_hold(layer, ranges));
        self.region().map_or(Ok(false), |region| self.volume.with_ranges(region, holds))
    }

    /// Whether every voxel here is the same, at this level and every finer one.
    pub fn is_uniform(&self) -> Result<bool> {
        let uniform = |ranges: &[ValueRange]| ranges.iter().all(|range| range.min == range.max);
        let whole = self.region().filter(|region| region.count() == CORNERS);
        whole.map_or(Ok(false), |region| self.volume.with_ranges(region, uniform))
    }

    pub fn read(&self) -> Result<Corners<'a>> {
        let (look, channels) = (self.volume.look(), self.volume.layout().channels().len());
        let region = self.region();
        let read = region.map(|region| self.volume.read(region)).transpose()?.unwrap_or_default();
        if read.len() == CORNERS * channels {
            return Ok(Corners { look, channels, values: read, outside: Vec::new() });
        }
        let (mut values, mut inside) = (vec![0.0; CORNERS * channels], [false; CORNERS]);
        for (index, voxel) in region.iter().flat_map(Region::voxels).zip(read.chunks_exact(channels)) {
            let at = (index.as_ivec3() - self.first_voxel()).as_usizevec3();
            let at = at.x + CORNER_SIDE * (at.y + CORNER_SIDE * at.z);
            values[at * channels..][..channels].copy_from_slice(voxel);
            inside[at] = true;
        }
        Ok(Corners { look, channels, values, outside: (0..CORNERS).filter(|&at| !inside[at]).collect() })
    }
}

impl Volume {
    /// Whether it has a surface and no medium. Ranges cannot tell clear and opaque voxels from those in between, so
    /// this reads the finest level, and gives up on a large one.
    pub(crate) fn is_plainly_opaque(&self) -> Result<bool> {
        const MOST_BRICKS: usize = 1 << 14;
        let (cells, mut keys) = (|key| Cells { volume: self, key }, vec![BrickKey::root(self.layout())]);
        if !self.has_complete_mips() || !cells(keys[0]).may_hold(&[Layer::Surface])? {
            return Ok(false);
        }
        for _ in 0..self.layout().coarsest_level() {
            keys = children_where(&keys, |key| cells(key).may_hold(&[Layer::Medium]))?;
            if keys.len() > MOST_BRICKS {
                return Ok(false);
            }
        }
        let is_clear = |&key: &BrickKey| Ok(cells(key).read()?.amounts(Layer::Medium) == [0.0; CORNERS]);
        keys.par_iter().map(is_clear).find_any(|outcome| !matches!(outcome, Ok(true))).unwrap_or(Ok(true))
    }
}

/// The voxels at the corners of a brick's cells, x changing fastest.
pub(crate) struct Corners<'a> {
    look: &'a Look,
    channels: usize,
    values: Vec<f32>,
    /// Those beyond the edge of the volume. They hold nothing, even where a value of 0 would show.
    outside: Vec<usize>,
}

impl Corners<'_> {
    pub fn voxels(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.channels)
    }

    /// Each corner's coverage or opacity.
    pub fn amounts(&self, layer: Layer) -> [f32; CORNERS] {
        let mut amounts = [0.0; CORNERS];
        self.look.amounts(layer, self.voxels(), &mut amounts);
        self.outside.iter().for_each(|&at| amounts[at] = 0.0);
        amounts
    }
}

/// Some of a brick's 8³ cells: bit x of `rows[z][y]`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CellSet {
    pub rows: [[u8; 8]; 8],
}

impl CellSet {
    /// The cells with a corner that passes a test.
    pub fn touching(test: impl Fn(usize) -> bool) -> Self {
        let corners: [u16; CORNER_SIDE * CORNER_SIDE] =
            std::array::from_fn(|row| (0..CORNER_SIDE).map(|x| u16::from(test(row * CORNER_SIDE + x)) << x).sum());
        let row = |y: usize, z: usize| {
            let first = y + CORNER_SIDE * z;
            let any =
                corners[first] | corners[first + 1] | corners[first + CORNER_SIDE] | corners[first + CORNER_SIDE + 1];
            (any | any >> 1) as u8
        };
        Self { rows: std::array::from_fn(|z| std::array::from_fn(|y| row(y, z))) }
    }

    pub fn combined(self, other: Self, combine: impl Fn(u8, u8) -> u8) -> Self {
        Self { rows: std::array::from_fn(|z| std::array::from_fn(|y| combine(self.rows[z][y], other.rows[z][y]))) }
    }

    pub fn contains(&self, cell: UVec3) -> bool {
        self.rows[cell.z as usize][cell.y as usize] >> cell.x & 1 != 0
    }

    /// Whether a corner belongs to any of the cells.
    pub fn has_corner(&self, corner: UVec3) -> bool {
        let around = |at: u32| at.saturating_sub(1) as usize..=at.min(7) as usize;
        let any = self.rows[around(corner.z)].iter().flat_map(|plane| &plane[around(corner.y)]).fold(0, |a, b| a | b);
        u16::from(any) << 1 >> corner.x & 3 != 0
    }
}
