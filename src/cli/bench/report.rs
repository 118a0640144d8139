//! A benchmark's results, as a table, as JSON or as a plot.

use std::fs;
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value};
use shellvox::{ByteSize, DeviceInfo, Error, FrameStats, Picture, Result};

use super::check::{Check, Fault, worst_db};
use super::flight::Streaming;
use super::sweep::{Quantity, Step};
use super::{Stage, plot};
use crate::cli::console;

/// JSON has no infinity, so equal pictures get this.
const EQUAL_DB: f64 = 150.0;

#[derive(Serialize)]
pub struct Row {
    pub scene: String,
    pub pipeline: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sweep: Option<Step>,
    backend: &'static str,
    size: [u32; 2],
    step: f32,
    /// Of the first model.
    triangles: usize,
    instances: usize,
    /// The fewest in any timed frame.
    instances_in_view: u32,
    /// The share of the first frame's pixels that are at least half opaque.
    coverage: Option<f64>,
    frames: usize,
    pub median_ms: f64,
    p99_ms: f64,
    /// The median from the call to the finished picture on the device, by the host's clock.
    wall_ms: f64,
    stages_ms: Map<String, Value>,
    mrays_per_s: f64,
    device_bytes: u64,
    /// The worst of the checked frames against `full`.
    psnr_db: Option<f64>,
    /// The share of all timed pixels that were drawn from an ancestor.
    ancestor_share: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    streaming: Option<Streaming>,
    #[serde(skip)]
    fault: Option<Fault>,
}

/// The value that `share` of the values do not exceed.
fn percentile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[((share * values.len() as f64).ceil() as usize).clamp(1, values.len()) - 1]
}

impl Row {
    /// There must be at least one frame.
    pub fn new(stage: &Stage, frames: &[FrameStats], [frame_ms, wall_ms]: [&[f64]; 2], checks: &[Check]) -> Self {
        let size = stage.settings.size;
        let pixels = f64::from(size[0]) * f64::from(size[1]);
        let median_ms = percentile(frame_ms.iter().copied(), 0.5);
        let stages = frames[0].stages_ms().enumerate().map(|(index, (name, _))| {
            let times = frames.iter().filter_map(|frame| frame.stages_ms().nth(index)).map(|(_, ms)| ms);
            (name.to_owned(), percentile(times, 0.5).into())
        });
        Self {
            scene: stage.name.clone(),
            pipeline: format!("{:?}", stage.settings.pipeline).to_lowercase(),
            sweep: stage.step,
            backend: stage.renderer.device().backend,
            size,
            step: stage.settings.step,
            triangles: stage.input.model().animation().map_or(0, |animation| animation.rest().triangles().len()),
            instances: stage.input.scene.instances().len(),
            instances_in_view: frames.iter().map(|frame| frame.instances).min().unwrap_or(0),
            coverage: None,
            frames: frames.len(),
            median_ms,
            p99_ms: percentile(frame_ms.iter().copied(), 0.99),
            wall_ms: percentile(wall_ms.iter().copied(), 0.5),
            stages_ms: stages.collect(),
            mrays_per_s: pixels / median_ms / 1e3,
            device_bytes: frames.iter().map(|frame| frame.device_bytes).max().unwrap_or(0),
            streaming: None,
            fault: Fault::of(checks),
            psnr_db: worst_db(checks).map(|psnr| if psnr > EQUAL_DB { EQUAL_DB } else { psnr }),
            ancestor_share: frames.iter().map(|frame| frame.ancestor_rays as f64).sum::<f64>()
                / pixels
                / frames.len() as f64,
        }
    }

    pub fn with_coverage(self, picture: &Picture) -> Self {
        let covered = picture.pixels().iter().filter(|pixel| pixel[3] >= 0.5).count();
        Self { coverage: Some(covered as f64 / picture.pixels().len() as f64), ..self }
    }

    pub fn with_streaming(self, streaming: Streaming) -> Self {
        Self { streaming: Some(streaming), ..self }
    }

    /// Each cell of the table, with its heading.
    fn cells(&self) -> Vec<(&str, String)> {
        let (ms, percent) = (|ms: f64| format!("{ms:.3}"), |share: f64| format!("{:.1}%", 100.0 * share));
        let mut cells = vec![("scene", self.scene.clone()), ("pipeline", self.pipeline.clone())];
        let is_listed = |step: &Step| matches!(step.quantity, Quantity::Resolution | Quantity::Cache);
        cells.extend(self.sweep.filter(is_listed).map(|step| (step.quantity.label(), step.quantity.text(step.value))));
        cells.extend([
            ("size", format!("{}x{}", self.size[0], self.size[1])),
            ("triangles", self.triangles.to_string()),
            ("in view", self.instances_in_view.to_string()),
            ("median ms", ms(self.median_ms)),
            ("p99", ms(self.p99_ms)),
            ("wall", ms(self.wall_ms)),
        ]);
        cells.extend(self.stages_ms.iter().map(|(name, own)| (&**name, ms(own.as_f64().unwrap_or_default()))));
        cells.extend([
            ("covered", self.coverage.map_or("-".to_owned(), percent)),
            ("ancestors", percent(self.ancestor_share)),
            ("dB to full", self.psnr_db.map_or("-".to_owned(), |psnr| format!("{psnr:.0}"))),
            ("memory", ByteSize(self.device_bytes).to_string()),
        ]);
        cells
    }

    /// A sweep of the cache is meant to show what a small one costs.
    fn fault(&self) -> Option<Fault> {
        let is_starved = self.ancestor_share > 0.0 && self.sweep.is_some_and(|step| step.quantity == Quantity::Cache);
        self.fault.filter(|&fault| fault == Fault::Blank || !is_starved)
    }
}

#[derive(Serialize)]
pub struct Report {
    device: String,
    driver: String,
    version: &'static str,
    results: Vec<Row>,
}

impl Report {
    pub fn new(device: DeviceInfo, results: Vec<Row>) -> Self {
        Self { device: device.name, driver: device.driver, version: env!("CARGO_PKG_VERSION"), results }
    }

    fn title(&self) -> String {
        format!("shellvox {} on {}, driver {}", self.version, self.device, self.driver)
    }

    fn json(&self) -> String {
        format!("{:#}", serde_json::json!(self))
    }

    fn table(&self) -> String {
        let headings =
            self.results.iter().take(1).map(|row| row.cells().into_iter().map(|cell| cell.0.to_owned()).collect());
        let rows = self.results.iter().map(|row| row.cells().into_iter().map(|cell| cell.1).collect());
        let lines: Vec<Vec<String>> = headings.chain(rows).collect();
        let padded = |(column, cell): (usize, &String)| {
            let width = lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
            if column < 2 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        };
        let lines = lines.iter().map(|line| line.iter().enumerate().map(padded).collect::<Vec<_>>().join("  "));
        let flights =
            self.results.iter().filter_map(|row| Some(format!("{}:\n{}", row.scene, row.streaming.as_ref()?)));
        [self.title()].into_iter().chain(lines).chain(flights).collect::<Vec<_>>().join("\n")
    }

    pub fn print(&self, json: bool) -> Result<()> {
        console::print(if json { self.json() } else { self.table() })
    }

    /// Writes the JSON, and the plot beside it.
    pub fn save(&self, path: &Path) -> Result<()> {
        let plot = plot::svg(&self.title(), &self.results)
            .map_err(|error| Error::resource(format!("cannot draw the plot: {error}"), "report a bug"))?;
        [(path.to_owned(), self.json() + "\n"), (path.with_extension("svg"), plot)].iter().try_for_each(
            |(path, text)| {
                shellvox::InputGuard::check(path)?;
                let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, text));
                written.map_err(|error| {
                    Error::resource(format!("cannot write it: {error}"), "choose another place").in_file(path)
                })
            },
        )
    }

    /// Fails if a timed picture was wrong.
    pub fn check(&self) -> Result<()> {
        let Some((row, fault)) = self.results.iter().find_map(|row| Some((row, row.fault()?))) else { return Ok(()) };
        let (cause, remedy) = fault.cause_and_remedy();
        Err(Error::resource(format!("the timed pictures of {} {cause}, so their times mean little", row.scene), remedy))
    }
}
