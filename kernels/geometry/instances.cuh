// Finds an item's instance. Each one in view owns a run of batches in the geometry's buffers.
#pragma once

#include "base/math.cuh"

// An item of some kind within its instance.
struct Member {
    // Null if the item lies in no batch.
    const VisibleInstance *visible;
    u32 instance;
    // Where the instance's items begin, and the item's number among them.
    u32 first, index;
};

FN Member member_of(const Frame &frame, u32 item, u32 batch_size) {
    const u64 batches = frame.counters->batches;
    // If they do not fit, the host will grow the buffers and run the frame again.
    if (item / batch_size >= batches || batches > frame.geometry.batch_capacity) return {};
    const u32 instance = frame.march.is_instanced ? frame.geometry.batches[item / batch_size] : 0;
    const VisibleInstance *visible = frame.geometry.visible_instances + instance;
    const u32 first = visible->first_batch * batch_size;
    return {visible, instance, first, item - first};
}

// A kernel is compiled for one of these, so that the common frame does not pay for the rare one.
// The first two draw one instance of smooth voxels, and the last draws anything.
enum Variant { SINGLE_COLORS, SINGLE_SCALARS, GENERAL };

template <Variant variant = GENERAL> FN VolumeParams volume_of(const Frame &frame, u32 instance) {
    if (variant == GENERAL && frame.march.is_instanced) return frame.geometry.visible_instances[instance].volume;
    VolumeParams volume = frame.march.single;
    volume.tree = 0;
    volume.density = volume.step_scale = 1.0f;
    if (variant != GENERAL) {
        volume.nearest = 0;
        volume.is_scalar = variant == SINGLE_SCALARS;
    }
    return volume;
}

FN u32 instance_of(const TetTraits &traits) { return traits.tag >> TAG_INSTANCE_SHIFT; }

FN u32 mask_of(const TetTraits &traits) { return (traits.tag & ((1u << TAG_INSTANCE_SHIFT) - 1)) >> TAG_MASK_SHIFT; }

FN u32 instance_of(const Frame &frame, u32 tet) {
    return frame.march.is_instanced ? instance_of(frame.geometry.tets[tet].traits) : 0;
}

// A tetrahedron's number within its own cage.
FN u32 number_in_cage(const Frame &frame, u32 tet) {
    return frame.march.is_instanced
               ? tet - frame.geometry.visible_instances[instance_of(frame, tet)].first_batch * BATCH_TETS
               : tet;
}

// Breaks a tie between two tetrahedra, whichever batches their instances happened to get.
FN bool is_lower(const Frame &frame, u32 tet, u32 other) {
    const u32 instance = instance_of(frame, tet), others = instance_of(frame, other);
    return instance != others ? instance < others : tet < other;
}
