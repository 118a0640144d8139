//! The kernels of one pass, stage by stage.

use super::Engine;
use crate::Result;
use crate::render::abi::{
    BATCH_CONTROLS, BATCH_TETS, BATCH_VERTICES, Frame, GOAL_LIT, GOAL_SHADOW, NONE, PIPELINE_DIRECT, VIEW_MODEL,
};
use crate::render::device::{Kernel, tiles_in};
use crate::volume::Layer;

impl Engine {
    /// The stages from `pose` to `raster`. Without a cage they have no items.
    pub(super) fn fill_abuffer(&mut self, frame: &mut Frame, with_ends: bool) -> Result<()> {
        let (device, has_cage) = (&mut *self.device, frame.march.pipeline != PIPELINE_DIRECT);
        self.targets.attach_abuffer(device, frame, with_ends)?;
        if has_cage {
            frame.geometry = self.geometry.params();
        }
        let batches = |is_needed: bool| if is_needed { frame.geometry.batch_capacity } else { 0 };
        let stages: [&[(Kernel, u32)]; 4] = [
            &[
                (Kernel::Place, if has_cage { self.subject.instances() } else { 0 }),
                (Kernel::Control, BATCH_CONTROLS * batches(self.geometry.is_rigged)),
                (Kernel::Pose, BATCH_VERTICES * batches(true)),
            ],
            &[
                (Kernel::Extrude, BATCH_VERTICES * batches(true)),
                (Kernel::Follow, BATCH_VERTICES * batches(self.geometry.is_solid)),
            ],
            &[(Kernel::Setup, BATCH_TETS * batches(true))],
            &[if has_cage {
                (Kernel::Raster, device.teams())
            } else {
                (Kernel::RasterBox, tiles_in(frame.lens.window))
            }],
        ];
        for (mark, kernels) in (2..).zip(stages) {
            kernels.iter().try_for_each(|&(kernel, items)| device.launch(kernel, frame, items))?;
            device.mark(mark)?;
        }
        Ok(())
    }

    /// Finds each ray's surface and paints it, composites the medium in front of it, and puts the ground behind.
    pub(super) fn march(&self, frame: &Frame) -> Result<()> {
        let (march, is_model) = (&frame.march, frame.diagram.view == VIEW_MODEL);
        let has_surface = is_model && march.behind_surface != 0;
        let has_ground = march.goal == GOAL_LIT && frame.lighting.has_ground != 0;
        let kernels = [
            (!is_model).then_some(Kernel::Explain),
            has_surface.then(|| surface_kernel(frame)),
            (has_surface && march.goal != GOAL_SHADOW).then_some(Kernel::Paint),
            (is_model && self.cache.holds(Layer::Medium)).then(|| self.medium_kernel(frame)),
            has_ground.then_some(Kernel::Ground),
        ];
        kernels
            .into_iter()
            .flatten()
            .try_for_each(|kernel| self.device.launch(kernel, frame, tiles_in(frame.lens.window)))
    }

    fn medium_kernel(&self, frame: &Frame) -> Kernel {
        // Media are cast together, so they are cubes only if all of them are.
        let mut media = self.subject.actors.iter().map(|actor| actor.params.matter).filter(|own| own.has_medium != 0);
        let cubes =
            if frame.crowd.nearest == NONE { media.all(|own| own.nearest != 0) } else { frame.crowd.nearest != 0 };
        match frame.march.goal {
            _ if cubes => Kernel::MarchMediumCubes,
            _ if frame.march.crowded != 0 => Kernel::MarchMediumCrowd,
            GOAL_LIT => Kernel::MarchMediumLit,
            GOAL_SHADOW => Kernel::MarchMediumShadow,
            _ => Kernel::MarchMedium,
        }
    }
}

fn surface_kernel(frame: &Frame) -> Kernel {
    match (frame.march.crowded, frame.march.lone.nearest) {
        (0, 0) => Kernel::MarchSurface,
        (0, _) => Kernel::MarchSurfaceCubes,
        _ => Kernel::MarchSurfaceCrowd,
    }
}
