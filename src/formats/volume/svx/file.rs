//! The preamble, and checked reads of blocks. Reads are positioned, so threads share the file without
//! a lock, and a file that shrinks gives an error where a mapped one would give a signal.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::block::{Block, Fields};
use super::coding::Coding;
use super::damaged;
use crate::formats::io::open_file;
use crate::{Error, Result};

const MAGIC: [u8; 8] = *b"\x89SVX\r\n\x1a\n";
pub(super) const PREAMBLE_BYTES: usize = 40;
/// The most bytes in the header.
pub(super) const MAX_HEADER_BYTES: u32 = 16 << 20;

/// The first bytes of a file that is `length` long.
pub(super) fn preamble(coding: Coding, length: u64, header: Block) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    bytes.extend((coding as u32).to_le_bytes());
    bytes.extend(length.to_le_bytes());
    header.encode(&mut bytes);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// An open file whose preamble is sound.
pub(super) struct BlockFile {
    file: File,
    pub path: PathBuf,
    length: u64,
    pub coding: Coding,
}

impl BlockFile {
    /// Also tells where the header is.
    pub fn open(path: &Path) -> Result<(Self, Block)> {
        let (file, length) = open_file(path)?;
        let mut file = Self { file, path: path.to_owned(), length, coding: Coding::Lz4 };
        let preamble = file.read_at(0, length.min(PREAMBLE_BYTES as u64) as usize)?;
        check_preamble(&preamble)?;
        let mut fields = Fields::new(&preamble[MAGIC.len()..], MAGIC.len() as u64);
        file.coding = coding_of(fields.u32()?)?;
        check_length(length, fields.u64()?)?;
        Ok((file, fields.block()?))
    }

    /// The bytes of a block, which may have at most `most`. `what` names it in a message.
    pub fn read(&self, block: Block, most: u32, what: &str) -> Result<Vec<u8>> {
        let Block { offset, length, crc } = block;
        if length > most || offset.saturating_add(length.into()) > self.length {
            return Err(damaged(format_args!("{what} cannot be {length} bytes long"), offset));
        }
        let bytes = self.read_at(offset, length as usize)?;
        if crc32fast::hash(&bytes) != crc {
            return Err(damaged(format_args!("the {length} bytes of {what} fail their checksum"), offset));
        }
        Ok(bytes)
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        read_exact_at(&self.file, &mut bytes, offset).map(|()| bytes).map_err(|error| {
            match error.kind() {
                io::ErrorKind::UnexpectedEof => Error::input(
                    format!("the file has shrunk from {} bytes while in use", self.length),
                    "wait until it is whole, and open it again",
                ),
                _ => Error::reading(&self.path, &error),
            }
            .at_offset(offset)
        })
    }
}

fn check_preamble(bytes: &[u8]) -> Result<()> {
    if let Some(at) = bytes.iter().zip(MAGIC).position(|(&byte, expected)| byte != expected) {
        let remedy = "copy it again if it is damaged, or make one with `shellvox bake`";
        return Err(Error::input("this is not a shellvox .svx file", remedy).at_offset(at as u64));
    }
    match bytes.split_at_checked(PREAMBLE_BYTES - 4) {
        Some((fields, crc)) if crc == crc32fast::hash(fields).to_le_bytes() => Ok(()),
        _ if bytes.len() < PREAMBLE_BYTES => Err(cut_off(bytes.len() as u64, "in its preamble")),
        _ => Err(damaged("the preamble fails its checksum", 0)),
    }
}

fn coding_of(version: u32) -> Result<Coding> {
    let offset = MAGIC.len() as u64;
    let index = version.checked_sub(1).ok_or_else(|| damaged("there is no version 0", offset))?;
    Coding::ALL.get(index as usize).copied().ok_or_else(|| {
        let cause =
            format!("the file is of version {version}, and this release reads up to version {}", Coding::ALL.len());
        Error::input(cause, "update shellvox").at_offset(offset)
    })
}

fn check_length(length: u64, recorded: u64) -> Result<()> {
    if length < recorded {
        Err(cut_off(length, &format!("after {length} of {recorded} bytes")))
    } else if length > recorded {
        Err(damaged(format_args!("it has {length} bytes, and was written with {recorded}"), recorded))
    } else {
        Ok(())
    }
}

fn cut_off(length: u64, place: &str) -> Error {
    Error::input(format!("the file is cut off {place}"), "copy it again, or bake it again").at_offset(length)
}

#[cfg(unix)]
fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}
