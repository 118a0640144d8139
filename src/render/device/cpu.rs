//! The CPU back end: the same kernels, compiled by `build.rs` and driven by rayon.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::{Device, DeviceInfo, Kernel, Memory, Sharing, Texels, Texture, Tray, for_all_kernels};
use crate::render::abi::{Frame, POOL_TEXELS};
use crate::{ByteSize, Error, Result};

type Entry = unsafe extern "C" fn(frame: *const Frame, first: u32, last: u32, items: u32);

macro_rules! declare_entries {
    ($($variant:ident $symbol:ident $sharing:ident,)*) => {
        unsafe extern "C" { $(fn $symbol(frame: *const Frame, first: u32, last: u32, items: u32);)* }
        const ENTRIES: &[Entry] = &[$($symbol,)*];
    };
}
for_all_kernels!(declare_entries);

pub(crate) struct Cpu {
    info: DeviceInfo,
    marks: Vec<Instant>,
}

pub(crate) fn cpu_info() -> DeviceInfo {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let name = format!("{}, {} threads", model.map_or("CPU", |(_, name)| name.trim()), rayon::current_num_threads());
    DeviceInfo { backend: "cpu", name, driver: "none".to_owned() }
}

impl Cpu {
    pub fn new() -> Self {
        Self { info: cpu_info(), marks: Vec::new() }
    }
}

impl Device for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn default_cache(&self) -> u64 {
        1 << 30
    }

    fn teams(&self) -> u32 {
        8 * rayon::current_num_threads() as u32
    }

    fn launch_ms(&self) -> Option<f64> {
        None
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Allocation::new(bytes)?))
    }

    fn allocate_texels(&self, slots: u32) -> Result<Texels> {
        let bytes = self.allocate_texture([slots, POOL_TEXELS, size_of::<u32>() as u32])?;
        Ok(Texels { slots, side_bits: 0, srgb: bytes.texture, bytes })
    }

    fn allocate_texture(&self, size: [u32; 3]) -> Result<Texture> {
        let memory = Allocation::new(size.iter().map(|&side| side as usize).product())?;
        Ok(Texture { texture: memory.address(), surface: 0, _owner: Box::new(memory) })
    }

    fn allocate_trays(&self, count: usize) -> Result<Vec<Tray>> {
        let memory = Allocation::new(count * Tray::BYTES)?;
        // SAFETY: the allocation is that long, and new.
        Ok(unsafe { Tray::cut(memory.start, memory.address(), count, Arc::new(memory)) })
    }

    unsafe fn launch(&self, kernel: Kernel, frame: &Frame, items: u32) -> Result<()> {
        let run = match kernel.sharing() {
            Sharing::Item | Sharing::Group => 1024,
            Sharing::Team | Sharing::Queue => 1,
            Sharing::Pixel => 8,
        };
        // A model covers only some of the runs. In longer stretches, they would fall to one thread.
        (0..items.div_ceil(run)).into_par_iter().with_max_len(1).for_each(|index| {
            // SAFETY: the caller keeps the frame's buffers alive. Items write to disjoint places, or atomically.
            unsafe { ENTRIES[kernel as usize](frame, index * run, items.min((index + 1) * run), items) }
        });
        Ok(())
    }

    fn mark(&mut self, mark: usize) -> Result<()> {
        let now = Instant::now();
        self.marks.resize(self.marks.len().max(mark + 1), now);
        self.marks[mark] = now;
        Ok(())
    }

    fn elapsed_ms(&self, from: usize, to: usize) -> Result<f64> {
        Ok((self.marks[to] - self.marks[from]).as_secs_f64() * 1e3)
    }
}

/// Memory that kernels write through its address. Pages that are never touched cost nothing. It comes from the system
/// itself, as a program's allocator may end the process where a smaller buffer would do.
struct Allocation {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: the allocation is plain bytes with one owner.
unsafe impl Send for Allocation {}
// SAFETY: a shared reference only reads them.
unsafe impl Sync for Allocation {}

impl Allocation {
    fn new(bytes: usize) -> Result<Self> {
        let layout = Layout::from_size_align(bytes.max(1), 16).ok();
        // SAFETY: the size is not 0.
        let start = layout.and_then(|layout| NonNull::new(unsafe { System.alloc_zeroed(layout) }));
        start.zip(layout).map(|(start, layout)| Self { start, layout }).ok_or_else(|| {
            Error::resource(
                format!("{} of memory is needed, and the system has less", ByteSize(bytes as u64)),
                "lower `cache` or `size`",
            )
        })
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are initialised, and no kernel runs between launches.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.layout.size()) }
    }
}

impl Memory for Allocation {
    fn address(&self) -> u64 {
        self.start.as_ptr().expose_provenance() as u64
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.bytes_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&self, offset: usize, length: usize, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        // SAFETY: as in `bytes_mut`.
        let all = unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.layout.size()) };
        take(&all[offset..][..length]);
        Ok(())
    }

    fn fill(&mut self, length: usize, byte: u8) -> Result<()> {
        self.bytes_mut()[..length].fill(byte);
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { System.dealloc(self.start.as_ptr(), self.layout) }
    }
}
