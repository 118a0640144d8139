//! How each vertex of a lattice follows the base mesh.

use glam::DVec3;
use rayon::prelude::*;

use super::gradients::{Gradients, LocalDeformation};

/// One base vertex's part in a lattice vertex.
#[derive(Clone, Copy, Debug)]
pub struct Influence {
    pub vertex: u32,
    pub weight: f64,
    /// Its share of the offset from the weighted mean, at rest. Its deformation gradient takes that to the pose.
    pub offset: DVec3,
}

/// For each vertex, its influences. Their weights sum to 1.
#[derive(Debug, Default)]
pub struct Bindings(pub Vec<Vec<Influence>>);

impl Bindings {
    /// `weights` has base vertices and their weights for each point, to any scale.
    pub fn new(rest: &[DVec3], gradients: &Gradients, points: &[DVec3], weights: Vec<Vec<(u32, f64)>>) -> Self {
        let has_gradient = |vertex: u32| !gradients.0[vertex as usize].slopes.is_empty();
        let bind = |(&point, weights): (&DVec3, Vec<(u32, f64)>)| {
            let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
            let offset: DVec3 = weights.iter().map(|&(vertex, weight)| (point - rest[vertex as usize]) * weight).sum();
            // A vertex with no gradient leaves its share to the others.
            let turning: f64 =
                weights.iter().filter(|(vertex, _)| has_gradient(*vertex)).map(|(_, weight)| weight).sum();
            let influence = |&(vertex, weight): &(u32, f64)| {
                let offset = if has_gradient(vertex) { offset * weight / (turning * total) } else { DVec3::ZERO };
                Influence { vertex, weight: weight / total, offset }
            };
            weights.iter().filter(|(_, weight)| *weight > 0.0).map(influence).collect()
        };
        Self(points.par_iter().zip(weights).map(bind).collect())
    }

    pub fn apply(&self, deformations: &[LocalDeformation]) -> Vec<DVec3> {
        let part = |influence: &Influence| {
            let local = &deformations[influence.vertex as usize];
            local.position * influence.weight + local.gradient * influence.offset
        };
        self.0.par_iter().map(|influences| influences.iter().map(part).sum()).collect()
    }
}
