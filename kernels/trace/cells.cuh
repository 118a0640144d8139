// A free ray's way through the cells of one segment.
//
// The level of detail follows the distance from the eye, and not the ray. So all rays see the same matter, and none
// starts within a coarser copy of the surface that it leaves.
#pragma once

#include "march/surface.cuh"
#include "trace/free_ray.cuh"

// As `detail_at`. A level lies between two spheres around the eye.
FN Detail detail_along(const Frame &frame, const FreeRay &ray, const Segment &segment, u32 kind, f32 t, f32 end) {
    const Lens &lens = frame.lens;
    const VolumeParams &volume = segment.volume;
    const f32 bias =
        kind == SURFACE || volume.nearest ? SURFACE_BIAS : 200.0f / f32(FADE_START_PERCENT + FADE_END_PERCENT);
    const f32 least = 0.5f * volume.footprints[0];
    const f32 most = max(min(volume.footprints[1] * bias, 0.5f * exp2i(volume.max_level)), least);
    if (floor_log2(most) == floor_log2(least)) return {floor_log2(least) + 1, end};
    const f32 scale = bias * frame.march.footprint_scale * exp2(fast_log2(segment.compression) * (1.0f / 3.0f));
    if (lens.pixel_growth == 0.0f) return {floor_log2(clamp(scale * lens.pixel_size, least, most)) + 1, end};

    const Vec3 eye = into(ray.basis, Vec3{0.0f, 0.0f, -lens.eye_distance} - ray.origin);
    const f32 growth = scale * lens.pixel_growth, aside = eye.x * eye.x + eye.y * eye.y;
    const i32 level = floor_log2(clamp(growth * sqrt(aside + (t - eye.z) * (t - eye.z)), least, most)) + 1;
    const f32 outer = exp2i(level) / growth, inner = 0.5f * outer;
    const bool goes_in = t < eye.z && exp2i(level - 1) > least && inner * inner > aside;
    const f32 change = goes_in               ? eye.z - sqrt(inner * inner - aside)
                       : exp2i(level) > most ? FAR
                                             : eye.z + sqrt(max(outer * outer - aside, 0.0f));
    // Rounding may put the change behind t.
    return {level, min(max(change, just_after(t + 0.25f)), end)};
}

// Calls `step(at)`, which must move that on, until it has left an interval or come to `stop`.
template <class Step>
FN void cross_cells(const Frame &frame, const FreeRay &ray, const Segment &segment, u32 kind, Interval inside,
                    const f32 &stop, Step step) {
    CellRay at = {};
    at.t = inside.entry;
    at.cubes = segment.volume.nearest;
    while (at.t < min(inside.exit, stop)) {
        if (at.t >= at.end) {
            const Detail detail =
                at.t < at.fallback.until ? at.fallback : detail_along(frame, ray, segment, kind, at.t, FAR);
            at.end = min(detail.until, inside.exit);
            at.level = detail.level;
            at.line = line_at(segment, at.level, at.cubes);
            at.cell = cell_at(at.line, at.t);
            at.node = NONE;
        }
        step(at);
    }
}

// The hit at a distance in a cell that a ray has just crossed.
FN Hit hit_in(const CellRay &at, Int3 cell, u32 tet, f32 distance) {
    return {distance, tet, at.level, unmirrored(at.line, cell), at.cubes ? entry_face(at.line, cell) : 0};
}
