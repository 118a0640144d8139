//! The ambient occlusion of a finished picture: a small picture of the surfaces, from which short rays are cast.
//! `kernels/trace/occlude.cuh` casts them, and `kernels/shade/occlusion.cuh` filters the result.

use bytemuck::Zeroable;

use super::targets::area;
use super::{Engine, Purpose};
use crate::Result;
use crate::render::abi::{GOAL_OCCLUSION, LayerSample, OcclusionMap, PIPELINE_DIRECT};
use crate::render::device::{Buffer, Device};
use crate::render::{FrameStats, Pipeline, Settings, Shot, View, Viewpoint};
use crate::volume::MatterKind;

/// A texel of the map is this many pixels wide, unless the pixels have many extra rays.
const STRIDE: u32 = 2;
/// The map reaches so many texels beyond the picture, as the filter needs all their directions.
const BORDER: u32 = 2;

pub(super) struct Occlusion {
    sightings: Buffer<LayerSample>,
    openness: Buffer<f32>,
}

impl Occlusion {
    pub fn new(device: &dyn Device) -> Result<Self> {
        Ok(Self { sightings: Buffer::zeroed(device, 0)?, openness: Buffer::zeroed(device, 0)? })
    }

    pub fn bytes(&self) -> u64 {
        self.sightings.bytes() + self.openness.bytes()
    }
}

impl Engine {
    /// Fills the map for a shot. It is null if the shot needs none.
    pub(super) fn map_occlusion(&mut self, shot: &Shot, stats: &mut FrameStats) -> Result<OcclusionMap> {
        let is_wanted = shot.settings.is_lit() && shot.settings.occlusion && shot.settings.posed_occlusion;
        if !is_wanted || !self.cache.holds(MatterKind::Surface) {
            return Ok(Zeroable::zeroed());
        }
        // With this stride and these pixels, it has the shot's own view space and level of detail.
        let texel_width = f64::from(STRIDE) / shot.magnification;
        let viewpoint = Viewpoint {
            pixel_size: shot.viewpoint.pixel_size * texel_width,
            pixel_growth: shot.viewpoint.pixel_growth * texel_width,
            ..shot.viewpoint
        };
        let size = shot.settings.size.map(|side| (f64::from(side) / texel_width).ceil() as u32 + 2 * BORDER);
        let pipeline = if shot.settings.pipeline == Pipeline::Direct { Pipeline::Direct } else { Pipeline::Walk };
        let settings = &Settings { size, pipeline, view: View::Model, ..shot.settings.clone() };
        let bvh = self.scene.bvh(&*self.device)?;
        let (mut frame, _) =
            self.describe(&Shot { viewpoint, settings, stride: STRIDE, magnification: 1.0, ..*shot })?;

        let (device, texels) = (&*self.device, area(frame.lens.window));
        self.occlusion.sightings.reserve(device, texels)?;
        self.occlusion.openness.reserve(device, texels)?;
        let map = OcclusionMap {
            openness: self.occlusion.openness.at(0),
            sightings: self.occlusion.sightings.at(0),
            size,
            centre: [0, 1].map(|axis| 0.5 * (size[axis] - 1) as f32 - frame.lens.jitter[axis]),
            texels_a_pixel: texel_width.recip() as f32,
            padding: 0,
        };
        frame.march.goal = GOAL_OCCLUSION;
        frame.lighting.occlusion = map;
        frame.debug.sightings = map.sightings;
        frame.scene.margin = self.scene.occlusion_reach();
        if frame.march.pipeline != PIPELINE_DIRECT {
            frame.bvh = bvh;
        }
        self.targets.attach_depths(device, &mut frame)?;
        let mut own = FrameStats::default();
        self.draw_whole(&mut frame, Purpose::Saved, &mut own)?;
        stats.add_shadows(&own);
        Ok(map)
    }
}
