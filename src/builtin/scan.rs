//! The benchmark scene `scan`: a CT phantom of air, soft tissue and ribs, with noise. Values are Hounsfield units.

use glam::{UVec3, Vec3};

use super::ellipsoid;
use crate::scene::scatter::Rng;
use crate::{Appearance, BrickSource, Channel, Layout, Region, Result, Role, Style, ValueRange, ValueType, Volume};

pub(super) const RADII: Vec3 = Vec3::new(250.0, 200.0, 220.0);
const AIR: f32 = -1000.0;
/// What tissue adds to air, and bone to tissue.
const TISSUE: f32 = 1040.0;
const BONE: f32 = 900.0;
/// The standard deviation.
const NOISE: f32 = 15.0;
/// No voxel strays further.
const MAX_NOISE: f32 = 3.5 * NOISE;

struct Phantom(Layout);

pub(super) fn volume(resolution: u32) -> Result<Volume> {
    let channels = vec![Channel::new("value", Role::Scalar, ValueType::I16)];
    let volume = ellipsoid::volume(Phantom(ellipsoid::layout(UVec3::splat(512), resolution, channels)?))?;
    volume.with_appearance(&Appearance { style: Some(Style::Ct), ..Appearance::default() })
}

/// Nearly normal, as the sum of four even draws.
fn noise(voxel: UVec3) -> f32 {
    let bits = Rng(u64::from(voxel.x) | u64::from(voxel.y) << 20 | u64::from(voxel.z) << 40).bits();
    let sum: u32 = (0..4).map(|draw| u32::from((bits >> (16 * draw)) as u16)).sum();
    (sum as f32 / 65_535.0 - 2.0) * 3_f32.sqrt() * NOISE
}

/// From 0 to 1 as `depth` passes 0.
fn edge(depth: f32) -> f32 {
    (100.0 * depth + 0.5).clamp(0.0, 1.0)
}

impl BrickSource for Phantom {
    fn layout(&self) -> &Layout {
        &self.0
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let body = if ellipsoid::is_outside(&self.0, region, RADII, 1.005) { 0.0 } else { TISSUE + BONE };
        ranges[0] = ValueRange { min: AIR - MAX_NOISE, max: AIR + body + MAX_NOISE };
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let [xs, ys, zs] = ellipsoid::coordinates(&self.0, region);
        let ribs: Vec<f32> = xs.iter().map(|x| edge(0.05 * ((0.12 * x).sin() - 0.2))).collect();
        for (first, row) in region.rows().zip(values.chunks_exact_mut(xs.len())) {
            let (y, z) = (ys[(first.y - region.min.y) as usize], zs[(first.z - region.min.z) as usize]);
            for (column, ((value, &x), rib)) in (0..).zip(row.iter_mut().zip(&xs).zip(&ribs)) {
                let radius = (Vec3::new(x, y, z) / RADII).length();
                let body = TISSUE * edge(1.0 - radius) + BONE * rib * edge(0.04 - (radius - 0.8).abs());
                *value = ((AIR + body + noise(first + UVec3::X * column)) as i16).into();
            }
        }
        Ok(())
    }
}
