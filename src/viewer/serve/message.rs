//! What the server sends: the length of a JSON header as 32 bits, little-endian; the header; and its pictures.
//!
//! A frame is cut into strips, so that all cores encode it and the browser decodes it on several.

use jpeg_encoder::SamplingFactor;
use rayon::prelude::*;
use serde::Serialize;
use shellvox::Result;

use super::failure;
use crate::viewer::session::Frame;
use crate::viewer::shortcuts::{self, COPY_KEY, DISMISS_KEY, FIELD_KEYS};
use crate::viewer::status::Status;

const JPEG_QUALITY: u8 = 85;
/// A multiple of JPEG's blocks of 16 rows, so that no seam shows.
const STRIP_ROWS: u32 = 96;

#[derive(Serialize)]
#[serde(tag = "is", rename_all = "snake_case")]
enum Header<'a> {
    /// What never changes.
    Hello {
        /// Differs at each start of the server, whose model may then be another.
        run: &'a str,
        keys: Vec<&'static str>,
        field_keys: &'static [&'static str],
        copy_key: &'static str,
        dismiss_key: &'static str,
        help: Vec<[&'static str; 2]>,
    },
    Update {
        status: &'a Status,
        frame: Option<Strips>,
    },
    /// One PNG for the user to keep.
    Download,
}

#[derive(Serialize)]
struct Strips {
    size: [u32; 2],
    /// PNG, not JPEG.
    lossless: bool,
    /// The bytes of each strip, from the top.
    lengths: Vec<usize>,
}

fn join(header: &Header, pictures: &[Vec<u8>]) -> Result<Vec<u8>> {
    let header = serde_json::to_vec(header).map_err(failure)?;
    let mut message = [&(header.len() as u32).to_le_bytes()[..], &header].concat();
    pictures.iter().for_each(|picture| message.extend_from_slice(picture));
    Ok(message)
}

/// A message's header and its pictures.
pub fn split(message: &[u8]) -> Option<(serde_json::Value, &[u8])> {
    let (length, rest) = message.split_first_chunk()?;
    let (header, pictures) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    Some((serde_json::from_slice(header).ok()?, pictures))
}

pub fn hello(run: &str) -> Result<Vec<u8>> {
    let keys = shortcuts::all().map(|shortcut| shortcut.0).collect();
    let help = shortcuts::help();
    join(&Header::Hello { run, keys, field_keys: FIELD_KEYS, copy_key: COPY_KEY, dismiss_key: DISMISS_KEY, help }, &[])
}

pub fn update(status: &Status, frame: Option<&Frame>) -> Result<Vec<u8>> {
    let Some(&Frame { size, ref rgba, is_final }) = frame else {
        return join(&Header::Update { status, frame: None }, &[]);
    };
    let encode = if is_final { png } else { jpeg };
    let strips = rgba.par_chunks(4 * (size[0] * STRIP_ROWS) as usize).map(|strip| encode(strip, size[0]));
    let strips: Vec<Vec<u8>> = strips.collect::<Result<_>>()?;
    let frame = Strips { size, lossless: is_final, lengths: strips.iter().map(Vec::len).collect() };
    join(&Header::Update { status, frame: Some(frame) }, &strips)
}

pub fn download(rgba: &[u8], width: u32) -> Result<Vec<u8>> {
    join(&Header::Download, &[png(rgba, width)?])
}

fn jpeg(rgba: &[u8], width: u32) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let height = rgba.len() / 4 / width as usize;
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, JPEG_QUALITY);
    encoder.set_sampling_factor(SamplingFactor::R_4_2_0);
    encoder.encode(rgba, width as u16, height as u16, jpeg_encoder::ColorType::Rgba).map_err(failure)?;
    Ok(bytes)
}

fn png(rgba: &[u8], width: u32) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, (rgba.len() / 4) as u32 / width);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header().map_err(failure)?;
    writer.write_image_data(rgba).and_then(|()| writer.finish()).map_err(failure)?;
    Ok(bytes)
}
