//! A triangle in grid space, and where it meets lines and boxes.

use glam::{DVec2, DVec3};

use crate::Bounds;
use crate::mesh::{Paint, Spot};

#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub corners: [DVec3; 3],
    /// The index of its triangle, and so of its paint.
    pub index: u32,
    /// How often it counts towards the winding number.
    pub sign: i8,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// It fills the voxels that it passes through.
    Sheet,
    /// It is the mesh's own, and borders the inside.
    Wall,
    /// It closes a hole, and may cancel another cap out in the open.
    Cap,
}

/// Where a line along an axis passes through a facet.
pub(super) struct Crossing {
    /// The coordinate along the line.
    pub depth: f64,
    /// The facet's sign if it faces along the line, and the opposite if it faces against it.
    pub winding: i32,
}

impl Facet {
    pub fn sheet(index: usize, triangle: [u32; 3], positions: &[DVec3]) -> Self {
        let corners = triangle.map(|vertex| positions[vertex as usize]);
        Self { corners, index: index as u32, sign: 0, kind: Kind::Sheet }
    }

    pub fn bounds(&self) -> Bounds {
        let [a, b, c] = self.corners;
        Bounds { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    /// Of length 1, by its winding; `None` if it has collapsed.
    pub fn normal(&self) -> Option<DVec3> {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a).try_normalize()
    }

    pub fn centre(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / 3.0
    }

    /// Its paint around one of its points, over a patch whose area is `patch`.
    pub fn spot<'a>(&self, paint: &'a Paint, point: DVec3, patch: f64) -> Spot<'a> {
        paint.spot(self.index as usize, self.corners, point, patch)
    }

    /// Crosses the line through `point` along an axis.
    ///
    /// Neighbours get opposite values for the edge between them, bit for bit, so no line slips through or counts twice.
    pub fn crossing(&self, axis: usize, point: DVec3) -> Option<Crossing> {
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        let [a, b, c] = self.corners.map(|corner| DVec2::new(corner[u] - point[u], corner[v] - point[v]));
        let side = |from: DVec2, to: DVec2| {
            let weight = from.perp_dot(to);
            (weight, if weight == 0.0 { (from.y, from.x) < (to.y, to.x) } else { weight > 0.0 })
        };
        let [(for_a, facing), (for_b, second), (for_c, third)] = [side(b, c), side(c, a), side(a, b)];
        let total = for_a + for_b + for_c;
        (facing == second && facing == third && total != 0.0).then(|| {
            let [a, b, c] = self.corners.map(|corner| corner[axis]);
            let depth = a + (for_b * (b - a) + for_c * (c - a)) / total;
            Crossing { depth, winding: i32::from(if facing { self.sign } else { -self.sign }) }
        })
    }

    /// Whether it has a point in a box: that is, whether none of the 13 axes parts them.
    pub fn touches(&self, bounds: Bounds) -> bool {
        let centre = bounds.centre();
        let half = 0.5 * (bounds.max - bounds.min);
        let [a, b, c] = self.corners.map(|corner| corner - centre);
        let parts = |axis: DVec3| {
            let along = DVec3::new(axis.dot(a), axis.dot(b), axis.dot(c));
            let radius = axis.abs().dot(half);
            along.min_element() > radius || along.max_element() < -radius
        };
        overlap(self.bounds(), bounds)
            && !parts((b - a).cross(c - a))
            && ![b - a, c - b, a - c].iter().any(|edge| DVec3::AXES.iter().any(|&axis| parts(edge.cross(axis))))
    }
}

pub(super) fn overlap(a: Bounds, b: Bounds) -> bool {
    a.min.cmple(b.max).all() && b.min.cmple(a.max).all()
}
