//! The tetrahedra that carry every volume of an export, at rest in the mesh's space.

use std::sync::Arc;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::Source;
use crate::cage::{CUBE_TETS, Cage, Depth, Parts};
use crate::{Bounds, Layout, Result, Volume};

/// Neighbours in the list lie together, so they are searched in cells of this many.
pub const CELL_TETS: usize = 6;

pub(crate) struct Domain {
    pub points: Arc<[DVec3]>,
    pub tets: Vec<[u32; 4]>,
    /// The length of a voxel of the first volume.
    pub voxel: f64,
    /// `None` without a mesh.
    cage: Option<Caged>,
    /// `None` if each tetrahedron carries all that lies in it.
    pub masks: Option<Masks>,
}

pub(crate) struct Masks {
    pub parts: Arc<Parts>,
    /// For each cell, its mask, unless that shows all of it.
    cells: Vec<Option<u32>>,
    /// To the volume that the parts were found in.
    index_from_mesh: DAffine3,
}

struct Caged {
    cage: Arc<Cage>,
    depth: Depth,
    /// Of each point; or 0 in a given cage, which may have millions.
    depths: Vec<f64>,
}

impl Domain {
    /// One cell around all sources, which nothing moves.
    pub fn still(sources: &[Source], voxel: f64) -> Self {
        let boxes = sources.iter().map(|source| source.bounds().transformed(&source.index_from_mesh.inverse()));
        let points = boxes.fold(Bounds::EMPTY, Bounds::union).corners().into();
        Self { points, tets: CUBE_TETS.into(), voxel, cage: None, masks: None }
    }

    /// The cells of a solid cage that hold a value, or all of a given one.
    pub fn caged(cage: Arc<Cage>, layout: &Layout) -> Self {
        let is_filled = |&tet: &usize| cage.lattice().is_none_or(|lattice| lattice.filled[tet]);
        let kept: Vec<usize> = (0..cage.tet_meshes[0].tets.len()).filter(is_filled).collect();
        let tets = kept.iter().map(|&tet| cage.tet_meshes[0].tets[tet]).collect();
        let masks = cage.masked_parts().map(|parts| Masks::new(&cage, parts.clone(), &kept, layout));
        let points = cage.levels[0].rest.clone();
        let depth = Depth::new(&cage);
        let depths = points.par_iter().map(|&point| if cage.is_given() { 0.0 } else { depth.at(point) }).collect();
        Self { points, tets, voxel: layout.voxel_edge(), cage: Some(Caged { cage, depth, depths }), masks }
    }

    /// Boxes that the cage of `main` may not hold though the sources need them, in its indices.
    ///
    /// `main` is the first source's volume in the mesh's space. Its cage holds what is not 0 in it, or perhaps all of
    /// it.
    pub fn lacking(sources: &[Source], main: &Volume, cage: &Cage) -> Result<Vec<Bounds>> {
        let main_from_mesh = main.layout().world_from_index().inverse();
        let whole = |layout: &Layout| Bounds { min: DVec3::splat(-0.5), max: layout.size().as_dvec3() - 0.5 };
        let mut boxes = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let volume = &source.export.volume;
            let main_from_index = main_from_mesh * source.index_from_mesh.inverse();
            let needed = if source.method.outside_in_source == source.export.content().background() {
                let halves = [Some(volume).filter(|_| index > 0), volume.exact()];
                halves.into_iter().flatten().map(Volume::nonzero_boxes).collect::<Result<Vec<_>>>()?.concat()
            } else {
                vec![whole(volume.layout())]
            };
            boxes.extend(needed.iter().map(|needed| needed.transformed(&main_from_index)));
        }
        let held = whole(main.layout()).padded(DVec3::splat(0.01));
        let holds_all = cage.lattice().is_some_and(|lattice| lattice.holds_zeros);
        boxes.retain(|needed| !(holds_all && held.union(*needed) == held));
        Ok(boxes)
    }

    /// The points when the mesh's vertices are at `pose`.
    pub fn posed(&self, pose: Option<&[DVec3]>) -> Vec<DVec3> {
        match self.cage.as_ref().zip(pose) {
            Some((Caged { cage, .. }, pose)) => cage.vertices(pose, 0),
            None => self.points.to_vec(),
        }
    }

    /// Both the mesh's size in a pose and its size at rest, as sums of its edges.
    pub fn edge_length_sums(&self, pose: &[DVec3]) -> Option<[f64; 2]> {
        let base_mesh = &self.cage.as_ref()?.cage.base_mesh;
        Some([base_mesh.edge_length_sum(&base_mesh.select(pose)), base_mesh.edge_length_sum(&base_mesh.rest)])
    }

    /// How deep a point of a tetrahedron lies in the mesh at rest. Far from the surface, the corners' depths serve.
    pub fn depth(&self, tet: usize, weights: [f64; 4], point: DVec3) -> f64 {
        let Some(Caged { depth, depths, .. }) = &self.cage else { return 0.0 };
        let corners = self.tets[tet].map(|vertex| vertex as usize);
        let blend = |of: &dyn Fn(usize) -> f64| corners.iter().zip(weights).map(|(&at, weight)| of(at) * weight).sum();
        let (estimate, error): (f64, f64) = (blend(&|at| depths[at]), blend(&|at| self.points[at].distance(point)));
        if estimate.abs() > 2.0 * error { estimate } else { depth.at(point) }
    }
}

impl Masks {
    /// `tets` are the numbers of the domain's in the cage.
    fn new(cage: &Cage, parts: Arc<Parts>, tets: &[usize], layout: &Layout) -> Self {
        let index_from_mesh = layout.world_from_index().inverse();
        let mask = |cell: &[usize]| {
            let corners = cell.iter().flat_map(|&tet| cage.tet_meshes[0].tets[tet]);
            let Bounds { min, max } =
                Bounds::around(corners.map(|at| cage.levels[0].rest[at as usize])).transformed(&index_from_mesh);
            Some(cage.tet_meshes[0].mask(cell[0]))
                .filter(|&mask| !parts.shows_all(mask, min.floor().as_ivec3(), max.ceil().as_ivec3()))
        };
        Self { cells: tets.par_chunks(CELL_TETS).map(mask).collect(), parts, index_from_mesh }
    }

    /// The mask of a tetrahedron that may hold voxels of other parts.
    pub fn of(&self, tet: usize) -> Option<u32> {
        self.cells[tet / CELL_TETS]
    }

    /// Whether a mask shows the voxel that is nearest to a point at rest.
    pub fn shows(&self, mask: u32, point: DVec3) -> bool {
        self.parts.shows_voxel(mask, (self.index_from_mesh.transform_point3(point) + 0.5).floor().as_ivec3())
    }
}
