//! Writes a volume as models of at most 256 voxels a side, in one group.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use glam::{DAffine3, IVec3, UVec3};
use rayon::prelude::*;

use super::chunks::Dictionary;
use super::indexer::Indexer;
use super::{CENTRED, MAGIC, NOTE_CHUNK, cells, palette};
use crate::formats::io::input::put_counted;
use crate::formats::io::write_atomically;
use crate::formats::volume::content::Content;
use crate::volume::{BRICK_SIDE, BrickKey, Meaning, Swatch, children_where};
use crate::{Error, Result, Role, ValueType, Volume};

const VERSION: u32 = 150;
const MODEL_SIDE: u32 = 256;
const BRICKS_AT_ONCE: usize = 4096;
/// Each voxel takes four bytes, and a chunk's length has 31 bits.
const MAX_VOXELS: u64 = 500_000_000;

pub(in crate::formats) fn write(volume: &Volume, path: &Path, progress: &(dyn Fn(f64) + Sync)) -> Result<()> {
    let bricks_of = |volume: &Volume| bricks_with_matter(volume).map_err(|error| error.in_file(path));
    let indexer = Indexer::new(volume.rest_pose(), &bricks_of(volume.rest_pose())?, path)?;
    let (layout, cell_from_index) = (volume.layout(), cells::cell_from_index(volume.layout()));
    let [first_cell, last_cell] = cells::cell_box(layout, cell_from_index);
    let place = |at: UVec3| (cell_from_index.transform_point3(at.as_dvec3()).as_ivec3() - first_cell).as_uvec3();

    let bricks = bricks_of(volume)?;
    let mut models = BTreeMap::<[u32; 3], Vec<[u8; 4]>>::new();
    for (done, keys) in bricks.chunks(BRICKS_AT_ONCE).enumerate() {
        let voxels = keys.par_iter().map(|&key| indexer.voxels(volume, key)).collect::<Result<Vec<_>>>()?;
        for (at, index) in voxels.into_iter().flatten().map(|(at, index)| (place(at), index)) {
            models.entry((at / MODEL_SIDE).into()).or_default().push([at.x as u8, at.y as u8, at.z as u8, index]);
        }
        progress((done * BRICKS_AT_ONCE) as f64 / bricks.len() as f64);
    }
    if models.is_empty() {
        models.insert([0; 3], Vec::new());
    }

    let (mut chunks, mut places) = (Vec::new(), Vec::new());
    for (at, voxels) in models {
        let first = first_cell + (UVec3::from(at) * MODEL_SIDE).as_ivec3();
        let size = (last_cell + 1 - first).min(IVec3::splat(MODEL_SIDE as i32));
        put_chunk(&mut chunks, b"SIZE", &words(&size.to_array()));
        put_chunk(&mut chunks, b"XYZI", &[&words(&[voxels.len() as i32]), voxels.as_flattened()].concat());
        places.push(first + size / 2);
    }
    put_scene(&mut chunks, &places);
    put_palette(&mut chunks, &indexer.palette);
    let world_from_cell = layout.world_from_index() * cell_from_index.inverse();
    put_chunk(&mut chunks, &NOTE_CHUNK, note(volume, &indexer.palette, world_from_cell).as_bytes());

    let head = [&MAGIC[..], &VERSION.to_le_bytes(), b"MAIN", &words(&[0, chunks.len() as i32])].concat();
    write_atomically(path, |file| {
        file.write_all(&head).and_then(|()| file.write_all(&chunks)).map_err(|error| Error::writing(path, &error))
    })?;
    progress(1.0);
    Ok(())
}

/// The finest bricks in which something may show.
fn bricks_with_matter(volume: &Volume) -> Result<Vec<BrickKey>> {
    let layout = volume.layout();
    let mut keys = vec![BrickKey::root(volume.layout())];
    let shows = |ranges: &[_]| volume.classifier().may_show(ranges);
    let too_many = || {
        let cause = format!("a .vox file holds at most {MAX_VOXELS} voxels, and the volume may have more");
        Error::input(cause, "lower its resolution, or write a .vdb")
    };
    for _ in 0..layout.coarsest_level() {
        let test = |key: BrickKey| key.region_in(layout).map_or(Ok(false), |region| volume.with_ranges(region, shows));
        keys = children_where(&keys, test)?;
        if keys.len() as u64 * u64::from(BRICK_SIDE.pow(3)) > MAX_VOXELS {
            return Err(too_many());
        }
    }
    Ok(keys)
}

fn words(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn dictionary(pairs: &Dictionary) -> Vec<u8> {
    let mut bytes = words(&[pairs.len() as i32]);
    pairs.iter().flat_map(|(key, value)| [key, value]).for_each(|text| put_counted(&mut bytes, text));
    bytes
}

fn put_chunk(chunks: &mut Vec<u8>, id: &[u8; 4], content: &[u8]) {
    chunks.extend(id);
    chunks.extend(words(&[content.len() as i32, 0]));
    chunks.extend(content);
}

/// A root, a group, and for each model a transform and a shape. A 0 after a node's number is its empty dictionary.
fn put_scene(chunks: &mut Vec<u8>, places: &[IVec3]) {
    let transform = |number: i32, layer: i32, frame: Dictionary| {
        [words(&[number, 0, number + 1, -1, layer, 1]), dictionary(&frame)].concat()
    };
    let numbers: Vec<i32> = (2..).step_by(2).take(places.len()).collect();
    put_chunk(chunks, b"nTRN", &transform(0, -1, Dictionary::new()));
    put_chunk(chunks, b"nGRP", &words(&[&[1, 0, places.len() as i32], &numbers[..]].concat()));
    for ((model, number), IVec3 { x, y, z }) in (0..).zip(numbers).zip(places) {
        put_chunk(chunks, b"nTRN", &transform(number, 0, [("_t".to_owned(), format!("{x} {y} {z}"))].into()));
        put_chunk(chunks, b"nSHP", &words(&[number + 1, 0, 1, model, 0]));
    }
    put_chunk(chunks, b"LAYR", &words(&[0, 0, -1]));
}

/// `swatches` count from 1 with no gap.
fn put_palette(chunks: &mut Vec<u8>, swatches: &[Swatch]) {
    let opaque = |swatch: &Swatch| swatch.color.map_or([0; 4], |[r, g, b, _]| [r, g, b, u8::MAX]);
    let mut colors: Vec<[u8; 4]> = swatches.iter().map(opaque).collect();
    colors.resize(256, [0, 0, 0, u8::MAX]);
    put_chunk(chunks, b"RGBA", colors.as_flattened());
    for (label, material) in swatches.iter().map(|swatch| (swatch.label, palette::material(swatch))) {
        if !material.is_empty() {
            put_chunk(chunks, b"MATL", &[words(&[label]), dictionary(&material)].concat());
        }
    }
}

fn note(volume: &Volume, swatches: &[Swatch], world_from_cell: DAffine3) -> String {
    let layout = volume.layout();
    let name = layout.find(Role::Label).map_or("index", |index| &layout.channels()[index].name);
    let named = swatches.iter().filter(|swatch| !swatch.name.is_empty());
    let palette = named.map(|swatch| Swatch { label: swatch.label, name: swatch.name.clone(), ..Swatch::default() });
    let (z_up, space) = (layout.meaning().z_up, layout.meaning().space);
    let meaning = Meaning { palette: palette.collect(), z_up, space, ..Meaning::default() };
    let mut note = Content { meaning, ..Content::scalar(name, ValueType::U8) }.note();
    note.transform = (world_from_cell != CENTRED).then(|| world_from_cell.to_cols_array());
    note.text()
}
