// The greatest value along a ray, and the sum of the values. This kernel takes the place of the medium's.
//
// The host makes each volume a scalar, with a look whose extinction is in proportion to the value above the window's
// low end. So the sum is the ray's optical depth.
#pragma once

#include "shade/passes.cuh"

// Darker greys are translucent, so that a projection has a soft outline.
constexpr f32 OPAQUE_GREY = 1.0f / 16;

// The accumulator of the greatest value, as a share of its window.
struct Maximum {
    static constexpr i32 BATCH = 1;
    static constexpr bool IS_SHADED = false, IS_BRANCHLESS = false;
    f32 share = 0.0f;

    FN void add(const Frame &frame, const Ray &, const SampleBatch &batch) {
        const TransferTable table = table_of<GENERAL>(frame, volume_of(frame, batch.site.instance));
        share = max(fast_divide(batch.table_coord - table.clear_coord, table.relief), share);
    }
};

FN void project(const Frame &frame, u32 column, u32 row) {
    Maximum maximum;
    const f32 transmittance = trace_medium<GENERAL>(frame, column, row, sorted_fragments(frame, column, row), maximum);
    const f32 sum = -fast_log(max(transmittance, 1.0e-9f)) * (1.0f / f32(XRAY_DEPTH));
    // The grey is an sRGB one, so that a screen shows the values evenly.
    const f32 grey = saturate(frame.march.goal == GOAL_MIP ? maximum.share : sum);
    const f32 alpha = saturate(grey / OPAQUE_GREY);
    lay_over_surface(frame, target_index(frame, column, row), splat(linear_from_srgb(grey)), 1.0f - alpha);
}
