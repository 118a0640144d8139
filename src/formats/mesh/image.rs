//! Reads the PNG and JPEG textures of a mesh. The content tells the format, and alpha is left out.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::UVec2;
use rustc_hash::FxHashMap;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::formats::io::linked::find_linked;
use crate::formats::io::quoted;
use crate::formats::io::text::read_bytes;
use crate::mesh::Texture;
use crate::{Error, Result};

const MAX_SIDE: u32 = 16_384;
/// Deflate packs at most 1,032 bytes into one, and a PNG eight texels into a byte. A JPEG packs fewer.
const MAX_TEXELS_PER_BYTE: u64 = 8 * 1032;

/// The textures read so far, so that materials share them.
#[derive(Default)]
pub(super) struct Textures(FxHashMap<PathBuf, Option<Arc<Texture>>>);

impl Textures {
    /// The texture that the file `from` names. One that is missing or of another format gives a warning and `None`.
    pub fn get(&mut self, from: &Path, name: &[u8]) -> Result<Option<Arc<Texture>>> {
        let Some(path) = find_linked(from, name)? else {
            log::warn!("{}: the texture {} is missing; put it in the same folder", from.display(), quoted(name));
            return Ok(None);
        };
        if !self.0.contains_key(&path) {
            self.0.insert(path.clone(), decode(&read_bytes(&path)?, &path)?);
        }
        Ok(self.0[&path].clone())
    }
}

/// The bytes are those of `path`, or lie within it.
pub(super) fn decode(bytes: &[u8], path: &Path) -> Result<Option<Arc<Texture>>> {
    let texture = match bytes {
        [0x89, b'P', b'N', b'G', ..] => png(bytes),
        [0xff, 0xd8, ..] => jpeg(bytes),
        _ => {
            log::warn!("{}: the texture is left out, as it is neither PNG nor JPEG; convert it", path.display());
            return Ok(None);
        }
    };
    texture.map(|texture| Some(Arc::new(texture))).map_err(|error| error.in_file(path))
}

fn png(bytes: &[u8]) -> Result<Texture> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(broken)?;
    let size = checked_size(reader.info().size().into(), bytes)?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(broken)?;
    texture(size, &samples[..frame.buffer_size()], frame.color_type.samples())
}

fn jpeg(bytes: &[u8]) -> Result<Texture> {
    // Unless it is strict, the decoder paints what is missing grey.
    let options = DecoderOptions::new_safe().set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
    let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(broken)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = checked_size(UVec2::new(width as u32, height as u32), bytes)?;
    let samples = decoder.decode().map_err(broken)?;
    texture(size, &samples, decoder.output_colorspace().map_or(3, |space| space.num_components()))
}

fn checked_size(size: UVec2, bytes: &[u8]) -> Result<UVec2> {
    if size.min_element() == 0 || size.max_element() > MAX_SIDE {
        let cause = format!("the texture is {} × {} texels", size.x, size.y);
        return Err(Error::input(cause, format!("resize it to between 1 and {MAX_SIDE} a side")));
    }
    let fits = size.as_u64vec2().element_product() <= MAX_TEXELS_PER_BYTE * bytes.len() as u64;
    fits.then_some(size).ok_or_else(|| broken(format!("it is too short for {} × {} texels", size.x, size.y)))
}

/// From grey or RGB samples, with or without alpha.
fn texture(size: UVec2, samples: &[u8], channels: usize) -> Result<Texture> {
    if samples.len() != size.element_product() as usize * channels {
        return Err(broken("its first picture does not fill it"));
    }
    let texel = |texel: &[u8]| if channels < 3 { [texel[0]; 3] } else { [texel[0], texel[1], texel[2]] };
    Ok(Texture::new(size, samples.chunks(channels).map(texel).collect()))
}

fn broken(cause: impl ToString) -> Error {
    let cause = format!("the texture is broken: {}", cause.to_string().trim().trim_end_matches('.'));
    Error::input(cause, "save it again, or remove it to do without")
}
