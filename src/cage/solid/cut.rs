//! Cuts a lattice between limbs that lie close at rest and come apart later.
//!
//! Each tetrahedron goes whole with one limb, so no voxel is drawn twice. A vertex that two limbs share is doubled.

use glam::{DVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::grid::{AXIS_ORDERS, Grid};
use super::surface::{Anchor, Surface};
use crate::mesh::set_numbers;
use crate::{Animation, Result, Volume};

/// The animation is judged by this many of its poses.
const POSES: usize = 16;
/// Two points come apart if their distance, plus a cell, grows this many times,
const STRETCH: f64 = 2.0;
/// and they are on two limbs if the way along the base mesh is this many times as long.
const DETOUR: f64 = 2.0;
/// A cell's matter is sampled at up to 2ⁿ voxels a side.
const SAMPLE_BITS: u32 = 2;

pub struct Cutter<'a> {
    surface: &'a Surface<'a>,
    /// Poses of the base mesh, scaled to its size at rest.
    poses: Vec<Vec<DVec3>>,
}

impl<'a> Cutter<'a> {
    pub fn new(surface: &'a Surface, animation: &Animation) -> Result<Self> {
        let base_mesh = surface.base_mesh;
        let scaled = |pose: &Vec<DVec3>| {
            let pose = base_mesh.select(pose);
            let scale = base_mesh.edge_length_sum(&base_mesh.rest) / base_mesh.edge_length_sum(&pose);
            pose.into_iter().map(|position| position * scale).collect()
        };
        Ok(Self { surface, poses: animation.typical_poses(POSES)?.par_iter().map(scaled).collect() })
    }

    /// Whether two points belong to limbs that come apart. `cell` is a cell's length.
    fn part(&self, a: &Anchor, b: &Anchor, cell: f64) -> bool {
        let (from, to) = (a.place(&self.surface.base_mesh.rest), b.place(&self.surface.base_mesh.rest));
        let span = from.distance(to) + cell;
        let stretches = self.poses.iter().any(|pose| a.place(pose).distance(b.place(pose)) > STRETCH * span);
        stretches && !self.surface.inside.contains(from.midpoint(to)) && !self.is_near(a, b, DETOUR * span)
    }

    fn is_near(&self, a: &Anchor, b: &Anchor, most: f64) -> bool {
        let mut seen = FxHashSet::default();
        let mut is_found = false;
        self.surface.spread(&a.vertices, |vertex, way| {
            is_found |= way <= most && b.vertices.contains(&vertex);
            !is_found && way <= most && seen.insert(vertex)
        });
        is_found
    }

    /// Doubles and anchors anew the vertices between limbs. A tetrahedron follows its matter in `volume`, or else
    /// its middle. Returns about how many voxels then go with the wrong limb.
    pub fn cut(&self, grid: &mut Grid, anchors: &mut Vec<Option<Anchor>>, volume: Option<&Volume>) -> Result<f64> {
        let cell = grid.points[grid.tets[0][0] as usize].distance(grid.points[grid.tets[0][3] as usize]) / 3_f64.sqrt();
        let pairs =
            |tet: &[u32; 4]| [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]].map(|ends| ends.map(|end| tet[end]));
        let edges: FxHashSet<[u32; 2]> = grid.tets.iter().flat_map(pairs).collect();
        let parts = |&&[a, b]: &&[u32; 2]| {
            anchors[a as usize].zip(anchors[b as usize]).is_some_and(|(a, b)| self.part(&a, &b, cell))
        };
        let contested: FxHashSet<u32> = edges.par_iter().filter(parts).flat_map_iter(|&edge| edge).collect();

        let touched =
            (0..grid.tets.len()).into_par_iter().filter(|&tet| grid.tets[tet].iter().any(|v| contested.contains(v)));
        let owners =
            touched.map(|tet| self.owner(grid, tet, cell, volume).map(|(anchor, strays)| (tet, anchor, strays)));
        let owners = owners.collect::<Result<Vec<_>>>()?;
        let mut stars: FxHashMap<u32, Vec<(usize, Anchor)>> = FxHashMap::default();
        for &(tet, anchor, _) in &owners {
            let vertices = grid.tets[tet].into_iter().filter(|vertex| contested.contains(vertex));
            vertices.for_each(|vertex| stars.entry(vertex).or_default().push((tet, anchor)));
        }
        let mut copies: Vec<_> =
            stars.par_iter().map(|(&vertex, star)| (vertex, self.sides(grid, vertex, star, cell))).collect();
        copies.sort_unstable_by_key(|&(vertex, _)| vertex);
        for (vertex, sides) in copies {
            for (index, (tets, anchor)) in sides.into_iter().enumerate() {
                if index == 0 {
                    anchors[vertex as usize] = anchor;
                    continue;
                }
                let copy = grid.points.len() as u32;
                tets.into_iter()
                    .for_each(|tet| grid.tets[tet] = grid.tets[tet].map(|v| if v == vertex { copy } else { v }));
                grid.points.push(grid.points[vertex as usize]);
                anchors.push(anchor);
            }
        }
        Ok(owners.iter().fold(0.0, |sum, &(.., strays)| sum + strays))
    }

    /// The place on the base mesh that a tetrahedron goes with, and how many of its voxels belong to another limb.
    fn owner(&self, grid: &Grid, tet: usize, cell: f64, volume: Option<&Volume>) -> Result<(Anchor, f64)> {
        let (samples, voxels_each) = volume.map(|volume| matter_in(grid, tet, volume)).transpose()?.unwrap_or_default();
        let middle = samples.iter().sum::<DVec3>() / samples.len() as f64;
        let central = samples.iter().copied().min_by(|a, b| a.distance(middle).total_cmp(&b.distance(middle)));
        let corners = grid.tets[tet].map(|vertex| grid.points[vertex as usize]);
        let anchor = self.surface.anchor(central.unwrap_or(corners.iter().sum::<DVec3>() / 4.0));
        let strays = samples.iter().filter(|&&sample| self.part(&anchor, &self.surface.anchor(sample), cell));
        Ok((anchor, strays.count() as f64 * voxels_each))
    }

    /// Groups the tetrahedra around a vertex by limb, each group with its own anchor for the vertex.
    fn sides(
        &self,
        grid: &Grid,
        vertex: u32,
        star: &[(usize, Anchor)],
        cell: f64,
    ) -> Vec<(Vec<usize>, Option<Anchor>)> {
        let mut sets = disjoint::DisjointSet::with_len(star.len());
        for (a, b) in (0..star.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let shared = grid.tets[star[a].0].iter().filter(|corner| grid.tets[star[b].0].contains(corner)).count();
            if shared == 3 && !self.part(&star[a].1, &star[b].1, cell) {
                sets.join(a, b);
            }
        }
        let groups = set_numbers(&sets);
        let side = |group: u32| {
            let members = star.iter().zip(&groups).filter(|(_, number)| **number == group).map(|(member, _)| member);
            let triangles = members.clone().map(|(_, anchor)| anchor.triangle);
            (members.map(|&(tet, _)| tet).collect(), self.surface.anchor_from(triangles, grid.points[vertex as usize]))
        };
        (0..=groups.iter().copied().max().unwrap_or(0)).map(side).collect()
    }
}

/// The centres of a tetrahedron's voxels that are not empty, at some mip level, and how many voxels each stands for.
fn matter_in(grid: &Grid, tet: usize, volume: &Volume) -> Result<(Vec<DVec3>, f64)> {
    let layout = volume.layout();
    let level = grid.bits.saturating_sub(SAMPLE_BITS).min(volume.layout().coarsest_level());
    let first = grid.cells[tet / 6].at << (grid.bits - level);
    let [a, b, c] = AXIS_ORDERS[tet % 6];
    let Some(region) = layout.whole(level).clipped(first, UVec3::splat(1 << (grid.bits - level))) else {
        return Ok(Default::default());
    };
    let values = volume.read(region)?;
    let voxels = region.voxels().zip(values.chunks_exact(layout.channels().len()));
    let held = voxels.filter(|(at, voxel)| {
        let within = at.as_ivec3() - first;
        within[a] >= within[b] && within[b] >= within[c] && volume.classifier().is_nonzero(voxel)
    });
    let centres = held.map(|(at, _)| layout.world_from_index_at(level).transform_point3(at.as_dvec3()));
    Ok((centres.collect(), f64::from(1 << level).powi(3)))
}
