// The march through a medium. This is where a frame spends its time.
//
// It is one flat loop, as nested ones leave half a warp waiting: each turn may cross into a tetrahedron, and then
// visits one node and takes a batch of samples there. A ray follows one chain at a time. It runs ahead through empty
// space, where order does not matter, and gives way if it finds matter beyond the start of another chain.
#pragma once

#include "march/cubes.cuh"
#include "march/overlap.cuh"

// The chain that a ray is following.
struct Chain {
    u32 fragment = NONE;
    Walk walk;
    Span span;
    // Of its last sample in the look's table, or 0 for colours. Empty space makes it forget.
    f32 table_coord = NO_VALUE;
};

// Gives the chain its next span: in the same tetrahedron, the one behind, or the next chain. False if there is none.
template <Variant variant> FN bool next_span(const Frame &frame, const Ray &ray, MediumRay &at, Chain &chain) {
    f32 t = chain.span.end;
    u32 tet = t < chain.walk.exit ? chain.walk.tet : chain.walk.beyond;
    if (tet == NONE) {
        if (!(at.limit < at.stop)) return false;
        chain.fragment = at.waiting;
        const Fragment fragment = resume(frame, at);
        // In the `full` pipeline, a chain goes on where the last one ended.
        chain.table_coord = fragment.entry == t ? chain.table_coord : fragment.table_coord;
        tet = fragment.tet & ~IN_MATTER;
        t = fragment.entry;
    }
    const Walk walk = walk_into(frame, ray, tet, t);
    const Segment segment = segment_in<variant>(frame, ray, tet);
    chain.walk = {tet, walk.exit < at.stop ? walk.beyond : NONE, min(walk.exit, at.stop)};
    // A span lies wholly before the next chain, or wholly beyond its start.
    f32 end = t < at.limit ? min(at.limit, chain.walk.exit) : chain.walk.exit;
    if (has_cuts<variant>(frame)) {
        const Interval shown = uncut_within(frame, segment, t, end);
        if (shown.entry > t) {
            // The first sample stands for all from the plane on.
            chain.table_coord = NO_VALUE;
            at.covered = shown.entry < min(at.limit, end) ? shown.entry : at.covered;
        }
        t = shown.entry, end = shown.exit;
    }
    const Detail detail = medium_detail<variant>(frame, ray, at, segment, t, end);
    chain.span = span_of(segment, detail, step_for(segment, detail), t);
    enter(at.cursor, segment.volume, MEDIUM);
    return true;
}

// Moves a ray past the samples that it has taken.
FN void pass_samples(MediumRay &at, Span &span, Visit &visit, f32 count, bool is_scalar) {
    span.next += count;
    at.covered = start_of(span.next, span.step, is_scalar);
    visit.within = position_in(visit, span, count);
}

template <Variant variant, class Accumulator>
FN void sample_node(const Frame &frame, const Ray &ray, MediumRay &at, Chain &chain, Visit visit,
                    Accumulator &accumulator) {
    constexpr i32 N = Accumulator::BATCH;
    const VolumeParams volume = volume_of<variant>(frame, chain.span.instance);
    f32 left = visit.count;
    do {
        visit.count = min(left, f32(N));
        const Samples<N> samples =
            take_samples<variant, N>(frame, volume, chain.span, visit, at.covered, chain.table_coord);
        visit.count = accumulate<variant>(frame, ray, samples, chain.span, visit, chain.walk.tet, volume.is_scalar,
                                          at.transmittance, accumulator);
        chain.table_coord = last_coord(samples, visit.count);
        pass_samples(at, chain.span, visit, visit.count, volume.is_scalar);
        left -= visit.count;
    } while (SKIPPING_PAYS && left > 0.0f && !is_opaque(frame, at.transmittance));
}

// Visits the node of a span's next sample. `on_matter(visit)` deals with a brick, and `on_conflict()` with matter
// beyond the start of another chain.
template <Variant variant, class Matter, class Conflict>
FN void visit_node(const Frame &frame, MediumRay &at, Chain &chain, Matter on_matter, Conflict on_conflict) {
    Span &span = chain.span;
    Visit visit = visit_next(frame, at.cursor, span);
    const f32 clear =
        heeds_cells<variant>(frame, at.cursor, visit) ? clear_samples<MAX_BATCH>(frame.pool, span, visit) : 0.0f;
    if (clear > 0.0f) visit = {NODE_EMPTY, {}, clear};
    if (!is_blank_or_missing(visit.node) & (span.next * span.step < at.limit)) {
        on_matter(visit);
    } else if (is_blank_or_missing(visit.node) & !is_missing(visit.node)) {
        // Empty space.
        span.next += visit.count;
        chain.table_coord = NO_VALUE;
    } else if (is_missing(visit.node)) {
        // A brick that is not loaded: its parent's level stands in.
        fall_back(span, visit, false);
    } else {
        on_conflict();
    }
}

// Follows chains one at a time, to the ray's end. When one finds matter beyond the start of another, `on_conflict()`
// deals with that, and tells whether to go on.
template <Variant variant, class Accumulator, class Conflict>
FN void march_until_conflict(const Frame &frame, const Ray &ray, MediumRay &at, Chain &chain, Accumulator &accumulator,
                             Conflict on_conflict) {
    bool goes_on = true;
    const auto on_matter = [&](const Visit &visit) {
        sample_node<variant>(frame, ray, at, chain, visit, accumulator);
        goes_on = !is_opaque(frame, at.transmittance);
    };
    do {
        if (chain.span.next >= chain.span.last) goes_on = next_span<variant>(frame, ray, at, chain);
        if (chain.span.next < chain.span.last)
            visit_node<variant>(frame, at, chain, on_matter, [&] { goes_on = on_conflict(); });
    } while (goes_on);
}

// Makes a chain wait that has found matter beyond the start of another. It overlaps one that has matter at the same
// distance: of all those, the first in the list's order sets the step. If it has passed a crowd, that is sampled side
// by side up to here, and does not run ahead chain by chain.
template <Variant variant> FN Overlap give_way(const Frame &frame, MediumRay &at, Chain &chain) {
    Span &span = chain.span;
    const Fragment progress = {span.next * span.step, chain.walk.tet | IN_MATTER, NONE, chain.table_coord};
    const u32 passed = suspend(frame, at, chain.fragment, progress);
    span.last = span.next;
    span.end = FAR;
    chain.walk.beyond = NONE;
    const bool is_crowded = variant == GENERAL && passed > CROWD;
    return {passed == 0 || is_crowded ? span.step : 0.0f, is_crowded ? progress.entry : -FAR};
}

// Follows any chains to the ray's end. It may begin with an overlap.
template <Variant variant, class Accumulator>
FN void march_chains(const Frame &frame, const Ray &ray, MediumRay &at, Overlap overlap, Accumulator &accumulator) {
    do {
        if (overlap.step > 0.0f) march_overlap<variant>(frame, ray, at, overlap, accumulator);
        overlap = {};
        if (is_opaque(frame, at.transmittance)) return;
        Chain chain = {};
        march_until_conflict<variant>(frame, ray, at, chain, accumulator, [&] {
            overlap = give_way<variant>(frame, at, chain);
            return overlap.step == 0.0f;
        });
    } while (overlap.step > 0.0f);
}

// The same. Most rays never give way, so they get a copy of the loop that need not share its registers.
template <Variant variant, class Accumulator>
FN void march_fast_path(const Frame &frame, const Ray &ray, MediumRay &at, Accumulator &accumulator) {
    Chain chain = {};
    march_until_conflict<variant>(frame, ray, at, chain, accumulator, [] { return false; });
    // Only a conflict leaves a ray with light and with samples to take.
    if (is_opaque(frame, at.transmittance) || chain.span.next >= chain.span.last) return;
    const Overlap overlap = give_way<variant>(frame, at, chain);
    MediumRay rest = detached(at);
    Accumulator gathered = detached(accumulator);
    march_chains<variant>(frame, detached(ray), rest, overlap, gathered);
    at = detached(rest);
    accumulator = detached(gathered);
}

// `first` is the head of the pixel's sorted list, which the march uses up.
template <Variant variant>
FN MediumRay begin_medium(const Frame &frame, const Ray &ray, u32 first, f32 stop, f32 bias) {
    MediumRay at = {NONE, FAR, min(stop, end_of(frame, ray)), bias, {MEDIUM, variant == SINGLE_SCALARS}};
    set_waiting(frame, at, first);
    return at;
}

// Returns the transmittance.
FN f32 end_medium(const Frame &frame, const MediumRay &at) {
    count_ancestor_ray(frame, at.cursor);
    return max(at.transmittance, 0.0f);
}

// Hands an accumulator the medium along a ray up to distance `stop`, and returns the transmittance there.
template <Variant variant, class Accumulator>
FN f32 march_medium(const Frame &frame, const Ray &ray, u32 first, f32 stop, f32 bias, Accumulator &accumulator) {
    MediumRay at = begin_medium<variant>(frame, ray, first, stop, bias);
    if (variant == GENERAL && frame.march.has_cubic_media) {
        march_cubes(frame, ray, at, accumulator);
    } else if (variant != GENERAL && !SKIPPING_PAYS) {
        march_fast_path<variant>(frame, ray, at, accumulator);
    } else {
        march_chains<variant>(frame, ray, at, {}, accumulator);
    }
    return end_medium(frame, at);
}
