//! Harmonic coordinates within one piece of the base mesh, solved for on a grid of their own.
//!
//! Each *handle* has a function that is 1 at the handle's part of the base mesh, 0 at the others', and as smooth as can
//! be between. A coarse mesh's handles are its vertices. A dense one is shared out among some of them.

use glam::{DVec3, IVec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::surface::{Anchor, Surface};
use crate::cage::base_mesh::BaseMesh;
use crate::cage::inside::Inside;
use crate::volume::corner;

const MAX_HANDLES: usize = 160;
/// About this many nodes lie within the base mesh, with no more than `MAX_ALONG` along its box.
const NODES: f64 = 24_000.0;
const MAX_ALONG: f64 = 160.0;
/// Over-relaxation by this factor, for this many sweeps, leaves an error below 10⁻³ in a ball of that many nodes.
const RELAXATION: f32 = 1.82;
const SWEEPS: usize = 50;
/// This many handles are solved for at once.
const LANES: usize = 16;
/// A point keeps at most this many handles, and none with less than this weight.
const MAX_WEIGHTS: usize = 32;
const MIN_WEIGHT: f32 = 0.002;
/// The first handles lie far apart. This many of them stand in for those that a point has no room for.
const DEPUTIES: usize = 12;

pub struct Harmonic<'a> {
    pub surface: Surface<'a>,
    handles: Vec<u32>,
    /// For each handle, the one that stands in for it.
    deputies: Vec<usize>,
    origin: DVec3,
    step: f64,
    /// Those that lie within the piece.
    nodes: FxHashMap<IVec3, usize>,
    /// For each group of handles, their values at each node.
    values: Vec<Vec<[f32; LANES]>>,
    /// From the base mesh to this depth, the nearest point's weights give way to the harmonic ones.
    blend_depth: f64,
}

/// The distance between nodes, for all the pieces.
pub fn node_spacing(base_mesh: &BaseMesh) -> f64 {
    let bounds = base_mesh.bounds();
    (Inside::new(base_mesh).volume / NODES).cbrt().max((bounds.max - bounds.min).max_element() / MAX_ALONG)
}

impl<'a> Harmonic<'a> {
    /// `None` if the piece is too thin to have a node.
    pub fn new(surface: Surface<'a>, step: f64) -> Option<Self> {
        let bounds = surface.nearest.bounds();
        let place = |at: IVec3| bounds.min + at.as_dvec3() * step;

        // No edge between two free nodes crosses the base mesh.
        let counts = ((bounds.max - bounds.min) / step).as_ivec3() + 1;
        let column = |n: i32| {
            let at = IVec3::new(n % counts.x, n / counts.x, 0);
            let contains = surface.inside.along(place(at).xy());
            let nearest = &surface.nearest;
            let is_free = move |&at: &IVec3| contains(place(at).z) && !nearest.is_within(place(at), 0.5 * step);
            (0..counts.z).map(move |z| at.with_z(z)).filter(is_free)
        };
        let free: Vec<IVec3> = (0..counts.x * counts.y).into_par_iter().flat_map_iter(column).collect();
        if free.is_empty() {
            return None;
        }
        // Where a neighbour is not free, a node meets the values of its own limb, though another may touch that.
        let nodes = free.iter().copied().zip(0..).collect::<FxHashMap<_, _>>();
        let mut fixed = Vec::new();
        let mut neighbour = |at: IVec3, way: IVec3| {
            nodes.get(&(at + way)).copied().unwrap_or_else(|| {
                fixed.push(place(at) + 0.49 * step * way.as_dvec3());
                free.len() + fixed.len() - 1
            })
        };
        let ways = [IVec3::X, IVec3::NEG_X, IVec3::Y, IVec3::NEG_Y, IVec3::Z, IVec3::NEG_Z];
        let neighbours: Vec<[usize; 6]> = free.iter().map(|&at| ways.map(|way| neighbour(at, way))).collect();
        let anchors: Vec<Anchor> = fixed.par_iter().map(|&point| surface.anchor(point)).collect();

        let (_, regions, _) = handles(&surface, DEPUTIES);
        let (handles, owners, spacing) = handles(&surface, MAX_HANDLES);
        let deputies = handles.iter().map(|&vertex| regions[vertex as usize]).collect();
        let groups = (0..handles.len().div_ceil(LANES)).into_par_iter();
        let values = groups.map(|group| solve(&neighbours, &anchors, &owners, group)).collect();
        let blend_depth = (2.5 * step).max(spacing);
        Some(Self { surface, handles, deputies, origin: bounds.min, step, nodes, values, blend_depth })
    }

    /// The weights of base vertices for a point so deep within the piece that the nearest point has no say.
    pub fn deep_weights(&self, point: DVec3) -> Option<Vec<(u32, f64)>> {
        let is_deep = !self.surface.nearest.is_within(point, self.blend_depth) && self.surface.inside.contains(point);
        is_deep.then(|| self.coordinates(point)).filter(|weights| !weights.is_empty())
    }

    /// The same for any point that lies behind its nearest. It is `None` near the surface, and outside.
    pub fn weights(&self, point: DVec3, anchor: &Anchor) -> Option<Vec<(u32, f64)>> {
        let depth = anchor.place(&self.surface.base_mesh.rest).distance(point);
        let rise = ((depth - 0.5 * self.step) / (self.blend_depth - 0.5 * self.step)).clamp(0.0, 1.0);
        let is_inside = rise > 0.0 && self.surface.inside.contains(point);
        let deep = is_inside.then(|| self.coordinates(point)).filter(|weights| !weights.is_empty())?;
        let share = rise * rise * (3.0 - 2.0 * rise);
        let near = anchor.vertices.into_iter().zip((anchor.weights * (1.0 - share)).to_array());
        Some(near.chain(deep.into_iter().map(|(vertex, weight)| (vertex, weight * share))).collect())
    }

    /// The largest coordinates, summing to 1. All are lowered by the largest that is left out, so they never jump.
    /// What that takes goes to deputies: without it, the middle of a round body would follow its nearest side, and
    /// fold.
    fn coordinates(&self, point: DVec3) -> Vec<(u32, f64)> {
        let at = (point - self.origin) / self.step;
        let mut all = vec![0.0; self.values.len() * LANES];
        for offset in (0..8).map(|n| corner(n).as_dvec3()) {
            let Some(&node) = self.nodes.get(&(at.floor() + offset).as_ivec3()) else { continue };
            let share = (1.0 - (at.fract_gl() - offset).abs()).element_product() as f32;
            all.iter_mut()
                .zip(self.values.iter().flat_map(|group| group[node]))
                .for_each(|(sum, value)| *sum += share * value);
        }
        let mut sorted = all.clone();
        sorted.sort_unstable_by(|a, b| b.total_cmp(a));
        let least = MIN_WEIGHT * all.iter().sum::<f32>();
        let floor = sorted.get(MAX_WEIGHTS).copied().unwrap_or(0.0).max(least);
        let mut lowered: Vec<f32> = all.iter().map(|value| (value - floor).max(0.0)).collect();
        for (value, &deputy) in all.iter().zip(&self.deputies) {
            lowered[deputy] += (value.min(floor) - least).max(0.0);
        }
        let kept = self.handles.iter().zip(lowered).filter(|(_, value)| *value > 0.0);
        let kept: Vec<(u32, f64)> = kept.map(|(&vertex, value)| (vertex, f64::from(value))).collect();
        let total: f64 = kept.iter().map(|(_, weight)| weight).sum();
        kept.into_iter().map(|(vertex, weight)| (vertex, weight / total)).collect()
    }
}

/// The handles, each as far along the base mesh from the others as can be; each vertex's handle; and how far that may
/// be.
fn handles(surface: &Surface, most: usize) -> (Vec<u32>, Vec<usize>, f64) {
    let rest = &surface.base_mesh.rest;
    let vertices = || surface.vertices.iter().map(|&vertex| vertex as usize);
    let mut handles = Vec::new();
    let mut owners = vec![0; rest.len()];
    // A part that no handle has reached counts as far away, and falls to the nearest through the air.
    let mut ways = vec![f64::MAX; rest.len()];
    let apart = 1e3 * surface.base_mesh.bounds().diagonal();
    while handles.len() < most.min(surface.vertices.len()) {
        let farthest = vertices().max_by(|&a, &b| ways[a].total_cmp(&ways[b])).unwrap_or_default();
        let mut offer = |vertex: u32, way: f64| {
            let is_nearer = way < ways[vertex as usize];
            if is_nearer {
                ways[vertex as usize] = way;
                owners[vertex as usize] = handles.len();
            }
            is_nearer
        };
        surface.spread(&[farthest as u32], &mut offer);
        vertices().for_each(|vertex| _ = offer(vertex as u32, apart + rest[vertex].distance(rest[farthest])));
        handles.push(farthest as u32);
    }
    (handles, owners, ways.into_iter().filter(|&way| way < apart).fold(0.0, f64::max))
}

/// One group of handles' values at the free nodes, and then at those that `anchors` fix.
fn solve(neighbours: &[[usize; 6]], anchors: &[Anchor], owners: &[usize], group: usize) -> Vec<[f32; LANES]> {
    let on_base_mesh = |anchor: &Anchor| {
        let mut values = [0.0; LANES];
        let handles = anchor.vertices.map(|vertex| owners[vertex as usize]).into_iter().zip(anchor.weights.to_array());
        handles
            .filter(|(handle, _)| handle / LANES == group)
            .for_each(|(handle, weight)| values[handle % LANES] += weight as f32);
        values
    };
    let mut values: Vec<_> = neighbours.iter().map(|_| [0.0; LANES]).chain(anchors.iter().map(on_base_mesh)).collect();
    for _ in 0..SWEEPS {
        for (node, around) in neighbours.iter().enumerate() {
            let mut next = values[node].map(|value| value * (1.0 - RELAXATION));
            for &other in around {
                (0..LANES).for_each(|lane| next[lane] += values[other][lane] * (RELAXATION / 6.0));
            }
            values[node] = next;
        }
    }
    values
}
