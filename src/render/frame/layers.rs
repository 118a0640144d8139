//! What a compositor wants beside the colours: depth, normals, rest positions and albedo.

use glam::DAffine3;
use rayon::prelude::*;

use super::targets::{NOTHING, area};
use crate::Result;
use crate::render::abi::{self, Frame};
use crate::render::device::{Buffer, Device};
use crate::render::picture::Sighting;
use crate::render::upload::DeviceScene;
use crate::render::view_space::{ViewSpace, voxel_from_world, widen};

pub(super) struct Layers {
    sightings: Buffer<abi::LayerSample>,
    /// If the picture has layers.
    view: Option<ViewSpace>,
    pub albedo: Vec<[f32; 3]>,
}

impl Layers {
    pub fn new(device: &dyn Device) -> Result<Self> {
        Ok(Self { sightings: Buffer::zeroed(device, 0)?, view: None, albedo: Vec::new() })
    }

    pub fn bytes(&self) -> u64 {
        self.sightings.bytes()
    }

    pub fn forget(&mut self) {
        self.view = None;
        self.albedo.clear();
    }

    pub fn attach(&mut self, device: &dyn Device, frame: &mut Frame, view: ViewSpace) -> Result<()> {
        self.sightings.reserve(device, area(view.lens.window))?;
        frame.debug.sightings = self.sightings.at(0);
        self.view = Some(view);
        Ok(())
    }

    /// One for each pixel, or none at all.
    pub fn read(&self, scene: &DeviceScene) -> Result<Vec<Option<Sighting>>> {
        let Some(view) = self.view else { return Ok(Vec::new()) };
        let model_of = scene.models_of_instances()?;
        let world_from_view = view.view_from_world.inverse();
        let layouts = scene.models.iter().map(|model| model.desc.volume.layout());
        let rest_from_voxel: Vec<DAffine3> = layouts.map(|layout| voxel_from_world(layout).inverse()).collect();
        let sighting = |sample: &abi::LayerSample| Sighting {
            depth: view.world_depth(sample.depth) as f32,
            normal: world_from_view.transform_vector3(widen(sample.normal)).normalize_or_zero().as_vec3(),
            rest: rest_from_voxel[model_of[sample.instance as usize] as usize]
                .transform_point3(widen(sample.voxel))
                .as_vec3(),
            instance: sample.instance,
        };
        let sightings = self.sightings.read(0, area(view.lens.window))?;
        Ok(sightings.par_iter().map(|sample| (sample.depth < NOTHING).then(|| sighting(sample))).collect())
    }
}
