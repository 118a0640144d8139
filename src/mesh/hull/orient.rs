//! Chooses the triangles that bound a mesh, and the way that each of them faces.

use disjoint::DisjointSet;
use glam::DVec3;
use rayon::prelude::*;

use super::Use;
use super::edges::{Edges, is_proper};
use super::sets::set_numbers;
use crate::mesh::area;

/// Makes triangles that are alone on an edge wind alike. Each patch so joined faces as most of its area did.
pub(super) fn orient(positions: &[DVec3], triangles: &[[u32; 3]], part_of_vertex: &[u32]) -> Vec<Use> {
    let kept = without_repeats(triangles, part_of_vertex);
    let faces = set_numbers(&join_faces(triangles, &kept));
    let place = |index: usize| {
        let [front, back] = [0, 1].map(|face| faces[2 * index + face]);
        (front.min(back) as usize, if front < back { 1.0 } else { -1.0 })
    };
    let mut votes = vec![0.0; faces.len()];
    for (index, triangle) in triangles.iter().enumerate() {
        let (patch, way) = place(index);
        votes[patch] += way * area(triangle.map(|vertex| positions[vertex as usize]));
    }
    let decide = |index| match place(index) {
        _ if !kept[index] => Use::Spare,
        (patch, way) if (votes[patch] >= 0.0) == (way > 0.0) => Use::Forward,
        _ => Use::Reversed,
    };
    (0..triangles.len()).map(decide).collect()
}

/// Triangle n has the faces 2n and 2n + 1. Those on the same side of a patch end up in one set.
fn join_faces(triangles: &[[u32; 3]], kept: &[bool]) -> DisjointSet {
    let mut faces = DisjointSet::with_len(2 * triangles.len());
    for sides in Edges::new(triangles, |index| kept[index]).iter() {
        let [a, b] = sides else { continue };
        let front = 2 * a.triangle as usize;
        let beside = 2 * b.triangle as usize + usize::from(a.rising == b.rising);
        // The edge that closes a Möbius strip stays a border.
        if !faces.is_joined(front, beside ^ 1) {
            faces.join(front, beside);
            faces.join(front ^ 1, beside ^ 1);
        }
    }
    faces
}

/// Keeps one of the triangles over the same vertices.
///
/// Two that lie back to back are the wall between two solids, and both go; unless their whole part is two-sided.
fn without_repeats(triangles: &[[u32; 3]], part_of_vertex: &[u32]) -> Vec<bool> {
    let entry = |(index, &[a, b, c]): (usize, &[u32; 3])| {
        let mut vertices = [a, b, c];
        vertices.sort_unstable();
        (vertices, (a < b) ^ (b < c) ^ (c < a), index as u32)
    };
    let mut sorted: Vec<_> =
        triangles.iter().enumerate().filter(|(_, triangle)| is_proper(**triangle)).map(entry).collect();
    sorted.par_sort_unstable();
    let groups = || {
        let repeats = sorted.chunk_by(|a, b| a.0 == b.0);
        repeats.map(|same| {
            (part_of_vertex[same[0].0[0] as usize] as usize, same[0].1 == same[same.len() - 1].1, same[0].2)
        })
    };
    let mut has_one_sided = vec![false; part_of_vertex.len()];
    groups().for_each(|(part, one_sided, _)| has_one_sided[part] |= one_sided);
    let mut kept = vec![false; triangles.len()];
    groups().for_each(|(part, one_sided, index)| kept[index as usize] = one_sided || !has_one_sided[part]);
    kept
}
