//! Places a camera from what a user has given, and frames the scene for the rest.

use glam::{DQuat, DVec3};

use crate::options::{option, options};
use crate::{Camera, Error, Lens, Result, Scene};

options! {
    /// The parts of a camera that a user has given. Start from the default, which leaves all to the scene.
    #[derive(Clone, Debug, PartialEq)]
    pub struct CameraOptions in "Camera" {
        /// A camera in the mesh's glTF or FBX file, with its motion. The other choices change a part of it.
        name: Option<String> = None => option("camera");
        /// Where the camera is.
        eye: Option<DVec3> = None
            => option("eye").value_name("X,Y,Z").by_default("where it frames the whole animation");
        /// What it looks at.
        target: Option<DVec3> = None => option("target").value_name("X,Y,Z").by_default("the middle of the animation");
        /// The direction that is up.
        up: Option<DVec3> = None
            => option("up").value_name("X,Y,Z").by_default("0,0,1 for .vox and scans, and else 0,1,0");
        /// The vertical field of view.
        fov: Option<f64> = None => option("fov").value_name("DEGREES").by_default("30");
        /// Use an orthographic lens that sees this height, in world units.
        ortho: Option<f64> = None => option("ortho").value_name("HEIGHT");
    }
}

impl From<Camera> for CameraOptions {
    fn from(Camera { eye, target, up, lens }: Camera) -> Self {
        let placed = Self { eye: Some(eye), target: Some(target), up: Some(up), ..Self::default() };
        match lens {
            Lens::Perspective { fov_degrees } => Self { fov: Some(fov_degrees), ..placed },
            Lens::Orthographic { height } => Self { ortho: Some(height), ..placed },
        }
    }
}

impl CameraOptions {
    /// The camera for a time in seconds and a picture of some size. A scene's own camera gives what is left out.
    ///
    /// # Errors
    /// The camera or its lens is not valid.
    pub fn camera(&self, scene: &Scene, time: f64, size: [u32; 2]) -> Result<Camera> {
        let scenes = self.leading(scene, time, size)?;
        let base = scenes.or(scene.builtin_camera);
        let bounds = scene.bounds();
        let lens = self.lens(base.map(|camera| camera.lens).unwrap_or_default())?;
        let up = self.up.or(scenes.map(|camera| camera.up)).unwrap_or(scene.up());
        let target = self.target.or(base.map(|camera| camera.target)).unwrap_or(scene.centre());
        // A built-in model's own view is made for a wide picture.
        let is_wide = 9 * u64::from(size[0]) >= 16 * u64::from(size[1]);
        let base = base.filter(|camera| scenes.is_some() || (is_wide && lens == camera.lens));
        let from = |eye| Camera { eye, target, up, lens };
        let front = scene.models()[0].volume().layout().front();
        let aside = || from(target + three_quarter_view(bounds.max - bounds.min, up, front));
        match self.eye.or(base.map(|camera| camera.eye)) {
            Some(eye) => Ok(from(eye)),
            None if self.target.is_some() => aside().holding(&scene.outline, size),
            None => aside().centring(&scene.outline, size),
        }
    }

    /// The named camera or else the scene's own, if there is one. It may move.
    ///
    /// # Errors
    /// As for [`Scene::named_camera`] and [`Scene::camera_at`].
    pub fn leading(&self, scene: &Scene, time: f64, size: [u32; 2]) -> Result<Option<Camera>> {
        self.name.as_ref().map_or_else(|| scene.camera_at(time, size), |name| scene.named_camera(name, time).map(Some))
    }

    /// The first camera of a turntable. Unless it is placed, it frames the animation from every side.
    ///
    /// # Errors
    /// As for [`CameraOptions::camera`].
    pub fn turntable_camera(&self, scene: &Scene, time: f64, size: [u32; 2]) -> Result<Camera> {
        let camera = self.camera(scene, time, size)?;
        let is_placed = self.eye.is_some() || self.leading(scene, time, size)?.is_some();
        let target = self.target.unwrap_or(scene.centre());
        let about_middle = Camera { eye: camera.eye + target - camera.target, target, ..camera };
        if is_placed { Ok(camera) } else { about_middle.holding_turns(&scene.outline, size) }
    }

    pub(super) fn lens(&self, otherwise: Lens) -> Result<Lens> {
        match (self.fov, self.ortho) {
            (Some(_), Some(_)) => Err(Error::input("the camera has two lenses", "give `fov` or `ortho`, not both")),
            (Some(fov_degrees), None) => Ok(Lens::Perspective { fov_degrees }),
            (None, ortho) => Ok(ortho.map_or(otherwise, |height| Lens::Orthographic { height })),
        }
    }
}

/// From a box's middle to a point above its longer side, a little towards one end.
fn three_quarter_view(extent: DVec3, up: DVec3, front: DVec3) -> DVec3 {
    let mut turn = DQuat::from_rotation_arc(DVec3::Y, up.normalize_or(DVec3::Y));
    if front == DVec3::Y && (turn * DVec3::Z).dot(front) < -0.5 {
        turn *= DQuat::from_rotation_y(std::f64::consts::PI);
    }
    let [along_x, along_z] = [DVec3::X, DVec3::Z].map(|axis| (turn * axis).abs().dot(extent));
    turn * if along_z > along_x { DVec3::new(1.0, 0.4, 0.45) } else { DVec3::new(0.45, 0.4, 1.0) }
}
