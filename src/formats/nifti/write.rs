//! Writes NIfTI-1, or NIfTI-2 for a side that NIfTI-1 cannot state.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use glam::{DAffine3, DVec3};

use super::header::{self, Header};
use super::{INTENT_LABEL, INTENT_RGBA, SCALE_KEY, TYPES, place};
use crate::formats::content::NOTE_KEY;
use crate::formats::dense::{Array, Encoding, Sample};
use crate::formats::export::Export;
use crate::formats::{has_extension, write_atomically};
use crate::volume::{Meaning, Space};
use crate::{Error, Result, Role, Volume};

const EXTENSION_COMMENT: u32 = 6;
const UNITS_MM: f64 = 2.0;

pub(super) fn write(volume: &Volume, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let export = Export::new(volume, path)?;
    let (mut encoding, mut scale) = (Encoding::new(&export), [1.0, 0.0]);
    if let Some((sample, stored)) = stored_scale(&export.content.meaning) {
        (encoding, scale) = (encoding.scaled(sample.value_type(), stored), stored);
    }
    // Only bytes have a type for whole colours.
    encoding.is_planar = export.content.color.is_some() && encoding.array().sample != Sample::U8;
    encoding.array().check_limits().map_err(|error| error.in_file(path))?;

    let extension = extension(&export);
    let mut header = header(&export, encoding.array());
    header.set(header::VOX_OFFSET, [(header.len() + extension.len() as u64) as f64]);
    header.set(header::SCL_SLOPE, scale);
    let failed = |error: io::Error| Error::writing(path, &error);
    let write_to = |file: &mut dyn Write| {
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

/// How the file that a volume came from stored its values.
fn stored_scale(meaning: &Meaning) -> Option<(Sample, [f64; 2])> {
    let numbers: Option<Vec<f64>> = meaning.extras.get(SCALE_KEY)?.split(' ').map(|word| word.parse().ok()).collect();
    let [code, slope, intercept] = numbers?.try_into().ok()?;
    let &(_, sample, _) = TYPES.iter().find(|&&(known, sample, _)| known == code as i64 && sample.bytes() <= 2)?;
    Some((sample, [slope, intercept]))
}

fn header(export: &Export, array: Array) -> Header {
    let mut header = Header::new(array.size.max_element() > i16::MAX as u32);
    let (packed, planes) = if array.channel_axis == 3 { (1, array.channels) } else { (array.channels, 1) };
    let [x, y, z] = array.size.as_dvec3().to_array();
    header.set(header::DIM, [if planes > 1 { 5.0 } else { 3.0 }, x, y, z, 1.0, planes as f64, 1.0, 1.0]);
    let code = TYPES.iter().find(|&&(_, sample, channels)| (sample, channels) == (array.sample, packed));
    header.set(header::DATATYPE, code.map(|&(code, ..)| code as f64));
    header.set(header::BITPIX, [(8 * array.sample.bytes() * packed) as f64]);
    let is_labels = export.content.value.role == Role::Label;
    let intent = [(planes > 1, INTENT_RGBA), (is_labels, INTENT_LABEL)].into_iter().find(|(holds, _)| *holds);
    header.set(header::INTENT_CODE, intent.map(|(_, code)| code as f64));

    let space = export.content.meaning.space;
    header.set(header::XYZT_UNITS, space.map(|_| UNITS_MM));
    // NIfTI's x and y always grow to the patient's right and front.
    let to_ras = match space {
        Some(Space::Lps) => DVec3::new(-1.0, -1.0, 1.0),
        Some(Space::Las) => DVec3::new(-1.0, 1.0, 1.0),
        _ => DVec3::ONE,
    };
    place::write(&mut header, DAffine3::from_scale(to_ras) * export.layout().world_from_index());
    header
}

/// The note as a comment, padded to a multiple of 16 bytes, after the four that announce it.
fn extension(export: &Export) -> Vec<u8> {
    let text = format!("{NOTE_KEY} {}", export.content.note().text());
    let length = (8 + text.len()).next_multiple_of(16);
    let mut bytes = [1, length as u32, EXTENSION_COMMENT].map(u32::to_le_bytes).concat();
    bytes.extend(text.bytes());
    bytes.resize(4 + length, 0);
    bytes
}
