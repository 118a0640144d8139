//! FBX, through ufbx. It turns each take into plain keys, with pivots, pre-rotations and Euler curves resolved.

use std::path::Path;

use glam::{DAffine3, DQuat, DVec3, DVec4, Vec2, Vec3};
use rustc_hash::FxHashMap;
use ufbx::{AllocatorOpts, BakeOpts, BakedVec3, BlendChannel, CoordinateAxis, LoadOpts, Matrix, Scene};

use super::broken;
use super::builder::{Builder, MAX_DEPTH, Material, Part, Skin, part_name};
use crate::formats::io::text::read_bytes;
use crate::formats::mesh::image::{Textures, decode};
use crate::mesh::Sampler;
use crate::mesh::rig::{Interpolation, Node, Point, Target, Track, Tracks};
use crate::{Error, Result};

/// Curves are sampled this many times a second.
const RATE: f64 = 120.0;

/// For each blend channel that is used, by its element's number, the first of its shapes' morph targets.
type Channels<'a> = FxHashMap<u32, (&'a BlendChannel, u32)>;

pub(super) fn read(path: &Path, builder: &mut Builder) -> Result<()> {
    let bytes = read_bytes(path)?;
    let limited = || AllocatorOpts { memory_limit: (256 << 20) + 256 * bytes.len(), ..Default::default() };
    let options = LoadOpts {
        temp_allocator: limited(),
        result_allocator: limited(),
        file_format: ufbx::FileFormat::Fbx,
        index_error_handling: ufbx::IndexErrorHandling::AbortLoading,
        geometry_transform_handling: ufbx::GeometryTransformHandling::HelperNodes,
        inherit_mode_handling: ufbx::InheritModeHandling::HelperNodes,
        node_depth_limit: MAX_DEPTH as u32,
        ignore_embedded: !builder.wants_paint,
        ..Default::default()
    };
    let failed = |error: ufbx::Error| broken(format!("it is no whole FBX file: {}", error.description));
    let scene = ufbx::load_memory(&bytes, options).map_err(failed)?;
    builder.rig.up = up(scene.settings.axes.up);
    builder.set_nodes(scene.nodes.iter().map(|node| node_of(node)).collect())?;

    let materials = materials(path, &scene, builder)?;
    let mut channels = Channels::default();
    let meshes = || scene.nodes.iter().filter_map(|node| Some((node, node.mesh.as_ref()?)));
    if meshes().next().is_some() && !meshes().any(|(node, _)| is_shown(node)) {
        return Err(Error::input("all its meshes are hidden", "show them, and export the file again"));
    }
    for (node, mesh) in meshes().filter(|(node, _)| is_shown(node)) {
        if !mesh.cache_deformers.is_empty() && !builder.wants_paint {
            log::warn!("{}: its vertex cache is not read; export that motion as OBJ frames", path.display());
        }
        let mut part = part(node, mesh, &materials, builder.wants_paint);
        for channel in mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels) {
            add_shapes(channel, &mut part.points, &mut channels, builder);
        }
        builder.add_part(part)?;
    }
    for stack in scene.anim_stacks.iter().take(if builder.wants_clips() { usize::MAX } else { 0 }) {
        let options = BakeOpts {
            temp_allocator: limited(),
            result_allocator: limited(),
            resample_rate: RATE,
            step_handling: ufbx::BakeStepHandling::IdenticalTime,
            ..Default::default()
        };
        let baked = ufbx::bake_anim(&scene, &stack.anim, options).map_err(failed)?;
        builder.add_clip(&stack.element.name, Some([stack.time_begin, stack.time_end]), tracks(&baked, &channels)?)?;
    }
    Ok(())
}

/// A node is hidden with its parent, unless it says otherwise. Of a group of levels of detail, the first is the finest.
fn is_shown(node: &ufbx::Node) -> bool {
    let by_parent = |parent: &ufbx::Node| {
        let is_coarser = parent.attrib_type == ufbx::ElementType::LodGroup
            && parent.children.iter().next().is_some_and(|first| first.element.typed_id != node.element.typed_id);
        let inherits = node.element.props.find_prop("Visibility Inheritance").is_none_or(|prop| prop.value_int != 0);
        !is_coarser && (!inherits || is_shown(parent))
    };
    node.visible && node.parent.as_deref().is_none_or(by_parent)
}

fn up(axis: CoordinateAxis) -> Option<DVec3> {
    [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y, DVec3::Z, DVec3::NEG_Z].get(axis as usize).copied()
}

fn vector(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

fn quaternion(q: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(q.x, q.y, q.z, q.w)
}

fn affine(m: &Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23])
}

fn node_of(node: &ufbx::Node) -> Node {
    let local = &node.local_transform;
    let parent = node.parent.as_ref().map(|parent| parent.element.typed_id);
    let (translation, rotation, scale) = (vector(local.translation), quaternion(local.rotation), vector(local.scale));
    Node { parent, fixed: DAffine3::IDENTITY, translation, rotation, scale }
}

fn materials(path: &Path, scene: &Scene, builder: &mut Builder) -> Result<Vec<Material>> {
    let (mut files, mut materials) = (Textures::default(), Vec::new());
    for material in scene.materials.iter().take(if builder.wants_paint { usize::MAX } else { 0 }) {
        let (map, value) = (&material.pbr.base_color, material.pbr.base_color.value_vec4);
        let color = if map.has_value { DVec3::new(value.x, value.y, value.z).as_vec3() } else { Material::PLAIN.color };
        let file = map.texture.as_ref().and_then(|texture| texture.file_textures.first());
        let texture = match file {
            Some(file) if !file.content.is_empty() => decode(&file.content, path)?,
            Some(file) if file.relative_filename.is_empty() => files.get(path, file.absolute_filename.as_bytes())?,
            Some(file) => files.get(path, file.relative_filename.as_bytes())?,
            None => None,
        };
        let clamps =
            file.map_or([false; 2], |file| [file.wrap_u, file.wrap_v].map(|wrap| wrap == ufbx::WrapMode::Clamp));
        materials.push(builder.textured(color, texture, Vec3::ONE, Sampler::clamping(clamps)));
    }
    Ok(materials)
}

fn part(node: &ufbx::Node, mesh: &ufbx::Mesh, materials: &[Material], wants_paint: bool) -> Part {
    let points = mesh.vertices.iter().map(|&rest| Point { rest: vector(rest), ..Point::default() }).collect();
    // ufbx may give the mesh to a helper node below the one that has the name.
    let named = node.parent.as_deref().filter(|_| node.is_geometry_transform_helper).unwrap_or(node);
    let name = part_name([&named.element.name, &mesh.element.name], named.element.typed_id as usize);
    let mut part = Part { name, points, node: Some(node.element.typed_id), ..Part::default() };
    let mut corners = vec![0; 3 * mesh.max_face_triangles];
    for (index, &face) in mesh.faces.iter().enumerate().filter(|(_, face)| face.num_indices >= 3) {
        let count = mesh.triangulate_face(&mut corners, face) as usize;
        let in_slot = mesh.face_material.get(index).and_then(|&slot| node.materials.get(slot as usize));
        let material =
            in_slot.and_then(|assigned| materials.get(assigned.element.typed_id as usize)).unwrap_or(&Material::PLAIN);
        for triangle in corners.as_chunks::<3>().0[..count].iter().map(|corners| corners.map(|at| at as usize)) {
            part.triangles.push(triangle.map(|corner| mesh.vertex_indices[corner]));
            let normal = |corner: usize| {
                let normals = &mesh.vertex_normal;
                let normal = normals.indices.get(corner).and_then(|&at| normals.values.get(at as usize));
                normal.map_or(Vec3::ZERO, |&normal| vector(normal).as_vec3())
            };
            part.normals.extend(wants_paint.then(|| Some(triangle.map(normal))));
            part.face_paints.extend(wants_paint.then(|| {
                let uv = |corner: usize| {
                    let uv = mesh.vertex_uv.indices.get(corner).and_then(|&at| mesh.vertex_uv.values.get(at as usize));
                    uv.map_or(Vec2::NAN, |uv| Vec2::new(uv.x as f32, uv.y as f32))
                };
                let color = |corner: usize| {
                    let colors = &mesh.vertex_color;
                    let color = colors.indices.get(corner).and_then(|&at| colors.values.get(at as usize));
                    color.map_or(Vec3::ONE, |c| DVec3::new(c.x, c.y, c.z).as_vec3().map(crate::color::linear_from_srgb))
                };
                material.face_paint(Some(triangle.map(uv)), Some(triangle.map(color)))
            }));
        }
    }
    part.skin = mesh.skin_deformers.first().and_then(|skin| skin_of(skin, &mut part.points));
    part
}

fn skin_of(skin: &ufbx::SkinDeformer, points: &mut [Point]) -> Option<Skin> {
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

fn add_shapes<'a>(channel: &'a BlendChannel, points: &mut [Point], channels: &mut Channels<'a>, builder: &mut Builder) {
    let (_, first) = *channels.entry(channel.element.element_id).or_insert_with(|| {
        let first = builder.rig.morphs.len() as u32;
        channel.keyframes.iter().for_each(|key| _ = builder.add_morph(key.effective_weight));
        (channel, first)
    });
    for (morph, key) in (first..).zip(&channel.keyframes) {
        for (&vertex, &shift) in key.shape.offset_vertices.iter().zip(&key.shape.position_offsets) {
            points
                .get_mut(vertex as usize)
                .into_iter()
                .for_each(|point| point.morph_deltas.push((morph, vector(shift))));
        }
    }
}

/// A channel passes through its shapes one after another, and runs on beyond the first and the last.
fn shape_weight(channel: &BlendChannel, shape: usize, weight: f64) -> f64 {
    let mut stops: Vec<(f64, f64)> =
        (0..).zip(&channel.keyframes).map(|(number, key)| (key.target_weight, f64::from(number == shape))).collect();
    stops.push((0.0, 0.0));
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));
    let after = stops.partition_point(|stop| stop.0 < weight).clamp(1, stops.len() - 1);
    let [(from, low), (to, high)] = [stops[after - 1], stops[after]];
    if to > from { low + (high - low) * (weight - from) / (to - from) } else { high }
}

fn tracks(baked: &ufbx::BakedAnim, channels: &Channels) -> Result<Tracks> {
    let mut tracks = Tracks::default();
    let mut add = |target: Target, (times, values): (Vec<f64>, Vec<DVec4>)| -> Result<()> {
        if !times.is_empty() {
            tracks.insert(target, Track::new(times, values, Interpolation::Linear)?);
        }
        Ok(())
    };
    let vectors = |keys: &[BakedVec3]| keys.iter().map(|key| (key.time, vector(key.value).extend(0.0))).unzip();
    for node in &baked.nodes {
        let rotations = node.rotation_keys.iter().map(|key| (key.time, DVec4::from(quaternion(key.value))));
        add(Target::Translation(node.typed_id), vectors(&node.translation_keys))?;
        add(Target::Rotation(node.typed_id), rotations.unzip())?;
        add(Target::Scale(node.typed_id), vectors(&node.scale_keys))?;
    }
    for element in &baked.elements {
        let percent = element.props.iter().find(|prop| prop.name == "DeformPercent");
        let Some((percent, &(channel, first))) = percent.zip(channels.get(&element.element_id)) else { continue };
        for shape in 0..channel.keyframes.len() {
            let weight = |key: &BakedVec3| (key.time, DVec4::X * shape_weight(channel, shape, key.value.x / 100.0));
            add(Target::Morph(first + shape as u32), percent.keys.iter().map(weight).unzip())?;
        }
    }
    Ok(tracks)
}
