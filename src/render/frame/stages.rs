//! The kernels of one pass, stage by stage.

use bytemuck::Zeroable;

use super::Engine;
use super::bands::Bands;
use crate::Result;
use crate::render::abi::{
    BATCH_JOINTS, BATCH_TETS, BATCH_VERTICES, Frame, GOAL_LIT, GOAL_MIP, GOAL_OCCLUSION, GOAL_SHADOW, GOAL_XRAY,
    Lighting, PIPELINE_DIRECT, Rect, VIEW_MODEL,
};
use crate::render::device::{Kernel, tiles_in};
use crate::render::report::PASS_STAGES;
use crate::volume::MatterKind;

/// The marks around a band of the march. The first band begins where stage `raster` ends.
const MARCH_START: usize = PASS_STAGES - 1;
const BAND_END: usize = PASS_STAGES;
const BAND_START: usize = PASS_STAGES + 1;
/// A traced band may take this many times as long as others. However small it is, it waits for its longest path.
const TRACED_LAUNCH_FACTOR: f64 = 8.0;

impl Engine {
    /// The stages from `pose` to `raster`. Without a cage they have no items.
    pub(super) fn fill_abuffer(&mut self, frame: &mut Frame) -> Result<()> {
        let device = &mut *self.device;
        let has_cage = frame.march.pipeline != PIPELINE_DIRECT;
        self.targets.attach_abuffer(device, frame)?;
        frame.pixels = frame.lens.window;
        let has_extra_rays = frame.lens.extra_rays.0 != 0;
        if !has_extra_rays {
            frame.lens.screen = frame.lens.window;
        }
        if has_cage {
            frame.geometry = self.geometry.params();
        }
        let has_bvh = has_cage && frame.bvh.instances > 0;
        if has_bvh {
            self.tracing.attach_nodes(device, frame)?;
        }
        let is_traced = frame.tracing.0 != 0;
        let batches = |is_needed: bool| if is_needed { frame.geometry.batch_capacity } else { 0 };
        let rasterizes = !has_bvh || frame.march.goal == GOAL_OCCLUSION;
        let entries = match (has_cage, rasterizes) {
            (false, _) => (Kernel::RasterBox, tiles_in(frame.lens.window)),
            (true, true) => (if has_extra_rays { Kernel::RasterExtra } else { Kernel::Raster }, device.teams()),
            (true, false) => (Kernel::CastEntries, if is_traced { 0 } else { device.teams() }),
        };
        let stages: [&[(Kernel, u32)]; 4] = [
            &[
                (
                    if is_traced { Kernel::PlaceAll } else { Kernel::Place },
                    if has_cage { self.scene.instances() } else { 0 },
                ),
                (Kernel::PoseJoint, BATCH_JOINTS * batches(self.geometry.is_rigged)),
                (Kernel::Pose, BATCH_VERTICES * batches(true)),
            ],
            &[
                (Kernel::Extrude, BATCH_VERTICES * batches(self.geometry.has_shell)),
                (Kernel::FitGradient, BATCH_VERTICES * batches(self.geometry.is_solid)),
                (Kernel::DeformLattice, BATCH_VERTICES * batches(self.geometry.is_solid)),
            ],
            &[(if rasterizes { Kernel::Setup } else { Kernel::SetupForRays }, BATCH_TETS * batches(true))],
            &[
                (Kernel::RefitCage, 2 * batches(has_bvh)),
                (Kernel::RefitInstances, if has_bvh { 2 * frame.bvh.instances.div_ceil(BATCH_TETS) } else { 0 }),
                entries,
            ],
        ];
        for (mark, kernels) in (2..).zip(stages) {
            // Any earlier, a GPU would be waiting for the host's next call.
            if mark == MARCH_START {
                self.targets.empty_lists(frame)?;
            }
            kernels.iter().try_for_each(|&(kernel, items)| self.launch(kernel, frame, items))?;
            self.device.mark(mark)?;
        }
        Ok(())
    }

    /// Stage `march`. It waits for each band but the last, and returns that for [`Engine::time_band`].
    pub(super) fn march_in_bands(&mut self, frame: &Frame) -> Result<Rect> {
        let mut window = frame.lens.window;
        self.bands_for(frame).begin_march();
        loop {
            let band = match self.device.launch_ms() {
                Some(_) => self.bands_for(frame).cut(&mut window),
                None => std::mem::replace(&mut window, Rect::zeroed()),
            };
            self.march(frame, band)?;
            self.device.mark(BAND_END)?;
            if window.height == 0 {
                return Ok(band);
            }
            self.targets.counters()?;
            self.time_band(frame, band)?;
            self.device.mark(BAND_START)?;
        }
    }

    /// Sizes the next bands by one that a read has waited for.
    pub(super) fn time_band(&mut self, frame: &Frame, band: Rect) -> Result<()> {
        if let Some(launch_ms) = self.device.launch_ms() {
            let start = if band.y == frame.lens.window.y { MARCH_START } else { BAND_START };
            let allowed_ms = if frame.tracing.0 != 0 { TRACED_LAUNCH_FACTOR * launch_ms } else { launch_ms };
            let share = self.device.elapsed_ms(start, BAND_END)? / allowed_ms;
            self.bands_for(frame).record(band, share);
        }
        Ok(())
    }

    fn bands_for(&mut self, frame: &Frame) -> &mut Bands {
        &mut self.bands[match frame.march.goal {
            _ if frame.tracing.0 != 0 => 3,
            GOAL_OCCLUSION => 2,
            GOAL_SHADOW => 1,
            _ => 0,
        }]
    }

    /// Finds each ray's surface and paints it, composites the medium in front of it, and puts the ground behind.
    fn march(&mut self, frame: &Frame, window: Rect) -> Result<()> {
        if frame.tracing.0 != 0 {
            return self.launch_queue(Kernel::Trace, frame, window);
        }
        if frame.march.goal == GOAL_OCCLUSION {
            self.launch_pixels(Kernel::SurfaceGeneral, frame, window)?;
            return self.launch_queue(Kernel::Occlude, frame, window);
        }
        let march = &frame.march;
        let is_debug = frame.debug.view != VIEW_MODEL || frame.debug.sightings.0 != 0;
        if march.has_surface_kernel != 0 {
            self.launch_pixels(surface_kernel(frame, is_debug), frame, window)?;
        }
        if is_debug {
            self.launch_pixels(Kernel::DebugView, frame, window)?;
        } else if self.cache.holds(MatterKind::Medium) {
            self.launch_pixels(self.medium_kernel(frame), frame, thinned(window, march.transmittance.stride.max(1)))?;
        }
        if march.goal == GOAL_LIT && frame.lighting.has_ground != 0 {
            self.launch_pixels(Kernel::Ground, frame, window)?;
        }
        Ok(())
    }

    pub(super) fn launch_pixels(&self, kernel: Kernel, frame: &Frame, pixels: Rect) -> Result<()> {
        self.launch(kernel, &Frame { pixels, ..*frame }, tiles_in(pixels))
    }

    fn launch_queue(&mut self, kernel: Kernel, frame: &Frame, pixels: Rect) -> Result<()> {
        let pixel_queue = self.tracing.pixel_queue()?;
        self.launch(kernel, &Frame { pixels, pixel_queue, ..*frame }, self.device.teams())
    }

    #[expect(unsafe_code)]
    pub(super) fn launch(&self, kernel: Kernel, frame: &Frame, items: u32) -> Result<()> {
        // SAFETY: no `Frame` enters this module from outside. It makes each from the engine's own buffers, which only
        // grow between passes, and each pass attaches those anew. Kernels keep within the capacities that it states.
        unsafe { self.device.launch(kernel, frame, items) }
    }

    fn medium_kernel(&self, frame: &Frame) -> Kernel {
        let march = &frame.march;
        let classifier = self.scene.models[0].desc.volume.classifier();
        let is_scalar = march.single.is_scalar != 0;
        let [unlit, lit, shadow] =
            if is_general(frame) || march.has_cubic_media != 0 || (is_scalar && classifier.has_own_colors()) {
                [Kernel::MediumGeneral, Kernel::MediumLitGeneral, Kernel::MediumShadowGeneral]
            } else if is_scalar {
                [Kernel::Scalars, Kernel::ScalarsLit, Kernel::ScalarsShadow]
            } else {
                [Kernel::Colors, Kernel::ColorsLit, Kernel::ColorsShadow]
            };
        match march.goal {
            GOAL_LIT => lit,
            GOAL_SHADOW => shadow,
            GOAL_MIP | GOAL_XRAY => Kernel::Project,
            _ => unlit,
        }
    }
}

/// The kernels for one instance are also made for the default lights: two suns, of which only the first casts shadows.
fn is_general(frame: &Frame) -> bool {
    let Lighting { lights, light_count, .. } = frame.lighting;
    frame.march.is_instanced != 0
        || frame.march.cut_count > 0
        || light_count > 2
        || lights[0].is_point + lights[1].is_point + lights[1].map_count > 0
}

fn surface_kernel(frame: &Frame, is_debug: bool) -> Kernel {
    let march = &frame.march;
    let has_extras = is_debug || frame.lighting.occlusion.openness.0 != 0;
    let is_general = has_extras || is_general(frame) || march.single.nearest != 0 || march.single.emits != 0;
    match (march.goal, is_general) {
        (GOAL_SHADOW, false) => Kernel::SurfaceShadow,
        (GOAL_SHADOW, true) => Kernel::SurfaceShadowGeneral,
        (_, false) => Kernel::Surface,
        (_, true) => Kernel::SurfaceGeneral,
    }
}

/// The pixels of a window whose column and row are multiples of `stride`, divided by it.
fn thinned(window: Rect, stride: u32) -> Rect {
    let [x, y, right, bottom] =
        [window.x, window.y, window.x + window.width, window.y + window.height].map(|edge| edge.div_ceil(stride));
    Rect { x, y, width: right - x, height: bottom - y }
}
