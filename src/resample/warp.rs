//! One pose of a domain on a target's grid: which tetrahedron each voxel lies in, and the way back to rest.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, DVec4, IVec3, UVec3};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::Domain;
use super::domain::CELL_TETS;
use crate::{Bounds, Region, Result};

/// The owner of a voxel that no tetrahedron reaches.
pub const NONE: u32 = u32::MAX;
/// Neighbours overlap by this share of their size, so that rounding leaves no voxel between them.
const SLACK: f64 = 1e-4;
/// A tetrahedron that is thinner than this many voxels is flat, and holds none.
const FLAT: f64 = 1e-5;

/// The map that takes the corners of the unit tetrahedron to those of another.
pub fn from_unit([a, b, c, d]: [DVec3; 4]) -> DAffine3 {
    DAffine3::from_mat3_translation(DMat3::from_cols(b - a, c - a, d - a), a)
}

/// A posed tetrahedron.
pub struct Piece {
    pub tet: usize,
    /// A voxel near it.
    pub anchor: IVec3,
    pub rest_from_target: DAffine3,
    unit_from_target: DAffine3,
}

impl Piece {
    /// Its corners' shares in a point.
    pub fn weights(&self, point: DVec3) -> DVec4 {
        with_first(self.unit_from_target.transform_point3(point), 1.0)
    }
}

/// The four numbers that end in these three, and add up to `sum`.
fn with_first(others: DVec3, sum: f64) -> DVec4 {
    DVec4::new(sum - others.element_sum(), others.x, others.y, others.z)
}

/// The pieces that reach a region.
pub struct Claims {
    pub pieces: Vec<Piece>,
    /// For each voxel, a position in `pieces`, or [`NONE`].
    pub owners: Vec<u32>,
}

pub struct Warp {
    domain: Arc<Domain>,
    /// In the target's indices.
    points: Vec<DVec3>,
    cells: RTree<GeomWithData<Rectangle<[f64; 3]>, usize>>,
}

impl Warp {
    pub fn new(domain: Arc<Domain>, points: Vec<DVec3>) -> Self {
        let cell = |(index, tets): (usize, &[[u32; 4]])| {
            let Bounds { min, max } = loose_box(tets.as_flattened().iter().map(|&vertex| points[vertex as usize]));
            (max - min).is_finite().then(|| GeomWithData::new(Rectangle::from_corners(min.into(), max.into()), index))
        };
        let cells = RTree::bulk_load(domain.tets.chunks(CELL_TETS).enumerate().filter_map(cell).collect());
        Self { domain, points, cells }
    }

    /// The numbers of the cells that may hold one of the voxels from `first` to `last`.
    pub fn cells_in(&self, first: IVec3, last: IVec3) -> impl Iterator<Item = usize> {
        let voxels = AABB::from_corners(first.as_dvec3().into(), last.as_dvec3().into());
        self.cells.locate_in_envelope_intersecting(voxels).map(|cell| cell.data)
    }

    /// Gives each voxel of a box to a piece. `wins` says whether a piece takes a voxel from the one that holds it.
    /// Pieces come in the domain's order, so a voxel's owner does not depend on the box.
    pub fn claims(
        &self,
        first: IVec3,
        size: UVec3,
        mut wins: impl FnMut(&Piece, &Piece, DVec3) -> Result<bool>,
    ) -> Result<Claims> {
        let (region, last) = (Region::new(0, UVec3::ZERO, size), first + size.as_ivec3() - 1);
        let (mut pieces, mut owners) = (Vec::<Piece>::new(), vec![NONE; region.count()]);
        let mut cells: Vec<usize> = self.cells_in(first, last).collect();
        cells.sort_unstable();
        let tets =
            cells.into_iter().flat_map(|cell| cell * CELL_TETS..self.domain.tets.len().min((cell + 1) * CELL_TETS));
        for tet in tets {
            let corners = self.domain.tets[tet].map(|vertex| self.points[vertex as usize]);
            let Some((piece, part)) = self.piece(tet, corners, first, last) else { continue };
            let (slopes, mut is_used) = (Slopes::new(&piece), false);
            let at_first = piece.weights((first + part.min.as_ivec3()).as_dvec3()) + SLACK;
            for start in part.rows() {
                let rise = (start - part.min).as_dvec3();
                let row = slopes.span(at_first + slopes.y * rise.y + slopes.z * rise.z, part.size.x);
                let offset = region.offset(start);
                for x in row {
                    let owner = &mut owners[offset + x as usize];
                    let voxel = || (first + start.with_x(start.x + x).as_ivec3()).as_dvec3();
                    if *owner == NONE || wins(&piece, &pieces[*owner as usize], voxel())? {
                        (*owner, is_used) = (pieces.len() as u32, true);
                    }
                }
            }
            pieces.extend(is_used.then_some(piece));
        }
        Ok(Claims { pieces, owners })
    }

    /// A tetrahedron that is not flat, and those voxels from `first` to `last` that its box holds, counted from `first`.
    fn piece(&self, tet: usize, corners: [DVec3; 4], first: IVec3, last: IVec3) -> Option<(Piece, Region)> {
        let Bounds { min, max } = loose_box(corners);
        let (low, high) = (min.max(first.as_dvec3()), max.min(last.as_dvec3()));
        // Casts round towards 0, and need no call into the C library.
        let part = [last - first - (last.as_dvec3() - low).as_ivec3(), (high - first.as_dvec3()).as_ivec3()];
        if !(low.cmple(high).all() && part[0].cmple(part[1]).all()) {
            return None;
        }
        let unit_from_target = from_unit(corners).inverse();
        let is_thick = unit_from_target.matrix3.to_cols_array().iter().all(|slope| slope.abs() < 1.0 / FLAT);
        let rest = self.domain.tets[tet].map(|vertex| self.domain.points[vertex as usize]);
        let piece = Piece {
            tet,
            anchor: corners[0].as_ivec3(),
            rest_from_target: from_unit(rest) * unit_from_target,
            unit_from_target,
        };
        is_thick.then(|| (piece, Region::new(0, part[0].as_uvec3(), (part[1] + 1 - part[0]).as_uvec3())))
    }
}

/// With room for the slack.
fn loose_box(points: impl IntoIterator<Item = DVec3>) -> Bounds {
    let bounds = Bounds::around(points);
    bounds.padded(4.0 * SLACK * (bounds.max - bounds.min))
}

/// How a piece's weights change from voxel to voxel.
struct Slopes {
    /// The voxels along x over which each falls by 1.
    run: DVec4,
    y: DVec4,
    z: DVec4,
}

impl Slopes {
    fn new(piece: &Piece) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| with_first(piece.unit_from_target.matrix3.col(axis), 0.0));
        Self { run: (-x).recip().clamp(DVec4::splat(-1e30), DVec4::splat(1e30)), y, z }
    }

    /// Those of a row's `length` voxels at which no weight is below 0, given the weights at the first.
    #[inline]
    fn span(&self, weights: DVec4, length: u32) -> std::ops::Range<u32> {
        let (meets, falls, last) = (weights * self.run, self.run.cmpgt(DVec4::ZERO), f64::from(length - 1));
        let (mut from, mut to) = (0.0, last);
        for axis in 0..4 {
            let [low, high] = if falls.test(axis) { [0.0, meets[axis]] } else { [meets[axis], last] };
            (from, to) = (if low > from { low } else { from }, if high < to { high } else { to });
        }
        if from <= to { length - 1 - (last - from) as u32..to as u32 + 1 } else { 0..0 }
    }
}
