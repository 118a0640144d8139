// Samples a medium along one segment.
//
// Samples lie at whole multiples of a step along the world ray, so cutting a ray into segments moves
// none. Steps differ by powers of two, so overlapping segments share their samples.
#pragma once

#include "segment.cuh"
#include "shade.cuh"

// A step may be this much longer than asked for, so that the rest pose does not sit on a threshold.
constexpr f32 STEP_SLACK = 1.3f;
// A squeeze or a stretch changes the step by at most this power of two.
constexpr i32 MAX_STEP_SHIFT = 3;

// A stretch of a segment with one level of detail and one step.
struct Span {
    Detail detail;
    // In the grid space of the coarsest level that has a share, which holds all the matter of the finer.
    Line line;
    f32 step;
};

FN Span span_at(const Frame &frame, const Segment &segment, Fallback fallback, f32 t) {
    const Detail detail = detail_at(frame, segment, fallback, t);
    const i32 shift = clamp(floor_log2(STEP_SLACK / segment.speed), -MAX_STEP_SHIFT, MAX_STEP_SHIFT);
    // A step that floats cannot tell from t would never get anywhere.
    const i32 least = floor_log2(absolute(t) / frame.march.step) - 21;
    return {detail, line_at(segment, detail.level + detail.blends),
            frame.march.step * two_to(greater(detail.level + shift, least))};
}

struct Sample {
    // Premultiplied, with the opacity over one unit of distance.
    Vec4 color;
    // There is nothing before this distance.
    f32 clear_until;
    Probe found;
    Vec3 in_brick;
};

FN Sample sample_medium(const Frame &frame, Cursor &cursor, const Segment &segment, const Span &span, f32 t) {
    const Vec3 point = position_at(span.line, t);
    const Int3 cell = floor_to_int(point);
    const Probe here = probe(frame, cursor, cell, span.detail.level + span.detail.blends);
    Sample sample = {{}, t, here, in_brick(point, cell)};
    if (here.clear_bits > 0) {
        sample.clear_until = least_part(cell_exits(span.line, last_cell(span.line, cell, here.clear_bits)));
    } else if (here.clear_bits < 0) {
        sample.color = filter_color(frame.pool, slot_of(here.node), sample.in_brick) * scale_of(here.node);
        if (span.detail.blends) {
            const Vec4 fine = sample_color(frame, cursor, point * 2.0f - splat(0.5f), span.detail.level);
            sample.color = mix(fine, sample.color, coarse_share(footprint_at(frame, segment, t), span.detail.level));
        }
    }
    return sample;
}

FN Fallback fall_back(const Span &span, const Sample &missing, f32 t) {
    return fall_back(missing.found, span.detail.level + span.detail.blends, t, missing.clear_until);
}

// A sample under the lights. Its gradient is that of its own cell, which needs no other brick.
FN Vec4 lit_sample(const Frame &frame, const Ray &ray, u32 tet, const Sample &sample) {
    const Vec3 at = sample.in_brick, low = to_float(floor_to_int(at));
    const auto alpha = [&](f32 x, f32 y, f32 z) {
        return filter_alpha(frame.pool, slot_of(sample.found.node), {x, y, z});
    };
    const f32 left = alpha(low.x, at.y, at.z);
    const Vec3 gradient = {alpha(low.x + 1.0f, at.y, at.z) - left,
                           alpha(at.x, low.y + 1.0f, at.z) - alpha(at.x, low.y, at.z),
                           alpha(at.x, at.y, low.z + 1.0f) - alpha(at.x, at.y, low.z)};
    const f32 steepness = length(gradient) / greater(left + gradient.x * (at.x - low.x), 1.0e-3f);
    const Vec3 normal = normalized(pull_gradient(frame.cage.tets[tet].voxel_from_view, gradient));
    const Vec3 albedo = sample.color.xyz * (1.0f / sample.color.w);
    return {shade_medium(albedo, normal, steepness, ray.direction) * sample.color.w, sample.color.w};
}

// The light gathered so far, front to back.
struct Light {
    Vec3 color = {};
    f32 transmittance = 1.0f;
    // The distance and the step of the last sample. The step is 0 if empty space has come since.
    f32 last_t = 0.0f, last_step = 0.0f;
};

// 1 − (1 − alpha)ˢᵗᵉᵖ. For small values, rounding loses more than the first terms of the series do.
FN f32 opacity_over(f32 alpha, f32 step) {
    if (step == 1.0f) return alpha;
    if (alpha > 1.0e-3f) return 1.0f - power(1.0f - alpha, step);
    const f32 depth = alpha * (1.0f + 0.5f * alpha) * step;
    return depth > 1.0e-3f ? 1.0f - power(0.36787944f, depth) : depth * (1.0f - 0.5f * depth);
}

// The length of ray that a sample stands for. Where the step changes, it makes up for the last sample
// having counted too much or too little, as the trapezoid rule would.
FN f32 sample_length(const Light &light, f32 t, f32 step) {
    if (light.last_step == 0.0f) return step;
    const f32 length = t - light.last_t + 0.5f * (step - light.last_step);
    return absolute(length - step) < 0.01f * step ? step : greater(length, 0.01f * step);
}

FN void absorb(Light &light, Vec4 color, f32 t, f32 step) {
    const f32 opacity = opacity_over(lesser(color.w, 1.0f), sample_length(light, t, step));
    light.last_t = t;
    light.last_step = step;
    light.color = light.color + color.xyz * (light.transmittance * opacity / color.w);
    light.transmittance *= 1.0f - opacity;
}

FN bool is_opaque(const Frame &frame, const Light &light) {
    return light.transmittance <= frame.march.min_transmittance;
}

// Composites a fragment that overlaps no other, between two distances.
template <bool lit>
FN void cast_alone(const Frame &frame, const Ray &ray, Cursor &cursor, const Fragment &fragment, u32 index, f32 t,
                   f32 end, Light &light) {
    const Segment segment = segment_of(frame, ray, fragment, index);
    Fallback fallback;
    while (t < end && segment.speed > 0.0f) {
        const Span span = span_at(frame, segment, fallback, t);
        const f32 rate = 1.0f / span.step;
        const i32 last = ceil_to_int(lesser(span.detail.until, end) * rate);
        f32 resume = span.detail.until;
        for (i32 n = ceil_to_int(t * rate); n < last;) {
            const f32 here = f32(n++) * span.step;
            const Sample sample = sample_medium(frame, cursor, segment, span, here);
            if (sample.color.w > 0.0f) {
                absorb(light, lit ? lit_sample(frame, ray, fragment.tet, sample) : sample.color, here, span.step);
                if (is_opaque(frame, light)) return;
                continue;
            }
            light.last_step = 0.0f;
            if (sample.found.node == NODE_MISSING) {
                resume = greater(here, t);
                fallback = fall_back(span, sample, resume);
                break;
            }
            n = greater(n, ceil_to_int(sample.clear_until * rate));
        }
        t = resume;
    }
}

// One sample of a segment that overlaps others, at the level of detail that it has at distance `from`.
FN Sample sample_or_ancestor(const Frame &frame, Cursor &cursor, const Segment &segment, f32 from, f32 t) {
    for (Fallback fallback;;) {
        const Span span = span_at(frame, segment, fallback, from);
        Sample sample = sample_medium(frame, cursor, segment, span, t);
        sample.clear_until = lesser(sample.clear_until, span.detail.until);
        if (sample.found.node != NODE_MISSING) return sample;
        fallback = fall_back(span, sample, greater(t, from));
    }
}
