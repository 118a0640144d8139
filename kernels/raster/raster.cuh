// Stage `raster`: tests each job's pixels and fills the A-buffer.
#pragma once

#include "raster/abuffer.cuh"
#include "raster/bin.cuh"
#include "raster/extra_rays.cuh"

// Makes fragments for the extra rays of each lane's pixel. The team shares them out anew, as most pixels have none.
template <class Enters>
FN void raster_extra_rays(const Frame &frame, RaySpan span, u32 tet, u32 lane, u32 lanes, FragmentWriter &writer,
                          Enters enters) {
    const Lens &lens = frame.lens;
    u32 before;
    const u32 rays = team_sum(span.count, lane, before);
    for (u32 n = lane; n - lane < rays; n += lanes) {
        u32 holder = 0;
        for (u32 step = lanes / 2; step > 0; step /= 2) holder += from_lane(before, holder + step) <= n ? step : 0;
        const u32 index = from_lane(span.first - before, holder) + n;
        const auto [column, row] = tiled_pixel(index, EXTRA_RAYS_A_ROW / 8);
        const bool is_in_window =
            column - lens.window.x < lens.window.width && row - lens.window.y < lens.window.height;
        f32 entry = 0.0f;
        const bool wanted = n < rays && is_in_window && enters(ray_through(lens, lens.extra_rays[index]), entry);
        push_fragment(frame, writer, wanted, lane, window_index(lens, column, row), entry, tet);
    }
}

// Makes a fragment for each pixel of a rectangle at which `enters(ray, distance)`.
// `lanes` threads share the work: a warp on CUDA, one thread on the CPU.
template <bool has_extra_rays, class Enters>
FN void raster_rect(const Frame &frame, Rect rect, u32 tet, u32 lane, u32 lanes, FragmentWriter &writer,
                    Enters enters) {
    const Lens &lens = frame.lens;
    const u32 pixels = rect.width * rect.height;
    const f32 rows_a_pixel = 1.0f / f32(rect.width);
    for (u32 n = lane; n - lane < pixels; n += lanes) {
        // A job is too small for this to round wrongly.
        const u32 down = u32((f32(n) + 0.5f) * rows_a_pixel), column = rect.x + n - down * rect.width,
                  row = rect.y + down;
        if (has_extra_rays) {
            const RaySpan span = unpacked(n < pixels ? frame.antialiasing.pixels[row * lens.width + column] : 0);
            raster_extra_rays(frame, span, tet, lane, lanes, writer, enters);
        } else {
            const Ray ray = ray_through(lens, position_in_pixel(lens, column, row, lens.jitter));
            f32 entry = 0.0f;
            const bool wanted = n < pixels && enters(ray, entry);
            push_fragment(frame, writer, wanted, lane, window_index(lens, column, row), entry, tet);
        }
    }
}

template <bool has_extra_rays>
FN void raster_face(const Frame &frame, const RasterJob &job, u32 lane, u32 lanes, FragmentWriter &writer) {
    const Rect rect = job.rect.width > WIDE_JOB ? narrowed(frame.lens, job.corners, job.rect) : job.rect;
    raster_rect<has_extra_rays>(frame, rect, job.tet, lane, lanes, writer, [&](const Ray &ray, f32 &entry) {
        const FaceCrossing face = cross_face(frame.lens, ray, {job.corners[0], job.corners[1], job.corners[2]});
        if (!goes_towards(face, job.side)) return false;
        entry = face_distance(ray, face);
        return true;
    });
}

// A ray enters the cage in a tetrahedron if it does so by an open face, or is in it at the near plane.
FN bool makes_fragment(const Passage &passage, f32 near) {
    return begins_chain(passage, near) && (passage.exit > max(passage.entry, near) || passage.beyond != NONE);
}

template <bool has_extra_rays>
FN void raster_tet(const Frame &frame, const RasterJob &job, u32 lane, u32 lanes, FragmentWriter &writer) {
    const Tet *tet = frame.geometry.tets + job.tet;
    raster_rect<has_extra_rays>(frame, job.rect, job.tet, lane, lanes, writer, [&](const Ray &ray, f32 &entry) {
        const Passage passage = passage_through(frame, ray, tet);
        const f32 near = distance_at_z(ray, frame.lens.near_z);
        entry = max(passage.entry, near);
        return makes_fragment(passage, near);
    });
}

template <bool has_extra_rays> FN void raster(const Frame &frame, u32 worker, u32 workers, u32 lane, u32 lanes) {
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
            raster_face<has_extra_rays>(frame, job, lane, lanes, writer);
        } else {
            raster_tet<has_extra_rays>(frame, job, lane, lanes, writer);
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
