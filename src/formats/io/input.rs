//! Reads little-endian fields, and checks every length against the bytes that are really there.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use glam::{DVec3, IVec3};

use super::open_file;
use crate::{Error, Result};

pub(in crate::formats) struct Input<R> {
    reader: R,
    position: u64,
    length: u64,
}

pub(in crate::formats) type FileInput = Input<BufReader<std::fs::File>>;

impl FileInput {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, length) = open_file(path)?;
        Ok(Self { reader: BufReader::with_capacity(1 << 16, file), position: 0, length })
    }
}

impl<'a> Input<Cursor<&'a [u8]>> {
    pub fn of(bytes: &'a [u8]) -> Self {
        Self { reader: Cursor::new(bytes), position: 0, length: bytes.len() as u64 }
    }
}

macro_rules! numbers {
    ($($type:ident)*) => {$(
        pub fn $type(&mut self) -> Result<$type> {
            self.array().map($type::from_le_bytes)
        }
    )*};
}

impl<R: Read + Seek> Input<R> {
    numbers!(u8 u16 u32 i32 u64 i64 f32 f64);

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn left(&self) -> u64 {
        self.length - self.position
    }

    /// Blames the bytes just read. `cause` completes "the file is damaged:".
    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        damaged(cause).at_offset(self.position)
    }

    fn require(&self, count: u64) -> Result<()> {
        if count <= self.left() {
            return Ok(());
        }
        let cause = format!("{count} bytes should follow, and only {} do", self.left());
        Err(Error::input(cause, "copy the file again if it is cut off, or export it again").at_offset(self.position))
    }

    pub fn seek(&mut self, position: u64) -> Result<()> {
        if position > self.length {
            return self.require(position - self.position);
        }
        self.reader.seek(SeekFrom::Start(position)).map_err(stream_error)?;
        self.position = position;
        Ok(())
    }

    pub fn skip(&mut self, count: u64) -> Result<()> {
        self.require(count)?;
        self.reader.seek_relative(count as i64).map_err(stream_error)?;
        self.position += count;
        Ok(())
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.require(bytes.len() as u64)?;
        self.position += bytes.len() as u64;
        self.reader.read_exact(bytes).map_err(stream_error)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    pub fn bytes(&mut self, count: u64) -> Result<Vec<u8>> {
        self.require(count)?;
        let mut bytes = vec![0; count as usize];
        self.fill(&mut bytes).map(|()| bytes)
    }

    /// Bytes after their number, which has 32 bits.
    pub fn counted(&mut self) -> Result<Vec<u8>> {
        let count = self.u32()?;
        self.bytes(count.into())
    }

    /// Likewise.
    pub fn text(&mut self) -> Result<String> {
        self.counted().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn ivec3(&mut self) -> Result<IVec3> {
        Ok(IVec3::new(self.i32()?, self.i32()?, self.i32()?))
    }

    pub fn dvec3(&mut self) -> Result<DVec3> {
        Ok(DVec3::new(self.f64()?, self.f64()?, self.f64()?))
    }
}

pub(in crate::formats) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the file is damaged: {cause}"), "copy it again, or export it again")
}

/// Appends bytes as [`Input::counted`] reads them.
pub(in crate::formats) fn put_counted(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) {
    out.extend((bytes.as_ref().len() as u32).to_le_bytes());
    out.extend(bytes.as_ref());
}

/// Words a failure of a stream of voxels. A stream that knows better wraps an [`Error`] of its own.
pub fn stream_error(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::input(
            "the voxel data ends too soon",
            "copy the file again if it is cut off, or check the size and type in its header",
        ),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => Error::input(
            format!("the voxel data is damaged: {error}"),
            "copy the file again, or check the encoding in its header",
        ),
        _ => Error::resource(format!("cannot be read: {error}"), "check the free memory, and the disk that holds it"),
    })
}
