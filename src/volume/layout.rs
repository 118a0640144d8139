//! The shape of a volume: its size, its place in the world, its channels and its mip levels.

use std::sync::Arc;

use glam::{DAffine3, DVec3, IVec3, UVec3};

use super::{BRICK_SIDE, BrickKey, Channel, Meaning, Region, Role, Space, is_heat_name};
use crate::{Bounds, Error, Result};

/// The most voxels along one side.
pub(crate) const MAX_SIDE: u32 = 65_536;
/// The most channels in one volume.
pub(crate) const MAX_CHANNELS: usize = 64;

/// A volume's size, place and channels.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    size: UVec3,
    world_from_index: DAffine3,
    channels: Vec<Channel>,
    meaning: Arc<Meaning>,
}

impl Layout {
    /// Describes `size` voxels, of which voxel (i, j, k) has its centre at `world_from_index` times (i, j, k).
    ///
    /// # Errors
    /// A side is 0 or above 65,536, the transform cannot be inverted, or the channels give nothing to draw.
    pub fn new(size: UVec3, world_from_index: DAffine3, channels: Vec<Channel>) -> Result<Self> {
        if size.min_element() == 0 || size.max_element() > MAX_SIDE {
            return Err(Error::input(
                format!("the volume is {} × {} × {} voxels", size.x, size.y, size.z),
                format!("crop or resample it to between 1 and {MAX_SIDE} voxels a side"),
            ));
        }
        let axes = world_from_index.matrix3;
        let box_volume = axes.x_axis.length() * axes.y_axis.length() * axes.z_axis.length();
        let invertible = axes.determinant().abs() > 1e-6 * box_volume && world_from_index.inverse().is_finite();
        if !invertible {
            return Err(Error::input(
                format!("the voxel axes {axes} and origin {} do not span space", world_from_index.translation),
                "give three finite, independent axes and a finite origin",
            ));
        }
        let layout = Self { size, world_from_index, channels, meaning: Arc::default() };
        layout.check_channels()?;
        Ok(layout)
    }

    fn check_channels(&self) -> Result<()> {
        let has = |role| self.find(role).is_some();
        let channels = &self.channels;
        let cause = if channels.len() > MAX_CHANNELS {
            format!("the volume has {} channels, and the limit is {MAX_CHANNELS}", channels.len())
        } else if let Some(n) = (0..channels.len()).find(|&n| channels[..n].iter().any(|c| c.name == channels[n].name))
        {
            format!("two channels are named {:?}", channels[n].name)
        } else if ![Role::Alpha, Role::Coverage, Role::Density, Role::Scalar, Role::Label].into_iter().any(has) {
            "no channel says where the matter is".to_owned()
        } else if channels.iter().any(|channel| channel.role.is_hidden()) {
            "a channel has a role that only a file's may have".to_owned()
        } else if has(Role::Alpha) && (has(Role::Coverage) || has(Role::Density)) {
            "an alpha channel stands beside coverage or density".to_owned()
        } else if has(Role::Red) != has(Role::Green) || has(Role::Red) != has(Role::Blue) {
            "the colour lacks red, green or blue".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::input(
            cause,
            "use distinct names, a whole colour or none, and either alpha, or coverage and density, or a scalar or a label",
        ))
    }

    /// The number of voxels along each axis.
    pub fn size(&self) -> UVec3 {
        self.size
    }

    /// Takes (i, j, k) to the centre of that voxel.
    pub fn world_from_index(&self) -> DAffine3 {
        self.world_from_index
    }

    /// The channels, in the order of a voxel's values.
    pub fn channels(&self) -> &[Channel] {
        &self.channels
    }

    /// The coarsest mip level. It has at most 7 voxels a side, so one brick holds it with its filter border.
    pub fn coarsest_level(&self) -> u32 {
        self.size.max_element().div_ceil(BRICK_SIDE - 1).next_power_of_two().ilog2()
    }

    /// The number of voxels along each axis of a mip level. Each level halves the one before, rounding up.
    pub fn size_at(&self, level: u32) -> UVec3 {
        self.size.map(|side| side.div_ceil(1 << level))
    }

    /// Takes (i, j, k) to the centre of that voxel of a mip level.
    pub fn world_from_index_at(&self, level: u32) -> DAffine3 {
        let scale = f64::from(1 << level);
        self.world_from_index
            * DAffine3::from_translation(DVec3::splat(0.5 * (scale - 1.0)))
            * DAffine3::from_scale(DVec3::splat(scale))
    }

    /// The length of the shortest voxel edge, in world units.
    pub fn voxel_edge(&self) -> f64 {
        let axes = self.world_from_index.matrix3;
        axes.x_axis.length().min(axes.y_axis.length()).min(axes.z_axis.length())
    }

    /// The length of the longest edge of a voxel of a mip level.
    pub(crate) fn longest_edge_at(&self, level: u32) -> f64 {
        let axes = self.world_from_index_at(level).matrix3;
        axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length())
    }

    /// A scan's anatomical directions of x, y and z: `RAS`, `LAS` or `LPS`.
    pub fn space(&self) -> Option<&'static str> {
        self.meaning.space.map(Space::name)
    }

    /// The length of a world unit in millimetres, if its file states one. A scan that states none is in millimetres.
    pub fn millimetres(&self) -> Option<f64> {
        self.meaning.millimetres()
    }

    /// The direction that is up by the custom of the volume's format: +Z for MagicaVoxel and scans, and else +Y.
    pub fn up(&self) -> DVec3 {
        if self.meaning.z_up || self.meaning.space.is_some() { DVec3::Z } else { DVec3::Y }
    }

    /// The direction that the model faces by that custom.
    pub fn front(&self) -> DVec3 {
        match self.meaning.space {
            Some(Space::Ras | Space::Las) => DVec3::Y,
            _ => DVec3::X.cross(self.up()),
        }
    }

    /// The side that is called right by that custom: the patient's in a scan, and else +X.
    pub fn right(&self) -> DVec3 {
        self.meaning.space.map_or(DVec3::X, |space| Space::Ras.to(space).transform_vector3(DVec3::X))
    }

    pub(crate) fn with_meaning(self, mut meaning: Meaning) -> Self {
        meaning.palette.sort_by_key(|swatch| swatch.label);
        Self { meaning: Arc::new(meaning), ..self }
    }

    pub(crate) fn meaning(&self) -> &Arc<Meaning> {
        &self.meaning
    }

    /// The same grid and meaning with channels that need not be fit for drawing.
    pub(crate) fn with_channels(&self, channels: Vec<Channel>) -> Self {
        Self { channels, ..self.clone() }
    }

    /// The same layout with labels for its scalars.
    pub(crate) fn with_labels(mut self) -> Self {
        let scalars = self.channels.iter_mut().filter(|channel| channel.role == Role::Scalar);
        scalars.for_each(|channel| channel.role = Role::Label);
        self
    }

    /// The world box around a region's voxels.
    pub(crate) fn bounds_of(&self, region: Region) -> Bounds {
        Bounds { min: region.min.as_dvec3() - 0.5, max: region.end().as_dvec3() - 0.5 }
            .transformed(&self.world_from_index_at(region.level))
    }

    /// All the voxels of a level.
    pub(crate) fn whole(&self, level: u32) -> Region {
        Region::new(level, UVec3::ZERO, self.size_at(level))
    }

    /// The voxels whose centres lie in a box of indices, as a region of a level that holds them in a few bricks.
    pub(crate) fn coarsely(&self, indices: Bounds) -> Option<Region> {
        let first = indices.min.ceil().max(DVec3::ZERO);
        let last = indices.max.floor().min(self.size.as_dvec3() - 1.0);
        first.cmple(last).all().then(|| {
            let (first, last) = (first.as_uvec3(), last.as_uvec3());
            let level = ((last - first).max_element() / (2 * BRICK_SIDE)).max(1).ilog2().min(self.coarsest_level());
            Region::new(level, first >> level, (last >> level) + 1 - (first >> level))
        })
    }

    /// The position of the scalar that is named as a temperature or a flame.
    pub(crate) fn heat_channel(&self) -> Option<usize> {
        self.channels.iter().position(|channel| channel.role == Role::Scalar && is_heat_name(&channel.name))
    }

    /// The position of the first channel with a role.
    pub(crate) fn find(&self, role: Role) -> Option<usize> {
        self.channels.iter().position(|channel| channel.role == role)
    }
}

impl BrickKey {
    pub fn root(layout: &Layout) -> Self {
        Self { level: layout.coarsest_level(), at: UVec3::ZERO }
    }

    /// The brick's voxels that lie inside the volume.
    pub fn region_in(self, layout: &Layout) -> Option<Region> {
        self.region().clipped(IVec3::ZERO, layout.size_at(self.level))
    }
}
