//! The [contours](crate::volume::contours) of a voxelized mesh.

use std::sync::Arc;

use glam::DVec3;

use super::facet::Facet;
use super::sides::{Facing, Sides};
use super::source::MeshSource;
use super::tile::{Nearest, SLACK, Tile, grid_bounds, pieces};
use crate::mesh::closest_point;
use crate::volume::BRICK_VOXELS;
use crate::volume::contours::{self, HALF_THICKNESS, MAX_DISTANCE};
use crate::{BrickSource, Layout, Region, Result, ValueRange};

const THICKNESS: f64 = 2.0 * HALF_THICKNESS as f64;
/// No voxel farther from the mesh than this has a distance.
const REACH: f64 = (MAX_DISTANCE + HALF_THICKNESS) as f64;
/// Facets whose squared distances differ by less share their nearest point.
const TIE: f64 = 1e-7;
/// The cosine below which two facets are the two sides of a plate.
const OPPOSITE: f64 = -0.5;
/// The mean of the normals at a fold is shorter than this.
const FOLDED: f64 = 0.35;

pub(super) struct ContourSource {
    layout: Layout,
    voxels: Arc<MeshSource>,
    sides: Arc<Sides>,
}

/// A facet with the unit normal of its front.
#[derive(Clone, Copy)]
struct Face<'a> {
    facet: &'a Facet,
    normal: DVec3,
    is_wall: bool,
    part: u32,
}

/// The point of one part that is nearest to a voxel's centre.
#[derive(Clone, Copy)]
struct Foot {
    square: f64,
    point: DVec3,
    /// Of all the facets that meet there, and their number.
    normal_sum: DVec3,
    facets: u32,
    is_wall: bool,
    /// Where it is not, the part has no slab.
    is_opaque: bool,
}

impl ContourSource {
    pub fn new(voxels: Arc<MeshSource>, sides: Arc<Sides>) -> Self {
        Self { layout: contours::layout(voxels.layout()), voxels, sides }
    }

    fn face<'a>(&self, facet: &'a Facet) -> Option<Face<'a>> {
        let facing = self.sides.facing(facet)?;
        let normal = self.sides.flat_normal(facet)?;
        Some(Face { facet, normal, is_wall: facing != Facing::Both, part: self.sides.part(facet) })
    }

    /// Each voxel's distance from the middle of the nearest slab. Parts may cross each other, so each has its own.
    fn distances(&self, tile: &Tile, region: Region) -> [f64; BRICK_VOXELS] {
        let around = grid_bounds(region).padded(DVec3::splat(REACH + THICKNESS));
        let mut faces = Vec::new();
        self.voxels.tree.for_each(around, |facet| faces.extend(self.face(facet).filter(|_| facet.touches(around))));
        faces.sort_by_key(|face| face.part);
        let mut distances = [f64::INFINITY; BRICK_VOXELS];
        for part in faces.chunk_by(|a, b| a.part == b.part) {
            let may_be_thin = part.iter().any(|face| face.normal.dot(part[0].normal) < -OPPOSITE);
            for ((voxel, foot), least) in region.voxels().zip(feet(tile, region, part)).zip(&mut distances) {
                let Some(foot) = foot.filter(|foot| foot.is_opaque) else { continue };
                let distance = foot.distance(tile.centre(voxel), if may_be_thin { part } else { &[] });
                *least = if distance.abs() < least.abs() { distance } else { *least };
            }
        }
        distances
    }
}

fn feet(tile: &Tile, region: Region, faces: &[Face]) -> Vec<Option<Foot>> {
    let mut feet: Vec<Option<Foot>> = vec![None; region.count()];
    for &Face { facet, normal, is_wall, .. } in faces {
        let bounds = facet.bounds();
        for voxel in tile.centres_in(bounds.padded(DVec3::splat(REACH))).voxels() {
            let (foot, centre) = (&mut feet[region.offset(voxel)], tile.centre(voxel));
            let least = foot.map_or(REACH * REACH, |foot| foot.square);
            let to_box = centre.distance_squared(centre.clamp(bounds.min, bounds.max));
            if to_box.max(normal.dot(centre - facet.corners[0]).powi(2)) > least + TIE {
                continue;
            }
            let point = closest_point(facet.corners, centre);
            let square = point.distance_squared(centre);
            let is_opaque = || tile.opacity(facet, point) == 1.0;
            match foot {
                Some(foot) if (square - least).abs() <= TIE => {
                    foot.normal_sum += normal;
                    foot.facets += 1;
                    foot.is_opaque |= is_opaque();
                }
                _ if square < least => {
                    *foot = Some(Foot { square, point, normal_sum: normal, facets: 1, is_wall, is_opaque: is_opaque() })
                }
                _ => {}
            }
        }
    }
    feet
}

impl Foot {
    /// From the middle of its slab. That lies less deep where one of `others` is the far side of a thin plate.
    fn distance(&self, centre: DVec3, others: &[Face]) -> f64 {
        let normal = self.normal_sum.normalize_or_zero();
        let far_side = |other: &Face| {
            let cosine = other.normal.dot(normal);
            let depth = other.normal.dot(self.point - other.facet.corners[0]) / cosine;
            let place = self.point - normal * depth;
            let is_met = cosine < OPPOSITE
                && (-SLACK..THICKNESS).contains(&depth)
                && closest_point(other.facet.corners, place).distance_squared(place) < TIE;
            is_met.then_some(depth)
        };
        let depth = if self.is_wall { 0.5 * others.iter().filter_map(far_side).fold(THICKNESS, f64::min) } else { 0.0 };
        let height = normal.dot(centre - self.point);
        if self.facets > 1 {
            // Faces that fold back on each other say nothing of the side.
            let is_folded = self.normal_sum.length() < FOLDED * f64::from(self.facets);
            return self.square.sqrt().copysign(if is_folded { 1.0 } else { height }) + depth;
        }
        // Beyond an open border, the slab ends in a half round.
        ((height + depth).powi(2) + (self.square - height * height).max(0.0)).sqrt().copysign(height + depth)
    }
}

impl BrickSource for ContourSource {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let reach = (REACH - 0.5).max(0.5 * f64::from(1 << region.level));
        if self.voxels.tree.touches(grid_bounds(region).padded(DVec3::splat(reach + SLACK))) {
            ranges.fill(ValueRange { min: 0.0, max: u8::MAX.into() });
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let voxels = values.as_chunks_mut::<3>().0;
        for piece in pieces(region) {
            let needs_voxels = region.level > 0 || self.voxels.has_inside;
            let tile = if needs_voxels { self.voxels.tile(piece) } else { self.voxels.empty_tile(piece) };
            // At the finest level, the voxels on both sides have normals of their own, which keeps creases narrow.
            let wanted = if region.level == 0 { &[true; BRICK_VOXELS] } else { &tile.filled };
            let nearest = tile.nearest(wanted, f64::from(1 << region.level), true);
            let distances = (region.level == 0).then(|| self.distances(&tile, piece));
            for (offset, voxel) in piece.voxels().enumerate() {
                let [distance, normal @ ..] = &mut voxels[region.offset(voxel)];
                if let Some(Nearest { facet, point }) = nearest[offset] {
                    *normal = self.sides.normal_at(facet, point).map_or([0.0; 2], contours::normal_bytes);
                }
                let Some(signed) = distances.as_ref().map(|all| all[offset] as f32) else { continue };
                // A solid has no back to its walls, and no front to those within it.
                let is_within = tile.filled[offset] && !(0.0..=HALF_THICKNESS).contains(&signed);
                *distance = if is_within { 0.0 } else { contours::distance_byte(signed) };
            }
        }
        Ok(())
    }
}
