// A light's transmittance map: how much of its light the media have left, on a grid in the light's own view.
// It is a 3D texture on CUDA, and plain memory filtered by hand on the CPU.
#pragma once

#include "march/batch.cuh"

#ifdef __CUDACC__

FN void store_transmittance(const TransmittanceMap &map, u32 x, u32 y, i32 slice, u32 byte) {
    surf3Dwrite(static_cast<unsigned char>(byte), map.surface, i32(x), i32(y), slice);
}

// `at` is in texels from the centre of the first.
FN f32 filter_transmittance(const TransmittanceMap &map, Vec3 at) {
    return tex3D<float>(map.texture, at.x + 0.5f, at.y + 0.5f, at.z + 0.5f);
}

#else

FN unsigned char *column_of(const TransmittanceMap &map, u32 x, u32 y) {
    return reinterpret_cast<unsigned char *>(map.texture) + (u64(y) * map.width + x) * map.depth;
}

FN void store_transmittance(const TransmittanceMap &map, u32 x, u32 y, i32 slice, u32 byte) {
    column_of(map, x, y)[slice] = static_cast<unsigned char>(byte);
}

FN f32 filter_transmittance(const TransmittanceMap &map, Vec3 at) {
    const Int3 low = {i32(at.x), i32(at.y), min(i32(at.z), i32(map.slices) - 2)};
    const Vec3 weight = at - to_float(low);
    const unsigned char *first = column_of(map, u32(low.x), u32(low.y)) + low.z, *below = first + map.width * map.depth;
    const auto slice = [&](u32 n) {
        return __builtin_convertvector(Words{first[n], first[map.depth + n], below[n], below[map.depth + n]}, Lanes);
    };
    const Lanes square = towards(slice(0), slice(1), weight.z);
    return towards(towards(square[0], square[1], weight.x), towards(square[2], square[3], weight.x), weight.y) / 255.0f;
}

#endif

template <class Real> FN Real slice_at(const TransmittanceMap &map, Real z) {
    return (z - map.first_z) * map.slices_a_unit;
}

// The accumulator that fills one column of the frame's map. Most columns stay clear, so it writes none of the slices
// that were clear before and still are.
struct TransmittanceColumn {
    static constexpr i32 BATCH = MAX_BATCH;
    static constexpr bool IS_SHADED = false, IS_BRANCHLESS = false;
    u32 x, y;
    // The next slice to write, and the first that is not clear.
    i32 next, first_dark;

    static FN TransmittanceColumn at(const TransmittanceMap &map, u32 x, u32 y) {
        return {x, y, min(i32(map.first_dark[y * map.width + x]), i32(map.slices)), i32(map.slices)};
    }

    // Writes the slices before `end`, as the light falls from `before` at slice `from` by `rate` a slice.
    FN void fill(const TransmittanceMap &map, i32 end, f32 from, f32 before, f32 rate) {
        for (; next < end; ++next)
            store_transmittance(map, x, y, next,
                                u32(255.0f * saturate(before - rate * max(f32(next) - from, 0.0f)) + 0.5f));
    }

    FN void add(const Frame &frame, const Ray &ray, const SampleBatch &batch) {
        const TransmittanceMap &map = frame.march.transmittance;
        const f32 from = slice_at(map, z_at(ray, batch.from)), to = slice_at(map, z_at(ray, batch.to));
        // The last slice waits for the end, as it also serves all that lies behind it.
        const i32 last = i32(map.slices) - 1;
        first_dark = min(clamp(ceil_to_int(from), 0, last), first_dark);
        next = batch.before == 1.0f && first_dark < next ? first_dark : next;
        fill(map, min(ceil_to_int(to), last), from, batch.before, fast_divide(batch.color.w, max(to - from, 1.0e-6f)));
    }

    FN void finish(const TransmittanceMap &map, f32 transmittance) {
        fill(map, i32(map.slices), 0.0f, transmittance, 0.0f);
        map.first_dark[y * map.width + x] = u32(first_dark);
    }
};
