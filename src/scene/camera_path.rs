//! A scene's own camera: keys joined by Kochanek-Bartels splines and slerp, or a turntable.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, DVec4, Vec4Swizzles};

use crate::outline::Outline;
use crate::{Bounds, Camera, Lens, Result, Scene};

#[derive(Clone, Copy, Debug)]
pub(super) struct Key {
    pub time: f64,
    pub camera: Camera,
    /// Each from −1 to 1. With all 0, the spline is Catmull-Rom's.
    pub tension: f64,
    pub continuity: f64,
    pub bias: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Turntable {
    /// For one turn; negative for clockwise.
    pub seconds: f64,
    pub elevation_degrees: f64,
    pub target: Option<DVec3>,
    pub distance: Option<f64>,
    pub lens: Lens,
}

#[derive(Clone, Debug)]
pub(super) enum CameraPath {
    /// At least one, at rising times, all with one kind of lens.
    Keys(Vec<Key>),
    Turntable(Turntable),
    /// That of a rig.
    Named(String),
}

impl CameraPath {
    pub fn still(camera: Camera) -> Self {
        Self::Keys(vec![Key { time: 0.0, camera, tension: 0.0, continuity: 0.0, bias: 0.0 }])
    }

    pub fn camera_at(&self, time: f64, scene: &Scene, size: [u32; 2]) -> Result<Camera> {
        match self {
            Self::Keys(keys) => between(keys, time),
            Self::Turntable(turntable) => turntable.camera_at(time, scene, size),
            Self::Named(name) => scene.named_camera(name, time),
        }
    }
}

impl Key {
    /// What the spline joins: the eye, and the lens's one number.
    fn value(&self) -> DVec4 {
        let (Lens::Perspective { fov_degrees: lens } | Lens::Orthographic { height: lens }) = self.camera.lens;
        self.camera.eye.extend(lens)
    }
}

/// The slopes with which the spline reaches a key and leaves it, per second.
fn slopes(keys: &[Key], index: usize) -> [DVec4; 2] {
    let key = &keys[index];
    let before = &keys[index.saturating_sub(1)];
    let after = &keys[(index + 1).min(keys.len() - 1)];
    // Dividing by the mean of the two spans keeps the speed continuous where the keys are unevenly spaced.
    let rate = (1.0 - key.tension) / (after.time - before.time);
    let from = (key.value() - before.value()) * (1.0 + key.bias);
    let to = (after.value() - key.value()) * (1.0 - key.bias);
    [-key.continuity, key.continuity].map(|lean| (from * (1.0 + lean) + to * (1.0 - lean)) * rate)
}

fn between(keys: &[Key], time: f64) -> Result<Camera> {
    let after = keys.partition_point(|key| key.time <= time);
    if after == 0 || after == keys.len() {
        return Ok(keys[after.saturating_sub(1)].camera);
    }
    let (from, to) = (&keys[after - 1], &keys[after]);
    let span = to.time - from.time;
    let [_, out] = slopes(keys, after - 1);
    let [into, _] = slopes(keys, after);
    let s = (time - from.time) / span;
    let value =
        from.value().lerp(to.value(), s * s * (3.0 - 2.0 * s)) + (out * (1.0 - s) - into * s) * (span * s * (1.0 - s));

    let turn = |key: &Key| key.camera.viewpoint([1, 1]).map(|viewpoint| DQuat::from_mat3(&viewpoint.axes));
    let turn = turn(from)?.slerp(turn(to)?, s);
    let [near, far] = [from, to].map(|key| key.camera.eye.distance(key.camera.target));
    let lens = match from.camera.lens {
        Lens::Perspective { .. } => Lens::Perspective { fov_degrees: value.w },
        Lens::Orthographic { .. } => Lens::Orthographic { height: value.w },
    };
    let eye = value.xyz();
    let forward = turn * DVec3::Z;
    // A slerp between two level cameras that look down would roll the horizon.
    let is_level = from.camera.up == to.camera.up && forward.cross(from.camera.up.normalize()).length() > 0.05;
    let up = if is_level { from.camera.up } else { turn * DVec3::NEG_Y };
    Ok(Camera { eye, target: eye + forward * (near + (far - near) * s), up, lens })
}

impl Turntable {
    fn camera_at(&self, time: f64, scene: &Scene, size: [u32; 2]) -> Result<Camera> {
        let up = scene.up().normalize();
        let target = self.target.unwrap_or(scene.centre());
        let raised = DQuat::from_rotation_x(-self.elevation_degrees.to_radians()) * DVec3::Z;
        let back = DQuat::from_rotation_arc(DVec3::Y, up) * raised * self.distance.unwrap_or(1.0);
        let start = Camera::look_at(target + back, target).with_up(up).with_lens(self.lens);
        let start = if self.distance.is_some() { start } else { start.holding_turns(&scene.outline, size)? };
        Ok(start.turned(time / self.seconds))
    }
}

impl Camera {
    /// The same camera, carried some turns round its target, anticlockwise as seen from up.
    #[must_use]
    pub fn turned(self, turns: f64) -> Self {
        let turn = DQuat::from_axis_angle(self.up.normalize_or(DVec3::Y), TAU * turns.fract());
        Self { eye: self.target + turn * (self.eye - self.target), ..self }
    }

    /// As [`Camera::framing`], but far enough however it is [`Camera::turned`].
    ///
    /// # Errors
    /// The camera or its lens is not valid.
    pub fn framing_turns(self, bounds: Bounds, size: [u32; 2]) -> Result<Self> {
        self.holding_turns(&bounds.into(), size)
    }

    /// The same for an outline.
    pub(super) fn holding_turns(self, outline: &Outline, size: [u32; 2]) -> Result<Self> {
        const TURNS: u32 = 72;
        let distance = |n: u32| self.turned(f64::from(n) / f64::from(TURNS)).holding(outline, size);
        let farthest = (0..TURNS)
            .try_fold(0.0_f64, |most, n| distance(n).map(|camera| most.max(camera.eye.distance(camera.target))))?;
        Ok(Self { eye: self.target + (self.eye - self.target).normalize() * farthest, ..self })
    }
}
