//! The signed distance from a cage's mesh at rest.

use glam::DVec3;

use super::Cage;
use super::bvh::Bvh;
use super::inside::Inside;

pub(crate) struct Depth {
    nearest: Bvh,
    inside: Inside,
}

impl Depth {
    pub fn new(cage: &Cage) -> Self {
        Self { nearest: cage.base_mesh.bvh(), inside: Inside::new(&cage.base_mesh) }
    }

    /// It is positive within the mesh.
    pub fn at(&self, point: DVec3) -> f64 {
        let distance = self.nearest.distance(point);
        if self.inside.contains(point) { distance } else { -distance }
    }
}
