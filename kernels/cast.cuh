// Composites a medium along a segment that overlaps no other. This is where a frame spends its time.
//
// Each loop here has one way out. With more, the threads of a warp do not meet again after each turn.
#pragma once

#include "light.cuh"
#include "medium.cuh"

// What a ray carries through the medium.
struct Caster {
    Ray ray;
    Cursor cursor;
    Light light;
    // That of the matter that it is in.
    f32 density = 1.0f;
    // In a shadow pass.
    Haze haze = {FAR, -FAR, 1.0f, 0};
    f32 *knots = nullptr;
};

// Composites `matter`, a colour or a mixture, which lies between two distances and counts for `length`.
template <class Stuff>
FN void take_in(const Frame &frame, Caster &caster, const Stuff &matter, f32 length, f32 from, f32 to) {
    const f32 before = caster.light.transmittance;
    absorb(caster.light, matter, length);
    if (frame.march.goal == GOAL_SHADOW)
        note_haze(caster.haze, caster.knots, from, to, before, caster.light.transmittance);
}

// The last sample that a loop took: it is number k of its span.
struct Stop {
    i32 k, advance;
    u32 node;
    bool in_matter;
};

// Composites the first `count` samples of a span, or those up to a missing node. The first stands for `length`.
FN Stop cast_samples(const Frame &frame, Caster &caster, const Span &span, i32 count, u32 tet, f32 length) {
    Sample sample;
    i32 k = 0;
    do {
        sample = sample_span(frame, caster.cursor, span, k);
        const f32 t = f32(span.first + k) * span.step;
        if (sample.color.w > 0.0f) {
            take_in(frame, caster, shown_sample(frame, caster.ray, tet, sample, t, span.step), length * caster.density,
                    t - 0.5f * span.step, t + 0.5f * span.step);
        }
        length = span.step;
        k += sample.advance;
    } while ((k < count) & !is_missing(sample.node) & !is_opaque(frame, caster.light));
    return {k - sample.advance, sample.advance, sample.node, sample.color.w > 0.0f};
}

// The same for unlit samples of one level, a unit apart. Each fetch arrives during the next lookup.
FN Stop cast_plain_samples(const Frame &frame, Caster &caster, const Span &span, i32 count) {
    Vec4 fetched = {};
    f32 scale = 0.0f;
    u32 node;
    i32 k = 0, last;
    do {
        const Int3 ticks = floor_to_int(span.start + span.stride * f32(k));
        node = look_up(frame, caster.cursor, ticks >> TICK_BITS, span.guide);
        absorb_unit(frame, caster.light, fetched, scale);
        last = k;
        if (is_resident(node)) {
            fetched = filter_color(frame.pool, node, in_brick(ticks));
            scale = scale_of(node);
            ++k;
        } else {
            scale = 0.0f;
            k += steps_out(ticks, span.stride, size_bits(node) + TICK_BITS);
            if (is_missing(node)) count = 0;
        }
    } while ((k < count) & !is_opaque(frame, caster.light));
    absorb_unit(frame, caster.light, fetched, scale);
    return {last, k - last, node, fetched.w * scale > 0.0f};
}

// Returns FAR, or the distance at which the span met a missing node, which sets `fallback`.
FN f32 cast_span(const Frame &frame, Caster &caster, const Span &span, i32 count, u32 tet, Fallback &fallback) {
    Light &light = caster.light;
    const f32 length = sample_length(light, f32(span.first) * span.step, span.step);
    const bool plain = FILTERING_IS_CHEAP && frame.march.goal == GOAL_UNLIT && !span.detail.blends &&
                       span.step * caster.density == 1.0f && length == span.step;
    const Stop stop =
        plain ? cast_plain_samples(frame, caster, span, count) : cast_samples(frame, caster, span, count, tet, length);
    light.last_t = f32(span.first + stop.k) * span.step;
    light.last_step = stop.in_matter ? span.step : 0.0f;
    if (!is_missing(stop.node)) return FAR;
    fallback = fall_back(stop.node, span.guide, light.last_t, light.last_t + f32(stop.advance) * span.step);
    return light.last_t;
}

// Composites a fragment that overlaps no other, between two distances.
FN void cast_alone(const Frame &frame, Caster &caster, const Fragment &fragment, u32 index, f32 t, f32 end) {
    const Segment segment = segment_of(frame, caster.ray, fragment, index);
    caster.cursor.tree = segment.matter.tree;
    caster.density = segment.matter.density;
    Fallback fallback;
    while ((t < end) & (segment.pace > 0.0f) & !is_opaque(frame, caster.light)) {
        const Detail detail = detail_at(MEDIUM, segment, fallback, t);
        const i32 power = step_power(frame, segment, detail, t), first = sample_at(frame, power, t);
        const i32 count = sample_at(frame, power, lesser(detail.until, end)) - first;
        f32 stop = FAR;
        if (count > 0)
            stop = cast_span(frame, caster, span_from(frame, segment, detail, power, first), count, fragment.tet,
                             fallback);
        t = clamp(stop, t, detail.until);
    }
}
