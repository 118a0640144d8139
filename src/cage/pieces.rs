//! The connected pieces of a mesh, each with its holes capped, so that it has an inside.
//!
//! Sheets whose borders meet are one piece, as the triangles of a soup are. Solids that touch are not.

use glam::DVec3;
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use super::bvh::{Bvh, envelope};
use crate::Bounds;
use crate::mesh::{Hull, area};

/// A piece is closed if its caps have less than this share of its area. Those of a bowl have a half.
const MAX_CAPS: f64 = 0.3;
/// No modeller's edge runs this way, or through a triangle at these weights.
const SKEW: DVec3 = DVec3::new(0.324_717_957, 0.754_877_666, 0.569_840_291);
const OFF_CENTRE: DVec3 = DVec3::new(0.301_274_1, 0.337_856_7, 0.360_869_2);
/// A chord starts this share of its piece's diagonal beyond its own triangle, at the least.
const ROUNDING: f64 = 1e-9;

#[derive(Debug)]
pub(crate) struct Pieces {
    /// The mesh's triangles and then the caps, wound outwards, over vertices that are joined along borders.
    pub triangles: Vec<[u32; 3]>,
    positions: Vec<DVec3>,
    /// The piece of each of those triangles.
    pub of_triangle: Vec<u32>,
    pub all: Vec<Piece>,
    /// Of those that have an inside.
    boxes: RTree<GeomWithData<Rectangle<[f64; 3]>, u32>>,
}

#[derive(Debug)]
pub(crate) struct Piece {
    /// The mesh's own, rising.
    pub triangles: Vec<u32>,
    /// Around its inside. A flat piece has none.
    hull: Option<Bvh>,
    pub is_closed: bool,
}

/// The way through a piece from one of its triangles to the far side.
#[derive(Clone, Copy)]
pub(super) struct Chord {
    pub from: DVec3,
    pub to: DVec3,
    /// Where it ends, among [`Pieces::triangles`].
    pub triangle: u32,
}

impl Pieces {
    pub fn new(positions: &[DVec3], triangles: &[[u32; 3]]) -> Self {
        let mut hull = Hull::of_welded(positions, triangles.to_vec());
        let mut numbers = hull.parts.clone();
        numbers.sort_unstable();
        numbers.dedup();
        let mut members = vec![Vec::new(); numbers.len()];
        for (index, part) in hull.parts.iter_mut().enumerate() {
            if f64::from(hull.uses[index].sign()) * hull.volumes[*part as usize] < 0.0 {
                hull.triangles[index].swap(1, 2);
            }
            *part = numbers.partition_point(|number| number < part) as u32;
            members[*part as usize].push(index as u32);
        }
        let corners = |triangle: u32| hull.triangles[triangle as usize].map(|vertex| positions[vertex as usize]);
        let piece = |members: Vec<u32>| {
            let (walls, caps) =
                members.split_at(members.partition_point(|&member| (member as usize) < triangles.len()));
            let [wall_area, cap_area] = [walls, caps].map(|all| all.iter().map(|&at| area(corners(at))).sum::<f64>());
            let mut bounding = members.iter().filter(|&&at| hull.uses[at as usize].sign() != 0).peekable();
            let hull = bounding.peek().is_some().then(|| Bvh::numbered(bounding.map(|&at| (at, corners(at)))));
            Piece { triangles: walls.to_vec(), is_closed: hull.is_some() && cap_area < MAX_CAPS * wall_area, hull }
        };
        let all: Vec<Piece> = members.into_par_iter().map(piece).collect();
        let boxes = (0..).zip(&all).filter_map(|(index, piece)| {
            Some(GeomWithData::new(Rectangle::from_aabb(envelope(piece.hull.as_ref()?.bounds())), index))
        });
        let boxes = RTree::bulk_load(boxes.collect());
        Self { triangles: hull.triangles, positions: positions.to_vec(), of_triangle: hull.parts, all, boxes }
    }

    /// Those whose insides may come within some distance of a point.
    pub fn near(&self, point: DVec3, distance: f64) -> impl Iterator<Item = u32> {
        self.boxes.locate_within_distance(point.into(), distance * distance).map(|found| found.data)
    }

    pub fn corners(&self, triangle: u32) -> [DVec3; 3] {
        self.triangles[triangle as usize].map(|vertex| self.positions[vertex as usize])
    }

    /// Zero if it has no area.
    pub fn normal(&self, triangle: u32) -> DVec3 {
        let [a, b, c] = self.corners(triangle);
        (b - a).cross(c - a).normalize_or_zero()
    }

    pub(super) fn bvh(&self, triangles: impl IntoIterator<Item = u32>) -> Bvh {
        Bvh::numbered(triangles.into_iter().map(|triangle| (triangle, self.corners(triangle))))
    }

    /// From a triangle's middle straight inwards.
    pub(super) fn chord_across(&self, triangle: u32) -> Option<Chord> {
        self.chord(triangle, None, -self.normal(triangle))
    }

    /// From a triangle's middle, or from beside a point of it, in a direction that leads inwards.
    ///
    /// A line's nth entry is paired with its nth exit, so a chord stays in its limb though another touches or overlaps
    /// it.
    pub(super) fn chord(&self, triangle: u32, beside: Option<DVec3>, direction: DVec3) -> Option<Chord> {
        let hull = self.all[self.of_triangle[triangle as usize] as usize].hull.as_ref()?;
        let corners = self.corners(triangle);
        let middle: DVec3 = (0..3).map(|corner| corners[corner] * OFF_CENTRE[corner]).sum();
        let from = beside.map_or(middle, |point| point.lerp(middle, 0.1));
        let direction = (direction + 0.01 * SKEW).normalize();
        let start = ROUNDING * hull.bounds().diagonal();
        let mut entries = 0;
        let mut exits = Vec::new();
        hull.for_each_crossing(from, direction, f64::NEG_INFINITY, |crossing| match crossing.is_exit {
            true => exits.push(crossing),
            false => entries += usize::from(crossing.distance < start),
        });
        exits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let exit = exits.get(entries.checked_sub(1)?).filter(|exit| exit.distance > -start)?;
        Some(Chord { from, to: from + direction * exit.distance, triangle: exit.triangle })
    }
}

impl Piece {
    /// Whether it is closed, and a point lies within it.
    pub fn holds(&self, point: DVec3) -> bool {
        let is_around = |bounds: Bounds| bounds.min.cmple(point).all() && point.cmple(bounds.max).all();
        let Some(hull) = self.hull.as_ref().filter(|hull| self.is_closed && is_around(hull.bounds())) else {
            return false;
        };
        let mut winding = 0;
        hull.for_each_crossing(point, SKEW, 0.0, |crossing| winding += if crossing.is_exit { 1 } else { -1 });
        winding > 0
    }
}
