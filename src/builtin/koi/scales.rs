//! The scales: discs in staggered rings, each lying over those behind it like a roof tile.
//!
//! They live in a chart whose unit is the **pitch**, the distance between neighbours in a ring. The
//! pitch follows the body's girth, so scales stay round and shrink toward the tail.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, vec2};

use super::body::{END_X, LENGTH, NOSE_X, Section};
use super::math::{Table, angle, ease, mix, random, split, visibility, wave};
use super::pattern::{Pattern, Pigment};

const PER_RING: i32 = 32;
/// The distance between rings, in pitches.
const RING_STEP: f32 = 0.4;
/// With this radius, the tip of a scale just hides where the two behind it overlap.
const RADIUS: f32 = (0.25 + RING_STEP * RING_STEP) / (2.0 * RING_STEP);
/// Limits of the pitch, in world units.
const PITCHES: (f32, f32) = (0.0075, 0.019);
/// The height of a scale's free edge, and the width of the slope down from it, in pitches.
const LIFT: f32 = 0.055;
const EDGE_WIDTH: f32 = 0.06;
/// How far a scale darkens those behind it, in pitches.
const SHADOW_WIDTH: f32 = 0.17;
/// The spacing and the height of the growth ridges, in pitches.
const RIDGE_PERIOD: f32 = 0.03;
const RIDGE_LIFT: f32 = 0.0011;
/// Furrows that fan out from a scale's root, for each radian.
const FURROWS: f32 = 3.6;

/// Heights lie between 0 and this.
pub(super) const HEIGHT: f32 = (LIFT + RIDGE_LIFT) * PITCHES.1;
/// The most that the growth ridges add to the height.
pub(super) const RIDGE_HEIGHT: f32 = RIDGE_LIFT * PITCHES.1;

/// The chart along one section of the body.
#[derive(Clone, Copy)]
pub(super) struct Chart {
    /// The distance from the nose, in pitches.
    along: f32,
    pub pitch: f32,
    /// The share of the scales that shows: they fade toward the tail fin and at coarse levels.
    pub strength: f32,
    /// The voxel's edge, in pitches.
    blur: f32,
}

impl Chart {
    /// Whether this level and all finer ones have the same relief, but for the growth ridges.
    pub fn is_sharp(&self) -> bool {
        2.0 * self.blur < EDGE_WIDTH
    }

    fn edge_width(&self) -> f32 {
        (1.6 * self.blur).clamp(EDGE_WIDTH, 0.3)
    }
}

/// What sets one scale apart.
#[derive(Clone, Copy)]
struct Scale {
    pigment: Pigment,
    /// From -1 to 1.
    tone: f32,
}

/// The scales at one place.
#[derive(Clone, Copy, Default)]
pub(super) struct Tiling {
    pub height: f32,
    /// The distance to the nearest slope at a scale's edge, in pitches.
    pub clearance: f32,
    /// The pigment at the middle of the scale.
    pub pigment: Pigment,
    /// From -1 to 1, differing from scale to scale.
    pub tone: f32,
    /// From 0 where the scale comes out from under others to 1 at its free edge.
    pub exposure: f32,
    /// The light that crevices leave.
    pub shade: f32,
}

pub(super) struct Scales {
    along: Table,
    /// Ring after ring, from the nose on.
    scales: Vec<Scale>,
}

impl Scales {
    pub fn new(pattern: &Pattern) -> Self {
        let (mut sum, mut before) = (0.0, 0.0);
        let along = Table::new(|t| {
            sum += (t - std::mem::replace(&mut before, t)) * LENGTH / pitch(&Section::at(NOSE_X - t * LENGTH));
            sum
        });
        let rings = 0..(along.at(1.0) / RING_STEP) as i32 + 4;
        let scales = rings.flat_map(|ring| ring_of_scales(ring, &along, pattern)).collect();
        Self { along, scales }
    }

    pub fn chart(&self, x: f32, section: &Section, voxel: f32) -> Chart {
        let pitch = pitch(section);
        let strength = ease(END_X + 0.008, END_X + 0.05, x) * visibility(0.8 * pitch, voxel);
        Chart { along: self.along.at((NOSE_X - x) / LENGTH), pitch, strength, blur: voxel / pitch }
    }

    /// Lays the three scales that can reach a place over each other, the hindmost first.
    #[inline]
    pub fn tiling(&self, chart: &Chart, bearing: f32) -> Tiling {
        let around = (bearing + PI) * (PER_RING as f32 / TAU);
        let foremost = ((chart.along - RADIUS - SHADOW_WIDTH) * (1.0 / RING_STEP) + 1.0) as i32;
        let edge_width = chart.edge_width();
        let mut tiling = Tiling { clearance: 1.0, shade: 1.0, ..Tiling::default() };
        for ring in (foremost..foremost + 3).rev() {
            let (slot, across) = split(around + 0.5 + stagger(ring));
            let offset = vec2(chart.along - ring as f32 * RING_STEP, across - 0.5);
            let scale = self.scales[(ring * PER_RING + slot % PER_RING) as usize];
            tiling.lay(scale, offset, chart, edge_width, ring == foremost + 2);
        }
        tiling.height *= chart.pitch * chart.strength;
        tiling
    }
}

impl Tiling {
    /// Lays a scale on top. `offset` runs from its centre, with x toward the tail.
    #[inline]
    fn lay(&mut self, scale: Scale, offset: Vec2, chart: &Chart, edge_width: f32, is_lowest: bool) {
        // The front half is a plain strip, so that the scales ahead lie on it without gaps.
        let inside = if offset.x > 0.0 { RADIUS - offset.length() } else { RADIUS - offset.y.abs() };
        let share = if is_lowest { 1.0 } else { ease(-0.5 * edge_width, 0.5 * edge_width, inside) };
        self.clearance = self.clearance.min(inside.abs() - 0.5 * edge_width);
        if share > 0.0 {
            let exposure = ((offset.x + 0.3) * (1.0 / (RADIUS + 0.3))).max(0.0);
            let ridges = ridges(offset, scale.tone, chart.blur) * ease(0.0, 0.1, 0.5 - offset.y.abs());
            let height = LIFT * exposure * (1.6 - 0.6 * exposure) * (1.0 - 1.6 * offset.y * offset.y);
            self.height = mix(self.height, height + RIDGE_LIFT * (0.5 + 0.5 * ridges), share);
            self.pigment = self.pigment.lerp(scale.pigment, share);
            self.tone = mix(self.tone, scale.tone, share);
            self.exposure = mix(self.exposure, ease(0.42, 0.02, inside), share);
            self.shade = mix(self.shade, 1.0 + 0.05 * ridges, share);
        }
        if !is_lowest {
            self.shade *= 1.0 - 0.42 * (1.0 - share) * ease(-SHADOW_WIDTH, 0.02, inside);
        }
    }
}

/// Growth rings around a scale's root, cut by furrows: from -1 to 1, and 0 where too fine to show.
#[inline]
fn ridges(offset: Vec2, tone: f32, blur: f32) -> f32 {
    let furrows_show = visibility(0.12, blur);
    if furrows_show == 0.0 {
        return 0.0;
    }
    let from_root = offset + vec2(0.42, 0.0);
    let fan = wave(FURROWS * angle(from_root.y, from_root.x) + tone);
    let radius = (offset + vec2(0.24, 0.0)).length() + 0.004 * fan;
    let rings = wave(radius * (1.0 / RIDGE_PERIOD) + 3.0 * tone) * visibility(RIDGE_PERIOD, blur);
    mix(rings, -1.0, ease(0.6, 1.0, fan) * furrows_show * ease(0.2, 0.5, from_root.x))
}

fn pitch(section: &Section) -> f32 {
    (section.mean_radius() * (TAU / PER_RING as f32)).clamp(PITCHES.0, PITCHES.1)
}

#[inline]
fn stagger(ring: i32) -> f32 {
    0.5 * (ring & 1) as f32
}

fn ring_of_scales(ring: i32, along: &Table, pattern: &Pattern) -> impl Iterator<Item = Scale> {
    let middle = ring as f32 * RING_STEP + 0.15;
    let x = NOSE_X - LENGTH * Table::arguments().find(|&t| along.at(t) >= middle).unwrap_or(1.0);
    (0..PER_RING).map(move |slot| {
        let bearing = (slot as f32 - stagger(ring)) * (TAU / PER_RING as f32) - PI;
        Scale { pigment: pattern.at(x, bearing), tone: random(ring, slot) }
    })
}
