// Turns the picture into bytes for a screen, so that a quarter as much is read back.
#pragma once

#include "math.cuh"

// The same arithmetic as `Picture::over` and `Picture::to_rgba8`, so the bytes equal those of a saved picture.
FN void present(const Frame &frame, u32 pixel) {
    const Screen &screen = frame.screen;
    const Vec4 color = frame.march.color[pixel];
    const auto byte = [&](f32 front, f32 back) {
        const f32 linear = fixed_add(front, fixed_mul(1.0f - color.w, back));
        const i32 step = floor_to_int(fixed_add(fixed_mul(clamp(linear, 0.0f, 1.0f), f32(SRGB_STEPS)), 0.5f));
        return screen.srgb[step];
    };
    screen.bytes[pixel] = byte(color.xyz.x, screen.background.x) | byte(color.xyz.y, screen.background.y) << 8 |
                          byte(color.xyz.z, screen.background.z) << 16 | 0xff000000u;
}
