// Takes a few samples of a medium in one brick, with all their fetches under way at once.
#pragma once

#include "march/span.cuh"

// Multiplies an opacity over one voxel edge to give that over `length` of them. For a faint one, rounding would lose
// more than taking it as linear does.
FN f32 gain_over(f32 alpha, f32 length) {
    const f32 opacity = 1.0f - exp2(length * fast_log2(max(1.0f - alpha, 1.0e-9f)));
    return alpha * length > 1.0e-3f ? fast_divide(opacity, alpha) : length;
}

// An opacity as an optical depth, over that opacity.
FN f32 depth_per_opacity(f32 alpha) {
    const f32 depth = -fast_log(max(1.0f - alpha, 1.0e-9f));
    return alpha > 1.0e-3f ? fast_divide(depth, alpha) : 1.0f + 0.5f * alpha;
}

// (1 − exp(−depth)) / depth, by a fit that is exact at 0 and gives every opacity to within 0.001.
template <class Real> FN Real opacity_per_depth(Real depth) {
    const Real rise = 1.0f + depth * (0.5f + depth * (0.210748f + depth * (-0.025821f + depth * 0.034248f)));
    return fast_divide(rise, 1.0f + depth * rise);
}

// Sample i is `colors[i]` times `gains[i]`: its opacity over the length that it stands for, and its colour times that.
template <i32 N, class Real = f32> struct Samples {
    Vec4Of<Real> colors[N];
    Real gains[N];
    // Each one's coordinate in the look's table, or 0 for colours.
    Real table_coords[N];
};

// That of the last of the first `count`. Selecting keeps the array in registers.
template <i32 N, class Real> FN Real last_coord(const Samples<N, Real> &samples, Real count) {
    Real table_coord = samples.table_coords[0];
    UNROLLED for (i32 i = 1; i < N; ++i) table_coord = f32(i) < count ? samples.table_coords[i] : table_coord;
    return table_coord;
}

// The share of its step that lies before a sample. A scalar's is integrated from the sample before.
FN f32 lag_of(bool is_scalar) { return is_scalar ? 1.0f : 0.5f; }

// The distance at which the step of a sample begins, by its number.
template <class Real> FN Real start_of(Real sample, Real step, bool is_scalar) {
    return (sample - lag_of(is_scalar)) * step;
}

// The length that the next sample stands for. Where the step has changed, it begins where the last one ended: at
// `covered`. A chain that has met no empty space since, and so has a `table_coord`, may also have crossed spans that
// were too short for a sample.
template <class Real> FN Real first_length(Real next, Real step, Real covered, Real table_coord, bool is_scalar) {
    const Real length = start_of(next, step, is_scalar) + step - covered;
    return ((table_coord != NO_VALUE) | (length <= 1.5f * step)) ? max(length, 0.0f) : step;
}

FN Vec3 position_in(const Visit &visit, const Span &span, f32 sample) { return visit.within + span.stride * sample; }

// `lengths` are those of the first sample and of the others, in voxel edges.
template <i32 N>
FN Samples<N> sample_colors(const Pool &pool, const Span &span, const Visit &visit, const f32 *lengths) {
    Samples<N> samples = {};
    const f32 scale = scale_of(visit.node);
    const Anchor first = anchor_at(pool, visit.node, visit.within);
    UNROLLED for (i32 i = 0; i < N; ++i) {
        const Anchor at = moved(first, span.stride, f32(i));
        if ((i == 0 || f32(i) < visit.count) && may_hold_matter(pool, at)) samples.colors[i] = filter_color(pool, at);
        samples.gains[i] = scale;
    }
    if ((lengths[0] != 1.0f) | (lengths[1] != 1.0f)) {
        UNROLLED for (i32 i = 0; i < N; ++i) {
            if (SKIPPING_PAYS && samples.colors[i].w == 0.0f) continue;
            samples.gains[i] *= gain_over(samples.colors[i].w * scale, lengths[i > 0]);
        }
    }
    return samples;
}

// Integrates the look from sample to sample, beginning at the coordinate `previous`. The texels' brick has values from
// `least` to `most`.
template <i32 N, class Real>
FN Samples<N, Real> classify(const TransferTable &table, const ScalarTexelOf<Real> *texels, Real least, Real most,
                             const Real *lengths, Real previous, f32 count) {
    Samples<N, Real> samples = {};
    const Real lowest = coord_of(table, least), extent = (most - least) * table.coords_a_value;
    UNROLLED for (i32 i = 0; i < N; ++i) samples.table_coords[i] = saturate(lowest + texels[i].share * extent);
    // A brick's range takes in a voxel all round, so after one that was skipped the first sample is clear.
    TableEntry<Real> from = entry_near(table, previous < 0.0f ? samples.table_coords[0] : previous, true);
    UNROLLED for (i32 i = 0; i < N; ++i) {
        if (SKIPPING_PAYS && f32(i) >= count) break;
        const TableEntry<Real> to = entry_near(table, samples.table_coords[i], i & 1);
        const Real gain = fast_divide(texels[i].coverage * lengths[i > 0], bins_between(from, to, i & 1));
        samples.colors[i] = to.integral - from.integral;
        samples.gains[i] = gain * opacity_per_depth(samples.colors[i].w * gain);
        from = to;
    }
    return samples;
}

// The value is filtered first, and classified after.
template <i32 N>
FN Samples<N> sample_scalars(const Pool &pool, const TransferTable &table, const Span &span, const Visit &visit,
                             const f32 *lengths, f32 previous) {
    ScalarTexel texels[N] = {};
    const Anchor first = anchor_at(pool, visit.node, visit.within);
    UNROLLED for (i32 i = 0; i < N; ++i) {
        if (i == 0 || f32(i) < visit.count) texels[i] = filter_scalar(pool, moved(first, span.stride, f32(i)));
    }
    return classify<N>(table, texels, visit.brick.range.min, visit.brick.range.max, lengths, previous, visit.count);
}

// A scalar that has colours of its own takes only its opacity from the look.
template <i32 N> FN void recolor(const Pool &pool, const Span &span, const Visit &visit, Samples<N> &samples) {
    const u32 slot = pool.color_slots[slot_of(visit.node)];
    UNROLLED for (i32 i = 0; i < N; ++i) {
        if (slot == NONE || f32(i) >= visit.count) break;
        const Vec4 color = filter_color(pool, moved(anchor_at(pool, slot, visit.within), span.stride, f32(i)));
        samples.colors[i].xyz = color.xyz * (samples.colors[i].w / max(color.w, 1.0e-6f));
    }
}

template <Variant variant> FN TransferTable table_of(const Frame &frame, const VolumeParams &volume) {
    return variant == GENERAL ? frame.pool.transfer_tables[volume.tree / 2] : frame.march.single_table;
}

// The samples of a visit, which has at most N. `table_coord` is that of the chain's sample before.
template <Variant variant, i32 N>
FN Samples<N> take_samples(const Frame &frame, const VolumeParams &volume, const Span &span, Visit &visit, f32 covered,
                           f32 table_coord) {
    visit.brick = load_aligned(&frame.pool.bricks[slot_of(visit.node)]);
    const f32 edges = frame.lens.step * volume.density;
    const f32 lengths[2] = {first_length(span.next, span.step, covered, table_coord, volume.is_scalar) * edges,
                            span.step * edges};
    if (!volume.is_scalar) return sample_colors<N>(frame.pool, span, visit, lengths);
    Samples<N> samples =
        sample_scalars<N>(frame.pool, table_of<variant>(frame, volume), span, visit, lengths, table_coord);
    if (variant == GENERAL) recolor(frame.pool, span, visit, samples);
    return samples;
}
