//! VTK's unstructured grids, whose cells become a cage as they are: one file, a sequence, or a `.pvd`.

mod binary;
mod grid;
mod legacy;
mod split;
mod xml;

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use glam::DVec3;
use rustc_hash::FxBuildHasher;

use self::grid::{Cells, Grid};
use crate::formats::io::text::read_bytes;
use crate::formats::io::{choose, has_extension, quoted};
use crate::mesh::PoseSource;
use crate::volume::Space;
use crate::{Animation, Error, Result};

/// Those of one frame.
const EXTENSIONS: [&str; 3] = ["pvtu", "vtu", "vtk"];
/// In any letter case, these are what solvers call a displacement.
const DISPLACEMENT_NAMES: [&str; 5] = ["displacement", "displacements", "disp", "u", "deformation"];
/// The first poses are kept up to this size, as their files are slow to read.
const KEPT_BYTES: usize = 512 << 20;

type Reader = fn(&[u8], Option<&str>) -> Result<Grid>;

fn no_grid(kind: &str) -> Error {
    let cause = format!("it holds {}, and no unstructured grid", quoted(kind));
    Error::input(cause, "save cells that fill space, or save a surface as .obj, .ply or .stl")
}

pub(super) fn is_frame(path: &Path) -> bool {
    EXTENSIONS.iter().any(|extension| has_extension(path, extension))
}

/// `wanted` names the array whose vectors are kept.
fn read(pieces: &[PathBuf], wanted: Option<&str>) -> Result<Grid> {
    let formats: [(&str, Reader); 2] = [("vtu", xml::read), ("vtk", legacy::read)];
    let piece = |path: &PathBuf| choose(&formats, path, "read cells from")?(&read_bytes(path)?, wanted);
    let listed = |path: &PathBuf| if has_extension(path, "pvtu") { xml::pieces(path) } else { Ok(vec![path.clone()]) };
    let paths = pieces.iter().map(listed).collect::<Result<Vec<_>>>()?.concat();
    paths.iter().try_fold(Grid::default(), |all, path| {
        piece(path).and_then(|piece| all.with(piece)).map_err(|error| error.in_file(path))
    })
}

pub(super) fn open_collection(pvd: &Path, rest: Option<&Path>, displacement: Option<&str>) -> Result<Animation> {
    open((0..).zip(xml::moments(pvd)?).collect(), rest, displacement)
}

/// `frames` has each one's number, and the files of its pieces.
pub(super) fn open(
    frames: Vec<(i64, Vec<PathBuf>)>,
    rest: Option<&Path>,
    displacement: Option<&str>,
) -> Result<Animation> {
    let (numbers, files): (Vec<i64>, Vec<Vec<PathBuf>>) = frames.into_iter().unzip();
    let rest_files = rest.map_or(files[0].clone(), |rest| vec![rest.to_owned()]);
    let at_rest = read(&rest_files, None)?;
    let in_rest = |error: Error| error.in_file(&rest_files[0]);
    let tets = split::tetrahedra(&at_rest.cells).map_err(in_rest)?;
    let displacement =
        displacement.map_or_else(|| usual_displacement(&files, &at_rest), |name| Ok(Some(name.to_owned())))?;
    let is_before_and_after = files.len() == 1 && (displacement.is_some() || rest.is_some());
    let kept =
        (0..files.len().min(KEPT_BYTES / size_of_val(&at_rest.points[..]).max(1))).map(|_| OnceLock::new()).collect();
    let sequence = Sequence { files, rest: rest_files[0].clone(), cells: digest(&at_rest.cells), displacement, kept };
    let Grid { points, space, .. } = at_rest;
    let animation = match is_before_and_after {
        true => Animation::before_and_after(points, tets, sequence.pose(0)?),
        false => Animation::of_tetrahedra(points, tets, numbers, sequence),
    };
    Ok(animation.map_err(in_rest)?.in_space(space.map(|space| space == Space::Lps)))
}

/// The array that moves a sequence whose points stay where they are. One file may hold either pose.
fn usual_displacement(files: &[Vec<PathBuf>], at_rest: &Grid) -> Result<Option<String>> {
    let is_likely = |name: &&str| DISPLACEMENT_NAMES.iter().any(|known| known.eq_ignore_ascii_case(name));
    let path = files[0][0].display();
    let last = files[1..].last().map(|last| read(last, None)).transpose()?;
    if last.as_ref().is_some_and(|last| last.points != at_rest.points) {
        return Ok(None);
    }
    let names: Vec<&str> = last.as_ref().unwrap_or(at_rest).vector_names().collect();
    match (names.iter().copied().find(is_likely).filter(|_| last.is_some()), names.first()) {
        (Some(name), _) => {
            log::info!("{path}: its points stay, so the array {} moves them", quoted(name));
            return Ok(Some(name.to_owned()));
        }
        (None, Some(name)) => {
            log::info!("{path}: if an array such as {} moves its points, give `displacement`", quoted(name))
        }
        (None, None) => {}
    }
    Ok(None)
}

/// The number of some cells, and a hash of them.
fn digest(cells: &Cells) -> (usize, u64) {
    (cells.types.len(), FxBuildHasher.hash_one((&cells.connectivity, &cells.ends, &cells.types)))
}

struct Sequence {
    files: Vec<Vec<PathBuf>>,
    rest: PathBuf,
    cells: (usize, u64),
    displacement: Option<String>,
    kept: Vec<OnceLock<Arc<[DVec3]>>>,
}

impl Sequence {
    fn read_pose(&self, index: usize) -> Result<Vec<DVec3>> {
        let mut grid = read(&self.files[index], self.displacement.as_deref())?;
        let (found, rest) = (digest(&grid.cells), self.rest.display());
        if found != self.cells {
            let cause =
                format!("the frame has other cells than {rest}: {} of them, where that has {}", found.0, self.cells.0);
            return Err(Error::input(cause, "write every frame with the same cells, in the same order"));
        }
        if let Some(name) = &self.displacement {
            let vectors = grid.take_vectors(name)?;
            grid.points.iter_mut().zip(vectors).for_each(|(point, vector)| *point += vector);
        }
        crate::mesh::check_finite(&grid.points).map(|()| grid.points)
    }
}

impl PoseSource for Sequence {
    fn pose(&self, index: usize) -> Result<Vec<DVec3>> {
        if let Some(pose) = self.kept.get(index).and_then(OnceLock::get) {
            return Ok(pose.to_vec());
        }
        let pose = self.read_pose(index).map_err(|error| error.in_file(&self.files[index][0]))?;
        self.kept.get(index).into_iter().for_each(|kept| _ = kept.set(pose[..].into()));
        Ok(pose)
    }
}
