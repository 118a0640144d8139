//! Fire: smoke that glows as a black body, by a channel of temperatures or flames.

use glam::Vec3;

use crate::ValueRange;

/// Values that reach this are kelvins. Any others are spread over the second range, as simulations keep them near 1.
const MIN_KELVINS: f32 = 400.0;
const USUAL_KELVINS: [f32; 2] = [900.0, 2600.0];
/// Matter begins to glow here.
const DRAPER_POINT: f32 = 798.0;
/// The hottest flame stops as much light as smoke at this share of the window.
const FLAME_DENSITY: f32 = 0.6;
/// From this glow on, no light on the smoke is seen. `kernels/shade/radiance.cuh` has the same.
const FULL_GLOW: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fire {
    /// The channels of its heat, and of its smoke if it has any.
    heat: usize,
    smoke: Option<usize>,
    /// The values at which it begins to glow, and at which it glows most, and their temperatures.
    values: [f32; 2],
    kelvins: [f32; 2],
    /// What the hottest flame adds to the smoke's density.
    flame_density: f32,
}

impl Fire {
    /// `hottest` is the greatest heat, and `thickest` the density at the top of the window.
    pub fn new(heat: usize, smoke: Option<usize>, hottest: f32, thickest: f32) -> Self {
        let kelvins = [DRAPER_POINT.min(0.8 * hottest), hottest];
        let (values, kelvins) =
            if hottest >= MIN_KELVINS { (kelvins, kelvins) } else { ([0.0, hottest], USUAL_KELVINS) };
        Self { heat, smoke, values, kelvins, flame_density: FLAME_DENSITY * thickest }
    }

    #[inline]
    fn glow_at(&self, heat: f32) -> f32 {
        let [cold, hot] = self.values;
        if heat > cold { ((heat - cold) / (hot - cold)).min(1.0) } else { 0.0 }
    }

    /// From 0 to 1.
    #[inline]
    pub fn glow(&self, voxel: &[f32]) -> f32 {
        self.glow_at(voxel[self.heat])
    }

    /// That of smoke and flame together.
    #[inline]
    pub fn density(&self, voxel: &[f32]) -> f32 {
        self.smoke.map_or(0.0, |smoke| voxel[smoke]) + self.flame_density * self.glow(voxel)
    }

    pub fn density_range(&self, ranges: &[ValueRange]) -> ValueRange {
        let (smoke, heat) = (self.smoke.map_or(ValueRange::default(), |smoke| ranges[smoke]), ranges[self.heat]);
        let flame = |heat: f32| self.flame_density * self.glow_at(heat);
        ValueRange { min: smoke.min + flame(heat.min), max: smoke.max + flame(heat.max) }
    }

    /// The linear colour of a voxel, from that of its smoke.
    pub fn color(&self, voxel: &[f32], smoke: [f32; 3]) -> [f32; 3] {
        match self.glow(voxel) {
            0.0 => smoke,
            glow => {
                let flame = black_body(self.kelvins[0] + glow * (self.kelvins[1] - self.kelvins[0]));
                Vec3::from(smoke).lerp(flame, (glow / FULL_GLOW).min(1.0)).into()
            }
        }
    }
}

/// Planck's law at one wavelength for each primary, against daylight. Its greatest part is 1.
fn black_body(kelvins: f32) -> Vec3 {
    /// The second radiation constant over 620, 530 and 450 nm.
    const SLOPES: Vec3 = Vec3::new(23_206.0, 27_147.0, 31_973.0);
    let color = ((SLOPES / 6500.0).exp() - 1.0) / ((SLOPES / kelvins.max(DRAPER_POINT)).exp() - 1.0);
    color / color.max_element()
}
