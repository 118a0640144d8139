//! The same swim by two other means: a skeleton with a keyed clip, and waves.

use glam::{DAffine3, DQuat, DVec3, DVec4};

use super::swim::{BEAT_SECONDS, Spine};
use crate::mesh::rig::{Interpolation, Joint, Node, Point, Rig, Target, Track, Tracks};
use crate::{Animation, Clip, Mesh, Result, Wave, WaveWeights};

const JOINTS: u32 = 12;
const NOSE_X: f64 = 0.5;
const BONE: f64 = 1.0 / JOINTS as f64;
const KEYS: u32 = 24;

/// A chain of joints from the nose to the tail.
pub(super) fn skinned(rest: Mesh) -> Result<Animation> {
    let along = |joint: u32| NOSE_X - BONE * f64::from(joint);
    let node = |joint: u32| Node {
        translation: DVec3::X * if joint == 0 { NOSE_X } else { -BONE },
        ..Node::fixed(joint.checked_sub(1), DAffine3::IDENTITY)
    };
    let joint = |node: u32| Joint { node, joint_from_rest: DAffine3::from_translation(DVec3::NEG_X * along(node)) };
    let point = |&rest: &DVec3| {
        let weight = |joint: u32| (joint, (1.5 - ((along(joint) - rest.x) / BONE - 0.5).abs()).max(0.0).powi(2));
        let mut point = Point { rest, joint_weights: (0..JOINTS).map(weight).collect(), ..Point::default() };
        point.normalize_weights();
        point
    };
    let spines: Vec<Spine> = (0..=KEYS).map(|key| Spine::new(f64::from(key) / f64::from(KEYS))).collect();
    let track = |value: &dyn Fn(&Spine) -> DVec4| {
        let times = (0..=KEYS).map(|key| BEAT_SECONDS * f64::from(key) / f64::from(KEYS)).collect();
        Track::new(times, spines.iter().map(value).collect(), Interpolation::Linear)
    };
    let at = |spine: &Spine, joint: u32| spine.bend(DVec3::X * along(joint));
    let turn = |spine: &Spine, joint: u32| {
        DQuat::from_rotation_arc(DVec3::X, (at(spine, joint) - at(spine, joint + 1)).normalize())
    };
    let mut tracks = Tracks::from_iter([(Target::Translation(0), track(&|spine| at(spine, 0).extend(0.0))?)]);
    for joint in 0..JOINTS {
        let parent = |spine: &Spine| joint.checked_sub(1).map_or(DQuat::IDENTITY, |parent| turn(spine, parent));
        tracks.insert(Target::Rotation(joint), track(&|spine| (parent(spine).inverse() * turn(spine, joint)).into())?);
    }
    let rig = Rig {
        nodes: (0..JOINTS).map(node).collect(),
        joints: (0..JOINTS).map(joint).collect(),
        clips: vec![Clip { name: "swim".to_owned(), start: 0.0, end: BEAT_SECONDS }],
        tracks: vec![tracks],
        points: rest.positions().iter().map(point).collect(),
        centre: rest.bounds().centre(),
        ..Rig::default()
    };
    Animation::from_rig(rig, rest)
}

pub(super) fn waving(rest: &Mesh) -> Result<Animation> {
    let pivot = DVec3::X * 0.3;
    let frequency = BEAT_SECONDS.recip();
    let weights = WaveWeights::Ramp([DVec3::X * NOSE_X, DVec3::X * -0.3]);
    let wave = Wave { pivot, amplitude_degrees: 11.0, frequency, travel: DVec3::NEG_X, weights, ..Wave::default() };
    Animation::procedural(rest, &[wave])
}
