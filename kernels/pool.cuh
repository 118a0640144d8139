// The brick pool: a 3D texture on CUDA, and plain memory filtered by hand on the CPU.
// A position in a brick runs from 0 to 8 along each axis, with texels at the whole numbers.
#pragma once

#include "math.cuh"

FN bool is_resident(u32 node) { return node < NODE_EMPTY; }
FN u32 slot_of(u32 node) { return node & ((1u << NODE_SLOT_BITS) - 1); }
// Each brick uses the range of its bytes for its own greatest opacity, so a faint medium keeps its precision.
FN f32 scale_of(u32 node) { return two_to(-i32(node >> NODE_SLOT_BITS)); }

#ifdef __CUDACC__

FN Int3 first_texel(const Pool &pool, u32 slot) {
    const u32 mask = (1u << pool.side_bits) - 1;
    return {i32(POOL_SIDE * (slot & mask)), i32(POOL_SIDE * ((slot >> pool.side_bits) & mask)),
            i32(POOL_SIDE * (slot >> (2 * pool.side_bits)))};
}

FN Vec4 filter_color(const Pool &pool, u32 slot, Vec3 at) {
    // The hardware filters in 256ths of a texel. Adding 2¹⁵ rounds to those first, so the slot cannot matter.
    const Vec3 p = (at + splat(32768.0f)) + (to_float(first_texel(pool, slot)) - splat(32767.5f));
    const float4 texel = tex3D<float4>(pool.texels, p.x, p.y, p.z);
    return {{texel.x, texel.y, texel.z}, texel.w};
}

FN f32 filter_alpha(const Pool &pool, u32 slot, Vec3 at) { return filter_color(pool, slot, at).w; }

FN f32 texel_alpha(const Pool &pool, u32 slot, Int3 at) { return filter_alpha(pool, slot, to_float(at)); }

FN void store_texel(const Pool &pool, u32 slot, u32 index, u32 texel) {
    const Int3 first = first_texel(pool, slot);
    surf3Dwrite(texel, pool.surface, i32(sizeof(u32)) * (first.x + i32(index % POOL_SIDE)),
                first.y + i32(index / POOL_SIDE % POOL_SIDE), first.z + i32(index / (POOL_SIDE * POOL_SIDE)));
}

#else

FN u32 *texel_address(const Pool &pool, u32 slot, Int3 at) {
    return reinterpret_cast<u32 *>(pool.texels) + u64(slot) * POOL_TEXELS + at.x +
           POOL_SIDE * (at.y + POOL_SIDE * at.z);
}

template <class Decode> FN auto filter(const Pool &pool, u32 slot, Vec3 at, Decode decode) {
    const Int3 cell = {clamp(i32(at.x), 0, 7), clamp(i32(at.y), 0, 7), clamp(i32(at.z), 0, 7)};
    const Vec3 weight = at - to_float(cell);
    const auto along_x = [&](const u32 *texel) {
        const auto low = decode(texel[0]);
        return low + (decode(texel[1]) - low) * weight.x;
    };
    const auto along_y = [&](const u32 *texel) {
        const auto low = along_x(texel);
        return low + (along_x(texel + POOL_SIDE) - low) * weight.y;
    };
    const u32 *first = texel_address(pool, slot, cell);
    const auto low = along_y(first);
    return low + (along_y(first + POOL_SIDE * POOL_SIDE) - low) * weight.z;
}

FN Vec4 filter_color(const Pool &pool, u32 slot, Vec3 at) {
    using Lanes = f32 __attribute__((vector_size(16)));
    const f32 *linear = pool.linear;
    const Lanes color = filter(pool, slot, at, [linear](u32 texel) {
        return Lanes{linear[texel & 255], linear[(texel >> 8) & 255], linear[(texel >> 16) & 255], f32(texel >> 24)};
    });
    return {{color[0], color[1], color[2]}, color[3] / 255.0f};
}

FN f32 filter_alpha(const Pool &pool, u32 slot, Vec3 at) {
    return filter(pool, slot, at, [](u32 texel) { return f32(texel >> 24); }) * (1.0f / 255.0f);
}

FN f32 texel_alpha(const Pool &pool, u32 slot, Int3 at) {
    return f32(*texel_address(pool, slot, at) >> 24) * (1.0f / 255.0f);
}

FN void store_texel(const Pool &pool, u32 slot, u32 index, u32 texel) {
    texel_address(pool, slot, {0, 0, 0})[index] = texel;
}

#endif
