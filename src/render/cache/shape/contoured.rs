//! The shape that a volume's [contours](crate::volume::contours) give.

use std::sync::LazyLock;

use glam::{IVec3, UVec3, Vec3};

use super::{SLOPE, Shape, mean_color, solid_colors};
use crate::volume::{CORNER_SIDE, CORNERS, Cells, contours};
use crate::{Region, Result, Volume};

/// A voxel with no colour or no normal borrows one from at most this far along each axis.
const REACH: usize = 2;
const SIDE: usize = CORNER_SIDE + 2 * REACH;
const VOXELS: usize = SIDE.pow(3);

/// The steps to the voxels within reach, grouped by their length, the shortest first.
static RINGS: LazyLock<Vec<Vec<isize>>> = LazyLock::new(|| {
    let steps = || Region::new(0, UVec3::ZERO, UVec3::splat(5)).voxels().map(|at| at.as_ivec3() - REACH as i32);
    (0..=6).map(|square| steps().filter(|step| step.length_squared() == square).map(offset).collect()).collect()
});

fn offset(step: IVec3) -> isize {
    (step.x + SIDE as i32 * (step.y + SIDE as i32 * step.z)) as isize
}

/// The nearest voxels to one that pass a test.
fn nearest(at: usize, test: impl Fn(usize) -> bool + Copy) -> Option<impl Iterator<Item = usize>> {
    let passing = move |ring: &'static Vec<isize>| {
        ring.iter().map(move |&step| at.wrapping_add_signed(step)).filter(move |&other| test(other))
    };
    LazyLock::force(&RINGS).iter().find(|ring| passing(ring).next().is_some()).map(passing)
}

/// A coarse level has only normals.
pub(super) fn coarse(cells: Cells, contours: &Volume, coverage: &[f32; CORNERS]) -> Result<Box<Shape>> {
    let mut shape = Shape::new(coverage);
    for (normal, voxel) in shape.normals.iter_mut().zip(Cells { volume: contours, ..cells }.read()?.voxels()) {
        *normal = contours::normal(&voxel[1..]).unwrap_or_default();
    }
    Ok(shape)
}

pub(super) fn finest(cells: Cells, contours: &Volume, coverage: &[f32; CORNERS]) -> Result<Option<Box<Shape>>> {
    let contours = Cells { volume: contours, ..cells };
    if !contours.may_be_nonzero()? {
        return Ok(None);
    }
    let colors = solid_colors(cells, &cells.read_padded::<VOXELS>(REACH)?);
    let contours = contours.read_padded::<VOXELS>(REACH)?;
    let contours: Vec<&[f32]> = contours.voxels().collect();
    let normals: Vec<Option<Vec3>> = contours.iter().map(|voxel| contours::normal(&voxel[1..])).collect();
    let normal_at = |at: usize| {
        contours::mean_normal(nearest(at, |other| normals[other].is_some())?.filter_map(|other| normals[other]))
    };

    let last = cells.volume.layout().size().as_ivec3() - 1;
    let first = cells.first_voxel();
    let mut shape = Shape::new(coverage);
    for (index, corner) in Region::new(0, UVec3::ZERO, UVec3::splat(CORNER_SIDE as u32)).voxels().enumerate() {
        // A mesh touches its volume's sides, so the distance just beyond them is taken on from within.
        let voxel = first + corner.as_ivec3();
        let inside = voxel.clamp(IVec3::ZERO, last);
        if (voxel - inside).abs().max_element() > 1 {
            continue;
        }
        let [at, within] = [voxel, inside].map(|voxel| offset(voxel - first + REACH as i32).cast_unsigned());
        let Some(distance) = contours::distance(contours[within]) else { continue };
        let Some(filled) = nearest(at, |other| colors[other] != 0) else { continue };
        let normal = normal_at(within).unwrap_or_default();
        let beyond = if at == within { 0.0 } else { (voxel - inside).as_vec3().dot(normal) };
        let distance =
            if at == within || beyond.abs() > 0.7 { (distance + beyond).abs() } else { distance.abs() + 1.0 };
        shape.coverage[index] = (0.5 + SLOPE * (contours::HALF_THICKNESS - distance)).max(0.0);
        shape.normals[index] = normal;
        if colors[at] == 0 {
            shape.borrowed.push((index, mean_color(filled.map(|other| colors[other]))));
        }
    }
    // A filled voxel may have its centre outside the mesh, and by itself it would be drawn.
    Ok(Some(shape).filter(|shape| shape.coverage.iter().chain(coverage).any(|&share| share >= 0.5)))
}
