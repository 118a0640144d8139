//! Writes an MP4 by piping the frames to ffmpeg. It has no alpha, so they are put over black.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};

use super::BitmapSequence;
use crate::color::SrgbTables;
use crate::formats::io::{folder_of, write_atomically};
use crate::{Error, Result};

/// Most players want even sides, 4:2:0 chroma and BT.709's matrix.
const ENCODING: &str = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709 \
    -color_primaries bt709 -color_trc iec61966-2-1 -crf 17 -movflags +faststart -f mp4";

pub(super) fn write(sequence: BitmapSequence, path: &Path) -> Result<()> {
    let failed = |error: io::Error| Error::writing(path, &error);
    write_atomically(path, |file| {
        // ffmpeg seeks in its file, and opens it again.
        let folder = tempfile::Builder::new().prefix(".shellvox-").tempdir_in(folder_of(path)).map_err(failed)?;
        let (movie, log) = (folder.path().join("movie"), folder.path().join("log"));
        let input = format!(
            "-v error -f rawvideo -pix_fmt rgba -s {}x{} -framerate {} -i -",
            sequence.size[0], sequence.size[1], sequence.fps
        );
        let mut command = Command::new("ffmpeg");
        command
            .args(input.split(' ').chain(ENCODING.split(' ')))
            .arg(OsString::from_iter(["file:".as_ref(), movie.as_os_str()]));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(&log).map_err(failed)?);
        let mut ffmpeg = command.spawn().map_err(|error| {
            Error::resource(format!("cannot run ffmpeg: {error}"), "install it, or write a .gif or an .apng")
                .in_file(path)
        })?;
        let fed = ffmpeg.stdin.take().map_or(Ok(false), |pipe| feed(sequence, pipe));
        let status = ffmpeg.wait().map_err(failed)?;
        if !(fed? && status.success()) {
            let log = std::fs::read_to_string(log).unwrap_or_default();
            let cause = format!("ffmpeg failed ({status}): {}", log.lines().next().unwrap_or("it gave no reason"));
            return Err(Error::resource(cause, "write numbered pictures, and encode those").in_file(path));
        }
        File::open(movie).and_then(|mut movie| io::copy(&mut movie, file)).map(drop).map_err(failed)
    })
}

/// False if ffmpeg has stopped reading.
fn feed(sequence: BitmapSequence, mut pipe: ChildStdin) -> Result<bool> {
    for bitmap in sequence.bitmaps {
        let mut rgba = bitmap?.rgba;
        for [color @ .., alpha] in rgba.as_chunks_mut::<4>().0.iter_mut().filter(|pixel| pixel[3] < u8::MAX) {
            *color = color.map(|byte| SrgbTables::products()[usize::from(*alpha)][usize::from(byte)]);
        }
        if pipe.write_all(&rgba).is_err() {
            return Ok(false);
        }
    }
    Ok(true)
}
