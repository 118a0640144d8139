//! Finds the vertices that are together at rest and stay so.

use glam::DVec3;
use rustc_hash::FxHashMap;

use super::Mesh;
use crate::Bounds;

/// Vertices closer than this share of the mesh's diagonal are at the same place.
pub(super) const WELD_TOLERANCE: f64 = 1e-6;

/// For each vertex, the first one within the tolerance of it.
pub(super) fn weld_at_rest(mesh: &Mesh) -> Vec<u32> {
    let bounds = mesh.bounds();
    let tolerance = (WELD_TOLERANCE * bounds.diagonal()).max(f64::MIN_POSITIVE);
    // Cells are far wider than the tolerance, so most searches look into one.
    let cell = |point: DVec3| ((point - bounds.min) / (16.0 * tolerance) + 0.5).floor().as_i64vec3();
    let mut firsts: FxHashMap<glam::I64Vec3, Vec<u32>> = FxHashMap::default();
    let mut weld = |(vertex, &point): (u32, &DVec3)| {
        let reach = Bounds { min: point, max: point }.padded(DVec3::splat(tolerance));
        let cells = if cell(reach.min) == cell(reach.max) { 1 } else { 8 };
        let nearby = reach.corners().into_iter().take(cells).filter_map(|corner| firsts.get(&cell(corner))).flatten();
        let first = nearby.copied().filter(|&other| mesh.positions[other as usize].distance(point) <= tolerance).min();
        first.unwrap_or_else(|| {
            firsts.entry(cell(point)).or_default().push(vertex);
            vertex
        })
    };
    (0..).zip(&mesh.positions).map(&mut weld).collect()
}

/// Parts welded vertices that lie apart in `pose`. Those that leave together stay welded to each other.
pub(super) fn part(welded: &mut [u32], pose: &[DVec3], tolerance: f64) {
    let mut leavers: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for (vertex, first) in (0..).zip(welded) {
        let near = |other: u32| pose[other as usize].distance(pose[vertex as usize]) <= 4.0 * tolerance;
        if !near(*first) {
            let groups = leavers.entry(*first).or_default();
            *first = groups.iter().copied().find(|&other| near(other)).unwrap_or_else(|| {
                groups.push(vertex);
                vertex
            });
        }
    }
}
