//! A mesh as its file has it, and where a node puts it.

use glam::{DAffine3, Vec3};

use crate::mesh::FacePaint;
use crate::mesh::rig::Point;

/// In the mesh's own space.
#[derive(Default)]
pub struct Part {
    /// Their weights count in the skin's joints.
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    /// One a triangle, if paint is wanted.
    pub face_paints: Vec<FacePaint>,
    /// Likewise.
    pub normals: Vec<Option<[Vec3; 3]>>,
}

/// One use of a part.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    /// Parts of one name are hidden together.
    pub name: &'a str,
    /// What the points with no weight follow.
    pub node: Option<u32>,
    pub skin: Option<&'a Skin>,
}

pub struct Skin {
    /// Each one's node, and the map from the mesh's space to that node's in the bind pose.
    pub joints: Vec<(u32, DAffine3)>,
    pub bind_from_mesh: DAffine3,
}

impl Part {
    /// The items that each use of it costs.
    pub fn size(&self, skin: Option<&Skin>) -> usize {
        // Up to four weights are the rule.
        let of_point = |point: &Point| point.joint_weights.len().div_ceil(4).max(1) + point.morph_deltas.len();
        1 + self.triangles.len()
            + skin.map_or(0, |skin| skin.joints.len())
            + self.points.iter().map(of_point).sum::<usize>()
    }
}

/// The first of a part's names that is not blank, or else one made of its node's number.
pub fn part_name(names: [&str; 2], node: usize) -> String {
    names.into_iter().map(str::trim).find(|name| !name.is_empty()).map_or_else(|| format!("node{node}"), str::to_owned)
}
