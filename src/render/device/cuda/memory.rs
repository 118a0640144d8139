//! Device memory, and the pinned memory through which bricks reach it and pictures leave it.

use std::ptr::NonNull;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::{CudaSlice, CudaStream, CudaViewMut, DevicePtr, DriverError, PinnedHostSlice, result, sys};

use super::allocation_error;
use crate::Result;
use crate::render::device::{Memory, Tray};

/// A write that would take the bytes in flight past this waits for the stream instead.
const MAX_BYTES_IN_FLIGHT: usize = 4 << 20;
/// A longer read goes through pinned memory, which the GPU fills several times as fast, in parts of up to the second.
const MAX_UNPINNED_BYTES: usize = 256 << 10;
const MAX_PINNED_BYTES: usize = 64 << 20;

/// The sources of a stream's writes. The driver may read one until the stream has reached that copy, so it is kept
/// until the host has waited. Long reads share one piece of pinned memory.
pub(super) struct Transfers {
    stream: Arc<CudaStream>,
    in_flight: Mutex<InFlight>,
    pinned: Mutex<Option<PinnedHostSlice<u8>>>,
}

#[derive(Default)]
struct InFlight {
    sources: Vec<Vec<u8>>,
    bytes: usize,
}

impl Transfers {
    pub fn new(stream: &Arc<CudaStream>) -> Arc<Self> {
        Arc::new(Self { stream: stream.clone(), in_flight: Mutex::default(), pinned: Mutex::default() })
    }

    fn in_flight(&self) -> MutexGuard<'_, InFlight> {
        self.in_flight.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start(&self, bytes: &[u8], target: &mut CudaViewMut<u8>) -> Result<()> {
        let mut in_flight = self.in_flight();
        if in_flight.bytes + bytes.len() > MAX_BYTES_IN_FLIGHT {
            drop(in_flight);
            self.stream.memcpy_htod(bytes, target)?;
            return Ok(self.wait()?);
        }
        in_flight.bytes += bytes.len();
        Ok(self.stream.memcpy_htod(in_flight.sources.push_mut(bytes.to_vec()), target)?)
    }

    /// The bytes lie in an allocation of this stream.
    fn read_pinned(&self, address: u64, length: usize, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        let (context, wanted) = (self.stream.context(), length.min(MAX_PINNED_BYTES));
        let mut kept = self.pinned.lock().unwrap_or_else(PoisonError::into_inner);
        let pinned = match kept.take().filter(|pinned| pinned.len() >= wanted) {
            Some(pinned) => kept.insert(pinned),
            // SAFETY: the copy writes each byte before anything reads it.
            None => kept.insert(unsafe { context.alloc_pinned_with_flags(wanted.next_power_of_two(), 0) }?),
        };
        for first in (0..length).step_by(wanted) {
            let part = &mut pinned.as_mut_slice()?[..wanted.min(length - first)];
            context.bind_to_thread()?;
            // SAFETY: both ends are long enough, and the host waits before it touches or frees either.
            unsafe { result::memcpy_dtoh_async(part, address + first as u64, self.stream.cu_stream()) }?;
            self.wait()?;
            take(part);
        }
        Ok(())
    }

    fn wait(&self) -> Result<(), DriverError> {
        let mut in_flight = self.in_flight();
        self.stream.synchronize().map(|()| *in_flight = InFlight::default())
    }
}

impl Drop for Transfers {
    fn drop(&mut self) {
        self.stream.context().record_err(self.wait());
    }
}

pub(super) struct DeviceMemory {
    transfers: Arc<Transfers>,
    slice: CudaSlice<u8>,
    address: u64,
}

impl DeviceMemory {
    pub fn new(transfers: &Arc<Transfers>, bytes: usize) -> Result<Self> {
        let stream = &transfers.stream;
        let slice = stream.alloc_zeros(bytes).map_err(|error| allocation_error(stream.context(), bytes, error))?;
        let address = slice.device_ptr(stream).0;
        Ok(Self { transfers: transfers.clone(), slice, address })
    }
}

impl Memory for DeviceMemory {
    fn address(&self) -> u64 {
        self.address
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        self.transfers.start(bytes, &mut self.slice.slice_mut(offset..offset + bytes.len()))
    }

    fn read(&self, offset: usize, length: usize, take: &mut dyn FnMut(&[u8])) -> Result<()> {
        assert!(offset + length <= self.slice.len());
        if length > MAX_UNPINNED_BYTES {
            return self.transfers.read_pinned(self.address + offset as u64, length, take);
        }
        let mut bytes = vec![0; length];
        self.transfers.stream.memcpy_dtoh(&self.slice.slice(offset..offset + length), &mut bytes[..])?;
        self.transfers.wait()?;
        take(&bytes);
        Ok(())
    }

    fn fill(&mut self, length: usize, byte: u8) -> Result<()> {
        assert!(length <= self.slice.len());
        let stream = &self.transfers.stream;
        stream.context().bind_to_thread()?;
        // SAFETY: the range lies in this allocation, which is freed on the same stream.
        Ok(unsafe { result::memset_d8_async(self.address, byte, length, stream.cu_stream()) }?)
    }
}

/// Pinned memory that the device has mapped.
struct Mapped {
    stream: Arc<CudaStream>,
    _bytes: PinnedHostSlice<u8>,
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // No kernel may outlive the memory that it reads.
        self.stream.context().record_err(self.stream.synchronize());
    }
}

pub(super) fn allocate_trays(stream: &Arc<CudaStream>, count: usize) -> Result<Vec<Tray>> {
    // SAFETY: a kernel only reads an upload that has been put there.
    let mut bytes =
        unsafe { stream.context().alloc_pinned_with_flags::<u8>(count * Tray::BYTES, sys::CU_MEMHOSTALLOC_DEVICEMAP) }?;
    let start = NonNull::new(bytes.as_mut_ptr()?).expect("an allocation is not null");
    let mut address = 0;
    // SAFETY: the memory is mapped, and the pointer to the address is valid for the call.
    unsafe { sys::cuMemHostGetDevicePointer_v2(&mut address, start.as_ptr().cast(), 0) }.result()?;
    // SAFETY: the allocation is that long, begins a page, and is new.
    Ok(unsafe { Tray::cut(start, address, count, Arc::new(Mapped { stream: stream.clone(), _bytes: bytes })) })
}
