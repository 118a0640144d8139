//! The nearest triangle of a skin to a point.

use glam::DVec3;
use rstar::{AABB, PointDistance, RTree, RTreeObject};

use super::skin::Skin;
use crate::Bounds;
use crate::mesh::closest_point;

pub(super) fn envelope(bounds: Bounds) -> AABB<[f64; 3]> {
    AABB::from_corners(bounds.min.to_array(), bounds.max.to_array())
}

struct Item {
    index: u32,
    corners: [DVec3; 3],
}

impl RTreeObject for Item {
    type Envelope = AABB<[f64; 3]>;

    fn envelope(&self) -> Self::Envelope {
        envelope(Bounds::around(self.corners))
    }
}

impl PointDistance for Item {
    fn distance_2(&self, point: &[f64; 3]) -> f64 {
        let point = DVec3::from_array(*point);
        closest_point(self.corners, point).distance_squared(point)
    }
}

pub(super) struct NearestTriangle(RTree<Item>);

impl NearestTriangle {
    pub fn new(skin: &Skin) -> Self {
        Self::of((0..skin.triangles.len()).map(|triangle| skin.corners(triangle)))
    }

    pub fn of(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        Self(RTree::bulk_load((0..).zip(triangles).map(|(index, corners)| Item { index, corners }).collect()))
    }

    pub fn nearest(&self, point: DVec3) -> u32 {
        self.0.nearest_neighbor(point.to_array()).map_or(0, |item| item.index)
    }

    pub fn is_within(&self, point: DVec3, distance: f64) -> bool {
        self.0.locate_within_distance(point.to_array(), distance * distance).next().is_some()
    }

    /// `hint` is a triangle that is probably near, which narrows the search to a small box.
    pub fn find(&self, skin: &Skin, point: DVec3, hint: Option<u32>) -> u32 {
        let query = point.to_array();
        let Some(hint) = hint else { return self.nearest(point) };
        let mut best = (closest_point(skin.corners(hint as usize), point).distance_squared(point), hint);
        for item in self.0.locate_within_distance(query, best.0) {
            let found = (item.distance_2(&query), item.index);
            best = if found < best { found } else { best };
        }
        best.1
    }
}
