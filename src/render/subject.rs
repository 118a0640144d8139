//! The model that a renderer draws, as far as its geometry goes, and its part of each frame.

use std::sync::Arc;

use bytemuck::Zeroable;

use super::abi::{Frame, PIPELINE_DIRECT, PIPELINE_FULL, PIPELINE_WALK, Tet};
use super::cage::DeviceCage;
use super::device::{Buffer, Device};
use super::poses::Poses;
use super::view::{Extent, ViewSpace, narrow, rows, voxel_from_world};
use super::{Pipeline, Shot};
use crate::cage::{Cage, Tiling};
use crate::{Animation, CageKind, Filter, Layout, Result, Volume};

/// An animated mesh with the cage that was fitted to it.
#[derive(Clone, Debug)]
pub(crate) struct Deformer {
    pub animation: Arc<Animation>,
    pub cage: Arc<Cage>,
    /// What was asked for.
    pub kind: CageKind,
    /// If the volume is mapped by UVs.
    pub tiling: Option<Tiling>,
}

impl Deformer {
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

/// A deformer on the device.
struct Deformed {
    deformer: Deformer,
    poses: Poses,
    cage: DeviceCage,
    /// The frame that it was made from, if each needs its own.
    frame: Option<usize>,
}

impl Deformed {
    fn new(device: &dyn Device, whole: &Deformer, frame: Option<usize>, layout: &Layout) -> Result<Self> {
        let deformer = frame.map_or_else(|| Ok(whole.clone()), |frame| whole.of_frame(frame))?;
        let (poses, cage) = (
            Poses::new(device, &deformer.animation, &deformer.cage)?,
            DeviceCage::new(device, &deformer.cage, layout)?,
        );
        Ok(Self { deformer, poses, cage, frame })
    }
}

pub(super) struct Subject {
    layout: Layout,
    has_medium: bool,
    emits: bool,
    deformed: Option<(Deformer, Deformed)>,
    /// The one tetrahedron record of the `direct` pipeline.
    undeformed: Buffer<Tet>,
}

impl Subject {
    pub fn new(device: &dyn Device, volume: &Volume, deformer: Option<&Deformer>, has_medium: bool) -> Result<Self> {
        let (layout, emits) = (volume.layout(), volume.look().emits());
        let upload =
            |whole: &Deformer| Deformed::new(device, whole, None, layout).map(|deformed| (whole.clone(), deformed));
        let deformed = deformer.map(upload).transpose()?;
        Ok(Self { layout: layout.clone(), has_medium, emits, deformed, undeformed: Buffer::zeroed(device, 1)? })
    }

    pub fn bytes(&self) -> u64 {
        self.deformed.as_ref().map_or(0, |(_, deformed)| deformed.poses.bytes() + deformed.cage.bytes)
    }

    pub fn voxel_edge(&self) -> f64 {
        self.layout.voxel_edge()
    }

    /// Fills in a frame's lens, pose, cage and pipeline.
    pub fn place(&mut self, device: &dyn Device, shot: &Shot, frame: &mut Frame) -> Result<ViewSpace> {
        let view = match &mut self.deformed {
            Some((whole, deformed)) if shot.settings.pipeline != Pipeline::Direct => {
                let time = (!shot.settings.rest_pose).then_some(shot.time);
                let wanted = whole.remeshed_at(time.unwrap_or(f64::MIN));
                if wanted != deformed.frame {
                    *deformed = Deformed::new(device, whole, wanted, &self.layout)?;
                }
                let Deformed { deformer, poses, cage, .. } = deformed;
                let moment = poses.fetch(&deformer.animation, &deformer.cage, time)?;
                let view = ViewSpace::new(shot, &self.layout, moment.extent);
                frame.pose = poses.params(&moment, view.view_from_world);
                cage.attach(deformer.cage.level_for(view.cage_level(self.has_medium)), frame);
                frame.march.pipeline =
                    if shot.settings.pipeline == Pipeline::Full { PIPELINE_FULL } else { PIPELINE_WALK };
                view
            }
            _ => self.place_undeformed(shot, frame)?,
        };
        frame.lens = view.lens;
        frame.march.footprints = view.footprints;
        frame.march.size = narrow(self.layout.size().as_dvec3());
        frame.march.nearest = u32::from(shot.settings.filter.unwrap_or(Filter::usual(&self.layout)) == Filter::Nearest);
        frame.march.emits = u32::from(self.emits);
        Ok(view)
    }

    fn place_undeformed(&mut self, shot: &Shot, frame: &mut Frame) -> Result<ViewSpace> {
        let bounds = self.layout.bounds_of(self.layout.whole(0));
        let extent = Extent { centre: bounds.centre(), radius: 0.5 * bounds.diagonal(), scale: 1.0 };
        let view = ViewSpace::new(shot, &self.layout, extent);
        let voxel_from_view = voxel_from_world(&self.layout) * view.view_from_world.inverse();
        let compression = voxel_from_view.matrix3.determinant().abs() as f32;
        self.undeformed.write(0, &[Tet { voxel_from_view: rows(voxel_from_view), compression, ..Tet::zeroed() }])?;
        (frame.cage.tets, frame.march.pipeline) = (self.undeformed.at(0), PIPELINE_DIRECT);
        Ok(view)
    }
}
