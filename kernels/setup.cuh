// Stage `setup`: one tetrahedron's corners, orientation, neighbours and map back to the voxels.
#pragma once

#include "bin.cuh"

// A map that stretches more than this would turn a rounding error in depth into whole voxels.
constexpr f32 MAX_STRETCH = 8192.0f;

FN bool is_kept(const Level &cage, u32 index) { return index < cage.tet_count && (cage.masks[index] & cage.bit); }

// Six times the signed volume. A tetrahedron and its neighbours all get the same bits.
FN f32 volume_of(const Vec3 *posed, const TetLinks &links) {
    const Vec3 origin = posed[links.vertices[0]];
    const Vec3 a = posed[links.vertices[1]] - origin, b = posed[links.vertices[2]] - origin,
               c = posed[links.vertices[3]] - origin;
    const auto minor = [](f32 p, f32 q, f32 r, f32 s) { return fixed_mul_add(p, s, -fixed_mul(q, r)); };
    return fixed_mul_add(a.x, minor(b.y, b.z, c.y, c.z),
                         fixed_mul_add(a.y, minor(b.z, b.x, c.z, c.x), fixed_mul(a.z, minor(b.x, b.y, c.x, c.y))));
}

// A flat tetrahedron may take either sign. The walk only needs everyone to use the same one.
FN i32 orientation_of(f32 volume) { return volume < 0.0f ? -1 : 1; }

// Whether a ray walks on through a face. It does not if there is no neighbour, a dropped one, or a fold.
FN bool is_joined(const Level &cage, const Vec3 *posed, i32 orientation, u32 face, u32 link) {
    if (link == NONE || !is_kept(cage, link >> 2)) return false;
    const i32 theirs = orientation_of(volume_of(posed, load_aligned(&cage.links[link >> 2])));
    return side_of_face(theirs, link & 3) == -side_of_face(orientation, face);
}

FN void setup(const Frame &frame, u32 item) {
    const Member member = member_of(frame, item, BATCH_TETS);
    if (!member.body) return;
    const Level &cage = *member.body->level;
    const Vec3 *posed = frame.geometry.vertices + member.body->first_batch * BATCH_VERTICES;
    const u32 index = member.index;
    if (!is_kept(cage, index)) return;
    const TetLinks links = load_aligned(&cage.links[index]);
    const f32 volume = volume_of(posed, links);
    Tet tet = {};
    tet.orientation = orientation_of(volume);
    tet.instance = member.instance;
    Vec3 rest[4];
    for (u32 i = 0; i < 4; ++i) {
        const u32 link = frame.march.pipeline == PIPELINE_WALK ? links.neighbours[i] : NONE;
        tet.corners[i] = {posed[links.vertices[i]],
                          is_joined(cage, posed, tet.orientation, i, link) ? member.first + (link >> 2) : NONE};
        rest[i] = cage.corners ? cage.corners[4 * index + i] : cage.rest[links.vertices[i]];
    }
    const Vec3 origin = tet.corners[0].position;
    const Vec3 a = tet.corners[1].position - origin, b = tet.corners[2].position - origin,
               c = tet.corners[3].position - origin;
    const Vec3 ra = rest[1] - rest[0], rb = rest[2] - rest[0], rc = rest[3] - rest[0];

    const f32 inverse = 1.0f / volume;
    const Vec3 u = cross(b, c) * inverse, v = cross(c, a) * inverse, w = cross(a, b) * inverse;
    tet.voxel_from_view[0] = {u * ra.x + v * rb.x + w * rc.x, rest[0].x};
    tet.voxel_from_view[1] = {u * ra.y + v * rb.y + w * rc.y, rest[0].y};
    tet.voxel_from_view[2] = {u * ra.z + v * rb.z + w * rc.z, rest[0].z};

    f32 stretch = 0.0f;
    for (const Vec4 &row : tet.voxel_from_view) stretch += length(row.xyz);
    const f32 compression = absolute(dot(ra, cross(rb, rc)) * inverse);
    tet.compression = stretch < MAX_STRETCH ? greater(compression, 1.0e-12f) : 0.0f;
    store_aligned(&frame.geometry.tets[item], tet);
    bin(frame, item, tet);
}
