// A *free ray* starts anywhere, and counts its distances in units of view space.
//
// Each corner is taken to a basis in which the ray is the z axis, with the same bits in every tetrahedron. From there
// on it is the exact test of raster/crossing.cuh, so such a ray meets no crack either.
#pragma once

#include "march/surface.cuh"

struct FreeRay {
    Vec3 origin;
    // Its direction is z.
    Basis basis;
};

FN FreeRay ray_from(Vec3 origin, Vec3 direction) { return {origin, basis_around(normalize(direction))}; }
FN Vec3 point_at(const FreeRay &ray, f32 distance) { return ray.origin + ray.basis.z * distance; }

FN Vec3 seen_from(const FreeRay &ray, Vec3 corner) {
    const Vec3 way = corner - ray.origin;
    const auto along = [way](Vec3 axis) {
        return fixed_mul_add(way.x, axis.x, fixed_mul_add(way.y, axis.y, fixed_mul(way.z, axis.z)));
    };
    return {along(ray.basis.x), along(ray.basis.y), along(ray.basis.z)};
}

FN Passage passage_through(const Frame &frame, const FreeRay &ray, u32 tet) {
    constexpr Ray AXIS = {0.0f, 0.0f, 0.0f, 1.0f, 1.0f};
    return passage_through(frame, AXIS, frame.geometry.tets + tet, [&](Vec3 corner) { return seen_from(ray, corner); });
}

FN Segment segment_in(const Frame &frame, const FreeRay &ray, u32 index) {
    const Tet *tet = frame.geometry.tets + index;
    const VoxelMap map = map_of(tet);
    const VoxelRay voxel_ray = {transform_point(map.rows, ray.origin), transform_vector(map.rows, ray.basis.z)};
    return segment_along<GENERAL>(frame, tet, voxel_ray, 1.0f);
}

// As `detail_at`, but a level lies between two spheres around the eye. So all rays see the same matter, and none starts
// within a coarser copy of the surface that it leaves.
FN Detail detail_along(const Frame &frame, const FreeRay &ray, const Segment &segment, u32 kind, f32 t) {
    const Lens &lens = frame.lens;
    const VolumeParams &volume = segment.volume;
    const f32 bias =
        kind == SURFACE || volume.nearest ? SURFACE_BIAS : 200.0f / f32(FADE_START_PERCENT + FADE_END_PERCENT);
    const f32 least = 0.5f * volume.footprints[0];
    const f32 most = max(min(volume.footprints[1] * bias, 0.5f * exp2i(volume.max_level)), least);
    if (floor_log2(most) == floor_log2(least)) return {floor_log2(least) + 1, FAR};
    const f32 scale = bias * frame.march.footprint_scale * exp2(fast_log2(segment.compression) * (1.0f / 3.0f));
    if (lens.pixel_growth == 0.0f) return {floor_log2(clamp(scale * lens.pixel_size, least, most)) + 1, FAR};

    const Vec3 eye = into(ray.basis, Vec3{0.0f, 0.0f, -lens.eye_distance} - ray.origin);
    const f32 growth = scale * lens.pixel_growth, aside = eye.x * eye.x + eye.y * eye.y;
    const i32 level = floor_log2(clamp(growth * sqrt(aside + (t - eye.z) * (t - eye.z)), least, most)) + 1;
    const f32 outer = exp2i(level) / growth, inner = 0.5f * outer;
    const bool goes_in = t < eye.z && exp2i(level - 1) > least && inner * inner > aside;
    const f32 change = goes_in               ? eye.z - sqrt(inner * inner - aside)
                       : exp2i(level) > most ? FAR
                                             : eye.z + sqrt(max(outer * outer - aside, 0.0f));
    // Rounding may put the change behind t.
    return {level, max(change, just_after(t + 0.25f))};
}
