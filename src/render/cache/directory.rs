//! The host's record of which brick is in which slot.
//!
//! A slot holds a brick and the words of its eight children, so a brick is only resident while its
//! parent is. The first slots have no brick: their words are the roots, two for each volume.

use rustc_hash::FxHashMap;

use super::brick::NodeKey;
use crate::morton::morton_code;
use crate::render::abi::{NODE_EMPTY, NODE_MISSING, NODE_SLOT_BITS, NONE, Patch, Placement, Ptr, Upload};
use crate::volume::MatterKind;

#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub node: NodeIndex,
    pub key: NodeKey,
}

impl Request {
    /// The coarsest come first. Among those of a level, neighbours come together, as they share voxels.
    pub fn rank(&self) -> impl Ord + use<> {
        let NodeKey { volume, kind, brick } = self.key;
        (std::cmp::Reverse(brick.level), volume, kind as u8, morton_code(brick.at))
    }
}

/// What the directory needs of a brick that lies in a tray.
pub(super) struct Arrival {
    pub main: Ptr<Upload>,
    pub companions: [Option<Ptr<Upload>>; 2],
    pub exponent: u32,
    /// A bit for each child that may hold matter.
    pub missing: u8,
    /// Its value, if it is the same at every finer level.
    pub uniform: Option<[u32; 3]>,
}

/// A position in the node pool: 8 × the parent's slot + the octant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NodeIndex(pub u32);

impl NodeIndex {
    fn parent(self) -> usize {
        self.0 as usize / 8
    }

    fn bit(self) -> u8 {
        1 << (self.0 % 8)
    }
}

#[derive(Clone, Copy)]
struct Entry {
    /// `None` in a slot that is free, shared, reserved or a companion.
    owner: Option<Request>,
    /// The slots of its gradients and its colours, or `NONE`.
    companions: [u32; 2],
}

const UNOWNED: Entry = Entry { owner: None, companions: [NONE; 2] };

/// A slot's children. Rays ask for most nodes several times, so these are kept apart, where they stay in the processor's
/// cache.
#[derive(Clone, Copy, Default)]
struct Children {
    level: u8,
    /// A bit for each that is neither resident nor on its way.
    missing: u8,
    /// Those that are on their way or have a slot. While there are any, the parent stays.
    dependants: u8,
}

pub(super) struct Directory {
    capacity: u32,
    /// Both grow as slots are first used.
    entries: Vec<Entry>,
    children: Vec<Children>,
    free: Vec<u32>,
    /// Uniform regions of one value share a brick, in one of `shared_slots`.
    shared: FxHashMap<([u32; 3], MatterKind), u32>,
    shared_slots: std::ops::Range<u32>,
    /// Changes that the device has yet to see, at most one a node.
    pub patches: Vec<Patch>,
    /// The uploads that it has yet to copy, before those.
    pub placements: Vec<Placement>,
}

impl Directory {
    pub fn new(capacity: u32, roots: u32, shared: u32) -> Self {
        let shared_slots = roots.div_ceil(8)..roots.div_ceil(8) + shared;
        // Moving them as they grew would stall a frame.
        let mut entries = Vec::with_capacity(capacity as usize);
        entries.resize(shared_slots.end as usize, UNOWNED);
        Self {
            capacity,
            children: vec![Children::default(); entries.len()],
            entries,
            free: Vec::new(),
            shared: FxHashMap::default(),
            shared_slots,
            patches: Vec::new(),
            placements: Vec::new(),
        }
    }

    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// One more than the highest slot that has been used.
    pub fn high_water(&self) -> u32 {
        self.entries.len() as u32
    }

    pub fn room(&self) -> usize {
        (self.capacity - self.high_water()) as usize + self.free.len()
    }

    /// A node's level, unless it is there or on its way already.
    pub fn missing_level(&self, node: NodeIndex) -> Option<u8> {
        self.children.get(node.parent()).filter(|all| all.missing & node.bit() != 0).map(|all| all.level)
    }

    /// What to load for such a node.
    pub fn wanted(&self, node: NodeIndex) -> Option<Request> {
        self.missing_level(node)?;
        Some(Request { node, key: self.entries[node.parent()].owner?.key.child(node.0 as usize % 8) })
    }

    /// Every child that a range of slots lacks.
    pub fn all_wanted(&self, slots: std::ops::Range<u32>) -> Vec<Request> {
        (8 * slots.start..8 * slots.end).filter_map(|node| self.wanted(NodeIndex(node))).collect()
    }

    /// Notes that a node is on its way. [`Directory::place`] or [`Directory::abandon`] must follow.
    pub fn expect(&mut self, node: NodeIndex) {
        let children = &mut self.children[node.parent()];
        children.missing &= !node.bit();
        children.dependants += 1;
    }

    pub fn abandon(&mut self, node: NodeIndex) {
        let children = &mut self.children[node.parent()];
        children.missing |= node.bit();
        children.dependants -= 1;
    }

    /// Links a loaded node, and returns whether its brick has become resident. Without room it stays missing.
    pub fn place(&mut self, request: Request, arrival: Option<&Arrival>) -> bool {
        let Some(arrival) = arrival else {
            self.link_without_slot(request.node, NODE_EMPTY);
            return false;
        };
        let word = |slot: u32| slot | arrival.exponent << NODE_SLOT_BITS;
        let placement = |upload, slot| Placement { upload, slot, gradients: NONE, colors: NONE, is_companion: 0 };
        if let Some((slot, is_new)) = arrival.uniform.and_then(|value| self.shared_slot((value, request.key.kind))) {
            self.link_without_slot(request.node, word(slot));
            self.placements.extend(is_new.then_some(placement(arrival.main, slot)));
            return is_new;
        }
        if self.room() <= arrival.companions.iter().flatten().count() {
            self.abandon(request.node);
            return false;
        }
        let slot = self.take_slot();
        let companions = arrival.companions.map(|upload| {
            upload.map_or(NONE, |upload| {
                let slot = self.take_slot();
                self.placements.push(Placement { is_companion: 1, ..placement(upload, slot) });
                slot
            })
        });
        let [gradients, colors] = companions;
        self.placements.push(Placement { gradients, colors, ..placement(arrival.main, slot) });
        self.entries[slot as usize] = Entry { owner: Some(request), companions };
        let level = request.key.brick.level.saturating_sub(1) as u8;
        self.children[slot as usize] = Children { level, missing: arrival.missing, dependants: 0 };
        self.patches.push(Patch { node: request.node.0, word: word(slot) });
        true
    }

    fn link_without_slot(&mut self, node: NodeIndex, word: u32) {
        self.children[node.parent()].dependants -= 1;
        self.patches.push(Patch { node: node.0, word });
    }

    /// The slot of a uniform brick's value, and whether it is new.
    fn shared_slot(&mut self, value: ([u32; 3], MatterKind)) -> Option<(u32, bool)> {
        let next = self.shared_slots.start + self.shared.len() as u32;
        match self.shared.get(&value) {
            Some(&slot) => Some((slot, false)),
            None => (next < self.shared_slots.end).then(|| (*self.shared.entry(value).or_insert(next), true)),
        }
    }

    /// There must be room.
    fn take_slot(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.entries.push(UNOWNED);
            self.children.push(Children::default());
            self.high_water() - 1
        })
    }

    /// Every child that the bricks of a volume lack.
    pub fn wanted_of(&self, volume: u16) -> Vec<Request> {
        let slots = self.owned(0).filter(|(key, _)| key.volume == volume);
        slots.flat_map(|(_, slot)| self.all_wanted(slot..slot + 1)).collect()
    }

    /// The slots from `first` on that hold a brick of their own, each with its key.
    fn owned(&self, first: u32) -> impl Iterator<Item = (NodeKey, u32)> {
        (first..self.high_water()).filter_map(|slot| Some((self.entries[slot as usize].owner?.key, slot)))
    }

    /// Evicts the bricks from slot `first` on that pass a test, roots too. None may be on its way.
    pub fn evict_all(&mut self, first: u32, test: impl Fn(NodeKey) -> bool) {
        let mut chosen: Vec<(NodeKey, u32)> = self.owned(first).filter(|&(key, _)| test(key)).collect();
        chosen.sort_unstable_by_key(|(key, _)| key.brick.level);
        chosen.into_iter().for_each(|(_, slot)| self.free(slot));
    }

    /// Unlinks a brick and frees its slot, unless it is a root or a child depends on it.
    pub fn evict(&mut self, slot: u32) {
        if self.entries[slot as usize]
            .owner
            .is_some_and(|owner| owner.node.parent() >= self.shared_slots.start as usize)
        {
            self.free(slot);
        }
    }

    fn free(&mut self, slot: u32) {
        if let Entry { owner: Some(owner), companions } = self.entries[slot as usize]
            && self.children[slot as usize].dependants == 0
        {
            self.entries[slot as usize] = UNOWNED;
            self.children[slot as usize] = Children::default();
            self.free.extend([slot].into_iter().chain(companions).filter(|&slot| slot != NONE));
            self.abandon(owner.node);
            self.patches.push(Patch { node: owner.node.0, word: NODE_MISSING });
        }
    }

    /// Leaves a root with no matter. It must have no brick.
    pub fn clear_root(&mut self, root: NodeIndex) {
        self.patches.push(Patch { node: root.0, word: NODE_EMPTY });
    }
}
