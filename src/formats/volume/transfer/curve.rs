//! VTK's curves of colour and opacity, as lines through enough points to follow them.

use glam::DVec3;

use super::blend::ColorSpace;
use crate::{Error, Result};

/// A stretch between two nodes is cut into this many pieces, which follow it to half a step of a byte,
const PIECES: usize = 64;
/// or into fewer, if a curve would have more points than this.
const MAX_POINTS: usize = 1 << 16;

/// One of a curve's own points, and the shape of the stretch after it.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub x: f64,
    /// An sRGB colour, or an opacity in every part.
    pub y: DVec3,
    /// The share of the stretch at which half of the change is done.
    pub midpoint: f64,
    /// From a line at 0 to a step at 1.
    pub sharpness: f64,
}

impl Node {
    pub fn straight(x: f64, y: DVec3) -> Self {
        Self { x, y, midpoint: 0.5, sharpness: 0.0 }
    }

    /// The points from this node to the next.
    fn stretch(self, next: Self, space: ColorSpace, pieces: usize) -> Vec<(f64, DVec3)> {
        let x_at = |share: f64| self.x + share * (next.x - self.x);
        let midpoint = self.midpoint.clamp(0.0, 1.0);
        if self.sharpness > 0.99 {
            return vec![(x_at(midpoint), self.y), (x_at(midpoint), next.y)];
        }
        // The halves of the change are spread over the two sides of the midpoint.
        let point = |piece: usize| {
            let even = piece as f64 / pieces as f64;
            let share = if even < 0.5 { 2.0 * even * midpoint } else { 1.0 - 2.0 * (1.0 - even) * (1.0 - midpoint) };
            (x_at(share), space.blend(self.y, next.y, self.sharpened(even, space)))
        };
        (0..pieces).map(point).collect()
    }

    /// Pulls a share towards the middle's step, and eases it with a Hermite curve.
    fn sharpened(self, share: f64, space: ColorSpace) -> f64 {
        if self.sharpness < 0.01 {
            return share;
        }
        let pulled = |half: f64| 0.5 * (2.0 * half).powf(1.0 + 10.0 * self.sharpness);
        let s = if share < 0.5 { pulled(share) } else { 1.0 - pulled(1.0 - share) };
        let eased = s * s * (3.0 - 2.0 * s);
        if space == ColorSpace::Diverging { s } else { s + self.sharpness * (eased - s) }
    }
}

/// Points whose x does not fall. It runs straight between them, and holds beyond them.
pub(super) struct Curve(pub Vec<(f64, DVec3)>);

impl Curve {
    /// `what` names the nodes.
    pub fn new(nodes: &[Node], space: ColorSpace, what: &str) -> Result<Self> {
        let is_sound = |node: &Node| node.x.is_finite() && node.y.min_element() >= 0.0 && node.y.max_element() <= 1.0;
        if nodes.is_empty() || !nodes.is_sorted_by_key(|node| node.x) || !nodes.iter().all(is_sound) {
            let cause = format!("its {what} are missing, out of order, or not from 0 to 1");
            return Err(Error::input(cause, "save it again"));
        }
        let pieces = (MAX_POINTS / nodes.len()).clamp(2, PIECES) & !1;
        let mut points = vec![(nodes[0].x, nodes[0].y)];
        for &[from, to] in nodes.array_windows() {
            if from.y != to.y && from.x < to.x {
                points.extend(from.stretch(to, space, pieces).into_iter().map(|(x, y)| (x.clamp(from.x, to.x), y)));
            }
            points.push((to.x, to.y));
        }
        Ok(Self(points))
    }

    /// Just before x and just after it, which differ at a step.
    pub fn around(&self, x: f64) -> [DVec3; 2] {
        let points = &self.0;
        let [first, end] = [points.partition_point(|point| point.0 < x), points.partition_point(|point| point.0 <= x)];
        if first < end {
            return [points[first].1, points[end - 1].1];
        }
        let (from, to) = (points[first.saturating_sub(1)], points[first.min(points.len() - 1)]);
        [if to.0 > from.0 { from.1.lerp(to.1, (x - from.0) / (to.0 - from.0)) } else { from.1 }; 2]
    }
}
