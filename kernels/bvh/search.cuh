// Finds the tetrahedra in which a ray may begin a chain: first any whose box holds its start, and then those with an
// open face whose box it crosses. They come roughly in order, and none that the exact test would take is left out.
#pragma once

#include "bvh/refit.cuh"

// A place in a tree. A heap needs no stack.
struct TreePlace {
    // One whose box the ray reaches, or 0 at the end.
    u32 node;
    // Bit n is set if the sibling of its nth ancestor is yet to be searched.
    u32 trail;
};

// The next place that is not below this one.
FN TreePlace next_subtree(TreePlace place) {
    if (place.trail == 0) return {0, 0};
    const i32 height = lowest_bit(place.trail);
    return {(place.node >> height) ^ 1, (place.trail >> height) ^ 1};
}

struct BvhSearch {
    // The distance to a box's side is its coordinate times the first, plus the second for a low side and the third for
    // a high one. They move each side outwards, by what rounding may lose.
    Vec3 inverse_direction, to_low, to_high;
    TreePlace place;
    // The first nodes of the instances' tree and of the one that it is in, and the number of that one's leaves.
    u32 top, first, leaves;
    // Where it goes on among the instances.
    TreePlace later;
};

FN void enter_instances(const Frame &frame, BvhSearch &search, u32 top, TreePlace place) {
    search.place = place;
    search.top = search.first = top;
    search.leaves = frame.bvh.instances;
}

// Goes into the cage of an instance's leaf, and from there on to `later`.
FN void enter_cage(BvhSearch &search, const BvhNode &leaf, TreePlace later) {
    search.place = {1, 0};
    search.first = leaf.item;
    search.leaves = leaf.leaves;
    search.later = later;
}

// A search of all the instances, which may leave out the starts.
FN BvhSearch search_from(const Frame &frame, Vec3 origin, Vec3 direction, bool finds_starts) {
    const Vec3 pad = splat(BVH_ROUNDING * max_abs_component(origin)), inverse = safe_inverse(direction);
    BvhSearch search = {inverse, (origin + pad) * inverse * -1.0f, (pad - origin) * inverse, {}, 0, 0, 0, {}};
    enter_instances(frame, search, finds_starts ? 0 : frame.bvh.entries, {1, 0});
    return search;
}

FN bool is_over(const BvhSearch &search) { return search.place.node == 0; }
FN bool is_among_starts(const BvhSearch &search) { return search.top == 0; }
FN bool is_at_tet(const BvhSearch &search) {
    return (search.first != search.top) & (search.place.node >= search.leaves);
}

// Leaves out all that is below its place.
FN void pass_over(const Frame &frame, BvhSearch &search) {
    search.place = next_subtree(search.place);
    if (!is_over(search)) return;
    if (search.first != search.top) enter_instances(frame, search, search.top, search.later);
    if (is_over(search) & is_among_starts(search)) enter_instances(frame, search, frame.bvh.entries, {1, 0});
}

// The distance at which the ray comes to a node; FAR if that is beyond `stop`.
FN f32 entry_into(const BvhSearch &search, const BvhNode &node, f32 stop) {
    const Vec3 low = node.low * search.inverse_direction + search.to_low,
               high = node.high * search.inverse_direction + search.to_high;
    const f32 entry = max(max_component(min(low, high)), 0.0f), exit = min_component(max(low, high));
    return ((node.leaves > 0) & (entry <= min(exit, stop))) ? entry : FAR;
}

// Takes a step of a search that is neither over nor at a tetrahedron. `stop` may shrink from step to step.
FN void advance(const Frame &frame, BvhSearch &search, f32 stop) {
    TreePlace &place = search.place;
    const BvhNode *nodes = frame.bvh.nodes + search.first;
    if (place.node >= search.leaves) {
        const BvhNode leaf = load_aligned(nodes + place.node);
        if (leaf.leaves > 0) return enter_cage(search, leaf, next_subtree(place));
    } else {
        const f32 limit = is_among_starts(search) ? 0.0f : stop;
        const f32 left = entry_into(search, load_aligned(nodes + 2 * place.node), limit),
                  right = entry_into(search, load_aligned(nodes + 2 * place.node + 1), limit);
        if (min(left, right) < FAR) {
            place = {2 * place.node + (right < left), 2 * place.trail + (max(left, right) < FAR)};
            return;
        }
    }
    pass_over(frame, search);
}

struct FoundTet {
    // NONE at the end.
    u32 tet;
    // One that is found for its start may be found again for an entry.
    bool is_for_start;
};

// The tetrahedron that a search is at, which it then passes.
FN FoundTet take_tet(const Frame &frame, BvhSearch &search) {
    const FoundTet found = {load_constant(&frame.bvh.nodes[search.first + search.place.node].item),
                            is_among_starts(search)};
    pass_over(frame, search);
    return found;
}

// The next one within a distance.
FN FoundTet next_tet(const Frame &frame, BvhSearch &search, f32 stop) {
    while (!is_over(search) & !is_at_tet(search)) advance(frame, search, stop);
    return is_over(search) ? FoundTet{NONE, false} : take_tet(frame, search);
}
