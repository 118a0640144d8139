// Finds cells in the sparse voxel octree.
//
// Each level has its own *grid space*, voxel space / 2ⁿ + ½, in which the voxels' centres are at the
// whole numbers from 1 on. A *cell* is a unit cube of it: the room between eight centres. A brick
// holds 8³ cells, and so needs no neighbour for filtering.
#pragma once

#include "pool.cuh"

constexpr u32 SURFACE = 0, MEDIUM = 1;

FN Vec3 grid_from_voxel(Vec3 voxel, i32 level) { return voxel * two_to(-level) + splat(0.5f); }

// Remembers the last descent, so that the next starts at the common ancestor, across segments too.
struct Cursor {
    // The nodes from `level` up to the root. The array lives apart, so that the rest can stay in registers.
    u32 *path;
    // The brick that was looked for, in finest bricks.
    Int3 key;
    i32 level;
    u32 node;
    // Whether any lookup has met a node that is missing.
    bool missed;
};

FN Cursor root_cursor(const Pool &pool, u32 layer, u32 *path) {
    path[pool.root_level] = pool.roots[layer];
    return {path, {0, 0, 0}, i32(pool.root_level), pool.roots[layer], false};
}

// Where a descent ended: at the level that was asked for, or above it at a node that is not resident.
struct Found {
    u32 node;
    i32 level;
};

// Stamps the brick that a descent ended in, or the last one on its way, and asks for a node that is missing.
FN void note_use(const Frame &frame, u32 index, u32 node) {
    const Pool &pool = frame.pool;
    mark(&pool.stamps[is_resident(node) ? slot_of(node) : index / 8], pool.now);
    if (node != NODE_MISSING || peek(&pool.asked[index]) == pool.now) return;
    if (atomic_exchange(&pool.asked[index], pool.now) == pool.now) return;
    const u32 request = atomic_add(&frame.counters->requests, 1u);
    if (request < MAX_REQUESTS) pool.requests[request] = index;
}

// One bit of each coordinate, x lowest.
FN u32 octant_of(Int3 at, i32 bit) {
    return u32(((at.x >> bit) & 1) | ((at.y >> bit) & 1) << 1 | ((at.z >> bit) & 1) << 2);
}

// A lookup off the ray's own course passes `remember` as false, and leaves the cursor where it is.
template <bool remember> FN Found descend(const Frame &frame, Cursor &cursor, Int3 cell, i32 wanted) {
    const Pool &pool = frame.pool;
    const i32 root_level = i32(pool.root_level);
    if (u32(cell.x | cell.y | cell.z) >> (3 + root_level - wanted)) return {NODE_EMPTY, root_level};
    const Int3 key = {cell.x >> 3 << wanted, cell.y >> 3 << wanted, cell.z >> 3 << wanted};
    const u32 moved = u32((key.x ^ cursor.key.x) | (key.y ^ cursor.key.y) | (key.z ^ cursor.key.z));
    i32 level = greater(greater(bit_length(moved), cursor.level), wanted);
    u32 node = level == cursor.level ? cursor.node : cursor.path[level];
    if (level > wanted && is_resident(node)) {
        u32 index;
        do {
            --level;
            index = 8 * slot_of(node) + octant_of(key, level);
            node = load_constant(&pool.nodes[index]);
            if (remember) cursor.path[level] = node;
        } while (level > wanted && is_resident(node));
        if (pool.stamps) note_use(frame, index, node);
        cursor.missed |= node == NODE_MISSING;
    }
    if (remember) cursor = {cursor.path, key, level, node, cursor.missed};
    return {node, level};
}

// What lies at a cell. If `clear_bits` is 0 or more, the aligned cube of 2ⁿ cells around it holds nothing,
// or is missing.
struct Probe {
    u32 node;
    i32 clear_bits;
};

FN Probe probe(const Frame &frame, Cursor &cursor, Int3 cell, i32 level) {
    const Found found = descend<true>(frame, cursor, cell, level);
    if (!is_resident(found.node)) return {found.node, 3 + found.level - level};
    // A mask has a word for each 4³ cells, and in it a byte for each 2³.
    const u64 word = load_constant(&frame.pool.masks[8 * slot_of(found.node) + octant_of(cell, 2)]);
    const u32 byte = u32(word >> (8 * octant_of(cell, 1))) & 255;
    return {found.node, word == 0 ? 2 : byte == 0 ? 1 : (byte >> octant_of(cell, 0)) & 1 ? -1 : 0};
}

// A point of grid space, relative to the brick that holds its cell.
FN Vec3 in_brick(Vec3 point, Int3 cell) { return point - to_float({cell.x & ~7, cell.y & ~7, cell.z & ~7}); }

// The node at a point of grid space, or its nearest resident ancestor. `point` becomes relative to that brick.
FN u32 locate(const Frame &frame, Cursor &cursor, Vec3 &point, i32 level) {
    for (;;) {
        const Int3 cell = floor_to_int(point);
        const Found found = descend<false>(frame, cursor, cell, level);
        if (found.node != NODE_MISSING) {
            point = in_brick(point, cell);
            return found.node;
        }
        point = grid_from_voxel(point - splat(0.5f), found.level + 1 - level);
        level = found.level + 1;
    }
}

// The filtered, premultiplied value at a point of grid space.
FN Vec4 sample_color(const Frame &frame, Cursor &cursor, Vec3 point, i32 level) {
    const u32 node = locate(frame, cursor, point, level);
    return is_resident(node) ? filter_color(frame.pool, slot_of(node), point) * scale_of(node) : Vec4{};
}

FN f32 sample_coverage(const Frame &frame, Cursor &cursor, Vec3 point, i32 level) {
    const u32 node = locate(frame, cursor, point, level);
    return is_resident(node) ? filter_alpha(frame.pool, slot_of(node), point) : 0.0f;
}

FN void count_ancestor_ray(const Frame &frame, const Cursor &cursor) {
    if (cursor.missed) atomic_add(&frame.counters->ancestor_rays, 1u);
}
