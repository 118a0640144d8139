//! The shell: three tetrahedra over each triangle, as thin as covers the voxels nearest to it.
//!
//! The tetrahedra are the same in every frame and at every level of detail. Coarse voxels reach
//! further from the mesh, so each mip level has its own thickness, and drops its own empty tetrahedra.

mod coverage;
mod fit;
pub(super) mod ripple;
mod tilt;

use glam::DVec3;
use rayon::prelude::*;

use self::fit::{FILLING_MARGIN, Fitter, OUTLINE_MARGIN, Target};
use super::base_mesh::BaseMesh;
use super::extrude::{Thickness, extrude, extrusions};
use super::survey::Survey;
use super::{Cage, Fit, Level, Shape, TetMesh};
use crate::Layout;

pub(super) fn fit(base_mesh: BaseMesh, layout: &Layout, surveys: &[Survey]) -> Cage {
    let extrusions = extrusions(&base_mesh, &base_mesh.rest);
    let fitter = Fitter::new(&base_mesh, &extrusions);
    let mut thickness = vec![Thickness::default(); extrusions.len()];
    let (mut tets, mut levels, mut fit) = (Vec::new(), Vec::new(), Fit::default());
    let mut thicknesses = Vec::new();
    for survey in surveys {
        let world_from_index = layout.world_from_index_at(survey.level);
        let voxel = layout.longest_edge_at(survey.level);
        let points = survey.outline.iter().chain(&survey.filling);
        let points: Vec<DVec3> = points.map(|&point| world_from_index.transform_point3(point)).collect();
        let targets = fitter.targets(&points, voxel);

        // Thickness only grows from level to level, so each shell holds the finer levels as well.
        let (outline, filling) = targets.split_at(survey.outline.len());
        let finer = thickness.clone();
        fitter.guess(outline, OUTLINE_MARGIN, voxel, &mut thickness);
        fitter.guess(filling, FILLING_MARGIN, voxel, &mut thickness);
        fitter.spread(voxel, &mut thickness);
        // Where faces may tilt, a prism that holds the outline holds its fringe.
        let core = filling.iter().zip(&survey.is_fringe).filter(|(_, is_fringe)| !**is_fringe);
        let core: Vec<Target> = core.map(|(target, _)| *target).collect();
        tilt::tilt(
            &base_mesh,
            &extrusions,
            [(outline, OUTLINE_MARGIN), (&core, FILLING_MARGIN)],
            voxel,
            &finer,
            &mut thickness,
        );
        if levels.is_empty() {
            tets = ripple::split_prisms(&base_mesh.triangles, &extrude(&extrusions, &thickness));
            tets.iter_mut().for_each(|tet| tet.sort_unstable());
        }
        let missed = fitter.grow(&targets, &tets, &mut thickness);
        let outer =
            thickness.iter().zip(&extrusions).map(|(depth, extrusion)| depth.outer * extrusion.fan_length).sum::<f64>();
        let level = survey.level;
        let outer = outer / extrusions.len() as f64 / voxel;
        let all = targets.len();
        log::debug!("the level {level} shell stands {outer:.1} voxels out, and misses {missed} of {all} points");
        if levels.is_empty() {
            fit = Fit::of(&base_mesh, &fitter, outline, missed, voxel);
        }
        let rest = extrude(&extrusions, &thickness);
        let occupied = coverage::occupied(&tets, &rest, &survey.boxes, world_from_index.inverse());
        levels.push(Level { tet_mesh: 0, rest: rest.into(), occupied, ranges: None });
        thicknesses.push(thickness.clone());
    }
    let shape = Shape::Shell { thickness: thicknesses };
    Cage { base_mesh, tet_meshes: vec![TetMesh::new(tets)], levels, first_level: surveys[0].level, fit, shape }
}

impl Fit {
    fn of(base_mesh: &BaseMesh, fitter: &Fitter, outline: &[Target], missed: usize, voxel: f64) -> Self {
        let limit = base_mesh.astray_beyond(voxel);
        let mut reaches: Vec<f64> = outline.par_iter().map(|target| fitter.reach(target).length()).collect();
        reaches.par_sort_unstable_by(f64::total_cmp);
        let total = outline.len().max(1) as f64;
        Self {
            astray: reaches.iter().filter(|&&reach| reach > limit).count() as f64 / total,
            missed: (missed as f64 / total).min(1.0),
            typical_reach: reaches.get(reaches.len() * 9 / 10).copied().unwrap_or(0.0),
        }
    }
}
