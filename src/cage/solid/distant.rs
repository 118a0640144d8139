//! Coarse lattices that stand in for a cage at a distance. Their vertices are posed directly, with no skin between.

use glam::DVec3;
use rayon::prelude::*;

use super::Bindings;
use super::blocks::Matter;
use super::cut::Cutter;
use super::grid::Grid;
use super::harmonic::Harmonic;
use super::surface::Surface;
use super::tangents::Joints;
use crate::cage::{Cage, Tier};
use crate::{Animation, Result, Volume};

/// A cell is at most this many pixels wide,
const CELL_PIXELS: u32 = 8;
/// and a lattice at most this many cells long.
const MOST_ALONG: u32 = 32;

pub(crate) struct Distant {
    joints: Joints,
    pub lattices: Vec<FarLattice>,
}

pub(crate) struct FarLattice {
    /// The coarsest mip level whose matter it holds.
    pub level: u32,
    pub tier: Tier,
    pub bindings: Bindings,
    /// In world space.
    pub rest: Vec<DVec3>,
}

impl Distant {
    /// A lattice's vertices, from the skin's.
    pub fn follow(&self, cage: &Cage, lattice: &FarLattice, skin: &[DVec3]) -> Vec<DVec3> {
        lattice.bindings.apply(&self.joints.posed(&cage.skin, skin))
    }
}

impl Cage {
    /// A lattice for each mip level at which it has fewer tetrahedra than this cage.
    pub fn distant(&self, volume: &Volume, animation: &Animation, has_medium: bool) -> Result<Distant> {
        let (layout, surface, joints) = (volume.layout(), Surface::new(&self.skin), Joints::new(&self.skin));
        let (harmonic, cutter) = (Harmonic::new(&surface), Cutter::new(&surface, animation)?);
        let finest_bits = layout.size().max_element().div_ceil(MOST_ALONG).next_power_of_two().ilog2();
        let (matter, at_rest) = (Matter::new(volume, finest_bits)?, joints.posed(&self.skin, &self.skin.rest));
        let mut lattices = Vec::new();
        for level in 0..=layout.coarsest_level() {
            // A medium takes a level's cage from where its voxels are two pixels wide, and a surface from one.
            let bits = level + CELL_PIXELS.ilog2() - u32::from(has_medium);
            if bits < finest_bits {
                continue;
            }
            let (cells, origin, side) = matter.fitted_cells(bits, level);
            if cells.is_empty() || 6 * cells.len() >= self.tiers[self.levels[self.level_for(level)].tier].tets.len() {
                continue;
            }
            let mut grid = Grid::spaced(layout, cells, bits, origin, side);
            let mut anchors = grid.points.par_iter().map(|&point| harmonic.anchor(point)).collect();
            cutter.cut(&mut grid, &mut anchors, None)?;
            let weights = grid.points.par_iter().zip(anchors).map(|(&point, anchor)| harmonic.weights(point, anchor));
            let (bindings, rest) = (Bindings::new(&at_rest, &grid.points, weights.collect()), grid.points.clone());
            lattices.push(FarLattice { level, tier: Tier::new(grid.into_tets()), bindings, rest });
        }
        Ok(Distant { joints, lattices })
    }
}

impl Tier {
    /// The six tetrahedra of a box whose corners are numbered with x lowest.
    pub fn of_box() -> Self {
        Self::new(super::CUBE_TETS.to_vec())
    }
}
