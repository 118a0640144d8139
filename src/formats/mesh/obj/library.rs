//! MTL material libraries. The diffuse colour, the opacity and the emission are read, with their maps.

use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::{Statement, Statements};
use crate::formats::io::linked::find_linked;
use crate::formats::io::quoted;
use crate::formats::io::text::read_text;
use crate::mesh::Channels;
use crate::{Error, Result};

/// Options of a map that take one word, and change nothing that we read.
const IGNORED_OPTIONS: [&[u8]; 8] =
    [b"-blendu", b"-blendv", b"-bm", b"-boost", b"-cc", b"-colorspace", b"-texres", b"-type"];

#[derive(Default)]
pub(super) struct Material {
    /// In linear light.
    pub color: Option<Vec3>,
    pub emission: Option<Vec3>,
    /// `d`, which is the opacity.
    dissolve: Option<f32>,
    /// `Tr`, which is its opposite, though some programs write the same for both.
    transparency: Option<f32>,
    pub color_map: Option<MapStatement>,
    pub opacity_map: Option<MapStatement>,
    pub emission_map: Option<MapStatement>,
    pub is_displaced: bool,
}

impl Material {
    pub fn opacity(&self) -> f32 {
        self.dissolve.or(self.transparency.map(|transparency| 1.0 - transparency)).unwrap_or(1.0)
    }
}

/// A line such as `map_Kd`.
pub(super) struct MapStatement {
    pub library: PathBuf,
    pub name: Vec<u8>,
    /// The texture is read at `scale × uv + offset`.
    pub scale: Vec2,
    pub offset: Vec2,
    pub clamp: bool,
    pub base_and_gain: Vec2,
    /// What an opacity is taken from, if it says.
    pub channels: Option<Channels>,
}

/// The materials of all the libraries of one OBJ. Of two with one name, the first counts.
#[derive(Default)]
pub(super) struct Library {
    pub materials: FxHashMap<Vec<u8>, Material>,
    /// Whether a library was not found, which explains any unknown material.
    pub incomplete: bool,
    files: Vec<PathBuf>,
    statements: FxHashSet<Vec<u8>>,
}

impl Library {
    /// Follows a `mtllib` statement, which holds one name with spaces or several without.
    pub fn add(&mut self, obj: &Path, statement: &Statement) -> Result<()> {
        let whole = statement.name_after(1);
        if !self.statements.insert(whole.to_vec()) {
            return Ok(());
        }
        let found = match find_linked(obj, whole)? {
            Some(path) => vec![Some(path)],
            None => statement.arguments().map(|name| find_linked(obj, name)).collect::<Result<_>>()?,
        };
        if found.contains(&None) {
            log::warn!(
                "{}: the material library {} is missing; put it in the same folder",
                obj.display(),
                quoted(whole)
            );
            self.incomplete = true;
        }
        found.into_iter().flatten().try_for_each(|path| self.read(path))
    }

    fn read(&mut self, path: PathBuf) -> Result<()> {
        if self.files.contains(&path) {
            return Ok(());
        }
        let mut materials = Vec::new();
        for statement in Statements::new(read_text(&path)?.as_bytes()) {
            apply(&statement, &path, &mut materials).map_err(|error| error.at_line(statement.line).in_file(&path))?;
        }
        for (name, material) in materials {
            self.materials.entry(name).or_insert(material);
        }
        self.files.push(path);
        Ok(())
    }
}

fn apply(statement: &Statement, library: &Path, materials: &mut Vec<(Vec<u8>, Material)>) -> Result<()> {
    if statement.is("newmtl") {
        materials.push((statement.name_after(1).to_vec(), Material::default()));
    }
    let Some((_, material)) = materials.last_mut() else { return Ok(()) };
    match &statement.keyword().to_ascii_lowercase()[..] {
        b"kd" => material.color = Some(color(statement)?),
        b"ke" => material.emission = Some(color(statement)?),
        b"d" => material.dissolve = Some(share(statement)?),
        b"tr" => material.transparency = Some(share(statement)?),
        b"map_kd" => material.color_map = map(statement, library)?,
        b"map_d" => material.opacity_map = map(statement, library)?,
        b"map_ke" => material.emission_map = map(statement, library)?,
        b"disp" | b"map_disp" => material.is_displaced = true,
        _ => {}
    }
    Ok(())
}

fn color(statement: &Statement) -> Result<Vec3> {
    let numbers = statement.arguments().map(|word| statement.number(word).map(|number| number as f32));
    let color = match numbers.collect::<Result<Vec<_>>>().as_deref() {
        Ok(&[grey]) => Vec3::splat(grey),
        Ok(&[red, green, blue, ..]) => Vec3::new(red, green, blue),
        _ => Vec3::NAN,
    };
    color.is_finite().then_some(color).ok_or_else(|| {
        let cause = format!("{} is not an RGB colour", quoted(statement.keyword()));
        Error::input(cause, "give it three numbers from 0 to 1, or one for a grey")
    })
}

/// The last word, as `-halo` may come before it.
fn share(statement: &Statement) -> Result<f32> {
    let number = statement.arguments().last().and_then(|word| statement.number(word).ok());
    number.filter(|number| number.is_finite()).map(|number| number as f32).ok_or_else(|| {
        Error::input(format!("{} has no number", quoted(statement.keyword())), "give it one from 0 to 1")
    })
}

/// `None` if the line names no file, as some exporters write for a material without a texture.
fn map(statement: &Statement, library: &Path) -> Result<Option<MapStatement>> {
    let words: Vec<&[u8]> = statement.arguments().collect();
    let mut scale = Vec2::ONE;
    let mut offset = Vec2::ZERO;
    let mut base_and_gain = Vec2::Y;
    let mut clamp = false;
    let mut channels = None;
    let mut used = 0;
    while let [option, values @ ..] = &words[used..] {
        used += 1 + match &option.to_ascii_lowercase()[..] {
            b"-s" => option_numbers(statement, values, 3, &mut scale)?,
            b"-o" => option_numbers(statement, values, 3, &mut offset)?,
            b"-t" => option_numbers(statement, values, 3, &mut Vec2::default())?,
            b"-mm" => option_numbers(statement, values, 2, &mut base_and_gain)?,
            b"-clamp" if !values.is_empty() => {
                clamp = values[0].eq_ignore_ascii_case(b"on");
                1
            }
            b"-imfchan" if !values.is_empty() => {
                channels = channels_named(values[0]);
                1
            }
            option if IGNORED_OPTIONS.contains(&option) && !values.is_empty() => 1,
            _ => break,
        };
    }
    let name = statement.name_after(1 + used).to_vec();
    Ok((!name.is_empty()).then(|| MapStatement {
        library: library.to_owned(),
        name,
        scale,
        offset,
        clamp,
        base_and_gain,
        channels,
    }))
}

fn channels_named(letter: &[u8]) -> Option<Channels> {
    match &letter.to_ascii_lowercase()[..] {
        b"r" => Some(Channels::Mix(Vec3::X)),
        b"g" => Some(Channels::Mix(Vec3::Y)),
        b"b" => Some(Channels::Mix(Vec3::Z)),
        b"l" => Some(Channels::GREY),
        b"m" => Some(Channels::Alpha),
        _ => None,
    }
}

/// Takes from one to `most` numbers, keeps the first two, and tells how many there were. The last word is the file's.
fn option_numbers(statement: &Statement, words: &[&[u8]], most: usize, into: &mut Vec2) -> Result<usize> {
    let number =
        |word: &&[u8]| statement.number(word).ok().map(|number| number as f32).filter(|value| value.is_finite());
    let numbers: Vec<f32> = words.iter().take(most.min(words.len().saturating_sub(1))).map_while(number).collect();
    numbers.iter().take(2).enumerate().for_each(|(axis, &number)| into[axis] = number);
    (!numbers.is_empty()).then_some(numbers.len()).ok_or_else(|| {
        Error::input("an option of the map has no number", "write its numbers after it, and the file's name last")
    })
}
