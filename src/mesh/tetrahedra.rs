//! An animation whose points are those of tetrahedra, which then serve as the cage. Its mesh is their boundary.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::{Animation, Field, Mesh, PoseSource, Tetrahedra, check_finite};
use crate::morton::morton_code;
use crate::{Bounds, Error, Result};

/// Enough for 5 million hexahedra.
const MAX_TETRAHEDRA: usize = 1 << 25;

impl Animation {
    /// Tetrahedra that are the cage as they are, and poses of their points, numbered from 0, at 24 frames a second.
    ///
    /// # Errors
    /// There is no tetrahedron or no pose, a corner names no point, or a pose does not give each a finite position.
    pub fn from_tetrahedra(rest: Vec<DVec3>, cells: Vec<[u32; 4]>, poses: Vec<Vec<DVec3>>) -> Result<Self> {
        Self::of_tetrahedra(rest, cells, (0..poses.len() as i64).collect(), poses)
    }

    pub(crate) fn of_tetrahedra(
        rest: Vec<DVec3>,
        cells: Vec<[u32; 4]>,
        frames: Vec<i64>,
        source: impl PoseSource + 'static,
    ) -> Result<Self> {
        check(&rest, &cells)?;
        let cells: Arc<[[u32; 4]]> = tidied(cells, &rest).into();
        let triangles = boundary(&cells, &rest)?;
        let animation = Self::from_source(Mesh::new(rest, triangles)?, frames, source)?;
        let tetrahedra =
            Tetrahedra { unwelded: cells.clone(), cells, field: None, is_before_and_after: false, is_lps: None };
        let animation = Self { tetrahedra: Some(tetrahedra), ..animation };
        let is_apart = (0..).zip(&animation.welded).all(|(point, &first)| point == first);
        if is_apart { Ok(animation) } else { animation.with_cells_welded() }
    }

    /// Pieces that a solver wrote apart become one again.
    pub(super) fn with_cells_welded(mut self) -> Result<Self> {
        if let Some(Tetrahedra { cells, unwelded, .. }) = &mut self.tetrahedra {
            let welded = unwelded.iter().map(|cell| cell.map(|point| self.welded[point as usize])).collect();
            *cells = tidied(welded, &self.rest.positions).into();
            self.rest.triangles = boundary(cells, &self.rest.positions)?;
        }
        Ok(self)
    }

    /// The rest pose as frame 0, and another as frame 1.
    pub(crate) fn before_and_after(rest: Vec<DVec3>, cells: Vec<[u32; 4]>, after: Vec<DVec3>) -> Result<Self> {
        let animation = Self::from_tetrahedra(rest.clone(), cells, vec![rest, after])?;
        Ok(animation.map_tetrahedra(|tetrahedra| Tetrahedra { is_before_and_after: true, ..tetrahedra }))
    }

    /// One deformation, held at its result.
    pub(crate) fn held_at_end(self) -> Result<Self> {
        let held = Self { frames: vec![0], source: Arc::new(vec![self.pose(1)?]), ..self };
        Ok(held.map_tetrahedra(|tetrahedra| Tetrahedra { is_before_and_after: false, ..tetrahedra }))
    }

    pub(crate) fn in_space(self, is_lps: Option<bool>) -> Self {
        self.map_tetrahedra(|tetrahedra| Tetrahedra { is_lps, ..tetrahedra })
    }

    pub(super) fn map_tetrahedra(self, change: impl FnOnce(Tetrahedra) -> Tetrahedra) -> Self {
        Self { tetrahedra: self.tetrahedra.map(change), ..self }
    }

    /// Its tetrahedra, by the vertices of [`Animation::rest`], if it is made of those. The triangles are then their
    /// boundary.
    pub fn cells(&self) -> Option<&[[u32; 4]]> {
        self.tetrahedra.as_ref().map(|tetrahedra| &*tetrahedra.cells)
    }

    pub(crate) fn is_lps(&self) -> Option<bool> {
        self.tetrahedra.as_ref()?.is_lps
    }

    pub(crate) fn field(&self) -> Option<&Arc<Field>> {
        self.tetrahedra.as_ref()?.field.as_ref()
    }

    /// Whether it is one deformation: frame 0 is at rest, frame 1 is the result, and the moments between are shares of
    /// it.
    pub fn is_before_and_after(&self) -> bool {
        self.tetrahedra.as_ref().is_some_and(|tetrahedra| tetrahedra.is_before_and_after)
    }
}

fn check(points: &[DVec3], cells: &[[u32; 4]]) -> Result<()> {
    let count = points.len();
    if cells.len() > MAX_TETRAHEDRA {
        let cause = format!("its cells make {} tetrahedra, and the limit is {MAX_TETRAHEDRA}", cells.len());
        return Err(Error::input(cause, "use a coarser mesh"));
    } else if let Some(point) = cells.as_flattened().iter().find(|&&point| point as usize >= count) {
        return Err(Error::input(
            format!("a cell uses point {point}, but there are {count} points"),
            "count points from 0",
        ));
    }
    check_finite(points)
}

/// Without those that repeat a point, along a Z-order curve.
fn tidied(mut cells: Vec<[u32; 4]>, points: &[DVec3]) -> Vec<[u32; 4]> {
    const BITS: u32 = 10;
    cells.par_iter_mut().for_each(|cell| cell.sort_unstable());
    cells.retain(|cell| cell.is_sorted_by(|a, b| a < b));
    let Bounds { min, max } = Bounds::around(cells.as_flattened().iter().map(|&point| points[point as usize]));
    let scale = f64::from((1 << BITS) - 1) / (max - min).max_element();
    cells.par_sort_by_cached_key(|cell| {
        let centre = cell.iter().map(|&point| points[point as usize]).sum::<DVec3>() / 4.0;
        morton_code(((centre - min) * scale).as_uvec3())
    });
    cells
}

/// The faces that no other cell has, wound outwards.
fn boundary(cells: &[[u32; 4]], points: &[DVec3]) -> Result<Vec<[u32; 3]>> {
    // Each face, and then the point opposite it.
    let faces =
        cells.par_iter().flat_map_iter(|&[a, b, c, d]| [[b, c, d, a], [a, c, d, b], [a, b, d, c], [a, b, c, d]]);
    let mut faces: Vec<[u32; 4]> = faces.collect();
    faces.par_sort_unstable();
    let outward = |face @ [a, b, c, _]: [u32; 4]| {
        let [p, q, r, inner] = face.map(|point| points[point as usize]);
        if (q - p).cross(r - p).dot(inner - p) > 0.0 { [a, c, b] } else { [a, b, c] }
    };
    let lone = faces.chunk_by(|a, b| a[..3] == b[..3]).filter(|same| same.len() != 2);
    match Vec::from_iter(lone.map(|same| outward(same[0]))) {
        none if none.is_empty() => Err(Error::input(
            "it has no cell that fills space",
            "save its tetrahedra, or save a surface as .obj, .ply or .stl",
        )),
        triangles => Ok(triangles),
    }
}
