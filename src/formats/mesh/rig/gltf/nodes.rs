//! glTF's nodes: their places, whether they show, and the copies that they make of their meshes.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

use super::data::Data;
use super::document::{self, Document, item};
use crate::Result;
use crate::formats::mesh::rig::broken;
use crate::formats::mesh::rig::budget::check_nodes;
use crate::formats::mesh::rig::builder::Builder;
use crate::formats::mesh::rig::part::part_name;
use crate::mesh::rig::{Node, Rig, RigCamera, RigLens};

pub fn matrix(columns: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(columns))
}

pub fn read(document: &Document) -> Result<Vec<Node>> {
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

/// Gives the rig every camera that a node holds, and each one's lens.
pub fn add_cameras(document: &Document, rig: &mut Rig) -> Result<()> {
    let lens = |camera: &document::Camera| match &camera.orthographic {
        Some(lens) => RigLens { is_orthographic: true, extent: 2.0 * lens.ymag.abs() },
        None => RigLens { is_orthographic: false, extent: camera.perspective.yfov },
    };
    rig.lenses = document.cameras.iter().map(lens).collect();
    for (index, node) in document.nodes.iter().enumerate() {
        let Some(lens) = node.camera else { continue };
        let lens_name = &item(&document.cameras, lens, "camera")?.name;
        let names = [part_name([&node.name, lens_name], index), lens_name.clone()];
        rig.cameras.push(RigCamera { names, node: index as u32, node_from_camera: DMat3::IDENTITY, lens: lens as u32 });
    }
    Ok(())
}

/// A node, and those above it.
pub fn ancestry(nodes: &[Node], node: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(node), |&node| nodes[node].parent.map(|parent| parent as usize))
}

/// Those that have a mesh in the default scene, or anywhere if there is no scene.
pub fn with_meshes(document: &Document, nodes: &[Node]) -> Result<Vec<usize>> {
    let mut is_root = vec![document.scenes.is_empty(); nodes.len()];
    if !document.scenes.is_empty() {
        for &root in &item(&document.scenes, document.scene, "scene")?.nodes {
            item(nodes, root, "node")?;
            is_root[root] = true;
        }
    }
    let has_mesh = |&node: &usize| document.nodes[node].mesh.is_some();
    Ok((0..nodes.len()).filter(has_mesh).filter(|&node| ancestry(nodes, node).any(|above| is_root[above])).collect())
}

/// How many copies of its mesh a node states, if it has instances. Joints would put a skin's all in one place.
pub fn copies(document: &Document, node: &document::Node) -> Option<usize> {
    let attributes = node.extensions.instancing.attributes.values();
    attributes.map(|&accessor| document.count(accessor)).max().filter(|_| node.skin.is_none())
}

/// The rig's node for each copy of a node's mesh. They lie below `parent`, which serves where there are no instances.
pub fn instances(data: &Data, node: &document::Node, parent: u32, builder: &mut Builder) -> Result<Vec<u32>> {
    let Some(count) = copies(data.document, node) else { return Ok(vec![parent]) };
    check_nodes(count)?;
    let table = |name| node.extensions.instancing.attributes.get(name).map(|&accessor| data.accessor(accessor));
    let vectors = |name| table(name).map(|table| table?.rows::<3>(Some(count), name)).transpose();
    let (translations, scales) = (vectors("TRANSLATION")?, vectors("SCALE")?);
    let rotations = table("ROTATION").map(|table| table?.rows::<4>(Some(count), "ROTATION")).transpose()?;
    let instance = |at: usize| Node {
        translation: translations.as_ref().map_or(DVec3::ZERO, |all| all[at].into()),
        rotation: rotations.as_ref().map_or(DQuat::IDENTITY, |all| DQuat::from_array(all[at])),
        scale: scales.as_ref().map_or(DVec3::ONE, |all| all[at].into()),
        ..Node::fixed(Some(parent), DAffine3::IDENTITY)
    };
    (0..count).map(|at| builder.add_node(instance(at))).collect()
}
