//! Finds what a cage must hold at each mip level, from the coarse levels alone.

use glam::{DAffine3, DVec3, UVec3};
use rayon::prelude::*;

use crate::outline::Outline;
use crate::volume::{BrickKey, CORNER_SIDE, CORNERS, CellSet, Cells, Classifier, MatterKind, children_where, corner};
use crate::{Bounds, Region, Result, ValueRange, Volume};

/// A level with more bricks than this is not read. The last level that is read holds all the finer matter.
const BRICK_BUDGET: usize = 8000;
/// A voxel of a medium this opaque hides what lies behind it, so the shell need not reach past it, and drags less.
const OPAQUE: f32 = 0.999;

/// The matter of one mip level, in that level's voxel indices.
#[derive(Default)]
pub(super) struct Survey {
    pub level: u32,
    /// The corners of the cells in which a surface lies or a medium ends.
    pub outline: Vec<DVec3>,
    /// Halfway between neighbours of which just one holds matter, or just one is solid.
    pub boundary: Vec<DVec3>,
    /// Every second point within media, along each axis.
    pub filling: Vec<DVec3>,
    /// For each of those, whether it is next to the outline.
    pub is_fringe: Vec<bool>,
    /// Boxes around all the cells that hold anything.
    pub boxes: Vec<Bounds>,
}

/// The finest level that is small enough to be surveyed.
pub(super) fn finest_level(volume: &Volume) -> Result<u32> {
    let mut keys = vec![BrickKey::root(volume.layout())];
    for level in (0..volume.layout().coarsest_level()).rev() {
        keys = children_where(&keys, |key| Cells { volume, key }.may_hold(&MatterKind::BOTH))?;
        if keys.len() > BRICK_BUDGET {
            return Ok(level + 1);
        }
    }
    Ok(0)
}

/// Surveys every level from `finest` on.
pub(super) fn survey(volume: &Volume, finest: u32) -> Result<Vec<Survey>> {
    let mut keys = vec![BrickKey::root(volume.layout())];
    let mut surveys = Vec::new();
    for level in (finest..=volume.layout().coarsest_level()).rev() {
        let bricks: Vec<Survey> =
            keys.par_iter().map(|&key| survey_brick(Cells { volume, key })).collect::<Result<_>>()?;
        surveys.push(bricks.into_iter().fold(Survey { level, ..Survey::default() }, |mut all, brick| {
            all.outline.extend(brick.outline);
            all.boundary.extend(brick.boundary);
            all.filling.extend(brick.filling);
            all.is_fringe.extend(brick.is_fringe);
            all.boxes.extend(brick.boxes);
            all
        }));
        if level > finest {
            keys = children_where(&keys, |key| Cells { volume, key }.may_hold(&MatterKind::BOTH))?;
        }
    }
    surveys.reverse();
    Ok(surveys)
}

/// Up to about a thousand of a survey's points, evenly spread, in world space.
pub(super) fn sample(points: &[DVec3], world_from_index: DAffine3) -> Vec<DVec3> {
    points.iter().step_by((points.len() / 1000) | 1).map(|&point| world_from_index.transform_point3(point)).collect()
}

/// Of a volume's matter in world space, right to a voxel of some coarse level.
pub(crate) fn matter_outline(volume: &Volume) -> Result<Outline> {
    let Survey { level, outline, .. } = survey(volume, finest_level(volume)?)?.swap_remove(0);
    let world_from_index = volume.layout().world_from_index_at(level);
    Ok(Outline::around(outline.into_iter().map(|at| world_from_index.transform_point3(at))))
}

fn survey_brick(cells: Cells) -> Result<Survey> {
    let corners = cells.read()?;
    let (coverage, opacity) = (corners.amounts(MatterKind::Surface), corners.amounts(MatterKind::Medium));
    let solid: [bool; CORNERS] = std::array::from_fn(|at| coverage[at] >= 0.5 || opacity[at] >= OPAQUE);
    let mut foggy = opacity.map(|opacity| opacity > 0.0 && opacity < OPAQUE);
    if cells.volume.classifier().scalar_channel().is_some() {
        mark_bands(cells.volume.classifier(), &corners.values(), &opacity, &mut foggy);
    }
    let (solids, fog) = (CellSet::touching(|at| solid[at]), CellSet::touching(|at| foggy[at]));
    let surface = solids.combined(CellSet::touching(|at| !solid[at]), |a, b| a & b);
    let clear = CellSet::touching(|at| !foggy[at] && !solid[at]);

    let first = cells.first_voxel().as_dvec3();
    let mut survey = Survey { boxes: octant_boxes(solids.combined(fog, |a, b| a | b), first), ..Survey::default() };
    if survey.boxes.is_empty() {
        return Ok(survey);
    }
    for (at, point) in Region::new(0, UVec3::ZERO, UVec3::splat(CORNER_SIDE as u32)).voxels().enumerate() {
        if surface.has_corner(point) || (!foggy[at] && !solid[at] && fog.has_corner(point)) {
            survey.outline.push(first + point.as_dvec3());
        } else if foggy[at] && (point % 2).cmpeq(UVec3::ONE).all() {
            survey.is_fringe.push(clear.has_corner(point));
            survey.filling.push(first + point.as_dvec3());
        }
        for (step, axis) in [1, CORNER_SIDE, CORNER_SIDE * CORNER_SIDE].into_iter().zip(DVec3::AXES) {
            if point.min_element() > 0 && (solid[at], foggy[at]) != (solid[at - step], foggy[at - step]) {
                survey.boundary.push(first + point.as_dvec3() - 0.5 * axis);
            }
        }
    }
    Ok(survey)
}

/// Marks the ends of each edge between two clear values that has others between them that show.
fn mark_bands(classifier: &Classifier, values: &[f32; CORNERS], opacity: &[f32; CORNERS], foggy: &mut [bool; CORNERS]) {
    let clear = (0..CORNERS).filter(|&at| opacity[at] == 0.0);
    if !classifier
        .shows_any(clear.clone().fold(ValueRange::NONE, |range, at| range.union(ValueRange::only(values[at]))))
    {
        return;
    }
    for (at, step) in clear.flat_map(|at| [1, CORNER_SIDE, CORNER_SIDE * CORNER_SIDE].map(|step| (at, step))) {
        if at / step % CORNER_SIDE > 0 && opacity[at - step] == 0.0 {
            let (a, b) = (values[at], values[at - step]);
            if classifier.shows_any(ValueRange { min: a.min(b), max: a.max(b) }) {
                (foggy[at], foggy[at - step]) = (true, true);
            }
        }
    }
}

/// A box around the cells in each octant of a brick.
fn octant_boxes(cells: CellSet, first: DVec3) -> Vec<Bounds> {
    let octant =
        |index| Region::new(0, corner(index) * 4, UVec3::splat(4)).voxels().filter(|&cell| cells.contains(cell));
    (0..8)
        .map(|index| Bounds::around(octant(index).map(|cell| first + cell.as_dvec3() + 0.5)))
        .filter(|centres| !centres.is_empty())
        .map(|centres| centres.padded(DVec3::splat(0.5)))
        .collect()
}
