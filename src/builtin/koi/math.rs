//! Curves, blends and noise that are cheap enough to evaluate for every voxel.
//!
//! All are continuous. None calls the maths library, not even `floor`, which is a call on plain x86-64.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Vec2, Vec3};

/// A ball that holds the voxels of a region.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ball {
    pub centre: Vec3,
    pub radius: f32,
}

#[inline]
pub(super) fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// Eases from 0 at `from` to 1 at `to`, which may be the lower. Its slope peaks at 1.5 / |to - from|.
#[inline]
pub(super) fn ease(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) * (1.0 / (to - from))).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// How much of a pattern with this period may be shown: none at two voxels a period, and all at five.
#[inline]
pub(super) fn visibility(period: f32, voxel: f32) -> f32 {
    ease(0.5 * period, 0.2 * period, voxel)
}

/// A detail times its visibility. It is not computed where it does not show.
#[inline]
pub(super) fn faded(visibility: f32, detail: impl FnOnce() -> f32) -> f32 {
    if visibility > 0.0 { visibility * detail() } else { 0.0 }
}

/// A line of height 1 and half-width `width` around offset 0. Blurring widens it and keeps its area.
#[inline]
pub(super) fn line(offset: f32, width: f32, blur: f32) -> f32 {
    let blurred = width.max(1.5 * blur);
    ease(blurred, 0.0, offset.abs()) * width / blurred
}

/// The whole and the fractional part, rounding down.
#[inline]
pub(super) fn split(value: f32) -> (i32, f32) {
    let truncated = value as i32;
    let whole = truncated - i32::from(truncated as f32 > value);
    (whole, value - whole as f32)
}

/// Within 0.02 of cos(2π · turns).
#[inline]
pub(super) fn wave(turns: f32) -> f32 {
    let t = (2.0 * split(turns).1 - 1.0).abs();
    t * t * (6.0 - 4.0 * t) - 1.0
}

/// Within 0.0002 of `atan2(y, x)`, and smooth across the octants.
#[inline]
pub(super) fn angle(y: f32, x: f32) -> f32 {
    let (rise, run) = (y.abs(), x.abs());
    let t = rise.min(run) / rise.max(run).max(f32::MIN_POSITIVE);
    let square = t * t;
    let octant =
        t * (0.999_866 + square * (-0.330_3 + square * (0.180_141 + square * (-0.085_133 + square * 0.020_824_2))));
    let quadrant = if rise > run { FRAC_PI_2 - octant } else { octant };
    (if x < 0.0 { PI - quadrant } else { quadrant }).copysign(y)
}

/// The union of two distance fields, with a fillet where they differ by less than `fillet`.
#[inline]
pub(super) fn smooth_min(a: f32, b: f32, fillet: f32) -> f32 {
    let overlap = (fillet - (a - b).abs()).max(0.0);
    a.min(b) - overlap * overlap * (0.25 / fillet)
}

/// A cubic B-spline over evenly spaced values. It meets the first at t = 0 and the last at t = 1.
pub(super) fn spline(values: &[f32], t: f64) -> f64 {
    let last = values.len() - 1;
    let at = t * last as f64;
    let knot = (at as usize).min(last - 1);
    let f = at - knot as f64;
    let b = f64::from(values[knot]);
    let c = f64::from(values[knot + 1]);
    let a = if knot > 0 { values[knot - 1].into() } else { 2.0 * b - c };
    let d = values.get(knot + 2).map_or(2.0 * c - b, |&value| value.into());
    (a + 4.0 * b + c + f * (3.0 * (c - a) + f * (3.0 * (a - 2.0 * b + c) + f * (d - a + 3.0 * (b - c))))) / 6.0
}

/// A function on 0 to 1, sampled once and then interpolated.
pub(super) struct Table(Vec<f32>);

impl Table {
    const STEPS: usize = 512;

    /// Calls `function` with rising arguments.
    pub fn new(function: impl FnMut(f32) -> f32) -> Self {
        Self(Self::arguments().map(function).collect())
    }

    pub fn arguments() -> impl Iterator<Item = f32> {
        (0..=Self::STEPS).map(|step| step as f32 / Self::STEPS as f32)
    }

    /// Holds the end values outside 0 to 1.
    #[inline]
    pub fn at(&self, t: f32) -> f32 {
        let at = t.clamp(0.0, 1.0) * Self::STEPS as f32;
        let step = (at as i32).min(Self::STEPS as i32 - 1);
        mix(self.0[step as usize], self.0[step as usize + 1], at - step as f32)
    }

    /// The greatest magnitude of the slope.
    pub fn steepest(&self) -> f32 {
        self.0.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max) * Self::STEPS as f32
    }
}

/// A fixed random number from -1 to 1 for each pair.
#[inline]
pub(super) fn random(a: i32, b: i32) -> f32 {
    let seed = a.wrapping_mul(0x2c1b_3c6d) ^ b.wrapping_mul(0x297a_2d39) ^ 0x5bd1_e995;
    (seed ^ (seed >> 15)).wrapping_mul(0x45d9_f3b5) as f32 / i32::MAX as f32
}

/// Smooth noise from -1 to 1, with features one unit apart.
#[inline]
pub(super) fn noise(point: Vec2) -> f32 {
    let ((x, right), (y, up)) = (split(point.x), split(point.y));
    let (right, up) = (ease(0.0, 1.0, right), ease(0.0, 1.0, up));
    mix(mix(random(x, y), random(x + 1, y), right), mix(random(x, y + 1), random(x + 1, y + 1), right), up)
}
