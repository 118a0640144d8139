//! OpenVDB, in file versions 222 to 225: a header, then for each grid a descriptor, its metadata, its transform, its
//! tree's topology, and the values of its leaves.

mod metadata;
mod transform;
mod tree;
mod values;
mod write;

use std::path::Path;

use self::metadata::{Entry, Metadata, VARIANCES};
use self::values::{Encoding, Type};
pub(super) use self::write::write as write_all;
use super::content::NOTE_KEY;
use super::sparse::{Class, Grid, GridFile, Listing};
use crate::formats::io::input::FileInput;
use crate::formats::io::quoted;
use crate::volume::Sample;
use crate::{Error, Result, ValueType};

const MAGIC: [u8; 8] = *b" BDV\0\0\0\0";
const VERSIONS: std::ops::RangeInclusive<u32> = 222..=225;
const UUID_BYTES: u64 = 36;
/// Ends the type of a grid whose floats are stored with 16 bits.
const HALF_SUFFIX: &str = "_HalfFloat";
/// Comes between a grid's name and the number that makes it unique.
const NAME_END: char = '\u{1e}';
const LEVEL_SET: &str = "level set";
const STAGGERED: &str = "staggered";

/// Where a grid is, and what it holds.
struct Descriptor {
    unique_name: String,
    /// `Err` with words for a type that is not drawn.
    value_type: Result<Type, String>,
    is_half: bool,
    /// The grid whose tree this one shares.
    parent: String,
    start: u64,
}

pub(super) fn open(path: &Path) -> Result<GridFile> {
    let mut input = FileInput::open(path)?;
    let (file_entries, descriptors) = descriptors(&mut input)?;
    let listing = |descriptor: &Descriptor| Listing {
        name: descriptor.name().to_owned(),
        kind: descriptor.value_type.as_ref().map_or_else(String::clone, |known| known.name.to_owned()),
        width: descriptor.value_type.as_ref().ok().map(|known| known.width),
    };
    let grids = descriptors.iter().map(listing).collect();
    let read = move |index: usize| {
        let descriptor = &descriptors[index];
        let (mut grid, mut encoding) = descriptor.read_head(&mut input, &file_entries)?;
        if !descriptor.parent.is_empty() {
            let is_parent = |other: &&Descriptor| {
                other.unique_name == descriptor.parent && other.value_type == descriptor.value_type
            };
            let parent = descriptors.iter().find(is_parent).filter(|parent| parent.parent.is_empty());
            encoding =
                parent.ok_or_else(|| input.damaged("a grid shares the tree of none"))?.read_head(&mut input, &[])?.1;
        }
        tree::read(&mut input, &encoding, &mut grid)?;
        Ok(grid)
    };
    Ok(GridFile { grids, supported: "floats, integers, bools or 3-vectors", read: Box::new(read) })
}

/// The file's own metadata, and its grids.
fn descriptors(input: &mut FileInput) -> Result<(Vec<Entry>, Vec<Descriptor>)> {
    let magic: [u8; 8] = input.array()?;
    if magic != MAGIC {
        let cause = format!("the file starts with {}, not with OpenVDB's mark", quoted(magic));
        return Err(Error::input(cause, "check that it is an OpenVDB file").at_offset(0));
    }
    let (version, _library, has_offsets) = (input.u32()?, input.u64()?, input.u8()? != 0);
    if !VERSIONS.contains(&version) {
        let cause = format!("it is of file version {version}, and {} to {} are read", VERSIONS.start(), VERSIONS.end());
        return Err(Error::input(cause, "save it again with OpenVDB 3 to 13").at_offset(8));
    }
    input.skip(UUID_BYTES)?;
    let file_entries = metadata(input)?;
    let mut descriptors = Vec::new();
    for left in (0..input.u32()?).rev() {
        let (unique_name, type_name, parent) = (input.text()?, input.text()?, input.text()?);
        let (_grid, _leaves, end) = (input.u64()?, input.u64()?, input.u64()?);
        let value_type = Type::of(type_name.trim_end_matches(HALF_SUFFIX));
        let is_half = type_name.ends_with(HALF_SUFFIX);
        let descriptor = Descriptor { unique_name, value_type, is_half, parent, start: input.position() };
        // In a stream, only reading a grid finds the next. Those after one that cannot be read are out of reach.
        let is_last = left == 0 || (!has_offsets && descriptor.value_type.is_err());
        if has_offsets && end < descriptor.start {
            return Err(input.damaged("a grid ends before it begins"));
        } else if has_offsets {
            input.seek(end)?;
        } else if !is_last {
            let (mut grid, encoding) = descriptor.read_head(input, &[])?;
            descriptor.parent.is_empty().then(|| tree::read(input, &encoding, &mut grid)).transpose()?;
        }
        descriptors.push(descriptor);
        if is_last {
            break;
        }
    }
    Ok((file_entries, descriptors))
}

fn metadata(input: &mut FileInput) -> Result<Vec<Entry>> {
    let entry = |input: &mut FileInput| Ok((input.text()?, input.text()?, input.counted()?));
    (0..input.u32()?).map(|_| entry(input)).collect()
}

impl Descriptor {
    fn name(&self) -> &str {
        self.unique_name.split(NAME_END).next().unwrap_or_default()
    }

    /// Reads up to the tree.
    fn read_head(&self, input: &mut FileInput, file_entries: &[Entry]) -> Result<(Grid, Encoding)> {
        input.seek(self.start)?;
        let value_type = self.value_type.clone().map_err(|kind| input.damaged(kind))?;
        let encoding = Encoding::new(value_type, self.is_half, input.u32()?);
        let entries = metadata(input)?;
        let value_of = |key: &str| entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.2[..]);
        let says = |key: &str, text: &str| value_of(key) == Some(text.as_bytes());
        let class = if says("class", LEVEL_SET) && !value_type.is_whole() { Class::LevelSet } else { Class::Fog };
        let mut grid = Grid::new(self.name(), class, value_type.width, transform::read(input, self.name())?);
        grid.value_type = match encoding.stored_bytes() / value_type.width {
            1 => ValueType::U8,
            2 => ValueType::F16,
            _ => ValueType::F32,
        };
        let is_half = grid.value_type == ValueType::F16;
        grid.sample = if is_half { Sample::F32 } else { value_type.element.sample() };
        grid.note = value_of(NOTE_KEY).map(Vec::from);
        grid.header = serde_json::to_value(Metadata::new(value_type.name, is_half, &entries, file_entries)).ok();
        grid.vector.is_staggered = says("class", STAGGERED);
        grid.vector.variance =
            VARIANCES.iter().find(|known| says("vector_type", known.1)).map(|known| known.0).unwrap_or_default();
        if says("is_local_space", "\u{1}") {
            grid.vector = grid.vector.with_frame(grid.world_from_index.matrix3);
        }
        Ok((grid, encoding))
    }
}
