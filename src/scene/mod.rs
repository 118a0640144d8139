//! What is drawn and from where: models, instances, cameras, the scene file, and the renderer.

mod binding;
mod camera;
mod camera_path;
mod environment;
mod file;
mod files;
mod framing;
mod hiding;
mod load;
mod model;
mod named_camera;
mod poser;
mod posing;
mod renderer;
pub(crate) mod scatter;
mod timing;
mod visibility;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

pub use binding::{Alignment, Binding};
pub use camera::{Camera, Lens};
pub use files::ModelFiles;
pub use framing::CameraOptions;
pub use model::Model;
pub use poser::{Poser, PoserOptions};
pub use renderer::Renderer;
pub use visibility::Part;

use self::camera_path::CameraPath;
use crate::outline::Outline;
use crate::render::SceneDesc;
use crate::{Bounds, Error, Instance, Light, Result, Settings, Style};

const MAX_MODELS: usize = 128;
const MAX_INSTANCES: usize = 1 << 22;
/// A larger crowd is framed by its box.
const MAX_OUTLINED: usize = 1024;
const MAX_FRAMES: f64 = 1e7;

/// Everything that a renderer draws. Instances of a model share its voxels, and all share one cache.
#[derive(Clone)]
pub struct Scene {
    models: Vec<Model>,
    instances: Arc<[Instance]>,
    bounds: Bounds,
    outline: Outline,
    frames: Arc<[i64]>,
    fps: f64,
    up: DVec3,
    camera_path: Option<CameraPath>,
    /// From where a built-in model is shown, unless a user says otherwise.
    pub(crate) builtin_camera: Option<Camera>,
    lights: Vec<Light>,
    /// What its file says of the settings.
    settings: Settings,
}

impl Scene {
    /// One model where it is, on its own clock and with its own frames.
    pub fn single(model: Model) -> Self {
        let (frames, fps) = (model.frames().into(), model.fps());
        let instance = Instance { offset: -model.span()[0], loops: false, ..Instance::of(0) };
        let bounds = model.bounds();
        let up = model.up();
        let instances = [instance].into();
        Self {
            outline: model.outline.clone(),
            models: vec![model],
            instances,
            bounds,
            frames,
            fps,
            up,
            camera_path: None,
            builtin_camera: None,
            lights: Vec::new(),
            settings: Settings::default(),
        }
    }

    /// Instances of some models. Its frames, at 24 a second from 0, last as long as the longest of their clips.
    ///
    /// # Errors
    /// There is no instance or more than 4,194,304, there are more than 128 models, or an instance is not valid.
    pub fn new(models: Vec<Model>, instances: Vec<Instance>) -> Result<Self> {
        if models.len() > MAX_MODELS || !(1..=MAX_INSTANCES).contains(&instances.len()) {
            let cause = format!("the scene has {} models and {} instances", models.len(), instances.len());
            return Err(Error::input(cause, format!("give it up to {MAX_MODELS}, and 1 to {MAX_INSTANCES}")));
        }
        let mut extents = rustc_hash::FxHashMap::default();
        let mut firsts = vec![None; models.len()];
        let mut bounds = Bounds::EMPTY;
        let mut outline = Outline::default();
        let mut seconds = 0.0_f64;
        for (index, instance) in instances.iter().enumerate() {
            let model = checked(&models, instance, index)?;
            let first: &Instance = firsts[instance.model].get_or_insert(instance);
            let is_in_step =
                (first.offset, first.speed, first.loops) == (instance.offset, instance.speed, instance.loops);
            let is_remeshed = model.animation().is_some_and(|animation| animation.meshes().is_some());
            if !is_in_step && (is_remeshed || !model.volume().frames().is_empty()) {
                let what = if is_remeshed { "mesh changes its faces" } else { "volume changes with time" };
                let cause = format!("instance {index} has a time of its own, but its {what}");
                return Err(Error::input(cause, "give all that model's instances one offset and one speed"));
            }
            let extent =
                extents.entry((instance.model, instance.clip)).or_insert_with(|| model.extent_in(instance.clip));
            let (model_bounds, model_outline) = extent.as_ref().map_err(Error::clone)?;
            bounds = bounds.union(model_bounds.transformed(&instance.transform));
            if instances.len() <= MAX_OUTLINED {
                outline = outline.with(model_outline.transformed(&instance.transform));
            }
            seconds = seconds.max(model.period(instance));
        }
        let first = Self::single(models[0].clone());
        let outline = if instances.len() <= MAX_OUTLINED { outline } else { bounds.into() };
        Self { models, instances: instances.into(), bounds, outline, ..first }.lasting(seconds, 24.0)
    }

    /// With frames from 0 up to, but not at, that time, so that they loop.
    fn lasting(self, seconds: f64, fps: f64) -> Result<Self> {
        self.with_frames(0..=(seconds * fps - 1e-3).max(0.0) as i64, fps)
    }

    /// The same scene with other frames. Frame n is at n / fps seconds.
    ///
    /// # Errors
    /// There is no frame or more than ten million, or the rate is not positive.
    pub fn with_frames(self, frames: RangeInclusive<i64>, fps: f64) -> Result<Self> {
        let count = *frames.end() as f64 - *frames.start() as f64 + 1.0;
        if (1.0..=MAX_FRAMES).contains(&count) && fps > 0.0 && fps.is_finite() {
            return Ok(Self { frames: frames.collect(), fps, ..self });
        }
        let cause = format!("the frames are {} to {}, at {fps} a second", frames.start(), frames.end());
        Err(Error::input(cause, "give a first frame, then a last, and a positive rate"))
    }

    /// The same scene under other lights. With none it has the usual ones, which are fixed to the camera.
    ///
    /// # Errors
    /// There are more than 8, or one is not valid.
    pub fn with_lights(self, lights: Vec<Light>) -> Result<Self> {
        Light::check(&lights).map(|()| Self { lights, ..self })
    }

    /// The same scene with another direction up, for its sky, its ground and its cameras.
    ///
    /// # Errors
    /// That is no direction.
    pub fn with_up(self, up: DVec3) -> Result<Self> {
        let up = up.try_normalize().ok_or_else(|| Error::input("up has no direction", "give it one"))?;
        Ok(Self { up, ..self })
    }

    /// The same scene with another model in the place of its first. A single model brings its own frames.
    ///
    /// # Errors
    /// As for [`Scene::new`].
    pub fn with_first_model(&self, model: Model) -> Result<Self> {
        let (single, mut models) = (Self::single(self.models[0].clone()), self.models.clone());
        let with = |Self { models, instances, bounds, outline, .. }| Self {
            models,
            instances,
            bounds,
            outline,
            ..self.clone()
        };
        if (models.len(), &single.instances, &single.frames) == (1, &self.instances, &self.frames) {
            let single = Self::single(model);
            return Ok(Self { frames: single.frames.clone(), fps: single.fps, ..with(single) });
        }
        models[0] = model;
        Self::new(models, self.instances.to_vec()).map(with)
    }

    /// There is at least one.
    pub fn models(&self) -> &[Model] {
        &self.models
    }

    /// There is at least one.
    pub fn instances(&self) -> &[Instance] {
        &self.instances
    }

    /// Its own lights, if it has any.
    pub fn lights(&self) -> &[Light] {
        &self.lights
    }

    /// A box that frames the scene through its whole animation.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The middle of its bounds, or the origin if nothing shows.
    fn centre(&self) -> DVec3 {
        if self.bounds.is_empty() { DVec3::ZERO } else { self.bounds.centre() }
    }

    /// The settings that suit it, from which the command line starts.
    pub fn settings(&self) -> Settings {
        let defaults = self.settings.clone();
        match self.models[0].volume().appearance().style {
            None | Some(Style::Grey | Style::Fog | Style::Fire | Style::Labels) => defaults,
            // Tissue turns opaque within a voxel, so its light needs more than one sample there.
            Some(_) => Settings { step: 0.5, ..defaults },
        }
    }

    /// The numbers of its frames, rising. There is at least one.
    pub fn frames(&self) -> &[i64] {
        &self.frames
    }

    /// Frames a second.
    pub fn fps(&self) -> f64 {
        self.fps
    }

    /// Which way is up: by its file, or else by its first model.
    pub fn up(&self) -> DVec3 {
        self.up
    }

    /// Its own camera at a time in seconds, for a picture of some size; `None` if it has none.
    ///
    /// # Errors
    /// The camera is not valid at that time.
    pub fn camera_at(&self, time: f64, size: [u32; 2]) -> Result<Option<Camera>> {
        self.camera_path.as_ref().map(|camera_path| camera_path.camera_at(time, self, size)).transpose()
    }

    pub(crate) fn describe(&self) -> SceneDesc<'_> {
        let models = self.models.iter().map(|model| (model.volume(), model.deformer())).collect();
        SceneDesc {
            models,
            instances: &self.instances,
            bounds: self.bounds,
            lights: &self.lights,
            up: self.up,
            filter: None,
        }
    }
}

/// The model of a valid instance.
fn checked<'a>(models: &'a [Model], instance: &Instance, index: usize) -> Result<&'a Model> {
    let fault = |cause: &str, remedy: &str| Err(Error::input(format!("instance {index} {cause}"), remedy));
    let is_sound = |map: &DAffine3| map.is_finite() && (1e-36..1e36).contains(&map.matrix3.determinant());
    match models.get(instance.model) {
        None => fault("names no model", "count models from 0"),
        Some(_) if !is_sound(&instance.transform) => fault("is mirrored, flat or nowhere", "give it a positive scale"),
        Some(_) if !(instance.offset + instance.speed).is_finite() => fault("has no time", "give it finite numbers"),
        Some(model) if instance.clip >= Some(model.animation().map_or(0, |animation| animation.clips().len())) => {
            fault("names no clip of its model", "count clips from 0")
        }
        Some(model) => Ok(model),
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (models, instances) = (&self.models.len(), &self.instances.len());
        f.debug_struct("Scene").field("models", models).field("instances", instances).finish_non_exhaustive()
    }
}
