//! Places on the base mesh, and the ways between them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;

use crate::cage::base_mesh::BaseMesh;
use crate::cage::bvh::{Bvh, NOT_FOUND};
use crate::cage::inside::Inside;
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

    /// The nearest point of a triangle.
    pub fn on(base_mesh: &BaseMesh, triangle: u32, point: DVec3) -> Self {
        let corners = base_mesh.corners(triangle as usize);
        let weights = barycentric(corners, closest_point(corners, point));
        Self { triangle, vertices: base_mesh.triangles[triangle as usize], weights }
    }
}

/// One piece of the base mesh.
pub struct Surface<'a> {
    pub base_mesh: &'a BaseMesh,
    /// Rising.
    pub vertices: Vec<u32>,
    pub nearest: Bvh,
    pub inside: Inside,
    /// For each vertex of the base mesh, the triangles that use it.
    users: &'a [Vec<u32>],
}

impl<'a> Surface<'a> {
    pub fn new(base_mesh: &'a BaseMesh, triangles: &[u32], users: &'a [Vec<u32>]) -> Self {
        let corners: Vec<[u32; 3]> = triangles.iter().map(|&triangle| base_mesh.triangles[triangle as usize]).collect();
        let mut vertices = corners.concat();
        vertices.sort_unstable();
        vertices.dedup();
        let nearest = base_mesh.pieces.bvh(triangles.iter().copied());
        Self { base_mesh, vertices, nearest, inside: Inside::of(base_mesh, &corners), users }
    }

    /// For a point within the piece, the nearest point of its own limb.
    pub fn anchor(&self, point: DVec3) -> Anchor {
        let (_, triangle) = self.nearest.nearest_behind(point, self.base_mesh.bounds().diagonal(), NOT_FOUND);
        Anchor::on(self.base_mesh, triangle, point)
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
