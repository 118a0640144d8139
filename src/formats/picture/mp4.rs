//! Writes an MP4 by piping the frames to ffmpeg. It has no alpha, so they are put over black.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};

use super::BitmapSequence;
use crate::color::SrgbTables;
use crate::formats::io::write_atomically_by_path;
use crate::{Error, Result};

/// Most players want H.264 with even sides, 4:2:0 chroma and BT.709's matrix. ffmpeg 7 takes the colour tags from the
/// frames, and earlier versions from the options.
const ENCODING: &str = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,\
    setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1 \
    -color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 \
    -c:v libx264 -crf 17 -movflags +faststart+write_colr -f mp4 -y";

pub(super) fn write(sequence: BitmapSequence, path: &Path) -> Result<()> {
    let failed = |error: io::Error| Error::writing(path, &error);
    // ffmpeg seeks in its file, and opens it again, so a pipe would not do.
    write_atomically_by_path(path, |movie| {
        let mut log = tempfile::tempfile().map_err(failed)?;
        let input = format!(
            "-v error -f rawvideo -pix_fmt rgba -s {}x{} -framerate {} -i -",
            sequence.size[0], sequence.size[1], sequence.fps
        );
        let mut command = Command::new("ffmpeg");
        command
            .args(input.split(' ').chain(ENCODING.split(' ')))
            .arg(OsString::from_iter(["file:".as_ref(), movie.as_os_str()]));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log.try_clone().map_err(failed)?);
        let mut ffmpeg = command.spawn().map_err(|error| {
            Error::resource(format!("cannot run ffmpeg: {error}"), "install it, or write a .gif or an .apng")
                .in_file(path)
        })?;
        let fed = ffmpeg.stdin.take().map_or(Ok(false), |pipe| feed(sequence, pipe));
        let status = ffmpeg.wait().map_err(failed)?;
        if fed? && status.success() {
            return Ok(());
        }
        log.rewind().map_err(failed)?;
        let reason = BufReader::new(log).lines().find_map(io::Result::ok).unwrap_or("it gave no reason".to_owned());
        let remedy = "use an ffmpeg that has libx264, or write numbered pictures and encode those";
        Err(Error::resource(format!("ffmpeg failed ({status}): {reason}"), remedy).in_file(path))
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
