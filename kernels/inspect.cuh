// Lists every segment of one pixel, for people to look at.
#pragma once

#include "abuffer.cuh"
#include "crossing.cuh"

// Calls `visit(fragment, index)` for each of a pixel's segments. `index` is the fragment that began its chain.
template <class Visit> FN void for_each_segment(const Frame &frame, const Ray &ray, u32 first, Visit visit) {
    for (u32 index = first; index != NONE; index = frame.abuffer.fragments[index].next) {
        Fragment fragment = frame.abuffer.fragments[index];
        do {
            if (fragment.exit > fragment.entry && frame.geometry.tets[fragment.tet].compression > 0.0f)
                visit(fragment, index);
        } while (walk_on(frame, ray, fragment));
    }
}

// The window is that one pixel. Its segments go to the end of the A-buffer, backwards, each with its instance in
// `next`.
FN void inspect(const Frame &frame, u32 column, u32 row) {
    const ABuffer &abuffer = frame.abuffer;
    const Ray ray = pixel_ray(frame.lens, column, row);
    const u64 taken = frame.counters->fragments + 1;
    u32 count = 0;
    for_each_segment(frame, ray, sort_fragments(frame, 0), [&](const Fragment &fragment, u32) {
        if (taken + ++count > abuffer.fragment_capacity) return;
        const Tet &tet = frame.geometry.tets[fragment.tet];
        const u32 place = abuffer.fragment_capacity - count;
        abuffer.fragments[place] = {fragment.entry, fragment.exit, own_number(frame, fragment.tet), NONE, tet.instance};
        abuffer.ends[place] = {voxel_at(tet, ray, fragment.entry), voxel_at(tet, ray, fragment.exit)};
    });
    frame.counters->inspected = count;
}
