//! The figures of one benchmark.

use serde::Serialize;
use serde_json::{Map, Value};
use shellvox::{ByteSize, FrameStats, Picture};

use super::Workload;
use super::check::{Check, Fault, worst_db};
use super::sweep::{Quantity, Step};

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
    pub streaming: Option<Streaming>,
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
    pub fn new(workload: &Workload, frames: &[FrameStats], [frame_ms, wall_ms]: [&[f64]; 2], checks: &[Check]) -> Self {
        let size = workload.settings.size;
        let pixels = f64::from(size[0]) * f64::from(size[1]);
        let median_ms = percentile(frame_ms.iter().copied(), 0.5);
        let stages = frames[0].stages_ms().enumerate().map(|(index, (name, _))| {
            let times = frames.iter().filter_map(|frame| frame.stages_ms().nth(index)).map(|(_, ms)| ms);
            (name.to_owned(), percentile(times, 0.5).into())
        });
        Self {
            scene: workload.name.clone(),
            pipeline: format!("{:?}", workload.settings.pipeline).to_lowercase(),
            sweep: workload.step,
            backend: workload.renderer.device().backend,
            size,
            step: workload.settings.step,
            triangles: workload.input.model().animation().map_or(0, |animation| animation.rest().triangles().len()),
            instances: workload.input.scene.instances().len(),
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
    pub fn cells(&self) -> Vec<(&str, String)> {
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
        cells.extend(self.stages_ms.iter().map(|(name, time)| (&**name, ms(time.as_f64().unwrap_or_default()))));
        cells.extend([
            ("covered", self.coverage.map_or("-".to_owned(), percent)),
            ("ancestors", percent(self.ancestor_share)),
            ("dB to full", self.psnr_db.map_or("-".to_owned(), |psnr| format!("{psnr:.0}"))),
            ("memory", ByteSize(self.device_bytes).to_string()),
        ]);
        cells
    }

    /// A sweep of the cache is meant to show what a small one costs.
    pub fn fault(&self) -> Option<Fault> {
        let is_starved = self.ancestor_share > 0.0 && self.sweep.is_some_and(|step| step.quantity == Quantity::Cache);
        self.fault.filter(|&fault| fault == Fault::Blank || !is_starved)
    }
}

/// What a flight reports besides its frames' times.
#[derive(Serialize)]
pub struct Streaming {
    /// From opening the volume to having a picture on the host.
    pub first_picture_s: f64,
    /// For each cut, the time until no pixel came from an ancestor; null if that never happened.
    pub cuts_ms: Vec<Option<f64>>,
    /// The bricks that entered the cache, and their bytes there, per second while cuts were being sharpened.
    pub bricks_per_s: f64,
    pub gigabytes_per_s: f64,
    /// The most memory that the process has had, where the system tells.
    pub peak_host_bytes: Option<u64>,
}

impl std::fmt::Display for Streaming {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { first_picture_s, bricks_per_s, gigabytes_per_s, .. } = self;
        let cuts: Vec<_> =
            self.cuts_ms.iter().map(|cut| cut.map_or("never".to_owned(), |ms| format!("{ms:.0}"))).collect();
        writeln!(f, "  first picture after {first_picture_s:.2} s; sharp after cuts in {} ms", cuts.join(", "))?;
        let memory = self.peak_host_bytes.map_or("unknown".to_owned(), |bytes| ByteSize(bytes).to_string());
        write!(f, "  {bricks_per_s:.0} bricks/s, {gigabytes_per_s:.2} GB/s; peak host memory {memory}")
    }
}
