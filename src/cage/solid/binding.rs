//! How each vertex of a lattice follows the base mesh.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::tangents::TangentFrame;

/// One base vertex's part in a lattice vertex.
#[derive(Clone, Copy, Debug)]
pub struct Influence {
    pub vertex: u32,
    pub weight: f64,
    /// Its share of the offset from the weighted mean, along its own axes.
    pub offset: DVec3,
}

/// For each vertex, its influences. Their weights sum to 1.
#[derive(Debug, Default)]
pub struct Bindings(pub Vec<Vec<Influence>>);

impl Bindings {
    /// `weights` has base vertices and their weights for each point, to any scale.
    pub fn new(rest: &[TangentFrame], points: &[DVec3], weights: Vec<Vec<(u32, f64)>>) -> Self {
        let inverse = |tangents: &TangentFrame| Some(tangents.axes.inverse()).filter(DMat3::is_finite);
        let inverses: Vec<Option<DMat3>> = rest.iter().map(inverse).collect();
        let bind = |(&point, weights): (&DVec3, Vec<(u32, f64)>)| {
            let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
            let offset: DVec3 =
                weights.iter().map(|&(vertex, weight)| (point - rest[vertex as usize].position) * weight).sum();
            // A vertex with no axes leaves its share to the others.
            let turning: f64 =
                weights.iter().filter(|(vertex, _)| inverses[*vertex as usize].is_some()).map(|w| w.1).sum();
            let influence = |&(vertex, weight): &(u32, f64)| {
                let offset = inverses[vertex as usize]
                    .map_or(DVec3::ZERO, |inverse| inverse * offset * weight / (turning * total));
                Influence { vertex, weight: weight / total, offset }
            };
            weights.iter().filter(|(_, weight)| *weight > 0.0).map(influence).collect()
        };
        Self(points.par_iter().zip(weights).map(bind).collect())
    }

    pub fn apply(&self, tangent_frames: &[TangentFrame]) -> Vec<DVec3> {
        let part = |influence: &Influence| {
            let tangents = &tangent_frames[influence.vertex as usize];
            tangents.position * influence.weight + tangents.axes * influence.offset
        };
        self.0.par_iter().map(|influences| influences.iter().map(part).sum()).collect()
    }
}
