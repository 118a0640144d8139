//! Places on the base mesh, and the ways between them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

use crate::cage::base_mesh::BaseMesh;
use crate::cage::inside::Inside;
use crate::cage::nearest::NearestTriangle;
use crate::mesh::{barycentric, closest_point};

/// A point of the base mesh.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub triangle: u32,
    pub vertices: [u32; 3],
    pub weights: DVec3,
}

impl Anchor {
    /// Where it is in a pose of the base mesh.
    pub fn place(&self, positions: &[DVec3]) -> DVec3 {
        (0..3).map(|corner| positions[self.vertices[corner] as usize] * self.weights[corner]).sum()
    }
}

pub struct Surface<'a> {
    pub base_mesh: &'a BaseMesh,
    pub nearest: NearestTriangle,
    pub inside: Inside,
    /// For each vertex, the triangles that use it.
    users: Vec<Vec<u32>>,
}

impl<'a> Surface<'a> {
    pub fn new(base_mesh: &'a BaseMesh) -> Self {
        Self {
            base_mesh,
            nearest: NearestTriangle::new(base_mesh),
            inside: Inside::new(base_mesh),
            users: base_mesh.users(),
        }
    }

    /// The nearest point of all.
    pub fn anchor(&self, point: DVec3) -> Anchor {
        self.anchor_on(self.nearest.nearest(point), point)
    }

    fn anchor_on(&self, triangle: u32, point: DVec3) -> Anchor {
        let corners = self.base_mesh.corners(triangle as usize);
        let weights = barycentric(corners, closest_point(corners, point));
        Anchor { triangle, vertices: self.base_mesh.triangles[triangle as usize], weights }
    }

    /// The nearest point that can be reached from some triangles without ever moving away, so it stays on their limb.
    pub fn anchor_from(&self, triangles: impl Iterator<Item = u32>, point: DVec3) -> Option<Anchor> {
        let nearest = |triangles: &mut dyn Iterator<Item = u32>| {
            let distance = |triangle| closest_point(self.base_mesh.corners(triangle as usize), point).distance(point);
            triangles.map(|triangle| (distance(triangle).to_bits(), triangle)).min()
        };
        let mut best = nearest(&mut { triangles })?;
        loop {
            let vertices = self.base_mesh.triangles[best.1 as usize];
            match nearest(&mut vertices.iter().flat_map(|&vertex| &self.users[vertex as usize]).copied()) {
                Some(next) if next.0 < best.0 => best = next,
                _ => return Some(self.anchor_on(best.1, point)),
            }
        }
    }

    /// Goes along edges from some vertices, nearest first. `visit` gets each vertex that is reached and the length of
    /// the way, and says whether to go on from there.
    pub fn spread(&self, sources: &[u32], mut visit: impl FnMut(u32, f64) -> bool) {
        // The bits of floats that are not negative keep their order.
        let mut queue: BinaryHeap<_> = sources.iter().map(|&vertex| Reverse((0, vertex))).collect();
        while let Some(Reverse((bits, vertex))) = queue.pop() {
            let way = f64::from_bits(bits);
            let here = self.base_mesh.rest[vertex as usize];
            if visit(vertex, way) {
                let around =
                    self.users[vertex as usize].iter().flat_map(|&user| self.base_mesh.triangles[user as usize]);
                let step =
                    |next: u32| Reverse(((way + here.distance(self.base_mesh.rest[next as usize])).to_bits(), next));
                queue.extend(around.filter(|&next| next != vertex).map(step));
            }
        }
    }
}
