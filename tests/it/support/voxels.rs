//! Voxelizes mesh files, and looks at volumes.

use std::collections::BTreeMap;
use std::path::Path;

use shellvox::glam::{DAffine3, DMat3, DQuat, DVec3, UVec3};
use shellvox::{Layout, Region, Result, Volume, Voxelization};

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
    let rgba = |voxel: &[f32]| std::array::from_fn(|part| voxel[part] as u8);
    volume.read(region).unwrap().chunks(volume.layout().channels().len()).map(rgba).collect()
}

/// The RGBA of the finest voxel that is nearest to a point.
pub fn voxel_at(volume: &Volume, point: [f64; 3]) -> [u8; 4] {
    let index = volume.layout().world_from_index().inverse().transform_point3(DVec3::from_array(point));
    voxels(volume, Region::new(0, index.round().as_uvec3().min(volume.layout().size() - 1), UVec3::ONE))[0]
}

pub fn values(volume: &Volume) -> Vec<f32> {
    volume.read(whole(volume, 0)).unwrap()
}

/// The voxels that are not all 0, by their index under `place`. Each must lie on a whole index.
pub fn occupied(volume: &Volume, place: DAffine3) -> BTreeMap<[i32; 3], Vec<f32>> {
    let (values, to_index) = (values(volume), place.inverse() * volume.layout().world_from_index());
    let voxels = whole(volume, 0).voxels().zip(values.chunks(volume.layout().channels().len()));
    let entry = |(at, voxel): (UVec3, &[f32])| {
        let index = to_index.transform_point3(at.as_dvec3());
        assert!(index.abs_diff_eq(index.round(), 1e-3), "{index}");
        (index.round().as_ivec3().into(), voxel.to_vec())
    };
    voxels.filter(|(_, voxel)| voxel.iter().any(|&value| value != 0.0)).map(entry).collect()
}

/// Turned, stretched, mirrored and moved.
pub fn oblique() -> DAffine3 {
    let turn = DMat3::from_quat(DQuat::from_scaled_axis(DVec3::new(0.3, -0.5, 0.9)));
    DAffine3::from_mat3_translation(
        turn * DMat3::from_diagonal(DVec3::new(0.5, 0.75, -1.25)),
        DVec3::new(7.0, -3.5, 11.0),
    )
}

/// The 24 turns that take axes to axes.
pub fn axis_turns() -> Vec<DMat3> {
    let directions = || DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
    let turn =
        |x: DVec3| directions().filter(move |y| y.dot(x) == 0.0).map(move |y| DMat3::from_cols(x, y, x.cross(y)));
    directions().flat_map(turn).collect()
}

/// The voxels in another order, as unit cubes from the origin on, and the way back to where they were.
pub fn turned(volume: &Volume, old_from_new: DMat3) -> (Volume, DAffine3) {
    let (old, values) = (volume.layout(), values(volume));
    let reach = old_from_new.transpose() * (old.size() - 1).as_dvec3();
    let back = DAffine3::from_mat3(old_from_new) * DAffine3::from_translation(reach.min(DVec3::ZERO));
    let layout = Layout::new(reach.abs().as_uvec3() + 1, DAffine3::IDENTITY, old.channels().to_vec()).unwrap();
    let fill = |at: UVec3, voxel: &mut [f32]| {
        let (from, size) = (back.transform_point3(at.as_dvec3()).as_uvec3(), old.size());
        voxel.copy_from_slice(
            &values[(from.x + size.x * (from.y + size.y * from.z)) as usize * voxel.len()..][..voxel.len()],
        );
    };
    (Volume::from_fn(layout, fill).unwrap(), old.world_from_index() * back)
}
