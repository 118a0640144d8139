//! The deformation gradient at each base vertex. `kernels/geometry/lattice.cuh` finds the same for each frame.
//!
//! Along the surface it is fitted to the vertex's fan. Across the surface it follows short chords through the piece, so
//! it is exact under any affine motion, and mirrors too. A sheet has no chord, and takes its normal instead.

use glam::{DMat2, DMat3, DVec2, DVec3};
use rayon::prelude::*;

use crate::cage::base_mesh::BaseMesh;
use crate::cage::extrude::{Extrusion, extrusions};
use crate::mesh::{area, barycentric};

/// Chords fan out this far from the normal, as a tangent. A straight one could run the length of a limb.
const SPREAD: f64 = 1.2;
/// A chord counts if it leads this steeply into the piece, as a sine,
const MIN_STEEPNESS: f64 = 0.3;
/// and this share of the mesh's diagonal deep. In f32, its direction is then right to about 10⁻⁴.
const MIN_DEPTH: f64 = 1e-3;
/// An edge shorter than this share of its fan's length counts no more for that.
const SHORT_EDGE: f64 = 0.02;

/// A vertex in some pose.
#[derive(Clone, Copy)]
pub struct LocalDeformation {
    pub position: DVec3,
    /// Takes a vector at rest to the pose.
    pub gradient: DMat3,
}

/// The gradient is the sum of some posed vectors, each times its slope.
#[derive(Clone, Debug, Default)]
pub struct Stencil {
    /// For the vectors to these vertices. There is none if the fan has no area.
    pub slopes: Vec<(u32, DVec3)>,
    /// For the normal, as long as the fan length.
    pub normal_slope: DVec3,
}

#[derive(Debug)]
pub struct Gradients(pub Vec<Stencil>);

impl Gradients {
    pub fn new(base_mesh: &BaseMesh, users: &[Vec<u32>]) -> Self {
        let extrusions = extrusions(base_mesh, &base_mesh.rest).into_par_iter().enumerate();
        let stencil = |(vertex, extrusion)| stencil(base_mesh, vertex, &extrusion, &users[vertex]).unwrap_or_default();
        Self(extrusions.map(stencil).collect())
    }

    pub fn posed(&self, base_mesh: &BaseMesh, positions: &[DVec3]) -> Vec<LocalDeformation> {
        let posed = |(Extrusion { position, normal, fan_length, .. }, stencil): (Extrusion, &Stencil)| {
            let terms = stencil.slopes.iter().map(|&(other, slope)| outer(positions[other as usize] - position, slope));
            LocalDeformation {
                position,
                gradient: terms.fold(outer(normal * fan_length, stencil.normal_slope), |a, b| a + b),
            }
        };
        extrusions(base_mesh, positions).into_iter().zip(&self.0).map(posed).collect()
    }
}

fn outer(column: DVec3, row: DVec3) -> DMat3 {
    DMat3::from_cols(column * row.x, column * row.y, column * row.z)
}

/// `users` are the vertex's triangles.
fn stencil(base_mesh: &BaseMesh, vertex: usize, extrusion: &Extrusion, users: &[u32]) -> Option<Stencil> {
    let offset = |other: u32| base_mesh.rest[other as usize] - extrusion.position;
    let far_side = far_side(base_mesh, extrusion, users);
    let across = match &far_side[..] {
        [] => extrusion.normal * extrusion.fan_length,
        weights => weights.iter().map(|&(other, weight)| offset(other) * weight).sum(),
    };
    let (tangent, second) = extrusion.normal.try_normalize()?.any_orthonormal_pair();
    let duals = DMat3::from_cols(tangent, second, across).inverse().transpose();

    let mut ring: Vec<u32> = base_mesh.fans[vertex].iter().flat_map(|corner| [corner.next, corner.previous]).collect();
    ring.sort_unstable();
    ring.dedup();
    let flat = |other: u32| DVec2::new(duals.x_axis.dot(offset(other)), duals.y_axis.dot(offset(other)));
    let weight = |other: u32| (offset(other).length_squared() + (SHORT_EDGE * extrusion.fan_length).powi(2)).recip();
    let square =
        |&other: &u32| DMat2::from_cols(flat(other) * flat(other).x, flat(other) * flat(other).y) * weight(other);
    let moments: DMat2 = ring.iter().map(square).sum();
    let inverse = Some(moments).filter(|moments| moments.determinant() > 1e-8)?.inverse();
    let slope = |other: u32| (other, duals * (inverse * flat(other) * weight(other)).extend(0.0));
    let mut slopes: Vec<(u32, DVec3)> = ring.into_iter().map(slope).collect();

    let rises = slopes.iter().map(|&(other, slope)| slope * duals.z_axis.dot(offset(other)));
    let slope_across = duals.z_axis - rises.sum::<DVec3>();
    slopes.extend(far_side.iter().map(|&(other, weight)| (other, slope_across * weight)));
    Some(Stencil { slopes, normal_slope: if far_side.is_empty() { slope_across } else { DVec3::ZERO } })
}

/// A point within the piece, behind a vertex, as the weights of other vertices; none if there is no such point.
fn far_side(base_mesh: &BaseMesh, extrusion: &Extrusion, users: &[u32]) -> Vec<(u32, f64)> {
    let pieces = &base_mesh.pieces;
    let largest = users.iter().copied().max_by_key(|&triangle| area(pieces.corners(triangle)).to_bits());
    let Some((triangle, normal)) = largest.zip(extrusion.normal.try_normalize()) else { return Vec::new() };
    // The piece may be wound the other way, if it is a soup.
    let inward = normal * -normal.dot(pieces.normal(triangle)).signum();
    let (tangent, second) = inward.any_orthonormal_pair();
    let directions = [DVec3::ZERO, tangent, -tangent, second, -second].map(|aside| inward + SPREAD * aside);
    let entering = directions.into_iter().filter(|direction| direction.dot(pieces.normal(triangle)) < -0.1);
    let mut weights: Vec<(u32, f64)> = Vec::new();
    for chord in entering.filter_map(|direction| pieces.chord(triangle, Some(extrusion.position), direction)) {
        let (depth, length) = ((chord.to - extrusion.position).dot(inward), chord.to.distance(extrusion.position));
        if depth > (MIN_STEEPNESS * length).max(MIN_DEPTH * base_mesh.bounds().diagonal()) {
            let shares = barycentric(pieces.corners(chord.triangle), chord.to) / length.powi(3);
            weights.extend(pieces.triangles[chord.triangle as usize].into_iter().zip(shares.to_array()));
        }
    }
    weights.sort_by_key(|&(other, _)| other);
    let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
    let merged = |same: &[(u32, f64)]| (same[0].0, same.iter().map(|(_, weight)| weight / total).sum());
    weights.chunk_by(|a, b| a.0 == b.0).map(merged).collect()
}
