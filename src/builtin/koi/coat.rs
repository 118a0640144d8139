//! What covers the smooth body: the height and the colour of scales, gill covers and pattern.
//!
//! Both depend on x and bearing alone. So a [`Hoop`] computes them at fixed bearings about a voxel
//! apart, and all the voxels above and below interpolate those, which is several times faster.

use std::f32::consts::PI;

use glam::{Vec3, Vec4, vec2, vec3};

use super::body::Section;
use super::gills::{self, Gills, Plate};
use super::math::{faded, mix, noise, split, visibility};
use super::pattern::{self, GIRTH_RADIUS, Pattern};
use super::scales::{self, Chart, Scales, Tiling};

/// The size of the specks of pigment that show from very near, and of the freckles of the head.
const GRAIN: f32 = 0.00016;
const FRECKLE: f32 = 0.0016;
/// Shadows on a living fish are warm: they lose this much more of each primary.
const SHADOW_TINT: Vec3 = vec3(0.0, 0.16, 0.24);

/// Bounds on the slope of the relief without growth ridges: on the face of a scale or the head, and at their edges.
const GENTLE_SLOPE: f32 = 0.25;
const STEEP_SLOPE: f32 = 1.7;
/// The most that the scales' chart stretches a length on the skin.
const CHART_STRETCH: f32 = 2.2;
/// Samples that a hoop remembers. A brick spans about half as many.
const REMEMBERED: usize = 32;

pub(super) struct Coat {
    gills: Gills,
    scales: Scales,
    pattern: Pattern,
}

/// The coat around one section of the body, at one level.
pub(super) struct Hoop<'a> {
    coat: &'a Coat,
    x: f32,
    voxel: f32,
    chart: Chart,
    samples_per_radian: f32,
    /// A direct-mapped cache: the index of each sample, and its colour and height.
    indices: [i32; REMEMBERED],
    samples: [Vec4; REMEMBERED],
}

/// The layers at one place. One is absent where it does not show.
struct Relief {
    height: f32,
    tiling: Option<Tiling>,
    plate: Option<Plate>,
}

impl Coat {
    pub fn new() -> Self {
        let pattern = Pattern::new();
        Self { gills: Gills::new(), scales: Scales::new(&pattern), pattern }
    }

    pub fn hoop(&self, x: f32, section: &Section, voxel: f32) -> Hoop<'_> {
        // A whole number, so that a sample falls on the belly, where bearings wrap around.
        let per_half_turn = (PI * section.mean_radius() / voxel) as i32 + 8;
        Hoop {
            coat: self,
            x,
            voxel,
            chart: self.scales.chart(x, section, voxel),
            samples_per_radian: per_half_turn as f32 / PI,
            indices: [i32::MIN; REMEMBERED],
            samples: [Vec4::ZERO; REMEMBERED],
        }
    }
}

/// At and behind x, heights lie between 0 and this.
pub(super) fn tallest(x: f32) -> f32 {
    if x > gills::BACK_X { gills::HEIGHT } else { scales::HEIGHT }
}

impl Hoop<'_> {
    /// The colour and the height at a bearing.
    #[inline]
    pub fn at(&mut self, bearing: f32) -> (Vec3, f32) {
        let (index, share) = split(bearing * self.samples_per_radian);
        let blend = self.sample(index).lerp(self.sample(index + 1), share);
        (blend.truncate(), blend.w)
    }

    /// The least and the greatest height within `radius` of the skin at a bearing, at this level and all finer ones.
    pub fn height_bounds(&self, bearing: f32, radius: f32) -> (f32, f32) {
        let tallest = tallest(self.x + radius);
        if !self.chart.is_sharp() {
            return (0.0, tallest);
        }
        let Relief { height, tiling, plate } = self.relief(bearing);
        // Interpolation draws on samples up to a voxel further away.
        let radius = radius + self.voxel;
        let reach = CHART_STRETCH * radius;
        let is_gentle = tiling.is_none_or(|tiling| tiling.clearance * self.chart.pitch > reach)
            && plate.is_none_or(|plate| plate.ahead.abs() - 0.5 * gills::EDGE_WIDTH > reach);
        let spread = radius * if is_gentle { GENTLE_SLOPE } else { STEEP_SLOPE } + scales::RIDGE_HEIGHT;
        ((height - spread).max(0.0), (height + spread).min(tallest))
    }

    #[inline]
    fn sample(&mut self, index: i32) -> Vec4 {
        let slot = index as usize % REMEMBERED;
        if self.indices[slot] != index {
            (self.indices[slot], self.samples[slot]) = (index, self.compute(index));
        }
        self.samples[slot]
    }

    #[inline(never)]
    fn compute(&self, index: i32) -> Vec4 {
        let bearing = (index as f32 / self.samples_per_radian).clamp(-PI, PI);
        let relief = self.relief(bearing);
        self.color(bearing, &relief).extend(relief.height)
    }

    #[inline]
    fn relief(&self, bearing: f32) -> Relief {
        let plate = (self.x > gills::BACK_X).then(|| self.coat.gills.plate(self.x, bearing, self.voxel));
        let has_scales = self.chart.strength > 0.0 && plate.as_ref().is_none_or(|plate| plate.share < 1.0);
        let tiling = has_scales.then(|| self.coat.scales.tiling(&self.chart, bearing));
        let under = tiling.map_or(0.0, |tiling| tiling.height);
        Relief { height: plate.as_ref().map_or(under, |plate| mix(under, plate.height, plate.share)), tiling, plate }
    }

    fn color(&self, bearing: f32, relief: &Relief) -> Vec3 {
        let bare = relief.plate.as_ref().map_or(0.0, |plate| plate.share);
        let freckles = faded(bare, || self.specks(bearing, FRECKLE));
        let grain = self.specks(bearing, GRAIN) + freckles;
        let mut pigment = self.coat.pattern.at(self.x, bearing) + 0.0005 * grain;
        let mut warmth = 0.2 + 0.08 * grain;
        let mut shade = mix(0.92, 0.98, bare);
        if let Some(tiling) = relief.tiling {
            let share = self.chart.strength * (1.0 - bare);
            // Pigment mostly goes scale by scale, which scallops the edges of the patches.
            pigment = pigment.lerp(tiling.pigment, 0.72 * share);
            warmth += share * (0.16 * tiling.tone + 0.55 * tiling.exposure - 0.25);
            shade = mix(shade, tiling.shade * (0.90 + 0.05 * tiling.tone + 0.17 * tiling.exposure), share);
        }
        shade *= relief.plate.as_ref().map_or(1.0, |plate| plate.shade(bearing, self.voxel)) + 0.02 * grain;
        let color = pattern::color(pigment, bearing, warmth.max(0.0), self.voxel);
        let flush = relief.plate.as_ref().map_or(Vec3::ONE, Plate::flush);
        color * flush * shade * (1.0 - SHADOW_TINT * (1.0 - shade).max(0.0))
    }

    /// Noise from -1 to 1, or 0 where it is too fine to show.
    #[inline]
    fn specks(&self, bearing: f32, size: f32) -> f32 {
        let shows = visibility(2.0 * size, self.voxel);
        // The lattice is turned so that it does not line up with the voxels.
        let place = vec2(self.x, bearing * GIRTH_RADIUS).rotate(vec2(0.8, 0.6) / size);
        faded(shows, || noise(place))
    }
}
