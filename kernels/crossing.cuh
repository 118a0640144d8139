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

// One of a tetrahedron's faces, or none. Face i lies opposite corner i. As flags, it stays in predicate registers.
struct Face {
    bool is[4];
};

FN bool exists(Face face) { return face.is[0] | face.is[1] | face.is[2] | face.is[3]; }
FN u32 number_of(Face face) { return face.is[3] ? 3 : face.is[2] ? 2 : face.is[1]; }

// A tetrahedron as one ray sees it.
struct Crossing {
    f32 z[4];
    // Twice the signed area between the ray and each edge: 01, 02, 03, 12, 13, 23. None is 0.
    f32 area[6];
    // The faces by which the ray enters and leaves, unless it misses.
    Face entry, exit;
};

// An area that was rounded to 0 becomes a tiny one of the exact sign. On a tie the ray counts as moved by (ε, ε²).
FN f32 untied(f32 ax, f32 ay, f32 bx, f32 by) {
    const f32 exact = exact_determinant(ax, ay, bx, by);
    return (exact != 0.0f ? exact > 0.0f : ay != by ? ay > by : bx > ax) ? 1.0e-25f : -1.0e-25f;
}

template <class Visit> FN void for_each_edge(Visit visit) {
    visit(0, 0, 1), visit(1, 0, 2), visit(2, 0, 3), visit(3, 1, 2), visit(4, 1, 3), visit(5, 2, 3);
}

FN Crossing cross_tet(const TetCorner *corners, i32 orientation, const Ray &ray) {
    Crossing crossing;
    f32 x[4], y[4], least = FAR, *area = crossing.area;
    for (u32 i = 0; i < 4; ++i) {
        const Vec3 p = corners[i].position;
        x[i] = fixed_mul_add(-ray.slope_x, p.z, fixed_add(p.x, -ray.x));
        y[i] = fixed_mul_add(-ray.slope_y, p.z, fixed_add(p.y, -ray.y));
        crossing.z[i] = p.z;
    }
    // Rounding keeps the order of two products, so their difference has the exact sign unless it is 0.
    for_each_edge([&](u32 edge, u32 i, u32 j) {
        area[edge] = fixed_add(fixed_mul(x[i], y[j]), -fixed_mul(y[i], x[j]));
        least = lesser(absolute(area[edge]), least);
    });
    if (least == 0.0f) {
        for_each_edge([&](u32 edge, u32 i, u32 j) {
            if (area[edge] == 0.0f) area[edge] = untied(x[i], y[i], x[j], y[j]);
        });
    }
    const auto side = [&](u32 edge) { return (area[edge] > 0.0f) == (orientation > 0); };
    // A ray goes through a face if it passes all three edges on the same side. Which side tells in from out.
    const auto face_with = [&](bool in) {
        const auto passes = [&](u32 ab, u32 bc, u32 ac, bool left) {
            return bool((side(ab) == left) & (side(bc) == left) & (side(ac) != left));
        };
        return Face{{passes(3, 5, 4, !in), passes(1, 5, 2, in), passes(0, 4, 2, !in), passes(0, 3, 1, in)}};
    };
    crossing.entry = face_with(true);
    crossing.exit = face_with(false);
    return crossing;
}

// The distance at which the ray meets a face that it goes through. Both neighbours get the same bits.
FN f32 face_distance(const Crossing &c, Face face, const Ray &ray) {
    // The face's corners are a, b and c, in rising order. Selecting keeps the arrays in registers.
    const bool *is = face.is, is_early = is[0] | is[1];
    const f32 za = is[0] ? c.z[1] : c.z[0], zb = is_early ? c.z[2] : c.z[1], zc = is[3] ? c.z[2] : c.z[3];
    const f32 ab = is[0] ? c.area[3] : is[1] ? c.area[1] : c.area[0];
    const f32 ac = is[0] ? c.area[4] : is[3] ? c.area[1] : c.area[2];
    const f32 bc = is_early ? c.area[5] : is[3] ? c.area[3] : c.area[4];
    const f32 rise = fixed_mul_add(ab, fixed_add(zc, -za), fixed_mul(-ac, fixed_add(zb, -za)));
    return distance_at_z(ray, fixed_mul_add(rise, 1.0f / fixed_add(fixed_add(ab, bc), -ac), za));
}

FN u32 tet_beyond(const TetCorner *corners, Face face) {
    u32 beyond = NONE;
    for (u32 i = 0; i < 4; ++i) beyond = face.is[i] ? corners[i].beyond : beyond;
    return beyond;
}

// Where a ray is in voxel space at a distance, by a tetrahedron's map.
FN Vec3 voxel_at(const Tet &tet, const Ray &ray, f32 distance) {
    return map_point(tet.voxel_from_view, ray.origin - tet.corners[0].position + ray.direction * distance);
}

// One step of the walk: turns a fragment into the one behind it, which lies in `tet`.
FN void walk_into(const Tet &tet, const Ray &ray, Fragment &fragment) {
    const Crossing crossing = cross_tet(tet.corners, tet.orientation, ray);
    fragment.tet = fragment.beyond;
    fragment.entry = fragment.exit;
    fragment.exit = greater(face_distance(crossing, crossing.exit, ray), fragment.entry);
    fragment.beyond = tet_beyond(tet.corners, crossing.exit);
}

// The same, or false at the end of its chain.
FN bool walk_on(const Frame &frame, const Ray &ray, Fragment &fragment) {
    if (fragment.beyond == NONE) return false;
    walk_into(load_aligned(&frame.geometry.tets[fragment.beyond]), ray, fragment);
    return true;
}
