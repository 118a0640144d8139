//! Turns a subtree of a volume into the bytes of its pages, children first.
//!
//! The result depends on the voxels alone: not on the threads, nor on how the tree is cut into jobs.

use glam::IVec3;
use rayon::prelude::*;

use super::block::Block;
use super::header::Totals;
use super::{PAGE_DEPTH, page, top};
use crate::volume::{Brick, BrickKey, Tally, downsample, read_brick};
use crate::{Layout, Result, Volume};

/// The children of a node of this level or a coarser one are worth a task each.
const PARALLEL_LEVEL: u32 = 3;

/// A finished subtree: its bytes, and what the pages of its parent and its grandparent still need of it.
#[derive(Default)]
pub(super) struct Subtree {
    /// The node's own brick; `None` for zeros.
    brick: Option<Brick>,
    /// The bricks of its children. A constant node has none.
    children: [Option<Brick>; 8],
    /// The index of the node's page, counted from the subtree's first byte.
    pub page: Option<Block>,
    /// The number of bytes in all its pages.
    pub length: u64,
    /// The last of those bytes: all that have not been taken away to be written.
    pub unwritten: Vec<u8>,
    pub totals: Totals,
}

/// The subtree at `key`, if the source's ranges show it to be one value throughout. No voxel is read.
pub(super) fn constant(volume: &Volume, key: BrickKey) -> Result<Option<Subtree>> {
    let layout = volume.layout();
    let Some(region) = key.region_in(layout) else { return Ok(Some(Subtree::default())) };
    if key.level > layout.coarsest_level() {
        return Ok(None);
    }
    volume.with_ranges(region, |ranges| {
        ranges
            .iter()
            .all(|range| range.is_single())
            .then(|| leaf(volume, key, Brick::constant(layout, ranges.iter().map(|range| range.min))))
    })
}

/// The whole subtree at `key`, in memory.
pub(super) fn subtree(volume: &Volume, key: BrickKey) -> Result<Subtree> {
    if let Some(constant) = constant(volume, key)? {
        return Ok(constant);
    }
    let children: Result<_> = match key.level {
        0 => {
            let brick = read_brick(volume.layout(), key, |region, values| volume.source().read(region, values))?;
            return Ok(leaf(volume, key, brick));
        }
        PARALLEL_LEVEL.. => key.children().into_par_iter().map(|child| subtree(volume, child)).collect(),
        _ => key.children().into_iter().map(|child| subtree(volume, child)).collect(),
    };
    Ok(join(volume, key, children?))
}

/// A node with nothing stored below it: a constant one, or one of the finest level.
fn leaf(volume: &Volume, key: BrickKey, brick: Option<Brick>) -> Subtree {
    let tally = brick.as_ref().and_then(|brick| tally(volume, key, brick)).unwrap_or_default();
    Subtree { brick, totals: Totals { tally, ..Totals::default() }, ..Subtree::default() }
}

/// The non-zero voxels under a leaf, as they are stored.
fn tally(volume: &Volume, key: BrickKey, brick: &Brick) -> Option<Tally> {
    let (layout, classifier) = (volume.layout(), volume.classifier());
    let region = key.region_at(0).clipped(IVec3::ZERO, layout.size())?;
    if brick.is_constant() {
        let voxel: Vec<f32> = brick.ranges.iter().map(|range| range.min).collect();
        return classifier.is_nonzero(&voxel).then(|| Tally::of_all(region));
    }
    let mut values = vec![0.0; region.count() * brick.ranges.len()];
    brick.copy_to(layout, key, region, &mut values);
    Some(Tally::of_values(classifier, region, &values))
}

/// The subtree at `key` from those of its eight children, whose bytes it follows with its own page.
pub(super) fn join(volume: &Volume, key: BrickKey, mut below: Vec<Subtree>) -> Subtree {
    let layout = volume.layout();
    let brick = downsample(layout, key, std::array::from_fn(|octant| below[octant].brick.as_ref()));
    let mut tree = Subtree { brick, ..Subtree::default() };
    let pages = std::array::from_fn(|octant| tree.append(&below[octant]));
    let nodes = std::array::from_fn(|slot| below[slot / 8].children[slot % 8].as_ref());
    if nodes.iter().any(Option::is_some) || key == top(layout) {
        tree.append_page((layout, key.level.saturating_sub(PAGE_DEPTH)), nodes, pages);
    }
    // The nodes above the root are stored nowhere, so they cannot stand for it.
    if key.level > layout.coarsest_level() || tree.brick.as_ref().is_some_and(|brick| !brick.is_constant()) {
        tree.children = std::array::from_fn(|octant| below[octant].brick.take());
    }
    tree
}

impl Subtree {
    /// Appends a child's bytes, and tells where its page now is.
    fn append(&mut self, child: &Self) -> Option<Block> {
        let page = child.page.map(|page| Block { offset: self.length + page.offset, ..page });
        self.unwritten.extend(&child.unwritten);
        self.length += child.length;
        self.totals = self.totals + child.totals;
        page
    }

    fn append_page(&mut self, level: (&Layout, u32), nodes: [Option<&Brick>; super::SLOTS], below: [Option<Block>; 8]) {
        let index = page::encode(level, nodes, below, self.length, &mut self.unwritten);
        self.page = Some(index);
        self.length = index.offset + u64::from(index.length);
        for brick in nodes.into_iter().flatten().filter(|brick| !brick.is_constant()) {
            self.totals.bricks += 1;
            self.totals.brick_bytes += brick.planes.len() as u64;
        }
    }
}
