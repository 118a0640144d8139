//! Marching tetrahedra. Unlike marching cubes it has no doubtful case, so its surface is always closed and manifold.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::occupancy::Occupancy;
use crate::volume::corner;

/// The corners of a cube's six tetrahedra.
const TETS: [[usize; 4]; 6] = [[0, 1, 3, 7], [0, 1, 5, 7], [0, 2, 3, 7], [0, 2, 6, 7], [0, 4, 5, 7], [0, 4, 6, 7]];
/// Taubin's pair of steps smooths the voxels' stairs without shrinking the shape.
const SMOOTHING: [f64; 6] = [0.5, -0.53, 0.5, -0.53, 0.5, -0.53];

/// Vertices in the occupancy's indices, and triangles that are wound outwards; `None` if there are more than `most`.
pub fn extract(occupancy: &Occupancy, most: usize) -> Option<(Vec<DVec3>, Vec<[u32; 3]>)> {
    let cubes = occupancy.cut_cubes();
    // A tetrahedron has a triangle if one corner differs from the others, and two if two do.
    let in_tet = |tet: &[usize; 4], inside: &[bool; 8]| [0, 1, 2, 1, 0][tet.iter().filter(|&&n| inside[n]).count()];
    if cubes.iter().flat_map(|(_, inside)| TETS.iter().map(|tet| in_tet(tet, inside))).sum::<usize>() > most {
        return None;
    }
    let (mut numbers, mut positions, mut triangles) = (FxHashMap::default(), Vec::new(), Vec::new());
    for (cube, inside) in cubes {
        for tet in &TETS {
            let (within, without): (Vec<usize>, Vec<usize>) = tet.iter().partition(|&&n| inside[n]);
            let edges = match (&within[..], &without[..]) {
                (&[a, b], &[c, d]) => vec![(a, c), (a, d), (b, d), (b, c)],
                _ => within.iter().flat_map(|&a| without.iter().map(move |&b| (a, b))).collect(),
            };
            let vertex = |&(a, b): &(usize, usize)| {
                let twice = 2 * cube + corner(a) + corner(b);
                *numbers.entry(twice).or_insert_with(|| {
                    positions.push(0.5 * twice.as_dvec3());
                    positions.len() as u32 - 1
                })
            };
            let ring: Vec<u32> = edges.iter().map(vertex).collect();
            for next in 2..ring.len() {
                let outwards = corner(edges[0].1).as_dvec3() - corner(edges[0].0).as_dvec3();
                let [a, b, c] = [0, next - 1, next].map(|n| positions[ring[n] as usize]);
                let order =
                    if (b - a).cross(c - a).dot(outwards) > 0.0 { [0, next - 1, next] } else { [0, next, next - 1] };
                triangles.push(order.map(|n| ring[n]));
            }
        }
    }
    SMOOTHING.into_iter().for_each(|share| smooth(&mut positions, &triangles, share));
    Some((positions, triangles))
}

fn smooth(positions: &mut [DVec3], triangles: &[[u32; 3]], share: f64) {
    let mut sums = vec![(DVec3::ZERO, 0.0); positions.len()];
    for (from, to) in triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
        let (sum, count) = &mut sums[from as usize];
        *sum += positions[to as usize];
        *count += 1.0;
    }
    positions.iter_mut().zip(sums).for_each(|(position, (sum, count))| *position = position.lerp(sum / count, share));
}
