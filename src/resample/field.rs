//! A share of a displacement field on a target's grid. Each voxel is a piece of its own, so nothing is approximated.

use std::sync::Arc;

use glam::{DAffine3, DMat3, IVec3, UVec3};

use super::Extent;
use super::warp::{Claims, Piece};
use crate::Region;
use crate::mesh::Field;

pub struct FieldWarp {
    pub field: Arc<Field>,
    /// From 0 at rest to 1.
    pub share: f64,
    pub mesh_from_target: DAffine3,
}

impl FieldWarp {
    /// The field's own box, as nothing beyond that moves.
    pub fn extent(&self) -> Extent {
        let (indices, mesh_from_index) = self.field.extent();
        let centres = indices.padded(glam::DVec3::splat(-0.499));
        let bounds = centres.transformed(&(self.mesh_from_target.inverse() * mesh_from_index));
        Extent { bounds, voxels: (bounds.max - bounds.min).element_product() }
    }

    /// Without `gradients`, a piece is right only at its own voxel.
    pub fn claims(&self, first: IVec3, size: UVec3, gradients: bool) -> Claims {
        let piece = |at: UVec3| {
            let voxel = first + at.as_ivec3();
            let point = self.mesh_from_target.transform_point3(voxel.as_dvec3());
            let end = self.field.end_of(point, self.share);
            let mut rest_from_posed = DMat3::IDENTITY;
            if gradients {
                let gradient = self.field.gradient(end);
                rest_from_posed =
                    (DMat3::IDENTITY + gradient) * (DMat3::IDENTITY + gradient * (1.0 - self.share)).inverse();
            }
            let matrix = rest_from_posed * self.mesh_from_target.matrix3;
            let rest = point + self.share * self.field.at(end);
            Piece::of_voxel(voxel, DAffine3::from_mat3_translation(matrix, rest - matrix * voxel.as_dvec3()))
        };
        let pieces: Vec<Piece> = Region::new(0, UVec3::ZERO, size).voxels().map(piece).collect();
        Claims { owners: (0..pieces.len() as u32).collect(), pieces }
    }
}
