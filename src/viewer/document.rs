//! What the viewer shows, and where it comes from.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shellvox::{
    Animation, Appearance, Camera, CameraOptions, DeviceOptions, Model, Part, Renderer, Result, Scene, Settings, Style,
};
use tokio::sync::watch;

/// The files and flags behind a model. The command line implements this.
pub trait Source: Send + Sync {
    fn open(self: Arc<Self>) -> Result<Document>;

    /// Whether it is a scene file, which takes no flags on how its models are made.
    fn is_scene(&self) -> bool;

    /// A short name for a title bar.
    fn title(&self) -> String;

    /// The words after `shellvox render` that open the same model on the same device, whatever its look.
    fn arguments(&self) -> Vec<String>;

    /// The source with these files in place of its volume, its mesh or both.
    fn with_files(&self, files: &[PathBuf]) -> Result<Arc<dyn Source>>;

    /// The folders that hold its files, as absolute paths.
    fn folders(&self) -> Vec<PathBuf>;

    /// Whether a file in one of those folders may be part of the model.
    fn uses(&self, file: &Path) -> bool;
}

/// A scene on a device. Sessions share it, and its first model's look, clip and parts, and take turns with its
/// renderer.
pub struct Document {
    pub source: Arc<dyn Source>,
    /// As it was opened.
    pub opened: Scene,
    camera: CameraOptions,
    /// The name of the GPU or the processor.
    pub device: String,
    renderer: Mutex<Renderer>,
    scene: watch::Sender<Arc<Scene>>,
}

impl Document {
    pub fn new(source: Arc<dyn Source>, opened: Scene, device: DeviceOptions, camera: CameraOptions) -> Result<Self> {
        camera.camera(&opened, 0.0, Settings::default().size)?;
        let renderer = Renderer::new(device, &opened)?;
        let device = renderer.device().name.clone();
        let scene = watch::Sender::new(Arc::new(opened.clone()));
        Ok(Self { source, opened, camera, device, renderer: Mutex::new(renderer), scene })
    }

    /// The camera that frames the scene as it is now, at a time and in a picture of some size.
    pub fn home(&self, time: f64, size: [u32; 2]) -> Result<Camera> {
        self.camera.camera(&self.scene(), time, size)
    }

    /// Whether that is a camera of the scene's or of a rig's, which may move.
    pub fn has_leading_camera(&self) -> bool {
        matches!(self.camera.leading(&self.opened, 0.0, [1, 1]), Ok(Some(_)))
    }

    /// The first model, as it was opened.
    pub fn model(&self) -> &Model {
        &self.opened.models()[0]
    }

    /// As it is now.
    pub fn scene(&self) -> Arc<Scene> {
        self.scene.borrow().clone()
    }

    /// Tells of every later change, whichever session makes it.
    pub fn changes(&self) -> watch::Receiver<Arc<Scene>> {
        self.scene.subscribe()
    }

    pub fn appearance(&self) -> Appearance {
        self.scene().models()[0].volume().appearance().clone()
    }

    pub fn clip(&self) -> Option<usize> {
        self.scene().models()[0].animation()?.clip()
    }

    /// The first model's. A volume that cannot be read has none, and its frames say why.
    pub fn parts(&self) -> Vec<Part> {
        self.scene().models()[0].parts().unwrap_or_default()
    }

    pub fn hidden(&self) -> Vec<Part> {
        self.scene().models()[0].hidden().to_vec()
    }

    /// Shows what `change` makes of the first model as it is now.
    pub fn change(&self, change: impl FnOnce(Model) -> Result<Model>) -> Result<()> {
        let (mut renderer, old) = (self.renderer(), self.scene());
        let scene = old.with_first_model(change(old.models()[0].clone())?)?;
        renderer.set_scene(&scene)?;
        self.scene.send_replace(Arc::new(scene));
        Ok(())
    }

    pub fn restyle(&self, appearance: &Appearance) -> Result<()> {
        self.change(|model| {
            if model.volume().appearance().style != Some(Style::Labels) || appearance.style == Some(Style::Labels) {
                return model.with_appearance(appearance);
            }
            // That look may have made labels of the values, so another starts from the model as it was opened.
            with_clip_of(&model, self.model().clone())?.with_appearance(appearance)?.with_hidden(model.hidden())
        })
    }

    /// Makes the changes that the user has made to an earlier version of the model.
    pub fn adopt_changes(&self, earlier: &Self) -> Result<()> {
        let opened = earlier.model();
        if earlier.clip() != opened.animation().and_then(Animation::clip) {
            self.change(|model| with_clip_of(&earlier.scene().models()[0], model))?;
        }
        if earlier.appearance() != *opened.volume().appearance() {
            self.restyle(&earlier.appearance())?;
        }
        if earlier.hidden() != opened.hidden() {
            self.change(|model| model.with_hidden(&earlier.hidden()))?;
        }
        Ok(())
    }

    /// The presets, after the user's own function if there is one.
    pub fn styles(&self) -> impl Iterator<Item = &Style> {
        let custom = self.model().volume().appearance().style.iter().filter(|style| !Style::PRESETS.contains(style));
        custom.chain(Style::PRESETS)
    }

    /// The scene does not change while this is held.
    pub fn renderer(&self) -> MutexGuard<'_, Renderer> {
        self.renderer.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `model` with the clip that `other` plays, if it has one of that name.
fn with_clip_of(other: &Model, model: Model) -> Result<Model> {
    let name = other.animation().and_then(|animation| Some(&animation.clips()[animation.clip()?].name));
    match name.filter(|name| model.animation().is_some_and(|animation| animation.find_clip(name).is_ok())) {
        Some(name) => model.with_clip(name),
        None => Ok(model),
    }
}

/// How each session begins.
#[derive(Clone)]
pub struct Start {
    pub settings: Settings,
    pub background: [u8; 3],
    pub frame: f64,
    pub playing: bool,
}
