//! Pictures and animations. Each writer leaves an older file of the same name as it was, unless it succeeds.

pub(super) mod environment;
mod exr;
mod gif;
mod mp4;
mod png;
pub(super) mod quantize;

use std::path::Path;

use crate::formats::io::Writer;
use crate::formats::io::{Formats, choose};
use crate::{Bitmap, Error, Picture, Result};

/// At least one bitmap, all of one size.
struct BitmapSequence<'a> {
    size: [u32; 2],
    count: usize,
    fps: f64,
    bitmaps: &'a mut dyn Iterator<Item = Result<Bitmap>>,
}

type AnimationWriter = fn(BitmapSequence, &Path) -> Result<()>;

const PICTURE_WRITERS: Formats<Writer<Picture>> =
    &[("png", |picture, path| png::write(&picture.into(), path)), ("exr", exr::write)];
const DEEP_WRITERS: Formats<Writer<Picture>> = &[("png", png::write_deep)];
const BITMAP_WRITERS: Formats<Writer<Bitmap>> = &[("png", png::write)];
const ANIMATION_WRITERS: Formats<AnimationWriter> =
    &[("apng", png::write_animation), ("png", png::write_animation), ("gif", gif::write), ("mp4", mp4::write)];

impl Picture {
    /// Writes a `.png` file, as 8-bit sRGB with straight alpha, or an `.exr`, premultiplied and linear, with its
    /// layers.
    ///
    /// # Errors
    /// The extension is another, or the file could not be written. An older file of that name is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        choose(PICTURE_WRITERS, path.as_ref(), "write a picture to")?(self, path.as_ref())
    }

    /// Writes a `.png` file with 16 bits a channel.
    ///
    /// # Errors
    /// As for [`Picture::save`].
    pub fn save_16_bit(&self, path: impl AsRef<Path>) -> Result<()> {
        choose(DEEP_WRITERS, path.as_ref(), "write 16 bits to")?(self, path.as_ref())
    }
}

impl Bitmap {
    /// Writes a `.png` file.
    ///
    /// # Errors
    /// As for [`Picture::save`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        choose(BITMAP_WRITERS, path.as_ref(), "write bytes to")?(self, path.as_ref())
    }

    /// Writes an `.apng`, `.png` or `.gif` file that loops, or an `.mp4` through ffmpeg. It takes the bitmaps one at a
    /// time.
    ///
    /// # Errors
    /// As for [`Picture::save`]; or there is no bitmap, one of them is an error, or they differ in size.
    pub fn save_animation(
        path: impl AsRef<Path>,
        fps: f64,
        bitmaps: impl IntoIterator<Item = Result<Self>, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let (path, mut bitmaps) = (path.as_ref(), bitmaps.into_iter());
        let write = choose(ANIMATION_WRITERS, path, "write an animation to")?;
        let count = bitmaps.len();
        let fault = |cause: &str, remedy: &str| Error::input(cause, remedy).in_file(path);
        if !(fps > 0.0 && fps.is_finite()) {
            return Err(fault("the frame rate is not a positive number", "give one, such as 24"));
        }
        let first = bitmaps.next().ok_or_else(|| fault("there is no picture to write", "give at least one"))??;
        let size = first.size;
        let mut bitmaps = std::iter::once(Ok(first)).chain(bitmaps).map(|bitmap| {
            Some(bitmap?)
                .filter(|next| next.size == size)
                .ok_or_else(|| fault("the pictures differ in size", "render them all at one size"))
        });
        write(BitmapSequence { size, count, fps, bitmaps: &mut bitmaps }, path)
    }
}
