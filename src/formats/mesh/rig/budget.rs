//! How much a rig may ask for. A small file can use one mesh, morph target or curve many times, or pack it into almost
//! nothing, so the limit follows the file's size.

use crate::{Error, Result};

pub const MAX_NODES: usize = 1 << 18;
pub const MAX_DEPTH: usize = 512;
/// Each clip is posed when a rig opens, so this bounds the clips times the vertices, morph offsets and nodes.
const MAX_POSED: usize = 1 << 27;

/// Any file may have this many items, which take over a gigabyte to voxelize,
const FREE_ITEMS: usize = 1 << 22;
/// and this many more for each of its bytes,
const ITEMS_PER_BYTE: usize = 2;
/// but no more than this.
const MAX_ITEMS: usize = 1 << 26;

/// Counts items: vertices, triangles, morph offsets, joints and keys, once for each use.
#[derive(Clone, Copy, Default)]
pub struct Budget {
    bytes: usize,
    spent: usize,
}

impl Budget {
    /// For a file that has so many bytes, with its buffers.
    pub fn for_bytes(bytes: usize) -> Self {
        Self { bytes, spent: 0 }
    }

    pub fn limit(&self) -> usize {
        (FREE_ITEMS + ITEMS_PER_BYTE * self.bytes.min(MAX_ITEMS)).min(MAX_ITEMS)
    }

    /// Fails unless there is room for so many more. Readers ask before they unpack or copy anything.
    pub fn check(&self, items: usize) -> Result<()> {
        let (limit, bytes) = (self.limit(), self.bytes);
        (items <= limit - self.spent).then_some(()).ok_or_else(|| {
            let items = "vertices, triangles, morph offsets and keys, counting every copy";
            let cause = format!("it has over {limit} {items}, the limit for a file of {bytes} bytes");
            Error::input(cause, "export a part of it, or place the copies by a scene file")
        })
    }

    pub fn spend(&mut self, items: usize) -> Result<()> {
        self.check(items).map(|()| self.spent += items)
    }
}

/// A sum of counts that a file merely states.
pub fn total(counts: impl IntoIterator<Item = usize>) -> usize {
    counts.into_iter().fold(0, usize::saturating_add)
}

pub fn check_nodes(nodes: usize) -> Result<()> {
    let too_many = || Error::input(format!("it has more than {MAX_NODES} nodes"), "export a part of it");
    (nodes <= MAX_NODES).then_some(()).ok_or_else(too_many)
}

/// `size` counts the vertices, morph offsets and nodes.
pub fn check_clips(clips: usize, size: usize) -> Result<()> {
    let limit = MAX_POSED / size.max(1);
    (clips <= limit).then_some(()).ok_or_else(|| {
        Error::input(format!("it has {clips} clips, and the limit for its size is {limit}"), "export fewer clips")
    })
}
