//! Spreads instances evenly, the same way on every machine and in every release.

use glam::{DQuat, DVec2, DVec3, EulerRot};
use serde::Deserialize;

/// Steps of the R sequences in one, two and three dimensions (Roberts 2018).
const STEPS: [[f64; 3]; 3] = [
    [0.618_033_988_749_895, 0.0, 0.0],
    [0.754_877_666_246_693, 0.569_840_290_998_053, 0.0],
    [0.819_172_513_396_164, 0.671_043_606_703_789, 0.549_700_477_901_970],
];
/// A point strays from its place in the sequence by this share of the spacing, which hides the rows.
const JITTER: f64 = 0.6;

/// A scene file's `scatter` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Scatter {
    pub count: usize,
    pub size: [f64; 3],
    pub round: bool,
    pub seed: u64,
    pub rotate: [f64; 3],
    pub scale: Option<[f64; 2]>,
    pub offset: [f64; 2],
    pub speed: Option<[f64; 2]>,
}

/// What a scatter gives one copy.
pub(crate) struct Draw {
    pub shift: DVec3,
    pub turn: DQuat,
    pub scale: f64,
    pub offset: f64,
    pub speed: f64,
}

impl Scatter {
    pub fn draws(&self) -> impl Iterator<Item = Draw> {
        let mut rng = Rng(self.seed);
        rng.spread(self.count, self.size.into(), self.round).into_iter().map(move |shift| Draw {
            shift,
            turn: turn(rng.within(self.rotate.into())),
            scale: rng.between(self.scale.unwrap_or([1.0; 2])),
            offset: rng.between(self.offset),
            speed: rng.between(self.speed.unwrap_or([1.0; 2])),
        })
    }
}

/// About x, then y, then z, in degrees.
pub(crate) fn turn(degrees: DVec3) -> DQuat {
    let [x, y, z] = degrees.to_array().map(f64::to_radians);
    DQuat::from_euler(EulerRot::ZYX, z, y, x)
}

/// SplitMix64.
pub(crate) struct Rng(pub u64);

impl Rng {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        bits ^ bits >> 31
    }

    pub fn between(&mut self, [low, high]: [f64; 2]) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Each part from minus that of `most` to plus.
    pub fn within(&mut self, most: DVec3) -> DVec3 {
        DVec3::from(most.to_array().map(|most| self.between([-most, most])))
    }

    /// Points in a box about the origin, or in the ellipsoid within it. A side may be 0.
    pub fn spread(&mut self, count: usize, size: DVec3, is_round: bool) -> Vec<DVec3> {
        let axes: Vec<usize> = (0..3).filter(|&axis| size[axis] != 0.0).collect();
        let steps = STEPS[axes.len().saturating_sub(1)];
        let start = self.within(DVec3::ONE);
        let stray = DVec2::new(-0.5, 0.5) * JITTER / (count as f64).powf(1.0 / axes.len().max(1) as f64);
        let point = |index: u64| {
            let mut point = DVec3::ZERO;
            for (&axis, step) in axes.iter().zip(steps) {
                point[axis] = (start[axis] + step * index as f64 + self.between(stray.into())).rem_euclid(1.0) - 0.5;
            }
            point
        };
        (0..).map(point).filter(|point| !is_round || point.length() <= 0.5).take(count).map(|at| at * size).collect()
    }
}
