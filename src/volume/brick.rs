//! One stored brick: 8³ voxels in their channels' own types, with the range of each channel.

use glam::UVec3;

use super::{BRICK_VOXELS, BrickKey, Layout, Region, ValueRange};

/// The voxels of one octree node.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Brick {
    /// For each channel, its range over the node's voxels at this level and every finer one.
    pub ranges: Box<[ValueRange]>,
    /// One plane of 8³ little-endian values a channel. A channel whose range is a single value has no plane.
    pub planes: Box<[u8]>,
}

impl Brick {
    /// Rounds 8³ voxels to their channels' types and packs them; `None` if all are 0.
    ///
    /// `finer` bounds the levels below, and is empty at level 0. Voxels beyond the volume's edge are ignored.
    pub fn pack(layout: &Layout, key: BrickKey, values: &mut [f32], finer: &[ValueRange]) -> Option<Self> {
        let count = layout.channels().len();
        let (whole, inside) = (key.region(), key.region_in(layout)?);
        let mut planes = Vec::new();
        let mut ranges = Vec::with_capacity(count);
        for (index, channel) in layout.channels().iter().enumerate() {
            let value_type = channel.type_at(key.level);
            let mut range = finer.get(index).copied().unwrap_or(ValueRange::NONE);
            for row in inside.rows() {
                let row = &mut values[whole.offset(row) * count..][..inside.size.x as usize * count];
                for value in row.iter_mut().skip(index).step_by(count) {
                    *value = value_type.nearest(*value);
                    range = range.union(ValueRange::only(*value));
                }
            }
            if range.min != range.max {
                value_type.encode(values.iter().skip(index).step_by(count).copied(), &mut planes);
            }
            ranges.push(range);
        }
        let occupied = ranges.iter().any(|&range| range != ValueRange::default());
        occupied.then(|| Self { ranges: ranges.into(), planes: planes.into() })
    }

    /// Copies the voxels that this brick shares with `region` to their places in `values`.
    pub fn copy_to(&self, layout: &Layout, key: BrickKey, region: Region, values: &mut [f32]) {
        let whole = key.region();
        let Some(shared) = whole.clipped(region.min.as_ivec3(), region.size) else { return };
        let count = self.ranges.len();
        let mut planes = &self.planes[..];
        for (index, (channel, range)) in layout.channels().iter().zip(&self.ranges).enumerate() {
            let value_type = channel.type_at(key.level);
            let stored = if range.min == range.max { 0 } else { BRICK_VOXELS * value_type.bytes() };
            let (plane, rest) = planes.split_at(stored);
            planes = rest;
            for z in shared.min.z..shared.end().z {
                for y in shared.min.y..shared.end().y {
                    let first = UVec3::new(shared.min.x, y, z);
                    let row = &mut values[region.offset(first) * count..][..shared.size.x as usize * count];
                    let row = row.chunks_exact_mut(count).map(|voxel| &mut voxel[index]);
                    match plane {
                        [] => row.for_each(|value| *value = range.min),
                        _ => value_type.decode(&plane[whole.offset(first) * value_type.bytes()..], row),
                    }
                }
            }
        }
    }
}
