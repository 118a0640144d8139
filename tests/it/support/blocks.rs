//! Figures of boxes that touch, as voxels, as meshes and as rigs.

use serde_json::{Value, json};
use shellvox::glam::{DAffine3, DVec3, UVec3};
use shellvox::{Bounds, Channel, Layout, Mesh, Picture, Role, ValueType, Volume};

use super::gltf::Gltf;

pub const RED: [u8; 3] = [255, 0, 0];
pub const BLUE: [u8; 3] = [0, 0, 255];

pub fn block(min: [i32; 3], max: [i32; 3]) -> Bounds {
    Bounds { min: min.map(f64::from).into(), max: max.map(f64::from).into() }
}

pub fn holds(block: &Bounds, point: DVec3) -> bool {
    block.min.cmplt(point).all() && point.cmplt(block.max).all()
}

/// Eight vertices for each block.
pub fn block_mesh(blocks: &[Bounds]) -> Mesh {
    const QUADS: [[u32; 4]; 6] = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let corner =
        |block: &Bounds, n: u32| block.min + (block.max - block.min) * UVec3::new(n & 1, n >> 1 & 1, n >> 2).as_dvec3();
    let positions = blocks.iter().flat_map(|block| (0..8).map(move |n| corner(block, n)));
    let quads = (0..blocks.len() as u32).flat_map(|index| QUADS.map(|quad| quad.map(|n| 8 * index + n)));
    Mesh::new(positions.collect(), quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect()).unwrap()
}

/// A cube of unit voxels around the origin. `paint` gives the sRGB and alpha at a voxel's centre.
pub fn painted(side: u32, paint: impl Fn(DVec3) -> Option<([u8; 3], u8)> + Sync) -> Volume {
    let first = DVec3::splat(0.5 - 0.5 * f64::from(side));
    let channels = Channel::colored(ValueType::U8, &[Role::Alpha]);
    let layout = Layout::new(UVec3::splat(side), DAffine3::from_translation(first), channels).unwrap();
    let fill = |at: UVec3, voxel: &mut [f32]| {
        if let Some(([r, g, b], alpha)) = paint(first + at.as_dvec3()) {
            voxel.copy_from_slice(&[r, g, b, alpha].map(f32::from));
        }
    };
    Volume::from_fn(layout, fill).unwrap()
}

/// A rig with a node for each block, of that name and colour.
pub fn block_rig(blocks: &[(&str, Bounds, [u8; 3])]) -> Gltf {
    let mut gltf = Gltf::of(&block_mesh(&[blocks[0].1]));
    (gltf.json["nodes"], gltf.json["meshes"]) = (Value::Null, Value::Null);
    for &(name, block, [r, g, b]) in blocks {
        let positions = gltf.floats("VEC3", block_mesh(&[block]).positions().iter().flat_map(DVec3::to_array));
        let color = [r, g, b, 255].map(|byte| f64::from(byte) / 255.0);
        let material = gltf.push("materials", json!({"pbrMetallicRoughness": {"baseColorFactor": color}}));
        let primitive = json!({"attributes": {"POSITION": positions}, "indices": 1, "material": material});
        let mesh = gltf.push("meshes", json!({"primitives": [primitive]}));
        gltf.push("nodes", json!({"name": name, "mesh": mesh}));
    }
    gltf
}

/// The opaque pixels that are pure red, those that are pure blue, and all others that show anything.
pub fn count_colors(picture: &Picture) -> [usize; 3] {
    let mut counts = [0; 3];
    for pixel in picture.to_rgba8().chunks(4).filter(|pixel| pixel[3] > 0) {
        let is = |color: &[u8; 3]| pixel[3] == 255 && (0..3).all(|part| pixel[part].abs_diff(color[part]) <= 2);
        counts[[RED, BLUE].iter().position(is).unwrap_or(2)] += 1;
    }
    counts
}
