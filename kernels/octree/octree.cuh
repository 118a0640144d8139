// Finds cells in the sparse voxel octree.
//
// Each level has its own *grid space*, voxel space / 2ⁿ + ½, in which the voxels' centres are at the
// whole numbers from 1 on. A *cell* is a unit cube of it: the room between eight centres. A brick
// holds 8³ cells, and so needs no neighbour for filtering.
//
// A descent leaves its answer in a table of *shortcuts*, for all rays and later frames. So nearly every
// lookup is one load, however tall the tree, and the threads of a warp take equally long over it.
#pragma once

#include "octree/pool.cuh"
#include "octree/transfer.cuh"

constexpr u32 SURFACE = 0, MEDIUM = 1;
// Bits in a brick's coordinate.
constexpr i32 BRICK_BITS = 14;

template <class Vector> FN Vector grid_from_voxel(Vector voxel, i32 level) {
    return voxel * exp2i(-level) + splat(0.5f);
}
FN Int3 ticks_from_grid(Vec3 point) { return floor_to_int(point * f32(TICKS) + splat(0.5f)); }
FN Int3 at_coarser_level(Int3 ticks, i32 levels) { return ((ticks + -TICKS / 2) >> levels) + TICKS / 2; }
FN Int3 in_brick(Int3 ticks) { return ticks & (8 * TICKS - 1); }

// A lookup gives a resident node, or one that is empty or missing. That is the aligned cube of 2ⁿ cells around
// the cell that was looked up, and it carries n and the slot of its parent, which is then the brick in use.
FN u32 with_place(u32 node, i32 bits, u32 parent) { return node | u32(bits) << NODE_SLOT_BITS | parent; }
FN i32 size_bits(u32 found) { return i32((found >> NODE_SLOT_BITS) & 31); }
FN bool is_missing(u32 found) { return found >= NODE_MISSING; }
// The level of the resident parent of a node that is missing from `level`.
FN i32 parent_level(u32 found, i32 level) { return level + size_bits(found) - 2; }

// What one ray's lookups share.
struct Cursor {
    // The octree that it is in: that of a model's surface, or the next, of its medium.
    u32 tree;
    bool is_scalar = false, has_shapes = false;
    // Whether any lookup has met a node that is missing.
    bool missed = false;
};

FN void enter(Cursor &cursor, const VolumeParams &volume, u32 kind) {
    cursor.tree = volume.tree + kind;
    cursor.is_scalar = kind == MEDIUM && volume.is_scalar;
    cursor.has_shapes = kind == SURFACE && volume.has_shapes;
}

// Lists a missing node, unless some ray has done so in this pass.
FN void request(const Frame &frame, u32 index) {
    const Pool &pool = frame.pool;
    if (load_relaxed(&pool.asked[index]) == pool.now || atomic_exchange(&pool.asked[index], pool.now) == pool.now)
        return;
    const u32 place = atomic_add(&frame.counters->requests, 1u);
    if (place < MAX_REQUESTS) pool.requests[place] = index;
}

// Where a brick's shortcut is, and the tag that tells it from others there. As x and the octree add to the
// index, the two together name the brick. The odd strides keep a box of 137 × 137 × 220 bricks apart.
template <class Word> struct Shortcut { Word index, tag; };

template <class Word> FN Shortcut<Word> shortcut_of(const Pool &pool, u32 tree, Word x, Word y, Word z, i32 level) {
    const u32 base = u32(level) * 2621447u + tree * pool.tree_stride;
    return {(x + 139u * y + 19043u * z + base) & pool.shortcut_mask,
            y + (z << BRICK_BITS) + (u32(level + 1) << 2 * BRICK_BITS)};
}

FN Shortcut<u32> shortcut_of(const Pool &pool, u32 tree, Int3 brick, i32 level) {
    return shortcut_of(pool, tree, u32(brick.x), u32(brick.y), u32(brick.z), level);
}

// In a scalar's octree, a node counts as empty if the look shows none of its values.
COLD u32 descend(const Frame &frame, u32 tree, bool is_scalar, Int3 brick, i32 level) {
    const Pool &pool = frame.pool;
    const TransferTable &table = pool.transfer_tables[tree / 2];
    i32 height = i32(load_constant(&pool.root_levels[tree])) - level;
    u32 index = tree, node = load_constant(&pool.nodes[index]);
    if (u32(brick.x | brick.y | brick.z) >> height) node = NODE_EMPTY;
    NOT_UNROLLED while (height > 0 && is_resident(node)) {
        index = 8 * slot_of(node) + octant_of(brick, --height);
        node = is_scalar && !shows_any(table, pool.ranges[index]) ? NODE_EMPTY : load_constant(&pool.nodes[index]);
    }
    if (node == NODE_MISSING) {
        request(frame, index);
        return with_place(node, 3 + height, index / 8);
    }
    u32 found = is_resident(node) ? node : with_place(node, 3 + height, index / 8);
    if (is_scalar && is_resident(node) && !shows_any(table, pool.bricks[slot_of(node)].range))
        found = with_place(NODE_EMPTY, 3, slot_of(node));
    // Eviction removes one shortcut to a slot. A uniform brick, which is its own child, would have many.
    const bool evictable = is_resident(found) && slot_of(node) >= pool.pinned;
    if (!evictable || slot_of(node) != index / 8) {
        const Shortcut<u32> shortcut = shortcut_of(pool, tree, brick, level);
        if (evictable) store_relaxed(&pool.shortcut_indices[slot_of(node)], shortcut.index);
        store_relaxed(&pool.shortcuts[shortcut.index], u64(shortcut.tag) << 32 | found);
    }
    return found;
}

// The node that holds a brick of a level, if a shortcut tells, and else NONE.
FN u32 peek(const Pool &pool, u32 tree, Int3 brick, i32 level) {
    const Shortcut<u32> shortcut = shortcut_of(pool, tree, brick, level);
    const u64 entry = load_relaxed(&pool.shortcuts[shortcut.index]);
    const bool is_outside = u32(brick.x | brick.y | brick.z) >= 1u << BRICK_BITS;
    return is_outside                         ? with_place(NODE_EMPTY, 3 + BRICK_BITS, 0)
           : u32(entry >> 32) == shortcut.tag ? u32(entry)
                                              : NONE;
}

// Every ray passes the coarse bricks, and would queue to stamp them though they are pinned.
FN void stamp(const Pool &pool, u32 found) {
    if (slot_of(found) >= pool.first_stamped) store_relaxed(&pool.stamps[slot_of(found)], pool.now);
}

// The same in any case. It counts as used, or is asked for if it is missing.
FN u32 look_up_brick(const Frame &frame, Cursor &cursor, Int3 brick, i32 level) {
    u32 found = peek(frame.pool, cursor.tree, brick, level);
    if (found == NONE) {
        // With a copy for the call, the usual case keeps the brick in registers.
        found = descend(frame, cursor.tree, cursor.is_scalar, {brick.x, brick.y, brick.z}, level);
        cursor.missed |= is_missing(found);
    }
    stamp(frame.pool, found);
    return found;
}

FN u32 look_up(const Frame &frame, Cursor &cursor, Int3 cell, i32 level) {
    return look_up_brick(frame, cursor, cell >> 3, level);
}

// n if the aligned cube of 2ⁿ cells around a cell holds nothing or is missing, and -1 if the cell holds matter.
FN i32 clear_bits(const Pool &pool, u32 found, Int3 cell) {
    if (!is_resident(found)) return size_bits(found);
    const u64 word = mask_word(pool, found, cell);
    const u32 bit = mask_bit(cell);
    const u32 block = u32(word >> (bit & 0x2a)) & 0x330033;
    return i32(word == 0) + i32(block == 0) - i32((block >> (bit & 0x15)) & 1);
}

// The node at a position of a level, or its nearest resident ancestor. `ticks` becomes relative to that brick.
FN u32 locate(const Frame &frame, Cursor &cursor, Int3 &ticks, i32 level) {
    u32 found;
    do {
        found = look_up(frame, cursor, ticks >> TICK_BITS, level);
        if (is_missing(found)) {
            const i32 parent = parent_level(found, level);
            ticks = at_coarser_level(ticks, parent - level);
            level = parent;
        }
    } while (is_missing(found));
    ticks = in_brick(ticks);
    return found;
}

// The same for several positions. Their loads do not wait for each other, and share one copy of the rare case.
// `resolve(ticks)` gives the node for one that has no shortcut.
template <u32 N, class Resolve>
FN void look_up_all(const Frame &frame, const Cursor &cursor, Int3 *ticks, i32 level, u32 *nodes, Resolve resolve) {
    u32 unknown = 0;
    UNROLLED for (u32 n = 0; n < N; ++n) {
        const Int3 brick = ticks[n] >> (3 + TICK_BITS), last = ticks[n - (n > 0)] >> (3 + TICK_BITS);
        const bool repeats = SKIPPING_PAYS && n > 0 && brick.x == last.x && brick.y == last.y && brick.z == last.z;
        nodes[n] = repeats ? nodes[n - 1] : peek(frame.pool, cursor.tree, brick, level);
        unknown |= u32(nodes[n] == NONE) << n;
    }
    NOT_UNROLLED for (; unknown != 0; unknown &= unknown - 1) {
        // Selecting keeps the arrays in registers.
        const u32 next = u32(lowest_bit(unknown));
        Int3 place = {};
        UNROLLED for (u32 n = 0; n < N; ++n) place = n == next ? ticks[n] : place;
        const u32 node = resolve(place);
        UNROLLED for (u32 n = 0; n < N; ++n) {
            if (n == next) ticks[n] = place, nodes[n] = node;
        }
    }
    if (frame.pool.first_stamped != NONE) {
        UNROLLED for (u32 n = 0; n < N; ++n) {
            if (n == 0 || nodes[n] != nodes[n - 1]) stamp(frame.pool, nodes[n]);
        }
    }
}

// The slot with the colours of a surface's brick. A *shape brick* has normals in their place, and them in a companion.
FN u32 colors_of(const Pool &pool, const Cursor &cursor, u32 node) {
    const u32 companion = cursor.has_shapes ? load_constant(&pool.color_slots[slot_of(node)]) : NONE;
    return companion == NONE ? slot_of(node) : companion;
}

// A surface's filtered, premultiplied colour at a position of a level.
FN Vec4 sample_color(const Frame &frame, Cursor &cursor, Int3 ticks, i32 level) {
    const u32 node = locate(frame, cursor, ticks, level);
    return is_resident(node) ? filter_color(frame.pool, colors_of(frame.pool, cursor, node), ticks) : Vec4{};
}

FN void count_ancestor_ray(const Frame &frame, const Cursor &cursor) {
    if (cursor.missed) atomic_add(&frame.counters->ancestor_rays, 1u);
}
