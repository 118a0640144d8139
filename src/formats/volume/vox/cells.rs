//! Where a volume's voxels go in MagicaVoxel's world, which has +Z up.

use glam::{DAffine3, DMat3, DVec3, IVec3};

use crate::Layout;

/// The first cell of the world, and its size.
const WORLD: [IVec3; 2] = [IVec3::new(-1000, -1000, 0), IVec3::new(2000, 2000, 1000)];

/// Takes a voxel's index to its cell. It turns by right angles, and is the same for all frames that fit the world.
pub(super) fn cell_from_index(layout: &Layout) -> DAffine3 {
    let stand = if layout.up() == DVec3::Z { DMat3::IDENTITY } else { DMat3::from_cols(DVec3::X, DVec3::Z, -DVec3::Y) };
    let turn = DAffine3::from_mat3(nearest_axes(stand * layout.world_from_index().matrix3));
    // A cell is named by its low corner, so along a reversed axis 0 becomes −1.
    let shift = |by: DVec3| DAffine3::from_translation(by);
    let to_centre = shift(IVec3::from(layout.meaning().first_index).as_dvec3() + 0.5);
    let placed = shift(DVec3::splat(-0.5)) * turn * to_centre;

    let [first, last] = cell_box(layout, placed);
    let size = last + 1 - first;
    let [world_first, world_size] = WORLD;
    let world_last = world_first + world_size - 1;
    // MagicaVoxel's own files reach below the ground, so that alone moves nothing.
    let fits = first.cmpge(-world_last - 1) & last.cmple(world_last);
    shift(IVec3::select(fits, IVec3::ZERO, world_first + (world_size - size) / 2 - first).as_dvec3()) * placed
}

/// The first and the last cell of the volume's box.
pub(super) fn cell_box(layout: &Layout, cell_from_index: DAffine3) -> [IVec3; 2] {
    let corners = [DVec3::ZERO, layout.size().as_dvec3() - 1.0];
    let [a, b] = corners.map(|corner| cell_from_index.transform_point3(corner).as_ivec3());
    [a.min(b), a.max(b)]
}

/// For each of three directions, the nearest axis, or its reverse, that no nearer one has taken.
fn nearest_axes(directions: DMat3) -> DMat3 {
    let cosine = |(from, to): (usize, usize)| directions.col(from).normalize()[to];
    let mut pairs: Vec<(usize, usize)> = (0..9).map(|n| (n / 3, n % 3)).collect();
    let mut axes = DMat3::ZERO;
    while let Some((from, to)) = pairs.iter().copied().max_by(|&a, &b| cosine(a).abs().total_cmp(&cosine(b).abs())) {
        axes.col_mut(from)[to] = cosine((from, to)).signum();
        pairs.retain(|pair| pair.0 != from && pair.1 != to);
    }
    axes
}
