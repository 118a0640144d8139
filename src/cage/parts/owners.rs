//! Gives each point one owner on the mesh: the closed piece that holds it, or else the nearest surface.
//!
//! Triangles are sorted into *classes*, each within one piece. A box lists the few classes that may own any of it, and
//! a point is only compared with those.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use crate::Bounds;
use crate::cage::bvh::{Bvh, Found, NOT_FOUND, envelope};
use crate::cage::pieces::Pieces;

/// Distances that differ by less than this share of the mesh's diagonal are the same.
const TIE: f64 = 1e-6;
/// Whether a piece lies within another is judged by this many of its triangles.
const NESTING_SAMPLES: usize = 16;

pub struct Owners {
    pieces: Arc<Pieces>,
    /// In the order of their pieces.
    classes: Vec<Class>,
    boxes: RTree<GeomWithData<Rectangle<[f64; 3]>, u32>>,
    /// For each piece, how many others it lies within. `None` if the voxels lie on surfaces and fill nothing: one that
    /// is inside a piece then belongs to whatever passes through there.
    nesting: Option<Vec<usize>>,
    surface: Bvh,
}

struct Class {
    piece: u32,
    triangles: Bvh,
}

#[derive(Clone, Copy)]
pub struct Owner {
    pub class: u32,
    pub triangle: u32,
}

impl Owners {
    /// `classes` lists the triangles of each, in the order of their pieces.
    pub fn new(pieces: Arc<Pieces>, classes: &[Vec<u32>], are_filled: bool) -> Self {
        let class = |triangles: &Vec<u32>| Class {
            piece: pieces.of_triangle[triangles[0] as usize],
            triangles: pieces.bvh(triangles.iter().copied()),
        };
        let surface = pieces.bvh(classes.concat());
        let classes: Vec<Class> = classes.par_iter().map(class).collect();
        let boxes = (0..)
            .zip(&classes)
            .map(|(index, class)| GeomWithData::new(Rectangle::from_aabb(envelope(class.triangles.bounds())), index));
        let nesting = are_filled.then(|| nesting(&pieces));
        Self { boxes: RTree::bulk_load(boxes.collect()), pieces, classes, nesting, surface }
    }

    fn class(&self, class: u32) -> &Class {
        &self.classes[class as usize]
    }

    fn tie(&self) -> f64 {
        TIE * self.surface.bounds().diagonal()
    }

    /// The classes that may own a point of a box, rising. There is at least one.
    pub fn classes_in(&self, bounds: Bounds) -> Vec<u32> {
        let (centre, radius) = (bounds.centre(), 0.5 * bounds.diagonal() + self.tie());
        let mut classes = Vec::new();
        let mut is_all_held = false;
        for piece in self.pieces.near(centre, radius).filter(|_| self.nesting.is_some()) {
            let first = self.classes.partition_point(|class| class.piece < piece) as u32;
            let members = first..self.classes.partition_point(|class| class.piece <= piece) as u32;
            let is_cut = members.clone().any(|class| self.class(class).triangles.is_within(centre, radius));
            if self.pieces.all[piece as usize].is_closed && (is_cut || self.pieces.all[piece as usize].holds(centre)) {
                is_all_held |= !is_cut;
                let depth = || self.nearest(centre, members.clone(), self.surface.bounds().diagonal()).0.sqrt();
                let limit = if members.len() > 1 { depth() + 2.0 * radius } else { f64::INFINITY };
                classes.extend(members.filter(|&class| self.class(class).triangles.is_within(centre, limit)));
            }
        }
        if !is_all_held {
            let limit = self.surface.distance(centre) + 2.0 * radius;
            let near = self.boxes.locate_within_distance(centre.into(), limit * limit).map(|found| found.data);
            classes.extend(near.filter(|&class| self.class(class).triangles.is_within(centre, limit)));
        }
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    /// Among some classes, which rise. Of two pieces that hold the point, one that lies within the other wins, and else
    /// the one that it lies deeper in.
    pub fn owner(&self, point: DVec3, classes: &[u32]) -> Owner {
        let by_piece = classes.chunk_by(|&a, &b| self.class(a).piece == self.class(b).piece);
        let held = by_piece.filter_map(|members| {
            let piece = self.class(members[0]).piece as usize;
            let nesting = self.nesting.as_ref().filter(|_| self.pieces.all[piece].holds(point))?[piece];
            // Where two limbs of the piece overlap, the nearest face may be the other limb's.
            let (depth, owner) = self.nearest(point, members.iter().copied(), self.surface.bounds().diagonal());
            Some(((nesting, depth.to_bits()), owner))
        });
        match held.max_by_key(|&(rank, _)| rank) {
            Some((_, owner)) => owner,
            None => self.nearest(point, classes.iter().copied(), self.tie()).1,
        }
    }

    /// With its squared distance. A triangle that faces the point counts as further by `penalty`.
    fn nearest(&self, point: DVec3, classes: impl Iterator<Item = u32>, penalty: f64) -> (f64, Owner) {
        let (best, class) = classes.fold((NOT_FOUND, 0), |(best, winner): (Found, u32), class| {
            let found = self.class(class).triangles.nearest_behind(point, penalty, best);
            (found, if found == best { winner } else { class })
        });
        (best.0, Owner { class, triangle: best.1 })
    }
}

fn nesting(pieces: &Pieces) -> Vec<usize> {
    let holders = |piece: usize| {
        let triangles = &pieces.all[piece].triangles;
        let sampled = triangles.iter().step_by(triangles.len().div_ceil(NESTING_SAMPLES));
        let points: Vec<DVec3> = sampled.map(|&at| pieces.corners(at).iter().sum::<DVec3>() / 3.0).collect();
        let around = Bounds::around(points.iter().copied());
        let holds_most = |&other: &u32| {
            2 * points.iter().filter(|&&point| pieces.all[other as usize].holds(point)).count() > points.len()
        };
        let others = pieces.near(around.centre(), 0.5 * around.diagonal()).filter(|&other| other as usize != piece);
        others.filter(holds_most).count()
    };
    (0..pieces.all.len()).into_par_iter().map(holders).collect()
}
