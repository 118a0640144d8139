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
    /// Whether it has four planes, as [`Overlap::decode_rgba`] takes them.
    fn is_rgba(self, layout: &Layout, level: u32) -> bool {
        use ValueType::{F16, U8};
        let [r, g, b, a] = layout.channels() else { return false };
        matches!([r.type_at(level), g.type_at(level), b.type_at(level), a.type_at(level)], [U8, U8, U8, U8 | F16])
            && !self.ranges.iter().any(|range| range.is_single())
    }

    /// Copies the voxels that this brick shares with `region` to their places in `values`.
    pub fn copy_to(self, layout: &Layout, key: BrickKey, region: Region, values: &mut [f32]) {
        let Some(overlap) = Overlap::new(key.region(), region, self.ranges.len()) else { return };
        if let Some((colors, last)) = self.planes.split_first_chunk::<{ 3 * BRICK_VOXELS }>()
            && self.is_rgba(layout, key.level)
        {
            return overlap.decode_rgba(bytemuck::cast_ref(colors), last, values);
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

#[cfg(test)]
mod tests {
    use glam::{DAffine3, UVec3};

    use super::*;
    use crate::{Channel, Role};

    #[test]
    fn colours_and_their_opacity_come_back_whole_or_in_part_at_any_level() {
        let channels = Channel::colored(ValueType::U8, &[Role::Density]);
        let layout = Layout::new(UVec3::splat(64), DAffine3::IDENTITY, channels).unwrap();
        let parts = [(8, 8), (7, 9), (15, 9), (0, 10)];
        for (level, is_green_constant) in [(0, false), (1, false), (1, true)] {
            let key = BrickKey { level, at: UVec3::ONE };
            let voxel = |at: UVec3| {
                let green = if is_green_constant { 9 } else { at.y };
                let is_inside = at >> 3 == key.at;
                [at.x, green, at.z, at.dot(UVec3::new(1, 5, 9))].map(|value| (value * u32::from(is_inside)) as f32)
            };
            let values = |region: Region| Vec::from_iter(region.voxels().flat_map(voxel));
            let brick = Brick::pack(&layout, key, &values(key.region()), &[]).unwrap();
            for region in parts.map(|(min, size)| Region::new(level, UVec3::splat(min), UVec3::splat(size))) {
                let mut copied = vec![0.0; 4 * region.count()];
                brick.copy_to(&layout, key, region, &mut copied);
                assert_eq!(copied, values(region), "{region:?}");
            }
        }
    }
}
