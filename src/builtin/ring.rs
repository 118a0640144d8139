//! The benchmark scenes `ring` and `ring-fur`: a hollow torus of pure medium, waved by its mesh.
//!
//! World units are voxels. Lengths below are for 1,024 voxels a side and scale with the resolution,
//! except the wall's thickness and the finer bumps.

use std::f64::consts::TAU;

use glam::{DAffine3, DVec3, UVec3, Vec2, Vec3, Vec3Swizzles};

use crate::{
    Animation, BrickSource, Camera, Channel, Layout, Lens, Mesh, Region, Result, Role, ValueRange, ValueType, Volume,
};

const MAJOR_RADIUS: f32 = 330.0;
const MINOR_RADIUS: f32 = 130.0;
pub(super) const TRIANGLES: usize = 96 * 48 * 2;
const POSES_A_SECOND: u32 = 96;
/// Each kind of bump is its height times a product of three sines with these frequencies.
const COARSE_BUMPS: (f32, Vec3) = (14.0, Vec3::new(0.07, 0.08, 0.06));
const FINE_BUMPS: (f32, Vec3) = (4.0, Vec3::new(0.31, 0.29, 0.33));
/// The heights above the torus at which the fur's skin ends and its hairs end.
const FUR: [f32; 2] = [-20.0, 28.0];
const FUR_SKIN_VOXELS: f32 = 4.0;
const FUR_OPACITY: f32 = 0.15;
/// Up to this resolution the voxels are made at once, with true mips. Above it, coarse levels are estimates.
const LARGEST_IN_MEMORY: u32 = 2048;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Coat {
    Bumps,
    Fur,
}

struct Ring {
    layout: Layout,
    coat: Coat,
    /// The resolution over 1,024.
    scale: f32,
}

pub(super) fn volume(coat: Coat, resolution: u32) -> Result<Volume> {
    let channels = Channel::colored(ValueType::U8, &[Role::Density]);
    let layout = Layout::new(UVec3::splat(resolution), DAffine3::from_translation(DVec3::splat(0.5)), channels)?;
    let volume = Volume::from_source(Ring { layout, coat, scale: resolution as f32 / 1024.0 })?;
    if resolution <= LARGEST_IN_MEMORY { volume.to_memory() } else { Ok(volume) }
}

pub(super) fn camera(resolution: u32) -> Camera {
    let scale = f64::from(resolution) / 1024.0;
    let lens = Lens::Perspective { fov_degrees: 2.0 * (540.0_f64 / 1750.0).atan().to_degrees() };
    Camera::look_at(DVec3::new(512.0, 1250.0, 1500.0) * scale, DVec3::new(512.0, 440.0, 512.0) * scale).with_lens(lens)
}

/// One second of the wave, with the first pose again at its end.
pub(super) fn animation(resolution: u32, triangles: usize) -> Result<Animation> {
    let across = (0.5 * (triangles as f64).sqrt()).round().clamp(3.0, 1024.0) as u32;
    let around = 2 * across;
    let torus = (0..around * across).map(|vertex| {
        let (u, v) = (f64::from(vertex / across) / f64::from(around), f64::from(vertex % across) / f64::from(across));
        let radius = f64::from(MAJOR_RADIUS) + f64::from(MINOR_RADIUS) * (TAU * v).cos();
        DVec3::new(radius * (TAU * u).cos(), f64::from(MINOR_RADIUS) * (TAU * v).sin(), radius * (TAU * u).sin())
    });
    let vertex = |u: u32, v: u32| u % around * across + v % across;
    let triangles = (0..around * across).flat_map(|quad| {
        let (u, v) = (quad / across, quad % across);
        [[vertex(u, v), vertex(u, v + 1), vertex(u + 1, v + 1)], [vertex(u, v), vertex(u + 1, v + 1), vertex(u + 1, v)]]
    });
    let place = |point: DVec3| (point + 512.0) * f64::from(resolution) / 1024.0;
    let poses = (0..=POSES_A_SECOND).map(|pose| {
        let phase = TAU * f64::from(pose) / f64::from(POSES_A_SECOND);
        let wave =
            |p: DVec3| p + DVec3::new(0.0, 90.0 * (0.006 * p.x + phase).sin(), 36.0 * (0.004 * p.x + phase).sin());
        torus.clone().map(wave).map(place).collect()
    });
    let rest = Mesh::new(torus.clone().map(place).collect(), triangles.collect())?;
    Animation::from_poses(rest, poses.collect())?.with_fps(POSES_A_SECOND.into())
}

/// What a voxel's coordinate along one axis decides.
struct Along {
    position: f32,
    coarse: f32,
    fine: f32,
    shade: f32,
}

impl Ring {
    /// From the middle of the volume to a point of a level, counted in that level's voxels.
    fn centred(&self, point: Vec3, level: u32) -> Vec3 {
        point * (1 << level) as f32 - 512.0 * self.scale
    }

    /// A point in the torus's cross-section: outwards from the middle of the tube, and up.
    fn section(&self, p: Vec3) -> Vec2 {
        Vec2::new(p.xz().length() - MAJOR_RADIUS * self.scale, p.y)
    }

    fn height(&self, p: Vec3) -> f32 {
        self.section(p).length() - MINOR_RADIUS * self.scale
    }

    fn axis(&self, region: Region, axis: usize) -> Vec<Along> {
        let along = |index: u32| {
            let position = self.centred(Vec3::splat(index as f32 + 0.5), region.level).x;
            Along {
                position,
                coarse: (COARSE_BUMPS.1[axis] * position / self.scale).sin(),
                fine: (FINE_BUMPS.1[axis] * position).sin(),
                shade: 150.0 + 90.0 * (0.011 * position / self.scale + 2.0 * axis as f32).sin(),
            }
        };
        (region.min[axis]..region.end()[axis]).map(along).collect()
    }

    fn bumpy_wall(&self, p: Vec3, coarse: f32, fine: f32, level: u32) -> f32 {
        let fine = if level <= 3 { FINE_BUMPS.0 * fine } else { 0.0 };
        let off_wall = (self.height(p) + COARSE_BUMPS.0 * self.scale * coarse + fine).abs();
        if level == 0 { (3.0 - off_wall).clamp(0.0, 1.0) } else { diluted(5.0, off_wall, level) }
    }

    fn fur(&self, p: Vec3, level: u32) -> f32 {
        let (height, [root, tip]) = (self.height(p), FUR.map(|height| height * self.scale));
        let skin = match level {
            0 => f32::from((root - FUR_SKIN_VOXELS..root).contains(&height)),
            _ => diluted(FUR_SKIN_VOXELS, (height - root + 0.5 * FUR_SKIN_VOXELS).abs(), level),
        };
        if !(root..=tip).contains(&height) {
            return skin;
        }
        let d = height / self.scale;
        let section = self.section(p);
        let hair = (300.0 * p.z.atan2(p.x) + 0.05 * d).sin() * (120.0 * section.to_angle()).sin();
        skin.max(if hair > 0.55 + 0.008 * (d - FUR[0]) { FUR_OPACITY } else { 0.0 })
    }
}

/// How far a wall spreads to each side at a coarse level.
fn spread(level: u32) -> f32 {
    3.0 + if level == 0 { 0.0 } else { (1 << level) as f32 }
}

/// The opacity at some distance from an opaque wall that is spread over a coarse level's voxels.
fn diluted(thickness: f32, distance: f32, level: u32) -> f32 {
    (thickness / spread(level) * (1.0 - distance / spread(level))).clamp(0.0, 1.0)
}

/// The least and the greatest product of three sines over a box.
fn product_range(frequencies: Vec3, centre: Vec3, half: Vec3) -> [f32; 2] {
    (0..3).fold([1.0, 1.0], |[low, high], axis| {
        let ((sine, cosine), turn) = ((frequencies[axis] * centre[axis]).sin_cos(), frequencies[axis] * half[axis]);
        let change = turn * (cosine.abs() + 0.5 * turn) + 0.01;
        let [least, most] = [(sine - change).max(-1.0), (sine + change).min(1.0)];
        let products = [low * least, low * most, high * least, high * most];
        [products.into_iter().fold(1.0, f32::min), products.into_iter().fold(-1.0, f32::max)]
    })
}

impl BrickSource for Ring {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let half = 0.5 * region.size.as_vec3() * (1 << region.level) as f32;
        let centre = self.centred(region.min.as_vec3(), region.level) + half;
        // The heights above the torus at which there can be matter.
        let [low, high] = match self.coat {
            Coat::Bumps => {
                let coarse =
                    product_range(COARSE_BUMPS.1 / self.scale, centre, half).map(|p| p * COARSE_BUMPS.0 * self.scale);
                let fine = product_range(FINE_BUMPS.1, centre, half).map(|p| p * FINE_BUMPS.0);
                [-coarse[1] - fine[1], -coarse[0] - fine[0]]
            }
            Coat::Fur => [FUR[0] * self.scale - FUR_SKIN_VOXELS, FUR[1] * self.scale],
        };
        let reach = half.length() + spread(region.level);
        if (low - reach..=high + reach).contains(&self.height(centre)) {
            ranges.fill(ValueRange { min: 0.0, max: 255.0 });
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| self.axis(region, axis));
        let rows = zs.iter().flat_map(|z| ys.iter().map(move |y| (y, z)));
        for ((y, z), row) in rows.zip(values.chunks_exact_mut(4 * xs.len())) {
            for (x, voxel) in xs.iter().zip(row.chunks_exact_mut(4)) {
                let p = Vec3::new(x.position, y.position, z.position);
                let opacity = match self.coat {
                    Coat::Bumps => {
                        self.bumpy_wall(p, x.coarse * y.coarse * z.coarse, x.fine * y.fine * z.fine, region.level)
                    }
                    Coat::Fur => self.fur(p, region.level),
                };
                if opacity > 0.0 {
                    voxel.copy_from_slice(&[x.shade, y.shade, z.shade, 255.0 * opacity]);
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_voxel_is_lost_to_a_range_that_is_too_tight() {
        for coat in [Coat::Bumps, Coat::Fur] {
            let sparse = volume(coat, 160).unwrap();
            let ring = Ring { layout: sparse.layout().clone(), coat, scale: 160.0 / 1024.0 };
            let mut dense = vec![0.0; 4 * 160 * 160 * 160];
            ring.read(ring.layout.whole(0), &mut dense).unwrap();
            let voxels = dense.chunks(4).filter(|voxel| voxel[3] >= 0.5).count();
            assert!(voxels > 100_000);
            assert_eq!(sparse.census().unwrap().voxels, voxels as u64);
        }
    }
}
