// Planes that hide part of a model. They lie in voxel space, so they bend with it. Only `GENERAL` kernels heed them.
#pragma once

#include "march/segment.cuh"

template <Variant variant> FN bool has_cuts(const Frame &frame) {
    return variant == GENERAL && frame.march.cut_count > 0;
}

// Each hides the voxels at which its height is above 0. Its normal has unit length.
FN const Vec4 *cuts_of(const Frame &frame, u32 instance) {
    return frame.march.cuts + u64(instance) * frame.march.cut_count;
}

FN f32 height_above(Vec4 plane, Vec3 voxel) { return dot(plane.xyz, voxel) + plane.w; }

// The distances between which a segment's line is not hidden.
FN Interval uncut(const Frame &frame, const Segment &segment) {
    Interval shown = {-FAR, FAR};
    NOT_UNROLLED for (u32 index = 0; index < frame.march.cut_count; ++index) {
        const Vec4 plane = cuts_of(frame, segment.instance)[index];
        const f32 rise = dot(plane.xyz, segment.velocity);
        const f32 crossing = clamp(-height_above(plane, segment.origin) / (abs(rise) + 1.0e-20f), -FAR, FAR);
        shown.entry = rise < 0.0f ? max(-crossing, shown.entry) : shown.entry;
        shown.exit = rise < 0.0f ? shown.exit : min(crossing, shown.exit);
    }
    return shown;
}

// What is left of a stretch from t to `end`. If that is nothing, both are `end`.
FN Interval uncut_within(const Frame &frame, const Segment &segment, f32 t, f32 end) {
    const Interval shown = uncut(frame, segment);
    const f32 entry = max(shown.entry, t), exit = min(shown.exit, end);
    return entry < exit ? Interval{entry, exit} : Interval{end, end};
}

// The nearest plane that faces a ray, and so shows its *cap*: the way into the model, and how deep a voxel lies below
// it.
struct Cap {
    Vec3 inward = {};
    f32 depth = FAR;
};

FN Cap cap_near(const Frame &frame, u32 instance, const VoxelRay &ray, f32 distance) {
    Cap cap;
    NOT_UNROLLED for (u32 index = 0; index < frame.march.cut_count; ++index) {
        const Vec4 plane = cuts_of(frame, instance)[index];
        const f32 depth = -height_above(plane, position_at(ray, distance));
        if (dot(plane.xyz, ray.velocity) < 0.0f && depth < cap.depth) cap = {plane.xyz * -1.0f, depth};
    }
    return cap;
}
