//! Writes a GIF that loops. All frames share one palette, so that colours do not flicker. To choose it they are
//! first counted, and wait in a temporary file.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use gif::{DisposalMethod, Encoder, EncodingError, Frame, Repeat};
use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use rayon::prelude::*;

use super::BitmapSequence;
use super::quantize;
use crate::formats::io::{folder_of, write_atomically};
use crate::{Error, Result};

/// Colours are counted in bins of this many bits a channel.
const BIN_BITS: u32 = 6;
const CLEAR: u8 = quantize::MAX_COLORS as u8;
/// Browsers play shorter delays, in hundredths of a second, slowly.
const MIN_DELAY: f64 = 2.0;

/// `None` if the pixel is more clear than opaque.
fn bin_of(&[r, g, b, a]: &[u8; 4]) -> Option<usize> {
    (a >= 128).then(|| [r, g, b].iter().fold(0, |bin, byte| bin << BIN_BITS | usize::from(byte >> (8 - BIN_BITS))))
}

struct Palette {
    colors: Vec<[u8; 3]>,
    /// For each bin.
    indices: Vec<u8>,
}

impl Palette {
    /// From each bin's sums of red, green and blue, and its count.
    fn new(bins: &[[u64; 4]]) -> Self {
        let mean = |&[r, g, b, count]: &[u64; 4]| [r, g, b].map(|sum| ((sum + count / 2) / count.max(1)) as u8);
        let used = bins.iter().filter(|bin| bin[3] > 0).map(|bin| (mean(bin), bin[3]));
        let groups = quantize::groups(used.map(|([r, g, b], count)| ([r, g, b, u8::MAX], count)).collect());
        let mut colors: Vec<[u8; 3]> = groups.into_iter().map(|([r, g, b, _], _)| [r, g, b]).collect();
        let nearest = |wanted: [u8; 3]| {
            let error =
                |other: &[u8; 3]| wanted.iter().zip(other).map(|(a, b)| u32::from(a.abs_diff(*b)).pow(2)).sum::<u32>();
            (0..CLEAR).zip(&colors).min_by_key(|(_, other)| error(other)).map_or(0, |(index, _)| index)
        };
        let indices = bins.par_iter().map(|bin| if bin[3] > 0 { nearest(mean(bin)) } else { 0 }).collect();
        colors.resize(256, [0; 3]);
        Self { colors, indices }
    }

    fn frame(&self, rgba: &[u8], [width, height]: [u16; 2], delay: u16) -> Frame<'static> {
        let indices: Vec<u8> =
            rgba.as_chunks().0.iter().map(|pixel| bin_of(pixel).map_or(CLEAR, |bin| self.indices[bin])).collect();
        let mut frame = Frame::from_indexed_pixels(width, height, indices, Some(CLEAR));
        frame.delay = delay;
        frame.dispose = DisposalMethod::Background;
        frame.make_lzw_pre_encoded();
        frame
    }
}

/// Keeps the frames in a file that has no name, and returns it with their bins.
fn spool(sequence: &mut BitmapSequence, path: &Path) -> Result<(File, Vec<[u64; 4]>)> {
    let failed = |error: io::Error| Error::writing(path, &error);
    let mut spool = FrameEncoder::new(tempfile::tempfile_in(folder_of(path)).map_err(failed)?);
    let mut bins = vec![[0; 4]; 1 << (3 * BIN_BITS)];
    for bitmap in &mut *sequence.bitmaps {
        let rgba = bitmap?.rgba;
        for (bin, &[r, g, b, _]) in rgba.as_chunks().0.iter().filter_map(|pixel| Some((bin_of(pixel)?, pixel))) {
            bins[bin].iter_mut().zip([r, g, b, 1]).for_each(|(sum, part)| *sum += u64::from(part));
        }
        spool.write_all(&rgba).map_err(failed)?;
    }
    let mut file = spool.finish().map_err(|error| failed(error.into()))?;
    file.rewind().map(|()| (file, bins)).map_err(failed)
}

pub(super) fn write(mut sequence: BitmapSequence, path: &Path) -> Result<()> {
    let failed = |error: EncodingError| match error {
        EncodingError::Io(error) => Error::writing(path, &error),
        other => Error::writing(path, &io::Error::other(other)),
    };
    let size = sequence.size.map(|side| side as u16);
    let count = sequence.count;
    let each = (100.0 / sequence.fps).max(MIN_DELAY);
    // Rounding each frame's end, not its length, keeps the pace.
    let delay = |index: usize| ((each * (index + 1) as f64).round() - (each * index as f64).round()) as u16;
    write_atomically(path, |file| {
        let (spooled, bins) = spool(&mut sequence, path)?;
        let mut spooled = FrameDecoder::new(BufReader::new(spooled));
        let palette = Palette::new(&bins);
        let mut encoder = Encoder::new(file, size[0], size[1], palette.colors.as_flattened()).map_err(failed)?;
        encoder.set_repeat(Repeat::Infinite).map_err(failed)?;
        let bytes = 4 * usize::from(size[0]) * usize::from(size[1]);
        let batch = rayon::current_num_threads();
        for first in (0..count).step_by(batch) {
            let mut rgba = vec![0; bytes * batch.min(count - first)];
            spooled.read_exact(&mut rgba).map_err(|error| failed(error.into()))?;
            let frames = rgba
                .par_chunks(bytes)
                .enumerate()
                .map(|(index, pixels)| palette.frame(pixels, size, delay(first + index)));
            frames
                .collect::<Vec<_>>()
                .iter()
                .try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))
                .map_err(failed)?;
        }
        encoder.into_inner().map(drop).map_err(failed)
    })
}
