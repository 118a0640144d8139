//! Resamples a scan whole, in memory, by the kernels. Tiles in which a pose overlaps itself or parts meet go the host's
//! way, so the result is that of an export, but for the rounding of a blend.

use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, IVec3};
use rayon::prelude::*;

use super::posed::SAME;
use super::{Deformation, Interpolation, Resampler, Target};
use crate::formats::Export;
use crate::render::{Carriers, DeviceResampler, Scan};
use crate::volume::{Kind, Sample};
use crate::{DeviceInfo, DeviceOptions, Region, Result, Volume, VoxelArray};

/// A voxel of the target takes up to 12 bytes on the device, and a tetrahedron 240.
const MAX_VOXELS: f64 = (1 << 28) as f64;
const MAX_TETS: usize = 1 << 22;

/// A resampler's one source, on a device.
pub(crate) struct DenseResampler {
    resampler: Arc<Resampler>,
    device: DeviceResampler,
}

impl DenseResampler {
    /// Whether the kernels have the rules for a resampler's source.
    pub fn takes(resampler: &Resampler) -> bool {
        let [source] = &resampler.sources[..] else { return false };
        let (method, content) = (&source.method, &source.method.content);
        (content.width(), content.meaning.kind) == (1, Kind::Plain)
            && method.interpolation != Interpolation::Cubic
            && !method.preserves_mass
            && !matches!(method.sample, Sample::I64 | Sample::U64)
            && source.export.volume.frames().is_empty()
            && source.export.layout().size().as_dvec3().element_product() <= MAX_VOXELS
            && resampler.domain.tets.len() <= MAX_TETS
    }

    /// Whether they have those for a pose on the voxels from `first` to `last`.
    pub fn takes_pose(posed: &Deformation, [first, last]: [IVec3; 2]) -> bool {
        (last + 1 - first).as_dvec3().element_product() <= MAX_VOXELS
            && !matches!(posed, Deformation::Field(_, share) if *share < 1.0)
    }

    pub fn new(resampler: Arc<Resampler>, options: &DeviceOptions) -> Result<Self> {
        let (source, domain) = (&resampler.sources[0], &resampler.domain);
        let (method, array) = (&source.method, source.export.volume.to_array(|_| ())?);
        let scan = Scan {
            size: array.layout().size(),
            sample: method.sample,
            bytes: array.bytes(),
            is_linear: method.interpolation == Interpolation::Linear,
            unblended: method.padding,
            outside: method.sample.value(method.outside[0]),
        };
        let is_masked = |tet: usize| domain.masks.as_ref().is_some_and(|masks| masks.of(tet).is_some());
        // No step of one index is longer than this.
        let longest =
            source.index_from_mesh.matrix3.inverse().to_cols_array().iter().map(|part| part * part).sum::<f64>().sqrt();
        let carriers = Carriers {
            points: domain.points.iter().map(|&point| source.index_from_mesh.transform_point3(point)).collect(),
            tets: domain.tets.iter().enumerate().map(|(tet, &corners)| (corners, is_masked(tet))).collect(),
            same: SAME * domain.voxel / longest,
        };
        Ok(Self { device: DeviceResampler::new(options, &scan, &carriers)?, resampler })
    }

    pub fn device(&self) -> &DeviceInfo {
        self.device.device()
    }

    /// As [`Resampler::volume`].
    pub fn array(&mut self, posed: &Deformation, target: &Target, voxels: [IVec3; 2]) -> Result<VoxelArray> {
        let source = &self.resampler.sources[0];
        let mut content = source.method.content.clone();
        let (layout, _) = target.part(&mut content, voxels, &source.method.content.meaning)?;
        let index_from_mesh = DAffine3::from_translation(-voxels[0].as_dvec3()) * target.index_from_mesh;
        let bytes = match posed {
            Deformation::Field(field, _) => {
                self.device.through_field(field, [source.index_from_mesh, index_from_mesh.inverse()], layout.size())?
            }
            Deformation::Points(points) => {
                let points = Vec::from_iter(points.iter().map(|&point| index_from_mesh.transform_point3(point)));
                let (mut bytes, contested) = self.device.through_tets(&points, layout.size())?;
                if !contested.is_empty() {
                    fill_tiles(&mut bytes, &contested, &self.resampler.volume((0, None), posed, target, voxels)?)?;
                }
                bytes
            }
        };
        Ok(VoxelArray::of_scalars(content, layout, bytes))
    }
}

/// Copies some tiles of a volume into its array.
fn fill_tiles(bytes: &mut [u8], tiles: &[Region], volume: &Volume) -> Result<()> {
    let export = Export::new(volume, Path::new(""))?;
    let (sample, whole) = (export.content().sample(), volume.layout().whole(0));
    let encoded = |&tile: &Region| {
        let mut encoded = Vec::new();
        export.read(tile).map(|numbers| sample.encode(&numbers, &mut encoded)).map(|()| encoded)
    };
    for (tile, encoded) in tiles.iter().zip(tiles.par_iter().map(encoded).collect::<Result<Vec<_>>>()?) {
        for (start, row) in tile.rows().zip(encoded.chunks_exact(tile.size.x as usize * sample.bytes())) {
            bytes[whole.offset(start) * sample.bytes()..][..row.len()].copy_from_slice(row);
        }
    }
    Ok(())
}
