//! The cage: a shell of tetrahedra around a mesh, built once for each model.
//!
//! The tetrahedra are the same in every frame and at every level of detail. Coarse voxels reach
//! further from the mesh, so each mip level has its own thickness, and drops its own empty tetrahedra.

mod adjacency;
mod coverage;
mod extrude;
mod fit;
mod nearest;
mod repair;
mod ripple;
mod skin;
mod survey;

use glam::DVec3;
use rayon::prelude::*;

pub(crate) use adjacency::Face;
use extrude::{Thickness, extrude, posts};
use fit::{FILLING_MARGIN, Fitter, OUTLINE_MARGIN, Target};
use skin::Skin;
pub(crate) use survey::matter_bounds;

use crate::{Animation, Bounds, Result, Volume};

/// A voxel further from the mesh than this share of the mesh's diagonal is astray.
const ASTRAY: f64 = 0.03;

#[derive(Debug)]
pub(crate) struct Cage {
    pub skin: Skin,
    /// Vertex 2v is the inner end of skin vertex v, and 2v + 1 the outer. Each tetrahedron's vertices rise.
    pub tets: Vec<[u32; 4]>,
    pub neighbours: Vec<[Option<Face>; 4]>,
    /// One shell for each mip level from `first_level` on. The first serves the finer levels too.
    pub shells: Vec<Shell>,
    first_level: u32,
    pub fit: Fit,
}

/// The cage at one mip level.
#[derive(Debug)]
pub(crate) struct Shell {
    pub thickness: Vec<Thickness>,
    /// The vertices at rest, in world space.
    pub rest: Vec<DVec3>,
    /// For each tetrahedron, whether it holds matter.
    pub occupied: Vec<bool>,
}

/// How well the rest mesh suits the voxels, as shares of the points on their outline.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fit {
    /// Far from the mesh.
    pub astray: f64,
    /// Outside the cage.
    pub missed: f64,
    /// Nine tenths lie within this distance of the mesh, in world units.
    pub typical_reach: f64,
}

/// The tetrahedra that are drawn at one moment, at rest and posed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PosedCage {
    /// The vertices around the voxels, in world space.
    pub rest: Vec<DVec3>,
    /// The same vertices, following the mesh.
    pub posed: Vec<DVec3>,
    /// The number and the four vertices of each tetrahedron that holds matter.
    pub tetrahedra: Vec<(u32, [u32; 4])>,
}

impl Cage {
    pub fn new(volume: &Volume, animation: &Animation) -> Result<Self> {
        let skin = Skin::new(animation)?;
        let posts = posts(&skin, &skin.rest);
        let fitter = Fitter::new(&skin, &posts);
        let surveys = survey::survey(volume)?;
        let mut thickness = vec![Thickness::default(); posts.len()];
        let (mut tets, mut shells, mut fit) = (Vec::new(), Vec::new(), Fit::default());
        for survey in &surveys {
            let world_from_index = volume.layout().world_from_index_at(survey.level);
            let voxel = world_from_index.matrix3.to_cols_array_2d().map(|axis| DVec3::from(axis).length());
            let voxel = DVec3::from(voxel).max_element();
            let points = survey.outline.iter().chain(&survey.filling);
            let points: Vec<DVec3> = points.map(|&point| world_from_index.transform_point3(point)).collect();
            let targets = fitter.targets(&points, voxel);

            // Thickness only grows from level to level, so each shell holds the finer levels as well.
            let (outline, filling) = targets.split_at(survey.outline.len());
            fitter.guess(outline, OUTLINE_MARGIN, voxel, &mut thickness);
            fitter.guess(filling, FILLING_MARGIN, voxel, &mut thickness);
            fitter.spread(voxel, &mut thickness);
            if shells.is_empty() {
                tets = ripple::split_prisms(&skin.triangles, &extrude(&posts, &thickness));
                tets.iter_mut().for_each(|tet| tet.sort_unstable());
            }
            let missed = fitter.grow(&targets, &tets, &mut thickness);
            log::debug!("the level {} shell misses {missed} of {} points", survey.level, targets.len());
            if shells.is_empty() {
                fit = Fit::of(&skin, &fitter, outline, missed, voxel);
            }
            let rest = extrude(&posts, &thickness);
            let occupied = coverage::occupied(&tets, &rest, &survey.boxes, world_from_index.inverse());
            shells.push(Shell { thickness: thickness.clone(), rest, occupied });
        }
        Ok(Self { neighbours: adjacency::neighbours(&tets), skin, tets, shells, first_level: surveys[0].level, fit })
    }

    /// The position in `shells` of the thinnest shell that holds a mip level.
    pub fn shell_for(&self, level: u32) -> usize {
        (level.saturating_sub(self.first_level) as usize).min(self.shells.len() - 1)
    }

    /// `pose` has a position for every vertex of the mesh's file.
    pub fn posed(&self, pose: &[DVec3], level: u32) -> PosedCage {
        let shell = &self.shells[self.shell_for(level)];
        PosedCage {
            rest: shell.rest.clone(),
            posed: extrude(&posts(&self.skin, &self.skin.select(pose)), &shell.thickness),
            tetrahedra: (0..).zip(self.tets.iter().copied()).filter(|&(tet, _)| shell.occupied[tet as usize]).collect(),
        }
    }
}

impl Fit {
    fn of(skin: &Skin, fitter: &Fitter, outline: &[Target], missed: usize, voxel: f64) -> Self {
        let limit = (ASTRAY * Bounds::around(skin.rest.iter().copied()).diagonal()).max(4.0 * voxel);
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
