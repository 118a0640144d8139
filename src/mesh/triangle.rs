//! Measures of one triangle, which may have no area.

use glam::DVec3;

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
pub(crate) fn closest_point([a, b, c]: [DVec3; 3], point: DVec3) -> DVec3 {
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
