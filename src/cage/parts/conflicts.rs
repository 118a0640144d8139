//! Finds the patches whose voxels lie together, and which of those may come apart.
//!
//! No frame is consulted, as a simulation's next pose is unknown.

use glam::{DVec3, IVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fragments::neighbours;
use super::owners::Owners;
use super::patches::Patches;
use crate::cage::base_mesh::BaseMesh;
use crate::cage::pieces::Piece;
use crate::mesh::closest_point;
use crate::{Animation, Region, Result, Volume};

/// Voxels are sampled at a level that has at most this many along the volume. Two of those then span the reach of
/// ambient occlusion, and that of the filter at every level that has 20 voxels or more.
const MAX_ALONG: u32 = 40;
/// Two patches are on different limbs if the way between them is over this many times their distance, plus this many
/// patches. Round a ball it is π/2 times, and round a corner of 45° it is 2.6.
const APART: [f64; 2] = [2.5, 3.0];
/// Up to this, they are on one limb. The room between the two lets a few masks serve a crotch.
const TOGETHER: [f64; 2] = [1.6, 0.0];
/// A patch stands for those within this many of it, in the search for a first conflict.
const CLUSTER_PATCHES: f64 = 2.5;
/// Only a chord of this many voxels tells whether a piece is filled.
const MIN_CHORD: f64 = 4.0;

/// How two patches stand whose voxels are near each other. A later one outranks an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// Each may see the other's voxels.
    Near,
    /// They move together, and a filter blends their voxels, so each must see the other's.
    Joined,
    /// Neither may see the other's.
    Conflict,
}

/// Those of one patch, to each that is near it.
pub type Relations = Vec<(u32, Relation)>;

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
    /// The same for blocks that are 2ⁿ of those voxels wide, and how many blocks apart are still near.
    patches_in_blocks: FxHashMap<IVec3, Vec<u32>>,
    block_bits: u32,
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
        let level = layout.size().max_element().div_ceil(MAX_ALONG).next_power_of_two().ilog2();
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
        let block_bits = cell_bits.saturating_sub(level);
        let mut patches_in_blocks: FxHashMap<IVec3, Vec<u32>> = FxHashMap::default();
        for (&cell, owners) in &patches_in {
            patches_in_blocks.entry(cell >> block_bits).or_default().extend(owners);
        }
        for owners in patches_in_blocks.values_mut() {
            owners.sort_unstable();
            owners.dedup();
        }
        Ok(Self { patches_in, patches_in_blocks, block_bits, reach: if level <= cell_bits { 3 } else { 2 } })
    }

    /// For each patch, the others that are near it, and how it stands to each; `None` if none is in conflict.
    /// What one of the [`sole_joints`] moves cannot come apart.
    pub fn relations(&self, base_mesh: &BaseMesh, patches: &Patches, joints: &[Option<u32>]) -> Option<Vec<Relations>> {
        let mut cells_of = vec![Vec::new(); patches.all.len()];
        for (&cell, owners) in &self.patches_in {
            owners.iter().for_each(|&patch| cells_of[patch as usize].push(cell));
        }
        let piece = |patch: u32| base_mesh.pieces.of_triangle[patches.all[patch as usize].triangle as usize];
        let is_open = |patch: u32| !base_mesh.pieces.all[piece(patch) as usize].is_closed;
        let relations = |patch: u32, cells: &[IVec3]| -> Relations {
            let mut near = self.near(cells);
            let joint = joints[piece(patch) as usize];
            let is_rigid = |other: u32| joint.is_some() && joint == joints[piece(other) as usize];
            // A sheet may hang from another piece, as a fin does.
            let may_be_linked = |&other: &u32| piece(other) == piece(patch) || is_open(patch) || is_open(other);
            let ways =
                ways(patches, patch, near.keys().copied().filter(may_be_linked).filter(|&other| !is_rigid(other)));
            for (&other, relation) in &mut near {
                let way = ways.get(&other).copied().unwrap_or(f64::INFINITY);
                let is_over = |limit| !is_rigid(other) && way > detour(patches, [patch, other], limit);
                if is_over(TOGETHER) {
                    *relation = if is_over(APART) { Relation::Conflict } else { Relation::Near };
                }
            }
            near.into_iter().collect()
        };
        // Most meshes have no conflict, and a patch that stands for its neighbours shows that sooner.
        let has_conflict = |cluster: &Vec<u32>| {
            let cells: Vec<IVec3> = cluster.iter().flat_map(|&patch| &cells_of[patch as usize]).copied().collect();
            relations(cluster[0], &cells).iter().any(|&(_, relation)| relation == Relation::Conflict)
        };
        let all = cells_of.par_iter().enumerate().map(|(patch, cells)| relations(patch as u32, cells));
        patches.clusters(CLUSTER_PATCHES * patches.side).par_iter().any(has_conflict).then(|| all.collect())
    }

    /// The patches within reach of some cells, as if none were in conflict.
    fn near(&self, cells: &[IVec3]) -> FxHashMap<u32, Relation> {
        let blocks: FxHashSet<IVec3> = cells.iter().map(|&cell| cell >> self.block_bits).collect();
        let within_reach: FxHashSet<IVec3> = blocks.into_iter().flat_map(|at| neighbours(at, self.reach)).collect();
        let near = within_reach.iter().filter_map(|block| self.patches_in_blocks.get(block)).flatten();
        let touching: FxHashSet<IVec3> = cells.iter().flat_map(|&cell| neighbours(cell, 1)).collect();
        let joined = touching.iter().filter_map(|cell| self.patches_in.get(cell)).flatten();
        near.map(|&patch| (patch, Relation::Near)).chain(joined.map(|&patch| (patch, Relation::Joined))).collect()
    }
}

/// The length of a way between two patches.
fn detour(patches: &Patches, ends: [u32; 2], [factor, slack]: [f64; 2]) -> f64 {
    let [from, to]: [DVec3; 2] = ends.map(|patch| patches.all[patch as usize].position);
    factor * from.distance(to) + slack * patches.side
}

/// The length of the way along the mesh from a patch to each of some others. It may be infinite if they are apart.
fn ways(patches: &Patches, from: u32, others: impl Iterator<Item = u32>) -> FxHashMap<u32, f64> {
    let mut ways: FxHashMap<u32, f64> = others.map(|other| (other, f64::INFINITY)).collect();
    let longest = ways.keys().map(|&other| detour(patches, [from, other], APART)).fold(0.0, f64::max);
    let mut left = ways.len();
    patches.spread(from, |patch, way| {
        if let Some(found) = ways.get_mut(&patch) {
            *found = way;
            left -= 1;
        }
        left > 0 && way <= longest
    });
    ways
}

/// For each piece, the joint of a rig that moves it, if nothing else does.
pub fn sole_joints(base_mesh: &BaseMesh, animation: &Animation) -> Vec<Option<u32>> {
    let sole_joint = |piece: &Piece| {
        let vertices = piece.triangles.iter().flat_map(|&triangle| base_mesh.triangles[triangle as usize]);
        let mut joints =
            vertices.map(|vertex| animation.rigged()?.point(base_mesh.sources[vertex as usize]).sole_joint());
        joints.next().flatten().filter(|&first| joints.all(|joint| joint == Some(first)))
    };
    base_mesh.pieces.all.iter().map(sole_joint).collect()
}
