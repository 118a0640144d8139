//! Thins a shell by letting its faces tilt.
//!
//! The first guess lifts all three corners of a triangle over its highest point. Where the voxels rise and fall, rays
//! then cross much empty space, so each corner comes down again as far as the points around it allow.

use glam::DVec3;
use rayon::prelude::*;

use super::fit::{MIN_VOXELS, Target};
use crate::cage::base_mesh::{BaseMesh, ratio};
use crate::cage::extrude::{Extrusion, Thickness};
use crate::mesh::barycentric;

/// A triangle only tilts if its extrusions lean less than this, so that a point's place over it is plain.
const MIN_COSINE: f64 = 0.97;
/// And if it is this many voxels high on each side, so that it has points all over.
const MIN_WIDTH: f64 = 2.0;
/// More room, in voxels, for what lies between the points under a crease.
const CREASE_MARGIN: f64 = 0.2;
const ROUNDS: usize = 8;

/// The weighted sum of the corners' lengths on one side must reach `length`.
struct Need {
    corners: [u32; 3],
    is_outer: bool,
    weights: DVec3,
    length: f64,
}

fn need(base_mesh: &BaseMesh, extrusions: &[Extrusion], target: &Target, margin: f64) -> Need {
    let corners = base_mesh.triangles[target.triangle as usize];
    let [a, b, c] = base_mesh.corners(target.triangle as usize);
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let height = (target.point - a).dot(normal);
    let mut weights = barycentric([a, b, c], target.point);
    let mut length = 0.0;
    for _ in 0..2 {
        let way: DVec3 = (0..3).map(|n| extrusions[corners[n] as usize].normal * weights[n]).sum();
        length = height / way.dot(normal);
        weights = barycentric([a, b, c], target.point - way * length);
    }
    Need { corners, is_outer: length >= 0.0, weights, length: length.abs() + margin }
}

/// For each vertex, whether all its triangles may tilt.
fn free_vertices(base_mesh: &BaseMesh, extrusions: &[Extrusion], voxel: f64) -> Vec<bool> {
    let mut is_free: Vec<bool> = extrusions.iter().map(|extrusion| extrusion.outward == DVec3::ZERO).collect();
    for (triangle, corners) in base_mesh.triangles.iter().enumerate() {
        let [a, b, c] = base_mesh.corners(triangle);
        let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
        let is_wide = twice_area > MIN_WIDTH * voxel * a.distance(b).max(b.distance(c)).max(c.distance(a));
        if !(is_wide && corners.iter().all(|&corner| extrusions[corner as usize].normal.dot(normal) > MIN_COSINE)) {
            corners.iter().for_each(|&corner| is_free[corner as usize] = false);
        }
    }
    is_free
}

/// Lowers `thickness`, but not below `floor`. Each list of targets comes with its margin in voxels.
pub(in crate::cage) fn tilt(
    base_mesh: &BaseMesh,
    extrusions: &[Extrusion],
    targets: [(&[Target], f64); 2],
    voxel: f64,
    floor: &[Thickness],
    thickness: &mut [Thickness],
) {
    let is_free = free_vertices(base_mesh, extrusions, voxel);
    let counts =
        |target: &&Target| base_mesh.triangles[target.triangle as usize].iter().any(|&at| is_free[at as usize]);
    let needs = targets.into_par_iter().flat_map(|(targets, margin)| {
        targets
            .par_iter()
            .filter(counts)
            .map(move |target| need(base_mesh, extrusions, target, (margin + CREASE_MARGIN) * voxel))
    });
    let needs: Vec<Need> = needs.collect();
    let sides = |all: &[Thickness]| -> Vec<[f64; 2]> {
        all.iter()
            .zip(extrusions)
            .map(|(depth, extrusion)| [depth.inner, depth.outer].map(|share| share * extrusion.fan_length))
            .collect()
    };
    let (mut lengths, floors) = (sides(thickness), sides(floor));
    for _ in 0..ROUNDS {
        // The three corners come down at once, so each may use a third of a point's slack.
        let mut lowest: Vec<[f64; 2]> =
            floors.iter().map(|sides| sides.map(|side| side.max(MIN_VOXELS * voxel))).collect();
        for need in &needs {
            let side = usize::from(need.is_outer);
            let now = DVec3::from(need.corners.map(|corner| lengths[corner as usize][side]));
            let slack = (now.dot(need.weights) - need.length).max(0.0);
            for (&corner, least) in
                need.corners.iter().zip((now - (slack + 1e-6 * voxel) / (3.0 * need.weights)).to_array())
            {
                lowest[corner as usize][side] = lowest[corner as usize][side].max(least);
            }
        }
        lengths
            .iter_mut()
            .zip(lowest)
            .zip(&is_free)
            .filter(|(_, is_free)| **is_free)
            .for_each(|((floor, least), _)| *floor = least);
    }
    for (((result, [inner, outer]), extrusion), _) in
        thickness.iter_mut().zip(lengths).zip(extrusions).zip(is_free).filter(|all| all.1)
    {
        (result.inner, result.outer) = (ratio(inner, extrusion.fan_length), ratio(outer, extrusion.fan_length));
    }
}
