// Stage `cache`: puts bricks into the pool, and finds those that have been unused for longest.
#pragma once

#include "octree/pool.cuh"

// `lanes` threads share one slot.
FN void install(const Frame &frame, u32 index, u32, u32 lane, u32 lanes) {
    const Pool &pool = frame.pool;
    const Placement placement = frame.update.placements[index];
    const Upload &upload = *placement.upload;
    const u32 slot = placement.slot;
    // It lies in the host's memory, so each thread has several loads on their way at once.
    constexpr u32 AT_ONCE = 8;
    for (u32 first = lane; first < POOL_TEXELS; first += AT_ONCE * lanes) {
        u32 texels[AT_ONCE];
        UNROLLED for (u32 n = 0; n < AT_ONCE; ++n) {
            texels[n] = first + n * lanes < POOL_TEXELS ? upload.texels[first + n * lanes] : 0;
        }
        UNROLLED for (u32 n = 0; n < AT_ONCE; ++n) {
            if (first + n * lanes < POOL_TEXELS) store_texel(pool, slot, first + n * lanes, texels[n]);
        }
    }
    for (u32 octant = lane; octant < 8; octant += lanes) {
        const u32 child = upload.children[octant];
        pool.masks[8 * slot + octant] = upload.masks[octant];
        pool.ranges[8 * slot + octant] = upload.child_ranges[octant];
        pool.nodes[8 * slot + octant] = child == NODE_SELF ? slot | upload.exponent << NODE_SLOT_BITS : child;
    }
    if (lane == 0) {
        pool.bricks[slot] = {upload.range, upload.gradient_scale, placement.gradients};
        pool.color_slots[slot] = placement.colors;
        pool.stamps[slot] = pool.now;
        pool.shortcut_indices[slot] = placement.is_companion ? NONE : 0;
    }
}

// Links a brick to its parent, or unlinks it and frees its slot.
FN void patch(const Frame &frame, u32 index) {
    const Patch change = frame.update.patches[index];
    u32 &word = frame.pool.nodes[change.node];
    if (is_resident(word)) {
        u32 &shortcut = frame.pool.shortcut_indices[slot_of(word)];
        store_relaxed(&frame.pool.shortcuts[shortcut], u64(0));
        shortcut = NONE;
    }
    word = change.word;
}

// The class of a slot's age, or NONE if it must stay. Children leave before their parents.
FN u32 age_class(const Frame &frame, u32 slot) {
    const Pool &pool = frame.pool;
    const u32 stamp = pool.stamps[slot];
    if (slot < pool.pinned || stamp == 0 || pool.shortcut_indices[slot] == NONE || stamp >= frame.update.spare_from)
        return NONE;
    for (u32 octant = 0; octant < 8; ++octant) {
        const u32 child = pool.nodes[8 * slot + octant];
        if (is_resident(child) && slot_of(child) >= pool.pinned && slot_of(child) != slot) return NONE;
    }
    return u32(min(i32((to_bits(f32(frame.update.spare_from - stamp)) - to_bits(1.0f)) >> 21), i32(AGE_CLASSES - 1)));
}

FN void count_ages(const Frame &frame, u32 slot) {
    const u32 age = age_class(frame, slot);
    if (age != NONE) atomic_add(&frame.update.ages[age], 1u);
}

// Lists the oldest slots. Whole classes go first, and the youngest of them makes up the number.
FN void choose_victims(const Frame &frame, u32 slot) {
    const CacheUpdate &update = frame.update;
    const u32 age = age_class(frame, slot);
    if (age == NONE) return;
    u32 older = 0;
    for (u32 other = age + 1; other < AGE_CLASSES; ++other) older += update.ages[other];
    if (older >= update.wanted) return;
    const bool whole_class = older + update.ages[age] <= update.wanted;
    if (whole_class || older + atomic_add(&update.ages[AGE_CLASSES], 1u) < update.wanted) {
        update.victims[atomic_add(&frame.counters->victims, 1u)] = slot;
    }
}
