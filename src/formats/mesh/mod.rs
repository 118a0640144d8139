//! Meshes, their sequences, their colours and their rigs.

mod detailed;
mod image;
mod obj;
mod ply;
mod polygon;
mod rig;
mod sequence;
mod stl;
mod vtk;

use std::path::Path;

pub(crate) use self::detailed::vertex_colors;
pub(crate) use self::rig::is_rig;
pub(crate) use self::sequence::open_mapped;
use super::io::{Formats, Reader, Writer, choose};
use crate::{Mesh, Result};

const MESH_READERS: Formats<Reader<Mesh>> = &[
    ("obj", obj::read),
    ("ply", ply::read),
    ("stl", stl::read),
    ("gltf", rig::read_mesh),
    ("glb", rig::read_mesh),
    ("fbx", rig::read_mesh),
    ("dae", rig::read_mesh),
];
const MESH_WRITERS: Formats<Writer<Mesh>> = &[("obj", obj::write)];

impl Mesh {
    /// Reads an OBJ, PLY or STL file, or the bind pose of a glTF, FBX or Collada file. A face of n corners becomes n −
    /// 2 triangles.
    ///
    /// OBJ and PLY vertices keep the file's order. In an STL, corners at one position are one vertex.
    ///
    /// # Errors
    /// The file is of another format, is broken, has no faces, or cannot be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        choose(MESH_READERS, path, "read a mesh from")?(path).map_err(|error| error.in_file(path))
    }

    /// Writes an OBJ file. Coordinates are rounded by at most 10⁻⁸ of the mesh's diagonal.
    ///
    /// # Errors
    /// The extension is another, or the file could not be written. An older file of that name is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        choose(MESH_WRITERS, path, "write a mesh to")?(self, path)
    }
}
