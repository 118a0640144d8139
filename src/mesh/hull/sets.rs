//! Numbers the sets of a union-find.

use disjoint::DisjointSet;

/// For each member its set, counted from 0 in the order of their lowest members.
pub(crate) fn set_numbers(sets: &DisjointSet) -> Vec<u32> {
    let mut of_root = vec![None; sets.len()];
    let mut count = 0;
    let number = |member: usize| {
        *of_root[sets.root_of(member)].get_or_insert_with(|| {
            count += 1;
            count - 1
        })
    };
    (0..sets.len()).map(number).collect()
}

/// For each vertex, the number of the connected component that it lies in.
pub(crate) fn components(vertices: usize, triangles: &[[u32; 3]]) -> Vec<u32> {
    let mut sets = DisjointSet::with_len(vertices);
    for &[a, b, c] in triangles {
        sets.join(a as usize, b as usize);
        sets.join(a as usize, c as usize);
    }
    set_numbers(&sets)
}
