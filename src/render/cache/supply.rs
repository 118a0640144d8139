//! From the requests of rays to bricks in the pool.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::Cache;
use super::brick::MAX_BRICK_SLOTS;
use super::directory::{NodeIndex, Request};
use super::trays::{Delivery, FIRST_TRAYS, Loaded};
use crate::render::device::{Device, Tray};
use crate::{Error, Result};

/// A frame installs at most so many trays, which bounds its time.
const TRAYS_A_FRAME: usize = 112;
/// A longer queue would fill with bricks that a moving camera no longer wants.
const MAX_IN_FLIGHT: usize = 512;
/// So many bricks of any kind fit in a tray.
const SURE_RUN: usize = Tray::UPLOADS / MAX_BRICK_SLOTS;
/// A frame that waits for its bricks installs them in batches of this many.
pub(super) const BATCH: usize = FIRST_TRAYS * SURE_RUN;

fn keep_least<T, K: Ord>(items: &mut Vec<T>, count: usize, key: impl FnMut(&T) -> K) {
    if items.len() > count {
        items.select_nth_unstable_by_key(count, key);
        items.truncate(count);
    }
}

impl Cache {
    /// Starts to load what a pass has asked for, once that has ended. Nothing waits for it.
    pub fn request(&mut self, device: &dyn Device, count: u32) -> Result<()> {
        self.trays.reclaim();
        let most = MAX_IN_FLIGHT.min((self.directory.capacity() as usize / 4).div_ceil(Tray::UPLOADS));
        let trays = most.saturating_sub(self.loader.in_flight());
        if trays == 0 || count == 0 {
            return Ok(());
        }
        self.trays.reserve(device, most)?;
        // Looking at a few times as many as there is room for finds the coarse ones, and leaves the frame its time.
        let listed = (count as usize).min((2 * trays + self.loader.in_flight()) * Tray::UPLOADS);
        let mut requests = self.wanted(listed, trays * Tray::UPLOADS)?;
        let kinds = requests.chunk_by(|a, b| (a.key.volume, a.key.kind) == (b.key.volume, b.key.kind));
        let Some(slots) = kinds.map(|alike| self.loader.slots_for(alike[0].key)).max() else { return Ok(()) };
        let run = Tray::UPLOADS / slots;
        keep_least(&mut requests, trays * run, |request| (Reverse(request.key.brick.level), request.node));
        let trays = self.trays.take(device, requests.len().div_ceil(run))?;
        self.loader.start(&requests, run, trays)?;
        requests.iter().for_each(|request| self.directory.expect(request.node));
        Ok(())
    }

    /// Installs all that is on its way, so that no later request is left waiting for it. A load that has failed was an
    /// earlier frame's, and is tried again if this one wants it.
    pub fn settle(&mut self, device: &dyn Device) -> Result<()> {
        while self.loader.in_flight() > 0 {
            self.take_deliveries(device, true)?;
            self.wait()?;
        }
        Ok(())
    }

    /// Loads what a pass has asked for, and waits. False if the passes from `spare_from` on have filled the pool.
    pub fn supply(&mut self, device: &dyn Device, count: u32, spare_from: u32) -> Result<bool> {
        let mut requests = self.wanted(count as usize, usize::MAX)?;
        requests.sort_by_cached_key(Request::rank);
        requests.iter().for_each(|request| self.directory.expect(request.node));
        let totals = requests.iter().scan(0, |total, request| {
            *total += self.loader.slots_for(request.key);
            Some(*total)
        });
        let totals: Vec<usize> = totals.collect();
        let needed = totals.last().copied().unwrap_or(0);
        self.make_room(device, needed, spare_from).inspect_err(|_| self.abandon(&requests))?;
        let (now, later) = requests.split_at(totals.partition_point(|&total| total <= self.directory.room()));
        self.abandon(later);
        self.load_now(device, now)?;
        Ok(!now.is_empty())
    }

    /// The `most` coarsest of a pass's first requests that are not on their way already.
    fn wanted(&self, listed: usize, most: usize) -> Result<Vec<Request>> {
        let nodes = self.pool.read_requests(listed)?.into_iter().map(NodeIndex);
        let mut missing = Vec::from_iter(nodes.filter_map(|node| Some((self.directory.missing_level(node)?, node))));
        keep_least(&mut missing, most, |&(level, node)| (Reverse(level), node));
        Ok(missing.into_iter().filter_map(|(_, node)| self.directory.wanted(node)).collect())
    }

    /// Begins a pass by installing what the workers have loaded, or with `wait`, will have. Returns the first load that
    /// has failed.
    pub(super) fn take_deliveries(&mut self, device: &dyn Device, wait: bool) -> Result<Option<Error>> {
        self.pool.params.now += 1;
        let last_frame = std::mem::replace(&mut self.last_frame, self.pool.params.now);
        let deliveries = self.loader.take(TRAYS_A_FRAME, wait);
        let needed = deliveries.iter().map(|delivery| delivery.slots).sum();
        let evicted = self.make_room(device, needed, last_frame.min(self.pool.params.now.saturating_sub(2)));
        // Bricks that find no room are asked for again.
        let failure = self.install(device, deliveries)?;
        evicted.map(|()| failure)
    }

    /// Loads expected nodes. After a failure the rest are abandoned, so a later frame can ask again.
    pub(super) fn load_now(&mut self, device: &dyn Device, requests: &[Request]) -> Result<()> {
        for (index, batch) in requests.chunks(BATCH).enumerate() {
            let loaded = self.loader.load_now(batch);
            let later = &requests[index * BATCH + batch.len()..];
            self.install_now(device, loaded).inspect_err(|_| self.abandon(later))?;
        }
        Ok(())
    }

    /// Installs one batch of expected nodes, and waits.
    pub(super) fn install_now(&mut self, device: &dyn Device, loaded: Vec<Loaded>) -> Result<()> {
        let trays = self.trays.take(device, loaded.len().div_ceil(SURE_RUN));
        let trays = trays.inspect_err(|_| self.abandon(loaded.iter().map(|(request, _)| request)))?;
        let deliver = |(run, tray): (Vec<Loaded>, Tray)| {
            let mut delivery = Delivery::new(tray);
            run.into_iter().for_each(|loaded| delivery.add(loaded));
            delivery
        };
        let deliveries = loaded.into_par_iter().chunks(SURE_RUN).zip(trays).with_min_len(8).map(deliver).collect();
        let failure = self.install(device, deliveries)?;
        self.wait().and(failure.map_or(Ok(()), Err))
    }

    /// Waits for the device, and takes up the words of the roots.
    fn wait(&mut self) -> Result<()> {
        self.pool.read_roots().map(|()| self.trays.reclaim())
    }

    /// Forgets that nodes were expected, so that rays ask for them again.
    fn abandon<'a>(&mut self, requests: impl IntoIterator<Item = &'a Request>) {
        requests.into_iter().for_each(|request| self.directory.abandon(request.node));
    }

    /// Evicts until there are `needed` free slots, or nothing more may go.
    pub(super) fn make_room(&mut self, device: &dyn Device, needed: usize, spare_from: u32) -> Result<()> {
        // Choosing victims looks at every slot, so it pays to free a good many.
        let goal = needed.max(self.directory.capacity() as usize / 64);
        // Each round takes leaves, and so makes leaves of their parents.
        while self.directory.room() < needed {
            let before = self.directory.room();
            let victims = self.pool.choose_victims(device, goal - before, spare_from)?;
            victims.into_iter().for_each(|slot| self.directory.evict(slot));
            self.pool.patch(device, &mut self.directory.patches)?;
            if self.directory.room() == before {
                break;
            }
        }
        Ok(())
    }

    /// Gives bricks their slots and links them. Returns the first that could not be loaded.
    #[expect(unsafe_code)]
    fn install(&mut self, device: &dyn Device, deliveries: Vec<Delivery>) -> Result<Option<Error>> {
        let mut failure = None;
        for Delivery { tray, nodes, .. } in deliveries {
            for (request, arrival) in nodes {
                match arrival {
                    Ok(arrival) => self.installed += u64::from(self.directory.place(request, arrival.as_ref())),
                    Err(error) => {
                        self.directory.abandon(request.node);
                        failure.get_or_insert(error);
                    }
                }
            }
            self.trays.give_back(tray);
        }
        // SAFETY: the uploads lie in those trays, which are only reclaimed after a wait.
        unsafe { self.pool.install(device, &mut self.directory.placements) }?;
        self.pool.patch(device, &mut self.directory.patches)?;
        Ok(failure)
    }
}
