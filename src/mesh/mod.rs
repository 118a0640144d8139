//! Triangle meshes and their animation.

mod animation;
mod clips;
mod field;
mod hull;
mod material;
mod paint;
pub(crate) mod rig;
mod rigged;
mod smooth;
mod stencil;
mod tetrahedra;
mod texture;
mod triangle;
mod uv;
mod weld;

use std::sync::Arc;

use glam::DVec3;

pub use animation::Animation;
pub(crate) use animation::{PoseSource, check_fps};
pub(crate) use field::Field;
pub(crate) use hull::{Hull, Use, components, set_numbers};
pub(crate) use material::{Channels, Input, Map, Material, opacity_of_glass};
pub(crate) use paint::{FacePaint, Paint, PaintedMesh, Spot};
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

    /// The vertices that some triangle uses, at other positions.
    fn corners_in(&self, pose: &[DVec3]) -> impl Iterator<Item = DVec3> {
        let mut is_used = vec![false; pose.len()];
        self.triangles.as_flattened().iter().for_each(|&corner| is_used[corner as usize] = true);
        pose.iter().zip(is_used).filter_map(|(&position, is_used)| is_used.then_some(position))
    }

    pub(crate) fn outline_in(&self, pose: &[DVec3]) -> Outline {
        Outline::around(self.corners_in(pose))
    }
}

/// The cells of an animation that has any.
#[derive(Clone)]
struct Tetrahedra {
    /// Each one's points rise. Neighbours in the list lie together at rest.
    cells: Arc<[[u32; 4]]>,
    /// The same by the points that were given, of which several may be at one place.
    unwelded: Arc<[[u32; 4]]>,
    /// The field that they follow, from rest at frame 0 to all of it at frame 1.
    field: Option<Arc<Field>>,
    /// Frame 0 is the rest pose, and frame 1 is what the user is after.
    is_before_and_after: bool,
    /// Whether the file says that its coordinates are LPS, or RAS.
    is_lps: Option<bool>,
}

pub(crate) fn check_finite(positions: &[DVec3]) -> Result<()> {
    match positions.iter().position(|position| !position.is_finite()) {
        None => Ok(()),
        Some(vertex) => {
            Err(Error::input(format!("vertex {vertex} is at {}", positions[vertex]), "give it a finite position"))
        }
    }
}
