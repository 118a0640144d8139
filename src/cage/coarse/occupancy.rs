//! Which voxels of one mip level lie within the model.

use glam::{DAffine3, DVec3, IVec3, UVec3};
use rayon::prelude::*;

use crate::volume::{BrickKey, Cells, MatterKind, children_where, corner};
use crate::{Region, Result, Volume};

/// The level has at most this many voxels, and this many bricks with matter.
const MAX_VOXELS: usize = 1 << 25;
const MAX_BRICKS: usize = 6000;
/// A medium counts from this share of its greatest opacity, which takes in a scan's faint skin.
const FAINTEST: f32 = 0.001;

fn bricks_below(volume: &Volume, keys: &[BrickKey]) -> Result<Vec<BrickKey>> {
    children_where(keys, |key| Cells { volume, key }.may_hold(&MatterKind::BOTH))
}

pub fn finest_level(volume: &Volume) -> Result<u32> {
    let mut keys = vec![BrickKey::root(volume.layout())];
    for level in (0..volume.layout().coarsest_level()).rev() {
        keys = bricks_below(volume, &keys)?;
        if keys.len() > MAX_BRICKS || volume.layout().whole(level).count() > MAX_VOXELS {
            return Ok(level + 1);
        }
    }
    Ok(0)
}

pub struct Occupancy {
    /// The level's voxels, with an empty one on every side.
    region: Region,
    pub world_from_index: DAffine3,
    is_inside: Vec<bool>,
}

impl Occupancy {
    pub fn new(volume: &Volume, level: u32) -> Result<Self> {
        let layout = volume.layout();
        let classifier = volume.classifier();
        let mut keys = vec![BrickKey::root(volume.layout())];
        for _ in level..layout.coarsest_level() {
            keys = bricks_below(volume, &keys)?;
        }
        let amount = |voxel: &[f32]| {
            f32::from(classifier.amount(MatterKind::Surface, voxel) >= 0.5)
                .max(classifier.amount(MatterKind::Medium, voxel))
        };
        let amounts = |brick: Region| {
            Ok((brick, volume.read(brick)?.chunks_exact(layout.channels().len()).map(amount).collect()))
        };
        let bricks: Vec<(Region, Vec<f32>)> =
            keys.par_iter().filter_map(|key| key.region_in(layout)).map(amounts).collect::<Result<_>>()?;
        let least = FAINTEST * bricks.iter().flat_map(|(_, amounts)| amounts).fold(0.0_f32, |a, &b| a.max(b));

        let region = Region::new(0, UVec3::ZERO, layout.size_at(level) + 2);
        let mut is_matter = vec![false; region.count()];
        for (brick, amounts) in bricks {
            brick.voxels().zip(amounts).for_each(|(at, amount)| is_matter[region.offset(at + 1)] = amount > least);
        }
        let world_from_index = layout.world_from_index_at(level) * DAffine3::from_translation(DVec3::NEG_ONE);
        Ok(Self { region, world_from_index, is_inside: enclosed(region, &is_matter) })
    }

    /// The first corner of each cube of eight voxels that are not all alike, and which of those are inside.
    pub fn cut_cubes(&self) -> Vec<(UVec3, [bool; 8])> {
        let size = self.region.size;
        let offsets: [usize; 8] = std::array::from_fn(|n| self.region.offset(corner(n)));
        let in_row = |start: UVec3| {
            let row = &self.is_inside[self.region.offset(start)..];
            let cubes = (0..size.x - 1).map(move |x| (start.with_x(x), offsets.map(|offset| row[x as usize + offset])));
            cubes.filter(|(_, inside)| *inside != [inside[0]; 8])
        };
        let rows: Vec<UVec3> = Region::new(0, UVec3::ZERO, size - 1).rows().collect();
        rows.into_par_iter().flat_map_iter(in_row).collect()
    }
}

/// All that air from outside cannot reach.
fn enclosed(region: Region, is_matter: &[bool]) -> Vec<bool> {
    let mut is_inside = vec![true; is_matter.len()];
    let mut front = std::collections::VecDeque::from([IVec3::ZERO]);
    is_inside[0] = false;
    while let Some(at) = front.pop_front() {
        for next in IVec3::AXES.into_iter().flat_map(|step| [at + step, at - step]) {
            let offset = next.as_uvec3().cmplt(region.size).all().then(|| region.offset(next.as_uvec3()));
            if let Some(offset) = offset.filter(|&offset| is_inside[offset] && !is_matter[offset]) {
                is_inside[offset] = false;
                front.push_back(next);
            }
        }
    }
    is_inside
}
