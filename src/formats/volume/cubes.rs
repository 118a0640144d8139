//! Gathers voxel art: single voxels with a palette index each, in any order.

use glam::{DAffine3, I64Vec3, IVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::volume::{BRICK_SIDE, BRICK_VOXELS, BrickKey, Kind, Meaning, VolumeBuilder};
use crate::{Channel, Error, Layout, Result, Role, ValueType, Volume};

/// They take 2 GiB.
const MAX_BRICKS: usize = 1 << 22;
/// So many are packed at a time, and then freed.
const BATCH: usize = 1 << 14;

pub(super) struct Cubes {
    layout: Layout,
    bricks: FxHashMap<BrickKey, Box<[u8; BRICK_VOXELS]>>,
}

impl Cubes {
    /// Room for the cells from `first` to `last`. `world_from_cell` takes a cell's number to its centre.
    pub fn new([first, last]: [IVec3; 2], world_from_cell: DAffine3, name: &str, meaning: Meaning) -> Result<Self> {
        let size = (last.as_i64vec3() - first.as_i64vec3() + 1).min(I64Vec3::splat(u32::MAX.into())).as_uvec3();
        let place = world_from_cell * DAffine3::from_translation(first.as_dvec3());
        let layout = Layout::new(size, place, vec![Channel::new(name, Role::Label, ValueType::U8)])?;
        let meaning = Meaning { kind: Kind::Blocks, first_index: first.into(), ..meaning };
        Ok(Self { layout: layout.with_meaning(meaning), bricks: FxHashMap::default() })
    }

    /// Refuses cells that lie in too many bricks, before any takes memory.
    pub fn check_room(&self, cells: impl Iterator<Item = IVec3>) -> Result<()> {
        let mut keys = FxHashSet::default();
        for cell in cells {
            if keys.insert(self.voxel(cell) / BRICK_SIDE) && keys.len() > MAX_BRICKS {
                let cause = format!("its voxels lie in more than the limit of {MAX_BRICKS} bricks of 8³");
                return Err(Error::input(cause, "hide or remove some objects, or place copies with a scene file"));
            }
        }
        Ok(())
    }

    fn voxel(&self, cell: IVec3) -> UVec3 {
        (cell - IVec3::from(self.layout.meaning().first_index)).as_uvec3()
    }

    pub fn set(&mut self, cell: IVec3, index: u8) {
        let voxel = self.voxel(cell);
        let key = BrickKey { level: 0, at: voxel / BRICK_SIDE };
        self.bricks.entry(key).or_insert_with(|| Box::new([0; BRICK_VOXELS]))[key.region().offset(voxel)] = index;
    }

    pub fn finish(self) -> Result<Volume> {
        let mut builder = VolumeBuilder::new(self.layout);
        let mut left = self.bricks.into_iter();
        while left.len() > 0 {
            let batch: FxHashMap<_, _> = left.by_ref().take(BATCH).collect();
            builder.add_bricks(batch.par_iter().map(|(&key, _)| key), |region, values| {
                let key = BrickKey { level: 0, at: region.min / BRICK_SIDE };
                let brick = &batch[&key];
                region.voxels().zip(values).for_each(|(at, value)| *value = brick[key.region().offset(at)].into());
                Ok(())
            })?;
        }
        builder.finish()
    }
}
