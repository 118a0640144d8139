//! The coarse mesh: a closed body, an open sheet through each fin, and a strip along each barbel.
//!
//! The parts share no vertices. Each is made of rows of evenly spaced vertices, stitched together.

use std::f32::consts::TAU;

use glam::Vec3;

use super::barbels::Barbel;
use super::body::{END_X, LENGTH, NOSE_X, Section};
use super::fan::{Fan, ROOTED};
use super::fins;

/// The length of an edge: on the body where it is thick, and on the fins.
const BODY_EDGE: f32 = 0.0195;
const FIN_EDGE: f32 = 0.0195;
/// Thinner parts of the body get shorter edges, so that a ring has about this many.
const RING_EDGES: f32 = 18.0;
/// How far a sheet reaches beyond its fin's outline.
const HEM: f32 = 0.003;
const STRIP_WIDTH: f32 = 0.007;

/// A vertex at rest, and how it flutters.
#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub position: Vec3,
    /// The greatest displacement. It is zero on the body and at the root of a fin.
    pub swing: Vec3,
    /// When in the beat that is reached, in turns.
    pub timing: f32,
}

impl Vertex {
    pub fn fixed(position: Vec3) -> Self {
        Self { position, swing: Vec3::ZERO, timing: 0.0 }
    }
}

pub(super) struct Puppet {
    pub vertices: Vec<Vertex>,
    /// The body's come first, and face outward.
    pub triangles: Vec<[u32; 3]>,
}

impl Puppet {
    pub fn new() -> Self {
        let mut puppet = Self { vertices: Vec::new(), triangles: Vec::new() };
        puppet.add_body();
        for design in fins::all() {
            puppet.add_fin(&Fan::new(design));
        }
        for barbel in Barbel::all() {
            puppet.add_strip(&barbel, 1.0);
            puppet.add_strip(&barbel, -1.0);
        }
        puppet
    }

    fn add_body(&mut self) {
        let pole = |x: f32| [Vertex::fixed(Section::at(x).point(0.0).with_z(0.0))];
        let mut rows = vec![self.add_row(pole(NOSE_X))];
        for (index, section) in ring_sections().iter().enumerate() {
            let count = (TAU * section.mean_radius() / body_edge(section)).round().max(6.0) as usize;
            let bearing = |step: usize| TAU * (step as f32 + 0.5 * (index % 2) as f32) / count as f32;
            let mut ring = self.add_row((0..count).map(|step| Vertex::fixed(section.point(bearing(step)))));
            ring.push(ring[0]);
            rows.push(ring);
        }
        rows.push(self.add_row(pole(END_X)));
        self.stitch_all(&rows);
    }

    fn add_fin(&mut self, fan: &Fan) {
        const SAMPLES: usize = 256;
        let count = (0.85 * fan.longest / FIN_EDGE).ceil() as usize;
        let row = |step: usize| {
            let along = step as f32 / count as f32;
            let curve: Vec<_> = (0..=SAMPLES).map(|n| fin_vertex(fan, n as f32 / SAMPLES as f32, along)).collect();
            self.add_row(evenly_spaced(&curve))
        };
        let rows: Vec<_> = (0..=count).map(row).collect();
        self.stitch_all(&rows);
    }

    /// `side` is the sign of z.
    fn add_strip(&mut self, barbel: &Barbel, side: f32) {
        let root = barbel.path[0];
        let tip = barbel.path[barbel.path.len() - 1];
        let sideways = Vec3::Y.reject_from(tip - root).normalize() * STRIP_WIDTH;
        let rows = [-0.5, 0.5].map(|share| {
            let points = barbel.path.iter().step_by(2).map(|&point| point + share * sideways);
            self.add_row(points.map(|point| Vertex::fixed(point.with_z(side * point.z))))
        });
        self.stitch_all(&rows);
    }

    fn add_row(&mut self, row: impl IntoIterator<Item = Vertex>) -> Vec<u32> {
        let first = self.vertices.len() as u32;
        self.vertices.extend(row);
        (first..self.vertices.len() as u32).collect()
    }

    fn stitch_all(&mut self, rows: &[Vec<u32>]) {
        rows.windows(2).for_each(|pair| self.stitch(&pair[0], &pair[1]));
    }

    /// Fills the band between two rows, always taking the shorter diagonal.
    fn stitch(&mut self, mut near: &[u32], mut far: &[u32]) {
        let gap = |a: u32, b: u32| self.vertices[a as usize].position.distance(self.vertices[b as usize].position);
        while near.len() > 1 || far.len() > 1 {
            if far.len() == 1 || near.len() > 1 && gap(near[1], far[0]) < gap(near[0], far[1]) {
                self.triangles.push([near[0], far[0], near[1]]);
                near = &near[1..];
            } else {
                self.triangles.push([near[0], far[0], far[1]]);
                far = &far[1..];
            }
        }
    }
}

fn body_edge(section: &Section) -> f32 {
    (TAU * section.mean_radius() / RING_EDGES).clamp(0.5 * BODY_EDGE, BODY_EDGE)
}

/// Sections from nose to tail, spaced along the skin by the height of an equilateral triangle.
fn ring_sections() -> Vec<Section> {
    const STEPS: usize = 4096;
    let outline = |section: &Section| section.point(0.0).with_y(section.mean_radius()).with_z(0.0);
    let (mut last, end) = (outline(&Section::at(NOSE_X)), outline(&Section::at(END_X)));
    let is_due = |section: &Section| {
        let here = outline(section);
        let spacing = 0.87 * body_edge(section);
        let is_due = here.distance(last) >= spacing && here.distance(end) >= 0.7 * spacing;
        last = if is_due { here } else { last };
        is_due
    };
    (1..STEPS).map(|step| Section::at(NOSE_X - LENGTH * step as f32 / STEPS as f32)).filter(is_due).collect()
}

/// A vertex of a fin's sheet. Both shares run from 0 to 1 over the sheet, hem included.
fn fin_vertex(fan: &Fan, share_across: f32, share_along: f32) -> Vertex {
    let out_at = |across: f32| share_along * (ROOTED + fan.length(across) + HEM) - ROOTED;
    let hem = HEM / (fan.span * fan.point(share_across, out_at(share_across)).distance(fan.design.focus));
    let across = share_across * (1.0 + 2.0 * hem) - hem;
    let out = out_at(across);
    let along = out.max(0.0) / fan.longest;
    Vertex {
        position: fan.point(across, out),
        swing: fan.normal() * fan.design.flutter * along * along,
        // Ripples run toward the tip and the trailing edge.
        timing: fan.design.timing + 0.35 * along + 0.3 * fan.design.folds * across,
    }
}

/// Picks vertices from a finely sampled curve, about one edge apart, with both ends.
fn evenly_spaced(curve: &[Vertex]) -> Vec<Vertex> {
    let mut travelled = vec![0.0];
    for (index, pair) in curve.windows(2).enumerate() {
        travelled.push(travelled[index] + pair[0].position.distance(pair[1].position));
    }
    let length = travelled[curve.len() - 1];
    let edges = (length / FIN_EDGE).ceil();
    let pick = |edge: usize| curve[travelled.partition_point(|&at| at < length * (edge as f32 / edges))];
    (0..=edges as usize).map(pick).collect()
}
