//! Measures of one triangle, which may have no area.

use glam::{DMat4, DVec3, DVec4};

pub(crate) fn area([a, b, c]: [DVec3; 3]) -> f64 {
    0.5 * (b - a).cross(c - a).length()
}

/// The weights of the corners that give a point of the triangle. They are equal if it has no area.
pub(crate) fn barycentric([a, b, c]: [DVec3; 3], point: DVec3) -> DVec3 {
    let normal = (b - a).cross(c - a);
    let weights = [[b, c], [c, a], [a, b]].map(|[from, to]| (to - from).cross(point - from).dot(normal).max(0.0));
    let total: f64 = weights.iter().sum();
    if total > 0.0 { DVec3::from_array(weights) / total } else { DVec3::splat(1.0 / 3.0) }
}

/// The point of a triangle that is nearest to `point`. The triangle may have no area.
#[inline]
pub(crate) fn closest_point([a, b, c]: [DVec3; 3], point: DVec3) -> DVec3 {
    let normal = (b - a).cross(c - a);
    let mut nearest = (f64::INFINITY, point - normal * ((point - a).dot(normal) / normal.length_squared()));
    let mut try_side = |from: DVec3, side: DVec3| {
        if side.cross(point - from).dot(normal) <= 0.0 {
            let along = (point - from).dot(side) / side.length_squared().max(f64::MIN_POSITIVE);
            let foot = from + side * along.clamp(0.0, 1.0);
            if foot.distance_squared(point) < nearest.0 {
                nearest = (foot.distance_squared(point), foot);
            }
        }
    };
    try_side(a, b - a);
    try_side(b, c - b);
    try_side(c, a - c);
    nearest.1
}

/// The matrix v·vᵀ. For a plane, it gives a point's squared distance.
pub(crate) fn outer_square(v: DVec4) -> DMat4 {
    DMat4::from_cols(v * v.x, v * v.y, v * v.z, v * v.w)
}
