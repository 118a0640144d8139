//! Volumes from detailed meshes with their colours.

use std::path::Path;

use super::{Formats, Reader, choose, obj, ply, stl};
use crate::mesh::PaintedMesh;
use crate::volume::voxelize::voxelize;
use crate::{Result, Volume, Voxelization};

const READERS: Formats<Reader<PaintedMesh>> =
    &[("obj", obj::read_painted), ("ply", ply::read_painted), ("stl", stl::read_painted)];

impl Volume {
    /// Voxelizes an OBJ, PLY or STL file with its colours, as 8-bit sRGB and an alpha of 0 or 255.
    ///
    /// The volume has the mesh's coordinates. It keeps the mesh and its textures in memory and makes
    /// voxels whenever they are read, so a high resolution costs no memory. A missing material library
    /// or texture gives a warning in the log, and so does a solid whose mesh is open.
    ///
    /// # Errors
    /// The resolution is out of range; or the file is of another format, has no faces or no extent; or it, or
    /// a file that it names, is broken or cannot be read.
    pub fn from_mesh_file(path: impl AsRef<Path>, voxelization: &Voxelization) -> Result<Self> {
        let path = path.as_ref();
        voxelization.check()?;
        let mesh = choose(READERS, path, "voxelize")?(path);
        mesh.and_then(|mesh| voxelize(mesh, voxelization, path)).map_err(|error| error.in_file(path))
    }
}
