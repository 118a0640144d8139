// The end of stage `setup`: shares out the pixels of the faces by which rays enter the cage, as jobs of about equal
// size for stage `raster`.
#pragma once

#include "geometry/instances.cuh"
#include "raster/crossing.cuh"

constexpr u32 JOB_PIXELS = 384;
// A job that is wider than this is first narrowed to its face.
constexpr u32 WIDE_JOB = 32;
// Bounds the relative error of a few float operations.
constexpr f32 ROUNDING = 1.0e-6f;
// Bounds the error of a jittered position in the widest picture, in pixels.
constexpr f32 JITTER_ROUNDING = 0.002f;

struct PosedTet {
    Vec3 corners[4];
    // The tetrahedron in which a ray goes on behind each face, or NONE.
    u32 beyond[4];
    // 1 or -1 by the sign of its volume.
    i32 orientation;
};

// Selecting keeps the array in registers.
FN Triangle face_of(const Vec3 *corners, u32 face) {
    const auto pick = [](bool first, Vec3 a, Vec3 b) {
        return Vec3{first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z};
    };
    return {pick(face == 0, corners[1], corners[0]), pick(face <= 1, corners[2], corners[1]),
            pick(face == 3, corners[2], corners[3])};
}

// A box on the screen, in pixels from its centre.
struct ScreenBox {
    f32 left = FAR, top = FAR, right = -FAR, bottom = -FAR;
};

// A point on the screen, which is within `pad` pixels of the true one.
struct ScreenPoint {
    f32 x, y, pad;
};

// `error` bounds how far rounding may have moved the point.
FN ScreenPoint on_screen(const Lens &lens, Vec3 p, f32 error) {
    const f32 pixel = pixel_width(lens, p.z);
    const f32 doubt = error * lens.pixel_growth;
    if (!(pixel > 2.0f * doubt)) return {0.0f, 0.0f, FAR};
    const f32 scale = 1.0f / pixel, x = p.x * scale, y = p.y * scale;
    return {x, y, 2.0f * scale * (error + doubt * max(abs(x), abs(y))) + JITTER_ROUNDING};
}

FN void include(ScreenBox &box, ScreenPoint p) {
    box = {min(p.x - p.pad, box.left), min(p.y - p.pad, box.top), max(p.x + p.pad, box.right),
           max(p.y + p.pad, box.bottom)};
}

// The pixel position of the screen's centre.
FN f32 centre_of(u32 pixels, f32 jitter) { return 0.5f * f32(pixels - 1) - jitter; }

// How far a pixel's rays may lie from its first.
FN f32 ray_spread(const Lens &lens) { return lens.extra_rays ? 0.5f : 0.0f; }

// The pass's pixels that may have a ray in a box. Clamping serves as the guard band.
FN Rect pixels_in(const Lens &lens, const ScreenBox &box) {
    const Rect &screen = lens.screen;
    const f32 centre_x = centre_of(lens.width, lens.jitter[0]), centre_y = centre_of(lens.height, lens.jitter[1]);
    const f32 spread = ray_spread(lens);
    const i32 left = max(ceil_to_int(box.left + (centre_x - spread)), i32(screen.x));
    const i32 top = max(ceil_to_int(box.top + (centre_y - spread)), i32(screen.y));
    const i32 right = min(floor_to_int(box.right + (centre_x + spread)), i32(screen.x + screen.width - 1));
    const i32 bottom = min(floor_to_int(box.bottom + (centre_y + spread)), i32(screen.y + screen.height - 1));
    if (left > right || top > bottom) return {};
    return {u32(left), u32(top), u32(right - left + 1), u32(bottom - top + 1)};
}

// The box around the part of a tetrahedron that lies beyond the near plane.
FN ScreenBox clipped_box(const Lens &lens, const Vec3 *p, f32 error) {
    ScreenBox box;
    UNROLLED for (u32 i = 0; i < 4; ++i) {
        if (p[i].z < lens.near_z) continue;
        include(box, on_screen(lens, p[i], error));
        UNROLLED for (u32 j = 0; j < 4; ++j) {
            if (p[j].z >= lens.near_z) continue;
            const Vec3 cut = p[i] + (p[j] - p[i]) * ((lens.near_z - p[i].z) / (p[j].z - p[i].z));
            include(box, on_screen(lens, {cut.x, cut.y, lens.near_z}, error));
        }
    }
    return box;
}

// The part of a band of rows that a face reaches. It lies beyond the near plane.
FN Rect narrowed(const Lens &lens, const Vec3 *corners, Rect band) {
    const f32 error = ROUNDING * max(max(max_abs_component(corners[0]), max_abs_component(corners[1])),
                                     max_abs_component(corners[2]));
    ScreenPoint p[3];
    f32 pad = 0.0f, left = FAR, right = -FAR;
    UNROLLED for (u32 i = 0; i < 3; ++i) {
        p[i] = on_screen(lens, corners[i], error);
        pad = max(2.0f * p[i].pad, pad);
    }
    if (!(pad < 1.0f)) return band;
    pad += ray_spread(lens);
    const f32 top = f32(band.y) - centre_of(lens.height, lens.jitter[1]) - pad;
    const f32 bottom = top + f32(band.height - 1) + 2.0f * pad;
    UNROLLED for (u32 i = 0; i < 3; ++i) {
        const ScreenPoint start = p[i], end = p[(i + 1) % 3];
        const f32 from = max(min(start.y, end.y), top), to = min(max(start.y, end.y), bottom);
        if (from > to) continue;
        // A level edge counts whole.
        const f32 rise = end.y - start.y, slope = (end.x - start.x) / rise;
        const bool is_level = abs(rise) < pad;
        const f32 a = is_level ? start.x : start.x + slope * (from - start.y);
        const f32 b = is_level ? end.x : start.x + slope * (to - start.y);
        left = min(min(a, b), left);
        right = max(max(a, b), right);
    }
    const f32 centre = centre_of(lens.width, lens.jitter[0]);
    const i32 first = max(ceil_to_int(left - pad + centre), i32(band.x));
    const i32 last = min(floor_to_int(right + pad + centre), i32(band.x + band.width - 1));
    return first > last ? Rect{} : Rect{u32(first), band.y, u32(last - first + 1), band.height};
}

// Cuts a job into bands of rows.
FN void queue_jobs(const Frame &frame, RasterJob job) {
    const Rect rect = job.rect;
    if (rect.width == 0) return;
    const u32 rows = rect.width * rect.height <= JOB_PIXELS ? rect.height : (JOB_PIXELS + rect.width - 1) / rect.width;
    // The threads of a warp have the same shard.
    const u32 shard = job.tet / 32 % SHARDS;
    u64 *counter = &frame.counters->shards[shard].jobs;
    const u64 first =
        rect.height <= rows ? atomic_increment(counter) : atomic_add(counter, u64((rect.height + rows - 1) / rows));
    u64 index = first * SHARDS + shard;
    for (u32 row = 0; row < rect.height && index < frame.abuffer.job_capacity; row += rows, index += SHARDS) {
        job.rect = {rect.x, rect.y + row, rect.width, u32(min(i32(rows), i32(rect.height - row)))};
        store_aligned(&frame.abuffer.jobs[index], job);
    }
}

// `fronts` has a bit for each face that may look towards the eye.
FN void bin(const Frame &frame, u32 index, const PosedTet &tet, u32 fronts) {
    const Lens &lens = frame.lens;
    u32 open = 0;
    f32 nearest = FAR, error = 0.0f;
    UNROLLED for (u32 i = 0; i < 4; ++i) {
        open |= u32(tet.beyond[i] == NONE) << i;
        nearest = min(tet.corners[i].z, nearest);
        error = max(ROUNDING * max_abs_component(tet.corners[i]), error);
    }
    // Rays may start inside a tetrahedron that the near plane cuts, so all of it is drawn.
    if (nearest <= lens.near_z + error || frame.march.pipeline == PIPELINE_FULL) {
        queue_jobs(frame, {pixels_in(lens, clipped_box(lens, tet.corners, error)), {}, index, 0, 0});
        return;
    }
    for (u32 entries = open & fronts; entries != 0; entries &= entries - 1) {
        const u32 face = u32(lowest_bit(entries));
        const Triangle corners = face_of(tet.corners, face);
        ScreenBox box;
        include(box, on_screen(lens, corners.a, error));
        include(box, on_screen(lens, corners.b, error));
        include(box, on_screen(lens, corners.c, error));
        const i32 side = side_of_face(tet.orientation, face);
        queue_jobs(frame, {pixels_in(lens, box), {corners.a, corners.b, corners.c}, index, side, 0});
    }
}
