//! Brings volumes onto one grid: the frames of a series, or the smoke and the heat of a fire.

use glam::{DAffine3, DMat3, DVec3, IVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{BrickKey, Kind, Missing, VolumeBuilder, corner, exact, is_heat_name};
use crate::{Bounds, Channel, Error, Layout, Region, Result, Role, Style, ValueRange, ValueType, Volume};

/// Even a tile is taken apart into bricks here.
const MAX_BRICKS: u64 = 1 << 24;
/// Two lattices that differ by less than this many voxels are the same.
const ROUNDING: f64 = 1e-3;

/// Whether two channels of different volumes hold the same quantity.
fn is_alike(a: &Channel, b: &Channel) -> bool {
    match [a.role, b.role] {
        [Role::Scalar | Role::Label, Role::Scalar | Role::Label] => is_heat_name(&a.name) == is_heat_name(&b.name),
        [Role::Exact, _] => a.name == b.name,
        [ours, theirs] => ours == theirs,
    }
}

/// An empty sparse grid is one voxel of zeros, with no place to speak of.
pub(super) fn is_empty(volume: &Volume) -> bool {
    volume.layout().whole(0).count() == 1 && volume.ranges.iter().all(|&range| range == ValueRange::default())
}

/// The lattice of the first that is not empty, over the boxes of all such, with a channel for each quantity that any
/// has.
pub(super) fn common_layout(volumes: &[Volume]) -> Result<Layout> {
    let placed = volumes.iter().find(|volume| !is_empty(volume)).unwrap_or(&volumes[0]);
    let first = placed.layout();
    let mut channels: Vec<Channel> = Vec::new();
    let mut meaning = (**first.meaning()).clone();
    for volume in volumes {
        let known = channels.len();
        for channel in volume.layout().channels() {
            match channels[..known].iter_mut().find(|known| is_alike(known, channel)) {
                Some(known) => {
                    if known.value_type != channel.value_type {
                        (known.value_type, meaning.stored) = (ValueType::F32, None);
                    }
                    known.role = if known.role == channel.role { known.role } else { Role::Scalar };
                }
                None => channels.push(channel.clone()),
            }
        }
    }
    let centres = |volume: &Volume| {
        let indices = Bounds { min: DVec3::ZERO, max: volume.layout().size().as_dvec3() - 1.0 };
        indices.transformed(&(first.world_from_index().inverse() * world_in(volume, first)))
    };
    let Bounds { min, max } =
        volumes.iter().filter(|volume| !is_empty(volume)).map(centres).fold(centres(placed), Bounds::union);
    let (min, max) = ((min + ROUNDING).floor(), (max - ROUNDING).ceil());
    meaning.first_index = IVec3::from(meaning.first_index).saturating_add(min.as_ivec3()).into();
    let place = first.world_from_index() * DAffine3::from_translation(min);
    Ok(Layout::new((max + 1.0 - min).as_uvec3(), place, channels)?.with_meaning(meaning))
}

/// From a volume's indices to the world of a layout.
fn world_in(volume: &Volume, layout: &Layout) -> DAffine3 {
    volume.layout().meaning().to(layout.meaning()) * volume.layout().world_from_index()
}

/// A volume on a layout. Where several have a quantity, the greatest value other than 0 wins; or the furthest from 0,
/// if some volume's values go both ways.
pub(super) fn gather(layout: Layout, volumes: &[Volume]) -> Result<Volume> {
    let members: Vec<Member> = volumes.iter().map(|volume| Member::new(volume, &layout)).collect();
    let is_signed = volumes.iter().any(|volume| volume.appearance.style == Some(Style::Signed));
    let rank = |value: f32| match value {
        0.0 => f32::NEG_INFINITY,
        _ if Missing::UNPADDED.includes(value) => f32::MIN,
        _ if is_signed => value.abs(),
        _ => value,
    };
    let keys = members.par_iter().map(|member| member.bricks(&layout)).collect::<Result<Vec<_>>>()?;
    let keys: Vec<BrickKey> = FxHashSet::from_iter(keys.into_iter().flatten()).into_iter().collect();
    let width = layout.channels().len();
    let mut builder = VolumeBuilder::new(layout);
    builder.add_bricks(keys.into_par_iter(), |region, values| {
        for member in &members {
            let found = member.read(region)?;
            let count = member.channels.len();
            for (from, to) in member.channels.iter().enumerate().filter_map(|(from, to)| Some((from, (*to)?))) {
                let pairs = values[to..].iter_mut().step_by(width).zip(found.iter().skip(from).step_by(count));
                pairs.filter(|(value, new)| rank(**new) > rank(**value)).for_each(|(value, new)| *value = *new);
            }
        }
        Ok(())
    })?;
    builder.finish()
}

/// The first volume's exact numbers on a layout, if they hold there.
pub(super) fn gather_exact(layout: &Layout, volume: &Volume) -> Result<Option<Volume>> {
    let is_same =
        Member::new(volume, layout).shift.is_some() && volume.layout().meaning().stored == layout.meaning().stored;
    let on_layout = |numbers: &Volume| {
        gather(exact::layout(layout, exact::numbers_in(numbers.layout())), std::slice::from_ref(numbers))
    };
    volume.exact().filter(|_| is_same).map(on_layout).transpose()
}

/// One volume, seen from the common grid.
struct Member<'a> {
    volume: &'a Volume,
    index_from_common: DAffine3,
    /// The same, if it is a step of whole voxels.
    shift: Option<IVec3>,
    /// Where each of its channels goes.
    channels: Vec<Option<usize>>,
}

impl<'a> Member<'a> {
    fn new(volume: &'a Volume, layout: &Layout) -> Self {
        let index_from_common = world_in(volume, layout).inverse() * layout.world_from_index();
        let DAffine3 { matrix3, translation } = index_from_common;
        let is_shift = matrix3.abs_diff_eq(DMat3::IDENTITY, ROUNDING / f64::from(layout.size().max_element()))
            && translation.abs_diff_eq(translation.round(), ROUNDING);
        let mut free: Vec<Option<&Channel>> = layout.channels().iter().map(Some).collect();
        let place = |channel: &Channel| {
            free.iter_mut().position(|common| common.take_if(|common| is_alike(common, channel)).is_some())
        };
        let channels = volume.layout().channels().iter().map(place).collect();
        Self { volume, index_from_common, shift: is_shift.then(|| translation.round().as_ivec3()), channels }
    }

    /// The voxels of another lattice that some voxels reach, from the first on.
    fn reach(&self, region: Region, other_from_index: DAffine3) -> (IVec3, UVec3) {
        let margin = if self.shift.is_some() { 0.0 } else { 1.0 };
        let indices = Bounds { min: region.min.as_dvec3() - margin, max: region.end().as_dvec3() - 1.0 + margin };
        let Bounds { min, max } = indices.transformed(&other_from_index);
        (min.round().as_ivec3(), (max.round() + 1.0 - min.round()).as_uvec3())
    }

    /// Those of the common grid that it may fill, some of them more than once.
    fn bricks(&self, layout: &Layout) -> Result<Vec<BrickKey>> {
        let parts = self.volume.nonzero_parts()?;
        let common_from_index = self.index_from_common.inverse();
        let region = |key: BrickKey| {
            let (first, size) = self.reach(key.region_at(0), common_from_index);
            layout.whole(0).clipped(first, size)
        };
        let regions: Vec<Region> =
            parts.uniform.iter().map(|part| part.0).chain(parts.varied).filter_map(region).collect();
        if regions.iter().map(|region| region.count() as u64 / 512).sum::<u64>() > MAX_BRICKS {
            let cause = format!("its grids fill more than the limit of {MAX_BRICKS} bricks of 8³ together");
            return Err(Error::input(cause, "crop them, or give one file and one `grid`"));
        }
        Ok(regions.iter().flat_map(Region::bricks).collect())
    }

    /// Its own channels at some voxels of the common grid; empty if all are 0.
    fn read(&self, region: Region) -> Result<Vec<f32>> {
        let (layout, width) = (self.volume.layout(), self.channels.len());
        let (first, size) = self.reach(region, self.index_from_common);
        let margin = u32::from(self.shift.is_none());
        let Some(source) = layout.whole(0).clipped(first - margin as i32, size + 2 * margin) else {
            return Ok(Vec::new());
        };
        if !self.volume.may_be_nonzero(source)? {
            return Ok(Vec::new());
        }
        let stored = self.volume.read(source)?;
        if self.shift.is_some() && source.size == region.size {
            return Ok(stored);
        }
        let voxel =
            |at: IVec3| source.clipped(at, UVec3::ONE).map(|one| &stored[source.offset(one.min) * width..][..width]);
        let blends = self.shift.is_none() && layout.meaning().kind == Kind::Fog;
        let mut values = vec![0.0; region.count() * width];
        for (at, values) in region.voxels().zip(values.chunks_exact_mut(width)) {
            let index = self.index_from_common.transform_point3(at.as_dvec3());
            let (low, share) = if blends { (index.floor(), index.fract_gl()) } else { (index.round(), DVec3::ZERO) };
            for side in (0..if blends { 8 } else { 1 }).map(corner) {
                let weight = (1.0 - (side.as_dvec3() - share).abs()).element_product() as f32;
                let found = voxel(low.as_ivec3() + side.as_ivec3()).unwrap_or_default();
                values.iter_mut().zip(found).for_each(|(value, found)| *value += weight * found);
            }
        }
        Ok(values)
    }
}
