// The colour of the surface that a ray has met.
#pragma once

#include "debug/tint.cuh"
#include "shade/normal.cuh"
#include "shade/shade.cuh"

// A coarse voxel's colour is read this share of its width before the hit, where the voxels within do not count.
constexpr f32 COLOR_LEAD = 0.4f;
// A hit this many voxels from a cut lies on it.
constexpr f32 ON_CAP = 0.02f;

// Coarse levels give thin parts too much say, so the colour is filtered over at most a 48th of the volume, four voxels,
// or two of its shape's, whichever is most.
FN f32 color_footprint(const VolumeParams &volume, f32 footprint) {
    const f32 widest =
        max(power_below(max_abs_component(volume.size) * (1.0f / 48)), exp2i(max(volume.max_level + 1, 2)));
    return max(min(footprint, widest), volume.footprints[0]);
}

// A blend of the two levels whose voxels are nearest to the footprint. `back` is a unit vector towards the eye.
FN Vec3 surface_color(const Frame &frame, Cursor &cursor, const SurfacePoint &hit, f32 footprint, Vec3 back) {
    const auto color_at = [&](i32 level) {
        const Vec3 position = hit.position + back * (COLOR_LEAD * (exp2i(level) - exp2i(hit.level)));
        return sample_color(frame, cursor, ticks_from_grid(grid_from_voxel(position, level)), level);
    };
    const i32 level = max(floor_log2(footprint), hit.level);
    const f32 share = footprint * exp2i(-level) - 1.0f;
    Vec4 color = {};
    // A level may have lost a thin part. The shape's own has not.
    NOT_UNROLLED for (i32 finer = level; finer >= hit.level && color.w < 0.02f; --finer) color = color_at(finer);
    if (share > 0.0f) color = mix(color, color_at(level + 1), share);
    return color.xyz * (1.0f / max(color.w, 1.0e-6f));
}

// The emission of the solid voxels around a hit, weighted as their colours are.
FN f32 emission_at(const Frame &frame, Cursor &cursor, const SurfacePoint &hit) {
    const Int3 ticks = ticks_from_grid(grid_from_voxel(hit.position, hit.level));
    const Vec3 share = to_float(ticks & (TICKS - 1)) * (1.0f / TICKS);
    f32 solid = 1.0e-6f, lack = 0.0f;
    for (i32 i = 0; i < 8; ++i) {
        const Int3 low = ticks & -TICKS, side = {i & 1, (i >> 1) & 1, i >> 2};
        const Int3 corner = {low.x + TICKS * side.x, low.y + TICKS * side.y, low.z + TICKS * side.z};
        const Vec3 weights = splat(1.0f) - share + to_float(side) * (share * 2.0f - splat(1.0f));
        const f32 alpha = sample_color(frame, cursor, corner, hit.level).w;
        const f32 weight = alpha >= 0.5f ? weights.x * weights.y * weights.z : 0.0f;
        solid += weight;
        lack += weight * (1.0f - alpha);
    }
    return lack / solid * (255.0f / EMISSION_STEPS);
}

// A surface's colour has been divided by an alpha that lacks the emission.
FN Vec3 without_emission(Vec3 color, f32 emission) { return color * (1.0f - emission * (EMISSION_STEPS / 255.0f)); }

// The colour of a hit. For a picture's layers, it also notes what the pixel shows.
template <Variant variant>
FN Vec3 paint(const Frame &frame, const Ray &ray, Cursor &cursor, const Hit &hit, u32 pixel) {
    const Segment segment = segment_in<variant>(frame, ray, hit.tet);
    const VolumeParams &volume = segment.volume;
    const Vec3 voxel = position_at(segment, hit.distance), point = point_at(frame.lens, ray, hit.distance);
    const f32 width = footprint_scale(frame, segment) * pixel_width(frame.lens, point.z);
    // A small model keeps its occlusion, as it does its shape.
    const f32 widest = min(volume.footprints[1], exp2i(volume.max_level + 2));
    const SurfacePoint place = {volume.nearest ? (to_float(hit.cube) + splat(0.5f)) * exp2i(hit.level) : voxel,
                                clamp(width, volume.footprints[0], widest), hit.level};
    enter(cursor, volume, SURFACE);

    const f32 emission = variant == GENERAL && volume.emits ? emission_at(frame, cursor, place) : 0.0f;
    const Vec3 back = normalize(segment.velocity) * -1.0f;
    Vec3 albedo =
        without_emission(surface_color(frame, cursor, place, color_footprint(volume, place.footprint), back), emission);
    if (variant == GENERAL) albedo = tinted(frame, albedo, hit.tet, place.position, hit.level);
    const bool is_sighted = variant == GENERAL && frame.debug.sightings;
    if (frame.march.goal != GOAL_LIT && !is_sighted) return albedo;

    const Cap cap = has_cuts<variant>(frame) ? cap_near(frame, segment.instance, segment, hit.distance) : Cap{};
    const bool is_cap = cap.depth < ON_CAP;
    const Vec3 gradient = is_cap           ? cap.inward
                          : volume.nearest ? axis_direction(hit.face)
                                           : surface_gradient(frame, cursor, place);
    const Outward outward = outward_at(frame, ray, hit, gradient);
    if (is_sighted) {
        frame.debug.sightings[pixel] = {voxel, point.z, outward.in_view, segment.instance};
        return albedo;
    }
    // The faces of cubes are flat, and a smooth surface has steps of up to a voxel.
    const f32 voxel_width = fast_exp(fast_log(segment.compression) * (-1.0f / 3.0f));
    const f32 voxel_size = volume.nearest ? 0.0f : 0.5f * exp2i(hit.level) * voxel_width;
    const bool is_mapped = variant == GENERAL && frame.lighting.occlusion.openness;
    const Openness mapped = is_mapped ? openness_in_map(frame, ray, point, outward.in_view, voxel_size) : Openness{};
    const f32 lack = saturate(1.0f - mapped.weight);
    const bool needs_rest = frame.lighting.occludes && !is_cap && lack > 0.0f;
    const f32 at_rest = needs_rest ? openness_at(frame, cursor, volume, voxel, outward.in_voxels, place) : 1.0f;
    const f32 openness = is_mapped ? (mapped.sum + at_rest * lack) / (mapped.weight + lack) : at_rest;
    const ShadingPoint shading = {hit.distance, outward.in_view, 1.0f, openness, voxel_size, true};
    return mix(shade<variant>(frame, ray, {albedo, 1.0f}, shading), albedo * GLOW, emission);
}
