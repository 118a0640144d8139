//! What the renderer tells about a frame.

use glam::DVec3;

/// The stages, in the order in which a pass runs them, and then the passes from the lights as a whole.
const STAGES: [&str; PASS_STAGES + 1] = ["cache", "pose", "extrude", "setup", "raster", "march", "shadows"];
pub(super) const PASS_STAGES: usize = 6;

/// Figures about one frame.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FrameStats {
    pub(super) stage_ms: [f64; STAGES.len()],
    /// How often the stages ran from the camera: more than once for each sample if a list grew,
    /// bricks were waited for, or the frame was tiled.
    pub passes: u32,
    /// Rays, from the eye or a light, that drew a coarser brick as theirs was missing. At 0 the frame is sharp.
    pub ancestor_rays: u64,
    /// The volumes that showed an earlier frame, as theirs was still loading.
    pub late_volumes: u32,
    /// The instances that were in view, in the last pass.
    pub instances: u32,
    /// Bricks that entered the cache.
    pub bricks_loaded: u64,
    /// The bytes of the cache that hold bricks.
    pub cache_bytes_used: u64,
    /// The bytes of device memory that the renderer holds, the whole cache included.
    pub device_bytes: u64,
}

impl FrameStats {
    /// The bytes of one brick in the cache, with its octree nodes.
    pub const BRICK_BYTES: u64 = super::cache::SLOT_BYTES;

    /// Each stage's name and its milliseconds on the device, over all passes. `shadows` is all the passes from the
    /// lights, and that of a finished picture's ambient occlusion.
    pub fn stages_ms(&self) -> impl Iterator<Item = (&'static str, f64)> + use<> {
        STAGES.into_iter().zip(self.stage_ms)
    }

    /// The milliseconds of all stages together.
    pub fn total_ms(&self) -> f64 {
        self.stage_ms.iter().sum()
    }

    pub(super) fn add_shadows(&mut self, shadows: &Self) {
        self.stage_ms[PASS_STAGES] += shadows.total_ms();
        self.ancestor_rays += shadows.ancestor_rays;
    }

    pub(crate) fn with_late_volumes(self, late_volumes: u32) -> Self {
        Self { late_volumes, ..self }
    }

    /// The figures of this sample, and of an earlier part of the same frame.
    pub(crate) fn after(self, earlier: &Self) -> Self {
        Self {
            stage_ms: std::array::from_fn(|stage| self.stage_ms[stage] + earlier.stage_ms[stage]),
            passes: self.passes + earlier.passes,
            ancestor_rays: self.ancestor_rays + earlier.ancestor_rays,
            bricks_loaded: self.bricks_loaded + earlier.bricks_loaded,
            ..self
        }
    }
}

/// A pixel's ray within one tetrahedron: a straight line through the volume at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Segment {
    /// The instance's position in the scene's list.
    pub instance: u32,
    /// The tetrahedron's number in its cage; 0 in the `direct` pipeline.
    pub tetrahedron: u32,
    /// The distance from the eye to the entry and to the exit, in world units.
    pub distances: [f64; 2],
    /// The entry and the exit in voxels. Voxel (i, j, k) fills the unit cube from (i, j, k).
    pub texture_coordinates: [DVec3; 2],
}

/// An entry of the A-buffer: where a pixel's ray enters a cage.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fragment {
    /// The column and the row.
    pub pixel: [u32; 2],
    /// The instance's position in the scene's list.
    pub instance: u32,
    /// The tetrahedron's number in its cage; 0 in the `direct` pipeline.
    pub tetrahedron: u32,
    /// From the eye, in world units.
    pub distance: f64,
}
