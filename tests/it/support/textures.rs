//! Small textures, and the colours that they give a mesh.

use shellvox::glam::{DVec3, UVec3};
use shellvox::{Region, Role, Volume};

use super::voxels::voxel_at;

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const WHITE: [u8; 4] = [255; 4];
pub const BLACK: [u8; 4] = [0, 0, 0, 255];
pub const CLEAR: [u8; 4] = [0; 4];

pub fn png(width: u32, height: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let texels: Vec<u8> = (0..width * height).flat_map(|n| texel(n % width, n / width)).collect();
    encoder.write_header().unwrap().write_image_data(&texels).unwrap();
    bytes
}

/// Its left half has the first colour, and its right half the second.
pub fn halves(colors: [[u8; 4]; 2]) -> Vec<u8> {
    png(16, 16, |x, _| colors[x as usize / 8])
}

/// Those of a unit square in the plane z = 0, in the middle of each quarter of its width.
pub fn stripes(volume: &Volume) -> [[u8; 4]; 4] {
    [0.125, 0.375, 0.625, 0.875].map(|x| voxel_at(volume, [x, 0.5, 0.0]))
}

/// The emission of the finest voxel that is nearest to a point; `None` if the volume has no such channel.
pub fn emission_at(volume: &Volume, point: [f64; 3]) -> Option<u8> {
    let channel = volume.layout().channels().iter().position(|channel| channel.role == Role::Emission)?;
    let index = volume.layout().world_from_index().inverse().transform_point3(DVec3::from(point)).round().as_uvec3();
    Some(volume.read(Region::new(0, index, UVec3::ONE)).unwrap()[channel] as u8)
}
