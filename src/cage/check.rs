//! How well a cage holds its voxels, and carries them.

use glam::{DVec3, IVec3, UVec3};
use rayon::prelude::*;

use super::locator::{Holder, Locator, counts};
use super::shell::ripple::signed_volume;
use super::{Cage, CageKind};
use crate::mesh::{barycentric, closest_point};
use crate::volume::{BRICK_SIDE, BrickKey, MatterKind, children_where};
use crate::{Animation, Region, Result, Volume};

/// Of a volume with more bricks than this, an even sample is counted.
const MAX_BRICKS: usize = 12_000;
/// The same for the choice of a cage, and for the voxels that are followed through the poses.
const FEW_BRICKS: usize = 400;
/// And for the voxels that a given cage leaves out.
const MANY_BRICKS: usize = 1 << 15;
/// Likewise for frames, and for those poses.
const MAX_FRAMES: usize = 256;
const FOLLOWED_POSES: usize = 12;
/// A shell will not do if it misses more than this share of what can be seen, or holds more than this share twice.
const MAX_MISSED: f64 = 0.001;
const MAX_TWICE: f64 = 0.15;
/// A voxel has left its owner if their distance has grown this many times, and by this share of the mesh's diagonal.
const LEFT_OWNER: [f64; 2] = [3.0, 0.02];

/// What [`Model::check`](crate::Model::check) finds. The shares run from 0 to 1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// A shell or a solid cage.
    pub cage: CageKind,
    /// How many are drawn.
    pub tetrahedra: usize,
    /// Of the voxels that are not empty, those whose centre the cage holds.
    pub covered: f64,
    /// The same, of those that show and are not buried in a solid.
    pub covered_visible: f64,
    /// Of the voxels that are not empty, those that several tetrahedra hold.
    pub covered_twice: f64,
    /// Of a sample of them, those that some frame carries away from their own part of the mesh.
    pub wrong_part: f64,
    /// How many masked volumes keep the parts apart; 1 if no two are in conflict.
    pub masks: usize,
    /// Why a solid cage would serve better than this shell, if it would. [`CageKind::Auto`] goes by the same.
    pub objection: Option<String>,
    /// Of the tetrahedra, those that are inside out in the worst frame.
    pub flipped: f64,
    /// The number of that frame.
    pub worst_frame: i64,
    /// Whether the voxels were only sampled, as there are many.
    pub is_sampled: bool,
}

/// Shares of the voxels, as in [`Check`].
struct Coverage {
    held: f64,
    held_visible: f64,
    twice: f64,
    /// The number of those counted that are not held.
    missed: u64,
    is_sampled: bool,
}

impl Cage {
    pub fn check(&self, volume: &Volume, animation: &Animation) -> Result<Check> {
        let coverage = self.coverage(volume, MAX_BRICKS)?;
        let level = &self.levels[0];
        let frames = animation.frames();
        let shown: Vec<bool> = level.shown(volume).collect();
        let poses = (0..frames.len()).step_by(frames.len().div_ceil(MAX_FRAMES));
        let flips = poses.map(|pose| Ok((self.flipped(&shown, &animation.pose(pose)?), -frames[pose])));
        let (flipped, minus_frame) = flips.collect::<Result<Vec<_>>>()?.into_iter().max().unwrap_or_default();
        let tetrahedra = shown.iter().filter(|&&is_shown| is_shown).count();
        Ok(Check {
            cage: if self.is_solid() { CageKind::Solid } else { CageKind::Shell },
            tetrahedra,
            covered: coverage.held,
            covered_visible: coverage.held_visible,
            covered_twice: coverage.twice,
            wrong_part: self.wrong_part(volume, animation)?,
            masks: self.volumes(volume).len(),
            objection: self.objection(volume)?,
            flipped: flipped as f64 / tetrahedra.max(1) as f64,
            worst_frame: -minus_frame,
            is_sampled: coverage.is_sampled,
        })
    }

    /// See [`Check::objection`].
    pub(super) fn objection(&self, volume: &Volume) -> Result<Option<String>> {
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        if self.is_solid() {
            return Ok(None);
        } else if self.fit.missed > MAX_MISSED {
            return Ok(Some(format!("a shell misses {} of the voxels' outline", percent(self.fit.missed))));
        }
        Ok(match self.coverage(volume, FEW_BRICKS)? {
            Coverage { held_visible, .. } if 1.0 - held_visible > MAX_MISSED => {
                Some(format!("a shell misses {} of the voxels that can be seen", percent(1.0 - held_visible)))
            }
            Coverage { twice, .. } if twice > MAX_TWICE => {
                Some(format!("a shell holds {} of the voxels twice", percent(twice)))
            }
            _ => None,
        })
    }

    /// How many of the voxels that are not empty lie outside it, in words; `None` if none does.
    pub fn voxels_outside(&self, volume: &Volume) -> Result<Option<String>> {
        let Coverage { held, missed, is_sampled, .. } = self.coverage(volume, MANY_BRICKS)?;
        let count = match is_sampled {
            _ if missed == 0 => return Ok(None),
            true => format!("about {:.0}", (1.0 - held) * volume.census()?.voxels as f64),
            false => missed.to_string(),
        };
        Ok(Some(format!("{count} voxels ({:.1}%)", 100.0 * (1.0 - held))))
    }

    fn coverage(&self, volume: &Volume, max_bricks: usize) -> Result<Coverage> {
        let (locator, volume) = (Locator::new(self, volume, 0), &self.visible(volume));
        let (bricks, is_sampled) = sampled_bricks(volume, max_bricks)?;
        let tallies = bricks.into_par_iter().map(|region| tally(volume, &locator, region));
        let [voxels, held, twice, visible, held_visible] =
            tallies.try_reduce(|| [0; 5], |a, b| Ok([0, 1, 2, 3, 4].map(|n| a[n] + b[n])))?;
        let lack = |held: u64, all: u64| (all - held) as f64 / all.max(1) as f64;
        Ok(Coverage {
            held: 1.0 - lack(held, voxels),
            held_visible: 1.0 - lack(held_visible, visible),
            twice: twice as f64 / voxels.max(1) as f64,
            missed: voxels - held,
            is_sampled,
        })
    }

    /// It follows each voxel with every tetrahedron that shows it, and its owner with the mesh.
    fn wrong_part(&self, volume: &Volume, animation: &Animation) -> Result<f64> {
        let Some(parts) = &self.parts else { return Ok(0.0) };
        let (base_mesh, layout) = (&self.base_mesh, volume.layout());
        let in_pose = |pose: &Vec<DVec3>| {
            let mesh = base_mesh.select(pose);
            let scale = base_mesh.edge_length_sum(&mesh) / base_mesh.edge_length_sum(&base_mesh.rest);
            (mesh, self.vertices(pose, 0), scale.max(1.0))
        };
        let poses: Vec<_> = animation.typical_poses(FOLLOWED_POSES)?.iter().map(in_pose).collect();
        let has_left = |holder: &Holder, centre: DVec3, owner: usize| {
            let place = closest_point(base_mesh.corners(owner), centre);
            let shares = barycentric(base_mesh.corners(owner), place).to_array();
            let limit = LEFT_OWNER[0] * (place.distance(centre) + layout.longest_edge_at(0))
                + LEFT_OWNER[1] * base_mesh.bounds().diagonal();
            poses.iter().any(|(mesh, cage, scale)| {
                let [a, b, c, d] = self.tet_meshes[0].tets[holder.tet].map(|vertex| cage[vertex as usize]);
                let voxel = a + glam::DMat3::from_cols(b - a, c - a, d - a) * holder.weights;
                let corners = base_mesh.triangles[owner].into_iter().zip(shares);
                voxel.distance(corners.map(|(vertex, share)| mesh[vertex as usize] * share).sum()) > scale * limit
            })
        };
        let (locator, visible) = (Locator::new(self, volume, 0), self.visible(volume));
        let tally = |brick: Region| {
            let values = visible.read(brick)?;
            let wanted: Vec<bool> =
                values.chunks_exact(layout.channels().len()).map(|at| locator.counts_voxel(volume, at)).collect();
            let centres: Vec<DVec3> =
                brick.voxels().map(|at| layout.world_from_index().transform_point3(at.as_dvec3())).collect();
            let mut holders = locator.holders(brick, &wanted)?;
            holders.sort_by_key(|holder| holder.mask);
            let mut is_wrong = vec![false; wanted.len()];
            for same in holders.chunk_by(|a, b| a.mask == b.mask) {
                let owner_of = parts.owners_in(brick, same[0].mask);
                for holder in same {
                    let centre = centres[holder.offset];
                    is_wrong[holder.offset] |=
                        owner_of(centre).is_some_and(|owner| has_left(holder, centre, owner as usize));
                }
            }
            Ok([is_wrong, wanted].map(|facts| facts.into_iter().filter(|&fact| fact).count()))
        };
        let tallies = sampled_bricks(&visible, FEW_BRICKS)?.0.into_par_iter().map(tally);
        let tallies: Result<[usize; 2]> = tallies.try_reduce(|| [0; 2], |a, b| Ok([a[0] + b[0], a[1] + b[1]]));
        tallies.map(|[wrong, all]| wrong as f64 / all.max(1) as f64)
    }

    /// Of the finest level.
    fn flipped(&self, shown: &[bool], pose: &[DVec3]) -> usize {
        let level = &self.levels[0];
        let posed = self.vertices(pose, 0);
        let size = |tet: &[u32; 4], vertices: &[DVec3]| signed_volume(tet.map(|vertex| vertices[vertex as usize]));
        let tets = self.tet_meshes[level.tet_mesh].tets.par_iter().zip(shown);
        tets.filter(|&(tet, &is_shown)| is_shown && size(tet, &posed) * size(tet, &level.rest) < 0.0).count()
    }
}

/// Bricks of the finest level that are not empty, and whether there are more.
fn sampled_bricks(volume: &Volume, most: usize) -> Result<(Vec<Region>, bool)> {
    let layout = volume.layout();
    let mut keys = vec![BrickKey::root(volume.layout())];
    let mut is_sampled = false;
    for _ in 0..layout.coarsest_level() {
        keys = children_where(&keys, |key| key.region_in(layout).map_or(Ok(false), |at| volume.may_be_nonzero(at)))?;
        is_sampled |= keys.len() > most;
        // An odd stride does not keep to one octant.
        keys = keys.iter().copied().step_by(keys.len().div_ceil(most) | 1).collect();
    }
    Ok((keys.into_iter().filter_map(|key| key.region_in(layout)).collect(), is_sampled))
}

/// A brick's voxels that are not empty, and those of them that are held, and held twice; those that show, and are held.
fn tally(volume: &Volume, locator: &Locator, brick: Region) -> Result<[u64; 5]> {
    let classifier = volume.classifier();
    let count = volume.layout().channels().len();
    let mut sums = [0; 5];
    let around =
        volume.layout().whole(0).clipped(brick.min.as_ivec3() - 1, UVec3::splat(BRICK_SIDE + 2)).unwrap_or(brick);
    let values = volume.read(around)?;
    let voxel =
        |at: IVec3| around.clipped(at, UVec3::ONE).map(|one| &values[around.offset(one.min) * count..][..count]);
    let is_solid = |at: IVec3| voxel(at).is_some_and(|voxel| classifier.amount(MatterKind::Surface, voxel) >= 0.5);
    let counts_for_cage = |values: &&[f32]| locator.counts_voxel(volume, values);
    let wanted: Vec<bool> = brick.voxels().map(|at| voxel(at.as_ivec3()).filter(counts_for_cage).is_some()).collect();
    for (at, holders) in brick.voxels().map(|at| at.as_ivec3()).zip(counts(brick, &locator.holders(brick, &wanted)?)) {
        let Some(values) = voxel(at).filter(counts_for_cage) else { continue };
        let is_buried = IVec3::AXES.iter().all(|&step| is_solid(at + step) && is_solid(at - step));
        let shows = !is_buried && (is_solid(at) || classifier.amount(MatterKind::Medium, values) > 0.0);
        let facts = [true, holders > 0, holders > 1, shows, shows && holders > 0];
        sums.iter_mut().zip(facts).for_each(|(sum, fact)| *sum += u64::from(fact));
    }
    Ok(sums)
}
