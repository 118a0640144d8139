//! The smooth body, without face, scales or fins: elliptic sections along the X axis.
//!
//! With heights divided by the section's aspect, it is a solid of revolution, and the distance to it
//! is taken to the ball that touches it all around the section. That is exact on the skin and has no
//! singularity at the nose. Above and below a tall section it falls short by the aspect.

use glam::{Vec2, Vec3};

use super::math::{angle, spline};

pub(super) const NOSE_X: f32 = 0.5;
/// Where the body ends, inside the tail fin.
pub(super) const END_X: f32 = -0.25;
pub(super) const LENGTH: f32 = NOSE_X - END_X;

/// Profiles from the tail to the nose. The aspect is height over width.
const HALF_WIDTHS: [f32; 11] = [0.012, 0.022, 0.036, 0.054, 0.070, 0.082, 0.088, 0.087, 0.080, 0.066, 0.043];
const ASPECTS: [f32; 11] = [2.9, 1.65, 1.46, 1.35, 1.29, 1.24, 1.19, 1.13, 1.06, 0.98, 0.90];
const CENTRES: [f32; 11] = [0.004, 0.004, 0.004, 0.004, 0.005, 0.006, 0.006, 0.004, -0.001, -0.010, -0.027];
/// The lengths over which the two ends are rounded off.
const NOSE_CAP: f64 = 0.075;
const END_CAP: f64 = 0.07;
/// The least radius in voxels, so that coarse levels keep the body in one piece.
const THINNEST: f32 = 0.75;

/// The body's cross-section at one x.
#[derive(Clone, Copy, Debug)]
pub(super) struct Section {
    x: f32,
    centre_y: f32,
    /// Width over height.
    squash: f32,
    pub half_width: f32,
    /// From the section's plane to the centre of the touching ball.
    ball_offset: f32,
    ball_radius: f32,
}

impl Section {
    /// Beyond either end, the ball of that end stands in.
    pub fn at(x: f32) -> Self {
        const STEP: f64 = 1e-5;
        let within = f64::from(x.clamp(END_X, NOSE_X));
        let (behind, ahead) = (half_width_squared(within - STEP), half_width_squared(within + STEP));
        let square = (0.5 * (behind + ahead)).max(0.0);
        let offset = (ahead - behind) / (4.0 * STEP);
        Self {
            x,
            centre_y: profile(&CENTRES, within) as f32,
            squash: profile(&ASPECTS, within).recip() as f32,
            half_width: square.sqrt() as f32,
            ball_offset: (offset + within - f64::from(x)) as f32,
            ball_radius: (square + offset * offset).sqrt() as f32,
        }
    }

    /// The signed distance from a point in the section's plane to the skin.
    #[inline]
    pub fn distance(&self, point: Vec3, voxel: f32) -> f32 {
        let squared = self.on_circle(point).length_squared() + self.ball_offset * self.ball_offset;
        squared.sqrt() - self.ball_radius.max(THINNEST * voxel)
    }

    /// The angle around the body: 0 on the back, and ±π on the belly, with the sign of z.
    #[inline]
    pub fn bearing(&self, point: Vec3) -> f32 {
        let round = self.on_circle(point);
        angle(round.y, round.x)
    }

    /// The point of the skin at a bearing.
    pub fn point(&self, bearing: f32) -> Vec3 {
        let (sin, cos) = bearing.sin_cos();
        Vec3::new(self.x, self.centre_y + self.half_width * cos / self.squash, self.half_width * sin)
    }

    /// The mean of the half-width and the half-height.
    pub fn mean_radius(&self) -> f32 {
        0.5 * (self.half_width + self.half_width / self.squash)
    }

    #[inline]
    fn on_circle(&self, point: Vec3) -> Vec2 {
        Vec2::new((point.y - self.centre_y) * self.squash, point.z)
    }
}

/// The signed distance from any point to the smooth skin.
pub(super) fn distance(point: Vec3) -> f32 {
    Section::at(point.x).distance(point, 0.0)
}

/// The outward normal near the skin.
pub(super) fn normal(point: Vec3) -> Vec3 {
    const STEP: f32 = 1e-3;
    Vec3::from_array(Vec3::AXES.map(|axis| distance(point + STEP * axis) - distance(point - STEP * axis))).normalize()
}

fn profile(values: &[f32], x: f64) -> f64 {
    spline(values, (x - f64::from(END_X)) / f64::from(LENGTH))
}

/// Unlike the half-width itself, this passes smoothly through 0 at both ends.
fn half_width_squared(x: f64) -> f64 {
    let cap = |to_end: f64, length: f64| 1.0 - (1.0 - to_end / length).max(0.0).powi(3);
    profile(&HALF_WIDTHS, x).powi(2) * cap(f64::from(NOSE_X) - x, NOSE_CAP) * cap(x - f64::from(END_X), END_CAP)
}
