//! What the scenes `cloud` and `scan` share: a grid, a waving ellipsoid for a mesh, and a lens.
//!
//! Both lie round (512, 512, 512). At their usual resolutions, world units are voxels.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DVec3, UVec3, Vec3};

use crate::{Animation, BrickSource, Camera, Channel, Layout, Lens, Mesh, Region, Result, Volume};

const CENTRE: f64 = 512.0;
const ROWS: u32 = 24;
const COLUMNS: u32 = 48;
const POSES: u32 = 24;
/// Up to this resolution the voxels are made at once, with true mips. Above it, coarse levels are point samples.
const MAX_IN_MEMORY: u32 = 1024;

/// A box of `extent` units, whose longest side is along x and has `resolution` voxels.
pub(super) fn layout(extent: UVec3, resolution: u32, channels: Vec<Channel>) -> Result<Layout> {
    let edge = f64::from(extent.x) / f64::from(resolution);
    let origin = DAffine3::from_translation(CENTRE - 0.5 * extent.as_dvec3());
    let size = (extent.as_dvec3() / edge).round().as_uvec3();
    Layout::new(size, origin * DAffine3::from_scale(DVec3::splat(edge)), channels)
}

pub(super) fn volume(source: impl BrickSource + 'static) -> Result<Volume> {
    let volume = Volume::from_source(source)?;
    if volume.layout().size().x <= MAX_IN_MEMORY { volume.to_memory() } else { Ok(volume) }
}

/// For each axis, the coordinates of a region's voxels from the centre.
pub(super) fn coordinates(layout: &Layout, region: Region) -> [Vec<f32>; 3] {
    let world_from_index = layout.world_from_index_at(region.level);
    [0, 1, 2].map(|axis| {
        let along = |index: u32| (world_from_index.transform_point3(DVec3::splat(index.into()))[axis] - CENTRE) as f32;
        (region.min[axis]..region.end()[axis]).map(along).collect()
    })
}

/// Whether a region lies wholly outside `scale` times the ellipsoid.
pub(super) fn is_outside(layout: &Layout, region: Region, radii: Vec3, scale: f64) -> bool {
    let bounds = layout.bounds_of(region);
    let nearest = DVec3::splat(CENTRE).clamp(bounds.min, bounds.max) - CENTRE;
    (nearest / radii.as_dvec3()).length() > scale
}

pub(super) fn camera(eye: DVec3, target: DVec3) -> Camera {
    Camera::look_at(eye, target).with_lens(Lens::Perspective { fov_degrees: 34.3 })
}

/// One second of a wave that runs along x.
pub(super) fn animation(radii: Vec3) -> Result<Animation> {
    let rings = (COLUMNS..ROWS * COLUMNS).map(|vertex| {
        let down = PI * f64::from(vertex / COLUMNS) / f64::from(ROWS);
        let around = TAU * f64::from(vertex % COLUMNS) / f64::from(COLUMNS);
        DVec3::new(down.sin() * around.cos(), down.cos(), down.sin() * around.sin())
    });
    let points: Vec<DVec3> = rings.chain([DVec3::Y, DVec3::NEG_Y]).map(|point| point * radii.as_dvec3()).collect();
    let at = |row: u32, column: u32| row * COLUMNS + column % COLUMNS;
    let top = (ROWS - 1) * COLUMNS;
    let bands = (0..(ROWS - 2) * COLUMNS).flat_map(|quad| {
        let (i, j) = (quad / COLUMNS, quad % COLUMNS);
        [[at(i, j), at(i, j + 1), at(i + 1, j + 1)], [at(i, j), at(i + 1, j + 1), at(i + 1, j)]]
    });
    let caps = (0..COLUMNS).flat_map(|j| [[top, at(0, j + 1), j], [top + 1, at(ROWS - 2, j), at(ROWS - 2, j + 1)]]);
    let pose = |pose: u32| {
        let phase = TAU * f64::from(pose) / f64::from(POSES);
        let wave = |x: f64| DVec3::new(0.0, 90.0 * (0.006 * x + phase).sin(), 36.0 * (0.004 * x + phase).sin());
        points.iter().map(|point| point + wave(point.x) + CENTRE).collect()
    };
    let rest = Mesh::new(points.iter().map(|point| point + CENTRE).collect(), bands.chain(caps).collect())?;
    Animation::from_poses(rest, (0..POSES).map(pose).collect())
}
