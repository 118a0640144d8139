//! Makes a coarse mesh from voxels alone: a fine surface around them, and then fewer and fewer triangles.

mod occupancy;
mod simplify;
mod surface;

use self::occupancy::Occupancy;
use crate::mesh::components;
use crate::{Error, Mesh, Result, Volume};

const MIN_TRIANGLES: usize = 12;
/// A loose part with less than this share of the surface is left out.
const MIN_PART: f64 = 0.002;
/// Each part that is kept has about this many triangles of the budget to itself.
const TRIANGLES_A_PART: usize = 16;
/// If those have less than this share of the surface, the matter is dust, which a coarser level joins up.
const MIN_KEPT: f64 = 0.25;
/// No collapse closes a handle, and each is left with more than this many triangles.
const TRIANGLES_A_HANDLE: usize = 8;
/// A level whose surface has more triangles than this is passed over. Two cores simplify this many in about 2 s.
const MAX_FINE: usize = 1_400_000;

impl Volume {
    /// A closed, manifold mesh of at most `triangles` around all that shows, wound outwards, in the volume's space.
    ///
    /// Limbs that a voxel of air keeps apart stay apart, as far as the budget allows. Cavities are filled.
    ///
    /// # Errors
    /// Nothing shows, the budget is too small for the shape, or the volume could not be read.
    pub fn coarse_mesh(&self, triangles: usize) -> Result<Mesh> {
        let too_few = || Error::input(format!("{triangles} triangles cannot enclose the voxels"), "raise `triangles`");
        if triangles < MIN_TRIANGLES {
            return Err(too_few());
        }
        // Holes need triangles, and a coarser level has fewer.
        for level in occupancy::finest_level(self)?..=self.layout().coarsest_level() {
            let occupancy = Occupancy::new(self, level)?;
            let Some((positions, fine)) = surface::extract(&occupancy, MAX_FINE.max(20 * triangles)) else { continue };
            if fine.is_empty() {
                return Err(Error::input("the volume has no visible voxel", "check its look, and `grid`"));
            }
            let all = fine.len() as f64;
            let (fine, left_out) = largest_parts(positions.len(), fine, triangles.div_ceil(TRIANGLES_A_PART));
            let is_dust = (fine.len() as f64) < MIN_KEPT * all && level < self.layout().coarsest_level();
            if is_dust || TRIANGLES_A_HANDLE * handles(positions.len(), &fine) > triangles {
                continue;
            }
            let (positions, mut faces) = simplify::simplify(positions, fine, triangles);
            if faces.len() <= triangles {
                if left_out > 0 {
                    log::warn!(
                        "small loose parts get no mesh of their own ({left_out}); a solid cage moves them with the nearest"
                    );
                }
                let place = occupancy.world_from_index;
                if place.matrix3.determinant() < 0.0 {
                    faces.iter_mut().for_each(|face| face.swap(1, 2));
                }
                return Mesh::new(
                    positions.into_iter().map(|position| place.transform_point3(position)).collect(),
                    faces,
                );
            }
        }
        Err(too_few())
    }
}

/// The genus of a closed, manifold mesh, by Euler's formula, summed over its parts.
fn handles(vertices: usize, triangles: &[[u32; 3]]) -> usize {
    // A vertex that no triangle uses is a part by itself.
    let parts = components(vertices, triangles).into_iter().max().map_or(0, |last| last as usize + 1);
    let mut is_unused = vec![true; vertices];
    triangles.iter().flatten().for_each(|&vertex| is_unused[vertex as usize] = false);
    let unused = is_unused.into_iter().filter(|&is_unused| is_unused).count();
    (2 * (parts - unused) + triangles.len() / 2 - (vertices - unused)) / 2
}

/// Also returns how many are left out.
fn largest_parts(vertices: usize, mut triangles: Vec<[u32; 3]>, most: usize) -> (Vec<[u32; 3]>, usize) {
    let parts = components(vertices, &triangles);
    let mut sizes = vec![0_usize; parts.iter().max().map_or(0, |&last| last as usize + 1)];
    triangles.iter().for_each(|triangle| sizes[parts[triangle[0] as usize] as usize] += 1);
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&part| std::cmp::Reverse(sizes[part]));
    let mut is_kept = vec![false; sizes.len()];
    for (rank, &part) in order.iter().take(most).enumerate() {
        is_kept[part] = rank == 0 || sizes[part] as f64 >= MIN_PART * triangles.len() as f64;
    }
    triangles.retain(|triangle| is_kept[parts[triangle[0] as usize] as usize]);
    (triangles, is_kept.iter().filter(|&&is_kept| !is_kept).count())
}
