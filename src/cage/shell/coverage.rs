//! Which points and boxes an extruded shell holds. Prism n is tetrahedra 3n to 3n + 2.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use super::ripple::signed_volume;
use crate::Bounds;
use crate::cage::bvh::envelope;

/// Whether a tetrahedron, of either orientation, holds a point.
pub(in crate::cage) fn contains(corners: [DVec3; 4], point: DVec3) -> bool {
    let volume = signed_volume(corners);
    volume != 0.0
        && (0..4).all(|corner| {
            let mut part = corners;
            part[corner] = point;
            signed_volume(part) / volume >= -1e-9
        })
}

/// A shell with an index over its prisms.
pub(in crate::cage) struct Coverage<'a> {
    tets: &'a [[u32; 4]],
    vertices: &'a [DVec3],
    prisms: RTree<GeomWithData<Rectangle<[f64; 3]>, usize>>,
}

impl<'a> Coverage<'a> {
    pub fn new(tets: &'a [[u32; 4]], vertices: &'a [DVec3]) -> Self {
        let prisms = tets.chunks(3).enumerate().map(|(index, prism)| {
            let bounds = Bounds::around(prism.as_flattened().iter().map(|&vertex| vertices[vertex as usize]));
            GeomWithData::new(Rectangle::from_aabb(envelope(bounds)), index)
        });
        Self { tets, vertices, prisms: RTree::bulk_load(prisms.collect()) }
    }

    fn corners(&self, tet: usize) -> [DVec3; 4] {
        self.tets[tet].map(|vertex| self.vertices[vertex as usize])
    }

    fn tets_near(&self, bounds: Bounds) -> impl Iterator<Item = usize> {
        self.prisms
            .locate_in_envelope_intersecting(envelope(bounds))
            .flat_map(|prism| 3 * prism.data..3 * prism.data + 3)
    }

    /// Whether one of the prisms that pass a test does.
    pub fn holds(&self, point: DVec3, counts: impl Fn(u32) -> bool) -> bool {
        let mut near = self.tets_near(Bounds { min: point, max: point });
        near.any(|tet| counts(tet as u32 / 3) && contains(self.corners(tet), point))
    }
}

/// For each tetrahedron, whether it may touch one of its mask's `boxes`, which are in voxel indices.
pub(in crate::cage) fn occupied(
    tets: &[[u32; 4]],
    mask_of: impl Fn(usize) -> Option<u32> + Sync,
    vertices: &[DVec3],
    boxes: &[&[Bounds]],
    index_from_world: DAffine3,
) -> Vec<bool> {
    let tree =
        |boxes: &&[Bounds]| RTree::bulk_load(boxes.iter().map(|&all| Rectangle::from_aabb(envelope(all))).collect());
    let trees: Vec<_> = boxes.par_iter().map(tree).collect();
    let is_occupied = |(index, tet): (usize, &[u32; 4])| {
        let Some(mask) = mask_of(index) else { return false };
        let corners = tet.map(|vertex| index_from_world.transform_point3(vertices[vertex as usize]));
        trees[mask as usize]
            .locate_in_envelope_intersecting(envelope(Bounds::around(corners)))
            .any(|found| !parted(corners, Bounds { min: found.lower().into(), max: found.upper().into() }))
    };
    tets.par_iter().enumerate().map(is_occupied).collect()
}

/// Whether one of a tetrahedron's face planes has the box on its far side.
fn parted(corners: [DVec3; 4], bounds: Bounds) -> bool {
    (0..4).any(|apex| {
        let [a, b, c] = [1, 2, 3].map(|step| corners[(apex + step) % 4]);
        let normal = (b - a).cross(c - a);
        let outward = if normal.dot(corners[apex] - a) > 0.0 { -normal } else { normal };
        outward.dot(bounds.centre() - a) > outward.abs().dot(bounds.max - bounds.centre())
    })
}
