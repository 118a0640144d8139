//! Cubic cells as tetrahedra. All are split along the same diagonal, so neighbours agree on their faces.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

use crate::Layout;
use crate::volume::corner;

/// Each tetrahedron of a cell goes from its first corner to its last, along the axes in one of their six orders. The
/// corners are numbered with x lowest.
pub const CUBE_TETS: [[u32; 4]; 6] =
    [[0, 1, 3, 7], [0, 1, 5, 7], [0, 2, 3, 7], [0, 2, 6, 7], [0, 4, 5, 7], [0, 4, 6, 7]];

#[derive(Clone, Copy)]
pub struct Cell {
    pub at: IVec3,
    /// Bit n is set if something may show in it at mip level n.
    pub levels: u32,
    /// Whether it holds a value, be it visible or not.
    pub is_filled: bool,
    /// A cell that several parts share has a copy for each of their masks.
    pub mask: u32,
}

/// Where a lattice lies, in voxels from the volume's corner.
#[derive(Clone, Copy)]
pub struct Spacing {
    pub origin: DVec3,
    pub side: DVec3,
}

impl Spacing {
    /// Cells of 2ⁿ voxels a side.
    pub fn of_bits(bits: u32) -> Self {
        Self { origin: DVec3::ZERO, side: DVec3::splat(f64::from(1 << bits)) }
    }

    /// The first and the last voxel of a level that the filter reads within a cell.
    pub fn voxels_of(&self, cell: IVec3, level: u32) -> [IVec3; 2] {
        let index = |corner: IVec3| (self.origin + corner.as_dvec3() * self.side) / f64::from(1 << level) - 0.5;
        [index(cell).floor(), index(cell + 1).ceil()].map(|end| end.as_ivec3())
    }
}

pub struct Grid {
    pub cells: Vec<Cell>,
    /// In world space.
    pub points: Vec<DVec3>,
    /// For each of those, its place in the lattice, and the mask of the cells that use it.
    pub nodes: Vec<(IVec3, u32)>,
    /// Six for each cell, in the order of [`CUBE_TETS`].
    pub tets: Vec<[u32; 4]>,
}

impl Grid {
    /// With no cell at all it has one empty one.
    pub fn new(layout: &Layout, mut cells: Vec<Cell>, Spacing { origin, side }: Spacing) -> Self {
        if cells.is_empty() {
            cells.push(Cell { at: IVec3::ZERO, levels: 0, is_filled: false, mask: 0 });
        }
        let mut numbers = FxHashMap::default();
        let mut nodes = Vec::new();
        let mut tets = Vec::new();
        for cell in &cells {
            let corners: [u32; 8] = std::array::from_fn(|n| {
                let node = (cell.at + corner(n).as_ivec3(), cell.mask);
                *numbers.entry(node).or_insert_with(|| {
                    nodes.push(node);
                    nodes.len() as u32 - 1
                })
            });
            tets.extend(CUBE_TETS.map(|tet| tet.map(|n| corners[n as usize])));
        }
        let place =
            |&(at, _): &(IVec3, u32)| layout.world_from_index().transform_point3(origin + at.as_dvec3() * side - 0.5);
        Self { cells, points: nodes.iter().map(place).collect(), nodes, tets }
    }
}
