//! Reads, decompresses and encodes bricks on worker threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::brick::{Brick, MAX_BRICK_SLOTS};
use super::directory::Request;
use super::encode::encode;
use crate::render::abi::Upload;
use crate::{Error, Result, Volume};

/// Neighbouring requests share voxels, so one worker takes a run of them.
const RUN: usize = 32;

pub(super) struct Loaded {
    pub request: Request,
    pub brick: Result<Option<Brick>>,
}

impl Loaded {
    pub fn uploads(&self) -> impl Iterator<Item = &Upload> {
        self.brick.iter().flatten().flat_map(Brick::uploads)
    }
}

pub(super) struct Loader {
    volumes: Arc<[Volume]>,
    /// Apart from rayon's own threads, where the CPU back end must not queue behind the disk.
    workers: Option<ThreadPool>,
    sender: Sender<Vec<Loaded>>,
    receiver: Receiver<Vec<Loaded>>,
    /// Requests that have been started and not yet taken.
    in_flight: usize,
    /// Whether the bricks of media come with their gradients.
    pub with_gradients: bool,
}

/// A program's own source may panic. On a worker, that would abort the process.
pub(super) fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    let panicked = |_| Err(Error::input("the volume's source panicked", "mend the fault that its message names"));
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(panicked)
}

fn load(volumes: &[Volume], request: Request, with_gradients: bool) -> Loaded {
    Loaded {
        request,
        brick: guarded(|| encode(&volumes[usize::from(request.key.volume)], request.key, with_gradients)),
    }
}

/// Lowers this thread's priority, so that drawing goes first. Only on Linux does that leave other threads alone.
fn give_way() {
    #[cfg(target_os = "linux")]
    rustix::process::nice(6).ok();
}

pub(super) fn worker_pool(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).start_handler(|_| give_way());
    let failed = |error| Error::resource(format!("cannot start threads: {error}"), "raise the limit on processes");
    builder.thread_name(|index| format!("loader {index}")).build().map_err(failed)
}

impl Loader {
    pub fn new(volumes: Arc<[Volume]>) -> Self {
        let (sender, receiver) = channel();
        Self { volumes, workers: None, sender, receiver, in_flight: 0, with_gradients: true }
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    /// Later requests are for another frame of a volume.
    pub fn set_volume(&mut self, number: usize, frame: Volume) {
        Arc::make_mut(&mut self.volumes)[number] = frame;
    }

    /// Loads on all cores, and waits.
    pub fn load_now(&self, requests: &[Request]) -> Vec<Loaded> {
        let volumes = &self.volumes;
        let with_gradients = self.with_gradients;
        requests.par_iter().with_min_len(RUN / 8).map(|&request| load(volumes, request, with_gradients)).collect()
    }

    /// Loads in the background, in about this order. If it fails, none has been started.
    pub fn start(&mut self, requests: &[Request]) -> Result<()> {
        for run in requests.chunks(RUN) {
            let run = run.to_vec();
            let volumes = self.volumes.clone();
            let sender = self.sender.clone();
            let with_gradients = self.with_gradients;
            self.workers()?.spawn_fifo(move || {
                // The renderer may be gone by now, and then nobody wants the bricks.
                sender.send(run.into_iter().map(|request| load(&volumes, request, with_gradients)).collect()).ok();
            });
        }
        self.in_flight += requests.len();
        Ok(())
    }

    pub fn workers(&mut self) -> Result<&ThreadPool> {
        Ok(match &mut self.workers {
            Some(workers) => workers,
            // Half the workers can then wait for a cold disk while the cores stay busy.
            none => none.insert(worker_pool(2 * rayon::current_num_threads())?),
        })
    }

    /// Finished loads for up to `most` slots. With `wait`, it only gives fewer when no more are in flight.
    pub fn take(&mut self, most: usize, wait: bool) -> Vec<Loaded> {
        let mut taken = Vec::new();
        let mut slots = 0;
        while self.in_flight > 0 && slots + MAX_BRICK_SLOTS * RUN <= most {
            let run = if wait { self.receiver.recv().ok() } else { self.receiver.try_recv().ok() };
            let Some(run) = run else { break };
            self.in_flight -= run.len();
            slots += run.iter().map(|loaded| loaded.uploads().count().max(1)).sum::<usize>();
            taken.extend(run);
        }
        taken
    }
}
