//! Reads rigged meshes: glTF, FBX and Collada. Each reader fills a [`Builder`], in the file's own axes and units.

mod budget;
mod builder;
mod collada;
mod fbx;
mod gltf;
mod part;
mod switches;

use std::path::Path;

use glam::{DVec2, DVec3};

use self::builder::Builder;
use crate::formats::io::{Formats, choose, has_extension};
use crate::mesh::PaintedMesh;
use crate::{Animation, Error, Mesh, Result};

type Reader = fn(&Path, &mut Builder) -> Result<()>;

const READERS: Formats<Reader> =
    &[("gltf", gltf::read), ("glb", gltf::read), ("fbx", fbx::read), ("dae", collada::read)];

pub(crate) fn is_rig(path: &Path) -> bool {
    READERS.iter().any(|(extension, _)| has_extension(path, extension))
}

fn build(path: &Path, wants_paint: bool) -> Result<Builder> {
    let mut builder = Builder::new(wants_paint);
    choose(READERS, path, "read a rig from")?(path, &mut builder)?;
    builder.finish(path).map(|()| builder)
}

/// `rest` takes the place of the bind pose.
pub(super) fn read_animation(path: &Path, rest: Option<&Path>) -> Result<Animation> {
    let read = || {
        let Builder { rig, triangles, .. } = build(path, false)?;
        let mut positions: Vec<DVec3> = rig.points.iter().map(|point| point.rest).collect();
        if let Some(rest) = rest {
            let rest_mesh = Mesh::open(rest)?;
            let count = positions.len();
            if rest_mesh.positions().len() != count {
                let cause = format!("it has {} vertices, and the rig has {count}", rest_mesh.positions().len());
                return Err(Error::input(cause, "leave out `rest`, to use the bind pose").in_file(rest));
            }
            positions.copy_from_slice(rest_mesh.positions());
        }
        Animation::from_rig(rig, Mesh::new(positions, triangles)?)
    };
    read().map_err(|error| error.in_file(path))
}

/// In the bind pose.
pub(super) fn read_painted(path: &Path) -> Result<PaintedMesh> {
    let Builder { rig, triangles, paint, .. } = build(path, true)?;
    Ok(PaintedMesh {
        z_up: rig.up == Some(DVec3::Z),
        mesh: Mesh::new(rig.points.iter().map(|point| point.rest).collect(), triangles)?,
        paint,
    })
}

/// In the bind pose.
pub(super) fn read_mesh(path: &Path) -> Result<Mesh> {
    read_animation(path, None).map(|animation| animation.rest().clone())
}

/// For each triangle, those of its corners.
pub(super) fn read_uvs(path: &Path) -> Result<Vec<[DVec2; 3]>> {
    let face_paints = build(path, true).map_err(|error| error.in_file(path))?.paint.face_paints;
    let finite = face_paints.iter().map(|face_paint| face_paint.uvs().map(|uvs| uvs.map(DVec2::from)));
    let missing =
        || Error::input("some faces have no UVs", "unwrap the mesh, and export it with its UVs").in_file(path);
    finite.collect::<Option<_>>().ok_or_else(missing)
}

fn broken(cause: impl Into<String>) -> Error {
    Error::input(cause, "export the file again")
}

fn all_hidden() -> Error {
    Error::input("all its meshes are hidden", "show them, and export the file again")
}
