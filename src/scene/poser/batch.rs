//! The files of an export at one frame, with the cage that carries them.

use std::sync::Arc;

use super::plan::Plan;
use super::{PoserOptions, sources};
use crate::resample::{Deformation, Domain, Resampler, Source};
use crate::volume::Space;
use crate::{CageKind, Error, Grids, Measure, Model, Result, Volume};

#[derive(Clone)]
pub struct Batch {
    pub files: Vec<Grids>,
    /// For each volume of each file, its position among the resampler's sources.
    pub sources: Vec<Vec<usize>>,
    pub resampler: Arc<Resampler>,
    pub plan: Plan,
}

impl Batch {
    /// `known` is a domain that is sure to hold the files.
    pub fn new(model: &Model, files: Vec<Grids>, options: &PoserOptions, known: Option<Arc<Domain>>) -> Result<Self> {
        let (sources, positions) = sources::open(model, &files, options)?;
        let plan = Plan::new(model, &files, &positions, options.like.as_ref());
        let domain = known.map_or_else(|| domain(model, &sources, options).map(Arc::new), Ok)?;
        let apart = sources::apart(model, &domain, &sources[0], &files[0].path, options)?;
        Ok(Self { files, sources: positions, resampler: Arc::new(Resampler::new(domain, sources, apart)?), plan })
    }

    pub fn deformation(&self, model: &Model, time: Option<f64>) -> Result<Deformation> {
        let domain = &self.resampler.domain;
        let Some((animation, time)) = model.animation().zip(time) else {
            return Ok(Deformation::Points(domain.posed(None)));
        };
        if let Some(field) = animation.field() {
            let share = if animation.is_before_and_after() { (time * animation.fps()).clamp(0.0, 1.0) } else { 1.0 };
            return Ok(Deformation::Field(field.clone(), if share > 1.0 - 1e-9 { 1.0 } else { share }));
        }
        let mesh = animation.mesh_at(time)?;
        // A rig's frames cannot differ in their units.
        if let Some([posed, rest]) = domain.edge_length_sums(mesh.positions()).filter(|_| animation.rigged().is_none())
        {
            self.plan.check_scale(posed / rest, time * animation.fps())?;
        }
        Ok(Deformation::Points(domain.posed(Some(mesh.positions()))))
    }

    pub fn volume(&self, source: usize, measure: Option<(Measure, Space)>, posed: &Deformation) -> Result<Volume> {
        let (target, voxels) = self.plan.grid(&self.resampler, source, posed)?;
        self.resampler.volume((source, measure), posed, target, voxels)
    }
}

fn domain(model: &Model, sources: &[Source], options: &PoserOptions) -> Result<Domain> {
    let main = model.volume();
    let voxel = model.volume().layout().voxel_edge();
    match model.deformer() {
        None if options.like.is_some() => Ok(Domain::still(sources, voxel)),
        Some(deformer) if deformer.tiling.is_some() => {
            let cause = "a volume that is tiled by UVs has no grid in the world to be resampled onto";
            Err(Error::input(cause, "render it, or export the tile without its mesh"))
        }
        Some(deformer) if deformer.animation.field().is_some() => Ok(Domain::still(sources, voxel)),
        Some(deformer) if deformer.cage.is_given() => Ok(Domain::caged(deformer.cage.clone(), main.layout())),
        Some(deformer) if deformer.cage.lattice().is_some() => {
            let cage = match Domain::lacking(sources, main, &deformer.cage)? {
                boxes if boxes.is_empty() => deformer.cage.clone(),
                boxes => Arc::new(crate::cage::Cage::solid_with(main, &deformer.animation, deformer.recipe, &boxes)?),
            };
            Ok(Domain::caged(cage, main.layout()))
        }
        Some(deformer) if deformer.recipe.kind == CageKind::Auto && !deformer.cage.is_solid() => {
            domain(&model.opened(None)?, sources, options)
        }
        _ => Err(Error::input("only a solid cage can pose a volume", "give a mesh, and a solid cage")),
    }
}
