//! Joins the parts of a file into one mesh in its bind pose, with the rig that moves it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;

use super::broken;
use super::budget::{Budget, MAX_DEPTH, check_clips, check_nodes};
use super::part::{Part, Placement};
use crate::mesh::rig::{Joint, Node, Rig, Tracks};
use crate::mesh::{FacePaint, Paint};
use crate::{Bounds, Clip, Error, Result};

#[derive(Default)]
pub struct Builder {
    pub rig: Rig,
    pub triangles: Vec<[u32; 3]>,
    pub paint: Paint,
    /// Otherwise no colour or texture need be read.
    pub wants_paint: bool,
    /// Parts are paid for here, and keys by the readers.
    pub budget: Budget,
    joints: FxHashMap<(u32, [u64; 12]), u32>,
    placed: Vec<Placed>,
    part_numbers: FxHashMap<String, u32>,
    unweighted: usize,
    /// Warnings of what the file has and we do not read.
    skipped: BTreeSet<String>,
}

/// Where a part has gone.
struct Placed {
    points: Range<usize>,
    triangles: Range<usize>,
    /// What moves all of it, if it has no skin.
    node: Option<u32>,
    bind_from_mesh: DAffine3,
}

impl Builder {
    pub fn new(wants_paint: bool) -> Self {
        Self { wants_paint, ..Self::default() }
    }

    /// Warns once of something that is not read. `warning` ends in a remedy.
    pub fn skip(&mut self, warning: impl Into<String>) {
        self.skipped.insert(warning.into());
    }

    /// The same, if it matters only to the colours.
    pub fn skip_paint(&mut self, warning: impl Into<String>) {
        self.skipped.extend(self.wants_paint.then(|| warning.into()));
    }

    /// The same, if it matters only to the poses.
    pub fn skip_motion(&mut self, warning: impl Into<String>) {
        self.skipped.extend((!self.wants_paint).then(|| warning.into()));
    }

    /// Once the nodes are set. For voxels, only the size of a part that is scaled to nothing depends on the clips.
    pub fn wants_clips(&self) -> bool {
        !self.wants_paint || self.rig.nodes.iter().any(Node::is_tiny)
    }

    /// Their parents must be among them. It comes before any part.
    pub fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<()> {
        check_nodes(nodes.len())?;
        let is_too_deep = |node: &Node| {
            std::iter::successors(node.parent, |&parent| nodes[parent as usize].parent).nth(MAX_DEPTH).is_some()
        };
        if nodes.iter().any(is_too_deep) {
            return Err(broken(format!("a node is its own ancestor, or has more than {MAX_DEPTH}")));
        }
        self.rig.nodes = nodes;
        Ok(())
    }

    /// Returns its number.
    pub fn add_morph(&mut self, weight: f64) -> u32 {
        self.rig.morphs.push(weight);
        self.rig.morphs.len() as u32 - 1
    }

    /// Its parent is there already. Returns its number.
    pub fn add_node(&mut self, node: Node) -> Result<u32> {
        self.rig.nodes.push(node);
        check_nodes(self.rig.nodes.len()).map(|()| self.rig.nodes.len() as u32 - 1)
    }

    /// Fails if so many are too many. It comes after the parts.
    pub fn expect_clips(&self, clips: usize) -> Result<()> {
        let of_points: usize = self.rig.points.iter().map(|point| 1 + point.morph_deltas.len()).sum();
        check_clips(clips, of_points + self.rig.nodes.len() + self.rig.joints.len() + self.rig.morphs.len())
    }

    /// With no `span`, it lasts from its first key to its last.
    pub fn add_clip(&mut self, name: &str, span: Option<[f64; 2]>, tracks: Tracks) {
        let ends = tracks.values().map(|track| [track.times[0], track.times[track.times.len() - 1]]);
        let keyed = ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        let [start, end] = span.filter(|[start, end]| start < end).unwrap_or(keyed);
        let name = if name.is_empty() { self.rig.clips.len().to_string() } else { name.to_owned() };
        self.rig.clips.push(Clip { name, start, end });
        self.rig.tracks.push(tracks);
    }

    fn joint(&mut self, node: u32, joint_from_rest: DAffine3) -> u32 {
        *self.joints.entry((node, joint_from_rest.to_cols_array().map(f64::to_bits))).or_insert_with(|| {
            self.rig.joints.push(Joint { node, joint_from_rest });
            self.rig.joints.len() as u32 - 1
        })
    }

    pub fn add_part(&mut self, part: &Part, Placement { name, node, skin }: Placement) -> Result<()> {
        self.budget.spend(part.size(skin))?;
        let Part { points, triangles, face_paints, normals } = part;
        let joints = skin.map_or(&[][..], |skin| &skin.joints);
        if let Some(corner) = triangles.as_flattened().iter().find(|&&corner| corner as usize >= points.len()) {
            return Err(broken(format!("a face uses vertex {corner} of a mesh that has {}", points.len())));
        }
        let placed = skin.map(|skin| skin.bind_from_mesh).or(node.map(|node| self.rig.world_from_node(node)));
        // A node that is hidden by a scale of 0 gives no pose to bind in.
        let bind = placed.filter(|bind| bind.inverse().is_finite()).unwrap_or_default();
        let mesh_from_bind = bind.inverse();
        let joints: Vec<u32> = joints.iter().map(|&(node, matrix)| self.joint(node, matrix * mesh_from_bind)).collect();

        let first = self.rig.points.len() as u32;
        self.placed.push(Placed {
            points: first as usize..first as usize + points.len(),
            triangles: self.triangles.len()..self.triangles.len() + triangles.len(),
            node: node.filter(|_| skin.is_none()),
            bind_from_mesh: bind,
        });
        let number = *self.part_numbers.entry(name.to_owned()).or_insert_with_key(|name| {
            self.rig.parts.push(name.clone());
            self.rig.parts.len() as u32 - 1
        });
        for mut point in points.iter().cloned() {
            point.part = number;
            point.normalize_weights();
            for (joint, _) in &mut point.joint_weights {
                let missing = || broken(format!("a vertex uses joint {joint} of a skin that has {}", joints.len()));
                *joint = *joints.get(*joint as usize).ok_or_else(missing)?;
            }
            if point.joint_weights.is_empty() {
                self.unweighted += usize::from(skin.is_some());
                point.joint_weights.extend(node.map(|node| (self.joint(node, mesh_from_bind), 1.0)));
            }
            point.rest = bind.transform_point3(point.rest);
            point.morph_deltas.retain(|(_, shift)| *shift != DVec3::ZERO);
            point.morph_deltas.iter_mut().for_each(|(_, shift)| *shift = bind.transform_vector3(*shift));
            self.rig.points.push(point);
        }
        self.triangles.extend(triangles.iter().map(|corners| corners.map(|corner| first + corner)));
        self.paint.face_paints.extend(face_paints);
        self.paint.normals.extend(normals);
        Ok(())
    }

    /// Binds a part that is scaled to nothing at the size at which it shows.
    fn grow(&mut self, part: &mut Placed) {
        let Some(node) = part.node else { return };
        let grown = self.rig.world_from_grown_node(node);
        if grown == part.bind_from_mesh || !grown.inverse().is_finite() {
            return;
        }
        let joint = self.joint(node, grown.inverse());
        let grown_from_bind = grown * part.bind_from_mesh.inverse();
        for point in &mut self.rig.points[part.points.clone()] {
            point.rest = grown_from_bind.transform_point3(point.rest);
            point.morph_deltas.iter_mut().for_each(|(_, shift)| *shift = grown_from_bind.transform_vector3(*shift));
            point.joint_weights = vec![(joint, 1.0)];
        }
        part.bind_from_mesh = grown;
    }

    /// A mirror winds a part inside out, and it would pass for a cavity.
    fn turn_over(&mut self, triangles: Range<usize>) {
        self.triangles[triangles.clone()].iter_mut().for_each(|corners| corners.swap(1, 2));
        let normals = self.paint.normals.get_mut(triangles.clone()).into_iter().flatten();
        normals.flatten().for_each(|normals| normals.swap(1, 2));
        self.paint.face_paints.get_mut(triangles).into_iter().flatten().for_each(FacePaint::turn_over);
    }

    pub fn finish(&mut self, path: &Path) -> Result<()> {
        self.skipped.iter().for_each(|warning| log::warn!("{}: {warning}", path.display()));
        if self.triangles.is_empty() {
            let cause = format!("it has no mesh with faces, only {} nodes or bones", self.rig.nodes.len());
            return Err(Error::input(cause, "export the mesh with its rig; in Mixamo, download With Skin"));
        }
        if self.unweighted > 0 && !self.wants_paint {
            let path = path.display();
            let count = self.unweighted;
            log::warn!("{path}: {count} vertices have no weight, so no joint moves them; give them weights");
        }
        for mut part in std::mem::take(&mut self.placed) {
            self.grow(&mut part);
            let turn = part.bind_from_mesh.matrix3.inverse().transpose();
            for normal in self.paint.normals.get_mut(part.triangles.clone()).into_iter().flatten().flatten().flatten() {
                *normal = (turn * normal.as_dvec3()).normalize_or_zero().as_vec3();
            }
            if part.bind_from_mesh.matrix3.determinant() < 0.0 {
                self.turn_over(part.triangles);
            }
        }
        self.rig.centre = Bounds::around(self.rig.points.iter().map(|point| point.rest)).centre();
        Ok(())
    }
}
