//! A camera that turns about a target, as on a turntable.

use std::f64::consts::{FRAC_PI_2, PI};

use serde::{Deserialize, Serialize};
use shellvox::glam::{DQuat, DVec2, DVec3};
use shellvox::{Bounds, Camera, Lens};

/// A drag over the picture's height turns the camera by this much.
const TURN: f64 = PI;
/// The closest view is this many voxels high.
const CLOSEST: f64 = 4.0;
/// The widest is this many times the model's size.
const WIDEST: f64 = 50.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Orbit {
    #[serde(with = "Point")]
    target: DVec3,
    /// Takes +Y to the direction that is up.
    #[serde(with = "Rotation")]
    basis: DQuat,
    yaw: f64,
    /// Positive above the target.
    pitch: f64,
    /// The height of the view at the target, in world units.
    height: f64,
    fov_degrees: f64,
    pub orthographic: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DVec3")]
struct Point {
    x: f64,
    y: f64,
    z: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DQuat")]
struct Rotation {
    x: f64,
    y: f64,
    z: f64,
    w: f64,
}

impl Orbit {
    pub fn new(camera: &Camera) -> Self {
        let basis = DQuat::from_rotation_arc(DVec3::Y, camera.up.normalize());
        let back = basis.inverse() * (camera.eye - camera.target);
        let (yaw, pitch) = (back.x.atan2(back.z), back.y.atan2(back.x.hypot(back.z)));
        let mut orbit =
            Self { target: camera.target, basis, yaw, pitch, height: 0.0, fov_degrees: 30.0, orthographic: false };
        if let Lens::Perspective { fov_degrees } = camera.lens {
            orbit.fov_degrees = fov_degrees;
        }
        (orbit.height, orbit.orthographic) = match camera.lens {
            Lens::Orthographic { height } => (height, true),
            _ => (back.length() * orbit.spread(), false),
        };
        orbit
    }

    /// Whether it gives a camera. One that a client has sent may hold any numbers.
    pub fn is_valid(&self) -> bool {
        let Camera { eye, target, .. } = self.camera(Bounds::EMPTY);
        let has_lens = self.height > 0.0 && self.fov_degrees > 0.0 && self.fov_degrees < 180.0;
        let has_sight = eye.as_vec3().is_finite() && target.as_vec3().is_finite() && eye != target;
        has_lens && has_sight && self.basis.is_normalized() && self.pitch.abs() < 1.01 * FRAC_PI_2
    }

    /// The height of a perspective view for each unit of depth.
    fn spread(&self) -> f64 {
        2.0 * (0.5 * self.fov_degrees).to_radians().tan()
    }

    /// Right, down and forward.
    fn axes(&self) -> [DVec3; 3] {
        let turn = self.basis * DQuat::from_rotation_y(self.yaw) * DQuat::from_rotation_x(-self.pitch);
        [turn * DVec3::X, turn * DVec3::NEG_Y, turn * DVec3::NEG_Z]
    }

    /// An orthographic eye stays outside `bounds`, as its rays start in its plane.
    pub fn camera(&self, bounds: Bounds) -> Camera {
        let [_, down, forward] = self.axes();
        let mut distance = self.height / self.spread();
        let mut lens = Lens::Perspective { fov_degrees: self.fov_degrees };
        if self.orthographic {
            lens = Lens::Orthographic { height: self.height };
            if !bounds.is_empty() {
                distance = distance.max(self.target.distance(bounds.centre()) + bounds.diagonal());
            }
        }
        // Straight above or below, the turntable's axis cannot tell what is up in the picture.
        let up = if self.pitch.abs() < 0.99 * FRAC_PI_2 { self.basis * DVec3::Y } else { -down };
        Camera::look_at(self.target - forward * distance, self.target).with_up(up).with_lens(lens)
    }

    pub fn turn(&mut self, by: DVec2) {
        self.look_from(self.yaw - TURN * by.x, self.pitch + TURN * by.y);
    }

    /// The yaw that puts the eye on one side of the target; `None` for a side that is straight above or below.
    pub fn yaw_of(&self, side: DVec3) -> Option<f64> {
        let back = self.basis.inverse() * side;
        (back.x.hypot(back.z) > 1e-6).then(|| back.x.atan2(back.z))
    }

    pub fn look_from(&mut self, yaw: f64, pitch: f64) {
        self.yaw = yaw;
        self.pitch = pitch.clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    pub fn pan(&mut self, by: DVec2) {
        self.target -= self.across(by);
    }

    fn across(&self, offset: DVec2) -> DVec3 {
        let [right, down, _] = self.axes();
        (right * offset.x + down * offset.y) * self.height
    }

    /// Moves the target along the line of sight to the depth of a point, which leaves the picture as it is.
    ///
    /// The point lies `distance` along the ray of `camera` that is `offset` heights from the picture's middle.
    pub fn focus(&mut self, camera: &Camera, offset: DVec2, distance: f64) {
        let slope = if self.orthographic { 0.0 } else { offset.length() * self.spread() };
        let depth = distance / slope.hypot(1.0);
        self.target = camera.eye + self.axes()[2] * depth;
        if !self.orthographic {
            self.height = depth * self.spread();
        }
    }

    /// Magnifies about the point at the target's depth that is `offset` heights from the picture's middle.
    pub fn zoom(&mut self, offset: DVec2, factor: f64, voxel_edge: f64, bounds: Bounds) {
        let least = CLOSEST * voxel_edge;
        let size = if bounds.is_empty() { 0.0 } else { bounds.diagonal() };
        let height = (self.height / factor).clamp(least.min(self.height), (WIDEST * size).max(self.height));
        self.target += self.across(offset) * (1.0 - height / self.height);
        self.height = height;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounds() -> Bounds {
        Bounds::around([DVec3::splat(-1.0), DVec3::ONE])
    }

    /// Where a point appears, in heights from the middle of the picture.
    fn project(camera: &Camera, point: DVec3) -> DVec2 {
        let forward = (camera.target - camera.eye).normalize();
        let right = forward.cross(camera.up).normalize();
        let from_eye = point - camera.eye;
        let height = match camera.lens {
            Lens::Perspective { fov_degrees } => 2.0 * from_eye.dot(forward) * (fov_degrees / 2.0).to_radians().tan(),
            Lens::Orthographic { height } => height,
        };
        DVec2::new(from_eye.dot(right), from_eye.dot(forward.cross(right))) / height
    }

    fn cameras() -> [Camera; 2] {
        let camera = Camera::look_at(DVec3::new(3.0, -5.0, 4.0), DVec3::new(0.1, 0.2, 0.0)).with_up(DVec3::Z);
        [camera, camera.with_lens(Lens::Orthographic { height: 3.0 })]
    }

    #[test]
    fn an_orbit_shows_what_its_camera_showed() {
        let point = DVec3::new(0.4, -0.7, 0.3);
        for camera in cameras() {
            assert!(project(&Orbit::new(&camera).camera(bounds()), point).abs_diff_eq(project(&camera, point), 1e-12));
        }
    }

    #[test]
    fn the_model_follows_a_drag() {
        for camera in cameras() {
            let (mut panned, mut turned) = (Orbit::new(&camera), Orbit::new(&camera));
            let drag = DVec2::new(0.1, 0.05);
            panned.pan(drag);
            assert!(project(&panned.camera(bounds()), camera.target).abs_diff_eq(drag, 1e-12));
            turned.turn(drag);
            let near_side = camera.target.lerp(camera.eye, 0.1);
            assert!(project(&turned.camera(bounds()), near_side).cmpgt(DVec2::splat(0.01)).all());
        }
    }

    #[test]
    fn zoom_keeps_the_point_under_the_cursor_and_stops_at_a_few_voxels() {
        let point = DVec3::new(0.6, -0.7, 0.8);
        let voxel = 1e-4;
        for camera in cameras() {
            let mut orbit = Orbit::new(&camera);
            let (camera, offset) = (orbit.camera(bounds()), project(&camera, point));
            let along = (point - camera.eye).dot((camera.target - camera.eye).normalize());
            orbit.focus(&camera, offset, if orbit.orthographic { along } else { point.distance(camera.eye) });
            (0..100).for_each(|_| orbit.zoom(offset, 1.3, voxel, bounds()));
            let camera = orbit.camera(bounds());
            assert!(project(&camera, point).abs_diff_eq(offset, 1e-6));
            assert!((project(&camera, point + orbit.axes()[0] * voxel).distance(offset) - 0.25).abs() < 1e-6);
        }
    }
}
