//! The order of the leaves of a BVH. Its shape is that of a heap, and kernels fit its boxes to each pose.

use glam::Vec3;

/// A subtree of fewer leaves is ordered by one thread.
const PARALLEL_FROM: usize = 4096;

/// For each leaf, the position of its item. Each node parts its items across the longest side of their centres' box.
pub(super) fn leaves(centres: impl Iterator<Item = Vec3>) -> Vec<u32> {
    let mut items: Vec<(Vec3, u32)> = centres.zip(0..).collect();
    order(&mut items);
    // The leaves of a heap's last row lie leftmost in the tree, but come last in the array.
    let in_last_row = (2 * items.len()).saturating_sub(items.len().next_power_of_two());
    items.rotate_left(in_last_row);
    items.into_iter().map(|(_, item)| item).collect()
}

fn order(items: &mut [(Vec3, u32)]) {
    let count = items.len();
    if count <= 2 {
        return;
    }
    let (low, high) = items.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), &(at, _)| (low.min(at), high.max(at)));
    let axis = (high - low).max_position();
    let full = count.next_power_of_two();
    let on_left = (full / 2).min(count - full / 4);
    items.select_nth_unstable_by(on_left, |a, b| a.0[axis].total_cmp(&b.0[axis]));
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
            let leaves = leaves((0..count).map(|item| Vec3::NEG_Y * item as f32));
            assert_eq!(items_under(1, &leaves).len(), count);
            for node in 1..count {
                let mut items = items_under(node, &leaves);
                items.sort_unstable();
                assert!(items.is_sorted_by(|a, b| a + 1 == *b), "node {node} of {count} leaves has {items:?}");
            }
        }
    }
}
