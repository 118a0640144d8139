//! Writes PNG and animated PNG: 8-bit sRGB with straight alpha.

use std::io::Write;
use std::path::Path;

use png::{BitDepth, ColorType, Compression, Encoder, EncodingError, SrgbRenderingIntent};

use super::write_atomically;
use crate::{Error, Picture, Result};

fn encoder<W: Write>(writer: W, [width, height]: [u32; 2]) -> Encoder<'static, W> {
    let mut encoder = Encoder::new(writer, width, height);
    encoder.set_color(ColorType::Rgba);
    encoder.set_depth(BitDepth::Eight);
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

pub(super) fn write(picture: &Picture, path: &Path) -> Result<()> {
    write_atomically(path, |file| {
        let mut writer = encoder(file, picture.size()).write_header().map_err(failure(path))?;
        writer.write_image_data(&picture.to_rgba8()).and_then(|()| writer.finish()).map_err(failure(path))
    })
}

/// Writes pictures as they come, so that memory holds only one.
pub(super) fn write_animation(
    path: &Path,
    fps: f64,
    pictures: &mut dyn ExactSizeIterator<Item = Result<Picture>>,
) -> Result<()> {
    let count = pictures.len() as u32;
    let first = pictures.next().ok_or_else(|| Error::input("there is no picture to write", "give at least one"))??;
    let size = first.size();
    write_atomically(path, |file| {
        let mut encoder = encoder(file, size);
        let (numerator, denominator) = delay(fps);
        encoder
            .set_animated(count, 0)
            .and_then(|()| encoder.set_frame_delay(numerator, denominator))
            .map_err(failure(path))?;
        let mut writer = encoder.write_header().map_err(failure(path))?;
        for picture in std::iter::once(Ok(first)).chain(pictures) {
            let picture = picture?;
            if picture.size() != size {
                return Err(Error::input("the pictures differ in size", "render them all at one size").in_file(path));
            }
            writer.write_image_data(&picture.to_rgba8()).map_err(failure(path))?;
        }
        writer.finish().map_err(failure(path))
    })
}

/// The seconds of one frame, as a fraction of 16-bit numbers.
fn delay(fps: f64) -> (u16, u16) {
    let numerator = (60_000.0 / fps).clamp(1.0, 1000.0).floor();
    (numerator as u16, ((numerator * fps).round() as u16).max(1))
}
