//! The device memory in which loaded bricks wait for their slots.

use std::collections::VecDeque;

use super::loader::Loaded;
use crate::Result;
use crate::render::abi::Upload;
use crate::render::device::{Buffer, Device, UPLOAD_BATCH};

/// Loaded bricks, with the buffer to which their texels are on their way. No other upload can reach it.
pub(super) struct Staged {
    pub loaded: Vec<Loaded>,
    pub uploads: Buffer<Upload>,
}

/// The buffers that hold no batch, oldest first.
#[derive(Default)]
pub(super) struct StagingBuffers(VecDeque<Buffer<Upload>>);

impl StagingBuffers {
    /// Starts to copy the bricks' texels to a buffer, and hands that over.
    pub fn send(&mut self, device: &mut dyn Device, loaded: &[Loaded]) -> Result<Buffer<Upload>> {
        // The copy runs beside the kernels, and one of those may still be reading the buffer that came back last.
        let idle = if self.0.len() > 1 { self.0.pop_front() } else { None };
        let mut buffer = idle.map_or_else(|| allocate(device), Ok)?;
        let uploads: Vec<&Upload> = loaded.iter().flat_map(Loaded::uploads).collect();
        device.send(&uploads, &mut buffer).map(|()| buffer)
    }

    /// Takes back a buffer whose bricks a kernel is installing.
    pub fn recycle(&mut self, buffer: Buffer<Upload>) {
        self.0.push_back(buffer);
    }
}

/// The read waits until it is zeroed, which could otherwise come after the copy.
fn allocate(device: &dyn Device) -> Result<Buffer<Upload>> {
    let buffer = Buffer::zeroed(device, UPLOAD_BATCH)?;
    buffer.read(0, 1).map(|_| buffer)
}
