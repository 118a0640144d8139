// Ambient occlusion. A finished picture reads it from a map that trace/occlude.cuh has filled with rays. A frame in
// motion takes that of the rest pose, from the coverage of coarse mips above the surface, and so does what the map has
// missed.
#pragma once

#include "octree/wide.cuh"
#include "raster/ray.cuh"

// Where a ray has met a surface.
struct SurfacePoint {
    // In voxel space. Of a cube, its centre.
    Vec3 position;
    // The pixel's width in voxels, and the level whose shape was met.
    f32 footprint;
    i32 level;
};

// The wider of two rings of taps, as a share of the volume's longest side. Their coarse voxels reach about as far as a
// ray.
constexpr f32 WIDE_RING = 0.045f;
// Taps lean this much towards the normal, which keeps them clear of a flat surface's own coarse voxels.
constexpr f32 OCCLUSION_LEAN = 1.15f;
constexpr f32 MIN_OPENNESS = 0.1f;
// Rays find nothing beyond their reach. This makes up for it, and makes a crease as dark as the taps do.
constexpr f32 RAY_GAIN = 1.3f;

// +x, -x, +y and so on.
FN Vec3 axis_direction(u32 n) {
    const f32 sign = n & 1 ? -1.0f : 1.0f;
    return {n / 2 == 0 ? sign : 0.0f, n / 2 == 1 ? sign : 0.0f, n / 2 == 2 ? sign : 0.0f};
}

// The taps of a ring lie along the axes, or towards the corners of a cube.
template <u32 taps> FN Vec3 tap_direction(u32 n) {
    const Vec3 corner = {f32(i32(n & 1)) - 0.5f, f32(i32(n >> 1) & 1) - 0.5f, f32(i32(n >> 2)) - 0.5f};
    return taps == 6 ? axis_direction(n) : corner * 1.1547f;
}

// In grid space.
template <class Vector> FN Vector tap_place(Vec3 voxel, Vec3 normal, Vector direction, f32 radius, i32 level) {
    const Vector way = normal * OCCLUSION_LEAN + direction;
    return grid_from_voxel(voxel + way * (radius * rsqrt(dot(way, way))), level);
}

// The sum of the coverages at the 6 or 8 taps of a ring.
template <u32 taps>
FN f32 sum_of_taps(const Frame &frame, Cursor &cursor, Vec3 voxel, Vec3 normal, f32 radius, i32 level) {
#ifdef __CUDACC__
    Int3 places[taps];
    UNROLLED for (u32 n = 0; n < taps; ++n) places[n] =
        ticks_from_grid(tap_place(voxel, normal, tap_direction<taps>(n), radius, level));
    f32 sum = 0.0f;
    u32 nodes[taps];
    look_up_all<taps>(frame, cursor, places, level, nodes,
                      [&](Int3 &ticks) { return locate(frame, cursor, ticks, level); });
    UNROLLED for (u32 n = 0; n < taps; ++n) sum +=
        is_resident(nodes[n]) ? filter_alpha(frame.pool, nodes[n], in_brick(places[n])) : 0.0f;
    return sum;
#else
    // The lanes that are left over repeat taps, and do not count.
    const auto along = [](f32 Vec3::*axis) {
        return by_lane([=](u32 n) { return tap_direction<taps>(n % taps).*axis; });
    };
    const WideVec3 directions = {along(&Vec3::x), along(&Vec3::y), along(&Vec3::z)};
    const Wide alphas =
        sample_alphas(frame, cursor, ticks_from_grid(tap_place(voxel, normal, directions, radius, level)), level);
    return sum_of(alphas * by_lane([](u32 n) { return f32(n < taps); }));
#endif
}

// Their mean, less as the ring fades out.
template <u32 taps>
FN f32 closed_at(const Frame &frame, Cursor &cursor, Vec3 voxel, Vec3 normal, const SurfacePoint &hit, f32 radius) {
    // A ring fades out before it is as small as a pixel.
    const f32 weight = saturate(max(radius, 2.5f) / hit.footprint - 1.5f);
    if (!(weight > 0.0f)) return 0.0f;
    const i32 level = max(floor_log2(0.3f * radius), hit.level);
    return weight * sum_of_taps<taps>(frame, cursor, voxel, normal, radius, level) / f32(taps);
}

// The share of the sky that a place in voxel space sees at rest.
FN f32 openness_at(const Frame &frame, Cursor &cursor, const VolumeParams &volume, Vec3 voxel, Vec3 normal,
                   const SurfacePoint &hit) {
    const f32 outer = max(WIDE_RING * max_abs_component(volume.size), volume.nearest ? 2.5f : 5.0f);
    const f32 inner = max(outer / 3.0f, volume.nearest ? 1.1f : 2.5f);
    return max(1.0f - 1.1f * (closed_at<6>(frame, cursor, voxel, normal, hit, inner) +
                              closed_at<8>(frame, cursor, voxel, normal, hit, outer)),
               MIN_OPENNESS);
}

// How far its rays go, in voxels.
FN f32 occlusion_reach(const VolumeParams &volume) {
    const f32 share = 0.01f * f32(OCCLUSION_REACH_PERCENT);
    return max(share * max_abs_component(volume.size),
               volume.nearest ? 0.5f * MIN_OCCLUSION_REACH : MIN_OCCLUSION_REACH);
}

// The level that they see. It is no finer than any that the eye sees, and cubes keep their own.
FN i32 occlusion_level(const VolumeParams &volume) {
    const i32 seen = max(min(floor_log2(volume.footprints[1]), volume.max_level), floor_log2(volume.footprints[0]));
    return volume.nearest ? seen : max(floor_log2(occlusion_reach(volume) * (1.0f / 32)), seen);
}

// A weighted sum of texels.
struct Openness {
    f32 sum = 0.0f, weight = 0.0f;
};

// Of those that lie on the same surface as a point. The box is three wide, and so holds each direction of their rays
// once.
FN Openness openness_in_map(const Frame &frame, const Ray &ray, Vec3 point, Vec3 normal, f32 voxel_size) {
    const OcclusionMap &map = frame.lighting.occlusion;
    const f32 x = ray.across * map.texels_a_pixel + map.centre[0], y = ray.down * map.texels_a_pixel + map.centre[1];
    const f32 pixels_a_texel = 1.0f / map.texels_a_pixel;
    // The faces of cubes have no size of voxel, and are flat, so even a low step parts them.
    const f32 slack = (voxel_size > 0.0f ? 3.0f : 0.5f) * pixels_a_texel * pixel_width(frame.lens, point.z);
    const f32 nearness = 1.0f / (slack + 4.0f * voxel_size);
    Openness mean;
    NOT_UNROLLED for (i32 row = floor_to_int(y) - 1; row <= floor_to_int(y) + 2; ++row) {
        UNROLLED for (i32 n = -1; n <= 2; ++n) {
            const i32 column = floor_to_int(x) + n;
            if (u32(column) >= map.size[0] || u32(row) >= map.size[1]) continue;
            const u32 index = u32(row) * map.size[0] + u32(column);
            const f32 openness = load_constant(map.openness + index);
            if (openness < 0.0f) continue;
            const LayerSample texel = load_aligned(map.sightings + index);
            const f32 width = pixel_width(frame.lens, texel.depth) * pixels_a_texel;
            const Vec3 place = {(f32(column) - map.centre[0]) * width, (f32(row) - map.centre[1]) * width, texel.depth};
            const f32 weight = saturate(2.0f - abs(f32(column) - x)) * saturate(2.0f - abs(f32(row) - y)) *
                               saturate(2.0f * dot(normal, texel.normal) - 0.6f) *
                               saturate(2.0f - 2.0f * abs(dot(place - point, normal)) * nearness);
            mean = {mean.sum + weight * openness, mean.weight + weight};
        }
    }
    return {max(mix(mean.weight, mean.sum, RAY_GAIN), MIN_OPENNESS * mean.weight), mean.weight};
}
