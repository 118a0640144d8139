//! The benchmark scene `cloud`: a faint, lumpy medium that rays cross from side to side.

use glam::{UVec3, Vec3};

use super::ellipsoid;
use crate::{BrickSource, Channel, Layout, Region, Result, Role, ValueRange, ValueType, Volume};

pub(super) const RADII: Vec3 = Vec3::new(440.0, 160.0, 300.0);
const EXTENT: UVec3 = UVec3::new(896, 336, 616);
const COLOR: [f32; 3] = [220.0, 225.0, 240.0];
const MAX_OPACITY: f32 = 0.04;
/// The frequencies of two products of three sines.
const WAVES: Vec3 = Vec3::new(0.07, 0.08, 0.06);
const RIPPLES: Vec3 = Vec3::new(0.31, 0.29, 0.33);

struct Cloud(Layout);

pub(super) fn volume(resolution: u32) -> Result<Volume> {
    ellipsoid::volume(Cloud(ellipsoid::layout(EXTENT, resolution, Channel::colored(ValueType::U8, &[Role::Alpha]))?))
}

impl BrickSource for Cloud {
    fn layout(&self) -> &Layout {
        &self.0
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        if !ellipsoid::is_outside(&self.0, region, RADII, 1.0) {
            let [red, green, blue] = COLOR;
            ranges.copy_from_slice(&[red, green, blue, 255.0 * MAX_OPACITY].map(|max| ValueRange { min: 0.0, max }));
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let coordinates = ellipsoid::coordinates(&self.0, region);
        // Each coordinate's part in the squared radius, the waves and the ripples.
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let parts = |&at: &f32| [(at / RADII[axis]).powi(2), (at * WAVES[axis]).sin(), (at * RIPPLES[axis]).sin()];
            coordinates[axis].iter().map(parts).collect::<Vec<_>>()
        });
        let rows = zs.iter().flat_map(|z| ys.iter().map(move |y| (y, z)));
        for ((y, z), row) in rows.zip(values.chunks_exact_mut(4 * xs.len())) {
            for (x, voxel) in xs.iter().zip(row.chunks_exact_mut(4)) {
                let radius = (x[0] + y[0] + z[0]).sqrt();
                let share = 3.0 * (1.0 - radius) + 0.8 * x[1] * y[1] * z[1] + 0.2 * x[2] * y[2] * z[2] - 0.3;
                let alpha = (255.0 * MAX_OPACITY * share.min(1.0)) as u8;
                if alpha > 0 && radius <= 1.0 {
                    voxel.copy_from_slice(&[COLOR[0], COLOR[1], COLOR[2], alpha.into()]);
                }
            }
        }
        Ok(())
    }
}
