//! A benchmark's results, as a table or as JSON.

use serde::Serialize;
use serde_json::{Map, Value};
use shellvox::{ByteSize, DeviceInfo, Error, FrameStats, Picture, Result};

use super::Stage;
use super::flight::Streaming;
use crate::cli::console;

/// Two pictures match at this many decibels.
const MATCH_DB: f64 = 45.0;
/// JSON has no infinity, so equal pictures get this.
const EQUAL_DB: f64 = 150.0;

#[derive(Serialize)]
pub struct Row {
    scene: String,
    pipeline: String,
    backend: &'static str,
    size: [u32; 2],
    /// Of the first model.
    triangles: usize,
    instances: usize,
    /// The fewest in any timed frame.
    instances_in_view: u32,
    /// The share of the first frame's pixels that are at least half opaque.
    coverage: Option<f64>,
    frames: usize,
    median_ms: f64,
    p99_ms: f64,
    stages_ms: Map<String, Value>,
    mrays_per_s: f64,
    device_bytes: u64,
    /// The worst of the checked frames against `full`.
    psnr_db: Option<f64>,
    /// The share of all timed pixels that were drawn from an ancestor.
    ancestor_share: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    streaming: Option<Streaming>,
}

/// The value that `share` of the values do not exceed.
fn percentile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[((share * values.len() as f64).ceil() as usize).clamp(1, values.len()) - 1]
}

impl Row {
    /// There must be at least one frame. `checks` are the decibels of the pictures that were compared.
    pub fn new(stage: &Stage, frames: &[FrameStats], frame_ms: &[f64], checks: &[f64]) -> Self {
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
            backend: stage.renderer.device().backend,
            size,
            triangles: stage.input.model().animation().map_or(0, |animation| animation.rest().triangles().len()),
            instances: stage.input.scene.instances().len(),
            instances_in_view: frames.iter().map(|frame| frame.instances).min().unwrap_or(0),
            coverage: None,
            frames: frames.len(),
            median_ms,
            p99_ms: percentile(frame_ms.iter().copied(), 0.99),
            stages_ms: stages.collect(),
            mrays_per_s: pixels / median_ms / 1e3,
            device_bytes: frames.iter().map(|frame| frame.device_bytes).max().unwrap_or(0),
            streaming: None,
            psnr_db: checks
                .iter()
                .copied()
                .reduce(|a, b| if a.is_nan() || a < b { a } else { b })
                .map(|psnr| if psnr > EQUAL_DB { EQUAL_DB } else { psnr }),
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

    fn lines(&self) -> String {
        let Self { scene, pipeline, size: [width, height], median_ms, p99_ms, mrays_per_s, .. } = self;
        let stages = self.stages_ms.iter().map(|(name, ms)| format!("{name} {:.3}", ms.as_f64().unwrap_or_default()));
        let psnr = self.psnr_db.map_or("not compared".to_owned(), |psnr| format!("{psnr:.1} dB against full"));
        let crowd = self.coverage.filter(|_| self.instances > 1).map_or(String::new(), |share| {
            let (seen, all) = (self.instances_in_view, self.instances);
            format!("\n  {seen} of {all} instances in view, covering {:.0}% of the picture", 100.0 * share)
        });
        format!(
            "{scene}, {pipeline}, {width}x{height}: median {median_ms:.3} ms, p99 {p99_ms:.3} ms, {mrays_per_s:.0} Mrays/s\n  \
             {}\n  {psnr}, {:.3}% of pixels from an ancestor, {} on the device{crowd}{}",
            stages.collect::<Vec<_>>().join(", "),
            100.0 * self.ancestor_share,
            ByteSize(self.device_bytes),
            self.streaming.as_ref().map_or(String::new(), |streaming| format!("\n{streaming}")),
        )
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

    /// Prints the results, and fails if a timed picture was wrong.
    pub fn print(&self, json: bool) -> Result<()> {
        if json {
            console::print(format!("{:#}", serde_json::json!(self)))?;
        } else {
            console::print(format!("shellvox {} on {}, driver {}", self.version, self.device, self.driver))?;
            self.results.iter().try_for_each(|row| console::print(row.lines()))?;
        }
        match self.results.iter().find(|row| !row.psnr_db.is_none_or(|psnr| psnr >= MATCH_DB)) {
            Some(row) => Err(Error::resource(
                format!("the timed pictures of {} do not match `full`, so their times mean little", row.scene),
                "raise --cache if pixels came from an ancestor, and otherwise report a bug",
            )),
            None => Ok(()),
        }
    }
}
