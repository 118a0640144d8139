//! The bricks of a page. They are read and checked together, but each is an LZ4 block of its own, so
//! only those that somebody asks for are decompressed.

use std::sync::OnceLock;

use lz4_flex::block::decompress_into;

use super::channels::{StoredChannel, with_planes};
use super::damaged;
use super::file::BlockFile;
use super::page::{Node, Page};
use crate::Result;

pub(super) struct Bricks {
    compressed: Vec<u8>,
    offset: u64,
    /// For each of the page's nodes, the planes of the channels that this release knows.
    planes: Box<[OnceLock<Box<[u8]>>]>,
    /// The bytes that it takes once every brick is decompressed.
    pub memory: usize,
}

impl Bricks {
    pub fn read(file: &BlockFile, page: &Page) -> Result<Self> {
        // The index has bounded each brick's length.
        let compressed = file.read(page.bricks, u32::MAX, "a page's bricks")?;
        let planes: Box<[_]> = page.nodes.iter().map(|_| OnceLock::new()).collect();
        let decompressed: usize = page.nodes.iter().map(|node| node.bytes as usize).sum();
        let memory = size_of::<Self>() + size_of_val(&*planes) + compressed.len() + decompressed;
        Ok(Self { compressed, offset: page.bricks.offset, planes, memory })
    }

    /// The planes of one of the nodes of `page`, which are of `level`.
    pub fn planes(&self, page: &Page, index: usize, channels: &[StoredChannel], level: u32) -> Result<&[u8]> {
        if let Some(planes) = self.planes[index].get() {
            return Ok(planes);
        }
        let node = &page.nodes[index];
        let planes = known_planes(self.decompress(node)?, node, channels, level);
        Ok(self.planes[index].get_or_init(|| planes.into()))
    }

    fn decompress(&self, node: &Node) -> Result<Vec<u8>> {
        let mut planes = vec![0; node.bytes as usize];
        match decompress_into(&self.compressed[node.stored.start as usize..node.stored.end as usize], &mut planes) {
            Ok(length) if length == planes.len() => Ok(planes),
            _ => Err(damaged("a brick does not decompress to its planes", self.offset + u64::from(node.stored.start))),
        }
    }
}

/// Drops the planes of the channels that this release does not know.
fn known_planes(mut planes: Vec<u8>, node: &Node, channels: &[StoredChannel], level: u32) -> Vec<u8> {
    let mut kept = 0;
    for channel in with_planes(channels, node.planes) {
        let end = kept + channel.plane_bytes(level);
        match channel.known {
            Some(_) => kept = end,
            None => drop(planes.drain(kept..end)),
        }
    }
    planes
}
