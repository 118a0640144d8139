//! Exchanges the bricks of a volume that changes with time. Those of other volumes stay.

use super::Cache;
use super::brick::NodeKey;
use super::directory::{NodeIndex, Request};
use super::player::Prepared;
use super::supply::BATCH;
use super::trays::Loaded;
use crate::Result;
use crate::render::device::Device;
use crate::volume::{BrickKey, MatterKind};

/// What became of a model's voxels.
#[derive(Clone, Copy, Default)]
pub(crate) struct Played {
    pub has_changed: bool,
    /// An earlier frame stands in, as the wanted one is still loading.
    pub is_late: bool,
}

impl Cache {
    /// Gives a model one of its frames, by its position. Unless it `waits`, it may be late.
    pub fn play(&mut self, device: &dyn Device, model: usize, frame: usize, waits: bool) -> Result<Played> {
        let number = self.first_tree(model) as usize / 2;
        let Some(player) = &mut self.players[number] else { return Ok(Played::default()) };
        let Some((index, prepared)) = player.next(frame, waits, self.loader.workers()?)? else {
            return Ok(Played { has_changed: false, is_late: player.shown != Some(frame) });
        };
        // After a failure the pool may hold any part of a frame.
        player.shown = None;
        self.exchange(device, number, prepared?)?;
        self.players[number].iter_mut().for_each(|player| player.shown = Some(index));
        Ok(Played { has_changed: true, is_late: index != frame })
    }

    fn exchange(
        &mut self,
        device: &dyn Device,
        number: usize,
        Prepared { volume, mut bricks }: Prepared,
    ) -> Result<()> {
        self.settle(device)?;
        let brick = BrickKey::root(volume.layout());
        let root = |kind: MatterKind| {
            let key = NodeKey { volume: number as u16, kind, brick };
            Request { node: NodeIndex(2 * number as u32 + kind as u32), key }
        };
        let mut level = MatterKind::BOTH.map(root).to_vec();
        self.loader.set_volume(number, volume);
        self.directory.evict_all(0, |key| usize::from(key.volume) == number);
        self.pool.patch(device, &mut self.directory.patches)?;
        level.iter().for_each(|root| self.directory.clear_root(root.node));
        self.pool.patch(device, &mut self.directory.patches)?;
        let needed = bricks.values().flatten().map(|brick| brick.uploads().count()).sum();
        self.make_room(device, needed, self.pool.params.now + 1)?;
        loop {
            let prepared = |request: Request| Some((request, Ok(bricks.remove(&request.key)?)));
            let mut loaded: Vec<Loaded> = level.into_iter().filter_map(prepared).collect();
            if loaded.is_empty() {
                // Rays remember the empty space that they have found.
                self.pool.set_tables(self.transfer_tables.address())?;
                return self.pool.read_roots();
            }
            while !loaded.is_empty() {
                let batch = loaded.split_off(loaded.len().saturating_sub(BATCH));
                batch.iter().for_each(|(request, _)| self.directory.expect(request.node));
                self.install_now(device, batch)?;
            }
            level = self.directory.wanted_of(number as u16);
        }
    }
}
