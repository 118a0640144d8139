//! What the viewer shows, and where it comes from.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shellvox::{Appearance, Camera, DeviceOptions, Model, Renderer, Result, Scene, Settings, Style};

/// The files and flags behind a model. The command line implements this.
pub trait Source: Send + Sync {
    fn open(self: Arc<Self>) -> Result<Stage>;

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

/// Gives the camera that frames a model in a picture of some size.
type Home = Box<dyn Fn([u32; 2]) -> Result<Camera> + Send + Sync>;

/// A model on a device. Sessions share it and its look, and take turns with its renderer.
pub struct Stage {
    pub source: Arc<dyn Source>,
    /// As it was opened.
    pub model: Model,
    pub home: Home,
    /// The name of the GPU or the processor.
    pub device: String,
    renderer: Mutex<Renderer>,
    appearance: Mutex<Appearance>,
}

impl Stage {
    pub fn new(source: Arc<dyn Source>, model: Model, device: DeviceOptions, home: Home) -> Result<Self> {
        home(Settings::default().size)?;
        let renderer = Renderer::new(device, &Scene::single(model.clone()))?;
        let (device, appearance) = (renderer.device().name.clone(), Mutex::new(model.volume().appearance().clone()));
        Ok(Self { source, model, home, device, renderer: Mutex::new(renderer), appearance })
    }

    pub fn appearance(&self) -> Appearance {
        self.appearance.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_appearance(&self, wanted: &Appearance) -> Result<()> {
        let model = self.model.with_appearance(wanted)?;
        let (appearance, mut renderer) = (model.volume().appearance().clone(), self.renderer());
        renderer.set_scene(&Scene::single(model))?;
        *self.appearance.lock().unwrap_or_else(PoisonError::into_inner) = appearance;
        Ok(())
    }

    /// The presets, after the user's own function if there is one.
    pub fn styles(&self) -> impl Iterator<Item = &Style> {
        let own = self.model.volume().appearance().style.iter().filter(|style| !Style::PRESETS.contains(style));
        own.chain(Style::PRESETS)
    }

    pub fn renderer(&self) -> MutexGuard<'_, Renderer> {
        self.renderer.lock().unwrap_or_else(PoisonError::into_inner)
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
