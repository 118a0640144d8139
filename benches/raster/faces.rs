//! The faces by which rays enter a posed cage. Stage `setup` finds the same on the device.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use shellvox::glam::{DMat3, DVec3};
use shellvox::{Camera, PosedCage};

/// A corner of a face, in a view space whose x is right, y down and z forward.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Corner {
    position: [f32; 3],
    tetrahedron: u32,
}

/// Three corners for each face that has no neighbour, or is a fold. They turn anticlockwise as seen from outside.
pub fn open_faces(cage: &PosedCage, camera: &Camera) -> Vec<Corner> {
    let forward = (camera.target - camera.eye).normalize();
    let right = forward.cross(camera.up).normalize();
    let view_from_world = DMat3::from_cols(right, forward.cross(right), forward).transpose();
    let seen: Vec<DVec3> = cage.posed.iter().map(|&vertex| view_from_world * (vertex - camera.eye)).collect();

    // For each face, its tetrahedra, and whether each lies behind it.
    let mut sides: HashMap<[u32; 3], Vec<(u32, bool)>> = HashMap::new();
    for &(number, mut vertices) in &cage.tetrahedra {
        vertices.sort_unstable();
        for left_out in 0..4 {
            let face = [0, 1, 2].map(|corner| vertices[corner + usize::from(corner >= left_out)]);
            let [a, b, c] = face.map(|vertex| seen[vertex as usize]);
            let is_behind = (b - a).cross(c - a).dot(seen[vertices[left_out] as usize] - a) < 0.0;
            sides.entry(face).or_default().push((number, is_behind));
        }
    }
    let mut faces: Vec<(u32, [u32; 3])> = Vec::new();
    for ([a, b, c], tetrahedra) in sides {
        if tetrahedra.iter().all(|&(_, is_behind)| is_behind == tetrahedra[0].1) {
            let outward = |&(number, is_behind): &(u32, bool)| (number, if is_behind { [a, b, c] } else { [a, c, b] });
            faces.extend(tetrahedra.iter().map(outward));
        }
    }
    // The hardware likes neighbours together, as the cage has them.
    faces.sort_unstable();
    let corners = |(tetrahedron, face): (u32, [u32; 3])| {
        face.map(|vertex| Corner { position: seen[vertex as usize].as_vec3().into(), tetrahedron })
    };
    faces.into_iter().flat_map(corners).collect()
}
