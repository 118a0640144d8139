//! One pose of a domain on a target's grid: which tetrahedron each voxel lies in, and the way back to rest.

use std::ops::Range;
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
    /// Its mask, if it may hold voxels of other parts.
    pub mask: Option<u32>,
    /// A voxel near it.
    pub anchor: IVec3,
    pub rest_from_target: DAffine3,
    unit_from_target: DAffine3,
}

impl Piece {
    /// One that holds a single voxel, and is no tetrahedron.
    pub fn of_voxel(voxel: IVec3, rest_from_target: DAffine3) -> Self {
        Self { tet: 0, mask: None, anchor: voxel, rest_from_target, unit_from_target: DAffine3::ZERO }
    }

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

    /// Gives each voxel of a box to a piece. `wins` says whether a piece takes a voxel, from the one that holds it if
    /// there is one. It is not asked about a free voxel unless the piece has a mask.
    ///
    /// Pieces come in the domain's order, so a voxel's owner does not depend on the box.
    pub fn claims(
        &self,
        first: IVec3,
        size: UVec3,
        mut wins: impl FnMut(&Piece, Option<&Piece>, DVec3) -> Result<bool>,
    ) -> Result<Claims> {
        let region = Region::new(0, UVec3::ZERO, size);
        let last = first + size.as_ivec3() - 1;
        let mut pieces = Vec::<Piece>::new();
        let mut owners = vec![NONE; region.count()];
        let mut cells: Vec<usize> = self.cells_in(first, last).collect();
        cells.sort_unstable();
        let tets =
            cells.into_iter().flat_map(|cell| cell * CELL_TETS..self.domain.tets.len().min((cell + 1) * CELL_TETS));
        for tet in tets {
            let corners = self.domain.tets[tet].map(|vertex| self.points[vertex as usize]);
            let Some((piece, part)) = self.piece(tet, corners, first, last) else { continue };
            let rows = Rows::new(&piece, first + part.min.as_ivec3(), part.size);
            let mut is_used = false;
            for z in 0..part.size.z {
                for y in rows.across(z) {
                    let start = part.min + UVec3::new(0, y, z);
                    let span = rows.span(y, z);
                    let row = &mut owners[region.offset(start)..][span.start as usize..span.end as usize];
                    for (x, owner) in span.zip(row) {
                        let voxel = || (first + start.with_x(start.x + x).as_ivec3()).as_dvec3();
                        if (*owner == NONE && piece.mask.is_none())
                            || wins(&piece, pieces.get(*owner as usize), voxel())?
                        {
                            *owner = pieces.len() as u32;
                            is_used = true;
                        }
                    }
                }
            }
            pieces.extend(is_used.then_some(piece));
        }
        Ok(Claims { pieces, owners })
    }

    /// A tetrahedron that is not flat, and those voxels from `first` to `last` that its box holds, counted from
    /// `first`.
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
            mask: self.domain.masks.as_ref().and_then(|masks| masks.of(tet)),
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

/// The rows of a box of voxels, and the part of each at which none of a piece's weights is below 0.
struct Rows {
    size: UVec3,
    /// The weights at the first voxel, and how they change along each axis.
    weights: DVec4,
    slopes: [DVec4; 3],
    /// Along x and along y, the voxels over which each falls by 1.
    runs: [DVec4; 2],
}

impl Rows {
    fn new(piece: &Piece, first: IVec3, size: UVec3) -> Self {
        let slope = |axis| with_first(piece.unit_from_target.matrix3.col(axis), 0.0);
        let run = |axis| (-slope(axis)).recip().clamp(DVec4::splat(-1e30), DVec4::splat(1e30));
        let weights = piece.weights(first.as_dvec3()) + SLACK;
        Self { size, weights, slopes: [slope(0), slope(1), slope(2)], runs: [run(0), run(1)] }
    }

    /// The rows of a slice that may have such a part.
    #[inline]
    fn across(&self, z: u32) -> Range<u32> {
        let gain = self.slopes[0].max(DVec4::ZERO) * f64::from(self.size.x - 1) + SLACK;
        positive((self.weights + gain + self.slopes[2] * f64::from(z)) * self.runs[1], self.runs[1], self.size.y)
    }

    #[inline]
    fn span(&self, y: u32, z: u32) -> Range<u32> {
        let weights = self.weights + self.slopes[1] * f64::from(y) + self.slopes[2] * f64::from(z);
        positive(weights * self.runs[0], self.runs[0], self.size.x)
    }
}

/// Those of `length` steps at which four lines are all at least 0. Each meets 0 at `meets`, and falls if its run is
/// above 0.
#[inline(always)]
fn positive(meets: DVec4, runs: DVec4, length: u32) -> Range<u32> {
    let falls = runs.cmpgt(DVec4::ZERO);
    let last = f64::from(length - 1);
    let from = DVec4::select(falls, DVec4::ZERO, meets).max(DVec4::ZERO).max_element();
    let to = DVec4::select(falls, meets, DVec4::splat(last)).min(DVec4::splat(last)).min_element();
    if from <= to { length - 1 - (last - from) as u32..to as u32 + 1 } else { 0..0 }
}
