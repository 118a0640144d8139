//! The node pool and the brick pool on the device, and the kernels that change them.
#![expect(unsafe_code, reason = "it launches kernels")]

use std::marker::PhantomData;

use bytemuck::Zeroable;

use crate::Result;
use crate::color::SrgbTables;
use crate::render::abi::{
    self, AGE_CLASSES, BrickInfo, Counters, Frame, MAX_REQUESTS, NODE_SLOT_BITS, POOL_TEXELS, Patch, Placement, Ptr,
    TransferTable, ValueRange,
};
use crate::render::device::{Buffer, Device, Kernel, Texels};

/// Texels; each child's mask, range, word and last request; a `BrickInfo`, a companion, a stamp and a shortcut's place.
pub(crate) const SLOT_BYTES: u64 = 4 * POOL_TEXELS as u64 + 8 * (8 + 8 + 4 + 4) + 16 + 4 + 4 + 4;
pub(super) const MAX_SLOTS: u64 = 1 << NODE_SLOT_BITS;
/// The placements or patches of one launch.
const MAX_CHANGES: usize = 1 << 14;

pub(super) struct DevicePool {
    texels: Texels,
    nodes: Buffer<u32>,
    masks: Buffer<u64>,
    ranges: Buffer<ValueRange>,
    bricks: Buffer<BrickInfo>,
    color_slots: Buffer<u32>,
    stamps: Buffer<u32>,
    asked: Buffer<u32>,
    requests: Buffer<u32>,
    shortcuts: Buffer<u64>,
    shortcut_indices: Buffer<u32>,
    placements: Buffer<Placement>,
    patches: Buffer<Patch>,
    /// One count for each class of age, and one of the victims taken from the youngest.
    ages: Buffer<u32>,
    victims: Buffer<u32>,
    counters: Buffer<Counters>,
    root_levels: Buffer<u32>,
    /// The words of the roots, as last read.
    pub roots: Vec<u32>,
    /// As the kernels see it.
    pub params: abi::Pool,
}

impl DevicePool {
    pub fn new(device: &dyn Device, slots: u32, root_levels: &[u32]) -> Result<Self> {
        let trees = root_levels.len().next_power_of_two();
        let texels = device.allocate_texels(slots)?;
        let slots = texels.slots as usize;
        let mut pool = Self {
            nodes: Buffer::zeroed(device, 8 * slots)?,
            masks: Buffer::zeroed(device, 8 * slots)?,
            ranges: Buffer::zeroed(device, 8 * slots)?,
            bricks: Buffer::zeroed(device, slots)?,
            color_slots: Buffer::zeroed(device, slots)?,
            stamps: Buffer::zeroed(device, slots)?,
            asked: Buffer::zeroed(device, 8 * slots)?,
            requests: Buffer::zeroed(device, MAX_REQUESTS as usize)?,
            // Rays look up the empty bricks around the matter as well.
            shortcuts: Buffer::zeroed(device, (32 * slots).next_power_of_two().min(1 << 22).max(trees << 14))?,
            shortcut_indices: Buffer::zeroed(device, slots)?,
            placements: Buffer::zeroed(device, MAX_CHANGES)?,
            patches: Buffer::zeroed(device, MAX_CHANGES)?,
            ages: Buffer::zeroed(device, AGE_CLASSES as usize + 1)?,
            victims: Buffer::zeroed(device, 0)?,
            counters: Buffer::zeroed(device, 1)?,
            root_levels: Buffer::with(device, root_levels)?,
            roots: vec![abi::NODE_EMPTY; root_levels.len()],
            params: Zeroable::zeroed(),
            texels,
        };
        pool.nodes.write(0, &vec![abi::NODE_EMPTY; trees.max(8)])?;
        pool.params = abi::Pool {
            nodes: pool.nodes.at(0),
            masks: pool.masks.at(0),
            ranges: pool.ranges.at(0),
            bricks: pool.bricks.at(0),
            color_slots: pool.color_slots.at(0),
            transfer_tables: Ptr::zeroed(),
            texels: pool.texels.srgb,
            bytes: pool.texels.bytes.texture,
            surface: pool.texels.bytes.surface,
            linear: Ptr(SrgbTables::get().linear.as_ptr().expose_provenance() as u64, PhantomData),
            root_levels: pool.root_levels.at(0),
            tree_stride: (pool.shortcuts.len() / trees) as u32,
            side_bits: pool.texels.side_bits,
            stamps: pool.stamps.at(0),
            asked: pool.asked.at(0),
            requests: pool.requests.at(0),
            shortcuts: pool.shortcuts.at(0),
            shortcut_indices: pool.shortcut_indices.at(0),
            shortcut_mask: pool.shortcuts.len() as u32 - 1,
            now: 1,
            pinned: 0,
            first_stamped: 0,
        };
        Ok(pool)
    }

    pub fn slots(&self) -> u32 {
        self.texels.slots
    }

    /// The memory that the tables beside the slots take.
    pub fn table_bytes(&self) -> u64 {
        self.shortcuts.bytes() + self.requests.bytes()
    }

    fn frame(&self) -> Frame {
        Frame { pool: self.params, counters: self.counters.at(0), ..Zeroable::zeroed() }
    }

    /// Copies each upload to its slot, and clears their list.
    ///
    /// # Safety
    /// Each must lie in a tray of this device, which stays as it is until the host has waited.
    pub unsafe fn install(&mut self, device: &dyn Device, placements: &mut Vec<Placement>) -> Result<()> {
        for batch in placements.drain(..).as_slice().chunks(MAX_CHANGES) {
            self.placements.write(0, batch)?;
            let mut frame = self.frame();
            frame.update.placements = self.placements.at(0);
            // SAFETY: the list has this many items, and the directory only gives out slots of this pool.
            unsafe { device.launch(Kernel::Install, &frame, batch.len() as u32) }?;
        }
        Ok(())
    }

    /// Takes other looks, and forgets what rays have found under the old ones.
    pub fn set_tables(&mut self, transfer_tables: Ptr<TransferTable>) -> Result<()> {
        self.params.transfer_tables = transfer_tables;
        self.shortcuts.fill(self.shortcuts.len(), 0)
    }

    /// Applies the patches and clears their list.
    pub fn patch(&mut self, device: &dyn Device, patches: &mut Vec<Patch>) -> Result<()> {
        for batch in patches.drain(..).as_slice().chunks(MAX_CHANGES) {
            self.patches.write(0, batch)?;
            let mut frame = self.frame();
            frame.update.patches = self.patches.at(0);
            // SAFETY: the list has this many items, which name nodes of this pool.
            unsafe { device.launch(Kernel::Patch, &frame, batch.len() as u32) }?;
        }
        Ok(())
    }

    /// Waits for the device, and takes up the words of the roots.
    pub fn read_roots(&mut self) -> Result<()> {
        self.roots = self.nodes.read(0, self.roots.len())?;
        Ok(())
    }

    pub fn read_requests(&self, count: usize) -> Result<Vec<u32>> {
        if count == 0 { Ok(Vec::new()) } else { self.requests.read(0, count.min(self.requests.len())) }
    }

    /// Up to `wanted` of the least recently used leaves that no pass from `spare_from` on has used.
    pub fn choose_victims(&mut self, device: &dyn Device, wanted: usize, spare_from: u32) -> Result<Vec<u32>> {
        self.victims.reserve(device, wanted)?;
        self.ages.fill(self.ages.len(), 0)?;
        self.counters.fill(1, 0)?;
        let mut frame = self.frame();
        frame.update = abi::CacheUpdate {
            ages: self.ages.at(0),
            victims: self.victims.at(0),
            wanted: wanted as u32,
            spare_from,
            ..frame.update
        };
        for kernel in [Kernel::CountAges, Kernel::ChooseVictims] {
            // SAFETY: an item is a slot of this pool, and there is room for the victims that are wanted.
            unsafe { device.launch(kernel, &frame, self.slots()) }?;
        }
        self.victims.read(0, self.counters.read(0, 1)?[0].victims as usize)
    }

    /// Starts the passes' numbers again, before they overflow. All that is resident becomes equally old.
    pub fn restart_clock(&mut self) -> Result<()> {
        let stamps: Vec<u32> = self.stamps.read(0, self.stamps.len())?.into_iter().map(|stamp| stamp.min(1)).collect();
        self.stamps.write(0, &stamps)?;
        self.params.now = 1;
        self.asked.fill(self.asked.len(), 0)
    }
}
