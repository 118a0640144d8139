// Ambient occlusion, from the coverage of coarse mips above a surface. It is that of the rest pose.
#pragma once

#include "octree/octree.cuh"

// Where a ray has met a surface.
struct SurfacePoint {
    // In voxel space. Of a cube, its centre.
    Vec3 position;
    // The pixel's width in voxels, and the level whose shape was met.
    f32 footprint;
    i32 level;
};

// The wider of two rings of taps, as a share of the volume's longest side.
constexpr f32 OCCLUSION_REACH = 0.045f;
// Taps lean this much towards the normal, which keeps them clear of a flat surface's own coarse voxels.
constexpr f32 OCCLUSION_LEAN = 1.15f;

// +x, -x, +y and so on.
FN Vec3 axis_direction(u32 n) {
    const f32 sign = n & 1 ? -1.0f : 1.0f;
    return {n / 2 == 0 ? sign : 0.0f, n / 2 == 1 ? sign : 0.0f, n / 2 == 2 ? sign : 0.0f};
}

FN Vec3 corner_direction(u32 n) {
    return Vec3{f32(n & 1) - 0.5f, f32((n >> 1) & 1) - 0.5f, f32(n >> 2) - 0.5f} * 1.1547f;
}

// The mean coverage at the 6 or 8 taps of a ring.
template <u32 taps>
FN f32 closed_at(const Frame &frame, Cursor &cursor, Vec3 voxel, Vec3 normal, const SurfacePoint &hit, f32 radius) {
    // A ring fades out before it is as small as a pixel.
    const f32 weight = saturate(max(radius, 2.5f) / hit.footprint - 1.5f);
    if (!(weight > 0.0f)) return 0.0f;
    const i32 level = max(floor_log2(0.3f * radius), hit.level);
    Int3 places[taps];
    UNROLLED for (u32 n = 0; n < taps; ++n) {
        const Vec3 way = normal * OCCLUSION_LEAN + (taps == 6 ? axis_direction(n) : corner_direction(n));
        places[n] = ticks_from_grid(grid_from_voxel(voxel + way * (radius * rsqrt(dot(way, way))), level));
    }
    f32 sum = 0.0f;
    u32 nodes[taps];
    look_up_all<taps>(frame, cursor, places, level, nodes,
                      [&](Int3 &ticks) { return locate(frame, cursor, ticks, level); });
    UNROLLED for (u32 n = 0; n < taps; ++n) sum +=
        is_resident(nodes[n]) ? filter_alpha(frame.pool, nodes[n], in_brick(places[n])) : 0.0f;
    return weight * sum / f32(taps);
}

// The share of the sky that a place in voxel space sees.
FN f32 openness_at(const Frame &frame, Cursor &cursor, const VolumeParams &volume, Vec3 voxel, Vec3 normal,
                   const SurfacePoint &hit) {
    const f32 wide = max(OCCLUSION_REACH * max_abs_component(volume.size), volume.nearest ? 2.5f : 5.0f);
    const f32 narrow = max(wide / 3.0f, volume.nearest ? 1.1f : 2.5f);
    return max(1.0f - 1.1f * (closed_at<6>(frame, cursor, voxel, normal, hit, narrow) +
                              closed_at<8>(frame, cursor, voxel, normal, hit, wide)),
               0.1f);
}
