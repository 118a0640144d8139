// Stage `setup`: one tetrahedron's corners, orientation and map back to the voxels.
#pragma once

#include "bodies.cuh"

// A map that stretches more than this would turn a rounding error in depth into whole voxels.
constexpr f32 MAX_STRETCH = 8192.0f;

FN void setup(const Frame &frame, u32 item) {
    const Member member = member_of(frame, item, BATCH_TETS);
    if (!member.body) return;
    const Level &cage = *member.body->level;
    const Vec3 *posed = frame.geometry.vertices + member.body->first_batch * BATCH_VERTICES;
    const u32 index = member.index;
    Tet &out = frame.geometry.tets[item];
    if (index >= cage.tet_count || !(cage.masks[index] & cage.bit)) {
        out.orientation = 0;
        return;
    }
    const TetLinks links = cage.links[index];
    Tet tet = {};
    tet.instance = member.instance;
    Vec3 rest[4];
    for (u32 i = 0; i < 4; ++i) {
        tet.corners[i] = {posed[links.vertices[i]], NONE};
        rest[i] = cage.corners ? cage.corners[4 * index + i] : cage.rest[links.vertices[i]];
    }
    const Vec3 origin = tet.corners[0].position;
    const Vec3 a = tet.corners[1].position - origin, b = tet.corners[2].position - origin,
               c = tet.corners[3].position - origin;
    const Vec3 ra = rest[1] - rest[0], rb = rest[2] - rest[0], rc = rest[3] - rest[0];
    const f32 volume = dot(a, cross(b, c));
    // A flat tetrahedron may take either sign. The walk only needs everyone to use the same one.
    tet.orientation = volume < 0.0f ? -1 : 1;

    const f32 inverse = 1.0f / volume;
    const Vec3 u = cross(b, c) * inverse, v = cross(c, a) * inverse, w = cross(a, b) * inverse;
    tet.voxel_from_view[0] = {u * ra.x + v * rb.x + w * rc.x, rest[0].x};
    tet.voxel_from_view[1] = {u * ra.y + v * rb.y + w * rc.y, rest[0].y};
    tet.voxel_from_view[2] = {u * ra.z + v * rb.z + w * rc.z, rest[0].z};

    f32 stretch = 0.0f;
    for (const Vec4 &row : tet.voxel_from_view) stretch += length(row.xyz);
    const f32 compression = absolute(dot(ra, cross(rb, rc)) * inverse);
    tet.compression = stretch < MAX_STRETCH ? greater(compression, 1.0e-12f) : 0.0f;
    out = tet;
}
