// Stage `march` of a traced picture: one path for one pixel, and what lies behind the scene.
#pragma once

#include "trace/path.cuh"

// Through a random place in the pixel, and on the lens. It starts just before the scene, where floats are finest.
FN FreeRay camera_ray(const Frame &frame, Random &random, u32 column, u32 row) {
    const Lens &lens = frame.lens;
    const Pair in_pixel = next_pair(random), on_lens = next_pair(random);
    const f32 jitter[2] = {in_pixel.u - 0.5f, in_pixel.v - 0.5f};
    const ScreenPosition position = position_in_pixel(lens, column, row, jitter);
    const Vec3 aside = {position.across, position.down, 0.0f}, forward = {0.0f, 0.0f, 1.0f};
    const Vec3 slant = on_sphere(0.0f, on_lens.v) * (sqrt(on_lens.u) * frame.tracing->blur);
    const BvhNode &root = frame.bvh.nodes[1];
    const f32 z = max(root.flags & BVH_FILLED ? root.low.z - 1.0f : 0.0f, lens.near_z);
    return ray_from(aside * pixel_width(lens, z) + slant * (z - frame.tracing->focus_z) + forward * z,
                    aside * lens.pixel_growth + slant + forward);
}

// The share of its light that the scene takes from the ground where a ray meets that. It takes a sample of each light,
// and one more of all that is far.
FN f32 ground_shadow(const Frame &frame, Tracer &tracer, const FreeRay &ray) {
    const Lighting &lighting = frame.lighting;
    const Vec3 up = lighting.ground.xyz;
    const f32 descent = -dot(up, ray.basis.z);
    const Vec3 point = point_at(ray, (dot(up, ray.origin) - lighting.ground.w) / descent);
    if (!(descent > 1.0e-6f && point.z > frame.lens.near_z)) return 0.0f;
    const u32 environment = lighting.light_count;
    f32 all = 0.0f, taken = 0.0f;
    NOT_UNROLLED for (u32 index = 0; index <= environment + 1; ++index) {
        const Pair pair = next_pair(tracer.random);
        LightSample sample = {};
        if (index > environment) {
            const Vec3 way = cosine_weighted(pair), toward = out_of(basis_around(up), way);
            const f32 density = max(way.z, 1.0e-6f) * (1.0f / PI);
            const Departure departure = {density, frame.tracing->environment.power, NONE};
            sample = {toward, FAR, light_from_afar(frame, toward, departure) * (1.0f / density), density};
        } else if (power_at(frame, index, point) > 0.0f) {
            sample = sample_light(frame, index, point, pair);
            if (index == environment)
                sample.light = sample.light * weight_against(sample.density, dot(up, sample.toward) * (1.0f / PI));
        }
        const Vec3 light = sample.light * dot(up, sample.toward);
        if (!(luminance(light) > 0.0f)) continue;
        all += luminance(light);
        if ((frame.tracing->shadowless >> index) & 1) continue;
        const Vec3 passed = transmittance(frame, tracer, point, sample.toward, sample.distance, uniform(tracer.random));
        taken += luminance(light - light * passed);
    }
    return all > 0.0f ? taken / all : 0.0f;
}

FN void trace(const Frame &frame, u32 column, u32 row) {
    const Tracing &tracing = *frame.tracing;
    const u32 pixel = picture_index(frame.lens, column, row);
    if (tracing.finished[pixel]) return;
    Tracer tracer = {random_for(pixel, tracing.sample, tracing.seed)};
    const FreeRay ray = camera_ray(frame, tracer.random, column, row);
    Vec4 color = follow_path(frame, tracer, ray);
    if (color.w < 1.0f) {
        if (frame.lighting.has_ground) color.w += (1.0f - color.w) * ground_shadow(frame, tracer, ray);
        const EnvironmentParams &map = tracing.environment;
        if (tracing.shows_environment) color = {radiance_at(map, place_in(map, ray.basis.z)) * (1.0f - color.w), 1.0f};
    }
    frame.march.color[pixel] = color;
    // If the cages did not fit, the host will grow the buffers and run the frame again.
    tracing.finished[pixel] = !tracer.cursor.missed && frame.counters->batches <= frame.geometry.batch_capacity;
    count_ancestor_ray(frame, tracer.cursor);
}
