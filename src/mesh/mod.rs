//! Triangle meshes and their animation.

mod animation;
mod clips;
mod hull;
mod paint;
pub(crate) mod rig;
mod rigged;
mod smooth;
mod stencil;
mod texture;
mod triangle;
mod uv;
mod weld;

use glam::DVec3;

pub use animation::Animation;
pub(crate) use animation::PoseSource;
pub(crate) use hull::{Hull, Use, components, set_numbers};
pub(crate) use paint::{FacePaint, Map, Paint, PaintedMesh};
pub use rig::{Clip, Skinning, Wave, WaveWeights};
pub(crate) use rigged::Rigged;
pub(crate) use texture::{Sampler, Texture, Wrap};
pub(crate) use triangle::{area, barycentric, closest_point, outer_square};
pub(crate) use uv::{MeshSource, UvMesh};

use crate::outline::Outline;
use crate::{Bounds, Error, Result};

/// A triangle mesh, with its vertices in the order of its file.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    positions: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// A mesh from its vertices and its triangles' corners, counted from 0.
    ///
    /// # Errors
    /// There is no triangle, a position is not finite, or a corner names no vertex.
    pub fn new(positions: Vec<DVec3>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        check_finite(&positions)?;
        if triangles.is_empty() {
            return Err(Error::input("the mesh has no faces", "export it with its faces"));
        }
        if let Some(corner) = triangles.iter().flatten().find(|&&corner| corner as usize >= positions.len()) {
            return Err(Error::input(
                format!("a triangle uses vertex {corner}, but the mesh has {} vertices", positions.len()),
                "count vertices from 0",
            ));
        }
        Ok(Self { positions, triangles })
    }

    /// The vertices.
    pub fn positions(&self) -> &[DVec3] {
        &self.positions
    }

    /// The triangles, as indices into [`Mesh::positions`].
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The box around the vertices that some triangle uses.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.corners_in(&self.positions))
    }

    /// The corners of its triangles, with the vertices at other positions.
    fn corners_in(&self, pose: &[DVec3]) -> impl Iterator<Item = DVec3> {
        self.triangles.iter().flatten().map(|&corner| pose[corner as usize])
    }

    pub(crate) fn outline_in(&self, pose: &[DVec3]) -> Outline {
        Outline::around(self.corners_in(pose))
    }
}

fn check_finite(positions: &[DVec3]) -> Result<()> {
    match positions.iter().position(|position| !position.is_finite()) {
        None => Ok(()),
        Some(vertex) => {
            Err(Error::input(format!("vertex {vertex} is at {}", positions[vertex]), "give it a finite position"))
        }
    }
}
