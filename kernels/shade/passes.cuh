// Stage `march`, for one pixel: first its surface, and then the medium in front of that, from the eye or from a light.
#pragma once

#include "march/medium.cuh"
#include "shade/paint.cuh"
#include "shade/radiance.cuh"

// Where a pixel's depth and colour go. A probe has room for just its one pixel.
FN u32 target_index(const Frame &frame, u32 column, u32 row) {
    return picture_index(frame.lens, column, row) - frame.march.first_pixel;
}

template <Variant variant, bool is_painted> FN void trace_surface(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = target_index(frame, column, row),
              first = sort_fragments(frame, window_index(frame.lens, column, row));
    f32 depth = FAR;
    Vec4 color = {};
    if (first != NONE) {
        const Ray ray = pixel_ray(frame.lens, column, row);
        Cursor cursor = {SURFACE};
        const Hit hit = march_surface<variant>(frame, ray, cursor, first);
        if (hit.tet != NONE) {
            depth = z_at(ray, hit.distance);
            if (is_painted) color = {paint<variant>(frame, ray, cursor, hit, pixel), 1.0f};
        } else if (is_painted && hit.came_near) {
            // Voxels that are wider than two pixels cannot slip between the rays.
            const f32 width = pixel_width(frame.lens, z_at(ray, frame.abuffer.fragments[first].entry));
            depth = width > 0.5f ? NEAR_MISS : FAR;
        }
        count_ancestor_ray(frame, cursor);
    }
    frame.march.depth[pixel] = depth;
    if (is_painted && frame.march.color) frame.march.color[pixel] = color;
}

template <Variant variant> FN void draw_surface(const Frame &frame, u32 column, u32 row) {
    trace_surface<variant, true>(frame, column, row);
}

template <Variant variant> FN void shadow_of_surface(const Frame &frame, u32 column, u32 row) {
    trace_surface<variant, false>(frame, column, row);
}

// The head of a pixel's list, which the surface's kernel has sorted if there was one.
FN u32 sorted_fragments(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = window_index(frame.lens, column, row);
    return frame.march.has_surface_kernel ? frame.abuffer.heads[pixel] : sort_fragments(frame, pixel);
}

FN f32 surface_depth(const Frame &frame, u32 pixel) {
    return frame.march.has_surface_kernel && frame.march.depth[pixel] != NEAR_MISS ? frame.march.depth[pixel] : FAR;
}

// Returns the transmittance in front of the pixel's surface.
template <Variant variant, class Accumulator>
FN f32 trace_medium(const Frame &frame, u32 column, u32 row, u32 first, Accumulator &accumulator) {
    if (first == NONE) return 1.0f;
    const Ray ray = pixel_ray(frame.lens, column, row);
    const f32 stop = distance_at_z(ray, surface_depth(frame, target_index(frame, column, row)));
    return march_medium<variant>(frame, ray, first, stop, medium_bias(frame.lens, ray), accumulator);
}

FN Vec4 over(Vec4 front, Vec4 back) { return front + back * (1.0f - front.w); }

// Puts a medium in front of the pixel's surface. An opaque pixel stays exactly so.
FN void lay_over_surface(const Frame &frame, u32 pixel, Vec3 color, f32 transmittance) {
    if (frame.march.has_surface_kernel && transmittance == 1.0f) return;
    const Vec4 back = frame.march.has_surface_kernel ? frame.march.color[pixel] : Vec4{};
    frame.march.color[pixel] = {color + back.xyz * transmittance, 1.0f - transmittance * (1.0f - back.w)};
}

template <Variant variant, bool is_lit> FN void draw_medium(const Frame &frame, u32 column, u32 row) {
    Radiance<variant, is_lit> radiance;
    const f32 transmittance = trace_medium<variant>(frame, column, row, sorted_fragments(frame, column, row), radiance);
    lay_over_surface(frame, target_index(frame, column, row), radiance.color, transmittance);
}

// The map has a column for every `stride`th pixel each way.
template <Variant variant> FN void shadow_of_medium(const Frame &frame, u32 x, u32 y) {
    const TransmittanceMap &map = frame.march.transmittance;
    const u32 column = x * map.stride, row = y * map.stride;
    TransmittanceColumn filled = TransmittanceColumn::at(map, x, y);
    filled.finish(map, trace_medium<variant>(frame, column, row, sorted_fragments(frame, column, row), filled));
}
