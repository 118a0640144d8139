//! The instances that a renderer draws, and their part of each frame. The host does no work for any one of a crowd.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{DAffine3, DVec3};

use super::model::{DeviceModel, ModelDesc};
use super::{bvh, motion};
use crate::cage::Deformer;
use crate::render::abi::{
    self, CLIP_BOX, CLIP_REST, ExitPlane, FADE_START_PERCENT, Frame, NONE, PIPELINE_DIRECT, PIPELINE_FULL,
    PIPELINE_WALK, Tet, TetTraits,
};
use crate::render::cache::{Cache, ModelVolumes};
use crate::render::device::{Buffer, Device};
use crate::render::view_space::{
    BoundingSphere, FAR_SIDE_SLACK, ViewSpace, VoxelScale, double_rows, rows, voxel_from_world,
};
use crate::render::{Cut, Instance, Light, Pipeline, Settings, Shot, detail};
use crate::volume::MatterKind;
use crate::{Bounds, Filter, Result, Volume};

/// A scene, as far as the renderer knows it.
pub(crate) struct SceneDesc<'a> {
    pub models: Vec<(&'a Volume, Option<&'a Deformer>)>,
    /// At least one. Each names one of the models, and one of its clips.
    pub instances: &'a Arc<[Instance]>,
    /// Around them all, at all times.
    pub bounds: Bounds,
    /// With none, it has the default ones.
    pub lights: &'a [Light],
    pub up: DVec3,
    /// For all the volumes, in place of their usual ones.
    pub filter: Option<Filter>,
}

impl SceneDesc<'_> {
    fn sphere(&self) -> BoundingSphere {
        let bounds = if self.bounds.is_empty() { Bounds::around([DVec3::ZERO]) } else { self.bounds };
        BoundingSphere { centre: bounds.centre(), radius: 0.5 * bounds.diagonal(), scale: 1.0 }
    }

    pub(crate) fn volumes(&self) -> Vec<ModelVolumes> {
        let of_model = |&(whole, deformer): &(&Volume, Option<&Deformer>)| {
            let is_smoothed = self.filter.unwrap_or(Filter::usual(whole.layout())) == Filter::Linear;
            let masked = deformer.map_or_else(|| vec![whole.clone()], |deformer| deformer.cage.volumes(whole));
            ModelVolumes {
                whole: whole.clone(),
                masked: masked.into_iter().map(|volume| volume.smoothed(is_smoothed)).collect(),
            }
        };
        self.models.iter().map(of_model).collect()
    }
}

pub(crate) struct DeviceScene {
    pub models: Vec<DeviceModel>,
    model_params: Buffer<abi::Model>,
    instances: Buffer<abi::Instance>,
    /// What those were made from, with the scene's bounds.
    placed: (Arc<[Instance]>, Bounds),
    /// Its transform, if there is just one.
    single: Option<DAffine3>,
    voxel_scale: VoxelScale,
    sphere: BoundingSphere,
    /// The one tetrahedron record of a single instance in the `direct` pipeline.
    undeformed: Buffer<Tet>,
    /// The last cuts, and their planes for each instance.
    cuts: (Vec<Cut>, Buffer<abi::Vec4>),
    /// Of the BVH over the instances. There are none until a frame needs them.
    leaves: Buffer<u32>,
}

impl DeviceScene {
    pub fn new(device: &dyn Device, desc: &SceneDesc, cache: &Cache) -> Result<Self> {
        let animation = |instance: &Instance| desc.models[instance.model].1.map(|deformer| &*deformer.animation);
        let instances: Vec<abi::Instance> =
            desc.instances.iter().map(|instance| instance.params(animation(instance))).collect();
        let model = |(index, &(volume, deformer)): (usize, &(&Volume, Option<&Deformer>))| {
            let members: Vec<&abi::Instance> =
                instances.iter().filter(|instance| instance.model as usize == index).collect();
            let timing = |instance: &abi::Instance| (instance.offset, instance.speed, instance.loops);
            let in_step = members.first().filter(|first| members.iter().all(|other| timing(other) == timing(first)));
            let mut clips: Vec<u32> = members.iter().map(|instance| instance.clip).collect();
            clips.sort_unstable();
            clips.dedup();
            let volume = volume.clone();
            let deformer = deformer.cloned();
            let in_step = in_step.map(|&&first| first);
            let tree = cache.first_tree(index);
            let has_medium = cache.holds_in(index, MatterKind::Medium)?;
            let frame = deformer.as_ref().and_then(|deformer| deformer.remeshed_at(f64::MIN));
            DeviceModel::new(
                device,
                ModelDesc {
                    volume,
                    deformer,
                    tree,
                    has_medium,
                    instances: members.len(),
                    in_step,
                    clips,
                    has_bvh: false,
                },
                frame,
            )
        };
        let models = desc.models.iter().enumerate().map(model).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            model_params: Buffer::with(device, &models.iter().map(|model| model.params).collect::<Vec<_>>())?,
            instances: Buffer::with(device, &instances)?,
            placed: (desc.instances.clone(), desc.bounds),
            single: (instances.len() == 1 && models.len() == 1).then(|| desc.instances[0].transform),
            voxel_scale: VoxelScale::new(
                desc.instances.iter().map(|instance| (desc.models[instance.model].0.layout(), instance.scale())),
            ),
            sphere: desc.sphere(),
            undeformed: Buffer::zeroed(device, 1)?,
            cuts: (Vec::new(), Buffer::zeroed(device, 0)?),
            leaves: Buffer::zeroed(device, 0)?,
            models,
        })
    }

    /// Whether it also serves a scene whose volumes have the same bricks.
    pub fn serves(&self, desc: &SceneDesc) -> bool {
        let is_same = |(model, &(_, deformer)): (&DeviceModel, &(&Volume, Option<&Deformer>))| match (
            &model.desc.deformer,
            deformer,
        ) {
            (Some(old), Some(new)) => old.is_same(new),
            (old, new) => old.is_none() && new.is_none(),
        };
        (&self.placed.0, self.placed.1) == (desc.instances, desc.bounds)
            && self.models.iter().zip(&desc.models).all(is_same)
    }

    /// Plays the animations of a scene that has the same meshes at rest. If one cannot take the place of the old, it
    /// returns false, and the models must be made anew.
    pub fn take_poses(&mut self, desc: &SceneDesc) -> bool {
        (self.placed.1, self.sphere) = (desc.bounds, desc.sphere());
        self.models.iter_mut().zip(&desc.models).all(|(model, (_, new))| match (&mut model.desc.deformer, new) {
            (Some(old), Some(new)) if !Arc::ptr_eq(&old.animation, &new.animation) => {
                let plays = model.motion.as_mut().is_some_and(|motion| motion.play(&new.animation));
                old.animation = if plays { &new.animation } else { &old.animation }.clone();
                plays
            }
            _ => true,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.models.iter().map(|model| model.allocations.bytes).sum::<u64>() + self.instances.bytes()
    }

    pub fn instances(&self) -> u32 {
        self.instances.len() as u32
    }

    /// Gives the cages the leaves of their BVHs, unless they have them, and returns that of the instances, with no nodes.
    pub fn bvh(&mut self, device: &dyn Device) -> Result<abi::Bvh> {
        if self.leaves.len() == 0 {
            for (index, model) in self.models.iter_mut().enumerate() {
                *model = DeviceModel::new(device, ModelDesc { has_bvh: true, ..model.desc.clone() }, model.frame)?;
                self.model_params.write(index, &[model.params])?;
            }
            let centres = self.placed.0.iter().map(|instance| {
                let centre = instance.transform.transform_point3(self.models[instance.model].sphere.centre);
                ((centre - self.sphere.centre).as_vec3(), false)
            });
            self.leaves = Buffer::with(device, &bvh::leaves(centres))?;
        }
        Ok(abi::Bvh { leaves: self.leaves.at(0), instances: self.instances(), ..Zeroable::zeroed() })
    }

    /// How far a ray of ambient occlusion may go in view space. That leaves room for a pose that enlarges its model.
    pub fn occlusion_reach(&self) -> f32 {
        if self.single.is_some() { f32::MAX } else { 2.0 * self.voxel_scale.occlusion_reach as f32 }
    }

    /// The clip that stands in for all later ones.
    fn last_clip(&self, settings: &Settings) -> u32 {
        match settings.rest_pose {
            _ if settings.pipeline == Pipeline::Direct || self.models.iter().all(|model| model.motion.is_none()) => {
                CLIP_BOX
            }
            true => CLIP_REST,
            false => NONE,
        }
    }

    /// Gives the device what a shot needs, and returns a ball around all that it shows.
    pub fn sphere(&mut self, device: &dyn Device, shot: &Shot) -> Result<BoundingSphere> {
        let last_clip = self.last_clip(shot.settings);
        let extents = (0..self.models.len()).map(|index| self.prepare(device, index, shot.time, last_clip));
        let first = extents.collect::<Result<Vec<BoundingSphere>>>()?[0];
        Ok(self.single.map_or(self.sphere, |transform| first.transformed(&transform)))
    }

    /// For each instance, the position of its model.
    pub fn models_of_instances(&self) -> Result<Vec<u32>> {
        Ok(self.instances.read(0, self.instances.len())?.iter().map(|instance| instance.model).collect())
    }

    /// Fills in a frame's lens, scene and pipeline.
    pub fn set_view(&mut self, device: &dyn Device, shot: &Shot, frame: &mut Frame) -> Result<ViewSpace> {
        let settings = shot.settings;
        let last_clip = self.last_clip(shot.settings);
        let sphere = self.sphere(device, shot)?;
        frame.march.cuts = self.planes_of(device, &settings.cuts)?;
        frame.march.cut_count = settings.cuts.len() as u32;
        let layout = self.models[0].desc.volume.layout();
        let nearest = settings.filter.map(|filter| filter == Filter::Nearest);
        let march = &mut frame.march;
        march.single = self.models[0].params.volume;
        march.single.footprints = sphere.footprints(shot, layout);
        march.single.nearest = nearest.map_or(march.single.nearest, u32::from);
        march.is_instanced = u32::from(self.single.is_none());
        march.pipeline =
            if settings.pipeline == Pipeline::Full && !settings.is_traced() { PIPELINE_FULL } else { PIPELINE_WALK };
        let [least, most] = march.single.footprints;
        // A medium may go on to the level above the one that fits the pixels.
        let finer_levels =
            if shot.keeps_shape { detail::finer_levels(self.single.is_none()).cast_signed() } else { -1 };
        march.single.max_level = march.single.max_level.max(most.log2() as i32 - finer_levels);
        let stays = 100.0 * most < FADE_START_PERCENT as f32 * least || march.single.max_level == 0;
        let is_level = self.single.is_some() && stays;
        march.medium_level = if is_level { least.log2() as u32 } else { NONE };
        // Media are cast together, so they are cubes only if all of them are.
        let mut media = self.models.iter().map(|model| model.params.volume).filter(|volume| volume.has_medium != 0);
        march.has_cubic_media = u32::from(nearest.unwrap_or_else(|| media.all(|volume| volume.nearest != 0)));
        let view = ViewSpace::new(shot, &self.voxel_scale, sphere, self.single.map(|_| march.single.footprints[1]));
        if let Some(transform) = self.single.filter(|_| last_clip == CLIP_BOX && !settings.is_traced()) {
            let voxel_from_view = voxel_from_world(layout) * (view.view_from_world * transform).inverse();
            // The coarsest voxels reach beyond the volume by less than its size.
            let behind = view.z_at(sphere.depth(&shot.viewpoint).max(0.0) + 4.0 * sphere.radius) + 8.0;
            self.undeformed.write(0, &[half_space(&view.lens, voxel_from_view, behind)])?;
            frame.geometry.tets = self.undeformed.at(0);
            march.pipeline = PIPELINE_DIRECT;
        }
        frame.lens = view.lens;
        frame.scene = abi::SceneParams {
            view_from_world: double_rows(view.view_from_world),
            time: shot.time,
            models: self.model_params.at(0),
            instances: self.instances.at(0),
            unit: self.voxel_scale.unit as f32,
            footprint_scale: (FAR_SIDE_SLACK * f64::from(shot.medium_stride) * shot.filter_width()) as f32,
            last_clip,
            only_footprint: settings.level.map_or(0.0, |level| (level.min(32) as f32).exp2()),
            nearest: nearest.map_or(NONE, u32::from),
            finer_levels,
            ..Zeroable::zeroed()
        };
        Ok(view)
    }

    fn planes_of(&mut self, device: &dyn Device, cuts: &[Cut]) -> Result<abi::Ptr<abi::Vec4>> {
        if self.cuts.0 != cuts {
            let models = self.models.iter().map(|model| voxel_from_world(model.desc.volume.layout()).inverse());
            let model_from_voxel: Vec<DAffine3> = models.collect();
            let planes = self.placed.0.iter().flat_map(|instance| {
                let world_from_voxel = instance.transform * model_from_voxel[instance.model];
                cuts.iter().map(move |cut| bytemuck::cast(cut.plane_in(world_from_voxel).as_vec4().to_array()))
            });
            self.cuts = (cuts.to_vec(), Buffer::with(device, &Vec::from_iter(planes))?);
        }
        Ok(self.cuts.1.at(0))
    }

    /// Gives the device what a model needs at a time. The ball is that of its instances, if they keep the same time.
    fn prepare(&mut self, device: &dyn Device, index: usize, time: f64, last_clip: u32) -> Result<BoundingSphere> {
        let model = &mut self.models[index];
        let (Some(deformer), Some(instance), true) = (&model.desc.deformer, model.desc.in_step, last_clip != CLIP_BOX)
        else {
            return Ok(model.sphere);
        };
        let [start, end] = deformer.animation.span();
        let clock = instance.offset + instance.speed * time;
        let looped = start + (clock - start).rem_euclid(end - start + deformer.animation.fps().recip());
        let clock = if instance.loops != 0 { looped } else { clock };
        let wanted = deformer.remeshed_at(if last_clip == CLIP_REST { start } else { clock });
        if wanted != model.frame {
            *model = DeviceModel::new(device, model.desc.clone(), wanted)?;
            self.model_params.write(index, &[model.params])?;
        }
        model.motion.as_mut().map_or(Ok(model.sphere), |motion| match last_clip {
            CLIP_REST => Ok(motion::sphere(&motion.clips[0].key_at(0.0))),
            _ => motion.prepare(&instance, time).map(|key| motion::sphere(&key)),
        })
    }
}

/// A tetrahedron's record that has a map, and ends only at a depth.
fn half_space(lens: &abi::Lens, voxel_from_view: DAffine3, z: f32) -> Tet {
    let key = (lens.key_slope * z - lens.key_offset) / (lens.pixel_size + z * lens.pixel_growth);
    let exit = |centre: f32| ExitPlane { across: 0.0, down: 0.0, centre, beyond: NONE };
    let keys = [key, f32::MAX, f32::MAX];
    let map = rows(voxel_from_view);
    Tet {
        rows: [0, 1, 2].map(|row| abi::TetRow { exit: exit(keys[row]), voxel_from_view: map[row] }),
        traits: TetTraits { compression: voxel_from_view.matrix3.determinant().abs() as f32, ..Zeroable::zeroed() },
        corners: Zeroable::zeroed(),
    }
}
