//! Turns a camera in f64 world space into the f32 view space of one frame.
//!
//! The frame's origin lies on the camera's axis just before the model, so floats stay precise however far
//! both are from the world's origin, or from each other.

use glam::{DAffine3, DMat3, DVec3};

use super::Shot;
use super::abi::{Lens, Rect, Vec3, Vec4};
use crate::Layout;

/// Footprints shrink by this, so that a view of exactly 2ⁿ voxels a pixel does not sit on a threshold.
pub(super) const FOOTPRINT_SLACK: f32 = 0.97;
/// The kernels lengthen a step by at most this power of two for a stretch.
const MAX_STEP_SHIFT: u32 = 3;

/// A camera for a picture of some size. A pixel is `pixel_size + depth * pixel_growth` world units wide.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewpoint {
    pub eye: DVec3,
    /// The columns point right, down and forward.
    pub axes: DMat3,
    pub pixel_size: f64,
    pub pixel_growth: f64,
}

/// A ball around the posed model.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub centre: DVec3,
    pub radius: f64,
    /// The model's size as a multiple of its size at rest.
    pub scale: f64,
}

pub(super) struct ViewSpace {
    pub view_from_world: DAffine3,
    pub lens: Lens,
    /// The least and the greatest footprint that the frame filters for, in voxels.
    pub footprints: [f32; 2],
    /// From the eye to the origin, in world units.
    pub eye_distance: f64,
}

impl ViewSpace {
    pub fn new(shot: &Shot, layout: &Layout, extent: Extent) -> Self {
        let Shot { viewpoint, settings, stride, .. } = shot;
        let edge = layout.voxel_edge();
        let depth = (extent.centre - viewpoint.eye).dot(viewpoint.axes.z_axis);
        let farthest_pixel = viewpoint.pixel_size + (depth + extent.radius).max(0.0) * viewpoint.pixel_growth;
        let coarsest = f64::from(1 << layout.coarsest_level());
        let footprints = match settings.level {
            Some(level) => [f64::from(level).exp2().min(coarsest); 2],
            // A little above the slack, so that this bound never decides a level at rest.
            None => [
                1.0,
                (0.99 * farthest_pixel * voxels_per_unit(layout) / extent.scale / f64::from(*stride))
                    .max(1.0)
                    .min(coarsest),
            ],
        };

        // Samples stay at whole steps from the eye, wherever the origin is.
        let longest_step =
            f64::from(settings.step) * f64::from((footprints[1].ceil() as u32).next_power_of_two() << MAX_STEP_SHIFT);
        let shift = ((depth - extent.radius) / edge / longest_step).floor().max(0.0) * longest_step;
        let origin = viewpoint.eye + viewpoint.axes.z_axis * (shift * edge);
        // Far enough that rounding in the largest model cannot move a point behind the eye.
        let near = (2e-5 * f64::from(layout.size().max_element())).max(1.0 / 16.0);
        let [width, height] = settings.size;
        Self {
            view_from_world: DAffine3::from_mat3(viewpoint.axes.transpose() / edge)
                * DAffine3::from_translation(-origin),
            lens: Lens {
                width,
                height,
                window: Rect { x: 0, y: 0, width, height },
                pixel_size: (viewpoint.pixel_size / edge + shift * viewpoint.pixel_growth) as f32,
                pixel_growth: viewpoint.pixel_growth as f32,
                eye_distance: shift as f32,
                near_z: (near - shift) as f32,
            },
            footprints: footprints.map(|footprint| footprint as f32),
            eye_distance: shift * edge,
        }
    }

    /// The coarsest level whose matter the cage must hold. A surface takes only colour from the level above its own.
    pub fn cage_level(&self, has_medium: bool) -> u32 {
        let level = self.footprints[1].log2();
        (if has_medium { level.ceil() } else { level.floor() }) as u32
    }
}

/// A bound on how many voxels one world unit spans in any direction. It is exact for axes at right angles.
fn voxels_per_unit(layout: &Layout) -> f64 {
    let index_from_world = layout.world_from_index().matrix3.inverse();
    ((index_from_world * index_from_world.transpose()).abs() * DVec3::ONE).max_element().sqrt()
}

/// Voxel space has voxel (i, j, k) fill the unit cube from (i, j, k).
pub(super) fn voxel_from_world(layout: &Layout) -> DAffine3 {
    DAffine3::from_translation(DVec3::splat(0.5)) * layout.world_from_index().inverse()
}

pub(super) fn narrow(vector: DVec3) -> Vec3 {
    bytemuck::cast(vector.as_vec3())
}

pub(super) fn widen(vector: Vec3) -> DVec3 {
    bytemuck::cast::<_, glam::Vec3>(vector).as_dvec3()
}

/// An affine map as the kernels take it.
pub(super) fn rows(map: DAffine3) -> [Vec4; 3] {
    [0, 1, 2].map(|row| Vec4 { xyz: narrow(map.matrix3.row(row)), w: map.translation[row] as f32 })
}
