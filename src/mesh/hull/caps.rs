//! Closes every border of an oriented mesh with triangles over the border's own vertices.
//!
//! Caps may overlap, as around a concave hole. They then face opposite ways, and cancel.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use glam::DVec3;

use super::Use;
use super::edges::Edges;

/// Ways on from one vertex that are compared. The limit keeps time linear where countless borders meet.
const MAX_CHOICES: usize = 32;

/// For each vertex, the other ends of the edges that caps must run along from it. As many arrive as leave.
type Border = BTreeMap<u32, Vec<u32>>;

pub(super) fn caps(positions: &[DVec3], triangles: &[[u32; 3]], uses: &[Use]) -> Vec<[u32; 3]> {
    let mut border = border(triangles, uses);
    let mut caps = Vec::new();
    while let Some(&start) = border.keys().next() {
        fill(positions, &take_loop(positions, &mut border, start), &mut caps);
    }
    caps
}

fn border(triangles: &[[u32; 3]], uses: &[Use]) -> Border {
    let mut border = Border::new();
    for sides in Edges::new(triangles, |index| uses[index].sign() != 0).iter() {
        let ways =
            sides.iter().map(|side| i32::from(uses[side.triangle as usize].sign()) * if side.rising { 1 } else { -1 });
        let excess = ways.sum::<i32>();
        let [low, high] = sides[0].ends;
        let (from, to) = if excess > 0 { (high, low) } else { (low, high) };
        (0..excess.abs()).for_each(|_| border.entry(from).or_default().push(to));
    }
    border
}

/// Removes a loop. Where borders meet it takes the sharpest turn, which leads back along the other lip of a crack.
fn take_loop(positions: &[DVec3], border: &mut Border, start: u32) -> Vec<u32> {
    let mut vertices = Vec::new();
    let mut at = start;
    while let Some(onward) = border.get_mut(&at) {
        let towards = |other: u32| (positions[other as usize] - positions[at as usize]).normalize_or_zero();
        let back = towards(vertices.last().copied().unwrap_or(at));
        let sharpness = |&choice: &usize| towards(onward[choice]).dot(back);
        let choice = (0..onward.len().min(MAX_CHOICES)).max_by(|a, b| sharpness(a).total_cmp(&sharpness(b)));
        let next = onward.swap_remove(choice.unwrap_or(0));
        if onward.is_empty() {
            border.remove(&at);
        }
        vertices.push(std::mem::replace(&mut at, next));
        if at == start {
            break;
        }
    }
    vertices
}

/// Cuts corners off a loop, the one with the shortest new edge first, so that a crack closes like a zip.
fn fill(positions: &[DVec3], vertices: &[u32], caps: &mut Vec<[u32; 3]>) {
    let count = vertices.len();
    let mut links: Vec<_> = (0..count).map(|tip| Some([(tip + count - 1) % count, (tip + 1) % count])).collect();
    let ear = |tip: usize, ends: [usize; 2]| {
        let [from, to] = ends.map(|end| positions[vertices[end] as usize]);
        // Floats that are not negative sort as their bits do.
        Reverse((from.distance_squared(to).to_bits(), tip, ends))
    };
    let mut ears: BinaryHeap<_> = (0..count).filter_map(|tip| Some(ear(tip, links[tip]?))).collect();
    while let Some(Reverse((_, tip, [before, after]))) = ears.pop() {
        if links[tip] != Some([before, after]) || before == after {
            continue;
        }
        caps.push([before, tip, after].map(|corner| vertices[corner]));
        links[tip] = None;
        links[before] = links[before].map(|[kept, _]| [kept, after]);
        links[after] = links[after].map(|[_, kept]| [before, kept]);
        ears.extend([before, after].into_iter().filter_map(|end| Some(ear(end, links[end]?))));
    }
}
