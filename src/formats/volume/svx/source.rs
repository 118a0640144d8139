//! An open `.svx` file as a source of bricks.
//!
//! Opening reads the preamble, the header and the top page. Every other page is read when a query first
//! touches it, and stays in one of two bounded caches: ranges need only a page's index, and voxels its
//! bricks too. The caches are sharded, and no lock is held during a read.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};
use rustc_hash::FxBuildHasher;

use super::block::{Block, Fields};
use super::bricks::Bricks;
use super::file::{BlockFile, MAX_HEADER_BYTES};
use super::header::{self, Header};
use super::page::{MAX_INDEX_BYTES, Page};
use super::{PAGE_DEPTH, top};
use crate::formats::io::quoted;
use crate::volume::{BrickKey, BrickView};
use crate::{BrickSource, Layout, Region, Result, ValueRange, Volume};

const INDEX_CACHE_BYTES: u64 = 128 << 20;
const BRICK_CACHE_BYTES: u64 = 512 << 20;
/// A shard must have room for the largest page: 64 bricks of 64 `f32` channels, which do not compress.
const BRICK_SHARDS: usize = 16;
const INDEX_SHARDS: usize = 256;
/// What a cache and the allocator spend on an entry, roughly.
const ENTRY_BYTES: usize = 192;

pub(in crate::formats) fn read(path: &Path) -> Result<Volume> {
    let (file, block) = BlockFile::open(path)?;
    let mut header = header::decode(&file.read(block, MAX_HEADER_BYTES, "the header")?, block.offset)?;
    let besides = [header.exact.take(), header.contours.take()];
    let is_beside = |index: usize| besides.iter().flatten().any(|beside| beside.channels[index].known.is_some());
    for (index, channel) in header.channels.iter().enumerate() {
        if channel.known.is_none() && !is_beside(index) {
            let path = path.display();
            let name = quoted(&channel.name);
            log::warn!("{path}: channel {name} is of a kind that this release does not know, and is left out");
        }
    }
    let census = header.census;
    let file = Arc::new(file);
    let bricks = Arc::new(cache(BRICK_CACHE_BYTES, BRICK_SHARDS));
    let source = |header: Header| FileSource {
        file: file.clone(),
        header,
        pages: cache(INDEX_CACHE_BYTES, INDEX_SHARDS),
        bricks: bricks.clone(),
    };
    let [exact, contours] = besides.map(|beside| beside.map(|header| Volume::plain(source(*header))).transpose());
    Ok(Volume::from_source(source(header))?.with_census(census).with_exact(exact?).with_contours(contours?))
}

#[derive(Clone)]
struct ByMemory;

impl Weighter<BrickKey, Arc<Page>> for ByMemory {
    fn weight(&self, _: &BrickKey, page: &Arc<Page>) -> u64 {
        (ENTRY_BYTES + page.memory()) as u64
    }
}

impl Weighter<BrickKey, Arc<Bricks>> for ByMemory {
    fn weight(&self, _: &BrickKey, bricks: &Arc<Bricks>) -> u64 {
        (ENTRY_BYTES + bricks.memory) as u64
    }
}

/// Keyed by the page's owner.
type PageCache<T> = Cache<BrickKey, Arc<T>, ByMemory, FxBuildHasher>;

fn cache<T>(bytes: u64, shards: usize) -> PageCache<T>
where
    ByMemory: Weighter<BrickKey, Arc<T>>,
{
    let options =
        OptionsBuilder::new().weight_capacity(bytes).shards(shards).estimated_items_capacity(512 * shards).build();
    Cache::with_options(
        options.expect("both capacities are given"),
        ByMemory,
        FxBuildHasher,
        DefaultLifecycle::default(),
    )
}

struct FileSource {
    file: Arc<BlockFile>,
    header: Header,
    pages: PageCache<Page>,
    /// The volumes of one file share these.
    bricks: Arc<PageCache<Bricks>>,
}

impl FileSource {
    /// Every node has a page here, stored or not, so that a query of empty space is one lookup too.
    fn page(&self, owner: BrickKey) -> Result<Arc<Page>> {
        self.pages.get_or_insert_with(&owner, || self.load_page(owner).map(Arc::new))
    }

    fn load_page(&self, owner: BrickKey) -> Result<Page> {
        if owner.level >= top(self.layout()).level {
            return self.read_page(owner, self.header.top);
        }
        let above = self.page(owner.parent())?;
        let stored = above.below[owner.octant()].map(|index| self.read_page(owner, index));
        let mut page = stored.unwrap_or_else(|| Ok(Page::empty(&self.header)))?;
        page.inherit(owner, &above);
        Ok(page)
    }

    fn read_page(&self, owner: BrickKey, index: Block) -> Result<Page> {
        let bytes = self.file.read(index, MAX_INDEX_BYTES, "a page's index")?;
        Page::decode(&self.header, self.file.coding, owner.level - PAGE_DEPTH, Fields::new(&bytes, index.offset))
    }

    /// Calls `visit` with each page that a region touches, its owner, and the part of the region in it.
    fn for_each_page(
        &self,
        region: Region,
        mut visit: impl FnMut(&Page, BrickKey, Region) -> Result<()>,
    ) -> Result<()> {
        let outcome = region.ancestors(PAGE_DEPTH).try_for_each(|owner| {
            let part = owner.region_at(region.level).clipped(region.min.as_ivec3(), region.size);
            part.map_or(Ok(()), |part| visit(&*self.page(owner)?, owner, part))
        });
        outcome.map_err(|error| error.in_file(&self.file.path))
    }

    /// The page's bricks, unless the nodes over `part` are all constant.
    fn bricks_for(&self, page: &Page, owner: BrickKey, part: Region) -> Result<Option<Arc<Bricks>>> {
        let needed = part.bricks().any(|key| page.find(key).is_some_and(|index| page.nodes[index].planes != 0));
        needed
            .then(|| self.bricks.get_or_insert_with(&owner, || Bricks::read(&self.file, page).map(Arc::new)))
            .transpose()
    }
}

impl BrickSource for FileSource {
    fn layout(&self) -> &Layout {
        &self.header.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        ranges.fill(ValueRange::NONE);
        self.for_each_page(region, |page, _, part| {
            part.bricks().for_each(|key| ValueRange::widen(ranges, page.find(key).map(|index| page.ranges(index))));
            Ok(())
        })
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        self.for_each_page(region, |page, owner, part| {
            let bricks = self.bricks_for(page, owner, part)?;
            part.bricks().try_for_each(|key| {
                let Some(index) = page.find(key) else { return Ok(()) };
                let planes = match bricks.as_ref().filter(|_| page.nodes[index].planes != 0) {
                    Some(bricks) => bricks.planes(page, index, &self.header.channels, key.level)?,
                    None => Cow::default(),
                };
                BrickView { ranges: page.ranges(index), planes: &planes }.copy_to(self.layout(), key, region, values);
                Ok(())
            })
        })
    }

    fn has_complete_mips(&self) -> bool {
        true
    }
}
