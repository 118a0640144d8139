//! Turns a model's poses into volumes of their own.

use std::fmt;
use std::path::Path;
use std::time::Instant;

use glam::{DAffine3, DVec3, IVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::{Content, Export};
use crate::render::{Deformer, Resampled, Resampler, Source, Values};
use crate::volume::{Kind, VolumeBuilder};
use crate::{DeviceInfo, DeviceOptions, Error, Model, Region, Result, Role, Volume};

const SIDE: i32 = Resampler::BLOCK_SIDE as i32;

/// Choices for [`Poser::new`]. Start from the default and change fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PoserOptions {
    /// Where to resample.
    pub device: DeviceOptions,
    /// Makes a medium denser where it is squeezed, and thinner where it is stretched.
    pub preserve_mass: bool,
    /// The default is [`Interpolation::Nearest`] for what may be labels, and else [`Interpolation::Linear`].
    pub interpolation: Option<Interpolation>,
}

/// How a scalar or a label is sampled between its voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest voxel's value, so no new one appears.
    Nearest,
    /// A blend of the eight voxels around.
    Linear,
}

/// Resamples a model with a solid cage, pose by pose, onto the grid of its voxels, in their own space.
///
/// Labels and palette indices are never blended. Where the pose overlaps itself, the greatest value wins.
/// Only the channels that [`Volume::save`] would keep in a `.nrrd` are resampled.
pub struct Poser {
    /// In its own space.
    volume: Volume,
    index_from_mesh: DAffine3,
    deformer: Deformer,
    content: Content,
    /// The value of a voxel that the pose does not reach.
    outside: f32,
    resampler: Resampler,
    resample_ms: f64,
}

impl Poser {
    /// Puts the model's voxels on a device, as floats.
    ///
    /// # Errors
    /// The model has no solid cage, its values have no mass to preserve, or it does not fit the device.
    pub fn new(model: &Model, options: &PoserOptions) -> Result<Self> {
        if model.deformer().is_some_and(|deformer| deformer.tiling.is_some()) {
            let cause = "a volume that is tiled by UVs has no grid in the world to be resampled onto";
            return Err(Error::input(cause, "render it, or export the tile without its mesh"));
        }
        let solid = model.deformer().and_then(|deformer| Some((deformer, deformer.cage.lattice.as_ref()?)));
        let (deformer, lattice) = solid
            .ok_or_else(|| Error::input("only a solid cage can pose a volume", "give a mesh, and a solid cage"))?;
        let in_own_space = model.unmoved.as_ref().map(|volume| volume.with_appearance(model.volume().appearance()));
        let volume = &in_own_space.unwrap_or_else(|| Ok(model.volume().clone()))?;
        let export = Export::new(volume, Path::new("the posed volume"))?;
        let (values, mut content) = (values_of(&export, options)?, export.content.clone());
        let (width, empty) = (content.width(), export.background()[content.width() - 1]);
        let outside = if matches!(values, Values::Scalar | Values::Label) { volume.background()? } else { empty };
        if options.preserve_mass && content.value.role == Role::Scalar {
            content.widen();
        }
        let (size, read) = (volume.layout().size(), |region| export.read(region));
        let source = Source { size, width, values, empty, outside, blocks: filled_blocks(volume)?, read: &read };
        let tets = deformer.cage.tiers[0].tets.iter().zip(&lattice.filled).filter(|(_, is_filled)| **is_filled);
        let resampler =
            Resampler::new(&options.device, &source, tets.map(|(&tet, _)| tet).collect(), options.preserve_mass)?;
        Ok(Self {
            volume: volume.clone(),
            index_from_mesh: model.volume().layout().world_from_index().inverse(),
            deformer: deformer.clone(),
            content,
            outside,
            resampler,
            resample_ms: 0.0,
        })
    }

    /// The device in use.
    pub fn device(&self) -> &DeviceInfo {
        self.resampler.device()
    }

    /// How long the last pose took to resample, apart from reading it back and building its volume.
    pub fn resample_ms(&self) -> f64 {
        self.resample_ms
    }

    /// The volume at a time in seconds, or else in its rest pose, which gives back its own voxels.
    ///
    /// The grid grows to hold the pose. A pose that has left the old grid altogether gets just the part that it needs.
    ///
    /// # Errors
    /// A frame cannot be read, the pose is too large, or the device fails.
    pub fn pose(&mut self, time: Option<f64>) -> Result<Volume> {
        let Deformer { animation, cage, .. } = &self.deformer;
        let mesh = time.map_or_else(|| Ok(animation.rest().clone()), |time| animation.mesh_at(time))?;
        let (began, to_index) = (Instant::now(), self.index_from_mesh);
        let in_voxels =
            |points: &[DVec3]| points.iter().map(|&point| to_index.transform_point3(point)).collect::<Vec<_>>();
        let posed = in_voxels(&cage.vertices(mesh.positions(), &cage.levels[0]));
        let resampled = self.resampler.run(&in_voxels(&cage.levels[0].rest), &posed)?;
        self.resample_ms = 1e3 * began.elapsed().as_secs_f64() - resampled.read_back_ms;
        log::debug!("resampled in {:.1} ms, and read back in {:.1} ms", self.resample_ms, resampled.read_back_ms);
        self.assemble(&resampled)
    }

    fn assemble(&self, resampled: &Resampled) -> Result<Volume> {
        let (width, old, outside) = (self.content.width(), self.volume.layout(), self.outside);
        let block = Region::new(0, UVec3::ZERO, UVec3::splat(SIDE as u32));
        let numbers = resampled.pieces.iter().flat_map(|piece| piece.chunks_exact(block.count() * width));
        let all: Vec<(IVec3, &[f32])> = resampled.blocks.iter().copied().zip(numbers).collect();
        let extent = |&(first, numbers): &(IVec3, &[f32])| {
            let voxels =
                block.voxels().zip(numbers.chunks_exact(width)).filter(|(_, voxel)| voxel[width - 1] != outside);
            voxels.map(|(at, _)| [first + at.as_ivec3(); 2]).reduce(union)
        };
        let own = [IVec3::ZERO, old.size().as_ivec3() - 1];
        let [first, last] = match all.par_iter().filter_map(extent).reduce_with(union) {
            Some(posed) if posed[0].max(own[0]).cmpgt(posed[1].min(own[1])).any() => posed,
            posed => union(posed.unwrap_or(own), own),
        };

        let mut content = self.content.clone();
        content.meaning.first_index = IVec3::from(content.meaning.first_index).saturating_add(first).into();
        let place = old.world_from_index() * DAffine3::from_translation(first.as_dvec3());
        let layout = content.layout((last + 1 - first).as_uvec3(), place)?;
        let blocks: FxHashMap<IVec3, &[f32]> = all.into_iter().collect();
        // Air that is not 0 takes bricks too.
        let is_dense = outside != 0.0 && !matches!(content.meaning.kind, Kind::LevelSet { .. });
        let regions = blocks.keys().filter_map(|&at| layout.whole(0).clipped(at - first, block.size));
        let keys: FxHashSet<_> =
            regions.chain(is_dense.then(|| layout.whole(0))).flat_map(|region| region.bricks()).collect();
        let mut builder = VolumeBuilder::new(layout.clone());
        builder.add_bricks(keys.into_par_iter(), |region, values| {
            let mut cached = (IVec3::MAX, None);
            for (at, voxel) in region.voxels().zip(values.chunks_exact_mut(layout.channels().len())) {
                let at = at.as_ivec3() + first;
                if cached.0 != at & -SIDE {
                    cached = (at & -SIDE, blocks.get(&(at & -SIDE)));
                }
                match cached.1 {
                    Some(numbers) => voxel[..width]
                        .copy_from_slice(&numbers[block.offset((at & (SIDE - 1)).as_uvec3()) * width..][..width]),
                    None => voxel[width - 1] = outside,
                }
            }
            content.finish(&layout, values);
            Ok(())
        })?;
        Ok(builder.finish()?.with_appearance(self.volume.appearance())?.posed_from(&self.volume))
    }
}

fn union([a, b]: [IVec3; 2], [c, d]: [IVec3; 2]) -> [IVec3; 2] {
    [a.min(c), b.max(d)]
}

/// How the value of a volume's voxels is sampled.
fn values_of(export: &Export, options: &PoserOptions) -> Result<Values> {
    let (content, volume) = (&export.content, export.volume);
    let values = match (content.meaning.kind, content.value.role) {
        (Kind::LevelSet { .. }, _) => Values::Distance,
        (_, Role::Label) => Values::Label,
        (_, Role::Alpha) => Values::Alpha(content.value.value_type.full()),
        _ => Values::Scalar,
    };
    if options.preserve_mass && matches!(values, Values::Distance | Values::Label) {
        return Err(Error::input("labels and distances have no mass", "leave out --preserve-mass"));
    }
    let is_density = options.preserve_mass || content.meaning.kind == Kind::Fog;
    match (options.interpolation, values, volume.look().styled_channel()) {
        (Some(Interpolation::Nearest), Values::Distance | Values::Alpha(_), _) => {
            Err(Error::input("distances and opacities are always filtered", "leave out --interpolation"))
        }
        (Some(Interpolation::Nearest), ..) => Ok(Values::Label),
        (Some(Interpolation::Linear), Values::Label, _) => Ok(Values::Scalar),
        (None, Values::Scalar, Some(channel)) if !is_density && volume.may_hold_labels(channel)? => {
            log::info!("the values may be labels, so none is blended; if they are not, give --interpolation linear");
            Ok(Values::Label)
        }
        _ => Ok(values),
    }
}

/// The first voxel of each block that holds a value other than 0.
fn filled_blocks(volume: &Volume) -> Result<Vec<UVec3>> {
    let (parts, side) = (volume.nonzero_parts()?, SIDE as u32);
    let keys = parts.varied.iter().chain(parts.uniform.iter().map(|(key, _)| key));
    let regions = keys.filter_map(|key| key.region_at(0).clipped(IVec3::ZERO, volume.layout().size()));
    let blocks = regions.flat_map(|region| {
        Region::new(0, region.min / side, (region.end() - 1) / side + 1 - region.min / side).voxels()
    });
    let mut blocks: Vec<UVec3> = blocks.map(|block| block * side).collect::<FxHashSet<_>>().into_iter().collect();
    blocks.sort_unstable_by_key(|block| [block.z, block.y, block.x]);
    Ok(blocks)
}

impl fmt::Debug for Poser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Poser").field("device", self.device()).finish_non_exhaustive()
    }
}
