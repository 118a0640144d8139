//! Host memory that kernels read, so that the thread that makes a brick also puts it where the device takes it from.
#![expect(unsafe_code, reason = "several threads fill parts of one allocation")]

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::render::abi::{Ptr, Upload};

/// Room for a few uploads. It must not be filled again, or dropped, while a kernel may be reading it.
pub(in crate::render) struct Tray {
    start: NonNull<Upload>,
    /// The same place, as the device sees it.
    address: u64,
    /// Frees the allocation with its last tray.
    _owner: Arc<dyn Send + Sync>,
}

// SAFETY: no other tray reaches its memory.
unsafe impl Send for Tray {}

impl Tray {
    pub const UPLOADS: usize = 32;
    pub const BYTES: usize = Self::UPLOADS * size_of::<Upload>();

    /// Cuts an allocation into trays.
    ///
    /// # Safety
    /// As long as `owner` lives, `start` must be aligned and valid for `count` trays, and nothing else may use them.
    pub(super) unsafe fn cut(start: NonNull<u8>, address: u64, count: usize, owner: Arc<dyn Send + Sync>) -> Vec<Self> {
        let tray = |offset: usize| {
            // SAFETY: the offset lies in the allocation.
            let start = unsafe { start.add(offset) }.cast();
            Self { start, address: address + offset as u64, _owner: owner.clone() }
        };
        (0..count).map(|index| tray(index * Self::BYTES)).collect()
    }

    /// Returns where kernels find it.
    pub fn put(&mut self, index: usize, upload: &Upload) -> Ptr<Upload> {
        assert!(index < Self::UPLOADS);
        // SAFETY: that place is this tray's own.
        unsafe { self.start.add(index).copy_from_nonoverlapping(upload.into(), 1) };
        Ptr(self.address + (index * size_of::<Upload>()) as u64, PhantomData)
    }
}
