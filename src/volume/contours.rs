//! *Contours*: where a baked mesh lies within its voxels, and its normals.
//!
//! They are a second volume on the same grid, which only pictures read. The surface is drawn as a slab that is 1.5
//! voxels thick, as a thinner one would slip between the voxels' centres. It lies behind a wall that has an inside, so
//! that its front is the mesh itself, and around a sheet. A voxel is three bytes, each of which is 0 where it has none:
//! its distance from the slab's middle, at the finest level alone, and the mesh's normal, within a voxel of it.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{Channel, Kind, Layout, Role, ValueType, Volume};

/// In voxels. Above a half, filtering leaves no hole in a plane of any tilt.
pub(crate) const HALF_THICKNESS: f32 = 0.75;
/// A voxel that is farther than this from the slab's middle has no distance.
pub(crate) const MAX_DISTANCE: f32 = HALF_THICKNESS + 1.0;
const STEPS_A_VOXEL: f32 = 16.0;
/// The byte of a distance of 0, and of a normal's part that is 0.
const ZERO: f32 = 128.0;

/// The layout beside a volume of `shown`.
pub(crate) fn layout(shown: &Layout) -> Layout {
    let channels = [("distance", Role::Distance), ("normal u", Role::Normal), ("normal v", Role::Normal)];
    shown
        .with_channels(channels.map(|(name, role)| Channel::new(format!("contour {name}"), role, ValueType::U8)).into())
}

/// From the slab's middle, along the normal.
pub(crate) fn distance(voxel: &[f32]) -> Option<f32> {
    (voxel[0] != 0.0).then(|| (voxel[0] - ZERO) / STEPS_A_VOXEL)
}

pub(crate) fn distance_byte(distance: f32) -> f32 {
    if distance.abs() < MAX_DISTANCE { (ZERO + distance * STEPS_A_VOXEL).round() } else { 0.0 }
}

/// The lower half of an octahedron is folded out over the corners of the square that its upper half leaves free.
fn folded(point: Vec2) -> Vec2 {
    (1.0 - Vec2::new(point.y, point.x).abs()).copysign(point)
}

/// From a normal's two bytes.
pub(crate) fn normal(bytes: &[f32]) -> Option<Vec3> {
    (bytes[0] != 0.0).then(|| {
        let point = (Vec2::new(bytes[0], bytes[1]) - ZERO) / (ZERO - 1.0);
        let z = 1.0 - point.abs().element_sum();
        if z < 0.0 { folded(point) } else { point }.extend(z).normalize()
    })
}

pub(crate) fn normal_bytes(normal: Vec3) -> [f32; 2] {
    // Adding 0 drops the sign of a zero, and a part that rounds to 0 must not flit between the square's sides.
    let point = (normal.xy() / normal.abs().element_sum() * 1024.0).round() / 1024.0 + 0.0;
    (ZERO + (ZERO - 1.0) * if normal.z < 0.0 { folded(point) } else { point }).round().to_array()
}

/// Each is first turned to the side of those before, so the two sides of a thin plate do not cancel.
pub(crate) fn mean_normal(normals: impl Iterator<Item = Vec3>) -> Option<Vec3> {
    normals
        .reduce(|sum, normal| if sum.dot(normal) < -0.5 * sum.length() { sum - normal } else { sum + normal })?
        .try_normalize()
}

impl Volume {
    pub(crate) fn contours(&self) -> Option<&Self> {
        self.contours.as_deref()
    }

    pub(crate) fn with_contours(self, contours: Option<Self>) -> Self {
        Self { contours: contours.map(Arc::new), ..self }
    }

    /// The volume for a renderer that smooths its surface, or that draws it as cubes.
    pub(crate) fn smoothed(self, is_smoothed: bool) -> Self {
        Self { is_smoothed, ..self }
    }

    pub(crate) fn drawn_contours(&self) -> Option<&Self> {
        self.contours().filter(|_| self.is_smoothed)
    }

    /// Whether a level is to be smoothed, as its voxels are either solid or empty. So are a level set's mips.
    pub(crate) fn is_binary_at(&self, level: u32) -> bool {
        let is_level_set = matches!(self.layout().meaning().kind, Kind::LevelSet { .. });
        self.is_smoothed && (self.classifier.is_binary() || (is_level_set && level > 0))
    }

    /// Whether the renderer gives some level a smoother surface than its voxels have.
    pub(crate) fn has_shape_bricks(&self) -> bool {
        self.is_binary_at(1)
    }
}
