//! Finds the voxels that a pose needs.

use glam::{DAffine3, DVec3, IVec3};
use rayon::prelude::*;

use super::domain::CELL_TETS;
use super::warp::from_unit;
use super::{Domain, Source};
use crate::{Bounds, Result};

/// Where a source's matter lies in each cell of a domain, in the source's indices.
pub struct CellMatter(pub Vec<Bounds>);

/// What some poses cover of a target's grid, in its indices.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub bounds: Bounds,
    /// The voxels in the boxes around the cells of the largest pose: about the work of a sparse file.
    pub voxels: f64,
}

impl Extent {
    pub const EMPTY: Self = Self { bounds: Bounds::EMPTY, voxels: 0.0 };

    pub fn union(self, other: Self) -> Self {
        Self { bounds: self.bounds.union(other.bounds), voxels: self.voxels.max(other.voxels) }
    }

    /// The box of the voxels that hold it and a volume's own. If it has left those altogether, they are dropped.
    pub fn with_own(self, own_size: IVec3) -> Bounds {
        let at_rest = Bounds { min: DVec3::ZERO, max: own_size.as_dvec3() - 1.0 };
        let posed = Bounds { min: self.bounds.min.ceil(), max: self.bounds.max.floor() };
        match posed {
            _ if posed.is_empty() => at_rest,
            _ if posed.intersection(at_rest).is_empty() => posed,
            _ => posed.union(at_rest),
        }
    }
}

impl CellMatter {
    pub fn new(domain: &Domain, source: &Source) -> Result<Self> {
        let matter = |tets: &[[u32; 4]]| {
            let corners = tets.as_flattened().iter().map(|&vertex| domain.points[vertex as usize]);
            source.matter_in(Bounds::around(corners.map(|corner| source.index_from_mesh.transform_point3(corner))))
        };
        domain.tets.par_chunks(CELL_TETS).map(matter).collect::<Result<_>>().map(Self)
    }

    /// `points` are the domain's, posed, in the target's indices.
    pub fn extent(&self, domain: &Domain, index_from_mesh: DAffine3, points: &[DVec3]) -> Extent {
        let of_tet = |tet: &[u32; 4], matter: &Bounds| {
            let [rest, posed] = [&domain.points[..], points].map(|points| tet.map(|vertex| points[vertex as usize]));
            let target_from_index = from_unit(posed) * (index_from_mesh * from_unit(rest)).inverse();
            matter.transformed(&target_from_index).intersection(Bounds::around(posed))
        };
        let cells = domain.tets.par_chunks(CELL_TETS).zip(&self.0).filter(|(_, matter)| !matter.is_empty());
        let boxes =
            cells.map(|(tets, matter)| tets.iter().fold(Bounds::EMPTY, |all, tet| all.union(of_tet(tet, matter))));
        let extent =
            |bounds: Bounds| Extent { bounds, voxels: (bounds.max - bounds.min).max(DVec3::ZERO).element_product() };
        let sum = |a: Extent, b: Extent| Extent { voxels: a.voxels + b.voxels, ..a.union(b) };
        boxes.map(extent).reduce(|| Extent::EMPTY, sum)
    }
}
