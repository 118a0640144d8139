//! Writes files on other threads while the next pictures are drawn.

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::Path;
use std::sync::mpsc::sync_channel;
use std::thread::{self, ScopedJoinHandle};

use shellvox::{Bitmap, Error, Picture, Result};

use crate::cli::console;

/// The pictures that are being encoded take about this many bytes at most.
const MAX_BYTES: usize = 4 << 30;
/// A picture with its layers, and their copy in an encoder.
const BYTES_A_PIXEL: usize = 96;

pub enum Still {
    Bytes(Bitmap),
    Deep(Picture),
    Floats(Picture),
}

impl Still {
    fn save(&self, path: &Path) -> Result<()> {
        match self {
            Self::Bytes(bitmap) => bitmap.save(path),
            Self::Deep(picture) => picture.save_16_bit(path),
            Self::Floats(picture) => picture.save(path),
        }
    }
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Saves each still on one of several threads, and prints the names in order. What was drawn before a failure is saved.
pub fn save_stills<'a>(size: [u32; 2], mut stills: impl Iterator<Item = Result<(Still, &'a Path)>>) -> Result<()> {
    let room = MAX_BYTES / BYTES_A_PIXEL / (size[0] as usize * size[1] as usize).max(1);
    let most = thread::available_parallelism().map_or(1, NonZero::get).min(room).max(1);
    thread::scope(|scope| {
        let mut running = VecDeque::new();
        let finish = |thread| joined::<Result<&Path>>(thread).and_then(|path| console::print(path.display()));
        let drawn = stills.try_for_each(|still| {
            let (still, path) = still?;
            running.push_back(scope.spawn(move || still.save(path).map(|()| path)));
            while running.len() > most || running.front().is_some_and(ScopedJoinHandle::is_finished) {
                running.pop_front().map_or(Ok(()), finish)?;
            }
            Ok(())
        });
        running.into_iter().map(finish).fold(drawn, Result::and)
    })
}

/// Saves the bitmaps in one file on another thread.
pub fn save_animation(path: &Path, fps: f64, bitmaps: impl ExactSizeIterator<Item = Result<Bitmap>>) -> Result<()> {
    let (sender, receiver) = sync_channel(2);
    let count = bitmaps.len();
    let lost = |_| Error::resource("drawing has stopped", "report a bug");
    let received = (0..count).map(move |_| receiver.recv().map_err(lost)?);
    thread::scope(|scope| {
        let encoder = scope.spawn(move || Bitmap::save_animation(path, fps, received));
        for bitmap in bitmaps {
            let has_failed = bitmap.is_err();
            // The encoder reports a failure on either side.
            if sender.send(bitmap).is_err() || has_failed {
                break;
            }
        }
        drop(sender);
        joined(encoder).and_then(|()| console::print(path.display()))
    })
}
