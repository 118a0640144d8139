// Shadow maps. The usual stages draw one from the light, and it keeps how much light is left at each distance:
// none behind the surface, and before that a line through the *knots* at which the medium took it to fixed levels.
#pragma once

#include "math.cuh"

// From 0.84 down to 0.04.
FN f32 knot_level(u32 knot) {
    const f32 share = f32(HAZE_KNOTS - knot) * (1.0f / (HAZE_KNOTS + 1));
    return share * square_root(share);
}

// Notes that the light fell from `before` to `after` between two distances.
FN void note_haze(Haze &haze, f32 *knots, f32 from, f32 to, f32 before, f32 after) {
    for (; haze.knots < HAZE_KNOTS && after < knot_level(haze.knots); ++haze.knots)
        knots[haze.knots] = greater(mix(from, to, (before - knot_level(haze.knots)) / (before - after)), haze.last);
    haze = {lesser(from, haze.first), to, after, haze.knots};
}

FN f32 through_haze(const ShadowMap &map, u32 texel, f32 t) {
    const Haze haze = load_aligned(&map.haze[texel]);
    if (t <= haze.first || t >= haze.last) return t <= haze.first ? 1.0f : haze.clear;
    const f32 *knots = map.knots + u64(texel) * HAZE_KNOTS;
    u32 passed = 0;
    for (u32 knot = 0; knot < haze.knots; ++knot) passed += load_constant(&knots[knot]) <= t;
    const f32 from = passed > 0 ? knots[passed - 1] : haze.first, to = passed < haze.knots ? knots[passed] : haze.last;
    return mix(passed > 0 ? knot_level(passed - 1) : 1.0f, passed < haze.knots ? knot_level(passed) : haze.clear,
               (t - from) / greater(to - from, 1.0e-6f));
}

// A point in a shadow map: in texels from the centre of the first, and as a distance along its ray.
struct MapPoint {
    f32 x, y, t;
};

FN f32 texel_size(const ShadowMap &map, Vec3 position) {
    return map.lens.pixel_size +
           (dot(map.light_from_view[2].xyz, position) + map.light_from_view[2].w) * map.lens.pixel_growth;
}

// False if the point's filter does not lie within the map.
FN bool project(const ShadowMap &map, Vec3 position, MapPoint &point) {
    const Lens &lens = map.lens;
    const Vec3 p = map_point(map.light_from_view, position);
    const f32 texel = texel_size(map, position), x = p.x / texel, y = p.y / texel;
    // As `pixel_ray` measures it, without the cancellation.
    const f32 spread = (x * x + y * y) * lens.pixel_growth * lens.pixel_growth, per_z = square_root(1.0f + spread);
    point = {x + 0.5f * f32(lens.width - 1), y + 0.5f * f32(lens.height - 1),
             p.z * per_z + lens.eye_distance * spread / (1.0f + per_z)};
    return texel > 0.0f && absolute(x) < 0.5f * f32(lens.width) - 1.1f && absolute(y) < 0.5f * f32(lens.height) - 1.1f;
}

// A quadratic B-spline over 3 × 3 texels hides the steps of the surface's outline. A haze has none, so 2 × 2 serve.
FN f32 light_left(const ShadowMap &map, MapPoint point) {
    const u32 width = map.lens.width;
    f32 open = map.surface ? 0.0f : 1.0f;
    if (map.surface) {
        const i32 x = floor_to_int(point.x - 0.5f), y = floor_to_int(point.y - 0.5f);
        const auto weights = [](f32 s) {
            return Vec3{0.5f * (1.0f - s) * (1.0f - s), 0.5f + s * (1.0f - s), 0.5f * s * s};
        };
        const Vec3 across = weights(point.x - 0.5f - f32(x));
        const auto row = [&](u32 n) {
            const f32 *depths = map.surface + (u32(y) + n) * width + u32(x);
            const auto is_open = [&](u32 i) { return f32(point.t < load_constant(depths + i)); };
            return dot(across, {is_open(0), is_open(1), is_open(2)});
        };
        open = dot(weights(point.y - 0.5f - f32(y)), {row(0), row(1), row(2)});
    }
    if (!map.haze || open == 0.0f) return open;
    const i32 x = floor_to_int(point.x), y = floor_to_int(point.y);
    f32 clear = 0.0f;
    for (i32 i = 0; i < 4; ++i) {
        const f32 share =
            (1.0f - absolute(point.x - f32(x + (i & 1)))) * (1.0f - absolute(point.y - f32(y + (i >> 1))));
        clear += share * through_haze(map, u32(y + (i >> 1)) * width + u32(x + (i & 1)), point.t);
    }
    return open * clear;
}

// The share of a lamp's light that reaches a point. So that matter does not shade itself, the point is moved along
// `lift` by the width of a texel, and by `grain`, the size of its voxels.
FN f32 visibility(const Lamp &lamp, Vec3 position, Vec3 lift, f32 grain) {
    const ShadowMap *map = lamp.maps, *end = lamp.maps + lamp.map_count;
    MapPoint point;
    while (map != end && !project(*map, position + lift * (absolute(texel_size(*map, position)) + grain), point)) ++map;
    return map == end ? 1.0f : light_left(*map, point);
}
