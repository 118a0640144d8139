//! What a compositor wants beside the colours: depth, normals and rest positions.

use glam::{DAffine3, Vec3};
use rayon::prelude::*;

use super::abi::{self, Frame};
use super::device::{Buffer, Device};
use super::subject::Subject;
use super::targets::{NOTHING, area};
use super::view::{ViewSpace, voxel_from_world, widen};
use crate::Result;

/// What the ray through a pixel's centre meets: a surface, or the place where a medium has taken a quarter of the light.
///
/// A thinner medium with no surface behind it gives its mean, weighted by opacity.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sighting {
    /// From the eye along the camera's axis, in world units.
    pub depth: f32,
    /// In world space, on the side of the camera.
    pub normal: Vec3,
    /// Where that matter is in the rest pose, in its model's space.
    pub rest: Vec3,
    /// The instance's position in the scene's list.
    pub instance: u32,
}

pub(super) struct Layers {
    sightings: Buffer<abi::Sighting>,
    /// If the picture has layers.
    view: Option<ViewSpace>,
}

impl Layers {
    pub fn new(device: &dyn Device) -> Result<Self> {
        Ok(Self { sightings: Buffer::zeroed(device, 0)?, view: None })
    }

    pub fn bytes(&self) -> u64 {
        self.sightings.bytes()
    }

    pub fn forget(&mut self) {
        self.view = None;
    }

    pub fn attach(&mut self, device: &dyn Device, frame: &mut Frame, view: ViewSpace) -> Result<()> {
        self.sightings.reserve(device, area(view.lens.window))?;
        (frame.debug.sightings, self.view) = (self.sightings.at(0), Some(view));
        Ok(())
    }

    /// One for each pixel, or none at all.
    pub fn read(&self, subject: &Subject) -> Result<Vec<Option<Sighting>>> {
        let Some(view) = self.view else { return Ok(Vec::new()) };
        let (models, world_from_view) = (subject.models_of_instances()?, view.view_from_world.inverse());
        let layouts = subject.actors.iter().map(|actor| actor.role.volume.layout());
        let rest_from_voxel: Vec<DAffine3> = layouts.map(|layout| voxel_from_world(layout).inverse()).collect();
        let sighting = |own: &abi::Sighting| Sighting {
            depth: view.world_depth(own.depth) as f32,
            normal: world_from_view.transform_vector3(widen(own.normal)).normalize_or_zero().as_vec3(),
            rest: rest_from_voxel[models[own.instance as usize] as usize].transform_point3(widen(own.voxel)).as_vec3(),
            instance: own.instance,
        };
        let sightings = self.sightings.read(0, area(view.lens.window))?;
        Ok(sightings.par_iter().map(|own| (own.depth < NOTHING).then(|| sighting(own))).collect())
    }
}
