//! The solid cage: a lattice over every voxel that is not empty, six tetrahedra to a cell.
//!
//! Each vertex is a weighted mean of some base vertices, plus an offset that turns with them. So it is exact at rest
//! and under rigid motion, whatever its weights. Near the base mesh and outside it, they are those of the nearest
//! point. Deeper within, they are harmonic coordinates (Joshi et al. 2007).

mod binding;
mod blocks;
mod cut;
mod distant;
mod grid;
mod harmonic;
mod surface;
mod tangents;

use std::sync::Arc;

use glam::{DVec3, IVec3, UVec3};
use rayon::prelude::*;

pub(crate) use self::binding::Bindings;
use self::blocks::OccupiedBlocks;
use self::cut::Cutter;
pub(crate) use self::distant::Distant;
pub(crate) use self::grid::CUBE_TETS;
use self::grid::{Cell, Grid};
use self::harmonic::Harmonic;
use self::surface::{Anchor, Surface};
use self::tangents::TangentFrames;
use super::base_mesh::BaseMesh;
use super::{Cage, Fit, Level, Shape, TetMesh};
use crate::{Animation, Bounds, Result, ValueRange, Volume};

/// Cells are halved while cuts between limbs leave more than this share of the matter with the wrong one,
const MAX_STRAY: f64 = 0.002;
/// as long as there would be no more than this many.
const MAX_REFINED_CELLS: usize = 120_000;

#[derive(Debug)]
pub(crate) struct Lattice {
    pub tangent_frames: TangentFrames,
    /// For each mesh of tetrahedra, how each vertex follows the base mesh.
    pub bindings: Vec<Bindings>,
    /// For each tetrahedron of the finest level, whether it holds a value, be it visible or not.
    pub filled: Vec<bool>,
    /// Whether it also holds the parts of a scalar that are all 0.
    pub holds_zeros: bool,
    /// How far it reaches beyond the ball around the base mesh.
    pub reach: f64,
}

/// It also holds `boxes`, which are in the volume's indices.
pub(super) fn build(base_mesh: BaseMesh, volume: &Volume, animation: &Animation, boxes: &[Bounds]) -> Result<Cage> {
    let layout = volume.layout();
    let surface = Surface::new(&base_mesh);
    let tangent_frames = TangentFrames::new(&base_mesh);
    let (harmonic, cutter) = (Harmonic::new(&surface), Cutter::new(&surface, animation)?);
    let anchored =
        |matter: &OccupiedBlocks, bits: u32, levels: std::ops::RangeInclusive<u32>, sampled: Option<&Volume>| {
            let mut grid = Grid::new(layout, matter.cells(bits, levels), bits);
            let mut anchors: Vec<Option<Anchor>> =
                grid.points.par_iter().map(|&point| harmonic.anchor(point)).collect();
            cutter.cut(&mut grid, &mut anchors, sampled).map(|stray_voxels| (grid, anchors, stray_voxels))
        };

    let mut bits = blocks::cell_bits(volume)?.max(blocks::cell_bits_of(boxes));
    let (matter, finest) = loop {
        let matter = OccupiedBlocks::new(volume, bits)?.with_boxes(boxes);
        let (grid, anchors, stray_voxels) = anchored(&matter, bits, 0..=bits, Some(volume))?;
        log::debug!("{} cells of {} voxels leave {stray_voxels} voxels astray", grid.cells.len(), 1 << bits);
        if stray_voxels <= MAX_STRAY * matter.voxels() || bits == 0 || 6 * grid.cells.len() > MAX_REFINED_CELLS {
            break (matter, (grid, anchors));
        }
        bits -= 1;
    };
    let filled = finest.0.tets_where(|cell| cell.is_filled);
    let coarser = (bits + 1..=layout.coarsest_level()).map(|level| anchored(&matter, level, level..=level, None));
    let coarser =
        coarser.map(|tet_mesh| tet_mesh.map(|(grid, anchors, _)| (grid, anchors))).collect::<Result<Vec<_>>>()?;

    let (mut tet_meshes, mut bindings, mut levels) = (Vec::new(), Vec::new(), Vec::new());
    for (tet_mesh, (grid, anchors)) in [finest].into_iter().chain(coarser).enumerate() {
        let rest: Arc<[DVec3]> = grid.points.as_slice().into();
        for level in if tet_mesh == 0 { 0 } else { grid.bits }..=grid.bits {
            let occupied = grid.tets_where(|cell| cell.levels >> level & 1 == 1);
            let ranges = scalar_ranges(volume, &grid, level)?;
            levels.push(Level { tet_mesh, rest: rest.clone(), occupied, ranges });
        }
        let weights = grid.points.par_iter().zip(anchors).map(|(&point, anchor)| harmonic.weights(point, anchor));
        bindings.push(Bindings::new(
            &tangent_frames.posed(&base_mesh, &base_mesh.rest),
            &grid.points,
            weights.collect(),
        ));
        tet_meshes.push(TetMesh::new(grid.into_tets()));
    }
    let (mesh, held) = (base_mesh.bounds(), matter.bounds(layout));
    let beyond = if held.is_empty() { 0.0 } else { (mesh.min - held.min).max(held.max - mesh.max).max_element() };
    let fit = Fit { typical_reach: beyond.max(0.0), ..Fit::default() };
    let lattice = Lattice {
        tangent_frames,
        bindings,
        filled,
        holds_zeros: blocks::holds_zeros(volume),
        reach: reach(&base_mesh, &levels[0].rest),
    };
    drop((cutter, harmonic));
    Ok(Cage { base_mesh, tet_meshes, levels, first_level: 0, fit, shape: Shape::Solid(lattice) })
}

/// For each cell, the values that a ray within it may filter at a level, or have left a voxel behind.
fn scalar_ranges(volume: &Volume, grid: &Grid, level: u32) -> Result<Option<Vec<ValueRange>>> {
    let Some(channel) = volume.classifier().scalar_channel() else { return Ok(None) };
    let side = 1 << (grid.bits - level);
    let level = level.min(volume.layout().coarsest_level());
    let range =
        |cell: &Cell| volume.range_in(channel, level, cell.at * side - IVec3::splat(2), UVec3::splat(side as u32 + 4));
    grid.cells.par_iter().map(range).collect::<Result<_>>().map(Some)
}

fn reach(base_mesh: &BaseMesh, points: &[DVec3]) -> f64 {
    let centre = base_mesh.rest.iter().sum::<DVec3>() / base_mesh.rest.len() as f64;
    let radius = |points: &[DVec3]| points.iter().map(|point| point.distance(centre)).fold(0.0, f64::max);
    (radius(points) - radius(&base_mesh.rest)).max(0.0)
}
