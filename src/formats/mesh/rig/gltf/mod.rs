//! glTF 2.0, as `.gltf` or `.glb`.

mod animation;
mod compressed;
mod data;
mod document;
mod extensions;
mod material;
mod nodes;
mod primitive;
mod skin;

use std::ops::Range;
use std::path::Path;

use self::animation::Animated;
use self::data::Data;
use self::document::{Document, item};
use self::material::Materials;
use super::budget::total;
use super::builder::Builder;
use super::part::{Placement, part_name};
use super::switches::{Switches, Visibility, ever_shows};
use super::{all_hidden, broken};
use crate::formats::io::input::Input;
use crate::formats::io::quoted;
use crate::formats::io::text::{decode, read_bytes};
use crate::{Bounds, Error, Result};

pub(super) fn read(path: &Path, builder: &mut Builder) -> Result<()> {
    let bytes = read_bytes(path)?;
    let (json, chunk) = if bytes.starts_with(b"glTF") { chunks(&bytes)? } else { (&bytes[..], None) };
    let document = parse(json)?;
    extensions::check(&document, builder)?;
    let data = Data::new(&document, path, bytes.len(), chunk)?;
    builder.budget = data.budget;
    builder.set_nodes(nodes::read(&document)?)?;
    nodes::add_cameras(&document, &mut builder.rig)?;
    let animated = add_meshes(&data, path, builder)?;
    if builder.wants_clips() {
        animation::add_clips(&data, &animated, builder)?;
    }
    Ok(())
}

/// Those that ever show.
fn add_meshes(data: &Data, path: &Path, builder: &mut Builder) -> Result<Animated> {
    let document = data.document;
    let switched = animation::switched_nodes(data, builder)?;
    let tree = builder.rig.nodes.clone();
    let deciding = |node: usize| {
        nodes::ancestry(&tree, node).map(|at| Visibility {
            id: at as u32,
            is_on: document.nodes[at].is_visible(),
            changes: switched.contains(&at),
        })
    };
    let is_skinned = |node: usize| document.nodes[node].skin.is_some();
    let (shown, hidden): (Vec<usize>, Vec<usize>) =
        nodes::with_meshes(document, &tree)?.into_iter().partition(|&at| ever_shows(deciding(at), is_skinned(at)));
    if shown.is_empty() && !hidden.is_empty() {
        return Err(all_hidden());
    }
    builder.budget.check(stated_size(document, &shown))?;

    let mut materials = Materials::new(data, path);
    let (morphs, users) = (vec![0..0; tree.len()], vec![Vec::new(); document.meshes.len()]);
    let mut animated = Animated { morphs, users, switches: Switches::default() };
    for index in shown {
        let follows = animated.switches.add(index as u32, deciding(index), is_skinned(index), builder)?;
        animated.morphs[index] = add_mesh(data, index, follows, &mut materials, builder)?;
        let node = &document.nodes[index];
        node.mesh.filter(|_| node.weights.is_none()).into_iter().for_each(|mesh| animated.users[mesh].push(index));
    }
    Ok(animated)
}

/// The items of these nodes' meshes, by what the document says and before any is read.
fn stated_size(document: &Document, shown: &[usize]) -> usize {
    let of_mesh = |mesh: &document::Mesh| total(mesh.primitives.iter().map(|it| primitive::size(document, it)));
    let sizes: Vec<usize> = document.meshes.iter().map(of_mesh).collect();
    total(shown.iter().map(|&index| &document.nodes[index]).map(|node| {
        let mesh = node.mesh.and_then(|mesh| sizes.get(mesh)).map_or(0, |&size| size);
        let copies = nodes::copies(document, node).unwrap_or(1).max(1);
        mesh.saturating_mul(copies).saturating_add(node.skin.map_or(0, |skin| skin::size(document, skin)))
    }))
}

/// That of one of the document's nodes, which `follows` one of the rig's. Returns the numbers of its morph targets.
fn add_mesh(
    data: &Data,
    index: usize,
    follows: u32,
    materials: &mut Materials,
    builder: &mut Builder,
) -> Result<Range<u32>> {
    let node = &data.document.nodes[index];
    let mesh = item(&data.document.meshes, node.mesh.unwrap_or_default(), "mesh")?;
    let first = builder.rig.morphs.len() as u32;
    let targets = mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    let weights = node.weights.as_ref().unwrap_or(&mesh.weights);
    builder.budget.spend(targets)?;
    (0..targets).for_each(|target| _ = builder.add_morph(weights.get(target).copied().unwrap_or(0.0)));

    let mut parts = Vec::new();
    let mut size = 0;
    for primitive in &mesh.primitives {
        let Some(part) = primitive::part(data, primitive, first, node.skin.is_some(), materials, builder)? else {
            continue;
        };
        // Draco data may hold more than the document states.
        size += part.size(None);
        builder.budget.check(size)?;
        parts.push(part);
    }
    let bounds = Bounds::around(parts.iter().flat_map(|part| &part.points).map(|point| point.rest));
    let skin = node.skin.map(|skin| skin::read(data, skin, index as u32, bounds, &builder.rig)).transpose()?;
    let name = &part_name([&node.name, &mesh.name], index);
    for instance in nodes::instances(data, node, follows, builder)? {
        // glTF ignores the place of a skinned mesh's own node.
        let placement = Placement { name, node: skin.is_none().then_some(instance), skin: skin.as_ref() };
        parts.iter().try_for_each(|part| builder.add_part(part, placement))?;
    }
    Ok(first..first + targets as u32)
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
    Ok(document)
}
