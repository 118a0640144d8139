// The walk from tetrahedron to tetrahedron. Each fragment of the A-buffer begins a *chain* of them.
//
// From the eye, the faces by which a ray can leave a tetrahedron are the same for all rays, and a *key* that rises with
// depth is linear on the screen over each. So the exit is the least of three keys. Only where two are within rounding
// of each other is the exact test asked, which makes the walk agree with the rasterizer.
#pragma once

#include "raster/abuffer.cuh"
#include "raster/crossing.cuh"

// Where a ray is in its chain.
struct Walk {
    u32 tet = NONE;
    // The tetrahedron behind it, or NONE, and the distance at which that begins.
    u32 beyond = NONE;
    f32 exit = -FAR;
};

// The walk in a tetrahedron that the ray has reached at distance `t`.
FN Walk walk_into(const Frame &frame, const Ray &ray, u32 index, f32 t) {
    const Tet *tet = frame.geometry.tets + index;
    const ExitPlane a = load_aligned(&tet->rows[0].exit), b = load_aligned(&tet->rows[1].exit),
                    c = load_aligned(&tet->rows[2].exit);
    const auto key_on = [&](const ExitPlane &plane) {
        return plane.across * ray.across + (plane.down * ray.down + plane.centre);
    };
    const f32 key_a = key_on(a), key_b = key_on(b), key_c = key_on(c);
    const f32 key = min(min(key_a, key_b), key_c), second = min(max(key_a, key_b), max(min(key_a, key_b), key_c));
    const Lens &lens = frame.lens;
    const f32 z = fast_divide(lens.key_offset + key * lens.pixel_size, lens.key_slope - key * lens.pixel_growth);
    Walk walk = {index, key == key_a ? a.beyond : key == key_b ? b.beyond : c.beyond, distance_at_z(ray, z)};
    if (!(second - key > load_aligned(&tet->traits).tolerance)) {
        const FaceHit out = hit_face(frame, ray, tet, -1);
        walk = {index, out.beyond, out.distance};
    }
    walk.exit = max(walk.exit, t);
    return walk;
}
