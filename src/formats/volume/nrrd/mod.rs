//! NRRD: a text header and a dense array, in one file or several. Coordinates stay in the file's own space.

mod axes;
mod data;
mod header;
mod metadata;
mod segments;
mod text;
mod write;

use axes::Axes;
use data::Data;
use header::Header;
use metadata::Metadata;

pub(super) use self::write::write;
use super::content::{Content, NOTE_KEY, Note};
use super::dense::{color_type, read_voxels};
use super::request::Request;
use crate::volume::{Sample, Space};
use crate::{Result, Role, Volume};

/// Every spelling of each type. The first is the one that is written.
const TYPES: &[(Sample, &[&str])] = &[
    (Sample::I8, &["int8", "int8_t", "signed char"]),
    (Sample::U8, &["uint8", "uint8_t", "uchar", "unsigned char"]),
    (Sample::I16, &["int16", "int16_t", "short", "short int", "signed short", "signed short int"]),
    (Sample::U16, &["uint16", "uint16_t", "ushort", "unsigned short", "unsigned short int"]),
    (Sample::I32, &["int32", "int32_t", "int", "signed int"]),
    (Sample::U32, &["uint32", "uint32_t", "uint", "unsigned int"]),
    (
        Sample::I64,
        &["int64", "int64_t", "longlong", "long long", "long long int", "signed long long", "signed long long int"],
    ),
    (Sample::U64, &["uint64", "uint64_t", "ulonglong", "unsigned long long", "unsigned long long int"]),
    (Sample::F32, &["float"]),
    (Sample::F64, &["double"]),
];

/// Likewise for the anatomical spaces.
const SPACES: &[(Space, &[&str])] = &[
    (Space::Ras, &["right-anterior-superior", "RAS"]),
    (Space::Las, &["left-anterior-superior", "LAS"]),
    (Space::Lps, &["left-posterior-superior", "LPS"]),
];

pub(super) fn read(request: Request) -> Result<Volume> {
    let path = request.path;
    let header = Header::read(request.path)?;
    let sample = header.require("type")?.one_of(TYPES)?;
    let axes = Axes::new(&header)?;
    let data = Data::new(path, &header, &axes, sample)?;
    if axes.is_series {
        log::warn!("{}: it holds {} volumes, and the first is read", path.display(), axes.channels);
    }
    let mut content = match data.array.kept() {
        1 => Content::scalar("value", sample.value_type()),
        _ => Content::rgba(color_type(sample)),
    };
    let palette: Vec<_> = segments::swatches(&header).map(|(_, swatch)| swatch).collect();
    if !palette.is_empty() && content.color.is_none() {
        content.value.role = Role::Label;
        content.meaning.palette = palette;
    }
    let note = header.pairs.get(NOTE_KEY).and_then(|text| Note::parse(text.as_bytes(), path));
    let is_certain = note.is_some();
    note.into_iter().for_each(|note| content.adopt(note));
    // ITK writes the colours of a picture as vectors, and they are never signed.
    content.meaning.vector = content.meaning.vector.or(axes.vector.filter(|_| !sample.is_unsigned()));
    content.set_stored(sample, data.array.kept());
    let is_scan = content.color.is_none() || content.meaning.space.is_some();
    let space = header.get("space").and_then(|field| field.one_of(SPACES).ok());
    content.meaning.space = space.filter(|_| is_scan);
    content.meaning.stated_space = space.filter(|_| !is_scan);
    content.meaning.unit = unit(&header);
    Metadata::of(&header, axes.is_series).into_iter().for_each(|kept| content.keep_header("nrrd", &kept, path));
    read_voxels(request, (&data.array, axes.world_from_index), (&content, is_certain), || data.open(), None)
}

/// The unit of length, if the axes agree on one. Each is in quotes.
fn unit(header: &Header) -> Option<String> {
    let field = header.get("space units").or(header.get("units"))?;
    let units: Vec<&str> = field.value.split('"').skip(1).step_by(2).filter(|unit| !unit.is_empty()).collect();
    (units.len() == 3 && units.iter().all(|unit| *unit == units[0])).then(|| units[0].to_owned())
}
