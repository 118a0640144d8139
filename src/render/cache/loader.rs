//! Reads, decompresses and encodes bricks on worker threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::brick::NodeKey;
use super::directory::Request;
use super::encode::{encode, slots_for};
use super::trays::{Delivery, Loaded};
use crate::render::device::Tray;
use crate::{Error, Result, Volume};

pub(super) struct Loader {
    volumes: Arc<[Volume]>,
    /// Apart from rayon's own threads, where the CPU back end must not queue behind the disk.
    workers: Option<ThreadPool>,
    sender: Sender<Delivery>,
    receiver: Receiver<Delivery>,
    /// The trays that have been handed out and not yet taken.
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
    (request, guarded(|| encode(&volumes[usize::from(request.key.volume)], request.key, with_gradients)))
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
        let (volumes, with_gradients) = (&self.volumes, self.with_gradients);
        requests.par_iter().with_min_len(4).map(|&request| load(volumes, request, with_gradients)).collect()
    }

    /// The most slots that a node's brick takes.
    pub fn slots_for(&self, key: NodeKey) -> usize {
        slots_for(&self.volumes[usize::from(key.volume)], key.kind, self.with_gradients)
    }

    /// Loads in the background, the coarsest first, `run` of them to a tray.
    pub fn start(&mut self, requests: &[Request], run: usize, trays: Vec<Tray>) -> Result<()> {
        let (volumes, sender, with_gradients) = (self.volumes.clone(), self.sender.clone(), self.with_gradients);
        let (mut requests, count) = (requests.to_vec(), trays.len());
        // Sorting, and waking the other workers, would take the thread that draws a good part of a frame.
        self.workers()?.spawn_fifo(move || {
            requests.sort_by_cached_key(Request::rank);
            for (run, tray) in requests.chunks(run).map(<[_]>::to_vec).zip(trays) {
                let (volumes, sender) = (volumes.clone(), sender.clone());
                rayon::spawn_fifo(move || {
                    let mut delivery = Delivery::new(tray);
                    run.into_iter().for_each(|request| delivery.add(load(&volumes, request, with_gradients)));
                    // The renderer may be gone by now, and then nobody wants the bricks.
                    sender.send(delivery).ok();
                });
            }
        });
        self.in_flight += count;
        Ok(())
    }

    pub fn workers(&mut self) -> Result<&ThreadPool> {
        Ok(match &mut self.workers {
            Some(workers) => workers,
            // The thread that draws needs a core. On a small machine, some workers can wait for a cold disk.
            none => none.insert(worker_pool((rayon::current_num_threads() - 1).max(4))?),
        })
    }

    /// Up to `most` trays that are ready. With `wait`, it only gives fewer when no more are in flight.
    pub fn take(&mut self, most: usize, wait: bool) -> Vec<Delivery> {
        let next = |_| if wait { self.receiver.recv().ok() } else { self.receiver.try_recv().ok() };
        let taken: Vec<Delivery> = (0..most.min(self.in_flight)).map_while(next).collect();
        self.in_flight -= taken.len();
        taken
    }
}
