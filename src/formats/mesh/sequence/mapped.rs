//! A sequence with UVs. Its frames need not agree in their vertices or faces.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::MESHES;
use crate::formats::io::{has_extension, kind_of};
use crate::formats::mesh::obj::{Geometry, read_with_faces, with_uvs};
use crate::formats::mesh::rig;
use crate::mesh::{MeshSource, UvMesh};
use crate::outline::Outline;
use crate::{Animation, Bounds, Error, Result};

/// An animation, its rest pose with UVs, and a box around the UVs of all its frames.
pub(crate) fn open_mapped(mesh: &Path, rest: Option<&Path>) -> Result<(Animation, UvMesh, Bounds)> {
    if rig::is_rig(mesh) {
        let animation = rig::read_animation(mesh, rest)?;
        let mapped = UvMesh { mesh: animation.rest().clone(), uvs: rig::read_uvs(mesh)? };
        let uvs = mapped.uv_bounds();
        return Ok((animation, mapped, uvs));
    }
    let (numbers, paths): (Vec<i64>, Vec<PathBuf>) = MESHES.frames(mesh)?.into_iter().unzip();
    if !has_extension(&paths[0], "obj") {
        let cause = format!("cannot map a volume by the UVs of {}", kind_of(&paths[0]));
        return Err(Error::input(cause, "export the mesh as OBJ or as a rig").in_file(mesh));
    }
    let first = read_with_faces(&paths[0])?;
    let vertices = first.positions.len();
    let faces = sorted_faces(&first);
    let differs = |path: &PathBuf| {
        let frame = read_with_faces(path)?;
        Ok(frame.positions.len() != vertices || (frame.triangle_count() > 0 && sorted_faces(&frame) != faces))
    };
    let changes = paths.par_iter().map(differs).collect::<Result<Vec<bool>>>()?.iter().position(|&differs| differs);
    let Some(changes) = changes else {
        let animation = super::open(mesh, rest)?;
        let from_rest = rest.map(|rest| read_with_faces(rest).and_then(|geometry| with_uvs(rest, geometry)));
        let mapped = from_rest.and_then(Result::ok).map_or_else(|| with_uvs(&paths[0], first), Ok)?;
        let mapped = mapped.with_positions(animation.rest().positions())?;
        let uvs = mapped.uv_bounds();
        return Ok((animation, mapped, uvs));
    };
    if rest.is_some() {
        return Err(
            Error::input("its faces are not those of the first frame", "leave out `rest`").in_file(&paths[changes])
        );
    }
    let frames = Frames(paths);
    let extent = |frame: UvMesh| (frame.mesh.outline_in(frame.mesh.positions()), frame.uv_bounds());
    let extents = (0..numbers.len()).into_par_iter().map(|index| frames.mesh(index).map(extent));
    let (outline, uvs) =
        extents.try_reduce(|| (Outline::default(), Bounds::EMPTY), |a, b| Ok((a.0.union(b.0), a.1.union(b.1))))?;
    let first = frames.mesh(0)?;
    Ok((Animation::remeshed(first.mesh.clone(), numbers, Arc::new(frames), outline), first, uvs))
}

/// The same for any order of the faces and of their corners.
fn sorted_faces(geometry: &Geometry) -> Vec<Vec<u32>> {
    let mut faces: Vec<Vec<u32>> = geometry.faces().map(<[u32]>::to_vec).collect();
    faces.iter_mut().for_each(|face| face.sort_unstable());
    faces.sort_unstable();
    faces
}

struct Frames(Vec<PathBuf>);

impl MeshSource for Frames {
    fn mesh(&self, index: usize) -> Result<UvMesh> {
        with_uvs(&self.0[index], read_with_faces(&self.0[index])?)
    }
}
