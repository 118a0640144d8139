// The CPU's march through one instance's medium, eight rays at a time.
//
// Each ray walks and looks up its nodes by itself, until it comes to matter. They then take a batch together, and a ray
// that ends gives its lane to the next pixel. No lane's arithmetic depends on another's, so a pixel is the same in any
// company.
#pragma once

#include "packet/batch.cuh"

// A batch takes as long for one ray as for all, so it waits for this many.
constexpr i32 ENOUGH_RAYS = 7;

// A bit for each lane.
using LaneSet = u32;

template <class Body> FN void for_each_lane(LaneSet lanes, Body body) {
    for (; lanes != 0; lanes &= lanes - 1) body(u32(lowest_bit(lanes)));
}

// Every lane is in one of three sets, or its ray has ended. A set's rays take each step one after another, as a
// processor then works on several at once.
template <Variant variant, bool is_lit> struct MediumPacket {
    PacketRay rays[WIDTH];
    Radiance<variant, is_lit> radiances[WIDTH];
    // Those whose rays need a span, are to visit a node, and have samples to take there.
    LaneSet crossing = 0, visiting = 0, sampling = 0;

    // Gives a lane a pixel. False if that needs no ray.
    FN bool begin(const Frame &frame, u32 lane, Pixel pixel) {
        PacketRay &ray = rays[lane];
        ray.pixel = target_index(frame, pixel.column, pixel.row);
        const u32 first = sorted_fragments(frame, pixel.column, pixel.row);
        if (first == NONE) {
            lay_over_surface(frame, ray.pixel, {}, 1.0f);
            return false;
        }
        ray.ray = pixel_ray(frame.lens, pixel.column, pixel.row);
        const f32 stop = distance_at_z(ray.ray, surface_depth(frame, ray.pixel));
        ray.at = begin_medium<variant>(frame, ray.ray, first, stop, medium_bias(frame.lens, ray.ray));
        ray.chain = {};
        ray.direction = direction_of(frame.lens, ray.ray);
        ray.shadow = shadow_ray(frame.lens, frame.lighting.key_map, ray.ray);
        radiances[lane] = {};
        crossing |= 1u << lane;
        return true;
    }

    FN void end(const Frame &frame, u32 lane) {
        lay_over_surface(frame, rays[lane].pixel, radiances[lane].color, end_medium(frame, rays[lane].at));
    }

    // Puts a lane whose ray has left a node into the set of its next step.
    FN void move_on(u32 lane) {
        const Span &span = rays[lane].chain.span;
        const bool has_samples = span.next < span.last;
        visiting |= u32(has_samples) << lane;
        crossing |= u32(!has_samples) << lane;
    }

    static FN LaneSet take(LaneSet &set) {
        const LaneSet lanes = set;
        set = 0;
        return lanes;
    }

    FN void cross(const Frame &frame) {
        for_each_lane(take(crossing), [&](u32 lane) {
            PacketRay &ray = rays[lane];
            next_span<variant>(frame, ray.ray, ray.at, ray.chain) ? move_on(lane) : end(frame, lane);
        });
    }

    // Where chains overlap, a ray takes its samples alone.
    FN void resolve_conflict(const Frame &frame, u32 lane) {
        PacketRay &ray = rays[lane];
        const Overlap overlap = give_way<variant>(frame, ray.at, ray.chain);
        if (overlap.step > 0.0f) {
            march_overlap<variant>(frame, ray.ray, ray.at, overlap, radiances[lane]);
            ray.chain = {};
        }
    }

    FN void visit(const Frame &frame) {
        for_each_lane(take(visiting), [&](u32 lane) {
            PacketRay &ray = rays[lane];
            const auto on_matter = [&](const Visit &found) {
                enter_brick(frame.pool, ray, found);
                sampling |= 1u << lane;
            };
            visit_node<variant>(frame, ray.at, ray.chain, on_matter, [&] { resolve_conflict(frame, lane); });
            if (!(sampling >> lane & 1)) is_opaque(frame, ray.at.transmittance) ? end(frame, lane) : move_on(lane);
        });
    }

    FN void sample(const Frame &frame) {
        const LaneSet busy = take(sampling);
        LaneRays lanes;
        UNROLLED for (u32 n = 0; n < WIDTH; ++n) lanes[n] = rays + (busy >> n & 1 ? n : u32(lowest_bit(busy)));
        const WideOutcome outcome = take_batches<variant, is_lit>(frame, lanes);
        for_each_lane(busy, [&](u32 lane) {
            PacketRay &ray = rays[lane];
            Vec3 &color = radiances[lane].color;
            color = color + Vec3{outcome.color.x[lane], outcome.color.y[lane], outcome.color.z[lane]};
            ray.at.transmittance = outcome.transmittance[lane];
            if (is_opaque(frame, ray.at.transmittance)) return end(frame, lane);
            ray.chain.table_coord = outcome.table_coord[lane];
            pass_samples(ray.at, ray.chain.span, ray.visit, outcome.count[lane], variant == SINGLE_SCALARS);
            ray.visit.count -= outcome.count[lane];
            sampling |= u32(ray.visit.count > 0.0f) << lane;
            move_on(lane);
        });
        visiting &= ~sampling;
    }
};

// `next_pixel(pixel)` gives the pixels to draw, until it returns false.
template <Variant variant, bool is_lit, class Pixels> FN void draw_packets(const Frame &frame, Pixels next_pixel) {
    MediumPacket<variant, is_lit> packet;
    for (;;) {
        const LaneSet busy = packet.crossing | packet.visiting | packet.sampling;
        for_each_lane(~busy & ((1u << WIDTH) - 1), [&](u32 lane) {
            for (Pixel pixel; next_pixel(pixel) && !packet.begin(frame, lane, pixel);) continue;
        });
        if ((packet.crossing | busy) == 0) return;
        packet.cross(frame);
        packet.visit(frame);
        const bool are_all_there = (packet.crossing | packet.visiting) == 0;
        if (__builtin_popcount(packet.sampling) >= (are_all_there ? 1 : ENOUGH_RAYS)) packet.sample(frame);
    }
}
