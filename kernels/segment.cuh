// A ray's straight course through the voxels within one tetrahedron, and its level of detail.
#pragma once

#include "bodies.cuh"
#include "crossing.cuh"
#include "octree.cuh"

struct Segment {
    // In voxel space the ray is at `start + (t - entry)·velocity`.
    Vec3 start, velocity;
    f32 entry;
    // Distance per voxel; 0 in a flat tetrahedron, which holds nothing.
    f32 pace;
    // The pixel is `footprint + t·footprint_growth` voxels wide.
    f32 footprint, footprint_growth;
    Matter matter;
};

// `index` is the fragment that began the chain. In the `full` pipeline it has its own texture coordinates.
FN Segment segment_in(const Frame &frame, const Tet &tet, const Ray &ray, const Fragment &fragment, u32 index) {
    Segment segment;
    segment.matter = matter_of(frame, tet);
    segment.entry = fragment.entry;
    segment.start = voxel_at(tet, ray, fragment.entry);
    segment.velocity = map_vector(tet.voxel_from_view, ray.direction);
    const f32 pace = inverse_square_root(greater(dot(segment.velocity, segment.velocity), 1.0e-12f));
    segment.pace = tet.compression > 0.0f ? pace : 0.0f;
    if (frame.march.pipeline == PIPELINE_FULL) {
        const Ends ends = frame.abuffer.ends[index];
        segment.start = ends.entry;
        segment.velocity = (ends.exit - ends.entry) * (1.0f / greater(fragment.exit - fragment.entry, 1.0e-6f));
    }
    // The map scales volumes by `compression` and the ray by 1 / pace, so the pixel's area by their ratio.
    const f32 scale = frame.march.footprint_scale * square_root(tet.compression * pace);
    segment.footprint = scale * (frame.lens.pixel_size + ray.origin.z * frame.lens.pixel_growth);
    segment.footprint_growth = scale * ray.direction.z * frame.lens.pixel_growth;
    return segment;
}

FN Segment segment_of(const Frame &frame, const Ray &ray, const Fragment &fragment, u32 index) {
    return segment_in(frame, load_aligned(&frame.geometry.tets[fragment.tet]), ray, fragment, index);
}

// Walks on from a fragment that has one behind it, reading the tetrahedron once.
FN Segment next_segment(const Frame &frame, const Ray &ray, Fragment &fragment, u32 index) {
    const Tet &tet = load_aligned(&frame.geometry.tets[fragment.beyond]);
    walk_into(tet, ray, fragment);
    return segment_in(frame, tet, ray, fragment, index);
}

FN Vec3 position_at(const Segment &segment, f32 t) { return segment.start + segment.velocity * (t - segment.entry); }

FN f32 footprint_at(const Segment &segment, f32 t) {
    return clamp(segment.footprint + t * segment.footprint_growth, segment.matter.footprints[0],
                 segment.matter.footprints[1]);
}

// The next coarser level fades in while the footprint grows from one voxel to this many. Then it takes over. A
// medium has no outline to fatten, so it goes on early, which about halves the bricks that a view needs.
FN constexpr f32 blend_end(u32 layer) { return layer == MEDIUM ? 1.4f : 2.0f; }

// The share of the next coarser level, not clamped.
FN f32 coarse_share(u32 layer, f32 footprint, i32 level) {
    return (footprint * two_to(-level) - 1.0f) * (1.0f / (blend_end(layer) - 1.0f));
}

// The level of detail from some distance on.
struct Detail {
    // The finest level that has a share.
    i32 level;
    // Whether the next coarser level has a share.
    bool blends;
    // Where either may change.
    f32 until;
};

// While a ray crosses a missing node, it draws the level of that node's parent.
struct Fallback {
    i32 level = 0;
    f32 until = -FAR;
};

// `missing` was looked up at `level`, and the ray leaves it at distance `exit`.
FN Fallback fall_back(u32 missing, i32 level, f32 t, f32 exit) {
    return {parent_level(missing, level), greater(exit, just_after(t))};
}

// The caller goes no further than `end`.
FN Detail detail_at(u32 layer, const Segment &segment, Fallback fallback, f32 t, f32 end = FAR) {
    if (t < fallback.until) return {fallback.level, false, fallback.until};
    const f32 least = segment.matter.footprints[0], most = segment.matter.footprints[1];
    if ((least == most) | (segment.footprint + end * segment.footprint_growth < least))
        return {floor_log2(least), false, FAR};
    const f32 footprint = segment.footprint + t * segment.footprint_growth;
    const f32 bounded = clamp(footprint, least, most);
    const i32 level = floor_log2(bounded);
    const bool taken_over = bounded >= blend_end(layer) * two_to(level);
    const f32 change = footprint < least ? least : two_to(level) * (taken_over ? 2.0f : blend_end(layer));
    const bool changes = change <= most && segment.footprint_growth > 0.0f;
    const f32 until = changes ? greater((change - segment.footprint) / segment.footprint_growth, just_after(t)) : FAR;
    return {level + taken_over, !taken_over && footprint >= least && most > two_to(level), until};
}
