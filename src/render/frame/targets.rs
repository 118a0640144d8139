//! The buffers that a frame fills: the A-buffer, the depths and the picture.

use crate::render::Picture;
use crate::render::abi::{
    ABuffer, Counters, FRAGMENT_BATCH, Fragment, Frame, PIPELINE_DIRECT, RasterJob, Rect, SHARDS, Shard, Vec4,
};
use crate::render::device::{Buffer, Device};
use crate::{Error, Result};

/// A pass that needs more fragments or jobs than this is split, which bounds the A-buffer to about 2.5 GB.
const MAX_FRAGMENTS: u64 = 1 << 26;
const MAX_JOBS: u64 = 1 << 24;
/// A depth beyond this is the kernels' `FAR`.
pub(super) const NOTHING: f32 = 1e29;

/// Whether a pass fitted its lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Capacity {
    Enough,
    /// A list was too short, and has grown.
    Grown,
    /// A list was too short, and cannot grow enough.
    Exhausted,
}

pub(super) struct Targets {
    heads: Buffer<u32>,
    fragments: Buffer<Fragment>,
    jobs: Buffer<RasterJob>,
    depth: Buffer<f32>,
    counters: Buffer<Counters>,
    pub color: Buffer<Vec4>,
    /// The size of the picture in `color`.
    size: [u32; 2],
    /// Where a frame that nobody will look at puts its colours.
    scratch: Buffer<Vec4>,
}

pub(super) fn area(window: Rect) -> usize {
    window.width as usize * window.height as usize
}

impl Targets {
    pub fn new(device: &dyn Device) -> Result<Self> {
        Ok(Self {
            heads: Buffer::zeroed(device, 0)?,
            fragments: Buffer::zeroed(device, 0)?,
            jobs: Buffer::zeroed(device, 0)?,
            depth: Buffer::zeroed(device, 0)?,
            counters: Buffer::zeroed(device, 1)?,
            color: Buffer::zeroed(device, 0)?,
            size: [0, 0],
            scratch: Buffer::zeroed(device, 0)?,
        })
    }

    pub fn bytes(&self) -> u64 {
        let lists = self.heads.bytes() + self.fragments.bytes() + self.jobs.bytes();
        lists + self.depth.bytes() + self.color.bytes() + self.scratch.bytes()
    }

    /// Gives a frame somewhere to put its depths and its colours: the picture if it is `shown`.
    pub fn attach_picture(&mut self, device: &dyn Device, frame: &mut Frame, shown: bool) -> Result<()> {
        let color = if shown { &mut self.color } else { &mut self.scratch };
        let size = [frame.lens.width, frame.lens.height];
        let reserved = color.reserve(device, size[0] as usize * size[1] as usize);
        frame.march.color = color.at(0);
        if shown {
            self.size = if reserved.is_ok() { size } else { [0, 0] };
        }
        reserved?;
        self.depth.reserve(device, size[0] as usize * size[1] as usize)?;
        frame.march.depth = self.depth.at(0);
        Ok(())
    }

    /// As [`Targets::attach_picture`], for a frame that only wants the sightings of its window, which is the picture or
    /// one pixel.
    pub fn attach_depths(&mut self, device: &dyn Device, frame: &mut Frame) -> Result<()> {
        let Rect { x, y, .. } = frame.lens.window;
        self.depth.reserve(device, area(frame.lens.window))?;
        frame.march.depth = self.depth.at(0);
        frame.march.first_pixel = y * frame.lens.width + x;
        Ok(())
    }

    /// Gives a frame an A-buffer for its window, and counters of 0. [`Targets::empty_lists`] must follow.
    pub fn attach_abuffer(&mut self, device: &dyn Device, frame: &mut Frame) -> Result<()> {
        let pixels = area(frame.lens.window);
        self.heads.reserve(device, pixels)?;
        // A fragment a pixel is all that `direct` needs, and a fair start for the others.
        self.fragments.reserve(device, pixels + 1024)?;
        self.jobs.reserve(device, pixels / 64 + 1024)?;
        frame.abuffer = ABuffer {
            heads: self.heads.at(0),
            fragments: self.fragments.at(0),
            jobs: self.jobs.at(0),
            fragment_capacity: self.fragments.len() as u32,
            job_capacity: self.jobs.len() as u32,
        };
        frame.counters = self.counters.at(0);
        self.counters.fill(1, 0)
    }

    pub fn empty_lists(&mut self, frame: &Frame) -> Result<()> {
        self.heads.fill(if frame.march.pipeline == PIPELINE_DIRECT { 0 } else { area(frame.lens.window) }, 0xff)
    }

    /// The heads of a window's lists, and the fragments.
    pub fn abuffer(&self, window: Rect) -> Result<(Vec<u32>, Vec<Fragment>)> {
        Ok((self.heads.read(0, area(window))?, self.fragments.read(0, self.fragments.len())?))
    }

    /// Waits for the pass to end.
    pub fn counters(&self) -> Result<Counters> {
        Ok(self.counters.read(0, 1)?[0])
    }

    /// Grows the lists that a pass overran, with a quarter to spare for the next frames.
    pub fn grow_for(&mut self, device: &dyn Device, counters: &Counters) -> Capacity {
        let most = |count: fn(&Shard) -> u64| counters.shards.iter().map(count).fold(0, u64::max) * u64::from(SHARDS);
        let jobs = most(|shard| shard.jobs);
        let fragments = most(|shard| shard.fragment_batches) * u64::from(FRAGMENT_BATCH);
        let (need_jobs, need_fragments) = (jobs > self.jobs.len() as u64, fragments > self.fragments.len() as u64);
        if !need_jobs && !need_fragments {
            return Capacity::Enough;
        }
        let roomy = |needed: bool, count: u64| if needed { (count + count / 4) as usize } else { 0 };
        let grown = jobs <= MAX_JOBS
            && fragments <= MAX_FRAGMENTS
            && self.jobs.reserve(device, roomy(need_jobs, jobs)).is_ok()
            && self.fragments.reserve(device, roomy(need_fragments, fragments)).is_ok();
        if grown { Capacity::Grown } else { Capacity::Exhausted }
    }

    /// The picture's size.
    pub fn size(&self) -> Result<[u32; 2]> {
        if self.size == [0, 0] {
            return Err(Error::input("no frame has been drawn", "draw one first"));
        }
        Ok(self.size)
    }

    pub fn picture(&self) -> Result<Picture> {
        let size = self.size()?;
        Ok(Picture {
            size,
            pixels: self.color.read_as(0, size[0] as usize * size[1] as usize)?,
            layers: Vec::new(),
            albedo: Vec::new(),
        })
    }
}
