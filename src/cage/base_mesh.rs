//! The welded and repaired mesh from which the shell is extruded.

use std::sync::Arc;

use glam::DVec3;

use super::bvh::Bvh;
use super::mirror::MirrorProbes;
use super::pieces::Pieces;
use super::repair::{Triangle, edge, repair, solids, triangles_by_edge};
use crate::outline::Outline;
use crate::{Animation, Bounds, Error, Result};

/// A triangle lower than this share of the mesh's diagonal counts less towards a normal. In f32, its own
/// normal is then right to about 10⁻⁴.
const SLIVER: f64 = 1e-3;
/// A voxel further from the mesh than this share of the mesh's diagonal is astray.
const ASTRAY: f64 = 0.03;

/// One triangle around a vertex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Corner {
    pub next: u32,
    pub previous: u32,
    /// Whether the edges to `next` and from `previous` lie on an open border.
    pub borders: [bool; 2],
}

#[derive(Debug)]
pub(crate) struct BaseMesh {
    /// For each vertex, its index in the mesh's file.
    pub sources: Vec<u32>,
    pub rest: Vec<DVec3>,
    pub triangles: Vec<Triangle>,
    /// The triangles from this one on are of parts that are hidden. They share no vertex with the others.
    pub first_hidden: usize,
    pub pieces: Arc<Pieces>,
    pub mirror_probes: MirrorProbes,
    /// For each vertex, the triangles that decide its normal.
    pub fans: Vec<Vec<Corner>>,
    /// For each vertex, the height of a sliver as a multiple of its fan length.
    pub slivers: Vec<f64>,
    /// Whether a shell's thickness is a length, and so does not follow the mesh's scale.
    pub has_constant_offsets: bool,
    bounds: Bounds,
}

impl BaseMesh {
    pub fn new(animation: &Animation) -> Result<Self> {
        let (mesh, welded) = (animation.rest(), animation.welded());
        let repaired = |are_hidden: bool| {
            let is_wanted =
                |corners: &&Triangle| animation.hidden().contains(&animation.part_of(**corners)) == are_hidden;
            let wanted = mesh.triangles().iter().filter(is_wanted);
            repair(mesh.positions(), wanted.map(|corners| corners.map(|vertex| welded[vertex as usize])).collect())
        };
        let halves = [false, true].map(repaired);
        let mut triangles = halves.concat();
        if triangles.is_empty() {
            return Err(Error::input("every face of the mesh has collapsed", "give its faces three distinct corners"));
        }
        // Solids that are welded at a hinge get their own copies of its vertices.
        let bodies =
            halves.iter().enumerate().flat_map(|(half, all)| solids(all).into_iter().map(move |at| (half, at)));
        let corners: Vec<_> =
            triangles.iter().zip(bodies).flat_map(|(ends, body)| ends.map(|end| (end, body))).collect();
        let mut vertices = corners.clone();
        vertices.sort_unstable();
        vertices.dedup();
        for (vertex, corner) in triangles.as_flattened_mut().iter_mut().zip(&corners) {
            *vertex = vertices.partition_point(|other| other < corner) as u32;
        }
        let sources: Vec<u32> = vertices.into_iter().map(|(source, _)| source).collect();
        let rest: Vec<DVec3> = sources.iter().map(|&source| mesh.positions()[source as usize]).collect();
        let pieces = Pieces::new(&rest, &triangles);
        let mut base_mesh = Self {
            first_hidden: halves[0].len(),
            mirror_probes: MirrorProbes::new(&rest, &triangles, &pieces),
            pieces: Arc::new(pieces),
            fans: fans(&rest, &triangles),
            slivers: Vec::new(),
            has_constant_offsets: false,
            bounds: Bounds::around(rest.iter().copied()),
            sources,
            rest,
            triangles,
        };
        let sliver = SLIVER * base_mesh.bounds().diagonal();
        base_mesh.slivers = (0..base_mesh.rest.len())
            .map(|vertex| ratio(sliver, base_mesh.fan_length(&base_mesh.rest, vertex)))
            .collect();
        Ok(base_mesh)
    }

    /// The base mesh's vertices in a pose of the whole mesh.
    pub fn select(&self, pose: &[DVec3]) -> Vec<DVec3> {
        self.sources.iter().map(|&source| pose[source as usize]).collect()
    }

    /// The summed lengths of the edges in a vertex's fan: the local measure of the mesh's scale.
    pub fn fan_length(&self, positions: &[DVec3], vertex: usize) -> f64 {
        let ends = self.fans[vertex].iter().flat_map(|corner| [corner.next, corner.previous]);
        ends.map(|end| positions[end as usize].distance(positions[vertex])).sum()
    }

    /// The measure of the whole mesh's scale.
    pub fn edge_length_sum(&self, positions: &[DVec3]) -> f64 {
        (0..positions.len()).map(|vertex| self.fan_length(positions, vertex)).sum()
    }

    /// How far some points stand out of its convex outline at rest.
    pub fn overhang(&self, points: impl Iterator<Item = DVec3>) -> f64 {
        Outline::around(points).beyond(&Outline::around(self.rest.iter().copied()))
    }

    /// The box at rest.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The distance beyond which a voxel of some length is far from the mesh.
    pub fn astray_beyond(&self, voxel: f64) -> f64 {
        (ASTRAY * self.bounds.diagonal()).max(4.0 * voxel)
    }

    /// For each vertex, the triangles that use it.
    pub fn users(&self) -> Vec<Vec<u32>> {
        let mut users = vec![Vec::new(); self.rest.len()];
        for (index, triangle) in (0..).zip(&self.triangles) {
            triangle.iter().for_each(|&vertex| users[vertex as usize].push(index));
        }
        users
    }

    pub(super) fn bvh(&self) -> Bvh {
        Bvh::of((0..self.triangles.len()).map(|triangle| self.corners(triangle)))
    }

    /// The rest positions of a triangle's corners.
    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|vertex| self.rest[vertex as usize])
    }
}

/// `length / fan_length`, or 0 at a vertex whose edges have no length.
pub(super) fn ratio(length: f64, fan_length: f64) -> f64 {
    if fan_length > 0.0 { length / fan_length } else { 0.0 }
}

fn fans(positions: &[DVec3], triangles: &[Triangle]) -> Vec<Vec<Corner>> {
    let by_edge = triangles_by_edge(triangles);
    let is_border = |a, b| by_edge[&edge(a, b)].len() == 1;
    let mut fans = vec![Vec::new(); positions.len()];
    for &[a, b, c] in triangles {
        for [vertex, next, previous] in [[a, b, c], [b, c, a], [c, a, b]] {
            let borders = [is_border(vertex, next), is_border(previous, vertex)];
            fans[vertex as usize].push(Corner { next, previous, borders });
        }
    }
    fans.iter_mut().zip(positions).for_each(|(fan, &centre)| keep_one_side(fan, centre, positions));
    fans
}

/// Where a fan's normals cancel, as on the rim of a two-sided sheet, rounding would decide their sum.
/// Only the side with the largest triangle stays, and the edges where it ends become borders.
fn keep_one_side(fan: &mut Vec<Corner>, centre: DVec3, positions: &[DVec3]) {
    let edges = |corner: &Corner| [corner.next, corner.previous].map(|end| positions[end as usize] - centre);
    let area = |corner: &Corner| edges(corner)[0].cross(edges(corner)[1]);
    let weighted = fan.iter().filter_map(|corner| {
        let [a, b] = edges(corner);
        Some(area(corner).try_normalize()? * a.angle_between(b))
    });
    let (sum, total) =
        weighted.fold((DVec3::ZERO, 0.0), |(sum, total), normal| (sum + normal, total + normal.length()));
    if sum.length() >= 0.02 * total {
        return;
    }
    let Some(largest) = fan.iter().map(area).max_by(|a, b| a.length().total_cmp(&b.length())) else { return };
    fan.retain(|corner| area(corner).dot(largest) > 0.0);
    let kept = fan.clone();
    for corner in fan {
        corner.borders = [
            kept.iter().all(|other| other.previous != corner.next),
            kept.iter().all(|other| other.next != corner.previous),
        ];
    }
}
