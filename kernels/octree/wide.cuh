// The CPU's lookups and filters, for eight places at once.
#pragma once

#include "octree/octree.cuh"

#ifndef __CUDACC__

FN Wide towards(Wide low, Wide high, Wide weight) { return low + (high - low) * weight; }

struct WideInt3 {
    WideInt x, y, z;
};

FN WideInt3 ticks_from_grid(WideVec3 point) {
    const WideVec3 ticks = point * f32(TICKS) + splat(0.5f);
    return {floor_to_int(ticks.x), floor_to_int(ticks.y), floor_to_int(ticks.z)};
}

// The eight texels around each lane's place, two along x at a time, and the weights of the later ones.
struct WideCell {
    WidePair rows[4];
    WideVec3 weight;
};

// `brick(lane)` is the first texel of a slot, and the ticks fall short of its far side.
template <class Brick> FN WideCell cell_around(Brick brick, WideInt3 ticks) {
    constexpr i32 SIDE = POOL_SIDE;
    const WideInt offset = (ticks.x >> TICK_BITS) + SIDE * ((ticks.y >> TICK_BITS) + SIDE * (ticks.z >> TICK_BITS));
    const u32 *first[WIDTH];
    UNROLLED for (u32 lane = 0; lane < WIDTH; ++lane) first[lane] = brick(lane) + u32(offset[lane]);
    const auto row = [&](i32 n) { return gather_pairs([&](u32 lane) { return first[lane] + n * SIDE; }); };
    const auto weight = [](WideInt at) { return to_float(at & (TICKS - 1)) * (1.0f / TICKS); };
    return {{row(0), row(1), row(SIDE), row(SIDE + 1)}, {weight(ticks.x), weight(ticks.y), weight(ticks.z)}};
}

// The nearest ticks to a share of the way across a brick, short of its far side.
FN WideInt3 ticks_within(WideVec3 share) {
    const auto ticks = [](Wide at) { return truncated(clamp(at * f32(8 * TICKS) + 0.5f, 0.0f, 8 * TICKS - 1)); };
    return {ticks(share.x), ticks(share.y), ticks(share.z)};
}

FN Wide filter_field(const WideCell &cell, i32 shift, i32 mask) {
    const auto along_x = [&](const WidePair &row) {
        return towards(to_float((row.first >> shift) & mask), to_float((row.second >> shift) & mask), cell.weight.x);
    };
    const auto along_y = [&](u32 n) {
        return towards(along_x(cell.rows[n]), along_x(cell.rows[n + 1]), cell.weight.y);
    };
    return towards(along_y(0), along_y(2), cell.weight.z);
}

// One of the four bytes as it is, from 0 to 1.
FN Wide filter_byte(const WideCell &cell, i32 byte) { return filter_field(cell, 8 * byte, 0xff) * (1.0f / 0xff); }

FN ScalarTexelOf<Wide> filter_scalar(const WideCell &cell) {
    WideInt common = cell.rows[0].first;
    UNROLLED for (const WidePair &row : cell.rows) common &= row.first & row.second;
    // Nearly every place has a value at all its corners.
    const Wide coverage = any(~common & 0xff0000) ? filter_byte(cell, 2) : wide(1.0f);
    return {filter_field(cell, 0, 0xffff) * (1.0f / SCALAR_STEPS), coverage};
}

FN WideVec4 integral_at(const TransferTable &table, Wide pair, bool is_odd) {
    const WideInt index = WideInt(pair) - i32(to_bits(WHOLE));
    return gather_vec4([&](u32 lane) { return table.integrals + is_odd + 2 * index[lane]; });
}

// The alphas at positions of a level, as `locate` and `filter_alpha` give them.
FN Wide sample_alphas(const Frame &frame, Cursor &cursor, WideInt3 ticks, i32 level) {
    const Pool &pool = frame.pool;
    const auto brick = [](WideInt at) { return WideWord(at >> (3 + TICK_BITS)); };
    const WideWord x = brick(ticks.x), y = brick(ticks.y), z = brick(ticks.z);
    const Shortcut<WideWord> shortcut = shortcut_of(pool, cursor.tree, x, y, z, level);
    const WidePair entries = split_pairs([&](u32 lane) { return load_relaxed(&pool.shortcuts[shortcut.index[lane]]); });
    const WideInt is_outside = (x | y | z) >= 1u << BRICK_BITS;
    const WideInt is_unknown = ~is_outside & (entries.second != WideInt(shortcut.tag));
    WideInt nodes = is_outside ? i32(NODE_EMPTY) : entries.first;
    if (any(is_unknown) || pool.first_stamped != NONE) {
        for (u32 lane = 0; lane < WIDTH; ++lane) {
            if (is_unknown[lane]) {
                Int3 place = {ticks.x[lane], ticks.y[lane], ticks.z[lane]};
                nodes[lane] = i32(locate(frame, cursor, place, level));
                ticks.x[lane] = place.x, ticks.y[lane] = place.y, ticks.z[lane] = place.z;
            }
            stamp(pool, u32(nodes[lane]));
        }
    }
    // Only a resident node's word has no sign.
    const WideInt is_there = nodes >= 0, read = nodes & is_there;
    if (!any(is_there)) return Wide{};
    constexpr i32 LAST = 8 * TICKS - 1;
    const auto first_texel = [&](u32 lane) { return texel_address(pool, u32(read[lane]), {}); };
    return is_there ? filter_byte(cell_around(first_texel, {ticks.x & LAST, ticks.y & LAST, ticks.z & LAST}), 3) : 0.0f;
}

#endif
