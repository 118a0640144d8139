//! Extrudes a base mesh in f64. The kernel in `kernels/geometry/extrude.cuh` does the same for each frame.

use glam::DVec3;

use super::base_mesh::BaseMesh;

/// How far a vertex is extruded, as multiples of its fan length, unless the offsets are constant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Thickness {
    pub inner: f64,
    pub outer: f64,
    /// Outwards along the surface, at an open border.
    pub rim: f64,
}

impl Thickness {
    pub fn max(self, other: Self) -> Self {
        Self { inner: self.inner.max(other.inner), outer: self.outer.max(other.outer), rim: self.rim.max(other.rim) }
    }
}

/// A vertex with the directions in which it is extruded. A direction that does not exist is zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extrusion {
    pub position: DVec3,
    pub normal: DVec3,
    pub outward: DVec3,
    /// What its thickness is a multiple of.
    pub fan_length: f64,
}

impl Extrusion {
    /// The inner and the outer cage vertex.
    pub fn ends(&self, thickness: Thickness) -> [DVec3; 2] {
        let base = self.position + self.outward * (thickness.rim * self.fan_length);
        [
            base - self.normal * (thickness.inner * self.fan_length),
            base + self.normal * (thickness.outer * self.fan_length),
        ]
    }
}

/// The extrusions of a base mesh in some pose.
pub(super) fn extrusions(base_mesh: &BaseMesh, positions: &[DVec3]) -> Vec<Extrusion> {
    let signs = base_mesh.mirror_probes.signs(positions).into_iter().enumerate();
    signs.map(|(vertex, sign)| extrusion(base_mesh, positions, vertex, sign)).collect()
}

/// `sign` is −1 if the pose mirrors the vertex.
fn extrusion(base_mesh: &BaseMesh, positions: &[DVec3], vertex: usize, sign: f64) -> Extrusion {
    let position = positions[vertex];
    let fan_length = base_mesh.fan_length(positions, vertex);
    let (mut normal, mut along_border) = (DVec3::ZERO, DVec3::ZERO);
    for corner in &base_mesh.fans[vertex] {
        let [a, b] = [corner.next, corner.previous].map(|end| positions[end as usize] - position);
        let area = a.cross(b);
        let least = base_mesh.slivers[vertex] * fan_length * a.length().max(b.length());
        if area.length() > 0.0 {
            normal += area * (area.length().atan2(a.dot(b)) / area.length().max(least));
        }
        along_border += a.normalize_or_zero() * f64::from(corner.borders[0]);
        along_border -= b.normalize_or_zero() * f64::from(corner.borders[1]);
    }
    let normal = normal.normalize_or_zero();
    let fan_length = if base_mesh.has_constant_offsets { 1.0 } else { fan_length };
    Extrusion { position, normal: normal * sign, outward: along_border.cross(normal).normalize_or_zero(), fan_length }
}

/// The cage's vertices: 2v is the inner end of extrusion v, and 2v + 1 its outer end.
pub(super) fn extrude(extrusions: &[Extrusion], thickness: &[Thickness]) -> Vec<DVec3> {
    extrusions.iter().zip(thickness).flat_map(|(extrusion, &thickness)| extrusion.ends(thickness)).collect()
}
