//! The nearest triangle of a skin to a point.

use glam::DVec3;
use rstar::{AABB, PointDistance, RTree, RTreeObject};

use super::skin::Skin;
use crate::Bounds;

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
        let items = (0..skin.triangles.len()).map(|index| Item { index: index as u32, corners: skin.corners(index) });
        Self(RTree::bulk_load(items.collect()))
    }

    /// `hint` is a triangle that is probably near, which narrows the search to a small box.
    pub fn find(&self, skin: &Skin, point: DVec3, hint: Option<u32>) -> u32 {
        let query = point.to_array();
        let Some(hint) = hint else { return self.0.nearest_neighbor(query).map_or(0, |item| item.index) };
        let mut best = (closest_point(skin.corners(hint as usize), point).distance_squared(point), hint);
        for item in self.0.locate_within_distance(query, best.0) {
            let found = (item.distance_2(&query), item.index);
            best = if found < best { found } else { best };
        }
        best.1
    }
}

/// The point of a triangle that is nearest to `point`. The triangle may have no area.
pub(super) fn closest_point([a, b, c]: [DVec3; 3], point: DVec3) -> DVec3 {
    let normal = (b - a).cross(c - a);
    let beyond = |&[from, to]: &[DVec3; 2]| (to - from).cross(point - from).dot(normal) <= 0.0;
    let on_side = |[from, to]: [DVec3; 2]| {
        let along = (point - from).dot(to - from) / (to - from).length_squared().max(f64::MIN_POSITIVE);
        from.lerp(to, along.clamp(0.0, 1.0))
    };
    [[a, b], [b, c], [c, a]]
        .into_iter()
        .filter(beyond)
        .map(on_side)
        .min_by(|p, q| p.distance_squared(point).total_cmp(&q.distance_squared(point)))
        .unwrap_or_else(|| point - normal * ((point - a).dot(normal) / normal.length_squared()))
}
