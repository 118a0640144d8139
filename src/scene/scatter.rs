//! Spreads instances evenly, the same way on every machine and in every release.

use glam::{DVec2, DVec3};

/// Steps of the R sequences in one, two and three dimensions (Roberts 2018).
const STEPS: [[f64; 3]; 3] = [
    [0.618_033_988_749_895, 0.0, 0.0],
    [0.754_877_666_246_693, 0.569_840_290_998_053, 0.0],
    [0.819_172_513_396_164, 0.671_043_606_703_789, 0.549_700_477_901_970],
];
/// A point strays from its place in the sequence by this share of the spacing, which hides the rows.
const JITTER: f64 = 0.6;

/// SplitMix64.
pub(super) struct Dice(pub u64);

impl Dice {
    pub fn between(&mut self, [low, high]: [f64; 2]) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        low + (high - low) * ((bits ^ bits >> 31) >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Each part from minus that of `most` to plus.
    pub fn within(&mut self, most: DVec3) -> DVec3 {
        DVec3::from(most.to_array().map(|most| self.between([-most, most])))
    }

    /// Points in a box about the origin, or in the ellipsoid within it. A side may be 0.
    pub fn spread(&mut self, count: usize, size: DVec3, is_round: bool) -> Vec<DVec3> {
        let axes: Vec<usize> = (0..3).filter(|&axis| size[axis] != 0.0).collect();
        let (steps, start) = (STEPS[axes.len().saturating_sub(1)], self.within(DVec3::ONE));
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
