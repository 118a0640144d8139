// Lights a medium after its samples have been composited.
//
// The threads of a warp meet matter at different times, and shading it there would leave most of them idle. So each
// ray queues *parcels*, and the warp shades them together. A parcel is one strong sample or a run of faint ones.
#pragma once

#include "light.cuh"
#include "medium.cuh"

// A parcel ends when its share of the pixel times its length in steps exceeds this.
constexpr f32 PARCEL_SPREAD = 1.0f / 8;
// The queue is shaded when it is this long. It has room for as many again.
constexpr u32 FULL_QUEUE = 16;

// A sample whose slope and voxel size stand for a parcel's.
struct alignas(16) Witness {
    Int3 ticks;
    u32 node, tet;
    f32 step, t;
};

struct Parcel {
    // Unlit, times its share of the pixel, which is w.
    Vec4 color;
    // Its strongest sample, but with the distance to its centre of mass.
    Witness witness;
};

// The parcel that is being filled has its colour in the ray's `Light`.
struct Parcels {
    Parcel *queue;
    u32 count = 0;
    // The transmittance and the distance at which the open one began.
    f32 before = 1.0f, start = 0.0f;
    // The sum of its samples' shares times their distances from the start, and the greatest share.
    f32 moment = 0.0f, strongest = -1.0f;
    // The light of those that have left the queue.
    Vec3 shaded = {};
};

FN void close_parcel(Parcels &parcels, Light &light) {
    if (parcels.strongest < 0.0f) return;
    Parcel &parcel = parcels.queue[parcels.count++];
    parcel.color = {light.color, greater(parcels.before - light.transmittance, 1.0e-9f)};
    parcel.witness.t = parcels.start + parcels.moment / parcel.color.w;
    light.color = {};
    parcels.strongest = -1.0f;
}

// Calls `composite`, which adds one sample to `light`, and puts that into a parcel.
template <class Composite> FN void gather(Parcels &parcels, Light &light, const Witness &sample, Composite composite) {
    const f32 before = light.transmittance;
    if ((parcels.before - before) * (sample.t - parcels.start) > PARCEL_SPREAD * sample.step)
        close_parcel(parcels, light);
    if (parcels.strongest < 0.0f)
        parcels = {parcels.queue, parcels.count, before, sample.t, 0.0f, -1.0f, parcels.shaded};
    composite();
    const f32 share = greater(before - light.transmittance, 0.0f);
    parcels.moment += share * (sample.t - parcels.start);
    if (share > parcels.strongest) parcels.queue[parcels.count].witness = sample;
    parcels.strongest = greater(share, parcels.strongest);
}

FN void shade_queue(const Frame &frame, const Ray &ray, Parcels &parcels) {
    for (u32 n = 0; n < parcels.count; ++n) {
        const Parcel parcel = parcels.queue[n];
        const Witness &own = parcel.witness;
        const Sample sample = {parcel.color, own.node, own.ticks, 1};
        parcels.shaded = parcels.shaded + shown_sample(frame, ray, own.tet, sample, own.t, own.step).xyz;
    }
    parcels.queue[0].witness = parcels.queue[parcels.count].witness;
    parcels.count = 0;
}

// Makes room for `FULL_QUEUE` more samples. When a queue is shaded has no bearing on the result.
FN void make_room(const Frame &frame, const Ray &ray, Parcels &parcels) {
    if (frame.march.goal == GOAL_LIT && any_nearby(parcels.count >= FULL_QUEUE)) shade_queue(frame, ray, parcels);
}

// Puts the lit colour in the place of the unlit one.
FN void finish(const Frame &frame, const Ray &ray, Parcels &parcels, Light &light) {
    if (frame.march.goal != GOAL_LIT) return;
    close_parcel(parcels, light);
    shade_queue(frame, ray, parcels);
    light.color = parcels.shaded;
}
