//! Voxelizes mesh files, and looks at the result.

use std::path::Path;

use shellvox::glam::{DVec3, UVec3};
use shellvox::{Region, Result, Volume, Voxelization};

pub fn voxelize(path: &Path, resolution: u32, solid: bool) -> Result<Volume> {
    let mut how = Voxelization::default();
    (how.resolution, how.solid) = (resolution, solid);
    Volume::from_mesh_file(path, &how)
}

pub fn whole(volume: &Volume, level: u32) -> Region {
    Region::new(level, UVec3::ZERO, volume.layout().size_at(level))
}

/// The RGBA of every voxel of a region, read without regard to its ranges.
pub fn voxels(volume: &Volume, region: Region) -> Vec<[u8; 4]> {
    volume.read(region).unwrap().as_chunks().0.iter().map(|voxel| voxel.map(|value| value as u8)).collect()
}

/// The RGBA of the finest voxel that is nearest to a point.
pub fn voxel_at(volume: &Volume, point: [f64; 3]) -> [u8; 4] {
    let index = volume.layout().world_from_index().inverse().transform_point3(DVec3::from_array(point));
    voxels(volume, Region::new(0, index.round().as_uvec3().min(volume.layout().size() - 1), UVec3::ONE))[0]
}
