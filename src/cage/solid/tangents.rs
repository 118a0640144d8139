//! A frame at each base vertex, which turns and grows with its fan. `kernels/geometry/lattice.cuh` does the same for
//! each frame.

use glam::{DMat3, DVec2, DVec3};

use crate::cage::base_mesh::BaseMesh;
use crate::cage::extrude::extrusions;

/// A vertex in some pose.
#[derive(Clone, Copy)]
pub struct TangentFrame {
    pub position: DVec3,
    /// A tangent, a second one and the normal, each as long as the vertex's fan length. Zero if it has no normal.
    pub axes: DMat3,
}

#[derive(Debug)]
pub struct TangentFrames {
    /// For each corner of each fan, its two edges in the tangent plane at rest, each divided by its squared length.
    pub spokes: Vec<Vec<[DVec2; 2]>>,
}

impl TangentFrames {
    pub fn new(base_mesh: &BaseMesh) -> Self {
        let spokes = extrusions(base_mesh, &base_mesh.rest).into_iter().zip(&base_mesh.fans).map(|(extrusion, fan)| {
            let tangent = extrusion.normal.normalize_or(DVec3::Z).any_orthonormal_vector();
            let spoke = |end: u32| {
                let edge = base_mesh.rest[end as usize] - extrusion.position;
                let flat = DVec2::new(edge.dot(tangent), edge.dot(extrusion.normal.cross(tangent)));
                flat * extrusion.fan_length
                    / edge.length_squared().max((1e-4 * extrusion.fan_length).powi(2)).max(f64::MIN_POSITIVE)
            };
            fan.iter().map(|corner| [corner.next, corner.previous].map(spoke)).collect()
        });
        Self { spokes: spokes.collect() }
    }

    /// The tangent is the one that turns the edges at rest most nearly into the posed ones.
    pub fn posed(&self, base_mesh: &BaseMesh, positions: &[DVec3]) -> Vec<TangentFrame> {
        let tangent_frames = extrusions(base_mesh, positions)
            .into_iter()
            .zip(base_mesh.fans.iter().zip(&self.spokes))
            .map(|(extrusion, (fan, spokes))| {
                let ends = fan.iter().flat_map(|corner| [corner.next, corner.previous]).zip(spokes.as_flattened());
                let pull = |(end, spoke): (u32, &DVec2)| {
                    let edge = positions[end as usize] - extrusion.position;
                    edge * spoke.x + edge.cross(extrusion.normal) * spoke.y
                };
                let second = extrusion.normal.cross(ends.map(pull).sum()).normalize_or_zero();
                TangentFrame {
                    position: extrusion.position,
                    axes: DMat3::from_cols(second.cross(extrusion.normal), second, extrusion.normal)
                        * extrusion.fan_length,
                }
            });
        tangent_frames.collect()
    }
}
