//! Finds the neighbours of tetrahedra.

use rayon::prelude::*;

/// One face of one tetrahedron. Face i lies opposite vertex i.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Face {
    pub tet: u32,
    pub index: u32,
}

/// For each face, the one other face with the same corners; `None` if there is none, or several.
/// Each tetrahedron's vertices must rise.
pub(super) fn neighbours(tets: &[[u32; 4]]) -> Vec<[Option<Face>; 4]> {
    let mut faces: Vec<([u32; 3], Face)> = (0..)
        .zip(tets)
        .flat_map(|(tet, &[a, b, c, d])| {
            (0..).zip([[b, c, d], [a, c, d], [a, b, d], [a, b, c]]).map(move |(index, key)| (key, Face { tet, index }))
        })
        .collect();
    faces.par_sort_unstable();
    let mut neighbours = vec![[None; 4]; tets.len()];
    for group in faces.chunk_by(|a, b| a.0 == b.0) {
        if let [(_, a), (_, b)] = *group {
            neighbours[a.tet as usize][a.index as usize] = Some(b);
            neighbours[b.tet as usize][b.index as usize] = Some(a);
        }
    }
    neighbours
}
