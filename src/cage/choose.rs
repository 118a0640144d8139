//! Chooses between a shell and a solid cage.

use glam::DVec3;
use rayon::prelude::*;

use super::base_mesh::BaseMesh;
use super::inside::Inside;
use super::nearest::NearestTriangle;
use super::survey::{Survey, sample, survey};
use super::{Cage, shell, solid};
use crate::options::choices;
use crate::{Animation, Bounds, Layout, Result, Volume};

/// A shell will not do if more than this share of what can be seen lies far from the mesh,
const MAX_FAR: f64 = 0.02;
/// or if it misses more than this share.
const MAX_MISSED: f64 = 0.001;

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

impl Cage {
    /// With [`CageKind::Auto`], it also returns the reason for its choice.
    pub fn new(volume: &Volume, animation: &Animation, kind: CageKind) -> Result<(Self, Option<String>)> {
        let base_mesh = BaseMesh::new(animation)?;
        let layout = volume.layout();
        let surveys = survey(volume)?;
        if kind == CageKind::Shell {
            return Ok((shell::fit(base_mesh, layout, &surveys), None));
        }
        let far = FarShares::new(&base_mesh, layout, &surveys[0]);
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let (base_mesh, reason) = match kind {
            CageKind::Auto if far.any > MAX_FAR => {
                (base_mesh, Some(format!("{} of the matter that can be seen lies far from the mesh", percent(far.any))))
            }
            CageKind::Auto => match shell::fit(base_mesh, layout, &surveys) {
                shell if shell.fit.missed > MAX_MISSED => {
                    let reason = format!("a shell would miss {} of the voxels' outline", percent(shell.fit.missed));
                    (shell.base_mesh, Some(reason))
                }
                shell => return Ok((shell, Some("it covers all that can be seen".to_owned()))),
            },
            _ => (base_mesh, None),
        };
        let mut cage = solid::build(base_mesh, volume, animation, &[])?;
        cage.fit.astray = far.outside;
        Ok((cage, reason))
    }

    /// A solid cage that also holds some boxes of the volume's indices, which may lie beyond it.
    pub fn solid_with(volume: &Volume, animation: &Animation, boxes: &[Bounds]) -> Result<Self> {
        solid::build(BaseMesh::new(animation)?, volume, animation, boxes)
    }
}

/// Shares of the matter that can be seen, from a sample.
struct FarShares {
    /// Far from the mesh.
    any: f64,
    /// Of the outline: far from the mesh, and not within it.
    outside: f64,
}

impl FarShares {
    fn new(base_mesh: &BaseMesh, layout: &Layout, survey: &Survey) -> Self {
        let (nearest, inside) = (NearestTriangle::new(base_mesh), Inside::new(base_mesh));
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
        Self { any: far / (outline + filling).max(1.0), outside }
    }
}
