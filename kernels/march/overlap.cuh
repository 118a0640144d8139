// The rare case of the march: several chains have matter at the same distance, and are sampled side by side.
#pragma once

#include "march/chains.cuh"
#include "march/cut.cuh"

template <Variant variant>
FN Detail medium_detail(const Frame &frame, const Ray &ray, const MediumRay &at, const Segment &segment, f32 t,
                        f32 end) {
    if (frame.march.medium_level != NONE) return {i32(frame.march.medium_level), end};
    const f32 scale = footprint_scale(frame, segment) * frame.march.medium_coarsening;
    return detail_at(frame.lens, ray, segment.volume, scale, at.bias, t, end);
}

// Where chains are to be sampled side by side.
struct Overlap {
    // The distance between the first samples; 0 if there is no overlap.
    f32 step = 0.0f;
    // It lasts at least to this distance.
    f32 until = -FAR;
};

// Starts at the chains that wait first. It goes on at the finest of their steps, until fewer than two are in bricks
// with matter.
template <Variant variant, class Accumulator>
FN void march_overlap(const Frame &frame, const Ray &ray, MediumRay &at, Overlap overlap, Accumulator &accumulator) {
    // A scalar must know its last sample before the others have had their say, so it takes one at a time.
    // So does a lit ray, for which more would take registers from the usual loop.
    constexpr i32 N = variant == SINGLE_COLORS && !Accumulator::IS_SHADED ? MAX_BATCH : 1;
    u32 active = NONE, in_matter = 2;
    f32 now = at.limit, step = overlap.step;
    for (f32 t = ceil(now * inverse_power(step)) * step;
         ((in_matter > 1) | (t <= overlap.until)) & (t < at.stop) & !is_opaque(frame, at.transmittance);) {
        activate<variant>(frame, at, active, t);
        f32 count = min(f32(N), ceil((min(at.limit, at.stop) - t) * inverse_power(step))), finest = FAR;
        Mixture<N> mixture;
        // The most opaque chain stands for all, where the light asks for a gradient.
        struct {
            Span span = {};
            Visit visit = {};
            u32 tet = 0;
            f32 opacity = 0.0f, table_coord = 0.0f;
            bool is_scalar = false;
        } densest;
        in_matter = 0;
        for_each_active(frame, ray, active, t, [&](const Walk &walk, Fragment &fragment) {
            const Segment segment = segment_in<variant>(frame, ray, walk.tet);
            const Detail detail = medium_detail<variant>(frame, ray, at, segment, t, min(walk.exit, at.stop));
            Span span = span_of(segment, detail, step, t);
            Visit visit = {NODE_EMPTY, {}, 1.0f};
            enter(at.cursor, segment.volume, MEDIUM);
            const bool is_cut = has_cuts<variant>(frame) && uncut_within(frame, segment, t, FAR).entry > t;
            for (bool is_due = span.next < span.last && !is_cut; is_due;) {
                visit = visit_next(frame, at.cursor, span);
                is_due = is_missing(visit.node);
                if (is_due) fall_back(span, visit, true);
            }
            if (N == 1 && heeds_cells<variant>(frame, at.cursor, visit) &&
                clear_samples<1>(frame.pool, span, visit) > 0.0f)
                visit.node = NODE_EMPTY;
            visit.count = count = min(max(visit.count, 1.0f), count);
            if (is_blank_or_missing(visit.node)) {
                fragment.table_coord = NO_VALUE;
                return;
            }

            const Samples<N> samples =
                take_samples<variant, N>(frame, segment.volume, span, visit, at.covered, fragment.table_coord);
            fragment.table_coord = last_coord(samples, count);
            mixture.add(samples, walk.tet, segment.instance, 1.0f);
            finest = min(step_for(segment, detail), finest);
            ++in_matter;
            f32 opacity = 0.0f;
            UNROLLED for (i32 i = 0; i < N; ++i) opacity = max(samples.colors[i].w * samples.gains[i], opacity);
            if (opacity > densest.opacity)
                densest = {span, visit, walk.tet, opacity, fragment.table_coord, segment.volume.is_scalar != 0};
        });
        if (densest.opacity > 0.0f) {
            Samples<N> samples = mixture.samples(count, 1.0f);
            samples.table_coords[0] = densest.table_coord;
            densest.visit.count = count;
            accumulate<variant>(frame, ray, samples, densest.span, densest.visit, densest.tet, densest.is_scalar,
                                at.transmittance, accumulator);
        }
        at.covered = t + (count - lag_of(at.cursor.is_scalar)) * step;
        now = t + (count - 1.0f) * step + min(finest, step);
        step = in_matter > 0 ? finest : step;
        t = ceil(now * inverse_power(step)) * step;
    }
    activate<variant>(frame, at, active, now);
    deactivate(frame, at, active, now);
}
