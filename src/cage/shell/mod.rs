//! The shell: three tetrahedra over each triangle, as thin as covers the voxels nearest to it.
//!
//! The tetrahedra are the same in every frame and at every level of detail. Coarse voxels reach
//! further from the mesh, so each mip level has its own thickness, and drops its own empty tetrahedra.

mod coverage;
mod fit;
mod offsets;
pub(super) mod ripple;
mod tilt;

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use self::fit::{FILLING_MARGIN, Fitter, OUTLINE_MARGIN, Target};
pub use self::offsets::ShellOffsets;
use super::base_mesh::BaseMesh;
use super::extrude::{Thickness, extrude, extrusions};
use super::survey::Survey;
use super::{Cage, Fit, Level, Parts, Shape, TetMesh, TetOwner};
use crate::Layout;

/// The points of one level that the shell should hold.
#[derive(Default)]
struct Targets {
    outline: Vec<Target>,
    filling: Vec<Target>,
    /// The filling less its fringe. Where faces may tilt, a prism that holds the outline holds that.
    core: Vec<Target>,
}

impl Targets {
    /// `surveys` has one for each mask.
    fn new<'a>(fitter: &Fitter, layout: &Layout, surveys: impl Iterator<Item = &'a Survey>) -> Self {
        let mut targets = Self::default();
        for (mask, survey) in (0..).zip(surveys) {
            let world_from_index = layout.world_from_index_at(survey.level);
            let of_points = |points: &[DVec3]| {
                let points: Vec<DVec3> = points.iter().map(|&point| world_from_index.transform_point3(point)).collect();
                fitter.targets(&points, mask, layout.longest_edge_at(survey.level))
            };
            targets.outline.extend(of_points(&survey.outline).into_iter().flatten());
            let filling = of_points(&survey.filling);
            targets.filling.extend(filling.iter().flatten());
            let core = filling.into_iter().zip(&survey.is_fringe).filter(|(_, is_fringe)| !**is_fringe);
            targets.core.extend(core.filter_map(|(target, _)| target));
        }
        targets
    }
}

/// `surveys` has those of the same levels for each mask. With `offsets`, the shell is that thick whatever they say.
pub(super) fn fit(
    mut base_mesh: BaseMesh,
    offsets: Option<ShellOffsets>,
    parts: Arc<Parts>,
    layout: &Layout,
    surveys: &[Vec<Survey>],
) -> Cage {
    base_mesh.has_constant_offsets = offsets.is_some();
    let extrusions = extrusions(&base_mesh, &base_mesh.rest);
    let fitter = Fitter::new(&base_mesh, &parts, &extrusions);
    let mut thickness = vec![offsets.map(Thickness::from).unwrap_or_default(); extrusions.len()];
    let (mut tets, mut levels, mut fit) = (Vec::new(), Vec::new(), Fit::default());
    let mut thicknesses = Vec::new();
    for (index, level) in surveys[0].iter().map(|survey| survey.level).enumerate() {
        let voxel = layout.longest_edge_at(level);
        let Targets { outline, filling, core } = &Targets::new(&fitter, layout, surveys.iter().map(|all| &all[index]));
        let targets = [&outline[..], filling].concat();

        if offsets.is_none() {
            // Thickness only grows from level to level, so each shell holds the finer levels as well.
            let finer = thickness.clone();
            fitter.guess(outline, OUTLINE_MARGIN, voxel, &mut thickness);
            fitter.guess(filling, FILLING_MARGIN, voxel, &mut thickness);
            fitter.spread(voxel, &mut thickness);
            tilt::tilt(
                &base_mesh,
                &extrusions,
                [(outline, OUTLINE_MARGIN), (core, FILLING_MARGIN)],
                voxel,
                &finer,
                &mut thickness,
            );
        }
        if levels.is_empty() {
            tets = ripple::split_prisms(&base_mesh.triangles, &extrude(&extrusions, &thickness));
            tets.iter_mut().for_each(|tet| tet.sort_unstable());
        }
        let missed = match offsets {
            Some(_) => fitter.missed(&targets, &tets, &thickness).len(),
            None => fitter.grow(&targets, &tets, &mut thickness),
        };
        let outer =
            thickness.iter().zip(&extrusions).map(|(depth, extrusion)| depth.outer * extrusion.fan_length).sum::<f64>();
        let outer = outer / extrusions.len() as f64 / voxel;
        let all = targets.len();
        log::debug!("the level {level} shell stands {outer:.1} voxels out, and misses {missed} of {all} points");
        if levels.is_empty() {
            fit = Fit::of(&base_mesh, &fitter, outline, missed, voxel);
        }
        let rest = extrude(&extrusions, &thickness);
        let boxes: Vec<_> = surveys.iter().map(|all| &all[index].boxes[..]).collect();
        let mask_of = |tet: usize| parts.mask_of(tet as u32 / 3);
        let occupied = coverage::occupied(&tets, mask_of, &rest, &boxes, layout.world_from_index_at(level).inverse());
        levels.push(Level { tet_mesh: 0, rest: rest.into(), occupied, ranges: None });
        thicknesses.push(thickness.clone());
    }
    let shape = Shape::Shell { thickness: thicknesses };
    let owner = |tet: usize| TetOwner {
        piece: base_mesh.pieces.of_triangle[tet / 3],
        mask: parts.mask_of(tet as u32 / 3).unwrap_or(0),
    };
    let owners = (0..tets.len()).map(owner).collect();
    let tet_meshes = vec![TetMesh::new(tets, owners)];
    Cage { base_mesh, parts: Some(parts), tet_meshes, levels, first_level: surveys[0][0].level, fit, shape }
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
            overhang: base_mesh.overhang(outline.iter().map(|target| target.point)),
        }
    }
}
