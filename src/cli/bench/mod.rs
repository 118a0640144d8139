//! `shellvox bench`.

mod cycle;
mod flight;
mod report;
mod route;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use shellvox::{Builtin, Camera, DeviceInfo, Error, Renderer, Result, Settings};

use self::report::{Report, Row};
use super::input::{Input, InputFlags};
use super::view_flags::{CameraFlags, DeviceFlags, PictureFlags, PipelineName};

#[derive(Args)]
pub struct Bench {
    /// Built-in scenes (ring, ring-fur, koi, school, swarm), a scene.toml, or a voxel file to go with --mesh.
    #[arg(default_values = ["ring", "ring-fur", "koi"])]
    scenes: Vec<PathBuf>,
    /// The pipelines to time, with commas between them.
    #[arg(long, value_delimiter = ',', default_value = "walk")]
    pipeline: Vec<PipelineName>,
    /// Time streaming: fly from the whole model to single voxels with an empty cache, then cut to other views.
    #[arg(long)]
    flight: bool,
    /// How many frames to time [default: 200 on a GPU, 12 on the CPU; five times as many in a flight].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    /// Print JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    picture: PictureFlags,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

/// A scene that is ready to be timed.
struct Stage {
    name: String,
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
        let mut rows: Vec<Row> = Vec::new();
        let mut device: Option<DeviceInfo> = None;
        for scene in &self.scenes {
            let opened = Instant::now();
            let mut stage = self.prepare(scene)?;
            let usual = if stage.renderer.device().backend == "cpu" { 12 } else { 200 };
            for &pipeline in &self.pipeline {
                stage.settings.pipeline = pipeline.into();
                rows.push(match self.flight {
                    true => flight::time(&mut stage, self.count.unwrap_or(5 * usual), opened)?,
                    false => cycle::time(&mut stage, self.count.unwrap_or(usual))?,
                });
            }
            device = Some(stage.renderer.device().clone());
        }
        device.map_or(Ok(()), |device| Report::new(device, rows).print(self.json))
    }

    fn prepare(&self, scene: &Path) -> Result<Stage> {
        let name = scene.display().to_string();
        log::info!("preparing {name}");
        let is_name = scene.extension().is_none() && !name.starts_with("builtin:");
        let input = self.input.open(&if is_name { format!("builtin:{name}").into() } else { scene.to_owned() })?;
        let settings = self.picture.apply(
            input.builtin.as_ref().map(Builtin::settings).unwrap_or_default(),
            &input.scene,
            &self.camera,
        );
        let camera = self.camera.camera(&input, 0.0, settings.size)?;
        let renderer = Renderer::new(self.device.options(), &input.scene)?;
        Ok(Stage { name, input, renderer, camera, settings })
    }
}
