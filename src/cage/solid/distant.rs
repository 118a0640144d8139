//! Coarse lattices that stand in for a cage at a distance. Their vertices are posed directly, with no base mesh
//! between.

use glam::DVec3;

use super::Bindings;
use super::binder::{Binder, BoundCells};
use super::blocks::OccupiedBlocks;
use super::gradients::Gradients;
use crate::cage::{Cage, Parts, TetMesh};
use crate::{Result, Volume};

/// A cell is at most this many pixels wide,
const CELL_PIXELS: u32 = 8;
/// and a lattice at most this many cells long.
const MAX_ALONG: u32 = 32;

pub(crate) struct Distant {
    gradients: Gradients,
    pub lattices: Vec<FarLattice>,
}

pub(crate) struct FarLattice {
    /// It serves where this mip level fits the pixels.
    pub level: u32,
    pub tet_mesh: TetMesh,
    pub bindings: Bindings,
    /// In world space.
    pub rest: Vec<DVec3>,
}

impl Distant {
    /// A lattice's vertices, from the base mesh's.
    pub fn follow(&self, cage: &Cage, lattice: &FarLattice, base_mesh: &[DVec3]) -> Vec<DVec3> {
        lattice.bindings.apply(&self.gradients.posed(&cage.base_mesh, base_mesh))
    }
}

impl Cage {
    /// A lattice for each mip level at which it has fewer tetrahedra than this cage. It holds the matter of the level
    /// that is `drawn` there.
    pub fn distant(
        &self,
        parts: &Parts,
        volume: &Volume,
        has_medium: bool,
        drawn: impl Fn(u32) -> u32,
    ) -> Result<Distant> {
        let layout = volume.layout();
        let users = self.base_mesh.users();
        let binder = Binder::new(&self.base_mesh, &users, parts, volume);
        let finest_bits = layout.size().max_element().div_ceil(MAX_ALONG).next_power_of_two().ilog2();
        let matter = OccupiedBlocks::new(volume, finest_bits)?;
        let mut lattices = Vec::new();
        for level in 0..=layout.coarsest_level() {
            // A medium takes a level's cage from where its voxels are two pixels wide, and a surface from one.
            let bits = level + CELL_PIXELS.ilog2() - u32::from(has_medium);
            if bits < finest_bits {
                continue;
            }
            let (cells, spacing) = matter.fitted_cells(bits, drawn(level));
            let cells = binder.copies(cells, spacing, drawn(level)..=drawn(level))?;
            if cells.is_empty()
                || 6 * cells.len() >= self.tet_meshes[self.levels[self.level_for(level)].tet_mesh].tets.len()
            {
                continue;
            }
            let BoundCells { rest, tet_mesh, bindings, .. } = binder.bind(cells, spacing);
            lattices.push(FarLattice { level, tet_mesh, bindings, rest });
        }
        Ok(Distant { gradients: binder.into_gradients(), lattices })
    }
}

impl TetMesh {
    /// The six tetrahedra of a box whose corners are numbered with x lowest.
    pub fn of_box() -> Self {
        Self::new(super::CUBE_TETS.to_vec(), Vec::new())
    }
}
