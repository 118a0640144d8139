// Where a pixel's ray crosses a tetrahedron. The rasterizer and the walk both ask here.
//
// Each corner is sheared so that the ray becomes the z axis. That rounds, but a vertex gets the same
// bits in every tetrahedron, and the side on which the ray passes an edge is then decided exactly,
// with a tie rule. So every ray sees one consistent cage: it leaves a tetrahedron exactly where it
// enters the next, even at a vertex, behind the camera or through a flat tetrahedron.
#pragma once

#include "math.cuh"

struct Ray {
    // At depth z the ray is at (x + z·slope_x, y + z·slope_y).
    f32 x, y, slope_x, slope_y;
    // At distance t it is at origin + t·direction. The origin is a whole number of steps from the eye.
    Vec3 origin, direction;
    f32 distance_per_z;
};

FN Ray pixel_ray(const Lens &lens, u32 column, u32 row) {
    const f32 across = f32(2 * i32(column) + 1 - i32(lens.width)) * 0.5f + lens.jitter[0];
    const f32 down = f32(2 * i32(row) + 1 - i32(lens.height)) * 0.5f + lens.jitter[1];
    Ray ray;
    ray.x = fixed_mul(across, lens.pixel_size);
    ray.y = fixed_mul(down, lens.pixel_size);
    ray.slope_x = fixed_mul(across, lens.pixel_growth);
    ray.slope_y = fixed_mul(down, lens.pixel_growth);
    const f32 spread = fixed_mul_add(ray.slope_x, ray.slope_x, fixed_mul(ray.slope_y, ray.slope_y));
    ray.distance_per_z = square_root(fixed_add(1.0f, spread));
    const f32 z_per_distance = 1.0f / ray.distance_per_z;
    ray.direction = {ray.slope_x * z_per_distance, ray.slope_y * z_per_distance, z_per_distance};
    // eye_distance·(direction.z − 1), without the cancellation.
    const f32 z = fixed_mul(-lens.eye_distance * spread, z_per_distance / fixed_add(1.0f, ray.distance_per_z));
    ray.origin = {ray.x + z * ray.slope_x, ray.y + z * ray.slope_y, z};
    return ray;
}

FN Vec3 point_at(const Ray &ray, f32 distance) { return ray.origin + ray.direction * distance; }

FN f32 distance_at_z(const Ray &ray, f32 z) { return fixed_mul(fixed_add(z, -ray.origin.z), ray.distance_per_z); }

// A tetrahedron as one ray sees it.
struct Crossing {
    f32 z[4];
    // Twice the signed area between the ray and each edge: 01, 02, 03, 12, 13, 23.
    f32 area[6];
    // The faces by which the ray enters and leaves. Both are NONE if it misses.
    u32 entry_face, exit_face;
};

// On a tie the ray counts as moved by (ε, ε²).
FN bool passes_left(f32 area, f32 ax, f32 ay, f32 bx, f32 by) {
    if (area != 0.0f) return area > 0.0f;
    return ay != by ? ay > by : bx > ax;
}

FN Crossing cross_tet(const TetCorner *corners, i32 orientation, const Ray &ray) {
    Crossing crossing;
    f32 x[4], y[4];
    for (u32 i = 0; i < 4; ++i) {
        const Vec3 p = corners[i].position;
        x[i] = fixed_mul_add(-ray.slope_x, p.z, fixed_add(p.x, -ray.x));
        y[i] = fixed_mul_add(-ray.slope_y, p.z, fixed_add(p.y, -ray.y));
        crossing.z[i] = p.z;
    }
    const auto side = [&](u32 edge, u32 i, u32 j) {
        crossing.area[edge] = exact_determinant(x[i], y[i], x[j], y[j]);
        return passes_left(crossing.area[edge], x[i], y[i], x[j], y[j]) == (orientation > 0);
    };
    const bool s01 = side(0, 0, 1), s02 = side(1, 0, 2), s03 = side(2, 0, 3);
    const bool s12 = side(3, 1, 2), s13 = side(4, 1, 3), s23 = side(5, 2, 3);
    // A ray goes through a face if it passes all three edges on the same side. Which side tells in from out.
    const auto face_with = [&](bool in) {
        if ((s01 == in) & (s12 == in) & (s02 != in)) return 3u;
        if ((s01 != in) & (s13 != in) & (s03 == in)) return 2u;
        if ((s02 == in) & (s23 == in) & (s03 != in)) return 1u;
        return ((s12 != in) & (s23 != in) & (s13 == in)) ? 0u : NONE;
    };
    crossing.entry_face = face_with(true);
    crossing.exit_face = face_with(false);
    return crossing;
}

// The distance at which the ray meets a face that it goes through. Both neighbours get the same bits.
FN f32 face_distance(const Crossing &c, u32 face, const Ray &ray) {
    // The face's corners are a, b and c, in rising order. Selecting keeps the arrays in registers.
    const f32 za = face == 0 ? c.z[1] : c.z[0], zb = face <= 1 ? c.z[2] : c.z[1], zc = face == 3 ? c.z[2] : c.z[3];
    const f32 ab = face == 0 ? c.area[3] : face == 1 ? c.area[1] : c.area[0];
    const f32 ac = face == 0 ? c.area[4] : face == 3 ? c.area[1] : c.area[2];
    const f32 bc = face <= 1 ? c.area[5] : face == 2 ? c.area[4] : c.area[3];
    const f32 rise = fixed_mul_add(ab, fixed_add(zc, -za), fixed_mul(-ac, fixed_add(zb, -za)));
    const f32 whole = fixed_add(fixed_add(ab, bc), -ac);
    return distance_at_z(ray, whole != 0.0f ? fixed_mul_add(rise, 1.0f / whole, za) : za);
}

FN u32 tet_beyond(const TetCorner *corners, u32 face) {
    return face == 0   ? corners[0].beyond
           : face == 1 ? corners[1].beyond
           : face == 2 ? corners[2].beyond
           : face == 3 ? corners[3].beyond
                       : NONE;
}

// Where a ray is in voxel space at a distance, by a tetrahedron's map.
FN Vec3 voxel_at(const Tet &tet, const Ray &ray, f32 distance) {
    return map_point(tet.voxel_from_view, ray.origin - tet.corners[0].position + ray.direction * distance);
}

// One step of the walk: turns a fragment into the one behind it. False at the end of its chain.
FN bool walk_on(const Frame &frame, const Ray &ray, Fragment &fragment) {
    if (fragment.beyond == NONE) return false;
    const Tet &tet = load_aligned(&frame.geometry.tets[fragment.beyond]);
    const Crossing crossing = cross_tet(tet.corners, tet.orientation, ray);
    fragment.tet = fragment.beyond;
    fragment.entry = fragment.exit;
    fragment.exit = greater(face_distance(crossing, crossing.exit_face, ray), fragment.entry);
    fragment.beyond = tet_beyond(tet.corners, crossing.exit_face);
    return true;
}
