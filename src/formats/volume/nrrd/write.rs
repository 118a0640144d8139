//! Writes gzipped NRRD. The same volume gives the same bytes.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use glam::UVec3;

use super::axes::VECTOR_KINDS;
use super::metadata::Metadata;
use super::{SPACES, TYPES, layers, segments};
use crate::formats::io::write_atomically;
use crate::formats::volume::content::{Content, NOTE_KEY};
use crate::formats::volume::dense::{Array, Encoding};
use crate::formats::volume::export::Export;
use crate::{Error, Result, Role, Volume};

pub(in crate::formats) fn write(volume: &Volume, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let export = Export::new(volume, path)?;
    let mut encoding = Encoding::new(&export);
    if let Some(spread) = layers::spread(export.content()).filter(|_| is_layered(export.content())) {
        encoding = encoding.spread(spread);
    }
    encoding.array().check_limits().map_err(|error| error.in_file(path))?;
    let failed = |error: io::Error| Error::writing(path, &error);
    write_atomically(path, |file| {
        writeln!(file, "{}{}", fields(&export, encoding.array()), metadata(export.content())).map_err(failed)?;
        let mut encoder = GzEncoder::new(file, Compression::default());
        encoding.write(&mut encoder, path, progress)?;
        encoder.try_finish().map_err(failed)
    })
}

fn is_layered(content: &Content) -> bool {
    content.value.role == Role::Label && content.color.is_none() && content.meaning.has_layers()
}

fn fields(export: &Export, array: Array) -> String {
    let Array { size: UVec3 { x: width, y: height, z: depth }, sample, channels, .. } = array;
    let type_name = TYPES.iter().find(|(other, _)| *other == sample).map_or("", |(_, names)| names[0]);
    let meaning = &export.content().meaning;
    let kind = match (channels, &meaning.vector) {
        _ if is_layered(export.content()) => "list",
        (3, Some(vector)) => VECTOR_KINDS.iter().find(|kind| kind.1 == vector.variance).map_or("vector", |kind| kind.0),
        (3, None) => "RGB-color",
        _ => "RGBA-color",
    };
    let (dimension, size, none, kind) = match channels {
        1 => (3, String::new(), "", String::new()),
        _ => (4, format!("{channels} "), "none ", format!("{kind} ")),
    };
    let space = match SPACES.iter().find(|(space, _)| Some(*space) == meaning.file_space()) {
        Some((_, names)) => format!("space: {}", names[0]),
        None => "space dimension: 3".to_owned(),
    };
    let [x, y, z, origin] = export.layout().world_from_index().to_cols_array_2d().map(vector_text);
    format!(
        "NRRD0004\ntype: {type_name}\ndimension: {dimension}\n{space}\n\
         sizes: {size}{width} {height} {depth}\nspace directions: {none}{x} {y} {z}\n\
         kinds: {kind}domain domain domain\nendian: little\nencoding: gzip\nspace origin: {origin}\n"
    )
}

fn vector_text([x, y, z]: [f64; 3]) -> String {
    format!("({x:?},{y:?},{z:?})")
}

/// The fields that a volume may lack, and the key/value pairs.
fn metadata(content: &Content) -> String {
    let Metadata { content: description, pairs, segments: kept_segments } =
        content.kept_header("nrrd").unwrap_or_default();
    let one_line = |text: &str| text.replace(['\n', '\r'], " ");
    let unit = content.meaning.unit.as_deref().map(|unit| format!(" \"{}\"", one_line(unit).replace('"', "")));
    let mut lines = Vec::from_iter(unit.map(|unit| format!("space units:{}\n", unit.repeat(3))));
    lines.extend(description.map(|text| format!("content: {}\n", one_line(&text))));
    let frame = content.meaning.vector.as_ref().filter(|vector| vector.frame.is_some());
    let frame = frame.map(|vector| vector.world_from_components().to_cols_array_2d().map(vector_text));
    lines.extend(frame.map(|columns| format!("measurement frame: {}\n", columns.join(" "))));

    // A plain scalar or colour volume needs no note, and the segments say all about their layers.
    let mut note = content.note();
    let value_type = content.value.value_type;
    (note.meaning.unit, note.meaning.stated_space) = (None, None);
    let plain = [Content::scalar("value", value_type), Content::rgba(value_type)];
    let is_plain = is_layered(content)
        || plain.iter().any(|plain| plain.color == content.color && plain.note().text() == note.text());
    let mut pairs: Vec<_> = (!is_plain).then(|| (NOTE_KEY.to_owned(), note.text())).into_iter().chain(pairs).collect();
    if content.value.role == Role::Label {
        pairs.extend(segments::pairs(&content.meaning, &kept_segments));
    }
    let escaped = |value: &str| value.replace('\\', "\\\\").replace('\n', "\\n");
    lines.extend(pairs.iter().map(|(key, value)| format!("{}:={}\n", one_line(key), escaped(value))));
    lines.concat()
}
