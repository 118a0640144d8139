// Stage `raster`: tests each job's pixels and fills the A-buffer.
#pragma once

#include "abuffer.cuh"
#include "bin.cuh"

// Whether a ray that crosses a tetrahedron enters the cage there, by one of `faces` or at the near plane.
FN bool enters(const Lens &lens, const Ray &ray, const Crossing &crossing, u32 faces, Fragment &fragment) {
    const f32 start = distance_at_z(ray, lens.near_z);
    const f32 entry = face_distance(crossing, crossing.entry, ray);
    const f32 exit = face_distance(crossing, crossing.exit, ray);
    fragment.entry = greater(entry, start);
    fragment.exit = greater(exit, fragment.entry);
    return entry >= start ? (faces >> number_of(crossing.entry)) & 1 : exit >= start;
}

// `lanes` threads share a job: a warp on CUDA, one thread on the CPU.
FN void raster_job(const Frame &frame, const RasterJob job, u32 lane, u32 lanes, FragmentBatch &batch) {
    const Tet tet = load_aligned(&frame.geometry.tets[job.tet]);
    const Rect rect = job.hull ? narrowed(frame.lens, tet, job.hull, job.rect) : job.rect;
    const u32 pixels = rect.width * rect.height;
    for (u32 n = lane; n - lane < pixels; n += lanes) {
        const u32 column = rect.x + n % rect.width, row = rect.y + n / rect.width;
        const Ray ray = pixel_ray(frame.lens, column, row);
        const Crossing crossing = cross_tet(tet.corners, tet.orientation, ray);
        Fragment fragment = {0.0f, 0.0f, job.tet, tet_beyond(tet.corners, crossing.exit), NONE};
        const bool wanted =
            n < pixels && exists(crossing.entry) && enters(frame.lens, ray, crossing, job.faces, fragment);
        const u32 index = take_fragment(frame, batch, wanted, lane);
        if (index == NONE) continue;
        push_fragment(frame.abuffer, window_index(frame.lens, column, row), index, fragment);
        if (frame.march.pipeline == PIPELINE_FULL) {
            frame.abuffer.ends[index] = {voxel_at(tet, ray, fragment.entry), voxel_at(tet, ray, fragment.exit)};
        }
    }
}

FN void raster(const Frame &frame, u32 worker, u32 workers, u32 lane, u32 lanes) {
    const u64 jobs = frame.counters->jobs;
    // The host will grow the list and run the frame again.
    if (jobs > frame.abuffer.job_capacity) return;
    FragmentBatch batch;
    for (u64 job = worker; job < jobs; job += workers) raster_job(frame, frame.abuffer.jobs[job], lane, lanes, batch);
}

// The `direct` pipeline has no cage. Tetrahedron 0 holds the volume's map, and a ray's one fragment spans its box.
FN void raster_box(const Frame &frame, u32 column, u32 row) {
    const Ray ray = pixel_ray(frame.lens, column, row);
    const Tet &tet = frame.geometry.tets[0];
    const Vec3 origin = voxel_at(tet, ray, 0.0f), velocity = map_vector(tet.voxel_from_view, ray.direction);
    // The coarsest voxel that is drawn, and its filter, reach this far beyond the box.
    const f32 spill = 3.0f * frame.march.lone.footprints[1];
    f32 entry = distance_at_z(ray, frame.lens.near_z), exit = FAR;
    const auto clip = [&](f32 from, f32 speed, f32 size) {
        const f32 pace = pace_of(speed);
        const f32 low = (-spill - from) * pace, high = (size + spill - from) * pace;
        entry = greater(lesser(low, high), entry);
        exit = lesser(greater(low, high), exit);
    };
    clip(origin.x, velocity.x, frame.march.lone.size.x);
    clip(origin.y, velocity.y, frame.march.lone.size.y);
    clip(origin.z, velocity.z, frame.march.lone.size.z);

    const u32 pixel = window_index(frame.lens, column, row);
    frame.abuffer.heads[pixel] = entry < exit ? pixel : NONE;
    if (entry < exit) frame.abuffer.fragments[pixel] = {entry, exit, 0, NONE, NONE};
}
