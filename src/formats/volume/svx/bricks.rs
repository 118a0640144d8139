//! The bricks of a page. They are read and checked together, but each is compressed by itself, so
//! only those that somebody asks for are decompressed.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::channels::{StoredChannel, with_planes};
use super::coding::Coding;
use super::damaged;
use super::file::BlockFile;
use super::page::{Node, Page};
use crate::Result;

pub(super) struct Bricks {
    compressed: Vec<u8>,
    coding: Coding,
    offset: u64,
    /// For each of the page's nodes, the planes of all its channels.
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
        Ok(Self { compressed, coding: file.coding, offset: page.bricks.offset, planes, memory })
    }

    /// The planes of the known channels of one of the nodes of `page`, which are of `level`.
    pub fn planes(&self, page: &Page, index: usize, channels: &[StoredChannel], level: u32) -> Result<Cow<'_, [u8]>> {
        let node = &page.nodes[index];
        let all = match self.planes[index].get() {
            Some(planes) => planes,
            None => {
                let planes = self.decompress(node, channels, level)?;
                self.planes[index].get_or_init(|| planes.into())
            }
        };
        Ok(known_planes(all, node, channels, level))
    }

    fn decompress(&self, node: &Node, channels: &[StoredChannel], level: u32) -> Result<Vec<u8>> {
        let mut planes = vec![0; node.bytes as usize];
        let bytes = &self.compressed[node.stored.start as usize..node.stored.end as usize];
        let widths = with_planes(channels, node.planes).map(|channel| channel.width(level));
        if !self.coding.decompress(bytes, widths, &mut planes) {
            return Err(damaged(
                "a brick does not decompress to its planes",
                self.offset + u64::from(node.stored.start),
            ));
        }
        Ok(planes)
    }
}

/// Leaves out the planes of the other channels. That takes no copy unless they lie between known ones.
fn known_planes<'a>(planes: &'a [u8], node: &Node, channels: &[StoredChannel], level: u32) -> Cow<'a, [u8]> {
    let mut kept = Cow::Borrowed(&planes[..0]);
    let mut start = 0;
    let mut last_end = 0;
    for channel in with_planes(channels, node.planes) {
        let end = start + channel.plane_bytes(level);
        if channel.known.is_some() {
            match &mut kept {
                Cow::Borrowed(run) if run.is_empty() || last_end == start => *run = &planes[start - run.len()..end],
                _ => kept.to_mut().extend(&planes[start..end]),
            }
            last_end = end;
        }
        start = end;
    }
    kept
}
