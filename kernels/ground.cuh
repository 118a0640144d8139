// A ground that shows nothing but shadows: black, as opaque as the share of its light that they take.
#pragma once

#include "abuffer.cuh"
#include "crossing.cuh"
#include "shade.cuh"

FN f32 luminance(Vec3 color) { return dot(color, {0.2126f, 0.7152f, 0.0722f}); }

FN void ground(const Frame &frame, u32 column, u32 row) {
    const Lighting &lighting = frame.lighting;
    const Ray ray = pixel_ray(frame.lens, column, row);
    const Vec3 up = lighting.ground.xyz;
    const f32 descent = -dot(up, ray.direction), t = (dot(up, ray.origin) - lighting.ground.w) / descent;
    if (!(descent > 1.0e-6f && t > distance_at_z(ray, frame.lens.near_z))) return;
    f32 all = luminance(sky_light(lighting, up)), taken = 0.0f;
    for (const Lamp *lamp = lighting.lamps; lamp != lighting.lamps + lighting.lamp_count; ++lamp) {
        const Beam beam = beam_at(*lamp, point_at(ray, t));
        const f32 light = luminance(beam.color) * greater(dot(up, beam.toward), 0.0f);
        all += light;
        taken += light * (1.0f - visibility(*lamp, point_at(ray, t), {}, 0.0f));
    }
    // The filter's weights sum to 1 only within rounding.
    if (!(taken > 1.0e-5f * all)) return;
    f32 &alpha = frame.march.color[picture_index(frame.lens, column, row)].w;
    alpha += (1.0f - alpha) * taken / all;
}
