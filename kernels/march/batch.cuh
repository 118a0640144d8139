// Composites a few samples, front to back. What becomes of such a *batch* is up to an *accumulator*: a struct with
// `add(frame, ray, batch)` and three constants. `BATCH` is the most samples that it takes as one, `IS_SHADED` says that
// it lights them as one, and `IS_BRANCHLESS` that it also takes clear batches.
#pragma once

#include "march/samples.cuh"

// More samples a batch would cost registers, and leave more lanes idle.
constexpr i32 MAX_BATCH = 4;

// Where a batch lies among the voxels.
struct SampleSite {
    u32 tet, instance;
    // The brick, and the place in it, from 0 to 1.
    BrickInfo brick;
    Vec3 within;
    i32 level;
};

struct SampleBatch {
    // Its share of the pixel in w, and its unlit colour times that.
    Vec4 color;
    // The transmittance in front of it.
    f32 before;
    // The distances between which it lies, and of its middle, weighted by opacity.
    f32 from, to, middle;
    // Its middle in the brick, and a scalar's mean coordinate in the look's table.
    SampleSite site;
    f32 table_coord;
    // The distance between its samples.
    f32 step;
};

FN bool is_opaque(const Frame &frame, f32 transmittance) { return transmittance <= frame.march.min_transmittance; }

// The sums over the first `count` of some samples, each weighted by its share of the pixel.
template <class Real> struct SumsOf {
    Vec4Of<Real> color = {};
    Real number = {}, table_coord = {}, count = Real{} + 1.0f;
};
using Sums = SumsOf<f32>;

// It takes samples until the transmittance has fallen to `least`, without a branch.
template <i32 N, class Real>
FN SumsOf<Real> composite(const Samples<N, Real> &samples, Real least, Real &transmittance) {
    SumsOf<Real> sums;
    UNROLLED for (i32 i = 0; i < N; ++i) {
        Real gain = transmittance * samples.gains[i];
        if (i > 0) {
            gain = transmittance > least ? gain : 0.0f;
            sums.count = transmittance > least ? f32(i + 1) : sums.count;
        }
        const Real share = samples.colors[i].w * gain;
        sums.color = {sums.color.xyz + samples.colors[i].xyz * gain, sums.color.w + share};
        if (i > 0) sums.number += f32(i) * share;
        sums.table_coord += samples.table_coords[i] * share;
        transmittance -= share;
    }
    return sums;
}

// Where a step is wider than this many pixels, the borders of shaded batches would show as terraces. So there a batch
// ends once it has this share of its pixel. It does in a crowd too, where it would else depend on where others cut it.
constexpr f32 NEAR_STEP_PIXELS = 2.0f, NEAR_BATCH_SHARE = 0.02f;

template <class Real> FN auto is_near(const Lens &lens, Real distance, Real step) {
    return step * lens.step > NEAR_STEP_PIXELS * pixel_width(lens, distance * lens.step);
}

// Composites the samples of a visit, or the first few, and hands them to an accumulator. Returns their number.
template <Variant variant, i32 N, class Accumulator>
FN f32 accumulate(const Frame &frame, const Ray &ray, const Samples<N> &samples, const Span &span, const Visit &visit,
                  u32 tet, bool is_scalar, f32 &transmittance, Accumulator &accumulator) {
    const f32 before = transmittance, from = start_of(span.next, span.step, is_scalar);
    constexpr bool may_end_early = Accumulator::IS_SHADED && N > 1;
    const bool is_crowd = variant == GENERAL && frame.march.is_instanced && !is_scalar;
    const bool ends_early = may_end_early && (is_crowd || is_near(frame.lens, from, span.step));
    const f32 least = frame.march.min_transmittance;
    const Sums sums = composite(samples, ends_early ? max(before - NEAR_BATCH_SHARE, least) : least, transmittance);
    const f32 count = may_end_early ? min(sums.count, visit.count) : visit.count;
    if (Accumulator::IS_BRANCHLESS || sums.color.w > 0.0f) {
        // A scalar's sample stands for the step before it, whose middle may lie in another brick.
        const f32 inverse = 1.0f / sums.color.w, middle = sums.number * inverse + (0.5f - lag_of(is_scalar));
        const SampleSite site = {tet, span.instance, visit.brick, saturate(position_in(visit, span, middle)),
                                 span.level};
        const SampleBatch batch = {sums.color,
                                   before,
                                   from,
                                   from + count * span.step,
                                   (span.next + middle) * span.step,
                                   site,
                                   sums.table_coord * inverse,
                                   span.step};
        accumulator.add(frame, ray, batch);
    }
    return count;
}
