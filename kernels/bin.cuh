// The end of stage `setup`: shares out the pixels of the faces by which rays enter the cage, as jobs of about equal
// size for stage `raster`.
#pragma once

#include "bodies.cuh"
#include "crossing.cuh"

constexpr u32 JOB_PIXELS = 384;
// Bounds the relative error of a few float operations.
constexpr f32 ROUNDING = 1.0e-6f;
// Bounds the error of a jittered position in the widest picture, in pixels.
constexpr f32 JITTER_ROUNDING = 0.002f;

// Which side of a face, with its corners in rising order, the tetrahedron lies on.
FN i32 side_of_face(i32 orientation, u32 face) { return face & 1 ? orientation : -orientation; }

// False only if no ray can enter by this face, rounding included.
FN bool may_face_camera(const Lens &lens, const Vec3 *p, i32 orientation, u32 face) {
    const Vec3 a = p[face == 0 ? 1 : 0], ab = p[face <= 1 ? 2 : 1] - a, ac = p[face == 3 ? 2 : 3] - a;
    const Vec3 sight = a * lens.pixel_growth + Vec3{0.0f, 0.0f, lens.pixel_size};
    const f32 edges = largest_part(ab) + largest_part(ac);
    const f32 sight_size = largest_part(sight) + edges * lens.pixel_growth;
    const f32 slack = 4.0f * ROUNDING * (largest_part(a) + edges) * edges * sight_size;
    return dot(cross(ab, ac), sight) * f32(side_of_face(orientation, face)) >= -slack;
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
    const f32 pixel = lens.pixel_size + p.z * lens.pixel_growth;
    const f32 doubt = error * lens.pixel_growth;
    if (!(pixel > 2.0f * doubt)) return {0.0f, 0.0f, FAR};
    const f32 scale = 1.0f / pixel, x = p.x * scale, y = p.y * scale;
    return {x, y, 2.0f * scale * (error + doubt * greater(absolute(x), absolute(y))) + JITTER_ROUNDING};
}

FN void include(ScreenBox &box, ScreenPoint p) {
    box = {lesser(p.x - p.pad, box.left), lesser(p.y - p.pad, box.top), greater(p.x + p.pad, box.right),
           greater(p.y + p.pad, box.bottom)};
}

FN f32 error_of(const Tet &tet) {
    f32 error = 0.0f;
    for (const TetCorner &corner : tet.corners) error = greater(ROUNDING * largest_part(corner.position), error);
    return error;
}

// The pixel position of the screen's centre.
FN f32 centre_of(u32 pixels, f32 jitter) { return 0.5f * f32(pixels - 1) - jitter; }

// The window's pixels around some corners, clipped to the near plane. Clamping serves as the guard band.
FN Rect screen_rect(const Lens &lens, const Vec3 *p, f32 error, u32 corner_bits) {
    ScreenBox box;
    for (u32 i = 0; i < 4; ++i) {
        if (!((corner_bits >> i) & 1) || p[i].z < lens.near_z) continue;
        include(box, on_screen(lens, p[i], error));
        for (u32 j = 0; j < 4; ++j) {
            if (p[j].z >= lens.near_z) continue;
            const Vec3 cut = p[i] + (p[j] - p[i]) * ((lens.near_z - p[i].z) / (p[j].z - p[i].z));
            include(box, on_screen(lens, {cut.x, cut.y, lens.near_z}, error));
        }
    }
    const Rect &window = lens.window;
    const f32 centre_x = centre_of(lens.width, lens.jitter[0]), centre_y = centre_of(lens.height, lens.jitter[1]);
    const i32 left = greater(ceil_to_int(box.left + centre_x), i32(window.x));
    const i32 top = greater(ceil_to_int(box.top + centre_y), i32(window.y));
    const i32 right = lesser(floor_to_int(box.right + centre_x), i32(window.x + window.width - 1));
    const i32 bottom = lesser(floor_to_int(box.bottom + centre_y), i32(window.y + window.height - 1));
    if (left > right || top > bottom) return {};
    return {u32(left), u32(top), u32(right - left + 1), u32(bottom - top + 1)};
}

// The part of a band of rows that the hull of some corners reaches. They lie beyond the near plane.
FN Rect narrowed(const Lens &lens, const Tet &tet, u32 corner_bits, Rect band) {
    ScreenPoint p[4];
    f32 pad = 0.0f, left = FAR, right = -FAR;
    for (u32 i = 0; i < 4; ++i) {
        p[i] = on_screen(lens, tet.corners[i].position, error_of(tet));
        pad = greater(2.0f * p[i].pad, pad);
    }
    if (!(pad < 1.0f)) return band;
    const f32 top = f32(band.y) - centre_of(lens.height, lens.jitter[1]) - pad;
    const f32 bottom = top + f32(band.height - 1) + 2.0f * pad;
    for_each_edge([&](u32, u32 i, u32 j) {
        const f32 from = greater(lesser(p[i].y, p[j].y), top), to = lesser(greater(p[i].y, p[j].y), bottom);
        if (!((corner_bits >> i) & (corner_bits >> j) & 1) || from > to) return;
        // A level edge counts whole.
        const f32 rise = p[j].y - p[i].y, run = p[j].x - p[i].x;
        const bool is_level = absolute(rise) < pad;
        const f32 a = is_level ? p[i].x : p[i].x + run * ((from - p[i].y) / rise);
        const f32 b = is_level ? p[j].x : p[i].x + run * ((to - p[i].y) / rise);
        left = lesser(lesser(a, b), left);
        right = greater(greater(a, b), right);
    });
    const f32 centre = centre_of(lens.width, lens.jitter[0]);
    const i32 first = greater(ceil_to_int(left - pad + centre), i32(band.x));
    const i32 last = lesser(floor_to_int(right + pad + centre), i32(band.x + band.width - 1));
    return first > last ? Rect{} : Rect{u32(first), band.y, u32(last - first + 1), band.height};
}

// Cuts a job into bands of rows.
FN void queue_jobs(const Frame &frame, RasterJob all) {
    const Rect rect = all.rect;
    const u32 rows = (JOB_PIXELS + rect.width - 1) / rect.width;
    u64 *counter = &frame.counters->jobs;
    u64 job =
        rect.height <= rows ? atomic_increment(counter) : atomic_add(counter, u64((rect.height + rows - 1) / rows));
    for (u32 row = 0; row < rect.height && job < frame.abuffer.job_capacity; row += rows, ++job) {
        const u32 height = u32(lesser(i32(rows), i32(rect.height - row)));
        frame.abuffer.jobs[job] = {
            all.tet, all.faces, rect.height <= rows ? 0 : all.hull, {rect.x, rect.y + row, rect.width, height}};
    }
}

FN void bin(const Frame &frame, u32 index, const Tet &tet) {
    const i32 orientation = tet.orientation;
    const bool walks = frame.march.pipeline == PIPELINE_WALK;
    u32 open = 0;
    for (u32 face = 0; face < 4; ++face) open |= u32(tet.corners[face].beyond == NONE) << face;

    Vec3 p[4];
    f32 nearest = FAR, extent = 0.0f;
    for (u32 i = 0; i < 4; ++i) {
        p[i] = tet.corners[i].position;
        nearest = lesser(p[i].z, nearest);
        extent = greater(absolute(p[i].z), extent);
    }
    // Rays may start inside a tetrahedron that the near plane cuts, so all of it is drawn.
    const bool is_cut = nearest <= frame.lens.near_z + ROUNDING * extent;
    u32 corner_bits = is_cut || !walks ? 15 : 0;
    for (u32 face = 0; face < 4; ++face) {
        if (((open >> face) & 1) && may_face_camera(frame.lens, p, orientation, face)) corner_bits |= 15 ^ (1 << face);
    }
    if (corner_bits == 0) return;
    const Rect rect = screen_rect(frame.lens, p, error_of(tet), corner_bits);
    if (rect.width != 0) queue_jobs(frame, {index, open, is_cut ? 0 : corner_bits, rect});
}
