// Fills the map of ambient occlusion, with a few short rays from the surface that each of its texels shows.
#pragma once

#include "trace/cast.cuh"

// Each of 3 × 3 texels takes so many of the directions.
constexpr u32 RAYS_A_TEXEL = 4;
// A ray starts this many voxels of its level above the surface. A coarse level has a fatter copy of that to clear.
constexpr f32 COARSE_CLEARANCE = 1.5f, SMOOTH_CLEARANCE = 0.3f, CUBE_CLEARANCE = 0.02f;
// One that starts in a solid all the same is at the foot of a wall, and counts as this dark.
constexpr f32 BURIED = 0.6f;

struct OccludedTexel {
    u32 index = NONE;
    Vec3 origin, normal;
    f32 reach;
    // The number of its next direction, and how much those before have lost.
    u32 direction;
    f32 lost;
};

// Goes to the next texel that shows a surface. False if there is none.
FN bool begin_texel(const Frame &frame, PixelRun &run, OccludedTexel &texel) {
    const OcclusionMap &map = frame.lighting.occlusion;
    Pixel pixel;
    for (bool is_empty = true; is_empty;) {
        if (!take_pixel(frame, run, pixel)) return false;
        texel.index = picture_index(frame.lens, pixel.column, pixel.row);
        is_empty = frame.march.depth[texel.index] >= NEAR_MISS;
        if (is_empty) map.openness[texel.index] = -1.0f;
    }
    const LayerSample seen = load_aligned(map.sightings + texel.index);
    const VolumeParams volume = volume_of(frame, seen.instance);
    const bool has_pose = frame.march.pipeline != PIPELINE_DIRECT;
    const f32 edge =
        (has_pose ? abs(frame.geometry.visible_instances[seen.instance].key.scale) : 1.0f) / volume.density;
    const Ray ray = pixel_ray(frame.lens, pixel.column, pixel.row);
    const Vec3 point = point_at(frame.lens, ray, distance_at_z(ray, seen.depth));
    const i32 level = occlusion_level(volume);
    const f32 clearance = (volume.nearest ? CUBE_CLEARANCE
                           : level > 0    ? COARSE_CLEARANCE
                                          : SMOOTH_CLEARANCE) *
                          exp2i(level) * edge;
    texel.origin = point + seen.normal * (clearance + 4.0f * ROUNDING * max_abs_component(point));
    texel.normal = seen.normal;
    texel.reach = min(occlusion_reach(volume) * edge, frame.scene.margin);
    texel.direction = pixel.column % 3 + 3 * (pixel.row % 3);
    texel.lost = 0.0f;
    return true;
}

// The directions lie on a spiral, which each sample of the picture shifts. Steps of √2 − 1 turns spread those of each
// row and column of texels too. Beside a wall, the worst error is a quarter less than with the golden ratio.
constexpr f32 SILVER = 0.41421356f;

FN Query occlusion_query(const Frame &frame, const OccludedTexel &texel) {
    const f32 number = f32(texel.direction), shift = frame.lens.dither;
    const Pair pair = {(number + 0.5f + frame.lens.jitter[0]) * (1.0f / (9 * RAYS_A_TEXEL)), number * SILVER + shift};
    const Vec3 way = cosine_weighted({pair.u, pair.v - floor(pair.v)});
    return {texel.origin, out_of(basis_around(texel.normal), way), ONWARD, texel.reach};
}

FN void occlude(const Frame &frame) {
    PixelRun run;
    OccludedTexel texel = {};
    cast_rays<OF_OCCLUSION>(frame, [&](Tracer &tracer, const Answer &answer, Query &query) {
        if (texel.index != NONE) {
            // What is farther takes less, down to nothing at the ray's end.
            const f32 share = answer.found.hit.distance / texel.reach;
            texel.lost += share > 0.0f ? 1.0f - share * share : BURIED;
            texel.direction += 9;
        }
        if (texel.direction >= 9 * RAYS_A_TEXEL) {
            frame.lighting.occlusion.openness[texel.index] = 1.0f - texel.lost * (1.0f / RAYS_A_TEXEL);
            count_ancestor_ray(frame, tracer.cursor);
            tracer.cursor.missed = false;
            texel.index = NONE;
        }
        if (texel.index == NONE && !begin_texel(frame, run, texel)) return false;
        query = occlusion_query(frame, texel);
        return true;
    });
}
