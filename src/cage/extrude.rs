//! Extrudes a skin in f64. The kernel in `kernels/geometry/extrude.cuh` does the same for each frame.

use glam::DVec3;

use super::base_mesh::Skin;

/// How far a vertex is extruded, as multiples of its girth.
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
pub(super) struct Post {
    pub position: DVec3,
    pub normal: DVec3,
    pub outward: DVec3,
    pub girth: f64,
}

impl Post {
    /// The inner and the outer cage vertex.
    pub fn ends(&self, thickness: Thickness) -> [DVec3; 2] {
        let base = self.position + self.outward * (thickness.rim * self.girth);
        [base - self.normal * (thickness.inner * self.girth), base + self.normal * (thickness.outer * self.girth)]
    }
}

/// The posts of a skin in some pose.
pub(super) fn posts(skin: &Skin, positions: &[DVec3]) -> Vec<Post> {
    (0..positions.len()).map(|vertex| post(skin, positions, vertex)).collect()
}

fn post(skin: &Skin, positions: &[DVec3], vertex: usize) -> Post {
    let (position, girth) = (positions[vertex], skin.girth(positions, vertex));
    let (mut normal, mut along_border) = (DVec3::ZERO, DVec3::ZERO);
    for corner in &skin.fans[vertex] {
        let [a, b] = [corner.next, corner.previous].map(|end| positions[end as usize] - position);
        let area = a.cross(b);
        let least = skin.slivers[vertex] * girth * a.length().max(b.length());
        if area.length() > 0.0 {
            normal += area * (area.length().atan2(a.dot(b)) / area.length().max(least));
        }
        along_border += a.normalize_or_zero() * f64::from(corner.borders[0]);
        along_border -= b.normalize_or_zero() * f64::from(corner.borders[1]);
    }
    let normal = normal.normalize_or_zero();
    Post { position, normal, outward: along_border.cross(normal).normalize_or_zero(), girth }
}

/// The cage's vertices: 2v is the inner end of post v, and 2v + 1 its outer end.
pub(super) fn extrude(posts: &[Post], thickness: &[Thickness]) -> Vec<DVec3> {
    posts.iter().zip(thickness).flat_map(|(post, &thickness)| post.ends(thickness)).collect()
}
