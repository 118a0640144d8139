//! `--bench`.

use serde_json::json;
use shellvox::Result;

use crate::cli::console;
use crate::viewer::{Stage, Start, bench};

pub fn print(stage: Stage, start: Start, count: u32) -> Result<()> {
    let (model, device) = (stage.source.title(), stage.device.clone());
    let front_ends = bench::time(stage, &start, count)?;
    let report = json!({ "model": model, "device": device, "size": start.settings.size, "front_ends": front_ends });
    console::print(format!("{report:#}"))
}
