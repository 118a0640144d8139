//! Tells which pieces a pose mirrors. Their triangles are then wound inwards, and their normals must be turned back.
//!
//! Each piece has a few small tetrahedra within it, of which most keep their sign however it bends.
//! `kernels/geometry/extrude.cuh` takes the same vote.

use glam::DVec3;
use rayon::prelude::*;

use super::pieces::{Piece, Pieces};
use super::shell::ripple::signed_volume;

pub(crate) const PROBES: usize = 5;
/// Each is the best of this many.
const TRIALS: usize = 8;

#[derive(Debug)]
pub(crate) struct MirrorProbes {
    /// The vertices of tetrahedra whose volumes are positive at rest.
    pub sets: Vec<[[u32; 4]; PROBES]>,
    /// Each vertex's set. A flat piece goes by the largest that is not flat, if there is one.
    pub of_vertex: Vec<Option<u32>>,
}

impl MirrorProbes {
    pub fn new(rest: &[DVec3], triangles: &[[u32; 3]], pieces: &Pieces) -> Self {
        let found: Vec<_> = pieces.all.par_iter().map(|piece| probes_in(rest, pieces, piece)).collect();
        let with_probes = (0..found.len()).filter(|&piece| found[piece].is_some());
        let with_probes: Vec<usize> = with_probes.collect();
        let largest = (0..with_probes.len()).max_by_key(|&set| pieces.all[with_probes[set]].triangles.len());
        let mut of_vertex = vec![None; rest.len()];
        for (corners, &piece) in triangles.iter().zip(&pieces.of_triangle) {
            let set = with_probes.binary_search(&(piece as usize)).ok().or(largest);
            corners.iter().for_each(|&vertex| of_vertex[vertex as usize] = set.map(|set| set as u32));
        }
        Self { sets: found.into_iter().flatten().collect(), of_vertex }
    }

    /// For each vertex, −1 if a pose mirrors it, and else 1.
    pub fn signs(&self, positions: &[DVec3]) -> Vec<f64> {
        let is_inverted = |probe: &&[u32; 4]| signed_volume(probe.map(|vertex| positions[vertex as usize])) < 0.0;
        let is_mirrored: Vec<bool> =
            self.sets.iter().map(|probes| 2 * probes.iter().filter(is_inverted).count() > PROBES).collect();
        let sign = |set: &Option<u32>| if set.is_some_and(|set| is_mirrored[set as usize]) { -1.0 } else { 1.0 };
        self.of_vertex.iter().map(sign).collect()
    }
}

/// Each joins a triangle to a vertex on the far side, and is as near to regular as can be found.
fn probes_in(rest: &[DVec3], pieces: &Pieces, piece: &Piece) -> Option<[[u32; 4]; PROBES]> {
    let quality = |probe: &[u32; 4]| {
        let corners = probe.map(|vertex| rest[vertex as usize]);
        signed_volume(corners) / crate::Bounds::around(corners).diagonal().powi(3)
    };
    let probes_on = |trial: usize| {
        let triangle = piece.triangles[trial * piece.triangles.len() / (PROBES * TRIALS)];
        let [a, b, c] = pieces.triangles[triangle as usize];
        let far_side = pieces.chord_across(triangle).map(|chord| pieces.triangles[chord.triangle as usize]);
        far_side.into_iter().flatten().flat_map(move |apex| [[a, b, c, apex], [a, c, b, apex]])
    };
    let best = |slice: usize| {
        let probes = (slice * TRIALS..(slice + 1) * TRIALS).flat_map(probes_on);
        probes.filter(|probe| quality(probe) > 1e-9).max_by(|a, b| quality(a).total_cmp(&quality(b)))
    };
    let found: Vec<[u32; 4]> = (0..PROBES).filter_map(best).collect();
    // An open piece may turn inside out by bending, as a cape does.
    (piece.is_closed && !found.is_empty()).then(|| std::array::from_fn(|index| found[index % found.len()]))
}
