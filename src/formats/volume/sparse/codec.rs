//! zlib, and the part of Blosc 1 that OpenVDB and NanoVDB write: blocks of LZ4, perhaps with their bytes shuffled.

use std::io::Read;

use flate2::read::ZlibDecoder;

use crate::formats::io::input::damaged;
use crate::{Error, Result};

const BLOSC_HEADER: usize = 16;
const SHUFFLED: u8 = 1;
const COPIED: u8 = 2;
const BIT_SHUFFLED: u8 = 4;
const UNSPLIT: u8 = 16;
const BLOSC_CODECS: [&str; 8] = ["BloscLZ", "LZ4", "Snappy", "zlib", "Zstandard", "codec 5", "codec 6", "codec 7"];
/// LZ4 cannot shrink anything more than this.
const LZ4_MOST: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Codec {
    None,
    Zip,
    Blosc,
}

impl Codec {
    /// Appends exactly `length` bytes. Memory follows what `packed` can really hold, whatever `length` claims.
    pub fn unpack(self, packed: &[u8], length: usize, out: &mut Vec<u8>) -> Result<()> {
        let before = out.len();
        match self {
            Self::None => out.extend_from_slice(packed),
            Self::Zip => {
                let unzipped = ZlibDecoder::new(packed).take(length as u64 + 1).read_to_end(out);
                unzipped.map_err(|error| damaged(format_args!("in zipped data, {error}")))?;
            }
            Self::Blosc => blosc(packed, length, out)?,
        }
        match out.len() - before {
            found if found == length => Ok(()),
            found => Err(damaged(format_args!("a block holds {found} bytes, not {length}"))),
        }
    }
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    bytes.get(at..)?.first_chunk().map(|word| u32::from_le_bytes(*word) as usize)
}

fn blosc(packed: &[u8], length: usize, out: &mut Vec<u8>) -> Result<()> {
    let broken = || damaged("a Blosc block cannot be unpacked");
    let (&[_, _, flags, width, ..], rest) = packed.split_first_chunk::<BLOSC_HEADER>().ok_or_else(broken)?;
    if flags & COPIED != 0 {
        out.extend_from_slice(rest);
        return Ok(());
    }
    let codec = if flags & BIT_SHUFFLED == 0 { BLOSC_CODECS[usize::from(flags >> 5)] } else { "shuffled bits" };
    if codec != "LZ4" {
        return Err(Error::input(
            format!("its Blosc data uses {codec}, and only LZ4 is read"),
            "save it again with zip",
        ));
    }
    let is_sound = word(packed, 4) == Some(length) && length / LZ4_MOST <= packed.len() && width > 0;
    let block = word(packed, 8).filter(|&block| is_sound && block > 0).ok_or_else(broken)?;
    let width = usize::from(width);
    let mut shuffled = vec![0; block.min(length)];
    for (index, done) in (0..length).step_by(block).enumerate() {
        let bytes = &mut shuffled[..block.min(length - done)];
        // A whole block is packed as one stream for each byte of its values, unless the streams would be short.
        let is_split = flags & UNSPLIT == 0 && bytes.len() == block && width <= 16 && block / width >= 128;
        let start = word(rest, 4 * index).and_then(|start| packed.get(start..));
        start.and_then(|start| streams(start, bytes, if is_split { width } else { 1 })).ok_or_else(broken)?;
        if flags & SHUFFLED == 0 { out.extend_from_slice(bytes) } else { unshuffle(bytes, width, out) }
    }
    Ok(())
}

/// Each stream follows its length, and is stored as it is if that is its whole length.
fn streams(mut packed: &[u8], block: &mut [u8], count: usize) -> Option<()> {
    let share = block.len() / count;
    for bytes in block.chunks_mut(share) {
        let (stream, rest) = packed.get(4..)?.split_at_checked(word(packed, 0)?)?;
        if stream.len() == bytes.len() {
            bytes.copy_from_slice(stream);
        } else if lz4_flex::block::decompress_into(stream, bytes).ok()? != bytes.len() {
            return None;
        }
        packed = rest;
    }
    Some(())
}

/// Shuffled data has every value's first byte, then every second byte, and so on. Bytes left over come last.
fn unshuffle(shuffled: &[u8], width: usize, out: &mut Vec<u8>) {
    let (count, start) = (shuffled.len() / width, out.len());
    out.extend_from_slice(shuffled);
    for (byte, plane) in shuffled[..count * width].chunks_exact(count.max(1)).enumerate() {
        out[start + byte..].iter_mut().step_by(width).zip(plane).for_each(|(place, &value)| *place = value);
    }
}
