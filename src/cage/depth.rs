//! The signed distance from a cage's mesh at rest.

use glam::DVec3;

use super::Cage;
use super::inside::Inside;
use super::nearest::NearestTriangle;

pub(crate) struct Depth {
    nearest: NearestTriangle,
    inside: Inside,
}

impl Depth {
    pub fn new(cage: &Cage) -> Self {
        Self { nearest: NearestTriangle::new(&cage.base_mesh), inside: Inside::new(&cage.base_mesh) }
    }

    /// It is positive within the mesh.
    pub fn at(&self, point: DVec3) -> f64 {
        let distance = self.nearest.distance(point);
        if self.inside.contains(point) { distance } else { -distance }
    }
}
