//! Tetrahedra over a field's box, bisected where they do not follow it (Maubach 1995).
//!
//! They start as six to a cube. A tetrahedron is only ever cut through the middle of one edge, and so is each that has
//! that edge, which leaves no crack. The cubes reach beyond the box, and their points are pulled back onto it.

use glam::{DMat3, DVec3, IVec3, UVec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Field;
use crate::Bounds;

/// A point's coordinates count this many to a step of the field, as the volume may be finer.
const TICKS: i32 = 16;
/// The side of the first cubes, in steps.
const CUBE: i32 = 16;
/// In voxels. It is less than a quarter, as only some points are tried.
const TOLERANCE: f64 = 0.2;
/// From this many on, tetrahedra are only cut to fit their neighbours.
const MAX_TETRAHEDRA: usize = 4_000_000;

#[derive(Clone, Copy)]
struct Tet {
    corners: [IVec3; 4],
    /// The edge to be cut runs from the first corner to this one.
    tag: usize,
    is_tried: bool,
}

impl Tet {
    /// Twice the middle of an edge, which no other edge has.
    fn edge(&self, from: usize, to: usize) -> IVec3 {
        self.corners[from] + self.corners[to]
    }

    fn edges(&self) -> impl Iterator<Item = IVec3> {
        (1..4).flat_map(move |to| (0..to).map(move |from| self.edge(from, to)))
    }

    fn halves(&self) -> [Self; 2] {
        let [mut first, mut second] = [self.corners; 2];
        second[..=self.tag].rotate_left(1);
        (first[self.tag], second[self.tag]) = (self.edge(0, self.tag) / 2, self.edge(0, self.tag) / 2);
        [first, second].map(|corners| Self {
            corners,
            tag: if self.tag > 1 { self.tag - 1 } else { 3 },
            is_tried: false,
        })
    }
}

struct Fitter<'a> {
    field: &'a Field,
    voxel_from_world: DMat3,
}

impl Fitter<'_> {
    fn within(&self, point: IVec3) -> IVec3 {
        point.clamp(IVec3::splat(-TICKS / 2), self.field.size.as_ivec3() * TICKS - TICKS / 2)
    }

    /// Its corners in the field's indices, unless it is flat there.
    fn corners(&self, tet: &Tet) -> Option<[DVec3; 4]> {
        let corners @ [a, b, c, d] = tet.corners.map(|corner| self.within(corner).as_dvec3() / f64::from(TICKS));
        ((b - a).cross(c - a).dot(d - a) != 0.0).then_some(corners)
    }

    /// Whether it misses the field at a node within it, or at the middle of an edge or a face.
    fn strays(&self, tet: &Tet) -> bool {
        let Some(corners @ [a, b, c, d]) = self.corners(tet) else { return false };
        let shares_from_offset = DMat3::from_cols(b - a, c - a, d - a).inverse();
        let [u, v, w, x] = corners.map(|corner| self.field.at_index(corner));
        let misses = |index: DVec3| {
            let shares = shares_from_offset * (index - a);
            let miss = || u + DMat3::from_cols(v - u, w - u, x - u) * shares - self.field.at_index(index);
            let is_within = shares.min_element() > -1e-9 && shares.element_sum() < 1.0 + 1e-9;
            is_within && (self.voxel_from_world * miss()).length() > TOLERANCE
        };
        let sum = a + b + c + d;
        let edges = [a + b, a + c, a + d, b + c, b + d, c + d].map(|ends| ends / 2.0);
        let Bounds { min, max } = Bounds::around(corners);
        let (first, count) = (min.ceil(), (max.floor() + 1.0 - min.ceil()).as_uvec3());
        let nodes = grid(count).map(|at| first + at.as_dvec3());
        edges.into_iter().chain(corners.map(|corner| (sum - corner) / 3.0)).chain(nodes).any(misses)
    }
}

fn grid(size: UVec3) -> impl Iterator<Item = UVec3> {
    (0..size.z).flat_map(move |z| (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec3::new(x, y, z))))
}

/// The points, in the field's indices, and the tetrahedra.
pub(super) fn fit(field: &Field, voxel_from_world: DMat3) -> (Vec<DVec3>, Vec<[u32; 4]>) {
    let fitter = Fitter { field, voxel_from_world };
    let in_cube = |cube: UVec3| {
        let first = (cube.as_ivec3() - 1) * CUBE * TICKS;
        [[0, 1], [0, 2], [1, 0], [1, 2], [2, 0], [2, 1]].map(|axes| {
            let [along, across] = axes.map(|axis| IVec3::AXES[axis] * CUBE * TICKS);
            let corners = [first, first + along, first + along + across, first + CUBE * TICKS];
            Tet { corners, tag: 3, is_tried: false }
        })
    };
    let mut tets: Vec<Tet> = grid((field.size - 1) / CUBE as u32 + 2).flat_map(in_cube).collect();
    let mut cut = FxHashSet::default();
    let mut is_coarse = false;
    loop {
        let has_room = tets.len() < MAX_TETRAHEDRA;
        let wanted = tets.par_iter_mut().filter_map(|tet| {
            let edge = tet.edge(0, tet.tag);
            let strays = !std::mem::replace(&mut tet.is_tried, true) && fitter.strays(tet);
            let must = tet.edges().any(|edge| cut.contains(&edge));
            let may = has_room && (tet.corners[0] - tet.corners[tet.tag]).abs().max_element() > 2;
            (must || strays).then_some((must || may).then_some(edge))
        });
        let wanted: Vec<Option<IVec3>> = wanted.collect();
        is_coarse |= !has_room && wanted.contains(&None);
        if wanted.iter().all(Option::is_none) {
            break;
        }
        cut.extend(wanted.into_iter().flatten());
        let parts =
            |tet: Tet| if cut.contains(&tet.edge(0, tet.tag)) { tet.halves().map(Some) } else { [Some(tet), None] };
        tets = tets.into_par_iter().flat_map_iter(parts).flatten().collect();
    }
    if is_coarse {
        log::warn!("the field is too rough for pictures to follow it to a quarter of a voxel; exports are exact");
    }

    let mut points = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut number = |corner: IVec3| {
        *numbers.entry(fitter.within(corner)).or_insert_with_key(|point: &IVec3| {
            points.push(point.as_dvec3() / f64::from(TICKS));
            points.len() as u32 - 1
        })
    };
    let cells =
        tets.iter().filter(|tet| fitter.corners(tet).is_some()).map(|tet| tet.corners.map(&mut number)).collect();
    (points, cells)
}
