//! A displacement field, as a registration gives it: the point x shows what lay at x + u(x) at rest.

mod lattice;

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, UVec3, Vec3};

use super::Tetrahedra;
use crate::{Animation, Bounds, Result};

/// Vectors on a grid. As in ITK, they are trilinear, hold to the faces of the grid's box, and are 0 beyond it.
pub(crate) struct Field {
    size: UVec3,
    world_from_index: DAffine3,
    index_from_world: DAffine3,
    /// With x changing fastest.
    vectors: Vec<Vec3>,
}

impl Field {
    pub fn new(size: UVec3, world_from_index: DAffine3, vectors: Vec<Vec3>) -> Self {
        assert_eq!(vectors.len() as u64, size.as_u64vec3().element_product());
        Self { size, world_from_index, index_from_world: world_from_index.inverse(), vectors }
    }

    /// Its box in its own indices, and the way from those to the world.
    pub fn extent(&self) -> (Bounds, DAffine3) {
        (Bounds { min: DVec3::splat(-0.5), max: self.size.as_dvec3() - 0.5 }, self.world_from_index)
    }

    /// Its size, and its vectors with x changing fastest.
    pub fn vectors(&self) -> (UVec3, &[Vec3]) {
        (self.size, &self.vectors)
    }

    #[inline]
    fn node(&self, at: UVec3) -> DVec3 {
        let [size, at] = [self.size, at].map(|vector| vector.as_usizevec3());
        self.vectors[at.x + size.x * (at.y + size.y * at.z)].as_dvec3()
    }

    /// Beyond the outer nodes it holds.
    #[inline]
    fn at_index(&self, index: DVec3) -> DVec3 {
        let last = self.size - 1;
        let index = index.clamp(DVec3::ZERO, last.as_dvec3());
        let (low, high) = (index.as_uvec3(), (index.as_uvec3() + 1).min(last));
        let share = index - low.as_dvec3();
        let row = |y, z| self.node(UVec3::new(low.x, y, z)).lerp(self.node(UVec3::new(high.x, y, z)), share.x);
        let slice = |z| row(low.y, z).lerp(row(high.y, z), share.y);
        slice(low.z).lerp(slice(high.z), share.z)
    }

    fn index_of(&self, point: DVec3) -> Option<DVec3> {
        let (index, Bounds { min, max }) = (self.index_from_world.transform_point3(point), self.extent().0);
        (index.cmpge(min) & index.cmplt(max)).all().then_some(index)
    }

    pub fn at(&self, point: DVec3) -> DVec3 {
        self.index_of(point).map_or(DVec3::ZERO, |index| self.at_index(index))
    }

    /// By central differences between its nodes, and one-sided ones at its faces.
    pub fn gradient(&self, point: DVec3) -> DMat3 {
        let Some(index) = self.index_of(point) else { return DMat3::ZERO };
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let end = |step: f64| (index + step * DVec3::AXES[axis]).clamp(DVec3::ZERO, (self.size - 1).as_dvec3());
            let (from, to) = (end(-1.0), end(1.0));
            (self.at_index(to) - self.at_index(from)) / (to - from)[axis].max(f64::MIN_POSITIVE)
        });
        DMat3::from_cols(x, y, z) * self.index_from_world.matrix3
    }

    /// Each point runs straight from rest to its end. This is the end of the one that is at `point` after a share of
    /// that way, by Newton's method.
    pub fn end_of(&self, point: DVec3, share: f64) -> DVec3 {
        const ROUNDS: usize = 16;
        let mut end = point;
        for _ in 0..if share < 1.0 { ROUNDS } else { 0 } {
            let miss = end + (1.0 - share) * self.at_index(self.index_from_world.transform_point3(end)) - point;
            let slope = DMat3::IDENTITY + self.gradient(end) * (1.0 - share);
            let step = if slope.determinant() > 0.1 { slope.inverse() * miss } else { 0.5 * miss };
            end -= step;
            if self.index_from_world.transform_vector3(step).length() < 1e-5 {
                break;
            }
        }
        end
    }

    /// A lattice that follows it to a quarter of a voxel, from rest at frame 0 to all of it at frame 1.
    pub fn into_animation(self, voxel_from_world: DMat3) -> Result<Animation> {
        let (indices, cells) = lattice::fit(&self, voxel_from_world);
        let after: Vec<DVec3> = indices.iter().map(|&index| self.world_from_index.transform_point3(index)).collect();
        let rest = after.iter().zip(&indices).map(|(end, &index)| end + self.at_index(index)).collect();
        let animation = Animation::before_and_after(rest, cells, after)?;
        Ok(animation.map_tetrahedra(|tetrahedra| Tetrahedra { field: Some(Arc::new(self)), ..tetrahedra }))
    }
}
