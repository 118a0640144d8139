//! `--bench`.

use serde_json::json;
use shellvox::Result;

use crate::cli::console;
use crate::viewer::{Document, Start, bench};

pub fn print(document: Document, start: Start, count: u32) -> Result<()> {
    let (model, device) = (document.source.title(), document.device.clone());
    let front_ends = bench::time(document, &start, count)?;
    let report = json!({ "model": model, "device": device, "size": start.settings.size, "front_ends": front_ends });
    console::print(format!("{report:#}"))
}
