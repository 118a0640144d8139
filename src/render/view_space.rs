//! Turns a camera in f64 world space into the f32 view space of one frame.
//!
//! The frame's origin lies on the camera's axis just before the model, so floats stay precise however far
//! both are from the world's origin, or from each other.

use bytemuck::Zeroable;
use glam::{DAffine3, DMat3, DVec2, DVec3, UVec2};

use super::Shot;
use super::abi::{
    Double4, FADE_END_PERCENT, FADE_START_PERCENT, Lens, MIN_OCCLUSION_REACH, OCCLUSION_REACH_PERCENT, Rect, Vec3, Vec4,
};
use crate::Layout;

/// Footprints shrink by this, so that a view of exactly 2ⁿ voxels a pixel does not sit on a threshold.
pub(super) const FOOTPRINT_SLACK: f32 = 0.97;
/// They are bounded by the pixel at the model's far side times this: a little more, so that it decides no level at
/// rest.
pub(super) const FAR_SIDE_SLACK: f64 = 0.99;
/// The kernels lengthen a step by at most this power of two for a stretch.
const MAX_STEP_SHIFT: u32 = 3;

/// A camera for a picture of some size. A pixel is `pixel_size + depth * pixel_growth` world units wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Viewpoint {
    pub eye: DVec3,
    /// The columns point right, down and forward.
    pub axes: DMat3,
    pub pixel_size: f64,
    pub pixel_growth: f64,
}

/// A ball around the posed model.
#[derive(Clone, Copy, Debug)]
pub(super) struct BoundingSphere {
    pub centre: DVec3,
    pub radius: f64,
    /// The model's size as a multiple of its size at rest.
    pub scale: f64,
}

impl BoundingSphere {
    pub fn transformed(self, transform: &DAffine3) -> Self {
        Self {
            centre: transform.transform_point3(self.centre),
            radius: self.radius * greatest_stretch(transform.matrix3),
            scale: self.scale * transform.matrix3.determinant().cbrt(),
        }
    }

    pub fn depth(&self, viewpoint: &Viewpoint) -> f64 {
        (self.centre - viewpoint.eye).dot(viewpoint.axes.z_axis)
    }

    /// The least and the greatest footprint that a frame filters for, in voxels. `kernels/geometry/place.cuh` does the
    /// same.
    pub fn footprints(
        &self,
        shot @ Shot { viewpoint, settings, medium_stride, .. }: &Shot,
        layout: &Layout,
    ) -> [f32; 2] {
        let pixel = viewpoint.pixel_size + (self.depth(viewpoint) + self.radius).max(0.0) * viewpoint.pixel_growth;
        let pixel = pixel * f64::from(*medium_stride) * shot.filter_width();
        let fitting = FAR_SIDE_SLACK * pixel * voxels_per_unit(layout) / self.scale;
        let footprints = settings.level.map_or([1.0, fitting.max(1.0)], |level| [f64::from(level).exp2(); 2]);
        footprints.map(|footprint| footprint.min(f64::from(1 << layout.coarsest_level())) as f32)
    }
}

/// The lengths of a scene's voxels.
pub(super) struct VoxelScale {
    /// The shortest edge, in world units. It is the unit of view space, and of the rest.
    pub unit: f64,
    /// The longest edge of a coarsest level.
    coarsest: f64,
    /// From the eye to the near plane.
    near: f64,
    /// The longest ray of ambient occlusion, at rest.
    pub occlusion_reach: f64,
}

impl VoxelScale {
    /// From each instance's layout and scale.
    pub fn new<'a>(instances: impl Iterator<Item = (&'a Layout, f64)>) -> Self {
        let mut unit = f64::MAX;
        let mut coarsest = 0.0;
        let mut longest = 0.0;
        let mut widest = 0.0;
        for (layout, scale) in instances {
            let edge = layout.voxel_edge() * scale;
            unit = edge.min(unit);
            widest = edge.max(widest);
            coarsest = (edge * f64::from(1 << layout.coarsest_level())).max(coarsest);
            longest = (edge * f64::from(layout.size().max_element())).max(longest);
        }
        let reach = (0.01 * f64::from(OCCLUSION_REACH_PERCENT) * longest).max(f64::from(MIN_OCCLUSION_REACH) * widest);
        // Far enough that rounding in the largest model cannot move a point behind the eye.
        let near = (2e-5 * longest / unit).max(1.0 / 16.0);
        Self { unit, coarsest: coarsest / unit, near, occlusion_reach: reach / unit }
    }
}

#[derive(Clone, Copy)]
pub(super) struct ViewSpace {
    pub view_from_world: DAffine3,
    pub lens: Lens,
    /// From the eye to the origin, in world units.
    pub eye_distance: f64,
    /// The world length of its unit.
    pub unit: f64,
}

impl ViewSpace {
    /// `footprint` is the greatest that is drawn, if the host knows it.
    pub fn new(
        Shot { viewpoint, settings, stride, sample, focus, .. }: &Shot,
        voxel_scale: &VoxelScale,
        sphere: BoundingSphere,
        footprint: Option<f32>,
    ) -> Self {
        let edge = voxel_scale.unit;
        let near = voxel_scale.near;
        let depth = sphere.depth(viewpoint);
        // Samples stay at whole steps from the eye, wherever the origin is.
        let coarsest = footprint.map_or(voxel_scale.coarsest, f64::from).log2().ceil().exp2();
        let longest_step = f64::from(settings.step) * coarsest * f64::from(1 << MAX_STEP_SHIFT);
        let shift = ((depth - sphere.radius) / edge / longest_step).floor().max(0.0) * longest_step;
        let origin = viewpoint.eye + viewpoint.axes.z_axis * (shift * edge);
        let [width, height] = settings.size;
        // From near, 1 / the pixel's width keeps its precision at every depth. From afar it hardly changes.
        let is_far = viewpoint.pixel_growth == 0.0 || shift * edge > 2.0 * sphere.radius;
        // A traced path chooses its own place on the lens.
        let on_lens = if settings.is_traced() { DVec2::ZERO } else { 0.5 * settings.aperture * on_unit_disc(*sample) };
        Self {
            view_from_world: seen_through(on_lens / *focus, focus / edge - shift)
                * DAffine3::from_mat3(viewpoint.axes.transpose() / edge)
                * DAffine3::from_translation(-origin),
            lens: Lens {
                extra_rays: Zeroable::zeroed(),
                width,
                height,
                window: Rect { x: 0, y: 0, width, height },
                screen: Rect { x: 0, y: 0, width, height },
                pixel_size: (viewpoint.pixel_size / edge + shift * viewpoint.pixel_growth) as f32,
                pixel_growth: viewpoint.pixel_growth as f32,
                eye_distance: shift as f32,
                near_z: (near - shift) as f32,
                jitter: jitter(*sample),
                key_slope: f32::from(is_far),
                key_offset: f32::from(!is_far),
                step: settings.step,
                inverse_step: settings.step.recip(),
                // Steps of the golden ratio spread any number of samples evenly.
                dither: (f64::from(*sample) * 0.618_033_988_749_895).fract() as f32,
                // A sparse picture has too few rays to ask for both levels, and the finer brings its parent.
                fade_width: if *stride > 1 { 0.0 } else { 0.01 * (FADE_END_PERCENT - FADE_START_PERCENT) as f32 },
            },
            eye_distance: shift * edge,
            unit: edge,
        }
    }

    /// A distance along a ray, from the eye and in world units.
    pub fn world_distance(&self, steps: f32) -> f64 {
        self.eye_distance + f64::from(steps) * f64::from(self.lens.step) * self.unit
    }

    /// The same for a z.
    pub fn world_depth(&self, z: f32) -> f64 {
        self.eye_distance + f64::from(z) * self.unit
    }

    /// The z of a depth from the eye in world units.
    pub fn z_at(&self, depth: f64) -> f32 {
        ((depth - self.eye_distance) / self.unit) as f32
    }

    /// The distance along a pixel's ray for each unit of depth.
    pub fn secant(&self, pixel: [u32; 2]) -> f64 {
        let offset =
            UVec2::from(pixel).as_dvec2() + 0.5 - 0.5 * UVec2::new(self.lens.width, self.lens.height).as_dvec2();
        (offset * f64::from(self.lens.pixel_growth)).extend(1.0).length()
    }
}

/// How far a sample lies from its pixel's centre. However many are taken from the first on, they are spread evenly,
/// as these are the powers of the plastic number (Roberts 2018).
fn jitter(sample: u32) -> [f32; 2] {
    [0.754_877_666_246_692_7, 0.569_840_290_998_053_2]
        .map(|stride| ((0.5 + stride * f64::from(sample)).fract() - 0.5) as f32)
}

/// The first is its centre. However many are taken from there on, they are spread evenly, on a sunflower's spiral.
fn on_unit_disc(sample: u32) -> DVec2 {
    let share_within = f64::from(sample.reverse_bits()) / 2_f64.powi(32);
    DVec2::from_angle(f64::from(sample) * std::f64::consts::PI * (3.0 - 5_f64.sqrt())) * share_within.sqrt()
}

/// The shear that brings a place on the lens to the axis, and leaves the plane at depth `focus_z` as it is. `slant` is
/// that place over the distance between the two.
fn seen_through(slant: DVec2, focus_z: f64) -> DAffine3 {
    DAffine3::from_cols(DVec3::X, DVec3::Y, slant.extend(1.0), (slant * -focus_z).extend(0.0))
}

/// A bound on how much a map lengthens any vector. It is exact for a turn and a scale, or axes at right angles.
pub(super) fn greatest_stretch(map: DMat3) -> f64 {
    let bound = |square: DMat3| (square.abs() * DVec3::ONE).max_element().sqrt();
    bound(map * map.transpose()).min(bound(map.transpose() * map))
}

/// A bound on how many voxels one world unit spans in any direction.
pub(super) fn voxels_per_unit(layout: &Layout) -> f64 {
    greatest_stretch(layout.world_from_index().matrix3.inverse())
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

pub(super) fn double_rows(map: DAffine3) -> [Double4; 3] {
    [0, 1, 2].map(|row| bytemuck::cast(map.matrix3.row(row).extend(map.translation[row])))
}
