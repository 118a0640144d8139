// A sun's shadow at eight places at once.
#pragma once

#include "octree/wide.cuh"
#include "shade/shadow.cuh"

FN Wide filter_transmittance(const TransmittanceMap &map, WideVec3 at) {
    const WideInt x = truncated(at.x), y = truncated(at.y), z = truncated(min(at.z, f32(map.slices - 2)));
    const WideVec3 weight = at - WideVec3{to_float(x), to_float(y), to_float(z)};
    const WideInt column = y * i32(map.width) + x;
    const unsigned char *first[WIDTH];
    UNROLLED for (u32 lane = 0; lane < WIDTH; ++lane) first[lane] = column_of(map, u32(column[lane]), 0) + z[lane];
    const auto along_z = [&](u32 columns) {
        const WideInt slices = by_lane<WideInt>([&](u32 lane) {
            unsigned short pair;
            __builtin_memcpy(&pair, first[lane] + columns * map.depth, sizeof(pair));
            return i32(pair);
        });
        return towards(to_float(slices & 0xff), to_float(slices >> 8), weight.z);
    };
    const auto along_x = [&](u32 left) { return towards(along_z(left), along_z(left + 1), weight.x); };
    return towards(along_x(0), along_x(map.width), weight.y) * (1.0f / 255.0f);
}

// A map of surfaces is read lane by lane.
FN Wide visibility_at(const ShadowMap &map, WideVec3 point) {
    if (map.depths || !map.transmittance.texture) {
        Wide shares;
        for (u32 n = 0; n < WIDTH; ++n) shares[n] = visibility_at(map, Vec3{point.x[n], point.y[n], point.z[n]});
        return shares;
    }
    const WideInt is_inside = is_on(map, point);
    const WideVec3 at = {is_inside ? point.x + map.centre[0] : 0.0f, is_inside ? point.y + map.centre[1] : 0.0f,
                         point.z};
    return is_inside ? through_media(map.transmittance, at) : 1.0f;
}
