//! Models, their instances, and the geometry of those in view.

use super::declare::shared;
use super::{Clip, Double4, JointPose, Level, LocalDeformation, PoseKey, Ptr, Rig, Tet, Vec3, Vec4, VertexFrame};

shared! {
    /// The instances in view share the geometry's buffers in batches, each with room for this many of each item.
    const BATCH_TETS: u32 = 32;
    const BATCH_VERTICES: u32 = 16;
    const BATCH_JOINTS: u32 = 8;

    ---

    /// What a ray must know of the voxels in one instance.
    struct VolumeParams aligned 16 {
        /// The least and the greatest pixel footprint to filter for, in voxels.
        footprints: [f32; 2],
        /// The number of its surface's octree. Its medium's is the next, and then come two for each further mask.
        tree: u32,
        /// How many of its voxel edges make a unit of view space.
        density: f32,
        /// The power of two by which its step is longer than the frame's.
        step_scale: f32,
        /// Whether voxels are cubes.
        nearest: u32,
        /// Whether solid texels hold emission.
        emits: u32,
        /// The sign of the determinant of a tetrahedron's map, unless it is flipped.
        handedness: f32,
        /// The size of the volume in voxels.
        size: Vec3,
        has_medium: u32,
        /// Whether its medium's texels are values, to be read through its look.
        is_scalar: u32,
        /// No coarser level gives its shape, however small it is in the picture.
        max_level: i32,
        /// Whether its surface may have shape bricks.
        has_shapes: u32,
        padding: u32,
    }

    struct Model aligned 16 {
        /// For an instance whose voxel edge is the unit, at all the footprints that its mips allow.
        volume: VolumeParams,
        rig: Rig,
        clips: Ptr<Clip>,
        /// One for each mip level, of its cage and of its volume's box.
        levels: Ptr<Level>,
        boxes: Ptr<Level>,
        /// In its own space: its shortest voxel edge, and the most voxels that one unit spans.
        edge: f32,
        voxels_a_unit: f32,
    }

    struct Instance {
        world_from_model: [Double4; 3],
        /// Its clip's clock reads `offset + speed × time`.
        offset: f64,
        speed: f64,
        model: u32,
        clip: u32,
        loops: u32,
        /// The mean and the greatest factor by which it is enlarged.
        scale: f32,
        stretch: f32,
        padding: u32,
    }

    /// An instance that is in view, in one frame.
    struct VisibleInstance aligned 16 {
        volume: VolumeParams,
        /// Rows of the map from positions about its key's centre.
        view_from_pose: [Vec4; 3],
        key: PoseKey,
        model: Ptr<Model>,
        clip: Ptr<Clip>,
        level: Ptr<Level>,
        first_batch: u32,
        padding: [u32; 3],
    }

    /// What kernel `place` works on.
    struct SceneParams {
        view_from_world: [Double4; 3],
        time: f64,
        models: Ptr<Model>,
        instances: Ptr<Instance>,
        /// The world length of a unit of view space.
        unit: f32,
        /// Multiplies a pixel's width at an instance's far side to bound its footprints.
        footprint_scale: f32,
        /// An instance with a later clip shows this one.
        last_clip: u32,
        /// The footprint of the one level that is drawn, or 0.
        only_footprint: f32,
        /// A `Filter` for all: 0 or 1, or else `NONE`.
        nearest: u32,
        /// An instance's `max_level` is at most this far below the level that fits its pixels.
        finer_levels: i32,
        /// An instance that is this near to the view counts as in it. No ray of ambient occlusion is longer.
        margin: f32,
        padding: u32,
    }

    /// The posed geometry of all the instances in view.
    struct Geometry {
        /// One for each instance. Those out of view are stale.
        visible_instances: Ptr<VisibleInstance>,
        /// The instance of each batch.
        batches: Ptr<u32>,
        joint_poses: Ptr<JointPose>,
        points: Ptr<Vec3>,
        deformations: Ptr<LocalDeformation>,
        vertices: Ptr<Vec3>,
        frames: Ptr<VertexFrame>,
        tets: Ptr<Tet>,
        batch_capacity: u32,
        padding: u32,
    }
}
