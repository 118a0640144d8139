//! Stage `cache`: keeps in the pool the bricks that rays ask for.
//!
//! Rays stamp the bricks that they use and list the nodes that they miss. The cache either loads those at
//! once, for a frame that is saved, or starts to and lets the frame go on. When the pool is full, the
//! least recently used leaves go. The coarsest levels are pinned, and so is all that shows of a small volume.

mod brick;
mod directory;
mod encode;
mod gradient;
mod loader;
mod player;
mod playing;
mod pool;
mod scalar;
mod shape;
mod size;
mod supply;
mod transfer_tables;
mod trays;

use rayon::prelude::*;

use self::brick::NodeKey;
use self::directory::{Directory, NodeIndex, Request};
use self::encode::may_show;
use self::loader::Loader;
use self::player::Player;
pub(super) use self::pool::SLOT_BYTES;
use self::pool::{DevicePool, MAX_SLOTS};
use self::size::Size;
use self::transfer_tables::TransferTables;
use self::trays::Trays;
use super::abi::{self, NODE_EMPTY, NONE};
use super::device::Device;
use crate::volume::{BrickKey, MatterKind};
use crate::{ByteSize, Error, Result, Volume};

/// Of a volume that is not loaded whole, this many of the coarsest bricks are pinned, or a sixteenth of the pool if
/// that is less.
const MAX_PINNED: usize = 1024;
const MAX_SHARED: u32 = 64;

/// A model's voxels.
pub(crate) struct ModelVolumes {
    pub whole: Volume,
    /// Through each mask. These are what rays read, and each has two octrees.
    pub masked: Vec<Volume>,
}

fn flattened(models: &[ModelVolumes]) -> Vec<Volume> {
    models.iter().flat_map(|model| model.masked.clone()).collect()
}

/// The smallest cache for some models.
pub(super) fn min_bytes(models: &[ModelVolumes]) -> u64 {
    models.iter().map(|model| model.masked.len() as u64 * (256 << 10)).sum()
}

pub(crate) struct Cache {
    volumes: Vec<Volume>,
    /// The model of each.
    models: Vec<usize>,
    /// For each that changes with time.
    players: Vec<Option<Player>>,
    transfer_tables: TransferTables,
    pool: DevicePool,
    directory: Directory,
    loader: Loader,
    trays: Trays,
    /// The last pass that could install. Shadow passes and prefetches come between those.
    last_frame: u32,
    /// Bricks installed since the cache was made.
    pub installed: u64,
}

impl Cache {
    pub fn new(device: &dyn Device, models: Vec<ModelVolumes>, bytes: u64) -> Result<Self> {
        if bytes < min_bytes(&models) {
            let remedy = format!("give it at least {}", ByteSize(min_bytes(&models)));
            return Err(Error::input(format!("a cache of {} is too small", ByteSize(bytes)), remedy));
        }
        let slots = (bytes / SLOT_BYTES).min(MAX_SLOTS) as u32;
        let shared = MAX_SHARED.min(slots / 32);
        let volumes = flattened(&models);
        let roots = (0..).zip(&volumes).flat_map(|(index, volume)| {
            MatterKind::BOTH.map(|kind| NodeKey { volume: index, kind, brick: BrickKey::root(volume.layout()) })
        });
        let roots: Vec<Request> = (0..).zip(roots).map(|(node, key)| Request { node: NodeIndex(node), key }).collect();
        let sizes: Vec<Size> = volumes.iter().map(Size::of).collect::<Result<_>>()?;
        // The device may round the number of slots down a little.
        let fitting = |count: u64| {
            Some((count + roots.len() as u64 + u64::from(shared)) * 33 / 32).filter(|&all| all <= slots.into())
        };
        let whole = sizes.iter().map(|size| size.shown).sum::<Option<u64>>().and_then(fitting);
        let under_any_look = sizes.iter().map(|size| size.under_any_look).sum::<Option<u64>>().and_then(fitting);
        let levels: Vec<u32> = roots.iter().map(|root| root.key.brick.level).collect();
        let mut pool = DevicePool::new(device, under_any_look.map_or(slots, |all| all as u32), &levels)?;
        let transfer_tables = TransferTables::new(device, &volumes)?;
        pool.params.transfer_tables = transfer_tables.address();
        let share = pool.slots() as usize / volumes.len();
        let player = |(number, volume): (u16, &Volume)| {
            (!volume.frames().is_empty()).then(|| Player::new(volume.clone(), number, share))
        };
        let mut cache = Self {
            players: (0..).zip(&volumes).map(player).collect(),
            directory: Directory::new(pool.slots(), roots.len() as u32, shared),
            models: models.iter().enumerate().flat_map(|(index, model)| vec![index; model.masked.len()]).collect(),
            loader: Loader::new(volumes.as_slice().into()),
            volumes,
            transfer_tables,
            pool,
            trays: Trays::default(),
            last_frame: 0,
            installed: 0,
        };
        // Another look may need the room of a scalar's bricks, unless there is enough for all.
        let is_roomy = whole.is_some_and(|whole| under_any_look.is_some() || whole <= u64::from(slots) / 4);
        let pinned = if is_roomy { usize::MAX } else { (MAX_PINNED * models.len()).min(slots as usize / 16) };
        // The root of a medium stays empty where the ranges allow one, but the voxels have none.
        let opaque: Vec<bool> = models.iter().map(|model| model.whole.is_plainly_opaque()).collect::<Result<_>>()?;
        let may_hold = |root: &Request| {
            let number = usize::from(root.key.volume);
            cache.players[number].is_none() && (root.key.kind == MatterKind::Surface || !opaque[cache.models[number]])
        };
        let roots = roots.into_iter().filter(may_hold).collect();
        cache.pin_coarsest(device, roots, pinned)?;
        cache.loader.with_gradients = cache.players.iter().any(Option::is_some);
        Ok(cache)
    }

    /// Loads what shows of whole levels from the roots down, as long as they come to at most `most` bricks.
    fn pin_coarsest(&mut self, device: &dyn Device, roots: Vec<Request>, most: usize) -> Result<()> {
        let mut count = roots.len();
        let mut level = roots;
        loop {
            let first = self.directory.high_water();
            level.iter().for_each(|request| self.directory.expect(request.node));
            self.load_now(device, &level)?;
            let volumes = &self.volumes;
            let shown = |request: Request| {
                let volume = &volumes[usize::from(request.key.volume)];
                let shows = volume.classifier().scalar_channel().is_none()
                    || may_show(volume, request.key.kind, request.key.brick)?;
                Ok(shows.then_some(request))
            };
            let wanted = self.directory.all_wanted(first..self.directory.high_water()).into_par_iter();
            level = wanted.filter_map(|request| shown(request).transpose()).collect::<Result<_>>()?;
            count += level.len();
            if level.is_empty() || count > most {
                break;
            }
        }
        self.pool.params.pinned = self.directory.high_water();
        self.pool.read_roots()
    }

    /// Whether these volumes have the bricks of its own.
    pub fn serves(&self, models: &[ModelVolumes]) -> bool {
        let volumes = flattened(models);
        volumes.len() == self.volumes.len() && volumes.iter().zip(&self.volumes).all(|(a, b)| a.has_same_bricks(b))
    }

    /// Takes the looks of volumes that it serves. Every brick stays.
    pub fn set_tables(&mut self, device: &dyn Device, models: Vec<ModelVolumes>) -> Result<()> {
        let volumes = flattened(&models);
        self.transfer_tables = TransferTables::new(device, &volumes)?;
        for (player, volume) in self.players.iter_mut().zip(&volumes) {
            player.iter_mut().for_each(|player| player.volume = volume.clone());
        }
        self.volumes = volumes;
        self.pool.set_tables(self.transfer_tables.address())
    }

    pub fn first_table(&self) -> abi::TransferTable {
        self.transfer_tables.first
    }

    pub fn peaks(&self) -> abi::Ptr<abi::Ptr<f32>> {
        self.transfer_tables.peaks
    }

    /// From now on, every brick of a medium has its gradients. Until then only the pinned ones do, so that unlit frames
    /// have twice the room. This waits for the bricks that are on their way without them.
    pub fn want_gradients(&mut self, device: &dyn Device) -> Result<()> {
        if !self.loader.with_gradients && self.holds(MatterKind::Medium) {
            self.settle(device)?;
            self.directory.evict_all(self.pool.params.pinned, |key| key.kind == MatterKind::Medium);
            self.pool.patch(device, &mut self.directory.patches)?;
            self.loader.with_gradients = true;
        }
        Ok(())
    }

    pub fn holds(&self, kind: MatterKind) -> bool {
        self.pool.roots.chunks_exact(2).any(|roots| roots[kind as usize] != NODE_EMPTY)
    }

    /// Of a volume that changes with time, it tells whether any frame may.
    pub fn holds_in(&self, model: usize, kind: MatterKind) -> Result<bool> {
        let number = self.first_tree(model) as usize / 2;
        if let Some(Player { volume, .. }) = &self.players[number] {
            return may_show(volume, kind, BrickKey::root(volume.layout()));
        }
        let mut roots = self.pool.roots.chunks_exact(2).zip(&self.models);
        Ok(roots.any(|(roots, &owner)| owner == model && roots[kind as usize] != NODE_EMPTY))
    }

    pub fn first_tree(&self, model: usize) -> u32 {
        2 * self.models.partition_point(|&other| other < model) as u32
    }

    /// The memory that the pool takes, and how much of it is in use.
    pub fn bytes(&self) -> [u64; 2] {
        let slots = u64::from(self.directory.capacity());
        [slots, slots - self.directory.room() as u64].map(|slots| slots * SLOT_BYTES)
    }

    /// All the device memory that the cache holds.
    pub fn device_bytes(&self) -> u64 {
        self.bytes()[0] + self.pool.table_bytes() + self.transfer_tables.bytes()
    }

    /// The number that the next pass will have.
    pub fn next_pass(&mut self) -> Result<u32> {
        if self.pool.params.now > u32::MAX / 2 {
            self.pool.restart_clock()?;
        }
        Ok(self.pool.params.now + 1)
    }

    /// Installs what has finished loading, and returns the pool for a new pass.
    pub fn begin_pass(&mut self, device: &dyn Device) -> Result<abi::Pool> {
        self.take_deliveries(device, false)?.map_or_else(|| Ok(self.params()), Err)
    }

    /// The pool for a pass that only asks. Installing is left to the frames, so that each pays for one batch.
    pub fn begin_prefetch(&mut self) -> abi::Pool {
        self.pool.params.now += 1;
        self.params()
    }

    /// Stamps only matter to eviction, so rays leave them out while half the pool is free.
    fn params(&self) -> abi::Pool {
        let is_roomy = 2 * self.directory.room() > self.directory.capacity() as usize;
        abi::Pool { first_stamped: if is_roomy { NONE } else { self.pool.params.pinned }, ..self.pool.params }
    }
}
