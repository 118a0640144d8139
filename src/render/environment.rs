//! A picture of the light from all around: the tables by which `kernels/trace/environment.cuh` samples it, and the sun
//! and the sky that stand for it in `lit`.
//!
//! In *map space* its top is +y and its middle +x, and +z lies to the right of that.

use std::f64::consts::{PI, TAU};

use glam::{DVec3, UVec2, Vec3};
use rayon::prelude::*;

use crate::color::LUMINANCE;

/// The fewest and the most cells, across and down, by which it is sampled.
const CELLS: [UVec2; 2] = [UVec2::new(64, 32), UVec2::new(1024, 512)];
/// Only light above this multiple of the mean is sampled, as scattered rays find the rest (Karlík et al. 2019).
const SAMPLED_ABOVE: f64 = 1.01;
/// Light above this multiple goes to the sun of `lit`.
const SUN_ABOVE: f64 = 3.0;

pub(crate) struct Environment {
    pub(super) size: UVec2,
    /// In linear light, row by row from the top. None is negative, and all are finite.
    pub(super) texels: Vec<Vec3>,
    pub(super) sampling: Sampling,
    pub(super) likeness: Likeness,
}

/// See `abi::EnvironmentParams`.
pub(super) struct Sampling {
    pub cells: UVec2,
    pub rows: Vec<f32>,
    pub columns: Vec<f32>,
    pub power: f32,
}

/// A sun and a sky that give a surface about the same light, in map space.
pub(super) struct Likeness {
    pub toward_sun: DVec3,
    pub sun: Vec3,
    pub sky: Vec3,
    /// Takes the place of the sky's direction up. It is from 0 long, for an even sky, to 2.
    pub lean: DVec3,
}

/// A part of the sphere.
struct Cell {
    direction: DVec3,
    solid_angle: f64,
    color: DVec3,
    /// With the texels next to it, which the filter blends in.
    wide_luminance: f64,
}

fn luminance(color: DVec3) -> f64 {
    color.dot(LUMINANCE.as_dvec3())
}

impl Environment {
    /// It must have at least one texel.
    pub fn new(size: UVec2, texels: Vec<Vec3>) -> Self {
        let counts = size.clamp(CELLS[0], CELLS[1]);
        let cell = |index: u32| cell(size, &texels, counts, UVec2::new(index % counts.x, index / counts.x));
        let cells: Vec<Cell> = (0..counts.element_product()).into_par_iter().map(cell).collect();
        let total: DVec3 = cells.iter().map(|cell| cell.color * cell.solid_angle).sum();
        let mean = total / (2.0 * TAU);
        Self { size, texels, sampling: Sampling::new(counts, &cells, mean), likeness: Likeness::new(&cells, mean) }
    }
}

fn cell(size: UVec2, texels: &[Vec3], counts: UVec2, at: UVec2) -> Cell {
    let (low, high) = ((at * size / counts).as_ivec2(), (((at + 1) * size + counts - 1) / counts).as_ivec2());
    let [width, height] = size.as_ivec2().to_array();
    let texel = |x: i32, y: i32| texels[(y.clamp(0, height - 1) * width + x.rem_euclid(width)) as usize].as_dvec3();
    let mean = |margin: i32| {
        let (low, high) = (low - margin, high + margin);
        let sum: DVec3 = (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| texel(x, y))).sum();
        sum / f64::from((high - low).element_product())
    };
    let [top, bottom] = [at.y, at.y + 1].map(|row| (PI * f64::from(row) / f64::from(counts.y)).cos());
    let y = 0.5 * (top + bottom);
    let (sin, cos) = (TAU * (f64::from(at.x) + 0.5) / f64::from(counts.x) - PI).sin_cos();
    let radius = (1.0 - y * y).sqrt();
    Cell {
        direction: DVec3::new(radius * cos, y, radius * sin),
        solid_angle: (top - bottom) * TAU / f64::from(counts.x),
        color: mean(0),
        wide_luminance: luminance(mean(1)),
    }
}

/// From 0 to 1, or all zeros if the weights are.
fn running_shares(weights: &[f64]) -> impl Iterator<Item = f32> {
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    [0.0].iter().chain(weights).scan(0.0, move |sum, weight| {
        *sum += weight;
        Some((*sum / total) as f32)
    })
}

impl Sampling {
    fn new(counts: UVec2, cells: &[Cell], mean: DVec3) -> Self {
        let weight = |cell: &Cell| (cell.wide_luminance - SAMPLED_ABOVE * luminance(mean)).max(0.0) * cell.solid_angle;
        let weights: Vec<f64> = cells.iter().map(weight).collect();
        let rows: Vec<f64> = weights.chunks(counts.x as usize).map(|row| row.iter().sum()).collect();
        Self {
            cells: counts,
            rows: running_shares(&rows).collect(),
            columns: weights.chunks(counts.x as usize).flat_map(running_shares).collect(),
            power: (rows.iter().sum::<f64>() / PI) as f32,
        }
    }
}

impl Likeness {
    /// The two together have the picture's mean colour and its mean direction.
    fn new(cells: &[Cell], mean: DVec3) -> Self {
        let whole = |cell: &Cell| cell.color * cell.solid_angle;
        let excess = |cell: &Cell| whole(cell) * (1.0 - SUN_ABOVE * luminance(mean) / luminance(cell.color)).max(0.0);
        let moment = |part: &dyn Fn(&Cell) -> DVec3| -> DVec3 {
            cells.iter().map(|cell| cell.direction * luminance(part(cell))).sum()
        };
        let (bright, toward_sun): (DVec3, DVec3) = (cells.iter().map(excess).sum(), moment(&excess));
        // Bright parts on opposite sides make no sun.
        let sun = bright * toward_sun.length() / luminance(bright).max(f64::MIN_POSITIVE);
        let rest = (mean - sun / (2.0 * TAU)).max(DVec3::ZERO);
        let lean = (moment(&whole) - toward_sun) / (PI * luminance(rest)).max(1e-30);
        Self {
            toward_sun: toward_sun.normalize_or(DVec3::Y),
            sun: (sun / PI).as_vec3(),
            sky: (1.5 * rest).as_vec3(),
            lean: lean.clamp_length_max(2.0),
        }
    }
}
