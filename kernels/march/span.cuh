// Where a medium's samples lie.
//
// They lie at whole multiples of a step along the ray, so cutting a ray into segments moves none. Steps are powers of
// two, so overlapping segments share their samples.
#pragma once

#include "march/segment.cuh"

// A step may be this much longer than asked for, so that the rest pose does not sit on a threshold.
constexpr f32 STEP_SLACK = 1.3f;
// A squeeze or a stretch changes the step by at most this factor.
constexpr f32 MAX_STEP_FACTOR = 8.0f;

// The samples of a segment from some distance on, as long as they have one level of detail.
struct Span {
    // Sample n lies at distance n·step, and at `origin + n·stride` in bricks of its level.
    Vec3 origin, stride, inverse_stride;
    f32 step;
    // The number of the next sample, and of the first beyond the span, which ends at distance `end`.
    f32 next = 0.0f, last = 0.0f, end = -FAR;
    i32 level;
    u32 instance;
};

// The step that suits a segment at a level.
FN f32 step_for(const Segment &segment, Detail detail) {
    const f32 base_step = segment.volume.step_scale;
    const f32 fitting =
        clamp(STEP_SLACK * segment.voxel_length, base_step * (1.0f / MAX_STEP_FACTOR), base_step * MAX_STEP_FACTOR);
    // A step that floats cannot tell from the distance would never get anywhere.
    return power_below(max(fitting * exp2i(detail.level), abs(detail.until) * exp2i(-21)));
}

FN Span span_of(const Segment &segment, Detail detail, f32 step, f32 t) {
    const f32 bricks = exp2i(-3 - detail.level), rate = inverse_power(step);
    // Along no axis does it stand quite still.
    const Vec3 stride = segment.velocity * (bricks * step) + splat(1.0e-24f),
               inverse_stride = {1.0f / stride.x, 1.0f / stride.y, 1.0f / stride.z};
    const f32 next = ceil(t * rate), last = ceil(detail.until * rate);
    return {segment.origin * bricks + splat(0.5f / 8),
            stride,
            inverse_stride,
            step,
            next,
            last,
            detail.until,
            detail.level,
            segment.instance};
}

// The samples of a span that lie in one node, from its next one on.
struct Visit {
    u32 node;
    // The first one's place from the node's corner, in bricks.
    Vec3 within;
    f32 count;
    // Once its samples are taken.
    BrickInfo brick = {};
};

FN Visit visit_next(const Frame &frame, Cursor &cursor, const Span &span) {
    const Vec3 point = span.origin + span.stride * span.next, inverse_stride = span.inverse_stride;
    const Int3 brick = floor_to_int(point);
    const u32 node = look_up_brick(frame, cursor, brick, span.level);
    const i32 bits = is_resident(node) ? 0 : size_bits(node) - 3;
    const Vec3 within = point - to_float(brick & -(1 << bits));
    const auto exit = [side = exp2i(bits)](f32 at, f32 steps) { return side * max(steps, 0.0f) - at * steps; };
    const f32 steps = min_component(
        {exit(within.x, inverse_stride.x), exit(within.y, inverse_stride.y), exit(within.z, inverse_stride.z)});
    // The last sample stays clear of the far side, so that no rounding takes it into the next slot.
    return {node, within, clamp(ceil(steps * 0.9999f), 1.0f, span.last - span.next)};
}

// Ends a span where it leaves a missing node, and gives it the level of that node's parent until then.
// With `keeps_step`, its samples stay where they are.
FN void fall_back(Span &span, const Visit &missing, bool keeps_step) {
    const i32 level = parent_level(missing.node, span.level);
    const f32 shrink = exp2i(span.level - level), grow = exp2i(level - span.level);
    span.last = span.next + missing.count;
    span.end = min(span.last * span.step, span.end);
    span.origin = (span.origin - splat(0.5f / 8)) * shrink + splat(0.5f / 8);
    span.level = level;
    if (keeps_step) {
        span.stride = span.stride * shrink;
        span.inverse_stride = span.inverse_stride * grow;
    } else {
        span.step *= grow;
        span.next = ceil(span.next * shrink);
        span.last = ceil(span.last * shrink);
    }
}

// How many of a visit's first N samples of colours lie in empty cells, before one does not.
template <i32 N> FN f32 clear_samples(const Pool &pool, const Span &span, const Visit &visit) {
    f32 clear = min(f32(N), visit.count);
    UNROLLED for (i32 i = N - 1; i >= 0; --i) {
        const Int3 cell = floor_to_int((visit.within + span.stride * f32(i)) * 8.0f) & 7;
        clear = (mask_word(pool, visit.node, cell) >> mask_bit(cell)) & 1 ? min(f32(i), clear) : clear;
    }
    return clear;
}

// In a crowd, bricks of different instances overlap far more often than their matter does. So there rays look at the
// cells.
template <Variant variant> FN bool heeds_cells(const Frame &frame, const Cursor &cursor, const Visit &visit) {
    return variant == GENERAL && frame.march.is_instanced && !cursor.is_scalar && !is_blank_or_missing(visit.node);
}
