//! Keys, and the values between them, as glTF defines those.

use glam::DVec4;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Step,
    /// Rotations go the short way round, at an even speed.
    Linear,
    /// Hermite. Each key has three values: its slope in, itself, and its slope out.
    Cubic,
}

/// The first and the last key hold before and after it.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    /// At least one, never falling.
    pub times: Vec<f64>,
    pub values: Vec<DVec4>,
    pub interpolation: Interpolation,
}

/// A time this little before a key counts as the key's own, as files round their times to f32.
const KEY_SLACK: f64 = 1e-6;

impl Track {
    pub fn new(times: Vec<f64>, values: Vec<DVec4>, interpolation: Interpolation) -> Result<Self> {
        let expected = times.len() * if interpolation == Interpolation::Cubic { 3 } else { 1 };
        let cause = if times.is_empty() || values.len() != expected {
            format!("an animation has {} keys and {} values", times.len(), values.len())
        } else if !times.is_sorted() || !times.iter().all(|time| time.abs() < 1e9) {
            "an animation's times are out of order or out of range".to_owned()
        } else if !values.iter().all(|value| value.is_finite()) {
            "an animation has a value that is not finite".to_owned()
        } else {
            return Ok(Self { times, values, interpolation });
        };
        Err(Error::input(cause, "export the file again"))
    }

    pub fn at(&self, time: f64, is_rotation: bool) -> DVec4 {
        let after = self.times.partition_point(|&key| key <= time + KEY_SLACK * (1.0 + time.abs()));
        let from = after.saturating_sub(1);
        let to = after.min(self.times.len() - 1);
        let span = self.times[to] - self.times[from];
        let s = if span > 0.0 { ((time - self.times[from]) / span).max(0.0) } else { 0.0 };
        match self.interpolation {
            Interpolation::Step => self.values[from],
            Interpolation::Linear if is_rotation => slerp(self.values[from], self.values[to], s),
            Interpolation::Linear => self.values[from].lerp(self.values[to], s),
            Interpolation::Cubic => {
                let [start, out, into, end] =
                    [3 * from + 1, 3 * from + 2, 3 * to, 3 * to + 1].map(|at| self.values[at]);
                start.lerp(end, s * s * (3.0 - 2.0 * s)) + (out * (1.0 - s) - into * s) * (span * s * (1.0 - s))
            }
        }
    }
}

fn slerp(from: DVec4, to: DVec4, share: f64) -> DVec4 {
    let [from, to] = [from, to].map(|rotation| rotation.normalize_or(DVec4::W));
    let (to, angle) = (to * from.dot(to).signum(), from.dot(to).abs().min(1.0).acos().max(1e-6));
    (from * ((1.0 - share) * angle).sin() + to * (share * angle).sin()) / angle.sin()
}
