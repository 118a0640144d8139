// Samples a medium along one segment.
//
// Samples lie at whole multiples of a step along the world ray, so cutting a ray into segments moves
// none. Steps differ by powers of two, so overlapping segments share their samples.
#pragma once

#include "segment.cuh"
#include "shade.cuh"

// A step may be this much longer than asked for, so that the rest pose does not sit on a threshold.
constexpr f32 STEP_SLACK = 1.3f;
// A squeeze or a stretch changes the step by at most this power of two.
constexpr i32 MAX_STEP_SHIFT = 3;

// The samples of a segment from some distance on, as long as they have one level of detail.
struct Span {
    Detail detail;
    // The coarsest level that has a share. It holds all the matter of the finer, so it guides the ray.
    i32 guide;
    f32 step;
    // The number of the first sample along the ray.
    i32 first;
    // In bricks of the guiding level: the first sample, the way to the next, and the steps that cross one.
    Vec3 start, stride, pace;
    // The guiding level's share at the first sample, and its growth with each, before clamping.
    f32 share, share_growth;
    // The greatest share.
    f32 most_share;
};

// The power of two by which a segment's own step is longer than the frame's.
FN i32 step_power(const Frame &frame, const Segment &segment, Detail detail, f32 t) {
    const i32 usual = segment.matter.step_shift;
    const i32 shift = clamp(floor_log2(STEP_SLACK * segment.pace), usual - MAX_STEP_SHIFT, usual + MAX_STEP_SHIFT);
    // A step that floats cannot tell from t would never get anywhere.
    return greater(detail.level + shift, floor_log2(absolute(t) * frame.march.rate) - 21);
}

FN Span span_from(const Frame &frame, const Segment &segment, Detail detail, i32 power, i32 first) {
    const i32 guide = detail.level + detail.blends;
    const f32 step = frame.march.step * two_to(power), t = f32(first) * step, bricks = two_to(-3 - guide);
    const Vec3 stride = segment.velocity * (bricks * step);
    return {detail,
            guide,
            step,
            first,
            position_at(segment, t) * bricks + splat(0.5f / 8),
            stride,
            pace_of(stride),
            coarse_share(MEDIUM, segment.footprint + t * segment.footprint_growth, detail.level),
            segment.footprint_growth * step * two_to(-detail.level) * (1.0f / (blend_end(MEDIUM) - 1.0f)),
            lesser(coarse_share(MEDIUM, segment.matter.footprints[1], detail.level), 1.0f)};
}

// The number of the first sample at distance t or beyond. Two segments that meet there agree on it.
FN i32 sample_at(const Frame &frame, i32 power, f32 t) { return ceil_to_int(t * (frame.march.rate * two_to(-power))); }

// The samples of a span that lie in one node of the guiding level, one after another.
struct Visit {
    u32 node;
    // The node's first brick, and the first sample's place from there, in bricks.
    Int3 brick;
    Vec3 within;
    // The number of that sample in the span, and how many there are.
    i32 first, count;
};

// The visit that begins with a sample, and has at most `most`.
FN Visit visit_from(const Frame &frame, Cursor &cursor, const Span &span, i32 first, i32 most) {
    const Vec3 point = span.start + span.stride * f32(first);
    const Int3 brick = floor_to_int(point);
    const u32 node = look_up_brick(frame, cursor, brick, span.guide);
    const i32 bits = is_resident(node) ? 0 : size_bits(node) - 3;
    const Int3 corner = brick & -(1 << bits);
    const Vec3 within = point - to_float(corner), pace = span.pace;
    const auto exit = [side = two_to(bits)](f32 at, f32 steps) { return ((steps > 0.0f ? side : 0.0f) - at) * steps; };
    const f32 steps = least_part({exit(within.x, pace.x), exit(within.y, pace.y), exit(within.z, pace.z)});
    return {node, corner, within, first, 1 + clamp(floor_to_int(steps), 0, most - 1)};
}

FN Vec3 place_in(const Visit &visit, const Span &span, i32 k) { return visit.within + span.stride * f32(k); }

// Whether the mask of a resident node has matter at a place.
FN bool is_marked(const Pool &pool, u32 node, Vec3 at) { return clear_bits(pool, node, ticks_at(at) >> TICK_BITS) < 0; }

struct Sample {
    // Premultiplied, with the opacity over one unit of distance.
    Vec4 color;
    // What the lookup in the guiding level found, and where.
    u32 node;
    Int3 ticks;
    // Steps to the next sample that can hold matter, or that lies beyond a missing node.
    i32 advance;
};

// Sample k of a visit to a resident node.
FN Sample sample_in(const Frame &frame, Cursor &cursor, const Span &span, const Visit &visit, i32 k) {
    const Vec3 at = place_in(visit, span, k);
    Sample sample = {filter_color(frame.pool, visit.node, at) * scale_of(visit.node), visit.node, ticks_at(at), 1};
    if (span.detail.blends && sample.color.w > 0.0f) {
        const Int3 ticks = (visit.brick << (4 + TICK_BITS)) + floor_to_int(at * (16 * TICKS) + splat(0.5f - TICKS / 2));
        const f32 share = clamp(span.share + span.share_growth * f32(visit.first + k), 0.0f, span.most_share);
        sample.color = mix(sample_color(frame, cursor, ticks, span.detail.level), sample.color, share);
    }
    return sample;
}

// The way in which a sample's opacity falls, and how fast: its change over one voxel, as a multiple of it.
// This is from the sample's own cell, which needs no other brick.
FN Vec4 slope_of(const Frame &frame, const Ray &ray, u32 tet, const Sample &sample) {
    const Int3 at = sample.ticks, low = at & -TICKS, high = low + TICKS;
    const auto alpha = [&](i32 x, i32 y, i32 z) { return filter_alpha(frame.pool, sample.node, {x, y, z}); };
    const f32 left = alpha(low.x, at.y, at.z);
    const Vec3 gradient = {alpha(high.x, at.y, at.z) - left, alpha(at.x, high.y, at.z) - alpha(at.x, low.y, at.z),
                           alpha(at.x, at.y, high.z) - alpha(at.x, at.y, low.z)};
    const Vec3 normal = normalized(pull_gradient(frame.geometry.tets[tet].voxel_from_view, gradient));
    return {dot(normal, ray.direction) > 0.0f ? normal * -1.0f : normal,
            length(gradient) / greater(left + gradient.x * f32(at.x - low.x) * (1.0f / TICKS), 1.0e-3f)};
}

// The colour of a sample at distance t. Under the lights it is a two-sided sheet where it is steep, and else a cloud.
FN Vec4 shown_sample(const Frame &frame, const Ray &ray, u32 tet, const Sample &sample, f32 t, f32 step) {
    if (frame.march.goal != GOAL_LIT) return sample.color;
    const Vec4 slope = slope_of(frame, ray, tet, sample);
    const Spot spot = {point_at(ray, t),       slope.xyz, ray.direction, 0.75f * slope.w / (slope.w + 0.25f), 1.0f,
                       step * frame.march.rate};
    return {shade(frame.lighting, sample.color.xyz * (1.0f / sample.color.w), spot) * sample.color.w, sample.color.w};
}

// Sample n, at a step shared with other segments, with the level of detail that this one has at distance `from`.
FN Sample sample_once(const Frame &frame, Cursor &cursor, const Segment &segment, f32 from, i32 power, i32 n) {
    Detail detail = detail_at(MEDIUM, segment, {}, from);
    cursor.tree = segment.matter.tree;
    Sample sample;
    i32 advance = 1 << 30;
    do {
        const Span span = span_from(frame, segment, detail, power, n);
        const Visit visit = visit_from(frame, cursor, span, 0, advance);
        sample = {{}, visit.node, {}, is_resident(visit.node) ? 1 : visit.count};
        if (is_resident(visit.node) && (FILTERING_IS_CHEAP || is_marked(frame.pool, visit.node, visit.within)))
            sample = sample_in(frame, cursor, span, visit, 0);
        advance = lesser(sample.advance, advance);
        detail = {parent_level(sample.node, span.guide), false, FAR};
    } while (is_missing(sample.node));
    sample.advance = advance;
    return sample;
}
