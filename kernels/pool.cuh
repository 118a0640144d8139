// The brick pool: a 3D texture on CUDA, and plain memory filtered by hand on the CPU.
//
// Positions are in *ticks*, the 256ths of a texel in which the hardware filters. Being whole numbers,
// they give the same result whichever slot a brick is in.
#pragma once

#include "math.cuh"

constexpr i32 TICK_BITS = 8, TICKS = 1 << TICK_BITS;

FN bool is_resident(u32 node) { return node < NODE_EMPTY; }
// Whether it has no matter at its own level: it is not resident, or only for its children.
FN bool is_blank(u32 node) { return node >= BLANK_EXPONENT << NODE_SLOT_BITS; }
FN u32 slot_of(u32 node) { return node & ((1u << NODE_SLOT_BITS) - 1); }
// Each brick uses the range of its bytes for its own greatest opacity, so a faint medium keeps its precision.
FN f32 scale_of(u32 node) { return two_to(-i32(node >> NODE_SLOT_BITS)); }

// The tick nearest to a share of the way across a brick, short of its far side.
FN Int3 ticks_at(Vec3 at) {
    const auto along = [](f32 share) { return i32(lesser(share * (8 * TICKS) + 0.5f, 8 * TICKS - 1.0f)); };
    return {along(at.x), along(at.y), along(at.z)};
}

#ifdef __CUDACC__

FN Int3 slot_position(const Pool &pool, u32 node) {
    const u32 slot = slot_of(node), mask = (1u << pool.side_bits) - 1;
    return {i32(slot & mask), i32((slot >> pool.side_bits) & mask), i32(slot >> (2 * pool.side_bits))};
}

// 2¹⁵ plus a number of ticks, which is what its last bit is worth. Adding to its bits saves a conversion.
FN f32 raised(i32 slot, i32 ticks) { return float_of(0x47000000u + u32(ticks) + u32(slot) * (POOL_SIDE * TICKS)); }

FN Vec4 fetch_raised(const Pool &pool, Vec3 at) {
    const auto lowered = [](f32 coordinate) { return fixed_add(coordinate, -32767.5f); };
    const float4 texel = tex3D<float4>(pool.texels, lowered(at.x), lowered(at.y), lowered(at.z));
    return {{texel.x, texel.y, texel.z}, texel.w};
}

// `at` runs from 0 to 8 texels along each axis.
FN Vec4 filter_color(const Pool &pool, u32 node, Int3 at) {
    const Int3 slot = slot_position(pool, node);
    return fetch_raised(pool, {raised(slot.x, at.x), raised(slot.y, at.y), raised(slot.z, at.z)});
}

// The same at the tick nearest to a share of the way across the brick.
FN Vec4 filter_color(const Pool &pool, u32 node, Vec3 at) {
    const Int3 slot = slot_position(pool, node);
    const auto along = [](f32 share, i32 index) { return fixed_mul_add(share, 8.0f, raised(index, 0)); };
    return fetch_raised(pool, {along(at.x, slot.x), along(at.y, slot.y), along(at.z, slot.z)});
}

FN f32 filter_alpha(const Pool &pool, u32 node, Int3 at) { return filter_color(pool, node, at).w; }

FN f32 texel_alpha(const Pool &pool, u32 node, Int3 texel) { return filter_alpha(pool, node, texel << TICK_BITS); }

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
    const Int3 cell = {lesser(at.x >> TICK_BITS, 7), lesser(at.y >> TICK_BITS, 7), lesser(at.z >> TICK_BITS, 7)};
    return {texel_address(pool, node, cell), to_float(at) * (1.0f / TICKS) - to_float(cell)};
}

template <class T> FN T towards(T low, T high, f32 weight) { return low + (high - low) * weight; }

// The lanes are the four channels.
FN Vec4 filter_color(const Pool &pool, u32 node, Int3 at) {
    const Between own = between(pool, node, at);
    const auto decoded = [linear = pool.linear](u32 texel) {
        return Lanes{linear[texel & 255], linear[(texel >> 8) & 255], linear[(texel >> 16) & 255], f32(texel >> 24)};
    };
    const auto along_x = [&](const u32 *texel) { return towards(decoded(texel[0]), decoded(texel[1]), own.weight.x); };
    const auto along_y = [&](const u32 *texel) {
        return towards(along_x(texel), along_x(texel + POOL_SIDE), own.weight.y);
    };
    const Lanes color = towards(along_y(own.first), along_y(own.first + POOL_SIDE * POOL_SIDE), own.weight.z);
    return {{color[0], color[1], color[2]}, color[3] / 255.0f};
}

FN Vec4 filter_color(const Pool &pool, u32 node, Vec3 at) { return filter_color(pool, node, ticks_at(at)); }

// The lanes are the four texels of a slice.
FN f32 filter_alpha(const Pool &pool, u32 node, Int3 at) {
    using Pairs = u64 __attribute__((vector_size(16)));
    using Words = i32 __attribute__((vector_size(16)));
    const Between own = between(pool, node, at);
    const auto slice = [](const u32 *texel) {
        u64 rows[2];
        __builtin_memcpy(&rows[0], texel, 8);
        __builtin_memcpy(&rows[1], texel + POOL_SIDE, 8);
        return __builtin_convertvector((Words(Pairs{rows[0], rows[1]}) >> 24) & 255, Lanes);
    };
    const Lanes square = towards(slice(own.first), slice(own.first + POOL_SIDE * POOL_SIDE), own.weight.z);
    const Lanes edge = towards(square, Lanes{square[2], square[3], square[2], square[3]}, own.weight.y);
    return towards(edge[0], edge[1], own.weight.x) * (1.0f / 255.0f);
}

FN f32 texel_alpha(const Pool &pool, u32 node, Int3 texel) {
    return f32(*texel_address(pool, node, texel) >> 24) * (1.0f / 255.0f);
}

FN void store_texel(const Pool &pool, u32 slot, u32 index, u32 texel) {
    texel_address(pool, slot, {0, 0, 0})[index] = texel;
}

#endif
