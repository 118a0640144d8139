//! A balanced hierarchy of boxes over facets. Every query meets the facets in one fixed order.

use glam::DVec3;

use super::facet::{Facet, overlap};
use crate::Bounds;

/// The most facets in a leaf.
const LEAF: usize = 4;
/// A subtree with fewer facets is built on one thread.
const PARALLEL: usize = 4096;

/// A node is followed by its first subtree and then its second, each with half of its other nodes and of its facets.
pub(super) struct Tree {
    nodes: Vec<Bounds>,
    /// Anything but their corners may be changed.
    pub facets: Vec<Facet>,
}

impl Tree {
    pub fn new(mut facets: Vec<Facet>) -> Self {
        let mut nodes = vec![Bounds::EMPTY; 2 * facets.len().div_ceil(LEAF).next_power_of_two() - 1];
        build(&mut nodes, &mut facets);
        Self { nodes, facets }
    }

    /// Calls `visit` with the facets whose boxes meet `bounds`.
    pub fn for_each<'a>(&'a self, bounds: Bounds, mut visit: impl FnMut(&'a Facet)) {
        search(&self.nodes, &self.facets, bounds, &mut |facet| {
            visit(facet);
            false
        });
    }

    /// Whether a facet has a point in a box.
    pub fn touches(&self, bounds: Bounds) -> bool {
        search(&self.nodes, &self.facets, bounds, &mut |facet| facet.touches(bounds))
    }

    /// The winding number of some of the facets around a point.
    pub fn winding(&self, point: DVec3, counts: impl Fn(&Facet) -> bool) -> i32 {
        let mut winding = 0;
        self.for_each(Bounds { min: point, max: point.with_x(f64::INFINITY) }, |facet| {
            let ahead = facet.crossing(0, point).filter(|crossing| crossing.depth > point.x && counts(facet));
            winding += ahead.map_or(0, |crossing| crossing.winding);
        });
        winding
    }
}

fn build(nodes: &mut [Bounds], facets: &mut [Facet]) {
    let (node, below) = nodes.split_at_mut(1);
    if below.is_empty() {
        node[0] = facets.iter().map(Facet::bounds).fold(Bounds::EMPTY, Bounds::union);
        return;
    }
    let centres = Bounds::around(facets.iter().map(Facet::centre));
    let count = facets.len();
    let axis = (centres.max - centres.min).max_position();
    facets.select_nth_unstable_by(count / 2, |a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
    let ((first, second), (low, high)) = (below.split_at_mut(below.len() / 2), facets.split_at_mut(count / 2));
    if count < PARALLEL {
        build(first, low);
        build(second, high);
    } else {
        rayon::join(|| build(first, low), || build(second, high));
    }
    node[0] = first[0].union(second[0]);
}

/// Stops at the first facet that passes `test`, and tells whether one did.
fn search<'a>(nodes: &[Bounds], facets: &'a [Facet], bounds: Bounds, test: &mut impl FnMut(&'a Facet) -> bool) -> bool {
    if !overlap(nodes[0], bounds) {
        return false;
    }
    if nodes.len() == 1 {
        return facets.iter().any(|facet| overlap(facet.bounds(), bounds) && test(facet));
    }
    let ((first, second), (low, high)) = (nodes[1..].split_at(nodes.len() / 2), facets.split_at(facets.len() / 2));
    search(first, low, bounds, test) || search(second, high, bounds, test)
}
