//! NIfTI 1 and 2: a binary header and a dense array, in one file or as `.hdr` and `.img`, plain or gzipped.

mod extension;
mod header;
mod metadata;
mod place;
mod write;

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::UVec3;

use self::header::Header;
use self::metadata::Metadata;
pub(super) use self::write::write;
use super::content::{Content, Note, SCALE_KEY, Scale};
use super::dense::{Array, Dense, MAX_BYTES, color_type, positions, read_voxels};
use crate::formats::io::gzip::Gunzip;
use crate::formats::io::input::stream_error;
use crate::formats::io::{has_extension, open_file};
use crate::volume::{Meaning, Sample, Space, Variance, Vector};
use crate::{Error, Result, Role};

/// Each code of `datatype`, its sample, and the samples in a voxel.
const TYPES: &[(i64, Sample, usize)] = &[
    (2, Sample::U8, 1),
    (4, Sample::I16, 1),
    (8, Sample::I32, 1),
    (16, Sample::F32, 1),
    (64, Sample::F64, 1),
    (128, Sample::U8, 3),
    (256, Sample::I8, 1),
    (512, Sample::U16, 1),
    (768, Sample::U32, 1),
    (1024, Sample::I64, 1),
    (1280, Sample::U64, 1),
    (2304, Sample::U8, 4),
];
const INTENT_NONE: i64 = 0;
const INTENT_LABEL: i64 = 1002;
const INTENT_NEURONAME: i64 = 1003;
/// A vector's components are in RAS with the first, and, as ITK has it, in LPS with the second.
const INTENT_DISPLACEMENT: i64 = 1006;
const INTENT_VECTOR: i64 = 1007;
const INTENT_RGB: i64 = 2003;
const INTENT_RGBA: i64 = 2004;
const FIRST_FSL_INTENT: i64 = 2006;
/// The units of length that `xyzt_units` has codes for, from 1 on, and its bits for them.
const UNITS: [&str; 3] = ["m", "mm", "um"];
const UNIT_BITS: i64 = 7;
/// The most bytes of extensions that are read.
const MAX_EXTENSIONS: u64 = 64 << 20;

pub(super) fn open(path: &Path) -> Result<Dense> {
    let mut stream = unzipped(path)?;
    let header = Header::read(&mut stream)?;
    let (array, volumes) = array(&header)?;
    let ras_from_index = place::read(&header, path);
    let offset = header.float(header::VOX_OFFSET, 0);
    if !(0.0..=MAX_BYTES as f64).contains(&offset) {
        return Err(header.refuse(header::VOX_OFFSET, format!("the voxels begin at byte {offset}"), "export it again"));
    }
    // Some writers leave the offset at 0, and mean the least that it can be.
    let offset = if header.is_single_file() { (offset as u64).max(header.len() + 4) } else { offset as u64 };
    let before_voxels = if header.is_single_file() { offset - header.len() } else { MAX_EXTENSIONS };
    let mut bytes = Vec::new();
    stream.take(before_voxels.min(MAX_EXTENSIONS)).read_to_end(&mut bytes).map_err(stream_error)?;
    let mut extensions = extension::parse(&bytes, header.is_big_endian());
    let note = extensions.iter().find_map(extension::note_in).and_then(|text| Note::parse(text, path));
    extensions.retain(|other| extension::note_in(other).is_none());

    let scale = scale(&header, array.sample).filter(|_| array.channels == 1 || vector(&header, &array).is_some());
    let (mut content, is_certain) = content(&header, &array, scale, note);
    let has_more_axes = (4..=header.integer(header::DIM, 0)).any(|axis| header.integer(header::DIM, axis as usize) > 1);
    let is_series = has_more_axes && array.channels == 1;
    content.keep_header("nii", &Metadata::of(&header, &extensions, is_series), path);
    // A colour volume that came from another space goes back to it, as its axes may be anything.
    let world_from_index = Space::Ras.to(content.meaning.file_space().unwrap_or(Space::Ras)) * ras_from_index;
    let data = if header.is_single_file() { path.to_owned() } else { image_beside(path)? };
    let file = data.clone();
    let open = Arc::new(move || {
        let mut stream = unzipped(&data)?;
        io::copy(&mut stream.by_ref().take(offset), &mut io::sink()).map_err(stream_error)?;
        Ok(stream)
    });
    let own_space = content.meaning.file_space().unwrap_or(Space::Ras);
    let displacement_frame = displacement_space(&header).map(|space| space.to(own_space).matrix3);
    Ok(Dense {
        array,
        volumes,
        world_from_index,
        content,
        is_certain,
        scale,
        open,
        file,
        read: read_voxels,
        displacement_frame,
    })
}

/// The space in which the components of a displacement are given.
fn displacement_space(header: &Header) -> Result<Space> {
    let is_niftyreg = header.text(header::INTENT_NAME, 16) == b"NREG_TRANS";
    match (header.integer(header::INTENT_CODE, 0), is_niftyreg.then(|| header.float(header::INTENT_P, 0))) {
        (_, Some(0.0)) => Err(positions()),
        (_, Some(1.0)) | (INTENT_DISPLACEMENT, None) => Ok(Space::Ras),
        (FIRST_FSL_INTENT.., None) | (_, Some(_)) => Err(Error::input(
            "it is a transform in FSL's or NiftyReg's own terms",
            "convert it to a displacement field as ITK has it",
        )),
        _ => Ok(Space::Lps),
    }
}

/// The first bytes tell whether a file is gzipped, whatever its name.
fn unzipped(path: &Path) -> Result<Box<dyn Read>> {
    let mut file = BufReader::with_capacity(1 << 16, open_file(path)?.0);
    let is_gzipped = file.fill_buf().map_err(|error| Error::reading(path, &error))?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzipped { Box::new(Gunzip::new(file)) } else { Box::new(file) })
}

fn image_beside(path: &Path) -> Result<PathBuf> {
    let header = if has_extension(path, "gz") { path.with_extension("") } else { path.to_owned() };
    let names = ["img", "img.gz", "IMG", "IMG.GZ"].map(|extension| header.with_extension(extension));
    let missing = || Error::input(format!("its voxels should be in {}", names[0].display()), "copy that file too");
    names.iter().find(|name| name.is_file()).cloned().ok_or_else(missing)
}

/// The first volume of the file, and their number.
fn array(header: &Header) -> Result<(Array, u64)> {
    let code = header.integer(header::DATATYPE, 0);
    let Some(&(_, sample, mut channels)) = TYPES.iter().find(|(known, ..)| *known == code) else {
        let kind = if [32, 1792, 2048].contains(&code) { "complex numbers" } else { "an unknown type" };
        let cause = format!("the voxels are of datatype {code}, {kind}");
        return Err(header.refuse(header::DATATYPE, cause, "save them as integers, floats, RGB or RGBA"));
    };
    let rank = header.integer(header::DIM, 0);
    let sides: Vec<i64> =
        (1..=7).map(|n| if n <= rank { header.integer(header::DIM, n as usize) } else { 1 }).collect();
    if !(1..=7).contains(&rank) || sides[..3].iter().any(|&side| side < 1) {
        return Err(header.refuse(header::DIM, format!("it has {rank} axes of sizes {sides:?}"), "export it again"));
    }
    let volumes = sides[3..].iter().fold(1, |count: i64, &side| count.saturating_mul(side.max(1)));
    // The components belong on the fifth axis, but some programs put a vector's on the fourth.
    let is_planar = channels == 1
        && match (header.integer(header::INTENT_CODE, 0), volumes) {
            (INTENT_RGB, 3) | (INTENT_RGBA | INTENT_VECTOR, 4) => volumes == sides[4],
            (INTENT_DISPLACEMENT | INTENT_VECTOR, 3) => true,
            (INTENT_NONE, 3 | 4) => volumes == sides[4] && sample == Sample::U8,
            _ => false,
        };
    if is_planar {
        channels = volumes as usize;
    }
    let size = UVec3::from_array([0, 1, 2].map(|axis| sides[axis].try_into().unwrap_or(u32::MAX)));
    let channel_axis = if is_planar { 3 } else { 0 };
    let array = Array { size, sample, big_endian: header.is_big_endian(), channels, channel_axis, first_only: false };
    Ok((array, if is_planar { 1 } else { volumes as u64 }))
}

/// The slope and the intercept, if they change anything. A slope of 0 or NaN means that there is none.
fn scale(header: &Header, sample: Sample) -> Option<Scale> {
    let [slope, intercept] = [header::SCL_SLOPE, header::SCL_INTER].map(|field| header.float(field, 0));
    let intercept = if intercept.is_finite() { intercept } else { 0.0 };
    (slope.is_finite() && slope != 0.0 && [slope, intercept] != [1.0, 0.0]).then_some(Scale {
        sample,
        slope,
        intercept,
    })
}

/// How the file that a volume came from stored its values.
pub(super) fn stored_scale(meaning: &Meaning) -> Option<Scale> {
    let numbers: Option<Vec<f64>> = meaning.extras.get(SCALE_KEY)?.split(' ').map(|word| word.parse().ok()).collect();
    let [code, slope, intercept] = numbers?.try_into().ok()?;
    let &(_, sample, _) = TYPES.iter().find(|&&(known, ..)| known == code as i64)?;
    Some(Scale { sample, slope, intercept })
}

/// `None` unless the voxels are vectors. ITK writes the colours of a picture as vectors, and they are never signed.
fn vector(header: &Header, array: &Array) -> Option<Vector> {
    let space = match header.integer(header::INTENT_CODE, 0) {
        _ if array.channels != 3 || array.sample.is_unsigned() => return None,
        INTENT_DISPLACEMENT => Space::Ras,
        INTENT_VECTOR => Space::Lps,
        _ => return None,
    };
    let vector = Vector { variance: Variance::ContravariantRelative, ..Vector::default() };
    Some(vector.with_frame(space.to(Space::Ras).matrix3))
}

/// What a voxel holds, and whether the file is sure of its role.
fn content(header: &Header, array: &Array, scale: Option<Scale>, note: Option<Note>) -> (Content, bool) {
    // Scaled values must be fine enough to give the stored ones back.
    let sample = scale.map_or(array.sample, |_| if array.sample.bytes() <= 2 { Sample::F32 } else { Sample::F64 });
    let mut content = match array.channels {
        1 => Content::scalar("value", sample.value_type()),
        _ => Content::rgba(color_type(sample)),
    };
    content.meaning = Meaning { space: Some(Space::Ras), vector: vector(header, array), ..Meaning::default() };
    let mut is_certain = note.is_some() || scale.is_some();
    if [INTENT_LABEL, INTENT_NEURONAME].contains(&header.integer(header::INTENT_CODE, 0)) && array.channels == 1 {
        content.value.role = Role::Label;
        is_certain = true;
    }
    note.into_iter().for_each(|note| content.adopt(note));
    content.meaning.space = content.meaning.space.and(Some(Space::Ras));
    let unit = UNITS.get(((header.integer(header::XYZT_UNITS, 0) & UNIT_BITS) as usize).wrapping_sub(1));
    content.meaning.unit = unit.map(|&unit| unit.to_owned()).or(content.meaning.unit.take());
    content.meaning.extras.remove(SCALE_KEY);
    content.set_stored(sample, array.channels);
    if let Some(Scale { slope, intercept, .. }) = scale {
        let code = header.integer(header::DATATYPE, 0);
        content.meaning.extras.insert(SCALE_KEY.to_owned(), format!("{code} {slope} {intercept}"));
    }
    (content, is_certain)
}
