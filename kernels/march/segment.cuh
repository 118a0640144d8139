// A ray's straight course through the voxels within one tetrahedron, and its level of detail.
#pragma once

#include "march/walk.cuh"
#include "octree/octree.cuh"

struct Segment : VoxelRay {
    // The length in view space of one voxel along it.
    f32 voxel_length;
    // The voxels in a unit of view space; 0 in a flat tetrahedron, which holds nothing.
    f32 compression;
    u32 instance;
    // With the octrees of its tetrahedron's mask.
    VolumeParams volume;
};

// `step` is the length in view space of a unit of the ray's distances.
template <Variant variant>
FN Segment segment_along(const Frame &frame, const Tet *tet, const VoxelRay &voxel_ray, f32 step) {
    const TetTraits traits = load_aligned(&tet->traits);
    const f32 voxel_length = step * rsqrt(dot(voxel_ray.velocity, voxel_ray.velocity) + 1.0e-30f);
    const u32 instance = variant == GENERAL ? instance_of(traits) : 0;
    VolumeParams volume = volume_of<variant>(frame, instance);
    volume.tree += 2 * mask_of(traits);
    return {voxel_ray, voxel_length, traits.compression, instance, volume};
}

template <Variant variant> FN Segment segment_in(const Frame &frame, const Ray &ray, u32 index) {
    const Tet *tet = frame.geometry.tets + index;
    return segment_along<variant>(frame, tet, to_voxels(frame.lens, ray, tet), frame.lens.step);
}

// Multiplies a pixel's width to give its *footprint*, in voxels. The map scales volumes by `compression` and the ray by
// 1 / `voxel_length`, so the pixel's area by their ratio.
FN f32 footprint_scale(const Frame &frame, const Segment &segment) {
    return frame.march.footprint_scale * sqrt(segment.compression * segment.voxel_length);
}

// A level of detail, and the distance at which it ends.
struct Detail {
    i32 level;
    f32 until;
};

// Each ray changes level at a footprint of its own, so a fade costs nothing, and the mean of many rays is the blend.
// The last does so at `end`.
FN f32 fade_footprint(const Lens &lens, const Ray &ray, f32 end) {
    return end - dither_at({ray.across, ray.down}, lens.dither) * lens.fade_width;
}

FN f32 medium_bias(const Lens &lens, const Ray &ray) {
    return 1.0f / fade_footprint(lens, ray, 0.01f * f32(FADE_END_PERCENT));
}

// A surface goes on to a level only once its voxels fit a pixel.
constexpr f32 SURFACE_BIAS = 0.5f;

FN f32 surface_bias(const Lens &lens, const Ray &ray) {
    return SURFACE_BIAS / fade_footprint(lens, ray, 0.01f * f32(100 + FADE_END_PERCENT - FADE_START_PERCENT));
}

// The first level whose voxels are wider than `bias` times the footprint, or the coarsest that the volume allows, from
// distance t up to `end` at most. The footprint is `scale` times the pixel's width.
FN Detail detail_at(const Lens &lens, const Ray &ray, const VolumeParams &volume, f32 scale, f32 bias, f32 t, f32 end) {
    const f32 least = 0.5f * volume.footprints[0];
    const f32 most = max(min(volume.footprints[1] * bias, 0.5f * exp2i(volume.max_level)), least);
    const auto biased_at = [&](f32 at) { return clamp(scale * bias * pixel_width(lens, z_at(ray, at)), least, most); };
    if (biased_at(end) < 1.0f) return {0, end};
    const i32 level = floor_log2(biased_at(t)) + 1;
    if (exp2i(level) > most) return {level, end};
    const f32 change = exp2i(level),
              z = fast_divide(fast_divide(change, scale * bias) - lens.pixel_size, lens.pixel_growth);
    // Rounding may put the change behind t.
    return {level, lens.pixel_growth > 0.0f ? min(max(distance_at_z(ray, z), just_after(t + 0.25f)), end) : end};
}
