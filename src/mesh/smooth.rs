//! Subdivides an animated mesh along curved patches.
//!
//! This is Phong deformation (James 2020). Each coarse vertex gets a deformation gradient G from a quadratic fitted to
//! its neighbours, and a point at p with barycentric coordinates b goes to Σ bᵢ (xᵢ + ½ Gᵢ (p − pᵢ)). That is a fixed
//! weighted sum of posed coarse vertices, and exact for the rest pose and for any affine motion.

use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;
use std::sync::Arc;

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use super::stencil::Stencil;
use super::{Animation, Mesh, PoseSource, Rigged};
use crate::{Error, Result};

/// Each edge is cut into as many parts as give about this many triangles, within these bounds.
const TRIANGLES: usize = 1 << 14;
const PARTS: [usize; 2] = [2, 16];
/// A mesh with more triangles than this has no creases to see.
const FINE: usize = 1 << 16;
const MAX_NEIGHBOURS: usize = 32;
/// How much the neighbours of neighbours count, and how much bending is held back where they leave it open.
const SECOND_RING: f64 = 0.25;
const STIFFNESS: f64 = 0.005;
/// Three linear terms, and six quadratic ones.
const TERMS: usize = 9;

struct Smoothed(Animation, Arc<Stencil>);

impl PoseSource for Smoothed {
    fn pose(&self, index: usize) -> Result<Vec<DVec3>> {
        Ok(self.1.apply(&self.0.pose(index)?))
    }
}

impl Animation {
    /// The same motion on a finer mesh that bends in curves, not at the edges of this one. Its shape at rest is the
    /// same.
    ///
    /// # Errors
    /// The frames differ in their faces, or one can no longer be read.
    pub fn smoothed(self) -> Result<Self> {
        let parts = (TRIANGLES / self.rest.triangles.len()).isqrt().clamp(PARTS[0], PARTS[1]);
        if self.rest.triangles.len() > FINE { Ok(self) } else { self.subdivided(parts) }
    }

    /// The same with each edge in some parts.
    pub(crate) fn subdivided(self, parts: usize) -> Result<Self> {
        if self.meshes.is_some() {
            return Err(Error::input("frames that differ in their faces cannot be smoothed", "leave out `smooth`"));
        } else if self.rigged.as_ref().is_some_and(|rigged| rigged.stencil.is_some()) {
            return Ok(self);
        }
        let triangles: Vec<[u32; 3]> =
            self.rest.triangles.iter().map(|triangle| triangle.map(|at| self.welded[at as usize])).collect();
        let (rest, stencil) = subdivide(&self.rest.positions, &triangles, parts)?;
        let stencil = Arc::new(stencil);
        let welded = (0..rest.positions.len() as u32).collect();
        match self.rigged.clone() {
            Some(rigged) => Self { rest, welded, ..self }.playing(Rigged { stencil: Some(stencil), ..rigged }),
            None => {
                let fps = self.fps;
                Ok(Self { welded, fps, ..Self::from_source(rest, self.frames.clone(), Smoothed(self, stencil))? })
            }
        }
    }
}

/// A fine vertex: how many parts of each of some coarse ones it is. Triangles that share it agree on this.
type Recipe = BTreeMap<u32, usize>;

fn subdivide(rest: &[DVec3], triangles: &[[u32; 3]], parts: usize) -> Result<(Mesh, Stencil)> {
    let mut numbers = BTreeMap::new();
    let mut recipes = Vec::<Recipe>::new();
    let mut fine = Vec::new();
    for corners in triangles {
        let mut vertex = |(i, j): (usize, usize)| {
            let mut recipe = Recipe::new();
            for (&corner, count) in corners.iter().zip([parts - i - j, i, j]).filter(|(_, count)| *count > 0) {
                *recipe.entry(corner).or_default() += count;
            }
            *numbers.entry(recipe.clone()).or_insert_with(|| {
                recipes.push(recipe);
                recipes.len() as u32 - 1
            })
        };
        for (i, j) in (0..parts).flat_map(|i| (0..parts - i).map(move |j| (i, j))) {
            fine.push([(i, j), (i + 1, j), (i, j + 1)].map(&mut vertex));
            fine.extend((i + j + 1 < parts).then(|| [(i + 1, j), (i + 1, j + 1), (i, j + 1)].map(&mut vertex)));
        }
    }
    let rings = rings(rest.len(), triangles);
    let gradients: Vec<_> = (0..rest.len()).into_par_iter().map(|vertex| gradient(rest, &rings, vertex)).collect();
    let placed = |recipe: &Recipe| {
        let shares = || recipe.iter().map(|(&vertex, &count)| (vertex, count as f64 / parts as f64));
        let position: DVec3 = shares().map(|(vertex, share)| rest[vertex as usize] * share).sum();
        let mut taps: BTreeMap<u32, f64> = shares().collect();
        for (vertex, share) in shares().filter(|_| recipe.len() > 1) {
            for &(other, slope) in &gradients[vertex as usize] {
                let weight = 0.5 * share * slope.dot(position - rest[vertex as usize]);
                *taps.entry(other).or_default() += weight;
                *taps.entry(vertex).or_default() -= weight;
            }
        }
        (position, taps.into_iter().collect())
    };
    let (positions, taps) = recipes.par_iter().map(placed).unzip();
    Ok((Mesh::new(positions, fine)?, Stencil(taps)))
}

fn rings(vertices: usize, triangles: &[[u32; 3]]) -> Vec<Vec<u32>> {
    let mut rings = vec![Vec::new(); vertices];
    for triangle in triangles {
        triangle.iter().for_each(|&corner| rings[corner as usize].extend(triangle));
    }
    for ring in &mut rings {
        ring.sort_unstable();
        ring.dedup();
    }
    rings
}

/// The gradient at a vertex is the sum of each neighbour's posed offset times its slope.
fn gradient(rest: &[DVec3], rings: &[Vec<u32>], vertex: usize) -> Vec<(u32, DVec3)> {
    let ring = &rings[vertex];
    let offset = |other: u32| rest[other as usize] - rest[vertex];
    let is_far = |other: &u32| ring.binary_search(other).is_err();
    // A pole's many spokes would make this quadratic.
    let mut near: Vec<u32> = ring
        .iter()
        .flat_map(|&other| rings[other as usize].iter().take(MAX_NEIGHBOURS))
        .copied()
        .filter(is_far)
        .collect();
    near.sort_by(|&a, &b| offset(a).length_squared().total_cmp(&offset(b).length_squared()).then(a.cmp(&b)));
    near.dedup();
    near.truncate(MAX_NEIGHBOURS);
    near.extend(ring);
    near.retain(|&other| offset(other).try_normalize().is_some());
    let size = ring.iter().map(|&other| offset(other).length()).fold(0.0, f64::max);
    let row = |&other: &u32| {
        let DVec3 { x, y, z } = offset(other) / size;
        let weight = if is_far(&other) { SECOND_RING } else { 1.0 } / (x * x + y * y + z * z).max(1e-4);
        (weight, [x, y, z, x * x, y * y, z * z, x * y * SQRT_2, y * z * SQRT_2, z * x * SQRT_2])
    };
    let rows: Vec<(f64, [f64; TERMS])> = near.iter().map(row).collect();
    let normal = std::array::from_fn(|i| {
        // Across a flat neighbourhood nothing is known, and nothing is asked.
        let ridge = |j: usize| {
            if i != j {
                0.0
            } else if i < 3 {
                1e-11
            } else {
                STIFFNESS
            }
        };
        std::array::from_fn(|j| ridge(j) + rows.iter().map(|(weight, terms)| weight * terms[i] * terms[j]).sum::<f64>())
    });
    let inverse = inverted(normal);
    let slope = |(weight, terms): &(f64, [f64; TERMS])| {
        DVec3::from(std::array::from_fn(|axis| inverse[axis].iter().zip(terms).map(|(a, b)| a * b).sum()))
            * (weight / size)
    };
    // One step of refinement takes out what the ridge costs a linear motion.
    let slopes = || near.iter().copied().zip(rows.iter().map(slope));
    let found = |of: DVec3| slopes().map(|(other, slope)| slope * offset(other).dot(of)).sum::<DVec3>();
    let linear = DMat3::from_cols(found(DVec3::X), found(DVec3::Y), found(DVec3::Z));
    slopes().map(|(other, slope)| (other, 2.0 * slope - linear * slope)).collect()
}

/// Gauss and Jordan's method in place. A positive definite matrix needs no pivoting.
fn inverted(mut matrix: [[f64; TERMS]; TERMS]) -> [[f64; TERMS]; TERMS] {
    for pivot in 0..TERMS {
        let scale = std::mem::replace(&mut matrix[pivot][pivot], 1.0).recip();
        let pivot_row = matrix[pivot].map(|entry| entry * scale);
        for row in &mut matrix {
            let factor = std::mem::take(&mut row[pivot]);
            row.iter_mut().zip(pivot_row).for_each(|(entry, above)| *entry -= factor * above);
        }
        matrix[pivot] = pivot_row;
    }
    matrix
}
