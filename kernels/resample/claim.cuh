// Finds the posed tetrahedron that holds each voxel of a target. `src/resample/warp.rs` does the same on the host, and
// only that has the rules for a voxel that comes from two places: a tile with such a voxel is left to it.
#pragma once

#include "abi.cuh"
#include "base/doubles.cuh"

// Neighbours overlap by this share of their size, so that rounding leaves no voxel between them.
constexpr f64 CLAIM_SLACK = 1.0e-4;
// A tetrahedron that is thinner than this many voxels is flat, and holds none.
constexpr f64 FLAT_TET = 1.0e-5;

FN f64 lower(f64 a, f64 b) { return a < b ? a : b; }
FN f64 upper(f64 a, f64 b) { return a > b ? a : b; }
FN f64 component(Double3 v, u32 axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }

FN u64 voxel_offset(const u32 *size, u32 x, u32 y, u32 z) { return x + size[0] * (y + u64(size[1]) * z); }

// Works out a tetrahedron's maps, and the voxels in its box.
FN void map_tet(const Frame &frame, u32 tet) {
    const Resampling &job = *frame.resampling;
    const u32 *corners = job.tets[tet].corners;
    const Double3 at[4] = {job.posed[corners[0]], job.posed[corners[1]], job.posed[corners[2]], job.posed[corners[3]]};
    const Double3 edges[3] = {at[1] - at[0], at[2] - at[0], at[3] - at[0]};
    const f64 inverse_volume = 1.0 / dot(edges[0], cross(edges[1], edges[2]));

    TetMap map;
    bool is_thick = true;
    UNROLLED for (u32 row = 0; row < 3; ++row) {
        const Double3 slope = cross(edges[(row + 1) % 3], edges[(row + 2) % 3]) * inverse_volume;
        map.unit_from_target[row] = {slope, -dot(slope, at[0])};
        is_thick &= dot(slope, slope) < 1.0 / (FLAT_TET * FLAT_TET);
    }
    UNROLLED for (u32 axis = 0; axis < 3; ++axis) {
        const f64 origin = component(job.rest[corners[0]], axis);
        f64 low = component(at[0], axis), high = low;
        map.source_from_target[axis] = {{}, origin};
        UNROLLED for (u32 n = 1; n < 4; ++n) {
            const f64 rise = component(job.rest[corners[n]], axis) - origin;
            map.source_from_target[axis] = map.source_from_target[axis] + map.unit_from_target[n - 1] * rise;
            low = lower(low, component(at[n], axis));
            high = upper(high, component(at[n], axis));
        }
        const f64 margin = 4.0 * CLAIM_SLACK * (high - low);
        const f64 first = upper(-floor(margin - low), 0.0);
        const f64 last = lower(floor(high + margin), f64(job.target.size[axis] - 1));
        const bool holds_any = is_thick && first <= last;
        map.first[axis] = holds_any ? u32(first) : 0;
        map.size[axis] = holds_any ? u32(last - first) + 1 : 0;
    }
    job.maps[tet] = map;
}

FN void contest(const Resampling &job, u32 x, u32 y, u32 z) {
    const u32 tiles[2] = {((job.target.size[0] - 1) >> RESAMPLE_TILE_BITS) + 1,
                          ((job.target.size[1] - 1) >> RESAMPLE_TILE_BITS) + 1};
    const u64 tile = voxel_offset(tiles, x >> RESAMPLE_TILE_BITS, y >> RESAMPLE_TILE_BITS, z >> RESAMPLE_TILE_BITS);
    store_relaxed(&job.is_contested[tile], 1u);
}

FN bool agree(const Resampling &job, u32 tet, u32 other, Double3 voxel) {
    const Double3 gap = transform_point(job.maps[tet].source_from_target, voxel) -
                        transform_point(job.maps[other].source_from_target, voxel);
    return dot(gap, gap) < job.same * job.same;
}

// Each lane takes whole rows of a tetrahedron's box, and in each the part where none of the four weights is below 0.
FN void claim_voxels(const Frame &frame, u32 item, u32, u32 lane, u32 lanes) {
    const Resampling &job = *frame.resampling;
    const u32 tet = item / job.teams_a_tet;
    const TetMap &map = job.maps[tet];
    const u32 rows = map.size[0] > 0 ? map.size[1] * map.size[2] : 0;
    if (rows == 0) return;
    const bool is_masked = job.tets[tet].is_masked != 0;
    const Double4 *unit = map.unit_from_target;
    const Double4 weights[4] = {Double4{{}, 1.0} + (unit[0] + unit[1] + unit[2]) * -1.0, unit[0], unit[1], unit[2]};
    // The voxels over which each weight falls by 1.
    f64 runs[4];
    UNROLLED for (u32 n = 0; n < 4; ++n) runs[n] = lower(upper(-1.0 / weights[n].xyz.x, -1.0e30), 1.0e30);

    for (u32 row = item % job.teams_a_tet * lanes + lane; row < rows; row += job.teams_a_tet * lanes) {
        const u32 y = map.first[1] + row % map.size[1], z = map.first[2] + row / map.size[1];
        f64 from = f64(map.first[0]), to = f64(map.first[0] + map.size[0] - 1);
        UNROLLED for (u32 n = 0; n < 4; ++n) {
            const f64 meets = (weights[n].xyz.y * y + weights[n].xyz.z * z + weights[n].w + CLAIM_SLACK) * runs[n];
            from = runs[n] > 0.0 ? from : upper(from, meets);
            to = runs[n] > 0.0 ? lower(to, meets) : to;
        }
        if (!(from <= to)) continue;
        u32 *owners = job.owners + voxel_offset(job.target.size, 0, y, z);
        for (u32 x = u32(-floor(-from)); x <= u32(to); ++x) {
            const u32 other = atomic_min(&owners[x], tet);
            if (is_masked || (other != NONE && !agree(job, tet, other, {f64(x), f64(y), f64(z)})))
                contest(job, x, y, z);
        }
    }
}
