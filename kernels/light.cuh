// Composites samples of a medium, front to back.
#pragma once

#include "math.cuh"

// The light gathered so far.
struct Light {
    Vec3 color = {};
    f32 transmittance = 1.0f;
    // Where the last sample's step ended; -FAR if it was clear, or empty space has come since.
    f32 reach = -FAR;
};

// The length of ray that a sample stands for. Where the step changes, it makes up for the last sample
// having counted too much or too little, as the trapezoid rule would.
FN f32 sample_length(const Light &light, f32 t, f32 step) {
    const f32 length = t + 0.5f * step - light.reach;
    return (light.reach == -FAR) | (absolute(length - step) < 0.01f * step) ? step : greater(length, 0.01f * step);
}

// An opacity as an optical depth, and back. For small values, rounding loses more than the series do.
FN f32 depth_of(f32 alpha) {
    return alpha > 1.0e-3f ? -natural_log(greater(1.0f - alpha, 1.0e-37f)) : alpha * (1.0f + 0.5f * alpha);
}
FN f32 opacity_of(f32 depth) { return depth > 1.0e-3f ? 1.0f - natural_exp(-depth) : depth * (1.0f - 0.5f * depth); }

// Multiplies an opacity over one unit of distance to give that over `length`.
FN f32 gain_over(f32 alpha, f32 length) { return opacity_of(depth_of(alpha) * length) / greater(alpha, 1.0e-30f); }

// `color` is premultiplied by its opacity over one unit of distance.
FN void absorb(Light &light, Vec4 color, f32 length) {
    const f32 weight = light.transmittance * (length != 1.0f ? gain_over(color.w, length) : 1.0f);
    light.color = light.color + color.xyz * weight;
    light.transmittance = greater(light.transmittance - color.w * weight, 0.0f);
}

// The media of several instances at one place. Their extinctions add.
struct Mixture {
    // Each one's colour times its optical depth over a unit of distance, and the sum of those depths.
    Vec3 color = {};
    f32 depth = 0.0f;
};

// `color` is premultiplied by its opacity over 1 / `density` units, which is above 0.
FN void add(Mixture &mixture, Vec4 color, f32 density) {
    const f32 depth = depth_of(color.w) * density;
    mixture = {mixture.color + color.xyz * (depth / color.w), mixture.depth + depth};
}

FN void absorb(Light &light, const Mixture &mixture, f32 length) {
    const f32 weight = light.transmittance * opacity_of(mixture.depth * length);
    light.color = light.color + mixture.color * (weight / mixture.depth);
    light.transmittance -= weight;
}

FN bool is_opaque(const Frame &frame, const Light &light) {
    return light.transmittance <= frame.march.min_transmittance;
}

// The same for `color` times `scale` over one unit, with no branch. It may be clear, and the ray may have stopped.
FN void absorb_unit(const Frame &frame, Light &light, Vec4 color, f32 scale) {
    const f32 weight = is_opaque(frame, light) ? 0.0f : light.transmittance * scale;
    light.color = light.color + color.xyz * weight;
    light.transmittance -= color.w * weight;
}
