//! Guesses which pieces of a mesh the voxels show, when a floor or a prop stands beside them.

use glam::DVec3;

use crate::cage::base_mesh::BaseMesh;
use crate::mesh::components;
use crate::{Animation, Bounds, Result};

/// At most this many pieces are set aside one by one,
const MAX_PROPS: usize = 3;
/// each of which leaves a box of at most this share of the diagonal before.
const SHRINKS: f64 = 0.97;
/// What is left has at least this share of the triangles. Any small piece may happen to look like the volume.
const MIN_SHARE: f64 = 0.25;
const POSES: usize = 4;
/// A piece moves if a vertex goes this share of the mesh's diagonal.
const MOVES: f64 = 1e-4;

#[derive(Clone)]
struct Piece {
    triangles: Vec<usize>,
    bounds: Bounds,
    moves: bool,
}

/// Parts of a base mesh, the likeliest first: what moves, and then what is left without the pieces that stand out.
pub fn subjects(base_mesh: &BaseMesh, animation: &Animation) -> Result<Vec<Vec<[DVec3; 3]>>> {
    let all = pieces(base_mesh, animation)?;
    let mut subjects = vec![all.iter().filter(|piece| piece.moves).collect::<Vec<_>>()];
    let mut left: Vec<&Piece> = all.iter().collect();
    for _ in 0..MAX_PROPS {
        let Some(prop) = outermost(&left) else { break };
        left.remove(prop);
        subjects.push(left.clone());
    }
    subjects.push(all.iter().max_by_key(|piece| piece.triangles.len()).into_iter().collect());

    let triangles = |pieces: Vec<&Piece>| pieces.iter().flat_map(|piece| &piece.triangles).copied().collect();
    let mut distinct: Vec<Vec<usize>> = Vec::new();
    for subject in subjects.into_iter().map::<Vec<usize>, _>(triangles) {
        let share = subject.len() as f64 / base_mesh.triangles.len() as f64;
        if (MIN_SHARE..1.0).contains(&share) && !distinct.contains(&subject) {
            distinct.push(subject);
        }
    }
    Ok(distinct.iter().map(|subject| subject.iter().map(|&triangle| base_mesh.corners(triangle)).collect()).collect())
}

fn pieces(base_mesh: &BaseMesh, animation: &Animation) -> Result<Vec<Piece>> {
    let numbers = components(base_mesh.rest.len(), &base_mesh.triangles);
    let count = numbers.iter().max().map_or(0, |&last| last as usize + 1);
    let mut pieces = vec![Piece { triangles: Vec::new(), bounds: Bounds::EMPTY, moves: false }; count];
    for (index, triangle) in base_mesh.triangles.iter().enumerate() {
        let piece = &mut pieces[numbers[triangle[0] as usize] as usize];
        piece.triangles.push(index);
        piece.bounds = piece.bounds.union(Bounds::around(base_mesh.corners(index)));
    }
    let poses = if count > 1 { animation.typical_poses(POSES)? } else { Vec::new() };
    for pose in poses.iter().map(|pose| base_mesh.select(pose)) {
        for ((posed, rest), &number) in pose.iter().zip(&base_mesh.rest).zip(&numbers) {
            pieces[number as usize].moves |= posed.distance(*rest) > MOVES * base_mesh.bounds().diagonal();
        }
    }
    Ok(pieces)
}

/// The piece without which the box shrinks most, if any makes it shrink.
fn outermost(pieces: &[&Piece]) -> Option<usize> {
    let around = |skipped: Option<usize>| {
        let others = pieces.iter().enumerate().filter(|&(index, _)| Some(index) != skipped);
        others.fold(Bounds::EMPTY, |all, (_, piece)| all.union(piece.bounds))
    };
    let whole = around(None);
    let total = pieces.iter().map(|piece| piece.triangles.len()).sum::<usize>();
    // Only a piece that alone reaches a face of the box can move it, and there are six faces.
    let reaching = |face: usize| {
        let side = |bounds: Bounds| if face < 3 { bounds.min[face] } else { bounds.max[face - 3] };
        pieces.iter().position(|piece| side(piece.bounds) == side(whole))
    };
    let props = (0..6).filter_map(reaching).filter(|&index| 2 * pieces[index].triangles.len() <= total);
    let sizes = props.map(|index| (index, around(Some(index)).diagonal()));
    sizes
        .filter(|&(_, size)| size < SHRINKS * whole.diagonal())
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(index, _)| index)
}
