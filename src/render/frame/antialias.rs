//! Spends extra rays where a picture needs them. `kernels/raster/extra_rays.cuh` rates the pixels and aims the rays.
//!
//! The budget follows the pixels that are covered, so it costs about as much as the first sample did. It never depends
//! on a clock, as a saved frame depends on its inputs alone.

use bytemuck::Zeroable;

use super::targets::area;
use super::{Engine, Purpose};
use crate::Result;
use crate::render::abi::{
    Antialiasing, EXTRA_RAYS_A_ROW, Frame, MAX_EXTRA_RAYS, MAX_RAY_PAIRS, RayTotals, Rect, ScreenPosition, Vec4,
};
use crate::render::device::{Buffer, Device, Kernel};
use crate::render::{FrameStats, Shot};

/// For each covered pixel. They pass along edges, and so cost about twice as much as the first.
const RAYS_A_PIXEL: f64 = 0.6;
/// So many cost next to nothing, and a small model needs them all.
const MIN_RAYS: f64 = 65_536.0;
/// In a picture of at most this many pixels, one ray each may miss whole limbs.
const TINY_PICTURE: usize = 64 * 64;
/// An edge between black and white gets at most this many pairs of rays, unless the model is small.
const EDGE_PAIRS: f64 = 8.0;
/// That edge's rating.
const EDGE_CONTRAST: f64 = 127.0;

pub(super) struct ExtraRays {
    pixels: Buffer<u32>,
    totals: Buffer<RayTotals>,
    positions: Buffer<ScreenPosition>,
    colors: Buffer<Vec4>,
    depths: Buffer<f32>,
}

impl ExtraRays {
    pub fn new(device: &dyn Device) -> Result<Self> {
        Ok(Self {
            pixels: Buffer::zeroed(device, 0)?,
            totals: Buffer::zeroed(device, 1)?,
            positions: Buffer::zeroed(device, 0)?,
            colors: Buffer::zeroed(device, 0)?,
            depths: Buffer::zeroed(device, 0)?,
        })
    }

    pub fn bytes(&self) -> u64 {
        self.pixels.bytes() + self.positions.bytes() + self.colors.bytes() + self.depths.bytes()
    }
}

/// How a picture's extra rays are shared out.
struct Budget {
    min_pairs: u32,
    pairs_a_contrast: f64,
    /// No rounding gives more.
    max_rays: u32,
    /// See [`Shot::magnification`].
    magnification: f64,
}

impl Budget {
    fn new(totals: RayTotals) -> Self {
        let covered = f64::from(totals.covered.max(1));
        let pairs = 0.5 * (RAYS_A_PIXEL * covered).clamp(MIN_RAYS, f64::from(MAX_EXTRA_RAYS / 2));
        // Where there are enough for every pixel, half go to all alike. They then resolve finer voxels and shadows.
        let min_pairs = ((0.5 * pairs / covered) as u32).min(MAX_RAY_PAIRS);
        let magnification = f64::from(2 * min_pairs + 1).sqrt();
        let left = pairs - f64::from(min_pairs) * covered;
        let pairs_a_contrast = (left / totals.contrast as f64).min(EDGE_PAIRS * magnification / EDGE_CONTRAST);
        let max_rays = (2.0 * (pairs + covered)).min(MAX_EXTRA_RAYS.into()) as u32;
        Self { min_pairs, pairs_a_contrast, max_rays, magnification }
    }
}

impl Engine {
    /// Refines the picture that `first` has drawn, with one ray through each pixel's centre.
    pub(super) fn antialias(&mut self, shot: &Shot, first: &Frame, stats: &mut FrameStats) -> Result<()> {
        let (mut picture, rays, magnification) = self.allot_rays(first)?;
        if rays == 0 {
            return Ok(());
        }
        let shot = &Shot { magnification, ..*shot };
        let occlusion = if magnification > 1.0 { self.map_occlusion(shot, stats)? } else { first.lighting.occlusion };
        let mut frame = self.lit_frame(shot, Purpose::Saved, stats)?;
        frame.lighting.occlusion = occlusion;
        // The table is filled in tiles of four rows.
        let window = Rect { x: 0, y: 0, width: EXTRA_RAYS_A_ROW, height: 4 * rays.div_ceil(4 * EXTRA_RAYS_A_ROW) };
        let ExtraRays { colors, depths, .. } = &mut self.extra_rays;
        colors.reserve(&*self.device, area(window).next_power_of_two())?;
        depths.reserve(&*self.device, area(window).next_power_of_two())?;
        picture.antialiasing.colors = colors.at(0);
        frame.antialiasing = picture.antialiasing;
        frame.march.color = colors.at(0);
        frame.march.depth = depths.at(0);
        frame.lens.extra_rays = picture.lens.extra_rays;
        frame.lens.window = window;
        self.draw_whole(&mut frame, Purpose::Saved, stats)?;
        self.launch(Kernel::GatherRays, &picture, picture.lens.width * picture.lens.height)
    }

    /// Fills the table of rays. Returns the frame that did, their number, and the magnification that they allow.
    fn allot_rays(&mut self, first: &Frame) -> Result<(Frame, u32, f64)> {
        let pixels = first.lens.width as usize * first.lens.height as usize;
        let extra = &mut self.extra_rays;
        extra.pixels.reserve(&*self.device, pixels)?;
        extra.totals.fill(1, 0)?;
        let mut frame = *first;
        frame.antialiasing = Antialiasing {
            pixels: extra.pixels.at(0),
            totals: extra.totals.at(0),
            covers_all: u32::from(pixels <= TINY_PICTURE),
            ..Zeroable::zeroed()
        };
        self.launch(Kernel::RatePixels, &frame, self.device.teams())?;

        let budget = Budget::new(self.extra_rays.totals.read(0, 1)?[0]);
        let positions = &mut self.extra_rays.positions;
        positions.reserve(&*self.device, budget.max_rays.next_power_of_two() as usize)?;
        frame.lens.extra_rays = positions.at(0);
        frame.antialiasing.capacity = budget.max_rays;
        frame.antialiasing.min_pairs = budget.min_pairs;
        frame.antialiasing.pairs_a_contrast = budget.pairs_a_contrast as f32;
        self.launch(Kernel::AllotRays, &frame, self.device.teams())?;
        Ok((frame, self.extra_rays.totals.read(0, 1)?[0].rays.min(budget.max_rays), budget.magnification))
    }
}
