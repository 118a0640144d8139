//! Gives each triangle that a rig's voxels were made from an owner on the base mesh, which may be a simpler one.

use glam::DVec3;
use rayon::prelude::*;

use crate::cage::base_mesh::BaseMesh;
use crate::cage::bvh::{Bvh, NOT_FOUND};
use crate::mesh::Rigged;
use crate::{Animation, Mesh};

/// A triangle that faces the other way counts as further by this share of the mesh's diagonal. Simplifying a mesh moves
/// it by less.
const FACING_AWAY: f64 = 0.01;

/// For each triangle of `detailed`, one of the base mesh; `None` unless both are that rig in its bind pose.
pub fn owners(detailed: &Mesh, base_mesh: &BaseMesh, animation: &Animation) -> Option<Vec<u32>> {
    let is_same = |rigged: &&Rigged| rigged.stencil.is_none() && detailed.positions() == animation.rest().positions();
    let rig = &animation.rigged().filter(is_same)?.rig;
    let mut members = vec![Vec::new(); rig.parts.len().max(1)];
    for (triangle, corners) in (0..).zip(&base_mesh.triangles) {
        members[animation.part_of(corners.map(|vertex| base_mesh.sources[vertex as usize])) as usize].push(triangle);
    }
    let parts: Vec<Bvh> = members.into_par_iter().map(|triangles| base_mesh.pieces.bvh(triangles)).collect();
    // A part may have no triangle of its own, if it was welded to another or simplified away.
    let halves = [0..base_mesh.first_hidden, base_mesh.first_hidden..base_mesh.triangles.len()];
    let halves = halves.map(|half| base_mesh.pieces.bvh(half.map(|triangle| triangle as u32)));
    let penalty = FACING_AWAY * base_mesh.bounds().diagonal();
    let owner = |&corners: &[u32; 3]| {
        let part = animation.part_of(corners);
        let is_hidden = animation.hidden().contains(&part);
        let [a, b, c] = corners.map(|vertex| detailed.positions()[vertex as usize]);
        let normal = (b - a).cross(c - a);
        let faces_away = |[p, q, r]: [DVec3; 3]| ((q - p).cross(r - p).dot(normal) < 0.0).then_some(penalty);
        let nearest = |among: &Bvh| among.nearest_with((a + b + c) / 3.0, faces_away, NOT_FOUND).1;
        let searched = [&parts[part as usize], &halves[usize::from(is_hidden)], &halves[usize::from(!is_hidden)]];
        let is_alike = |&found: &u32| found != NOT_FOUND.1 && (found as usize >= base_mesh.first_hidden) == is_hidden;
        searched[..2].iter().map(|among| nearest(among)).find(is_alike).unwrap_or_else(|| nearest(searched[2]))
    };
    Some(detailed.triangles().par_iter().map(owner).collect())
}
