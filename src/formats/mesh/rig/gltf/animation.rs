//! glTF's animations, whose channels name a node and a path, or have a pointer into the document.

use std::ops::Range;

use glam::{DVec3, DVec4};
use rustc_hash::FxHashSet;

use super::data::Data;
use super::document::{Animation, Channel, Keys, item};
use crate::Result;
use crate::formats::io::quoted;
use crate::formats::mesh::rig::broken;
use crate::formats::mesh::rig::builder::Builder;
use crate::formats::mesh::rig::switches::Switches;
use crate::mesh::rig::{Interpolation, Target, Track, Tracks};

/// What the meshes that show have given the rig for channels to change.
pub struct Animated {
    /// The morph targets of each node.
    pub morphs: Vec<Range<u32>>,
    /// For each mesh, the nodes that take its weights.
    pub users: Vec<Vec<usize>>,
    pub switches: Switches,
}

/// What a channel changes. Its indices have not been checked.
enum Property {
    /// A part of a node's place.
    Transform(usize, fn(u32) -> Target),
    /// Those of a node, or one of them.
    Weights(usize, Option<usize>),
    /// Likewise of a mesh.
    MeshWeights(usize, Option<usize>),
    Visible(usize),
    /// Of a camera, with the factor that gives its extent.
    Lens(usize, f64),
    /// Anything else of a camera, or of a light.
    Harmless,
    Unread(String),
}

fn property(channel: &Channel) -> Property {
    let pointer = match (&channel.target.extensions.pointer, channel.target.node) {
        (Some(pointer), _) => pointer.pointer.clone(),
        (None, Some(node)) => format!("/nodes/{node}/{}", channel.target.path),
        (None, None) => return Property::Harmless,
    };
    let steps: Vec<&str> = pointer.split('/').skip(1).collect();
    let index = |step: usize| steps.get(step).and_then(|step| step.parse().ok());
    match (&steps[..], index(1)) {
        (["nodes", _, "translation"], Some(node)) => Property::Transform(node, Target::Translation),
        (["nodes", _, "rotation"], Some(node)) => Property::Transform(node, Target::Rotation),
        (["nodes", _, "scale"], Some(node)) => Property::Transform(node, Target::Scale),
        (["nodes", _, "weights", ..], Some(node)) => Property::Weights(node, index(3)),
        (["meshes", _, "weights", ..], Some(mesh)) => Property::MeshWeights(mesh, index(3)),
        (["nodes", _, "extensions", "KHR_node_visibility", "visible"], Some(node)) => Property::Visible(node),
        (["cameras", _, "perspective", "yfov"], Some(camera)) => Property::Lens(camera, 1.0),
        (["cameras", _, "orthographic", "ymag"], Some(camera)) => Property::Lens(camera, 2.0),
        (["cameras", ..] | ["extensions", "KHR_lights_punctual", ..], _) => Property::Harmless,
        _ => Property::Unread(pointer),
    }
}

/// The nodes that some key hides though they show at rest, or the other way round.
pub fn switched_nodes(data: &Data, builder: &mut Builder) -> Result<FxHashSet<usize>> {
    let mut switched = FxHashSet::default();
    for animation in &data.document.animations {
        for channel in &animation.channels {
            let Property::Visible(node) = property(channel) else { continue };
            let is_visible = item(&data.document.nodes, node, "node")?.is_visible();
            let values = data.accessor(item(&animation.samplers, channel.sampler, "sampler")?.output)?.numbers;
            builder.budget.spend(values.len())?;
            switched.extend(values.iter().any(|&value| (value != 0.0) != is_visible).then_some(node));
        }
    }
    Ok(switched)
}

pub fn add_clips(data: &Data, animated: &Animated, builder: &mut Builder) -> Result<()> {
    let animations = &data.document.animations;
    builder.expect_clips(animations.len())?;
    for animation in animations {
        let tracks = tracks(data, animation, animated, builder)?;
        builder.add_clip(&animation.name, None, tracks);
    }
    Ok(())
}

fn tracks(data: &Data, animation: &Animation, animated: &Animated, builder: &mut Builder) -> Result<Tracks> {
    let mut tracks = Tracks::default();
    for channel in &animation.channels {
        let keys = item(&animation.samplers, channel.sampler, "sampler")?;
        match property(channel) {
            Property::Transform(node, part) => {
                item(&data.document.nodes, node, "node")?;
                let target = part(node as u32);
                tracks.insert(target, transform_track(data, keys, target, builder)?);
            }
            Property::Weights(node, only) => {
                tracks.extend(morph_tracks(data, keys, item(&animated.morphs, node, "node")?, only, builder)?);
            }
            Property::MeshWeights(mesh, only) => {
                for &node in item(&animated.users, mesh, "mesh")? {
                    tracks.extend(morph_tracks(data, keys, &animated.morphs[node], only, builder)?);
                }
            }
            Property::Visible(node) => {
                let times = times(data, keys, 1, builder)?;
                let keys: Vec<_> = times.into_iter().zip(data.accessor(keys.output)?.numbers).collect();
                animated.switches.add_tracks(node as u32, &keys, &mut tracks, builder)?;
            }
            Property::Lens(camera, factor) => {
                item(&data.document.cameras, camera, "camera")?;
                let (times, output) = (times(data, keys, 1, builder)?, data.accessor(keys.output)?);
                let extents = output.numbers.iter().map(|number| DVec4::X * number * factor).collect();
                tracks.insert(Target::Lens(camera as u32), Track::new(times, extents, interpolation(keys)?)?);
            }
            Property::Harmless => {}
            Property::Unread(pointer) => builder.skip_motion(format!(
                "KHR_animation_pointer's keys of {} are not read; bake each look by itself",
                quoted(pointer.split('/').take(3).collect::<Vec<_>>().join("/"))
            )),
        }
    }
    Ok(tracks)
}

/// Those of keys that make so many tracks, which it pays for.
fn times(data: &Data, keys: &Keys, tracks: usize, builder: &mut Builder) -> Result<Vec<f64>> {
    let count = |accessor| data.document.count(accessor);
    builder.budget.spend(count(keys.input).saturating_mul(tracks).max(count(keys.output)))?;
    Ok(data.accessor(keys.input)?.numbers)
}

fn interpolation(keys: &Keys) -> Result<Interpolation> {
    match keys.interpolation.as_deref() {
        None | Some("LINEAR") => Ok(Interpolation::Linear),
        Some("STEP") => Ok(Interpolation::Step),
        Some("CUBICSPLINE") => Ok(Interpolation::Cubic),
        Some(other) => Err(broken(format!("an animation has the unknown interpolation {}", quoted(other)))),
    }
}

fn transform_track(data: &Data, keys: &Keys, target: Target, builder: &mut Builder) -> Result<Track> {
    let (times, output) = (times(data, keys, 1, builder)?, data.accessor(keys.output)?);
    let values = match target {
        Target::Rotation(_) => output.rows(None, "keys")?.into_iter().map(DVec4::from).collect(),
        _ => output.rows(None, "keys")?.into_iter().map(|vector| DVec3::from(vector).extend(0.0)).collect(),
    };
    Track::new(times, values, interpolation(keys)?)
}

/// For all of a node's morph targets, or for `only` one of them.
fn morph_tracks(
    data: &Data,
    keys: &Keys,
    morphs: &Range<u32>,
    only: Option<usize>,
    builder: &mut Builder,
) -> Result<Vec<(Target, Track)>> {
    let morphs = morphs.clone().skip(only.unwrap_or(0)).take(only.map_or(usize::MAX, |_| 1));
    let count = morphs.len();
    let (times, output) = (times(data, keys, count, builder)?, data.accessor(keys.output)?);
    let track = |(place, morph)| {
        let weights = output.numbers.iter().skip(place).step_by(count).map(|&weight| DVec4::X * weight);
        Ok((Target::Morph(morph), Track::new(times.clone(), weights.collect(), interpolation(keys)?)?))
    };
    morphs.enumerate().map(track).collect()
}
