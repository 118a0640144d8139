//! What OpenVDB and NanoVDB share: trees of tiles and leaves, several to a file, and their codecs.

mod build;
mod codec;
mod grid;
mod levels;
mod marks;

use std::path::Path;

pub(super) use self::codec::Codec;
pub(super) use self::grid::{Class, Grid, Leaf};
pub(super) use self::levels::{LEAF_VOXELS, LEVELS, child_origin};
use super::request::Request;
use crate::formats::io::quoted;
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

impl GridFile {
    /// The grid that is asked for, or the likeliest, with its colour.
    pub fn volume(mut self, request: Request) -> Result<Volume> {
        let chosen = choose(request.grid, &self.grids, self.supported)?;
        let color = self.color_of(chosen);
        if request.grid.is_none() && self.grids.len() > 1 + usize::from(color.is_some()) {
            tell_of_others(request.path, &self.grids[chosen], &self.grids);
        }
        build::volume((self.read)(chosen)?, color.map(self.read).transpose()?, request.path)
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

    fn color_of(&self, index: usize) -> Option<usize> {
        let color = self.grids.iter().position(|grid| grid.width == Some(3) && is_color_name(&grid.name));
        color.filter(|_| self.grids[index].width == Some(1))
    }
}

fn list(grids: &[Listing]) -> String {
    const MOST: usize = 12;
    let described = grids.iter().take(MOST).map(|grid| format!("{} ({})", quoted(&grid.name), grid.kind));
    described.chain((grids.len() > MOST).then(|| "…".to_owned())).collect::<Vec<_>>().join(", ")
}

fn tell_of_others(path: &Path, chosen: &Listing, grids: &[Listing]) {
    log::info!("{}: reading {} of {}; `grid` picks another", path.display(), quoted(&chosen.name), list(grids));
}

fn choose(wanted: Option<&str>, grids: &[Listing], supported: &str) -> Result<usize> {
    if grids.is_empty() {
        return Err(Error::input("the file holds no grid", "export it again, with a grid"));
    }
    let rank = |&index: &usize| (grids[index].width.unwrap_or(usize::MAX), grids[index].name != "density");
    let chosen = match wanted {
        None => (0..grids.len()).min_by_key(rank).unwrap_or_default(),
        Some(name) => grids.iter().position(|grid| grid.name == name).ok_or_else(|| {
            Error::input(format!("it has no grid {name:?}"), format!("give `grid` one of {}", list(grids)))
        })?,
    };
    let Listing { name, kind, width: None } = &grids[chosen] else { return Ok(chosen) };
    let cause = format!("the grid {} holds {kind}, which cannot be drawn", quoted(name));
    Err(Error::input(cause, format!("convert it to a grid of {supported}")))
}
