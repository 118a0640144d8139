//! Turns a mesh as users bring it into one that extrudes without cracks.

use glam::DVec3;
use rstar::{AABB, RTree, primitives::GeomWithData};
use rustc_hash::FxHashMap;

use crate::Bounds;
use crate::mesh::set_numbers;

/// A vertex this close to an edge, as a share of the mesh's diagonal, lies on it.
const JUNCTION_TOLERANCE: f64 = 1e-5;

pub(super) type Triangle = [u32; 3];
/// Two vertices, the lower first.
pub(super) type Edge = [u32; 2];

pub(super) fn edge(a: u32, b: u32) -> Edge {
    [a.min(b), a.max(b)]
}

/// A triangle's edges, in its own direction.
pub(super) fn sides([a, b, c]: Triangle) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// The triangles on each edge.
pub(super) fn triangles_by_edge(triangles: &[Triangle]) -> FxHashMap<Edge, Vec<u32>> {
    let mut by_edge: FxHashMap<Edge, Vec<u32>> = FxHashMap::default();
    for (index, &triangle) in (0..).zip(triangles) {
        sides(triangle).into_iter().for_each(|[a, b]| by_edge.entry(edge(a, b)).or_default().push(index));
    }
    by_edge
}

/// Drops collapsed and repeated triangles, closes T-junctions and winds everything one way.
/// The result does not depend on the order of the faces.
pub(super) fn repair(positions: &[DVec3], triangles: Vec<Triangle>) -> Vec<Triangle> {
    let mut triangles = distinct(split_junctions(positions, distinct(triangles)));
    orient(positions, &mut triangles);
    for triangle in &mut triangles {
        let lowest = (0..3).min_by_key(|&corner| triangle[corner]).unwrap_or(0);
        triangle.rotate_left(lowest);
    }
    triangles
}

/// For each triangle, a number for the solid that it bounds; `None` if it is on a sheet.
///
/// A solid is joined by edges that have two triangles, and has no border of its own.
pub(super) fn solids(triangles: &[Triangle]) -> Vec<Option<u32>> {
    let by_edge = triangles_by_edge(triangles);
    let mut sets = disjoint::DisjointSet::with_len(triangles.len());
    for users in by_edge.values().filter(|users| users.len() == 2) {
        sets.join(users[0] as usize, users[1] as usize);
    }
    let numbers = set_numbers(&sets);
    let mut is_open = vec![false; triangles.len()];
    for users in by_edge.values().filter(|users| users.len() != 2) {
        let mut met: Vec<u32> = users.iter().map(|&user| numbers[user as usize]).collect();
        met.sort_unstable();
        met.chunk_by(|a, b| a == b).for_each(|same| is_open[same[0] as usize] |= same.len() % 2 == 1);
    }
    numbers.into_iter().map(|number| (!is_open[number as usize]).then_some(number)).collect()
}

fn distinct(mut triangles: Vec<Triangle>) -> Vec<Triangle> {
    let sorted = |&triangle: &Triangle| {
        let mut corners = triangle;
        corners.sort_unstable();
        corners
    };
    triangles.retain(|&[a, b, c]| a != b && b != c && c != a);
    triangles.sort_by_key(sorted);
    triangles.dedup_by_key(|triangle| sorted(triangle));
    triangles
}

/// Splits each border edge at the border vertices that lie on it, so that both sides share their prisms' walls.
fn split_junctions(positions: &[DVec3], mut pending: Vec<Triangle>) -> Vec<Triangle> {
    let mut junctions = find_junctions(positions, &pending);
    let mut done = Vec::with_capacity(pending.len());
    while let Some(mut triangle) = pending.pop() {
        let split = (0..3).find_map(|side| Some((side, junctions.remove(&sides(triangle)[side])?)));
        let Some((side, between)) = split else {
            done.push(triangle);
            continue;
        };
        triangle.rotate_left(side);
        let chain: Vec<u32> = [&triangle[..1], &between, &triangle[1..2]].concat();
        pending.extend(chain.windows(2).map(|pair| [pair[0], pair[1], triangle[2]]));
    }
    done
}

/// For each directed border edge, the border vertices on it, in order.
fn find_junctions(positions: &[DVec3], triangles: &[Triangle]) -> FxHashMap<[u32; 2], Vec<u32>> {
    let by_edge = triangles_by_edge(triangles);
    let is_border = |&[a, b]: &[u32; 2]| by_edge[&edge(a, b)].len() == 1;
    let borders: Vec<[u32; 2]> = triangles.iter().flat_map(|&triangle| sides(triangle)).filter(is_border).collect();
    let at = |vertex: u32| positions[vertex as usize];
    let ends = borders.iter().flatten().map(|&vertex| GeomWithData::new(at(vertex).to_array(), vertex));
    let tree = RTree::bulk_load(ends.collect());
    let tolerance = JUNCTION_TOLERANCE * Bounds::around(triangles.iter().flatten().map(|&v| at(v))).diagonal();

    let on_edge = |[a, b]: [u32; 2]| {
        let (direction, length) = (at(b) - at(a)).normalize_and_length();
        let reach = Bounds::around([at(a), at(b)]).padded(DVec3::splat(tolerance));
        let mut found: Vec<(f64, u32)> = tree
            .locate_in_envelope(AABB::from_corners(reach.min.to_array(), reach.max.to_array()))
            .map(|item| ((at(item.data) - at(a)).dot(direction), item.data))
            .filter(|&(along, _)| along > tolerance && along < length - tolerance)
            .filter(|&(along, vertex)| at(vertex).distance(at(a) + along * direction) <= tolerance)
            .collect();
        found.sort_by(|x, y| x.0.total_cmp(&y.0).then(x.1.cmp(&y.1)));
        found.dedup_by(|next, kept| next.0 - kept.0 <= tolerance);
        (!found.is_empty()).then(|| ([a, b], found.into_iter().map(|(_, vertex)| vertex).collect()))
    };
    borders.iter().copied().filter_map(on_edge).collect()
}

/// Makes neighbours agree on their winding, and turns each connected part outwards.
fn orient(positions: &[DVec3], triangles: &mut [Triangle]) {
    let by_edge = triangles_by_edge(triangles);
    let mut seen = vec![false; triangles.len()];
    for seed in 0..triangles.len() {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        let mut part = vec![seed];
        let mut visited = 0;
        let mut flipped = 0;
        while let Some(&current) = part.get(visited) {
            visited += 1;
            for [a, b] in sides(triangles[current]) {
                let &[first, second] = &by_edge[&edge(a, b)][..] else { continue };
                let other = (first ^ second) as usize ^ current;
                if !std::mem::replace(&mut seen[other], true) {
                    if sides(triangles[other]).contains(&[a, b]) {
                        triangles[other].reverse();
                        flipped += 1;
                    }
                    part.push(other);
                }
            }
        }
        let corners = part.iter().map(|&index| triangles[index].map(|vertex| positions[vertex as usize]));
        if is_inside_out(corners).unwrap_or(2 * flipped > part.len()) {
            part.iter().for_each(|&index| triangles[index].reverse());
        }
    }
}

/// By the sign of the enclosed volume; `None` for a flat sheet, which has no inside.
fn is_inside_out(triangles: impl Iterator<Item = [DVec3; 3]> + Clone) -> Option<bool> {
    let bounds = Bounds::around(triangles.clone().flatten());
    let centre = bounds.centre();
    let volume: f64 = triangles.map(|[a, b, c]| (a - centre).dot((b - a).cross(c - a))).sum();
    (volume.abs() > 1e-4 * bounds.diagonal().powi(3)).then_some(volume < 0.0)
}
