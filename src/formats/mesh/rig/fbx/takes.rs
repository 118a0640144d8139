//! FBX's takes as linear keys.

use glam::DVec4;
use ufbx::{AnimStack, BakeOpts, BakedNode, BakedVec3, ElementType, ExtrapolationMode, Scene};

use super::math::{quaternion, vector};
use super::shapes::Channels;
use super::visibility::VISIBILITY;
use super::{allocator, camera, failed};
use crate::Result;
use crate::formats::mesh::rig::builder::Builder;
use crate::formats::mesh::rig::switches::Switches;
use crate::mesh::rig::{Interpolation, Target, Track, Tracks};

/// Curves are sampled this many times a second,
const RATE: f64 = 120.0;
/// but no more often than this between two keys.
const MAX_SAMPLES: usize = 1024;

/// The file has so many `bytes`.
pub fn tracks(
    scene: &Scene,
    stack: &AnimStack,
    bytes: usize,
    (channels, switches): (&Channels, &Switches),
    builder: &mut Builder,
) -> Result<Tracks> {
    let options = BakeOpts {
        temp_allocator: allocator(bytes),
        result_allocator: allocator(bytes),
        resample_rate: RATE,
        max_keyframe_segments: MAX_SAMPLES,
        step_handling: ufbx::BakeStepHandling::IdenticalTime,
        ..Default::default()
    };
    let baked = ufbx::bake_anim(scene, &stack.anim, options).map_err(failed)?;
    let beyond = Extrapolation::of(stack, 3 * baked.nodes.len() + baked.elements.len(), builder)?;
    let mut tracks = Tracks::default();
    for node in &baked.nodes {
        add_node_tracks(scene, stack, node, &beyond, &mut tracks, builder)?;
    }
    for baked in &baked.elements {
        let element = &scene.elements[baked.element_id as usize];
        for prop in baked.props.iter().filter(|prop| !prop.keys.is_empty()) {
            let keys = |unit: f64| {
                let at = |&time: &f64| ufbx::evaluate_prop(&stack.anim, element, &prop.name, time).value_vec4.x / unit;
                beyond.join(prop.keys.iter().map(|key| (key.time, key.value.x / unit)), beyond.times.iter().map(at))
            };
            match (element.type_, &*prop.name) {
                (ElementType::BlendChannel, "DeformPercent") => {
                    channels.add_tracks(baked.element_id, &keys(100.0), &mut tracks, builder)?;
                }
                (ElementType::Node, VISIBILITY) => {
                    switches.add_tracks(baked.element_id, &keys(1.0), &mut tracks, builder)?;
                }
                (ElementType::Camera, name)
                    if let Some(keys) = camera::zoom(&scene.cameras[element.typed_id as usize], name, &keys(1.0)) =>
                {
                    let (times, extents) = keys.into_iter().map(|(time, extent)| (time, DVec4::X * extent)).unzip();
                    tracks.insert(Target::Lens(element.typed_id), Track::new(times, extents, Interpolation::Linear)?);
                }
                (ElementType::Material | ElementType::Texture, _) if !prop.constant_value => builder.skip_motion(
                    "its materials' keys are not read, as voxels keep their colours; bake each look by itself",
                ),
                _ => {}
            }
            builder.budget.spend(prop.keys.len())?;
        }
    }
    Ok(tracks)
}

fn add_node_tracks(
    scene: &Scene,
    stack: &AnimStack,
    baked: &BakedNode,
    beyond: &Extrapolation,
    tracks: &mut Tracks,
    builder: &mut Builder,
) -> Result<()> {
    let id = baked.typed_id;
    let sample = |&time: &f64| {
        let local = ufbx::evaluate_transform(&stack.anim, &scene.nodes[id as usize], time);
        [vector(local.translation).extend(0.0), quaternion(local.rotation).into(), vector(local.scale).extend(0.0)]
    };
    let samples: Vec<[DVec4; 3]> = beyond.times.iter().map(sample).collect();
    let vectors = |keys: &[BakedVec3]| keys.iter().map(|key| (key.time, vector(key.value).extend(0.0))).collect();
    let rotations = baked.rotation_keys.iter().map(|key| (key.time, quaternion(key.value).into())).collect();
    let parts: [(Target, Vec<(f64, DVec4)>); 3] = [
        (Target::Translation(id), vectors(&baked.translation_keys)),
        (Target::Rotation(id), rotations),
        (Target::Scale(id), vectors(&baked.scale_keys)),
    ];
    for (part, (target, keys)) in parts.into_iter().enumerate().filter(|(_, (_, keys))| !keys.is_empty()) {
        let keys = beyond.join(keys.into_iter(), samples.iter().map(|sample| sample[part]));
        builder.budget.spend(keys.len())?;
        let (times, values) = keys.into_iter().unzip();
        tracks.insert(target, Track::new(times, values, Interpolation::Linear)?);
    }
    Ok(())
}

/// Where a take's curves cycle or run on beyond their keys. ufbx evaluates them there, but bakes no keys.
struct Extrapolation {
    /// No curve does between these times.
    keyed: [f64; 2],
    /// The samples for the rest of the take. There may be none.
    times: Vec<f64>,
}

impl Extrapolation {
    /// For so many tracks.
    fn of(stack: &AnimStack, tracks: usize, builder: &Builder) -> Result<Self> {
        let values = stack.layers.iter().flat_map(|layer| &layer.anim_values);
        let (mut first, mut last) = (f64::NEG_INFINITY, f64::INFINITY);
        for curve in values.flat_map(|value| value.curves.iter().flatten()).filter(|curve| curve.keyframes.len() > 1) {
            if curve.pre_extrapolation.mode != ExtrapolationMode::Constant {
                first = first.max(curve.min_time);
            }
            if curve.post_extrapolation.mode != ExtrapolationMode::Constant {
                last = last.min(curve.max_time);
            }
        }
        let (start, end) = (stack.time_begin, stack.time_end);
        let mut times = Vec::new();
        if start < end && (start < first || last < end) {
            builder.budget.check((((end - start) * RATE) as usize).saturating_mul(tracks.max(1)))?;
            let even = ((start * RATE).ceil() as i64..(end * RATE).ceil() as i64).map(|step| step as f64 / RATE);
            let ends = [start, end, first, last].map(|time| time.clamp(start, end));
            times = even.filter(|&time| time < first || last < time).chain(ends).collect();
        }
        Ok(Self { keyed: [first, last], times })
    }

    /// Baked keys, and a sample for each of its times, in order.
    fn join<T>(&self, baked: impl Iterator<Item = (f64, T)>, samples: impl Iterator<Item = T>) -> Vec<(f64, T)> {
        let holds = |(time, _): &(f64, T)| self.times.is_empty() || (self.keyed[0]..=self.keyed[1]).contains(time);
        let mut keys: Vec<_> = baked.filter(holds).chain(self.times.iter().copied().zip(samples)).collect();
        keys.sort_by(|a, b| a.0.total_cmp(&b.0));
        keys
    }
}
