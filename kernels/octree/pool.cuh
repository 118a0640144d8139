// The brick pool: a 3D texture on CUDA, and plain memory filtered by hand on the CPU.
//
// Positions are in *ticks*, the 256ths of a texel in which the hardware filters. Being whole numbers,
// they give the same result whichever slot a brick is in.
#pragma once

#include "base/math.cuh"

constexpr i32 TICK_BITS = 8, TICKS = 1 << TICK_BITS;

FN bool is_resident(u32 node) { return node < NODE_EMPTY; }
// Whether it has no matter at its own level: it is not resident, or only for its children.
FN bool is_blank_or_missing(u32 node) { return node >= BLANK_EXPONENT << NODE_SLOT_BITS; }
FN u32 slot_of(u32 node) { return node & ((1u << NODE_SLOT_BITS) - 1); }
// Each brick uses the range of its bytes for its own greatest opacity, so a faint medium keeps its precision.
FN f32 scale_of(u32 node) { return exp2i(-i32(node >> NODE_SLOT_BITS)); }

// One bit of each coordinate, x lowest.
FN u32 octant_of(Int3 at, i32 bit) {
    return u32(((at.x >> bit) & 1) | ((at.y >> bit) & 1) << 1 | ((at.z >> bit) & 1) << 2);
}

// A mask has a word for each 4³ cells, and in it a bit for each cell, with x lowest.
FN u64 mask_word(const Pool &pool, u32 node, Int3 cell) {
    return load_constant(&pool.masks[8 * slot_of(node) + octant_of(cell, 2)]);
}
FN u32 mask_bit(Int3 cell) { return u32((cell.x & 3) + 4 * (cell.y & 3) + 16 * (cell.z & 3)); }

// A filtered scalar: its share of the way through its brick's range, and how much of the place has a value at all.
template <class Real> struct ScalarTexelOf { Real share, coverage; };
using ScalarTexel = ScalarTexelOf<f32>;

#ifdef __CUDACC__

FN Int3 slot_position(const Pool &pool, u32 node) {
    const u32 slot = slot_of(node), mask = (1u << pool.side_bits) - 1;
    return {i32(slot & mask), i32((slot >> pool.side_bits) & mask), i32(slot >> (2 * pool.side_bits))};
}

// 2¹⁵ plus a number of ticks, which is what its last bit is worth. Adding to its bits saves a conversion.
FN f32 raised(i32 slot, i32 ticks) { return from_bits(0x47000000u + u32(ticks) + u32(slot) * (POOL_SIDE * TICKS)); }

FN Vec4 fetch_raised(u64 texture, Vec3 at) {
    const auto lowered = [](f32 coordinate) { return fixed_add(coordinate, -32767.5f); };
    const float4 texel = tex3D<float4>(texture, lowered(at.x), lowered(at.y), lowered(at.z));
    return {{texel.x, texel.y, texel.z}, texel.w};
}

// `at` runs from 0 to 8 texels along each axis.
FN Vec4 filter_color(const Pool &pool, u32 node, Int3 at) {
    const Int3 slot = slot_position(pool, node);
    return fetch_raised(pool.texels, {raised(slot.x, at.x), raised(slot.y, at.y), raised(slot.z, at.z)});
}

// A place in a brick, from which nearby ones are fetched. They lie at the nearest ticks, and within the brick.
struct Anchor {
    Vec3 raised;
};

// `at` is a share of the way across the brick.
FN Anchor anchor_at(const Pool &pool, u32 node, Vec3 at) {
    const Int3 slot = slot_position(pool, node);
    const auto along = [](f32 share, i32 index) { return fixed_mul_add(share, 8.0f, raised(index, 0)); };
    return {{along(at.x, slot.x), along(at.y, slot.y), along(at.z, slot.z)}};
}

FN Anchor moved(const Anchor &from, Vec3 stride, f32 count) {
    const auto along = [count](f32 at, f32 by) { return count == 0.0f ? at : fixed_mul_add(by, 8.0f * count, at); };
    return {{along(from.raised.x, stride.x), along(from.raised.y, stride.y), along(from.raised.z, stride.z)}};
}

FN Vec4 filter_color(const Pool &pool, const Anchor &at) { return fetch_raised(pool.texels, at.raised); }
// The four bytes as they are, from 0 to 1.
FN Vec4 filter_bytes(const Pool &pool, const Anchor &at) { return fetch_raised(pool.bytes, at.raised); }

// Filtering is linear and keeps 16 bits of each byte, so a value's two bytes can be filtered apart.
FN ScalarTexel filter_scalar(const Pool &pool, const Anchor &at) {
    const Vec3 bytes = filter_bytes(pool, at).xyz;
    return {bytes.y + bytes.x * (1.0f / 256), bytes.z};
}

// Whether a fetch there may find anything.
FN bool may_hold_matter(const Pool &, const Anchor &) { return true; }

FN f32 filter_alpha(const Pool &pool, u32 node, Int3 at) { return filter_color(pool, node, at).w; }

FN f32 texel_alpha(const Pool &pool, u32 node, Int3 texel) { return filter_alpha(pool, node, texel << TICK_BITS); }

FN Vec4 texel_bytes(const Pool &pool, u32 node, Int3 texel) {
    return filter_bytes(pool, anchor_at(pool, node, to_float(texel) * 0.125f));
}

FN void store_texel(const Pool &pool, u32 slot, u32 index, u32 texel) {
    const Int3 at = slot_position(pool, slot);
    surf3Dwrite(texel, pool.surface, i32(sizeof(u32) * (POOL_SIDE * at.x + index % POOL_SIDE)),
                i32(POOL_SIDE * at.y + index / POOL_SIDE % POOL_SIDE),
                i32(POOL_SIDE * at.z + index / (POOL_SIDE * POOL_SIDE)));
}

#else

FN u32 *texel_address(const Pool &pool, u32 node, Int3 at) {
    return reinterpret_cast<u32 *>(pool.texels) + u64(slot_of(node)) * POOL_TEXELS + at.x +
           POOL_SIDE * (at.y + POOL_SIDE * at.z);
}

using Lanes = f32 __attribute__((vector_size(16)));

// The first of the eight texels around a position, and the weights of the later ones.
struct Between {
    const u32 *first;
    Vec3 weight;
};

FN Between between(const Pool &pool, u32 node, Int3 at) {
    const Int3 cell = {min(at.x >> TICK_BITS, 7), min(at.y >> TICK_BITS, 7), min(at.z >> TICK_BITS, 7)};
    return {texel_address(pool, node, cell), to_float(at) * (1.0f / TICKS) - to_float(cell)};
}

template <class T> FN T towards(T low, T high, f32 weight) { return low + (high - low) * weight; }

using Words = i32 __attribute__((vector_size(16)));

// `decoded` gives a texel's four channels as lanes.
template <class Decode> FN Lanes filter_channels(const Between &texels, Decode decoded) {
    const auto along_x = [&](const u32 *row) { return towards(decoded(row[0]), decoded(row[1]), texels.weight.x); };
    const auto along_y = [&](const u32 *row) {
        return towards(along_x(row), along_x(row + POOL_SIDE), texels.weight.y);
    };
    return towards(along_y(texels.first), along_y(texels.first + POOL_SIDE * POOL_SIDE), texels.weight.z);
}

// Filters one field of the texels. The lanes are the four texels of a slice.
FN f32 filter_field(const Between &texels, i32 shift, i32 mask) {
    using Pairs = u64 __attribute__((vector_size(16)));
    const auto slice = [&](const u32 *texel) {
        u64 rows[2];
        __builtin_memcpy(&rows[0], texel, 8);
        __builtin_memcpy(&rows[1], texel + POOL_SIDE, 8);
        return __builtin_convertvector((Words(Pairs{rows[0], rows[1]}) >> shift) & mask, Lanes);
    };
    const Lanes square = towards(slice(texels.first), slice(texels.first + POOL_SIDE * POOL_SIDE), texels.weight.z);
    const Lanes edge = towards(square, Lanes{square[2], square[3], square[2], square[3]}, texels.weight.y);
    return towards(edge[0], edge[1], texels.weight.x);
}

FN Vec4 filter_color(const Pool &pool, u32 node, Int3 at) {
    const Lanes color = filter_channels(between(pool, node, at), [linear = pool.linear](u32 texel) {
        return Lanes{linear[texel & 255], linear[(texel >> 8) & 255], linear[(texel >> 16) & 255], f32(texel >> 24)};
    });
    return {{color[0], color[1], color[2]}, color[3] / 255.0f};
}

// The lanes are a place in ticks, plus a half.
struct Anchor {
    u32 node;
    Lanes ticks;
};

FN Anchor anchor_at(const Pool &, u32 node, Vec3 at) {
    return {node, Lanes{at.x, at.y, at.z, 0.0f} * f32(8 * TICKS) + 0.5f};
}

FN Anchor moved(const Anchor &from, Vec3 stride, f32 count) {
    return {from.node, from.ticks + Lanes{stride.x, stride.y, stride.z, 0.0f} * (count * f32(8 * TICKS))};
}

// The nearest tick, short of the brick's far side.
FN Int3 ticks_of(const Anchor &at) {
    constexpr f32 LAST = 8 * TICKS - 1;
    const Words ticks = __builtin_convertvector(at.ticks < LAST ? at.ticks : LAST, Words);
    return {ticks[0], ticks[1], ticks[2]};
}

FN bool may_hold_matter(const Pool &pool, const Anchor &at) {
    const Int3 cell = ticks_of(at) >> TICK_BITS;
    return (mask_word(pool, at.node, cell) >> mask_bit(cell)) & 1;
}

FN Vec4 filter_color(const Pool &pool, const Anchor &at) { return filter_color(pool, at.node, ticks_of(at)); }

FN Vec4 filter_bytes(const Pool &pool, const Anchor &at) {
    // Each byte keeps its place in the word until the end. The last would be the sign.
    const Lanes bytes = filter_channels(between(pool, at.node, ticks_of(at)), [](u32 texel) {
        const i32 word = i32(texel);
        return __builtin_convertvector(Words{word, word, word, word >> 24} & Words{0xff, 0xff00, 0xff0000, 0xff},
                                       Lanes);
    });
    const Lanes scaled = bytes * Lanes{1.0f / 0xff, 1.0f / 0xff00, 1.0f / 0xff0000, 1.0f / 0xff};
    return {{scaled[0], scaled[1], scaled[2]}, scaled[3]};
}

FN ScalarTexel filter_scalar(const Pool &pool, const Anchor &at) {
    const Between texels = between(pool, at.node, ticks_of(at));
    return {filter_field(texels, 0, 0xffff) * (1.0f / SCALAR_STEPS), filter_field(texels, 16, 0xff) * (1.0f / 0xff)};
}

FN f32 filter_alpha(const Pool &pool, u32 node, Int3 at) {
    return filter_field(between(pool, node, at), 24, 0xff) * (1.0f / 255.0f);
}

FN f32 texel_alpha(const Pool &pool, u32 node, Int3 texel) {
    return f32(*texel_address(pool, node, texel) >> 24) * (1.0f / 255.0f);
}

FN Vec4 texel_bytes(const Pool &pool, u32 node, Int3 texel) {
    const u32 word = *texel_address(pool, node, texel);
    return Vec4{{f32(word & 255), f32((word >> 8) & 255), f32((word >> 16) & 255)}, f32(word >> 24)} * (1.0f / 255.0f);
}

FN void store_texel(const Pool &pool, u32 slot, u32 index, u32 texel) {
    texel_address(pool, slot, {0, 0, 0})[index] = texel;
}

#endif
