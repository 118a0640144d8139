//! Tells a frame whose vertices have changed places from one whose faces are only reordered, or split another way.

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::mesh::obj::Geometry;

/// Splitting faces another way does not grow the surface by this factor, both at rest and in a pose.
const MAX_GROWTH: f64 = 1.15;

/// For two files of as many vertices, whose faces use only those. Faces that make another number of triangles are not
/// those of the rest pose renumbered, and say nothing.
pub(super) fn is_renumbered(rest: &Geometry, frame: &Geometry) -> bool {
    if rest.triangle_count() != frame.triangle_count() || rest.faces().eq(frame.faces()) {
        return false;
    }
    // In a mesh as small as a box, most pairs of vertices are neighbours by chance.
    let grows = |own: &Geometry, other: &Geometry| area(other, &own.positions) > MAX_GROWTH * area(own, &own.positions);
    loses_neighbours(rest, frame) || (grows(rest, frame) && grows(frame, rest))
}

/// However a polygon is split, each of its corners keeps the two beside it.
fn loses_neighbours(rest: &Geometry, frame: &Geometry) -> bool {
    let [before, after] = [rest, frame].map(edges);
    let neighbours = |edges: &mut dyn Iterator<Item = &[u32; 2]>| {
        let mut counts = vec![0; rest.positions.len()];
        edges.flatten().for_each(|&vertex| counts[vertex as usize] += 1);
        counts
    };
    let kept = neighbours(&mut before.intersection(&after));
    let counts = neighbours(&mut before.iter()).into_iter().zip(neighbours(&mut after.iter()));
    counts.zip(kept).any(|((before, after), kept)| kept < before.min(after).min(2))
}

fn edges(geometry: &Geometry) -> FxHashSet<[u32; 2]> {
    let sides = geometry.faces().flat_map(|face| face.iter().zip(face.iter().cycle().skip(1)));
    sides.filter(|(a, b)| a != b).map(|(&a, &b)| [a.min(b), a.max(b)]).collect()
}

/// Twice that of some faces, with their vertices at these positions.
fn area(geometry: &Geometry, positions: &[DVec3]) -> f64 {
    let of_face = |face: &[u32]| {
        let arm = |corner: u32| positions[corner as usize] - positions[face[0] as usize];
        face.windows(2).map(|side| arm(side[0]).cross(arm(side[1]))).sum::<DVec3>().length()
    };
    geometry.faces().map(of_face).sum()
}

/// For two files in which each corner is a vertex. Corners may meet or part, which changes the number of points.
pub(super) fn is_reordered(rest: &Geometry, frame: &Geometry) -> bool {
    let [before, after] = [rest, frame].map(|geometry| {
        let mut numbers = FxHashMap::default();
        let number = |at: &DVec3| {
            let next = numbers.len();
            *numbers.entry(at.to_array().map(f64::to_bits)).or_insert(next)
        };
        Vec::from_iter(geometry.positions.iter().map(number))
    });
    before.iter().max() == after.iter().max() && before != after
}
