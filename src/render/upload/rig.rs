//! A rig on the device.

use bytemuck::Zeroable;
use glam::{DAffine3, DVec4};

use crate::Result;
use crate::mesh::Rigged;
use crate::mesh::rig::{Interpolation, Point, Rig, Target, Track};
use crate::render::abi::{self, Double4, JointWeight, KEYS_CUBIC, KEYS_LINEAR, KEYS_STEP, MorphDelta, NONE, Ptr, Tap};
use crate::render::device::arena::Arena;
use crate::render::view_space::{double_rows, narrow};

pub(super) fn upload(arena: &mut Arena, rig: &Rig) -> Result<abi::Rig> {
    let nodes = rig.nodes.iter().map(|node| abi::RigNode {
        fixed: double_rows(node.fixed),
        parent: node.parent.unwrap_or(NONE),
        padding: 0,
    });
    let joints = rig.joints.iter().map(|joint| abi::RigJoint {
        joint_from_rest: double_rows(joint.joint_from_rest * DAffine3::from_translation(rig.centre)),
        node: joint.node,
        padding: 0,
    });
    let waves = rig.waves.iter().map(|wave| abi::RigWave {
        frequency: wave.frequency,
        pivot: narrow(wave.pivot - rig.centre),
        axis: narrow(wave.axis),
        travel: narrow(wave.travel),
        mirror: narrow(wave.mirror.unwrap_or_default()),
        amplitude: wave.amplitude_degrees.to_radians() as f32,
        phase: wave.phase.fract() as f32,
    });
    Ok(abi::Rig {
        nodes: arena.with(nodes)?,
        joints: arena.with(joints)?,
        waves: arena.with(waves)?,
        centre: bytemuck::cast(rig.centre),
        node_count: rig.nodes.len() as u32,
        joint_count: rig.joints.len() as u32,
        morph_count: rig.morphs.len() as u32,
        wave_count: rig.waves.len() as u32,
    })
}

/// What the clip leaves alone gets a track of one key.
pub(super) fn tracks(arena: &mut Arena, rig: &Rig, clip: Option<usize>) -> Result<Ptr<abi::Track>> {
    let parts = [Target::Translation, Target::Rotation, Target::Scale];
    let of_nodes = (0..rig.nodes.len() as u32).flat_map(|node| parts.map(|part| part(node)));
    let (mut times, mut values, mut places) = (Vec::new(), Vec::<DVec4>::new(), Vec::new());
    for target in of_nodes.chain((0..rig.morphs.len() as u32).map(Target::Morph)) {
        let resting = Track { times: vec![0.0], values: vec![rig.resting(target)], interpolation: Interpolation::Step };
        let track = clip.and_then(|clip| rig.tracks[clip].get(&target)).unwrap_or(&resting);
        places.push((times.len(), values.len(), track.times.len(), track.interpolation));
        times.extend_from_slice(&track.times);
        values.extend_from_slice(&track.values);
    }
    let times = arena.with(times)?;
    let values = arena.with(values.into_iter().map(bytemuck::cast::<_, Double4>))?;
    arena.with(places.into_iter().map(|(first_time, first_value, count, interpolation)| abi::Track {
        times: times.add(first_time),
        values: values.add(first_value),
        count: count as u32,
        interpolation: match interpolation {
            Interpolation::Step => KEYS_STEP,
            Interpolation::Linear => KEYS_LINEAR,
            Interpolation::Cubic => KEYS_CUBIC,
        },
    }))
}

/// All but their poses.
pub(super) fn points(arena: &mut Arena, points: &[Point]) -> Result<abi::Points> {
    let joint_weights = points.iter().flat_map(|point| &point.joint_weights);
    let morph_deltas = points.iter().flat_map(|point| &point.morph_deltas);
    Ok(abi::Points {
        weight_starts: arena.starts(points.iter().map(|point| point.joint_weights.len()))?,
        joint_weights: arena
            .with(joint_weights.map(|&(joint, weight)| JointWeight { joint, weight: weight as f32 }))?,
        delta_starts: arena.starts(points.iter().map(|point| point.morph_deltas.len()))?,
        morph_deltas: arena.with(morph_deltas.map(|&(morph, by)| MorphDelta { morph, by: narrow(by) }))?,
        duals: arena.with(points.iter().map(|point| point.dual as f32))?,
        wave_weights: arena
            .with(points.iter().flat_map(|point| &point.wave_weights).map(|&wave_weight| wave_weight as f32))?,
        ..Zeroable::zeroed()
    })
}

/// Points that are these vertices of a smooth mesh.
pub(super) fn with_taps(
    arena: &mut Arena,
    points: abi::Points,
    rigged: &Rigged,
    vertices: &[u32],
) -> Result<abi::Points> {
    let taps: Vec<_> = vertices.iter().map(|&vertex| rigged.taps(vertex)).collect();
    Ok(abi::Points {
        handles: arena.with(rigged.rig.points.iter().map(|point| narrow(point.rest - rigged.rig.centre)))?,
        tap_starts: arena.starts(taps.iter().map(Vec::len))?,
        taps: arena.with(taps.iter().flatten().map(|&(handle, weight)| Tap { handle, weight: weight as f32 }))?,
        ..points
    })
}
