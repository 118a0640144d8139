//! An FBX mesh's faces, their paint, and its skin.

use glam::{Vec2, Vec3};
use ufbx::{Mesh, Node, VertexVec2};

use super::material::Materials;
use super::math::{affine, color, vector};
use crate::Result;
use crate::color::linear_from_srgb;
use crate::formats::mesh::rig::budget::total;
use crate::formats::mesh::rig::builder::Builder;
use crate::formats::mesh::rig::part::{Part, Skin};
use crate::mesh::rig::Point;
use crate::mesh::{FacePaint, Map, Material, Paint};

/// The items that each use of it costs.
pub fn size(mesh: &Mesh) -> usize {
    let channels = mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels);
    let offsets = channels.flat_map(|channel| &channel.keyframes).map(|key| 1 + key.shape.num_offsets);
    let weights = mesh.skin_deformers.first().map_or(0, |skin| skin.clusters.len() + skin.weights.len() / 4);
    total(offsets.chain([mesh.num_vertices, mesh.num_faces.max(mesh.num_triangles), weights]))
}

/// As a node has it, which gives the materials.
pub fn part(node: &Node, mesh: &Mesh, materials: &mut Materials, builder: &mut Builder) -> Result<Part> {
    if !mesh.cache_deformers.is_empty() {
        builder.skip_motion("its vertex cache is not read; export that motion as OBJ frames");
    }
    let points = mesh.vertices.iter().map(|&rest| Point { rest: vector(rest), ..Point::default() }).collect();
    let mut part = Part { points, ..Part::default() };
    let mut corners = vec![0; 3 * mesh.max_face_triangles];
    for (index, &face) in mesh.faces.iter().enumerate() {
        // Maya calls a face that it does not draw a hole.
        if face.num_indices < 3 || mesh.face_hole.get(index) == Some(&true) {
            continue;
        }
        let count = mesh.triangulate_face(&mut corners, face) as usize;
        let triangles = corners.as_chunks::<3>().0[..count].iter().map(|corners| corners.map(|at| at as usize));
        part.triangles.extend(triangles.clone().map(|corners| corners.map(|corner| mesh.vertex_indices[corner])));
        if builder.wants_paint {
            let assigned = node.materials.get(mesh.face_material.get(index).map_or(0, |&slot| slot as usize));
            let material = assigned.map(|material| materials.number(material, builder)).transpose()?;
            for corners in triangles {
                let normal = |corner| at_corner(&mesh.vertex_normal.indices, &mesh.vertex_normal.values, corner);
                part.normals.push(Some(corners.map(|at| normal(at).map_or(Vec3::ZERO, |n| vector(n).as_vec3()))));
                part.face_paints.push(face_paint(mesh, corners, material, &builder.paint));
            }
        }
    }
    Ok(part)
}

fn at_corner<T: Copy>(indices: &[u32], values: &[T], corner: usize) -> Option<T> {
    values.get(*indices.get(corner)? as usize).copied()
}

/// The set that a map names, or else the first.
fn uv_set<'a>(mesh: &'a Mesh, map: Option<&Map>) -> &'a VertexVec2 {
    let named = map.and_then(|map| mesh.uv_sets.iter().find(|set| *set.name == *map.uv_set));
    named.map_or(&mesh.vertex_uv, |set| &set.vertex_uv)
}

/// A texture goes before the corners' own colours, which multiply the material's. Their alphas are mostly a game's
/// data, which FBX's programs do not show.
fn face_paint(mesh: &Mesh, corners: [usize; 3], material: Option<u32>, paint: &Paint) -> FacePaint {
    let uvs = paint.materials[material.unwrap_or(0) as usize].maps().map(|map| {
        let set = uv_set(mesh, map);
        let [a, b, c] = corners.map(|corner| at_corner(&set.indices, &set.values, corner));
        Some([a?, b?, c?].map(|uv| Vec2::new(uv.x as f32, uv.y as f32)))
    });
    let face_paint = paint.face_paint(material.unwrap_or(0), uvs);
    let bare = if material.is_some() { Vec3::ONE } else { Material::PLAIN_COLOR };
    let tint = |corner| {
        let given = at_corner(&mesh.vertex_color.indices, &mesh.vertex_color.values, corner);
        given.map_or(bare, |given| color(given).map(linear_from_srgb)).extend(1.0)
    };
    if paint.is_textured(&face_paint) { face_paint } else { face_paint.tinted(corners.map(tint)) }
}

/// It gives the points their weights.
pub fn skin(mesh: &Mesh, points: &mut [Point], builder: &mut Builder) -> Option<Skin> {
    if mesh.skin_deformers.len() > 1 {
        builder.skip_motion("a mesh has several skins, and only its first is read; merge them");
    }
    let skin = mesh.skin_deformers.first()?;
    let first = skin.clusters.iter().max_by_key(|cluster| cluster.num_weights)?;
    for (point, vertex) in points.iter_mut().zip(&skin.vertices) {
        let weights = skin.weights.iter().skip(vertex.weight_begin as usize).take(vertex.num_weights as usize);
        point.joint_weights = weights.map(|weight| (weight.cluster_index, weight.weight)).collect();
        point.dual = vertex.dq_weight.clamp(0.0, 1.0);
    }
    let joints = skin.clusters.iter().map(|cluster| {
        (cluster.bone_node.as_ref().map_or(0, |bone| bone.element.typed_id), affine(&cluster.geometry_to_bone))
    });
    Some(Skin {
        joints: joints.collect(),
        bind_from_mesh: affine(&first.bind_to_world) * affine(&first.geometry_to_bone),
    })
}
