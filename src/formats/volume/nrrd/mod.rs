//! NRRD: a text header and a dense array, in one file or several. Coordinates stay in the file's own space.

mod axes;
mod data;
mod header;
mod layers;
mod metadata;
mod segments;
mod text;
mod write;

use std::path::Path;
use std::sync::Arc;

use axes::Axes;
use data::Data;
use glam::DMat3;
use header::Header;
use metadata::Metadata;

pub(super) use self::write::write;
use super::content::{Content, NOTE_KEY, Note};
use super::dense::{Dense, color_type, positions, read_voxels};
use crate::volume::{Sample, Space, Variance};
use crate::{Error, Result, Role};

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
    (Space::Ras, &["right-anterior-superior", "RAS", "right-anterior-superior-time", "RAST"]),
    (Space::Las, &["left-anterior-superior", "LAS", "left-anterior-superior-time", "LAST"]),
    (Space::Lps, &["left-posterior-superior", "LPS", "left-posterior-superior-time", "LPST"]),
];

pub(super) fn open(path: &Path) -> Result<Dense> {
    let header = Header::read(path)?;
    let sample = header.require("type")?.one_of(TYPES)?;
    let axes = Axes::new(&header)?;
    let data = Arc::new(Data::new(path, &header, &axes, sample)?);
    let segments = segments::swatches(&header, if axes.is_series { axes.channels } else { 1 });
    let is_layered = axes.is_series && !segments.is_empty();
    let volumes = axes.repeats as usize * if axes.is_series && !is_layered { axes.channels } else { 1 };
    let displacement_frame = displacement_frame(&header, &axes);
    let mut content = match data.array.kept() {
        1 => Content::scalar("value", sample.value_type()),
        _ => Content::rgba(color_type(sample)),
    };
    if !segments.is_empty() && content.color.is_none() {
        content.value.role = Role::Label;
        content.meaning.palette = segments.clone();
    }
    let note = header.pairs.get(NOTE_KEY).filter(|_| !is_layered).and_then(|text| Note::parse(text.as_bytes(), path));
    let is_certain = note.is_some();
    note.into_iter().for_each(|note| content.adopt(note));
    // ITK writes the colours of a picture as vectors, and they are never signed.
    content.meaning.vector = content.meaning.vector.or(axes.vector.filter(|_| !sample.is_unsigned()));
    content.set_stored(sample, data.array.kept());
    let is_scan = content.color.is_none() || content.meaning.space.is_some();
    // ITK has no name for its space in four dimensions.
    let unnamed = axes::has_time(&header).then_some(Space::Lps);
    let space = header.get("space").map_or(unnamed, |field| field.one_of(SPACES).ok());
    content.meaning.space = space.filter(|_| is_scan);
    content.meaning.stated_space = space.filter(|_| !is_scan);
    content.meaning.unit = unit(&header);
    content.meaning.padding = padding(&header).filter(|_| content.value.role == Role::Scalar);
    let metadata = Metadata::of(&header, &segments, volumes > 1);
    metadata.into_iter().for_each(|kept| content.keep_header("nrrd", &kept, path));
    Ok(Dense {
        array: data.array,
        volumes: volumes as u64,
        world_from_index: axes.world_from_index,
        content,
        is_certain,
        scale: None,
        open: Arc::new(move || Ok(Box::new(data.open()))),
        file: path.to_owned(),
        read: if is_layered { layers::read } else { read_voxels },
        displacement_frame,
    })
}

fn displacement_frame(header: &Header, axes: &Axes) -> Result<DMat3> {
    let direction = header.pairs.get("displacement field type").map(|text| text.trim().to_lowercase());
    match &axes.vector {
        _ if direction.is_some_and(|direction| direction == "modeling") => Err(Error::input(
            "it is a modeling field, which maps the other way",
            "invert it, or save the resampling field, as ITK has it",
        )),
        Some(vector) if vector.variance == Variance::ContravariantAbsolute => Err(positions()),
        _ => Ok(axes::frame(header)),
    }
}

/// DICOM's Pixel Padding Value and Range Limit, as ITK and dcm2niix keep them. They are from before the rescaling.
fn padding(header: &Header) -> Option<[f32; 2]> {
    let tag = |element: &str| {
        let names = [format!("0028|{element}"), format!("DICOM_0028_{element}")];
        let (_, text) = header.pairs.iter().find(|(key, _)| names.iter().any(|name| key.starts_with(name)))?;
        text.trim().parse::<f32>().ok().filter(|number| number.is_finite())
    };
    let is_signed = tag("0103") == Some(1.0);
    let value = |stored: f32| {
        // A signed value may be spelt as the unsigned one of the same bits.
        let stored = if is_signed && stored >= 32_768.0 { stored - 65_536.0 } else { stored };
        stored * tag("1053").unwrap_or(1.0) + tag("1052").unwrap_or(0.0)
    };
    let first = tag("0120")?;
    let [a, b] = [first, tag("0121").unwrap_or(first)].map(value);
    (a + b).is_finite().then_some([a.min(b), a.max(b)])
}

/// The unit of length, if the axes agree on one. Each is in quotes.
fn unit(header: &Header) -> Option<String> {
    let field = header.get("space units").or(header.get("units"))?;
    let units: Vec<&str> = field.value.split('"').skip(1).step_by(2).filter(|unit| !unit.is_empty()).collect();
    let units = units.get(..if axes::has_time(header) { 3 } else { units.len() })?;
    (units.len() == 3 && units.iter().all(|unit| *unit == units[0])).then(|| units[0].to_owned())
}
