//! What the comparisons with other renderers share: their flags, and a built-in scene as both sides can draw it.

use clap::Args;
use shellvox::{Backend, Builtin, Camera, Model, Renderer, Scene, Settings, Shading};

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Args)]
pub struct Options {
    /// Voxels along each model, instead of its usual number.
    #[arg(long)]
    resolution: Option<u32>,
    /// Of a 16:9 picture.
    #[arg(long, default_value_t = 1080, value_parser = clap::value_parser!(u32).range(9..=4320))]
    height: u32,
    /// Frames to time.
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=2000))]
    pub count: u32,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A scene at its finest level, unlit, with one sample a pixel. The peers have neither mips nor lights.
pub struct Workload {
    pub model: Model,
    pub camera: Camera,
    pub settings: Settings,
    pub renderer: Renderer,
}

impl Options {
    pub fn builtin(&self, name: &str) -> Outcome<Builtin> {
        let builtin = Builtin::named(name)?;
        Ok(self.resolution.map_or(Ok(builtin), |resolution| builtin.with_resolution(resolution))?)
    }

    pub fn workload(&self, builtin: Builtin) -> Outcome<Workload> {
        let (model, mut settings) = (builtin.model()?, builtin.settings());
        settings.size = [self.height * 16 / 9, self.height];
        settings.samples = 1;
        settings.level = Some(0);
        settings.shading = Shading::Unlit;
        let renderer = Renderer::new(Backend::Auto, &Scene::single(model.clone()))?;
        Ok(Workload { model, camera: builtin.camera(), settings, renderer })
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
