//! What deforms a volume.

use std::sync::Arc;

use super::{Cage, Recipe, Shape, Tiling};
use crate::outline::Outline;
use crate::{Animation, Result};

/// An animated mesh with the cage that was fitted to it.
#[derive(Clone, Debug)]
pub(crate) struct Deformer {
    pub animation: Arc<Animation>,
    pub cage: Arc<Cage>,
    /// What was asked for.
    pub recipe: Recipe,
    /// If the volume is mapped by UVs.
    pub tiling: Option<Tiling>,
}

impl Deformer {
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.animation, &other.animation) && Arc::ptr_eq(&self.cage, &other.cage)
    }

    /// Of all that shows, through the whole animation.
    pub fn outline(&self) -> Outline {
        match &self.cage.shape {
            Shape::Given { outline } => outline.clone(),
            _ => self.outline_of_mesh(),
        }
    }

    /// Of the mesh and the matter beyond it, even where none shows.
    pub fn outline_of_mesh(&self) -> Outline {
        self.animation.outline().padded(self.tiling.map_or(self.cage.fit.overhang, |tiling| tiling.thickness))
    }

    /// The frame whose own cage a time needs, if the frames differ in their faces.
    pub fn remeshed_at(&self, time: f64) -> Option<usize> {
        self.animation.meshes().map(|_| self.animation.blend_at(time).poses[0])
    }

    /// Such a frame as a still.
    pub fn of_frame(&self, index: usize) -> Result<Self> {
        let Some((meshes, tiling)) = self.animation.meshes().zip(self.tiling) else { return Ok(self.clone()) };
        let mesh = meshes.mesh(index)?;
        let still = Animation::still(mesh.mesh.clone());
        Ok(Self { cage: Arc::new(tiling.cage(&still, &mesh)?), animation: Arc::new(still), ..self.clone() })
    }
}
