//! The command's allocator.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;

use mimalloc::MiMalloc;
use shellvox::ByteSize;

/// A global allocator for streaming, in which every core allocates and frees bricks. The system's makes them queue in
/// the kernel. Where memory runs out, it ends the process with a message.
#[derive(Debug)]
pub struct Allocator;

#[inline]
fn or_exit(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() { out_of_memory(bytes) } else { memory }
}

/// It allocates nothing. The lock keeps other threads that run out from saying so too.
#[cold]
fn out_of_memory(bytes: usize) -> ! {
    let mut stderr = std::io::stderr().lock();
    _ = writeln!(
        stderr,
        "error: the system has no memory for {} more; free some, crop or resample the input, or bake it to a .svx file",
        ByteSize(bytes as u64)
    );
    signal_hook::low_level::exit(3)
}

// SAFETY: each call goes to mimalloc as it is.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        or_exit(unsafe { MiMalloc.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: likewise.
        or_exit(unsafe { MiMalloc.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: likewise.
        or_exit(unsafe { MiMalloc.realloc(memory, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: likewise.
        unsafe { MiMalloc.dealloc(memory, layout) }
    }
}
