//! A mesh as a volume whose voxels are made when they are asked for.
//!
//! Memory follows the mesh, never the resolution. A voxel's value depends on its level and its index
//! alone. All geometry is in grid space, where finest voxel (i, j, k) spans from (i, j, k) to one more.

mod contours;
mod facet;
mod grid;
mod sides;
mod solid;
mod source;
mod surface;
mod tile;
mod tree;

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

use super::layout::MAX_SIDE;
use super::{Meaning, Volume};
use crate::mesh::{Hull, PaintedMesh};
use crate::{Appearance, Bounds, Error, Layout, Result, Role};
use contours::ContourSource;
use facet::Facet;
use grid::Grid;
use sides::Sides;
use source::MeshSource;
pub(crate) use surface::{VoxelizedPart, VoxelizedSurface};
use tree::Tree;

/// How a mesh becomes a volume.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Voxelization {
    /// Voxels along the longest side of the mesh's box, from 1 to 65,536. The default is 256.
    pub resolution: u32,
    /// Fill the voxels whose centres are inside the mesh, rather than those on its surface. The default is `false`.
    pub solid: bool,
}

impl Default for Voxelization {
    fn default() -> Self {
        Self { resolution: 256, solid: false }
    }
}

impl Voxelization {
    pub(crate) fn check(&self) -> Result<()> {
        (1..=MAX_SIDE).contains(&self.resolution).then_some(()).ok_or_else(|| {
            Error::input(format!("the resolution is {}", self.resolution), format!("give one from 1 to {MAX_SIDE}"))
        })
    }
}

/// `how` has been checked. `file` names the mesh in warnings. Unless it is solid, the surface comes along.
pub(crate) fn voxelize(
    PaintedMesh { z_up, mesh, mut paint }: PaintedMesh,
    how: &Voxelization,
    file: &Path,
) -> Result<(Volume, Option<VoxelizedSurface>)> {
    let grid = Grid::around(mesh.bounds(), how.resolution)?;
    let positions: Vec<DVec3> = mesh.positions().iter().map(|&position| grid.place(position)).collect();
    let hull = Hull::new(&positions, mesh.triangles());
    let sides = Arc::new(Sides::new(&hull, &positions, mesh.triangles().len(), &std::mem::take(&mut paint.normals)));
    let tree = if how.solid {
        solid::enclose(&hull, &positions, &mut paint, file)
    } else {
        let facet = |(index, &triangle)| Facet::sheet(index, triangle, &positions);
        Tree::new(mesh.triangles().iter().enumerate().map(facet).collect())
    };
    let layout = grid.layout(paint.emits())?.with_meaning(Meaning { z_up, ..Meaning::default() });
    let mut source = MeshSource::new(layout, tree, paint);
    if source.is_empty() {
        source.thicken();
        let finding = if source.is_empty() {
            "its materials are transparent everywhere, so no voxel is filled"
        } else {
            "the mesh is too thin for this resolution, so every voxel that it touches is filled"
        };
        log::warn!("{}: {finding}", file.display());
    }
    let source = Arc::new(source);
    let contours = Volume::plain(ContourSource::new(source.clone(), sides.clone()))?;
    let surface = (!how.solid).then(|| VoxelizedSurface::new(mesh, source.clone(), sides));
    Ok((Volume::sharing(source)?.with_contours(Some(contours)).with_appearance(&Appearance::default())?, surface))
}

/// Whether voxels of this layout may have been made from a mesh with these bounds.
pub(crate) fn is_grid_around(layout: &Layout, bounds: Bounds) -> bool {
    let emits = layout.find(Role::Emission).is_some();
    let grid = Grid::around(bounds, layout.size().max_element()).and_then(|grid| grid.layout(emits));
    grid.is_ok_and(|grid| grid.with_meaning((**layout.meaning()).clone()) == *layout)
}
