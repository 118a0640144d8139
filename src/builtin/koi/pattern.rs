//! The sanke pattern: red-orange and black patches on pearl white.
//!
//! Each pigment is a field over x and bearing that is positive inside its patches and roughly the
//! distance to their edge. So fields can be blended, and their edges filtered to any voxel.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};

use super::body::{END_X, LENGTH};
use super::math::{ease, noise, split};

const PEARL: Vec3 = vec3(0.93, 0.90, 0.86);
const BELLY: Vec3 = vec3(0.88, 0.76, 0.66);
const ORANGE: Vec3 = vec3(0.95, 0.125, 0.006);
const RED: Vec3 = vec3(0.76, 0.022, 0.004);
const BLACK: Vec3 = vec3(0.010, 0.011, 0.017);

/// Ellipses: the x and bearing of the centre, then the half-length and the half-angle.
const RED_PATCHES: [[f32; 4]; 8] = [
    [0.402, 0.02, 0.056, 0.80],
    [0.225, 0.35, 0.072, 1.30],
    [0.180, -0.75, 0.062, 0.90],
    [0.030, -0.25, 0.062, 1.35],
    [0.050, 0.90, 0.050, 0.75],
    [-0.115, 0.20, 0.044, 1.45],
    [-0.262, 0.0, 0.052, 6.0],
    [0.270, -0.35, 0.040, 0.60],
];
const BLACK_PATCHES: [[f32; 4]; 6] = [
    [0.290, 0.62, 0.021, 0.26],
    [0.125, 0.42, 0.028, 0.34],
    [0.105, -0.80, 0.022, 0.30],
    [-0.045, 0.85, 0.022, 0.42],
    [-0.060, -0.55, 0.016, 0.36],
    [-0.178, -0.10, 0.015, 0.70],
];
/// The length of skin that one radian of bearing stands for.
pub(super) const GIRTH_RADIUS: f32 = 0.075;
/// Cells of the map along each of x and bearing.
const CELLS: i32 = 192;

/// The two fields at one place: red in x, and black in y.
pub(super) type Pigment = Vec2;

pub(super) struct Pattern {
    map: Vec<Pigment>,
}

impl Pattern {
    pub fn new() -> Self {
        let shares = || (0..=CELLS).map(|cell| cell as f32 / CELLS as f32);
        let row = |around: f32| shares().map(move |along| pigment(END_X + along * LENGTH, around * TAU - PI));
        Self { map: shares().flat_map(row).collect() }
    }

    #[inline]
    pub fn at(&self, x: f32, bearing: f32) -> Pigment {
        let cell = |share: f32| split(share.clamp(0.0, 0.9999) * CELLS as f32);
        let ((column, along), (row, around)) = (cell((x - END_X) * (1.0 / LENGTH)), cell(bearing * (1.0 / TAU) + 0.5));
        let in_row = |row: i32| {
            let first = (row * (CELLS + 1) + column) as usize;
            self.map[first].lerp(self.map[first + 1], along)
        };
        in_row(row).lerp(in_row(row + 1), around)
    }
}

/// The skin's colour. `warmth`, from 0 to 1, turns the red toward orange.
#[inline]
pub(super) fn color(pigment: Pigment, bearing: f32, warmth: f32, voxel: f32) -> Vec3 {
    let blur = voxel.max(0.0007);
    let white = PEARL.lerp(BELLY, ease(1.5, 2.8, bearing.abs()));
    let red = RED.lerp(ORANGE, (warmth + 0.45 * ease(0.016, 0.0, pigment.x)).min(1.0));
    white.lerp(red, ease(-blur, blur, pigment.x)).lerp(BLACK, ease(-blur, blur, pigment.y))
}

fn pigment(x: f32, bearing: f32) -> Pigment {
    let place = vec2(x, bearing * GIRTH_RADIUS);
    let wobble = |seed: f32| 0.011 * noise(28.0 * place + seed) + 0.004 * noise(75.0 * place.perp() + seed);
    vec2(patches(&RED_PATCHES, place) + wobble(3.3), patches(&BLACK_PATCHES, place) + 0.7 * wobble(17.7))
}

fn patches(ellipses: &[[f32; 4]], place: Vec2) -> f32 {
    let depth = |&[x, bearing, half_length, half_angle]: &[f32; 4]| {
        let radii = vec2(half_length, half_angle * GIRTH_RADIUS);
        (1.0 - ((place - vec2(x, bearing * GIRTH_RADIUS)) / radii).length()) * radii.min_element()
    };
    ellipses.iter().map(depth).fold(f32::NEG_INFINITY, f32::max)
}
