//! Cuts the mesh by a grid, and finds which of the cuttings hang together.

use disjoint::DisjointSet;
use glam::{DVec3, IVec3, UVec3};
use rustc_hash::FxHashMap;

use crate::Region;
use crate::cage::base_mesh::BaseMesh;
use crate::cage::repair::{edge, sides};

/// A triangle is sampled this often along a cell.
const SAMPLES_A_CELL: f64 = 2.0;
/// Normals are the same if they round to the same multiple of this.
const NORMAL_STEP: f64 = 1.0 / 64.0;

/// What one triangle has in one cell.
pub struct Fragment {
    pub triangle: u32,
    cell: IVec3,
    /// One of its points.
    pub point: DVec3,
}

#[derive(Default)]
pub struct Fragments {
    pub all: Vec<Fragment>,
    /// Each set hangs together within one cell, and is of one piece.
    pub sets: DisjointSet,
    /// From one to another that touches it.
    pub links: Vec<[usize; 2]>,
    /// For a contact in a cell, the first that has it: of one piece, or of any.
    first: FxHashMap<(Contact, IVec3, Option<u32>), usize>,
}

/// What two triangles may have in common. Vertices are numbered as in the mesh's file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Contact {
    /// An edge, or a vertex twice.
    Ends([u32; 2]),
    /// A vertex and a normal. Such triangles may overlap, as some exporters cover a quad with three.
    Plane(u32, IVec3),
}

impl Fragments {
    /// `side` is that of a cell.
    pub fn add(&mut self, base_mesh: &BaseMesh, triangle: u32, side: f64, cell_of: impl Fn(DVec3) -> IVec3) {
        let pieces = &base_mesh.pieces;
        let vertices = pieces.triangles[triangle as usize].map(|vertex| base_mesh.sources[vertex as usize]);
        let normal = (pieces.normal(triangle) / NORMAL_STEP).round().as_ivec3();
        let mut in_cells = FxHashMap::default();
        for (point, ends) in samples(vertices, pieces.corners(triangle), side / SAMPLES_A_CELL) {
            let cell = cell_of(point);
            let fragment = *in_cells.entry(cell).or_insert_with(|| {
                self.all.push(Fragment { triangle, cell, point });
                self.sets.add_singleton()
            });
            ends.into_iter().for_each(|ends| self.meet(&pieces.of_triangle, fragment, Contact::Ends(ends)));
        }
        for (&cell, &fragment) in in_cells.iter().filter(|_| in_cells.len() > 1) {
            self.links.extend(neighbours(cell, 1).filter_map(|cell| Some([fragment, *in_cells.get(&cell)?])));
            for vertex in vertices {
                self.meet(&pieces.of_triangle, fragment, Contact::Plane(vertex, normal));
            }
        }
    }

    /// `pieces` has each triangle's.
    fn meet(&mut self, pieces: &[u32], fragment: usize, contact: Contact) {
        let piece = |fragment: usize| pieces[self.all[fragment].triangle as usize];
        let mut first_of = |piece| *self.first.entry((contact, self.all[fragment].cell, piece)).or_insert(fragment);
        self.sets.join(fragment, first_of(Some(piece(fragment))));
        let first = first_of(None);
        if piece(first) != piece(fragment) {
            self.links.extend([[fragment, first], [first, fragment]]);
        }
    }
}

/// The cube of cells around one, that one among them.
pub fn neighbours(cell: IVec3, reach: u32) -> impl Iterator<Item = IVec3> {
    let cube = Region::new(0, UVec3::ZERO, UVec3::splat(2 * reach + 1));
    cube.voxels().map(move |at| cell + at.as_ivec3() - reach as i32)
}

/// Points of a triangle at most `step` apart. One on a corner or an edge comes with the ends of that, and is the same
/// in every triangle that shares it.
fn samples(vertices: [u32; 3], corners: [DVec3; 3], step: f64) -> Vec<(DVec3, Option<[u32; 2]>)> {
    let between = |from: DVec3, to: DVec3| {
        let count = (from.distance(to) / step).ceil() as u32;
        (1..count).map(move |index| from.lerp(to, f64::from(index) / f64::from(count)))
    };
    let mut samples: Vec<_> = (0..3).map(|corner| (corners[corner], Some([vertices[corner]; 2]))).collect();
    for ends in sides([0, 1, 2]) {
        let [a, b] = ends.map(|end| end as usize);
        let [low, high] = if vertices[a] < vertices[b] { [a, b] } else { [b, a] };
        let ends = edge(vertices[a], vertices[b]);
        samples.extend(between(corners[low], corners[high]).map(|point| (point, Some(ends))));
    }
    let opposite = |apex: &usize| corners[(apex + 1) % 3].distance_squared(corners[(apex + 2) % 3]).to_bits();
    let apex = (0..3).min_by_key(opposite).unwrap_or(0);
    for foot in between(corners[(apex + 1) % 3], corners[(apex + 2) % 3]) {
        samples.extend(between(corners[apex], foot).map(|point| (point, None)));
    }
    samples
}
