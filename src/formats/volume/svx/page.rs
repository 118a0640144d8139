//! A page's index: the ranges of 4³ nodes, the lengths of their bricks, and the way to the pages below.
//!
//! A page points backwards by distances, so a subtree's bytes are the same wherever they lie in the
//! file. That is what lets threads bake subtrees apart.

use std::ops::Range;

use super::SLOTS;
use super::block::{Block, Fields};
use super::channels::{PlaneSet, StoredChannel, with_planes};
use super::coding::Coding;
use super::header::Header;
use crate::volume::{Brick, BrickKey};
use crate::{Layout, Result, ValueRange};

/// The most bytes in an index.
pub(super) const MAX_INDEX_BYTES: u32 = 1 << 20;

/// Appends a page's bricks and then its index, and tells where the index is.
///
/// Its nodes are of `level`. It begins at `offset`, counted from the same place as the offsets of the pages `below`.
pub(super) fn encode(
    (layout, level): (&Layout, u32),
    nodes: [Option<&Brick>; SLOTS],
    below: [Option<Block>; 8],
    offset: u64,
    bytes: &mut Vec<u8>,
) -> Block {
    let start = bytes.len();
    let mut records = Vec::new();
    for brick in nodes.iter().flatten() {
        records.extend(compress(layout, level, brick, bytes).to_le_bytes());
        for (channel, range) in layout.channels().iter().zip(&brick.ranges) {
            if Coding::suiting(layout).has_byte_range(channel.type_at(level).bytes()) {
                records.extend([range.min as u8, range.max as u8]);
            } else {
                records.extend([range.min, range.max].into_iter().flat_map(f32::to_le_bytes));
            }
        }
    }
    let index = bytes.len();
    let crc = crc32fast::hash(&bytes[start..]);
    let offset = offset + (index - start) as u64;
    bytes.extend(mask(&nodes).to_le_bytes());
    bytes.push(mask(&below) as u8);
    bytes.extend(crc.to_le_bytes());
    below.iter().flatten().for_each(|&block| Block { offset: offset - block.offset, ..block }.encode(bytes));
    bytes.extend(records);
    Block::of(&bytes[index..], offset)
}

/// Appends a brick's planes, and tells how many bytes they took. No planes take none.
fn compress(layout: &Layout, level: u32, brick: &Brick, bytes: &mut Vec<u8>) -> u32 {
    let start = bytes.len();
    if !brick.is_constant() {
        let varied = layout.channels().iter().zip(&brick.ranges).filter(|(_, range)| !range.is_single());
        Coding::suiting(layout).compress(
            &brick.planes,
            varied.map(|(channel, _)| channel.type_at(level).bytes()),
            bytes,
        );
    }
    (bytes.len() - start) as u32
}

fn mask<T>(items: &[Option<T>]) -> u64 {
    items.iter().enumerate().map(|(bit, item)| u64::from(item.is_some()) << bit).sum()
}

fn bits(mask: u64) -> impl Iterator<Item = usize> {
    (0..SLOTS).filter(move |bit| mask >> bit & 1 != 0)
}

/// A node that holds something other than zeros.
pub(super) struct Node {
    /// With none, the node is constant.
    pub planes: PlaneSet,
    /// Its compressed brick, within those of the page.
    pub stored: Range<u32>,
    /// The size of that brick, uncompressed.
    pub bytes: u32,
}

/// An index in memory. It also holds the nodes that the file leaves out because an ancestor is constant.
pub(super) struct Page {
    /// The position in `nodes` of each slot's node; `None` for zeros.
    slots: [Option<u8>; SLOTS],
    pub nodes: Vec<Node>,
    /// For each of `nodes`, the ranges of the `channels` that this release knows.
    ranges: Vec<ValueRange>,
    channels: usize,
    /// The indices of the pages that belong to the owner's children.
    pub below: [Option<Block>; 8],
    pub bricks: Block,
}

impl Page {
    /// A page of zeros.
    pub fn empty(header: &Header) -> Self {
        let bricks = Block::of(&[], 0);
        let channels = header.layout.channels().len();
        Self { slots: [None; SLOTS], nodes: Vec::new(), ranges: Vec::new(), channels, below: [None; 8], bricks }
    }

    /// Reads the index of a page whose nodes are of `level`.
    pub fn decode(header: &Header, coding: Coding, level: u32, mut fields: Fields) -> Result<Self> {
        let mut page = Self::empty(header);
        let offset = fields.offset();
        let before = |distance: u64| {
            offset.checked_sub(distance).ok_or_else(|| super::damaged("a page points before the file's start", offset))
        };
        let (nodes, [below], crc) = (fields.u64()?, fields.array()?, fields.u32()?);
        for octant in bits(below.into()) {
            let block = fields.block()?;
            page.below[octant] = Some(Block { offset: before(block.offset)?, ..block });
        }
        page.nodes.reserve_exact(nodes.count_ones() as usize);
        page.ranges.reserve_exact(nodes.count_ones() as usize * page.channels);
        bits(nodes).try_for_each(|slot| page.decode_node(slot, &header.channels, (coding, level), &mut fields))?;
        page.bricks = Block { offset: before(page.bricks.length.into())?, crc, ..page.bricks };
        Ok(page)
    }

    fn decode_node(
        &mut self,
        slot: usize,
        channels: &[StoredChannel],
        (coding, level): (Coding, u32),
        fields: &mut Fields,
    ) -> Result<()> {
        let length = fields.u32()?;
        let planes = self.decode_ranges(channels, (coding, level), fields)?;
        let bytes = with_planes(channels, planes).map(|channel| channel.plane_bytes(level) as u32).sum();
        // Either coding adds far less than this, and the bound keeps a page's sum from overflowing.
        if length > 2 * bytes {
            return Err(fields.damaged("a brick is longer than its planes allow"));
        }
        let start = self.bricks.length;
        self.bricks.length += length;
        self.add(slot..slot + 1, Node { planes, stored: start..self.bricks.length, bytes });
        Ok(())
    }

    fn decode_ranges(
        &mut self,
        channels: &[StoredChannel],
        (coding, level): (Coding, u32),
        fields: &mut Fields,
    ) -> Result<PlaneSet> {
        let mut planes = 0;
        for (index, channel) in channels.iter().enumerate() {
            let is_bytes = coding.has_byte_range(channel.width(level));
            let [min, max] =
                if is_bytes { fields.array::<2>()?.map(f32::from) } else { [fields.f32()?, fields.f32()?] };
            let range = ValueRange { min, max };
            planes |= PlaneSet::from(!range.is_single()) << index;
            if channel.known.is_some() {
                if !(range.min.is_finite() && range.max.is_finite() && range.min <= range.max) {
                    return Err(fields.damaged("a node has an impossible range"));
                }
                self.ranges.push(range);
            }
        }
        Ok(planes)
    }

    fn add(&mut self, slots: Range<usize>, node: Node) {
        self.slots[slots].fill(Some(self.nodes.len() as u8));
        self.nodes.push(node);
    }

    /// Gives the children of constant nodes their values. `above` is the page of the parent of `owner`.
    pub fn inherit(&mut self, owner: BrickKey, above: &Self) {
        for (octant, parent) in owner.children().into_iter().enumerate() {
            if let Some(index) = above.find(parent).filter(|&index| above.nodes[index].planes == 0) {
                self.ranges.extend(above.ranges(index));
                self.add(8 * octant..8 * octant + 8, Node { planes: 0, stored: 0..0, bytes: 0 });
            }
        }
    }

    /// The position in `nodes` of a node of this page; `None` if it holds zeros.
    #[inline]
    pub fn find(&self, key: BrickKey) -> Option<usize> {
        self.slots[super::slot(key)].map(usize::from)
    }

    #[inline]
    pub fn ranges(&self, index: usize) -> &[ValueRange] {
        &self.ranges[index * self.channels..][..self.channels]
    }

    /// The bytes that it takes.
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.nodes.capacity() * size_of::<Node>() + self.ranges.capacity() * size_of::<ValueRange>()
    }
}
