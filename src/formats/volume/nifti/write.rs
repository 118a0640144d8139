//! Writes NIfTI-1, or NIfTI-2 for a side that NIfTI-1 cannot state.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use glam::{DAffine3, DMat3, DVec3};

use super::header::{self, Header};
use super::metadata::Metadata;
use super::{
    INTENT_DISPLACEMENT, INTENT_LABEL, INTENT_RGB, INTENT_RGBA, INTENT_VECTOR, TYPES, UNITS, extension, place,
    stored_scale,
};
use crate::formats::io::{has_extension, write_atomically};
use crate::formats::volume::dense::{Array, Encoding};
use crate::formats::volume::export::Export;
use crate::volume::{Meaning, Sample, Space, Vector};
use crate::{Error, Result, Role, Volume};

pub(in crate::formats) fn write(volume: &Volume, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let export = Export::new(volume, path)?;
    let (content, scale) = (export.content(), stored_scale(&export.content().meaning));
    let mut encoding = scale.into_iter().fold(Encoding::new(&export), Encoding::scaled);
    // Only bytes have a type for whole colours.
    encoding.is_planar = content.color.is_some() && encoding.array().sample != Sample::U8;
    encoding.array().check_limits().map_err(|error| error.in_file(path))?;

    let kept: Option<Metadata> = content.kept_header("nii");
    let note = extension::of_note(&content.note());
    let extension = extension::encode(kept.iter().flat_map(Metadata::extensions).chain([note]));
    let mut header = header(&export, encoding.array(), kept.as_ref());
    header.set(header::VOX_OFFSET, [(header.len() + extension.len() as u64) as f64]);
    header.set(header::SCL_SLOPE, scale.map_or([1.0, 0.0], |scale| [scale.slope, scale.intercept]));
    let failed = |error: io::Error| Error::writing(path, &error);
    let write_to = |file: &mut (dyn Write + Send)| {
        file.write_all(&[header.bytes(), &extension].concat()).map_err(failed)?;
        encoding.write(file, path, progress)
    };
    write_atomically(path, |file| {
        if !has_extension(path, "gz") {
            return write_to(file);
        }
        let mut encoder = GzEncoder::new(file, Compression::default());
        write_to(&mut encoder)?;
        encoder.try_finish().map_err(failed)
    })
}

fn header(export: &Export, array: Array, kept: Option<&Metadata>) -> Header {
    let mut header = Header::new(array.size.max_element() > i16::MAX as u32);
    let (packed, planes) = if array.channel_axis == 3 { (1, array.channels) } else { (array.channels, 1) };
    let [x, y, z] = array.size.as_dvec3().to_array();
    header.set(header::DIM, [if planes > 1 { 5.0 } else { 3.0 }, x, y, z, 1.0, planes as f64, 1.0, 1.0]);
    let code = TYPES.iter().find(|&&(_, sample, channels)| (sample, channels) == (array.sample, packed));
    header.set(header::DATATYPE, code.map(|&(code, ..)| code as f64));
    header.set(header::BITPIX, [(8 * array.sample.bytes() * packed) as f64]);
    header.set(header::INTENT_CODE, (export.content().value.role == Role::Label).then_some(INTENT_LABEL as f64));

    let meaning = &export.content().meaning;
    let (unit, factor) = unit_of(meaning);
    // NIfTI's x and y always grow to the patient's right and front.
    let ras_from_world = meaning.file_space().unwrap_or(Space::Ras).to(Space::Ras);
    let place = DAffine3::from_scale(DVec3::splat(factor)) * ras_from_world * export.layout().world_from_index();
    header.set(header::XYZT_UNITS, [unit as f64]);
    place::write(&mut header, place);
    kept.into_iter().for_each(|kept| kept.restore(&mut header, place));
    if planes > 1 {
        header.set(header::INTENT_CODE, [intent_of_planes(planes, meaning, ras_from_world) as f64]);
    }
    header
}

fn intent_of_planes(planes: usize, meaning: &Meaning, ras_from_world: DAffine3) -> i64 {
    let is_in_ras = |vector: &Vector| ras_from_world.matrix3 * vector.world_from_components() == DMat3::IDENTITY;
    match &meaning.vector {
        Some(vector) if meaning.file_space().is_some() && is_in_ras(vector) => INTENT_DISPLACEMENT,
        Some(_) => INTENT_VECTOR,
        None if planes == 3 => INTENT_RGB,
        None => INTENT_RGBA,
    }
}

/// The code of the unit of length, or 0, and what lengths are multiplied by to be in it.
fn unit_of(meaning: &Meaning) -> (usize, f64) {
    let (unit, factor) = match meaning.millimetres() {
        None => ("", 1.0),
        Some(length @ 1e3..) => ("m", length / 1e3),
        Some(length @ 1.0..) => ("mm", length),
        Some(length) => ("um", length * 1e3),
    };
    (UNITS.iter().position(|&known| known == unit).map_or(0, |at| at + 1), factor)
}
