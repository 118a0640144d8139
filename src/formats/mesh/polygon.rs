//! Cuts a face of n corners into exactly n − 2 triangles that wind as it does.
//!
//! Every edge of the face is an edge of one triangle, also where corners are collinear or repeated,
//! so neighbouring faces stay joined. The triangles tile a face that does not cross itself, and any
//! other face still gets its n − 2. Time is n times the number of corners that are not convex.

use std::collections::VecDeque;

use earcut::Earcut;
use glam::{DVec2, DVec3};

/// The most corners in one face.
pub(super) const MAX_CORNERS: usize = 16_384;

/// A corner is straight if the sine of its turn is below this. It absorbs the rounding of text
/// files, and is under the turn of a circle of [`MAX_CORNERS`] corners.
const STRAIGHT: f64 = 1e-4;

/// Appends the triangles of a face. It has at least three corners, which index `positions`.
pub(super) fn triangulate(corners: &[u32], positions: &[DVec3], triangles: &mut Vec<[u32; 3]>) {
    if let &[a, b, c] = corners {
        return triangles.push([a, b, c]);
    }
    let mut ring = Ring::new(flatten(corners, corners.len(), positions));
    // Cutting an ear changes only its neighbours, so no other corner is tried twice.
    let mut untried: VecDeque<usize> = (1..corners.len()).chain([0]).collect();
    for _ in 2..corners.len() {
        let ear = std::iter::from_fn(|| untried.pop_front()).find(|&tip| ring.is_ear(tip));
        let triangle @ [before, _, after] = ring.cut(ear.unwrap_or_else(|| ring.sharpest()));
        triangles.push(triangle.map(|corner| corners[corner]));
        for neighbour in [before, after] {
            if ring.is_folded(neighbour) { untried.push_front(neighbour) } else { untried.push_back(neighbour) }
        }
    }
}

/// The same triangles as places in `corners`, for a face whose corners carry more than a vertex.
pub(super) fn triangle_places(corners: &[u32], positions: &[DVec3]) -> Vec<[usize; 3]> {
    if corners.len() == 3 {
        return vec![[0, 1, 2]];
    }
    let points: Vec<DVec3> = corners.iter().map(|&corner| positions[corner as usize]).collect();
    let mut triangles = Vec::new();
    triangulate(&Vec::from_iter(0..corners.len() as u32), &points, &mut triangles);
    triangles.into_iter().map(|triangle| triangle.map(|place| place as usize)).collect()
}

/// The same for a face with holes. Its outline comes first in `corners`, and each hole from one of `holes` on.
pub(super) fn triangle_places_around(corners: &[u32], holes: &[usize], positions: &[DVec3]) -> Vec<[usize; 3]> {
    let Some(&outline) = holes.first() else { return triangle_places(corners, positions) };
    let points = flatten(corners, outline, positions);
    let mut places = Vec::new();
    Earcut::new().earcut(points.iter().map(DVec2::to_array), holes, &mut places);
    let anticlockwise = |&[a, b, c]: &[usize; 3]| {
        if (points[b] - points[a]).perp_dot(points[c] - points[a]) < 0.0 { [a, c, b] } else { [a, b, c] }
    };
    places.as_chunks().0.iter().map(anticlockwise).collect()
}

/// Those of a triangle strip, all wound as its first is.
pub(super) fn strip_triangles<T: Copy>(strip: &[T]) -> impl Iterator<Item = [T; 3]> {
    (0..).zip(strip.windows(3)).map(|(n, run)| [run[0], run[1 + n % 2], run[2 - n % 2]])
}

/// The corners in the plane of the first `outline` of them, where those run anticlockwise.
fn flatten(corners: &[u32], outline: usize, positions: &[DVec3]) -> Vec<DVec2> {
    let points = || corners.iter().map(|&corner| positions[corner as usize] - positions[corners[0] as usize]);
    let normal =
        points().zip(points().take(outline).skip(1)).map(|(a, b)| a.cross(b)).sum::<DVec3>().normalize_or(DVec3::Z);
    let right = normal.any_orthonormal_vector();
    let up = normal.cross(right);
    points().map(|point| DVec2::new(point.dot(right), point.dot(up))).collect()
}

/// What is left of a face while its ears are cut.
struct Ring {
    points: Vec<DVec2>,
    /// The corners before and after each corner; `None` once it is cut.
    links: Vec<Option<[usize; 2]>>,
    /// The corners that began straight or reflex. If any corner lies within an ear, one of these does.
    blockers: Vec<usize>,
}

impl Ring {
    fn new(points: Vec<DVec2>) -> Self {
        let count = points.len();
        let links = (0..count).map(|corner| Some([(corner + count - 1) % count, (corner + 1) % count])).collect();
        let mut ring = Self { points, links, blockers: Vec::new() };
        ring.blockers = (0..count).filter(|&corner| ring.turn(corner) <= STRAIGHT).collect();
        ring
    }

    fn triangle(&self, tip: usize) -> Option<[DVec2; 3]> {
        self.links[tip].map(|[before, after]| [before, tip, after].map(|corner| self.points[corner]))
    }

    /// The sine of the turn at a corner, positive if it is convex; below any sine once it is cut.
    fn turn(&self, tip: usize) -> f64 {
        self.triangle(tip).map_or(-2.0, |[a, b, c]| (b - a).normalize_or_zero().perp_dot((c - b).normalize_or_zero()))
    }

    /// Whether two of a corner and its neighbours coincide, as at the end of a bridge to a hole.
    fn is_folded(&self, tip: usize) -> bool {
        self.triangle(tip).is_some_and(|[a, b, c]| a == b || b == c || c == a)
    }

    fn is_ear(&self, tip: usize) -> bool {
        let Some(triangle @ [a, b, c]) = self.triangle(tip) else { return false };
        // A corner on the new edge blocks it too: it would be left as a T-junction.
        let margin = 0.1 * STRAIGHT * a.distance_squared(c);
        let blocks = |point: DVec2| {
            (a - c).perp_dot(point - c) >= -margin
                && (b - a).perp_dot(point - a) >= -margin
                && (c - b).perp_dot(point - b) >= -margin
                && !triangle.contains(&point)
        };
        let mut blockers = self.blockers.iter().filter(|&&corner| self.links[corner].is_some());
        self.is_folded(tip) || (self.turn(tip) > STRAIGHT && !blockers.any(|&corner| blocks(self.points[corner])))
    }

    /// The corner to cut from a face with no ear, which is flat or crosses itself.
    fn sharpest(&self) -> usize {
        let turns = (0..self.points.len()).map(|corner| (corner, self.turn(corner)));
        turns.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(corner, _)| corner)
    }

    /// Removes a corner, and returns it between its neighbours.
    fn cut(&mut self, tip: usize) -> [usize; 3] {
        let [before, after] = self.links[tip].take().expect("a corner is cut once");
        self.links[before] = self.links[before].map(|[kept, _]| [kept, after]);
        self.links[after] = self.links[after].map(|[_, kept]| [before, kept]);
        [before, tip, after]
    }
}

/// The values of three vertices, if there are so many.
pub(in crate::formats) fn at_corners<T: Copy>(values: &[T], corners: [u32; 3]) -> Option<[T; 3]> {
    let [a, b, c] = corners.map(|corner| values.get(corner as usize).copied());
    Some([a?, b?, c?])
}
