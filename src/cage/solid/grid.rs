//! Cubic cells as tetrahedra. All are split along the same diagonal, so neighbours agree on their faces.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

use crate::Layout;
use crate::volume::corner;

/// Each tetrahedron of a cell goes from its first corner to its last, along the axes in one of these orders.
pub const AXIS_ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

/// Those tetrahedra, by the cube's corners, which are numbered with x lowest.
pub const CUBE_TETS: [[u32; 4]; 6] =
    [[0, 1, 3, 7], [0, 1, 5, 7], [0, 2, 3, 7], [0, 2, 6, 7], [0, 4, 5, 7], [0, 4, 6, 7]];

#[derive(Clone, Copy)]
pub struct Cell {
    pub at: IVec3,
    /// Bit n is set if something may show in it at mip level n.
    pub levels: u32,
    /// Whether it holds a value, be it visible or not.
    pub is_filled: bool,
}

pub struct Grid {
    /// A cell is 2ⁿ voxels wide.
    pub bits: u32,
    pub cells: Vec<Cell>,
    /// In world space.
    pub points: Vec<DVec3>,
    /// Six for each cell, in the order of [`AXIS_ORDERS`].
    pub tets: Vec<[u32; 4]>,
}

impl Grid {
    /// With no cell at all it has one empty one.
    pub fn new(layout: &Layout, cells: Vec<Cell>, bits: u32) -> Self {
        Self::spaced(layout, cells, bits, DVec3::ZERO, DVec3::splat(f64::from(1 << bits)))
    }

    /// Cells of another size, from another corner, both in voxels.
    pub fn spaced(layout: &Layout, mut cells: Vec<Cell>, bits: u32, origin: DVec3, side: DVec3) -> Self {
        if cells.is_empty() {
            cells.push(Cell { at: IVec3::ZERO, levels: 0, is_filled: false });
        }
        let (mut numbers, mut points, mut tets) = (FxHashMap::default(), Vec::new(), Vec::new());
        for cell in &cells {
            let corners: [u32; 8] = std::array::from_fn(|n| {
                let at = cell.at + corner(n).as_ivec3();
                *numbers.entry(at).or_insert_with(|| {
                    points.push(layout.world_from_index().transform_point3(origin + at.as_dvec3() * side - 0.5));
                    points.len() as u32 - 1
                })
            });
            tets.extend(CUBE_TETS.map(|tet| tet.map(|n| corners[n as usize])));
        }
        Self { bits, cells, points, tets }
    }

    pub fn tets_where(&self, test: impl Fn(&Cell) -> bool) -> Vec<bool> {
        self.cells.iter().flat_map(|cell| [test(cell); 6]).collect()
    }

    /// Each with its vertices rising.
    pub fn into_tets(mut self) -> Vec<[u32; 4]> {
        self.tets.iter_mut().for_each(|tet| tet.sort_unstable());
        self.tets
    }
}
