// A *free ray* starts anywhere, and counts its distances in units of view space. This finds its chains of tetrahedra.
//
// Each corner is taken to a basis in which the ray is the z axis, with the same bits in every tetrahedron. From there
// on it is the exact test of raster/crossing.cuh, so such a ray meets no crack either.
#pragma once

#include "bvh/search.cuh"
#include "march/cut.cuh"

struct FreeRay {
    Vec3 origin;
    // Its direction is z.
    Basis basis;
};

FN FreeRay ray_from(Vec3 origin, Vec3 direction) { return {origin, basis_around(normalize(direction))}; }
FN Vec3 point_at(const FreeRay &ray, f32 distance) { return ray.origin + ray.basis.z * distance; }

FN Vec3 seen_from(const FreeRay &ray, Vec3 corner) {
    const Vec3 way = corner - ray.origin;
    const auto along = [way](Vec3 axis) {
        return fixed_mul_add(way.x, axis.x, fixed_mul_add(way.y, axis.y, fixed_mul(way.z, axis.z)));
    };
    return {along(ray.basis.x), along(ray.basis.y), along(ray.basis.z)};
}

// Where the line of a ray goes through a tetrahedron. If it misses, the entry is beyond the exit.
struct Passage {
    f32 entry = FAR, exit = -FAR;
    // Whether it comes in by an open face, and the tetrahedron that follows, or NONE.
    bool is_entry_open = false;
    u32 beyond = NONE;
};

FN Passage passage_through(const Frame &frame, const FreeRay &ray, u32 index) {
    constexpr Ray AXIS = {0.0f, 0.0f, 0.0f, 1.0f, 1.0f};
    const Tet *tet = frame.geometry.tets + index;
    const u32 tag = tet->traits.tag;
    Vec3 corners[4];
    UNROLLED for (u32 i = 0; i < 4; ++i) corners[i] = seen_from(ray, frame.geometry.vertices[tet->corners.vertices[i]]);
    Passage passage;
    UNROLLED for (u32 face = 0; face < 4; ++face) {
        const FaceCrossing seen = cross_face({}, AXIS, face_of(corners, face));
        const i32 side = side_of_face(tag & TAG_NEGATIVE ? -1 : 1, face);
        if (goes_towards(seen, side)) {
            passage.entry = face_distance(AXIS, seen);
            passage.is_entry_open = beyond_face(tet, tag & TAG_SPARE_FACE, face) == NONE;
        } else if (goes_towards(seen, -side)) {
            passage.exit = face_distance(AXIS, seen);
            passage.beyond = beyond_face(tet, tag & TAG_SPARE_FACE, face);
        }
    }
    return passage;
}

FN Segment segment_in(const Frame &frame, const FreeRay &ray, u32 index) {
    const Tet *tet = frame.geometry.tets + index;
    const TetTraits traits = load_aligned(&tet->traits);
    const VoxelMap map = map_of(tet);
    const VoxelRay voxel_ray = {transform_point(map.rows, ray.origin), transform_vector(map.rows, ray.basis.z)};
    VolumeParams volume = volume_of(frame, instance_of(traits));
    volume.tree += 2 * mask_of(traits);
    const f32 voxel_length = rsqrt(dot(voxel_ray.velocity, voxel_ray.velocity) + 1.0e-30f);
    return {voxel_ray, voxel_length, traits.compression, instance_of(traits), volume};
}

// Calls `visit(tet, segment, interval, begins_chain)` for what no cut hides of each segment before `stop`, which
// `visit` may lower. A chain's segments come in order, but the chains in any.
template <class Visitor>
FN void for_each_segment(const Frame &frame, const FreeRay &ray, const f32 &stop, Visitor visit) {
    BvhSearch search;
    begin_search(search, ray.origin, ray.basis.z);
    for (u32 tet; (tet = next_tet(frame, search, stop)) != NONE;) {
        Passage passage = passage_through(frame, ray, tet);
        if (passage.entry >= 0.0f ? !passage.is_entry_open : passage.exit < 0.0f) continue;
        bool begins_chain = true;
        for (f32 t = max(passage.entry, 0.0f); t < stop; passage = passage_through(frame, ray, tet)) {
            const Segment segment = segment_in(frame, ray, tet);
            const Interval shown = uncut_within(frame, segment, t, passage.exit);
            if (segment.compression > 0.0f && shown.entry < shown.exit) {
                visit(tet, segment, shown, begins_chain);
                begins_chain = false;
            }
            t = max(passage.exit, t);
            tet = passage.beyond;
            if (tet == NONE || t >= stop) break;
        }
    }
}
