// The second pass of stage `march`: the medium in front of a pixel's surface.
//
// Each fragment begins a *chain* of segments. A sweep along the ray moves fragments from the sorted list to
// a list of active chains, and keeps each chain's progress in its fragment, so any number may overlap.
#pragma once

#include "abuffer.cuh"
#include "cast.cuh"

struct Sweep {
    // The heads of the two lists.
    u32 waiting, active;
    f32 t;
};

// The active chains are kept in the order of their instances.
FN void activate(const Frame &frame, Sweep &sweep, u32 begun) {
    Fragment *all = frame.abuffer.fragments;
    const u32 instance = instance_of(frame, all[begun].tet);
    u32 before = NONE, after = sweep.active;
    while (frame.march.crowded && after != NONE && instance_of(frame, all[after].tet) < instance) {
        before = after;
        after = all[after].next;
    }
    all[begun].next = after;
    if (before == NONE) {
        sweep.active = begun;
    } else {
        all[before].next = begun;
    }
}

// Activates the chains that have begun, walks each up to the sweep, and drops those that have ended.
// Returns where the first of their segments ends.
FN f32 catch_up(const Frame &frame, const Ray &ray, Sweep &sweep) {
    Fragment *all = frame.abuffer.fragments;
    if (sweep.active == NONE) sweep.t = greater(all[sweep.waiting].entry, sweep.t);
    while (sweep.waiting != NONE && all[sweep.waiting].entry <= sweep.t) {
        const u32 begun = sweep.waiting;
        sweep.waiting = all[begun].next;
        activate(frame, sweep, begun);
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
FN void follow_alone(const Frame &frame, Caster &caster, Sweep &sweep, f32 limit) {
    Fragment fragment = frame.abuffer.fragments[sweep.active];
    Segment segment = segment_of(frame, caster.ray, fragment, sweep.active);
    bool goes_on;
    do {
        const f32 end = lesser(fragment.exit, limit);
        cast_alone(frame, caster, segment, fragment.tet, sweep.t, end);
        sweep.t = end;
        goes_on = (end < limit) & (fragment.beyond != NONE) & !is_opaque(frame, caster.light);
        if (goes_on) segment = next_segment(frame, caster.ray, fragment, sweep.active);
    } while (goes_on);
    if (sweep.t < limit) {
        sweep.active = NONE;
    } else {
        frame.abuffer.fragments[sweep.active] = fragment;
    }
}

// With more chains than this, most segments hold no sample, and stopping at each would take quadratic time.
constexpr u32 MANY_CHAINS = 16;

// What the active segments have in common. Flat ones do not count.
struct Overlap {
    // The power of the finest of their steps.
    i32 power = 64;
    // Where a level of detail may change.
    f32 until = FAR;
    u32 chains = 0;
};

FN Overlap overlap_at(const Frame &frame, const Ray &ray, const Sweep &sweep) {
    Overlap overlap;
    for (u32 index = sweep.active; index != NONE; index = frame.abuffer.fragments[index].next) {
        const Segment segment = segment_of(frame, ray, frame.abuffer.fragments[index], index);
        if (!(segment.pace > 0.0f)) continue;
        const Detail detail = detail_at(MEDIUM, segment, {}, sweep.t);
        overlap = {lesser(step_power(frame, segment, detail, sweep.t), overlap.power),
                   lesser(detail.until, overlap.until), overlap.chains + 1};
    }
    return overlap;
}

// Mixes what the active segments hold at one place. Within an instance the most opaque wins, or the lower tetrahedron.
// `probe(segment)` gives something with a premultiplied `color`, and `color_of(that, tet)` the colour to mix.
template <class Found, class Probe, class ColorOf>
FN Mixture mix_active(const Frame &frame, const Ray &ray, const Sweep &sweep, Probe probe, ColorOf color_of) {
    const Fragment *all = frame.abuffer.fragments;
    Mixture mixture;
    for (u32 index = sweep.active; index != NONE;) {
        const u32 instance = instance_of(frame, all[index].tet);
        Found best = {};
        u32 tet = NONE;
        do {
            const Fragment fragment = all[index];
            const Segment segment = segment_of(frame, ray, fragment, index);
            const Found found = segment.pace > 0.0f ? probe(segment) : Found{};
            if (found.color.w > best.color.w || (found.color.w == best.color.w && fragment.tet < tet)) {
                best = found;
                tet = fragment.tet;
            }
            index = fragment.next;
        } while (index != NONE && instance_of(frame, all[index].tet) == instance);
        if (best.color.w > 0.0f) add(mixture, color_of(best, tet), matter_of(frame, frame.geometry.tets[tet]).density);
    }
    return mixture;
}

// Composites overlapping segments up to `end` at most.
FN void cast_together(const Frame &frame, Caster &caster, Sweep &sweep, f32 end) {
    Light &light = caster.light;
    const Overlap overlap = overlap_at(frame, caster.ray, sweep);
    end = lesser(overlap.until, end);
    const f32 step = frame.march.step * two_to(overlap.power);
    const i32 first = sample_at(frame, overlap.power, sweep.t),
              last = overlap.chains ? sample_at(frame, overlap.power, end) : first;
    for (i32 n = first; (n < last) & !is_opaque(frame, light);) {
        const f32 t = f32(n) * step;
        i32 advance = 1 << 30;
        const auto probe = [&](const Segment &segment) {
            const Sample sample = sample_once(frame, caster.cursor, segment, sweep.t, overlap.power, n);
            advance = lesser(sample.advance, advance);
            return sample;
        };
        Witness densest = {};
        f32 most = 0.0f;
        const Mixture mixture = mix_active<Sample>(frame, caster.ray, sweep, probe, [&](const Sample &sample, u32 tet) {
            if (sample.color.w > most) densest = {sample.ticks, sample.node, tet, step, t};
            most = greater(sample.color.w, most);
            return sample.color;
        });
        if (mixture.depth > 0.0f) take_sample(frame, caster, mixture, sample_length(light, t, step), densest);
        make_room(frame, caster.ray, caster.parcels);
        light.reach = mixture.depth > 0.0f ? t + 0.5f * step : -FAR;
        n += advance;
    }
    sweep.t = overlap.chains > MANY_CHAINS ? greater((f32(last) - 0.0625f) * step, end) : end;
}

FN void sweep_chains(const Frame &frame, Caster &caster, u32 first, f32 surface) {
    const Fragment *all = frame.abuffer.fragments;
    Sweep sweep = {first, NONE, -FAR};
    do {
        const f32 reached = sweep.t, first_exit = catch_up(frame, caster.ray, sweep);
        if (sweep.t > reached) caster.light.reach = -FAR;
        if ((sweep.active != NONE) & (sweep.t < surface)) {
            const f32 limit = sweep.waiting == NONE ? surface : lesser(all[sweep.waiting].entry, surface);
            if (all[sweep.active].next == NONE) {
                follow_alone(frame, caster, sweep, limit);
            } else {
                cast_together(frame, caster, sweep, lesser(first_exit, limit));
            }
        }
    } while (((sweep.active & sweep.waiting) != NONE) & (sweep.t < surface) & !is_opaque(frame, caster.light));
    finish(frame, caster.ray, caster.parcels, caster.light);
}

template <void (*sweep)(const Frame &, Caster &, u32, f32)>
FN void march_medium(const Frame &frame, u32 column, u32 row) {
    const u32 own = window_index(frame.lens, column, row), pixel = picture_index(frame.lens, column, row);
    const bool behind = frame.march.behind_surface;
    const u32 first = behind ? frame.abuffer.heads[own] : sort_fragments(frame, own);
    Parcel queue[2 * FULL_QUEUE + 1];
    Caster caster = {{}, {MEDIUM}, {}, {queue}};
    if (first != NONE) {
        caster.ray = pixel_ray(frame.lens, column, row);
        caster.knots = frame.lighting.knots + (frame.march.goal == GOAL_SHADOW ? u64(pixel) * HAZE_KNOTS : 0);
        sweep(frame, caster, first, behind ? frame.march.depth[pixel] : FAR);
        count_ancestor_ray(frame, caster.cursor);
    }
    const Light &light = caster.light;
    if (frame.march.goal == GOAL_SHADOW) {
        frame.lighting.haze[pixel] = caster.haze;
    } else if (!behind || light.transmittance < 1.0f) {
        const Vec4 back = behind ? frame.march.color[pixel] : Vec4{};
        frame.march.color[pixel] = {light.color + back.xyz * light.transmittance,
                                    1.0f - light.transmittance * (1.0f - back.w)};
    }
}
