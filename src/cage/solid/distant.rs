//! Coarse lattices that stand in for a cage at a distance. Their vertices are posed directly, with no base mesh
//! between.

use glam::DVec3;
use rayon::prelude::*;

use super::Bindings;
use super::blocks::OccupiedBlocks;
use super::cut::Cutter;
use super::grid::Grid;
use super::harmonic::Harmonic;
use super::surface::Surface;
use super::tangents::TangentFrames;
use crate::cage::{Cage, TetMesh};
use crate::{Animation, Result, Volume};

/// A cell is at most this many pixels wide,
const CELL_PIXELS: u32 = 8;
/// and a lattice at most this many cells long.
const MAX_ALONG: u32 = 32;

pub(crate) struct Distant {
    tangent_frames: TangentFrames,
    pub lattices: Vec<FarLattice>,
}

pub(crate) struct FarLattice {
    /// The coarsest mip level whose matter it holds.
    pub level: u32,
    pub tet_mesh: TetMesh,
    pub bindings: Bindings,
    /// In world space.
    pub rest: Vec<DVec3>,
}

impl Distant {
    /// A lattice's vertices, from the base mesh's.
    pub fn follow(&self, cage: &Cage, lattice: &FarLattice, base_mesh: &[DVec3]) -> Vec<DVec3> {
        lattice.bindings.apply(&self.tangent_frames.posed(&cage.base_mesh, base_mesh))
    }
}

impl Cage {
    /// A lattice for each mip level at which it has fewer tetrahedra than this cage.
    pub fn distant(&self, volume: &Volume, animation: &Animation, has_medium: bool) -> Result<Distant> {
        let layout = volume.layout();
        let surface = Surface::new(&self.base_mesh);
        let tangent_frames = TangentFrames::new(&self.base_mesh);
        let (harmonic, cutter) = (Harmonic::new(&surface), Cutter::new(&surface, animation)?);
        let finest_bits = layout.size().max_element().div_ceil(MAX_ALONG).next_power_of_two().ilog2();
        let matter = OccupiedBlocks::new(volume, finest_bits)?;
        let at_rest = tangent_frames.posed(&self.base_mesh, &self.base_mesh.rest);
        let mut lattices = Vec::new();
        for level in 0..=layout.coarsest_level() {
            // A medium takes a level's cage from where its voxels are two pixels wide, and a surface from one.
            let bits = level + CELL_PIXELS.ilog2() - u32::from(has_medium);
            if bits < finest_bits {
                continue;
            }
            let (cells, origin, side) = matter.fitted_cells(bits, level);
            if cells.is_empty()
                || 6 * cells.len() >= self.tet_meshes[self.levels[self.level_for(level)].tet_mesh].tets.len()
            {
                continue;
            }
            let mut grid = Grid::spaced(layout, cells, bits, origin, side);
            let mut anchors = grid.points.par_iter().map(|&point| harmonic.anchor(point)).collect();
            cutter.cut(&mut grid, &mut anchors, None)?;
            let weights = grid.points.par_iter().zip(anchors).map(|(&point, anchor)| harmonic.weights(point, anchor));
            let bindings = Bindings::new(&at_rest, &grid.points, weights.collect());
            let rest = grid.points.clone();
            lattices.push(FarLattice { level, tet_mesh: TetMesh::new(grid.into_tets()), bindings, rest });
        }
        Ok(Distant { tangent_frames, lattices })
    }
}

impl TetMesh {
    /// The six tetrahedra of a box whose corners are numbered with x lowest.
    pub fn of_box() -> Self {
        Self::new(super::CUBE_TETS.to_vec())
    }
}
