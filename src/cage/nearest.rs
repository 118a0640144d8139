//! The nearest triangle of a base mesh to a point.
//!
//! Binding a cage is mostly this search, and a plain tree of boxes does it several times as fast as rstar.

use glam::DVec3;
use rstar::AABB;

use super::base_mesh::BaseMesh;
use crate::Bounds;
use crate::mesh::closest_point;

const LEAF_TRIANGLES: usize = 2;

pub(super) fn envelope(bounds: Bounds) -> AABB<[f64; 3]> {
    AABB::from_corners(bounds.min.to_array(), bounds.max.to_array())
}

/// Node n has a range of the triangles, and nodes 2n + 1 and 2n + 2 have its halves.
pub(super) struct NearestTriangle {
    triangles: Vec<(u32, [DVec3; 3])>,
    boxes: Vec<Bounds>,
}

/// A squared distance, and a triangle. The lower number wins a tie.
type Found = (f64, u32);

impl NearestTriangle {
    pub fn new(base_mesh: &BaseMesh) -> Self {
        Self::of((0..base_mesh.triangles.len()).map(|triangle| base_mesh.corners(triangle)))
    }

    pub fn of(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        let mut triangles: Vec<_> = (0..).zip(triangles).collect();
        let mut boxes = vec![Bounds::EMPTY; 2 * triangles.len().div_ceil(LEAF_TRIANGLES).next_power_of_two()];
        split(&mut triangles, &mut boxes, 0);
        Self { triangles, boxes }
    }

    pub fn nearest(&self, point: DVec3) -> u32 {
        self.better_than((f64::INFINITY, 0), point, 0.0).1
    }

    pub fn distance(&self, point: DVec3) -> f64 {
        self.better_than((f64::INFINITY, 0), point, 0.0).0.sqrt()
    }

    pub fn is_within(&self, point: DVec3, distance: f64) -> bool {
        self.better_than((distance * distance, u32::MAX), point, distance * distance).1 != u32::MAX
    }

    /// `hint` is a triangle that is probably near, which narrows the search to a small box.
    pub fn find(&self, base_mesh: &BaseMesh, point: DVec3, hint: Option<u32>) -> u32 {
        let Some(hint) = hint else { return self.nearest(point) };
        self.better_than(
            (closest_point(base_mesh.corners(hint as usize), point).distance_squared(point), hint),
            point,
            0.0,
        )
        .1
    }

    /// Stops early at a squared distance below `enough`.
    fn better_than(&self, mut best: Found, point: DVec3, enough: f64) -> Found {
        self.search(0, &self.triangles, point, enough, &mut best);
        best
    }

    fn search(&self, node: usize, triangles: &[(u32, [DVec3; 3])], point: DVec3, enough: f64, best: &mut Found) {
        if triangles.len() <= LEAF_TRIANGLES {
            for &(index, corners) in triangles {
                let found = (closest_point(corners, point).distance_squared(point), index);
                *best = if found < *best { found } else { *best };
            }
            return;
        }
        let (low, high) = triangles.split_at(triangles.len() / 2);
        let child = |node: usize, triangles| {
            let Bounds { min, max } = self.boxes[node];
            (point.max(min).min(max).distance_squared(point), node, triangles)
        };
        let (a, b) = (child(2 * node + 1, low), child(2 * node + 2, high));
        for (distance, node, triangles) in if a.0 <= b.0 { [a, b] } else { [b, a] } {
            if distance <= best.0 && best.0 >= enough {
                self.search(node, triangles, point, enough, best);
            }
        }
    }
}

fn split(triangles: &mut [(u32, [DVec3; 3])], boxes: &mut [Bounds], node: usize) {
    boxes[node] = Bounds::around(triangles.iter().flat_map(|&(_, corners)| corners));
    if triangles.len() > LEAF_TRIANGLES {
        let axis = (boxes[node].max - boxes[node].min).max_position();
        let half = triangles.len() / 2;
        let middle = |(_, [a, b, c]): &(u32, [DVec3; 3])| a[axis] + b[axis] + c[axis];
        triangles.select_nth_unstable_by(half, |a, b| middle(a).total_cmp(&middle(b)));
        let (low, high) = triangles.split_at_mut(half);
        split(low, boxes, 2 * node + 1);
        split(high, boxes, 2 * node + 2);
    }
}
