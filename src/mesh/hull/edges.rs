//! Finds the triangles that share each edge.

use rayon::prelude::*;

/// One side of one triangle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Side {
    /// The lower vertex first.
    pub ends: [u32; 2],
    pub triangle: u32,
    /// Whether the triangle runs from the lower vertex to the higher.
    pub rising: bool,
}

pub(super) struct Edges(Vec<Side>);

impl Edges {
    /// The edges of the triangles whose index passes a test.
    pub fn new(triangles: &[[u32; 3]], wanted: impl Fn(usize) -> bool) -> Self {
        let mut sides = Vec::with_capacity(3 * triangles.len());
        for (index, &[a, b, c]) in triangles.iter().enumerate().filter(|&(index, _)| wanted(index)) {
            let side = |(from, to): (u32, u32)| Side {
                ends: [from.min(to), from.max(to)],
                triangle: index as u32,
                rising: from < to,
            };
            sides.extend([(a, b), (b, c), (c, a)].map(side));
        }
        sides.par_sort_unstable();
        Self(sides)
    }

    /// For each edge, the sides that lie on it.
    pub fn iter(&self) -> impl Iterator<Item = &[Side]> {
        self.0.chunk_by(|a, b| a.ends == b.ends)
    }
}

/// Whether a triangle has three different vertices.
pub(super) fn is_proper([a, b, c]: [u32; 3]) -> bool {
    a != b && b != c && c != a
}
