//! Volumes from detailed meshes with their colours.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use super::{obj, ply, rig, stl};
use crate::color::srgb_from_linear;
use crate::formats::io::Reader;
use crate::formats::io::{Formats, choose};
use crate::mesh::PaintedMesh;
use crate::volume::voxelize::{is_grid_around, voxelize};
use crate::{Mesh, Result, Volume, Voxelization};

const READERS: Formats<Reader<PaintedMesh>> = &[
    ("obj", obj::read_painted),
    ("ply", ply::read_painted),
    ("stl", stl::read_painted),
    ("gltf", rig::read_painted),
    ("glb", rig::read_painted),
    ("fbx", rig::read_painted),
    ("dae", rig::read_painted),
];

impl Volume {
    /// Voxelizes any file that [`Mesh::open`] reads, with its colours, as 8-bit sRGB and an alpha. If a material
    /// gives light, a fifth channel holds the emission.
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
        let (volume, surface) =
            mesh.and_then(|mesh| voxelize(mesh, voxelization, path)).map_err(|error| error.in_file(path))?;
        Ok(volume.with_rig_surface(surface.filter(|_| rig::is_rig(path)).map(Arc::new)))
    }

    /// If these voxels were baked from a rig's file, they get its surface, by which its parts can be told apart.
    pub(crate) fn with_surface_of(self, path: &Path, rest: &Mesh) -> Result<Self> {
        if self.rig_surface().is_some() || !is_grid_around(self.layout(), rest.bounds()) {
            return Ok(self);
        }
        // A rig whose textures are broken still moves the voxels.
        let how = Voxelization { resolution: self.layout().size().max_element(), solid: false };
        match Self::from_mesh_file(path, &how).ok().and_then(|made| made.rig_surface().cloned()) {
            Some(surface) if surface.gives(&self)? => Ok(self.with_rig_surface(Some(surface))),
            _ => Ok(self),
        }
    }
}

/// Each vertex's colour as sRGB from 0 to 1. A vertex that only textured faces use is black.
pub(crate) fn vertex_colors(path: &Path) -> Result<Vec<Vec3>> {
    let painted = choose(READERS, path, "read colours from")?(path).map_err(|error| error.in_file(path))?;
    let mut colors = vec![Vec3::ZERO; painted.mesh.positions().len()];
    for (corners, face_paint) in painted.mesh.triangles().iter().zip(&painted.paint.face_paints) {
        if let Some(corner_colors) = painted.paint.corner_colors(face_paint) {
            corners
                .iter()
                .zip(corner_colors)
                .for_each(|(&vertex, color)| colors[vertex as usize] = color.map(srgb_from_linear));
        }
    }
    Ok(colors)
}
