//! Chooses between a shell and a solid cage.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::base_mesh::BaseMesh;
use super::inside::Inside;
use super::survey::{Survey, finest_level, sample, survey};
use super::{Cage, Parts, ShellOffsets, given, shell, solid};
use crate::options::choices;
use crate::{Animation, Bounds, Layout, Result, Volume};

/// A shell will not do if more than this share of what can be seen lies far from the mesh.
const MAX_FAR: f64 = 0.02;

/// What holds the voxels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CageKind {
    /// The shell if it covers all that can be seen, and else a solid cage. The log says why.
    #[default]
    Auto,
    /// A skin of tetrahedra along the mesh. It is the fastest, and suits matter near the mesh.
    Shell,
    /// A lattice that holds every voxel that is not empty.
    Solid,
}

choices!(CageKind { Auto = "auto", Shell = "shell", Solid = "solid" });

/// What is asked of a cage.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    pub kind: CageKind,
    /// Whether each voxel is kept with its own part.
    pub parts: bool,
    /// Of a shell that is not to be fitted.
    pub offsets: Option<ShellOffsets>,
}

impl Cage {
    /// With [`CageKind::Auto`], it also returns the reason for its choice.
    pub fn new(volume: &Volume, animation: &Animation, recipe: Recipe) -> Result<(Self, Option<String>)> {
        if let Some(cells) = animation.cells() {
            return given::build(volume, animation, cells).map(|cage| (cage, None));
        }
        let base_mesh = BaseMesh::new(animation)?;
        let bits = solid::cell_bits(volume)?;
        let parts = Arc::new(Parts::new(volume, animation, &base_mesh, recipe.parts.then_some(bits))?);
        let (layout, finest) = (volume.layout(), finest_level(volume)?);
        let masked_surveys =
            || parts.volumes(volume).iter().map(|masked| survey(masked, finest)).collect::<Result<Vec<_>>>();
        if recipe.kind == CageKind::Shell {
            return Ok((shell::fit(base_mesh, recipe.offsets, parts.clone(), layout, &masked_surveys()?), None));
        }
        let whole = survey(volume, finest)?;
        let far = FarShares::new(&base_mesh, layout, &whole[0]);
        let (base_mesh, reason) = match recipe.kind {
            CageKind::Auto if far.any > MAX_FAR => (
                base_mesh,
                Some(format!("{:.1}% of the matter that can be seen lies far from the mesh", 100.0 * far.any)),
            ),
            CageKind::Auto => {
                let surveys = if parts.is_plain() { vec![whole] } else { masked_surveys()? };
                let shell = shell::fit(base_mesh, None, parts.clone(), layout, &surveys);
                match shell.objection(volume)? {
                    Some(reason) => (shell.base_mesh, Some(reason)),
                    None => return Ok((shell, Some("it covers all that can be seen".to_owned()))),
                }
            }
            _ => (base_mesh, None),
        };
        let mut cage = solid::build(base_mesh, parts, volume, bits, &[])?;
        cage.fit.astray = far.outside;
        cage.fit.overhang = far.overhang;
        Ok((cage, reason))
    }

    /// A solid cage that also holds some boxes of the volume's indices, which may lie beyond it.
    pub fn solid_with(volume: &Volume, animation: &Animation, recipe: Recipe, boxes: &[Bounds]) -> Result<Self> {
        let base_mesh = BaseMesh::new(animation)?;
        let bits = solid::cell_bits(volume)?.max(solid::cell_bits_of(boxes));
        let parts = Parts::new(volume, animation, &base_mesh, recipe.parts.then_some(bits))?;
        solid::build(base_mesh, Arc::new(parts), volume, bits, boxes)
    }
}

/// Shares of the matter that can be seen, from a sample.
struct FarShares {
    /// Far from the mesh.
    any: f64,
    /// Of the outline: far from the mesh, and not within it.
    outside: f64,
    /// See [`Fit::overhang`](super::Fit::overhang).
    overhang: f64,
}

impl FarShares {
    fn new(base_mesh: &BaseMesh, layout: &Layout, survey: &Survey) -> Self {
        let (nearest, inside) = (base_mesh.bvh(), Inside::new(base_mesh));
        let limit = base_mesh.astray_beyond(layout.longest_edge_at(survey.level));
        let share = |points: &[DVec3], test: &(dyn Fn(DVec3) -> bool + Sync)| {
            let points = sample(points, layout.world_from_index_at(survey.level));
            points.par_iter().filter(|&&point| test(point)).count() as f64 / points.len().max(1) as f64
        };
        let is_far = |point| !nearest.is_within(point, limit);
        // Each point of the filling stands for eight voxels.
        let (outline, filling) = (survey.outline.len() as f64, 8.0 * survey.filling.len() as f64);
        let far = outline * share(&survey.outline, &is_far) + filling * share(&survey.filling, &is_far);
        let outside = share(&survey.outline, &|point| is_far(point) && !inside.contains(point));
        let world_from_index = layout.world_from_index_at(survey.level);
        let overhang = base_mesh.overhang(survey.outline.iter().map(|&point| world_from_index.transform_point3(point)));
        Self { any: far / (outline + filling).max(1.0), outside, overhang }
    }
}
