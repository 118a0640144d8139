// Stage `march` of a traced picture: one path for each pixel, and what lies behind the scene.
#pragma once

#include "shade/ground.cuh"
#include "trace/ground.cuh"
#include "trace/path.cuh"

// Through a random place in the pixel, and on the lens. It starts just before the scene, where floats are finest.
FN Path path_through(const Frame &frame, Random &random, Pixel pixel) {
    const Lens &lens = frame.lens;
    const Pair in_pixel = next_pair(random), on_lens = next_pair(random);
    const f32 jitter[2] = {in_pixel.u - 0.5f, in_pixel.v - 0.5f};
    const ScreenPosition position = position_in_pixel(lens, pixel.column, pixel.row, jitter);
    const Vec3 aside = {position.across, position.down, 0.0f}, forward = {0.0f, 0.0f, 1.0f};
    const Vec3 slant = on_sphere(0.0f, on_lens.v) * (sqrt(on_lens.u) * frame.tracing->blur);
    const BvhNode &root = frame.bvh.nodes[1];
    const f32 z = max(root.leaves > 0 ? root.low.z - 1.0f : 0.0f, lens.near_z);
    return {aside * pixel_width(lens, z) + slant * (z - frame.tracing->focus_z) + forward * z,
            normalize(aside * lens.pixel_growth + slant + forward)};
}

// The pixel that a thread is at. It follows a path, and then perhaps shades the ground.
struct TracedPixel {
    enum { UNTAKEN, ON_PATH, ON_GROUND } stage = UNTAKEN;
    u32 index;
    // Of the camera's ray.
    Vec3 direction;
    bool shows_ground;
    Path path;
    GroundShadow ground;
};

FN void finish_pixel(const Frame &frame, const Cursor &cursor, const TracedPixel &pixel) {
    const Tracing &tracing = *frame.tracing;
    const EnvironmentParams &map = tracing.environment;
    Vec4 color = {pixel.path.radiance, pixel.path.alpha};
    if (pixel.ground.all > 0.0f) color.w += (1.0f - color.w) * pixel.ground.taken / pixel.ground.all;
    if (tracing.shows_environment && pixel.path.alpha < 1.0f)
        color = {radiance_at(map, place_in(map, pixel.direction)) * (1.0f - color.w), 1.0f};
    frame.march.color[pixel.index] = color;
    // If the cages did not fit, the host will grow the buffers and run the frame again.
    tracing.finished[pixel.index] = !cursor.missed && frame.counters->batches <= frame.geometry.batch_capacity;
    count_ancestor_ray(frame, cursor);
}

// Begins the path of the next pixel that is not finished. False if there is none.
FN bool begin_pixel(const Frame &frame, PixelRun &run, Tracer &tracer, TracedPixel &pixel) {
    const Tracing &tracing = *frame.tracing;
    Pixel place;
    do {
        if (!take_pixel(frame, run, place)) return false;
        pixel.index = picture_index(frame.lens, place.column, place.row);
    } while (tracing.finished[pixel.index]);
    tracer = {random_for(pixel.index, tracing.sample, tracing.seed)};
    pixel.stage = TracedPixel::ON_PATH;
    pixel.path = path_through(frame, tracer.random, place);
    pixel.direction = pixel.path.direction;
    pixel.ground = {};
    pixel.shows_ground =
        frame.lighting.has_ground && meets_ground(frame, pixel.path.place, pixel.direction, pixel.ground.point);
    return true;
}

FN void trace(const Frame &frame) {
    PixelRun run;
    TracedPixel pixel = {};
    cast_rays<OF_PATHS>(frame, [&](Tracer &tracer, const Answer &answer, Query &query) {
        if (pixel.stage == TracedPixel::ON_PATH) {
            if (follow_path(frame, tracer, pixel.path, answer, query)) return true;
            if (pixel.shows_ground && pixel.path.alpha < 1.0f) pixel.stage = TracedPixel::ON_GROUND;
        }
        if (pixel.stage == TracedPixel::ON_GROUND && shade_ground(frame, tracer.random, pixel.ground, answer, query))
            return true;
        if (pixel.stage != TracedPixel::UNTAKEN) finish_pixel(frame, tracer.cursor, pixel);
        if (!begin_pixel(frame, run, tracer, pixel)) return false;
        query = onward_query(tracer.random, pixel.path);
        return true;
    });
}
