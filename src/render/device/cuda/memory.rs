//! Device memory, and the pinned memory through which bricks reach it.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, PinnedHostSlice, result};
use rayon::prelude::*;

use super::allocation_error;
use crate::Result;
use crate::render::abi::Upload;
use crate::render::device::{Buffer, Memory, UPLOAD_BATCH};

pub(super) struct DeviceMemory {
    stream: Arc<CudaStream>,
    slice: CudaSlice<u8>,
    address: u64,
}

impl DeviceMemory {
    pub fn new(stream: &Arc<CudaStream>, bytes: usize) -> Result<Self> {
        let slice = stream.alloc_zeros(bytes).map_err(|error| allocation_error(stream.context(), bytes, error))?;
        let address = slice.device_ptr(stream).0;
        Ok(Self { stream: stream.clone(), slice, address })
    }
}

impl Memory for DeviceMemory {
    fn address(&self) -> u64 {
        self.address
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        Ok(self.stream.memcpy_htod(bytes, &mut self.slice.slice_mut(offset..offset + bytes.len()))?)
    }

    fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        self.stream.memcpy_dtoh(&self.slice.slice(offset..offset + bytes.len()), bytes)?;
        Ok(self.stream.synchronize()?)
    }

    fn fill(&mut self, length: usize, byte: u8) -> Result<()> {
        assert!(length <= self.slice.len());
        self.stream.context().bind_to_thread()?;
        // SAFETY: the range lies in this allocation, which is freed on the same stream.
        Ok(unsafe { result::memset_d8_async(self.address, byte, length, self.stream.cu_stream()) }?)
    }
}

/// Uploads on a stream of their own, so that they overlap rendering.
pub(super) struct Staging {
    stream: Arc<CudaStream>,
    pinned: PinnedHostSlice<u8>,
}

impl Staging {
    pub fn new(main: &Arc<CudaStream>) -> Result<Self> {
        let context = main.context();
        let bytes = UPLOAD_BATCH * size_of::<Upload>();
        let stream = context.new_stream()?;
        // SAFETY: `send` writes each byte before anything reads it.
        let pinned = unsafe { context.alloc_pinned_with_flags(bytes, 0) }?;
        Ok(Self { stream, pinned })
    }

    /// Later work on `main` waits for the copy.
    pub fn send(&mut self, main: &CudaStream, uploads: &[&Upload], target: &mut Buffer<Upload>) -> Result<()> {
        assert!(uploads.len() <= target.len());
        let pinned = &mut self.pinned.as_mut_slice()?[..uploads.len() * size_of::<Upload>()];
        // The bricks lie in other cores' caches, from which one thread copies slowly.
        let places = pinned.par_chunks_exact_mut(size_of::<Upload>()).zip(uploads).with_min_len(UPLOAD_BATCH / 4);
        places.for_each(|(place, &upload)| place.copy_from_slice(bytemuck::bytes_of(upload)));
        self.stream.context().bind_to_thread()?;
        // SAFETY: the target is long enough, and is freed on `main`. The pinned bytes stay until a read has waited.
        unsafe { result::memcpy_htod_async(target.at(0).0, pinned, self.stream.cu_stream()) }?;
        Ok(main.join(&self.stream)?)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // Neither a copy nor a kernel may outlive the memory that it reads.
        let context = self.stream.context();
        context.record_err(context.synchronize());
    }
}
