// Finishes the picture: the mean of its samples, its exposure and tone, and its bytes.
#pragma once

#include "base/math.cuh"

// Colours up to this are left as they are by the soft curve.
constexpr f32 SHOULDER = 0.7f;

FN Vec3 toned(u32 tone, Vec3 color) {
    const f32 peak = max_abs_component(color);
    if (tone == TONE_SOFT && peak > SHOULDER) {
        const f32 over = (peak - SHOULDER) * (1.0f / (1.0f - SHOULDER)),
                  shown = 1.0f - (1.0f - SHOULDER) / (1.0f + over);
        return mix(splat(shown), color * (shown / peak), 1.0f / (1.0f + 0.2f * (peak - shown)));
    }
    // An S that keeps middle grey at 0.18.
    const auto curve = [](f32 x) { return x > 0.0f ? 1.0f / (1.0f + 0.3479f / (x * sqrt(x))) : 0.0f; };
    return tone == TONE_FILMIC ? Vec3{curve(color.x), curve(color.y), curve(color.z)} : color;
}

// Adds the sample in the picture to those before, and puts their mean in its place.
FN void resolve(const Frame &frame, u32 pixel) {
    const Film &film = frame.film;
    Vec4 sum = frame.march.color[pixel];
    if (film.samples > 1) sum = sum + film.sums[pixel];
    if (film.sums) film.sums[pixel] = sum;
    const Vec3 straight = sum.w > 0.0f ? toned(film.tone, sum.xyz * (film.gain / sum.w)) : Vec3{};
    frame.march.color[pixel] = Vec4{straight, 1.0f} * fixed_div(sum.w, f32(film.samples));
}

// The same arithmetic as `Picture::over` and `Picture::to_rgba8`, so the bytes equal those of a saved picture.
FN void present(const Frame &frame, u32 pixel) {
    const Screen &screen = frame.screen;
    const Vec4 color = frame.march.color[pixel];
    const f32 alpha = max(color.w, screen.background.w) < 1.0f ? color.w : 1.0f;
    const auto rounded = [](f32 share, u32 steps) {
        return u32(floor_to_int(fixed_add(fixed_mul(saturate(share), f32(steps)), 0.5f)));
    };
    const auto byte = [&](f32 front, f32 back) {
        return screen.srgb[rounded(fixed_div(fixed_add(front, fixed_mul(1.0f - color.w, back)), alpha), SRGB_STEPS)];
    };
    const Vec3 back = screen.background.xyz;
    const u32 opacity = rounded(alpha, 255);
    screen.bytes[pixel] = opacity == 0 ? 0
                                       : byte(color.xyz.x, back.x) | byte(color.xyz.y, back.y) << 8 |
                                             byte(color.xyz.z, back.z) << 16 | opacity << 24;
}
