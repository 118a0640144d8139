//! Cuts each prism into three tetrahedra whose diagonals agree with the neighbours'.
//!
//! Each edge of the base mesh has one diagonal, which rises from the inner end of one extrusion to the outer end
//! of the other. A prism is legal unless its three diagonals chase each other round it. Rising towards
//! the higher index is always legal; from there, ripple flips (Erleben, Dohlmann and Sporring 2005)
//! look for splits with fewer inverted tetrahedra.

use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cage::repair::{Edge, Triangle, edge, sides, triangles_by_edge};

/// The most sides that one ripple flips.
const LONGEST_RIPPLE: usize = 7;
const PASSES: usize = 4;

/// Three tetrahedra for each triangle, as cage vertices. An upright one has a positive volume.
pub(in crate::cage) fn split_prisms(triangles: &[Triangle], vertices: &[DVec3]) -> Vec<[u32; 4]> {
    let mut labels = Labels::by_index(triangles, vertices);
    for _ in 0..PASSES {
        if (0..triangles.len() as u32).filter(|&prism| labels.improve(prism)).count() == 0 {
            break;
        }
    }
    labels.tetrahedra()
}

/// Six times the signed volume.
pub(in crate::cage) fn signed_volume([a, b, c, d]: [DVec3; 4]) -> f64 {
    (b - a).cross(c - a).dot(d - a)
}

struct Labels<'a> {
    triangles: &'a [Triangle],
    vertices: &'a [DVec3],
    by_edge: FxHashMap<Edge, Vec<u32>>,
    /// The edges whose diagonal rises towards the lower index.
    reversed: FxHashSet<Edge>,
}

impl<'a> Labels<'a> {
    fn by_index(triangles: &'a [Triangle], vertices: &'a [DVec3]) -> Self {
        Self { triangles, vertices, by_edge: triangles_by_edge(triangles), reversed: FxHashSet::default() }
    }

    fn tetrahedra(&self) -> Vec<[u32; 4]> {
        (0..self.triangles.len() as u32)
            .flat_map(|prism| self.split(prism).expect("ripples leave prisms legal"))
            .collect()
    }

    /// Lifts the triangle's corners one by one, in the order that the diagonals dictate; `None` if they give none.
    fn split(&self, prism: u32) -> Option<[[u32; 4]; 3]> {
        let triangle = self.triangles[prism as usize];
        let rises = sides(triangle).map(|[from, to]| (from < to) != self.reversed.contains(&edge(from, to)));
        let arrivals = |corner: usize| usize::from(!rises[corner]) + usize::from(rises[(corner + 2) % 3]);
        let mut floor = triangle.map(|vertex| 2 * vertex);
        let mut lift = |count| {
            let corner = (0..3).find(|&corner| arrivals(corner) == count)?;
            let tetrahedron = [floor[0], floor[1], floor[2], floor[corner] + 1];
            floor[corner] += 1;
            Some(tetrahedron)
        };
        Some([lift(2)?, lift(1)?, lift(0)?])
    }

    fn inverted(&self, prism: u32) -> Option<usize> {
        let is_inverted = |tet: &&[u32; 4]| signed_volume(tet.map(|vertex| self.vertices[vertex as usize])) < 0.0;
        Some(self.split(prism)?.iter().filter(is_inverted).count())
    }

    fn flip(&mut self, side: Edge) {
        if !self.reversed.remove(&side) {
            self.reversed.insert(side);
        }
    }

    /// Tries every other split of a prism that has an inverted tetrahedron, and keeps the first that pays.
    fn improve(&mut self, prism: u32) -> bool {
        let before = self.inverted(prism);
        let prism_edges = sides(self.triangles[prism as usize]).map(|[a, b]| edge(a, b));
        before != Some(0)
            && (1..8).any(|choice: usize| {
                let mut ripple: Vec<Edge> =
                    (0..3).filter(|side| choice >> side & 1 != 0).map(|side| prism_edges[side]).collect();
                ripple.iter().for_each(|&side| self.flip(side));
                let pays = self.inverted(prism).is_some_and(|after| Some(after) < before) && self.push_on(&mut ripple);
                if !pays {
                    ripple.iter().for_each(|&side| self.flip(side));
                }
                pays
            })
    }

    /// Mends the prisms that the flips made illegal by flipping on, until a neighbour or a border absorbs
    /// the defect. Succeeds if fewer tetrahedra are then inverted; otherwise takes its own flips back.
    fn push_on(&mut self, ripple: &mut Vec<Edge>) -> bool {
        let mut touched: Vec<u32> = ripple.iter().flat_map(|side| &self.by_edge[side]).copied().collect();
        touched.sort_unstable();
        touched.dedup();
        let Some(&illegal) = touched.iter().find(|&&prism| self.split(prism).is_none()) else {
            let count = |labels: &Self| touched.iter().filter_map(|&prism| labels.inverted(prism)).sum::<usize>();
            let after = count(self);
            ripple.iter().for_each(|&side| self.flip(side));
            let before = count(self);
            ripple.iter().for_each(|&side| self.flip(side));
            return after < before;
        };
        for side in sides(self.triangles[illegal as usize]).map(|[a, b]| edge(a, b)) {
            if ripple.len() < LONGEST_RIPPLE && !ripple.contains(&side) {
                self.flip(side);
                ripple.push(side);
                if self.push_on(ripple) {
                    return true;
                }
                ripple.pop();
                self.flip(side);
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cage::adjacency::neighbours;

    /// A ribbon that twists about its length, with thick extrusions along its normals.
    fn twisted_strip() -> (Vec<Triangle>, Vec<DVec3>) {
        const ACROSS: u32 = 4;
        let mut vertices = Vec::new();
        for index in 0..24 * ACROSS {
            let (along, across) = (f64::from(index / ACROSS), f64::from(index % ACROSS) - 1.5);
            let (sin, cos) = (0.55 * along).sin_cos();
            let position = DVec3::new(along, across * cos, across * sin);
            let normal = DVec3::new(1.0, -0.55 * across * sin, 0.55 * across * cos).cross(DVec3::new(0.0, cos, sin));
            vertices.extend([-2.0, 2.0].map(|height| position + height * normal.normalize()));
        }
        let firsts = (0..23 * ACROSS).filter(|index| index % ACROSS != ACROSS - 1);
        (firsts.flat_map(|a| [[a, a + ACROSS, a + ACROSS + 1], [a, a + ACROSS + 1, a + 1]]).collect(), vertices)
    }

    #[test]
    fn ripples_leave_a_twisted_strip_fewer_inverted_tetrahedra() {
        let (triangles, vertices) = twisted_strip();
        let inverted = |tets: Vec<[u32; 4]>| {
            tets.iter().filter(|tet| signed_volume(tet.map(|vertex| vertices[vertex as usize])) < 0.0).count()
        };
        let by_index = inverted(Labels::by_index(&triangles, &vertices).tetrahedra());
        let rippled = inverted(split_prisms(&triangles, &vertices));
        // Neighbours want opposite diagonals on some sides, so about two thirds of the inversions must stay.
        assert!(by_index >= 20 && 4 * rippled <= 3 * by_index, "{by_index} by index, {rippled} after ripples");
    }

    #[test]
    fn neighbouring_prisms_share_their_walls() {
        let (triangles, vertices) = twisted_strip();
        let mut tets = split_prisms(&triangles, &vertices);
        tets.iter_mut().for_each(|tet| tet.sort_unstable());
        let open_faces = neighbours(&tets).as_flattened().iter().filter(|link| link.is_none()).count();
        let border_edges = triangles_by_edge(&triangles).values().filter(|users| users.len() == 1).count();
        assert_eq!(open_faces, 2 * triangles.len() + 2 * border_edges);
    }
}
