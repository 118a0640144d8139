//! Fits each vertex's thickness to the voxels nearest to it, as thin as covers them.
//!
//! A first guess lifts each triangle over its nearest points. Prisms lean, so some points still fall
//! outside, and the prisms around those then grow.

use std::collections::VecDeque;

use glam::DVec3;
use rayon::prelude::*;

use super::coverage::{Coverage, contains};
use crate::cage::base_mesh::{BaseMesh, ratio};
use crate::cage::bvh::Bvh;
use crate::cage::extrude::{Extrusion, Thickness, extrude};
use crate::cage::parts::Parts;
use crate::mesh::closest_point;

/// An extrusion that leans further than this from a triangle's normal is not lengthened any more for it.
const MIN_COSINE: f64 = 0.4;
/// Room beyond the farthest point, in voxels of the level, for the corners of cells between points.
pub(in crate::cage) const OUTLINE_MARGIN: f64 = 0.15;
/// The same within a medium, where points are two voxels apart.
pub(in crate::cage) const FILLING_MARGIN: f64 = 1.75;
/// The shell holds at least this many voxels on both sides, for detail that the surveyed level hides.
pub(in crate::cage) const MIN_VOXELS: f64 = 1.0;
const GROWTH_FACTORS: [f64; 6] = [1.1, 1.25, 1.5, 2.0, 2.8, 4.0];
const GROWTH_ROUNDS: usize = 4;

/// A point that the shell should hold, with the triangle nearest to it.
#[derive(Clone, Copy)]
pub(in crate::cage) struct Target {
    pub point: DVec3,
    pub triangle: u32,
}

pub(in crate::cage) struct Fitter<'a> {
    base_mesh: &'a BaseMesh,
    extrusions: &'a [Extrusion],
    parts: &'a Parts,
    /// For each mask, the triangles whose voxels it shows.
    shown: Vec<Bvh>,
    /// For each vertex, the triangles that use it.
    users: Vec<Vec<u32>>,
}

impl<'a> Fitter<'a> {
    pub fn new(base_mesh: &'a BaseMesh, parts: &'a Parts, extrusions: &'a [Extrusion]) -> Self {
        let shown = |mask: u32| {
            let triangles = (0..base_mesh.triangles.len()).filter(|&triangle| parts.shows(mask, triangle as u32));
            Bvh::numbered(triangles.map(|triangle| (triangle as u32, base_mesh.corners(triangle))))
        };
        let shown = (0..parts.mask_count()).into_par_iter().map(shown).collect();
        Self { base_mesh, extrusions, parts, shown, users: base_mesh.users() }
    }

    /// Finds the triangle of each point that a mask shows. This is fastest when points follow their neighbours.
    ///
    /// A triangle that reads another mask gets its points from that.
    pub fn targets(&self, points: &[DVec3], mask: u32, voxel: f64) -> Vec<Option<Target>> {
        let shown = &self.shown[mask as usize];
        let run = |points: &[DVec3]| {
            let mut last: Option<Target> = None;
            let target = |&point: &DVec3| {
                let triangle = match last.filter(|last| last.point.distance(point) < 12.0 * voxel) {
                    Some(Target { triangle, .. }) => {
                        shown.nearest_from(point, (triangle, self.base_mesh.corners(triangle as usize)))
                    }
                    None => shown.nearest(point),
                };
                last = Some(Target { point, triangle });
                last.filter(|_| self.parts.mask_of(triangle) == Some(mask))
            };
            points.iter().map(target).collect::<Vec<_>>()
        };
        points.par_chunks(1024).flat_map_iter(run).collect()
    }

    /// Whether a prism would show a target, if it held it.
    fn sees(&self, prism: u32, target: &Target) -> bool {
        self.parts.mask_of(prism).is_some_and(|mask| self.parts.shows(mask, target.triangle))
    }

    /// From the base mesh to a target.
    pub fn reach(&self, target: &Target) -> DVec3 {
        target.point - closest_point(self.base_mesh.corners(target.triangle as usize), target.point)
    }

    /// Raises `thickness` until each triangle's prism reaches `margin` voxels past its targets.
    pub fn guess(&self, targets: &[Target], margin: f64, voxel: f64, thickness: &mut [Thickness]) {
        for target in targets {
            let [a, b, c] = self.base_mesh.corners(target.triangle as usize);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            let reach = self.reach(target);
            let height = reach.dot(normal);
            let (sideways, overhang) = (reach - height * normal).normalize_and_length();
            for vertex in self.base_mesh.triangles[target.triangle as usize] {
                let extrusion = &self.extrusions[vertex as usize];
                let needed = |length: f64, cosine: f64| {
                    ratio((length + margin * voxel) / cosine.max(MIN_COSINE), extrusion.fan_length)
                };
                let (lean, outward) = (extrusion.normal.dot(normal), extrusion.outward.dot(sideways));
                let along = needed(height.abs(), lean.abs());
                let (inner, outer) = if height * lean < 0.0 { (along, 0.0) } else { (0.0, along) };
                let rim = if overhang > 1e-6 * voxel && outward > MIN_COSINE { needed(overhang, outward) } else { 0.0 };
                thickness[vertex as usize] = thickness[vertex as usize].max(Thickness { inner, outer, rim });
            }
        }
    }

    /// Hands each vertex's thickness on to those within a voxel of it. A triangle that is smaller than a
    /// voxel may be nearest to no target, and must not leave a hole between its neighbours.
    pub fn spread(&self, voxel: f64, thickness: &mut [Thickness]) {
        let sides: [fn(&mut Thickness) -> &mut f64; 2] =
            [|thickness| &mut thickness.inner, |thickness| &mut thickness.outer];
        for side in sides {
            let lengths = thickness
                .iter_mut()
                .zip(self.extrusions)
                .map(|(thickness, extrusion)| *side(thickness) * extrusion.fan_length);
            let lengths = self.dilated(lengths.collect(), voxel);
            for ((thickness, extrusion), length) in thickness.iter_mut().zip(self.extrusions).zip(lengths) {
                *side(thickness) = ratio(length.max(MIN_VOXELS * voxel), extrusion.fan_length);
            }
        }
    }

    /// For each vertex, about the greatest of the lengths within `radius` of it along edges.
    fn dilated(&self, mut lengths: Vec<f64>, radius: f64) -> Vec<f64> {
        let mut sources: Vec<(f64, usize)> = lengths.iter().copied().zip(0..).collect();
        sources.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The greatest go first, so a later one only passes a vertex if it gets there with clearly more to spare.
        let mut spare = vec![f64::NEG_INFINITY; lengths.len()];
        let mut queue = VecDeque::new();
        for (length, source) in sources {
            queue.push_back((source, radius));
            while let Some((vertex, left)) = queue.pop_front() {
                if left >= 0.0 && left > spare[vertex] + 0.125 * radius {
                    spare[vertex] = left;
                    lengths[vertex] = lengths[vertex].max(length);
                    let ends = self.base_mesh.fans[vertex]
                        .iter()
                        .flat_map(|corner| [corner.next as usize, corner.previous as usize]);
                    queue.extend(
                        ends.map(|end| (end, left - self.base_mesh.rest[end].distance(self.base_mesh.rest[vertex]))),
                    );
                }
            }
        }
        lengths
    }

    /// Grows prisms to hold the targets that they miss, and returns how many are still missed.
    pub fn grow(&self, targets: &[Target], tets: &[[u32; 4]], thickness: &mut [Thickness]) -> usize {
        let mut missed = self.missed(targets, tets, thickness);
        for _ in 0..GROWTH_ROUNDS {
            let growths: Vec<_> =
                missed.par_iter().filter_map(|target| self.growth_for(target, tets, thickness)).collect();
            if growths.is_empty() {
                break;
            }
            for (vertex, grown) in growths.into_iter().flatten() {
                thickness[vertex as usize] = thickness[vertex as usize].max(grown);
            }
            missed = self.missed(targets, tets, thickness);
        }
        missed.len()
    }

    pub fn missed(&self, targets: &[Target], tets: &[[u32; 4]], thickness: &[Thickness]) -> Vec<Target> {
        let vertices = extrude(self.extrusions, thickness);
        let coverage = Coverage::new(tets, &vertices);
        let held = |target: &Target| {
            prism_holds(tets, target.triangle, |vertex| vertices[vertex as usize], target.point)
                || coverage.holds(target.point, |prism| self.sees(prism, target))
        };
        targets.par_iter().copied().filter(|target| !held(target)).collect()
    }

    /// The least growth of one nearby prism that makes it hold a target.
    fn growth_for(&self, target: &Target, tets: &[[u32; 4]], thickness: &[Thickness]) -> Option<[(u32, Thickness); 3]> {
        let mut nearby = self.around(&[target.triangle]);
        nearby.extend(self.around(&nearby));
        nearby.retain(|&prism| self.sees(prism, target));
        let distance = self.reach(target).length();
        let trials =
            GROWTH_FACTORS.iter().flat_map(|&factor| nearby.iter().map(move |&prism| (prism, factor * distance)));
        trials.flat_map(|trial| [(trial, false), (trial, true)]).find_map(|((prism, length), widen)| {
            let grown = self.base_mesh.triangles[prism as usize].map(|vertex| {
                let extrusion = &self.extrusions[vertex as usize];
                let along = ratio(length, extrusion.fan_length);
                let (inner, outer) = if extrusion.normal.dot(target.point - extrusion.position) < 0.0 {
                    (along, 0.0)
                } else {
                    (0.0, along)
                };
                (
                    vertex,
                    thickness[vertex as usize].max(Thickness { inner, outer, rim: if widen { along } else { 0.0 } }),
                )
            });
            let position = |end: u32| {
                let (vertex, thickness) = grown.iter().find(|(vertex, _)| *vertex == end / 2).unwrap_or(&grown[0]);
                self.extrusions[*vertex as usize].ends(*thickness)[end as usize % 2]
            };
            prism_holds(tets, prism, position, target.point).then_some(grown)
        })
    }

    /// The triangles that share a vertex with any of these.
    fn around(&self, triangles: &[u32]) -> Vec<u32> {
        let vertices = triangles.iter().flat_map(|&triangle| self.base_mesh.triangles[triangle as usize]);
        let mut found: Vec<u32> = vertices.flat_map(|vertex| &self.users[vertex as usize]).copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn prism_holds(tets: &[[u32; 4]], prism: u32, position: impl Fn(u32) -> DVec3, point: DVec3) -> bool {
    tets[3 * prism as usize..][..3].iter().any(|tet| contains(tet.map(&position), point))
}
