//! A brick as the filter sees it. A *cell* is the room between eight voxel centres.
//!
//! The 8³ cells of a brick have 9³ corners: its own voxels, after the last layer of the bricks before
//! it. All the cells below a brick lie between these corners, so they form an octree of their own.

use std::slice::ChunksExact;

use glam::{IVec3, UVec3};
use rayon::prelude::*;

use super::{BRICK_SIDE, BrickKey, Classifier, MatterKind, Region, ValueRange, Volume, children_where};
use crate::Result;

/// Corners along one side of a brick's cells.
pub(crate) const CORNER_SIDE: usize = BRICK_SIDE as usize + 1;
pub(crate) const CORNERS: usize = CORNER_SIDE.pow(3);
/// The same with one more voxel all round, as gradients need.
pub(crate) const AROUND_SIDE: usize = CORNER_SIDE + 2;
pub(crate) const AROUND: usize = AROUND_SIDE.pow(3);

/// Where each row of corners begins among the voxels around them.
pub(crate) fn corner_rows() -> impl Iterator<Item = usize> {
    (0..CORNER_SIDE * CORNER_SIDE)
        .map(|row| 1 + AROUND_SIDE * (1 + row % CORNER_SIDE + AROUND_SIDE * (1 + row / CORNER_SIDE)))
}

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

    /// Whether there can be matter of any of these kinds here, at this level or a finer one.
    pub fn may_hold(&self, kinds: &[MatterKind]) -> Result<bool> {
        let holds = |ranges: &[ValueRange]| kinds.iter().any(|&kind| self.volume.classifier().may_hold(kind, ranges));
        self.region().map_or(Ok(false), |region| self.volume.with_ranges(region, holds))
    }

    pub fn may_be_nonzero(&self) -> Result<bool> {
        self.region().map_or(Ok(false), |region| self.volume.may_be_nonzero(region))
    }

    /// Whether every voxel here is the same, at this level and every finer one.
    pub fn is_uniform(&self) -> Result<bool> {
        let uniform = |ranges: &[ValueRange]| ranges.iter().all(|range| range.min == range.max);
        let whole = self.region().filter(|region| region.count() == CORNERS);
        whole.map_or(Ok(false), |region| self.volume.with_ranges(region, uniform))
    }

    /// Bounds the scalar over the corners and one more voxel all round, at this level and every finer one.
    pub fn range_around(&self) -> Result<ValueRange> {
        let whole = self.volume.layout().whole(self.key.level);
        let scalar = |region| self.volume.with_ranges(region, |ranges| self.volume.classifier().scalar_range(ranges));
        whole.clipped(self.first_voxel() - 1, UVec3::splat(AROUND_SIDE as u32)).map_or(Ok(ValueRange::NONE), scalar)
    }

    pub fn read(&self) -> Result<Corners<'a>> {
        self.read_padded(0)
    }

    pub fn read_around(&self) -> Result<Cube<'a, AROUND>> {
        self.read_padded(1)
    }

    /// The corners and some more voxels all round, which make N.
    pub fn read_padded<const N: usize>(&self, padding: usize) -> Result<Cube<'a, N>> {
        let first = self.first_voxel() - padding as i32;
        let side = CORNER_SIDE + 2 * padding;
        let classifier = self.volume.classifier();
        let channels = self.volume.layout().channels().len();
        let region = self.volume.layout().whole(self.key.level).clipped(first, UVec3::splat(side as u32));
        let read = region.map(|region| self.volume.read(region)).transpose()?.unwrap_or_default();
        if read.len() == N * channels {
            return Ok(Cube { classifier, channels, values: read, is_outside: Vec::new() });
        }
        let (mut values, mut is_outside) = (vec![0.0; N * channels], vec![true; N]);
        let length = region.map_or(1, |region| region.size.x as usize);
        for (index, row) in region.iter().flat_map(Region::rows).zip(read.chunks_exact(length * channels)) {
            let at = (index.as_ivec3() - first).as_usizevec3();
            let at = at.x + side * (at.y + side * at.z);
            values[at * channels..][..row.len()].copy_from_slice(row);
            is_outside[at..at + length].fill(false);
        }
        Ok(Cube { classifier, channels, values, is_outside })
    }
}

impl Volume {
    /// Whether it has a surface and no medium. Ranges cannot tell clear and opaque voxels from those in between, so
    /// this reads the finest level, and gives up on a large one.
    ///
    /// # Errors
    /// It could not be read.
    pub fn is_plainly_opaque(&self) -> Result<bool> {
        const MAX_BRICKS: usize = 1 << 14;
        let cells = |key| Cells { volume: self, key };
        let mut keys = vec![BrickKey::root(self.layout())];
        if let Some(surface) = self.rig_surface() {
            return Ok(!surface.is_translucent());
        } else if !self.has_complete_mips() || !cells(keys[0]).may_hold(&[MatterKind::Surface])? {
            return Ok(false);
        }
        for _ in 0..self.layout().coarsest_level() {
            keys = children_where(&keys, |key| cells(key).may_hold(&[MatterKind::Medium]))?;
            if keys.len() > MAX_BRICKS {
                return Ok(false);
            }
        }
        let is_clear = |&key: &BrickKey| Ok(cells(key).read()?.amounts(MatterKind::Medium) == [0.0; CORNERS]);
        keys.par_iter().map(is_clear).find_any(|outcome| !matches!(outcome, Ok(true))).unwrap_or(Ok(true))
    }
}

/// A cube of N voxels, x changing fastest.
pub(crate) struct Cube<'a, const N: usize> {
    classifier: &'a Classifier,
    channels: usize,
    values: Vec<f32>,
    /// For each, whether it lies beyond the edge of the volume; empty if none does.
    is_outside: Vec<bool>,
}

/// The voxels at the corners of a brick's cells.
pub(crate) type Corners<'a> = Cube<'a, CORNERS>;

impl<const N: usize> Cube<'_, N> {
    pub fn voxels(&self) -> ChunksExact<'_, f32> {
        self.values.chunks_exact(self.channels)
    }

    /// The channels of all its voxels.
    pub fn all(&self) -> &[f32] {
        &self.values
    }

    /// The voxels beyond the edge of the volume. They hold nothing, even where a value of 0 would show.
    pub fn outside(&self) -> impl Iterator<Item = usize> {
        (0..self.is_outside.len()).filter(|&at| self.is_outside[at])
    }

    /// Each voxel's coverage or opacity.
    pub fn amounts(&self, kind: MatterKind) -> [f32; N] {
        let mut amounts = [0.0; N];
        self.classifier.amounts(kind, &self.values, &mut amounts);
        self.outside().for_each(|at| amounts[at] = 0.0);
        amounts
    }

    /// Each voxel's scalar, or NaN if it is outside or missing.
    pub fn values(&self) -> [f32; N] {
        let mut values = [0.0; N];
        match self.channels == 1 && self.classifier.fire().is_none() {
            true => values.copy_from_slice(&self.values),
            false => values.iter_mut().zip(self.voxels()).for_each(|(to, voxel)| *to = self.classifier.scalar(voxel)),
        }
        let missing = self.classifier.missing();
        values.iter_mut().for_each(|value| *value = if missing.includes(*value) { f32::NAN } else { *value });
        self.outside().for_each(|at| values[at] = f32::NAN);
        values
    }
}

impl<'a> Cube<'a, AROUND> {
    /// Without the outermost voxels.
    pub fn corners(&self) -> Corners<'a> {
        let mut values = Vec::with_capacity(CORNERS * self.channels);
        let mut is_outside = Vec::new();
        for first in corner_rows() {
            values.extend_from_slice(&self.values[first * self.channels..][..CORNER_SIDE * self.channels]);
            is_outside.extend_from_slice(self.is_outside.get(first..first + CORNER_SIDE).unwrap_or_default());
        }
        Cube { classifier: self.classifier, channels: self.channels, values, is_outside }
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
        let passes: [u8; CORNERS] = std::array::from_fn(|at| test(at).into());
        // A word holds a byte for each cell of a row, and a product gathers their lowest bits in its highest byte.
        let word = |first: usize| u64::from_le_bytes(*passes[first..].first_chunk().expect("a row has nine"));
        let edges: [u64; CORNER_SIDE * CORNER_SIDE] =
            std::array::from_fn(|row| word(row * CORNER_SIDE) | word(row * CORNER_SIDE + 1));
        let row = |first: usize| {
            let any = edges[first] | edges[first + 1] | edges[first + CORNER_SIDE] | edges[first + CORNER_SIDE + 1];
            (any.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
        };
        Self { rows: std::array::from_fn(|z| std::array::from_fn(|y| row(y + CORNER_SIDE * z))) }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_corner_is_touched_by_just_the_cells_around_it() {
        let cube = |side: usize| Region::new(0, UVec3::ZERO, UVec3::splat(side as u32)).voxels();
        for (index, corner) in cube(CORNER_SIDE).enumerate() {
            let cells = CellSet::touching(|at| at == index);
            for cell in cube(CORNER_SIDE - 1) {
                assert_eq!(cells.contains(cell), (cell.cmple(corner) & corner.cmple(cell + 1)).all(), "{corner}");
            }
        }
    }
}
