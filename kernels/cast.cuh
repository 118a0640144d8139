// Composites a medium along a segment that overlaps no other. This is where a frame spends its time.
//
// Each loop here has one way out. With more, the threads of a warp do not meet again after each turn.
#pragma once

#include "parcels.cuh"

// What a ray carries through the medium.
struct Caster {
    Ray ray;
    Cursor cursor;
    Light light;
    // In a lit pass.
    Parcels parcels;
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

// The same for what was found at one sample, which is yet to be lit.
template <class Stuff>
FN void take_sample(const Frame &frame, Caster &caster, const Stuff &matter, f32 length, const Witness &sample) {
    const auto composite = [&] {
        take_in(frame, caster, matter, length, sample.t - 0.5f * sample.step, sample.t + 0.5f * sample.step);
    };
    if (frame.march.goal == GOAL_LIT) {
        gather(caster.parcels, caster.light, sample, composite);
    } else {
        composite();
    }
}

// This many fetches are under way at once. One that only looks for matter needs fewer registers.
constexpr i32 FETCHES = FILTERING_IS_CHEAP ? 4 : 1, PROBES = FILTERING_IS_CHEAP ? 8 : 1;

// Composites up to `FULL_QUEUE` samples one by one, the first for `length`. Returns whether the last held matter.
FN bool cast_singly(const Frame &frame, Caster &caster, const Span &span, const Visit &visit, u32 tet, f32 length) {
    // Finding the matter first lets the threads of a warp work on it together.
    u32 waiting = 0;
    for (i32 batch = 0; batch < visit.count; batch += PROBES) {
        f32 alphas[PROBES];
        for (i32 i = 0; i < PROBES; ++i) {
            const Vec3 at = place_in(visit, span, batch + i);
            alphas[i] = batch + i >= visit.count ? 0.0f
                        : FILTERING_IS_CHEAP     ? filter_color(frame.pool, visit.node, at).w
                                                 : f32(is_marked(frame.pool, visit.node, at));
        }
        for (i32 i = 0; i < PROBES; ++i) waiting |= u32(alphas[i] > 0.0f) << (batch + i);
    }
    bool is_in_matter = false;
    for (; (waiting != 0) & !is_opaque(frame, caster.light); waiting &= waiting - 1) {
        const i32 k = lowest_bit(waiting);
        const Sample sample = sample_in(frame, caster.cursor, span, visit, k);
        const f32 t = f32(span.first + visit.first + k) * span.step;
        if (sample.color.w > 0.0f) {
            take_sample(frame, caster, sample.color, (k == 0 ? length : span.step) * caster.density,
                        {sample.ticks, sample.node, tet, span.step, t});
            is_in_matter = k == visit.count - 1;
        }
    }
    return is_in_matter;
}

// The same for unlit samples of one level and one length, several at a time.
FN bool cast_plain(const Frame &frame, Caster &caster, const Span &span, const Visit &visit) {
    const f32 scale = scale_of(visit.node), length = span.step * caster.density;
    f32 last_alpha = 0.0f, batch = 0.0f;
    i32 left = visit.count;
    do {
        Vec4 colors[FETCHES] = {};
        f32 gains[FETCHES];
        for (i32 i = 0; i < FETCHES; ++i) {
            const Vec3 at = visit.within + span.stride * (batch + f32(i));
            if ((i == 0 || i < left) && (FILTERING_IS_CHEAP || is_marked(frame.pool, visit.node, at)))
                colors[i] = filter_color(frame.pool, visit.node, at);
            gains[i] = scale;
        }
        f32 most = 0.0f;
        for (const Vec4 &color : colors) most = greater(color.w, most);
        last_alpha = 0.0f;
        if (most > 0.0f) {
            if (length != 1.0f) {
                for (i32 i = 0; i < FETCHES; ++i) gains[i] *= gain_over(colors[i].w * scale, length);
            }
            for (i32 i = 0; i < FETCHES; ++i) {
                absorb_unit(frame, caster.light, colors[i], gains[i]);
                last_alpha = i == 0 || i < left ? colors[i].w : last_alpha;
            }
        }
        batch += f32(FETCHES);
        left -= FETCHES;
    } while ((left > 0) & !is_opaque(frame, caster.light));
    return last_alpha > 0.0f;
}

// Composites the first `count` samples of a span, a node at a time.
// Returns FAR, or the distance at which it met a missing node, which sets `fallback`.
FN f32 cast_span(const Frame &frame, Caster &caster, const Span &span, i32 count, u32 tet, Fallback &fallback) {
    f32 length = sample_length(caster.light, f32(span.first) * span.step, span.step);
    Visit visit;
    bool is_in_matter;
    i32 k = 0;
    do {
        visit = visit_from(frame, caster.cursor, span, k, count - k);
        is_in_matter = false;
        if (!is_blank(visit.node)) {
            if ((frame.march.goal == GOAL_UNLIT) & !span.detail.blends & (length == span.step)) {
                is_in_matter = cast_plain(frame, caster, span, visit);
            } else {
                visit.count = lesser(visit.count, i32(FULL_QUEUE));
                is_in_matter = cast_singly(frame, caster, span, visit, tet, length);
            }
        }
        make_room(frame, caster.ray, caster.parcels);
        length = span.step;
        k += visit.count;
    } while ((k < count) & !is_missing(visit.node) & !is_opaque(frame, caster.light));
    caster.light.reach = is_in_matter ? (f32(span.first + k) - 0.5f) * span.step : -FAR;
    if (!is_missing(visit.node)) return FAR;
    const f32 t = f32(span.first + visit.first) * span.step;
    fallback = fall_back(visit.node, span.guide, t, f32(span.first + k) * span.step);
    return t;
}

// Composites a segment that overlaps no other, between two distances.
FN void cast_alone(const Frame &frame, Caster &caster, const Segment &segment, u32 tet, f32 t, f32 end) {
    caster.cursor.tree = segment.matter.tree;
    caster.density = segment.matter.density;
    Fallback fallback;
    while ((t < end) & (segment.pace > 0.0f) & !is_opaque(frame, caster.light)) {
        const Detail detail = detail_at(MEDIUM, segment, fallback, t, end);
        const i32 power = step_power(frame, segment, detail, t), first = sample_at(frame, power, t);
        const i32 count = sample_at(frame, power, lesser(detail.until, end)) - first;
        f32 stop = FAR;
        if (count > 0)
            stop = cast_span(frame, caster, span_from(frame, segment, detail, power, first), count, tet, fallback);
        t = clamp(stop, t, detail.until);
    }
}
