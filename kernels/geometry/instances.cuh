// Finds an item's instance. Each one in view is a *body*, and owns a run of batches in the geometry's buffers.
#pragma once

#include "base/math.cuh"

// An item of some kind within its body.
struct Member {
    // Null if the item lies in no batch.
    const Body *body;
    u32 instance;
    // Where the body's items begin, and the item's number among them.
    u32 first, index;
};

FN Member member_of(const Frame &frame, u32 item, u32 batch_size) {
    const u64 batches = frame.counters->batches;
    // If they do not fit, the host will grow the buffers and run the frame again.
    if (item / batch_size >= batches || batches > frame.geometry.batch_capacity) return {};
    const u32 instance = frame.march.crowded ? frame.geometry.batches[item / batch_size] : 0;
    const Body *body = frame.geometry.bodies + instance;
    const u32 first = body->first_batch * batch_size;
    return {body, instance, first, item - first};
}

// A kernel is compiled for one of these, so that the common frame does not pay for the rare one.
// The first two draw one instance of smooth voxels, and the last draws anything.
enum Variant { LONE_COLORS, LONE_SCALARS, GENERAL };

template <Variant variant = GENERAL> FN VolumeParams volume_of(const Frame &frame, u32 instance) {
    if (variant == GENERAL && frame.march.crowded) return frame.geometry.bodies[instance].volume;
    VolumeParams volume = frame.march.lone;
    volume.tree = 0;
    volume.density = volume.step_scale = 1.0f;
    if (variant != GENERAL) {
        volume.nearest = 0;
        volume.is_scalar = variant == LONE_SCALARS;
    }
    return volume;
}

FN u32 instance_of(const TetTraits &traits) { return traits.tag >> TAG_INSTANCE_SHIFT; }

FN u32 instance_of(const Frame &frame, u32 tet) {
    return frame.march.crowded ? instance_of(frame.geometry.tets[tet].traits) : 0;
}

// A tetrahedron's number within its own cage.
FN u32 number_in_cage(const Frame &frame, u32 tet) {
    return frame.march.crowded ? tet - frame.geometry.bodies[instance_of(frame, tet)].first_batch * BATCH_TETS : tet;
}

// Breaks a tie between two tetrahedra, whichever batches their bodies happened to get.
FN bool is_lower(const Frame &frame, u32 tet, u32 other) {
    const u32 instance = instance_of(frame, tet), others = instance_of(frame, other);
    return instance != others ? instance < others : tet < other;
}
