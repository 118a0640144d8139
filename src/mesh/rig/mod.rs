//! A mesh that is posed by rules, not by stored frames: morph targets, then waves, then joints.
//!
//! This is the f64 form of what `kernels/geometry/rig.cuh` and `kernels/geometry/pose.cuh` do for each frame, and the
//! two must agree.

mod bone;
mod camera;
mod reach;
mod track;
mod wave;

use glam::{DAffine3, DQuat, DVec3, DVec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::bone::Bone;
pub(crate) use self::camera::{RigCamera, RigLens};
pub(crate) use self::reach::Reach;
pub(crate) use self::track::{Interpolation, Track};
pub use self::wave::{Wave, WaveWeights};

/// A scale below this, and below this share of the greatest that a clip gives, is how artists hide a part.
const TINY: f64 = 0.05;

/// One of a rig's motions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clip {
    /// Its name in the file, or else its number.
    pub name: String,
    /// In seconds, on the file's own clock.
    pub start: f64,
    /// Likewise.
    pub end: f64,
}

/// How the joints' motions are blended at a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skinning {
    /// As matrices.
    Linear,
    /// As dual quaternions, so that a twisted limb keeps its girth.
    DualQuaternion,
}

crate::options::choices!(Skinning { Linear = "linear", DualQuaternion = "dual" });

/// What a track changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Translation(u32),
    Rotation(u32),
    Scale(u32),
    /// The weight of a morph target, in x.
    Morph(u32),
    /// The extent of a lens, in x.
    Lens(u32),
}

/// A clip's tracks. What has none keeps its [`Rig::resting`] value.
pub(crate) type Tracks = FxHashMap<Target, Track>;

/// Its place in its parent is `fixed` × translation × rotation × scale.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub parent: Option<u32>,
    pub fixed: DAffine3,
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Node {
    /// Whether it may be scaled to nothing at rest.
    pub fn is_tiny(&self) -> bool {
        self.scale.abs().min_element() < TINY
    }

    pub fn fixed(parent: Option<u32>, fixed: DAffine3) -> Self {
        Self { parent, fixed, translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }
}

/// A node that moves vertices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joint {
    pub node: u32,
    pub joint_from_rest: DAffine3,
}

/// A point, and how it moves.
#[derive(Clone, Debug, Default)]
pub(crate) struct Point {
    pub rest: DVec3,
    /// Morph targets, and how far each moves it at a weight of 1.
    pub morph_deltas: Vec<(u32, DVec3)>,
    /// Its weight in each wave; negative on the mirrored side.
    pub wave_weights: Vec<f64>,
    /// Joints, and weights that sum to 1. With none it stays.
    pub joint_weights: Vec<(u32, f64)>,
    /// The share of dual-quaternion skinning.
    pub dual: f64,
    /// Its position in [`Rig::parts`].
    pub part: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rig {
    /// They form no cycle.
    pub nodes: Vec<Node>,
    pub joints: Vec<Joint>,
    /// Each morph target's weight where no clip changes it.
    pub morphs: Vec<f64>,
    pub waves: Vec<Wave>,
    pub clips: Vec<Clip>,
    /// One for each clip.
    pub tracks: Vec<Tracks>,
    /// One for each vertex of the mesh.
    pub points: Vec<Point>,
    /// The names of the file's meshes, each once.
    pub parts: Vec<String>,
    /// The middle of the mesh at rest. Mirrors pass through it.
    pub centre: DVec3,
    /// Which way is up, if the file says.
    pub up: Option<DVec3>,
    pub cameras: Vec<RigCamera>,
    pub lenses: Vec<RigLens>,
}

/// All that the points' poses depend on, at one moment.
pub(crate) struct JointPoses {
    bones: Vec<Bone>,
    morphs: Vec<f64>,
    time: f64,
}

impl Rig {
    pub fn resting(&self, target: Target) -> DVec4 {
        match target {
            Target::Translation(node) => self.nodes[node as usize].translation.extend(0.0),
            Target::Rotation(node) => self.nodes[node as usize].rotation.into(),
            Target::Scale(node) => self.nodes[node as usize].scale.extend(0.0),
            Target::Morph(morph) => DVec4::X * self.morphs[morph as usize],
            Target::Lens(lens) => DVec4::X * self.lenses[lens as usize].extent,
        }
    }

    /// Adds a clip that plays at least one of the others together, each on its own clock. A later one's tracks count.
    pub fn join_clips(&mut self, name: &str, clips: &[usize]) {
        let spans = || clips.iter().map(|&clip| &self.clips[clip]);
        let start = spans().map(|clip| clip.start).fold(f64::INFINITY, f64::min);
        let end = spans().map(|clip| clip.end).fold(f64::NEG_INFINITY, f64::max);
        self.clips.push(Clip { name: name.to_owned(), start, end });
        self.tracks.push(clips.iter().flat_map(|&clip| self.tracks[clip].clone()).collect());
    }

    fn value(&self, clip: Option<usize>, target: Target, time: f64) -> DVec4 {
        let track = clip.and_then(|clip| self.tracks[clip].get(&target));
        track.map_or_else(|| self.resting(target), |track| track.at(time, matches!(target, Target::Rotation(_))))
    }

    fn local(&self, clip: Option<usize>, node: u32, time: f64) -> DAffine3 {
        self.scaled_local(clip, node, time, self.value(clip, Target::Scale(node), time))
    }

    fn scaled_local(&self, clip: Option<usize>, node: u32, time: f64, scale: DVec4) -> DAffine3 {
        let [translation, rotation] =
            [Target::Translation, Target::Rotation].map(|part| self.value(clip, part(node), time));
        let rotation = DQuat::from_vec4(rotation.normalize_or(DVec4::W));
        self.nodes[node as usize].fixed
            * DAffine3::from_scale_rotation_translation(scale.truncate(), rotation, translation.truncate())
    }

    fn chained(&self, node: u32, local: impl Fn(u32) -> DAffine3) -> DAffine3 {
        let chain = std::iter::successors(Some(node), |&node| self.nodes[node as usize].parent);
        chain.fold(DAffine3::IDENTITY, |below, node| local(node) * below)
    }

    /// A node's place in the world when no clip plays.
    pub fn world_from_node(&self, node: u32) -> DAffine3 {
        self.chained(node, |node| self.local(None, node, 0.0))
    }

    /// The same, but a node that is scaled to nothing has the greatest scale that a clip gives it.
    pub fn world_from_grown_node(&self, node: u32) -> DAffine3 {
        self.chained(node, |node| self.scaled_local(None, node, 0.0, self.grown_scale(node)))
    }

    fn grown_scale(&self, node: u32) -> DVec4 {
        let resting = self.resting(Target::Scale(node));
        let size = |scale: &DVec4| scale.truncate().abs().min_element();
        let tracks = self.tracks.iter().filter(|_| self.nodes[node as usize].is_tiny());
        let tracks = tracks.filter_map(|tracks| tracks.get(&Target::Scale(node)));
        let keys = tracks.flat_map(|track| track.times.iter().map(|&time| track.at(time, false)));
        let greatest = keys.max_by(|a, b| size(a).total_cmp(&size(b)));
        greatest.filter(|greatest| size(&resting) < TINY * size(greatest)).unwrap_or(resting)
    }

    pub fn controls(&self, clip: Option<usize>, time: f64) -> JointPoses {
        let locals: Vec<DAffine3> = (0..self.nodes.len() as u32).map(|node| self.local(clip, node, time)).collect();
        let bone = |joint: &Joint| {
            let world_from_rest = self.chained(joint.node, |node| locals[node as usize]) * joint.joint_from_rest;
            Bone::new(world_from_rest * DAffine3::from_translation(self.centre))
        };
        let morphs = (0..self.morphs.len() as u32).map(|morph| self.value(clip, Target::Morph(morph), time).x);
        JointPoses { bones: self.joints.iter().map(bone).collect(), morphs: morphs.collect(), time }
    }

    fn place(&self, point: &Point, controls: &JointPoses) -> DVec3 {
        let morph_deltas = point.morph_deltas.iter().map(|&(morph, shift)| shift * controls.morphs[morph as usize]);
        let waves = self.waves.iter().zip(&point.wave_weights);
        let position = waves.fold(point.rest + morph_deltas.sum::<DVec3>(), |position, (wave, &wave_weight)| {
            wave.swing(position, point.rest, wave_weight, self.centre, controls.time)
        });
        if point.joint_weights.is_empty() {
            position
        } else {
            bone::skin(&controls.bones, point, position - self.centre)
        }
    }

    pub fn pose(&self, clip: Option<usize>, time: f64) -> Vec<DVec3> {
        let controls = self.controls(clip, time);
        self.points.par_iter().with_min_len(4096).map(|point| self.place(point, &controls)).collect()
    }

    /// A point at `rest` that moves as a weighted mean of some vertices does.
    pub fn blend(&self, rest: DVec3, parts: impl Iterator<Item = (u32, f64)>) -> Point {
        let mut point = Point { rest, wave_weights: vec![0.0; self.waves.len()], ..Point::default() };
        for (vertex, weight) in parts {
            let part = &self.points[vertex as usize];
            part.morph_deltas.iter().for_each(|&(morph, shift)| add_to(&mut point.morph_deltas, morph, shift * weight));
            part.joint_weights
                .iter()
                .for_each(|&(joint, joint_weight)| add_to(&mut point.joint_weights, joint, joint_weight * weight));
            point
                .wave_weights
                .iter_mut()
                .zip(&part.wave_weights)
                .for_each(|(sum, wave_weight)| *sum += wave_weight.abs() * weight);
            point.dual += part.dual * weight;
        }
        point
            .wave_weights
            .iter_mut()
            .zip(&self.waves)
            .for_each(|(wave_weight, wave)| *wave_weight *= wave.side(rest, self.centre));
        point.normalize_weights();
        point
    }
}

impl Point {
    /// The joint that alone moves it, if there is one.
    pub fn sole_joint(&self) -> Option<u32> {
        let is_plain = self.morph_deltas.is_empty() && self.wave_weights.is_empty();
        if let [(joint, _)] = self.joint_weights[..] { is_plain.then_some(joint) } else { None }
    }

    /// Drops the weights that are not positive, and scales the rest to sum to 1.
    pub fn normalize_weights(&mut self) {
        self.joint_weights.retain(|&(_, weight)| weight > 0.0 && weight.is_finite());
        let total: f64 = self.joint_weights.iter().map(|(_, weight)| weight).sum();
        self.joint_weights.iter_mut().for_each(|(_, weight)| *weight /= total);
    }
}

fn add_to<T: std::ops::AddAssign>(sums: &mut Vec<(u32, T)>, key: u32, amount: T) {
    match sums.iter_mut().find(|(known, _)| *known == key) {
        Some((_, sum)) => *sum += amount,
        None => sums.push((key, amount)),
    }
}
