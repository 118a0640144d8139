//! A block is a run of bytes that is read whole. Whatever points to it holds its length and its
//! checksum, so a block is never trusted on its own word, nor taken for one of another file.

use super::damaged;
use crate::{Error, Result};

/// Where a block lies, and what it must hold.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub offset: u64,
    pub length: u32,
    pub crc: u32,
}

impl Block {
    /// Describes `bytes`, which are fewer than 4 GiB.
    pub fn of(bytes: &[u8], offset: u64) -> Self {
        Self { offset, length: bytes.len() as u32, crc: crc32fast::hash(bytes) }
    }

    pub fn encode(self, bytes: &mut Vec<u8>) {
        bytes.extend(self.offset.to_le_bytes());
        bytes.extend(self.length.to_le_bytes());
        bytes.extend(self.crc.to_le_bytes());
    }
}

/// Takes little-endian fields off the front of some bytes. Running out of them is an error.
pub(super) struct Fields<'a> {
    bytes: &'a [u8],
    /// Where the next field lies in the file.
    offset: u64,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8], offset: u64) -> Self {
        Self { bytes, offset }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Blames the bytes just before the next field.
    pub fn damaged(&self, what: &str) -> Error {
        damaged(what, self.offset)
    }

    #[inline]
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let taken = self.bytes.split_off(..count).ok_or_else(|| self.damaged("a record ends too soon"))?;
        self.offset += count as u64;
        Ok(taken)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N)?.as_chunks().0[0])
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn f32(&mut self) -> Result<f32> {
        self.array().map(f32::from_le_bytes)
    }

    pub fn f64(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    pub fn block(&mut self) -> Result<Block> {
        Ok(Block { offset: self.u64()?, length: self.u32()?, crc: self.u32()? })
    }

    /// The fields of a record that [`encode_record`] has written.
    pub fn record(&mut self) -> Result<Self> {
        let length = self.u32()? as usize;
        let offset = self.offset;
        Ok(Self::new(self.take(length)?, offset))
    }

    /// A record that holds UTF-8.
    pub fn text(&mut self) -> Result<&'a str> {
        let record = self.record()?;
        str::from_utf8(record.bytes).map_err(|_| record.damaged("a name is not UTF-8"))
    }
}

/// Appends what `fill` does, after its length, so that a reader can skip the part that it does not know.
pub(super) fn encode_record(bytes: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    let mut record = Vec::new();
    fill(&mut record);
    bytes.extend((record.len() as u32).to_le_bytes());
    bytes.extend(record);
}
