//! The volumes of a dense file that has several. They are unpacked once, into a temporary file, where each lies whole.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::Dense;
use super::read::{Array, MAX_BYTES, copy_exactly};
use crate::formats::volume::request::Request;
use crate::volume::Frames;
use crate::{Error, Result};

/// The most volumes.
const MAX_FRAMES: u64 = 1 << 20;

impl Dense {
    pub fn into_frames(self, path: &Path) -> Result<Frames> {
        let one = Array { channels: self.array.kept(), first_only: false, ..self.array };
        let (length, count) = (one.bytes(), self.volumes);
        self.array.check_limits()?;
        if count > MAX_FRAMES || length.saturating_mul(count) > MAX_BYTES {
            let cause =
                format!("its {count} volumes are past the limit of {MAX_FRAMES}, or of {} GiB", MAX_BYTES >> 30);
            return Err(Error::input(cause, "save fewer in one file"));
        }
        let file = Arc::new(Mutex::new(self.unpack(length)?));
        let path = path.to_owned();
        let read = move |index: usize| {
            let file = file.clone();
            let start = index as u64 * length;
            let open =
                move || Ok(Box::new(Shared { file: file.clone(), position: start }.take(length)) as Box<dyn Read>);
            let frame = Self { array: one, volumes: 1, open: Arc::new(open), ..self.clone() };
            frame.volume(Request { path: &path, output: None, grid: None })
        };
        Ok(Frames::of_one_file(count, read))
    }

    /// Each volume has `length` bytes.
    fn unpack(&self, length: u64) -> Result<File> {
        let folder = std::env::temp_dir();
        let failed = |error: io::Error| Error::writing(&folder, &error);
        let (mut stream, mut file) = ((self.open)()?, tempfile::tempfile().map_err(failed)?);
        let Array { size, sample, channels, channel_axis, first_only, .. } = self.array;
        // The volumes take turns, a run of bytes each. A piece is as many turns as make a slice of each, or one run.
        let faster = size.to_array().into_iter().take(channel_axis).map(u64::from);
        let run = if first_only { faster.product::<u64>() * sample.bytes() as u64 } else { length };
        let (turns, depth) = (if run < length { channels } else { 1 }, u64::from(size.z));
        let share = length / depth;
        let mut piece = Vec::new();
        for slice in 0..self.volumes / turns as u64 * depth {
            piece.clear();
            copy_exactly(&mut stream, share * turns as u64, &mut piece)?;
            for turn in 0..turns {
                let runs: Vec<&[u8]> = piece.chunks(run.min(share) as usize).skip(turn).step_by(turns).collect();
                let volume = slice / depth * turns as u64 + turn as u64;
                file.seek(SeekFrom::Start(volume * length + slice % depth * share)).map_err(failed)?;
                file.write_all(&runs.concat()).map_err(failed)?;
            }
        }
        Ok(file)
    }
}

/// Reads a file that other threads read too.
struct Shared {
    file: Arc<Mutex<File>>,
    position: u64,
}

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        file.read(buffer).inspect(|&count| self.position += count as u64)
    }
}
