//! What a frame needs from a back end: memory, kernel launches and a clock.
//!
//! Work runs in the order in which it is asked for, and only a read is sure to wait for it.

pub(super) mod arena;
mod cpu;
mod cuda;
mod tray;

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use bytemuck::Pod;
use rayon::prelude::*;

pub(super) use self::cpu::Cpu;
pub(crate) use self::cpu::cpu_info;
pub(super) use self::tray::Tray;
use super::abi::{Frame, Ptr, Rect, TILE_SIDE};
use super::{Backend, DeviceOptions};
use crate::Result;

/// How a kernel's work is shared out; see `kernels/stages.cuh`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sharing {
    Item,
    Group,
    Team,
    /// An item is a tile of the frame's `pixels`.
    Pixel,
    /// An item is a team, which takes those pixels from a queue.
    Queue,
}

// `for_all_kernels!(callback)` calls a macro with each kernel's variant, symbol and sharing. `build.rs` writes it from
// the list in `kernels/stages.cuh`.
include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
pub(super) use for_all_kernels;

macro_rules! declare_kernels {
    ($($variant:ident $symbol:ident $sharing:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Kernel { $($variant,)* }

        impl Kernel {
            pub const SYMBOLS: &[&str] = &[$(stringify!($symbol),)*];

            pub fn sharing(self) -> Sharing {
                match self { $(Self::$variant => Sharing::$sharing,)* }
            }
        }
    };
}
for_all_kernels!(declare_kernels);

/// The items of a per-pixel kernel.
pub(super) fn tiles_in(window: Rect) -> u32 {
    window.width.div_ceil(TILE_SIDE) * window.height.div_ceil(TILE_SIDE)
}

/// One thread copies this much of a large read.
const PIECE_BYTES: usize = 1 << 20;

/// The device that renders.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// `cuda` or `cpu`.
    pub backend: &'static str,
    /// The name of the GPU or the processor.
    pub name: String,
    /// The NVIDIA driver's version; `none` on the CPU.
    pub driver: String,
}

/// `job` completes "… on the CPU".
pub(super) fn open(options: &DeviceOptions, job: &str) -> Result<Box<dyn Device>> {
    if options.backend != Backend::Cpu {
        match cuda::Cuda::new(options.device) {
            Ok(cuda) => return Ok(Box::new(cuda)),
            Err(error) if options.backend == Backend::Auto => log::warn!("{job} on the CPU: {error}"),
            Err(error) => return Err(error),
        }
    }
    Ok(Box::new(Cpu::new()))
}

pub(super) trait Device: Send {
    fn info(&self) -> &DeviceInfo;

    /// The cache's size when none is asked for, in bytes.
    fn default_cache(&self) -> u64;

    /// How many teams keep the device busy.
    fn teams(&self) -> u32;

    /// How long one kernel should run at most, if that matters.
    fn launch_ms(&self) -> Option<f64>;

    /// Zeroed memory, aligned for any shared struct.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;

    /// A brick pool of at most `slots` slots, and nearly that many.
    fn allocate_texels(&self, slots: u32) -> Result<Texels>;

    /// A 3D texture of bytes, which may hold anything.
    fn allocate_texture(&self, size: [u32; 3]) -> Result<Texture>;

    fn allocate_trays(&self, count: usize) -> Result<Vec<Tray>>;

    /// # Safety
    /// Each address in `frame` that the kernel uses must be of this device's memory, as long as `frame` and `items`
    /// say, and alive at this call. Freeing it afterwards is safe, as that takes its turn after the kernel.
    #[expect(unsafe_code)]
    unsafe fn launch(&self, kernel: Kernel, frame: &Frame, items: u32) -> Result<()>;

    /// Notes the time at which the work so far ends, under a small number.
    fn mark(&mut self, mark: usize) -> Result<()>;

    /// Milliseconds between two marks that a read has waited for.
    fn elapsed_ms(&self, from: usize, to: usize) -> Result<f64>;
}

/// One allocation. Ranges beyond it panic.
pub(super) trait Memory: Send {
    fn address(&self) -> u64;
    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()>;
    /// Gives `take` the bytes in order, perhaps in several parts.
    fn read(&self, offset: usize, length: usize, take: &mut dyn FnMut(&[u8])) -> Result<()>;
    fn fill(&mut self, length: usize, byte: u8) -> Result<()>;
}

/// The texels of a brick pool, with the fields of [`super::abi::Pool`] that describe them.
pub(super) struct Texels {
    pub slots: u32,
    pub side_bits: u32,
    /// The texture that decodes sRGB.
    pub srgb: u64,
    pub bytes: Texture,
}

/// On CUDA, the objects that filter and write a 3D array. On the CPU, `texture` is the address of its memory.
pub(super) struct Texture {
    pub texture: u64,
    pub surface: u64,
    /// Frees it when dropped.
    pub _owner: Box<dyn Send>,
}

/// An array on the device.
pub(super) struct Buffer<T> {
    memory: Box<dyn Memory>,
    length: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn zeroed(device: &dyn Device, length: usize) -> Result<Self> {
        Ok(Self { memory: device.allocate(length.max(1) * size_of::<T>())?, length, item: PhantomData })
    }

    pub fn with(device: &dyn Device, items: &[T]) -> Result<Self> {
        let mut buffer = Self::zeroed(device, items.len())?;
        buffer.write(0, items).map(|()| buffer)
    }

    /// Makes room for `length` items. What the buffer held may be lost.
    pub fn reserve(&mut self, device: &dyn Device, length: usize) -> Result<()> {
        if length > self.length {
            // The old memory goes first, so that both need not fit at once.
            *self = Self::zeroed(device, 0)?;
            *self = Self::zeroed(device, length)?;
        }
        Ok(())
    }

    /// Holds these items first, growing if it must.
    pub fn set(&mut self, device: &dyn Device, items: &[T]) -> Result<()> {
        self.reserve(device, items.len())?;
        if items.is_empty() { Ok(()) } else { self.write(0, items) }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn bytes(&self) -> u64 {
        (self.length * size_of::<T>()) as u64
    }

    /// The address of item `first`.
    pub fn at(&self, first: usize) -> Ptr<T> {
        Ptr(self.memory.address() + (first * size_of::<T>()) as u64, PhantomData)
    }

    pub fn write(&mut self, first: usize, items: &[T]) -> Result<()> {
        self.memory.write(first * size_of::<T>(), bytemuck::cast_slice(items))
    }

    /// Waits for all the work so far.
    pub fn read(&self, first: usize, count: usize) -> Result<Vec<T>> {
        self.read_as(first, count)
    }

    /// As [`Buffer::read`], into another type of the same size.
    #[expect(unsafe_code)]
    pub fn read_as<U: Pod>(&self, first: usize, count: usize) -> Result<Vec<U>> {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        let mut items = Vec::<U>::with_capacity(count);
        let start = items.as_mut_ptr().cast::<MaybeUninit<u8>>();
        // SAFETY: the vector has room for these bytes. Clearing them first would take as long as the copy.
        let mut rest = unsafe { std::slice::from_raw_parts_mut(start, count * size_of::<U>()) };
        self.memory.read(first * size_of::<T>(), rest.len(), &mut |bytes| {
            copy(bytes, &mut rest, |from, to| _ = to.write_copy_of_slice(from));
        })?;
        assert!(rest.is_empty());
        // SAFETY: every byte has been written, and any bytes are a `Pod`.
        unsafe { items.set_len(count) };
        Ok(items)
    }

    /// As [`Buffer::read`], from the first item on, into bytes that the caller has.
    pub fn read_into(&self, mut rest: &mut [u8]) -> Result<()> {
        self.memory.read(0, rest.len(), &mut |bytes| copy(bytes, &mut rest, |from, to| to.copy_from_slice(from)))
    }

    /// Sets every byte of the first `count` items.
    pub fn fill(&mut self, count: usize, byte: u8) -> Result<()> {
        self.memory.fill(count * size_of::<T>(), byte)
    }
}

/// Fills the start of `rest`, and takes that off it. New pages are slow to touch, so all cores share the work.
fn copy<B: Send>(bytes: &[u8], rest: &mut &mut [B], piece: impl Fn(&[u8], &mut [B]) + Sync) {
    let target = rest.split_off_mut(..bytes.len()).expect("a read gives no more than it was asked for");
    match bytes.len() > PIECE_BYTES {
        true => {
            bytes.par_chunks(PIECE_BYTES).zip(target.par_chunks_mut(PIECE_BYTES)).for_each(|(from, to)| piece(from, to))
        }
        false => piece(bytes, target),
    }
}
