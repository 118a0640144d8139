//! glTF 2.0, as `.gltf` or `.glb`: its nodes, skins and animations.

mod compressed;
mod data;
mod document;
mod material;
mod primitive;

use std::ops::Range;
use std::path::Path;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

use self::data::Data;
use self::document::{Animation, Document, item};
use self::material::Finish;
use super::broken;
use super::builder::{Builder, Part, Skin, part_name};
use crate::formats::io::input::Input;
use crate::formats::io::quoted;
use crate::formats::io::text::{decode, read_bytes};
use crate::mesh::rig::{Interpolation, Node, Rig, Target, Track, Tracks};
use crate::{Bounds, Error, Result};

/// Required extensions that begin so are read, or change no shape.
const KNOWN: [&str; 9] = [
    "KHR_mesh_quantization",
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_materials_",
    "KHR_lights_",
    "KHR_node_visibility",
];
/// These move or copy meshes, and are not read.
const UNREAD: [&str; 2] = ["KHR_animation_pointer", "EXT_mesh_gpu_instancing"];

pub(super) fn read(path: &Path, builder: &mut Builder) -> Result<()> {
    let bytes = read_bytes(path)?;
    let (json, chunk) = if bytes.starts_with(b"glTF") { chunks(&bytes)? } else { (&bytes[..], None) };
    let document = parse(json)?;
    for name in document.extensions_used.iter().filter(|name| UNREAD.contains(&name.as_str()) && !builder.wants_paint) {
        log::warn!("{}: the extension {name} is not read; export the file without it", path.display());
    }
    let data = Data::new(&document, path, chunk);
    builder.set_nodes(nodes(&document)?)?;
    let finishes = if builder.wants_paint { material::finishes(&data, path, builder)? } else { Vec::new() };

    let mut morphs = vec![0..0; document.nodes.len()];
    for index in shown(&document, &builder.rig)? {
        morphs[index] = add_mesh(&data, index, &finishes, builder)?;
    }
    for animation in document.animations.iter().take(if builder.wants_clips() { usize::MAX } else { 0 }) {
        let tracks = tracks(&data, animation, &morphs)?;
        builder.add_clip(&animation.name, None, tracks)?;
    }
    Ok(())
}

/// The JSON of a `.glb`, and its binary chunk.
fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let mut input = Input::of(bytes);
    input.skip(4)?;
    if input.u32()? != 2 {
        return Err(Error::input("this is not glTF version 2", "convert it to glTF 2.0"));
    }
    input.skip(4)?;
    let mut next = || -> Result<Option<&[u8]>> {
        if input.left() < 8 {
            return Ok(None);
        }
        let (length, _kind, start) = (input.u32()?, input.u32()?, input.position() as usize);
        input.skip(length.into()).map(|()| Some(&bytes[start..][..length as usize]))
    };
    Ok((next()?.unwrap_or_default(), next()?))
}

fn parse(json: &[u8]) -> Result<Document> {
    let document: Document =
        serde_json::from_str(&decode(json)).map_err(|error| broken(format!("it is not glTF 2.0: {error}")))?;
    if !document.asset.version.starts_with("2.") {
        return Err(Error::input(
            format!("its glTF version is {}", quoted(&document.asset.version)),
            "convert it to 2.0",
        ));
    }
    match document.extensions_required.iter().find(|name| !KNOWN.iter().any(|known| name.starts_with(known))) {
        Some(name) => Err(Error::input(format!("it needs the extension {}", quoted(name)), "export it without that")),
        None => Ok(document),
    }
}

fn matrix(columns: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(columns))
}

fn nodes(document: &Document) -> Result<Vec<Node>> {
    let node = |node: &document::Node| match &node.matrix {
        Some(columns) => Node::fixed(None, matrix(columns)),
        None => Node {
            translation: node.translation.into(),
            rotation: node.rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
            scale: node.scale.map_or(DVec3::ONE, DVec3::from),
            ..Node::fixed(None, DAffine3::IDENTITY)
        },
    };
    let mut nodes: Vec<Node> = document.nodes.iter().map(node).collect();
    for (parent, node) in (0..).zip(&document.nodes) {
        for &child in &node.children {
            item(&nodes, child, "node")?;
            if nodes[child].parent.replace(parent).is_some() {
                return Err(broken(format!("node {child} has two parents")));
            }
        }
    }
    Ok(nodes)
}

/// The nodes of the default scene, or all if there is no scene, less those that are hidden.
fn shown(document: &Document, rig: &Rig) -> Result<Vec<usize>> {
    let mut is_root = vec![document.scenes.is_empty(); rig.nodes.len()];
    if !document.scenes.is_empty() {
        for &root in &item(&document.scenes, document.scene, "scene")?.nodes {
            item(&rig.nodes, root, "node")?;
            is_root[root] = true;
        }
    }
    let chain = |node: usize| std::iter::successors(Some(node), |&node| rig.nodes[node].parent.map(|up| up as usize));
    let is_hidden = |node: usize| document.nodes[node].extensions.visibility.visible == Some(false);
    Ok((0..rig.nodes.len())
        .filter(|&node| chain(node).any(|above| is_root[above]) && !chain(node).any(is_hidden))
        .collect())
}

/// Returns the numbers of the node's morph targets.
fn add_mesh(data: &Data, index: usize, finishes: &[Finish], builder: &mut Builder) -> Result<Range<u32>> {
    let document = data.document;
    let node = &data.document.nodes[index];
    let first = builder.rig.morphs.len() as u32;
    let Some(mesh) = node.mesh.map(|mesh| item(&document.meshes, mesh, "mesh")).transpose()? else { return Ok(0..0) };
    let targets = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    let weights = node.weights.as_ref().unwrap_or(&mesh.weights);
    builder.count(targets)?;
    (0..targets).for_each(|target| _ = builder.add_morph(weights.get(target).copied().unwrap_or(0.0)));

    let mut parts = Vec::new();
    for primitive in &mesh.primitives {
        let finish = primitive.material.and_then(|material| finishes.get(material)).unwrap_or(&Finish::NONE);
        let finish = builder.wants_paint.then_some(finish);
        parts.extend(primitive::part(data, primitive, first, node.skin.is_some(), finish)?);
    }
    let bounds = Bounds::around(parts.iter().flat_map(|part| &part.points).map(|point| point.rest));
    let skin = node.skin.map(|skin| skin_of(data, skin, index as u32, bounds, &builder.rig)).transpose()?;
    let name = part_name([&node.name, &mesh.name], index);
    for part in parts {
        // glTF ignores the place of a skinned mesh's own node.
        let node = skin.is_none().then_some(index as u32);
        builder.add_part(Part { name: name.clone(), node, skin: skin.clone(), ..part })?;
    }
    Ok(first..first + targets as u32)
}

fn skin_of(data: &Data, index: usize, node: u32, mesh: Bounds, rig: &Rig) -> Result<Skin> {
    let skin = item(&data.document.skins, index, "skin")?;
    let matrices = match skin.inverse_bind_matrices {
        Some(accessor) => data.accessor(accessor)?.rows(None, "inverse bind matrices")?.iter().map(matrix).collect(),
        None => vec![DAffine3::IDENTITY; skin.joints.len()],
    };
    let joint = |(place, &node): (usize, &usize)| {
        item(&rig.nodes, node, "node")?;
        Ok((node as u32, *item(&matrices, place, "inverse bind matrix")?))
    };
    let joints = skin.joints.iter().enumerate().map(joint).collect::<Result<Vec<_>>>()?;
    Ok(Skin { bind_from_mesh: bind_from_mesh(&joints, node, mesh, rig), joints })
}

/// glTF does not say where the bind pose stands in the world. Exporters put it at the origin, at the armature or at the
/// mesh's node. This takes the one nearest to where the topmost joint holds the mesh, as that joint may be posed.
fn bind_from_mesh(joints: &[(u32, DAffine3)], node: u32, mesh: Bounds, rig: &Rig) -> DAffine3 {
    let parent = |node: u32| rig.nodes[node as usize].parent;
    let top = joints.iter().min_by_key(|&&(joint, _)| std::iter::successors(Some(joint), |&at| parent(at)).count());
    let Some(&(top, joint_from_mesh)) = top else { return DAffine3::IDENTITY };
    let held = rig.world_from_node(top) * joint_from_mesh;
    let gap = |other: &DAffine3| -> f64 {
        mesh.corners().iter().map(|&at| held.transform_point3(at).distance(other.transform_point3(at)) / 8.0).sum()
    };
    let places = parent(top).into_iter().chain([node]).map(|node| rig.world_from_node(node));
    let nearest = [DAffine3::IDENTITY].into_iter().chain(places).min_by(|a, b| gap(a).total_cmp(&gap(b)));
    nearest.filter(|place| gap(place) < 0.25 * mesh.transformed(&held).diagonal()).unwrap_or(held)
}

fn tracks(data: &Data, animation: &Animation, morphs: &[Range<u32>]) -> Result<Tracks> {
    let mut tracks = Tracks::default();
    for channel in &animation.channels {
        let Some(node) = channel.target.node else { continue };
        let morphs = item(morphs, node, "node")?;
        let keys = item(&animation.samplers, channel.sampler, "sampler")?;
        let interpolation = match keys.interpolation.as_deref() {
            None | Some("LINEAR") => Interpolation::Linear,
            Some("STEP") => Interpolation::Step,
            Some("CUBICSPLINE") => Interpolation::Cubic,
            Some(other) => return Err(broken(format!("an animation has the unknown interpolation {}", quoted(other)))),
        };
        let (times, output) = (data.accessor(keys.input)?.numbers, data.accessor(keys.output)?);
        let vectors =
            || output.rows(None, "keys").map(|rows| rows.iter().map(|&v| DVec3::from(v).extend(0.0)).collect());
        let weights = |morph: u32| {
            let weights = output.numbers.iter().skip((morph - morphs.start) as usize).step_by(morphs.len());
            (Target::Morph(morph), weights.map(|&weight| DVec4::X * weight).collect())
        };
        let targets: Vec<(Target, Vec<DVec4>)> = match &*channel.target.path {
            "translation" => vec![(Target::Translation(node as u32), vectors()?)],
            "scale" => vec![(Target::Scale(node as u32), vectors()?)],
            "rotation" => {
                vec![(Target::Rotation(node as u32), output.rows(None, "keys")?.into_iter().map(DVec4::from).collect())]
            }
            "weights" => morphs.clone().map(weights).collect(),
            _ => Vec::new(),
        };
        for (target, values) in targets {
            tracks.insert(target, Track::new(times.clone(), values, interpolation)?);
        }
    }
    Ok(tracks)
}
