//! Counts a volume's non-zero voxels. The sums are whole numbers, so their order does not matter.

use std::ops::Add;

use glam::{DVec3, U64Vec3};

use super::{Classifier, Layout, Region};

/// How many voxels of a volume are non-zero, and where they lie.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Census {
    /// The voxels with some opacity or, in a scalar volume, with a value other than 0.
    pub voxels: u64,
    /// The mean of their centres in world space, if there are any.
    pub centroid: Option<DVec3>,
    /// The bricks that the volume's file stores, at all levels; `None` unless that is a `.svx` file.
    pub bricks: Option<u64>,
    /// The size of those bricks, uncompressed.
    pub brick_bytes: Option<u64>,
}

/// Some non-zero voxels of the finest level. Those of a full volume of the greatest size sum to less than 2⁶³.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub voxels: u64,
    pub index_sum: U64Vec3,
}

impl Tally {
    /// The non-zero voxels among a region's values.
    pub fn of_values(classifier: &Classifier, region: Region, values: &[f32]) -> Self {
        let count = values.len() / region.count();
        let mut tally = Self::default();
        for (first, row) in region.rows().zip(values.chunks_exact(count * region.size.x as usize)) {
            let (mut voxels, mut x_sum) = (0, 0);
            for (x, voxel) in row.chunks_exact(count).enumerate() {
                let nonzero = u64::from(classifier.is_nonzero(voxel));
                voxels += nonzero;
                x_sum += nonzero * x as u64;
            }
            tally = tally + Self { voxels, index_sum: first.as_u64vec3() * voxels + U64Vec3::X * x_sum };
        }
        tally
    }

    /// All the voxels of a region.
    pub fn of_all(region: Region) -> Self {
        let voxels = region.size.as_u64vec3().element_product();
        Self { voxels, index_sum: (region.min + region.end() - 1).as_u64vec3() * voxels / 2 }
    }

    pub fn census(self, layout: &Layout) -> Census {
        let Self { voxels, index_sum } = self;
        let centroid = layout.world_from_index().transform_point3(index_sum.as_dvec3() / voxels as f64);
        Census { voxels, centroid: (voxels > 0).then_some(centroid), bricks: None, brick_bytes: None }
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { voxels: self.voxels + other.voxels, index_sum: self.index_sum + other.index_sum }
    }
}
