// Where a ray sees a medium, for a picture's layers and for picking.
#pragma once

#include "shade/radiance.cuh"

// A medium is seen where it lets this much light through. A thinner one is seen at its mean, weighted by opacity.
constexpr f32 SEEN_AT = 0.75f;

struct MediumLayerSample {
    // Sums, each term of which is weighted by opacity; once the medium is seen, just that place.
    f32 weight = 0.0f, distance = 0.0f;
    Vec3 voxel = {}, normal = {};
    // Each instance has its own voxel space, so the sums are of the first that the ray meets.
    u32 instance = NONE;
    bool is_seen = false;

    FN void add(const Frame &frame, const Ray &ray, const SampleBatch &batch) {
        const bool is_here = batch.before - batch.color.w < SEEN_AT;
        if (is_seen || (!is_here && instance != NONE && instance != batch.site.instance)) return;
        const f32 t = is_here ? mix(batch.from, batch.to, (batch.before - SEEN_AT) / batch.color.w) : batch.middle;
        const f32 share = is_here ? 1.0f : batch.color.w;
        if (is_here) *this = {};
        is_seen = is_here;
        instance = batch.site.instance;
        weight += share;
        distance += t * share;
        voxel = voxel + position_at(to_voxels(frame.lens, ray, frame.geometry.tets + batch.site.tet), t) * share;
        normal = normal + normal_and_solidity<GENERAL>(frame, direction_of(frame.lens, ray), batch,
                                                       gradient_texel(frame.pool, batch.site))
                                  .xyz *
                              share;
    }

    // A thin medium does not count in front of a surface.
    FN bool counts(f32 surface_depth) const { return is_seen || (weight > 0.0f && !(surface_depth < FAR)); }

    FN LayerSample sighting(const Lens &lens, const Ray &ray) const {
        const Vec3 facing = max_abs_component(normal) > 0.0f ? normalize(normal) : direction_of(lens, ray) * -1.0f;
        return {voxel * (1.0f / weight), z_at(ray, distance / weight), facing, instance};
    }
};
