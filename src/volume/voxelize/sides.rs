//! Which way each triangle of a mesh faces, and its normals.

use glam::{DVec3, Vec3};

use super::facet::Facet;
use crate::mesh::{Hull, Use, barycentric};

/// Where a file has no normals, an edge is a crease if the cosine between its faces is below the first, which is 30°.
/// In a scanned or sculpted mesh such edges are strewn about by chance, and it takes the second, 75°.
const CREASE: [f64; 2] = [0.866, 0.259];
/// Such a mesh has at least this many triangles, of which less than this share lie in a plane with the next.
const ORGANIC: (usize, f64) = (1000, 0.1);
/// A file's normal with a cosine to its face's below this is stale.
const STALE: f32 = 0.2;
/// A vertex of more faces than this is taken for a tip.
const MAX_FAN: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Facing {
    /// Its part's outside is on the side from which it is wound anticlockwise.
    Forward,
    Backward,
    /// Its part has no inside.
    Both,
}

/// By the index of a facet.
pub(super) struct Sides {
    /// `None` for a triangle that repeats or cancels another, or is folded under its neighbours.
    facings: Vec<Option<Facing>>,
    parts: Vec<u32>,
    /// At the corners of the mesh's own triangles, on their fronts.
    normals: Vec<[Vec3; 3]>,
    /// In a solid, a facet's own sign says where the inside is, times this.
    solid_sign: i8,
}

impl Sides {
    /// `given` has an item for each of the mesh's own triangles, or none at all.
    pub fn new(hull: &Hull, positions: &[DVec3], originals: usize, given: &[Option<[Vec3; 3]>]) -> Self {
        let facing = |(&used, &part): (&Use, &u32)| match used {
            Use::Spare => None,
            Use::Sheet => Some(Facing::Both),
            _ if f64::from(used.sign()) * hull.volumes[part as usize] > 0.0 => Some(Facing::Forward),
            _ => Some(Facing::Backward),
        };
        let mut facings: Vec<_> = hull.uses.iter().zip(&hull.parts).map(facing).collect();
        let triangles = &hull.triangles[..originals];
        let area = |(triangle, &facing): (&[u32; 3], &Option<Facing>)| {
            let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
            (b - a).cross(c - a) * if facing == Some(Facing::Backward) { -1.0 } else { 1.0 }
        };
        let areas: Vec<DVec3> = triangles.iter().zip(&facings).map(area).collect();
        for index in folded_under(positions.len(), triangles, &areas) {
            facings[index].take_if(|facing| *facing != Facing::Both);
        }
        let mut normals = creased_normals(triangles, &areas);
        for ((normals, given), area) in normals.iter_mut().zip(given).zip(&areas) {
            for (normal, given) in normals.iter_mut().zip(given.iter().flatten().map(|given| given.normalize_or_zero()))
            {
                let cosine = given.dot(area.normalize_or_zero().as_vec3());
                *normal = if cosine.abs() > STALE { given * cosine.signum() } else { *normal };
            }
        }
        Self { facings, parts: hull.parts.clone(), normals, solid_sign: hull.largest_volume().signum() as i8 }
    }

    /// The walls of a solid's cavity face into it.
    pub fn facing(&self, facet: &Facet) -> Option<Facing> {
        match facet.sign * self.solid_sign {
            0 => self.facings[facet.index as usize],
            1 => Some(Facing::Forward),
            _ => Some(Facing::Backward),
        }
    }

    pub fn part(&self, facet: &Facet) -> u32 {
        self.parts[facet.index as usize]
    }

    /// Of its plane, on its front; `None` if it has collapsed.
    pub fn flat_normal(&self, facet: &Facet) -> Option<DVec3> {
        Some(facet.normal()? * if self.facing(facet) == Some(Facing::Backward) { -1.0 } else { 1.0 })
    }

    /// On the facet's front.
    pub fn normal_at(&self, facet: &Facet, point: DVec3) -> Option<Vec3> {
        let flat = self.flat_normal(facet).map(|normal| normal.as_vec3());
        let Some(&[a, b, c]) = self.normals.get(facet.index as usize) else { return flat };
        let weights = barycentric(facet.corners, point).as_vec3();
        let smooth = (a * weights.x + b * weights.y + c * weights.z).try_normalize().or(flat)?;
        Some(smooth * 1.0_f32.copysign(smooth.dot(flat.unwrap_or(smooth))))
    }
}

/// At each corner, the mean by area of the faces around it that are not beyond a crease. `areas` are their normals.
fn creased_normals(triangles: &[[u32; 3]], areas: &[DVec3]) -> Vec<[Vec3; 3]> {
    let units: Vec<DVec3> = areas.iter().map(|area| area.normalize_or_zero()).collect();
    let mut normals: Vec<[Vec3; 3]> = units.iter().map(|unit| [unit.as_vec3(); 3]).collect();
    let in_one_plane = units.windows(2).filter(|pair| pair[0].dot(pair[1]) > 1.0 - 1e-8).count();
    let is_organic = units.len() >= ORGANIC.0 && (in_one_plane as f64) < ORGANIC.1 * units.len() as f64;
    let crease = CREASE[usize::from(is_organic)];
    let mut corners: Vec<(u32, u32)> = triangles.as_flattened().iter().copied().zip(0..).collect();
    corners.sort_unstable();
    for fan in corners.chunk_by(|a, b| a.0 == b.0).filter(|fan| fan.len() <= MAX_FAN) {
        for &(_, corner) in fan {
            let unit = units[corner as usize / 3];
            let share = |&(_, other): &(u32, u32)| match unit.dot(units[other as usize / 3]) {
                cosine if cosine > crease => areas[other as usize / 3],
                _ => DVec3::ZERO,
            };
            normals.as_flattened_mut()[corner as usize] =
                fan.iter().map(share).sum::<DVec3>().normalize_or(unit).as_vec3();
        }
    }
    normals
}

/// The triangles that face against a fairly flat surface at each of their corners, as decimation leaves some.
fn folded_under(vertices: usize, triangles: &[[u32; 3]], areas: &[DVec3]) -> impl Iterator<Item = usize> {
    let mut sums = vec![(DVec3::ZERO, 0.0); vertices];
    for (triangle, &area) in triangles.iter().zip(areas) {
        for &vertex in triangle {
            sums[vertex as usize].0 += area;
            sums[vertex as usize].1 += area.length();
        }
    }
    (0..triangles.len()).filter(move |&index| {
        let is_against = |&vertex: &u32| {
            let (sum, total) = sums[vertex as usize];
            sum.length() > 0.5 * total && sum.dot(areas[index]) < 0.0
        };
        triangles[index].iter().all(is_against)
    })
}
