//! A cage that the user gives: tetrahedra, whose points each frame moves.

use std::sync::Arc;

use glam::{DVec3, UVec3};
use rayon::prelude::*;

use super::base_mesh::BaseMesh;
use super::{CUBE_TETS, Cage, Fit, Level, Shape, TetMesh};
use crate::outline::Outline;
use crate::volume::BRICK_SIDE;
use crate::{Animation, Bounds, Region, Result, ValueRange, Volume};

/// The camera frames this many poses, spread over the animation.
const FRAMED_POSES: usize = 16;

pub(super) fn build(volume: &Volume, animation: &Animation, cells: &[[u32; 4]]) -> Result<Cage> {
    let rest: Arc<[DVec3]> = animation.rest().positions().into();
    let index_from_world = volume.layout().world_from_index().inverse();
    // As in a lattice, a run of tetrahedra shares its range.
    let box_of = |run: &[[u32; 4]]| {
        Bounds::around(run.as_flattened().iter().map(|&point| index_from_world.transform_point3(rest[point as usize])))
    };
    let boxes: Vec<Bounds> = cells.par_chunks(CUBE_TETS.len()).map(box_of).collect();
    let classifier = volume.classifier();
    let level = |level: u32| {
        let regions = || boxes.par_iter().map(|&indices| reach(volume, indices, level));
        let range = |region: Option<Region>| {
            region
                .map_or(Ok(ValueRange::NONE), |region| volume.with_ranges(region, |ranges| volume.scalar_bound(ranges)))
        };
        let holds = |ranges: &[ValueRange]| classifier.may_show(ranges);
        let is_occupied = |region: Option<Region>| match region {
            Some(_) if classifier.scalar_channel().is_some() => Ok(true),
            region => region.map_or(Ok(false), |region| volume.with_ranges(region, holds)),
        };
        let runs: Vec<bool> = regions().map(is_occupied).collect::<Result<_>>()?;
        let occupied = (0..cells.len()).map(|tet| runs[tet / CUBE_TETS.len()]).collect();
        let ranges =
            classifier.scalar_channel().is_some().then(|| regions().map(range).collect::<Result<_>>()).transpose()?;
        Ok(Level { tet_mesh: 0, rest: rest.clone(), occupied, ranges })
    };
    let levels: Vec<Level> = (0..=volume.layout().coarsest_level()).map(level).collect::<Result<_>>()?;
    Ok(Cage {
        shape: Shape::Given { outline: outline(animation, cells, levels[0].shown(volume))? },
        base_mesh: BaseMesh::new(animation)?,
        parts: None,
        tet_meshes: vec![TetMesh::new(cells.to_vec(), Vec::new())],
        levels,
        first_level: 0,
        fit: Fit::default(),
    })
}

/// A scan's cage holds the air around it too, which a camera need not frame.
fn outline(animation: &Animation, cells: &[[u32; 4]], shown: impl Iterator<Item = bool>) -> Result<Outline> {
    let mut is_shown = vec![false; animation.rest().positions().len()];
    for (cell, _) in cells.iter().zip(shown).filter(|&(_, shows)| shows) {
        cell.iter().for_each(|&point| is_shown[point as usize] = true);
    }
    let in_pose = |pose: Vec<DVec3>| Outline::around(pose.into_iter().zip(&is_shown).filter(|at| *at.1).map(|at| at.0));
    let outlines = animation.typical_poses(FRAMED_POSES)?.into_par_iter().map(in_pose);
    let outline = outlines.reduce(Outline::default, Outline::union);
    Ok(if is_shown.contains(&true) { outline } else { animation.outline().clone() })
}

/// The voxels that a ray within a box of indices may filter at a level, or have just left. A large box takes a coarser
/// level's, which bound the same and are fewer.
fn reach(volume: &Volume, indices: Bounds, level: u32) -> Option<Region> {
    let layout = volume.layout();
    let bricks = (indices.max - indices.min).max_element() / f64::from(2 * BRICK_SIDE);
    let level = level.max((bricks as u32).max(1).ilog2()).min(layout.coarsest_level());
    let size = layout.size_at(level).as_dvec3();
    let at =
        |index: DVec3, margin: f64| ((index + 0.5) / f64::from(1 << level) + margin).floor().clamp(DVec3::ZERO, size);
    let (first, end) = (at(indices.min, -2.0).as_uvec3(), at(indices.max, 3.0).as_uvec3());
    (end - first).cmpgt(UVec3::ZERO).all().then(|| Region::new(level, first, end - first))
}
