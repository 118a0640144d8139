//! A bounding volume hierarchy of triangles: the nearest to a point, and those that a line crosses.
//!
//! Binding a cage is mostly these searches, and a plain tree of boxes does them several times as fast as rstar.

use glam::DVec3;
use rstar::AABB;

use crate::Bounds;
use crate::mesh::closest_point;

const LEAF_TRIANGLES: usize = 2;

pub(super) fn envelope(bounds: Bounds) -> AABB<[f64; 3]> {
    AABB::from_corners(bounds.min.to_array(), bounds.max.to_array())
}

/// A triangle's number and its corners.
type Item = (u32, [DVec3; 3]);

/// Node n has a range of the triangles, and nodes 2n + 1 and 2n + 2 have its halves.
#[derive(Debug)]
pub(super) struct Bvh {
    triangles: Vec<Item>,
    boxes: Vec<Bounds>,
}

/// A squared distance, and a triangle. The lower number wins a tie.
pub(super) type Found = (f64, u32);
pub(super) const NOT_FOUND: Found = (f64::INFINITY, u32::MAX);

/// Where a line passes through a triangle.
pub(super) struct Crossing {
    /// In multiples of the line's direction.
    pub distance: f64,
    pub triangle: u32,
    /// Whether it passes from the back to the front.
    pub is_exit: bool,
}

/// A search for the nearest triangle.
struct Query<F> {
    point: DVec3,
    /// It stops at a squared distance below this.
    enough: f64,
    /// What is added to the distance of a triangle, if anything.
    penalty: F,
}

impl Bvh {
    /// The triangles are numbered from 0.
    pub fn of(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        Self::numbered((0..).zip(triangles))
    }

    pub fn numbered(triangles: impl Iterator<Item = Item>) -> Self {
        let mut triangles: Vec<_> = triangles.collect();
        let mut boxes = vec![Bounds::EMPTY; 2 * triangles.len().div_ceil(LEAF_TRIANGLES).next_power_of_two()];
        split(&mut triangles, &mut boxes, 0);
        Self { triangles, boxes }
    }

    pub fn bounds(&self) -> Bounds {
        self.boxes[0]
    }

    pub fn nearest(&self, point: DVec3) -> u32 {
        self.better_than((f64::INFINITY, 0), point, 0.0).1
    }

    pub fn distance(&self, point: DVec3) -> f64 {
        self.better_than(NOT_FOUND, point, 0.0).0.sqrt()
    }

    pub fn is_within(&self, point: DVec3, distance: f64) -> bool {
        self.better_than((distance * distance, u32::MAX), point, distance * distance).1 != u32::MAX
    }

    /// `hint` is one of its triangles that is probably near, which narrows the search to a small box.
    pub fn nearest_from(&self, point: DVec3, (hint, corners): Item) -> u32 {
        self.better_than((closest_point(corners, point).distance_squared(point), hint), point, 0.0).1
    }

    /// The nearest triangle or else `best`, when one that faces the point counts as further by `penalty`.
    ///
    /// Where two solids touch, their faces are equally near, and a point belongs to the one that it lies behind.
    pub fn nearest_behind(&self, point: DVec3, penalty: f64, best: Found) -> Found {
        let faces_point = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a).dot(point - a) > 0.0;
        self.nearest_with(point, |corners| faces_point(corners).then_some(penalty), best)
    }

    /// The same with a penalty for each triangle.
    pub fn nearest_with(&self, point: DVec3, penalty: impl Fn([DVec3; 3]) -> Option<f64>, mut best: Found) -> Found {
        self.search(0, &self.triangles, &Query { point, enough: 0.0, penalty }, &mut best);
        best
    }

    /// Stops early at a squared distance below `enough`.
    fn better_than(&self, mut best: Found, point: DVec3, enough: f64) -> Found {
        self.search(0, &self.triangles, &Query { point, enough, penalty: |_| None }, &mut best);
        best
    }

    /// Visits the crossings of a line from a distance on. It must run along no axis, and through no edge.
    pub fn for_each_crossing(&self, origin: DVec3, direction: DVec3, from: f64, mut visit: impl FnMut(Crossing)) {
        let inverse = direction.recip();
        let mut pending = vec![(0, &self.triangles[..])];
        while let Some((node, triangles)) = pending.pop() {
            let [low, high] = [self.boxes[node].min, self.boxes[node].max].map(|corner| (corner - origin) * inverse);
            // The slack keeps a flat box from being missed by rounding.
            let far = low.max(high).min_element();
            if low.min(high).max_element().max(from) > far + 1e-9 * far.abs() {
                continue;
            } else if triangles.len() > LEAF_TRIANGLES {
                let (low, high) = triangles.split_at(triangles.len() / 2);
                pending.extend([(2 * node + 1, low), (2 * node + 2, high)]);
                continue;
            }
            for &(triangle, corners) in triangles {
                let [a, b, c] = corners.map(|corner| corner - origin);
                let sides = DVec3::from([b.cross(c), c.cross(a), a.cross(b)].map(|normal| normal.dot(direction)));
                let distance = a.dot(b.cross(c)) / sides.element_sum();
                if (sides.min_element() > 0.0 || sides.max_element() < 0.0) && distance >= from {
                    visit(Crossing { distance, triangle, is_exit: sides.x > 0.0 });
                }
            }
        }
    }

    fn search<F>(&self, node: usize, triangles: &[Item], query: &Query<F>, best: &mut Found)
    where
        F: Fn([DVec3; 3]) -> Option<f64>,
    {
        let point = query.point;
        if triangles.len() <= LEAF_TRIANGLES {
            for &(index, corners) in triangles {
                let square = closest_point(corners, point).distance_squared(point);
                let found = ((query.penalty)(corners).map_or(square, |more| (square.sqrt() + more).powi(2)), index);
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
            if distance <= best.0 && best.0 >= query.enough {
                self.search(node, triangles, query, best);
            }
        }
    }
}

fn split(triangles: &mut [Item], boxes: &mut [Bounds], node: usize) {
    boxes[node] = Bounds::around(triangles.iter().flat_map(|&(_, corners)| corners));
    if triangles.len() > LEAF_TRIANGLES {
        let axis = (boxes[node].max - boxes[node].min).max_position();
        let half = triangles.len() / 2;
        let middle = |(_, [a, b, c]): &Item| a[axis] + b[axis] + c[axis];
        triangles.select_nth_unstable_by(half, |a, b| middle(a).total_cmp(&middle(b)));
        let (low, high) = triangles.split_at_mut(half);
        split(low, boxes, 2 * node + 1);
        split(high, boxes, 2 * node + 2);
    }
}
