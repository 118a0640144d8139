// The exact test of where a pixel's ray crosses a face or a tetrahedron. The rasterizer asks it for every pixel, and
// the walk whenever its planes leave a doubt.
//
// Each corner is sheared so that the ray becomes the z axis. That rounds, but a vertex gets the same
// bits in every tetrahedron, and the side on which the ray passes an edge is then decided exactly,
// with a tie rule. So every ray sees one consistent cage: it leaves a tetrahedron exactly where it
// enters the next, even at a vertex, behind the camera or through a flat tetrahedron.
#pragma once

#include "raster/ray.cuh"

// A face's corners, in rising order.
struct Triangle {
    Vec3 a, b, c;
};

// Face i lies opposite corner i.
FN Triangle face_of(const Frame &frame, const Tet *tet, u32 face) {
    const auto corner = [&](u32 i) { return frame.geometry.vertices[tet->corners.vertices[i]]; };
    return {corner(face == 0), corner(1 + (face <= 1)), corner(3 - (face == 3))};
}

// Which side of a face the tetrahedron lies on.
FN i32 side_of_face(i32 orientation, u32 face) { return face & 1 ? orientation : -orientation; }

FN Vec3 sheared(const Lens &lens, const Ray &ray, Vec3 corner) {
    const f32 width = pixel_width(lens, corner.z);
    return {fixed_mul_add(-ray.across, width, corner.x), fixed_mul_add(-ray.down, width, corner.y), corner.z};
}

// Twice the signed area between the ray and an edge. Rounding keeps the order of two products, so their difference
// has the exact sign unless it is 0.
FN f32 rounded_area(Vec3 a, Vec3 b) { return fixed_add(fixed_mul(a.x, b.y), -fixed_mul(a.y, b.x)); }

// An area of 0 becomes a tiny one of the exact sign. On a tie the ray counts as moved by (ε, ε²).
FN f32 untied(f32 area, Vec3 a, Vec3 b) {
    const f32 exact = exact_determinant(a.x, a.y, b.x, b.y);
    return area != 0.0f ? area
           : (exact != 0.0f ? exact > 0.0f
              : a.y != b.y  ? a.y > b.y
                            : b.x > a.x)
               ? 1.0e-25f
               : -1.0e-25f;
}

// A face as one ray sees it.
struct FaceCrossing {
    // The depths of its corners, and the areas of its edges, none of which is 0.
    f32 za, zb, zc, ab, ac, bc;
};

FN FaceCrossing cross_face(const Lens &lens, const Ray &ray, const Triangle &face) {
    const Vec3 a = sheared(lens, ray, face.a), b = sheared(lens, ray, face.b), c = sheared(lens, ray, face.c);
    FaceCrossing seen = {a.z, b.z, c.z, rounded_area(a, b), rounded_area(a, c), rounded_area(b, c)};
    if (min(min(abs(seen.ab), abs(seen.ac)), abs(seen.bc)) == 0.0f) {
        seen.ab = untied(seen.ab, a, b);
        seen.ac = untied(seen.ac, a, c);
        seen.bc = untied(seen.bc, b, c);
    }
    return seen;
}

// A ray goes through a face if it passes all three edges on the same side. Which side tells in from out.
FN bool goes_towards(const FaceCrossing &face, i32 side) {
    return ((face.ab > 0.0f) == (side > 0)) & ((face.bc > 0.0f) == (side > 0)) & ((face.ac > 0.0f) != (side > 0));
}

// The distance at which the ray meets a face that it goes through. Both neighbours get the same bits.
FN f32 face_distance(const Ray &ray, const FaceCrossing &f) {
    const f32 rise = fixed_mul_add(f.ab, fixed_add(f.zc, -f.za), fixed_mul(-f.ac, fixed_add(f.zb, -f.za)));
    return distance_at_z(ray, fixed_mul_add(rise, 1.0f / fixed_add(fixed_add(f.ab, f.bc), -f.ac), f.za));
}

// The tetrahedron in which a ray goes on behind a face, or NONE. `spare` is the face that the tag names.
FN u32 beyond_face(const Tet *tet, u32 spare, u32 face) {
    return face == spare ? tet->traits.spare_beyond : tet->rows[face - (face > spare)].exit.beyond;
}

// A bit for each *open* face: one that has none.
FN u32 open_faces_of(const Tet *tet) {
    u32 open = 0;
    UNROLLED for (u32 face = 0; face < 4; ++face) open |=
        u32(beyond_face(tet, tet->traits.tag & TAG_SPARE_FACE, face) == NONE) << face;
    return open;
}

// Where a ray goes through one face of a tetrahedron.
struct FaceHit {
    // NONE if it misses the tetrahedron.
    u32 face;
    f32 distance;
    u32 beyond;
};

// `way` is 1 for the entry, and -1 for the exit. It takes a face at a time, which leaves the march its registers.
FN FaceHit hit_face(const Frame &frame, const Ray &ray, const Tet *tet, i32 way) {
    const u32 tag = tet->traits.tag, spare = tag & TAG_SPARE_FACE;
    FaceHit found = {NONE, -FAR, NONE};
    NOT_UNROLLED for (u32 face = 0; (face < 4) & (found.face == NONE); ++face) {
        const FaceCrossing seen = cross_face(frame.lens, ray, face_of(frame, tet, face));
        if (goes_towards(seen, side_of_face(tag & TAG_NEGATIVE ? -way : way, face))) {
            const u32 beyond = beyond_face(tet, spare, face);
            found = {face, face_distance(ray, seen), beyond};
        }
    }
    return found;
}

// Where the line of a ray goes through a tetrahedron. If it misses, the entry is beyond the exit.
struct Passage {
    f32 entry = FAR, exit = -FAR;
    // Whether it comes in by an open face, and the tetrahedron that follows, or NONE.
    bool is_entry_open = false;
    u32 beyond = NONE;
};

// As `hit_face`, both ways at once. `seen(vertex)` takes a corner to where the ray is the z axis.
template <class Shear> FN Passage passage_through(const Frame &frame, const Ray &ray, const Tet *tet, Shear seen) {
    const TetCorners corners = load_aligned(&tet->corners);
    const u32 tag = tet->traits.tag;
    const Vec3 *vertices = frame.geometry.vertices;
    const Vec3 a = seen(vertices[corners.vertices[0]]), b = seen(vertices[corners.vertices[1]]),
               c = seen(vertices[corners.vertices[2]]), d = seen(vertices[corners.vertices[3]]);
    f32 ab = rounded_area(a, b), ac = rounded_area(a, c), ad = rounded_area(a, d);
    f32 bc = rounded_area(b, c), bd = rounded_area(b, d), cd = rounded_area(c, d);
    if (min(min(min(abs(ab), abs(ac)), min(abs(ad), abs(bc))), min(abs(bd), abs(cd))) == 0.0f) {
        ab = untied(ab, a, b), ac = untied(ac, a, c), ad = untied(ad, a, d);
        bc = untied(bc, b, c), bd = untied(bd, b, d), cd = untied(cd, c, d);
    }
    // Bit i is that of face i: the side of its first edge, and whether the other two agree.
    const u32 side_ab = ab > 0.0f, side_ac = ac > 0.0f, side_ad = ad > 0.0f;
    const u32 side_bc = bc > 0.0f, side_bd = bd > 0.0f, side_cd = cd > 0.0f;
    const u32 first = side_bc + 2 * side_ac + 12 * side_ab, second = 3 * side_cd + 4 * side_bd + 8 * side_bc;
    const u32 crossed = ~(first ^ second) & (first ^ (side_bd + 6 * side_ad + 8 * side_ac));
    if (crossed == 0) return {};
    const u32 inward = first ^ (tag & TAG_NEGATIVE ? 10 : 5);
    const auto distance = [&](u32 face) {
        return face_distance(ray, {face == 0 ? b.z : a.z, face <= 1 ? c.z : b.z, face == 3 ? c.z : d.z,
                                   face == 0   ? bc
                                   : face == 1 ? ac
                                               : ab,
                                   face == 0   ? bd
                                   : face == 3 ? ac
                                               : ad,
                                   face <= 1   ? cd
                                   : face == 2 ? bd
                                               : bc});
    };
    const u32 in = u32(lowest_bit(crossed & inward)), out = u32(lowest_bit(crossed & ~inward));
    const u32 spare = tag & TAG_SPARE_FACE;
    return {distance(in), distance(out), beyond_face(tet, spare, in) == NONE, beyond_face(tet, spare, out)};
}

FN Passage passage_through(const Frame &frame, const Ray &ray, const Tet *tet) {
    return passage_through(frame, ray, tet, [&](Vec3 corner) { return sheared(frame.lens, ray, corner); });
}

// Whether a ray that starts at some distance enters the cage here, or starts here.
FN bool begins_chain(const Passage &passage, f32 start) {
    return passage.entry >= start ? passage.is_entry_open : passage.exit >= start;
}
