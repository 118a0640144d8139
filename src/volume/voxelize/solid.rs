//! The facets of a solid: those around which the winding number is not 0 exactly where the mesh has its inside.

use std::path::Path;

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::facet::{Facet, Kind};
use super::tree::Tree;
use crate::mesh::{FacePaint, Hull, Paint, Use};

/// It adds the paint of the hull's caps to `paint`.
pub(super) fn enclose(hull: &Hull, positions: &[DVec3], paint: &mut Paint, file: &Path) -> Tree {
    let originals = paint.face_paints.len();
    warn_of_repairs(hull, file);
    paint_caps(hull, positions, paint);
    let facet = |index: usize| {
        let kind = match hull.uses[index] {
            Use::Sheet => Kind::Sheet,
            _ if index < originals => Kind::Wall,
            Use::Spare => return None,
            _ => Kind::Cap,
        };
        Some(Facet { kind, sign: hull.uses[index].sign(), ..Facet::sheet(index, hull.triangles[index], positions) })
    };
    let mut tree = Tree::new((0..hull.triangles.len()).filter_map(facet).collect());
    turn_parts_over(hull, &mut tree);
    tree
}

fn warn_of_repairs(hull: &Hull, file: &Path) {
    let file = file.display();
    let sheets = hull.uses.iter().filter(|&&used| used == Use::Sheet).count();
    if hull.has_holes {
        log::warn!("{file}: the mesh is open, so its holes were capped to find an inside; close it for an exact solid");
    }
    if sheets > 0 {
        log::warn!(
            "{file}: {sheets} triangles form flat or open sheets with no inside, and are voxelized as a surface"
        );
    }
}

/// A cap blends the colours around its hole.
fn paint_caps(hull: &Hull, positions: &[DVec3], paint: &mut Paint) {
    let (walls, caps) = hull.triangles.split_at(paint.face_paints.len());
    let mut colors: FxHashMap<u32, Vec3> = caps.iter().flatten().map(|&vertex| (vertex, Vec3::ZERO)).collect();
    for (index, triangle) in walls.iter().enumerate() {
        for &vertex in triangle {
            let Some(color) = colors.get_mut(&vertex) else { continue };
            let corners = triangle.map(|corner| positions[corner as usize]);
            *color = paint.spot(index, corners, positions[vertex as usize], 1.0).color().truncate();
        }
    }
    paint.face_paints.extend(caps.iter().map(|cap| FacePaint::blend(cap.map(|vertex| colors[&vertex]))));
}

/// A part that is wound against the largest one is a cavity if it lies within the others.
/// If it sticks out it is only mirrored, and is turned over so that it cancels nothing where it overlaps.
fn turn_parts_over(hull: &Hull, tree: &mut Tree) {
    let largest = hull.largest_volume();
    let part = |facet: &Facet| hull.parts[facet.index as usize] as usize;
    let is_against = |facet: &Facet| hull.volumes[part(facet)] * largest.signum() < 0.0;
    let mut sticks_out = vec![false; hull.volumes.len()];
    for facet in tree.facets.iter().filter(|facet| is_against(facet)) {
        let is_outside =
            |corner: &DVec3| tree.winding(corner.lerp(facet.centre(), 0.01), |other| !is_against(other)) == 0;
        sticks_out[part(facet)] = sticks_out[part(facet)] || facet.corners.iter().any(is_outside);
    }
    tree.facets.iter_mut().filter(|facet| sticks_out[part(facet)]).for_each(|facet| facet.sign = -facet.sign);
}
