//! Poses that a program gives one at a time, as a simulation does.

use std::sync::Arc;

use glam::DVec3;

use crate::cage::{Cage, Deformer};
use crate::{Error, Model, Result, Scene};

impl Model {
    /// The model with its mesh's vertices held at these places, as its one frame.
    ///
    /// It shares the cage, so [`Renderer::set_scene`](crate::Renderer::set_scene) sends just the vertices. Only a pose
    /// that parts vertices which have always been together needs a new cage.
    ///
    /// # Errors
    /// The model has no mesh, or a rig or a field moves it; or the pose does not give each vertex a finite place.
    pub fn posed(&self, vertices: Vec<DVec3>) -> Result<Self> {
        let no_mesh = || Error::input("a volume with no mesh has no poses", "give it a mesh");
        let old = self.deformer.as_ref().ok_or_else(no_mesh)?;
        let animation = Arc::new(old.animation.posed(vertices)?);
        let cage = match old.tiling {
            _ if animation.welded() == old.animation.welded() => old.cage.clone(),
            None => Arc::new(Cage::new(&self.volume, &animation, old.recipe)?.0),
            Some(_) => {
                let cause = "the pose parts vertices that are together at rest, and the mesh is mapped by UVs";
                return Err(Error::input(cause, "keep them together"));
            }
        };
        let bounds = animation.bounds().padded(DVec3::splat(cage.fit.typical_reach));
        let deformer = Deformer { animation, cage, ..*old };
        Ok(Self { bounds, outline: deformer.outline_of_mesh(), deformer: Some(deformer), ..self.clone() })
    }

    /// Whether the two have the same voxels, look and cage.
    pub(super) fn differs_in_motion_alone(&self, other: &Self) -> bool {
        let cage = |model: &Self| model.deformer.as_ref().map(|deformer| Arc::as_ptr(&deformer.cage));
        self.volume.has_same_bricks(&other.volume)
            && self.volume.appearance() == other.volume.appearance()
            && cage(self) == cage(other)
    }
}

impl Scene {
    /// Whether the two have the same instances of such models.
    pub(super) fn differs_in_motion_alone(&self, other: &Self) -> bool {
        (self.models.len(), &self.instances) == (other.models.len(), &other.instances)
            && self.models.iter().zip(&other.models).all(|(ours, theirs)| ours.differs_in_motion_alone(theirs))
    }

    /// Whether such a scene has the same motion and lights too.
    pub(super) fn is_staged_as(&self, other: &Self) -> bool {
        let motion = |model: &Model| model.deformer.as_ref().map(|deformer| Arc::as_ptr(&deformer.animation));
        (&self.lights, self.up, self.fps) == (&other.lights, other.up, other.fps)
            && self
                .models
                .iter()
                .zip(&other.models)
                .all(|(ours, theirs)| motion(ours) == motion(theirs) && ours.fps() == theirs.fps())
    }
}
