//! An animation from OBJ files, one a frame. Only the rest pose stays in memory.

mod find;
mod mapped;
mod name;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::DVec3;

pub(crate) use self::mapped::open_mapped;
use super::obj::{Detail, Geometry, Sibling};
use crate::formats::io::{has_extension, kind_of};
use crate::mesh::PoseSource;
use crate::{Animation, Error, Mesh, Result};

impl Animation {
    /// Opens a folder of OBJ files, a pattern such as `run/fox_####.obj` or `run/fox_*.obj`, one still OBJ, or a
    /// glTF, FBX or Collada file. A rig rests in its bind pose.
    ///
    /// Frames keep the numbers of their files, and a still is frame 0. The first frame is the rest
    /// pose. Every file is checked now and read again when it is needed, so the files must stay in place.
    ///
    /// # Errors
    /// `mesh` names no sequence or several, a file is broken, or the files differ in their number of vertices.
    pub fn open(mesh: impl AsRef<Path>) -> Result<Self> {
        open(mesh.as_ref(), None)
    }

    /// Like [`Animation::open`], with the rest pose from an OBJ file of its own.
    ///
    /// The faces are those of `rest` or, if it has none, those of the first frame.
    ///
    /// # Errors
    /// As for [`Animation::open`].
    pub fn open_with_rest(mesh: impl AsRef<Path>, rest: impl AsRef<Path>) -> Result<Self> {
        open(mesh.as_ref(), Some(rest.as_ref()))
    }
}

fn open(mesh: &Path, rest: Option<&Path>) -> Result<Animation> {
    if super::rig::is_rig(mesh) {
        return super::rig::read_animation(mesh, rest);
    }
    let (numbers, paths): (Vec<i64>, Vec<PathBuf>) = find::frames(mesh)?.into_iter().unzip();
    let rest = rest.unwrap_or(&paths[0]).to_owned();
    if !has_extension(&rest, "obj") {
        let cause = format!("cannot read a rest pose from {}", kind_of(&rest));
        return Err(Error::input(cause, "use one .obj file").in_file(rest));
    }
    let checked = paths.iter().map(|_| AtomicBool::new(false)).collect();
    let mut sequence = Sequence { paths, rest, vertices: 0, checked, siblings: Default::default() };
    let rest = sequence.read_rest()?;
    Animation::from_source(rest, numbers, sequence)
}

struct Sequence {
    /// At least one.
    paths: Vec<PathBuf>,
    rest: PathBuf,
    /// How many the rest pose has.
    vertices: usize,
    /// Whether a frame's faces were found sound, so that later reads can skip them.
    checked: Vec<AtomicBool>,
    /// The first two files, read only if another lacks its final line break.
    siblings: [OnceLock<Result<Sibling>>; 2],
}

impl Sequence {
    fn read_rest(&mut self) -> Result<Mesh> {
        let mut geometry = self.read(&self.rest, Detail::Faces)?;
        self.vertices = geometry.positions.len();
        let mut has_faces = &self.rest;
        if geometry.triangle_count() == 0 {
            has_faces = &self.paths[0];
            let positions = geometry.positions;
            geometry = self.read_frame(0, Detail::Faces)?;
            geometry.positions = positions;
        }
        geometry.into_mesh().map_err(|error| error.in_file(has_faces))
    }

    fn read_frame(&self, index: usize, detail: Detail) -> Result<Geometry> {
        let path = &self.paths[index];
        let geometry = self.read(path, detail)?;
        let found = geometry.positions.len();
        let expected = self.vertices;
        if found != expected {
            let cause = format!("the frame has {found} vertices, but {} has {expected}", self.rest.display());
            return Err(Error::input(
                cause,
                "export every frame with the same vertices in the same order, or use `mapping: uv`",
            )
            .in_file(path));
        }
        geometry.check_indices().map_err(|error| error.in_file(path))?;
        Ok(geometry)
    }

    fn read(&self, path: &Path, detail: Detail) -> Result<Geometry> {
        Geometry::read(path, detail, || {
            let mut others = self.paths.iter().chain([&self.rest]).zip(&self.siblings);
            let Some((other, sibling)) = others.find(|(other, _)| *other != path) else { return Ok(None) };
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
