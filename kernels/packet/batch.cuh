// Takes, composites and shades one batch of samples for each of eight rays, with the arithmetic of one ray's march.
#pragma once

#include "packet/shadow.cuh"
#include "shade/passes.cuh"

// A ray of a packet, which has come to matter.
struct PacketRay {
    u32 pixel;
    Ray ray;
    MediumRay at;
    Chain chain;
    // All the samples that it has left in its brick.
    Visit visit;
    // The first texels of that brick and of its gradients.
    const u32 *texels, *gradients;
    Vec3 direction;
    ShadowRay shadow;
};

// A brick of gradients that are all 0, for those that have none.
struct EvenGradients {
    u32 texels[POOL_TEXELS];

    constexpr EvenGradients() : texels() {
        for (u32 &texel : texels) texel = GRADIENT_ZERO * 0x010101;
    }
};
constexpr EvenGradients EVEN_GRADIENTS;

FN void enter_brick(const Pool &pool, PacketRay &ray, const Visit &visit) {
    ray.visit = {visit.node, visit.within, visit.count, pool.bricks[slot_of(visit.node)]};
    ray.texels = texel_address(pool, visit.node, {});
    const u32 slot = ray.visit.brick.gradients;
    ray.gradients = slot == NONE ? EVEN_GRADIENTS.texels : texel_address(pool, slot, {});
}

// Each lane's ray. One that has no samples to take repeats another's.
using LaneRays = const PacketRay *[WIDTH];

// A field of each of the `rays`.
#define OF_EACH(field) by_lane([&](u32 lane) { return rays[lane]->field; })
#define VEC3_OF_EACH(field) gather_vec3([&](u32 lane) { return &rays[lane]->field; })

// What the rays have in their spans and visits.
struct WideVisit {
    WideVec3 within, stride;
    Wide count, next, step;
};

// What became of each ray's batch.
struct WideOutcome {
    WideVec3 color;
    Wide count, transmittance, table_coord;
};

FN Samples<MAX_BATCH, Wide> sample_packet_scalars(const Frame &frame, const LaneRays &rays, const WideVisit &visit) {
    const TransferTable &table = frame.march.single_table;
    ScalarTexelOf<Wide> texels[MAX_BATCH];
    UNROLLED for (i32 i = 0; i < MAX_BATCH; ++i) {
        const WideInt3 place = ticks_within(i == 0 ? visit.within : visit.within + visit.stride * f32(i));
        texels[i] = filter_scalar(cell_around([&](u32 lane) { return rays[lane]->texels; }, place));
        texels[i].coverage = f32(i) < visit.count ? texels[i].coverage : 0.0f;
    }
    const Wide previous = OF_EACH(chain.table_coord);
    const Wide length = first_length(visit.next, visit.step, OF_EACH(at.covered), previous, true);
    const Wide lengths[2] = {length * frame.lens.step, visit.step * frame.lens.step};
    const WidePair range = gather_pairs([&](u32 lane) { return &rays[lane]->visit.brick.range; });
    return classify<MAX_BATCH>(table, texels, Wide(range.first), Wide(range.second), lengths, previous, MAX_BATCH);
}

// A colour's filter decodes sRGB through a table, which gains nothing from lanes.
FN Samples<MAX_BATCH, Wide> sample_packet_colors(const Frame &frame, const LaneRays &rays) {
    const VolumeParams volume = volume_of<SINGLE_COLORS>(frame, 0);
    Samples<MAX_BATCH> each[WIDTH];
    for (u32 lane = 0; lane < WIDTH; ++lane) {
        const PacketRay &ray = *rays[lane];
        Visit visit = ray.visit;
        each[lane] = take_samples<SINGLE_COLORS, MAX_BATCH>(frame, volume, ray.chain.span, visit, ray.at.covered,
                                                            ray.chain.table_coord);
    }
    Samples<MAX_BATCH, Wide> samples = {};
    UNROLLED for (i32 i = 0; i < MAX_BATCH; ++i) {
        samples.colors[i] = gather_vec4([&](u32 lane) { return each[lane].colors + i; });
        samples.gains[i] = by_lane([&](u32 lane) { return each[lane].gains[i]; });
    }
    return samples;
}

// As `shade_batch`. A lane whose batch is clear gets any value.
template <bool is_scalar>
FN WideVec3 shade_packet(const Frame &frame, const LaneRays &rays, const WideVisit &visit, const SumsOf<Wide> &sums) {
    const Wide inverse = 1.0f / sums.color.w, middle = sums.number * inverse + (0.5f - lag_of(is_scalar));
    const WideCell cell = cell_around([&](u32 lane) { return rays[lane]->gradients; },
                                      ticks_within(visit.within + visit.stride * middle));
    WideVec3 gradient = splat(Wide{});
    UNROLLED for (i32 axis = 0; axis < 3; ++axis) {
        const auto row = [&](u32 lane) {
            return &frame.geometry.tets[rays[lane]->chain.walk.tet].rows[axis].voxel_from_view;
        };
        gradient = gradient + gather_vec4(row).xyz * (filter_byte(cell, axis) - GRADIENT_ZERO / 255.0f);
    }
    const Wide square = dot(gradient, gradient), inverse_length = inverse_length_of(square);
    Wide steepness = filter_byte(cell, 3);
    if (is_scalar) {
        const Wide rise = square * inverse_length * OF_EACH(visit.brick.gradient_scale);
        steepness = steepness_of(frame.march.single_table, rise, 1.0f, sums.table_coord * inverse);
    }
    const WideVec3 direction = VEC3_OF_EACH(direction);
    const WideVec4 relief = relief_of(gradient, inverse_length, steepness, direction);
    const Wide distance = (visit.next + middle) * visit.step, voxel_size = 0.5f * visit.step * frame.lens.step;
    const ShadingPointOf<Wide> shading = {distance, relief.xyz, relief.w, 1.0f, voxel_size, is_scalar};
    const Lighting &lighting = frame.lighting;
    const ShadowRayOf<Wide> shadow = {VEC3_OF_EACH(shadow.origin), VEC3_OF_EACH(shadow.velocity)};
    const Wide key_share =
        sun_visibility(lighting.key_map, shadow, distance, bias_of(shading, lighting.lights[0].vector));
    return shade_default(lighting, direction, sums.color, shading, key_share);
}

template <Variant variant, bool is_lit> FN WideOutcome take_batches(const Frame &frame, const LaneRays &rays) {
    constexpr bool is_scalar = variant == SINGLE_SCALARS;
    const WideVisit visit = {VEC3_OF_EACH(visit.within), VEC3_OF_EACH(chain.span.stride),
                             min(OF_EACH(visit.count), f32(MAX_BATCH)), OF_EACH(chain.span.next),
                             OF_EACH(chain.span.step)};
    const Samples<MAX_BATCH, Wide> samples =
        is_scalar ? sample_packet_scalars(frame, rays, visit) : sample_packet_colors(frame, rays);
    Wide transmittance = OF_EACH(at.transmittance), least = wide(frame.march.min_transmittance);
    if (is_lit) {
        const Wide from = start_of(visit.next, visit.step, is_scalar);
        least = is_near(frame.lens, from, visit.step) ? max(transmittance - NEAR_BATCH_SHARE, least) : least;
    }
    const SumsOf<Wide> sums = composite(samples, least, transmittance);
    const Wide count = is_lit ? min(sums.count, visit.count) : visit.count;
    WideVec3 color = sums.color.xyz;
    if (const WideInt shows = sums.color.w > 0.0f; is_lit) {
        color = any(shows) ? shade_packet<is_scalar>(frame, rays, visit, sums) : color;
        color = {shows ? color.x : 0.0f, shows ? color.y : 0.0f, shows ? color.z : 0.0f};
    }
    return {color, count, transmittance, last_coord(samples, count)};
}

#undef OF_EACH
#undef VEC3_OF_EACH
