// The second pass of stage `march`: the medium in front of a pixel's surface.
//
// Each fragment begins a *chain* of segments. A sweep along the ray moves fragments from the sorted list to
// a list of active chains, and keeps each chain's progress in its fragment, so any number may overlap.
#pragma once

#include "abuffer.cuh"
#include "medium.cuh"

struct Sweep {
    // The heads of the two lists.
    u32 waiting, active;
    f32 t;
};

// Activates the chains that have begun, walks each up to the sweep, and drops those that have ended.
// Returns where the first of their segments ends.
FN f32 catch_up(const Frame &frame, const Ray &ray, Sweep &sweep) {
    Fragment *all = frame.abuffer.fragments;
    if (sweep.active == NONE) sweep.t = greater(all[sweep.waiting].entry, sweep.t);
    while (sweep.waiting != NONE && all[sweep.waiting].entry <= sweep.t) {
        const u32 begun = sweep.waiting;
        sweep.waiting = all[begun].next;
        all[begun].next = sweep.active;
        sweep.active = begun;
    }
    f32 first_exit = FAR;
    for (u32 index = sweep.active, previous = NONE; index != NONE;) {
        Fragment fragment = all[index];
        if (fragment.exit <= sweep.t) {
            while (fragment.exit <= sweep.t && walk_on(frame, ray, fragment)) continue;
            all[index] = fragment;
        }
        if (fragment.exit > sweep.t) {
            first_exit = lesser(fragment.exit, first_exit);
            previous = index;
        } else if (previous == NONE) {
            sweep.active = fragment.next;
        } else {
            all[previous].next = fragment.next;
        }
        index = fragment.next;
    }
    return first_exit;
}

// The common case: follows the one active chain to its end, or to `limit`.
template <bool lit>
FN void follow_alone(const Frame &frame, const Ray &ray, Cursor &cursor, Sweep &sweep, f32 limit, Light &light) {
    Fragment fragment = frame.abuffer.fragments[sweep.active];
    do {
        const f32 end = lesser(fragment.exit, limit);
        cast_alone<lit>(frame, ray, cursor, fragment, sweep.active, sweep.t, end, light);
        sweep.t = end;
        if (is_opaque(frame, light)) return;
        if (fragment.exit >= limit) {
            frame.abuffer.fragments[sweep.active] = fragment;
            return;
        }
    } while (walk_on(frame, ray, fragment));
    sweep.active = NONE;
}

// With more chains than this, most segments hold no sample, and stopping at each would take quadratic time.
constexpr u32 CROWD = 16;

// What the active segments have in common.
struct Overlap {
    // The finest of their steps; FAR if all are flat.
    f32 step = FAR;
    // Where a level of detail may change.
    f32 until = FAR;
    u32 chains = 0;
};

FN Overlap overlap_at(const Frame &frame, const Ray &ray, const Sweep &sweep) {
    Overlap overlap;
    for (u32 index = sweep.active; index != NONE; index = frame.abuffer.fragments[index].next) {
        const Segment segment = segment_of(frame, ray, frame.abuffer.fragments[index], index);
        if (!(segment.speed > 0.0f)) continue;
        const Span span = span_at(frame, segment, {}, sweep.t);
        overlap = {lesser(span.step, overlap.step), lesser(span.detail.until, overlap.until), overlap.chains + 1};
    }
    return overlap;
}

// Composites overlapping segments up to `end` at most. The most opaque wins a sample, and the lower index a tie.
template <bool lit>
FN void cast_together(const Frame &frame, const Ray &ray, Cursor &cursor, Sweep &sweep, f32 end, Light &light) {
    const Overlap overlap = overlap_at(frame, ray, sweep);
    end = lesser(overlap.until, end);
    const f32 step = overlap.step, rate = overlap.chains > 0 ? 1.0f / step : 0.0f;
    const i32 last = ceil_to_int(end * rate);
    for (i32 n = ceil_to_int(sweep.t * rate); n < last && !is_opaque(frame, light);) {
        Sample best = {};
        u32 best_tet = NONE;
        f32 clear_until = end;
        for (u32 index = sweep.active; index != NONE;) {
            const Fragment fragment = frame.abuffer.fragments[index];
            const Segment segment = segment_of(frame, ray, fragment, index);
            index = fragment.next;
            if (!(segment.speed > 0.0f)) continue;
            const Sample sample = sample_or_ancestor(frame, cursor, segment, sweep.t, f32(n) * step);
            clear_until = lesser(sample.clear_until, clear_until);
            if (sample.color.w > best.color.w || (sample.color.w == best.color.w && fragment.tet < best_tet)) {
                best = sample;
                best_tet = fragment.tet;
            }
        }
        if (best.color.w <= 0.0f) light.last_step = 0.0f;
        if (best.color.w > 0.0f)
            absorb(light, lit ? lit_sample(frame, ray, best_tet, best) : best.color, f32(n) * step, step);
        n = greater(n + 1, ceil_to_int(clear_until * rate));
    }
    sweep.t = overlap.chains > CROWD ? greater((f32(last) - 0.0625f) * step, end) : end;
}

template <bool lit> FN Light sweep_chains(const Frame &frame, const Ray &ray, u32 first, f32 surface) {
    const Fragment *all = frame.abuffer.fragments;
    u32 path[MAX_LEVELS];
    Cursor cursor = root_cursor(frame.pool, MEDIUM, path);
    Light light;
    for (Sweep sweep = {first, NONE, -FAR}; (sweep.active & sweep.waiting) != NONE && !is_opaque(frame, light);) {
        const f32 reached = sweep.t, first_exit = catch_up(frame, ray, sweep);
        if (sweep.t > reached) light.last_step = 0.0f;
        if (!(sweep.t < surface)) break;
        if (sweep.active == NONE) continue;
        const f32 limit = sweep.waiting == NONE ? surface : lesser(all[sweep.waiting].entry, surface);
        if (all[sweep.active].next == NONE) {
            follow_alone<lit>(frame, ray, cursor, sweep, limit, light);
        } else {
            cast_together<lit>(frame, ray, cursor, sweep, lesser(first_exit, limit), light);
        }
    }
    count_ancestor_ray(frame, cursor);
    return light;
}

template <bool lit> FN void march_medium(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = window_index(frame.lens, column, row);
    const bool behind = frame.march.behind_surface;
    const u32 first = behind ? frame.abuffer.heads[pixel] : sort_fragments(frame.abuffer, pixel);
    Light light;
    if (first != NONE) {
        light = sweep_chains<lit>(frame, pixel_ray(frame.lens, column, row), first,
                                  behind ? frame.march.depth[pixel] : FAR);
    }
    Vec4 &color = frame.march.color[u64(row) * frame.lens.width + column];
    const Vec4 back = behind ? color : Vec4{};
    color = {light.color + back.xyz * light.transmittance, 1.0f - light.transmittance * (1.0f - back.w)};
}
