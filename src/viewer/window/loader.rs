//! Opens dropped files, and opens the model again when its files change, on a thread of its own.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel};
use std::time::Duration;

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::viewer::Source;
use crate::viewer::session::Event;

/// An export writes many files, so loading waits until none has changed for this long.
const QUIET: Duration = Duration::from_millis(400);

enum Job {
    Open(Vec<PathBuf>),
    Reload,
}

pub struct Loader(Sender<Job>);

impl Loader {
    pub fn spawn(source: Arc<dyn Source>, session: SyncSender<Event>) -> Self {
        let (sender, jobs) = channel();
        let worker = Worker { _watcher: watch(&source, &sender), source, session, sender: sender.clone() };
        std::thread::spawn(move || worker.run(&jobs));
        Self(sender)
    }

    pub fn open(&self, files: Vec<PathBuf>) {
        self.0.send(Job::Open(files)).ok();
    }

    pub fn reload(&self) {
        self.0.send(Job::Reload).ok();
    }
}

struct Worker {
    /// The last that opened.
    source: Arc<dyn Source>,
    _watcher: Option<RecommendedWatcher>,
    session: SyncSender<Event>,
    sender: Sender<Job>,
}

impl Worker {
    fn run(mut self, jobs: &Receiver<Job>) -> Option<()> {
        loop {
            let mut job = jobs.recv().ok()?;
            while matches!(job, Job::Reload)
                && let Ok(next) = jobs.recv_timeout(QUIET)
            {
                job = next;
            }
            let source = match job {
                Job::Open(files) => self.source.with_files(&files),
                Job::Reload => Ok(self.source.clone()),
            };
            let document = source.and_then(|source| {
                self.session.send(Event::Tell(format!("Opening {}…", source.title()))).ok();
                source.open()
            });
            if let Ok(document) = &document {
                self._watcher = watch(&document.source, &self.sender);
                self.source = document.source.clone();
            }
            self.session.send(Event::Opened(document.map(Arc::new))).ok()?;
        }
    }
}

/// Folders are watched, not files, as most programs save by putting a new file in the old one's place.
fn watch(source: &Arc<dyn Source>, jobs: &Sender<Job>) -> Option<RecommendedWatcher> {
    let (folders, source, jobs) = (source.folders(), source.clone(), jobs.clone());
    let on_event = move |event: notify::Result<notify::Event>| {
        let changes = |event: notify::Event| {
            !matches!(event.kind, EventKind::Access(_)) && event.paths.iter().any(|path| source.uses(path))
        };
        if event.is_ok_and(changes) {
            jobs.send(Job::Reload).ok();
        }
    };
    let watcher = notify::recommended_watcher(on_event).and_then(|mut watcher| {
        folders.iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive)).map(|()| watcher)
    });
    watcher.inspect_err(|error| log::warn!("cannot watch the model's files: {error}; press F5 to reload them")).ok()
}
