//! Results go to standard output. Warnings and progress go to standard error, as a bar on a terminal
//! and as plain lines in a pipe.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use log::{Level, LevelFilter, Log, Metadata, Record};
use shellvox::{Error, Result};

use super::flags::options::spelt_as_flags;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

struct Console;

impl Log for Console {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("shellvox")
    }

    fn log(&self, record: &Record) {
        let prefix = match record.level() {
            Level::Error => "error: ",
            Level::Warn => "warning: ",
            _ => "",
        };
        if self.enabled(record.metadata()) {
            let text = record.args().to_string();
            // An error has its flags already.
            let text = if record.level() == Level::Error { text } else { spelt_as_flags(&text) };
            // There is nowhere left to report a closed standard error.
            BARS.suspend(|| writeln!(io::stderr(), "{prefix}{text}").ok());
        }
    }

    fn flush(&self) {}
}

pub fn install(verbose: bool) {
    if log::set_logger(&Console).is_ok() {
        log::set_max_level(if verbose { LevelFilter::Debug } else { LevelFilter::Info });
    }
}

/// Prints a result. A reader that has stopped listening, such as `head`, is no error.
pub fn print(line: impl Display) -> Result<()> {
    match BARS.suspend(|| writeln!(io::stdout(), "{line}")) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::resource(format!("cannot write to standard output: {error}"), "check where it is redirected"))
        }
        _ => Ok(()),
    }
}

/// How far a job has come. In a pipe it prints a line for each tenth.
pub struct Progress {
    job: &'static str,
    bar: ProgressBar,
    tenths: AtomicU64,
}

impl Progress {
    pub fn new(job: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
        let bar = ProgressBar::no_length().with_message(job).with_finish(ProgressFinish::AndClear);
        Self {
            job,
            bar: BARS.add(bar.with_style(style.unwrap_or(ProgressStyle::default_bar()))),
            tenths: AtomicU64::new(0),
        }
    }

    /// `share` runs from 0 to 1.
    pub fn set_share(&self, share: f64) {
        const STEPS: u64 = 10_000;
        self.set((share * STEPS as f64) as u64, STEPS);
    }

    pub fn set(&self, done: u64, total: u64) {
        self.bar.set_length(total);
        self.bar.set_position(done);
        let tenths = 10 * done / total.max(1);
        if !io::stderr().is_terminal() && total > 1 && self.tenths.fetch_max(tenths, Ordering::Relaxed) < tenths {
            log::info!("{}: {}%", self.job, 100 * done / total);
        }
    }
}
