// Adaptive anti-aliasing. After a ray through each pixel's centre, `rate_pixels` measures how much each needs more,
// `allot_rays` shares out a budget by that, one pass casts them all, and `gather_rays` takes each pixel's mean.
#pragma once

#include "raster/ray.cuh"

// In a pixel's rating, above its contrast.
constexpr u32 COVERED = 256;
// A contrast below this is no edge.
constexpr u32 MIN_CONTRAST = 3;
// That of a pixel whose ray has just missed a surface, which may be too thin for any ray nearby to meet.
constexpr u32 NEAR_MISS_CONTRAST = 32;
constexpr u32 RAY_COUNT_BITS = 7;
static_assert(2 * MAX_RAY_PAIRS < 1 << RAY_COUNT_BITS && MAX_EXTRA_RAYS <= 1u << (32 - RAY_COUNT_BITS));

// A pixel's extra rays in their table.
struct RaySpan {
    u32 first, count;
};

FN RaySpan unpacked(u32 word) { return {word >> RAY_COUNT_BITS, word & ((1u << RAY_COUNT_BITS) - 1)}; }

// Calls `visit(pixel, is_inside)` on a team's run of tiles. All its lanes do so equally often.
template <class Visit>
FN void for_team_pixels(const Lens &lens, u32 team, u32 teams, u32 lane, u32 lanes, Visit visit) {
    const u32 across = (lens.width + 7) / 8, tiles = across * ((lens.height + 3) / 4),
              run = (tiles + teams - 1) / teams;
    for (u32 number = 32 * team * run; number < 32 * (team + 1) * run && number < 32 * tiles; number += lanes) {
        const Pixel pixel = tiled_pixel(number + lane, across);
        visit(pixel, pixel.column < lens.width && pixel.row < lens.height);
    }
}

FN u32 index_of(const Lens &lens, Pixel pixel) { return pixel.row * lens.width + pixel.column; }

// The contrast is how far a pixel lies from the middle of two opposite neighbours, so an even slope has none.
FN u32 rating_of(const Frame &frame, Pixel pixel) {
    const i32 width = i32(frame.lens.width), height = i32(frame.lens.height), x = i32(pixel.column), y = i32(pixel.row);
    const bool is_near_miss =
        frame.march.has_surface_kernel && frame.march.depth[index_of(frame.lens, pixel)] == NEAR_MISS;
    Vec4 around[9];
    f32 alpha = 0.0f, contrast = 0.0f;
    UNROLLED for (i32 i = 0; i < 9; ++i) {
        around[i] = frame.march.color[clamp(y + i / 3 - 1, 0, height - 1) * width + clamp(x + i % 3 - 1, 0, width - 1)];
        alpha += around[i].w;
    }
    if (alpha == 0.0f && !is_near_miss) return 0;
    // The root is near enough to how bright a colour looks.
    const auto looks = [](Vec4 c) {
        return Vec4{{sqrt(saturate(c.xyz.x)), sqrt(saturate(c.xyz.y)), sqrt(saturate(c.xyz.z))}, c.w};
    };
    const Vec4 middle = looks(around[4]);
    UNROLLED for (u32 i = 0; i < 4; ++i) {
        const Vec4 bend = (looks(around[i]) + looks(around[8 - i])) * 0.5f - middle;
        contrast = max(max(max_abs_component(bend.xyz), abs(bend.w)), contrast);
    }
    const u32 steps = u32(max(floor_to_int(255.0f * contrast), is_near_miss ? i32(NEAR_MISS_CONTRAST) : 0));
    return COVERED | (steps < MIN_CONTRAST ? 0 : steps);
}

FN void rate_pixels(const Frame &frame, u32 team, u32 teams, u32 lane, u32 lanes) {
    const Antialiasing &extra = frame.antialiasing;
    u32 contrast = 0, covered = 0, before;
    for_team_pixels(frame.lens, team, teams, lane, lanes, [&](Pixel pixel, bool is_inside) {
        if (!is_inside) return;
        const u32 rating = rating_of(frame, pixel) | (extra.covers_all ? COVERED : 0);
        extra.pixels[index_of(frame.lens, pixel)] = rating;
        contrast += rating % COVERED;
        covered += rating / COVERED;
    });
    contrast = team_sum(contrast, lane, before);
    covered = team_sum(covered, lane, before);
    if (lane == 0 && covered > 0) {
        atomic_add(&extra.totals->contrast, u64(contrast));
        atomic_add(&extra.totals->covered, covered);
    }
}

// With the centre, a pixel's rays are the R2 sequence from −n to n, which is even and has its middle there.
FN void aim_rays(const Frame &frame, Pixel pixel, RaySpan span) {
    for (u32 n = 0; n < span.count; ++n) {
        const f32 number = f32(n / 2 + 1), sign = n % 2 ? -1.0f : 1.0f;
        const auto offset = [&](f32 stride) {
            const f32 turns = fixed_mul(stride, number);
            return sign * (turns - floor(turns + 0.5f));
        };
        const f32 jitter[2] = {offset(R2_ACROSS), offset(R2_DOWN)};
        frame.lens.extra_rays[span.first + n] = position_in_pixel(frame.lens, pixel.column, pixel.row, jitter);
    }
}

// Puts each pixel's span in the place of its rating.
FN void allot_rays(const Frame &frame, u32 team, u32 teams, u32 lane, u32 lanes) {
    const Antialiasing &extra = frame.antialiasing;
    for_team_pixels(frame.lens, team, teams, lane, lanes, [&](Pixel pixel, bool is_inside) {
        const u32 rating = is_inside ? extra.pixels[index_of(frame.lens, pixel)] : 0;
        const f32 earned = fixed_mul_add(f32(rating % COVERED), extra.pairs_a_contrast,
                                         dither_at({f32(pixel.column), f32(pixel.row)}, 0.0f));
        RaySpan span = {0, rating ? 2 * u32(min(i32(extra.min_pairs) + i32(earned), i32(MAX_RAY_PAIRS))) : 0};
        const u32 rays = team_sum(span.count, lane, span.first);
        if (rays > 0) span.first += from_lane(lane == 0 ? atomic_add(&extra.totals->rays, rays) : 0, 0);
        if (span.first + span.count > extra.capacity) span = {};
        aim_rays(frame, pixel, span);
        if (is_inside) extra.pixels[index_of(frame.lens, pixel)] = span.first << RAY_COUNT_BITS | span.count;
    });
}

FN void gather_rays(const Frame &frame, u32 pixel) {
    const RaySpan span = unpacked(frame.antialiasing.pixels[pixel]);
    if (span.count == 0) return;
    // Summing differences leaves a pixel of one colour exactly as it is.
    const Vec4 first = frame.march.color[pixel];
    Vec4 sum = {};
    for (u32 n = 0; n < span.count; ++n) sum = sum + (frame.antialiasing.colors[span.first + n] - first);
    frame.march.color[pixel] = first + sum * (1.0f / f32(span.count + 1));
}
