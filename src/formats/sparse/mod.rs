//! What OpenVDB and NanoVDB share: trees of tiles and leaves, several to a file, and their codecs.

mod build;
mod codec;
mod grid;

use std::path::Path;

pub(super) use self::codec::Codec;
pub(super) use self::grid::{Class, Grid, LEAF_VOXELS, LEVELS, Leaf, NOTHING, Value, child_origin};
use super::quoted;
use super::volumes::Request;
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

/// Reads the grid that is asked for, or the likeliest, with its colour. `read` takes a position in `grids`.
pub(super) fn read_volume(
    request: Request,
    grids: &[Listing],
    supported: &str,
    mut read: impl FnMut(usize) -> Result<Grid>,
) -> Result<Volume> {
    let chosen = choose(request, grids, supported)?;
    let is_color = |grid: &Listing| COLOR_NAMES.iter().any(|name| name.eq_ignore_ascii_case(&grid.name));
    let color = grids.iter().position(|grid| grid.width == Some(3) && is_color(grid));
    let color = color.filter(|_| grids[chosen].width == Some(1));
    if request.grid.is_none() && grids.len() > 1 + usize::from(color.is_some()) {
        tell_of_others(request.path, &grids[chosen], grids);
    }
    build::volume(read(chosen)?, color.map(read).transpose()?, request.path)
}

fn list(grids: &[Listing]) -> String {
    const MOST: usize = 12;
    let described = grids.iter().take(MOST).map(|grid| format!("{} ({})", quoted(&grid.name), grid.kind));
    described.chain((grids.len() > MOST).then(|| "…".to_owned())).collect::<Vec<_>>().join(", ")
}

fn tell_of_others(path: &Path, chosen: &Listing, grids: &[Listing]) {
    log::info!("{}: reading {} of {}; --grid picks another", path.display(), quoted(&chosen.name), list(grids));
}

fn choose(request: Request, grids: &[Listing], supported: &str) -> Result<usize> {
    if grids.is_empty() {
        return Err(Error::input("the file holds no grid", "export it again, with a grid"));
    }
    let rank = |&index: &usize| (grids[index].width.unwrap_or(usize::MAX), grids[index].name != "density");
    let chosen = match request.grid {
        None => (0..grids.len()).min_by_key(rank).unwrap_or_default(),
        Some(name) => grids.iter().position(|grid| grid.name == name).ok_or_else(|| {
            Error::input(format!("it has no grid {name:?}"), format!("give --grid one of {}", list(grids)))
        })?,
    };
    let Listing { name, kind, width: None } = &grids[chosen] else { return Ok(chosen) };
    let cause = format!("the grid {} holds {kind}, which cannot be drawn", quoted(name));
    Err(Error::input(cause, format!("convert it to a grid of {supported}")))
}
