// The light of an environment, and its samples. src/render/environment.rs makes the tables.
#pragma once

#include "trace/random.cuh"

// Where a direction lies in the picture, from 0 to 1 across and down.
FN Pair place_in(const EnvironmentParams &map, Vec3 toward) {
    const Vec3 way = transform_vector(map.map_from_view, toward);
    return {0.5f + atan2(way.z, way.x) * (1.0f / TAU), atan2(sqrt(way.x * way.x + way.z * way.z), way.y) * (1.0f / PI)};
}

FN Vec3 radiance_at(const EnvironmentParams &map, Pair place) {
    const i32 width = i32(map.size[0]), height = i32(map.size[1]);
    const f32 x = place.u * f32(width) - 0.5f, y = place.v * f32(height) - 0.5f;
    const i32 left = floor_to_int(saturate(place.u) * f32(width) - 0.5f), top = floor_to_int(y);
    const auto row = [&](i32 number) {
        const Vec3 *texels = map.texels + clamp(number, 0, height - 1) * width;
        return mix(texels[left < 0 ? width - 1 : left], texels[left + 1 < width ? left + 1 : 0], x - f32(left));
    };
    return mix(row(top), row(top + 1), y - f32(top)) * map.strength;
}

// The heights on the unit sphere of the top of a row of cells, and from there to its bottom.
struct Zone {
    f32 top, height;
};

FN Zone zone_of(const EnvironmentParams &map, u32 row) {
    const f32 angle = PI / f32(map.cells[1]);
    return {fast_cos(angle * f32(row)), 2.0f * fast_sin(angle * (f32(row) + 0.5f)) * fast_sin(0.5f * angle)};
}

// The density with which the directions in a cell are sampled.
FN f32 density_in(const EnvironmentParams &map, u32 column, u32 row) {
    const f32 *shares = map.columns + row * (map.cells[0] + 1) + column;
    const f32 chance = (map.rows[row + 1] - map.rows[row]) * (shares[1] - shares[0]);
    return chance * f32(map.cells[0]) / (TAU * zone_of(map, row).height);
}

FN f32 density_at(const EnvironmentParams &map, Pair place) {
    const auto cell = [](f32 share, u32 count) {
        return u32(clamp(floor_to_int(share * f32(count)), 0, i32(count) - 1));
    };
    return density_in(map, cell(place.u, map.cells[0]), cell(place.v, map.cells[1]));
}

// The one of `count` running shares that holds a number, which becomes its place within that.
FN u32 choose(const f32 *shares, u32 count, f32 &number) {
    u32 low = 0;
    for (u32 high = count; high - low > 1;) {
        const u32 middle = (low + high) / 2;
        (shares[middle] <= number ? low : high) = middle;
    }
    number = (number - shares[low]) / (shares[low + 1] - shares[low]);
    return low;
}

// A direction towards its bright parts, and the density of that.
FN Vec3 sample_environment(const EnvironmentParams &map, Pair pair, f32 &density) {
    const u32 row = choose(map.rows, map.cells[1], pair.u);
    const u32 column = choose(map.columns + row * (map.cells[0] + 1), map.cells[0], pair.v);
    const Zone zone = zone_of(map, row);
    const Vec3 way = on_sphere(zone.top - pair.u * zone.height, (f32(column) + pair.v) / f32(map.cells[0]) - 0.5f);
    density = density_in(map, column, row);
    return transform_transposed(map.map_from_view, {way.x, way.z, way.y});
}
