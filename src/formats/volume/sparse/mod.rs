//! What OpenVDB and NanoVDB share: trees of tiles and leaves, several to a file, and their codecs.

mod build;
mod codec;
mod grid;
mod levels;
mod marks;

use std::path::Path;

use glam::IVec3;

pub(super) use self::codec::Codec;
pub(super) use self::grid::{Class, Grid, Leaf};
pub(super) use self::levels::{LEAF_VOXELS, LEVELS, child_origin};
use super::request::Request;
use crate::formats::io::quoted;
use crate::volume::{HEAT_NAMES, Kind};
use crate::{Error, Result, Volume};

/// A vector grid with one of these names, in any letter case, colours the grid beside it.
const COLOR_NAMES: [&str; 4] = ["Cd", "color", "colour", "albedo"];

/// A grid as a file's table of contents has it.
pub(super) struct Listing {
    pub name: String,
    /// Its type, in the words of a message.
    pub kind: String,
    /// The numbers in one value: 1 or 3. `None` for a type that is not drawn.
    pub width: Option<usize>,
}

/// An open file.
pub(super) struct GridFile {
    pub grids: Vec<Listing>,
    /// The types that are read, in the words of a message.
    pub supported: &'static str,
    /// Takes a position in `grids`.
    pub read: Box<dyn FnMut(usize) -> Result<Grid>>,
}

/// Whether a vector grid of this name holds colours.
pub(crate) fn is_color_name(name: &str) -> bool {
    COLOR_NAMES.iter().any(|color| color.eq_ignore_ascii_case(name))
}

/// What is done besides reading the grid that is drawn.
#[derive(Clone, Copy, Default)]
pub(super) struct Extras {
    /// A grid of heat is read too, unless the user has named one grid.
    pub with_heat: bool,
    /// The log is not told of the grids that are left.
    pub is_quiet: bool,
    /// The first and the last voxel of the volume, if the grid lies between them.
    pub indices: Option<[IVec3; 2]>,
}

impl GridFile {
    /// The grid that is asked for, or the likeliest, with its colour; and perhaps its heat.
    pub fn volumes_to_draw(mut self, request: Request, extras: Extras) -> Result<Vec<Volume>> {
        let chosen = choose(request.grid, &self.grids, self.supported)?;
        let color = self.color_of(chosen);
        let mut read = |index: usize| (self.read)(index).map(|grid| grid.grown_to(extras.indices));
        let main = build::volume(read(chosen)?, color.map(&mut read).transpose()?, request.path)?;
        let is_smoke = main.layout().meaning().kind == Kind::Fog && main.layout().heat_channel().is_none();
        let named = |name: &&str| {
            self.grids.iter().position(|grid| grid.width == Some(1) && grid.name.eq_ignore_ascii_case(name))
        };
        let heat = HEAT_NAMES.iter().find_map(named).filter(|_| extras.with_heat && request.grid.is_none() && is_smoke);
        if request.grid.is_none() && !extras.is_quiet && self.grids.len() > 1 + color.iter().chain(&heat).count() {
            tell_of_others(request.path, chosen, &self.grids);
        }
        let heat = heat.map(|heat| build::volume(read(heat)?, None, request.path));
        [Ok(main)].into_iter().chain(heat).collect()
    }

    /// Every grid by itself, and the position of the likeliest. Colour and alpha that were one volume are so again.
    pub fn volumes(mut self, path: &Path) -> Result<(Vec<Volume>, usize)> {
        let chosen = choose(None, &self.grids, self.supported)?;
        if let Some(Listing { name, kind, .. }) = self.grids.iter().find(|grid| grid.width.is_none()) {
            let cause = format!("the grid {} holds {kind}, which an export would lose", quoted(name));
            return Err(Error::input(cause, "remove it from the file, or export one grid with `grid`"));
        }
        let main = (self.read)(chosen)?;
        let color = self.color_of(chosen).filter(|_| build::is_alpha(&main, path));
        let main = build::volume(main, color.map(&mut self.read).transpose()?, path)?;
        let mut volume =
            |index| if index == chosen { Ok(main.clone()) } else { build::volume((self.read)(index)?, None, path) };
        let volumes = (0..self.grids.len()).filter(|&index| Some(index) != color).map(&mut volume);
        Ok((volumes.collect::<Result<_>>()?, chosen - usize::from(color.is_some_and(|color| color < chosen))))
    }

    /// Grids that share a name have their colours in the same order, or else all the first.
    fn color_of(&self, index: usize) -> Option<usize> {
        let is_color = |&index: &usize| self.grids[index].width == Some(3) && is_color_name(&self.grids[index].name);
        let colors: Vec<usize> = (0..self.grids.len()).filter(is_color).collect();
        let color = colors.get(namesakes_before(&self.grids, index)).or(colors.first());
        color.copied().filter(|_| self.grids[index].width == Some(1))
    }
}

fn namesakes_before(grids: &[Listing], index: usize) -> usize {
    grids[..index].iter().filter(|grid| grid.name == grids[index].name).count()
}

/// As in OpenVDB, the second grid named `density` is `density[1]`.
fn unique_name(grids: &[Listing], index: usize) -> String {
    match namesakes_before(grids, index) {
        0 if !grids[index].name.is_empty() => grids[index].name.clone(),
        number => format!("{}[{number}]", grids[index].name),
    }
}

fn find(grids: &[Listing], wanted: &str) -> Option<usize> {
    let nth = |name: &str, number: usize| (0..grids.len()).filter(|&index| grids[index].name == name).nth(number);
    nth(wanted, 0).or_else(|| {
        let (name, number) = wanted.strip_suffix(']')?.rsplit_once('[')?;
        nth(name, number.parse().ok()?)
    })
}

fn list(grids: &[Listing]) -> String {
    const MOST: usize = 12;
    let describe = |index| format!("{} ({})", quoted(unique_name(grids, index)), grids[index].kind);
    let described = (0..grids.len().min(MOST)).map(describe);
    described.chain((grids.len() > MOST).then(|| "…".to_owned())).collect::<Vec<_>>().join(", ")
}

fn tell_of_others(path: &Path, chosen: usize, grids: &[Listing]) {
    let name = quoted(unique_name(grids, chosen));
    log::info!("{}: reading {name} of {}; `grid` picks another", path.display(), list(grids));
}

fn choose(wanted: Option<&str>, grids: &[Listing], supported: &str) -> Result<usize> {
    if grids.is_empty() {
        return Err(Error::input("the file holds no grid", "export it again, with a grid"));
    }
    let rank = |&index: &usize| (grids[index].width.unwrap_or(usize::MAX), grids[index].name != "density");
    let chosen = match wanted {
        None => (0..grids.len()).min_by_key(rank).unwrap_or_default(),
        Some(name) => find(grids, name).ok_or_else(|| {
            Error::input(format!("it has no grid {name:?}"), format!("give `grid` one of {}", list(grids)))
        })?,
    };
    let Listing { name, kind, width: None } = &grids[chosen] else { return Ok(chosen) };
    let cause = format!("the grid {} holds {kind}, which cannot be drawn", quoted(name));
    Err(Error::input(cause, format!("convert it to a grid of {supported}")))
}
