//! Writes file version 224, zipped: for each volume a grid of its values or vectors, and `Cd` for its colour.

mod field;
mod pack;
mod tree;

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use glam::{DAffine3, IVec3};

use self::field::{Field, Part};
use self::tree::Tree;
use super::metadata::{Entry, Metadata, VARIANCES};
use super::values::{COMPRESS_ACTIVE_MASK, COMPRESS_ZIP};
use super::{LEVEL_SET, MAGIC, NAME_END, STAGGERED, transform};
use crate::formats::io::input::put_counted;
use crate::formats::io::write_atomically;
use crate::formats::volume::content::NOTE_KEY;
use crate::formats::volume::export::Export;
use crate::volume::Kind;
use crate::{Error, Result, Volume};

const VERSION: u32 = 224;
/// The release of OpenVDB whose files these follow.
const LIBRARY: [u32; 2] = [10, 0];

pub(in crate::formats) fn write(volumes: &[Volume], path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let exports: Vec<Export> = volumes.iter().map(|volume| Export::new(volume, path)).collect::<Result<_>>()?;
    let trees = exports.iter().flat_map(|export| Field::all(export).into_iter().map(|field| Tree::new(export, field)));
    let trees: Vec<Tree> = trees.collect::<Result<_>>().map_err(|error| error.in_file(path))?;
    let failed = |error: io::Error| Error::writing(path, &error);
    write_atomically(path, |file| {
        file.write_all(&header(&trees)).map_err(failed)?;
        for (done, tree) in trees.iter().enumerate() {
            file.write_all(&descriptor(&trees, done)).map_err(failed)?;
            let offsets = file.stream_position().map_err(failed)?;
            file.write_all(&[&[0; 24], &head(tree)[..], &tree.topology].concat()).map_err(failed)?;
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

fn entry(name: &str, kind: &str, value: impl Into<Vec<u8>>) -> Entry {
    (name.to_owned(), kind.to_owned(), value.into())
}

fn header(trees: &[Tree]) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], [VERSION, LIBRARY[0], LIBRARY[1]].map(u32::to_le_bytes).as_flattened()].concat();
    // Readers tell a changed file by this name. A checksum keeps the same volume's bytes the same.
    let sum = trees.iter().fold(0, |sum: u32, tree| sum.rotate_left(1) ^ tree.checksum);
    bytes.push(u8::from(true));
    bytes.extend(format!("{sum:08x}-0000-8000-8000-{:012x}", trees[0].active_voxels % (1 << 48)).bytes());
    let kept = trees[0].export.content().kept_header::<Metadata>("vdb").map(|kept| kept.file_entries());
    put_metadata(&mut bytes, &kept.unwrap_or_else(|| vec![entry("creator", "string", "shellvox")]));
    bytes.extend((trees.len() as u32).to_le_bytes());
    bytes
}

fn descriptor(trees: &[Tree], index: usize) -> Vec<u8> {
    let field = &trees[index].field;
    let namesakes = |trees: &[Tree]| trees.iter().filter(|tree| tree.field.name == field.name).count();
    let unique_name = match namesakes(trees) {
        1 if !field.name.is_empty() => field.name.clone(),
        _ => format!("{}{NAME_END}{}", field.name, namesakes(&trees[..index])),
    };
    let mut bytes = Vec::new();
    [&unique_name[..], &field.tree_name(), ""].iter().for_each(|text| put_counted(&mut bytes, text));
    bytes
}

/// What lies between a grid's descriptor and its tree.
fn head(tree: &Tree) -> Vec<u8> {
    let field = &tree.field;
    let content = tree.export.content();
    let kept = content.kept_header::<Metadata>("vdb").filter(|_| field.part != Part::Color);
    let mut entries = kept.map_or_else(|| description(tree), |kept| kept.grid_entries());
    let [min, max] = tree.bounds.map(|corner| corner.to_array().map(i32::to_le_bytes).concat());
    entries.extend([
        entry("file_bbox_max", "vec3i", max),
        entry("file_bbox_min", "vec3i", min),
        entry("file_voxel_count", "int64", tree.active_voxels.to_le_bytes()),
        entry("is_saved_as_half_float", "bool", [u8::from(field.is_half)]),
        entry("name", "string", field.name.as_str()),
    ]);
    entries.extend((field.part != Part::Color).then(|| entry(NOTE_KEY, "string", content.note().text())));

    let mut bytes = (COMPRESS_ZIP | COMPRESS_ACTIVE_MASK).to_le_bytes().to_vec();
    put_metadata(&mut bytes, &entries);
    let to_first = DAffine3::from_translation(-IVec3::from(content.meaning.first_index).as_dvec3());
    transform::write(tree.export.layout().world_from_index() * to_first, &mut bytes);
    bytes
}

/// The metadata that says what a grid from another format holds.
fn description(tree: &Tree) -> Vec<Entry> {
    let meaning = &tree.export.content().meaning;
    let class = match (&meaning.vector, meaning.kind) {
        (Some(vector), _) if vector.is_staggered => STAGGERED,
        _ if tree.field.part != Part::Value || !tree.field.element.sample().is_float() => "unknown",
        (_, Kind::LevelSet { .. }) => LEVEL_SET,
        _ => "fog volume",
    };
    let variance =
        VARIANCES.iter().find(|(variance, _)| meaning.vector.as_ref().is_some_and(|v| v.variance == *variance));
    let variance = variance.map(|(_, name)| entry("vector_type", "string", *name));
    [entry("class", "string", class)].into_iter().chain(variance).collect()
}

fn put_metadata(out: &mut Vec<u8>, entries: &[Entry]) {
    out.extend((entries.len() as u32).to_le_bytes());
    for (name, kind, value) in entries {
        [name.as_bytes(), kind.as_bytes(), value].iter().for_each(|bytes| put_counted(out, bytes));
    }
}
