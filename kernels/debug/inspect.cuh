// Lists every segment of one pixel, for people to look at.
#pragma once

#include "march/walk.cuh"

// Calls `visit(tet, interval)` for each segment of the chains from `first` on. It asks the exact test alone.
template <class Visitor> FN void for_each_segment(const Frame &frame, const Ray &ray, u32 first, Visitor visit) {
    for (u32 index = first; index != NONE; index = frame.abuffer.fragments[index].next) {
        f32 entry = frame.abuffer.fragments[index].entry;
        for (u32 tet = frame.abuffer.fragments[index].tet; tet != NONE;) {
            const FaceHit out = frame.march.pipeline == PIPELINE_DIRECT
                                    ? FaceHit{0, end_of(frame, ray), NONE}
                                    : hit_face(frame, ray, frame.geometry.tets + tet, -1);
            if (out.distance > entry && frame.geometry.tets[tet].traits.compression > 0.0f)
                visit(tet, Interval{entry, out.distance});
            entry = max(out.distance, entry);
            tet = out.beyond;
        }
    }
}

// The window is that one pixel.
FN void inspect(const Frame &frame, u32 column, u32 row) {
    const Ray ray = pixel_ray(frame.lens, column, row);
    u32 count = 0;
    for_each_segment(frame, ray, sort_fragments(frame, 0), [&](u32 tet, Interval inside) {
        const VoxelRay voxel_ray = to_voxels(frame.lens, ray, frame.geometry.tets + tet);
        if (count < frame.debug.segment_capacity) {
            frame.debug.segments[count] = {instance_of(frame, tet),
                                           number_in_cage(frame, tet),
                                           {inside.entry, inside.exit},
                                           {position_at(voxel_ray, inside.entry), position_at(voxel_ray, inside.exit)}};
        }
        ++count;
    });
    frame.counters->inspected = count;
}
