// The `rays` pipeline: fills the A-buffer from the BVH. It asks the rasterizer's exact test, and so finds its entries.
//
// Neighbouring rays from the eye search together, as a *beam*. A team tests 32 nodes against it at a time, five rows of
// a tree apart, and then each of its rays against a leaf.
#pragma once

#include "bvh/refit.cuh"
#include "raster/raster.cuh"

// A beam holds rays that are within this many pixels of its first. Extra rays may be further apart.
constexpr f32 BEAM_REACH = 12.0f;
// A search goes down this many times at most, in a tree of 2²⁵ leaves.
constexpr u32 MAX_DESCENTS = 6;

// In pixels from the picture's centre.
struct Beam {
    f32 left, right, top, bottom;
};

// Whether a ray of a beam may start in a node's box, or cross it.
FN bool reaches(const Lens &lens, const Beam &beam, const BvhNode &node, bool starts) {
    const f32 narrow = pixel_width(lens, node.low.z), wide = pixel_width(lens, node.high.z);
    // Behind the eye, the beam's sides have changed places.
    const auto overlaps = [&](f32 from, f32 to, f32 low, f32 high) {
        return (min(min(from * narrow, to * narrow), from * wide) <= high) &
               (max(max(from * narrow, to * narrow), to * wide) >= low);
    };
    return (node.leaves > 0) & (node.high.z >= lens.near_z) & (!starts | (node.low.z <= lens.near_z)) &
           overlaps(beam.left, beam.right, node.low.x, node.high.x) &
           overlaps(beam.top, beam.bottom, node.low.y, node.high.y);
}

// Calls `visit(leaf)` for each of a tree's `count` leaves that `is_wanted`, as its ancestors must be too.
template <class Test, class Visitor>
FN void for_each_leaf(const BvhNode *nodes, u32 count, u32 lane, Test is_wanted, Visitor visit) {
    const u32 rows = u32(highest_bit(2 * count - 1)), last = (rows + 4) / 5 - (rows > 0);
    // The last row is not full. Beyond its end, a leaf of the row before stands in for its first child.
    const auto node_at = [&](u32 place) { return load_aligned(nodes + (place < 2 * count ? place : place / 2)); };
    const auto wanted_from = [&](u32 first, u32 width) {
        return team_mask(lane, [&](u32 n) {
            return n < width && (first + n < 2 * count || n % 2 == 0) && is_wanted(node_at(first + n));
        });
    };
    u32 first = 1u << (rows - 5 * last), depth = 0, above[MAX_DESCENTS];
    const u32 top = first;
    for (u32 left = wanted_from(top, top); left != 0 || depth > 0;) {
        if (left == 0) {
            left = above[--depth];
            first = depth == 0 ? top : first / 32 & ~31u;
            continue;
        }
        const u32 place = first + u32(lowest_bit(left));
        left &= left - 1;
        if (depth == last) {
            visit(node_at(place));
        } else {
            above[depth++] = left;
            first = 32 * place;
            left = wanted_from(first, 32);
        }
    }
}

// The 8 × 4 rays of a tile. Ray n is number n / TEAM_THREADS of thread n % TEAM_THREADS.
struct Packet {
    static constexpr u32 SHARE = 32 / TEAM_THREADS;
    Ray rays[SHARE];
    u32 pixels[SHARE];
};

// The beam around the rays that have their bit in `members`.
FN Beam beam_around(const Packet &packet, u32 members, u32 lane) {
    f32 left = FAR, right = -FAR, top = FAR, bottom = -FAR;
    for (u32 own = 0; own < Packet::SHARE; ++own) {
        const Ray &ray = packet.rays[own];
        if (!((members >> (own * TEAM_THREADS + lane)) & 1)) continue;
        left = min(ray.across, left), right = max(ray.across, right);
        top = min(ray.down, top), bottom = max(ray.down, bottom);
    }
    return {team_min(left), -team_min(-right), team_min(top), -team_min(-bottom)};
}

// Makes the fragments of those rays: where they start in a cage, or where they enter one.
FN void cast_beam(const Frame &frame, const Packet &packet, u32 members, bool starts, u32 lane,
                  FragmentWriter &writer) {
    const Lens &lens = frame.lens;
    const Beam beam = beam_around(packet, members, lane);
    const auto is_reached = [&](const BvhNode &node) { return reaches(lens, beam, node, starts); };
    const auto test_rays = [&](const BvhNode &leaf) {
        for (u32 own = 0; own < Packet::SHARE; ++own) {
            const Ray &ray = packet.rays[own];
            if (SKIPPING_PAYS && !reaches(lens, {ray.across, ray.across, ray.down, ray.down}, leaf, starts)) continue;
            const Passage passage = passage_through(frame, ray, frame.geometry.tets + leaf.item);
            const f32 near = distance_at_z(ray, lens.near_z);
            const bool wanted = ((members >> (own * TEAM_THREADS + lane)) & 1) && makes_fragment(passage, near) &&
                                (passage.entry < near) == starts;
            push_fragment(frame, writer, wanted, lane, packet.pixels[own], max(passage.entry, near), leaf.item);
        }
    };
    const BvhNode *nodes = frame.bvh.nodes;
    for_each_leaf(nodes + (starts ? 0 : frame.bvh.entries), frame.bvh.instances, lane, is_reached,
                  [&](const BvhNode &instance) {
                      for_each_leaf(nodes + instance.item, instance.leaves, lane, is_reached, test_rays);
                  });
}

FN void cast_tile(const Frame &frame, u32 tile, u32 lane, FragmentWriter &writer) {
    const Lens &lens = frame.lens;
    const Rect &window = lens.window;
    Packet packet = {};
    u32 left = team_mask(lane, [&](u32 n) {
        const auto [x, y] = tiled_pixel(32 * tile + n, (window.width + 7) / 8);
        if (x >= window.width || y >= window.height) return false;
        packet.rays[n / TEAM_THREADS % Packet::SHARE] = pixel_ray(lens, window.x + x, window.y + y);
        packet.pixels[n / TEAM_THREADS % Packet::SHARE] = y * window.width + x;
        return true;
    });
    while (left != 0) {
        const Beam first = beam_around(packet, left & -left, lane);
        const u32 near = team_mask(lane, [&](u32 n) {
            const Ray &ray = packet.rays[n / TEAM_THREADS % Packet::SHARE];
            return max(abs(ray.across - first.left), abs(ray.down - first.top)) <= BEAM_REACH;
        });
        const u32 members = left & (near | -left);
        NOT_UNROLLED for (u32 starts = 0; starts < 2; ++starts) cast_beam(frame, packet, members, starts, lane, writer);
        left &= ~members;
    }
}

FN void cast_entries(const Frame &frame, u32 team, u32 teams, u32 lane, u32) {
    const Rect &window = frame.lens.window;
    const u32 tiles = (window.width + 7) / 8 * ((window.height + 3) / 4);
    FragmentWriter writer = {team % SHARDS};
    for (u32 tile = team; tile < tiles; tile += teams) cast_tile(frame, tile, lane, writer);
    finish(frame.abuffer, writer);
}
