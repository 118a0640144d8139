//! Splits VTK's cells into tetrahedra that meet face to face.
//!
//! A polygon is always a fan from its centre, or else from its lowest point, so two cells cut the face between them
//! alike. A polyhedron is then a fan from one point to all the faces that lack it. A quadratic cell first loses its
//! corners.

use rayon::prelude::*;

use super::grid::Cells;
use crate::formats::io::input::damaged;
use crate::{Error, Result};

/// The types of vertices, lines and surfaces, which fill no space.
const FLAT_TYPES: &[u32] = &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 21, 22, 23, 28, 30, 34, 35, 36, 68, 69, 70, 75, 76, 77];

/// By the numbers of a cell's corners.
struct Shape {
    corners: usize,
    /// Those of four corners come first, in the order of their centres.
    faces: &'static [&'static [usize]],
    /// In the order of their midpoints.
    edges: &'static [[usize; 2]],
}

const TETRAHEDRON: Shape = Shape {
    corners: 4,
    faces: &[&[0, 1, 2], &[0, 1, 3], &[1, 2, 3], &[2, 0, 3]],
    edges: &[[0, 1], [1, 2], [2, 0], [0, 3], [1, 3], [2, 3]],
};
const PYRAMID: Shape = Shape {
    corners: 5,
    faces: &[&[0, 1, 2, 3], &[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[3, 0, 4]],
    edges: &[[0, 1], [1, 2], [2, 3], [3, 0], [0, 4], [1, 4], [2, 4], [3, 4]],
};
const WEDGE: Shape = Shape {
    corners: 6,
    faces: &[&[0, 1, 4, 3], &[1, 2, 5, 4], &[2, 0, 3, 5], &[0, 1, 2], &[3, 4, 5]],
    edges: &[[0, 1], [1, 2], [2, 0], [3, 4], [4, 5], [5, 3], [0, 3], [1, 4], [2, 5]],
};
const HEXAHEDRON: Shape = Shape {
    corners: 8,
    faces: &[&[0, 3, 7, 4], &[1, 2, 6, 5], &[0, 1, 5, 4], &[3, 2, 6, 7], &[0, 1, 2, 3], &[4, 5, 6, 7]],
    edges: &[[0, 1], [1, 2], [2, 3], [3, 0], [4, 5], [5, 6], [6, 7], [7, 4], [0, 4], [1, 5], [2, 6], [3, 7]],
};
const VOXEL: Shape = Shape {
    corners: 8,
    faces: &[&[0, 2, 6, 4], &[1, 3, 7, 5], &[0, 1, 5, 4], &[2, 3, 7, 6], &[0, 1, 3, 2], &[4, 5, 7, 6]],
    edges: &[],
};

/// By a cell's type and the number of its points. From 71 on they are Lagrange cells.
fn shape_of(cell_type: u32, points: usize) -> Option<&'static Shape> {
    match (cell_type, points) {
        (10 | 71, 4) | (24 | 71, 10) => Some(&TETRAHEDRON),
        (14, 5) | (27, 13) => Some(&PYRAMID),
        (13 | 73, 6) | (26, 15) | (32, 18) => Some(&WEDGE),
        (12 | 72, 8) | (25, 20) | (29, 27) => Some(&HEXAHEDRON),
        (11, 8) => Some(&VOXEL),
        _ => None,
    }
}

pub(super) fn tetrahedra(cells: &Cells) -> Result<Vec<[u32; 4]>> {
    let add = |mut tets: Vec<[u32; 4]>, index: usize| {
        let start = index.checked_sub(1).map_or(0, |before| cells.ends[before]);
        let (points, cell_type) = (&cells.connectivity[start as usize..cells.ends[index] as usize], cells.types[index]);
        match (shape_of(cell_type, points.len()), points.len()) {
            (Some(_), 4) => tets.extend(points.as_chunks().0),
            (Some(shape), _) => shape.split(points, &mut tets),
            _ if FLAT_TYPES.contains(&cell_type) => {}
            (None, count) if cell_type <= 14 => {
                return Err(damaged(format_args!("cell {index}, of type {cell_type}, has {count} points")));
            }
            (None, count) => {
                let cause = format!("cell {index} is of type {cell_type}, with {count} points, which is not read");
                return Err(Error::input(cause, "apply ParaView's Tetrahedralize filter"));
            }
        }
        Ok(tets)
    };
    let runs: Vec<Result<_>> = (0..cells.types.len()).into_par_iter().try_fold(Vec::new, add).collect();
    Ok(runs.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// A face: its points in their order round it, and perhaps one in its middle.
struct Polygon {
    rim: Vec<u32>,
    centre: Option<u32>,
}

impl Polygon {
    fn hub(&self) -> u32 {
        self.centre.or(self.rim.iter().copied().min()).unwrap_or_default()
    }

    /// The tetrahedra between it and a point; none if that is one of its own.
    fn cone(&self, apex: u32, tets: &mut Vec<[u32; 4]>) {
        let hub = self.hub();
        let sides = self.rim.iter().zip(self.rim.iter().cycle().skip(1)).filter(|&(&a, &b)| a != hub && b != hub);
        if apex != hub && !self.rim.contains(&apex) {
            tets.extend(sides.map(|(&a, &b)| [apex, hub, a, b]));
        }
    }
}

impl Shape {
    fn split(&self, points: &[u32], tets: &mut Vec<[u32; 4]>) {
        let (corners, others) = points.split_at(self.corners);
        let mut faces: Vec<Polygon> = Vec::new();
        let mut centres: &[u32] = &[];
        if others.is_empty() {
            faces.extend(
                self.faces
                    .iter()
                    .map(|face| Polygon { rim: face.iter().map(|&at| corners[at]).collect(), centre: None }),
            );
        } else {
            let midpoints;
            (midpoints, centres) = others.split_at(self.edges.len());
            let on_edges = |test: &dyn Fn(&[usize; 2]) -> bool| {
                Vec::from_iter(self.edges.iter().zip(midpoints).filter(|(edge, _)| test(edge)).map(|(_, &point)| point))
            };
            for (at, &corner) in corners.iter().enumerate() {
                faces.push_mut(Polygon { rim: on_edges(&|edge| edge.contains(&at)), centre: None }).cone(corner, tets);
            }
            for (index, face) in self.faces.iter().enumerate() {
                let sides = face.iter().zip(face.iter().cycle().skip(1));
                let rim = sides.flat_map(|(a, b)| on_edges(&|edge| edge.contains(a) && edge.contains(b))).collect();
                faces.push(Polygon { rim, centre: centres.get(index).copied() });
            }
        }
        // The cell's own centre is its last point.
        let apex = centres.last().copied().or(faces.iter().map(Polygon::hub).min()).unwrap_or_default();
        faces.iter().for_each(|face| face.cone(apex, tets));
    }
}
