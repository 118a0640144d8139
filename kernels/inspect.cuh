// Lists every segment of one pixel, for people to look at.
#pragma once

#include "abuffer.cuh"
#include "crossing.cuh"

// The window is that one pixel. Its segments go to the end of the A-buffer, backwards.
FN void inspect(const Frame &frame, u32 column, u32 row) {
    const ABuffer &abuffer = frame.abuffer;
    const Ray ray = pixel_ray(frame.lens, column, row);
    const u64 taken = frame.counters->fragments + 1;
    u32 count = 0;
    for (u32 index = sort_fragments(abuffer, 0); index != NONE; index = abuffer.fragments[index].next) {
        Fragment fragment = abuffer.fragments[index];
        do {
            const Tet &tet = frame.cage.tets[fragment.tet];
            if (!(fragment.exit > fragment.entry && tet.compression > 0.0f)) continue;
            if (taken + ++count > abuffer.fragment_capacity) continue;
            const u32 place = abuffer.fragment_capacity - count;
            abuffer.fragments[place] = fragment;
            abuffer.ends[place] = {voxel_at(tet, ray, fragment.entry), voxel_at(tet, ray, fragment.exit)};
        } while (walk_on(frame, ray, fragment));
    }
    frame.counters->inspected = count;
}
