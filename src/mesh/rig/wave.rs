//! Procedural motion: a swing about an axis that may travel along the model.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use crate::{Error, Result};

/// How much each vertex takes part in a [`Wave`], from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum WaveWeights {
    /// All of them fully.
    #[default]
    Even,
    /// By position: 0 up to the first point, rising to 1 at the second.
    Ramp([DVec3; 2]),
    /// One for each vertex, such as a channel of their colours.
    Vertices(Vec<f64>),
}

/// A motion with no keyframes, for [`Animation::procedural`](crate::Animation::procedural).
///
/// A vertex at p turns about the axis by `weight × amplitude × sin 2π(frequency × t + phase − travel · (p − pivot))`.
/// Start from the default and change fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Wave {
    /// A point on the axis.
    pub pivot: DVec3,
    /// The axis's direction.
    pub axis: DVec3,
    /// The greatest turn.
    pub amplitude_degrees: f64,
    /// Cycles a second.
    pub frequency: f64,
    /// In cycles.
    pub phase: f64,
    /// The direction in which the wave travels, over its wavelength. With zero, all swings together.
    pub travel: DVec3,
    /// The normal of a plane through the middle of the mesh. What lies behind it moves as the mirror image.
    pub mirror: Option<DVec3>,
    /// How much each vertex takes part.
    pub weights: WaveWeights,
}

impl Default for Wave {
    fn default() -> Self {
        Self {
            pivot: DVec3::ZERO,
            axis: DVec3::Y,
            amplitude_degrees: 20.0,
            frequency: 1.0,
            phase: 0.0,
            travel: DVec3::ZERO,
            mirror: None,
            weights: WaveWeights::Even,
        }
    }
}

impl Wave {
    /// With directions of length 1.
    pub(crate) fn checked(&self, vertices: usize) -> Result<Self> {
        let fault = |cause: &str, remedy: &str| Error::input(format!("a wave's {cause}"), remedy);
        let unit = |direction: DVec3| {
            direction
                .try_normalize()
                .ok_or_else(|| fault("axis or mirror has no direction", "give one such as 0, 1, 0"))
        };
        let is_finite = (self.pivot + self.travel + self.amplitude_degrees + self.phase).is_finite();
        match &self.weights {
            _ if !is_finite => Err(fault("numbers are not all finite", "correct them")),
            _ if !(1e-3..=1e3).contains(&self.frequency) => {
                Err(fault("frequency is out of range", "keep it from 0.001 to 1000"))
            }
            WaveWeights::Ramp([from, to]) if !from.distance(*to).is_normal() => {
                Err(fault("ramp has no length", "give it two distinct points"))
            }
            WaveWeights::Vertices(weights) if weights.len() != vertices || !weights.iter().all(|w| w.is_finite()) => {
                Err(fault("weights do not suit the mesh", "give a number for each vertex"))
            }
            _ => Ok(Self { axis: unit(self.axis)?, mirror: self.mirror.map(unit).transpose()?, ..self.clone() }),
        }
    }

    /// −1 behind the mirror, and else 1.
    pub(super) fn side(&self, rest: DVec3, centre: DVec3) -> f64 {
        if self.mirror.is_some_and(|normal| normal.dot(rest - centre) < 0.0) { -1.0 } else { 1.0 }
    }

    fn mirrored(&self, point: DVec3, side: f64, centre: DVec3) -> DVec3 {
        self.mirror.filter(|_| side < 0.0).map_or(point, |normal| centre + (point - centre).reflect(normal))
    }

    /// A vertex's weight, negative behind the mirror.
    pub(crate) fn wave_weight(&self, vertex: usize, rest: DVec3, centre: DVec3) -> f64 {
        let side = self.side(rest, centre);
        let weight = match &self.weights {
            WaveWeights::Even => 1.0,
            WaveWeights::Ramp([from, to]) => {
                (self.mirrored(rest, side, centre) - from).dot(to - from) / from.distance_squared(*to)
            }
            WaveWeights::Vertices(weights) => weights[vertex],
        };
        side * weight.clamp(0.0, 1.0)
    }

    pub(super) fn swing(&self, position: DVec3, rest: DVec3, wave_weight: f64, centre: DVec3, time: f64) -> DVec3 {
        let [arm, rest_arm] = [position, rest].map(|point| self.mirrored(point, wave_weight, centre) - self.pivot);
        let cycles = self.frequency * time + self.phase - self.travel.dot(rest_arm);
        let angle = wave_weight.abs() * self.amplitude_degrees.to_radians() * (TAU * cycles).sin();
        self.mirrored(self.pivot + DQuat::from_axis_angle(self.axis, angle) * arm, wave_weight, centre)
    }

    /// The farthest that it moves a point, which other motions have moved by at most `moved`.
    pub(super) fn reach(&self, rest: DVec3, wave_weight: f64, centre: DVec3, moved: f64) -> f64 {
        let arm = (self.mirrored(rest, wave_weight, centre) - self.pivot).cross(self.axis).length() + moved;
        arm * (wave_weight * self.amplitude_degrees.to_radians()).abs().min(2.0)
    }
}
