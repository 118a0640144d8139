//! One stored brick: 8³ voxels in their channels' own types, with the range of each channel.

use super::plane::{self, Overlap};
use super::{BRICK_VOXELS, BrickKey, Layout, Region, ValueRange, ValueType};

/// The voxels of one octree node.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Brick {
    /// For each channel, its range over the node's voxels at this level and every finer one.
    pub ranges: Box<[ValueRange]>,
    /// One plane of 8³ little-endian values a channel. A channel whose range is a single value has no plane.
    pub planes: Box<[u8]>,
}

/// A [`Brick`] whose parts are kept elsewhere.
#[derive(Clone, Copy)]
pub(crate) struct BrickView<'a> {
    pub ranges: &'a [ValueRange],
    pub planes: &'a [u8],
}

impl Brick {
    /// Rounds 8³ voxels to their channels' types and packs them; `None` if all are 0.
    ///
    /// `finer` bounds the levels below, and is empty at level 0. Voxels beyond the volume's edge are ignored.
    pub fn pack(layout: &Layout, key: BrickKey, values: &[f32], finer: &[ValueRange]) -> Option<Self> {
        let channels = layout.channels();
        let inside = key.region_in(layout)?;
        let types = || channels.iter().map(|channel| channel.type_at(key.level));
        let mut planes = Vec::with_capacity(types().map(|value_type| BRICK_VOXELS * value_type.bytes()).sum());
        let mut ranges = Vec::with_capacity(channels.len());
        let mut plane = [0.0; BRICK_VOXELS];
        for (index, value_type) in types().enumerate() {
            plane.iter_mut().zip(values.chunks_exact(channels.len())).for_each(|(value, voxel)| *value = voxel[index]);
            let before = planes.len();
            plane::round_and_encode(value_type, &mut plane, &mut planes);
            let range = plane::range(&plane, inside.size).union(finer.get(index).copied().unwrap_or(ValueRange::NONE));
            if range.is_single() {
                planes.truncate(before);
            }
            ranges.push(range);
        }
        Self::unless_zero(ranges.into(), planes.into())
    }

    /// A node whose voxels, at every level, hold `voxel` rounded to the channels' types; `None` if that is all 0.
    pub fn constant(layout: &Layout, voxel: impl Iterator<Item = f32>) -> Option<Self> {
        let rounded = layout.channels().iter().zip(voxel).map(|(channel, value)| channel.value_type.nearest(value));
        Self::unless_zero(rounded.map(ValueRange::only).collect(), Box::default())
    }

    fn unless_zero(ranges: Box<[ValueRange]>, planes: Box<[u8]>) -> Option<Self> {
        ranges.iter().any(|&range| range != ValueRange::default()).then_some(Self { ranges, planes })
    }

    /// Whether every voxel is the same, at this level and every finer one.
    pub fn is_constant(&self) -> bool {
        self.planes.is_empty()
    }

    /// See [`BrickView::copy_to`].
    pub fn copy_to(&self, layout: &Layout, key: BrickKey, region: Region, values: &mut [f32]) {
        BrickView { ranges: &self.ranges, planes: &self.planes }.copy_to(layout, key, region, values);
    }
}

impl BrickView<'_> {
    /// Copies the voxels that this brick shares with `region` to their places in `values`.
    pub fn copy_to(self, layout: &Layout, key: BrickKey, region: Region, values: &mut [f32]) {
        let Some(overlap) = Overlap::new(key.region(), region, self.ranges.len()) else { return };
        let is_bytes = || layout.channels().iter().all(|channel| channel.type_at(key.level) == ValueType::U8);
        if let (4, [r, g, b, a]) = (self.ranges.len(), self.planes.as_chunks().0)
            && is_bytes()
        {
            return overlap.decode_rgba([r, g, b, a], values);
        }
        let mut planes = self.planes;
        for (index, (channel, range)) in layout.channels().iter().zip(self.ranges).enumerate() {
            if range.is_single() {
                overlap.fill(range.min, &mut values[index..]);
            } else {
                let value_type = channel.type_at(key.level);
                let (plane, rest) = planes.split_at(BRICK_VOXELS * value_type.bytes());
                overlap.decode(value_type, plane, &mut values[index..]);
                planes = rest;
            }
        }
    }
}
