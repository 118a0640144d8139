//! Reads and encodes the frames of a volume that changes with time, ahead of the one that shows.

use std::sync::mpsc::{Receiver, Sender, channel};

use rayon::ThreadPool;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::brick::{Brick, NodeKey};
use super::encode::{encode, may_show, slots_for};
use super::loader::{guarded, worker_pool};
use crate::render::abi::NODE_MISSING;
use crate::volume::{BrickKey, MatterKind};
use crate::{Result, Volume};

/// Of a frame, no more than this is encoded ahead. Rays ask for the finer levels, as of any large volume.
const MAX_SLOTS: usize = 1 << 17;

/// A frame, with the bricks that show of its coarsest levels. Most frames have all.
pub(super) struct Prepared {
    pub volume: Volume,
    pub bricks: FxHashMap<NodeKey, Option<Brick>>,
}

pub(super) struct Player {
    /// With its frames and its look.
    pub volume: Volume,
    /// Its position among the cache's volumes, and the slots that a frame may take there.
    number: u16,
    slots: usize,
    /// The frame that the cache holds, and the last that was asked for.
    pub shown: Option<usize>,
    asked: Option<usize>,
    /// A frame that loads ahead has threads of its own. In a shared pool, a thread that waits for a part of one frame
    /// takes up a whole later one, and all arrive late.
    loading: FxHashMap<usize, Option<ThreadPool>>,
    idle: Vec<ThreadPool>,
    ready: FxHashMap<usize, Result<Prepared>>,
    sender: Sender<(usize, Result<Prepared>)>,
    receiver: Receiver<(usize, Result<Prepared>)>,
}

impl Player {
    pub fn new(volume: Volume, number: u16, slots: usize) -> Self {
        let (sender, receiver) = channel();
        let (loading, idle, ready) = Default::default();
        Self {
            volume,
            number,
            slots: slots.min(MAX_SLOTS),
            shown: None,
            asked: None,
            loading,
            idle,
            ready,
            sender,
            receiver,
        }
    }

    /// The frame to show in place of the present one, if any. Unless it `waits`, that is the nearest before the wanted
    /// one that is ready. The frames that are likely to follow start to load. One that is missed has all the `workers`.
    pub fn next(
        &mut self,
        wanted: usize,
        waits: bool,
        workers: &ThreadPool,
    ) -> Result<Option<(usize, Result<Prepared>)>> {
        let count = self.volume.frames().len();
        let since = |earlier: usize| (wanted + count - earlier) % count;
        // Saved frames come at any stride, and one alone needs no other.
        let stride = if waits { self.asked.replace(wanted).map_or(0, since) } else { 1 };
        let depth = self.volume.frames_at_once();
        let coming: Vec<usize> = (0..=depth).map(|ahead| (wanted + ahead * stride) % count).collect();
        let waits = self.shown != Some(wanted) && (waits || self.shown.is_none());

        while let Ok(arrival) = self.receiver.try_recv() {
            self.take(arrival);
        }
        if waits && self.lacks(wanted) {
            self.start(wanted, workers);
            self.loading.insert(wanted, None);
        }
        for &index in &coming {
            if self.loading.len() < depth && self.lacks(index) {
                let pool =
                    self.idle.pop().map_or_else(|| worker_pool(rayon::current_num_threads().div_ceil(depth)), Ok)?;
                self.start(index, &pool);
                self.loading.insert(index, Some(pool));
            }
        }
        while waits && !self.ready.contains_key(&wanted) {
            self.take(self.receiver.recv().expect("the player keeps a sender"));
        }
        let is_better = |&index: &usize| self.shown.is_none_or(|shown| since(index) < since(shown));
        let is_due = |&index: &usize| index == wanted || !coming.contains(&index);
        let best = self.ready.keys().copied().filter(is_better).filter(is_due).min_by_key(|&index| since(index));
        let next = best.and_then(|index| self.ready.remove_entry(&index));
        if stride > 0 || next.is_some() {
            self.ready.retain(|index, _| coming.contains(index));
        }
        Ok(next)
    }

    fn lacks(&self, index: usize) -> bool {
        self.shown != Some(index) && !self.ready.contains_key(&index) && !self.loading.contains_key(&index)
    }

    fn take(&mut self, (index, frame): (usize, Result<Prepared>)) {
        self.idle.extend(self.loading.remove(&index).flatten());
        self.ready.insert(index, frame);
    }

    fn start(&self, index: usize, workers: &ThreadPool) {
        let (volume, number, slots, sender) = (self.volume.clone(), self.number, self.slots, self.sender.clone());
        // The renderer may be gone by the end, and then nobody wants the frame.
        workers.spawn_fifo(move || _ = sender.send((index, guarded(|| prepare(&volume, index, number, slots)))));
    }
}

fn prepare(series: &Volume, index: usize, number: u16, mut slots: usize) -> Result<Prepared> {
    let volume = series.read_frame(index, false)?;
    let kinds = &MatterKind::BOTH[..if volume.is_plainly_opaque()? { 1 } else { 2 }];
    let root = |&kind: &MatterKind| NodeKey { volume: number, kind, brick: BrickKey::root(volume.layout()) };
    let mut level: Vec<NodeKey> = kinds.iter().map(root).collect();
    let mut bricks = FxHashMap::default();
    let load = |key: NodeKey| match key.brick.level == volume.layout().coarsest_level()
        || may_show(&volume, key.kind, key.brick)?
    {
        true => Ok(Some((key, encode(&volume, key, true)?))),
        false => Ok(None),
    };
    while !level.is_empty() {
        let loaded: Vec<(NodeKey, Option<Brick>)> =
            level.into_par_iter().filter_map(|key| load(key).transpose()).collect::<Result<_>>()?;
        let missing = |(key, brick): &(NodeKey, Option<Brick>)| {
            let children = brick.iter().flat_map(|brick| brick.main.children).enumerate();
            Vec::from_iter(children.filter(|&(_, word)| word == NODE_MISSING).map(|(octant, _)| key.child(octant)))
        };
        level = loaded.iter().flat_map(missing).collect();
        slots = slots.saturating_sub(loaded.iter().flat_map(|(_, brick)| brick).flat_map(Brick::uploads).count());
        bricks.extend(loaded);
        if level.iter().map(|key| slots_for(&volume, key.kind, true)).sum::<usize>() > slots {
            break;
        }
    }
    Ok(Prepared { volume, bricks })
}
