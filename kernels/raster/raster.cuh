// Stage `raster`: tests each job's pixels and fills the A-buffer.
#pragma once

#include "raster/abuffer.cuh"
#include "raster/bin.cuh"

// Makes a fragment for each pixel of a rectangle at which `enters(ray, distance)`.
// `lanes` threads share the work: a warp on CUDA, one thread on the CPU.
template <class Enters>
FN void raster_rect(const Frame &frame, Rect rect, u32 tet, u32 lane, u32 lanes, FragmentWriter &writer,
                    Enters enters) {
    const u32 pixels = rect.width * rect.height;
    const f32 rows_a_pixel = 1.0f / f32(rect.width);
    for (u32 n = lane; n - lane < pixels; n += lanes) {
        // A job is too small for this to round wrongly.
        const u32 down = u32((f32(n) + 0.5f) * rows_a_pixel), column = rect.x + n - down * rect.width,
                  row = rect.y + down;
        f32 entry = 0.0f;
        const bool wanted = n < pixels && enters(pixel_ray(frame.lens, column, row), entry);
        push_fragment(frame, writer, wanted, lane, window_index(frame.lens, column, row), entry, tet);
    }
}

FN void raster_face(const Frame &frame, const RasterJob &job, u32 lane, u32 lanes, FragmentWriter &writer) {
    const Rect rect = job.rect.width > WIDE_JOB ? narrowed(frame.lens, job.corners, job.rect) : job.rect;
    raster_rect(frame, rect, job.tet, lane, lanes, writer, [&](const Ray &ray, f32 &entry) {
        const FaceCrossing face = cross_face(frame.lens, ray, {job.corners[0], job.corners[1], job.corners[2]});
        if (!goes_towards(face, job.side)) return false;
        entry = face_distance(ray, face);
        return true;
    });
}

// A ray enters the cage in a tetrahedron if it does so by an open face, or is in it at the near plane.
FN void raster_tet(const Frame &frame, const RasterJob &job, u32 lane, u32 lanes, FragmentWriter &writer) {
    const Tet *tet = frame.geometry.tets + job.tet;
    raster_rect(frame, job.rect, job.tet, lane, lanes, writer, [&](const Ray &ray, f32 &entry) {
        const FaceHit in = hit_face(frame, ray, tet, 1);
        if (in.face == NONE) return false;
        const FaceHit out = hit_face(frame, ray, tet, -1);
        const f32 near = distance_at_z(ray, frame.lens.near_z);
        entry = max(in.distance, near);
        const bool begins = in.distance >= near ? (job.open_faces >> in.face) & 1 : out.distance >= near;
        return begins && (out.distance > entry || out.beyond != NONE);
    });
}

FN void raster(const Frame &frame, u32 worker, u32 workers, u32 lane, u32 lanes) {
    const Shard *shards = frame.counters->shards;
    u64 most = 0;
    for (u32 shard = 0; shard < SHARDS; ++shard) most = shards[shard].jobs > most ? shards[shard].jobs : most;
    const u64 jobs = most * SHARDS;
    // The host will grow the list and run the frame again.
    if (jobs > frame.abuffer.job_capacity) return;
    FragmentWriter writer = {worker % SHARDS};
    for (u32 index = worker; index < u32(jobs); index += workers) {
        if (index / SHARDS >= shards[index % SHARDS].jobs) continue;
        const RasterJob job = load_aligned(&frame.abuffer.jobs[index]);
        if (job.side != 0) {
            raster_face(frame, job, lane, lanes, writer);
        } else {
            raster_tet(frame, job, lane, lanes, writer);
        }
    }
    finish(frame.abuffer, writer);
}

// In the `direct` pipeline, a ray that meets the volume's box has one fragment.
FN void raster_box(const Frame &frame, u32 column, u32 row) {
    const Interval inside = cross_box(frame, pixel_ray(frame.lens, column, row));
    const u32 pixel = window_index(frame.lens, column, row);
    frame.abuffer.heads[pixel] = inside.entry < inside.exit ? pixel : NONE;
    if (inside.entry < inside.exit) frame.abuffer.fragments[pixel] = {inside.entry, 0, NONE, NO_VALUE};
}
