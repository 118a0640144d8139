//! The mesh at rest as a graph of small patches, in which the way between two places can be measured.
//!
//! A patch is a connected stretch of surface within one cell of a grid, so the graph is as fine for a box of twelve
//! triangles as for a scan of a million. Chords link the two sides of a limb or a fin, which move together.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;
use rayon::prelude::*;

use super::fragments::Fragments;
use crate::cage::base_mesh::BaseMesh;
use crate::cage::pieces::{Chord, Pieces};
use crate::mesh::{area, set_numbers};

/// At most this many cells lie along the mesh's box, and about this many on one piece. Finding the ways between patches
/// takes the square of their number.
const MAX_ALONG: f64 = 32.0;
const MAX_ON_PIECE: f64 = 1500.0;

pub struct Patches {
    /// The side of a cell.
    pub side: f64,
    pub all: Vec<Patch>,
    /// The patches that each triangle has a share in.
    pub of_triangle: Vec<Vec<u32>>,
}

#[derive(Clone, Default)]
pub struct Patch {
    pub position: DVec3,
    /// Its largest, with a point of that.
    pub triangle: u32,
    point: DVec3,
    /// Its neighbours, and the chord across it.
    links: Vec<u32>,
    pub chord: Option<Chord>,
}

impl Patches {
    pub fn new(base_mesh: &BaseMesh) -> Self {
        let (pieces, bounds) = (&*base_mesh.pieces, base_mesh.bounds());
        let areas = pieces.all.iter().map(|piece| piece.triangles.iter().map(|&at| area(pieces.corners(at))).sum());
        let side = (areas.fold(0.0, f64::max) / MAX_ON_PIECE).sqrt();
        let side = side.max((bounds.max - bounds.min).max_element() / MAX_ALONG);
        // No face of a box lies on the border of a cell.
        let cell_of = |point: DVec3| ((point - bounds.min) / side + 0.382).as_ivec3();
        let mut fragments = Fragments::default();
        (0..base_mesh.triangles.len() as u32).for_each(|triangle| fragments.add(base_mesh, triangle, side, cell_of));
        let mut patches = Self::of_fragments(pieces, &fragments, side);
        patches.add_chords(pieces);
        patches
    }

    fn of_fragments(pieces: &Pieces, Fragments { all: fragments, sets, links, .. }: &Fragments, side: f64) -> Self {
        let numbers = &set_numbers(sets);
        let mut all = vec![Patch::default(); numbers.iter().max().map_or(0, |&last| last as usize + 1)];
        let mut counts = vec![0.0; all.len()];
        let mut of_triangle = vec![Vec::new(); fragments.last().map_or(0, |last| last.triangle as usize + 1)];
        let size = |triangle: u32| area(pieces.corners(triangle));
        for (fragment, &number) in fragments.iter().zip(numbers) {
            let (patch, count) = (&mut all[number as usize], &mut counts[number as usize]);
            if *count == 0.0 || size(fragment.triangle) > size(patch.triangle) {
                patch.triangle = fragment.triangle;
                patch.point = fragment.point;
            }
            *count += 1.0;
            patch.position += (fragment.point - patch.position) / *count;
            of_triangle[fragment.triangle as usize].push(number);
        }
        links.iter().for_each(|&[from, to]| all[numbers[from] as usize].links.push(numbers[to]));
        for patch in &mut all {
            patch.links.sort_unstable();
            patch.links.dedup();
        }
        Self { side, all, of_triangle }
    }

    fn add_chords(&mut self, pieces: &Pieces) {
        let chord = |patch: &Patch| pieces.chord(patch.triangle, Some(patch.point), -pieces.normal(patch.triangle));
        self.all.par_iter_mut().for_each(|patch| patch.chord = chord(patch));
        for from in 0..self.all.len() {
            let on_mesh = |chord: &Chord| (chord.triangle as usize) < self.of_triangle.len();
            let Some(chord) = self.all[from].chord.filter(on_mesh) else { continue };
            let start = self.nearest_on(self.all[from].triangle, chord.from);
            let end = self.nearest_on(chord.triangle, chord.to);
            self.all[start as usize].links.push(end);
            self.all[end as usize].links.push(start);
        }
    }

    /// Of the patches that a triangle has a share in.
    pub fn nearest_on(&self, triangle: u32, point: DVec3) -> u32 {
        let distance = |&patch: &u32| self.all[patch as usize].position.distance_squared(point).to_bits();
        self.of_triangle[triangle as usize].iter().copied().min_by_key(distance).unwrap_or_default()
    }

    /// Shares out the patches among groups, each within some way of its first.
    pub fn clusters(&self, radius: f64) -> Vec<Vec<u32>> {
        let mut is_taken = vec![false; self.all.len()];
        let mut clusters = Vec::new();
        while let Some(first) = is_taken.iter().position(|&is_taken| !is_taken) {
            let mut cluster = Vec::new();
            self.spread(first as u32, |patch, way| {
                if way <= radius && !std::mem::replace(&mut is_taken[patch as usize], true) {
                    cluster.push(patch);
                }
                way <= radius
            });
            clusters.push(cluster);
        }
        clusters
    }

    /// Visits patches by the length of the way to them from one, nearest first, until `visit` returns false.
    pub fn spread(&self, from: u32, mut visit: impl FnMut(u32, f64) -> bool) {
        let mut ways = vec![f64::INFINITY; self.all.len()];
        // The bits of floats that are not negative keep their order.
        let mut queue = BinaryHeap::from([Reverse((0, from))]);
        ways[from as usize] = 0.0;
        while let Some(Reverse((bits, here))) = queue.pop() {
            let (way, patch) = (f64::from_bits(bits), &self.all[here as usize]);
            if way > ways[here as usize] {
                continue;
            } else if !visit(here, way) {
                return;
            }
            for &next in &patch.links {
                let onward = way + patch.position.distance(self.all[next as usize].position);
                if onward < ways[next as usize] {
                    ways[next as usize] = onward;
                    queue.push(Reverse((onward.to_bits(), next)));
                }
            }
        }
    }
}
