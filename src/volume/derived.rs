//! Volumes that show another's voxels elsewhere: moved as a whole, or repeated side by side.

use glam::{DAffine3, DVec3, UVec3};

use super::{Kind, Meaning, Space};
use crate::{BrickSource, Error, Layout, Region, Result, Role, ValueRange, Volume};

/// The most voxels in a volume that is tiled.
const MAX_TILE_VOXELS: usize = 1 << 24;

impl Volume {
    /// The same voxels and look in another space.
    pub(crate) fn moved(&self, new_from_old: DAffine3) -> Result<Self> {
        let old = self.layout();
        let scale = new_from_old.matrix3.determinant().abs().cbrt();
        let mut meaning = (**old.meaning()).clone();
        let turn = new_from_old.matrix3 / scale;
        let turned = |old: Space| Space::ALL.into_iter().find(|&new| old.to(new).matrix3.abs_diff_eq(turn, 1e-6));
        meaning.z_up = (new_from_old.matrix3 * old.up()).abs().max_position() == 2;
        meaning.space = meaning.space.and_then(turned);
        let mut distances = None;
        if let Kind::LevelSet { background } = &mut meaning.kind {
            *background *= scale as f32;
            meaning.background.clear();
            distances = old.find(Role::Scalar).map(|index| (index, scale as f32));
        }
        let layout = Layout::new(old.size(), new_from_old * old.world_from_index(), old.channels().to_vec())?;
        let moved = Self::plain(Moved { volume: self.clone(), layout: layout.with_meaning(meaning), distances })?;
        Self { survey: self.survey.clone(), ..moved }
            .with_exact(self.exact().filter(|_| distances.is_none()).cloned())
            .with_contours(self.contours().cloned())
            .with_frames_of(self, move |frame| frame.moved(new_from_old))
            .with_appearance(&self.appearance)
    }
}

struct Moved {
    volume: Volume,
    layout: Layout,
    /// The channel of a level set's distances, and what they are multiplied by.
    distances: Option<(usize, f32)>,
}

impl BrickSource for Moved {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        self.volume.source.ranges(region, ranges)?;
        if let Some((index, scale)) = self.distances {
            ranges[index] = ValueRange { min: ranges[index].min * scale, max: ranges[index].max * scale };
        }
        Ok(())
    }

    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        self.volume.source.read(region, values)?;
        if let Some((index, scale)) = self.distances {
            values.iter_mut().skip(index).step_by(self.layout.channels().len()).for_each(|distance| *distance *= scale);
        }
        Ok(())
    }

    fn has_complete_mips(&self) -> bool {
        self.volume.source.has_complete_mips()
    }
}

/// A small volume in memory, with its axes turned so that z is up.
pub(crate) struct Tiles {
    tile: Layout,
    /// For x, y and z, the volume's own axis, and whether that runs the other way.
    axes: [(usize, bool); 3],
    /// Every level's values.
    levels: Vec<Vec<f32>>,
    /// For each height, the channels' ranges.
    heights: Vec<Vec<ValueRange>>,
}

impl Tiles {
    pub fn new(volume: &Volume) -> Result<Self> {
        let tile = volume.layout().clone();
        if tile.whole(0).count() > MAX_TILE_VOXELS {
            let cause = format!(
                "the volume has {} voxels, and the limit for a tile is {MAX_TILE_VOXELS}",
                tile.whole(0).count()
            );
            return Err(Error::input(cause, "crop or resample it, or leave out `mapping: uv`"));
        }
        let rises = tile.world_from_index().matrix3.transpose() * tile.up();
        let up = rises.abs().max_position();
        let [u, v] = [[1, 2], [0, 2], [0, 1]][up];
        // The turn must not mirror.
        let axes = [(u, false), (v, (up == 1) != (rises[up] < 0.0)), (up, rises[up] < 0.0)];
        let levels: Vec<_> =
            (0..=tile.coarsest_level()).map(|level| volume.read(tile.whole(level))).collect::<Result<_>>()?;
        let mut heights = vec![vec![ValueRange::NONE; tile.channels().len()]; tile.size()[up] as usize];
        for (at, voxel) in tile.whole(0).voxels().zip(levels[0].chunks_exact(tile.channels().len())) {
            let height = if axes[2].1 { tile.size()[up] - 1 - at[up] } else { at[up] };
            heights[height as usize]
                .iter_mut()
                .zip(voxel)
                .for_each(|(range, &value)| *range = range.union(ValueRange::only(value)));
        }
        Ok(Self { tile, axes, levels, heights })
    }

    pub fn size(&self) -> UVec3 {
        self.axes.map(|(axis, _)| self.tile.size()[axis]).into()
    }

    /// The lengths of a voxel.
    pub fn edges(&self) -> DVec3 {
        self.axes.map(|(axis, _)| self.tile.world_from_index().matrix3.col(axis).length()).into()
    }

    /// Tiles along x and y, all over `layout`.
    pub fn repeated(self, layout: Layout) -> Result<Volume> {
        let meaning = Meaning { z_up: false, space: None, ..(**self.tile.meaning()).clone() };
        Volume::plain(Repeated { tiles: self, layout: layout.with_meaning(meaning) })
    }
}

struct Repeated {
    tiles: Tiles,
    layout: Layout,
}

impl BrickSource for Repeated {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn ranges(&self, region: Region, ranges: &mut [ValueRange]) -> Result<()> {
        // The tile's own coarse voxels may lie up to one of them higher or lower.
        let spare = u32::from(region.level > 0);
        let [low, high] =
            [region.min.z.saturating_sub(spare), region.end().z + spare].map(|z| (z as usize) << region.level);
        ranges.fill(ValueRange::NONE);
        self.tiles.heights.iter().take(high).skip(low).for_each(|row| ValueRange::widen(ranges, Some(row)));
        // A coarse voxel at the tile's edge is thinned by the air beyond it.
        if region.level > 0 && self.layout.find(Role::Scalar).is_none() {
            ValueRange::widen(ranges, None);
        }
        Ok(())
    }

    /// A coarse voxel takes the tile's own coarse voxel under its middle.
    fn read(&self, region: Region, values: &mut [f32]) -> Result<()> {
        let Tiles { tile, axes, levels, .. } = &self.tiles;
        let size = self.tiles.size();
        let level = region.level.min(tile.coarsest_level());
        let count = tile.channels().len();
        for (at, voxel) in region.voxels().zip(values.chunks_exact_mut(count)) {
            let middle = (at << region.level) + (1 << region.level) / 2;
            let within = (middle % size).with_z(middle.z.min(size.z - 1));
            let mut index = UVec3::ZERO;
            for (n, &(axis, is_reversed)) in axes.iter().enumerate() {
                index[axis] = if is_reversed { size[n] - 1 - within[n] } else { within[n] };
            }
            voxel.copy_from_slice(&levels[level as usize][tile.whole(level).offset(index >> level) * count..][..count]);
        }
        Ok(())
    }
}
