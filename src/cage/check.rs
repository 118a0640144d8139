//! How well a cage holds its voxels: as figures, and as a volume that shows the faults.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DMat3, DVec3, IVec3};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use super::nearest::envelope;
use super::shell::ripple::signed_volume;
use super::{Cage, CageKind};
use crate::volume::{BRICK_SIDE, BrickKey, MatterKind};
use crate::{Animation, Bounds, BrickSource, Channel, Layout, Region, Result, Role, ValueRange, ValueType, Volume};

/// Of a volume with more bricks than this, an even sample is counted.
const MAX_BRICKS: usize = 12_000;
/// Likewise for frames.
const MAX_FRAMES: usize = 256;
/// Centres are moved by this many voxels, so that one on a face counts for one tetrahedron.
const NUDGE: DVec3 = DVec3::new(1.3e-5, 2.9e-5, 4.7e-5);
const HELD_ONCE: [u8; 3] = [0xaa; 3];
pub(crate) const MISSED: [u8; 3] = [0xff, 0x30, 0x30];
pub(crate) const HELD_TWICE: [u8; 3] = [0xf5, 0xd8, 0x36];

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
    /// Of the tetrahedra, those that are inside out in the worst frame.
    pub flipped: f64,
    /// The number of that frame.
    pub worst_frame: i64,
    /// Whether the voxels were only sampled, as there are many.
    pub is_sampled: bool,
}

/// One level's tetrahedra in that level's voxel indices, each as the map to its barycentric coordinates.
struct Locator(RTree<GeomWithData<Rectangle<[f64; 3]>, DAffine3>>);

impl Locator {
    fn new(cage: &Cage, layout: &Layout, mip_level: u32) -> Self {
        let level = &cage.levels[cage.level_for(mip_level)];
        let to_index = layout.world_from_index_at(mip_level).inverse();
        let item = |tet: &[u32; 4]| {
            let corners @ [a, b, c, d] =
                tet.map(|vertex| to_index.transform_point3(level.rest[vertex as usize]) - NUDGE);
            let weights = DAffine3::from_mat3_translation(DMat3::from_cols(b - a, c - a, d - a), a).inverse();
            weights
                .is_finite()
                .then(|| GeomWithData::new(Rectangle::from_aabb(envelope(Bounds::around(corners))), weights))
        };
        Self(RTree::bulk_load(cage.tet_meshes[level.tet_mesh].tets.iter().filter_map(item).collect()))
    }

    /// How many tetrahedra hold each voxel of a region.
    fn counts(&self, region: Region) -> Vec<u8> {
        let mut counts = vec![0_u8; region.count()];
        let whole = [region.min, region.end() - 1].map(|at| at.as_dvec3());
        for tet in self.0.locate_in_envelope_intersecting(envelope(Bounds::around(whole))) {
            let first = DVec3::from(tet.geom().lower()).max(whole[0]).ceil();
            let size = DVec3::from(tet.geom().upper()).min(whole[1]).floor() + 1.0 - first;
            for at in Region::new(0, first.as_uvec3(), size.as_uvec3()).voxels() {
                let weights = tet.data.transform_point3(at.as_dvec3());
                let count = &mut counts[region.offset(at)];
                *count = count.saturating_add(u8::from(weights.min_element() >= 0.0 && weights.element_sum() <= 1.0));
            }
        }
        counts
    }
}

impl Cage {
    pub fn check(&self, volume: &Volume, animation: &Animation) -> Result<Check> {
        let locator = Locator::new(self, volume.layout(), 0);
        let (bricks, is_sampled) = sampled_bricks(volume)?;
        let tallies = bricks.into_par_iter().map(|region| tally(volume, &locator, region));
        let [voxels, held, twice, visible, held_visible] =
            tallies.try_reduce(|| [0; 5], |a, b| Ok([0, 1, 2, 3, 4].map(|n| a[n] + b[n])))?;
        let lack = |held: u64, all: u64| (all - held) as f64 / all.max(1) as f64;

        let level = &self.levels[0];
        let frames = animation.frames();
        let shown: Vec<bool> = level.shown(volume).collect();
        let poses = (0..frames.len()).step_by(frames.len().div_ceil(MAX_FRAMES));
        let flips = poses.map(|pose| Ok((self.flipped(&shown, &animation.pose(pose)?), -frames[pose])));
        let (flipped, minus_frame) = flips.collect::<Result<Vec<_>>>()?.into_iter().max().unwrap_or_default();
        let tetrahedra = shown.iter().filter(|&&is_shown| is_shown).count();
        Ok(Check {
            cage: if self.lattice().is_some() { CageKind::Solid } else { CageKind::Shell },
            tetrahedra,
            covered: 1.0 - lack(held, voxels),
            covered_visible: 1.0 - lack(held_visible, visible),
            covered_twice: twice as f64 / voxels.max(1) as f64,
            flipped: flipped as f64 / tetrahedra.max(1) as f64,
            worst_frame: -minus_frame,
            is_sampled,
        })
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
fn sampled_bricks(volume: &Volume) -> Result<(Vec<Region>, bool)> {
    let layout = volume.layout();
    let mut keys = vec![BrickKey::root(volume.layout())];
    let mut is_sampled = false;
    let is_filled = |ranges: &[ValueRange]| ranges.iter().any(|&range| range != ValueRange::default());
    for _ in 0..layout.coarsest_level() {
        let test =
            |key: BrickKey| key.region_in(layout).map_or(Ok(false), |region| volume.with_ranges(region, is_filled));
        keys = crate::volume::children_where(&keys, test)?;
        is_sampled |= keys.len() > MAX_BRICKS;
        // An odd stride does not keep to one octant.
        keys = keys.iter().copied().step_by(keys.len().div_ceil(MAX_BRICKS) | 1).collect();
    }
    Ok((keys.into_iter().filter_map(|key| key.region_in(layout)).collect(), is_sampled))
}

/// A brick's voxels that are not empty, and those of them that are held, and held twice; those that show, and are held.
fn tally(volume: &Volume, locator: &Locator, brick: Region) -> Result<[u64; 5]> {
    let classifier = volume.classifier();
    let count = volume.layout().channels().len();
    let mut sums = [0; 5];
    let around =
        volume.layout().whole(0).clipped(brick.min.as_ivec3() - 1, glam::UVec3::splat(BRICK_SIDE + 2)).unwrap_or(brick);
    let values = volume.read(around)?;
    let voxel =
        |at: IVec3| around.clipped(at, glam::UVec3::ONE).map(|one| &values[around.offset(one.min) * count..][..count]);
    let is_solid = |at: IVec3| voxel(at).is_some_and(|voxel| classifier.amount(MatterKind::Surface, voxel) >= 0.5);
    for (at, holders) in brick.voxels().map(|at| at.as_ivec3()).zip(locator.counts(brick)) {
        let Some(values) = voxel(at).filter(|values| classifier.is_nonzero(values)) else { continue };
        let is_buried = IVec3::AXES.iter().all(|&step| is_solid(at + step) && is_solid(at - step));
        let shows = !is_buried && (is_solid(at) || classifier.amount(MatterKind::Medium, values) > 0.0);
        let facts = [true, holders > 0, holders > 1, shows, shows && holders > 0];
        sums.iter_mut().zip(facts).for_each(|(sum, fact)| *sum += u64::from(fact));
    }
    Ok(sums)
}

/// The matter of `volume` in the colours of [`View::Coverage`](crate::View::Coverage). Each mip level is judged by its
/// own cage.
pub(crate) fn coverage_volume(volume: &Volume, cage: Arc<Cage>) -> Result<Volume> {
    let source_layout = volume.layout();
    let mut channels = Channel::colored(ValueType::U8, &[]);
    channels.extend(
        [("coverage", Role::Coverage), ("density", Role::Density)]
            .map(|(name, role)| Channel::new(name, role, ValueType::F32)),
    );
    let layout = Layout::new(source_layout.size(), source_layout.world_from_index(), channels)?;
    let locators = (0..=source_layout.coarsest_level()).map(|_| OnceLock::new()).collect();
    Volume::from_source(Painted { volume: volume.clone(), cage, layout, locators })
}

struct Painted {
    volume: Volume,
    cage: Arc<Cage>,
    layout: Layout,
    locators: Vec<OnceLock<Locator>>,
}

impl BrickSource for Painted {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        let holds = self
            .volume
            .with_ranges(region, |found| MatterKind::BOTH.map(|kind| self.volume.classifier().may_hold(kind, found)))?;
        let most = [255.0; 3].into_iter().chain(holds.map(f32::from));
        ranges.iter_mut().zip(most).for_each(|(range, max)| range.max = max);
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let locator =
            self.locators[region.level as usize].get_or_init(|| Locator::new(&self.cage, &self.layout, region.level));
        let (stored, classifier) = (self.volume.read(region)?, self.volume.classifier());
        let voxels = stored.chunks_exact(self.volume.layout().channels().len()).zip(locator.counts(region));
        for (painted, (voxel, holders)) in values.as_chunks_mut().0.iter_mut().zip(voxels) {
            let [r, g, b] = [MISSED, HELD_ONCE, HELD_TWICE][usize::from(holders.min(2))].map(f32::from);
            *painted =
                [r, g, b, classifier.amount(MatterKind::Surface, voxel), classifier.amount(MatterKind::Medium, voxel)];
        }
        Ok(())
    }
}
