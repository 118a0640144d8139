//! The order of the leaves of a BVH. Its shape is that of a heap, and kernels fit its boxes to each pose.

use glam::{DVec3, Vec3};

use crate::cage::TetMesh;

/// A subtree of fewer leaves is ordered by one thread.
const PARALLEL_FROM: usize = 4096;

/// What a leaf stands for.
struct Item {
    centre: Vec3,
    /// Those whose boxes will mostly be empty are kept together, so that a search passes them all at once.
    is_idle: bool,
    position: u32,
}

/// The leaves of a cage's tree of starts, and then those of its tree of entries.
pub(super) fn cage_leaves(tet_mesh: &TetMesh, rest: &[DVec3], is_occupied: impl Fn(usize) -> bool + Sync) -> Vec<u32> {
    let origin = rest.first().copied().unwrap_or_default();
    // Of the box around all corners but one, or all.
    let centre = |tet: usize, left_out: Option<usize>| {
        let corners = (0..4).filter(|&corner| Some(corner) != left_out);
        let corners = corners.map(|corner| (rest[tet_mesh.tets[tet][corner] as usize] - origin).as_vec3());
        let (low, high) = corners.fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
        low.midpoint(high)
    };
    let of_open_faces = |tet: usize| {
        let is_open =
            |&face: &usize| tet_mesh.neighbours[tet][face].is_none_or(|other| !is_occupied(other.tet as usize));
        let mut open = (0..4).filter(is_open);
        let (first, second) = (open.next(), open.next());
        (centre(tet, first.filter(|_| second.is_none())), first.is_none() || !is_occupied(tet))
    };
    let tets = || 0..tet_mesh.tets.len();
    let (starts, entries) = rayon::join(
        || leaves(tets().map(|tet| (centre(tet, None), !is_occupied(tet)))),
        || leaves(tets().map(of_open_faces)),
    );
    [starts, entries].concat()
}

/// For each leaf, the position of its item, which is given by its centre and whether it is idle. Each node parts its
/// items across the longest side of their centres' box.
pub(super) fn leaves(items: impl Iterator<Item = (Vec3, bool)>) -> Vec<u32> {
    let item = |((centre, is_idle), position)| Item { centre, is_idle, position };
    let mut items: Vec<Item> = items.zip(0..).map(item).collect();
    order(&mut items);
    // The leaves of a heap's last row lie leftmost in the tree, but come last in the array.
    let in_last_row = (2 * items.len()).saturating_sub(items.len().next_power_of_two());
    items.rotate_left(in_last_row);
    items.into_iter().map(|item| item.position).collect()
}

fn order(items: &mut [Item]) {
    let count = items.len();
    if count <= 2 {
        return;
    }
    let centres = items.iter().map(|item| item.centre);
    let (low, high) = centres.fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let axis = (high - low).max_position();
    let full = count.next_power_of_two();
    let on_left = (full / 2).min(count - full / 4);
    items.select_nth_unstable_by(on_left, |a, b| {
        a.is_idle.cmp(&b.is_idle).then(a.centre[axis].total_cmp(&b.centre[axis]))
    });
    let (left, right) = items.split_at_mut(on_left);
    if count < PARALLEL_FROM {
        order(left);
        order(right);
    } else {
        rayon::join(|| order(left), || order(right));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items_under(node: usize, leaves: &[u32]) -> Vec<u32> {
        match node.checked_sub(leaves.len()) {
            Some(leaf) => vec![leaves[leaf]],
            None => [2 * node, 2 * node + 1].map(|child| items_under(child, leaves)).concat(),
        }
    }

    #[test]
    fn each_node_over_a_row_of_items_holds_an_unbroken_run_of_them() {
        for count in 1..70 {
            let leaves = leaves((0..count).map(|item| (Vec3::NEG_Y * item as f32, false)));
            assert_eq!(items_under(1, &leaves).len(), count);
            for node in 1..count {
                let mut items = items_under(node, &leaves);
                items.sort_unstable();
                assert!(items.is_sorted_by(|a, b| a + 1 == *b), "node {node} of {count} leaves has {items:?}");
            }
        }
    }
}
