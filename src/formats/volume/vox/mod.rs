//! MagicaVoxel: models of at most 256 voxels a side, a scene graph that places them, and a palette.
//!
//! The volume holds palette indices. Cell (x, y, z) fills the unit cube from that point, and +Z is up.

mod cells;
mod chunks;
mod indexer;
mod palette;
mod scene;
mod write;

use glam::{DAffine3, DVec3, IVec3};

use self::chunks::Document;
pub(super) use self::write::write;
use super::content::Note;
use super::cubes::Cubes;
use super::request::Request;
use crate::formats::io::input::FileInput;
use crate::volume::Meaning;
use crate::{Result, Volume};

const MAGIC: [u8; 4] = *b"VOX ";
/// The chunk that holds the note.
const NOTE_CHUNK: [u8; 4] = *b"SVXN";
/// Takes a cell's number to its centre.
const CENTRED: DAffine3 = DAffine3 { translation: DVec3::splat(0.5), ..DAffine3::IDENTITY };

pub(super) fn read(Request { path, .. }: Request) -> Result<Volume> {
    let document = Document::read(&mut FileInput::open(path)?)?;
    let instances = scene::instances(&document, path)?;
    let cells = || instances.iter().flat_map(|instance| instance.cells(&document));
    let bounds = cells().map(|(cell, _)| [cell; 2]).reduce(|[min, max], [cell, _]| [min.min(cell), max.max(cell)]);

    let mut meaning = Meaning { palette: palette::swatches(&document), z_up: true, ..Meaning::default() };
    let mut name = "index".to_owned();
    let mut place = CENTRED;
    if let Some(note) = document.note.as_ref().and_then(|text| Note::parse(text, path)) {
        for swatch in &mut meaning.palette {
            swatch.name = note.meaning.swatch(swatch.label).map(|noted| noted.name.clone()).unwrap_or_default();
        }
        (meaning.z_up, meaning.space) = (note.meaning.z_up, note.meaning.space);
        name = note.name;
        place = note.transform.as_ref().map_or(CENTRED, DAffine3::from_cols_array);
    }
    let mut cubes = Cubes::new(bounds.unwrap_or([IVec3::ZERO; 2]), place, &name, meaning)?;
    cells().for_each(|(cell, index)| cubes.set(cell, index));
    cubes.finish()
}
