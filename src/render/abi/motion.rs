//! What moves a mesh: rigs, stored poses and clips.

use super::declare::shared;
use super::{Double3, Double4, Ptr, Vec3, Vec4};

shared! {
    /// A model's first two clips hold its volume's box and its rest pose. Its own follow.
    const CLIP_BOX: u32 = 0;
    const CLIP_REST: u32 = 1;
    const CLIP_FIRST: u32 = 2;
    const KEYS_STEP: u32 = 0;
    const KEYS_LINEAR: u32 = 1;
    const KEYS_CUBIC: u32 = 2;

    ---

    /// As `mesh::rig::Track`.
    struct Track {
        times: Ptr<f64>,
        values: Ptr<Double4>,
        count: u32,
        interpolation: u32,
    }

    struct RigNode {
        fixed: [Double4; 3],
        parent: u32,
        padding: u32,
    }

    struct RigJoint {
        /// From positions about the rig's centre.
        joint_from_rest: [Double4; 3],
        node: u32,
        padding: u32,
    }

    /// As `Wave`, about the rig's centre and in radians.
    struct RigWave {
        frequency: f64,
        pivot: Vec3,
        axis: Vec3,
        travel: Vec3,
        mirror: Vec3,
        amplitude: f32,
        phase: f32,
    }

    struct Rig {
        nodes: Ptr<RigNode>,
        joints: Ptr<RigJoint>,
        waves: Ptr<RigWave>,
        centre: Double3,
        node_count: u32,
        joint_count: u32,
        morph_count: u32,
        wave_count: u32,
    }

    /// Joint n and morph target n of one instance, at the frame's time.
    struct JointPose aligned 16 {
        rows: [Vec4; 3],
        /// The same map as a scale and then a dual quaternion.
        real: Vec4,
        dual: Vec4,
        scale: Vec3,
        morph: f32,
    }

    struct JointWeight {
        joint: u32,
        weight: f32,
    }

    struct MorphDelta {
        morph: u32,
        by: Vec3,
    }

    struct Tap {
        handle: u32,
        weight: f32,
    }

    /// What stage `pose` moves: the vertices of a welded mesh, or of a plain cage. All but `poses` are a rig's.
    struct Points {
        /// One after another. Each is stored about its own centre, so it keeps its precision far from the origin.
        poses: Ptr<Vec3>,
        /// Point p has `joint_weights[weight_starts[p]..weight_starts[p + 1]]`, and likewise for morph deltas.
        weight_starts: Ptr<u32>,
        joint_weights: Ptr<JointWeight>,
        delta_starts: Ptr<u32>,
        morph_deltas: Ptr<MorphDelta>,
        duals: Ptr<f32>,
        /// One for each wave.
        wave_weights: Ptr<f32>,
        /// Unless these are null, a rig moves the `handles`, and point p is the sum of
        /// `taps[tap_starts[p]..tap_starts[p + 1]]`.
        handles: Ptr<Vec3>,
        tap_starts: Ptr<u32>,
        taps: Ptr<Tap>,
        count: u32,
        padding: u32,
    }

    /// One moment of a clip: a blend of two stored poses, and a ball around the model, in its own space.
    struct PoseKey {
        time: f64,
        centre: Double3,
        radius: f32,
        /// The model's size as a multiple of its size at rest.
        scale: f32,
        poses: [u32; 2],
        /// The share of the second.
        weight: f32,
        padding: u32,
    }

    struct Clip {
        keys: Ptr<PoseKey>,
        /// Three for each node, and then one for each morph target.
        tracks: Ptr<Track>,
        start: f64,
        /// Where an instance that does not loop stays.
        end: f64,
        /// 0 if it never repeats.
        period: f64,
        key_count: u32,
        is_rigged: u32,
    }
}
