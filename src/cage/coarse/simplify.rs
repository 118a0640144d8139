//! Collapses edges, cheapest first, by the squared distances to their first planes (Garland and Heckbert 1997).
//!
//! No collapse changes the topology, so a closed, manifold mesh stays one. meshopt does not promise that.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DMat3, DMat4, DVec3};
use rayon::prelude::*;

use crate::mesh::outer_square;

/// The squared distance to the first vertices counts this much. It keeps triangles even, which bend well.
const EVENNESS: f64 = 0.004;
/// No triangle may turn so far that the cosine falls below this.
const MIN_COSINE: f64 = 0.2;

/// A mesh of more triangles than this loses its cheapest edges in batches, which is several times as fast as one by
/// one.
const BATCHED_ABOVE: usize = 150_000;

/// Its cost's bits, its ends, and the sum of their ages when it was priced.
type Edge = Reverse<(u64, [u32; 2], u32)>;

struct Simplifier {
    positions: Vec<DVec3>,
    quadrics: Vec<DMat4>,
    triangles: Vec<[u32; 3]>,
    /// For each vertex, the living triangles that use it.
    users: Vec<Vec<u32>>,
    ages: Vec<u32>,
}

/// Returns more than `budget` triangles if no more edges can go.
pub fn simplify(positions: Vec<DVec3>, triangles: Vec<[u32; 3]>, budget: usize) -> (Vec<DVec3>, Vec<[u32; 3]>) {
    let mut left = triangles.len();
    let mut mesh = Simplifier::new(positions, triangles);
    while left > BATCHED_ABOVE.max(8 * budget) {
        let gone = 2 * mesh.collapse_batch();
        left -= gone;
        if gone < left / 50 {
            break;
        }
    }
    // An edge that was refused may be fine once its neighbours have moved.
    loop {
        let ends = (0..mesh.users.len() as u32).flat_map(|a| mesh.ring(a).filter(move |&b| a < b).map(move |b| [a, b]));
        let mut queue: BinaryHeap<Edge> = ends.map(|ends| mesh.priced(ends)).collect();
        let before = left;
        while left > budget
            && let Some(Reverse((_, [a, b], age))) = queue.pop()
        {
            if mesh.ages[a as usize] + mesh.ages[b as usize] == age && mesh.collapse(a, b) {
                queue.extend(mesh.ring(a).map(|other| mesh.priced([a, other])));
                left -= 2;
            }
        }
        if left <= budget || left == before {
            return mesh.finish();
        }
    }
}

impl Simplifier {
    fn new(positions: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Self {
        let (mut quadrics, mut users) = (vec![DMat4::ZERO; positions.len()], vec![Vec::new(); positions.len()]);
        for (index, triangle) in (0..).zip(&triangles) {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            let (normal, size) = (b - a).cross(c - a).normalize_and_length();
            for vertex in triangle.map(|vertex| vertex as usize) {
                let through = |normal: DVec3| outer_square(normal.extend(-normal.dot(positions[vertex])));
                quadrics[vertex] +=
                    through(normal) * size + DVec3::AXES.map(through).iter().sum::<DMat4>() * (EVENNESS * size + 1e-9);
                users[vertex].push(index);
            }
        }
        Self { ages: vec![0; positions.len()], positions, quadrics, triangles, users }
    }

    /// Each neighbour of a vertex, once.
    fn ring(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.users[vertex as usize].iter().map(move |&user| {
            let [a, b, c] = self.triangles[user as usize];
            if vertex == a {
                b
            } else if vertex == b {
                c
            } else {
                a
            }
        })
    }

    /// Where the two ends would best meet, and at what cost.
    fn meeting(&self, [a, b]: [u32; 2]) -> (DVec3, f64) {
        let quadric = self.quadrics[a as usize] + self.quadrics[b as usize];
        let place = DMat3::from_mat4(quadric).inverse() * -quadric.w_axis.truncate();
        (place, place.extend(1.0).dot(quadric * place.extend(1.0)).max(0.0))
    }

    fn priced(&self, ends: [u32; 2]) -> Edge {
        Reverse((self.meeting(ends).1.to_bits(), ends, ends.iter().map(|&end| self.ages[end as usize]).sum()))
    }

    /// Collapses those among the cheapest third of the edges that share no end, and returns how many.
    fn collapse_batch(&mut self) -> usize {
        let mesh = &*self;
        let edges_at = |a: u32| mesh.ring(a).filter(move |&b| a < b).map(move |b| mesh.priced([a, b]).0);
        let edges: Vec<_> = (0..self.users.len() as u32).into_par_iter().flat_map_iter(edges_at).collect();
        let mut costs: Vec<u64> = edges.iter().map(|&(cost, ..)| cost).collect();
        let dearest = *costs.select_nth_unstable(edges.len() / 3).1;
        let collapses = |&(cost, [a, b], age): &(u64, [u32; 2], u32)| {
            cost <= dearest && self.ages[a as usize] + self.ages[b as usize] == age && self.collapse(a, b)
        };
        edges.into_iter().filter(collapses).count()
    }

    /// Merges `b` into `a`, unless that would pinch the surface, flatten a tetrahedron or fold a triangle over.
    fn collapse(&mut self, a: u32, b: u32) -> bool {
        let common = self.ring(a).filter(|&near| self.ring(b).any(|other| other == near)).count();
        if common != 2 {
            return false;
        }
        let (of_a, of_b) = (&self.users[a as usize], &self.users[b as usize]);
        let (dying, living): (Vec<u32>, Vec<u32>) =
            of_a.iter().chain(of_b).partition(|user| of_a.contains(user) && of_b.contains(user));
        let place = self.meeting([a, b]).0;
        let normal = |[p, q, r]: [DVec3; 3]| (q - p).cross(r - p).normalize_or_zero();
        let folds = |&user: &u32| {
            let corners = self.triangles[user as usize];
            let moved = corners.map(|v| if v == a || v == b { place } else { self.positions[v as usize] });
            normal(moved).dot(normal(corners.map(|v| self.positions[v as usize]))) < MIN_COSINE
        };
        if living.len() < 3 || living.iter().any(folds) {
            return false;
        }
        for user in dying {
            self.triangles[user as usize]
                .iter()
                .for_each(|&vertex| self.users[vertex as usize].retain(|&other| other != user));
        }
        living.iter().for_each(|&user| {
            self.triangles[user as usize] = self.triangles[user as usize].map(|v| if v == b { a } else { v })
        });
        let (a, b) = (a as usize, b as usize);
        self.users[a] = living;
        self.users[b] = Vec::new();
        self.positions[a] = place;
        self.quadrics[a] = self.quadrics[a] + self.quadrics[b];
        (self.ages[a], self.ages[b]) = (self.ages[a] + 1, self.ages[b] + 1);
        true
    }

    fn finish(self) -> (Vec<DVec3>, Vec<[u32; 3]>) {
        let vertices: Vec<usize> = (0..self.users.len()).filter(|&vertex| !self.users[vertex].is_empty()).collect();
        let mut living = self.users.concat();
        living.sort_unstable();
        living.dedup();
        let renumbered = |user: u32| {
            self.triangles[user as usize].map(|v| vertices.partition_point(|&other| other < v as usize) as u32)
        };
        (vertices.iter().map(|&vertex| self.positions[vertex]).collect(), living.into_iter().map(renumbered).collect())
    }
}
