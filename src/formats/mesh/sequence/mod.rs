//! An animation from OBJ, PLY or STL files, one a frame. Only the rest pose stays in memory.

mod mapped;
mod numbering;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::DVec3;

pub(crate) use self::mapped::open_mapped;
use super::obj::{Detail, Geometry, Sibling};
use super::{ply, stl, vtk};
use crate::formats::io::sequence::Sequences;
use crate::formats::io::{has_extension, kind_of};
use crate::mesh::PoseSource;
use crate::{Animation, Error, Mesh, Result};

const SURFACES: [&str; 3] = ["obj", "ply", "stl"];
const MESHES: Sequences = Sequences {
    extensions: &["obj", "ply", "stl", "pvtu", "vtu", "vtk"],
    frame: "mesh",
    formats: "OBJ, PLY, STL or VTK",
    whole: "an animation",
    remedy: "give a rig, a folder of .obj, .ply, .stl or .vtu files, a pattern such as run_####.obj, or one such file",
    in_gaps: "the frames on either side are blended there",
};

impl Animation {
    /// Opens a folder of OBJ, PLY or STL files, a pattern such as `run/fox_####.obj` or `run/fox_*.ply`, one such file
    /// as a still, or a glTF, FBX or Collada file. A rig rests in its bind pose. VTK files, alone or listed in a
    /// `.pvd`, give [`Animation::cells`].
    ///
    /// Frames keep the numbers of their files, and a still is frame 0. The first frame is the rest
    /// pose. Every file is checked now and read again when it is needed, so the files must stay in place.
    ///
    /// # Errors
    /// `mesh` names no sequence or several, a file is broken, or the files differ in the number or the order of their
    /// vertices.
    pub fn open(mesh: impl AsRef<Path>) -> Result<Self> {
        open(mesh.as_ref(), None)
    }

    /// Like [`Animation::open`], with the rest pose from a file of its own.
    ///
    /// The faces are those of `rest` or, if it has none, those of the first frame.
    ///
    /// # Errors
    /// As for [`Animation::open`].
    pub fn open_with_rest(mesh: impl AsRef<Path>, rest: impl AsRef<Path>) -> Result<Self> {
        open(mesh.as_ref(), Some(rest.as_ref()))
    }

    /// Opens VTK files whose points are moved by one of their arrays. One file gives frame 0 at rest, and frame 1
    /// moved.
    ///
    /// # Errors
    /// As for [`Animation::open`], they are no VTK files, or they have no such array of vectors.
    pub fn open_displaced(mesh: impl AsRef<Path>, rest: Option<&Path>, array: &str) -> Result<Self> {
        open_moved(mesh.as_ref(), rest, Some(array))
    }
}

fn open(mesh: &Path, rest: Option<&Path>) -> Result<Animation> {
    open_moved(mesh, rest, None)
}

fn open_moved(mesh: &Path, rest: Option<&Path>, displacement: Option<&str>) -> Result<Animation> {
    if has_extension(mesh, "pvd") {
        return vtk::open_collection(mesh, rest, displacement).map_err(|error| error.in_file(mesh));
    }
    let frames = if super::rig::is_rig(mesh) { Vec::new() } else { MESHES.frames(mesh)? };
    match (frames.first(), displacement) {
        (Some((_, first)), _) if vtk::is_frame(first) => {
            vtk::open(frames.into_iter().map(|(number, path)| (number, vec![path])).collect(), rest, displacement)
        }
        (_, Some(_)) => Err(Error::input("only a VTK file has arrays", "leave out `displacement`").in_file(mesh)),
        (Some(_), None) => open_surfaces(frames.into_iter().unzip(), rest),
        (None, None) => super::rig::read_animation(mesh, rest),
    }
}

fn open_surfaces((numbers, paths): (Vec<i64>, Vec<PathBuf>), rest: Option<&Path>) -> Result<Animation> {
    if let ([still], None) = (&paths[..], rest)
        && has_extension(still, "stl")
    {
        // With no other frame in which they might part, the corners at one position are one vertex.
        let still = Mesh::open(still)?;
        return Animation::from_source(still.clone(), numbers, vec![still.positions().to_vec()]);
    }
    let rest = rest.unwrap_or(&paths[0]).to_owned();
    if !SURFACES.iter().any(|extension| has_extension(&rest, extension)) {
        let cause = format!("cannot read a rest pose from {}", kind_of(&rest));
        return Err(Error::input(cause, "use one .obj, .ply or .stl file").in_file(rest));
    }
    let checked = paths.iter().map(|_| AtomicBool::new(false)).collect();
    let mut sequence = Sequence { paths, rest, at_rest: Geometry::default(), checked, siblings: Default::default() };
    let rest = sequence.read_rest()?;
    Animation::from_source(rest, numbers, sequence)
}

struct Sequence {
    /// At least one.
    paths: Vec<PathBuf>,
    rest: PathBuf,
    at_rest: Geometry,
    /// Whether a frame's faces were found sound, so that later reads can skip them.
    checked: Vec<AtomicBool>,
    /// The first two files, read only if another lacks its final line break.
    siblings: [OnceLock<Result<Sibling>>; 2],
}

impl Sequence {
    fn read_rest(&mut self) -> Result<Mesh> {
        self.at_rest = self.read(&self.rest, Detail::Faces)?;
        let mut has_faces = &self.rest;
        if self.at_rest.triangle_count() == 0 {
            has_faces = &self.paths[0];
            let mut first = self.read_frame(0, Detail::Faces)?;
            std::mem::swap(&mut first.positions, &mut self.at_rest.positions);
            self.at_rest = first;
        }
        self.at_rest.clone().into_mesh().map_err(|error| error.in_file(has_faces))
    }

    fn read_frame(&self, index: usize, detail: Detail) -> Result<Geometry> {
        let path = &self.paths[index];
        let geometry = self.read(path, detail)?;
        let found = geometry.positions.len();
        let expected = self.at_rest.positions.len();
        let rest = self.rest.display();
        let cause = if found != expected {
            format!("the frame has {found} vertices, but {rest} has {expected}")
        } else {
            geometry.check_indices().map_err(|error| error.in_file(path))?;
            let is_reordered =
                if has_extension(path, "stl") { numbering::is_reordered } else { numbering::is_renumbered };
            if detail == Detail::Positions || !is_reordered(&self.at_rest, &geometry) {
                return Ok(geometry);
            }
            format!("the frame has its vertices in another order than {rest}")
        };
        let remedy = "export every frame with the same vertices in the same order, or use `mapping: uv`";
        Err(Error::input(cause, remedy).in_file(path))
    }

    fn read(&self, path: &Path, detail: Detail) -> Result<Geometry> {
        if has_extension(path, "ply") {
            return ply::read_geometry(path).map_err(|error| error.in_file(path));
        } else if has_extension(path, "stl") {
            return stl::read_geometry(path).map_err(|error| error.in_file(path));
        }
        Geometry::read(path, detail, || {
            let mut others = self.paths.iter().chain([&self.rest]).zip(&self.siblings);
            let Some((other, sibling)) = others.find(|(other, _)| *other != path && has_extension(other, "obj")) else {
                return Ok(None);
            };
            sibling.get_or_init(|| Sibling::read(other)).as_ref().map(Some).map_err(Error::clone)
        })
    }
}

impl PoseSource for Sequence {
    fn pose(&self, index: usize) -> Result<Vec<DVec3>> {
        let checked = &self.checked[index];
        let detail = if checked.load(Ordering::Relaxed) { Detail::Positions } else { Detail::Faces };
        let geometry = self.read_frame(index, detail)?;
        checked.store(true, Ordering::Relaxed);
        Ok(geometry.positions)
    }
}
