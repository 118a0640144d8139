// One path, from the first thing that it meets to the lights.
//
// Glass refracts a path only until that has scattered. From then on it just tints, as it does the rays to the lights.
// So what lies behind glass is lit without caustics, and without their noise.
#pragma once

#include "shade/paint.cuh"
#include "trace/collide.cuh"
#include "trace/lights.cuh"
#include "trace/scatter.cuh"

// A ray leaves a surface from this many voxels above it, as a smooth one strays from the plane of its normal.
constexpr f32 SMOOTH_LIFT = 0.25f, CUBE_LIFT = 0.02f;
// From this many bounces on, a path that has lost some of its light may end, and else makes up for that.
constexpr u32 ROULETTE_FROM = 3;
// Glass counts as no bounce, and may hold a path for ever.
constexpr u32 MAX_GLASS_EVENTS = 256;

struct Path {
    FreeRay ray;
    // A place near the ray's origin that the path has come through, for when a lift ends within a solid.
    Vec3 refuge = {};
    bool is_lifted = false;
    // Whether it has only passed through glass, if anything.
    bool sees_through = true;
    Departure departure = {};
    Vec3 throughput = {1.0f, 1.0f, 1.0f}, radiance = {};
    u32 bounces = 0, glass_events = 0;
};

// The way out of a face that a ray has met.
struct Facing {
    Vec3 normal;
    // From the hit to where a ray starts that leaves it.
    Vec3 lift;
};

FN Facing facing_at(const Frame &frame, const FreeRay &ray, const Hit &hit, Vec3 gradient, f32 voxels) {
    const Vec3 point = point_at(ray, hit.distance);
    const Outward outward = outward_at(frame, hit, ray.basis.z, point, gradient);
    const Vec3 slope = transform_transposed(map_of(frame.geometry.tets + hit.tet).rows, outward.in_voxels);
    const f32 height = voxels * exp2i(hit.level) * rsqrt(dot(slope, slope) + 1.0e-12f);
    return {outward.in_view, normalize(slope) * (height + ROUNDING * max_abs_component(point))};
}

// Moves a path to the surface that it has met, and gives it that surface's own light.
FN Scatterer land_on_surface(const Frame &frame, Cursor &cursor, Path &path, const Hit &hit) {
    const FreeRay &ray = path.ray;
    const Segment segment = segment_in(frame, ray, hit.tet);
    const VolumeParams &volume = segment.volume;
    const f32 side = exp2i(hit.level);
    const SurfacePoint place = {volume.nearest ? (to_float(hit.cube) + splat(0.5f)) * side
                                               : position_at(segment, hit.distance),
                                side, hit.level};
    enter(cursor, volume, SURFACE);
    const f32 emission = volume.emits ? emission_at(frame, cursor, place) : 0.0f;
    const Vec3 color = min(without_emission(surface_color(frame, cursor, place, side, {}), emission), splat(1.0f));
    path.radiance = path.radiance + path.throughput * color * (GLOW * emission);

    const Spot spot = spot_at(frame, cursor, place.position, hit.level);
    const u32 slot = is_resident(spot.node) ? frame.pool.bricks[slot_of(spot.node)].gradients : NONE;
    const Material material =
        slot == NONE ? Material{} : material_from(filter_bytes(frame.pool, anchor_at(frame.pool, slot, spot.within)));
    const Cap cap = cap_near(frame, segment.instance, segment, hit.distance);
    const Vec3 gradient = cap.depth < ON_CAP ? cap.inward
                          : volume.nearest   ? axis_direction(hit.face)
                                             : surface_gradient(frame, cursor, place);
    const Facing facing = facing_at(frame, ray, hit, gradient, volume.nearest ? CUBE_LIFT : SMOOTH_LIFT);

    path.refuge = point_at(ray, max(hit.distance - CUBE_LIFT * side * segment.voxel_length, 0.0f));
    path.ray.origin = point_at(ray, hit.distance) + facing.lift;
    path.is_lifted = true;
    return scatterer_on_surface(ray.basis.z, facing.normal, color * (1.0f - emission), material);
}

FN Scatterer land_in_medium(const Frame &frame, Path &path, const Collision &found) {
    path.radiance = path.radiance + path.throughput * found.particle.emission;
    path.ray.origin = point_at(path.ray, found.hit.distance);
    path.is_lifted = false;
    return scatterer_in_medium(path.ray.basis.z, found.particle.albedo, frame.tracing->anisotropy);
}

FN void pass_glass(const Frame &frame, Random &random, Path &path, const Collision &found) {
    const Vec3 point = point_at(path.ray, found.hit.distance);
    path.is_lifted = found.obstacle == A_GLASS_FACE;
    if (!path.is_lifted) {
        path.throughput = path.throughput * found.particle.albedo;
        path.ray.origin = point;
        return;
    }
    const Facing facing = facing_at(frame, path.ray, found.hit, axis_direction(found.hit.face), CUBE_LIFT);
    const Vec3 onward = through_glass(path.ray.basis.z, facing.normal, found.index_ratio, next_pair(random).u);
    path.refuge = point_at(path.ray, max(found.hit.distance - length(facing.lift), 0.0f));
    const bool is_reflected = dot(onward, facing.normal) > 0.0f;
    path.sees_through &= !is_reflected;
    path.ray = ray_from(is_reflected ? point + facing.lift : point - facing.lift, onward);
}

// Adds the light of one sample of one light, at the place to which a path has moved.
FN void add_direct_light(const Frame &frame, Tracer &tracer, Path &path, const Scatterer &at) {
    const Vec3 place = path.ray.origin;
    const f32 total = path.departure.total_power = total_power_at(frame, place);
    // A light that casts no shadows would fill the inside of a cloud at every bounce.
    path.departure.settled = path.bounces == 0 ? frame.tracing->shadowless : 0;
    if (!(total > 0.0f)) return;
    const Pair choice = next_pair(tracer.random);
    const u32 index = light_by_power(frame, place, choice.u * total);
    const f32 chance = power_at(frame, index, place) / total;
    const LightSample sample = sample_light(frame, index, place, next_pair(tracer.random));
    const Scattering scattering = scattering_from(at, sample.toward);
    Vec3 light = sample.light * scattering.value * (1.0f / chance);
    if (!(max_component(light) > 0.0f)) return;
    if (!((path.departure.settled >> index) & 1)) {
        light = light * transmittance(frame, tracer, place, sample.toward, sample.distance, choice.v) *
                weight_against(sample.density * chance, scattering.density);
    }
    path.radiance = path.radiance + path.throughput * light;
}

// Gives a path its next direction. False if it ends here.
FN bool bounce(Random &random, Path &path, const Scatterer &at) {
    const Vec3 onward = scatter(at, next_pair(random));
    const Scattering scattering = scattering_from(at, onward);
    if (!(scattering.density > 0.0f)) return false;
    path.throughput = path.throughput * scattering.value * (1.0f / scattering.density);
    path.departure.density = scattering.density;
    path.sees_through = false;
    path.ray = ray_from(path.ray.origin, onward);
    const f32 chance = ++path.bounces < ROULETTE_FROM ? 1.0f : min(max_component(path.throughput), 1.0f);
    if (!(uniform(random) < chance)) return false;
    path.throughput = path.throughput * (1.0f / chance);
    return true;
}

// The premultiplied colour of a ray; all zeros if it meets nothing. With no backdrop, glass is as clear as it is to the
// colour that it lets least of through, so that any background shows in it.
FN Vec4 follow_path(const Frame &frame, Tracer &tracer, const FreeRay &first) {
    Path path = {first};
    for (;;) {
        const Errand errand = path.bounces == 0 ? ONWARD_REFRACTED : ONWARD;
        const Collision found = collide(frame, tracer, path.ray, errand, FAR, next_pair(tracer.random).u);
        if (found.obstacle == NO_OBSTACLE) {
            if (path.bounces + path.glass_events == 0) return {};
            const f32 clear =
                path.sees_through && !frame.tracing->shows_environment ? min_component(path.throughput) : 0.0f;
            const Vec3 afar = light_from_afar(frame, path.ray.basis.z, path.departure);
            return {path.radiance + (path.throughput - splat(clear)) * afar, 1.0f - clear};
        }
        if (found.obstacle == A_SURFACE && !(found.hit.distance > 0.0f)) {
            // It starts within a solid.
            if (!path.is_lifted) break;
            path.ray.origin = path.refuge;
            path.is_lifted = false;
        } else if (found.obstacle == A_GLASS_FACE || (found.obstacle == A_PARTICLE && found.particle.is_glass)) {
            if (++path.glass_events > MAX_GLASS_EVENTS) break;
            pass_glass(frame, tracer.random, path, found);
        } else {
            const Scatterer at = found.obstacle == A_SURFACE ? land_on_surface(frame, tracer.cursor, path, found.hit)
                                                             : land_in_medium(frame, path, found);
            if (path.bounces == frame.tracing->bounces) break;
            add_direct_light(frame, tracer, path, at);
            if (!bounce(tracer.random, path, at)) break;
        }
    }
    return {path.radiance, 1.0f};
}
