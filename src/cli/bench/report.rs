//! A benchmark's results, as a table, as JSON or as a plot.

use std::fs;
use std::path::Path;

use serde::Serialize;
use shellvox::{DeviceInfo, Error, Result};

use super::plot;
use super::row::Row;
use crate::cli::console;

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
