//! Which of an FBX's meshes show.

use rustc_hash::FxHashSet;
use ufbx::{Element, Mesh, Node, Scene};

use super::owner;
use crate::formats::mesh::rig::switches::{Visibility, ever_shows};

pub const VISIBILITY: &str = "Visibility";

/// Nodes by their elements' numbers.
pub struct Visibilities {
    /// Those of the display layers that are hidden.
    in_hidden_layers: FxHashSet<u32>,
    /// Those that some key hides though they show at rest, or the other way round.
    switched: FxHashSet<u32>,
}

impl Visibilities {
    pub fn new(scene: &Scene) -> Self {
        let hidden = scene.display_layers.iter().filter(|layer| !layer.visible).flat_map(|layer| &layer.nodes);
        let keyed = scene.anim_layers.iter().flat_map(|layer| &layer.anim_props);
        let switched = keyed.filter(|prop| prop.prop_name == VISIBILITY).filter(|prop| {
            let mut keys = prop.anim_value.curves[0].iter().flat_map(|curve| &curve.keyframes);
            keys.any(|key| (key.value != 0.0) != is_on(&prop.element, VISIBILITY))
        });
        Self {
            in_hidden_layers: hidden.map(|node| node.element.element_id).collect(),
            switched: switched.map(|prop| prop.element.element_id).collect(),
        }
    }

    /// A node is hidden with its parent, unless it says otherwise.
    pub fn deciding(&self, node: &Node) -> impl Iterator<Item = Visibility> {
        let inheriting = |node: &&Node| is_on(&node.element, "Visibility Inheritance");
        std::iter::successors(Some(node), move |&node| Some(node).filter(inheriting)?.parent.as_deref()).map(|node| {
            let id = node.element.element_id;
            let may_show = !is_coarser(node) && !self.in_hidden_layers.contains(&id);
            let (is_on, changes) = (is_on(&node.element, VISIBILITY), self.switched.contains(&id));
            Visibility { id, is_on: may_show && is_on, changes: may_show && changes }
        })
    }

    pub fn ever_shows(&self, node: &Node, mesh: &Mesh) -> bool {
        let is_skinned = mesh.skin_deformers.first().is_some_and(|skin| !skin.clusters.is_empty());
        is_on(&owner(node).element, "Show") && ever_shows(self.deciding(node), is_skinned)
    }
}

/// A property that is on unless the file says otherwise. In version 5 it has only a real value, and no whole one.
fn is_on(element: &Element, name: &str) -> bool {
    element.props.find_prop(name).is_none_or(|prop| prop.value_int != 0 || prop.value_vec4.x != 0.0)
}

/// Of a group of levels of detail, the first is the finest.
fn is_coarser(node: &Node) -> bool {
    let group = node.parent.as_deref().filter(|parent| parent.attrib_type == ufbx::ElementType::LodGroup);
    group.and_then(|group| group.children.first()).is_some_and(|first| first.element.typed_id != node.element.typed_id)
}
