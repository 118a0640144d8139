//! The swimming motion: one deformation of all space, after the fins have fluttered.
//!
//! A wave of heading runs down the spine. The spine is the integral of that heading, so it keeps its
//! length, and each cross-section turns with it as a rigid plane.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::math::spline;
use super::mesh::Vertex;

pub(super) const BEAT_SECONDS: f64 = 2.0;
/// The spine reaches beyond the fish at both ends.
const FRONT_X: f64 = 0.55;
const SPINE_LENGTH: f64 = 1.1;
const LINKS: usize = 440;
/// The greatest heading in radians, from the front of the spine to its end.
const HEADINGS: [f32; 7] = [0.13, 0.12, 0.17, 0.30, 0.46, 0.62, 0.72];
const WAVELENGTH: f64 = 0.95;
/// The centre of mass, which stays in place, and the distance over which mass thins out from it.
const MASS_X: f64 = 0.2;
const MASS_SPREAD: f64 = 0.22;

/// The vertices at a moment of the beat, in turns.
pub(super) fn pose(vertices: &[Vertex], beat: f64) -> Vec<DVec3> {
    let spine = Spine::new(beat);
    let flutter = |vertex: &Vertex| vertex.swing.as_dvec3() * (TAU * (beat - f64::from(vertex.timing))).cos();
    vertices.iter().map(|vertex| spine.bend(vertex.position.as_dvec3() + flutter(vertex))).collect()
}

/// The bent X axis, seen from above: vectors hold x and z.
pub(super) struct Spine {
    beat: f64,
    joints: Vec<DVec2>,
}

impl Spine {
    pub fn new(beat: f64) -> Self {
        let link = SPINE_LENGTH / LINKS as f64;
        let mut joints = vec![DVec2::ZERO];
        for index in 0..LINKS {
            joints.push(joints[index] - link * forward((index as f64 + 0.5) * link, beat));
        }
        // The fish recoils from its own tail, as a free body does.
        let mass = |index: usize| (-((FRONT_X - index as f64 * link - MASS_X) / MASS_SPREAD).powi(2)).exp();
        let shift = |index: usize| DVec2::X * (FRONT_X - index as f64 * link) - joints[index];
        let recoil = (0..=LINKS).map(|n| mass(n) * shift(n)).sum::<DVec2>() / (0..=LINKS).map(mass).sum::<f64>();
        Self { beat, joints: joints.iter().map(|joint| joint + recoil).collect() }
    }

    pub fn bend(&self, point: DVec3) -> DVec3 {
        let behind = FRONT_X - point.x;
        let at = behind / SPINE_LENGTH * LINKS as f64;
        let link = (at as usize).min(LINKS - 1);
        let centre = self.joints[link].lerp(self.joints[link + 1], at - link as f64);
        let bent = centre + point.z * forward(behind, self.beat).perp();
        DVec3::new(bent.x, point.y, bent.y)
    }
}

/// The direction toward the head, at a distance behind the front of the spine.
fn forward(behind: f64, beat: f64) -> DVec2 {
    DVec2::from_angle(spline(&HEADINGS, behind / SPINE_LENGTH) * (TAU * (beat - behind / WAVELENGTH)).sin())
}
