//! The bare head as one plate that lies over the first scales, raised at the sides into gill covers.

use std::f32::consts::PI;

use glam::{Vec3, vec3};

use super::math::{Table, ease, line, spline, visibility, wave};

/// The greatest height of the plate over the smooth body.
pub(super) const HEIGHT: f32 = 0.003;
/// The width of the slope at the plate's edge, where voxels are fine enough.
pub(super) const EDGE_WIDTH: f32 = 0.003;
/// Behind this, the plate and its shadow change nothing.
pub(super) const BACK_X: f32 = 0.26;

/// The x of the plate's edge, from the back to the belly.
const OUTLINE: [f32; 9] = [0.335, 0.345, 0.338, 0.306, 0.295, 0.302, 0.328, 0.365, 0.375];
/// The plate sinks into the smooth body over this length.
const COVER_LENGTH: f32 = 0.075;
const SHADOW_WIDTH: f32 = 0.007;
/// How far the groove of the cheek lies ahead of the edge.
const CHEEK: f32 = 0.046;
const FLUSH: Vec3 = vec3(1.0, 0.86, 0.80);

/// The plate at one place.
pub(super) struct Plate {
    /// From 0 on the scales to 1 on the head.
    pub share: f32,
    pub height: f32,
    /// The distance from the edge toward the nose.
    pub ahead: f32,
    /// From 0 on the back and the throat to 1 on the covers.
    flank: f32,
}

pub(super) struct Gills {
    outline: Table,
}

impl Gills {
    pub fn new() -> Self {
        Self { outline: Table::new(|t| spline(&OUTLINE, t.into()) as f32) }
    }

    #[inline]
    pub fn plate(&self, x: f32, bearing: f32, voxel: f32) -> Plate {
        let around = bearing.abs();
        let ahead = x - self.outline.at(around * (1.0 / PI));
        let flank = ease(0.55, 1.35, around) * ease(3.0, 2.2, around);
        let half_edge = (0.5 * EDGE_WIDTH).max(voxel).min(0.03);
        let height = HEIGHT * (0.25 + 0.75 * flank) * ease(COVER_LENGTH, 0.0, ahead);
        Plate { share: ease(-half_edge, half_edge, ahead), height, ahead, flank }
    }
}

impl Plate {
    /// The tint of the gills showing through their cover, as a factor on the colour.
    #[inline]
    pub fn flush(&self) -> Vec3 {
        Vec3::ONE.lerp(FLUSH, self.share * self.flank * ease(COVER_LENGTH, 0.0, self.ahead))
    }

    /// The light that is left by the slit behind the cover, the cheek's groove and the grain of the bone.
    #[inline]
    pub fn shade(&self, bearing: f32, voxel: f32) -> f32 {
        let slit = line(self.ahead + 0.5 * EDGE_WIDTH, 0.0022, voxel);
        let shadow = line(self.ahead, SHADOW_WIDTH, voxel) * (1.0 - self.share);
        let grooves = 0.22 * line(self.ahead - CHEEK, 0.0025, voxel) + 0.14 * line(self.ahead - 0.008, 0.0014, voxel);
        let grain = (1.0 + wave(13.0 * bearing)) * visibility(0.005, voxel) * line(self.ahead - 0.022, 0.022, 0.0);
        1.0 - self.flank * (0.45 * slit + 0.38 * shadow + grooves + 0.045 * grain)
    }
}
