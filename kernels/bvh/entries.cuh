// The `rays` pipeline: fills the A-buffer from the BVH. It asks the rasterizer's exact test, and so finds its entries.
#pragma once

#include "bvh/search.cuh"
#include "raster/raster.cuh"

// The whole team must call this.
FN void cast_pixel(const Frame &frame, Pixel pixel, bool is_inside, u32 lane, FragmentWriter &writer) {
    const Lens &lens = frame.lens;
    const Ray ray = is_inside ? pixel_ray(lens, pixel.column, pixel.row) : Ray{};
    BvhSearch search;
    begin_search(search, point_at(lens, ray, distance_at_z(ray, lens.near_z)), direction_of(lens, ray));
    search.size = is_inside;
    for (u32 rank;;) {
        const u32 index = next_tet(frame, search, FAR);
        if (team_count(index != NONE, lane, rank) == 0) return;
        const Tet *tet = frame.geometry.tets + (index == NONE ? 0 : index);
        f32 entry = 0.0f;
        const bool wanted = index != NONE && enters_cage(frame, ray, tet, open_faces_of(tet), entry);
        push_fragment(frame, writer, wanted, lane, window_index(lens, pixel.column, pixel.row), entry, index);
    }
}

FN void cast_entries(const Frame &frame, u32 team, u32 teams, u32 lane, u32 lanes) {
    const Rect &window = frame.lens.window;
    const u32 across = (window.width + 7) / 8, tiles = across * ((window.height + 3) / 4);
    FragmentWriter writer = {team % SHARDS};
    for (u32 tile = team; tile < tiles; tile += teams) {
        for (u32 number = lane; number < 32; number += lanes) {
            const auto [x, y] = tiled_pixel(32 * tile + number, across);
            cast_pixel(frame, {window.x + x, window.y + y}, x < window.width && y < window.height, lane, writer);
        }
    }
    finish(frame.abuffer, writer);
}
