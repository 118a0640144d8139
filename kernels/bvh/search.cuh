// Finds the tetrahedra in which a ray may enter a cage: those with an open face whose boxes it crosses, and any whose
// box holds its start. They come roughly in order, and none in which the exact test finds an entry is left out.
#pragma once

#include "bvh/refit.cuh"

// The heights of the two trees together, for 2²² instances and 2²⁵ tetrahedra, and their roots.
constexpr u32 BVH_STACK = 49;

struct BvhSearch {
    // The ray's origin, moved so that it sees each low side and each high side farther out.
    Vec3 from_low, from_high, inverse_direction;
    // For each order of a node's children, a bit that is set if the second is the nearer.
    u32 swaps;
    // The nodes that are yet to be tested. Those from `cage_from` on are of the cage's tree.
    u32 stack[BVH_STACK], size, cage_from;
    const BvhNode *cage;
};

// A search of all the instances.
FN void begin_search(BvhSearch &search, Vec3 origin, Vec3 direction) {
    const Vec3 pad = splat(BVH_ROUNDING * max_abs_component(origin));
    search.from_low = origin + pad;
    search.from_high = origin - pad;
    search.inverse_direction = safe_inverse(direction);
    search.swaps = (direction.x < 0.0f ? 1 : 2) | (direction.y < 0.0f ? 4 : 8) | (direction.z < 0.0f ? 16 : 32);
    search.stack[0] = search.size = 1;
    search.cage_from = NONE;
    search.cage = nullptr;
}

// Confines a search that has just begun to one instance.
FN void confine(const Frame &frame, BvhSearch &search, u32 instance) {
    search.cage = frame.bvh.nodes + first_node_of(frame, frame.geometry.visible_instances[instance]);
    search.cage_from = 0;
}

FN bool is_reached(const BvhSearch &search, const BvhNode &node, f32 stop) {
    const Vec3 low = (node.low - search.from_low) * search.inverse_direction,
               high = (node.high - search.from_high) * search.inverse_direction;
    const f32 entry = max(max_component(min(low, high)), 0.0f), exit = min_component(max(low, high));
    return (node.flags & BVH_FILLED) & (entry <= min(exit, node.flags & BVH_OPEN ? stop : 0.0f));
}

// The next one within a distance, which may shrink from call to call; NONE at the end.
FN u32 next_tet(const Frame &frame, BvhSearch &search, f32 stop) {
    while (search.size > 0) {
        const u32 index = search.stack[--search.size];
        const bool is_in_cage = search.size >= search.cage_from;
        if (!is_in_cage) search.cage_from = NONE;
        const BvhNode node = load_aligned((is_in_cage ? search.cage : frame.bvh.nodes) + index);
        if (!is_reached(search, node, stop)) continue;
        if (node.item == NONE) {
            const u32 nearer = 2 * index + ((search.swaps >> (node.flags >> BVH_ORDER_SHIFT)) & 1);
            search.stack[search.size++] = nearer ^ 1;
            search.stack[search.size++] = nearer;
        } else if (is_in_cage) {
            return node.item;
        } else {
            search.cage = frame.bvh.nodes + node.item;
            search.cage_from = search.size;
            search.stack[search.size++] = 1;
        }
    }
    return NONE;
}
