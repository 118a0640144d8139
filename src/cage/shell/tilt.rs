//! Thins a shell by letting its faces tilt.
//!
//! The first guess lifts all three corners of a triangle over its highest point. Where the voxels rise and fall, rays
//! then cross much empty space, so each corner comes down again as far as the points around it allow.

use glam::DVec3;
use rayon::prelude::*;

use super::fit::{LEAST_VOXELS, Target};
use crate::cage::base_mesh::{Skin, ratio};
use crate::cage::extrude::{Post, Thickness};
use crate::mesh::barycentric;

/// A triangle only tilts if its posts lean less than this, so that a point's place over it is plain.
const LEAST_COSINE: f64 = 0.97;
/// And if it is this many voxels high on each side, so that it has points all over.
const LEAST_WIDTH: f64 = 2.0;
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

fn need(skin: &Skin, posts: &[Post], target: &Target, margin: f64) -> Need {
    let (corners, [a, b, c]) = (skin.triangles[target.triangle as usize], skin.corners(target.triangle as usize));
    let normal = (b - a).cross(c - a).normalize_or_zero();
    let (height, mut weights, mut length) = ((target.point - a).dot(normal), barycentric([a, b, c], target.point), 0.0);
    for _ in 0..2 {
        let way: DVec3 = (0..3).map(|n| posts[corners[n] as usize].normal * weights[n]).sum();
        length = height / way.dot(normal);
        weights = barycentric([a, b, c], target.point - way * length);
    }
    Need { corners, is_outer: length >= 0.0, weights, length: length.abs() + margin }
}

/// For each vertex, whether all its triangles may tilt.
fn free_vertices(skin: &Skin, posts: &[Post], voxel: f64) -> Vec<bool> {
    let mut is_free: Vec<bool> = posts.iter().map(|post| post.outward == DVec3::ZERO).collect();
    for (triangle, corners) in skin.triangles.iter().enumerate() {
        let [a, b, c] = skin.corners(triangle);
        let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
        let is_wide = twice_area > LEAST_WIDTH * voxel * a.distance(b).max(b.distance(c)).max(c.distance(a));
        if !(is_wide && corners.iter().all(|&corner| posts[corner as usize].normal.dot(normal) > LEAST_COSINE)) {
            corners.iter().for_each(|&corner| is_free[corner as usize] = false);
        }
    }
    is_free
}

/// Lowers `thickness`, but not below `floor`. Each list of targets comes with its margin in voxels.
pub(in crate::cage) fn tilt(
    skin: &Skin,
    posts: &[Post],
    targets: [(&[Target], f64); 2],
    voxel: f64,
    floor: &[Thickness],
    thickness: &mut [Thickness],
) {
    let is_free = free_vertices(skin, posts, voxel);
    let counts = |target: &&Target| skin.triangles[target.triangle as usize].iter().any(|&at| is_free[at as usize]);
    let needs = targets.into_par_iter().flat_map(|(targets, margin)| {
        targets.par_iter().filter(counts).map(move |target| need(skin, posts, target, (margin + CREASE_MARGIN) * voxel))
    });
    let needs: Vec<Need> = needs.collect();
    let sides = |all: &[Thickness]| -> Vec<[f64; 2]> {
        all.iter().zip(posts).map(|(depth, post)| [depth.inner, depth.outer].map(|share| share * post.girth)).collect()
    };
    let (mut lengths, floors) = (sides(thickness), sides(floor));
    for _ in 0..ROUNDS {
        // The three corners come down at once, so each may use a third of a point's slack.
        let mut lowest: Vec<[f64; 2]> =
            floors.iter().map(|sides| sides.map(|side| side.max(LEAST_VOXELS * voxel))).collect();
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
    for (((result, [inner, outer]), post), _) in
        thickness.iter_mut().zip(lengths).zip(posts).zip(is_free).filter(|all| all.1)
    {
        (result.inner, result.outer) = (ratio(inner, post.girth), ratio(outer, post.girth));
    }
}
