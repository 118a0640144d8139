//! FBX's blend channels. Each passes through its shapes one after another, and runs on beyond the first and the last.

use glam::DVec4;
use rustc_hash::FxHashMap;
use ufbx::{BlendChannel, Mesh};

use super::math::vector;
use crate::Result;
use crate::formats::mesh::rig::builder::Builder;
use crate::mesh::rig::{Interpolation, Point, Target, Track, Tracks};

/// For each one that is used, by its element's number, the first of its shapes' morph targets.
#[derive(Default)]
pub struct Channels<'a>(FxHashMap<u32, (&'a BlendChannel, u32)>);

impl<'a> Channels<'a> {
    /// Gives a mesh's points their offsets.
    pub fn add(&mut self, mesh: &'a Mesh, points: &mut [Point], builder: &mut Builder) {
        for channel in mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels) {
            let (_, first) = *self.0.entry(channel.element.element_id).or_insert_with(|| {
                let first = builder.rig.morphs.len() as u32;
                channel.keyframes.iter().for_each(|key| _ = builder.add_morph(key.effective_weight));
                (channel, first)
            });
            for (morph, shape) in (first..).zip(channel.keyframes.iter().map(|key| &key.shape)) {
                for (at, (&vertex, &offset)) in shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate() {
                    let Some(point) = points.get_mut(vertex as usize) else { continue };
                    point.morph_deltas.push((morph, vector(offset) * shape.offset_weights.get(at).unwrap_or(&1.0)));
                }
            }
        }
    }

    /// The tracks of a channel's shapes, from the times and the values of its own weight.
    pub fn add_tracks(&self, id: u32, keys: &[(f64, f64)], tracks: &mut Tracks, builder: &mut Builder) -> Result<()> {
        let Some(&(channel, first)) = self.0.get(&id) else { return Ok(()) };
        let shapes = (first..).zip(&channel.keyframes).map(|(morph, key)| (key.target_weight, Some(morph)));
        let mut stops: Vec<Stop> = shapes.chain([(0.0, None)]).collect();
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        builder.budget.check(keys.len().saturating_mul(stops.len()))?;
        let keys = with_crossings(keys, &stops);
        builder.budget.spend(keys.len() * channel.keyframes.len())?;
        for morph in stops.iter().filter_map(|stop| stop.1) {
            let (times, values) = keys.iter().map(|&(time, at)| (time, DVec4::X * weight(&stops, morph, at))).unzip();
            tracks.insert(Target::Morph(morph), Track::new(times, values, Interpolation::Linear)?);
        }
        Ok(())
    }
}

/// The weight of the channel at which a morph target is whole, or at which none counts.
type Stop = (f64, Option<u32>);

/// With a key wherever the channel passes a stop, as its shapes' weights turn there.
fn with_crossings(keys: &[(f64, f64)], stops: &[Stop]) -> Vec<(f64, f64)> {
    let crossings = keys.iter().zip(keys.iter().skip(1)).flat_map(|(&(start, from), &(end, to))| {
        let passed = stops.iter().filter(move |stop| start < end && from.min(to) < stop.0 && stop.0 < from.max(to));
        passed.map(move |stop| (start + (end - start) * (stop.0 - from) / (to - from), stop.0))
    });
    let mut all: Vec<_> = keys.iter().copied().chain(crossings).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all
}

/// That of a morph target, which is among the stops, where the channel's is `at`.
fn weight(stops: &[Stop], morph: u32, at: f64) -> f64 {
    let after = stops.partition_point(|stop| stop.0 < at).clamp(1, stops.len() - 1);
    let [(from, low), (to, high)] = [after - 1, after].map(|n| (stops[n].0, f64::from(stops[n].1 == Some(morph))));
    if to > from { low + (high - low) * (at - from) / (to - from) } else { high }
}
