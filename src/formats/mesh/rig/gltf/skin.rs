//! glTF's skins.

use glam::DAffine3;

use super::data::Data;
use super::document::{Document, item};
use super::nodes::matrix;
use crate::formats::mesh::rig::part::Skin;
use crate::mesh::rig::Rig;
use crate::{Bounds, Result};

/// The items that the document states for it.
pub fn size(document: &Document, index: usize) -> usize {
    let matrices = |accessor| document.count(accessor);
    document.skins.get(index).map_or(0, |skin| skin.inverse_bind_matrices.map_or(0, matrices).max(skin.joints.len()))
}

/// For the mesh of `node`, which has these bounds.
pub fn read(data: &Data, index: usize, node: u32, mesh: Bounds, rig: &Rig) -> Result<Skin> {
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
