//! How one model moves: its clips, the balls that hold its poses, and the poses that the device stores.
//!
//! Stored pose 0 is the rest pose. Pose 1 is a rig's bind pose, and a sequence's frames begin there.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::DVec3;
use rayon::prelude::*;

use super::rig;
use crate::cage::Deformer;
use crate::mesh::Rigged;
use crate::mesh::rig::{Point, Reach};
use crate::render::abi::{self, CLIP_FIRST, PoseKey, Vec3};
use crate::render::device::Buffer;
use crate::render::device::arena::Arena;
use crate::render::view_space::{BoundingSphere, narrow};
use crate::{Animation, Bounds, Result};

/// The most memory that the poses of a streamed sequence take, however long it is.
const MAX_BYTES: usize = 32 << 20;
/// A rig's clip gets this many balls a second, but no more than this in all. Each is fitted to several poses.
const BALLS_A_SECOND: f64 = 12.0;
const MAX_BALLS: usize = 512;
const POSES_A_BALL: usize = 6;

pub(crate) fn key(time: f64, sphere: BoundingSphere, pose: u32) -> PoseKey {
    let centre = bytemuck::cast(sphere.centre);
    let radius = sphere.radius as f32;
    let scale = sphere.scale as f32;
    PoseKey { time, centre, radius, scale, poses: [pose; 2], ..PoseKey::zeroed() }
}

pub(crate) fn sphere(key: &PoseKey) -> BoundingSphere {
    BoundingSphere { centre: bytemuck::cast(key.centre), radius: key.radius.into(), scale: key.scale.into() }
}

/// A share of the way from one key to another.
fn blend(from: &PoseKey, to: &PoseKey, share: f64) -> PoseKey {
    let (a, b, mix) = (sphere(from), sphere(to), |a: f64, b: f64| a + (b - a) * share);
    let centre = a.centre.lerp(b.centre, share);
    let between =
        key(from.time, BoundingSphere { centre, radius: mix(a.radius, b.radius), scale: mix(a.scale, b.scale) }, 0);
    PoseKey { poses: [from.poses[0], to.poses[0]], weight: share as f32, ..between }
}

/// A clip, with its keys on the host as well.
#[derive(Clone)]
pub(crate) struct Clip {
    pub params: abi::Clip,
    keys: Vec<PoseKey>,
}

impl Clip {
    pub fn new(arena: &mut Arena, keys: Vec<PoseKey>) -> Result<Self> {
        let params = abi::Clip { keys: arena.with(keys.clone())?, key_count: keys.len() as u32, ..Zeroable::zeroed() };
        Ok(Self { params, keys })
    }

    /// What its clock reads for an instance. `kernels/geometry/place.cuh` does the same.
    pub fn clock(&self, instance: &abi::Instance, time: f64) -> f64 {
        let abi::Clip { start, period, .. } = self.params;
        let time = instance.offset + instance.speed * time;
        if instance.loops != 0 && period > 0.0 { start + (time - start).rem_euclid(period) } else { time }
    }

    pub fn key_at(&self, time: f64) -> PoseKey {
        let after = self.keys.partition_point(|key| key.time <= time);
        let (from, to) = (&self.keys[after.saturating_sub(1)], &self.keys[after.min(self.keys.len() - 1)]);
        blend(from, to, if to.time > from.time { (time - from.time) / (to.time - from.time) } else { 0.0 })
    }
}

/// The recent frames of a sequence that all its instances play together.
struct Stream {
    poses: Buffer<Vec3>,
    /// Frame n can only be at place n modulo their number, so two in a row never collide.
    places: Vec<Option<(usize, PoseKey)>>,
    /// The one key of its clip, which the host sets for each frame.
    key: Buffer<PoseKey>,
}

pub(crate) struct Motion {
    deformer: Deformer,
    /// From the rest pose's on.
    pub clips: Vec<Clip>,
    /// The cage's points in each stored pose that never changes, and the centre about which it is stored.
    stored: Vec<(Vec<DVec3>, DVec3)>,
    stream: Option<Stream>,
    rest_edge_length_sum: f64,
    /// The farthest that the finest cage reaches from the mesh, at rest.
    reach: f64,
}

impl Motion {
    /// Only the clips that `is_used` are prepared. A sequence that `streams` keeps few frames on the device.
    pub fn new(arena: &mut Arena, deformer: &Deformer, is_used: impl Fn(u32) -> bool, streams: bool) -> Result<Self> {
        let Deformer { animation, cage, .. } = deformer;
        let rest_edge_length_sum = cage.base_mesh.edge_length_sum(&cage.base_mesh.rest);
        let reach = cage.reach();
        let (clips, stored) = Default::default();
        let mut motion = Self { deformer: deformer.clone(), clips, stored, stream: None, rest_edge_length_sum, reach };
        let rest = motion.keep(0.0, cage.points(animation.rest().positions().to_vec()));
        motion.clips.push(Clip::new(arena, vec![rest])?);
        match animation.rigged() {
            Some(rigged) => motion.add_rig(arena, rigged, is_used)?,
            None => motion.add_sequence(arena, streams)?,
        }
        Ok(motion)
    }

    /// Takes other poses of its mesh, if it streams them and they have the same frames.
    pub fn play(&mut self, animation: &Arc<Animation>) -> bool {
        let Some(stream) = self.stream.as_mut().filter(|_| animation.has_frames_of(&self.deformer.animation)) else {
            return false;
        };
        stream.places.fill(None);
        self.deformer.animation = animation.clone();
        true
    }

    fn extent_of(&self, positions: &[DVec3]) -> BoundingSphere {
        let centre = positions.iter().sum::<DVec3>() / positions.len() as f64;
        let scale = self.deformer.cage.edge_length_sum(positions) / self.rest_edge_length_sum;
        let radius = positions.iter().map(|position| position.distance(centre)).fold(0.0, f64::max);
        BoundingSphere { centre, radius: radius + scale * self.reach, scale }
    }

    fn keep(&mut self, time: f64, positions: Vec<DVec3>) -> PoseKey {
        let sphere = self.extent_of(&positions);
        self.stored.push((positions, sphere.centre));
        key(time, sphere, self.stored.len() as u32 - 1)
    }

    fn add_sequence(&mut self, arena: &mut Arena, streams: bool) -> Result<()> {
        let Deformer { animation, cage, .. } = self.deformer.clone();
        let [start, end] = animation.span();
        let period = end - start + animation.fps().recip();
        let mut clip = self.clips[0].clone();
        if streams {
            let (rest, centre) = &self.stored[0];
            let count = (MAX_BYTES / (rest.len() * size_of::<Vec3>())).min(animation.frames().len()).max(2);
            // The first frame has a place of its own, as a loop blends into it from the last.
            let mut poses = Buffer::zeroed(arena.device, (count + 2) * rest.len())?;
            poses.write(0, &about(rest, *centre))?;
            let stream = Stream { poses, places: vec![None; count + 1], key: Buffer::zeroed(arena.device, 1)? };
            arena.allocations.bytes += stream.poses.bytes();
            clip.params.keys = stream.key.at(0);
            self.stream = Some(stream);
        } else {
            let frames = animation.frames().par_iter().enumerate();
            let poses = frames.map(|(index, &frame)| Ok((frame, cage.points(animation.pose(index)?))));
            let poses = poses.collect::<Result<Vec<_>>>()?.into_iter();
            let mut keys: Vec<_> = poses.map(|(frame, pose)| self.keep(frame as f64 / animation.fps(), pose)).collect();
            keys.push(PoseKey { time: start + period, ..keys[0] });
            clip = Clip::new(arena, keys)?;
        }
        clip.params.start = start;
        clip.params.end = end;
        clip.params.period = period;
        self.clips.push(clip);
        Ok(())
    }

    fn add_rig(&mut self, arena: &mut Arena, rigged: &Rigged, is_used: impl Fn(u32) -> bool) -> Result<()> {
        let rig = &rigged.rig;
        let base_mesh = &self.deformer.cage.base_mesh;
        let bound = base_mesh.select(&rigged.bind_pose());
        let reach = Reach::new(rig);
        let bind_scale = self.extent_of(&bound).scale;
        self.stored.push((bound, rig.centre));
        for index in 0..rig.clips.len().max(1) {
            if !is_used(CLIP_FIRST + index as u32) {
                self.clips.push(self.clips[0].clone());
                continue;
            }
            let rig_clip = (index < rig.clips.len()).then_some(index);
            let [start, end] = rigged.span_of(rig_clip);
            let mut clip = Clip::new(arena, self.balls(rigged, &reach, rig_clip, bind_scale))?;
            // Waves repeat by themselves, each at its own rate.
            let period = if rig.waves.is_empty() { end - start } else { 0.0 };
            let tracks = rig::tracks(arena, rig, rig_clip)?;
            clip.params = abi::Clip { tracks, start, end: f64::MAX, period, is_rigged: 1, ..clip.params };
            self.clips.push(clip);
        }
        Ok(())
    }

    /// Each holds the poses up to both its neighbours, so a blend of two holds those between them.
    fn balls(&self, rigged: &Rigged, reach: &Reach, clip: Option<usize>, bind_scale: f64) -> Vec<PoseKey> {
        let tracks = clip.into_iter().flat_map(|clip| rigged.rig.tracks[clip].values());
        let mut keyed: Vec<f64> = tracks.flat_map(|track| &track.times).copied().chain(rigged.span_of(clip)).collect();
        keyed.sort_by(f64::total_cmp);
        keyed.dedup();
        let start = keyed[0];
        let length = keyed[keyed.len() - 1] - keyed[0];
        let count = ((length * BALLS_A_SECOND).ceil() as usize).clamp(1, MAX_BALLS);
        let step = length / count as f64;
        let thickness = self.reach;
        let ball = |index: usize| {
            let time = start + step * index as f64;
            let spread = (0..=POSES_A_BALL).map(|n| time + step * (2.0 * n as f64 / POSES_A_BALL as f64 - 1.0));
            let near = &keyed[keyed.partition_point(|&key| key < time - step)..];
            let moments = spread.chain(near.iter().copied().take_while(|&key| key <= time + step));
            let (corners, scales): (Vec<Vec<DVec3>>, Vec<f64>) = moments.map(|time| reach.at(clip, time)).unzip();
            let centre = Bounds::around(corners.iter().flatten().copied()).centre();
            let radius = corners.iter().flatten().map(|corner| corner.distance(centre)).fold(0.0, f64::max);
            let scale = (bind_scale * scales[POSES_A_BALL / 2]).max(1e-6);
            key(time, BoundingSphere { centre, radius: radius + scale * thickness, scale }, 1)
        };
        (0..=count).into_par_iter().map(ball).collect()
    }

    /// The base mesh's vertices, as stage `pose` takes them.
    pub fn base_points(&self, arena: &mut Arena) -> Result<abi::Points> {
        let sources = &self.deformer.cage.base_mesh.sources;
        let rigged = |Rigged { rig, stencil, .. }: &Rigged| match stencil {
            Some(_) => rig.points.clone(),
            None => sources.iter().map(|&at| rig.points[at as usize].clone()).collect(),
        };
        let mut points = self.points(arena, <[DVec3]>::to_vec, rigged)?;
        if let Some(rigged) = self.deformer.animation.rigged().filter(|rigged| rigged.stencil.is_some()) {
            points = rig::with_taps(arena, points, rigged, sources)?;
        }
        Ok(abi::Points { poses: self.stream.as_ref().map_or(points.poses, |stream| stream.poses.at(0)), ..points })
    }

    /// Points that `follow` the base mesh's vertices. `rigged` says how a rig moves them.
    pub fn points(
        &self,
        arena: &mut Arena,
        follow: impl Fn(&[DVec3]) -> Vec<DVec3> + Sync,
        rigged: impl FnOnce(&Rigged) -> Vec<Point>,
    ) -> Result<abi::Points> {
        let poses: Vec<Vec<Vec3>> =
            self.stored.par_iter().map(|(base_mesh, centre)| about(&follow(base_mesh), *centre)).collect();
        let moved = self.deformer.animation.rigged().map(|mesh| rig::points(arena, &rigged(mesh))).transpose()?;
        Ok(abi::Points {
            count: poses[0].len() as u32,
            poses: arena.with(poses.concat())?,
            ..moved.unwrap_or(Zeroable::zeroed())
        })
    }

    /// The base mesh's vertices in a rig's bind pose.
    pub fn bind_pose(&self) -> &[DVec3] {
        &self.stored[1].0
    }

    /// The key of one of the model's own clips for an instance. A streamed sequence is made ready to show it.
    pub fn prepare(&mut self, instance: &abi::Instance, time: f64) -> Result<PoseKey> {
        let clip = &self.clips[(1 + instance.clip - CLIP_FIRST) as usize];
        let clock = clip.clock(instance, time);
        let end = clip.params.end;
        let animation = &self.deformer.animation;
        let (mut moment, Some(mut stream)) = (animation.blend_at(clock), self.stream.take()) else {
            return Ok(clip.key_at(clock));
        };
        if instance.loops != 0 && clock > end {
            moment.poses[1] = 0;
            moment.weight = (clock - end) * animation.fps();
        }
        let [from, to] = moment.poses.map(|frame| self.fetch(&mut stream, frame));
        let stream = self.stream.insert(stream);
        let key = blend(&from?, &to?, moment.weight);
        stream.key.write(0, &[key]).map(|()| key)
    }

    fn fetch(&self, stream: &mut Stream, frame: usize) -> Result<PoseKey> {
        let place = if frame == 0 { 0 } else { 1 + frame % (stream.places.len() - 1) };
        if let Some((_, key)) = stream.places[place].filter(|&(resident, _)| resident == frame) {
            return Ok(key);
        }
        let positions = self.deformer.cage.points(self.deformer.animation.pose(frame)?);
        let sphere = self.extent_of(&positions);
        stream.poses.write((1 + place) * positions.len(), &about(&positions, sphere.centre))?;
        Ok(stream.places[place].insert((frame, key(0.0, sphere, 1 + place as u32))).1)
    }
}

pub(crate) fn about(positions: &[DVec3], centre: DVec3) -> Vec<Vec3> {
    positions.iter().map(|&position| narrow(position - centre)).collect()
}
