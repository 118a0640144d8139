//! Wavefront OBJ geometry. A vertex is its `v` line, whatever groups, materials, normals and UVs do,
//! because the frames of a sequence agree in nothing else.

mod ending;
mod geometry;
mod library;
mod painted;
pub(crate) mod scan;
mod uvs;
mod write;

use std::path::Path;

pub(super) use ending::Sibling;
pub(super) use geometry::{Detail, Geometry, checked_position};
pub(super) use painted::read_painted;
pub(super) use uvs::{read_with_faces, with_uvs};
pub(super) use write::write;

use crate::{Mesh, Result};

/// Reads a file that stands alone.
pub(super) fn read(path: &Path) -> Result<Mesh> {
    Geometry::read(path, Detail::Faces, || Ok(None))?.into_mesh()
}
