// Resamples a posed volume onto its own grid, in blocks. Here a whole index is a voxel's centre.
//
// First each tetrahedron claims the voxels within it, and the one that brings the most matter wins. Then each voxel
// takes its value. A voxel's way back to the rest pose is a blend of its corners' shifts, so at rest it is exact.
#pragma once

#include "base/math.cuh"

// Neighbours overlap by this much, so that rounding leaves no voxel between them.
constexpr f32 CLAIM_SLACK = 1.0e-4f;
// Positions are rounded to this part of a voxel.
constexpr f32 SAMPLE_PARTS = 256.0f;

struct Piece {
    Vec3 origin;
    // The gradients of the weights of corners 1, 2 and 3.
    Vec3 slopes[3];
    // At corner 0, and then how much more at each other corner.
    Vec3 shifts[4];
    // Its volume at rest as a multiple of its posed volume; 0 if it is flat.
    f32 compression;
};

FN Piece piece_of(const Resample &job, u32 tet) {
    const u32 *vertices = job.tets + 4 * tet;
    Piece piece = {job.posed[vertices[0]], {}, {job.shifts[vertices[0]]}, 0.0f};
    Vec3 edges[3], rest[3];
    for (u32 i = 0; i < 3; ++i) {
        edges[i] = job.posed[vertices[i + 1]] - piece.origin;
        piece.shifts[i + 1] = job.shifts[vertices[i + 1]] - piece.shifts[0];
        rest[i] = edges[i] + piece.shifts[i + 1];
    }
    const f32 volume = dot(edges[0], cross(edges[1], edges[2]));
    for (u32 i = 0; i < 3; ++i) piece.slopes[i] = cross(edges[(i + 1) % 3], edges[(i + 2) % 3]) * (1.0f / volume);
    const f32 compression = abs(dot(rest[0], cross(rest[1], rest[2])) / volume);
    piece.compression = compression < 1.0e5f ? compression : 0.0f;
    return piece;
}

// Where a voxel of the target comes from: a voxel of the source, and the share of the next along each axis.
struct Origin {
    Int3 voxel;
    Vec3 share;
};

FN Origin origin_of(const Resample &job, const Piece &piece, Int3 at) {
    Vec3 shift = piece.shifts[0];
    for (u32 i = 0; i < 3; ++i) shift = shift + piece.shifts[i + 1] * dot(piece.slopes[i], to_float(at) - piece.origin);
    const Vec3 rounded = to_float(floor_to_int(shift * SAMPLE_PARTS + splat(0.5f))) * (1.0f / SAMPLE_PARTS);
    const Int3 whole = floor_to_int(rounded);
    return {{at.x + whole.x + job.first[0], at.y + whole.y + job.first[1], at.z + whole.z + job.first[2]},
            rounded - to_float(whole)};
}

FN Int3 corner_of(const Origin &origin, i32 corner) {
    return {origin.voxel.x + (corner & 1), origin.voxel.y + ((corner >> 1) & 1), origin.voxel.z + (corner >> 2)};
}

FN i32 nearest_corner(const Origin &origin) {
    return i32(origin.share.x >= 0.5f) | i32(origin.share.y >= 0.5f) << 1 | i32(origin.share.z >= 0.5f) << 2;
}

FN bool is_within(const Pages &pages, Int3 at) {
    return u32(at.x) < pages.size[0] && u32(at.y) < pages.size[1] && u32(at.z) < pages.size[2];
}

// The number of the block around a voxel, or NONE.
FN u32 block_at(const Pages &pages, Int3 at) {
    const auto blocks = [&](u32 axis) { return (pages.size[axis] + BLOCK_SIDE - 1) / BLOCK_SIDE; };
    return pages
        .table[u32(at.x) / BLOCK_SIDE + blocks(0) * (u32(at.y) / BLOCK_SIDE + blocks(1) * (u32(at.z) / BLOCK_SIDE))];
}

FN u64 place_in(u32 block, Int3 at) {
    const Int3 within = at & (BLOCK_SIDE - 1);
    return u64(block) * BLOCK_VOXELS + u32(within.x) + BLOCK_SIDE * (u32(within.y) + BLOCK_SIDE * u32(within.z));
}

// A voxel of the source: its colour, if it has one, and its value.
FN Vec4 source_voxel(const Resample &job, Int3 at) {
    if (!is_within(job.source, at)) return {{}, job.outside};
    const u32 block = block_at(job.source, at);
    if (block == NONE) return {{}, job.empty};
    const f32 *numbers = job.voxels + place_in(block, at) * job.width;
    return job.width == 1 ? Vec4{{}, numbers[0]} : Vec4{{numbers[0], numbers[1], numbers[2]}, numbers[3]};
}

// Rises with the matter in a voxel, and then falls with the tetrahedron's number. It is never 0.
FN u64 claim_of(const Resample &job, f32 value, u32 tet) {
    const u32 bits = bits_of(job.kind == VALUES_DISTANCE ? -value : value);
    return u64(bits >> 31 ? ~bits : bits | 0x80000000u) << 32 | ~tet;
}

// A team takes one tetrahedron, and each thread a row of it.
FN void claim(const Frame &frame, u32 tet, u32, u32 lane, u32 lanes) {
    const Resample &job = frame.resample;
    const Piece piece = piece_of(job, tet);
    Vec3 low = piece.origin, high = low;
    for (u32 i = 1; i < 4; ++i) {
        const Vec3 p = job.posed[job.tets[4 * tet + i]];
        low = {min(low.x, p.x), min(low.y, p.y), min(low.z, p.z)};
        high = {max(high.x, p.x), max(high.y, p.y), max(high.z, p.z)};
    }
    const i32 top = ceil_to_int(low.y), front = ceil_to_int(low.z), rows = floor_to_int(high.y) + 1 - top;
    const i32 count = piece.compression > 0.0f ? rows * (floor_to_int(high.z) + 1 - front) : 0;
    for (i32 row = i32(lane); row < count; row += i32(lanes)) {
        Int3 at = {0, top + row % rows, front + row / rows};
        const Vec3 start = {0.0f, f32(at.y) - piece.origin.y, f32(at.z) - piece.origin.z};
        f32 from = low.x - piece.origin.x, to = high.x - piece.origin.x;
        for (u32 i = 0; i < 4; ++i) {
            const Vec3 slope = i < 3 ? piece.slopes[i] : (piece.slopes[0] + piece.slopes[1] + piece.slopes[2]) * -1.0f;
            const f32 pace = pace_of(slope.x), meets = -(dot(slope, start) + f32(i == 3) + CLAIM_SLACK) * pace;
            from = pace > 0.0f ? max(meets, from) : from;
            to = pace > 0.0f ? to : min(meets, to);
        }
        const i32 last = from <= to ? floor_to_int(piece.origin.x + to) : -1;
        for (at.x = from <= to ? ceil_to_int(piece.origin.x + from) : 0; at.x <= last; ++at.x) {
            const u32 block = is_within(job.target, at) ? block_at(job.target, at) - job.first_block : NONE;
            if (block >= job.block_count) continue;
            const Origin origin = origin_of(job, piece, at);
            const f32 value = source_voxel(job, corner_of(origin, nearest_corner(origin))).w;
            atomic_max(&job.claims[place_in(block, at)], claim_of(job, value, tet));
        }
    }
}

// Labels are never blended. Nor is alpha beside a surface, as a share of it would be a medium.
FN Vec4 sample_source(const Resample &job, const Origin &origin) {
    const Vec4 nearest = source_voxel(job, corner_of(origin, nearest_corner(origin)));
    if (job.kind == VALUES_LABEL || largest_part(origin.share) == 0.0f) return nearest;
    Vec4 sum = {};
    f32 painted = 0.0f;
    bool is_solid = false;
    for (i32 corner = 0; corner < 8; ++corner) {
        const Vec3 side = {f32(corner & 1), f32((corner >> 1) & 1), f32(corner >> 2)};
        const Vec3 shares = splat(1.0f) - origin.share + side * (origin.share * 2.0f - splat(1.0f));
        const f32 share = shares.x * shares.y * shares.z;
        const Vec4 voxel = source_voxel(job, corner_of(origin, corner));
        const f32 paint = share * (job.kind == VALUES_DISTANCE ? f32(voxel.w < job.empty) : abs(voxel.w));
        sum = sum + Vec4{voxel.xyz * paint, (voxel.w - nearest.w) * share};
        painted += paint;
        is_solid |= job.kind == VALUES_ALPHA && voxel.w >= job.full;
    }
    return is_solid ? nearest : Vec4{sum.xyz * (painted > 0.0f ? 1.0f / painted : 0.0f), nearest.w + sum.w};
}

FN f32 compressed(const Resample &job, f32 value, f32 compression) {
    if (job.kind != VALUES_ALPHA) return job.outside + (value - job.outside) * compression;
    if (value >= job.full) return value;
    return min(1.0f - natural_exp(compression * natural_log(1.0f - value / job.full)), 0.996f) * job.full;
}

FN void resample(const Frame &frame, u32 item) {
    const Resample &job = frame.resample;
    Vec4 voxel = {{}, job.outside};
    if (job.claims[item] != 0) {
        const u32 *first = job.blocks + 3 * (job.first_block + item / BLOCK_VOXELS);
        const Int3 at = {i32(first[0] + item % BLOCK_SIDE), i32(first[1] + item / BLOCK_SIDE % BLOCK_SIDE),
                         i32(first[2] + item / (BLOCK_SIDE * BLOCK_SIDE) % BLOCK_SIDE)};
        const Piece piece = piece_of(job, ~u32(job.claims[item]));
        voxel = sample_source(job, origin_of(job, piece, at));
        if (job.preserves_mass && abs(piece.compression - 1.0f) > 1.0e-4f)
            voxel.w = compressed(job, voxel.w, piece.compression);
    }
    f32 *numbers = job.output + u64(item) * job.width;
    numbers[job.width - 1] = voxel.w;
    if (job.width == 1) return;
    numbers[0] = voxel.xyz.x;
    numbers[1] = voxel.xyz.y;
    numbers[2] = voxel.xyz.z;
}
