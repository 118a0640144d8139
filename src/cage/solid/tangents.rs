//! A frame at each skin vertex, which turns and grows with its fan. `kernels/geometry/lattice.cuh` does the same for each frame.

use glam::{DMat3, DVec2, DVec3};

use crate::cage::base_mesh::Skin;
use crate::cage::extrude::posts;

/// A vertex in some pose.
#[derive(Clone, Copy)]
pub struct Joint {
    pub position: DVec3,
    /// A tangent, a second one and the normal, each as long as the vertex's girth. Zero if it has no normal.
    pub axes: DMat3,
}

#[derive(Debug)]
pub struct Joints {
    /// For each corner of each fan, its two edges in the tangent plane at rest, each divided by its squared length.
    pub spokes: Vec<Vec<[DVec2; 2]>>,
}

impl Joints {
    pub fn new(skin: &Skin) -> Self {
        let spokes = posts(skin, &skin.rest).into_iter().zip(&skin.fans).map(|(post, fan)| {
            let tangent = post.normal.normalize_or(DVec3::Z).any_orthonormal_vector();
            let spoke = |end: u32| {
                let edge = skin.rest[end as usize] - post.position;
                let flat = DVec2::new(edge.dot(tangent), edge.dot(post.normal.cross(tangent)));
                flat * post.girth / edge.length_squared().max((1e-4 * post.girth).powi(2)).max(f64::MIN_POSITIVE)
            };
            fan.iter().map(|corner| [corner.next, corner.previous].map(spoke)).collect()
        });
        Self { spokes: spokes.collect() }
    }

    /// The tangent is the one that turns the edges at rest most nearly into the posed ones.
    pub fn posed(&self, skin: &Skin, positions: &[DVec3]) -> Vec<Joint> {
        let joints =
            posts(skin, positions).into_iter().zip(skin.fans.iter().zip(&self.spokes)).map(|(post, (fan, spokes))| {
                let ends = fan.iter().flat_map(|corner| [corner.next, corner.previous]).zip(spokes.as_flattened());
                let pull = |(end, spoke): (u32, &DVec2)| {
                    let edge = positions[end as usize] - post.position;
                    edge * spoke.x + edge.cross(post.normal) * spoke.y
                };
                let second = post.normal.cross(ends.map(pull).sum()).normalize_or_zero();
                Joint {
                    position: post.position,
                    axes: DMat3::from_cols(second.cross(post.normal), second, post.normal) * post.girth,
                }
            });
        joints.collect()
    }
}
