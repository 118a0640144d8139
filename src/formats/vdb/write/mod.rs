//! Writes file version 224, zipped: one grid for the volume's value, and `Cd` for its colour.

mod pack;
mod tree;

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use glam::{DAffine3, IVec3};

use self::pack::Field;
use self::tree::Tree;
use super::values::{COMPRESS_ACTIVE_MASK, COMPRESS_ZIP, Number};
use super::{HALF_SUFFIX, LEVEL_SET, MAGIC, transform};
use crate::formats::content::{NOTE_KEY, WHOLE_KEY};
use crate::formats::export::Export;
use crate::formats::input::put_counted;
use crate::formats::write_atomically;
use crate::volume::Kind;
use crate::{Error, Result, Role, ValueType, Volume};

const VERSION: u32 = 224;
/// The release of OpenVDB whose files these follow.
const LIBRARY: [u32; 2] = [10, 0];

pub(super) fn write(volume: &Volume, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let export = Export::new(volume, path)?;
    let trees: Vec<Tree> = fields(&export).into_iter().map(|field| Tree::new(&export, field)).collect::<Result<_>>()?;
    let failed = |error: io::Error| Error::writing(path, &error);
    write_atomically(path, |file| {
        file.write_all(&header(&trees)).map_err(failed)?;
        for (done, tree) in trees.iter().enumerate() {
            file.write_all(&descriptor(&export, tree.field)).map_err(failed)?;
            let offsets = file.stream_position().map_err(failed)?;
            file.write_all(&[&[0; 24], &head(&export, tree)[..], &tree.topology].concat()).map_err(failed)?;
            let leaves = file.stream_position().map_err(failed)?;
            tree.write_leaves(|bytes, share| {
                progress((done as f64 + share) / trees.len() as f64);
                file.write_all(bytes).map_err(failed)
            })?;
            let end = file.stream_position().map_err(failed)?;
            file.seek(SeekFrom::Start(offsets))
                .and_then(|_| file.write_all([offsets + 24, leaves, end].map(u64::to_le_bytes).as_flattened()))
                .and_then(|()| file.seek(SeekFrom::Start(end)))
                .map_err(failed)?;
        }
        Ok(())
    })?;
    progress(1.0);
    Ok(())
}

fn fields(export: &Export) -> Vec<Field> {
    let (value, meaning) = (&export.content.value, &export.content.meaning);
    let float = |value_type| if value_type == ValueType::F16 { Number::F16 } else { Number::F32 };
    let is_whole =
        value.role != Role::Alpha && (!value.value_type.is_float() || meaning.extras.contains_key(WHOLE_KEY));
    let main = Field { number: if is_whole { Number::I32 } else { float(value.value_type) }, is_color: false };
    let red = export.layout().find(Role::Red).map(|red| export.layout().channels()[red].value_type);
    let color = export.content.color.map(|own| Field { number: float(red.unwrap_or(own)), is_color: true });
    [main].into_iter().chain(color).collect()
}

fn header(trees: &[Tree]) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], [VERSION, LIBRARY[0], LIBRARY[1]].map(u32::to_le_bytes).as_flattened()].concat();
    // Readers tell a changed file by this name. A checksum keeps the same volume's bytes the same.
    let sum = trees.iter().fold(0, |sum: u32, tree| sum.rotate_left(1) ^ tree.checksum);
    bytes.push(u8::from(true));
    bytes.extend(format!("{sum:08x}-0000-8000-8000-{:012x}", trees[0].active_voxels % (1 << 48)).bytes());
    put_metadata(&mut bytes, &[("creator", "string", b"shellvox".to_vec())]);
    bytes.extend((trees.len() as u32).to_le_bytes());
    bytes
}

fn name<'a>(export: &'a Export, field: Field) -> &'a str {
    match &export.content.value {
        _ if field.is_color => "Cd",
        value if value.role == Role::Alpha => "density",
        value => &value.name,
    }
}

fn descriptor(export: &Export, field: Field) -> Vec<u8> {
    let scalar = if field.number == Number::I32 { "int32" } else { "float" };
    let suffix = if field.number == Number::F16 { HALF_SUFFIX } else { "" };
    let (mut bytes, tree) =
        (Vec::new(), format!("Tree_{}_5_4_3{suffix}", if field.is_color { "vec3s" } else { scalar }));
    [name(export, field), &tree, ""].iter().for_each(|text| put_counted(&mut bytes, text));
    bytes
}

/// What lies between a grid's descriptor and its tree.
fn head(export: &Export, tree: &Tree) -> Vec<u8> {
    let (field, meaning) = (tree.field, &export.content.meaning);
    let class = match meaning.kind {
        _ if field.is_color || field.number == Number::I32 => "unknown",
        Kind::LevelSet { .. } => LEVEL_SET,
        _ => "fog volume",
    };
    let [min, max] = tree.bounds.map(|corner| corner.to_array().map(i32::to_le_bytes).concat());
    let mut entries = vec![
        ("class", "string", class.into()),
        ("file_bbox_max", "vec3i", max),
        ("file_bbox_min", "vec3i", min),
        ("file_voxel_count", "int64", tree.active_voxels.to_le_bytes().into()),
        ("is_saved_as_half_float", "bool", vec![u8::from(field.number == Number::F16)]),
        ("name", "string", name(export, field).into()),
    ];
    entries.extend((!field.is_color).then(|| (NOTE_KEY, "string", export.content.note().text().into())));

    let mut bytes = (COMPRESS_ZIP | COMPRESS_ACTIVE_MASK).to_le_bytes().to_vec();
    put_metadata(&mut bytes, &entries);
    let to_first = DAffine3::from_translation(-IVec3::from(meaning.first_index).as_dvec3());
    transform::write(export.layout().world_from_index() * to_first, &mut bytes);
    bytes
}

/// Each entry is a name, a type and a value.
fn put_metadata(out: &mut Vec<u8>, entries: &[(&str, &str, Vec<u8>)]) {
    out.extend((entries.len() as u32).to_le_bytes());
    for (name, kind, value) in entries {
        [name.as_bytes(), kind.as_bytes(), value].iter().for_each(|bytes| put_counted(out, bytes));
    }
}
