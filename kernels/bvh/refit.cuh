// Fits the boxes of the BVH to a pose. The host has chosen the order of the leaves, at rest.
//
// A team fits a *twig*: the subtree over a few leaves. One of its threads then climbs for as long as it is the second
// to come to a node.
#pragma once

#include "geometry/setup.cuh"

// Bounds how far the exact test sees a vertex from its place, as a share of its coordinates and of the ray's origin's.
constexpr f32 BVH_ROUNDING = 4.0f * ROUNDING;

FN BvhNode empty_node() { return {splat(FAR), NONE, splat(-FAR), 0}; }

// Where the tree of starts of an instance's cage begins among the nodes.
FN u32 first_node_of(const Frame &frame, const VisibleInstance &visible) {
    return 2 * (frame.bvh.instances + BATCH_TETS * visible.first_batch);
}

FN BvhNode parent_of(const BvhNode &first, const BvhNode &second) {
    return {min(first.low, second.low), NONE, max(first.high, second.high), u32((first.leaves | second.leaves) != 0)};
}

// Fits a twig, by its number, of the tree that begins at node `first` and has `count` leaves. `leaf_at(n)` makes leaf
// n.
template <class Leaves>
FN void fit_twig(const Bvh &bvh, u32 first, u32 count, u32 twig, u32 lane, u32 lanes, Leaves leaf_at) {
    // The last full row begins at this node, and is as long. Each of its nodes is a leaf, or has two.
    const u32 row = 1u << highest_bit(count), length = row < BATCH_TETS ? row : BATCH_TETS;
    if (twig >= row / length) return;
    BvhNode *nodes = bvh.nodes + first;
    const u32 top = row / length + twig;
    for (u32 index = top * length + lane; index < (top + 1) * length; index += lanes) {
        const bool is_leaf = index >= count;
        BvhNode fitted = leaf_at((is_leaf ? index : 2 * index) - count);
        if (!is_leaf) {
            const BvhNode second = leaf_at(2 * index + 1 - count);
            store_aligned(nodes + 2 * index, fitted);
            store_aligned(nodes + 2 * index + 1, second);
            fitted = parent_of(fitted, second);
        }
        store_aligned(nodes + index, fitted);
    }
    for (u32 width = length / 2; width > 0; width /= 2) {
        team_sync();
        for (u32 index = top * width + lane; index < (top + 1) * width; index += lanes)
            store_aligned(nodes + index, parent_of(nodes[2 * index], nodes[2 * index + 1]));
    }
    if (lane > 0) return;
    for (u32 index = top / 2; index > 0 && atomic_publish(bvh.arrivals + first + index) % 2 == 1; index /= 2)
        store_aligned(nodes + index,
                      parent_of(load_published(nodes + 2 * index), load_published(nodes + 2 * index + 1)));
}

// The box around some faces of a tetrahedron, which has a bit for each.
FN BvhNode leaf_around(const Frame &frame, u32 tet, u32 faces) {
    BvhNode leaf = empty_node();
    if (faces == 0) return leaf;
    const TetCorners corners = load_aligned(&frame.geometry.tets[tet].corners);
    UNROLLED for (u32 i = 0; i < 4; ++i) {
        if (faces == 1u << i) continue;
        leaf.low = min(frame.geometry.vertices[corners.vertices[i]], leaf.low);
        leaf.high = max(frame.geometry.vertices[corners.vertices[i]], leaf.high);
    }
    const Vec3 pad = splat(BVH_ROUNDING * max(max_abs_component(leaf.low), max_abs_component(leaf.high)));
    return {leaf.low - pad, tet, leaf.high + pad, 1};
}

// There are two teams for each batch: for its starts, and for its entries.
FN void refit_cage(const Frame &frame, u32 team, u32, u32 lane, u32 lanes) {
    const Member member = member_of(frame, team / 2, 1);
    if (!member.visible || member.visible->level->tet_count == 0) return;
    const Level &cage = *member.visible->level;
    const TransferTable &table = frame.pool.transfer_tables[member.visible->volume.tree / 2];
    const u32 of_entries = team % 2, first = first_node_of(frame, *member.visible) + of_entries * frame.bvh.entries;
    fit_twig(frame.bvh, first, cage.tet_count, member.index, lane, lanes, [&](u32 n) {
        const u32 number = cage.leaves[of_entries * cage.tet_count + n], tet = BATCH_TETS * member.first + number;
        const u32 faces = !is_kept(cage, table, number) ? 0
                          : of_entries                  ? open_faces_of(frame.geometry.tets + tet)
                                                        : 15;
        return leaf_around(frame, tet, faces);
    });
}

// The leaf of an instance, once its cage is fitted. `top` is the first node of the tree that it is for.
FN BvhNode leaf_of_instance(const Frame &frame, const VisibleInstance &visible, u32 top) {
    const u32 first = top + first_node_of(frame, visible);
    const BvhNode &root = frame.bvh.nodes[first + 1];
    return {root.low, first, root.high, root.leaves * visible.level->tet_count};
}

FN void refit_instances(const Frame &frame, u32 team, u32, u32 lane, u32 lanes) {
    const u32 top = team % 2 * frame.bvh.entries;
    fit_twig(frame.bvh, top, frame.bvh.instances, team / 2, lane, lanes, [&](u32 n) {
        const VisibleInstance *visible = frame.geometry.visible_instances + frame.bvh.leaves[n];
        // The record of an instance that is out of view is stale, and names a batch that is not its own.
        const bool is_in_view = member_of(frame, visible->first_batch, 1).visible == visible;
        return is_in_view && visible->level->tet_count > 0 ? leaf_of_instance(frame, *visible, top) : empty_node();
    });
}
