//! Writes NIfTI-1, or NIfTI-2 for a side that NIfTI-1 cannot state.

use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use glam::{DAffine3, DVec3};

use super::header::{self, Header};
use super::kept::Kept;
use super::{INTENT_LABEL, INTENT_RGBA, TYPES, UNITS, extension, place};
use crate::formats::content::SCALE_KEY;
use crate::formats::dense::{Array, Encoding, Sample};
use crate::formats::export::Export;
use crate::formats::{has_extension, write_atomically};
use crate::volume::{Meaning, Space};
use crate::{Error, Result, Role, Volume};

pub(super) fn write(volume: &Volume, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let export = Export::new(volume, path)?;
    let (mut encoding, mut scale) = (Encoding::new(&export), [1.0, 0.0]);
    if let Some((sample, stored)) = stored_scale(&export.content.meaning) {
        (encoding, scale) = (encoding.scaled(sample.value_type(), stored), stored);
    }
    // Only bytes have a type for whole colours.
    encoding.is_planar = export.content.color.is_some() && encoding.array().sample != Sample::U8;
    encoding.array().check_limits().map_err(|error| error.in_file(path))?;

    let kept: Option<Kept> = export.content.kept_header("nii");
    let note = extension::of_note(&export.content.note());
    let extension = extension::encode(kept.iter().flat_map(Kept::extensions).chain([note]));
    let mut header = header(&export, encoding.array(), kept.as_ref());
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

fn header(export: &Export, array: Array, kept: Option<&Kept>) -> Header {
    let mut header = Header::new(array.size.max_element() > i16::MAX as u32);
    let (packed, planes) = if array.channel_axis == 3 { (1, array.channels) } else { (array.channels, 1) };
    let [x, y, z] = array.size.as_dvec3().to_array();
    header.set(header::DIM, [if planes > 1 { 5.0 } else { 3.0 }, x, y, z, 1.0, planes as f64, 1.0, 1.0]);
    let code = TYPES.iter().find(|&&(_, sample, channels)| (sample, channels) == (array.sample, packed));
    header.set(header::DATATYPE, code.map(|&(code, ..)| code as f64));
    header.set(header::BITPIX, [(8 * array.sample.bytes() * packed) as f64]);
    header.set(header::INTENT_CODE, (export.content.value.role == Role::Label).then_some(INTENT_LABEL as f64));

    let meaning = &export.content.meaning;
    let (unit, factor) = unit_of(meaning);
    // NIfTI's x and y always grow to the patient's right and front.
    let ras_from_world = meaning.file_space().unwrap_or(Space::Ras).to(Space::Ras);
    let place = DAffine3::from_scale(DVec3::splat(factor)) * ras_from_world * export.layout().world_from_index();
    header.set(header::XYZT_UNITS, [unit as f64]);
    place::write(&mut header, place);
    kept.into_iter().for_each(|kept| kept.restore(&mut header, place));
    if planes > 1 {
        header.set(header::INTENT_CODE, [INTENT_RGBA as f64]);
    }
    header
}

/// The code of the unit of length, or 0, and what lengths are multiplied by to be in it.
fn unit_of(meaning: &Meaning) -> (usize, f64) {
    let stated = meaning.unit.as_deref().or(meaning.space.map(|_| "mm")).unwrap_or_default().to_lowercase();
    let (unit, factor) = match stated.trim_end_matches('s') {
        "m" | "meter" | "metre" => ("m", 1.0),
        "cm" | "centimeter" | "centimetre" => ("mm", 10.0),
        "mm" | "millimeter" | "millimetre" => ("mm", 1.0),
        "um" | "µm" | "μm" | "micron" | "micrometer" | "micrometre" => ("um", 1.0),
        "nm" | "nanometer" | "nanometre" => ("um", 0.001),
        _ => ("", 1.0),
    };
    (UNITS.iter().position(|&known| known == unit).map_or(0, |at| at + 1), factor)
}
