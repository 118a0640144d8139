//! `shellvox bench`.

mod check;
mod cycle;
mod flight;
mod plot;
mod report;
mod route;
mod row;
mod sweep;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use clap::builder::PossibleValuesParser;
use shellvox::options::Options;
use shellvox::{
    Builtin, Camera, CameraOptions, DeviceInfo, DeviceOptions, Error, ModelFiles, Renderer, Result, Settings,
};

use self::report::Report;
use self::row::Row;
use self::sweep::{Quantity, Step, Sweep};
use super::flags::input::{Input, has_extension};
use super::flags::options::{Flags, Selection};

/// A benchmark has its own list of pipelines.
struct Timed;

impl Selection for Timed {
    type Of = Settings;

    fn takes(name: &str) -> bool {
        name != "pipeline"
    }
}

fn pipelines() -> PossibleValuesParser {
    PossibleValuesParser::new(Settings::option("pipeline").into_iter().flat_map(|option| &option.info.choices))
}

#[derive(Args)]
pub struct Bench {
    /// Built-in scenes (scan, cloud, koi, ring, ring-fur, shoal, school, swarm, swarm-fins, swarm-million), a
    /// scene.toml, or a voxel file to go with --mesh.
    #[arg(default_values = ["ring", "ring-fur", "koi"])]
    scenes: Vec<PathBuf>,
    /// The pipelines to time, with commas between them.
    #[arg(long, value_delimiter = ',', default_value = "walk", value_parser = pipelines())]
    pipeline: Vec<String>,
    /// Time streaming: fly from the whole model to single voxels with an empty cache, then cut to other views.
    #[arg(long)]
    flight: bool,
    /// How many frames to time [default: 200 on a GPU, 12 on the CPU; five times as many in a flight].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// Time each value of triangles, resolution, size, instances or cache, as in size=720,1080. A size is a height.
    #[arg(long, value_name = "WHAT[=VALUES]")]
    sweep: Option<Sweep>,
    /// Save the results as this .json file, and a plot of them as an .svg beside it.
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// Print JSON in place of the table.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: Flags<ModelFiles>,
    #[command(flatten)]
    picture: Flags<Timed>,
    #[command(flatten)]
    camera: Flags<CameraOptions>,
    #[command(flatten)]
    device: Flags<DeviceOptions>,
}

/// A scene that is ready to be timed.
struct Workload {
    name: String,
    step: Option<Step>,
    input: Input,
    renderer: Renderer,
    camera: Camera,
    settings: Settings,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        if self.flight && self.pipeline.len() > 1 {
            return Err(Error::input("a flight starts from an empty cache", "give it one --pipeline"));
        }
        if let Some(path) = self.output.as_ref().filter(|path| !has_extension(path, &["json"])) {
            return Err(Error::input("the results are saved as JSON", "end the name in .json").in_file(path));
        }
        let mut rows: Vec<Row> = Vec::new();
        let mut device: Option<DeviceInfo> = None;
        let steps = self.sweep.as_ref().map_or(vec![None], |sweep| sweep.0.iter().copied().map(Some).collect());
        for (scene, &step) in self.scenes.iter().flat_map(|scene| steps.iter().map(move |step| (scene, step))) {
            let opened = Instant::now();
            let mut workload = self.prepare(scene, step)?;
            let default = if workload.renderer.device().backend == "cpu" { 12 } else { 200 };
            for pipeline in &self.pipeline {
                workload.settings.set("pipeline", pipeline)?;
                rows.push(match self.flight {
                    true => flight::time(&mut workload, self.count.unwrap_or(5 * default), opened)?,
                    false => cycle::time(&mut workload, self.count.unwrap_or(default))?,
                });
            }
            device = Some(workload.renderer.device().clone());
        }
        let Some(report) = device.map(|device| Report::new(device, rows)) else { return Ok(()) };
        report.print(self.json)?;
        self.output.iter().try_for_each(|path| report.save(path))?;
        report.check()
    }

    fn prepare(&self, scene: &Path, step: Option<Step>) -> Result<Workload> {
        let name = scene.display().to_string();
        log::info!("preparing {name}");
        let swept = |quantity| step.filter(|step| step.quantity == quantity).map(|step| step.value);
        let is_folder = scene.is_dir() && Builtin::named(&name).is_err();
        let is_name = scene.extension().is_none() && !name.starts_with("builtin:") && !is_folder;
        let mut files = self.model.files(&if is_name { format!("builtin:{name}").into() } else { scene.to_owned() })?;
        files.triangles = swept(Quantity::Triangles).map(|count| count as usize);
        files.resolution = swept(Quantity::Resolution).map(|side| side as u32).or(files.resolution);
        let mut options = self.device.options()?;
        options.cache_bytes = swept(Quantity::Cache).or(options.cache_bytes);
        let camera = self.camera.options()?;

        let mut input = Input::open(&files)?;
        let mut base = input.builtin.as_ref().map(Builtin::settings).unwrap_or_default();
        base.samples = 1;
        base.step = base.step.min(input.scene.settings().step);
        if let Some(count) = swept(Quantity::Instances) {
            input = Input { scene: sweep::crowd(input.model(), count as usize)?, builtin: None };
        }
        let mut settings = self.picture.settings(base, &input.scene, camera.up)?;
        if self.flight && settings.samples != 1 {
            return Err(Error::input("a flight draws one sample a pixel", "leave out --samples"));
        }
        settings.posed_occlusion &= settings.samples != 1;
        if let Some(height) = swept(Quantity::Size) {
            let [wide, high] = settings.size.map(u64::from);
            settings.size = [(height * wide).div_ceil(high).try_into().unwrap_or(u32::MAX), height as u32];
        }
        let camera = camera.camera(&input.scene, 0.0, settings.size)?;
        let renderer = Renderer::new(options, &input.scene)?;
        Ok(Workload { name, step, input, renderer, camera, settings })
    }
}
