//! The model that a renderer draws, as far as its geometry goes, and its part of each frame.

use std::sync::Arc;

use bytemuck::Zeroable;

use super::abi::{Frame, PIPELINE_DIRECT, PIPELINE_FULL, PIPELINE_WALK, Tet};
use super::device::{Buffer, Device};
use super::poses::Poses;
use super::shell::DeviceCage;
use super::view::{Extent, ViewSpace, narrow, rows, voxel_from_world};
use super::{Pipeline, Shot};
use crate::cage::Cage;
use crate::{Animation, Filter, Layout, Result, Volume};

/// An animated mesh with the cage that was fitted to it.
#[derive(Clone, Debug)]
pub(crate) struct Deformer {
    pub animation: Arc<Animation>,
    pub cage: Arc<Cage>,
}

pub(super) struct Subject {
    layout: Layout,
    has_medium: bool,
    emits: bool,
    deformed: Option<(Deformer, Poses, DeviceCage)>,
    /// The one tetrahedron record of the `direct` pipeline.
    undeformed: Buffer<Tet>,
}

impl Subject {
    pub fn new(device: &dyn Device, volume: &Volume, deformer: Option<&Deformer>, has_medium: bool) -> Result<Self> {
        let (layout, emits) = (volume.layout(), volume.look().emits());
        let upload = |deformer: &Deformer| -> Result<_> {
            let Deformer { animation, cage } = deformer;
            Ok((deformer.clone(), Poses::new(device, animation, cage)?, DeviceCage::new(device, cage, layout)?))
        };
        let deformed = deformer.map(upload).transpose()?;
        Ok(Self { layout: layout.clone(), has_medium, emits, deformed, undeformed: Buffer::zeroed(device, 1)? })
    }

    pub fn bytes(&self) -> u64 {
        self.deformed.as_ref().map_or(0, |(_, poses, cage)| poses.bytes() + cage.bytes())
    }

    pub fn voxel_edge(&self) -> f64 {
        self.layout.voxel_edge()
    }

    /// Fills in a frame's lens, pose, cage and pipeline.
    pub fn place(&mut self, shot: &Shot, frame: &mut Frame) -> Result<ViewSpace> {
        let view = match &mut self.deformed {
            Some((deformer, poses, cage)) if shot.settings.pipeline != Pipeline::Direct => {
                let time = (!shot.settings.rest_pose).then_some(shot.time);
                let moment = poses.fetch(&deformer.animation, &deformer.cage, time)?;
                let view = ViewSpace::new(shot, &self.layout, moment.extent);
                frame.pose = poses.params(&moment, view.view_from_world);
                (frame.shell, frame.cage) = cage.params(deformer.cage.shell_for(view.cage_level(self.has_medium)));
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
