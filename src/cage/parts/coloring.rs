//! Colours the graph of conflicts, so that a few masks serve the whole mesh.
//!
//! Triangles are coloured in *regions*: those whose middles lie in one patch. A region reads one mask, which shows the
//! voxels of all that it is joined to, and of none that it is in conflict with.

use std::collections::VecDeque;

use glam::DVec3;
use rayon::prelude::*;

use super::conflicts::{Relation, Relations};
use super::patches::Patches;
use crate::cage::base_mesh::BaseMesh;
use crate::mesh::area;

/// A bit for each mask.
pub type MaskSet = u64;

/// What a triangle has to do with the masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Coloring {
    /// The one that its tetrahedra read.
    pub mask: u32,
    /// Those that show its voxels. A hidden triangle has none.
    pub shown_in: MaskSet,
}

impl Coloring {
    pub const PLAIN: Self = Self { mask: 0, shown_in: 1 };
    pub const HIDDEN: Self = Self { mask: 0, shown_in: 0 };
}

#[derive(Clone, Default)]
struct Region {
    /// The others that are near it.
    relations: Relations,
    mask: Option<u32>,
    shown_in: MaskSet,
    hidden_from: MaskSet,
}

impl Region {
    fn related(&self, wanted: Relation) -> Vec<usize> {
        self.relations.iter().filter(|&&(_, relation)| relation == wanted).map(|&(other, _)| other as usize).collect()
    }
}

/// One for each triangle. `relations` are those of the patches.
pub fn color(base_mesh: &BaseMesh, patches: &Patches, relations: &[Relations]) -> Vec<Coloring> {
    let middle = |triangle: usize| base_mesh.corners(triangle).iter().sum::<DVec3>() / 3.0;
    let homes: Vec<u32> = (0..base_mesh.first_hidden).map(|at| patches.nearest_on(at as u32, middle(at))).collect();
    let mut regions = regions(patches, &homes, relations);

    // Large pieces go first, and each spreads from one place, so that a limb keeps its mask along its length.
    let mut pieces: Vec<_> = base_mesh.pieces.all.iter().map(|piece| &piece.triangles).collect();
    let area_of = |triangles: &[u32]| triangles.iter().map(|&at| area(base_mesh.corners(at as usize))).sum::<f64>();
    pieces.sort_by_cached_key(|triangles| std::cmp::Reverse(area_of(triangles).to_bits()));
    for &seed in pieces.into_iter().flatten().filter_map(|&triangle| homes.get(triangle as usize)) {
        let mut queue = VecDeque::from([seed as usize]);
        while let Some(region) = queue.pop_front() {
            if regions[region].mask.is_none() {
                queue.extend(regions[region].related(Relation::Joined));
                assign(&mut regions, region);
            }
        }
    }
    let count = regions.iter().filter_map(|region| region.mask).max().map_or(0, |last| last + 1);
    for mask in 0..count {
        widen(&mut regions, mask, &[Relation::Joined]);
        widen(&mut regions, mask, &[Relation::Joined, Relation::Near]);
    }
    let coloring = |region: &Region| Coloring { mask: region.mask.unwrap_or(0), shown_in: region.shown_in };
    let mut colorings: Vec<Coloring> = homes.iter().map(|&home| coloring(&regions[home as usize])).collect();
    colorings.resize(base_mesh.triangles.len(), Coloring::HIDDEN);
    colorings
}

/// One for each patch, of the triangles whose home it is. A long triangle takes on the relations of all its patches.
fn regions(patches: &Patches, homes: &[u32], relations: &[Relations]) -> Vec<Region> {
    let mut patches_of = vec![Vec::new(); patches.all.len()];
    let mut regions_in = vec![Vec::new(); patches.all.len()];
    for (&home, shared) in homes.iter().zip(&patches.of_triangle) {
        patches_of[home as usize].extend(shared);
        shared.iter().for_each(|&patch| regions_in[patch as usize].push(home));
    }
    for list in patches_of.iter_mut().chain(&mut regions_in) {
        list.sort_unstable();
        list.dedup();
    }
    let region = |(number, members): (usize, &Vec<u32>)| {
        let near = strongest(members.iter().flat_map(|&patch| relations[patch as usize].iter().copied()));
        let of_regions = |(patch, relation)| regions_in[patch as usize].iter().map(move |&other| (other, relation));
        let others = near.into_iter().flat_map(of_regions).filter(|&(other, _)| other as usize != number);
        Region { relations: strongest(others), ..Region::default() }
    };
    patches_of.par_iter().enumerate().map(region).collect()
}

/// The strongest relation to each, rising.
fn strongest(relations: impl Iterator<Item = (u32, Relation)>) -> Relations {
    let mut relations: Vec<_> = relations.collect();
    relations.sort_unstable_by_key(|&(other, relation)| (other, std::cmp::Reverse(relation)));
    relations.dedup_by_key(|&mut (other, _)| other);
    relations
}

/// Gives a region the first mask that suits it. If all are taken, it gets the one that is least wrong, and some of its
/// neighbours' voxels with that.
fn assign(regions: &mut [Region], region: usize) {
    let (mut shown, hidden) = (regions[region].related(Relation::Joined), regions[region].related(Relation::Conflict));
    shown.push(region);
    let against = shown.iter().map(|&at| regions[at].hidden_from).chain(hidden.iter().map(|&at| regions[at].shown_in));
    let mask = match against.clone().fold(0, |all, masks| all | masks).trailing_ones() {
        MaskSet::BITS => {
            let faults = |&mask: &u32| against.clone().filter(|masks| masks >> mask & 1 == 1).count();
            (0..MaskSet::BITS).min_by_key(faults).unwrap_or(0)
        }
        free => free,
    };
    regions[region].mask = Some(mask);
    shown.into_iter().for_each(|other| regions[other].shown_in |= 1 << mask);
    hidden.into_iter().for_each(|other| regions[other].hidden_from |= 1 << mask);
}

/// Lets a mask show all that some relations lead to from what it shows, but for what is in conflict with that.
///
/// So two masks agree where they meet, even for ambient occlusion, and only a conflict makes a solid cage copy a cell.
fn widen(regions: &mut [Region], mask: u32, links: &[Relation]) {
    let bit = 1 << mask;
    let mut queue: VecDeque<usize> = (0..regions.len()).filter(|&at| regions[at].shown_in & bit != 0).collect();
    let hide_conflicts = |regions: &mut [Region], of: usize| {
        regions[of].related(Relation::Conflict).into_iter().for_each(|other| regions[other].hidden_from |= bit);
    };
    queue.iter().for_each(|&region| hide_conflicts(regions, region));
    while let Some(region) = queue.pop_front() {
        let linked: Vec<usize> = links.iter().flat_map(|&link| regions[region].related(link)).collect();
        for other in linked {
            if (regions[other].shown_in | regions[other].hidden_from) & bit == 0 {
                regions[other].shown_in |= bit;
                hide_conflicts(regions, other);
                queue.push_back(other);
            }
        }
    }
}
