//! Smooths voxels that are either solid or empty.
//!
//! Where those around a corner look like a half-space, or like a sheet, it takes its coverage from their plane.
//! Anywhere else it keeps its own, so edges stay sharp. No voxel changes sides, so no strand, gap or hole is lost.

use glam::{Mat3, UVec3, Vec3};

use super::moments::{Mass, Moments, REACH, SIDE, SIGMA, STRIDES, VOXELS};
use super::{SLOPE, Shape, mean_color, solid_colors};
use crate::volume::{CORNER_SIDE, CORNERS, Cells, corner};
use crate::{Region, Result};

/// No voxel's centre lies nearer to the surface than this share of coverage.
const CLEARANCE: f32 = 0.01;
/// A sheet reaches this many voxels beyond its centres, which keeps it closed between them.
const SHEET_MARGIN: f32 = 0.12;
/// An empty voxel with more coverage than this needs a colour, as the solid ones around may have no share in a hit.
const NEAR_SURFACE: f32 = 0.3;
/// A Gaussian's peak, times its standard deviation.
const PEAK: f32 = 0.398_942;

pub(super) fn smoothed(cells: Cells) -> Result<Box<Shape>> {
    let colors = solid_colors(cells, &cells.read_padded::<VOXELS>(REACH)?);
    let solid = colors.map(|color| f32::from(color != 0));
    let moments = Moments::new(&solid);
    let kinds = corner_kinds(&solid);
    let mut shape = Shape::new(&[0.0; CORNERS]);
    for (index, corner) in Region::new(0, UVec3::ZERO, UVec3::splat(CORNER_SIDE as u32)).voxels().enumerate() {
        let at = place(corner + REACH as u32);
        shape.coverage[index] = solid[at];
        if kinds[at] == Kind::Away {
            continue;
        }
        let mass = moments.around(corner);
        let sheet = Sheet::through(&mass);
        let stride = STRIDES[sheet.normal.abs().max_position()];
        let is_on_sheet = solid[at - stride] + solid[at] + solid[at + stride] > 0.0;
        shape.normals[index] = normal(&mass, &sheet);
        shape.coverage[index] = match ramp(sheet.flatness, [0.74, 0.81]) {
            0.0 if kinds[at] == Kind::Pinched => solid[at],
            0.0 => of_half_space(&mass, solid[at]),
            weight => solid[at] + weight * (sheet.coverage(&mass, solid[at], is_on_sheet) - solid[at]),
        };
        if solid[at] == 0.0 && shape.coverage[index] > NEAR_SURFACE {
            let beside = STRIDES.into_iter().flat_map(|stride| [colors[at - stride], colors[at + stride]]);
            shape.borrowed.push((index, mean_color(beside.filter(|&color| color != 0))));
        }
    }
    Ok(shape)
}

fn place(voxel: UVec3) -> usize {
    (voxel.x + SIDE as u32 * (voxel.y + SIDE as u32 * voxel.z)) as usize
}

/// From 0 at the first number to 1 at the second.
fn ramp(value: f32, [from, to]: [f32; 2]) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// What the eight cells around a corner hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Away,
    Surface,
    /// Voxels that touch only along an edge or at a point. Only their full coverage keeps a wall closed there.
    Pinched,
}

fn corner_kinds(solid: &[f32; VOXELS]) -> [Kind; VOXELS] {
    let offsets: [usize; 8] = std::array::from_fn(|n| place(corner(n)));
    let mut kinds = [Kind::Away; VOXELS];
    for first in
        Region::new(0, UVec3::splat(REACH as u32 - 1), UVec3::splat(CORNER_SIDE as u32 + 1)).voxels().map(place)
    {
        let bits: u8 = (0..8).map(|n| u8::from(solid[first + offsets[n]] > 0.0) << n).sum();
        if bits != 0 && bits != u8::MAX {
            let kind = if is_pinched(bits) { Kind::Pinched } else { Kind::Surface };
            offsets.iter().for_each(|offset| kinds[first + offset] = kinds[first + offset].max(kind));
        }
    }
    kinds
}

/// For a cell with a bit for each solid corner. `kernels/march/cell.cuh` finds the faces' saddles in the same way.
fn is_pinched(solid: u8) -> bool {
    let [x, y, z] = [1, 2, 4].map(|shift| solid ^ (solid >> shift));
    let has_saddle = (x & (x >> 2) & y & 0x11) | (x & (x >> 4) & z & 0x05) | (y & (y >> 4) & z & 0x03) != 0;
    has_saddle || (solid.count_ones() == 6 && solid == solid.reverse_bits())
}

/// The plane through a mass along which it spreads most.
struct Sheet {
    normal: Vec3,
    /// From ⅓ for a ball, through about ½ for a rod or a half-space, to 1 for a plane.
    flatness: f32,
}

impl Sheet {
    fn through(mass: &Mass) -> Self {
        let inverse = (mass.covariance + Mat3::IDENTITY * 0.02).inverse();
        let diagonal = Vec3::new(inverse.x_axis.x, inverse.y_axis.y, inverse.z_axis.z);
        let unit = inverse * diagonal.element_sum().recip();
        Self {
            normal: (unit * (unit * unit.col(diagonal.max_position()))).normalize_or(Vec3::Z),
            flatness: unit.to_cols_array().iter().map(|part| part * part).sum(),
        }
    }

    /// An empty voxel with no solid one beside it across the sheet lies in a hole, or beyond the border.
    fn coverage(&self, mass: &Mass, solid: f32, is_on_sheet: bool) -> f32 {
        // The centres of a sheet's voxels lie within this distance of its plane.
        let scatter = 0.5 * self.normal.abs().max_element();
        let coverage = 0.5 + SLOPE * (scatter + SHEET_MARGIN - self.normal.dot(mass.centre).abs());
        match solid > 0.0 {
            true => coverage.max(0.5 + SHEET_MARGIN),
            false => coverage.clamp(0.0, if is_on_sheet { 0.5 - CLEARANCE } else { 0.25 }),
        }
    }
}

/// Towards the centre of the mass. In the middle of a thin wall that is no direction, but the wall's own is plain.
fn normal(mass: &Mass, sheet: &Sheet) -> Vec3 {
    let across = sheet.normal * 1.0_f32.copysign(sheet.normal.dot(mass.centre));
    (3.0 * mass.centre).clamp_length_max(1.0).lerp(across, ramp(sheet.flatness, [0.52, 0.62]))
}

fn of_half_space(mass: &Mass, solid: f32) -> f32 {
    // Of all masses with its share, a half-space has the greatest first moment, and this is near to that.
    let greatest = PEAK * SIGMA * (4.0 * mass.share * (1.0 - mass.share)).max(1e-6).powf(0.8);
    let weight = ramp(mass.share * mass.centre.length() / greatest, [0.9, 0.99]);
    let smooth = 0.5 + SLOPE * (mass.share - 0.5) * SIGMA / PEAK;
    let kept = if solid > 0.0 { smooth.clamp(0.5 + CLEARANCE, 1.0) } else { smooth.clamp(0.0, 0.5 - CLEARANCE) };
    solid + weight * (kept - solid)
}
