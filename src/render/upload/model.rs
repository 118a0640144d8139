//! One model on the device, as far as its geometry goes.

use bytemuck::Zeroable;

use super::motion::{self, Clip, Motion};
use super::{cage, rig};
use crate::cage::Deformer;
use crate::render::abi::{
    self, BATCH_JOINTS, BATCH_TETS, BATCH_VERTICES, CAGE_SHELL, CAGE_SOLID, CLIP_FIRST, VolumeParams,
};
use crate::render::detail;
use crate::render::device::Device;
use crate::render::device::arena::{Allocations, Arena};
use crate::render::view_space::{BoundingSphere, narrow, voxels_per_unit};
use crate::{Filter, Result, Volume};

/// A model with more instances than this gets coarser cages for the distance.
const MANY: usize = 16;

/// What a scene asks of one of its models.
#[derive(Clone)]
pub(crate) struct ModelDesc {
    pub volume: Volume,
    pub deformer: Option<Deformer>,
    /// The number of its first octree.
    pub tree: u32,
    pub has_medium: bool,
    pub instances: usize,
    /// The first of its instances, if all keep the same time.
    pub in_step: Option<abi::Instance>,
    pub clips: Vec<u32>,
    /// Whether its cage has the leaves of a BVH, which take time to order.
    pub has_bvh: bool,
}

pub(crate) struct DeviceModel {
    pub desc: ModelDesc,
    pub params: abi::Model,
    pub motion: Option<Motion>,
    /// A ball around the volume's box.
    pub sphere: BoundingSphere,
    /// The frame that it was made from, if each needs its own cage.
    pub frame: Option<usize>,
    /// The most that one of its instances takes.
    pub max_batches: u32,
    /// The kinds of cage among its levels.
    pub has_shell: bool,
    pub is_solid: bool,
    pub allocations: Allocations,
}

impl DeviceModel {
    pub fn new(device: &dyn Device, desc: ModelDesc, frame: Option<usize>) -> Result<Self> {
        let mut arena = Arena::new(device);
        let layout = desc.volume.layout();
        let bounds = layout.bounds_of(layout.whole(0));
        let sphere = BoundingSphere { centre: bounds.centre(), radius: 0.5 * bounds.diagonal(), scale: 1.0 };
        let mut clips = vec![Clip::new(&mut arena, vec![motion::key(0.0, sphere, 0)])?.params];
        let boxes = batched(cage::boxes(&mut arena, layout, sphere.centre)?, &Zeroable::zeroed());
        let mut levels = Vec::new();
        let mut rig = abi::Rig::zeroed();
        let mut motion = None;
        if let Some(whole) = &desc.deformer {
            let deformer = frame.map_or_else(|| Ok(whole.clone()), |frame| whole.of_frame(frame))?;
            let is_many = desc.instances > MANY && !deformer.cage.is_mapped();
            let is_used = |clip| clip == CLIP_FIRST || desc.clips.contains(&clip);
            let motion =
                motion.insert(Motion::new(&mut arena, &deformer, is_used, desc.in_step.is_some() && !is_many)?);
            clips.extend(motion.clips.iter().map(|clip| clip.params));
            if let Some(rigged) = deformer.animation.rigged() {
                rig = rig::upload(&mut arena, &rigged.rig)?;
            }
            levels = cage::levels(&mut arena, &deformer.cage, layout, motion, desc.has_bvh)?;
            if let Some(parts) = deformer.cage.parts.as_ref().filter(|_| is_many) {
                let distant = deformer.cage.distant(parts, &desc.volume, desc.has_medium, |level| {
                    if desc.has_medium { level } else { detail::drawn_level(layout, level) }
                })?;
                cage::coarsen(&mut arena, &mut levels, (&deformer.cage, &distant), layout, motion)?;
            }
        }
        let levels = batched(levels, &rig);
        let max_batches = boxes.iter().chain(&levels).map(|level| level.batches).max().unwrap_or(0);
        let [has_shell, is_solid] = [CAGE_SHELL, CAGE_SOLID].map(|kind| levels.iter().any(|level| level.kind == kind));
        let params = abi::Model {
            volume: desc.volume_params(),
            rig,
            clips: arena.with(clips)?,
            levels: arena.with(levels)?,
            boxes: arena.with(boxes)?,
            edge: layout.voxel_edge() as f32,
            voxels_a_unit: voxels_per_unit(layout) as f32,
        };
        Ok(Self {
            desc,
            params,
            motion,
            sphere,
            frame,
            max_batches,
            has_shell,
            is_solid,
            allocations: arena.allocations,
        })
    }
}

impl ModelDesc {
    fn volume_params(&self) -> VolumeParams {
        let layout = self.volume.layout();
        VolumeParams {
            footprints: [1.0, (1 << layout.coarsest_level()) as f32],
            tree: self.tree,
            density: 1.0,
            step_scale: 1.0,
            nearest: u32::from(Filter::usual(layout) == Filter::Nearest),
            emits: u32::from(self.volume.classifier().emits()),
            handedness: layout.world_from_index().matrix3.determinant().signum() as f32,
            size: narrow(layout.size().as_dvec3()),
            has_medium: u32::from(self.has_medium),
            is_scalar: u32::from(self.volume.classifier().scalar_channel().is_some()),
            max_level: detail::shape_level(layout).cast_signed(),
            has_shapes: u32::from(self.volume.clone().smoothed(true).has_shape_bricks()),
            padding: 0,
        }
    }
}

/// Counts the batches that each level needs.
fn batched(mut levels: Vec<abi::Level>, rig: &abi::Rig) -> Vec<abi::Level> {
    for level in &mut levels {
        let vertices = level.vertex_count.max(level.points.count).div_ceil(BATCH_VERTICES);
        let joint_poses = rig.joint_count.max(rig.morph_count).div_ceil(BATCH_JOINTS);
        level.batches = level.tet_count.div_ceil(BATCH_TETS).max(vertices).max(joint_poses);
    }
    levels
}
