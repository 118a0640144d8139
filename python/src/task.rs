//! Runs work on a thread of its own. The caller's waits without the GIL, hears Ctrl-C, and passes on the log and the
//! progress, so the work never needs the GIL.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use log::{Level, LevelFilter, Log, Metadata, Record};
use pyo3::prelude::*;
use shellvox::cli::{spelt_as_flags, with_flags};
use shellvox::{Error, Result};

const POLL: Duration = Duration::from_millis(50);
/// Shorter work gets no progress bar.
const BAR_DELAY: Duration = Duration::from_secs(1);

mod exception {
    pyo3::import_exception!(shellvox._errors, Error);
}

/// With the command line's message.
pub fn raised(error: Error) -> PyErr {
    exception::Error::new_err(with_flags(error).to_string())
}

/// What interrupted work left behind it is still of use.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the work and its caller tell each other.
#[derive(Default)]
pub struct Progress {
    share_bits: AtomicU64,
    is_abandoned: AtomicBool,
}

impl Progress {
    /// Notes the share that is done, and fails if nobody waits for the rest.
    pub fn report(&self, share: f64) -> Result<()> {
        self.share_bits.store(share.to_bits(), Ordering::Relaxed);
        match self.is_abandoned.load(Ordering::Relaxed) {
            true => Err(Error::resource("the work was interrupted", "start it again")),
            false => Ok(()),
        }
    }

    /// The same for a callback that cannot fail. Unwinding removes a file that is half written.
    pub fn report_or_unwind(&self, share: f64) {
        self.report(share).unwrap_or_else(|error| resume_unwind(Box::new(error)));
    }
}

/// `job` names it on a progress bar. After Ctrl-C, it ends by itself at its next report, and its result is dropped.
pub fn run<T: Send + 'static>(
    py: Python,
    job: &str,
    work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    start_in_this_process().map_err(raised)?;
    let progress = Arc::new(Progress::default());
    let (sender, receiver) = channel();
    let shared = progress.clone();
    let guarded = move || catch_unwind(AssertUnwindSafe(|| work(&shared))).unwrap_or_else(|panic| Err(fault(&*panic)));
    // As much stack as the command's own thread has.
    std::thread::Builder::new().stack_size(8 << 20).spawn(move || _ = sender.send(guarded()))?;

    let mut bar = None;
    let outcome = wait(py, job, receiver, &progress, &mut bar);
    progress.is_abandoned.store(true, Ordering::Relaxed);
    bar.map(|bar| bar.call_method0("close")).transpose()?;
    outcome
}

fn wait<'py, T: Send>(
    py: Python<'py>,
    job: &str,
    mut receiver: Receiver<Result<T>>,
    progress: &Progress,
    bar: &mut Option<Bound<'py, PyAny>>,
) -> PyResult<T> {
    let began = Instant::now();
    loop {
        let receiver = &mut receiver;
        let outcome = py.detach(move || receiver.recv_timeout(POLL).ok());
        pass_log_on(py)?;
        if let Some(outcome) = outcome {
            return outcome.map_err(raised);
        }
        py.check_signals()?;
        if bar.is_none() && began.elapsed() > BAR_DELAY {
            *bar = Some(py.import("shellvox._progress")?.call_method1("Bar", (job,))?);
        }
        let share = f64::from_bits(progress.share_bits.load(Ordering::Relaxed));
        bar.as_ref().map(|bar| bar.call_method1("show", (share,))).transpose()?;
    }
}

fn fault(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::resource(format!("shellvox failed: {}", text.unwrap_or("no cause is known")), "please report this fault")
}

/// A forked process has none of the threads that its parent started, and would wait for them for ever.
fn start_in_this_process() -> Result<()> {
    static FIRST: OnceLock<u32> = OnceLock::new();
    let first = FIRST.get_or_init(|| {
        log::set_logger(&Queue).into_iter().for_each(|()| log::set_max_level(LevelFilter::Info));
        std::process::id()
    });
    match *first == std::process::id() {
        true => Ok(()),
        false => Err(Error::input(
            "this process was forked from one that had used shellvox",
            "start it with multiprocessing's \"spawn\" method, or use threads",
        )),
    }
}

/// Lines of the log that Python has not had yet, with its numbers for their levels.
static LINES: Mutex<Vec<(u8, String)>> = Mutex::new(Vec::new());

struct Queue;

impl Log for Queue {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("shellvox")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            let level = if record.level() <= Level::Warn { 30 } else { 20 };
            lock(&LINES).push((level, spelt_as_flags(&record.args().to_string())));
        }
    }

    fn flush(&self) {}
}

fn pass_log_on(py: Python) -> PyResult<()> {
    let lines = std::mem::take(&mut *lock(&LINES));
    for (level, text) in lines {
        py.import("logging")?.call_method1("getLogger", ("shellvox",))?.call_method1("log", (level, "%s", text))?;
    }
    Ok(())
}
