//! Writes PNG and animated PNG: sRGB with straight alpha.

use std::io::Write;
use std::path::Path;

use png::{BitDepth, ColorType, Compression, Encoder, EncodingError, SrgbRenderingIntent};
use rayon::prelude::*;

use super::BitmapSequence;
use crate::color::srgb_from_linear;
use crate::formats::io::write_atomically;
use crate::{Bitmap, Error, Picture, Result};

fn encoder<W: Write>(writer: W, [width, height]: [u32; 2], depth: BitDepth) -> Encoder<'static, W> {
    let mut encoder = Encoder::new(writer, width, height);
    encoder.set_color(ColorType::Rgba);
    encoder.set_depth(depth);
    encoder.set_source_srgb(SrgbRenderingIntent::Perceptual);
    encoder.set_compression(Compression::Fast);
    encoder
}

fn failure(path: &Path) -> impl Fn(EncodingError) -> Error {
    move |error| {
        Error::writing(
            path,
            &match error {
                EncodingError::IoError(error) => error,
                other => std::io::Error::other(other),
            },
        )
    }
}

fn write_bytes(bytes: &[u8], size: [u32; 2], depth: BitDepth, path: &Path) -> Result<()> {
    write_atomically(path, |file| {
        let mut writer = encoder(file, size, depth).write_header().map_err(failure(path))?;
        writer.write_image_data(bytes).and_then(|()| writer.finish()).map_err(failure(path))
    })
}

pub(super) fn write(bitmap: &Bitmap, path: &Path) -> Result<()> {
    write_bytes(&bitmap.rgba, bitmap.size, BitDepth::Eight, path)
}

pub(super) fn write_deep(picture: &Picture, path: &Path) -> Result<()> {
    let word = |share: f32| ((share * 65_535.0 + 0.5) as u16).to_be_bytes();
    let encode = |&[r, g, b, a]: &[f32; 4]| match word(a) {
        [0, 0] => [[0; 2]; 4],
        alpha => [word(srgb_from_linear(r / a)), word(srgb_from_linear(g / a)), word(srgb_from_linear(b / a)), alpha],
    };
    let words: Vec<_> = picture.pixels().par_iter().map(encode).collect();
    write_bytes(words.as_flattened().as_flattened(), picture.size(), BitDepth::Sixteen, path)
}

pub(super) fn write_animation(sequence: BitmapSequence, path: &Path) -> Result<()> {
    write_atomically(path, |file| {
        let mut encoder = encoder(file, sequence.size, BitDepth::Eight);
        let (numerator, denominator) = delay(sequence.fps);
        encoder
            .set_animated(sequence.count as u32, 0)
            .and_then(|()| encoder.set_frame_delay(numerator, denominator))
            .map_err(failure(path))?;
        let mut writer = encoder.write_header().map_err(failure(path))?;
        for bitmap in sequence.bitmaps {
            writer.write_image_data(&bitmap?.rgba).map_err(failure(path))?;
        }
        writer.finish().map_err(failure(path))
    })
}

/// The seconds of one frame, as a fraction of 16-bit numbers.
fn delay(fps: f64) -> (u16, u16) {
    let numerator = (60_000.0 / fps).clamp(1.0, 1000.0).floor();
    (numerator as u16, ((numerator * fps).round() as u16).max(1))
}
