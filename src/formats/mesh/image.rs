//! Reads the textures of a mesh. The content tells the format, but for TGA, which has no mark.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::UVec2;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use rustc_hash::FxHashMap;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::formats::io::linked::find_linked;
use crate::formats::io::text::read_bytes;
use crate::formats::io::{has_extension, quoted};
use crate::mesh::Texture;
use crate::{Error, Result};

/// The formats that are read, for messages.
pub(super) const FORMATS: &str = "PNG, JPEG, WebP, TGA or BMP";

const MAX_SIDE: u32 = 16_384;
/// A picture of one colour packs into almost nothing. So a mesh's textures may have this many texels in all,
const FREE_TEXELS: u64 = (MAX_SIDE as u64).pow(2);
/// and this many more for each of their bytes.
const TEXELS_PER_BYTE: u64 = 64;

/// The textures read so far, so that materials share them.
///
/// Unless a material `keeps_alpha`, its texture is opaque, as the alpha may then hold anything.
#[derive(Default)]
pub(super) struct Textures {
    known: FxHashMap<(Origin, bool), Option<Arc<Texture>>>,
    texels: u64,
    bytes: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Origin {
    File(PathBuf),
    /// By its number within the mesh's file.
    Embedded(usize),
}

impl Textures {
    /// The texture that the file `from` names. One that is missing or of another format gives a warning and `None`.
    pub fn linked(&mut self, from: &Path, name: &[u8], keeps_alpha: bool) -> Result<Option<Arc<Texture>>> {
        let Some(path) = find_linked(from, name)? else {
            log::warn!("{}: the texture {} is missing; put it in the same folder", from.display(), quoted(name));
            return Ok(None);
        };
        let key = (Origin::File(path.clone()), keeps_alpha);
        if !self.known.contains_key(&key) {
            let texture = self.decode(&read_bytes(&path)?, &path, has_extension(&path, "tga"), keeps_alpha)?;
            self.known.insert(key.clone(), texture);
        }
        Ok(self.known[&key].clone())
    }

    /// The same for one that lies within `from`, and has a number and perhaps a name there.
    pub fn embedded<B: AsRef<[u8]>>(
        &mut self,
        from: &Path,
        (number, name): (usize, &str),
        bytes: impl FnOnce() -> Result<B>,
        keeps_alpha: bool,
    ) -> Result<Option<Arc<Texture>>> {
        let key = (Origin::Embedded(number), keeps_alpha);
        if !self.known.contains_key(&key) {
            let texture = self.decode(bytes()?.as_ref(), from, has_extension(Path::new(name), "tga"), keeps_alpha)?;
            self.known.insert(key.clone(), texture);
        }
        Ok(self.known[&key].clone())
    }

    /// The bytes are those of `path`, or lie within it.
    fn decode(&mut self, bytes: &[u8], path: &Path, is_tga: bool, keeps_alpha: bool) -> Result<Option<Arc<Texture>>> {
        self.bytes += bytes.len() as u64;
        let admit = |size| self.admit(size);
        let picture = match image::guess_format(bytes) {
            Ok(ImageFormat::Png) => png(bytes, admit),
            Ok(ImageFormat::Jpeg) => jpeg(bytes, admit),
            Ok(format @ (ImageFormat::WebP | ImageFormat::Bmp)) => other(bytes, format, admit),
            _ if is_tga => other(bytes, ImageFormat::Tga, admit),
            _ => {
                log::warn!("{}: a texture is left out, as it is no {FORMATS}; convert it", path.display());
                return Ok(None);
            }
        };
        let texture = picture.and_then(|picture| picture.into_texture(keeps_alpha));
        texture.map(|texture| Some(Arc::new(texture))).map_err(|error| error.in_file(path))
    }

    /// Counts a picture before it is unpacked.
    fn admit(&mut self, size: UVec2) -> Result<UVec2> {
        if size.min_element() == 0 || size.max_element() > MAX_SIDE {
            let cause = format!("the texture is {} × {} texels", size.x, size.y);
            return Err(Error::input(cause, format!("resize it to between 1 and {MAX_SIDE} a side")));
        }
        self.texels += u64::from(size.element_product());
        let limit = FREE_TEXELS + TEXELS_PER_BYTE * self.bytes;
        if self.texels > limit {
            let cause = format!("the mesh's textures have over {limit} texels, the limit for {} bytes", self.bytes);
            return Err(Error::input(cause, "make them smaller"));
        }
        Ok(size)
    }
}

/// Grey or RGB samples, with or without alpha.
struct Picture {
    size: UVec2,
    samples: Vec<u8>,
    channels: usize,
}

impl Picture {
    fn into_texture(self, keeps_alpha: bool) -> Result<Texture> {
        let Self { size, samples, channels } = self;
        if samples.len() != size.element_product() as usize * channels {
            return Err(broken("its first picture does not fill it"));
        }
        let texel = |texel: &[u8]| {
            let alpha = if keeps_alpha && channels % 2 == 0 { texel[channels - 1] } else { u8::MAX };
            if channels < 3 { [texel[0], texel[0], texel[0], alpha] } else { [texel[0], texel[1], texel[2], alpha] }
        };
        let texels = samples.chunks(channels).map(texel).collect();
        drop(samples);
        Ok(Texture::new(size, texels))
    }
}

fn png(bytes: &[u8], admit: impl FnOnce(UVec2) -> Result<UVec2>) -> Result<Picture> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(broken)?;
    let size = admit(reader.info().size().into())?;
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut samples).map_err(broken)?;
    samples.truncate(frame.buffer_size());
    Ok(Picture { size, samples, channels: frame.color_type.samples() })
}

fn jpeg(bytes: &[u8], admit: impl FnOnce(UVec2) -> Result<UVec2>) -> Result<Picture> {
    // Unless it is strict, the decoder paints what is missing grey.
    let options = DecoderOptions::new_safe().set_strict_mode(true).jpeg_set_out_colorspace(ColorSpace::RGB);
    let options = options.set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(broken)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let size = admit(UVec2::new(width as u32, height as u32))?;
    let samples = decoder.decode().map_err(broken)?;
    Ok(Picture { size, samples, channels: decoder.output_colorspace().map_or(3, |space| space.num_components()) })
}

/// These formats have 8 bits a sample.
fn other(bytes: &[u8], format: ImageFormat, admit: impl FnOnce(UVec2) -> Result<UVec2>) -> Result<Picture> {
    let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(broken)?;
    let size = admit(decoder.dimensions().into())?;
    let channels = decoder.color_type().channel_count().into();
    Ok(Picture { size, samples: DynamicImage::from_decoder(decoder).map_err(broken)?.into_bytes(), channels })
}

fn broken(cause: impl ToString) -> Error {
    let cause = format!("the texture is broken: {}", cause.to_string().trim().trim_end_matches('.'));
    Error::input(cause, "save it again, or remove it to do without")
}
