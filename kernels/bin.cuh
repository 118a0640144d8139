// The end of stage `setup`: shares out the pixels of the faces by which rays enter the cage, as jobs of about equal
// size for stage `raster`.
#pragma once

#include "bodies.cuh"

constexpr u32 JOB_PIXELS = 256;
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

// `error` bounds how far rounding may have moved the point.
FN void include(ScreenBox &box, const Lens &lens, Vec3 p, f32 error) {
    const f32 pixel = lens.pixel_size + p.z * lens.pixel_growth;
    const f32 doubt = error * lens.pixel_growth;
    if (!(pixel > 2.0f * doubt)) {
        box = {-FAR, -FAR, FAR, FAR};
        return;
    }
    const f32 scale = 1.0f / pixel, x = p.x * scale, y = p.y * scale;
    const f32 pad = 2.0f * scale * (error + doubt * greater(absolute(x), absolute(y))) + JITTER_ROUNDING;
    box = {lesser(x - pad, box.left), lesser(y - pad, box.top), greater(x + pad, box.right),
           greater(y + pad, box.bottom)};
}

// The window's pixels around some corners, clipped to the near plane. Clamping serves as the guard band.
FN Rect screen_rect(const Lens &lens, const Vec3 *p, u32 corner_bits) {
    f32 error = 0.0f;
    for (u32 i = 0; i < 4; ++i) error = greater(ROUNDING * largest_part(p[i]), error);
    ScreenBox box;
    for (u32 i = 0; i < 4; ++i) {
        if (!((corner_bits >> i) & 1) || p[i].z < lens.near_z) continue;
        include(box, lens, p[i], error);
        for (u32 j = 0; j < 4; ++j) {
            if (p[j].z >= lens.near_z) continue;
            const Vec3 cut = p[i] + (p[j] - p[i]) * ((lens.near_z - p[i].z) / (p[j].z - p[i].z));
            include(box, lens, {cut.x, cut.y, lens.near_z}, error);
        }
    }
    const Rect &window = lens.window;
    const f32 centre_x = 0.5f * f32(lens.width - 1) - lens.jitter[0],
              centre_y = 0.5f * f32(lens.height - 1) - lens.jitter[1];
    const i32 left = greater(ceil_to_int(box.left + centre_x), i32(window.x));
    const i32 top = greater(ceil_to_int(box.top + centre_y), i32(window.y));
    const i32 right = lesser(floor_to_int(box.right + centre_x), i32(window.x + window.width - 1));
    const i32 bottom = lesser(floor_to_int(box.bottom + centre_y), i32(window.y + window.height - 1));
    if (left > right || top > bottom) return {};
    return {u32(left), u32(top), u32(right - left + 1), u32(bottom - top + 1)};
}

FN void queue_jobs(const Frame &frame, u32 tet, u32 faces, Rect rect) {
    const u32 rows = (JOB_PIXELS + rect.width - 1) / rect.width;
    u64 *counter = &frame.counters->jobs;
    u64 job =
        rect.height <= rows ? atomic_increment(counter) : atomic_add(counter, u64((rect.height + rows - 1) / rows));
    for (u32 row = 0; row < rect.height && job < frame.abuffer.job_capacity; row += rows, ++job) {
        const u32 height = u32(lesser(i32(rows), i32(rect.height - row)));
        frame.abuffer.jobs[job] = {tet, faces, {rect.x, rect.y + row, rect.width, height}};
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
    const bool whole = !walks || nearest <= frame.lens.near_z + ROUNDING * extent;
    u32 corner_bits = whole ? 15 : 0;
    for (u32 face = 0; face < 4; ++face) {
        if (((open >> face) & 1) && may_face_camera(frame.lens, p, orientation, face)) corner_bits |= 15 ^ (1 << face);
    }
    if (corner_bits == 0) return;
    const Rect rect = screen_rect(frame.lens, p, corner_bits);
    if (rect.width != 0) queue_jobs(frame, index, open, rect);
}
