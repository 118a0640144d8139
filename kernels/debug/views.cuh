// The debug views, and a picture's layers. This kernel takes the place of the medium's, and runs the same march.
#pragma once

#include "debug/inspect.cuh"
#include "debug/layers.cuh"
#include "shade/passes.cuh"

// The accumulator that looks at each sample: it notes where the medium is seen, and gives it the view's colour.
struct DebugRadiance {
    static constexpr i32 BATCH = 1;
    static constexpr bool IS_SHADED = false, IS_BRANCHLESS = false;
    Vec3 color = {};
    MediumLayerSample seen;

    FN void add(const Frame &frame, const Ray &ray, SampleBatch batch) {
        seen.add(frame, ray, batch);
        const Vec3 voxel = position_at(to_voxels(frame.lens, ray, frame.geometry.tets + batch.site.tet), batch.middle);
        const Vec3 albedo = batch.color.xyz * (1.0f / batch.color.w);
        batch.color.xyz = tinted(frame, albedo, batch.site.tet, voxel, batch.site.level) * batch.color.w;
        color = color + (frame.march.goal == GOAL_LIT ? shade_batch<GENERAL>(frame, ray, batch) : batch.color.xyz);
    }
};

FN bool is_flipped(const Frame &frame, u32 tet) {
    const VoxelMap map = map_of(frame.geometry.tets + tet);
    const Vec4 *rows = map.rows;
    return dot(rows[0].xyz, cross(rows[1].xyz, rows[2].xyz)) * volume_of(frame, instance_of(frame, tet)).handedness <
           0.0f;
}

// How much of the pixel the edges cover, of the face by which its ray enters a tetrahedron.
FN f32 wire_coverage(const Frame &frame, const Ray &ray, u32 index) {
    const Tet *tet = frame.geometry.tets + index;
    const u32 face = hit_face(frame, ray, tet, 1).face;
    if (face == NONE) return 0.0f;
    // Homogeneous pixel coordinates about the ray, so a corner may lie behind the eye.
    const auto projected = [&](Vec3 corner) {
        const Vec3 p = sheared(frame.lens, ray, corner);
        return Vec3{p.x, p.y, pixel_width(frame.lens, p.z)};
    };
    const auto distance_to = [&](Vec3 from, Vec3 to) {
        const Vec3 line = cross(projected(from), projected(to));
        return abs(line.z) / max(length({line.x, line.y, 0.0f}), 1.0e-20f);
    };
    const Triangle p = face_of(frame, tet, face);
    return saturate(1.0f - min_component({distance_to(p.a, p.b), distance_to(p.b, p.c), distance_to(p.c, p.a)}));
}

// What the views show of the cage along one ray.
struct CageSurvey {
    u32 segments = 0;
    // The depth at which the nearest flipped tetrahedron begins.
    f32 flipped = FAR;
    f32 wire = 0.0f;
};

FN CageSurvey survey_cage(const Frame &frame, const Ray &ray, u32 first) {
    CageSurvey survey;
    const u32 view = frame.debug.view;
    if (view == VIEW_CAGE && first != NONE && frame.march.pipeline != PIPELINE_DIRECT)
        survey.wire = 0.03f + 0.7f * wire_coverage(frame, ray, frame.abuffer.fragments[first].tet);
    for_each_segment(frame, ray, view == VIEW_DEPTH || view == VIEW_FLIPPED ? first : NONE,
                     [&](u32 tet, Interval inside) {
                         ++survey.segments;
                         if (view == VIEW_FLIPPED && is_flipped(frame, tet))
                             survey.flipped = min(z_at(ray, inside.entry), survey.flipped);
                     });
    return survey;
}

FN void debug_view(const Frame &frame, u32 column, u32 row) {
    const u32 pixel = target_index(frame, column, row), first = sorted_fragments(frame, column, row);
    const Ray ray = pixel_ray(frame.lens, column, row);
    // The march uses the list up, so this comes first.
    const CageSurvey cage = survey_cage(frame, ray, first);
    if (frame.debug.view == VIEW_DEPTH) {
        const i32 doublings = floor_log2(f32(2 * cage.segments - 1));
        frame.march.color[pixel] = cage.segments > 0 ? Vec4{class_color(frame, doublings), 1.0f} : Vec4{};
        return;
    }
    DebugRadiance radiance;
    const f32 transmittance = trace_medium<GENERAL>(frame, column, row, first, radiance);
    const f32 surface = surface_depth(frame, pixel);
    const bool is_medium = radiance.seen.counts(surface);
    const LayerSample sighting = is_medium ? radiance.seen.sighting(frame.lens, ray) : LayerSample{{}, surface, {}, 0};
    if (frame.debug.sightings) {
        if (is_medium || !(surface < FAR)) frame.debug.sightings[pixel] = sighting;
        return;
    }
    lay_over_surface(frame, pixel, radiance.color, transmittance);
    Vec4 &color = frame.march.color[pixel];
    if (cage.wire > 0.0f) color = over(Vec4{class_color(frame, 0), 1.0f} * cage.wire, color);
    if (cage.flipped < FAR) color = {class_color(frame, cage.flipped > sighting.depth), 1.0f};
}
