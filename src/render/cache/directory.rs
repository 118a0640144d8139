//! The host's record of which brick is in which slot.
//!
//! A slot holds a brick and the words of its eight children, so a brick is only resident while its
//! parent is. The first slots have no brick: their words are the roots, two for each volume.

use rustc_hash::FxHashMap;

use super::brick::{Brick, NodeKey};
use crate::render::abi::{NODE_EMPTY, NODE_MISSING, NODE_SELF, NODE_SLOT_BITS, NONE, Patch, Placement};
use crate::volume::MatterKind;

#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub node: NodeIndex,
    pub key: NodeKey,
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
    /// A bit for each child that is neither resident nor on its way.
    missing: u8,
    /// The children that are on their way or have a slot. While there are any, this slot stays.
    dependants: u8,
}

const UNOWNED: Entry = Entry { owner: None, companions: [NONE; 2], missing: 0, dependants: 0 };

pub(super) struct Directory {
    capacity: u32,
    /// Grows as slots are first used.
    entries: Vec<Entry>,
    free: Vec<u32>,
    /// Uniform regions of one value share a brick, in one of `shared_slots`.
    shared: FxHashMap<([u32; 3], MatterKind), u32>,
    shared_slots: std::ops::Range<u32>,
    /// Changes that the device has yet to see, at most one a node.
    pub patches: Vec<Patch>,
}

impl Directory {
    pub fn new(capacity: u32, roots: u32, shared: u32) -> Self {
        let shared_slots = roots.div_ceil(8)..roots.div_ceil(8) + shared;
        let entries = vec![UNOWNED; shared_slots.end as usize];
        Self { capacity, entries, free: Vec::new(), shared: FxHashMap::default(), shared_slots, patches: Vec::new() }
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

    /// What to load for a node, unless it is there or on its way already.
    pub fn wanted(&self, node: NodeIndex) -> Option<Request> {
        let parent = self.entries.get(node.parent()).filter(|parent| parent.missing & node.bit() != 0)?;
        Some(Request { node, key: parent.owner?.key.child(node.0 as usize % 8) })
    }

    /// Every child that a range of slots lacks.
    pub fn all_wanted(&self, slots: std::ops::Range<u32>) -> Vec<Request> {
        (8 * slots.start..8 * slots.end).filter_map(|node| self.wanted(NodeIndex(node))).collect()
    }

    /// Notes that a node is on its way. [`Directory::place`] or [`Directory::abandon`] must follow.
    pub fn expect(&mut self, node: NodeIndex) {
        let parent = &mut self.entries[node.parent()];
        parent.missing &= !node.bit();
        parent.dependants += 1;
    }

    pub fn abandon(&mut self, node: NodeIndex) {
        let parent = &mut self.entries[node.parent()];
        parent.missing |= node.bit();
        parent.dependants -= 1;
    }

    /// Links a loaded node, and returns where its brick must go, if anywhere. Without room it stays missing.
    pub fn place(&mut self, request: Request, brick: Option<&Brick>) -> Option<Placement> {
        let Some(brick) = brick else {
            self.link_without_slot(request.node, NODE_EMPTY);
            return None;
        };
        let word = |slot: u32| slot | brick.main.exponent << NODE_SLOT_BITS;
        let placement = |slot, [gradients, colors]: [u32; 2]| Placement { slot, gradients, colors, is_companion: 0 };
        if let Some((slot, is_new)) = self.shared_slot(request.key, brick) {
            self.link_without_slot(request.node, word(slot));
            return is_new.then_some(placement(slot, [NONE; 2]));
        }
        if self.room() < brick.uploads().count() {
            self.abandon(request.node);
            return None;
        }
        let slot = self.take_slot();
        let companions = brick.companions.each_ref().map(|upload| upload.as_ref().map_or(NONE, |_| self.take_slot()));
        let missing = (0..8).map(|octant| u8::from(brick.main.children[octant] == NODE_MISSING) << octant).sum();
        self.entries[slot as usize] = Entry { owner: Some(request), companions, missing, dependants: 0 };
        self.patches.push(Patch { node: request.node.0, word: word(slot) });
        Some(placement(slot, companions))
    }

    fn link_without_slot(&mut self, node: NodeIndex, word: u32) {
        self.entries[node.parent()].dependants -= 1;
        self.patches.push(Patch { node: node.0, word });
    }

    /// The slot of a uniform brick's value, and whether it is new.
    fn shared_slot(&mut self, key: NodeKey, brick: &Brick) -> Option<(u32, bool)> {
        let main = &brick.main;
        if main.children[0] != NODE_SELF || brick.uploads().count() > 1 {
            return None;
        }
        let value = ([main.texels[0], main.exponent, main.range.min.to_bits()], key.kind);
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
        if let Entry { owner: Some(owner), companions, dependants: 0, .. } = self.entries[slot as usize] {
            self.entries[slot as usize] = UNOWNED;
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
