// The share of its light that the scene takes from a place on the ground. It is found by a sample of each light, and
// one more of all that is far.
#pragma once

#include "trace/cast.cuh"
#include "trace/lights.cuh"

struct GroundShadow {
    Vec3 point;
    u32 samples = 0;
    // What the last of them brings if nothing is in its way.
    Vec3 pending = {};
    f32 all = 0.0f, taken = 0.0f;
};

FN LightSample sample_for_ground(const Frame &frame, u32 index, Vec3 point, Pair pair) {
    const Vec3 up = frame.lighting.ground.xyz;
    const u32 environment = frame.lighting.light_count;
    if (index > environment) {
        const Vec3 way = cosine_weighted(pair), toward = out_of(basis_around(up), way);
        const f32 density = max(way.z, 1.0e-6f) * (1.0f / PI);
        const Departure departure = {density, frame.tracing->environment.power, NONE};
        return {toward, FAR, light_from_afar(frame, toward, departure) * (1.0f / density), density};
    }
    if (!(power_at(frame, index, point) > 0.0f)) return {};
    LightSample sample = sample_light(frame, index, point, pair);
    if (index == environment)
        sample.light = sample.light * weight_against(sample.density, dot(up, sample.toward) * (1.0f / PI));
    return sample;
}

// Takes the answer to its last query, and makes the next. False if it has all its samples.
FN bool shade_ground(const Frame &frame, Random &random, GroundShadow &ground, const Answer &answer, Query &query) {
    ground.taken += luminance(ground.pending - ground.pending * answer.transmittance);
    NOT_UNROLLED while (ground.samples <= frame.lighting.light_count + 1) {
        const u32 index = ground.samples++;
        const LightSample sample = sample_for_ground(frame, index, ground.point, next_pair(random));
        ground.pending = sample.light * dot(frame.lighting.ground.xyz, sample.toward);
        if (!(luminance(ground.pending) > 0.0f)) continue;
        ground.all += luminance(ground.pending);
        if ((frame.tracing->shadowless >> index) & 1) continue;
        query = {ground.point, sample.toward, TO_LIGHT, sample.distance, uniform(random)};
        return true;
    }
    return false;
}
