// Fits the boxes of the BVH to a pose. The host has chosen the order of the leaves, at rest.
//
// Each leaf has a thread, which climbs for as long as it is the second to come to a node.
#pragma once

#include "geometry/setup.cuh"

// A node's flags: whether it has any tetrahedron, and whether any of those has a face by which a ray enters the cage.
constexpr u32 BVH_FILLED = 1, BVH_OPEN = 2;
// From this bit on they have 2 × the axis along which its children lie apart, and 1 more if the second is the lower.
constexpr u32 BVH_ORDER_SHIFT = 2;
// Bounds how far the exact test sees a vertex from its place, as a share of its coordinates and of the ray's origin's.
constexpr f32 BVH_ROUNDING = 4.0f * ROUNDING;

FN BvhNode empty_node() { return {splat(FAR), NONE, splat(-FAR), 0}; }

// Where the tree of an instance's cage begins among the nodes.
FN u32 first_node_of(const Frame &frame, const VisibleInstance &visible) {
    return 2 * (frame.bvh.instances + BATCH_TETS * visible.first_batch);
}

FN BvhNode parent_of(const BvhNode &first, const BvhNode &second) {
    const Vec3 apart = (second.low + second.high) - (first.low + first.high);
    const f32 most = max_abs_component(apart);
    const u32 order = abs(apart.x) == most   ? 0 + (apart.x < 0.0f)
                      : abs(apart.y) == most ? 2 + (apart.y < 0.0f)
                                             : 4 + (apart.z < 0.0f);
    const u32 flags = ((first.flags | second.flags) & (BVH_FILLED | BVH_OPEN)) | order << BVH_ORDER_SHIFT;
    return {min(first.low, second.low), NONE, max(first.high, second.high), flags};
}

// Stores a leaf of the tree that begins at `first`, and each ancestor whose other child is ready.
FN void climb(const Bvh &bvh, u32 first, u32 index, const BvhNode &leaf) {
    BvhNode *nodes = bvh.nodes + first;
    store_aligned(nodes + index, leaf);
    for (index /= 2; index > 0 && atomic_publish(bvh.arrivals + first + index) % 2 == 1; index /= 2)
        store_aligned(nodes + index,
                      parent_of(load_published(nodes + 2 * index), load_published(nodes + 2 * index + 1)));
}

FN BvhNode leaf_around(const Frame &frame, u32 index) {
    const Tet *tet = frame.geometry.tets + index;
    BvhNode leaf = empty_node();
    for (const u32 vertex : tet->corners.vertices) {
        leaf.low = min(frame.geometry.vertices[vertex], leaf.low);
        leaf.high = max(frame.geometry.vertices[vertex], leaf.high);
    }
    const Vec3 pad = splat(BVH_ROUNDING * max(max_abs_component(leaf.low), max_abs_component(leaf.high)));
    return {leaf.low - pad, index, leaf.high + pad, BVH_FILLED | (open_faces_of(tet) ? BVH_OPEN : 0)};
}

FN void refit_cage(const Frame &frame, u32 item) {
    const Member member = member_of(frame, item, BATCH_TETS);
    if (!member.visible || member.index >= member.visible->level->tet_count) return;
    const Level &cage = *member.visible->level;
    const u32 tet = cage.leaves[member.index];
    const bool shows = is_kept(cage, frame.pool.transfer_tables[member.visible->volume.tree / 2], tet);
    climb(frame.bvh, first_node_of(frame, *member.visible), cage.tet_count + member.index,
          shows ? leaf_around(frame, member.first + tet) : empty_node());
}

FN void refit_instance(const Frame &frame, u32 item) {
    const VisibleInstance *visible = frame.geometry.visible_instances + frame.bvh.leaves[item];
    // The record of an instance that is out of view is stale, and names a batch that is not its own.
    const bool is_in_view = member_of(frame, visible->first_batch, 1).visible == visible;
    BvhNode leaf = empty_node();
    if (is_in_view && visible->level->tet_count > 0) {
        leaf = frame.bvh.nodes[first_node_of(frame, *visible) + 1];
        leaf.item = first_node_of(frame, *visible);
    }
    climb(frame.bvh, 0, frame.bvh.instances + item, leaf);
}
