//! One model on the device, as far as its geometry goes.

use bytemuck::Zeroable;

use super::motion::{self, Clip, Motion};
use super::{cage, rig};
use crate::cage::Deformer;
use crate::render::abi::{
    self, BATCH_CONTROLS, BATCH_TETS, BATCH_VERTICES, CAGE_SHELL, CAGE_SOLID, CLIP_FIRST, VolumeParams,
};
use crate::render::device::Device;
use crate::render::device::arena::{Kept, Store};
use crate::render::view_space::{Extent, narrow, voxels_per_unit};
use crate::{Filter, Result, Volume};

/// A model with more instances than this gets coarser cages for the distance.
const MANY: usize = 16;

/// What a scene asks of one of its models.
#[derive(Clone)]
pub(crate) struct Role {
    pub volume: Volume,
    pub deformer: Option<Deformer>,
    /// The number of its first octree.
    pub tree: u32,
    pub has_medium: bool,
    pub instances: usize,
    /// The first of its instances, if all keep the same time.
    pub in_step: Option<abi::Instance>,
    pub clips: Vec<u32>,
}

pub(crate) struct Actor {
    pub role: Role,
    pub params: abi::Model,
    pub motion: Option<Motion>,
    /// A ball around the volume's box.
    pub extent: Extent,
    /// The frame that it was made from, if each needs its own cage.
    pub frame: Option<usize>,
    /// The most that one of its instances takes.
    pub most_batches: u32,
    /// The kinds of cage among its levels.
    pub has_shell: bool,
    pub is_solid: bool,
    pub kept: Kept,
}

impl Actor {
    pub fn new(device: &dyn Device, role: Role, frame: Option<usize>) -> Result<Self> {
        let (mut store, layout) = (Store::new(device), role.volume.layout());
        let bounds = layout.bounds_of(layout.whole(0));
        let extent = Extent { centre: bounds.centre(), radius: 0.5 * bounds.diagonal(), scale: 1.0 };
        let mut clips = vec![Clip::new(&mut store, vec![motion::key(0.0, extent, 0)])?.params];
        let boxes = batched(cage::boxes(&mut store, layout, extent.centre)?, &Zeroable::zeroed());
        let (mut levels, mut rig, mut motion) = (Vec::new(), abi::Rig::zeroed(), None);
        if let Some(whole) = &role.deformer {
            let deformer = frame.map_or_else(|| Ok(whole.clone()), |frame| whole.of_frame(frame))?;
            let is_many = role.instances > MANY && !deformer.cage.is_mapped();
            let is_used = |clip| clip == CLIP_FIRST || role.clips.contains(&clip);
            let motion =
                motion.insert(Motion::new(&mut store, &deformer, is_used, role.in_step.is_some() && !is_many)?);
            clips.extend(motion.clips.iter().map(|clip| clip.params));
            if let Some(rigged) = deformer.animation.rigged() {
                rig = rig::upload(&mut store, &rigged.rig)?;
            }
            levels = cage::levels(&mut store, &deformer.cage, layout, motion)?;
            if is_many {
                let distant = deformer.cage.distant(&role.volume, &deformer.animation, role.has_medium)?;
                cage::coarsen(&mut store, &mut levels, (&deformer.cage, &distant), layout, motion)?;
            }
        }
        let levels = batched(levels, &rig);
        let most_batches = boxes.iter().chain(&levels).map(|level| level.batches).max().unwrap_or(0);
        let [has_shell, is_solid] = [CAGE_SHELL, CAGE_SOLID].map(|kind| levels.iter().any(|level| level.kind == kind));
        let params = abi::Model {
            volume: role.volume_params(),
            rig,
            clips: store.with(clips)?,
            levels: store.with(levels)?,
            boxes: store.with(boxes)?,
            edge: layout.voxel_edge() as f32,
            voxels_a_unit: voxels_per_unit(layout) as f32,
        };
        Ok(Self { role, params, motion, extent, frame, most_batches, has_shell, is_solid, kept: store.kept })
    }
}

impl Role {
    fn volume_params(&self) -> VolumeParams {
        let layout = self.volume.layout();
        VolumeParams {
            footprints: [1.0, (1 << layout.coarsest_level()) as f32],
            tree: self.tree,
            density: 1.0,
            step_scale: 1.0,
            nearest: u32::from(Filter::usual(layout) == Filter::Nearest),
            emits: u32::from(self.volume.look().emits()),
            handedness: layout.world_from_index().matrix3.determinant().signum() as f32,
            size: narrow(layout.size().as_dvec3()),
            has_medium: u32::from(self.has_medium),
            is_scalar: u32::from(self.volume.look().scalar_channel().is_some()),
            padding: [0; 3],
        }
    }
}

/// Counts the batches that each level needs.
fn batched(mut levels: Vec<abi::Level>, rig: &abi::Rig) -> Vec<abi::Level> {
    for level in &mut levels {
        let vertices = level.vertex_count.max(level.points.count).div_ceil(BATCH_VERTICES);
        let controls = rig.joint_count.max(rig.morph_count).div_ceil(BATCH_CONTROLS);
        level.batches = level.tet_count.div_ceil(BATCH_TETS).max(vertices).max(controls);
    }
    levels
}
