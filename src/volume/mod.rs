//! Voxel volumes: sparse octrees of 8³ bricks with a mip level for each tree level.
//!
//! A [`Volume`] never changes. Everything reads it through a [`BrickSource`], a region at a time,
//! so it may be far larger than memory.

mod brick;
mod cells;
mod census;
mod channel;
pub(crate) mod contours;
mod derived;
mod evidence;
pub(crate) mod exact;
mod gather;
mod joined;
mod labels;
mod layout;
mod look;
mod meaning;
mod memory;
mod mip;
mod missing;
mod number;
mod overlaps;
mod plane;
mod region;
mod series;
mod source;
mod spool;
pub(crate) mod voxelize;

use std::fmt;
use std::sync::Arc;

use glam::{IVec3, UVec3};
use rayon::prelude::*;

pub(crate) use brick::{Brick, BrickView};
pub(crate) use cells::{AROUND, AROUND_SIDE, CORNER_SIDE, CORNERS, CellSet, Cells, Corners, Cube, corner_rows};
pub use census::Census;
pub(crate) use census::Tally;
pub use channel::{Channel, Role, ValueRange, ValueType};
pub(crate) use channel::{HEAT_NAMES, is_heat_name};
pub(crate) use derived::Tiles;
pub use layout::Layout;
pub(crate) use layout::{MAX_CHANNELS, MAX_SIDE};
pub use look::{Appearance, Style, TransferFunction, Window};
pub(crate) use look::{Classifier, GradientOpacity, Material, MatterKind, Projection, label_color};
pub(crate) use meaning::{Kind, Meaning, Space, Stored, Swatch, Variance, Vector};
pub(crate) use memory::{VolumeBuilder, read_brick};
pub(crate) use mip::downsample;
pub(crate) use missing::{MIN_HOUNSFIELD, Missing, NO_VALUE};
pub(crate) use number::{Number, Sample};
pub(crate) use plane::nearest_byte;
pub use region::Region;
pub(crate) use region::{BRICK_SIDE, BRICK_VOXELS, BrickKey, corner};
pub(crate) use series::Frames;
pub use source::BrickSource;

use self::look::Survey;
use self::voxelize::VoxelizedSurface;
use crate::{Bounds, Error, Result};

/// A voxel volume with its mips. Clones share the voxels.
#[derive(Clone)]
pub struct Volume {
    source: Arc<dyn BrickSource>,
    /// Each channel's, over the whole volume.
    ranges: Arc<[ValueRange]>,
    appearance: Appearance,
    /// That appearance, worked out.
    classifier: Classifier,
    /// Of the channel that a style shows, once the volume has had a look.
    survey: Option<Arc<Survey>>,
    /// The answer to [`Volume::census`], if the volume's file records it.
    census: Option<Census>,
    /// The volume that this is a pose of. All its poses get one palette from it.
    rest_pose: Option<Arc<Self>>,
    exact: Option<Arc<Self>>,
    number_source: Option<exact::NumberSource>,
    contours: Option<Arc<Self>>,
    /// Whether a renderer is to make its surface smoother than its voxels.
    is_smoothed: bool,
    /// The rig's surface that the voxels were made from, if that is known.
    rig_surface: Option<Arc<VoxelizedSurface>>,
    /// Its frames, if it changes with time.
    series: Option<Arc<series::Series>>,
}

impl Volume {
    /// A volume that asks `source` for voxels whenever it needs them.
    ///
    /// # Errors
    /// The source could not be read.
    pub fn from_source(source: impl BrickSource + 'static) -> Result<Self> {
        Self::plain(source)?.with_appearance(&Appearance::default())
    }

    /// A volume that is good for being saved, but has no transfer function.
    pub(crate) fn plain(source: impl BrickSource + 'static) -> Result<Self> {
        Self::sharing(Arc::new(source))
    }

    fn sharing(source: Arc<dyn BrickSource>) -> Result<Self> {
        let layout = source.layout();
        let mut ranges = vec![ValueRange::default(); layout.channels().len()];
        source.ranges(layout.whole(layout.coarsest_level()), &mut ranges)?;
        Ok(Self {
            classifier: Classifier::plain(layout),
            source,
            ranges: ranges.into(),
            appearance: Appearance::default(),
            survey: None,
            census: None,
            rest_pose: None,
            exact: None,
            number_source: None,
            contours: None,
            is_smoothed: false,
            rig_surface: None,
            series: None,
        })
    }

    /// Some of its voxels, with its look. Only pictures and cages can use that.
    pub(crate) fn showing(&self, source: Arc<dyn BrickSource>) -> Self {
        Self { source, census: None, exact: None, number_source: None, ..self.clone() }
    }

    pub(crate) fn rig_surface(&self) -> Option<&Arc<VoxelizedSurface>> {
        self.rig_surface.as_ref()
    }

    pub(crate) fn with_rig_surface(self, surface: Option<Arc<VoxelizedSurface>>) -> Self {
        Self { rig_surface: surface, ..self }
    }

    /// A volume in memory. `fill` is called once for every voxel, with its index and its zeroed values.
    ///
    /// # Errors
    /// None at present; a later release may refuse a volume that does not fit in memory.
    pub fn from_fn(layout: Layout, fill: impl Fn(UVec3, &mut [f32]) + Sync) -> Result<Self> {
        let (count, slices) = (layout.channels().len(), layout.size().z);
        let mut builder = VolumeBuilder::new(layout);
        for first_slice in (0..slices).step_by(BRICK_SIDE as usize) {
            builder.add_slab(first_slice, |region, values| {
                region.voxels().zip(values.chunks_mut(count)).for_each(|(index, voxel)| fill(index, voxel));
                Ok(())
            })?;
        }
        builder.finish()
    }

    /// A copy in memory, with mips made from the finest level.
    ///
    /// # Errors
    /// The source could not be read.
    pub fn to_memory(&self) -> Result<Self> {
        let exact = self.exact().map(Self::copied).transpose()?;
        let contours = self.contours().map(Self::copied).transpose()?;
        let copy = self.copied()?.with_exact(exact).with_contours(contours);
        copy.with_frames_of(self, |frame| Ok(frame.clone())).with_appearance(&self.appearance)
    }

    fn copied(&self) -> Result<Self> {
        let mut builder = VolumeBuilder::new(self.layout().clone());
        builder.add_copy(self)?;
        builder.finish()
    }

    /// The size, place and channels.
    pub fn layout(&self) -> &Layout {
        self.source.layout()
    }

    /// The values of a region, in the order of [`Region::voxels`], each voxel's channels together.
    ///
    /// # Errors
    /// The region does not lie inside the volume, or the source could not be read.
    pub fn read(&self, region: Region) -> Result<Vec<f32>> {
        let layout = self.layout();
        let inside = region.level <= layout.coarsest_level()
            && region.size.min_element() > 0
            && region.min.saturating_add(region.size).cmple(layout.size_at(region.level)).all();
        if !inside {
            return Err(Error::input(format!("{region:?} is not inside the volume"), "clip it to `Layout::size_at`"));
        }
        let mut values = vec![0.0; region.count() * layout.channels().len()];
        self.source.read(region, &mut values)?;
        Ok(values)
    }

    fn read_channel(&self, region: Region, channel: usize) -> Result<Vec<f32>> {
        Ok(self.read(region)?.into_iter().skip(channel).step_by(self.layout().channels().len()).collect())
    }

    /// Counts the non-zero voxels. This reads the whole finest level, unless a `.svx` file records the answer.
    ///
    /// # Errors
    /// The source could not be read.
    pub fn census(&self) -> Result<Census> {
        if let Some(recorded) = self.census {
            return Ok(recorded);
        }
        let (layout, parts) = (self.layout(), self.nonzero_parts()?);
        let regions = parts.varied.into_par_iter().filter_map(|key| key.region_in(layout));
        let tallies = regions.map(|region| Ok(Tally::of_values(&self.classifier, region, &self.read(region)?)));
        let varied = tallies.try_reduce(Tally::default, |a, b| Ok::<_, Error>(a + b))?;
        let counted = parts.uniform.iter().filter(|(_, voxel)| self.classifier.is_nonzero(voxel));
        let regions = counted.filter_map(|(key, _)| key.region_at(0).clipped(IVec3::ZERO, layout.size()));
        Ok(regions.map(Tally::of_all).fold(varied, |a, b| a + b).census(layout))
    }

    /// The same volume, with the census that its file records.
    pub(crate) fn with_census(self, census: Option<Census>) -> Self {
        Self { census, ..self }
    }

    pub(crate) fn posed_from(self, rest: &Self) -> Self {
        Self { rest_pose: Some(Arc::new(rest.clone())), ..self }
    }

    pub(crate) fn rest_pose(&self) -> &Self {
        self.rest_pose.as_deref().unwrap_or(self)
    }

    pub(crate) fn source(&self) -> &dyn BrickSource {
        &*self.source
    }

    pub(crate) fn classifier(&self) -> &Classifier {
        &self.classifier
    }

    /// Whether the renderer's bricks of one serve the other. A scalar's depend only on its gradient opacity and fire.
    pub(crate) fn has_same_bricks(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|volume| &volume.classifier);
        let are_alike_scalars = ours.scalar_channel().and(theirs.scalar_channel()).is_some()
            && ours.gradient_opacity() == theirs.gradient_opacity()
            && ours.fire() == theirs.fire();
        Arc::ptr_eq(&self.source, &other.source)
            && self.series.as_ref().map(Arc::as_ptr) == other.series.as_ref().map(Arc::as_ptr)
            && self.has_shape_bricks() == other.has_shape_bricks()
            && (are_alike_scalars || self.appearance == other.appearance)
    }

    /// Bounds the scalar that is drawn, under any look and in any frame, from the channels' ranges.
    pub(crate) fn scalar_bound(&self, ranges: &[ValueRange]) -> ValueRange {
        let may_differ = self.series.is_some() || self.layout().heat_channel().is_some();
        match may_differ && ranges.iter().any(|&range| range != ValueRange::default()) {
            true => ValueRange::ANY,
            false => self.classifier.scalar_range(ranges),
        }
    }

    /// See [`BrickSource::has_complete_mips`]. The mean of a scalar may round to one that looks clear.
    pub(crate) fn has_complete_mips(&self) -> bool {
        self.source.has_complete_mips() && !self.classifier.is_transfer()
    }

    /// Applies `test` to the channels' ranges over a region.
    pub(crate) fn with_ranges<T>(&self, region: Region, test: impl FnOnce(&[ValueRange]) -> T) -> Result<T> {
        let ranges = &mut [ValueRange::default(); MAX_CHANNELS][..self.layout().channels().len()];
        self.source.ranges(region, ranges)?;
        Ok(test(ranges))
    }

    pub(crate) fn may_be_nonzero(&self, region: Region) -> Result<bool> {
        self.with_ranges(region, |ranges| ranges.iter().any(|&range| range != ValueRange::default()))
    }

    /// All that can hold a value other than 0, as far as the ranges tell.
    pub(crate) fn nonzero_parts(&self) -> Result<Parts> {
        let layout = self.layout();
        let mut parts = Parts { uniform: Vec::new(), varied: vec![BrickKey::root(layout)] };
        for _ in 0..layout.coarsest_level() {
            let children = parts.varied.par_iter().flat_map_iter(|parent| parent.children());
            let inside = children.filter_map(|key| Some((key, key.region_in(layout)?)));
            let children: Vec<_> =
                inside.map(|(key, region)| Ok((key, self.only_voxel(region)?))).collect::<Result<_>>()?;
            parts.varied.clear();
            for (key, voxel) in children {
                match voxel {
                    Some(voxel) if plane::is_zero(&voxel) => {}
                    Some(voxel) => parts.uniform.push((key, voxel)),
                    None => parts.varied.push(key),
                }
            }
        }
        Ok(parts)
    }

    /// Boxes of indices around all that is not 0. A large volume gets coarse ones.
    pub(crate) fn nonzero_boxes(&self) -> Result<Vec<Bounds>> {
        const MAX_PARENTS: usize = 20_000;
        let layout = self.layout();
        let mut keys = vec![BrickKey::root(self.layout())];
        while keys.first().is_some_and(|key| key.level > 0) && keys.len() <= MAX_PARENTS {
            keys = children_where(&keys, |key| key.region_in(layout).map_or(Ok(false), |at| self.may_be_nonzero(at)))?;
        }
        let regions = keys.iter().filter_map(|key| key.region_at(0).clipped(IVec3::ZERO, layout.size()));
        Ok(regions
            .map(|region| Bounds { min: region.min.as_dvec3() - 0.5, max: region.end().as_dvec3() - 0.5 })
            .collect())
    }

    /// The values of every voxel of a region, if its ranges show them to be the same.
    pub(crate) fn only_voxel(&self, region: Region) -> Result<Option<Vec<f32>>> {
        self.with_ranges(region, |ranges| {
            ranges.iter().all(|range| range.is_single()).then(|| ranges.iter().map(|range| range.min).collect())
        })
    }
}

/// The finest level of a volume, less its zeros.
pub(crate) struct Parts {
    /// Nodes of any level, each with the one voxel that fills it.
    pub uniform: Vec<(BrickKey, Vec<f32>)>,
    /// Bricks of the finest level that have to be read.
    pub varied: Vec<BrickKey>,
}

/// The children of `parents` that pass a test, in order.
pub(crate) fn children_where(
    parents: &[BrickKey],
    test: impl Fn(BrickKey) -> Result<bool> + Sync,
) -> Result<Vec<BrickKey>> {
    let children = parents.par_iter().flat_map_iter(|parent| parent.children());
    children.filter_map(|key| test(key).map(|passed| passed.then_some(key)).transpose()).collect()
}

impl fmt::Debug for Volume {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Volume").field("layout", self.layout()).finish_non_exhaustive()
    }
}
