//! MagicaVoxel: models of at most 256 voxels a side, a scene graph that places them, and a palette.
//!
//! The volume holds palette indices. Cell (x, y, z) fills the unit cube from that point, and +Z is up.

mod cells;
mod chunks;
mod indexer;
mod keys;
mod palette;
mod scene;
mod write;

use std::path::Path;

use glam::{DAffine3, DVec3, IVec3};

use self::chunks::Document;
pub(super) use self::write::write;
use super::content::Note;
use super::cubes::Cubes;
use crate::formats::io::input::FileInput;
use crate::volume::Meaning;
use crate::{Error, Result, Volume};

const MAGIC: [u8; 4] = *b"VOX ";
/// The chunk that holds the note.
const NOTE_CHUNK: [u8; 4] = *b"SVXN";
/// Takes a cell's number to its centre.
const CENTRED: DAffine3 = DAffine3 { translation: DVec3::splat(0.5), ..DAffine3::IDENTITY };

const MAX_FRAMES: u32 = 1 << 16;

pub(super) struct File {
    document: Document,
    note: Option<Note>,
    /// At least 1.
    pub frames: u32,
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let document = Document::read(&mut FileInput::open(path)?)?;
        let (_, last_frame) = scene::instances(&document, 0)?;
        if last_frame >= MAX_FRAMES {
            let cause = format!("it has a keyframe at {last_frame}, and the limit is {MAX_FRAMES} frames");
            return Err(Error::input(cause, "shorten its animation"));
        }
        let note = document.note.as_ref().and_then(|text| Note::parse(text, path));
        Ok(Self { document, note, frames: last_frame + 1 })
    }

    pub fn volume(&self, frame: u32) -> Result<Volume> {
        let (instances, _) = scene::instances(&self.document, frame)?;
        let cells = || instances.iter().flat_map(|instance| instance.cells(&self.document));
        let bounds = cells().map(|(cell, _)| [cell; 2]).reduce(|[min, max], [cell, _]| [min.min(cell), max.max(cell)]);

        let mut meaning = Meaning { palette: palette::swatches(&self.document), z_up: true, ..Meaning::default() };
        let mut name = "index";
        let mut place = CENTRED;
        if let Some(note) = &self.note {
            for swatch in &mut meaning.palette {
                swatch.name = note.meaning.swatch(swatch.label).map(|noted| noted.name.clone()).unwrap_or_default();
            }
            (meaning.z_up, meaning.space) = (note.meaning.z_up, note.meaning.space);
            name = &note.name;
            place = note.transform.as_ref().map_or(CENTRED, DAffine3::from_cols_array);
        }
        let mut cubes = Cubes::new(bounds.unwrap_or([IVec3::ZERO; 2]), place, name, meaning)?;
        cubes.check_room(cells().map(|(cell, _)| cell))?;
        cells().for_each(|(cell, index)| cubes.set(cell, index));
        cubes.finish()
    }
}
