//! NanoVDB 32: segments, each a table of grids and then their buffers. A buffer is the grid as it lies in memory.

mod buffer;

use std::path::Path;

use self::buffer::Values;
use super::sparse::{Codec, GridFile, Listing};
use crate::formats::io::input::FileInput;
use crate::formats::io::quoted;
use crate::{Error, Result};

const MAJOR_VERSION: u32 = 32;
/// Older files and grids share the first mark. Then come those of a bare grid and of a file.
const MAGIC: [[u8; 8]; 3] = [*b"NanoVDB0", *b"NanoVDB1", *b"NanoVDB2"];
/// The largest buffer, once decompressed.
const MAX_BYTES: u64 = 64 << 30;
/// Blosc packs a buffer in pieces of this size.
const BLOSC_PIECE: u64 = 1 << 30;

/// By their codes.
const TYPE_NAMES: &[&str] = &[
    "an unknown type",
    "float",
    "double",
    "int16",
    "int32",
    "int64",
    "Vec3f",
    "Vec3d",
    "a mask",
    "half",
    "uint32",
    "bool",
    "RGBA8",
    "Fp4",
    "Fp8",
    "Fp16",
    "FpN",
    "Vec4f",
    "Vec4d",
    "indices",
];
const CLASS_POINT_INDEX: u32 = 4;
const CLASS_POINT_DATA: u32 = 5;

/// Where a grid is.
struct Entry {
    name: String,
    type_code: u32,
    class: u32,
    codec: Codec,
    start: u64,
    length: u64,
}

pub(super) fn open(path: &Path) -> Result<GridFile> {
    let mut input = FileInput::open(path)?;
    let mut entries = Vec::new();
    while input.left() > 0 {
        entries.extend(segment(&mut input)?);
    }
    let listing = |entry: &Entry| {
        let kind = match TYPE_NAMES.get(entry.type_code as usize) {
            _ if [CLASS_POINT_INDEX, CLASS_POINT_DATA].contains(&entry.class) => "points".to_owned(),
            Some(name) => (*name).to_owned(),
            None => format!("value type {}", entry.type_code),
        };
        Listing { name: entry.name.clone(), kind, width: Values::of(entry.type_code).map(Values::width) }
    };
    let grids = entries.iter().map(listing).collect();
    let read = move |index: usize| {
        let entry = &entries[index];
        buffer::read(&unpack(&mut input, entry)?, &entry.name).map_err(|error| error.at_offset(entry.start))
    };
    Ok(GridFile { grids, supported: "float, Fp4, Fp8, Fp16, FpN or Vec3f", read: Box::new(read) })
}

fn check_version(version: u32) -> Result<()> {
    let major = version >> 21;
    let minor = version >> 10 & 0x7ff;
    let patch = version & 0x3ff;
    let cause = format!("it is of NanoVDB {major}.{minor}.{patch}, and version {MAJOR_VERSION} is read");
    (major == MAJOR_VERSION).then_some(()).ok_or_else(|| Error::input(cause, "convert it to .vdb with nanovdb_convert"))
}

/// Lists a segment's grids, and moves past them.
fn segment(input: &mut FileInput) -> Result<Vec<Entry>> {
    let (start, magic) = (input.position(), input.array()?);
    if !MAGIC.contains(&magic) {
        let cause = format!("{} stands where NanoVDB's mark should", quoted(magic));
        return Err(Error::input(cause, "check that it is a NanoVDB file").at_offset(start));
    }
    if magic == MAGIC[1] {
        return bare_grid(input, start).map(|entry| vec![entry]);
    }
    check_version(input.u32()?).map_err(|error| error.at_offset(start + 8))?;
    let (count, codec) = (input.u16()?, input.u16()?);
    let codec = [Codec::None, Codec::Zip, Codec::Blosc].get(usize::from(codec)).copied();
    let codec = codec.ok_or_else(|| input.damaged("its codec is neither none, zip nor Blosc"))?;
    let mut table = Vec::new();
    for _ in 0..count {
        let (length, stored, _name_key, _voxels) = (input.u64()?, input.u64()?, input.u64()?, input.u64()?);
        let type_code = input.u32()?;
        let class = input.u32()?;
        let _boxes_and_voxel_size = input.array::<96>()?;
        let name_length = input.u32()?;
        let _counts_and_version = input.array::<36>()?;
        let name = until_zero(&input.bytes(name_length.into())?);
        table.push((Entry { name, type_code, class, codec, start: 0, length }, stored));
    }
    let place = |(entry, stored): (Entry, u64)| {
        let start = input.position();
        input.skip(stored).map(|()| Entry { start, ..entry })
    };
    table.into_iter().map(place).collect()
}

/// A buffer that was written with no table before it.
fn bare_grid(input: &mut FileInput, start: u64) -> Result<Entry> {
    input.seek(start + buffer::SIZE)?;
    let length = input.u64()?;
    let name = until_zero(&input.array::<256>()?);
    input.seek(start + buffer::CLASS)?;
    let (class, type_code) = (input.u32()?, input.u32()?);
    input.seek(start.saturating_add(length.max(buffer::TREE)))?;
    Ok(Entry { name, type_code, class, codec: Codec::None, start, length })
}

fn until_zero(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

fn unpack(input: &mut FileInput, entry: &Entry) -> Result<Vec<u8>> {
    input.seek(entry.start)?;
    if entry.length > MAX_BYTES {
        let cause = format!("the grid takes {} bytes, and the limit is {} GiB", entry.length, MAX_BYTES >> 30);
        return Err(Error::input(cause, "crop or resample it").at_offset(entry.start));
    } else if entry.codec == Codec::None {
        return input.bytes(entry.length);
    }
    let mut bytes = Vec::new();
    let piece = if entry.codec == Codec::Blosc { BLOSC_PIECE } else { MAX_BYTES };
    while (bytes.len() as u64) < entry.length {
        let stored = input.u64()?;
        let length = piece.min(entry.length - bytes.len() as u64);
        let unpacked = entry.codec.unpack(&input.bytes(stored)?, length as usize, &mut bytes);
        unpacked.map_err(|error| error.at_offset(input.position()))?;
    }
    Ok(bytes)
}
