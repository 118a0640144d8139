// The chains of one ray through a medium. Those that it is not following wait in the pixel's list, sorted by how far
// they have come. Each keeps its progress in its own fragment, so any number may overlap.
#pragma once

#include "march/batch.cuh"

// More chains than this are a *crowd*. To take turns among them would cost the square of their number.
constexpr u32 CROWD = 32;

// What a ray carries through a medium.
struct MediumRay {
    // The first chain that waits, and the distance that it has come to; FAR if there is none.
    u32 waiting;
    f32 limit;
    // Nothing counts from this distance on.
    f32 stop;
    // Its own choice of level; see `medium_bias`.
    f32 bias;
    Cursor cursor;
    f32 transmittance = 1.0f;
    // Its samples so far, in whichever chain, stand for the way up to here.
    f32 covered = -FAR;
};

FN void set_waiting(const Frame &frame, MediumRay &at, u32 first) {
    at.waiting = first;
    at.limit = first == NONE ? FAR : frame.abuffer.fragments[first].entry;
}

// Takes the first chain that waits.
FN Fragment resume(const Frame &frame, MediumRay &at) {
    const Fragment fragment = frame.abuffer.fragments[at.waiting];
    set_waiting(frame, at, fragment.next);
    return fragment;
}

// Makes a chain wait, and counts those that wait before it.
FN u32 suspend(const Frame &frame, MediumRay &at, u32 index, const Fragment &progress) {
    frame.abuffer.fragments[index] = progress;
    const u32 passed = insert_fragment(frame, at.waiting, index, progress);
    set_waiting(frame, at, at.waiting);
    return passed;
}

// Sorts the list `others` by instance, and merges it into one that is so sorted.
FN void merge_by_instance(const Frame &frame, u32 &sorted, u32 others) {
    Fragment *all = frame.abuffer.fragments;
    const auto less = [&](const Fragment &a, const Fragment &b) {
        return instance_of(frame, a.tet) < instance_of(frame, b.tet);
    };
    if (others != NONE && all[others].next != NONE) merge_sort(all, &others, less);
    for (u32 before = NONE, after = sorted; others != NONE;) {
        for (; after != NONE && less(all[after], all[others]); after = all[after].next) before = after;
        const u32 index = others;
        others = all[index].next;
        all[index].next = after;
        if (before != NONE) all[before].next = index;
        sorted = before == NONE ? index : sorted;
        before = index;
    }
}

// Moves the chains that have come no further than t to the list `active`, which keeps each instance's together.
template <Variant variant> FN void activate(const Frame &frame, MediumRay &at, u32 &active, f32 t) {
    Fragment *all = frame.abuffer.fragments;
    u32 begun = variant == GENERAL ? NONE : active;
    while (at.limit <= t) {
        const u32 index = at.waiting;
        all[index].tet = resume(frame, at).tet & ~IN_MATTER;
        all[index].next = begun;
        begun = index;
    }
    if (variant == GENERAL) {
        merge_by_instance(frame, active, begun);
    } else {
        active = begun;
    }
}

// Puts the active chains back, at distance t. No chain that waits is nearer.
FN void deactivate(const Frame &frame, MediumRay &at, u32 active, f32 t) {
    if (active == NONE) return;
    Fragment *all = frame.abuffer.fragments;
    u32 last = active;
    for (u32 index = active; index != NONE; index = all[index].next) {
        all[index].entry = t;
        last = index;
    }
    all[last].next = at.waiting;
    set_waiting(frame, at, active);
}

// Walks each active chain up to distance t, and drops it or calls `visit(walk, fragment)`.
template <class Visitor>
FN void for_each_active(const Frame &frame, const Ray &ray, u32 &active, f32 t, Visitor visit) {
    Fragment *all = frame.abuffer.fragments;
    for (u32 index = active, previous = NONE; index != NONE;) {
        Fragment &fragment = all[index];
        const u32 next = fragment.next;
        // A crowd's chains lie all over the memory.
        if (next != NONE) prefetch(frame.geometry.tets + all[next].tet);
        if (next != NONE && all[next].next != NONE) prefetch(all + all[next].next);
        Walk walk = {NONE, fragment.tet, -FAR};
        while ((walk.exit <= t) & (walk.beyond != NONE)) walk = walk_into(frame, ray, walk.beyond, -FAR);
        if (walk.exit > t) {
            fragment.tet = walk.tet;
            visit(walk, fragment);
            previous = index;
        } else if (previous == NONE) {
            active = next;
        } else {
            all[previous].next = next;
        }
        index = next;
    }
}

// What several chains hold at N places. Within an instance the most opaque wins, or the lower tetrahedron, and
// between instances extinctions add.
template <i32 N> struct Mixture {
    // Optical depths in w, and colours times those.
    Vec4 sums[N] = {};
    // The best so far in the current instance, as an opacity and its premultiplied colour.
    Vec4 best[N] = {};
    u32 tets[N] = {};
    u32 instance = 0;
    // Multiplies that instance's optical depths.
    f32 density = 1.0f;

    FN void close_instance() {
        UNROLLED for (i32 i = 0; i < N; ++i) {
            sums[i] = sums[i] + best[i] * (depth_per_opacity(best[i].w) * density);
            best[i] = {};
        }
    }

    FN void add(const Samples<N> &samples, u32 tet, u32 its_instance, f32 its_density) {
        if (its_instance != instance) close_instance();
        instance = its_instance;
        density = its_density;
        UNROLLED for (i32 i = 0; i < N; ++i) {
            const Vec4 color = samples.colors[i] * samples.gains[i];
            if ((color.w > best[i].w) | ((color.w == best[i].w) & (tet < tets[i]))) {
                best[i] = color;
                tets[i] = tet;
            }
        }
    }

    // The first `count` places, with their depths multiplied by `length`.
    FN Samples<N> samples(f32 count, f32 length) {
        close_instance();
        Samples<N> mixed = {};
        UNROLLED for (i32 i = 0; i < N; ++i) {
            mixed.colors[i] = sums[i];
            mixed.gains[i] = f32(i) < count ? length * opacity_per_depth(sums[i].w * length) : 0.0f;
        }
        return mixed;
    }
};
