//! What a render farm needs: a share of the frames, no work done twice, and a clean stop.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use clap::Args;
use shellvox::{Error, InputGuard, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// The signal that asked for a stop, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Farm")]
pub struct FarmFlags {
    /// Do the I-th of N shares of the files, counted from 1. Each share is a run of them.
    #[arg(long, value_name = "I/N", value_parser = chunk)]
    chunk: Option<[u32; 2]>,
    /// Leave out the files that exist. A file only gets its name when it is whole.
    #[arg(long)]
    skip_existing: bool,
}

fn chunk(text: &str) -> Result<[u32; 2], &'static str> {
    let parsed = text.split_once('/').and_then(|(index, count)| Some([index.parse().ok()?, count.parse().ok()?]));
    parsed.filter(|&[index, count]| (1..=count).contains(&index)).ok_or("write a share such as 3/8, counted from 1")
}

impl FarmFlags {
    pub fn is_chunked(&self) -> bool {
        self.chunk.is_some_and(|[_, count]| count > 1)
    }

    /// The jobs that are left to this process, of which each writes one file. None may be an input.
    pub fn share<T>(&self, mut jobs: Vec<T>, path: impl Fn(&T) -> &Path) -> Result<Vec<T>> {
        jobs.iter().try_for_each(|job| InputGuard::check(path(job)))?;
        let [index, count] = self.chunk.unwrap_or([1, 1]).map(|number| number as usize);
        let mut share: Vec<T> = jobs.drain(jobs.len() * (index - 1) / count..jobs.len() * index / count).collect();
        let shared = share.len();
        // A farm's scheduler may make an empty file to claim a frame.
        let is_done = |path: &Path| path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        share.retain(|job| !(self.skip_existing && is_done(path(job))));
        if share.len() < shared {
            log::info!("{} of {shared} files exist already", shared - share.len());
        } else if shared == 0 {
            log::info!("there are fewer files than shares, and this share has none");
        }
        Ok(share)
    }
}

/// From now on, SIGTERM and SIGINT make [`go_on`] fail. A second one ends the process at once.
pub fn catch_signals() {
    let is_stopping = Arc::new(AtomicBool::new(false));
    for signal in [SIGTERM, SIGINT] {
        let caught = flag::register_conditional_default(signal, is_stopping.clone())
            .and_then(|_| flag::register(signal, is_stopping.clone()))
            .and_then(|_| flag::register_usize(signal, SIGNAL.clone(), signal as usize));
        caught.inspect_err(|error| log::debug!("cannot catch signal {signal}: {error}")).ok();
    }
}

pub fn go_on() -> Result<()> {
    match SIGNAL.load(Ordering::Relaxed) {
        0 => Ok(()),
        signal => Err(Error::resource(
            format!("stopped by {}", low_level::signal_name(signal as i32).unwrap_or("a signal")),
            "the files so far are whole, so run again with --skip-existing",
        )),
    }
}

/// If a signal stopped the work, ends the process by it, so that a shell or a scheduler can tell.
pub fn pass_signal_on() {
    if let signal @ 1.. = SIGNAL.load(Ordering::Relaxed) {
        low_level::emulate_default_handler(signal as i32).ok();
    }
}
