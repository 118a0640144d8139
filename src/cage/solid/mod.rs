//! The solid cage: a lattice over every voxel that is not empty, six tetrahedra to a cell.
//!
//! Each vertex is a weighted mean of some base vertices, plus an offset that is deformed as the mesh is around them. So
//! it is exact under any affine motion, whatever its weights. Near the base mesh and outside it, they are those of the
//! nearest point. Deeper within, they are harmonic coordinates (Joshi et al. 2007).

mod binder;
mod binding;
mod blocks;
mod distant;
mod gradients;
mod grid;
mod harmonic;
mod surface;

use std::sync::Arc;

use glam::{DVec3, IVec3, UVec3};
use rayon::prelude::*;

use self::binder::{Binder, BoundCells};
pub(crate) use self::binding::Bindings;
use self::blocks::OccupiedBlocks;
pub(super) use self::blocks::{cell_bits, cell_bits_of};
pub(crate) use self::distant::Distant;
use self::gradients::Gradients;
pub(crate) use self::grid::CUBE_TETS;
use self::grid::{Cell, Spacing};
use super::base_mesh::BaseMesh;
use super::{Cage, Fit, Level, Parts, Shape};
use crate::{Bounds, Result, ValueRange, Volume};

#[derive(Debug)]
pub(crate) struct Lattice {
    pub gradients: Gradients,
    /// For each mesh of tetrahedra, how each vertex follows the base mesh.
    pub bindings: Vec<Bindings>,
    /// For each tetrahedron of the finest level, whether it holds a value, be it visible or not.
    pub filled: Vec<bool>,
    /// Whether it also holds the parts of a scalar that are all 0.
    pub holds_zeros: bool,
    /// How far it reaches beyond the ball around the base mesh.
    pub reach: f64,
}

/// Its cells are 2ⁿ voxels wide. It also holds `boxes`, which are in the volume's indices.
pub(super) fn build(
    base_mesh: BaseMesh,
    parts: Arc<Parts>,
    volume: &Volume,
    bits: u32,
    boxes: &[Bounds],
) -> Result<Cage> {
    let layout = volume.layout();
    let users = base_mesh.users();
    let binder = Binder::new(&base_mesh, &users, &parts, volume);
    let matter = OccupiedBlocks::new(volume, bits)?.with_boxes(boxes);
    let mut tet_meshes = Vec::new();
    let mut all_bindings = Vec::new();
    let mut levels = Vec::new();
    let mut filled = Vec::new();
    // The finest lattice serves every level whose voxels fit its cells.
    let coarser = (bits + 1..=layout.coarsest_level()).map(|level| level..=level);
    for served in std::iter::once(0..=bits).chain(coarser) {
        let bits = *served.end();
        let cells = binder.copies(matter.cells(bits, served.clone()), Spacing::of_bits(bits), served.clone())?;
        let BoundCells { cells, rest, tet_mesh, bindings } = binder.bind(cells, Spacing::of_bits(bits));
        let rest: Arc<[DVec3]> = rest.into();
        for level in served {
            let occupied = cells.iter().flat_map(|cell| [cell.levels >> level & 1 == 1; 6]).collect();
            let ranges = scalar_ranges(&binder.volumes, &cells, bits, level)?;
            levels.push(Level { tet_mesh: tet_meshes.len(), rest: rest.clone(), occupied, ranges });
        }
        if tet_meshes.is_empty() {
            filled.extend(cells.iter().flat_map(|cell| [cell.is_filled; 6]));
        }
        all_bindings.push(bindings);
        tet_meshes.push(tet_mesh);
    }
    let (mesh, held) = (base_mesh.bounds(), matter.bounds(layout));
    let beyond = if held.is_empty() { 0.0 } else { (mesh.min - held.min).max(held.max - mesh.max).max_element() };
    let fit = Fit { typical_reach: beyond.max(0.0), ..Fit::default() };
    let lattice = Lattice {
        gradients: binder.into_gradients(),
        bindings: all_bindings,
        filled,
        holds_zeros: blocks::holds_zeros(volume),
        reach: reach(&base_mesh, &levels[0].rest),
    };
    Ok(Cage { base_mesh, parts: Some(parts), tet_meshes, levels, first_level: 0, fit, shape: Shape::Solid(lattice) })
}

/// For each cell, the values that a ray within it may filter at a level, or have left a voxel behind.
fn scalar_ranges(volumes: &[Volume], cells: &[Cell], bits: u32, level: u32) -> Result<Option<Vec<ValueRange>>> {
    if volumes[0].classifier().scalar_channel().is_none() {
        return Ok(None);
    }
    let side = 1 << (bits - level);
    let level = level.min(volumes[0].layout().coarsest_level());
    let range = |cell: &Cell| {
        let first = cell.at * side - IVec3::splat(2);
        let volume = &volumes[cell.mask as usize];
        let region = volume.layout().whole(level).clipped(first, UVec3::splat(side as u32 + 4));
        region.map_or(Ok(ValueRange::NONE), |region| volume.with_ranges(region, |ranges| volume.scalar_bound(ranges)))
    };
    cells.par_iter().map(range).collect::<Result<_>>().map(Some)
}

fn reach(base_mesh: &BaseMesh, points: &[DVec3]) -> f64 {
    let centre = base_mesh.rest.iter().sum::<DVec3>() / base_mesh.rest.len() as f64;
    let radius = |points: &[DVec3]| points.iter().map(|point| point.distance(centre)).fold(0.0, f64::max);
    (radius(points) - radius(&base_mesh.rest)).max(0.0)
}
