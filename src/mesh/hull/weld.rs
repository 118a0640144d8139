//! Joins a mesh along its seams: vertices at one position, and then border vertices that nearly meet.

use std::collections::BTreeMap;

use glam::DVec3;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::FxHashMap;

use super::edges::{Edges, is_proper};
use crate::Bounds;

/// A border vertex moves at most this share of its shortest border edge, so that no border collapses.
const EDGE_SHARE: f64 = 0.25;
/// Nor does it move more than this share of the mesh's diagonal.
const MESH_SHARE: f64 = 1e-3;

/// The triangles, with the vertices at one position replaced by one of them.
pub(super) fn by_position(positions: &[DVec3], triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let mut first_at = FxHashMap::default();
    let mut first =
        |vertex: u32| *first_at.entry(positions[vertex as usize].to_array().map(f64::to_bits)).or_insert(vertex);
    triangles.iter().map(|triangle| triangle.map(&mut first)).collect()
}

/// Replaces border vertices that nearly meet by one of them.
pub(super) fn join_borders(positions: &[DVec3], triangles: &mut [[u32; 3]]) {
    let moves = gather(positions, &border_reaches(positions, triangles));
    for vertex in triangles.as_flattened_mut() {
        *vertex = moves.get(vertex).copied().unwrap_or(*vertex);
    }
}

/// How far each border vertex may move.
fn border_reaches(positions: &[DVec3], triangles: &[[u32; 3]]) -> BTreeMap<u32, f64> {
    let most = MESH_SHARE * Bounds::around(triangles.iter().flatten().map(|&at| positions[at as usize])).diagonal();
    let mut reaches = BTreeMap::new();
    for sides in Edges::new(triangles, |index| is_proper(triangles[index])).iter().filter(|sides| sides.len() == 1) {
        let [from, to] = sides[0].ends.map(|vertex| positions[vertex as usize]);
        for vertex in sides[0].ends {
            let reach = reaches.entry(vertex).or_insert(most);
            *reach = reach.min(EDGE_SHARE * from.distance(to));
        }
    }
    reaches
}

/// Where each border vertex goes. One that others have moved to stays, so moves do not add up.
fn gather(positions: &[DVec3], reaches: &BTreeMap<u32, f64>) -> FxHashMap<u32, u32> {
    let at = |vertex: u32| positions[vertex as usize];
    let tree =
        RTree::bulk_load(reaches.keys().map(|&vertex| GeomWithData::new(at(vertex).to_array(), vertex)).collect());
    let mut moves = FxHashMap::default();
    for (&vertex, &reach) in reaches {
        if moves.contains_key(&vertex) {
            continue;
        }
        for other in tree.locate_within_distance(at(vertex).to_array(), reach * reach).map(|other| other.data) {
            if at(vertex).distance(at(other)) <= reaches[&other] {
                moves.entry(other).or_insert(vertex);
            }
        }
    }
    moves
}
