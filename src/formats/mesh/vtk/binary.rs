//! The binary arrays of VTK's XML files. Each has a header of sizes, may be cut into compressed blocks, and may be in
//! Base64, in which the header may be padded by itself.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rayon::prelude::*;

use super::grid::{check_count, from_bytes};
use crate::Result;
use crate::formats::io::input::damaged;
use crate::volume::Sample;

/// LZ4 packs no tighter than this, so no header can ask for more.
const MAX_RATIO: usize = 256;

#[derive(Clone, Copy)]
pub(super) enum Compressor {
    Zlib,
    Lz4,
    Lzma,
}

/// What a file says of all its arrays.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub header: Sample,
    pub is_big_endian: bool,
    pub compressor: Option<Compressor>,
}

/// An array's bytes, and all that follow it.
pub(super) struct Stream<'a> {
    rest: &'a [u8],
    is_base64: bool,
    decoded: Vec<u8>,
}

impl<'a> Stream<'a> {
    pub fn new(rest: &'a [u8], is_base64: bool) -> Self {
        Self { rest, is_base64, decoded: Vec::new() }
    }

    fn take(&mut self, length: usize) -> Result<Vec<u8>> {
        while let lack @ 1.. = length.saturating_sub(self.decoded.len()) {
            let stored = if self.is_base64 { lack.div_ceil(3).saturating_mul(4) } else { lack };
            let stored = self.rest.split_off(..stored).ok_or_else(|| damaged("it ends within an array"))?;
            match self.is_base64 {
                true => BASE64_STANDARD.decode_vec(stored, &mut self.decoded).map_err(damaged)?,
                false => self.decoded.extend_from_slice(stored),
            }
        }
        let later = self.decoded.split_off(length);
        Ok(std::mem::replace(&mut self.decoded, later))
    }
}

impl Encoding {
    pub fn numbers(self, sample: Sample, mut stream: Stream) -> Result<Vec<f64>> {
        let mut sizes = |count: usize| {
            let bytes = stream.take(check_count(count)? * self.header.bytes())?;
            Ok::<_, crate::Error>(Vec::from_iter(
                from_bytes(self.header, bytes, self.is_big_endian).into_iter().map(|size| size as usize),
            ))
        };
        let blocks = match self.compressor {
            None => sizes(1).map(|sizes| vec![(sizes[0], sizes[0])])?,
            Some(_) => sizes(3).and_then(|head| Ok(blocks(head[1], head[2], sizes(head[0])?)))?,
        };
        check_count(blocks.iter().fold(0, |all: usize, block| all.saturating_add(block.1)) / sample.bytes())?;
        let stored =
            blocks.iter().map(|&(stored, size)| Ok((stream.take(stored)?, size))).collect::<Result<Vec<_>>>()?;
        let bytes = stored.into_par_iter().map(|(block, size)| self.unpack(block, size)).collect::<Result<Vec<_>>>()?;
        Ok(from_bytes(sample, bytes.concat(), self.is_big_endian))
    }

    fn unpack(self, block: Vec<u8>, size: usize) -> Result<Vec<u8>> {
        let read = |decoder: &mut dyn Read| {
            let mut bytes = Vec::new();
            decoder.take(size as u64 + 1).read_to_end(&mut bytes).ok().map(|_| bytes)
        };
        let bytes = match self.compressor {
            None => Some(block),
            Some(Compressor::Lz4) if size > MAX_RATIO * block.len() => None,
            Some(Compressor::Lz4) => lz4_flex::block::decompress(&block, size).ok(),
            Some(Compressor::Lzma) => read(&mut lzma_rust2::XzReader::new(&block[..], false)),
            Some(Compressor::Zlib) => read(&mut flate2::read::ZlibDecoder::new(&block[..])),
        };
        bytes.filter(|bytes| bytes.len() == size).ok_or_else(|| damaged("a compressed block does not have its size"))
    }
}

/// Each one's size as it is stored, and unpacked. All have `size` but the last, unless that is given as 0.
fn blocks(size: usize, last_size: usize, stored: Vec<usize>) -> Vec<(usize, usize)> {
    let size_of = |index: usize| if index + 1 == stored.len() && last_size > 0 { last_size } else { size };
    stored.iter().enumerate().map(|(index, &stored)| (stored, size_of(index))).collect()
}
