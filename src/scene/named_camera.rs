//! The cameras that a scene's rigs bring.

use glam::DVec3;

use crate::mesh::rig::{RigCamera, RigLens};
use crate::{Animation, Camera, Error, Instance, Lens, Result, Scene};

impl Scene {
    /// A camera of a glTF or FBX file that is one of its meshes, at a time in seconds. It follows the first instance of
    /// that model.
    ///
    /// # Errors
    /// There is none of that name. The message lists those that there are.
    pub fn named_camera(&self, name: &str, time: f64) -> Result<Camera> {
        let of_model = |(index, model): (usize, _)| {
            let animation: &Animation = model?;
            let cameras = Some(&animation.rigged()?.rig.cameras).filter(|cameras| !cameras.is_empty())?;
            let instance = self.instances.iter().find(|instance| instance.model == index)?;
            Some(cameras.iter().map(move |camera| (camera, animation, instance)))
        };
        let all = Vec::from_iter(
            self.models.iter().map(|model| model.animation()).enumerate().filter_map(of_model).flatten(),
        );
        let by = |which: usize| all.iter().find(|(camera, ..)| camera.names[which] == name);
        let Some(&(camera, animation, instance)) = by(0).or_else(|| by(1)) else {
            let names: Vec<String> = all.iter().map(|(camera, ..)| format!("{:?}", camera.names[0])).collect();
            let remedy = match names[..] {
                [] => "give a glTF or FBX file that has cameras as `mesh`".to_owned(),
                _ => format!("choose from {}", names.join(", ")),
            };
            return Err(Error::input(format!("there is no camera {name:?}"), remedy));
        };
        Ok(self.placed(camera, animation, instance, time))
    }

    fn placed(&self, camera: &RigCamera, animation: &Animation, instance: &Instance, time: f64) -> Camera {
        let (elapsed, period) = (instance.offset + instance.speed * time, instance.period(animation));
        let elapsed = if instance.loops && period > 0.0 { elapsed.rem_euclid(period) } else { elapsed };
        let rig = &animation.rigged().expect("a rig has brought the camera").rig;
        let (place, RigLens { is_orthographic, extent }) =
            rig.camera_at(camera, instance.clip.or(animation.clip()), instance.span(animation)[0] + elapsed);
        let place = instance.transform * place;
        let (eye, forward) = (place.translation, place.transform_vector3(DVec3::NEG_Z).normalize_or_zero());
        // The viewer turns about the target, so that is put at the depth of the model.
        let distance = (self.centre() - eye).dot(forward).max(0.01 * self.centre().distance(eye)).max(1e-6);
        let lens = match is_orthographic {
            true => Lens::Orthographic { height: extent * instance.scale() },
            false => Lens::Perspective { fov_degrees: extent.to_degrees() },
        };
        Camera {
            eye,
            target: eye + distance * forward,
            up: place.transform_vector3(DVec3::Y).normalize_or_zero(),
            lens,
        }
    }
}
