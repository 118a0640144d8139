//! Finds the patches whose voxels lie together, and which of those may come apart.
//!
//! No frame is consulted, as a simulation's next pose is unknown.

use glam::{DVec3, IVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::owners::Owners;
use super::patches::{Patches, neighbours};
use crate::cage::base_mesh::BaseMesh;
use crate::mesh::closest_point;
use crate::{Animation, Region, Result, Volume};

/// Voxels are sampled at a level that has at most this many along the volume. Two of those then span the reach of
/// ambient occlusion, and that of the filter at every level that has 20 voxels or more.
const MAX_ALONG: u32 = 40;
/// Two patches are on different limbs if the way between them is this many times their distance, plus some patches.
/// Round a ball it is π/2 times, and round a corner of 45° it is 2.6.
const DETOUR: f64 = 2.5;
const SLACK_PATCHES: f64 = 3.0;
/// Only a chord of this many voxels tells whether a piece is filled.
const MIN_CHORD: f64 = 4.0;

/// How two patches stand whose voxels are near each other. A later one outranks an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// They move together.
    Near,
    /// And a filter blends their voxels, so each must see the other's.
    Joined,
    /// Neither may see the other's.
    Conflict,
}

/// Whether the voxels fill the pieces, and do not just lie on their surfaces. `blank` is the voxel that holds nothing.
pub fn are_filled(volume: &Volume, blank: &[f32], patches: &Patches) -> Result<bool> {
    let layout = volume.layout();
    let index_from_world = layout.world_from_index().inverse();
    let mut votes = 0.0;
    for chord in patches.all.iter().step_by(patches.all.len().div_ceil(256)).filter_map(|patch| patch.chord) {
        let length = chord.from.distance(chord.to);
        let middle = index_from_world.transform_point3(chord.from.midpoint(chord.to)).round().as_ivec3();
        if let Some(voxel) = layout.whole(0).clipped(middle, UVec3::ONE)
            && length >= MIN_CHORD * layout.longest_edge_at(0)
        {
            votes += if volume.read(voxel)? == blank { -length } else { length };
        }
    }
    Ok(votes >= 0.0)
}

/// For each voxel of a coarse level that holds something, the patches that own some of it.
pub struct Neighbourhood {
    patches_in: FxHashMap<IVec3, Vec<u32>>,
    /// In those voxels.
    reach: u32,
}

impl Neighbourhood {
    /// A solid cage's cells are 2ⁿ voxels wide. Voxels in cells that touch count as near.
    pub fn new(
        (volume, blank): (&Volume, &[f32]),
        base_mesh: &BaseMesh,
        patches: &Patches,
        owners: &Owners,
        cell_bits: u32,
    ) -> Result<Self> {
        let layout = volume.layout();
        let level = layout.size().max_element().div_ceil(MAX_ALONG).next_power_of_two().ilog2().max(cell_bits);
        let level = level.min(layout.coarsest_level());
        let world_from_index = layout.world_from_index_at(level);
        let owned = |brick: Region| {
            let values = volume.read(brick)?;
            let filled = brick.voxels().zip(values.chunks_exact(blank.len())).filter(|(_, voxel)| *voxel != blank);
            let mut classes = None;
            let patch_of = |at: UVec3| {
                let centre = world_from_index.transform_point3(at.as_dvec3());
                let classes = classes.get_or_insert_with(|| owners.classes_in(layout.bounds_of(brick)));
                let triangle = owners.owner(centre, classes).triangle;
                let place = closest_point(base_mesh.corners(triangle as usize), centre);
                (at.as_ivec3(), vec![patches.nearest_on(triangle, place)])
            };
            Ok(filled.map(|(at, _)| at).map(patch_of).collect())
        };
        let bricks: Vec<Region> = layout.whole(level).bricks().filter_map(|key| key.region_in(layout)).collect();
        let found: Vec<Vec<_>> = bricks.into_par_iter().map(owned).collect::<Result<_>>()?;
        let mut patches_in: FxHashMap<IVec3, Vec<u32>> = found.into_iter().flatten().collect();
        // A small part may own the centre of no voxel of that level.
        let index_from_world = world_from_index.inverse();
        for (number, patch) in (0..).zip(&patches.all) {
            let at = index_from_world.transform_point3(patch.position);
            let around = neighbours(at.round().as_ivec3(), 1).filter(|cell| patches_in.contains_key(cell));
            let nearest = around.min_by_key(|cell| cell.as_dvec3().distance_squared(at).to_bits());
            nearest.and_then(|cell| patches_in.get_mut(&cell)).into_iter().for_each(|owners| owners.push(number));
        }
        Ok(Self { patches_in, reach: if level <= cell_bits { 3 } else { 2 } })
    }

    /// For each patch, the others that are near it, rising, and how it stands to each. `bodies` numbers the pieces, and
    /// gives those the same number that cannot come apart.
    pub fn relations(&self, base_mesh: &BaseMesh, patches: &Patches, bodies: &[u32]) -> Vec<Vec<(u32, Relation)>> {
        let mut cells_of = vec![Vec::new(); patches.all.len()];
        for (&cell, owners) in &self.patches_in {
            owners.iter().for_each(|&patch| cells_of[patch as usize].push(cell));
        }
        let piece = |patch: u32| base_mesh.pieces.of_triangle[patches.all[patch as usize].triangle as usize];
        let relations = |(patch, cells): (usize, &Vec<IVec3>)| {
            let patch = patch as u32;
            let mut near = self.near(cells);
            let is_on_piece = |other: &u32| piece(*other) == piece(patch);
            let reached = within_detour(patches, patch, near.keys().copied().filter(is_on_piece));
            for (&other, relation) in &mut near {
                let moves_along = match is_on_piece(&other) {
                    true => reached[&other],
                    false => bodies[piece(other) as usize] == bodies[piece(patch) as usize],
                };
                *relation = if moves_along { *relation } else { Relation::Conflict };
            }
            let mut near: Vec<_> = near.into_iter().collect();
            near.sort_unstable();
            near
        };
        cells_of.par_iter().enumerate().map(relations).collect()
    }

    /// The patches within reach of some cells, as if none were in conflict.
    fn near(&self, cells: &[IVec3]) -> FxHashMap<u32, Relation> {
        let mut near = FxHashMap::default();
        for (cell, other) in cells.iter().flat_map(|&cell| neighbours(cell, self.reach).map(move |at| (cell, at))) {
            let relation = if (other - cell).abs().max_element() <= 1 { Relation::Joined } else { Relation::Near };
            for &patch in self.patches_in.get(&other).into_iter().flatten() {
                let known = near.entry(patch).or_insert(relation);
                *known = relation.max(*known);
            }
        }
        near
    }
}

/// For each of some patches, whether the way from one along the mesh is nearly as short as that through the air.
fn within_detour(patches: &Patches, from: u32, others: impl Iterator<Item = u32>) -> FxHashMap<u32, bool> {
    let position = |patch: u32| -> DVec3 { patches.all[patch as usize].position };
    let limit = |other: u32| DETOUR * position(other).distance(position(from)) + SLACK_PATCHES * patches.side;
    let mut reached: FxHashMap<u32, bool> = others.map(|other| (other, false)).collect();
    let longest = reached.keys().map(|&other| limit(other)).fold(0.0, f64::max);
    let mut left = reached.len();
    patches.spread(from, |patch, way| {
        if let Some(is_reached) = reached.get_mut(&patch) {
            *is_reached = way <= limit(patch);
            left -= 1;
        }
        left > 0 && way <= longest
    });
    reached
}

/// A number for each piece. Those that one joint of a rig moves, and nothing else, share theirs.
pub fn bodies(base_mesh: &BaseMesh, animation: &Animation) -> Vec<u32> {
    let mut first_on_joint = FxHashMap::default();
    let body = |(number, piece): (u32, &crate::cage::pieces::Piece)| {
        let vertices = piece.triangles.iter().flat_map(|&triangle| base_mesh.triangles[triangle as usize]);
        let mut joints =
            vertices.map(|vertex| animation.rigged()?.point(base_mesh.sources[vertex as usize]).sole_joint());
        let sole = joints.next().flatten().filter(|&first| joints.all(|joint| joint == Some(first)));
        sole.map_or(number, |joint| *first_on_joint.entry(joint).or_insert(number))
    };
    (0..).zip(&base_mesh.pieces.all).map(body).collect()
}
