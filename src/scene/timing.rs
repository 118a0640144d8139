//! Which frames a model has, and which of its volume's shows at a time.

use super::{Model, Scene};
use crate::{Animation, Instance, Volume};

impl Model {
    fn mesh_frames(&self) -> &[i64] {
        self.animation().map_or(&[0], Animation::frames)
    }

    /// The numbers of its frames, rising: its mesh's and its volume's. There is at least one.
    pub fn frames(&self) -> Vec<i64> {
        let mut frames = self.volume.frames_beside(self.mesh_frames());
        if frames.is_empty() || self.mesh_frames().len() > 1 {
            frames.extend(self.mesh_frames());
        }
        frames.sort_unstable();
        frames.dedup();
        frames
    }

    /// Frames a second.
    pub fn fps(&self) -> f64 {
        self.animation().map_or(self.fps, Animation::fps)
    }

    /// The seconds at which its own clock starts and ends.
    pub fn span(&self) -> [f64; 2] {
        let end = self.animation().map(|animation| animation.span()[1]);
        let last = self.volume_span().map(|(first, period)| first + period - self.fps().recip());
        [self.start(&Instance::of(0)), end.into_iter().chain(last).reduce(f64::max).unwrap_or(0.0)]
    }

    /// The position of the frame that a volume shows beside this model's mesh, at a time; `None` if it has no frames.
    pub fn frame_of(&self, volume: &Volume, time: f64) -> Option<usize> {
        volume.frame_near(self.mesh_frames(), time * self.fps())
    }

    /// The first of its volume's frames in seconds, and the time until they start again.
    fn volume_span(&self) -> Option<(f64, f64)> {
        let frames = self.volume.frames_beside(self.mesh_frames());
        let (first, last) = (*frames.first()? as f64, *frames.last()? as f64);
        Some((first / self.fps(), (last + 1.0 - first) / self.fps()))
    }

    /// The seconds after which all that an instance shows has played.
    pub(super) fn period(&self, instance: &Instance) -> f64 {
        let of_mesh = self.animation().map_or(0.0, |animation| instance.period(animation));
        self.volume_span().map_or(of_mesh, |(_, period)| period.max(of_mesh))
    }

    /// What an instance's clock reads when its offset and the scene's time are 0.
    fn start(&self, instance: &Instance) -> f64 {
        match (self.animation(), self.volume_span()) {
            (_, Some((first, _))) if self.mesh_frames().len() == 1 => first,
            (animation, _) => animation.map_or(0.0, |animation| instance.span(animation)[0]),
        }
    }
}

impl Scene {
    /// The models whose volumes change, each with the position of the frame that it shows at a time.
    pub(super) fn volume_frames(&self, time: f64) -> Vec<(usize, usize)> {
        let frame = |(index, model): (usize, &Model)| {
            let (first, period) = model.volume_span()?;
            let instance = self.instances.iter().find(|instance| instance.model == index)?;
            let clock = model.start(instance) + instance.offset + instance.speed * time;
            // Each frame shows for half a frame to either side.
            let from = first - 0.5 / model.fps();
            let clock = if instance.loops { from + (clock - from).rem_euclid(period) } else { clock };
            Some((index, model.frame_of(&model.volume, clock)?))
        };
        self.models.iter().enumerate().filter_map(frame).collect()
    }

    /// The frame that stands for all where one is wanted: the result of a single deformation, or the first of the
    /// volumes in one file. `None` if no frame does.
    pub fn main_frame(&self) -> Option<i64> {
        let [model] = &self.models[..] else { return None };
        match (model.animation(), model.volume.frames()) {
            _ if *self.frames != model.frames() => None,
            (Some(animation), []) => animation.is_before_and_after().then_some(1),
            (_, [first, ..]) if model.mesh_frames().len() == 1 && model.volume.file_of_frame(0).is_none() => {
                Some(*first)
            }
            _ => None,
        }
    }
}
