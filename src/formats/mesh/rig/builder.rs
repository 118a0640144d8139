//! Joins the parts of a file into one mesh in its bind pose, with the rig that moves it.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::broken;
use crate::mesh::rig::{Joint, Node, Point, Rig, Tracks};
use crate::mesh::{FacePaint, Map, Paint, Sampler, Texture};
use crate::{Bounds, Clip, Error, Result};

/// A small file can use one mesh many times, so these are checked as the parts come.
pub const MAX_ITEMS: usize = 1 << 26;
pub const MAX_NODES: usize = 1 << 18;
pub const MAX_DEPTH: usize = 512;

pub struct Builder {
    pub rig: Rig,
    pub triangles: Vec<[u32; 3]>,
    pub paint: Paint,
    /// Beside the paint's coats.
    pub uvs: Vec<Option<[Vec2; 3]>>,
    /// Otherwise no colour or texture need be read.
    pub wants_paint: bool,
    joints: FxHashMap<(u32, [u64; 12]), u32>,
    placed: Vec<Placed>,
    part_numbers: FxHashMap<String, u32>,
    /// Vertices, triangles, shifts and keys so far.
    items: usize,
    unweighted: usize,
}

/// Where a part has gone.
struct Placed {
    points: Range<usize>,
    triangles: Range<usize>,
    /// What moves all of it, if it has no skin.
    node: Option<u32>,
    bind_from_mesh: DAffine3,
}

/// One mesh as one node uses it.
#[derive(Default)]
pub struct Part {
    /// Parts of one name are hidden together.
    pub name: String,
    /// In the mesh's own space. Their weights count in the skin's joints.
    pub points: Vec<Point>,
    pub triangles: Vec<[u32; 3]>,
    /// One a triangle with its UVs, if paint is wanted.
    pub face_paints: Vec<(FacePaint, Option<[Vec2; 3]>)>,
    /// The same, in the mesh's own space.
    pub normals: Vec<Option<[Vec3; 3]>>,
    /// What the points with no weight follow.
    pub node: Option<u32>,
    pub skin: Option<Skin>,
}

/// The first of a part's names that is not blank, or else one made of its node's number.
pub fn part_name(names: [&str; 2], node: usize) -> String {
    names.into_iter().map(str::trim).find(|name| !name.is_empty()).map_or_else(|| format!("node{node}"), str::to_owned)
}

#[derive(Clone)]
pub struct Skin {
    /// Each one's node, and the map from the mesh's space to that node's in the bind pose.
    pub joints: Vec<(u32, DAffine3)>,
    pub bind_from_mesh: DAffine3,
}

/// The colour of some triangles.
#[derive(Clone, Copy)]
pub struct Material {
    pub color: Vec3,
    /// One of the paint's maps.
    pub map: Option<u32>,
}

impl Material {
    /// What a face with no material has, if its corners have colours.
    pub const WHITE: Self = Self { color: Vec3::ONE, map: None };
    pub const PLAIN: Self = Self { color: Vec3::splat(0.8), map: None };

    /// A texture goes before the corners' own colours, which multiply the material's.
    pub fn face_paint(self, uvs: Option<[Vec2; 3]>, colors: Option<[Vec3; 3]>) -> (FacePaint, Option<[Vec2; 3]>) {
        let mapped = self.map.zip(uvs).and_then(|(map, uvs)| FacePaint::mapped(map, uvs));
        let shade = |color: Vec3| (color * self.color).max(Vec3::ZERO).min(Vec3::ONE);
        (mapped.unwrap_or(FacePaint::Corners(colors.unwrap_or([Vec3::ONE; 3]).map(shade))), uvs)
    }
}

impl Builder {
    pub fn new(wants_paint: bool) -> Self {
        let (rig, triangles, paint, uvs, joints, placed, part_numbers) = Default::default();
        Self { rig, triangles, paint, uvs, wants_paint, joints, placed, part_numbers, items: 0, unweighted: 0 }
    }

    /// Once the nodes are set. For voxels, only the size of a part that is scaled to nothing depends on the clips.
    pub fn wants_clips(&self) -> bool {
        !self.wants_paint || self.rig.nodes.iter().any(Node::is_tiny)
    }

    pub fn count(&mut self, items: usize) -> Result<()> {
        self.items += items;
        if self.items > MAX_ITEMS {
            let cause = format!("it has more than {MAX_ITEMS} vertices, triangles, morph offsets and keys");
            return Err(Error::input(cause, "export a part of it"));
        }
        Ok(())
    }

    /// Their parents must be among them. It comes before any part.
    pub fn set_nodes(&mut self, nodes: Vec<Node>) -> Result<()> {
        if nodes.len() > MAX_NODES {
            return Err(Error::input(format!("it has more than {MAX_NODES} nodes"), "export a part of it"));
        }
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

    /// The texture multiplies `tint`.
    pub fn textured(&mut self, color: Vec3, texture: Option<Arc<Texture>>, tint: Vec3, sampler: Sampler) -> Material {
        let map = texture.map(|texture| {
            self.paint.maps.push(Map { texture, sampler, base: 0.0, gain: tint.clamp(Vec3::ZERO, Vec3::ONE) });
            self.paint.maps.len() as u32 - 1
        });
        Material { color, map }
    }

    /// With no `span`, it lasts from its first key to its last.
    pub fn add_clip(&mut self, name: &str, span: Option<[f64; 2]>, tracks: Tracks) -> Result<()> {
        self.count(tracks.values().map(|track| track.times.len()).sum())?;
        let ends = tracks.values().map(|track| [track.times[0], track.times[track.times.len() - 1]]);
        let keyed = ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        let [start, end] = span.filter(|[start, end]| start < end).unwrap_or(keyed);
        let name = if name.is_empty() { self.rig.clips.len().to_string() } else { name.to_owned() };
        self.rig.clips.push(Clip { name, start, end });
        self.rig.tracks.push(tracks);
        Ok(())
    }

    fn joint(&mut self, node: u32, joint_from_rest: DAffine3) -> u32 {
        *self.joints.entry((node, joint_from_rest.to_cols_array().map(f64::to_bits))).or_insert_with(|| {
            self.rig.joints.push(Joint { node, joint_from_rest });
            self.rig.joints.len() as u32 - 1
        })
    }

    pub fn add_part(&mut self, part: Part) -> Result<()> {
        let Part { name, points, triangles, face_paints, normals, node, skin } = part;
        let joints = skin.as_ref().map_or(&[][..], |skin| &skin.joints);
        self.count(
            triangles.len() + joints.len() + points.iter().map(|point| 1 + point.morph_deltas.len()).sum::<usize>(),
        )?;
        if let Some(corner) = triangles.as_flattened().iter().find(|&&corner| corner as usize >= points.len()) {
            return Err(broken(format!("a face uses vertex {corner} of a mesh that has {}", points.len())));
        }
        let placed = skin.as_ref().map(|skin| skin.bind_from_mesh).or(node.map(|node| self.rig.world_from_node(node)));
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
        let number = *self.part_numbers.entry(name).or_insert_with_key(|name| {
            self.rig.parts.push(name.clone());
            self.rig.parts.len() as u32 - 1
        });
        for mut point in points {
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
        self.paint.face_paints.extend(face_paints.iter().map(|&(face_paint, _)| face_paint));
        self.paint.normals.extend(normals);
        self.uvs.extend(face_paints.iter().map(|&(_, uvs)| uvs));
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
        self.uvs.get_mut(triangles.clone()).into_iter().flatten().flatten().for_each(|uvs| uvs.swap(1, 2));
        self.paint
            .normals
            .get_mut(triangles.clone())
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|normals| normals.swap(1, 2));
        for face_paint in self.paint.face_paints.get_mut(triangles).into_iter().flatten() {
            match face_paint {
                FacePaint::Corners(colors) => colors.swap(1, 2),
                FacePaint::Mapped { uvs, tints, .. } => {
                    uvs.swap(1, 2);
                    tints.swap(1, 2);
                }
            }
        }
    }

    pub fn finish(&mut self, path: &Path) -> Result<()> {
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
